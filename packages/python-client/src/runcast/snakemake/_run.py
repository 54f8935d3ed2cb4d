"""One run of Snakemake: which limits each job asks for, and what is reported of it.

Advice changes only what the cluster is asked for. The job itself is given its own resources, so its command, its
outputs and Snakemake's reasons to run it again are the same as without Runcast.
"""

import itertools
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from . import _jobs, _slurm
from ._attempt import Attempt, Place, iso
from ._link import Link, say, warn_once
from ._options import Options
from ._reporter import Reporter
from ._resources import Limits, limits_of, spelled, with_limits

Outcome = Literal["succeeded", "failed", "cancelled"]

_BATCH_REQUESTS = 200
_MAX_PARENTS = 1_000
# Advice for a job draws on the jobs that have just ended, so it waits this long for them to be reported.
_REPORT_WAIT_SECONDS = 1.0
_SUMMARY_SECONDS = 5.0
# The fields of a request that its events have too.
_SPEC_FIELDS = ("workflow", "task", "subject", "version", "machine")


class Run:
    def __init__(self, workflow: Any, options: Options) -> None:
        self._workflow = workflow
        self._options = options
        self._invocation = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        self._names = {"workflow": options.workflow, "run": options.run or self._invocation}
        self._numbers = itertools.count(1)
        self._attempts: dict[Any, Attempt] = {}
        self._latest_ids: dict[Any, str] = {}
        self._repeats: set[Any] = set()
        self._has_asked = False
        self._link = Link()
        self._reporter = Reporter(self._link, max(1, workflow.remote_execution_settings.seconds_between_status_checks))
        self._whole = {
            **self._names,
            "id": self._invocation,
            "task": "snakemake",
            "wholeRun": True,
            "inputs": {"jobs": len(workflow.dag)},
            "startedAt": iso(time.time()),
        }
        self._reporter.report({**self._whole, "status": "running"})
        say(f"this is the run {self._names['run']} of the workflow {options.workflow}")

    def before_submission(self, executor: Any, jobs: list[Any]) -> None:
        asking = []
        for job in filter(_jobs.does_work, jobs):
            place = _place_of(executor, job)
            # Elsewhere only a benchmark can tell a job's run from its wait.
            if place == "remote" and (job.is_group() or job.benchmark is None):
                continue
            attempt = self._attempts[job] = self._attempt_of(job, place)
            if place == "local":
                attempt.started_at = attempt.submitted_at
                self._reporter.report(attempt)
            elif job in self._repeats:
                attempt.is_recorded = True
            elif self._may_change(executor, job) and attempt.own_limits:
                asking.append((job, attempt))
        if asking:
            self._has_asked = True
            self._reporter.wait_until_sent(_REPORT_WAIT_SECONDS)
        for first in range(0, len(asking), _BATCH_REQUESTS):
            self._advise(asking[first : first + _BATCH_REQUESTS])

    def _attempt_of(self, job: Any, place: Place) -> Attempt:
        spec = {**self._names, "id": f"{self._invocation}/{next(self._numbers)}", **_jobs.spec_of(job)}
        added = self._options.request_for(spec["task"])
        spec |= {name: added[name] for name in _SPEC_FIELDS if name in added}
        spec["inputs"] |= added.get("inputs", {})
        members = _jobs.members_of(job)
        upstream = {other for member in members for other in job.dag.dependencies[member]}.difference(members)
        if parents := sorted({self._latest_ids[other] for other in upstream if other in self._latest_ids}):
            spec["parents"] = parents[:_MAX_PARENTS]
        self._latest_ids |= dict.fromkeys(members, spec["id"])
        own = limits_of(job.resources)
        return Attempt(spec, place, time.time(), job.resources, own_limits=own, limits=own)

    def _may_change(self, executor: Any, job: Any) -> bool:
        rules = _jobs.rules_of(job)
        # The jobs of an array share one request. A command of the user's may not pass the resources on at all.
        is_in_array = not {*rules, "all"}.isdisjoint(getattr(executor, "array_jobs", ()))
        command = getattr(self._workflow.executor_settings, "submit_cmd", None)
        is_passed_on = command is None or all(f"resources.{name}" in command for name in ("runtime", "mem_mb"))
        is_wanted = self._options.advises(rules) and not _jobs.has_opted_out(job)
        return is_wanted and job.attempt == 1 and is_passed_on and not is_in_array

    def _advise(self, asking: list[tuple[Any, Attempt]]) -> None:
        requests = [
            {
                **self._options.request_for(each.spec["task"]),
                **each.spec,
                "limits": each.own_limits,
                "engine": "snakemake",
            }
            for _, each in asking
        ]
        answers = self._link.call(
            lambda client: client.call("limits", requests), if_refused="jobs keep their own resources"
        )
        for (job, attempt), request, answer in zip(asking, requests, answers or [], strict=False):
            advised = _within(answer["advice"], attempt.own_limits, request.get("ceiling", {}))
            resources = with_limits(attempt.own_resources, advised)
            limits, advice = limits_of(resources), dict(answer["advice"])
            if advice["mode"] == "on" and self._options.only_logs(_jobs.rules_of(job)):
                advice["mode"] = "log-only"
            elif attempt.place == "slurm" and not _jobs.may_read_resources(job):
                attempt.resize_request = _as_comment(request)
            attempt.is_recorded = True
            attempt.advice = advice | {
                limit: limits.get(limit) for limit in ("seconds", "memoryBytes") if advice[limit]
            }
            if limits == attempt.own_limits:
                continue
            if advice["mode"] == "on":
                job._resources, attempt.limits = resources, limits
            verb = "asks" if advice["mode"] == "on" else "would ask"
            say(f"{attempt.label} {verb} for {spelled(limits)}, in place of {spelled(attempt.own_limits)}")

    @contextmanager
    def own_resources(self, job: Any) -> Iterator[None]:
        """While a job's command is put together or logged."""
        attempt, asked = self._attempts.get(job), job._resources
        job._resources = attempt.own_resources if attempt else asked
        try:
            yield
        finally:
            job._resources = asked

    def submitted(self, job: Any, external_id: str | None) -> None:
        attempt = self._attempts.get(job)
        if attempt and attempt.place != "local":
            job._resources = attempt.own_resources
            attempt.submitted_at = time.time()
            attempt.slurm_id = external_id if attempt.place == "slurm" else None
            self._reporter.report(attempt)

    def stopped(self, job: Any) -> None:
        """The job's process has ended. Snakemake has yet to check its outputs."""
        if attempt := self._attempts.get(job):
            job._resources = attempt.own_resources
            attempt.finished_at = time.time()

    def ended(self, job: Any, outcome: Outcome) -> None:
        attempt = self._attempts.pop(job, None)
        self._repeats.discard(job)
        if attempt is None:
            return
        if outcome == "failed" and _may_have_been_changed(attempt):
            # Snakemake is about to count this attempt against the rule's retries. The repeat takes its place.
            job.attempt -= 1
            self._repeats.add(job)
            say(f"{attempt.label} failed under advised limits, and runs again under its own")
        attempt.benchmark = _jobs.benchmark_of(job) if outcome == "succeeded" else {}
        attempt.finished_at = attempt.finished_at or time.time()
        attempt.outcome = outcome
        self._reporter.report(attempt)

    def close(self, outcome: Outcome) -> None:
        for job in list(self._attempts):
            self.ended(job, "cancelled")
        self._reporter.report({**self._whole, "status": outcome, "finishedAt": iso(time.time())})
        if unsent := self._reporter.close():
            warn_once(f"{unsent} events could not be sent; importing the benchmarks makes up for them")
        elif not self._has_asked:
            say("no limits were changed, since no job that may be advised went to a cluster")
        elif savings := self._link.call(
            lambda client: client.call("savings", self._names, timeout_seconds=_SUMMARY_SECONDS),
            if_refused="there is no summary",
        ):
            say(savings["summary"])


def _place_of(executor: Any, job: Any) -> Place:
    if job.is_local or job.dag.workflow.local_exec:
        return "local"
    is_on_other_cluster = any(job.resources.get(name) for name in ("cluster", "clusters", "slurm_cluster"))
    is_slurm = type(executor).__module__ == "snakemake_executor_plugin_slurm"
    return "slurm" if is_slurm and not is_on_other_cluster else "remote"


def _within(advice: dict[str, Any], own: Limits, ceiling: Limits) -> Limits:
    """A job that asks for more than its partition has may wait for ever, so only a stated ceiling allows a rise."""
    return {limit: min(advice[limit], ceiling.get(limit) or amount) for limit, amount in own.items() if advice[limit]}


def _as_comment(request: dict[str, Any]) -> dict[str, Any]:
    return {
        **request["inputs"],
        **{name: request[name] for name in ("workflow", "task", "run", "subject", "version") if name in request},
        **{f"ask.{name}": request[name] for name in ("engine", "risk", "goal") if name in request},
        **{f"ask.ceiling.{limit}": amount for limit, amount in request.get("ceiling", {}).items()},
        **{f"own.{limit}": amount for limit, amount in request["limits"].items()},
    }


def _may_have_been_changed(attempt: Attempt) -> bool:
    """Any failure counts, since a program that is denied memory can fail in any way."""
    if attempt.resize_request and attempt.slurm_id:
        job = _slurm.listed_jobs().get(attempt.slurm_id)
        if job is None:
            return True
        attempt.take_resize(job.comment)
    return attempt.limits != attempt.own_limits
