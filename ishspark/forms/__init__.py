"""Test forms: reading them, the one check of whether they pass, and their repair."""
