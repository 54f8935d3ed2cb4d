"""What the user has asked of the glue."""

import os
from dataclasses import dataclass, field
from typing import Any

from ._resources import UNITS


@dataclass
class Options:
    workflow: str
    run: str | None = None
    # The rules to advise, or None for all.
    rules: set[str] | None = None
    log_only: bool = False
    request: dict[str, Any] = field(default_factory=dict)
    _requests_by_rule: dict[str, dict[str, Any]] = field(default_factory=dict)
    _log_only_rules: set[str] = field(default_factory=set)

    @classmethod
    def of_plugin(cls, settings: Any) -> "Options":
        most = {"seconds": settings.max_runtime, "memoryBytes": settings.max_mem_mb}
        ceiling = {limit: amount * UNITS[limit] for limit, amount in most.items() if amount}
        request = {"risk": settings.risk, "goal": settings.goal, "ceiling": ceiling}
        return cls(
            workflow=settings.workflow or "default",
            run=settings.run,
            rules={rule.strip() for rule in settings.rules.split(",")} if settings.rules else None,
            log_only=bool(settings.log_only),
            request={name: value for name, value in request.items() if value},
        )

    def add_rule(self, rule: str, request: dict[str, Any], *, log_only: bool) -> None:
        self._requests_by_rule[rule] = request
        if self.rules is not None:
            self.rules.add(rule)
        if log_only:
            self._log_only_rules.add(rule)

    def request_for(self, task: str) -> dict[str, Any]:
        return {**self.request, **self._requests_by_rule.get(task, {})}

    def advises(self, rules: list[str]) -> bool:
        return self.rules is None or self.rules.issuperset(rules)

    def only_logs(self, rules: list[str]) -> bool:
        return self.log_only or bool(os.environ.get("RUNCAST_LOG_ONLY")) or not self._log_only_rules.isdisjoint(rules)
