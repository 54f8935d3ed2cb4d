"""What Runcast is told of a Snakemake job. A group is one job to the cluster, and so one task."""

import csv
import inspect
import itertools
import json
import math
import os
import re
from pathlib import Path
from typing import Any

_MAX_NAME_CHARACTERS = 1_024
_MAX_PARAMS = 100
# A larger tree takes too long to measure for every job.
_MAX_FOLDER_ENTRIES = 2_000
_MEBIBYTE = 2**20


def members_of(job: Any) -> list[Any]:
    return list(job.jobs) if job.is_group() else [job]


def rules_of(job: Any) -> list[str]:
    return sorted({member.rule.name for member in members_of(job)})


def does_work(job: Any) -> bool:
    """Not so a rule such as `all`, or one whose output may come from the cache between workflows."""
    may_be_cached = job.dag.workflow.workflow_settings.cache is not None
    return not all(each.is_norun or (may_be_cached and getattr(each.rule, "cache", True)) for each in members_of(job))


def has_opted_out(job: Any) -> bool:
    return any(str(member.resources.get("runcast")).lower() in ("off", "0") for member in members_of(job))


def spec_of(job: Any) -> dict[str, Any]:
    """With the names that an extended benchmark gives the same job, so that both make one history."""
    wildcards = job.merged_wildcards() if job.is_group() else job.wildcards
    subject = ",".join(str(value) for _, value in sorted(wildcards.items()))
    inputs: dict[str, Any] = {"threads": job.threads}
    sizes = [_size_of(str(path)) for path in job.input]
    if sizes and None not in sizes:
        inputs["bytes"] = sum(filter(None, sizes))
    if job.is_group():
        inputs["jobs"] = len(job)
    else:
        numbers = [(name, value) for name, value in job.params.items() if isinstance(value, int | float)]
        inputs |= {f"params.{name}": value for name, value in numbers[:_MAX_PARAMS] if math.isfinite(value)}
    names = {"task": "+".join(rules_of(job)), "subject": subject}
    return {**{field: name[:_MAX_NAME_CHARACTERS] for field, name in names.items() if name}, "inputs": inputs}


def _size_of(path: str) -> int | None:
    try:
        if not os.path.isdir(path):
            return os.path.getsize(path)
        entries = list(itertools.islice(Path(path).rglob("*"), _MAX_FOLDER_ENTRIES + 1))
        if len(entries) > _MAX_FOLDER_ENTRIES:
            return None
        return sum(entry.stat().st_size for entry in entries if entry.is_file())
    except OSError:
        return None


def may_read_resources(job: Any) -> bool:
    """Only a shell command can be seen not to. A script, a wrapper or Python code is handed all of them."""

    def reads(rule: Any) -> bool:
        takes_them = any(callable(each) and "resources" in inspect.signature(each).parameters for each in rule.params)
        return takes_them or not rule.shellcmd or bool(re.search(r"resources(?!\.tmpdir)", rule.shellcmd))

    return any(reads(member.rule) for member in members_of(job))


def benchmark_of(job: Any) -> dict[str, Any]:
    """The event's fields that the first row of the job's benchmark gives. Empty if it has none."""
    if job.is_group() or job.benchmark is None:
        return {}
    try:
        with open(job.benchmark, encoding="utf-8") as file:
            is_json = str(job.benchmark).endswith(".jsonl")
            row = json.loads(file.readline()) if is_json else next(csv.DictReader(file, delimiter="\t"))
    except (OSError, ValueError, StopIteration):
        return {}
    seconds, mebibytes, cpu_seconds = (_amount(row.get(name)) for name in ("s", "max_rss", "cpu_time"))
    usage = {
        "cpuSeconds": cpu_seconds,
        "peakMemoryBytes": round(mebibytes * _MEBIBYTE),
        "readBytes": round(_amount(row.get("io_in")) * _MEBIBYTE),
        "writeBytes": round(_amount(row.get("io_out")) * _MEBIBYTE),
    }
    # The importer gives the file the same name, and has the same test for a container's idle client.
    name = f"benchmark/{int(seconds * 1e4 + 0.5)}/{int(mebibytes * 100 + 0.5)}"
    is_idle_client = seconds >= 10 and cpu_seconds < seconds / 100 and mebibytes < 200
    return {
        "durationSeconds": seconds,
        "usage": {} if is_idle_client else {field: amount for field, amount in usage.items() if amount},
        "batchJob": {"name": name, "seenBy": "engine"},
    }


def _amount(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return 0
