"""Answers the questions of the project's tests/bindings/compare.py with this package."""
import re
import sys

import hllguard
from hllguard._parse import parse_policy


def answer_key(text):
    state["key"] = text
    try:
        hllguard.Scope(text, "any")
    except ValueError as error:
        line = re.match(r"line (\d+)", str(error))
        return f"{'later' if 'later' in str(error) else 'refused'} {line[1] if line else 0}"
    return "ok"


def answer_token(canon, name, element):
    scope = hllguard.Scope(state["key"], name, canon.decode())
    try:
        return f"{scope.key_id} {scope.token(element)}"
    except ValueError:
        return f"{scope.key_id} invalid"


def answer_policy(text):
    try:
        state["policy"] = parse_policy(text)
    except hllguard.PolicyError as error:
        return str(error)
    return "ok" + "".join(
        f" {canon},{fresh:d},{window}" + "".join(
            f",{roles[role].expire if role in roles else 0}" for role in ("archive", "witness"))
        for roles, canon, fresh, window in state["policy"].counters)


def answer_match(key):
    match = state["policy"].match(key)
    index = state["policy"].counters.index(match.counter) if match.counter else -1
    return f"{match.kind} {index}" + "".join(
        f" {(match.name(role) or b'').hex()},{(match.scope(role) or b'').hex()}"
        for role in ("counter", "archive", "witness", "events"))


state = {}
for question in sys.stdin:
    verb, *words = question.rstrip("\n").split(" ")
    print(globals()[f"answer_{verb}"](*map(bytes.fromhex, words)))
