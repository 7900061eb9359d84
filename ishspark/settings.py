"""The base of every group of settings."""

from difflib import get_close_matches
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError

from ishspark.errors import InputError


class Settings(BaseModel):
    """Immutable, checked values. A wrong or unknown one raises `InputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    idle: ClassVar[tuple[str, ...]] = ()
    """Names that stored workspaces and settings files hold, and that have nothing left to set."""

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**{n: value for n, value in values.items() if n not in self.idle})
        except ValidationError as error:
            raise InputError(self._explain(error)) from None

    @classmethod
    def _explain(cls, error: ValidationError) -> str:
        causes: dict[str, list[str]] = {}
        for fault in error.errors():
            name = str(fault["loc"][0]) if fault["loc"] else ""
            cause = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
            if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1:
                close = get_close_matches(name, cls.model_fields, n=1)
                known = ", ".join(cls.model_fields)
                cause = f"is unknown; did you mean {close[0]}?" if close else f"is not in: {known}"
            causes.setdefault(f"setting {name} " if name else "", []).append(cause)
        return "\n".join(name + ", or ".join(found) for name, found in causes.items())
