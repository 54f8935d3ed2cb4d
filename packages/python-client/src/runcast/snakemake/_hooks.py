"""Where the glue joins Snakemake: around its scheduler's loop, and around the methods of its executors' interface."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from ._link import warn_once
from ._options import Options
from ._run import Outcome, Run

_attached: list[Options] = []


def attach(options: Options) -> Options:
    """Follows each run of this process. The options that came first hold, and are returned."""
    if not _attached:
        _attached.append(options)
        _safely(_wrap_scheduler, options)
    return _attached[0]


def _wrap_scheduler(options: Options) -> None:
    scheduler_class = importlib.import_module("snakemake.workflow").JobScheduler
    schedule = scheduler_class.schedule

    @functools.wraps(schedule)
    def followed(scheduler: Any) -> Any:
        run = _safely(_follow, scheduler, options)
        outcome: Outcome = "failed"
        try:
            has_succeeded = schedule(scheduler)
            # Only a signal stops the loop early with no job having failed.
            outcome = "succeeded" if has_succeeded else "failed" if _safely(_has_failure, scheduler) else "cancelled"
            return has_succeeded
        finally:
            if run:
                _safely(run.close, outcome)

    scheduler_class.schedule = followed


def _has_failure(scheduler: Any) -> bool:
    return bool(scheduler.failed or scheduler._executor_error)


def _follow(scheduler: Any, options: Options) -> Run | None:
    workflow = scheduler.workflow
    # Snakemake starts itself again for each job. With immediate submission it sees no job end, and can repeat none.
    is_idle = workflow.dryrun or workflow.touch or workflow.remote_execution_settings.immediate_submit
    if is_idle or not workflow.is_main_process:
        return None
    executors = {scheduler._executor, scheduler._local_executor} - {None}
    run = Run(workflow, options)
    for executor in executors:
        _wrap_executor(executor, run)
    return run


def _wrap_executor(executor: Any, run: Run) -> None:
    def before(name: str, hook: Callable[[Any], None]) -> None:
        method = getattr(executor, name)

        def wrapped(first: Any, *args: Any, **kwargs: Any) -> Any:
            _safely(hook, first)
            return method(first, *args, **kwargs)

        setattr(executor, name, wrapped)

    def with_own_resources(name: str) -> None:
        method = getattr(executor, name)

        def wrapped(job: Any, *args: Any, **kwargs: Any) -> Any:
            with run.own_resources(job):
                return method(job, *args, **kwargs)

        setattr(executor, name, wrapped)

    with_own_resources("format_job_exec")
    with_own_resources("printjob")
    before("report_job_submission", lambda info: run.submitted(info.job, info.external_jobid))
    before("report_job_success", lambda info: run.stopped(info.job))
    before("report_job_error", lambda info: run.stopped(info.job))
    before("handle_job_success", lambda job: run.ended(job, "succeeded"))
    before("handle_job_error", lambda job: run.ended(job, "failed"))
    # Last, so that no limit is changed unless all that undoes it is in place.
    before("run_jobs", lambda jobs: run.before_submission(executor, jobs))


def _safely(action: Callable[..., Any], *args: Any) -> Any:
    """Nothing about advice is worth failing a workflow for."""
    try:
        return action(*args)
    except Exception as error:
        warn_once(f"the glue has failed, and the workflow goes on without that part of it: {error!r}")
        return None
