"""One submission of a job, and its events."""

from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any, Literal

from ._resources import Limits
from ._slurm import Accounted, resize_in

Event = dict[str, Any]
Place = Literal["local", "slurm", "remote"]


def iso(epoch_seconds: float) -> str:
    return datetime.fromtimestamp(epoch_seconds, timezone.utc).isoformat(timespec="milliseconds")


@dataclass(eq=False)
class Attempt:
    # The fields that its request and its events share.
    spec: dict[str, Any]
    place: Place
    submitted_at: float
    own_resources: Any
    own_limits: Limits
    # What the cluster is asked for.
    limits: Limits
    # Whether it belongs in the record of decisions: it asked for advice, or repeats an attempt that did.
    is_recorded: bool = False
    advice: dict[str, Any] | None = None
    resize_request: dict[str, Any] | None = None
    slurm_id: str | None = None
    started_at: float | None = None
    finished_at: float | None = None
    outcome: Literal["succeeded", "failed", "cancelled"] | None = None
    benchmark: dict[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        subject = self.spec.get("subject")
        return f"{self.spec['task']} ({subject})" if subject else str(self.spec["task"])

    def take_resize(self, comment: str) -> None:
        if resize := resize_in(comment):
            self.advice, changed = resize
            self.limits = {**self.limits, **changed}

    def progress_event(self) -> Event:
        return {**self._shared(), "status": "queued" if self.started_at is None else "running"}

    def end_event(self, accounted: Accounted | None) -> Event:
        """Slurm measures the whole job, and so is preferred to the benchmark, which samples only the rule."""
        finished_at, event = self.finished_at or self.submitted_at, {**self.benchmark, "status": self.outcome}
        if self.outcome == "failed":
            event |= (accounted or Accounted()).ending(self.limits)
        if accounted and accounted.finished_at:
            self.started_at, finished_at = accounted.started_at, accounted.finished_at
            event.pop("durationSeconds", None)
            measured = {"cpuSeconds": accounted.cpu_seconds, "peakMemoryBytes": accounted.peak_bytes}
            usage = event.setdefault("usage", {})
            usage |= {name: max(amount, usage.get(name, 0)) for name, amount in measured.items() if amount}
        if self.started_at is None and self.outcome == "succeeded":
            self.started_at = finished_at - event.get("durationSeconds", finished_at - self.submitted_at)
        return {**self._shared(), **event, "finishedAt": iso(max(finished_at, self.started_at or 0))}

    def _shared(self) -> Event:
        event = {**self.spec, "limits": self.limits}
        if self.place != "local":
            # Slurm's times are whole seconds, so its start can precede our clock's submission.
            event["submittedAt"] = iso(min(self.submitted_at, self.started_at or self.submitted_at))
        if self.started_at is not None:
            event["startedAt"] = iso(self.started_at)
        if self.is_recorded:
            event["ownLimits"] = self.own_limits
        if self.advice:
            event["advice"] = self.advice
        return event
