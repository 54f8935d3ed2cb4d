"""Between a job's resources and Runcast's limits."""

import math
from typing import Any

Limits = dict[str, int]

# The seconds in a unit of `runtime`, and the bytes in one of `mem_mb`.
UNITS = {"seconds": 60, "memoryBytes": 1_000_000}


def limits_of(resources: Any) -> Limits:
    """The memory of a job with several processes is left out, since its figure may be per node or per process."""
    is_parallel = resources.get("mpi") or (_count(resources, "tasks") or 1) * (_count(resources, "nodes") or 1) > 1
    megabytes = _count(resources, "mem_mb_per_cpu") * _cpus(resources) or _count(resources, "mem_mb")
    amounts = {"seconds": _count(resources, "runtime"), "memoryBytes": 0 if is_parallel else megabytes}
    return {limit: amount * UNITS[limit] for limit, amount in amounts.items() if amount}


def with_limits(resources: Any, limits: Limits) -> Any:
    """A copy of the resources that asks for these limits, rounded up. Slurm prefers `mem_mb_per_cpu` to `mem_mb`."""
    changed = dict(resources.items())
    if "seconds" in limits:
        changed["runtime"] = math.ceil(limits["seconds"] / UNITS["seconds"])
    if "memoryBytes" in limits:
        megabytes = math.ceil(limits["memoryBytes"] / UNITS["memoryBytes"])
        if _count(resources, "mem_mb_per_cpu"):
            changed["mem_mb_per_cpu"] = math.ceil(megabytes / _cpus(resources))
        else:
            mebibytes = math.ceil(limits["memoryBytes"] / 2**20)
            changed.update(mem_mb=megabytes, mem_mib=mebibytes, mem=f"{megabytes}MB")
    return type(resources)(fromdict=changed)


def spelled(limits: Limits) -> str:
    words = {"seconds": "min", "memoryBytes": "MB"}
    return " and ".join(f"{math.ceil(amount / UNITS[limit])} {words[limit]}" for limit, amount in limits.items())


def _cpus(resources: Any) -> int:
    return _count(resources, "cpus_per_task") or _count(resources, "_cores") or 1


def _count(resources: Any, name: str) -> int:
    """Zero for a resource that is absent, or that Snakemake has left to be determined."""
    value = resources.get(name)
    return value if isinstance(value, int) and value > 0 else 0
