"""Adds a task's inputs and subject to Airflow's OpenLineage events.

Name `runcast.airflow.facets` in the setting `[openlineage] custom_run_facets`. Nothing here calls Runcast, and
Airflow ignores a function of this kind that raises.
"""

import inspect
import logging
import math
import os
import re
from collections.abc import Mapping
from typing import Any

_log = logging.getLogger(__name__)

_SECRET_NAME = re.compile(r"pass(word|wd|phrase|code)|secret|token|credential|(^|_)(key|pin|otp)($|_)", re.IGNORECASE)
_MOST_INPUTS = 100
_LONGEST_TEXT = 200
# OpenLineage asks these of every facet.
_FACET = {
    "_producer": "urn:runcast",
    "_schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunFacet",
}


def facets(task_instance: Any, ti_state: Any) -> dict[str, dict[str, Any]]:
    """The facet `runcast`, with what is known before the task runs."""
    task = task_instance.task
    arguments = _arguments(task)
    facet: dict[str, Any] = {"inputs": _inputs(task, arguments)}
    if task_instance.map_index is not None and task_instance.map_index >= 0:
        facet["subject"] = _subject(task_instance, arguments)
    # Airflow reports a task that skipped itself as complete.
    if ti_state == "skipped":
        facet["skipped"] = True
    if os.environ.get("RUNCAST_LOG_ONLY"):
        _log.info("Runcast would add %s", facet)
        return {}
    return {"runcast": {**_FACET, **facet}}


def _arguments(task: Any) -> dict[str, Any]:
    """What a Python task is called with. Airflow has by now put in the results of upstream tasks."""
    function = getattr(task, "python_callable", None)
    if function is None:
        return {}
    return {**dict(zip(inspect.signature(function).parameters, task.op_args, strict=False)), **task.op_kwargs}


def _inputs(task: Any, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Numbers and booleans. Text can hold anything, so it counts only as one of a param's stated choices."""
    params = {name: task.params[name] for name in task.params}
    declared = task.params if hasattr(task.params, "get_param") else task.dag.params
    choices = {name for name in declared if "enum" in declared.get_param(name).schema}
    inputs = {
        name: value
        for name, value in {**params, **arguments}.items()
        if not _SECRET_NAME.search(name)
        and (_is_number(value) or (name in choices and name not in arguments and _is_short_text(value)))
    }
    return dict(list(inputs.items())[:_MOST_INPUTS])


def _subject(task_instance: Any, arguments: Mapping[str, Any]) -> str:
    """The rendered index; else the values that the task was expanded over; else its number."""
    task = task_instance.task
    # A template that needs something from the task's own run renders only at the end.
    if _is_short_text(rendered := getattr(task_instance, "rendered_map_index", None)):
        return str(rendered)
    mapped = task.dag.get_task(task.task_id)
    expansion = getattr(getattr(mapped, "op_kwargs_expand_input", getattr(mapped, "expand_input", None)), "value", None)
    names = sorted(name for name in expansion if not _SECRET_NAME.search(name)) if isinstance(expansion, dict) else []
    values = [arguments.get(name, getattr(task, name, None)) for name in names]
    # Only plain names, such as a table's: a command or an address could hold a secret.
    words = [str(value) for value in values if value is not None and re.fullmatch(r"[\w./=-]{1,100}", str(value))]
    return ",".join(words) or str(task_instance.map_index)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _is_short_text(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= _LONGEST_TEXT
