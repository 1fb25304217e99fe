"""Keyed HyperLogLog counting for redis-py, so that outsiders cannot bend a count.

    client = hllguard.protect(redis.Redis(), "policy.json")
"""
from ._errors import PolicyError, RefusedError, UnsupportedClientError
from ._guard import Stats
from ._redis_py import protect, stats
from ._tokens import Scope

__all__ = ["PolicyError", "RefusedError", "Scope", "Stats", "UnsupportedClientError", "protect",
           "stats"]
