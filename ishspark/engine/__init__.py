"""Running tasks: on this machine's cores, on Spark, or through Spark Connect."""

TABLE = "table:"
"""Before the name of a table of the session's catalog, where a command takes a file."""
