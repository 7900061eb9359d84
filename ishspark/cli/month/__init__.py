"""The command `run`: a project's file, the month's steps, and the page that sums them up."""
