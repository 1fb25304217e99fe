"""The arguments of the two Lua scripts, as the comments in add.lua and union.lua define them."""
from __future__ import annotations

import hashlib
import os
import re
from importlib import resources
from typing import Any, Callable, NamedTuple, Sequence, Tuple, TypeVar

from ._canon import FORMS
from ._keyring import Keyring, Master
from ._policy import BRIDGE_PREFIX, COMPANIONS, Counter, Match
from ._tokens import MasterKey, Tokeniser

CACHED_MAX = 4096
CACHED_NAME_MAX = 1024
_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
_LIFE_SCOPE = b"<life>"
_FORM_NUMBERS = {canon: number for number, canon in enumerate(FORMS)}
_ROLE_WORDS = {"counter": b"key", "archive": b"archive", "witness": b"witness"}
_match_tag = re.compile(rb"[^{]*\{([^}]+)\}").match

Shortcut = Callable[[bytes], Tuple[Any, ...]]  # from one canonical form to the script's arguments

# Random lives, drawn in bulk. A forked process must not draw the same ones as its parent.
_lives: list[int] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_lives.clear)


class Script(NamedTuple):
    text: bytes
    sha: bytes


def _read_script(name: str) -> Script:
    text = re.sub(rb"(?m)^ *(--.*\n)?", b"", (resources.files("hllguard") / name).read_bytes())
    return Script(text, hashlib.sha1(text, usedforsecurity=False).hexdigest().encode())


ADD, UNION = _read_script("add.lua"), _read_script("union.lua")


def hash_tag(key: bytes) -> bytes:
    """A cluster hashes what lies between the first '{' and the next '}', or else the whole name."""
    found = _match_tag(key)
    return found[1] if found else key


def _bridge_name(key: bytes) -> bytes:
    return BRIDGE_PREFIX + (b":%s#" if _match_tag(key) else b"{%s}#") % key


def _new_life() -> int:
    while True:
        try:
            return _lives.pop()
        except IndexError:
            _lives.extend(memoryview(os.urandom(2048)).cast("H"))


def remember(cache: dict[_Key, _Value], key: _Key, size: int, value: _Value) -> _Value:
    """Outsiders choose key names, so both the number kept and their size are bounded."""
    if len(cache) >= CACHED_MAX:
        cache.clear()
    if size <= CACHED_NAME_MAX:
        cache[key] = value
    return value


class _Scope(NamedTuple):
    marks: tuple[bytes, bytes]  # as versions 1 and 2 spell it
    tokenise: Tokeniser


class Adder:
    """One call of the add script, for any elements."""

    def __init__(self, canon: str, current: Master) -> None:
        self.keys: list[bytes] = []
        self.plans: list[bytes] = []
        self.lives: list[int] = []  # the places of the plans that need a life's mark
        self._columns: list[Tokeniser | None] = []
        self._form_number = _FORM_NUMBERS[canon]
        self._current = current

    def column(self, tokenise: Tokeniser | None) -> int:
        """Returns the number of the column of those tokens, or of the identifiers for None."""
        if tokenise not in self._columns:
            self._columns.append(tokenise)
        return self._columns.index(tokenise) + 1

    def words(self, elements: Sequence[Any], forms: Sequence[bytes], report: bool) -> list[Any]:
        plans = self.plans.copy()
        if self._current:
            for at in self.lives:
                plans[at] %= self._current.life_mark(self._form_number, _new_life())
        if report:
            plans[0] += b" report"
        words = [len(plans), *self.keys, *plans, b"%d" % len(elements)]
        for tokenise in self._columns:
            words += map(tokenise, forms) if tokenise else elements
        return words


class Planner:
    def __init__(self, keyring: Keyring, is_cluster: bool) -> None:
        self._keyring = keyring
        self._is_cluster = is_cluster
        self._is_first_version = keyring.policy.version == 1
        self._scopes: dict[tuple[MasterKey, str, bytes], _Scope] = {}

    def _scope(self, master: MasterKey, canon: str, name: bytes) -> _Scope:
        if known := self._scopes.get((master, canon, name)):
            return known
        mark = int(master.key_id(canon, name)[:6], 16) or 1
        return remember(self._scopes, (master, canon, name), len(name), _Scope(
            (b"%06x" % mark, b"%06x" % (mark % (1 << 23) or 1)), master.tokeniser(canon, name)))

    def _are_together(self, key: bytes, other: bytes) -> bool:
        return not self._is_cluster or hash_tag(key) == hash_tag(other)

    def _birth(self, master: Master, match: Match, role: str) -> bytes:
        """Returns the mark that a sketch which does not begin a life gets under that master."""
        scope = match.scope(role)
        if not (master and scope and match.counter):
            return b"000000"
        return self._scope(master, match.counter.canon, scope).marks[not self._is_first_version]

    def _bridge(self, match: Match, role: str, key: bytes,
                merging: bool = False) -> tuple[bytes, bytes] | None:
        """Returns the name and the plan of a sketch's bridge, if it can have one."""
        if self._is_first_version or role == "witness" or not match.has_scope(role):
            return None
        name = _bridge_name(key)
        if not match.counter or not self._are_together(key, name):
            return None
        bridging = self._keyring.bridging
        # A writer that makes no bridges yet may merge keys that another has begun under `next`.
        if merging and not bridging and self._keyring.has_several:
            bridging = [self._keyring.current]
        return name, b"bridge %d %s" % (
            match.counter.window if self._keyring.has_several else 0,
            self._birth(bridging[0], match, role) if bridging else b"none")

    def _feeds(self, adder: Adder, canon: str, scope: bytes | None) -> bytes:
        feeds = b"" if self._is_first_version else b" plain=%d" % adder.column(None)
        for master in self._keyring.keys:
            if scope:
                marks, tokenise = self._scope(master, canon, scope)
                column = adder.column(tokenise)
                feeds += b" %s=%d %s=%d" % (marks[0], column, marks[1], column)
                if self._is_first_version:
                    feeds += b" 000000=%d" % column
            feeds += b" life:%d:%d:%d:%d=%d" % (
                master.colour, master.multiplier, master.addend, _FORM_NUMBERS[canon],
                adder.column(self._scope(master, canon, _LIFE_SCOPE).tokenise))
        return feeds

    def _plan_add(self, adder: Adder, match: Match, counter: Counter, role: str,
                  key: bytes) -> None:
        current, word = self._keyring.current, _ROLE_WORDS[role]
        if role == "witness" and self._is_first_version:
            word = b"archive"
        if role == "witness" and not current:
            birth = b"none"
        elif self._is_first_version or match.has_scope(role) or not current:
            birth = self._birth(current, match, role)
        else:
            birth = b"%06x"
            adder.lives.append(len(adder.plans))
        adder.keys.append(key)
        adder.plans.append(b"%s %d %s%s" % (word, counter.roles[role].expire, birth,
                                            self._feeds(adder, counter.canon, match.scope(role))))
        if bridge := self._bridge(match, role, key):
            adder.keys.append(bridge[0])
            adder.plans.append(bridge[1])

    def adders(self, match: Match) -> list[Adder]:
        """The first writes the key. On a cluster, each companion in another slot has its own."""
        counter, current = match.counter, self._keyring.current
        if not counter or match.own_role != "counter":
            adder = Adder("none", None)
            adder.keys.append(match.key)
            adder.plans.append(b"key 0 000000 plain=%d" % adder.column(None))
            return [adder]
        adders = [Adder(counter.canon, current)]
        self._plan_add(adders[0], match, counter, "counter", match.key)
        for role in ("witness", "archive"):
            if role not in counter.roles or (name := match.name(role)) is None:
                continue
            if self._are_together(match.key, name):
                self._plan_add(adders[0], match, counter, role, name)
            # A version 2 witness is born with its key, which takes one call.
            elif role == "archive" or self._is_first_version:
                adders.append(Adder(counter.canon, current))
                self._plan_add(adders[-1], match, counter, role, name)
        return adders

    def shortcut(self, match: Match) -> Shortcut | None:
        """For a key that is one sketch: a partial plan, which has only the feed of a new key."""
        counter, master = match.counter, self._keyring.current
        if not (counter and master and match.kind == "counter") or any(
                role in counter.roles for role in COMPANIONS):
            return None
        if not (self._is_first_version or match.has_scope("counter")):
            number = _FORM_NUMBERS[counter.canon]
            key, plan = match.key, b"key 0 %%06x life:%d:%d:%d:%d=1 partial" % (
                master.colour, master.multiplier, master.addend, number)
            tokenise = self._scope(master, counter.canon, _LIFE_SCOPE).tokenise
            life_mark = master.life_mark
            return lambda form: (
                1, key, plan % life_mark(number, _new_life()), b"1", tokenise(form))
        bridge = self._bridge(match, "counter", match.key)
        if bridge and self._keyring.has_several:
            return None
        mark = self._birth(master, match, "counter")
        plan = b"key 0 %s %s=1 partial" % (mark, mark)
        start = (2, match.key, bridge[0], plan, bridge[1]) if bridge else (1, match.key, plan)
        tokenise = self._scope(master, counter.canon, match.scope("counter") or b"").tokenise
        return lambda form: (*start, b"1", tokenise(form))

    def _follows(self, destination: Match, source: Match, role: str) -> bool:
        """Tells whether a source's companion may be merged into the destination's."""
        name = source.name(role)
        if not (source.counter and source.kind == destination.kind == "counter" and name
                and self._are_together(destination.key, name)):
            return False
        roles = source.counter.roles
        stands_alone = len(roles[role].name.names) == len(roles["counter"].name.names)
        return role == "witness" or name == destination.name(role) or (
            stands_alone and source.scope(role) == destination.scope(role))

    def union(self, matches: list[Match], merging: bool) -> list[Any]:
        """Returns the arguments of the union script, up to its verb."""
        keys, plans, first = [], [], matches[0]
        roles = [role for role in ("witness", "archive")
                 if merging and self._follows(first, first, role)]

        def include(match: Match, role: str, key: bytes, word: bytes, expire: int) -> None:
            unmarked = b"000000"
            if self._is_first_version:
                unmarked = (self._birth(self._keyring.current, match, role) if match.scope(role)
                            else b"any")
            keys.append(key)
            plans.append(b"%s %d %s" % (word, expire, unmarked))
            bridge = self._bridge(match, role, key, merging)
            if bridge and (self._keyring.has_several or (merging and match is first)):
                keys.append(bridge[0])
                plans.append(bridge[1])

        for match in matches:
            include(match, match.own_role, match.key, b"key", 0)
            for role in roles:
                if match.counter and self._follows(first, match, role):
                    include(match, role, match.name(role) or b"", _ROLE_WORDS[role],
                            match.counter.roles[role].expire)
        return [len(keys), *keys, *plans]
