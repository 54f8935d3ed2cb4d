"""Client for Runcast, which predicts how long a workflow task will take."""

from .client import Client as Client
from .contract import *  # noqa: F403
from .errors import DeadlineError as DeadlineError
from .errors import RefusedError as RefusedError
from .errors import RuncastError as RuncastError
from .errors import UnavailableError as UnavailableError
