"""Responses as words and n-grams, and what they have in common with other texts."""
