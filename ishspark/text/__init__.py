"""The one reading of words."""
