"""A model's answers as suggestions for a project's instances.

The `proposer` answers for one instance, by placing or from the other image of a pair. `objects` finds those
that have no instance yet, `batch` goes through a whole project, and `tracing` adds the curves.
"""
