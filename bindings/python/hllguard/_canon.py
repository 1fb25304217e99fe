"""Canonical forms: one string of bytes for all the spellings of an identity.

Each returns None for an element that does not parse.
"""
from __future__ import annotations

import re
from binascii import unhexlify
from socket import AF_INET, AF_INET6, inet_pton
from typing import Callable, Optional

Form = Callable[[bytes], Optional[bytes]]

_OCTET = rb"(?:[1-9][0-9]{0,2}|0)"
_DOTTED = rb"%s\.%s\.%s\.%s" % (_OCTET, _OCTET, _OCTET, _OCTET)
# Some systems' inet_pton takes leading zeros or a zone id, which would give other tokens there.
_may_be_ipv4 = re.compile(_DOTTED).fullmatch
_may_be_ipv6 = re.compile(rb"(?i)(?:[0-9a-f]{0,4}:){2,8}(?:[0-9a-f]{0,4}|%s)" % _DOTTED).fullmatch
_match_port = re.compile(rb"(?s)(.*\]|[^.]*\..*):[0-9]{1,5}").fullmatch
_ZONE = re.compile(rb"%[\w.-]+\Z")
_MAPPED_PREFIX = bytes.fromhex("00000000000000000000ffff")
_NAT64_PREFIX = bytes.fromhex("0064ff9b0000000000000000")
_TEREDO_PREFIX = bytes.fromhex("20010000")

_DIGITS = rb"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32})"
_match_uuid = re.compile(rb"(?i)(?:urn:uuid:)?%s|\{%s\}" % (_DIGITS, _DIGITS)).fullmatch


def _bare_address(element: bytes) -> bytes | None:
    try:
        if _may_be_ipv4(element):
            return inet_pton(AF_INET, element.decode())
        if _may_be_ipv6(element):
            return inet_pton(AF_INET6, element.decode()).removeprefix(_MAPPED_PREFIX)
    except OSError:
        pass
    return None


def _ip(element: bytes) -> bytes | None:
    """Takes off a port, then brackets, then a zone, unless the element is an address already."""
    if address := _bare_address(element):
        return address
    if with_port := _match_port(element):
        element = with_port[1]
    if element.startswith(b"[") and element.endswith(b"]"):
        element = element[1:-1]
    return _bare_address(_ZONE.sub(b"", element))


def _ip64(element: bytes) -> bytes | None:
    """A NAT64 or Teredo client is the IPv4 address at the end, which Teredo inverts."""
    address = _ip(element)
    if address is None or len(address) == 4:
        return address
    if address.startswith(_TEREDO_PREFIX):
        return bytes(byte ^ 0xff for byte in address[12:])
    return address.removeprefix(_NAT64_PREFIX)[:8]


def _uuid(element: bytes) -> bytes | None:
    match = _match_uuid(element)
    return unhexlify((match[1] or match[2]).replace(b"-", b"")) if match else None


def _fold(element: bytes) -> bytes:
    return element.strip(b" \t").lower()


# In the order of their numbers, which go into a life's mark.
FORMS: dict[str, Form] = {
    "none": bytes, "ip": _ip, "ip64": _ip64, "uuid": _uuid, "fold": _fold, "ip64-nat": _ip64,
}
