import json
import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import SupportsFloat


def encode(document: object) -> bytes:
    return json.dumps(_plain(document), separators=(",", ":")).encode()


def _plain(value: object) -> object:
    """Converts what schedulers really hold: datetimes, NumPy scalars, and NaN for a missing number."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {name: _plain(member) for name, member in value.items()}
    if isinstance(value, Sequence):
        return [_plain(member) for member in value]
    if isinstance(value, datetime):
        return value.isoformat()
    if not isinstance(value, float) and hasattr(value, "item"):
        return _plain(value.item())
    if isinstance(value, SupportsFloat):
        return float(value) if math.isfinite(value) else None
    raise TypeError(f"a {type(value).__name__} cannot be sent to Runcast")
