# Written by `npm run schemas` from packages/contract. Do not edit.
"""A typed method for each call that the contract declares."""

from abc import ABC, abstractmethod
from typing import Any, cast

from . import contract


class _Caller(ABC):
    @abstractmethod
    def call(self, method: str, params: object, *, timeout_seconds: float | None = None) -> Any: ...


class Questions(_Caller):
    def predict(self, request: contract.Request, *, timeout_seconds: float | None = None) -> contract.Prediction:
        """Predict how long a task will take."""
        return cast(contract.Prediction, self.call("predict", request, timeout_seconds=timeout_seconds))

    def limits(self, request: contract.LimitsRequest, *, timeout_seconds: float | None = None) -> contract.GuardedLimits:
        """Advise the wall time and memory to request."""
        return cast(contract.GuardedLimits, self.call("limits", request, timeout_seconds=timeout_seconds))

    def savings(self, request: contract.SavingsRequest | None = None, *, timeout_seconds: float = 60) -> contract.Savings:
        """Sum what the advised limits saved, and the kills that they caused."""
        return cast(contract.Savings, self.call("savings", request or {}, timeout_seconds=timeout_seconds))

    def machines(self, request: contract.MachinesRequest, *, timeout_seconds: float | None = None) -> contract.MachineChoice:
        """Compare time, cost and chances on candidate machines."""
        return cast(contract.MachineChoice, self.call("machines", request, timeout_seconds=timeout_seconds))

    def forecast(self, request: contract.ForecastRequest | None = None, *, timeout_seconds: float = 60) -> contract.WorkflowForecast:
        """Forecast when a workflow run will finish, from its events or from a list of its tasks."""
        return cast(contract.WorkflowForecast, self.call("forecast", request or {}, timeout_seconds=timeout_seconds))

    def runs(self, request: contract.RunsRequest | None = None, *, timeout_seconds: float = 60) -> contract.RunList:
        """List the workflow runs under way, with their finish times, and the recent ones."""
        return cast(contract.RunList, self.call("runs", request or {}, timeout_seconds=timeout_seconds))

    def timeline(self, request: contract.TimelineRequest, *, timeout_seconds: float = 60) -> contract.RunTimeline:
        """Give a workflow run's finished, running and expected tasks."""
        return cast(contract.RunTimeline, self.call("timeline", request, timeout_seconds=timeout_seconds))

    def overruns(self, request: contract.OverrunsRequest | None = None, *, timeout_seconds: float | None = None) -> contract.Overruns:
        """List the tasks that are running past their 95% quantile."""
        return cast(contract.Overruns, self.call("overruns", request or {}, timeout_seconds=timeout_seconds))

    def wait(self, request: contract.WaitRequest | None = None, *, timeout_seconds: float | None = None) -> contract.Wait:
        """Predict how long a task will wait in its queue."""
        return cast(contract.Wait, self.call("wait", request or {}, timeout_seconds=timeout_seconds))

    def queues(self, request: contract.QueuesRequest | None = None, *, timeout_seconds: float | None = None) -> contract.QueueList:
        """List the queues, with their present waits and how good the predictions have been."""
        return cast(contract.QueueList, self.call("queues", request or {}, timeout_seconds=timeout_seconds))


class Operations(_Caller):
    def retrain(self, request: contract.TaskType, *, timeout_seconds: float = 60) -> contract.ModelRecord:
        """Queue training, and end a rollback's hold."""
        return cast(contract.ModelRecord, self.call("retrain", request, timeout_seconds=timeout_seconds))

    def rollback(self, request: contract.RollbackRequest, *, timeout_seconds: float = 60) -> contract.ModelRecord:
        """Serve an earlier model, and hold it."""
        return cast(contract.ModelRecord, self.call("rollback", request, timeout_seconds=timeout_seconds))

    def deadline(self, request: contract.DeadlineRequest | None = None, *, timeout_seconds: float = 60) -> contract.DeadlineRequest:
        """Set or lift the deadline of one workflow run, or of all a workflow's runs."""
        return cast(contract.DeadlineRequest, self.call("deadline", request or {}, timeout_seconds=timeout_seconds))

    def close(self, request: contract.CloseRequest, *, timeout_seconds: float = 60) -> contract.Closed:
        """End a running task, or a workflow run, whose end will never be reported."""
        return cast(contract.Closed, self.call("close", request, timeout_seconds=timeout_seconds))

    def rails(self, request: contract.GuardRailsRequest | None = None, *, timeout_seconds: float = 60) -> contract.GuardRails:
        """List the guard rails."""
        return cast(contract.GuardRails, self.call("rails", request or {}, timeout_seconds=timeout_seconds))

    def rail(self, request: contract.SetRailRequest | None = None, *, timeout_seconds: float = 60) -> contract.GuardRails:
        """Set or clear the guard rail of everything, a workflow or a task type."""
        return cast(contract.GuardRails, self.call("rail", request or {}, timeout_seconds=timeout_seconds))

    def switch(self, request: contract.SwitchAdviceRequest, *, timeout_seconds: float = 60) -> contract.GuardRails:
        """Switch all advice off at once, or hand it back to the guard rails."""
        return cast(contract.GuardRails, self.call("switch", request, timeout_seconds=timeout_seconds))

    def decisions(self, request: contract.DecisionsRequest | None = None, *, timeout_seconds: float = 60) -> contract.DecisionList:
        """List the newest entries of the record of decisions."""
        return cast(contract.DecisionList, self.call("decisions", request or {}, timeout_seconds=timeout_seconds))

    def forget(self, request: contract.ForgetRequest, *, timeout_seconds: float = 60) -> contract.Forgotten:
        """Delete the history and models of a task type, a workflow, or whatever matches a pattern."""
        return cast(contract.Forgotten, self.call("forget", request, timeout_seconds=timeout_seconds))
