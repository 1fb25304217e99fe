"""hllguard's version 1 tokens in Python.

    python3 tokens.py KEYFILE SCOPE CANON [URL REDISKEY] < elements

Prints a token a line or, given a server, adds them with PFADD. Needs redis, and PyNaCl for a
siphash24 key.
"""
import hmac
import ipaddress
import re
import sys

import redis

UUID = rb"[0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def canonical(canon: str, element: bytes) -> bytes:
    """Raises ValueError for an element that does not parse."""
    if canon == "none":
        return element
    if canon == "fold":
        return element.strip(b" \t").lower()
    if canon == "uuid":
        match = re.fullmatch(rb"(?:urn:uuid:)?(%s)|\{(%s)\}" % (UUID, UUID), element.lower())
        if match:
            return bytes.fromhex((match[1] or match[2]).replace(b"-", b"").decode())
    if canon in ("ip", "ip64") and b"%" not in element:
        address = ipaddress.ip_address(element.decode())
        if isinstance(address, ipaddress.IPv6Address) and address.ipv4_mapped:
            return address.ipv4_mapped.packed
        return address.packed[:8] if canon == "ip64" else address.packed
    raise ValueError(f"{element!r} does not parse under {canon}")


class Scope:
    """The secrets of one counter and period. Make it once, and keep it."""

    def __init__(self, key_file: str, name: str, canon: str) -> None:
        with open(key_file, encoding="utf-8-sig") as file:
            key = re.search(r"^hllguard-key-v1 (siphash24|hmac-sha256) ([0-9a-fA-F]{64})\s*$",
                            file.read(), re.MULTILINE)
        if not key or not name:
            raise ValueError("a version 1 key file and a scope are needed")
        self.prf, self.canon = key[1], canon
        label = "\0".join(["hllguard-v1", self.prf, canon, "token", name])
        self._subkey = hmac.digest(bytes.fromhex(key[2]), label.encode(), "sha256")

    def token(self, element: bytes) -> str:
        form = canonical(self.canon, element)
        if self.prf == "hmac-sha256":
            return hmac.digest(self._subkey, form, "sha256")[:8].hex()
        from nacl.bindings import crypto_shorthash_siphash24
        return crypto_shorthash_siphash24(form, self._subkey[:16]).hex()


def main(key_file: str, name: str, canon: str, url: str = "", redis_key: str = "") -> None:
    scope = Scope(key_file, name, canon)
    server = redis.Redis.from_url(url) if url else None
    for line in sys.stdin.buffer:
        element = line.removesuffix(b"\n").removesuffix(b"\r")
        if element and server:
            server.pfadd(redis_key, scope.token(element))
        elif element:
            print(scope.token(element))


if __name__ == "__main__":
    main(*sys.argv[1:])
