"""The open project, its history, its storage and the jobs that work on it."""
