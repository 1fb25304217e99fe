"""Key files, scopes and tokens, version 1. The project's docs/formats.md specifies them."""
from __future__ import annotations

import hmac
import re
from binascii import hexlify
from typing import Callable

from nacl.bindings import crypto_shorthash_siphash24
from redis.connection import Encoder

from ._canon import FORMS
from ._errors import quoted

BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_KEY_LINE = re.compile(rb"hllguard-key-v1 (siphash24|hmac-sha256) ([0-9a-fA-F]{64})")

Tokeniser = Callable[[bytes], bytes]  # from a canonical form to its token


def _mac(keyed: hmac.HMAC, message: bytes) -> bytes:
    """Copying an HMAC that already has its key takes half the time of starting one."""
    state = keyed.copy()
    state.update(message)
    return state.digest()


class MasterKey:
    """A key file's contents. No error quotes them."""

    def __init__(self, text: str | bytes) -> None:
        text = text.encode() if isinstance(text, str) else text
        found = None
        for number, line in enumerate(text.removeprefix(BYTE_ORDER_MARK).split(b"\n"), 1):
            line = line.rstrip(b" \t\r")
            if not line or line.startswith(b"#"):
                continue
            if found is None and re.match(rb"hllguard-key-v[2-9]", line):
                raise ValueError(f"line {number}: the key is of a later version; upgrade hllguard")
            if found is not None or (found := _KEY_LINE.fullmatch(line)) is None:
                raise ValueError(f"line {number}: a key file has one line, from `hllguard keygen`, "
                                 "and comments that start with #")
        if found is None:
            raise ValueError("there is no key line; make a key file with `hllguard keygen`")
        self._prf = found[1]
        self._hmac = hmac.new(bytes.fromhex(found[2].decode()), digestmod="sha256")
        # These numbers are public, and name the key in a life's mark.
        self.fingerprint = self.key_id("none", b"hllguard-module")
        self.multiplier, self.addend = divmod(int(self.fingerprint, 16), 1 << 32)
        self.colour = self.addend % 4

    def _derive(self, purpose: bytes, canon: str, scope: bytes) -> bytes:
        label = b"\0".join((b"hllguard-v1", self._prf, canon.encode(), purpose, scope))
        return _mac(self._hmac, label)

    def key_id(self, canon: str, scope: bytes) -> str:
        return self._derive(b"id", canon, scope)[:8].hex()

    def life_mark(self, form_number: int, life: int) -> int:
        check = (((self.multiplier * life + self.addend) >> 27) + form_number) % 32
        return 1 << 23 | self.colour << 21 | check << 16 | life

    def tokeniser(self, canon: str, scope: bytes) -> Tokeniser:
        subkey = self._derive(b"token", canon, scope)
        if self._prf == b"hmac-sha256":
            keyed = hmac.new(subkey, digestmod="sha256")
            return lambda form: hexlify(_mac(keyed, form)[:8])
        short_key = subkey[:16]
        return lambda form: hexlify(crypto_shorthash_siphash24(form, short_key))


class Scope:
    """The secret of one counter and period, such as "visitors:2026-12-25".

    `key_text` is the contents of a key file. `key_id` identifies the key, the PRF, the canonical
    form and the name together, and is not secret.
    """

    def __init__(self, key_text: str | bytes, name: str | bytes, canon: str = "none") -> None:
        name = name.encode() if isinstance(name, str) else name
        if not name:
            raise ValueError("a scope's name cannot be empty")
        if canon not in FORMS:
            raise ValueError(f"canon is one of: {', '.join(FORMS)}")
        key = MasterKey(key_text)
        self.key_id = key.key_id(canon, name)
        self._canon = canon
        self._tokenise = key.tokeniser(canon, name)
        self._encode = Encoder("utf-8", "strict", False).encode

    def token(self, element: str | bytes | memoryview | int | float) -> str:
        """Returns what to add in place of an element, which is encoded as redis-py would send it.

        Raises ValueError if the element does not parse under the canonical form.
        """
        encoded = bytes(self._encode(element))
        form = FORMS[self._canon](encoded)
        if form is None:
            raise ValueError(f"{quoted(encoded)} does not parse under {self._canon}")
        return self._tokenise(form).decode()
