"""The documents that Runcast takes and gives, as typed dictionaries with their names on the wire."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, TypedDict

Basis = Literal["model", "history", "similar", "none"]


class Machine(TypedDict, total=False):
    provider: str
    type: str
    host: str
    vcpus: float
    memoryBytes: float


class Limits(TypedDict, total=False):
    seconds: float
    memoryBytes: float


class Usage(TypedDict, total=False):
    cpuSeconds: float
    userCpuSeconds: float
    systemCpuSeconds: float
    peakMemoryBytes: float
    readBytes: float
    writeBytes: float
    transferBytes: float
    bandwidthBytesPerSecond: float


class Work(TypedDict, total=False):
    """What a task is to do, wherever it runs."""

    workflow: str
    run: str
    subject: str
    parents: Sequence[str]
    version: str
    limits: Limits
    inputs: Mapping[str, float | str | bool | None]


class _TaskSpec(Work, total=False):
    machine: Machine


class _RequestOptions(_TaskSpec, total=False):
    id: str
    elapsedSeconds: float


class Request(_RequestOptions):
    """What is known about a task before it runs."""

    task: str


class _EventOptions(_TaskSpec, total=False):
    status: Literal["succeeded", "failed", "cancelled", "running"]
    endReason: Literal["timeout", "memory", "preempted", "error"]
    submittedAt: datetime | str
    startedAt: datetime | str
    finishedAt: datetime | str
    durationSeconds: float
    usage: Usage


class Event(_EventOptions):
    """One attempt at a task. Times need a zone."""

    id: str
    task: str


class Quantiles(TypedDict):
    p05: float
    p50: float
    p95: float


class UsageQuantiles(TypedDict):
    peakMemoryBytes: Quantiles


class Model(TypedDict):
    version: int
    learner: str


class TaskType(TypedDict):
    workflow: str
    task: str


class _PredictionOptions(TypedDict, total=False):
    id: str
    quantiles: Quantiles
    remainingSeconds: float
    usage: Usage
    usageQuantiles: UsageQuantiles
    model: Model
    borrowedFrom: TaskType
    warnings: list[str]


class Prediction(_PredictionOptions):
    """`seconds` is the median of the total duration, and None when the basis is "none"."""

    seconds: float | None
    basis: Basis
    samples: int


class Rejection(TypedDict):
    index: int
    reason: str


class Receipt(TypedDict):
    accepted: int
    duplicates: int
    rejected: list[Rejection]
