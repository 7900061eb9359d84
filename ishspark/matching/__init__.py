"""Texts and items as vectors: their neighbours, and how two of them agree and differ."""
