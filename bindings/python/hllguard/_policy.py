"""What a policy says of one key. The project's docs/policy.md is the reference."""
from __future__ import annotations

from typing import NamedTuple

from ._pattern import Pattern, Values

COMPANIONS = ("archive", "witness")
OWN_PREFIX = b"hllguard:"  # a companion that is named so comes before any counter
BRIDGE_PREFIX = OWN_PREFIX + b"bridge"
PLAIN = "plain"  # in place of a key file


class Role(NamedTuple):
    name: Pattern
    scope: Pattern | None  # None for events
    expire: int = 0
    has_scope: bool = False  # otherwise its scope is its name, and version 2 begins a life


class Counter(NamedTuple):
    roles: dict[str, Role]  # "counter", then those of "archive", "witness" and "events" that it has
    canon: str
    fresh: bool
    window: int


class Match(NamedTuple):
    kind: str  # a role, "near-miss", "blocked", "bridge" or "uncovered"
    key: bytes
    counter: Counter | None = None
    values: Values = {}

    @property
    def own_role(self) -> str:
        return "counter" if self.kind == "near-miss" else self.kind

    def has_scope(self, role: str) -> bool:
        roles = self.counter.roles if self.counter else {}
        return self.kind in roles and role in roles and roles[role].has_scope

    def _expand(self, role: str, scope: bool) -> bytes | None:
        if self.kind == "near-miss" and role == "counter":
            return self.key
        roles = self.counter.roles if self.counter else {}
        if self.kind not in roles or role not in roles:
            return None
        pattern = roles[role].scope if scope else roles[role].name
        try:
            return pattern.expand(self.values) if pattern else None
        except KeyError:
            return None

    def name(self, role: str) -> bytes | None:
        """The key that has `role` beside this one, if there is one and this name determines it."""
        return self._expand(role, False)

    def scope(self, role: str) -> bytes | None:
        return self._expand(role, True)


class Policy(NamedTuple):
    version: int
    counters: list[Counter]
    key_file: str | None
    previous: list[str]
    next: str | None

    def _match_role(self, role: str, key: bytes) -> Match | None:
        for counter in self.counters:
            values = counter.roles[role].name.match(key) if role in counter.roles else None
            if values is not None:
                return Match(role, key, counter, values)
        return None

    def _is_a_scope(self, name: bytes) -> bool:
        return any(role.scope and role.scope.match(name) is not None
                   for counter in self.counters for role in counter.roles.values())

    def _match_near_miss(self, key: bytes) -> Match | None:
        for counter in self.counters:
            if counter.roles["counter"].name.matches_loosely(key):
                blocked = self.version == 1 and (not key or self._is_a_scope(key))
                return Match("blocked" if blocked else "near-miss", key, counter)
        return None

    def _match_companion(self, key: bytes) -> Match | None:
        return self._match_role("archive", key) or self._match_role("witness", key)

    def match(self, key: bytes) -> Match:
        # No counter can match any other companion, so those are tried later, which is quicker.
        if key.startswith(OWN_PREFIX):
            if key.startswith(BRIDGE_PREFIX):
                return Match("bridge", key)
            if companion := self._match_companion(key):
                return companion
        # Events come after near misses: a name that could be either must not be left unkeyed.
        return (self._match_role("counter", key) or self._match_near_miss(key)
                or self._match_companion(key) or self._match_role("events", key)
                or Match("uncovered", key))
