"""Client for Runcast, which predicts how long a workflow task will take."""

from .client import Client
from .contract import Event, Limits, Machine, Prediction, Quantiles, Receipt, Request, Usage
from .errors import DeadlineError, RefusedError, RuncastError, UnavailableError

__all__ = [
    "Client",
    "DeadlineError",
    "Event",
    "Limits",
    "Machine",
    "Prediction",
    "Quantiles",
    "Receipt",
    "RefusedError",
    "Request",
    "RuncastError",
    "UnavailableError",
    "Usage",
]
