"""Calls to Runcast that never fail a workflow, and hold it up only briefly."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from ..client import Client
from ..errors import RefusedError

Result = TypeVar("Result")

# After a call without an answer, no other is made for this long, so that jobs do not each wait in turn.
_PAUSE_SECONDS = 30.0

_logger = logging.getLogger("snakemake.logging")
_warned: set[str] = set()


def say(text: str) -> None:
    _logger.info(f"runcast: {text}")


def warn_once(text: str) -> None:
    if text not in _warned:
        _warned.add(text)
        _logger.warning(f"runcast: {text}")


class Link:
    def __init__(self) -> None:
        self._away_until = 0.0
        self._was_away = False

    @property
    def is_away(self) -> bool:
        return time.monotonic() < self._away_until

    def resume(self) -> None:
        self._away_until = 0.0

    def call(self, action: Callable[[Client], Result], *, if_refused: str) -> Result | None:
        """None if Runcast is away, or refuses."""
        if self.is_away:
            return None
        try:
            with Client.discover() as client:
                return action(client)
        except RefusedError as error:
            warn_once(f"{error}; {if_refused}")
        except Exception as error:
            self._away_until = time.monotonic() + _PAUSE_SECONDS
            if not self._was_away:
                self._was_away = True
                warn_once(f"{error}; jobs keep their own resources while it is away")
        return None
