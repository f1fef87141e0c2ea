"""The former home of the cache of views."""

from homolog.tasks.placing.examples import CACHE

__all__ = ["CACHE"]
