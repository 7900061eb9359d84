"""Items laid over a source word by word: copies and close rewordings."""
