"""Patterns such as visitors:<site>:<day>. One type serves both to match a name and to build one."""
from __future__ import annotations

import re
from typing import Dict

from ._errors import PolicyError

PATTERN_MAX = 255
PLACEHOLDERS_MAX = 16
_COLON = ord(":")

Values = Dict[str, bytes]


class Pattern:
    """The text is literals[0], names[0], literals[1], and so on. `star` names the <name*>."""

    def __init__(self, text: bytes, keys: Pattern | None = None) -> None:
        """With `keys`, the placeholders must be among its own, and take their star from it."""
        if not 0 < len(text) <= PATTERN_MAX:
            raise PolicyError(f"it has {len(text)} bytes; give it from 1 to {PATTERN_MAX}")
        self.literals: list[bytes] = []
        self.names: list[str] = []
        self.star: str | None = None
        start = 0
        for found in re.finditer(rb"<([\w.-]+)(\*?)>|[<>*]", text):
            if found[0] == b"*":
                raise PolicyError(
                    "* is not a wildcard here; write <name>, or <name*> to include ':'")
            if found[1] is None:
                raise PolicyError(
                    f"the '{found[0].decode()}' at byte {found.end()} is not part of a "
                    "placeholder; write <name> or <name*>, with only letters, digits, '_', '-' and "
                    "'.' in the name")
            self.literals.append(text[start:found.start()])
            self._add_placeholder(found[1].decode(), bool(found[2]), keys)
            start = found.end()
        self.literals.append(text[start:])
        self.text = text
        self._widest = self._find_widest(keys or self)
        if keys:
            self._check_gaps(keys)

    def _add_placeholder(self, name: str, starred: bool, keys: Pattern | None) -> None:
        if keys and name not in keys.names:
            raise PolicyError(f'<{name}> is not in "keys"; use only the placeholders that are')
        if keys and starred and name != keys.star:
            raise PolicyError(f'<{name}> has no * in "keys"; remove it here')
        if name in self.names:
            raise PolicyError(f"<{name}> appears twice; use each placeholder once")
        if len(self.names) == PLACEHOLDERS_MAX:
            raise PolicyError(f"there are too many placeholders; use at most {PLACEHOLDERS_MAX}")
        if starred and self.star:
            raise PolicyError(
                f"with a second *, a name could be read in two ways; remove it from <{name}*>")
        if self.names and not self.literals[-1]:
            raise PolicyError(f"nothing shows where <{name}> starts; put some text between it and "
                              "the placeholder before it, or make the two into one")
        self.names.append(name)
        if starred or (keys and name == keys.star):
            self.star = name

    def _check_gaps(self, keys: Pattern) -> None:
        """A value may hold any text but ':', so other text parts two only as it did in the key."""
        places = [keys.names.index(name) for name in self.names]
        for i in range(1, len(places)):
            if b":" not in self.literals[i] and not (
                    places == sorted(places) and places[i - 1] + 1 == places[i]
                    and self.literals[i] == keys.literals[places[i]]):
                raise PolicyError(
                    f"two keys could give the same text; put a ':' before <{self.names[i]}>, or "
                    'keep the placeholders in the order of "keys" with the same text between them')

    def _find_widest(self, keys: Pattern) -> int:
        """Finds the placeholder that takes what is left when the others have been read."""
        if self.star:
            return self.names.index(self.star)
        after_star = keys.names[keys.names.index(keys.star):] if keys.star else []
        return next((i for i, name in enumerate(self.names) if name in after_star),
                    len(self.names) - 1)

    def __eq__(self, other: object) -> bool:
        return (isinstance(other, Pattern) and self.literals == other.literals
                and self.names == other.names and self.star == other.star)

    def match(self, name: bytes) -> Values | None:
        """Reads the shortest values inwards from both ends. No step is undone, so it is linear."""
        literals, names = self.literals, self.names
        if not names:
            return {} if name == literals[0] else None
        if not name.startswith(literals[0]) or not name.endswith(literals[-1]):
            return None
        rest, values = name[len(literals[0]):len(name) - len(literals[-1])], {}
        for i in range(self._widest):
            at = rest.find(literals[i + 1], 1)
            if at < 0:
                return None
            values[names[i]], rest = rest[:at], rest[at + len(literals[i + 1]):]
        for i in range(len(names) - 1, self._widest, -1):
            at = rest.rfind(literals[i], 0, -1)
            if at < 0:
                return None
            rest, values[names[i]] = rest[:at], rest[at + len(literals[i]):]
        values[names[self._widest]] = rest
        for placeholder, value in values.items():
            if not value or (_COLON in value and placeholder != self.star):
                return None
        return values

    def matches_loosely(self, name: bytes) -> bool:
        """Tells whether the name would match if every placeholder could be empty or hold a ':'."""
        if not self.names:
            return name == self.literals[0]
        first, *inner, last = self.literals
        at, end = len(first), len(name) - len(last)
        if at > end or not name.startswith(first) or not name.endswith(last):
            return False
        for literal in inner:
            at = name.find(literal, at, end)
            if at < 0:
                return False
            at += len(literal)
        return True

    def expand(self, values: Values) -> bytes:
        text = self.literals[0]
        for name, literal in zip(self.names, self.literals[1:]):
            text += values[name] + literal
        return text

    def covers(self, inner: Pattern) -> bool:
        """Tells whether this matches every name that `inner` does.

        Two names stand for them all. No literal holds the byte 0xff, because a policy is UTF-8, and
        only a <name*> matches more colons than a pattern can hold.
        """
        return all(
            self.match(inner.expand({name: starred if name == inner.star else b"\xff"
                                     for name in inner.names})) is not None
            for starred in (b"\xff", b":" * (PATTERN_MAX + 1)))
