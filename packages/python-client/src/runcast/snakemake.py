"""A Snakemake rule's `runtime` and `mem_mb`, from Runcast's advice."""

import math
import os
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

from .client import Client
from .errors import RefusedError

_DEADLINE_SECONDS = 2.0
# After a call without an answer, no other is made for this long, so that jobs do not each wait in turn.
_PAUSE_SECONDS = 30.0
# Snakemake's resources, as the field of a limit and the size of their unit.
_RESOURCES = {"runtime": ("seconds", 60), "mem_mb": ("memoryBytes", 1_000_000)}

_Rung = dict[str, int]


def advised(*, runtime: int, mem_mb: int, log_only: bool = False, **request: Any) -> dict[str, Callable[..., int]]:
    """The resources of a rule: `resources: **advised(runtime=60, mem_mb=8000)`.

    `runtime` and `mem_mb` are what the rule would ask for without Runcast, and stand wherever there is no advice.
    Each retry climbs the advice's ladder, and gets at least the rule's own figures.
    Other arguments, such as `workflow`, `risk`, `goal` and `ceiling`, are added to each request.
    """
    own = {"runtime": runtime, "mem_mb": mem_mb}
    limits = {field: own[name] * unit for name, (field, unit) in _RESOURCES.items()}
    logs_only = log_only or bool(os.environ.get("RUNCAST_LOG_ONLY"))
    # Snakemake evaluates a job's resources many times, and every attempt must see the same ladder.
    ladders: dict[str, list[_Rung]] = {}

    def resource(name: str) -> Callable[..., int]:
        def evaluate(wildcards: Mapping[str, str], input: Any, threads: int, attempt: int, rulename: str) -> int:
            job = _job(rulename, wildcards, input, threads)
            if (key := repr(job)) not in ladders:
                inputs = {**job["inputs"], **request.get("inputs", {})}
                ladders[key] = _adviser.ladder({**job, "limits": limits, **request, "inputs": inputs})
                if logs_only and ladders[key]:
                    _say(f"would set {_spelled(ladders[key][0])} for {rulename} ({job['subject']})")
            ladder = [] if logs_only else ladders[key]
            amount = ladder[:attempt][-1].get(name, own[name]) if ladder else own[name]
            # Snakemake does not say why a job failed, and may allow only one retry.
            return amount if attempt == 1 else max(amount, own[name])

        return evaluate

    return {name: resource(name) for name in _RESOURCES}


def _job(rule: str, wildcards: Mapping[str, str], input: Any, threads: int) -> dict[str, Any]:
    """With the names that an extended benchmark gives the same job."""
    inputs = {"threads": threads}
    if input:
        # Until the files exist this raises, which tells Snakemake to ask again later.
        inputs["bytes"] = input.size
    subject = ",".join(str(value) for _, value in sorted(wildcards.items()))
    return {"task": rule, "subject": subject or None, "inputs": inputs, "engine": "snakemake"}


class _Adviser:
    def __init__(self) -> None:
        self._away_until = 0.0
        self._said: set[str] = set()

    def ladder(self, request: dict[str, Any]) -> list[_Rung]:
        """The first attempt and each retry. Empty where there is no advice, for whatever reason."""
        if time.monotonic() < self._away_until:
            return []
        try:
            advice = Client.discover(timeout_seconds=_DEADLINE_SECONDS).call("limits", request)
            ladder = [_rung(limits) for limits in [advice, *advice.get("retries", [])]]
        except Exception as error:  # Nothing about advice is worth failing a workflow for.
            if not isinstance(error, RefusedError):
                self._away_until = time.monotonic() + _PAUSE_SECONDS
            if str(error) not in self._said:
                self._said.add(str(error))
                _say(f"{error}; jobs keep their own resources")
            return []
        return ladder if ladder[0] else []


def _rung(limits: Mapping[str, Any]) -> _Rung:
    return {name: math.ceil(limits[field] / unit) for name, (field, unit) in _RESOURCES.items() if limits.get(field)}


def _spelled(rung: _Rung) -> str:
    return ", ".join(f"{name}={amount}" for name, amount in rung.items())


def _say(text: str) -> None:
    print(f"runcast: {text}", file=sys.stderr)


_adviser = _Adviser()
