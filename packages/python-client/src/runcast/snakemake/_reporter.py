"""Sends events from a thread of its own, so that Snakemake's scheduler waits neither for Runcast nor for Slurm."""

import threading
import time
from collections import deque
from typing import Any

from . import _slurm
from ._attempt import Attempt, Event
from ._link import Link, warn_once

_BATCH_EVENTS = 500
_MAX_UNSENT_EVENTS = 100_000
_SEND_SECONDS = 5.0


class Reporter:
    def __init__(self, link: Link, poll_seconds: float) -> None:
        self._link = link
        self._poll_seconds = poll_seconds
        self._changed = threading.Condition()
        # Events, and attempts that were submitted or have ended. They stay here until they have been dealt with.
        self._news: list[Attempt | Event] = []
        self._is_closed = False
        self._is_refused = False
        self._waiting: set[Attempt] = set()
        self._unsent: deque[Event] = deque(maxlen=_MAX_UNSENT_EVENTS)
        self._thread = threading.Thread(target=self._work, name="runcast", daemon=True)
        self._thread.start()

    def report(self, news: Attempt | Event) -> None:
        with self._changed:
            self._news.append(news)
            self._changed.notify_all()

    def wait_until_sent(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._news or self._link.is_away, seconds)

    def close(self) -> int:
        """Makes a last try, and gives the number of events that could not be sent."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._thread.join()
        return len(self._unsent)

    def _work(self) -> None:
        polled_at, is_last = time.monotonic(), False
        while not is_last:
            with self._changed:
                self._changed.wait_for(lambda: self._news or self._is_closed, self._poll_seconds)
                news, is_last = list(self._news), self._is_closed
            is_due = time.monotonic() >= polled_at + self._poll_seconds
            polled_at = time.monotonic() if is_due else polled_at
            try:
                self._collect(news, polls=is_due and bool(self._waiting))
            except Exception as error:
                warn_once(f"some jobs were not reported: {error!r}")
            if is_last:
                self._link.resume()
            self._send()
            with self._changed:
                del self._news[: len(news)]
                self._changed.notify_all()

    def _collect(self, news: list[Attempt | Event], *, polls: bool) -> None:
        """One `squeue` and one `sacct` serve all the jobs that have news."""
        attempts = dict.fromkeys(each for each in news if isinstance(each, Attempt))
        ended = {attempt for attempt in attempts if attempt.outcome}
        listed = _slurm.listed_jobs() if polls or any(attempt.slurm_id for attempt in attempts) else {}
        accounted = _slurm.accounted_jobs([attempt.slurm_id for attempt in ended if attempt.slurm_id])
        for attempt in attempts.keys() | self._waiting:
            if job := listed.get(attempt.slurm_id or ""):
                self._follow(attempt, job)
        started = [attempt for attempt in self._waiting if attempt.started_at is not None]
        for each in [*started, *news]:
            if not isinstance(each, Attempt):
                self._unsent.append(each)
                continue
            is_waiting = each.slurm_id and each.started_at is None and each not in ended
            (self._waiting.add if is_waiting else self._waiting.discard)(each)
            job_id = each.slurm_id or ""
            self._unsent.append(each.end_event(accounted.get(job_id)) if each in ended else each.progress_event())

    def _follow(self, attempt: Attempt, job: _slurm.Listed) -> None:
        attempt.started_at = job.started_at
        attempt.spec["queue"] = {"partition": job.partition, "jobId": attempt.slurm_id}
        if " runcast:" in job.comment:
            attempt.take_resize(job.comment)
        # A job that cannot be reported is left unmarked, for `runcast sync slurm` to learn from.
        elif self._is_refused or not _slurm.mark(str(attempt.slurm_id), job.comment, attempt.resize_request):
            attempt.resize_request = None

    def _send(self) -> None:
        while self._unsent and not self._link.is_away:
            batch = [self._unsent.popleft() for _ in range(min(_BATCH_EVENTS, len(self._unsent)))]
            if not self._publish(batch) and self._link.is_away:
                self._unsent.extendleft(reversed(batch))

    def _publish(self, events: Any) -> bool:
        receipt = self._link.call(
            lambda client: client.publish(events, timeout_seconds=_SEND_SECONDS), if_refused="jobs are not reported"
        )
        self._is_refused = receipt is None and not self._link.is_away
        for rejection in receipt["rejected"] if receipt else []:
            warn_once(f"an event was rejected: {rejection['reason']}")
        return receipt is not None
