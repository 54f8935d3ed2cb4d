# Written by `npm run schemas` from packages/contract. Do not edit.
"""The documents that Runcast takes and gives, as typed dictionaries with their names on the wire."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, TypedDict

__all__ = [
    "Candidate",
    "CloseRequest",
    "Closed",
    "DeadlineRequest",
    "Event",
    "EventGraph",
    "ForecastRequest",
    "ForecastRequestRunning",
    "ForgetRequest",
    "Forgotten",
    "ForgottenExamples",
    "HoldUp",
    "LimitAdvice",
    "LimitAdvicePaste",
    "LimitAdviceRetries",
    "LimitTallies",
    "LimitTalliesMemoryBytes",
    "LimitTalliesSeconds",
    "Limits",
    "LimitsRequest",
    "Machine",
    "MachineChoice",
    "MachineChoiceCandidates",
    "MachinesRequest",
    "ModelRecord",
    "ModelRecordChanges",
    "ModelRecordKept",
    "ModelRecordLastTraining",
    "Overruns",
    "OverrunsRequest",
    "OverrunsTasks",
    "Prediction",
    "PredictionBorrowedFrom",
    "PredictionModel",
    "PredictionUsageQuantiles",
    "Quantiles",
    "Receipt",
    "ReceiptRejected",
    "Request",
    "RollbackRequest",
    "RunForecast",
    "RunForecastCriticalPath",
    "RunForecastFinishAt",
    "RunForecastTasks",
    "RunForecastUnknown",
    "RunList",
    "RunTimeline",
    "RunTimelineCriticalPath",
    "RunTimelineFinishAt",
    "RunTimelineTasks",
    "RunTimelineUnknown",
    "RunsRequest",
    "TaskType",
    "TimelineBar",
    "TimelineRequest",
    "TimelineStage",
    "Usage",
    "WorkflowForecast",
    "WorkflowForecastCriticalPath",
    "WorkflowForecastFinishAt",
    "WorkflowForecastTasks",
    "WorkflowForecastUnknown",
    "WorkflowTask",
]


class Limits(TypedDict, total=False):
    seconds: float
    memoryBytes: float


class Machine(TypedDict, total=False):
    provider: str
    type: str
    host: str
    vcpus: float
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


class EventGraph(TypedDict):
    task: str
    after: Sequence[str]


class _EventOptions(TypedDict, total=False):
    workflow: str
    run: str
    subject: str
    parents: Sequence[str]
    version: str
    limits: Limits
    machine: Machine
    inputs: Mapping[str, float | str | bool | None]
    status: Literal["succeeded", "failed", "cancelled", "running"]
    endReason: Literal["timeout", "memory", "preempted", "error"]
    submittedAt: datetime | str
    startedAt: datetime | str
    finishedAt: datetime | str
    durationSeconds: float
    usage: Usage
    #: States that the memory used and requested is per node
    memoryScope: Literal["node"]
    #: It comes from a history file, so its arrival says nothing of when it ran
    imported: bool
    #: The event spans its whole workflow run, which ends when it does
    wholeRun: bool
    #: At the start of a whole run: each of its task types, and those that it waits for
    graph: Sequence[EventGraph]


class Event(_EventOptions):
    id: str
    task: str


class ReceiptRejected(TypedDict):
    #: Position in the batch, from 0
    index: int
    reason: str


class Receipt(TypedDict):
    #: New events, now stored
    accepted: int
    #: Repeats, which changed nothing
    duplicates: int
    rejected: list[ReceiptRejected]


class _RequestOptions(TypedDict, total=False):
    id: str
    workflow: str
    run: str
    subject: str
    parents: Sequence[str]
    version: str
    limits: Limits
    machine: Machine
    inputs: Mapping[str, float | str | bool | None]
    #: How long the task has been running already
    elapsedSeconds: float


class Request(_RequestOptions):
    task: str


class Quantiles(TypedDict):
    p05: float
    p50: float
    p95: float


class PredictionUsageQuantiles(TypedDict):
    peakMemoryBytes: Quantiles


class PredictionModel(TypedDict):
    version: int
    learner: str


class PredictionBorrowedFrom(TypedDict):
    workflow: str
    task: str


class _PredictionOptions(TypedDict, total=False):
    id: str
    quantiles: Quantiles
    #: Median time left, when the request had elapsedSeconds
    remainingSeconds: float
    #: Median of each runtime parameter that past runs reported
    usage: Usage
    usageQuantiles: PredictionUsageQuantiles
    model: PredictionModel
    borrowedFrom: PredictionBorrowedFrom
    #: What the task has in common with those that answered for it
    similarBy: Literal["name", "numbered-name-and-request", "numbered-name", "user-and-request", "user-and-limit", "user", "request"]
    #: Each is `code: detail`
    warnings: list[str]


class Prediction(_PredictionOptions):
    #: Median of the total duration; null when the basis is none
    seconds: float | None
    basis: Literal["model", "history", "similar", "none"]
    #: Succeeded runs of this task type
    samples: int


class _LimitsRequestOptions(TypedDict, total=False):
    id: str
    workflow: str
    run: str
    subject: str
    parents: Sequence[str]
    version: str
    limits: Limits
    machine: Machine
    inputs: Mapping[str, float | str | bool | None]
    #: The accepted chance of being killed at either limit
    risk: float
    #: With least-waste, memory is what wastes least over kills and spare room, for an engine that retries
    goal: Literal["risk", "least-waste"]
    #: The most that can be had, such as the partition's or the node's
    ceiling: Limits
    #: Adds what this engine needs beyond the task
    engine: Literal["slurm", "nextflow", "snakemake"]


class LimitsRequest(_LimitsRequestOptions):
    task: str


class LimitAdviceRetries(TypedDict):
    seconds: int | None
    memoryBytes: int | None


class LimitAdvicePaste(TypedDict):
    #: Options of sbatch or srun, or of an #SBATCH line
    slurm: str
    #: Directives of a process
    nextflow: str
    #: Settings of a withName block
    nextflowConfig: str
    #: The resources of a rule
    snakemake: str


class LimitTalliesSeconds(TypedDict):
    #: Succeeded runs compared with the limit advised for them at the default risk
    checked: int
    #: Those that needed more
    exceeded: int
    #: Runs killed at the limit that they had requested, whoever chose it
    killed: int


class LimitTalliesMemoryBytes(TypedDict):
    #: Succeeded runs compared with the limit advised for them at the default risk
    checked: int
    #: Those that needed more
    exceeded: int
    #: Runs killed at the limit that they had requested, whoever chose it
    killed: int


class LimitTallies(TypedDict):
    seconds: LimitTalliesSeconds
    memoryBytes: LimitTalliesMemoryBytes


class _LimitAdviceOptions(TypedDict, total=False):
    id: str
    #: The limits for each further attempt after a kill; absent where both limits are declined
    retries: list[LimitAdviceRetries]
    #: Absent where both limits are declined
    paste: LimitAdvicePaste
    #: Each is `code: detail`
    warnings: list[str]


class LimitAdvice(_LimitAdviceOptions):
    basis: Literal["model", "history", "similar", "none"]
    #: Succeeded runs of this task type
    samples: int
    risk: float
    #: Wall time, a whole number of minutes; null where declined
    seconds: int | None
    #: Memory, a whole number of MiB; null where declined
    memoryBytes: int | None
    #: How this task type's runs have fared
    track: LimitTallies


class _CandidateOptions(TypedDict, total=False):
    #: By default the machine's type, host or provider
    name: str
    #: Billed time before the task can start
    startupSeconds: float
    minimumBilledSeconds: float


class Candidate(_CandidateOptions):
    machine: Machine
    pricePerHour: float


class _MachinesRequestOptions(TypedDict, total=False):
    id: str
    workflow: str
    run: str
    subject: str
    parents: Sequence[str]
    version: str
    limits: Limits
    inputs: Mapping[str, float | str | bool | None]
    #: From now
    deadlineSeconds: float
    #: The least chance of fitting in time and memory
    confidence: float
    goal: Literal["cost", "time"]


class MachinesRequest(_MachinesRequestOptions):
    task: str
    candidates: Sequence[Candidate]


class _MachineChoiceCandidatesOptions(TypedDict, total=False):
    #: Each is `code: detail`
    warnings: list[str]
    quantiles: Quantiles
    #: The mean, in the currency of the prices
    cost: float
    costQuantiles: Quantiles
    deadlineChance: float
    #: The chance that the peak fits in machine.memoryBytes
    memoryChance: float


class MachineChoiceCandidates(_MachineChoiceCandidatesOptions):
    basis: Literal["model", "history", "similar", "none"]
    name: str
    #: Median time to the finish, with start-up; null when the basis is none
    seconds: float | None


class _MachineChoiceOptions(TypedDict, total=False):
    id: str


class MachineChoice(_MachineChoiceOptions):
    #: A candidate's name; null where nothing is known of the task
    best: str | None
    #: False where the best falls short of the confidence, or the task never ran on it
    confident: bool
    reason: str
    #: In the order given
    candidates: list[MachineChoiceCandidates]


class _WorkflowTaskOptions(TypedDict, total=False):
    #: By default "default"
    workflow: str
    run: str
    subject: str
    parents: Sequence[str]
    version: str
    limits: Limits
    machine: Machine
    inputs: Mapping[str, float | str | bool | None]
    #: Of one running task
    pricePerHour: float
    #: The wait between taking a slot and starting, which is not billed
    queueSeconds: float
    #: The duration of a task of which nothing is known
    fallbackSeconds: float
    #: How many slots it takes; by default 1
    slots: int
    #: A duration that the caller knows, in place of a prediction
    seconds: float


class WorkflowTask(_WorkflowTaskOptions):
    id: str
    task: str


class ForecastRequestRunning(TypedDict):
    id: str
    elapsedSeconds: float


class ForecastRequest(TypedDict, total=False):
    #: Leave them out to ask about `run` from its events
    tasks: Sequence[WorkflowTask]
    #: A WfFormat document, in place of tasks
    wfformat: object
    #: By default "default"
    workflow: str
    run: str
    machine: Machine
    #: Of one running task
    pricePerHour: float
    #: The wait between taking a slot and starting, which is not billed
    queueSeconds: float
    #: The duration of a task of which nothing is known
    fallbackSeconds: float
    #: How many tasks can run at once; by default, all
    slots: int
    #: Ids of the tasks that will not run again
    finished: Sequence[str]
    running: Sequence[ForecastRequestRunning]
    #: From now
    deadlineSeconds: float
    #: Between the errors of tasks of one type, in place of what was learned
    correlation: float


class _HoldUpOptions(TypedDict, total=False):
    id: str
    subject: str
    #: Of that task, or of the wait
    elapsedSeconds: float


class HoldUp(_HoldUpOptions):
    cause: Literal["late-task", "chain", "slots", "wait"]
    #: A sentence for people
    summary: str
    task: str


class WorkflowForecastFinishAt(TypedDict):
    p05: str
    p50: str
    p95: str


class WorkflowForecastCriticalPath(TypedDict):
    id: str
    task: str
    seconds: float


class WorkflowForecastTasks(TypedDict):
    finished: int
    running: int
    pending: int


class WorkflowForecastUnknown(TypedDict):
    workflow: str
    task: str
    tasks: int


class _WorkflowForecastOptions(TypedDict, total=False):
    workflow: str
    run: str
    #: When the forecast was made
    at: str
    state: Literal["running", "stalled", "ended", "unknown"]
    #: Once it has ended
    outcome: Literal["succeeded", "failed", "unfinished"]
    #: The same as seconds
    remainingSeconds: float | None
    startedAt: str
    endedAt: str
    deadlineAt: str
    #: The share of the work that is done, from 0 to 1
    progress: float
    #: Time taken for the same work, as a multiple of earlier runs'
    pace: float
    #: Tasks expected, as a multiple of earlier runs'
    size: float
    holdingUp: HoldUp
    #: How many the forecast rests on
    earlierRuns: int
    quantiles: Quantiles
    finishAt: WorkflowForecastFinishAt
    #: Of the work that is left
    cost: Quantiles
    deadlineChance: float
    #: Task types with no history and no fallback
    unknown: list[WorkflowForecastUnknown]
    #: The time to the finish if those took none
    withoutUnknown: Quantiles
    #: Each is `code: detail`
    warnings: list[str]


class WorkflowForecast(_WorkflowForecastOptions):
    #: Median time from now to the finish; null where too little is known
    seconds: float | None
    #: The longest chain of unfinished tasks, with each one's median time left
    criticalPath: list[WorkflowForecastCriticalPath]
    criticalPathSeconds: float
    tasks: WorkflowForecastTasks


class RunsRequest(TypedDict, total=False):
    workflow: str
    #: For each list; `underWayCount` covers all
    limit: int


class RunForecastFinishAt(TypedDict):
    p05: str
    p50: str
    p95: str


class RunForecastCriticalPath(TypedDict):
    id: str
    task: str
    seconds: float


class RunForecastTasks(TypedDict):
    finished: int
    running: int
    pending: int


class RunForecastUnknown(TypedDict):
    workflow: str
    task: str
    tasks: int


class _RunForecastOptions(TypedDict, total=False):
    #: Once it has ended
    outcome: Literal["succeeded", "failed", "unfinished"]
    startedAt: str
    endedAt: str
    deadlineAt: str
    #: The share of the work that is done, from 0 to 1
    progress: float
    #: Time taken for the same work, as a multiple of earlier runs'
    pace: float
    #: Tasks expected, as a multiple of earlier runs'
    size: float
    holdingUp: HoldUp
    quantiles: Quantiles
    finishAt: RunForecastFinishAt
    #: Of the work that is left
    cost: Quantiles
    deadlineChance: float
    #: Task types with no history and no fallback
    unknown: list[RunForecastUnknown]
    #: The time to the finish if those took none
    withoutUnknown: Quantiles
    #: Each is `code: detail`
    warnings: list[str]


class RunForecast(_RunForecastOptions):
    workflow: str
    run: str
    #: When the forecast was made
    at: str
    state: Literal["running", "stalled", "ended", "unknown"]
    #: The same as seconds
    remainingSeconds: float | None
    #: How many the forecast rests on
    earlierRuns: int
    #: Median time from now to the finish; null where too little is known
    seconds: float | None
    #: The longest chain of unfinished tasks, with each one's median time left
    criticalPath: list[RunForecastCriticalPath]
    criticalPathSeconds: float
    tasks: RunForecastTasks


class RunList(TypedDict):
    underWayCount: int
    #: Latest start first
    underWay: list[RunForecast]
    #: Those that have ended, latest first
    recent: list[RunForecast]


class _TimelineRequestOptions(TypedDict, total=False):
    workflow: str


class TimelineRequest(_TimelineRequestOptions):
    run: str


class RunTimelineFinishAt(TypedDict):
    p05: str
    p50: str
    p95: str


class RunTimelineCriticalPath(TypedDict):
    id: str
    task: str
    seconds: float


class RunTimelineTasks(TypedDict):
    finished: int
    running: int
    pending: int


class RunTimelineUnknown(TypedDict):
    workflow: str
    task: str
    tasks: int


class _TimelineBarOptions(TypedDict, total=False):
    #: Of a running task
    expectedEnd: str
    #: Of a running task
    id: str
    subject: str


class TimelineBar(_TimelineBarOptions):
    state: Literal["finished", "failed", "running", "expected"]
    from: str
    #: Now, for a running task
    to: str
    #: More than one where bars were merged, and for those expected
    tasks: int


class TimelineStage(TypedDict):
    task: str
    finished: int
    failed: int
    running: int
    expected: int
    bars: list[TimelineBar]


class _RunTimelineOptions(TypedDict, total=False):
    #: Once it has ended
    outcome: Literal["succeeded", "failed", "unfinished"]
    startedAt: str
    endedAt: str
    deadlineAt: str
    #: The share of the work that is done, from 0 to 1
    progress: float
    #: Time taken for the same work, as a multiple of earlier runs'
    pace: float
    #: Tasks expected, as a multiple of earlier runs'
    size: float
    holdingUp: HoldUp
    quantiles: Quantiles
    finishAt: RunTimelineFinishAt
    #: Of the work that is left
    cost: Quantiles
    deadlineChance: float
    #: Task types with no history and no fallback
    unknown: list[RunTimelineUnknown]
    #: The time to the finish if those took none
    withoutUnknown: Quantiles
    #: Each is `code: detail`
    warnings: list[str]


class RunTimeline(_RunTimelineOptions):
    workflow: str
    run: str
    #: When the forecast was made
    at: str
    state: Literal["running", "stalled", "ended", "unknown"]
    #: The same as seconds
    remainingSeconds: float | None
    #: How many the forecast rests on
    earlierRuns: int
    #: Median time from now to the finish; null where too little is known
    seconds: float | None
    #: The longest chain of unfinished tasks, with each one's median time left
    criticalPath: list[RunTimelineCriticalPath]
    criticalPathSeconds: float
    tasks: RunTimelineTasks
    #: One for each task type, in the order of their starts
    stages: list[TimelineStage]


class OverrunsRequest(TypedDict, total=False):
    workflow: str
    task: str
    run: str
    #: How many to list; the counts cover all
    limit: int


class _OverrunsTasksOptions(TypedDict, total=False):
    run: str
    subject: str


class OverrunsTasks(_OverrunsTasksOptions):
    workflow: str
    task: str
    id: str
    startedAt: str
    elapsedSeconds: float
    #: How long it has run beyond its p95
    lateSeconds: float
    #: So late that its end will have been lost. It stays listed until it is closed.
    lost: bool
    #: What was expected of it
    quantiles: Quantiles


class Overruns(TypedDict):
    running: int
    #: Running for longer than their p95
    overdue: int
    #: Started so long ago that their ends will have been lost; not among the running
    lost: int
    #: Running, with too little history to be judged
    unpredicted: int
    #: The overdue ones, furthest past their p95 first, and then the lost ones
    tasks: list[OverrunsTasks]


class _TaskTypeOptions(TypedDict, total=False):
    workflow: str


class TaskType(_TaskTypeOptions):
    task: str


class _ModelRecordKeptOptions(TypedDict, total=False):
    validationRae: float


class ModelRecordKept(_ModelRecordKeptOptions):
    version: int
    learner: str
    trainedOnRuns: int


class ModelRecordChanges(TypedDict):
    atMs: float
    reason: Literal["growth", "backlog", "drift", "manual", "rollback"]
    version: int
    learner: str
    #: Succeeded runs that the task type had by then
    afterRuns: int


class ModelRecordLastTraining(TypedDict):
    atMs: float
    reason: Literal["growth", "backlog", "drift", "manual"]
    outcome: Literal["published", "kept", "failed"]
    detail: str


class _ModelRecordOptions(TypedDict, total=False):
    serving: int
    lastTraining: ModelRecordLastTraining


class ModelRecord(_ModelRecordOptions):
    #: Rolled back, and not trained again until that is asked for
    held: bool
    #: Training is due or under way
    training: bool
    #: The versions that can be served, oldest first
    kept: list[ModelRecordKept]
    #: The latest publications and rollbacks, oldest first
    changes: list[ModelRecordChanges]


class _RollbackRequestOptions(TypedDict, total=False):
    workflow: str
    #: By default, the one before the serving one
    version: int


class RollbackRequest(_RollbackRequestOptions):
    task: str


class DeadlineRequest(TypedDict, total=False):
    workflow: str
    #: By default, every run of the workflow
    run: str
    #: From a run's start. With no time at all, the deadline is lifted.
    withinSeconds: float
    #: In place of withinSeconds, for one run
    dueAt: datetime | str


class CloseRequest(TypedDict, total=False):
    workflow: str
    #: One running task
    id: str
    #: A workflow run, with all its running tasks
    run: str
    #: Every task of the workflow whose end is long overdue
    lost: bool
    #: The run went to its end, so finish times may be learned from it
    succeeded: bool


class Closed(TypedDict):
    #: Running tasks that were closed
    tasks: int


class ForgetRequest(TypedDict, total=False):
    #: Alone, all of it. With any of the next three, by default "default"
    workflow: str
    task: str
    #: The tasks whose names match
    pattern: str
    #: The history that the workflow's one-off names share
    oneOffs: bool
    #: In place of workflow: the workflows whose names match
    workflowPattern: str
    #: Only says what would be deleted
    dryRun: bool


class ForgottenExamples(TypedDict):
    workflow: str
    task: str


class Forgotten(TypedDict):
    #: Retained runs that were deleted
    runs: int
    taskTypes: int
    #: The first few task types
    examples: list[ForgottenExamples]
    #: Workflows whose one-off names were forgotten
    oneOffHistories: int
    #: Runs that match the pattern, but share a history with names that do not
    oneOffRunsLeft: int
