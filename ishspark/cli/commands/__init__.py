"""Each command's flags and help. A command imports its work only when it runs, to start quickly."""
