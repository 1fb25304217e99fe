"""Seeded key files, elements and policies: mostly right, and often wrong by a byte or two."""
import json
import re

ODD = [b"", b":", b"::", b".", b"0", b"00", b"f", b"F", b"g", b"-", b" ", b"\t", b"\r", b"\n",
       b"\0", b"%1", b"{", b"}", b"/", b"#", b"\xff", b"\x85", b"\xa0", b"\x0b", b"\xef\xbb\xbf",
       *(text.encode() for text in "Éé\u0130\u212a\u017f\u0661\uff11\U0001f600")]


def junk(dice):
    return b"".join(dice.choices(ODD, k=dice.randrange(5)))


def damaged(dice, text, chance=0.4):
    while dice.random() < chance:
        at = dice.choice([0, len(text), *(dice.randint(0, len(text)) for _ in range(4))])
        text = text[:at] + dice.choice(ODD) + text[at + dice.randrange(2):]
    return text


def any_case(dice, text):
    return dice.choice([text, text.upper(), text.title()]).encode()


def key_text(dice):
    line = (f"hllguard-key-v{dice.choice('111111120')} {dice.choice(['siphash24', 'hmac-sha256'])} "
            .encode() + any_case(dice, dice.randbytes(32).hex()))
    others = [b"", b"# a comment \xff", b" \t", b"", b" # indented", line]
    lines = [*dice.choices(others, k=dice.randrange(2)), line + dice.choice([b"", b" \t"]),
             *dice.choices(others, k=dice.randrange(2))]
    text = dice.choice([b"", b"\xef\xbb\xbf"]) + dice.choice([b"\n", b"\r\n"]).join(lines)
    return damaged(dice, text, 0.3)


def dotted(dice):
    edges = [0, 1, 9, 10, 99, 100, 199, 249, 250, 255]
    return ".".join(str(dice.choice([*edges, dice.randrange(270)])) for _ in range(4))


def address(dice):
    around = dice.choice(["%s"] * 8 + ["%s:443", "[%s]", "[%s]:65535", "[%s]:123456", "%s%%eth0.1",
                                       "[%s%%en_0]:1", "%s%%", "%s%%a:80", "[[%s]]"])
    if dice.random() < 0.2:
        return damaged(dice, (around % dotted(dice)).encode())
    groups = dice.choice([[], [0, 0, 0, 0, 0, 0xffff], [0x64, 0xff9b, 0, 0, 0, 0], [0x64, 0xff9b],
                          [0x2001, 0], [0x2001]])
    groups += [dice.choice([0, 0xffff, dice.randrange(1 << 16)]) for _ in range(8 - len(groups))]
    words = [f"{group:0{dice.choice([1, 1, 4])}x}" for group in groups]
    if dice.random() < 0.3:
        words[6:] = [dotted(dice)]
    text = ":".join(words)
    if dice.random() < 0.6:
        start = dice.randint(0, len(words))
        text = ":".join(words[:start]) + "::" + ":".join(words[start + dice.randrange(9):])
    return damaged(dice, any_case(dice, around % text))


def uuid(dice):
    digits = dice.randbytes(16).hex()
    cuts = dice.choice([(0, 32), (0, 8, 12, 16, 20, 32), (0, 8, 12, 16, 20, 32), (0, 8, 16, 32)])
    text = "-".join(digits[start:end] for start, end in zip(cuts, cuts[1:]))
    around = dice.choice(["%s", "%s", "{%s}", "urn:uuid:%s", "urn:uuid:{%s}", "{urn:uuid:%s}"])
    return damaged(dice, any_case(dice, around % text), 0.3)


def text(dice):
    middle = dice.choice([b"", b"Alice@Example.ORG [Z`", dice.randbytes(dice.randrange(300))])
    return junk(dice) + middle + junk(dice)


ELEMENTS = {"none": text, "fold": text, "uuid": uuid, "ip": address, "ip64": address,
            "ip64-nat": address}


def pattern(dice, names):
    """Few words, so that two patterns often meet."""
    parts = [*dice.choices(["a", "b", "c", "d", "ab", "é", "(.", "{a}", "\\", ""],
                           k=dice.choice([0, 1, 1, 1, 1, 1, 2])),
             *(dice.choice(["%s"] * 6 + ["a%s", "%sa", "{%s}"]) % name for name in names),
             *dice.choices(["a", "b", "$"], k=dice.choice([0, 0, 1, 2]))]
    if dice.random() < 0.1:
        dice.shuffle(parts)
    if dice.random() < 0.03:
        parts.append(dice.choice(["<x>", "<x*>", "<z*>", "<w>", "*", "<", ">", "<>", "<é>",
                                  "<p><q>", "x" * 240, "é" * 126, "{Day}", "${a}", "%Y", "%d0"]))
    return dice.choice([":"] * 6 + ["-", "a"]).join(parts)


def counter(dice, version):
    names = dice.sample(["<x>", dice.choice(["<y>", "<y*>"]), "<z>"],
                        dice.choice([0, 1, 1, 2, 2, 3]))

    def some(keep):
        kept = [name for name in names if dice.random() < keep]
        return pattern(dice, [name.replace("*", dice.choice(["", "*"])) for name in kept])

    fields = {"keys": pattern(dice, names)}
    for field, chance, value in [
        ("scope", 0.35, dice.choice([some(0.6), fields["keys"].replace(">", ">:a", 1)])),
        ("canon", 0.3, dice.choice(list(ELEMENTS))),
        ("archive", 0.25, {"key": some(0.9), "scope": some(0.4), "expire": 60}),
        ("witness", 0.25, {"key": some(0.95), **dice.choice([{}, {"scope": some(0.4)}])}),
        ("events", 0.2, some(0.7)),
        ("fresh", 0.15 if version == 1 else 0.01, dice.random() < 0.7),
        ("window", 0.01 if version == 1 else 0.9, 3600),
    ]:
        if dice.random() < chance:
            fields[field] = value
    return fields


def alike_counters(count, length):
    """Returns a policy whose patterns differ only in the middle, so that it is slow to check."""
    return json.dumps({"hllguard_policy": 2, "counters": [
        {"keys": f"<a>{'a' * length}<b>:k{i}:<c>", "events": f"<a>:<b>{'a' * length}:e{i}:x:<c>"}
        for i in range(count)]}).encode()


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, (dict, list)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from objects_in(inner)


def policy(dice):
    """Returns its text, and keys that are close to its patterns."""
    version = dice.choice([1, 2])
    document = {"hllguard_policy": version, "key_file": "k",
                "counters": [counter(dice, version) for _ in range(dice.choice([1, 1, 2, 3]))]}
    if dice.random() < 0.1:
        document.update(previous=["plain"] * dice.randrange(6), next="n")
    patterns = [value.encode() for each in objects_in(document["counters"])
                for value in each.values() if isinstance(value, str)]
    values = [b"a", b"b", b"a", b"aa", b"a:a", b":", b"", b"\xff\n", b"\0", "é".encode(), b"-",
              b"a-b"]
    keys = [damaged(dice, re.sub(rb"<.*?>", lambda _: dice.choice(values), dice.choice(patterns)),
                    0.1) for _ in range(10)]
    if dice.random() < 0.15:
        target = dice.choice(list(objects_in(document)))
        field = dice.choice([*target, *target, "expire", "canon", "é\n", "__proto__", "scope"])
        target[field] = dice.choice([None, True, False, 0, 1, 1.0, 1.5, 2, 2 ** 31 - 1, 2 ** 31, -1,
                                     float("nan"), "", "1", "\0", "\ud800", [], [{}], {}])
        if dice.random() < 0.2:
            del target[field]
    saved = json.dumps(document, ensure_ascii=dice.random() < 0.5, indent=dice.choice([None, 1]))
    if dice.random() < 0.02:
        saved = saved.replace('"keys"', '"k\\u0065ys" : "a", "keys"', 1)
    return damaged(dice, saved.encode(errors="surrogatepass"), 0.1), keys
