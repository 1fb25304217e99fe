"""Reads a policy file and the master keys that it lists."""
from __future__ import annotations

import os
from typing import Callable, Optional, TypeVar, Union

from ._errors import PolicyError
from ._parse import FILE_MAX, parse_policy
from ._policy import PLAIN
from ._tokens import MasterKey

Path = Union[str, "os.PathLike[str]"]
Master = Optional[MasterKey]  # None is plain
_Parsed = TypeVar("_Parsed")


def _load(path: Path, parse: Callable[[bytes], _Parsed]) -> _Parsed:
    if "hllguard-key-v" in os.fspath(path):
        raise PolicyError("a key was given in place of a file's path; give it as key_text")
    try:
        with open(path, "rb") as file:
            return parse(file.read(FILE_MAX + 1))
    except OSError as error:
        raise PolicyError(f"{path}: cannot read it: {error.strerror}") from None
    except ValueError as error:
        raise PolicyError(f"{path}: {error}") from None


def _parse_key(text: str | bytes) -> MasterKey:
    try:
        return MasterKey(text)
    except ValueError as error:
        raise PolicyError(f"key_text: {error}") from None


class Keyring:
    """New keys begin under `current`, and new bridges under `bridging[0]`, if there is one."""

    def __init__(self, path: Path, key_file: Path | None, key_text: str | bytes | None) -> None:
        self.policy = policy = _load(path, parse_policy)
        self._folder = os.path.dirname(path)
        self._sources: dict[Master, Path] = {}
        for index, counter in enumerate(policy.counters):
            if counter.fresh:
                raise PolicyError(
                    f"{path}: counters[{index}].fresh: in version 1 only the server module can do "
                    'this; write "hllguard_policy": 2, where every counter without a scope is '
                    "fresh")
        if key_file is not None and key_text is not None:
            raise PolicyError("give key_file or key_text, not both")
        if key_text is not None:
            self.current = self._enlist(_parse_key(key_text), "key_text")
        elif key_file is not None:
            self.current = self._enlist(_load(key_file, MasterKey), key_file)
        elif policy.key_file is not None:
            self.current = self._read(policy.key_file)
        else:
            raise PolicyError(f"{path}: key_file: missing; add it, or give protect the key")
        previous = [self._read(name) for name in policy.previous]
        if policy.next is not None:
            self._read(policy.next)
        self.bridging = [master for master in previous[:1] if master is not self.current]
        self.keys = [master for master in self._sources if master]
        self.has_several = len(self._sources) > 1

    def _read(self, name: str) -> Master:
        if name == PLAIN and self.policy.version > 1:
            return self._enlist(None, name)
        path = os.path.join(self._folder, name)
        return self._enlist(_load(path, MasterKey), path)

    def _enlist(self, master: Master, source: Path) -> Master:
        """A master that is listed twice is one."""
        for other, other_source in self._sources.items():
            if master and other and other.fingerprint == master.fingerprint:
                return other
            if master and other and other.colour == master.colour:
                raise PolicyError(
                    f"marks could not tell the master keys {other_source} and {source} apart; make "
                    "the newer one with hllguard keygen -o FILE --next POLICY, before the policy "
                    "names it")
        self._sources[master] = source
        return master

    def summary(self) -> object:
        """Two keyrings feed every key alike if this is equal."""
        return self.policy.version, self.policy.counters, [
            [master and master.fingerprint for master in masters]
            for masters in (self._sources, self.bridging)]
