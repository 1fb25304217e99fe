"""From the bytes of a policy file to a checked policy."""
from __future__ import annotations

import json
import re
from typing import Any

from ._canon import FORMS
from ._check import check
from ._errors import PolicyError, printable
from ._pattern import Pattern
from ._policy import COMPANIONS, PLAIN, Counter, Policy, Role
from ._tokens import BYTE_ORDER_MARK

FILE_MAX = 1 << 20
COUNTERS_MAX = 256
PREVIOUS_MAX = 4
SECONDS_MAX = 2147483647
_JSON_CURE = "write JSON in UTF-8, with straight double quotes, and no comments or trailing commas"
_EXAMPLE = '"name:<site>:<day>"'


def _syntax_error(before: str, problem: str) -> PolicyError:
    """It quotes nothing, because the file could be a key file given by mistake."""
    lines = before.split("\n")
    return PolicyError(f"line {len(lines)}, column {len(lines[-1]) + 1}: {problem}")


def _refuse_what_json_allows(text: str) -> None:
    """The json module takes repeated fields, NULs, halves of surrogate pairs and NaN."""
    fields: list[set[str]] = []
    for token in re.finditer(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]|NaN|Infinity', text):
        string = json.loads(token[1]) if token[1] else ""
        problem = None
        if token[0] == "{":
            fields.append(set())
        elif token[0] == "}":
            fields.pop()
        elif not token[1] or re.search("[\ud800-\udfff]", string):
            problem = f"this is not JSON; {_JSON_CURE}"
        elif "\0" in string:
            problem = "a string holds \\u0000; remove it"
        elif token[2] and string in fields[-1]:
            problem = "a field is repeated; give each field once"
        elif token[2]:
            fields[-1].add(string)
        if problem:
            raise _syntax_error(text[:token.start()], problem)


def _read_json(data: bytes) -> Any:
    if len(data) > FILE_MAX:
        raise PolicyError("the file is over 1 MiB, which no policy is; check its name")
    if b"\0" in data:
        raise PolicyError("the file has NUL bytes, as UTF-16 does; save it as UTF-8")
    data = data.removeprefix(BYTE_ORDER_MARK)
    try:
        text = data.decode()
        # All numbers are read alike, because JavaScript cannot tell 60 from 60.0.
        document = json.loads(text, parse_int=float)
    except UnicodeDecodeError as error:
        before, problem = data[:error.start].decode(), "this is not UTF-8"
    except json.JSONDecodeError as error:
        before, problem = text[:error.pos], "this is not JSON"
    except RecursionError:
        before, problem = "", "the file is nested too deeply"
    else:
        _refuse_what_json_allows(text)
        return document
    raise _syntax_error(before, f"{problem}; {_JSON_CURE}")


class _Object:
    """A JSON object, and its place in the file, such as "counters[2].archive."."""

    def __init__(self, value: Any, place: str, allowed: str) -> None:
        if not isinstance(value, dict):
            raise PolicyError(f"{place[:-1]}: write it as an object, with fields from: {allowed}")
        self.fields: dict[str, Any] = value
        self.place = place
        for field in self.fields:
            if field not in allowed.split(", "):
                raise self.error(printable(field.encode()[:64]),
                                 f"unknown field; use one of: {allowed}")

    def error(self, field: str, problem: str) -> PolicyError:
        return PolicyError(f"{self.place}{field}: {problem}")

    def pattern(self, field: str, keys: Pattern | None) -> Pattern:
        if field not in self.fields:
            raise self.error(field, f"missing; add a pattern such as {_EXAMPLE}")
        if not isinstance(self.fields[field], str):
            raise self.error(field, f"write it as a string, such as {_EXAMPLE}")
        try:
            return Pattern(self.fields[field].encode(), keys)
        except PolicyError as problem:
            raise self.error(field, str(problem)) from None

    def role(self, name_field: str, keys: Pattern | None) -> Role:
        name = self.pattern(name_field, keys)
        scope = self.pattern("scope", keys or name) if "scope" in self.fields else name
        return Role(name, scope, self.seconds("expire"), "scope" in self.fields)

    def seconds(self, field: str) -> int:
        if field not in self.fields:
            return 0
        value = self.fields[field]
        if not (isinstance(value, float) and 1 <= value <= SECONDS_MAX and value.is_integer()):
            raise self.error(
                field, f"write a whole number of seconds from 1 to {SECONDS_MAX}, without quotes")
        return int(value)

    def path(self, field: str, value: Any) -> str:
        if not isinstance(value, str) or not value or "hllguard-key-v1 " in value:
            raise self.error(field, 'write the path of a key file, such as "master.key", '
                             "and never the key itself")
        return value


def _read_counter(value: Any, place: str, version: int) -> Counter:
    if version > 1 and isinstance(value, dict) and "fresh" in value:
        raise PolicyError(
            f"{place}fresh: remove it; in version 2 every counter without a scope is fresh")
    counter = _Object(value, place, "keys, scope, canon, archive, witness, events, fresh"
                      if version == 1 else "keys, scope, window, canon, archive, witness, events")
    roles = {"counter": counter.role("keys", None)}
    keys = roles["counter"].name
    canon = counter.fields.get("canon", "none")
    if not isinstance(canon, str) or canon not in FORMS:
        raise counter.error("canon", "use one of: " + ", ".join(f'"{name}"' for name in FORMS))
    for role in COMPANIONS:
        if role in counter.fields:
            companion = _Object(counter.fields[role], f"{place}{role}.", "key, scope, expire")
            if role == "archive" and "scope" not in companion.fields:
                raise companion.error(
                    "scope", "missing, so no two archives could merge; add one that leaves out the "
                    "placeholder that unions span, such as the day")
            roles[role] = companion.role("key", keys)
    if "events" in counter.fields:
        roles["events"] = Role(counter.pattern("events", keys), None)
    fresh = counter.fields.get("fresh", False)
    if not isinstance(fresh, bool):
        raise counter.error("fresh", "write true or false, without quotes")
    window = counter.seconds("window")
    if version > 1 and not window and (roles["counter"].has_scope or "archive" in roles):
        raise counter.error("window", "missing; with a scope or an archive, say how many seconds "
                            "back the unions reach, such as 604800 for a week")
    return Counter(roles, canon, fresh, window)


def _read_version(document: Any) -> int:
    version = document.get("hllguard_policy") if isinstance(document, dict) else None
    if isinstance(version, float) and version > 2:
        raise PolicyError(
            "hllguard_policy: this release reads only versions 1 and 2; upgrade hllguard")
    if not isinstance(version, float) or version not in (1, 2):
        raise PolicyError("hllguard_policy: a policy is an object with this field; "
                          'start it with {"hllguard_policy": 2,')
    return int(version)


def parse_policy(data: bytes) -> Policy:
    document = _read_json(data)
    version = _read_version(document)
    top = _Object(document, "", "hllguard_policy, key_file, counters" if version == 1
                  else "hllguard_policy, key_file, previous, next, counters")
    key_file, following = (top.path(field, top.fields[field]) if field in top.fields else None
                           for field in ("key_file", "next"))
    previous = top.fields.get("previous", [PLAIN] if version > 1 else [])
    if not isinstance(previous, list) or len(previous) > PREVIOUS_MAX:
        raise top.error("previous", f"write a list of at most {PREVIOUS_MAX} entries, "
                        'such as ["old.key", "plain"]')
    previous = [top.path("previous", value) for value in previous]
    values = top.fields.get("counters")
    if not isinstance(values, list) or not 1 <= len(values) <= COUNTERS_MAX:
        raise top.error("counters", f"write a list of 1 to {COUNTERS_MAX} counters, "
                        'such as [{"keys": "visitors:<day>"}]')
    counters = [_read_counter(value, f"counters[{index}].", version)
                for index, value in enumerate(values)]
    check(counters, version)
    return Policy(version, counters, key_file, previous, following)
