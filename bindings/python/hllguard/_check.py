"""The refusal of unsafe policies.

Outsiders choose the values in key names, so each rule is decided over all possible names.
"""
from __future__ import annotations

import re
from typing import NamedTuple

from ._errors import PolicyError, printable
from ._overlap import OverlapSearch
from ._pattern import Pattern
from ._policy import OWN_PREFIX, Counter

STEPS_MAX = 10_000_000
_NAME_FIELDS = {"counter": "keys", "archive": "archive.key", "witness": "witness.key",
                "events": "events"}
_SCOPE_FIELDS = {"counter": "scope", "archive": "archive.scope", "witness": "witness.scope"}
# Braces are a real hash tag unless they are empty, follow an earlier pair, or hold such a word.
_VARIABLE_WORDS = (rb"day|date|hour|minute|week|month|year|time|timestamp|epoch|today|period|site"
                   rb"|host|tenant|id|[ymdh_.-]*yy[ymdh_.-]*")
_TEMPLATE = re.compile(
    rb"(?i)[$#]\{[^<>{}]*\}|\{(([a-z0-9]*[_.])*(" + _VARIABLE_WORDS + rb"))?\}|\}[^{]*\{[a-z_]+\}"
    rb"|%[ymhsjuvwg]|%[df](?![0-9a-f])")


class _Place(NamedTuple):
    """One role of one counter."""

    counter: str  # such as "counters[2]"
    role: str
    name: Pattern
    scope: Pattern | None
    has_scope: bool


def _check_names(earlier: _Place, later: _Place, search: OverlapSearch) -> None:
    if earlier.role == later.role == "counter":
        if earlier.name.covers(later.name):
            raise PolicyError(f"{later.counter}.keys: {earlier.counter} matches all of these keys "
                              "first; move this counter above it, or remove one of them")
        return
    if earlier.role == later.role == "events":
        return
    companion, other = (earlier, later) if later.role == "counter" else (later, earlier)
    # The application also reads and deletes its near misses, so none may be a hidden sketch.
    loose = other.role == "counter" and companion.role != "events"
    # Otherwise a counter that starts with a placeholder would leave no name for a companion.
    yields = loose and not other.name.text.startswith(OWN_PREFIX)
    if yields and companion.name.text.startswith(OWN_PREFIX):
        return
    example = search.find(other.name, companion.name, loose)
    if example is not None:
        reason = ", since an outsider's value may be empty or hold a ':'" if loose else ""
        cure = ", or start the companion's with \"hllguard:\"" if yields else ""
        raise PolicyError(
            f"{companion.counter}.{_NAME_FIELDS[companion.role]}: "
            f"{other.counter}.{_NAME_FIELDS[other.role]} can lead to the same key{reason}; "
            f"give each a first or last word of its own{cure}. "
            f'Both can give "{printable(example)}"')


def _check_scopes(earlier: _Place, later: _Place, search: OverlapSearch) -> None:
    if not earlier.scope or not later.scope:
        return
    defaults = [place.scope == place.name for place in (earlier, later)]
    # A name is only one key, whichever counter takes it.
    if all(defaults):
        return
    # Counters share a scope on purpose, for unions across them; so do archives, and witnesses.
    may_share = earlier.role == later.role and (
        later.role != "counter" or (earlier.has_scope and later.has_scope))
    if may_share and earlier.scope == later.scope:
        return
    example = search.find(earlier.scope, later.scope)
    if example is not None:
        note = " (a scope is by default its key's name)" if any(defaults) else ""
        sharing = ", or write the two alike to share it" if may_share else ""
        raise PolicyError(
            f"{later.counter}.{_SCOPE_FIELDS[later.role]}: it can equal "
            f"{earlier.counter}.{_SCOPE_FIELDS[earlier.role]}{note}, so what an outsider learns "
            "from one key would work on the other; start each scope with a word of its own"
            f'{sharing}. Both can be "{printable(example)}"')


def _only_in(first: Pattern | None, second: Pattern | None) -> str | None:
    """Finds a placeholder that `first` has and `second` lacks."""
    if not first or not second:
        return None
    return next((name for name in first.names if name not in second.names), None)


def _check_counter(counter: Counter, place: str) -> None:
    own = counter.roles["counter"]
    archive, witness = counter.roles.get("archive"), counter.roles.get("witness")
    if counter.fresh and _only_in(own.name, own.scope):
        raise PolicyError(f"{place}.scope: fresh keys never merge, so they cannot share a scope; "
                          'remove "scope", and use an archive for unions')
    if counter.fresh and witness:
        raise PolicyError(f"{place}.witness: it would outlive each emptying of a fresh key, and "
                          "then disagree with it; remove the witness")
    if archive and (name := _only_in(archive.scope, archive.name)):
        raise PolicyError(
            f"{place}.archive.scope: <{name}> is not in the archive's key, which would get "
            "tokens of several scopes and count people twice; remove it from the scope, or add it "
            "to the key")
    if witness and (name := _only_in(own.name, witness.name)):
        raise PolicyError(f"{place}.witness.key: <{name}> is missing, so several keys would have "
                          "one witness, which could check none; add it")
    if witness and (name := _only_in(witness.scope, own.scope)):
        raise PolicyError(
            f"{place}.witness.scope: <{name}> is not in the counter's scope, so a union of keys "
            'could not be checked against a union of witnesses; give the witness a "scope" '
            "without it")


def _check_templates(counters: list[Counter]) -> None:
    for index, counter in enumerate(counters):
        text = counter.roles["counter"].name.text
        if _TEMPLATE.search(text):
            raise PolicyError(
                f'counters[{index}].keys: "{printable(text)}" would match only that very text; '
                "write each part that varies as <name>, as in visitors:<day>, and a hash tag as "
                "{<name>}")


def check(counters: list[Counter], version: int) -> None:
    if version > 1:
        _check_templates(counters)
    # Version 2 begins no key under its own name.
    places = [_Place(f"counters[{index}]", role, patterns.name,
                     patterns.scope if patterns.has_scope or version == 1 else None,
                     patterns.has_scope)
              for index, counter in enumerate(counters) for role, patterns in counter.roles.items()]
    search = OverlapSearch()
    for number, later in enumerate(places):
        for earlier in places[:number]:
            _check_names(earlier, later, search)
            _check_scopes(earlier, later, search)
            if search.steps > STEPS_MAX:
                raise PolicyError("counters: the patterns are too many and too alike to be "
                                  "checked; start or end each with a word of its own")
    for index, counter in enumerate(counters):
        _check_counter(counter, f"counters[{index}]")
