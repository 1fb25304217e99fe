"""Holds a package to the shared vectors, or to the C code on seeded cases.

    compare.py vectors COMMAND...
    compare.py seeded REFERENCE COMMAND...

A command answers each line of its input with a line. The words after the first are in hex.

    key TEXT                     ok; or refused, or later, and the number of the line
    token CANON SCOPE ELEMENT    the key id, and the token or invalid
    policy TEXT                  ok, and the counters' canon, fresh, window and expiries, or why not
    match KEY                    the kind, the counter's index, and each role's name and scope
"""
import collections
import json
import pathlib
import random
import re
import subprocess
import sys

import cases

TESTS = pathlib.Path(__file__).parent.parent / "data"
ROLES = ("counter", "archive", "witness", "events")


def ask(command, questions):
    lines = "".join(" ".join([verb, *(word.hex() for word in words)]) + "\n"
                    for verb, *words in questions)
    answers = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True,
                             check=True).stdout.splitlines()
    assert len(answers) == len(questions) > 0
    return answers


def name_of(value):
    return bytes.fromhex(value["hex"]) if isinstance(value, dict) else value.encode()


def key_file(prf):
    return ("key", (TESTS / f"fixtures/v1-{prf}.key").read_bytes())


def key_vectors(policy, vector):
    roles = vector.get("roles", {})
    names = [",".join(name_of(roles.get(role, {}).get(part, "")).hex() for part in ("key", "scope"))
             for role in ROLES]
    # The vectors do not say what a companion's own name leads to.
    rest = ".*" if vector["kind"] in ROLES[1:] else " ".join(names)
    yield ("match", name_of(vector["key"])), f"{vector['kind']} {vector.get('counter', -1)} {rest}"
    for role in roles.values():
        if "token" in role:
            canon = policy["counters"][vector["counter"]].get("canon", "none")
            yield (("token", canon.encode(), name_of(role["scope"]), vector["element"].encode()),
                   rf"\w+ {role['token']}")


def vectors():
    """Yields questions, each with a regular expression for its answer."""
    for file in ("tokens.tsv", "tokens-ip64-nat.tsv"):
        for line in (TESTS / "vectors" / file).read_text("utf-8").splitlines()[2:]:
            prf, canon, scope, element, key_id, token = line.split("\t")
            yield key_file(prf), "ok"
            yield ("token", canon.encode(), scope.encode(), element.encode()), f"{key_id} {token}"
    yield key_file("siphash24"), "ok"
    yield (("policy", (TESTS / "fixtures/v1-policy.json").read_bytes()),
           "ok ip64,0,0,34560000,0 none,0,0,0,1209600 none,1,0,0,0")
    for form in json.loads((TESTS / "vectors/marks.json").read_bytes())["forms"]:
        yield (("token", form["canon"].encode(), b"s", name_of(form["element"])),
               r"\w+ " + ("invalid" if form["hex"] is None else form["token"]))
    for vector in json.loads((TESTS / "vectors/policies.json").read_bytes()):
        yield ("policy", json.dumps(vector["policy"]).encode()), "ok .*"
        for key in vector["keys"]:
            yield from key_vectors(vector["policy"], key)
    for vector in json.loads((TESTS / "vectors/policies-refused.json").read_bytes()):
        text = vector["text"] if "text" in vector else json.dumps(vector["policy"])
        yield ("policy", text.encode()), re.escape(vector["place"]) + "[:,].*"
        if "cured" in vector:
            yield ("policy", json.dumps(vector["cured"]).encode()), "ok .*"


def exactly(answer):
    """Each JSON library has its own words for bad syntax. Every other answer must be the same."""
    return r"line \d+, column \d+: .*" if answer.startswith("line ") else re.escape(answer)


def seeded(reference):
    dice = random.Random(1)
    questions = [("key", cases.key_text(dice)) for _ in range(400)]
    for prf in ("siphash24", "hmac-sha256"):
        questions.append(key_file(prf))
        questions += [("token", canon.encode(), cases.junk(dice) + b"s", make(dice))
                      for canon, make in cases.ELEMENTS.items() for _ in range(1000)]
    policies = [cases.policy(dice) for _ in range(4000)]
    policies += [(cases.alike_counters(count, 100), []) for count in (12, 256)]
    verdicts = ask([reference], [("policy", text) for text, _ in policies])
    for (text, keys), answer in zip(policies, verdicts):
        questions.append(("policy", text))
        questions += [("match", key) for key in keys if answer.startswith("ok")]
    answers = ask([reference], questions)
    require_variety(questions, answers)
    return zip(questions, map(exactly, answers))


def require_variety(questions, answers):
    """Agreement means little unless the cases reach every outcome."""
    seen = collections.Counter()
    for (verb, word, *_), answer in zip(questions, answers):
        if verb == "token":
            seen[word.decode(), "invalid" if answer.endswith("invalid") else "valid"] += 1
        else:
            seen[verb, answer.split()[0]] += 1
    wanted = [(canon, "valid") for canon in cases.ELEMENTS]
    wanted += [(canon, "invalid") for canon in ("ip", "ip64", "ip64-nat", "uuid")]
    wanted += [("match", kind) for kind in (*ROLES, "near-miss", "blocked", "uncovered")]
    wanted += [("key", "ok"), ("key", "refused"), ("key", "later"), ("policy", "ok"),
               ("policy", "line")]
    for outcome in wanted:
        assert seen[outcome] >= 10, f"only {seen[outcome]} of {outcome}"
    errors = "\n".join(answers)
    for error in ("matches all of these", "can lead to the same key;", "since an outsider's",
                  "it can equal", "not in the archive's key", "would have one witness",
                  "not in the counter's scope", "fresh keys never merge", "would outlive",
                  "second *", "put a ':'", "appears twice", "not part of a placeholder",
                  "nothing shows where", "that very text", "window: missing", "list of at most",
                  "write the two alike", "fresh: remove it",
                  "has no *", "unknown field", "whole number", "as an object", "as a string",
                  "too many and too alike"):
        assert error in errors, f"no policy is refused with: {error}"
    listed = re.search(r"canon: use one of: (.*)", errors)[1]
    assert set(re.findall(r'"(.*?)"', listed)) == set(cases.ELEMENTS), "a form has no cases"


def main(mode, *command):
    if mode == "vectors":
        questions, expected = zip(*vectors())
    else:
        questions, expected = zip(*seeded(command[0]))
        command = command[1:]
    wrong = [f"{question}\n  got: {answer}\n  not: {pattern}"
             for question, pattern, answer in zip(questions, expected, ask(command, questions))
             if re.escape(answer) != pattern and not re.fullmatch(pattern, answer)]
    print(f"{len(wrong)} of {len(questions)} answers differ", *wrong[:4], sep="\n", file=sys.stderr)
    sys.exit(bool(wrong))


main(*sys.argv[1:])
