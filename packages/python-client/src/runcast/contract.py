# Written by `npm run schemas` from packages/contract. Do not edit.
"""The documents that Runcast takes and gives, as typed dictionaries with their names on the wire."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, TypedDict

__all__ = [
    "Advice",
    "Candidate",
    "CloseRequest",
    "Closed",
    "DeadlineRequest",
    "Decision",
    "DecisionList",
    "DecisionResizes",
    "DecisionsRequest",
    "Event",
    "EventBatchJob",
    "EventGraph",
    "Failure",
    "ForecastRequest",
    "ForecastRequestRunning",
    "ForgetRequest",
    "Forgotten",
    "ForgottenExamples",
    "GuardRails",
    "GuardRailsRequest",
    "GuardedLimits",
    "GuardedLimitsPaste",
    "GuardedLimitsRetries",
    "HoldUp",
    "LimitTallies",
    "LimitTalliesMemoryBytes",
    "LimitTalliesSeconds",
    "Limits",
    "LimitsRequest",
    "LimitsRequestLastAttempt",
    "Machine",
    "MachineChoice",
    "MachineChoiceCandidates",
    "MachinesRequest",
    "ModelRecord",
    "ModelRecordChanges",
    "ModelRecordKept",
    "ModelRecordLastTraining",
    "Outcome",
    "Overruns",
    "OverrunsRequest",
    "OverrunsTasks",
    "Prediction",
    "PredictionBorrowedFrom",
    "PredictionModel",
    "PredictionUsageQuantiles",
    "Quantiles",
    "Queue",
    "QueueList",
    "QueueListQueues",
    "QueueListQueuesTypicalJob",
    "QueuesRequest",
    "Rail",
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
    "Savings",
    "SavingsGroup",
    "SavingsRequest",
    "SetRailRequest",
    "Sums",
    "SwitchAdviceRequest",
    "TaskType",
    "TimelineBar",
    "TimelineRequest",
    "TimelineStage",
    "Usage",
    "Wait",
    "WaitQueue",
    "WaitRequest",
    "WaitScore",
    "WorkflowForecast",
    "WorkflowForecastCriticalPath",
    "WorkflowForecastFinishAt",
    "WorkflowForecastTasks",
    "WorkflowForecastUnknown",
    "WorkflowTask",
]


Limits = TypedDict("Limits", {
    "seconds": float,
    "memoryBytes": float,
}, total=False)


Machine = TypedDict("Machine", {
    "provider": str,
    "type": str,
    "host": str,
    "vcpus": float,
    "memoryBytes": float,
}, total=False)


Queue = TypedDict("Queue", {
    "cluster": str,
    "partition": str,
    "jobId": str,
}, total=False)


_AdviceRequired = TypedDict("_AdviceRequired", {
    # Whether the advice was applied (on), only recorded (log-only) or withheld (off)
    "mode": Literal["on", "log-only", "off"],
})
_AdviceOptional = TypedDict("_AdviceOptional", {
    # The wall time that Runcast advised; null where it advised none
    "seconds": float | None,
    # The memory that Runcast advised; null where it advised none
    "memoryBytes": float | None,
    "reason": str,
}, total=False)
class Advice(_AdviceRequired, _AdviceOptional): ...


Usage = TypedDict("Usage", {
    "cpuSeconds": float,
    "userCpuSeconds": float,
    "systemCpuSeconds": float,
    "peakMemoryBytes": float,
    "readBytes": float,
    "writeBytes": float,
    "transferBytes": float,
    "bandwidthBytesPerSecond": float,
}, total=False)


EventBatchJob = TypedDict("EventBatchJob", {
    "name": str,
    "seenBy": Literal["engine", "scheduler"],
})


EventGraph = TypedDict("EventGraph", {
    "task": str,
    "after": Sequence[str],
})


_EventRequired = TypedDict("_EventRequired", {
    # Unique to the attempt within its workflow
    "id": str,
    # Each task type has its own history and model
    "task": str,
})
_EventOptional = TypedDict("_EventOptional", {
    # With task, it names the task type
    "workflow": str,
    # The workflow run that the task is part of
    "run": str,
    # What the task works on: a sample, a table, a Nextflow tag
    "subject": str,
    # The ids of its upstream tasks
    "parents": Sequence[str],
    # The tool's version, or its container
    "version": str,
    # The time and memory requested of the scheduler
    "limits": Limits,
    # Where it runs, as far as that is known
    "machine": Machine,
    # Where the task waits to start
    "queue": Queue,
    # Numbers, strings or booleans that are known beforehand, under any names
    "inputs": Mapping[str, float | str | bool | None],
    # Only a succeeded run is a sample of the duration
    "status": Literal["succeeded", "failed", "cancelled", "running", "queued"],
    # Why it did not succeed
    "endReason": Literal["timeout", "memory", "preempted", "error"],
    # What the task would have asked for without Runcast, where limits are those it ran under
    "ownLimits": Limits,
    # A copy of the advice in the answer of `limits`
    "advice": Advice,
    # When it was queued
    "submittedAt": datetime | str,
    "startedAt": datetime | str,
    "finishedAt": datetime | str,
    # Without time in a queue; may be zero. If absent, finishedAt minus startedAt
    "durationSeconds": float,
    # What the run consumed
    "usage": Usage,
    # States that the memory used and requested is per node
    "memoryScope": Literal["node"],
    # It comes from a history file, so its arrival says nothing of when it ran
    "imported": bool,
    # Only its queue learns from it, since other events report the task itself
    "queueOnly": bool,
    # For a task that its engine and its batch system both report. Among a workflow's latest 100,000, only the side that comes first counts.
    "batchJob": EventBatchJob,
    # It failed, and its engine lets the workflow run go on without it
    "ignored": bool,
    # The event spans its whole workflow run, which ends when it does
    "wholeRun": bool,
    # On the last task of a workflow run: how the engine says that the run ended
    "runOutcome": Literal["succeeded", "failed", "cancelled"],
    # At the start of a whole run: each of its task types, and those that it waits for
    "graph": Sequence[EventGraph],
}, total=False)
class Event(_EventRequired, _EventOptional): ...


ReceiptRejected = TypedDict("ReceiptRejected", {
    # Position in the batch, from 0
    "index": int,
    "reason": str,
})


Receipt = TypedDict("Receipt", {
    # New events, now stored
    "accepted": int,
    # Repeats, which changed nothing
    "duplicates": int,
    "rejected": list[ReceiptRejected],
})


_RequestRequired = TypedDict("_RequestRequired", {
    # Each task type has its own history and model
    "task": str,
})
_RequestOptional = TypedDict("_RequestOptional", {
    # The attempt. It comes back in the answer
    "id": str,
    # With task, it names the task type
    "workflow": str,
    # The workflow run that the task is part of
    "run": str,
    # What the task works on: a sample, a table, a Nextflow tag
    "subject": str,
    # The ids of its upstream tasks
    "parents": Sequence[str],
    # The tool's version, or its container
    "version": str,
    # The time and memory requested of the scheduler
    "limits": Limits,
    # Where it runs, as far as that is known
    "machine": Machine,
    # Where the task waits to start
    "queue": Queue,
    # Numbers, strings or booleans that are known beforehand, under any names
    "inputs": Mapping[str, float | str | bool | None],
    # How long the task has been running already
    "elapsedSeconds": float,
}, total=False)
class Request(_RequestRequired, _RequestOptional): ...


Quantiles = TypedDict("Quantiles", {
    "p05": float,
    "p50": float,
    "p95": float,
})


PredictionUsageQuantiles = TypedDict("PredictionUsageQuantiles", {
    "peakMemoryBytes": Quantiles,
})


PredictionModel = TypedDict("PredictionModel", {
    "version": int,
    "learner": str,
})


PredictionBorrowedFrom = TypedDict("PredictionBorrowedFrom", {
    "workflow": str,
    "task": str,
})


_PredictionRequired = TypedDict("_PredictionRequired", {
    # Median of the total duration; null when the basis is none
    "seconds": float | None,
    # What answered
    "basis": Literal["model", "history", "similar", "none"],
    # Succeeded runs of this task type
    "samples": int,
})
_PredictionOptional = TypedDict("_PredictionOptional", {
    # The request's
    "id": str,
    # Nine runs in ten should fall between p05 and p95
    "quantiles": Quantiles,
    # Median time left, when the request had elapsedSeconds
    "remainingSeconds": float,
    # Median of each runtime parameter that past runs reported
    "usage": Usage,
    "usageQuantiles": PredictionUsageQuantiles,
    # The published model, if one answered
    "model": PredictionModel,
    # The task type that a similar answer came from
    "borrowedFrom": PredictionBorrowedFrom,
    # What the task has in common with those that answered for it. `name`: the same task in another workflow, or one that differs only in letter case or a Nextflow path. `numbered-name`: the user's jobs whose names differ only in numbers. `request` and `limit`: the same request, or the same time limit
    "similarBy": Literal["name", "numbered-name-and-request", "user-and-request", "numbered-name", "user-and-limit", "user", "request"],
    # Each is `code: detail`
    "warnings": list[str],
}, total=False)
class Prediction(_PredictionRequired, _PredictionOptional): ...


_LimitsRequestLastAttemptRequired = TypedDict("_LimitsRequestLastAttemptRequired", {
    # What it ran under
    "limits": Limits,
})
_LimitsRequestLastAttemptOptional = TypedDict("_LimitsRequestLastAttemptOptional", {
    # Absent where unknown
    "endReason": Literal["timeout", "memory", "preempted", "error"],
}, total=False)
class LimitsRequestLastAttempt(_LimitsRequestLastAttemptRequired, _LimitsRequestLastAttemptOptional): ...


_LimitsRequestRequired = TypedDict("_LimitsRequestRequired", {
    # Each task type has its own history and model
    "task": str,
})
_LimitsRequestOptional = TypedDict("_LimitsRequestOptional", {
    # The attempt. It comes back in the answer
    "id": str,
    # With task, it names the task type
    "workflow": str,
    # The workflow run that the task is part of
    "run": str,
    # What the task works on: a sample, a table, a Nextflow tag
    "subject": str,
    # The ids of its upstream tasks
    "parents": Sequence[str],
    # The tool's version, or its container
    "version": str,
    # The time and memory requested of the scheduler
    "limits": Limits,
    # Where it runs, as far as that is known
    "machine": Machine,
    # Where the task waits to start
    "queue": Queue,
    # Numbers, strings or booleans that are known beforehand, under any names
    "inputs": Mapping[str, float | str | bool | None],
    # The accepted chance of being killed at either limit
    "risk": float,
    # With least-waste, memory is what wastes least over kills and spare room, for an engine that retries
    "goal": Literal["risk", "least-waste"],
    # The most that can be had, such as the partition's or the node's
    "ceiling": Limits,
    # Adds what this engine needs beyond the task
    "engine": Literal["slurm", "nextflow", "snakemake"],
    # The attempt that has just failed. The answer is then for its retry, and limits stays the task's own.
    "lastAttempt": LimitsRequestLastAttempt,
}, total=False)
class LimitsRequest(_LimitsRequestRequired, _LimitsRequestOptional): ...


GuardedLimitsRetries = TypedDict("GuardedLimitsRetries", {
    "seconds": int | None,
    "memoryBytes": int | None,
})


GuardedLimitsPaste = TypedDict("GuardedLimitsPaste", {
    # Options of sbatch or srun, or of an #SBATCH line
    "slurm": str,
    # Directives of a process
    "nextflow": str,
    # Settings of a withName block
    "nextflowConfig": str,
    # The resources of a rule
    "snakemake": str,
})


LimitTalliesSeconds = TypedDict("LimitTalliesSeconds", {
    # Succeeded runs compared with the limit advised for them at the default risk
    "checked": int,
    # Those that needed more
    "exceeded": int,
    # Runs killed at the limit that they had requested, whoever chose it
    "killed": int,
})


LimitTalliesMemoryBytes = TypedDict("LimitTalliesMemoryBytes", {
    # Succeeded runs compared with the limit advised for them at the default risk
    "checked": int,
    # Those that needed more
    "exceeded": int,
    # Runs killed at the limit that they had requested, whoever chose it
    "killed": int,
})


LimitTallies = TypedDict("LimitTallies", {
    "seconds": LimitTalliesSeconds,
    "memoryBytes": LimitTalliesMemoryBytes,
})


_GuardedLimitsRequired = TypedDict("_GuardedLimitsRequired", {
    # What answered
    "basis": Literal["model", "history", "similar", "none"],
    # Succeeded runs of this task type
    "samples": int,
    "risk": float,
    # Wall time; the request's own if it is unfamiliar, and null if it has none
    "seconds": int | None,
    # Memory; the request's own if it is unfamiliar, and null if it has none
    "memoryBytes": int | None,
    # Why these limits, in a sentence or two
    "reason": str,
    # How this task type's runs have fared
    "track": LimitTallies,
    # Under log-only and off, the limits to apply are the request's own
    "mode": Literal["on", "log-only", "off"],
    # Copy it into the task's events
    "advice": Advice,
})
_GuardedLimitsOptional = TypedDict("_GuardedLimitsOptional", {
    # The request's
    "id": str,
    # The limits for each further attempt after a kill; absent where both limits are declined
    "retries": list[GuardedLimitsRetries],
    # Absent where both limits are declined
    "paste": GuardedLimitsPaste,
    # Each is `code: detail`
    "warnings": list[str],
}, total=False)
class GuardedLimits(_GuardedLimitsRequired, _GuardedLimitsOptional): ...


SavingsRequest = TypedDict("SavingsRequest", {
    "workflow": str,
    "task": str,
    "run": str,
    # User and account need the full token, over HTTP
    "by": Literal["task", "workflow", "run", "user", "account"],
    # Attempts that ended from then on. It is rounded down to the hour.
    "since": datetime | str,
    # Attempts that ended before then. It is rounded up to the hour.
    "until": datetime | str,
}, total=False)


Outcome = TypedDict("Outcome", {
    "attempts": float,
    # Attempts whose limits the advice changed
    "changed": float,
    # Memory times run time, under the tasks' own limits
    "ownByteSeconds": float,
    # The same under the advice, killed attempts included
    "advisedByteSeconds": float,
    # The sum of the tasks' own time limits
    "ownSeconds": float,
    # The same under the advice, killed attempts included
    "advisedSeconds": float,
    # Attempts killed at a limit that the advice had lowered
    "kills": float,
    # How long those had run
    "lostSeconds": float,
    # The same, times their cores
    "lostCoreSeconds": float,
})


Sums = TypedDict("Sums", {
    # Ended attempts that asked Runcast, in any mode
    "attempts": float,
    # Where the advice was applied
    "made": Outcome,
    # In log-only mode, had the advice been applied
    "wouldHave": Outcome,
    # Cores times run time, of the attempts that state their cores and CPU time
    "coreSeconds": float,
    # The part of that which was not used
    "idleCoreSeconds": float,
})


_SavingsGroupRequired = TypedDict("_SavingsGroupRequired", {
    # Ended attempts that asked Runcast, in any mode
    "attempts": float,
    # Where the advice was applied
    "made": Outcome,
    # In log-only mode, had the advice been applied
    "wouldHave": Outcome,
    # Cores times run time, of the attempts that state their cores and CPU time
    "coreSeconds": float,
    # The part of that which was not used
    "idleCoreSeconds": float,
    # Null for the attempts that state none
    "name": str | None,
})
_SavingsGroupOptional = TypedDict("_SavingsGroupOptional", {
    # Of a task type or a workflow run
    "workflow": str,
}, total=False)
class SavingsGroup(_SavingsGroupRequired, _SavingsGroupOptional): ...


_SavingsRequired = TypedDict("_SavingsRequired", {
    # One line of text, as for the end of a workflow run
    "summary": str,
    "total": Sums,
    # With `by`: the largest 1,000, by the memory that they ask for
    "groups": list[SavingsGroup],
    "omittedGroups": int,
})
_SavingsOptional = TypedDict("_SavingsOptional", {
    # Present where sums of the period from before this time are no longer kept
    "keptSince": str,
}, total=False)
class Savings(_SavingsRequired, _SavingsOptional): ...


_CandidateRequired = TypedDict("_CandidateRequired", {
    "machine": Machine,
    "pricePerHour": float,
})
_CandidateOptional = TypedDict("_CandidateOptional", {
    # By default the machine's type, host or provider
    "name": str,
    # Billed time before the task can start
    "startupSeconds": float,
    "minimumBilledSeconds": float,
}, total=False)
class Candidate(_CandidateRequired, _CandidateOptional): ...


_MachinesRequestRequired = TypedDict("_MachinesRequestRequired", {
    # Each task type has its own history and model
    "task": str,
    "candidates": Sequence[Candidate],
})
_MachinesRequestOptional = TypedDict("_MachinesRequestOptional", {
    # The attempt. It comes back in the answer
    "id": str,
    # With task, it names the task type
    "workflow": str,
    # The workflow run that the task is part of
    "run": str,
    # What the task works on: a sample, a table, a Nextflow tag
    "subject": str,
    # The ids of its upstream tasks
    "parents": Sequence[str],
    # The tool's version, or its container
    "version": str,
    # The time and memory requested of the scheduler
    "limits": Limits,
    # Where the task waits to start
    "queue": Queue,
    # Numbers, strings or booleans that are known beforehand, under any names
    "inputs": Mapping[str, float | str | bool | None],
    # From now
    "deadlineSeconds": float,
    # The least chance of fitting in time and memory
    "confidence": float,
    "goal": Literal["cost", "time"],
}, total=False)
class MachinesRequest(_MachinesRequestRequired, _MachinesRequestOptional): ...


_MachineChoiceCandidatesRequired = TypedDict("_MachineChoiceCandidatesRequired", {
    # What answered
    "basis": Literal["model", "history", "similar", "none"],
    "name": str,
    # Median time to the finish, with start-up; null when the basis is none
    "seconds": float | None,
})
_MachineChoiceCandidatesOptional = TypedDict("_MachineChoiceCandidatesOptional", {
    # Each is `code: detail`
    "warnings": list[str],
    "quantiles": Quantiles,
    # The mean, in the currency of the prices
    "cost": float,
    "costQuantiles": Quantiles,
    "deadlineChance": float,
    # The chance that the peak fits in machine.memoryBytes
    "memoryChance": float,
}, total=False)
class MachineChoiceCandidates(_MachineChoiceCandidatesRequired, _MachineChoiceCandidatesOptional): ...


_MachineChoiceRequired = TypedDict("_MachineChoiceRequired", {
    # A candidate's name; null where nothing is known of the task
    "best": str | None,
    # False where the best falls short of the confidence, or the task never ran on it
    "confident": bool,
    "reason": str,
    # In the order given
    "candidates": list[MachineChoiceCandidates],
})
_MachineChoiceOptional = TypedDict("_MachineChoiceOptional", {
    "id": str,
}, total=False)
class MachineChoice(_MachineChoiceRequired, _MachineChoiceOptional): ...


_WorkflowTaskRequired = TypedDict("_WorkflowTaskRequired", {
    "id": str,
    # Each task type has its own history and model
    "task": str,
})
_WorkflowTaskOptional = TypedDict("_WorkflowTaskOptional", {
    # By default "default"
    "workflow": str,
    "run": str,
    # What the task works on: a sample, a table, a Nextflow tag
    "subject": str,
    "parents": Sequence[str],
    # The tool's version, or its container
    "version": str,
    # The time and memory requested of the scheduler
    "limits": Limits,
    "machine": Machine,
    # Where the task waits to start
    "queue": Queue,
    # Numbers, strings or booleans that are known beforehand, under any names
    "inputs": Mapping[str, float | str | bool | None],
    # Of one running task
    "pricePerHour": float,
    # The wait between taking a slot and starting, which is not billed
    "queueSeconds": float,
    # The duration of a task of which nothing is known
    "fallbackSeconds": float,
    # How many slots it takes; by default 1
    "slots": int,
    # A duration that the caller knows, in place of a prediction
    "seconds": float,
}, total=False)
class WorkflowTask(_WorkflowTaskRequired, _WorkflowTaskOptional): ...


ForecastRequestRunning = TypedDict("ForecastRequestRunning", {
    "id": str,
    "elapsedSeconds": float,
})


ForecastRequest = TypedDict("ForecastRequest", {
    # Leave them out to ask about `run` from its events
    "tasks": Sequence[WorkflowTask],
    # A WfFormat document, in place of tasks
    "wfformat": object,
    # By default "default"
    "workflow": str,
    "run": str,
    "machine": Machine,
    # Of one running task
    "pricePerHour": float,
    # The wait between taking a slot and starting, which is not billed
    "queueSeconds": float,
    # The duration of a task of which nothing is known
    "fallbackSeconds": float,
    # How many tasks can run at once; by default, all
    "slots": int,
    # Ids of the tasks that will not run again
    "finished": Sequence[str],
    "running": Sequence[ForecastRequestRunning],
    # From now
    "deadlineSeconds": float,
    # Between the errors of tasks of one type, in place of what was learned
    "correlation": float,
}, total=False)


_FailureRequired = TypedDict("_FailureRequired", {
    "task": str,
    "at": str,
    # How many other tasks have failed for good
    "others": int,
})
_FailureOptional = TypedDict("_FailureOptional", {
    "subject": str,
    "endReason": str,
}, total=False)
class Failure(_FailureRequired, _FailureOptional): ...


_HoldUpRequired = TypedDict("_HoldUpRequired", {
    "cause": Literal["late-task", "chain", "slots", "queue", "wait"],
    # A sentence for people
    "summary": str,
    "task": str,
})
_HoldUpOptional = TypedDict("_HoldUpOptional", {
    "id": str,
    "subject": str,
    # Of that task, or of the wait
    "elapsedSeconds": float,
}, total=False)
class HoldUp(_HoldUpRequired, _HoldUpOptional): ...


WorkflowForecastFinishAt = TypedDict("WorkflowForecastFinishAt", {
    "p05": str,
    "p50": str,
    "p95": str,
})


WorkflowForecastCriticalPath = TypedDict("WorkflowForecastCriticalPath", {
    "id": str,
    "task": str,
    "seconds": float,
})


_WorkflowForecastTasksRequired = TypedDict("_WorkflowForecastTasksRequired", {
    "finished": int,
    "running": int,
    "pending": int,
})
_WorkflowForecastTasksOptional = TypedDict("_WorkflowForecastTasksOptional", {
    # Of those pending
    "queued": int,
}, total=False)
class WorkflowForecastTasks(_WorkflowForecastTasksRequired, _WorkflowForecastTasksOptional): ...


WorkflowForecastUnknown = TypedDict("WorkflowForecastUnknown", {
    "workflow": str,
    "task": str,
    "tasks": int,
})


_WorkflowForecastRequired = TypedDict("_WorkflowForecastRequired", {
    # Median time from now to the finish; null where too little is known
    "seconds": float | None,
    # The longest chain of unfinished tasks, with each one's median time left
    "criticalPath": list[WorkflowForecastCriticalPath],
    "criticalPathSeconds": float,
    "tasks": WorkflowForecastTasks,
})
_WorkflowForecastOptional = TypedDict("_WorkflowForecastOptional", {
    "workflow": str,
    "run": str,
    # When the forecast was made
    "at": str,
    "state": Literal["running", "stalled", "ended", "unknown"],
    # Once it has ended
    "outcome": Literal["succeeded", "failed", "cancelled", "unfinished"],
    # How the end is known: it was stated, the run's history file ends there, or no more events came
    "endedBy": Literal["engine", "history", "silence"],
    # It fell silent, and no earlier run shows whether it is complete
    "isGuess": bool,
    # Every expected task has finished, and the end is not yet known
    "isWrappingUp": bool,
    # The first task that failed, and has not been tried again with success
    "failure": Failure,
    # The same as seconds
    "remainingSeconds": float | None,
    # With no finish time: the time left for the tasks known so far
    "atLeastSeconds": float,
    "startedAt": str,
    "endedAt": str,
    "deadlineAt": str,
    # The share of the work that is done, from 0 to 1
    "progress": float,
    # The time that its tasks take, as a multiple of earlier runs'
    "pace": float,
    # Tasks expected, as a multiple of earlier runs'
    "size": float,
    "holdingUp": HoldUp,
    # How many the forecast rests on
    "earlierRuns": int,
    "quantiles": Quantiles,
    "finishAt": WorkflowForecastFinishAt,
    # Of the work that is left
    "cost": Quantiles,
    "deadlineChance": float,
    # Task types with no history and no fallback
    "unknown": list[WorkflowForecastUnknown],
    # The time to the finish if those took none
    "withoutUnknown": Quantiles,
    # Each is `code: detail`
    "warnings": list[str],
}, total=False)
class WorkflowForecast(_WorkflowForecastRequired, _WorkflowForecastOptional): ...


RunsRequest = TypedDict("RunsRequest", {
    "workflow": str,
    # For each list; `underWayCount` covers all
    "limit": int,
}, total=False)


RunForecastFinishAt = TypedDict("RunForecastFinishAt", {
    "p05": str,
    "p50": str,
    "p95": str,
})


RunForecastCriticalPath = TypedDict("RunForecastCriticalPath", {
    "id": str,
    "task": str,
    "seconds": float,
})


_RunForecastTasksRequired = TypedDict("_RunForecastTasksRequired", {
    "finished": int,
    "running": int,
    "pending": int,
})
_RunForecastTasksOptional = TypedDict("_RunForecastTasksOptional", {
    # Of those pending
    "queued": int,
}, total=False)
class RunForecastTasks(_RunForecastTasksRequired, _RunForecastTasksOptional): ...


RunForecastUnknown = TypedDict("RunForecastUnknown", {
    "workflow": str,
    "task": str,
    "tasks": int,
})


_RunForecastRequired = TypedDict("_RunForecastRequired", {
    "workflow": str,
    "run": str,
    # When the forecast was made
    "at": str,
    "state": Literal["running", "stalled", "ended", "unknown"],
    # The same as seconds
    "remainingSeconds": float | None,
    # How many the forecast rests on
    "earlierRuns": int,
    # Median time from now to the finish; null where too little is known
    "seconds": float | None,
    # The longest chain of unfinished tasks, with each one's median time left
    "criticalPath": list[RunForecastCriticalPath],
    "criticalPathSeconds": float,
    "tasks": RunForecastTasks,
})
_RunForecastOptional = TypedDict("_RunForecastOptional", {
    # Once it has ended
    "outcome": Literal["succeeded", "failed", "cancelled", "unfinished"],
    # How the end is known: it was stated, the run's history file ends there, or no more events came
    "endedBy": Literal["engine", "history", "silence"],
    # It fell silent, and no earlier run shows whether it is complete
    "isGuess": bool,
    # Every expected task has finished, and the end is not yet known
    "isWrappingUp": bool,
    # The first task that failed, and has not been tried again with success
    "failure": Failure,
    # With no finish time: the time left for the tasks known so far
    "atLeastSeconds": float,
    "startedAt": str,
    "endedAt": str,
    "deadlineAt": str,
    # The share of the work that is done, from 0 to 1
    "progress": float,
    # The time that its tasks take, as a multiple of earlier runs'
    "pace": float,
    # Tasks expected, as a multiple of earlier runs'
    "size": float,
    "holdingUp": HoldUp,
    "quantiles": Quantiles,
    "finishAt": RunForecastFinishAt,
    # Of the work that is left
    "cost": Quantiles,
    "deadlineChance": float,
    # Task types with no history and no fallback
    "unknown": list[RunForecastUnknown],
    # The time to the finish if those took none
    "withoutUnknown": Quantiles,
    # Each is `code: detail`
    "warnings": list[str],
}, total=False)
class RunForecast(_RunForecastRequired, _RunForecastOptional): ...


RunList = TypedDict("RunList", {
    "underWayCount": int,
    # Latest start first
    "underWay": list[RunForecast],
    # Those that have ended, latest first
    "recent": list[RunForecast],
})


_TimelineRequestRequired = TypedDict("_TimelineRequestRequired", {
    "run": str,
})
_TimelineRequestOptional = TypedDict("_TimelineRequestOptional", {
    "workflow": str,
}, total=False)
class TimelineRequest(_TimelineRequestRequired, _TimelineRequestOptional): ...


RunTimelineFinishAt = TypedDict("RunTimelineFinishAt", {
    "p05": str,
    "p50": str,
    "p95": str,
})


RunTimelineCriticalPath = TypedDict("RunTimelineCriticalPath", {
    "id": str,
    "task": str,
    "seconds": float,
})


_RunTimelineTasksRequired = TypedDict("_RunTimelineTasksRequired", {
    "finished": int,
    "running": int,
    "pending": int,
})
_RunTimelineTasksOptional = TypedDict("_RunTimelineTasksOptional", {
    # Of those pending
    "queued": int,
}, total=False)
class RunTimelineTasks(_RunTimelineTasksRequired, _RunTimelineTasksOptional): ...


RunTimelineUnknown = TypedDict("RunTimelineUnknown", {
    "workflow": str,
    "task": str,
    "tasks": int,
})


_TimelineBarRequired = TypedDict("_TimelineBarRequired", {
    "state": Literal["finished", "failed", "cancelled", "interrupted", "running", "queued", "expected"],
    "from": str,
    # Now, for a task that is running or queued
    "to": str,
    # More than one where bars were merged, and for those expected
    "tasks": int,
})
_TimelineBarOptional = TypedDict("_TimelineBarOptional", {
    # Of a running task
    "expectedEnd": str,
    # Of a task that is running or queued
    "id": str,
    "subject": str,
}, total=False)
class TimelineBar(_TimelineBarRequired, _TimelineBarOptional): ...


TimelineStage = TypedDict("TimelineStage", {
    "task": str,
    "finished": int,
    "failed": int,
    "cancelled": int,
    # Still running when the run ended
    "interrupted": int,
    "running": int,
    "queued": int,
    "expected": int,
    "bars": list[TimelineBar],
})


_RunTimelineRequired = TypedDict("_RunTimelineRequired", {
    "workflow": str,
    "run": str,
    # When the forecast was made
    "at": str,
    "state": Literal["running", "stalled", "ended", "unknown"],
    # The same as seconds
    "remainingSeconds": float | None,
    # How many the forecast rests on
    "earlierRuns": int,
    # Median time from now to the finish; null where too little is known
    "seconds": float | None,
    # The longest chain of unfinished tasks, with each one's median time left
    "criticalPath": list[RunTimelineCriticalPath],
    "criticalPathSeconds": float,
    "tasks": RunTimelineTasks,
    # One for each task type, in the order of their starts
    "stages": list[TimelineStage],
})
_RunTimelineOptional = TypedDict("_RunTimelineOptional", {
    # Once it has ended
    "outcome": Literal["succeeded", "failed", "cancelled", "unfinished"],
    # How the end is known: it was stated, the run's history file ends there, or no more events came
    "endedBy": Literal["engine", "history", "silence"],
    # It fell silent, and no earlier run shows whether it is complete
    "isGuess": bool,
    # Every expected task has finished, and the end is not yet known
    "isWrappingUp": bool,
    # The first task that failed, and has not been tried again with success
    "failure": Failure,
    # With no finish time: the time left for the tasks known so far
    "atLeastSeconds": float,
    "startedAt": str,
    "endedAt": str,
    "deadlineAt": str,
    # The share of the work that is done, from 0 to 1
    "progress": float,
    # The time that its tasks take, as a multiple of earlier runs'
    "pace": float,
    # Tasks expected, as a multiple of earlier runs'
    "size": float,
    "holdingUp": HoldUp,
    "quantiles": Quantiles,
    "finishAt": RunTimelineFinishAt,
    # Of the work that is left
    "cost": Quantiles,
    "deadlineChance": float,
    # Task types with no history and no fallback
    "unknown": list[RunTimelineUnknown],
    # The time to the finish if those took none
    "withoutUnknown": Quantiles,
    # Each is `code: detail`
    "warnings": list[str],
}, total=False)
class RunTimeline(_RunTimelineRequired, _RunTimelineOptional): ...


OverrunsRequest = TypedDict("OverrunsRequest", {
    "workflow": str,
    "task": str,
    "run": str,
    # How many to list; the counts cover all
    "limit": int,
}, total=False)


_OverrunsTasksRequired = TypedDict("_OverrunsTasksRequired", {
    "workflow": str,
    "task": str,
    "id": str,
    "startedAt": str,
    "elapsedSeconds": float,
    # How long it has run beyond its p95
    "lateSeconds": float,
    # So late that its end will have been lost. It stays listed until it is closed.
    "lost": bool,
    # What was expected of it
    "quantiles": Quantiles,
})
_OverrunsTasksOptional = TypedDict("_OverrunsTasksOptional", {
    "run": str,
    "subject": str,
}, total=False)
class OverrunsTasks(_OverrunsTasksRequired, _OverrunsTasksOptional): ...


Overruns = TypedDict("Overruns", {
    "running": int,
    # Running for longer than their p95
    "overdue": int,
    # Started so long ago that their ends will have been lost; not among the running
    "lost": int,
    # Running, with too little history to be judged
    "unpredicted": int,
    # The overdue ones, furthest past their p95 first, and then the lost ones
    "tasks": list[OverrunsTasks],
})


WaitRequest = TypedDict("WaitRequest", {
    # The attempt. It comes back in the answer
    "id": str,
    # With task, it names the task type
    "workflow": str,
    # Each task type has its own history and model
    "task": str,
    # The workflow run that the task is part of
    "run": str,
    # What the task works on: a sample, a table, a Nextflow tag
    "subject": str,
    # The ids of its upstream tasks
    "parents": Sequence[str],
    # The tool's version, or its container
    "version": str,
    # The time and memory requested of the scheduler
    "limits": Limits,
    # Where it runs, as far as that is known
    "machine": Machine,
    # Where the task waits to start
    "queue": Queue,
    # Numbers, strings or booleans that are known beforehand, under any names
    "inputs": Mapping[str, float | str | bool | None],
}, total=False)


WaitQueue = TypedDict("WaitQueue", {
    "cluster": str,
    "partition": str,
})


_WaitRequired = TypedDict("_WaitRequired", {
    # Median time from now until it starts; null when the basis is none
    "waitSeconds": float | None,
    # history: the latest waits, where no model has seen a queue like this. started: it waits no longer.
    "basis": Literal["model", "history", "started", "none"],
    # The moment that the wait is counted from
    "at": str,
})
_WaitOptional = TypedDict("_WaitOptional", {
    "id": str,
    "quantiles": Quantiles,
    # The queue that answered
    "queue": WaitQueue,
    # Jobs that were queued there earlier and still wait
    "jobsAhead": int,
    # Each is `code: detail`
    "warnings": list[str],
}, total=False)
class Wait(_WaitRequired, _WaitOptional): ...


QueuesRequest = TypedDict("QueuesRequest", {
    "cluster": str,
}, total=False)


_QueueListQueuesTypicalJobRequired = TypedDict("_QueueListQueuesTypicalJobRequired", {
    "cpus": float,
})
_QueueListQueuesTypicalJobOptional = TypedDict("_QueueListQueuesTypicalJobOptional", {
    "limitSeconds": float,
}, total=False)
class QueueListQueuesTypicalJob(_QueueListQueuesTypicalJobRequired, _QueueListQueuesTypicalJobOptional): ...


WaitScore = TypedDict("WaitScore", {
    "jobs": int,
    # exp(mean |log(predicted + 60 s) − log(actual + 60 s)|); 1 is perfect
    "errorFactor": float,
    # The share that started by their p95
    "startedByP95": float,
})


_QueueListQueuesRequired = TypedDict("_QueueListQueuesRequired", {
    "cluster": str,
    "partition": str,
    "waiting": int,
    "running": int,
    # The latest submission, start or end on its cluster
    "lastHeardAt": str,
    # The median request of its latest jobs
    "typicalJob": QueueListQueuesTypicalJob,
})
_QueueListQueuesOptional = TypedDict("_QueueListQueuesOptional", {
    # The wait of that job, from a user with no other jobs
    "quantiles": Quantiles,
    # On its latest jobs, by a model fitted before they were submitted
    "score": WaitScore,
}, total=False)
class QueueListQueues(_QueueListQueuesRequired, _QueueListQueuesOptional): ...


QueueList = TypedDict("QueueList", {
    "queues": list[QueueListQueues],
})


_TaskTypeRequired = TypedDict("_TaskTypeRequired", {
    "task": str,
})
_TaskTypeOptional = TypedDict("_TaskTypeOptional", {
    "workflow": str,
}, total=False)
class TaskType(_TaskTypeRequired, _TaskTypeOptional): ...


_ModelRecordKeptRequired = TypedDict("_ModelRecordKeptRequired", {
    "version": int,
    "learner": str,
    "trainedOnRuns": int,
})
_ModelRecordKeptOptional = TypedDict("_ModelRecordKeptOptional", {
    "validationRae": float,
}, total=False)
class ModelRecordKept(_ModelRecordKeptRequired, _ModelRecordKeptOptional): ...


ModelRecordChanges = TypedDict("ModelRecordChanges", {
    "atMs": float,
    "reason": Literal["growth", "backlog", "drift", "manual", "rollback"],
    "version": int,
    "learner": str,
    # Succeeded runs that the task type had by then
    "afterRuns": int,
})


ModelRecordLastTraining = TypedDict("ModelRecordLastTraining", {
    "atMs": float,
    "reason": Literal["growth", "backlog", "drift", "manual"],
    "outcome": Literal["published", "kept", "failed"],
    "detail": str,
})


_ModelRecordRequired = TypedDict("_ModelRecordRequired", {
    # Rolled back, and not trained again until that is asked for
    "held": bool,
    # Training is due or under way
    "training": bool,
    # The versions that can be served, oldest first
    "kept": list[ModelRecordKept],
    # The latest publications and rollbacks, oldest first
    "changes": list[ModelRecordChanges],
})
_ModelRecordOptional = TypedDict("_ModelRecordOptional", {
    "serving": int,
    "lastTraining": ModelRecordLastTraining,
}, total=False)
class ModelRecord(_ModelRecordRequired, _ModelRecordOptional): ...


_RollbackRequestRequired = TypedDict("_RollbackRequestRequired", {
    "task": str,
})
_RollbackRequestOptional = TypedDict("_RollbackRequestOptional", {
    "workflow": str,
    # By default, the one before the serving one
    "version": int,
}, total=False)
class RollbackRequest(_RollbackRequestRequired, _RollbackRequestOptional): ...


DeadlineRequest = TypedDict("DeadlineRequest", {
    "workflow": str,
    # By default, every run of the workflow
    "run": str,
    # From a run's start. With no time at all, the deadline is lifted.
    "withinSeconds": float,
    # In place of withinSeconds, for one run
    "dueAt": datetime | str,
}, total=False)


CloseRequest = TypedDict("CloseRequest", {
    "workflow": str,
    # One running task
    "id": str,
    # A workflow run, with all its running tasks
    "run": str,
    # Every task of the workflow whose end is long overdue
    "lost": bool,
    # The run went to its end, so finish times may be learned from it
    "succeeded": bool,
}, total=False)


Closed = TypedDict("Closed", {
    # Running tasks that were closed
    "tasks": int,
})


GuardRailsRequest = TypedDict("GuardRailsRequest", {
}, total=False)


Rail = TypedDict("Rail", {
    # Without it, the rail is for everything
    "workflow": str,
    # One task type of that workflow
    "task": str,
    "mode": Literal["on", "log-only", "off"],
    # No time limit is cut below this
    "floorSeconds": float,
    # No memory is cut below this
    "floorMemoryBytes": float,
    # The largest share of a task's own limit that advice may take away
    "largestCut": float,
}, total=False)


GuardRails = TypedDict("GuardRails", {
    # All advice is switched off
    "stopped": bool,
    # Each setting comes from the narrowest rail that has it
    "rails": list[Rail],
})


SetRailRequest = TypedDict("SetRailRequest", {
    # Without it, the rail is for everything
    "workflow": str,
    # One task type of that workflow
    "task": str,
    "mode": Literal["on", "log-only", "off"],
    # No time limit is cut below this
    "floorSeconds": float,
    # No memory is cut below this
    "floorMemoryBytes": float,
    # The largest share of a task's own limit that advice may take away
    "largestCut": float,
    # Drops the rail's earlier settings. Without it they are kept.
    "clear": bool,
}, total=False)


SwitchAdviceRequest = TypedDict("SwitchAdviceRequest", {
    # While it is true, every task keeps its own limits, whatever the rails say
    "stopped": bool,
})


DecisionsRequest = TypedDict("DecisionsRequest", {
    "workflow": str,
    "task": str,
    "run": str,
    "id": str,
    "user": str,
    # Only attempts that the advice killed, or would have killed
    "killed": bool,
    "count": int,
}, total=False)


DecisionResizes = TypedDict("DecisionResizes", {
    "atMs": float,
    "limits": Limits,
    "advice": Advice,
})


_DecisionRequired = TypedDict("_DecisionRequired", {
    # Unique to the attempt within its workflow
    "id": str,
    # Each task type has its own history and model
    "task": str,
    "workflow": str,
    "status": Literal["succeeded", "failed", "cancelled", "running", "queued"],
    # When it was queued, resized, started or ended, whichever was last
    "atMs": float,
    # What it would have asked for
    "ownLimits": Limits,
    "advice": Advice,
    # What it ran under
    "limits": Limits,
    # Its run time and peak memory
    "used": Limits,
    # In log-only mode: it would have been
    "killedByAdvice": bool,
})
_DecisionOptional = TypedDict("_DecisionOptional", {
    # The workflow run that the task is part of
    "run": str,
    # What the task works on: a sample, a table, a Nextflow tag
    "subject": str,
    # Why it did not succeed
    "endReason": Literal["timeout", "memory", "preempted", "error"],
    "user": str,
    "account": str,
    # The latest changes while it waited, oldest first
    "resizes": list[DecisionResizes],
}, total=False)
class Decision(_DecisionRequired, _DecisionOptional): ...


DecisionList = TypedDict("DecisionList", {
    # Newest first
    "decisions": list[Decision],
    "hasMore": bool,
})


ForgetRequest = TypedDict("ForgetRequest", {
    # Alone, all of it. With any of the next three, by default "default"
    "workflow": str,
    "task": str,
    # The tasks whose names match
    "pattern": str,
    # The history that the workflow's one-off names share
    "oneOffs": bool,
    # In place of workflow: the workflows whose names match
    "workflowPattern": str,
    # Only says what would be deleted
    "dryRun": bool,
}, total=False)


ForgottenExamples = TypedDict("ForgottenExamples", {
    "workflow": str,
    "task": str,
})


Forgotten = TypedDict("Forgotten", {
    # Retained runs that were deleted
    "runs": int,
    "taskTypes": int,
    # The first few task types
    "examples": list[ForgottenExamples],
    # Workflows whose one-off names were forgotten
    "oneOffHistories": int,
    # Runs that match the pattern, but share a history with names that do not
    "oneOffRunsLeft": int,
})
