"""Choosing items that can be used together."""
