"""Fitting the two judges of `leaks`: `python -m fitting.leaks`."""
