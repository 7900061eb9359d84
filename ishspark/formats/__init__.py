"""Banks and tables to records, and back."""
