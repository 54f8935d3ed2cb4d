"""The documents of the calls for schedulers: limits, machine choice, workflow forecast and overruns."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from .contract import Basis, Machine, Quantiles, TaskType, Work


class _LimitsOptions(Work, total=False):
    id: str
    machine: Machine
    risk: float


class LimitsRequest(_LimitsOptions):
    task: str


class LimitTally(TypedDict):
    checked: int
    exceeded: int
    killed: int


class LimitTallies(TypedDict):
    seconds: LimitTally
    memoryBytes: LimitTally


class Paste(TypedDict):
    slurm: str
    nextflow: str
    nextflowConfig: str
    snakemake: str


class _LimitAdviceOptions(TypedDict, total=False):
    id: str
    paste: Paste
    warnings: list[str]


class LimitAdvice(_LimitAdviceOptions):
    """A limit is None where there is too little history."""

    risk: float
    seconds: int | None
    memoryBytes: int | None
    basis: Basis
    samples: int
    track: LimitTallies


class _CandidateOptions(TypedDict, total=False):
    name: str
    startupSeconds: float
    minimumBilledSeconds: float


class Candidate(_CandidateOptions):
    machine: Machine
    pricePerHour: float


class _MachinesOptions(Work, total=False):
    id: str
    deadlineSeconds: float
    confidence: float
    goal: Literal["cost", "time"]


class MachinesRequest(_MachinesOptions):
    task: str
    candidates: Sequence[Candidate]


class _MachineFigures(TypedDict, total=False):
    quantiles: Quantiles
    cost: float
    costQuantiles: Quantiles
    deadlineChance: float
    memoryChance: float
    warnings: list[str]


class MachineOption(_MachineFigures):
    name: str
    seconds: float | None
    basis: Basis


class _MachineChoiceOptions(TypedDict, total=False):
    id: str


class MachineChoice(_MachineChoiceOptions):
    best: str | None
    confident: bool
    reason: str
    candidates: list[MachineOption]


class _SharedFields(TypedDict, total=False):
    machine: Machine
    pricePerHour: float
    queueSeconds: float
    fallbackSeconds: float
    slots: int


class _WorkflowTaskOptions(Work, _SharedFields, total=False):
    seconds: float


class WorkflowTask(_WorkflowTaskOptions):
    id: str
    task: str


class Running(TypedDict):
    id: str
    elapsedSeconds: float


class ForecastRequest(_SharedFields, total=False):
    """Needs either `tasks` or `wfformat`."""

    tasks: Sequence[WorkflowTask]
    wfformat: Mapping[str, object]
    workflow: str
    run: str
    finished: Sequence[str]
    running: Sequence[Running]
    deadlineSeconds: float
    correlation: float


class FinishTimes(TypedDict):
    p05: str
    p50: str
    p95: str


class CriticalTask(TypedDict):
    id: str
    task: str
    seconds: float


class TaskCounts(TypedDict):
    finished: int
    running: int
    pending: int


class UnknownTaskType(TaskType):
    tasks: int


class _WorkflowForecastOptions(TypedDict, total=False):
    quantiles: Quantiles
    finishAt: FinishTimes
    cost: Quantiles
    deadlineChance: float
    unknown: list[UnknownTaskType]
    withoutUnknown: Quantiles
    warnings: list[str]


class WorkflowForecast(_WorkflowForecastOptions):
    """`seconds` is the median time from now to the finish, and None where a task type is unknown."""

    seconds: float | None
    criticalPath: list[CriticalTask]
    criticalPathSeconds: float
    tasks: TaskCounts


class OverrunsRequest(TypedDict, total=False):
    workflow: str
    task: str
    limit: int


class Overrun(TaskType):
    id: str
    startedAt: str
    elapsedSeconds: float
    quantiles: Quantiles


class Overruns(TypedDict):
    running: int
    overdue: int
    unpredicted: int
    tasks: list[Overrun]
