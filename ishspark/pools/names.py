"""Settings that list names, as a list or with commas between them."""

from typing import Annotated, Any

from pydantic import BeforeValidator


def split_at_commas(value: Any) -> Any:
    given = [value] if isinstance(value, str) else value
    if not isinstance(given, list | tuple):
        return value
    return [name.strip() for names in given for name in str(names).split(",") if name.strip()]


Names = Annotated[tuple[str, ...], BeforeValidator(split_at_commas)]
