"""Reports a Snakemake run to Runcast, and asks the cluster for the advised time and memory.

`snakemake --logger runcast` does this for every rule. `advised` does it from a Snakefile.
"""

from collections.abc import Mapping
from typing import Any

from ._hooks import attach
from ._options import Options

__all__ = ["advised"]


def advised(*, runtime: int, mem_mb: int, log_only: bool = False, **request: Any) -> dict[str, Any]:
    """The resources of a rule that is to be advised: `resources: **advised(runtime=60, mem_mb=8000)`.

    `runtime` and `mem_mb` are the rule's own figures, and are what its script sees.
    Other arguments, such as `workflow`, `risk`, `goal`, `ceiling` and `inputs`, are added to each request.
    """
    options = attach(Options(workflow=request.get("workflow", "default"), rules=set()))

    # Only a resource that is a function is told its rule's name.
    def own_runtime(_wildcards: Mapping[str, str], rulename: str) -> int:
        options.add_rule(rulename, request, log_only=log_only)
        return runtime

    return {"runtime": own_runtime, "mem_mb": mem_mb}
