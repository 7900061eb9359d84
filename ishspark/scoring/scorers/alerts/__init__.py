"""Responses that tell of harm to the writer or to others, which a person must read first."""

ALERT = "alert"
