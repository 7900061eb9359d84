"""The bank, indexed for a scan."""
