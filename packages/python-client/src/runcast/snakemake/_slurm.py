"""What Slurm knows of a job and Snakemake does not: when it started, what it used, and why it ended."""

import getpass
import os
import re
import subprocess
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote

from ._resources import Limits

_TIMEOUT_SECONDS = 10
# Slurm takes 1,024 bytes, and the resizer adds its decision.
_MAX_COMMENT_BYTES = 900
_IDS_PER_CALL = 1_000
_END_REASONS = {"TIMEOUT": "timeout", "DEADLINE": "timeout", "OUT_OF_MEMORY": "memory", "PREEMPTED": "preempted"}


@dataclass
class Listed:
    """A job as `squeue` lists it, which it does until a few minutes after its end."""

    started_at: int | None
    partition: str
    comment: str


@dataclass
class Accounted:
    """A job as `sacct` has it, with its steps. Snakemake's own process is one step, and the rule runs in another."""

    started_at: int | None = None
    finished_at: int | None = None
    cpu_seconds: float = 0
    peak_bytes: int = 0
    states: list[str] = field(default_factory=list)

    def ending(self, limits: Limits) -> dict[str, str]:
        """Of a job that did not succeed. A kill by sampled memory has no state of its own."""
        reasons = [_END_REASONS[state] for state in self.states if state in _END_REASONS]
        if self.peak_bytes >= limits.get("memoryBytes", float("inf")):
            reasons.append("memory")
        if not reasons and self.states[:1] == ["CANCELLED"]:
            return {"status": "cancelled"}
        return {"status": "failed", "endReason": reasons[0] if reasons else "error"}


def listed_jobs() -> dict[str, Listed]:
    jobs = {}
    options = ["--noheader", "--array", "--states=all", f"--user={getpass.getuser()}", "--format=%i|%N|%S|%P|%k"]
    for job_id, nodes, start, partition, comment in _rows(5, "squeue", *options):
        # The start of a job without nodes is an estimate.
        jobs[job_id] = Listed(_moment(start) if nodes else None, partition.split(",")[0], comment)
    return jobs


def accounted_jobs(job_ids: list[str]) -> dict[str, Accounted]:
    jobs: dict[str, Accounted] = {}
    options = ["--noheader", "--parsable2", "--noconvert", "--format=JobID,State,NodeList,Start,End,TotalCPU,MaxRSS"]
    for first in range(0, len(job_ids), _IDS_PER_CALL):
        chosen = ",".join(job_ids[first : first + _IDS_PER_CALL])
        for row_id, state, nodes, start, end, cpu, memory in _rows(7, "sacct", *options, f"--jobs={chosen}"):
            job_id, _, step = row_id.partition(".")
            job = jobs.setdefault(job_id, Accounted())
            job.states.append(state.partition(" ")[0])
            job.peak_bytes += _bytes(memory)
            if not step:
                job.started_at = None if nodes.startswith("None") else _moment(start)
                job.finished_at, job.cpu_seconds = _moment(end), _seconds(cpu)
    return jobs


def mark(job_id: str, comment: str, resize_request: dict[str, Any] | None) -> bool:
    """Tells `runcast sync slurm` that this job is reported, and how to ask for it. Says if it may now be resized."""
    items = [f"{_escaped(name)}={_escaped(value)}" for name, value in (resize_request or {}).items()]
    resizable = f"{comment} runcast:reported,resize,{','.join(items)}"
    is_resizable = resize_request is not None and len(resizable.encode()) <= _MAX_COMMENT_BYTES
    text = resizable if is_resizable else f"{comment} runcast:reported"
    _output("scontrol", "update", f"JobId={job_id}", f"Comment={text}")
    return is_resizable


def resize_in(comment: str) -> tuple[dict[str, Any], Limits] | None:
    """The advice and the limits that the resizer has written into a comment, if it has decided."""
    items = dict(re.findall(r",((?:advice|set)\.\w+)=([^,\s]+)", comment))
    if "advice.mode" not in items:
        return None

    def limits(kind: str) -> Limits:
        written = {limit: items.get(f"{kind}.{limit}") for limit in ("seconds", "memoryBytes")}
        return {limit: round(float(amount)) for limit, amount in written.items() if amount}

    words = {name: unquote(items[f"advice.{name}"]) for name in ("mode", "reason") if f"advice.{name}" in items}
    return {**limits("advice"), **words}, limits("set")


def _escaped(value: object) -> str:
    return quote(str(value).lower() if isinstance(value, bool) else str(value), safe=":")


def _rows(width: int, *command: str) -> list[list[str]]:
    rows = (line.split("|", width - 1) for line in _output(*command).splitlines())
    return [row for row in rows if len(row) == width]


def _output(*command: str) -> str:
    """Empty if the command fails, since a site may have no accounting, or a controller that is busy."""
    # The user's own defaults for these commands would change what they list.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SACCT_"))}
    env["SLURM_TIME_FORMAT"] = "%s"
    try:
        return subprocess.run(
            command, env=env, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT_SECONDS, check=True
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return ""


def _moment(text: str) -> int | None:
    return int(text) if text.isdigit() else None


def _seconds(clock: str) -> float:
    """`[DAYS-][HOURS:]MINUTES:SECONDS`."""
    parts = reversed(re.findall(r"[\d.]+", clock))
    return sum(float(part) * unit for part, unit in zip(parts, (1, 60, 3_600, 86_400), strict=False))


def _bytes(size: str) -> int:
    match = re.fullmatch(r"([\d.]+)([KMGT]?)", size)
    return round(float(match[1]) * 1024.0 ** ("", "K", "M", "G", "T").index(match[2])) if match else 0
