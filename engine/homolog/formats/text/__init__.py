"""From a file's bytes to its lines, cells, numbers and records, however it was saved."""
