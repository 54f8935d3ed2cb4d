"""Client for Runcast, which predicts how long a workflow task will take."""

from .client import Client
from .contract import Event, Limits, Machine, Prediction, Quantiles, Receipt, Request, Usage
from .errors import DeadlineError, RefusedError, RuncastError, UnavailableError
from .planning import (
    Candidate,
    ForecastRequest,
    LimitAdvice,
    LimitsRequest,
    MachineChoice,
    MachinesRequest,
    Overruns,
    OverrunsRequest,
    WorkflowForecast,
    WorkflowTask,
)

__all__ = [
    "Candidate",
    "Client",
    "DeadlineError",
    "Event",
    "ForecastRequest",
    "LimitAdvice",
    "Limits",
    "LimitsRequest",
    "Machine",
    "MachineChoice",
    "MachinesRequest",
    "Overruns",
    "OverrunsRequest",
    "Prediction",
    "Quantiles",
    "Receipt",
    "RefusedError",
    "Request",
    "RuncastError",
    "UnavailableError",
    "Usage",
    "WorkflowForecast",
    "WorkflowTask",
]
