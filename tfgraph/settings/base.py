"""How a setting declares its default, its help and the values it allows."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from tfgraph.errors import InputError


def option(
    default: Any,
    help: str,
    *,
    choices: Sequence[str] = (),
    minimum: float = -math.inf,
    below: float = math.inf,
) -> Any:
    """A field of a `Settings` class. Numbers must lie in [minimum, below)."""
    rules = {"help": help, "choices": choices, "minimum": minimum, "below": below}
    return dataclasses.field(default=default, metadata=rules)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """Checks every `option` on construction."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is not None:
                for item in value if isinstance(value, tuple | list) else [value]:
                    _check(field, item)


def _check(field: dataclasses.Field[Any], value: Any) -> None:
    choices, minimum, below = (field.metadata[key] for key in ("choices", "minimum", "below"))
    if choices and value not in choices:
        rule = f"one of {', '.join(choices)}"
    elif isinstance(value, int | float) and not (math.isfinite(value) and minimum <= value < below):
        bounds = [f"at least {minimum:g}"] if minimum > -math.inf else []
        bounds += [f"below {below:g}"] if below < math.inf else []
        rule = " and ".join(bounds) or "finite"
    else:
        return
    raise InputError(f"`{field.name}` must be {rule}. Received: {field.name}={value!r}")
