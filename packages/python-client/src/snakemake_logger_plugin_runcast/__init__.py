"""`snakemake --logger runcast`. Snakemake finds a plugin by this package's name, and imports it in every run."""

from dataclasses import dataclass, field
from logging import Handler, LogRecord
from typing import Any, Optional

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.settings import LogHandlerSettingsBase


def _option(description: str) -> Any:
    return field(default=None, metadata={"help": description})


# Snakemake makes options of these fields, and understands only this spelling of their types.
# ruff: noqa: UP045
@dataclass
class LogHandlerSettings(LogHandlerSettingsBase):  # type: ignore[misc]
    workflow: Optional[str] = _option("The workflow's name in Runcast.")
    run: Optional[str] = _option("The run's name. Give the same one again to resume it.")
    rules: Optional[str] = _option("Advise only these rules, separated by commas.")
    risk: Optional[float] = _option("The accepted chance that a job is killed, such as 0.01.")
    goal: Optional[str] = _option("With least-waste, advise the memory that wastes least.")
    max_runtime: Optional[int] = _option("Allow advice above a rule's own runtime, up to these minutes.")
    max_mem_mb: Optional[int] = _option("Allow advice above a rule's own memory, up to these MB.")
    log_only: bool = field(default=False, metadata={"help": "Record the advice, and change nothing."})


class LogHandler(LogHandlerBase):  # type: ignore[misc]
    """Log records come too late to change a job, and do not say how a run ended, so this follows the scheduler."""

    writes_to_stream = writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        from runcast.snakemake._hooks import attach
        from runcast.snakemake._options import Options

        # The base class of early Snakemake 9 leaves this out.
        Handler.__init__(self)
        attach(Options.of_plugin(self.settings))

    def emit(self, record: LogRecord) -> None:
        pass
