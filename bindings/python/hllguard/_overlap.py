"""Finds a name that two patterns can both give. It runs when a policy is loaded."""
from __future__ import annotations

from typing import NamedTuple

from ._pattern import Pattern

_ANY, _ANY_BUT_COLON = 256, 257


class _Step(NamedTuple):
    """Takes one byte or, if it repeats, any number of them."""

    takes: int  # a byte, _ANY or _ANY_BUT_COLON
    repeats: bool


def _spell_out(pattern: Pattern, loose: bool) -> list[_Step]:
    steps = [_Step(byte, False) for byte in pattern.literals[0]]
    for name, literal in zip(pattern.names, pattern.literals[1:]):
        takes = _ANY if loose or name == pattern.star else _ANY_BUT_COLON
        if not loose:
            steps.append(_Step(takes, False))
        steps.append(_Step(takes, True))
        steps += (_Step(byte, False) for byte in literal)
    return steps


def _common_byte(first: int, second: int) -> int | None:
    narrow, wide = sorted((first, second))
    if narrow >= _ANY:
        return ord("x")
    fits = wide in (narrow, _ANY) or (wide == _ANY_BUT_COLON and narrow != ord(":"))
    return narrow if fits else None


def _example(ours: list[_Step], theirs: list[_Step]) -> bytes:
    """The two rows of steps must have a name in common."""
    tried = set()
    stack = [(0, 0, b"")]
    while True:
        i, j, name = stack.pop()
        if (i, j) in tried:
            continue
        tried.add((i, j))
        first = ours[i] if i < len(ours) else None
        second = theirs[j] if j < len(theirs) else None
        if not first and not second:
            return name
        if first and second and (byte := _common_byte(first.takes, second.takes)) is not None:
            stack.append((i + (not first.repeats), j + (not second.repeats), name + bytes([byte])))
        if second and second.repeats:
            stack.append((i, j + 1, name))
        if first and first.repeats:
            stack.append((i + 1, j, name))


def _slide(places: int, passable: int) -> int:
    """Adds the places that a run of passable ones leads to. A carry travels along such a run."""
    return places | (((places & passable) + passable) ^ passable)


class OverlapSearch:
    """`steps` counts the pairs of places in two patterns that its searches have reached."""

    def __init__(self) -> None:
        self.steps = 0

    def find(self, first: Pattern, second: Pattern, loose: bool = False) -> bytes | None:
        """Returns a name that matches both, the first loosely if `loose`, if there is any."""
        # Most pairs differ in their first word or their last.
        heads = sorted((first.literals[0], second.literals[0]), key=len)
        tails = sorted((first.literals[-1], second.literals[-1]), key=len)
        if not heads[1].startswith(heads[0]) or not tails[1].endswith(tails[0]):
            return None
        ours, theirs = _spell_out(first, loose), _spell_out(second, False)

        # Each number has a bit for each of their steps, so that a whole row moves at once.
        taking: dict[int, int] = {}
        repeating = 0
        for j, step in enumerate(theirs):
            taking[step.takes] = taking.get(step.takes, 0) | 1 << j
            repeating |= step.repeats << j
        sharing = {takes: sum(places for other, places in taking.items()
                              if _common_byte(takes, other) is not None)
                   for takes in {step.takes for step in ours}}
        reached = 1
        for takes, repeats in ours:
            reached = _slide(reached, repeating | sharing[takes] if repeats else repeating)
            self.steps += bin(reached).count("1")
            if not repeats:
                reached &= sharing[takes]
                reached = (reached & repeating) | (reached & ~repeating) << 1
        reached = _slide(reached, repeating)
        self.steps += bin(reached).count("1")
        return _example(ours, theirs) if reached >> len(theirs) else None
