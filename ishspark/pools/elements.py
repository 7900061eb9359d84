"""The column in which a generated item records its elements' values."""

import json
from typing import Any

ELEMENTS = "elements"


def values_of(record: str | None) -> dict[str, Any]:
    """A record is a JSON object. Anything else holds no values."""
    try:
        values = json.loads(record or "{}")
    except ValueError:
        return {}
    return values if isinstance(values, dict) else {}
