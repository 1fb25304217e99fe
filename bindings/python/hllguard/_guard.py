"""Decides what to send in place of PFADD, PFCOUNT and PFMERGE, and reads the replies."""
from __future__ import annotations

import functools
import logging
from dataclasses import dataclass
from typing import Any, Callable, NamedTuple, Sequence, Tuple

from redis.connection import Encoder

from ._canon import FORMS, Form
from ._errors import PolicyError, RefusedError, quoted
from ._keyring import Keyring
from ._plans import ADD, UNION, Adder, Planner, Script, Shortcut, hash_tag, remember
from ._policy import COMPANIONS, Match

ACL_CURE = ("hllguard sends adds and unions as scripts, so the user needs: +eval +evalsha +pfadd "
            "+pfcount +pfmerge +getrange +setrange +set +del +expire ~hllguard:bridge* and the "
            "companions' keys, and with the server module +hllguard.pfadd")
# Redis ignores a command's case. This spelling says that the elements are tokens already.
_ADD_TOKENS = "pFADd"
_WATCHED = {"PFADD", "PFCOUNT", "PFMERGE", "EVAL", "EVALSHA", "FCALL", "MULTI", "EXEC", "DISCARD"}
_TEXT = (str, bytes)

Command = Tuple[Any, ...]


@dataclass
class Stats:
    """What a protected client has done. Threads that share it may lose an increment."""

    keyed: int = 0  # adds that were keyed
    near_misses: int = 0  # adds to names that nearly match a counter, which have no companions
    plain: int = 0  # adds to keys that the policy does not cover
    refused: int = 0  # adds and unions
    skipped: int = 0  # elements that did not parse, so that their canonical form was skipped
    unprotected: int = 0  # adds to a counter's keys that hold plain identifiers
    lost: int = 0  # adds and merges that left a companion out


class Call(NamedTuple):
    """One call of a script. `finish` turns its reply into the command's."""

    script: Script
    words: list[Any]  # all that follows the script
    finish: Callable[[Any, bytes], Any]
    key: bytes
    apart: Sequence[Call] = ()  # for companions in other slots, to be sent after it


class _Route(NamedTuple):
    kind: str
    key: bytes
    canon: str
    adders: list[Adder]


@functools.lru_cache(maxsize=1024, typed=True)
def _watched_words(name: str | bytes) -> tuple[str, tuple[bytes, ...]] | None:
    """redis-py splits a command's first argument at spaces, so "pfadd key" is an add too."""
    first, *rest = (name.encode() if isinstance(name, str) else name).split() or [b""]
    if first == _ADD_TOKENS.encode():
        return _ADD_TOKENS, tuple(rest)
    word = first.upper().decode("latin-1")
    return (word, tuple(rest)) if word in _WATCHED else None


def _unchanged(reply: Any, _key: bytes) -> Any:
    return reply


def _scope_of(match: Match, role: str | None = None) -> tuple[str, bytes] | None:
    """In version 1, two keys hold the same tokens for the same people if this is equal."""
    scope = match.scope(role or match.own_role)
    return (match.counter.canon, scope) if match.counter and scope else None


def _union_problem(first: Match, second: Match) -> str:
    keys = f"{quoted(first.key)} and {quoted(second.key)}"
    if not _scope_of(first) or not _scope_of(second):
        return (f"of {keys}, the policy keys only one, so their union could count everyone twice; "
                "leave the other out")
    problem = f"{keys} have different scopes, so their union would count everyone twice"
    archives = [match.name("archive") for match in (first, second)]
    if archives[0] and archives[1] and _scope_of(first, "archive") == _scope_of(second, "archive"):
        return f"{problem}; use their archives, {quoted(archives[0])} and {quoted(archives[1])}"
    return f'{problem}; give them an "archive" whose scope they share, and use that'


def _check_witness_tags(keyring: Keyring) -> None:
    for index, counter in enumerate(keyring.policy.counters):
        keys, witness = counter.roles["counter"].name, counter.roles.get("witness")
        values = {name: b"\xff" + name.encode() for name in keys.names}
        if witness and hash_tag(keys.expand(values)) != hash_tag(witness.name.expand(values)):
            raise PolicyError(f"counters[{index}].witness.key: on a cluster it needs its key's "
                              "hash tag; put the same {tag} in both")


class Guard:
    """It sends nothing. `errors` is the module of exceptions of the client's library."""

    def __init__(self, keyring: Keyring, encoder: Encoder, errors: Any, is_cluster: bool) -> None:
        self.keyring = keyring
        self.errors = errors
        self.is_cluster = is_cluster
        self.stats = Stats()
        # EXEC's reply cannot be mended after a MULTI that was sent as a raw command.
        self.raw_transactions = 0
        self._policy = keyring.policy
        self._encoder = encoder
        self._planner = Planner(keyring, is_cluster)
        self._routes: dict[str | bytes, _Route] = {}
        self._shortcuts: dict[str | bytes, tuple[Shortcut, Form] | None] = {}
        self._warned: set[object] = set()
        self._refusal: type[RefusedError] = (
            RefusedError if issubclass(RefusedError, errors.ResponseError)
            else type("RefusedError", (RefusedError, errors.ResponseError), {}))
        if is_cluster and self._policy.version > 1:
            _check_witness_tags(keyring)

    def _encode(self, value: Any) -> bytes:
        return bytes(self._encoder.encode(value))

    def _find_route(self, given: Any) -> _Route:
        match = self._policy.match(self._encode(given))
        if match.kind == "blocked":
            raise self._refuse(f"{quoted(match.key)} nearly matches a counter, and its name is "
                               "empty or is another key's scope; check the values in it")
        if match.kind in (*COMPANIONS, "bridge"):
            raise self._refuse(
                f"{quoted(match.key)} is a counter's {match.kind}; add to the counter's key")
        route = _Route(match.kind, match.key, match.counter.canon if match.counter else "none",
                       self._planner.adders(match))
        if type(given) in _TEXT:
            remember(self._routes, given, len(match.key), route)
        return route

    def _refuse(self, problem: str) -> RefusedError:
        self.stats.refused += 1
        return self._refusal(f"HLLGUARD {problem}")

    def _warn_once(self, key: bytes, problem: str, about: object = None) -> None:
        if (problem, about) not in self._warned:
            self._warned.add((problem, about))
            logging.getLogger("hllguard").warning("hllguard: %s %s", quoted(key), problem)

    def _report_lost(self, key: bytes) -> None:
        self.stats.lost += 1
        self._warn_once(key, "has a companion that could not follow it. A bridge or a witness was "
                        "deleted, or an archive lacks elements; run hllguard audit. "
                        "hllguard.stats counts these as lost")

    def _finish_add(self, reply: bytes | str, key: bytes) -> int:
        report = reply.decode() if isinstance(reply, bytes) else reply
        if report[2:8] == "000000" and self._policy.version > 1:
            self.stats.keyed -= 1
            self.stats.unprotected += 1
            self._warn_once(key, "holds plain identifiers, so it is unprotected until it ends; for "
                            "a key that never ends, run hllguard adopt --recount --pattern GLOB. "
                            "hllguard.stats counts such adds as unprotected")
        if "lost" in report:
            self._report_lost(key)
        return 1 if report[0] == "1" else 0

    def _note_losses(self, reply: Any, key: bytes) -> bool:
        """Returns what redis-py gives for PFMERGE."""
        if "lost" in str(reply):
            self._report_lost(key)
        return True

    def _canonical(self, route: _Route, element: bytes) -> bytes:
        form = FORMS[route.canon](element)
        if form is not None:
            return form
        self.stats.skipped += 1
        self._warn_once(route.key, f"was given an element that is not {route.canon}, so that form "
                        "was skipped, and it was counted as it stands. hllguard.stats counts "
                        "these as skipped")
        return element

    def _add(self, command: Command) -> Call:
        given = command[1]
        known = self._routes.get(given) if type(given) in _TEXT else None
        route = known or self._find_route(given)
        kind, key, canon, adders = route
        if kind == "uncovered" or kind == "events":
            self.stats.plain += 1
            return Call(ADD, adders[0].words(command[2:], (), False), _unchanged, key)

        encoder, elements = self._encoder, []
        for element in command[2:]:
            # Most elements are text, and asking the encoder would cost as much as the hash.
            elements.append(element.encode(encoder.encoding, encoder.encoding_errors)
                            if type(element) is str else self._encode(element))
        forms = elements if canon == "none" else [self._canonical(route, each) for each in elements]
        self.stats.keyed += 1
        if kind == "near-miss":
            self.stats.near_misses += 1
            self._warn_once(key, "has an empty value or one with a ':', so it was keyed by itself, "
                            "without companions. hllguard.stats counts these as near_misses")
        apart = [Call(ADD, adder.words(elements, forms, True), self._note_losses, key)
                 for adder in adders[1:]] if len(adders) > 1 else ()
        report = not self.raw_transactions
        return Call(ADD, adders[0].words(elements, forms, report),
                    self._finish_add if report else _unchanged, key, apart)

    def _unite(self, keys: Sequence[Any], merging: bool) -> Call:
        matches = [self._policy.match(key) for key in dict.fromkeys(map(self._encode, keys))]
        # In version 1 a key's name gives its scope, though a union may be stored under any other.
        if self._policy.version == 1:
            first, *others = matches[merging and len(matches) > 1 and not matches[0].counter:]
            for other in others:
                if _scope_of(other) != _scope_of(first):
                    raise self._refuse(_union_problem(first, other))
        report = merging and not self.raw_transactions
        words = [*self._planner.union(matches, merging), b"merge" if merging else b"count"]
        return Call(UNION, words + [b"report"] * report,
                    self._note_losses if report else _unchanged, matches[0].key)

    def _check_script(self, command: Command) -> None:
        count = self._encode(command[2]) if len(command) > 3 else b""
        for key in command[3:3 + int(count)] if count.isdigit() else ():
            match = self._policy.match(self._encode(key))
            if match.own_role == "counter":
                self._warn_once(match.key, "is given to a script, where protect cannot see a "
                                "PFADD. Such an add stays plain, and counts people twice in a "
                                "keyed sketch; add outside the script, or load the server module",
                                id(match.counter))

    def shortcut(self, command: Command) -> tuple[Any, ...] | None:
        """Most adds give one element to a key that began under the current master, and need only
        one token. Returns the add script's arguments for such a call, which is sent alone. Then
        count it as keyed, or pass its error to `needs_plan`."""
        name, key, element = command
        if name != "PFADD" or type(key) not in _TEXT or self.raw_transactions:
            return None
        try:
            known = self._shortcuts[key]
        except KeyError:
            match = self._policy.match(self._encode(key))
            found = self._planner.shortcut(match)
            known = remember(self._shortcuts, key, len(key), (found, FORMS[match.counter.canon])
                             if found and match.counter else None)
        if known is None:
            return None
        encoder = self._encoder
        form = known[1](element.encode(encoder.encoding, encoder.encoding_errors)
                        if type(element) is str else self._encode(element))
        return None if form is None else known[0](form)

    def needs_plan(self, command: Command, error: Exception) -> bool:
        """Tells whether a shortcut wrote nothing, for a reason that the full plan cures."""
        if str(error) == "HLLGUARD STALE":
            remember(self._shortcuts, command[1], len(command[1]), None)
            return True
        return isinstance(error, self.errors.NoScriptError)

    def plan(self, command: Command) -> Call | None:
        """Returns what to send in place of any command, or None to send it as it is."""
        words = _watched_words(command[0])
        if words is None:
            return None
        name, rest = words
        if rest:
            command = (name, *rest, *command[1:])
        if name == "PFADD":
            return self._add(command) if len(command) > 1 else None
        if name in ("PFCOUNT", "PFMERGE"):
            merging = name == "PFMERGE"
            return self._unite(command[1:], merging) if len(command) > 2 - merging else None
        if name == "MULTI":
            self.raw_transactions += 1
        elif name in ("EXEC", "DISCARD"):
            self.raw_transactions = max(self.raw_transactions - 1, 0)
        elif name != _ADD_TOKENS:
            self._check_script(command)
        elif self._policy.version > 1 and len(command) > 1:
            match = self._policy.match(self._encode(command[1]))
            if match.kind not in ("uncovered", "events"):
                raise self._refuse("ready tokens would not follow the mark of "
                                   f"{quoted(match.key)}; send the identifiers by PFADD")
        return None

    def explain(self, error: Exception) -> Exception:
        """Returns the error that the application gets for one that a script's call got."""
        text = str(error)
        if text.startswith("HLLGUARD "):
            return self._refuse(text.removeprefix("HLLGUARD "))
        if isinstance(error, self.errors.NoPermissionError) or any(
                words in text for words in ("The user executing the script", "ACL failure")):
            error.args = (f"{text}; {ACL_CURE}",)
        return error
