"""The files of geometric morphometrics."""
