"""The package's errors."""
import re

from redis.exceptions import ResponseError


class PolicyError(ValueError):
    """A policy or its key file cannot be used. The message gives the place and the cure."""


class UnsupportedClientError(TypeError):
    """The client could send an add that protect would not see."""


class RefusedError(ResponseError):
    """A command was not run, because its result could be wrong. The message gives the cure.

    It is also a ResponseError of the client's own library, redis-py or valkey-py.
    """


def printable(text: bytes) -> str:
    """Outsiders choose key names, so a message shows them in printable ASCII."""
    return re.sub(rb"[^ -~]", lambda byte: b"\\x%02x" % byte[0][0], text).decode()


def quoted(name: bytes) -> str:
    return f'"{printable(name[:200])}{"..." if len(name) > 200 else ""}"'
