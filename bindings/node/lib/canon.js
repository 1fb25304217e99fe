// Canonical forms: one string of bytes for all the spellings of an identity.
'use strict';

const { toBinary, toBuffer } = require('./bytes');

/**
 * @typedef {(element: import('./bytes').Argument) => Buffer | null} Form gives null if the element
 * does not parse. Its result is good only until the next call.
 */

// A buffer for each short length, because making one costs as much as the hash.
const scratch = Buffer.alloc(64);
const SHORT = Array.from(scratch, (_, size) => scratch.subarray(0, size));

const OCTET = '(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])';
const IPV4 = new RegExp(`^${OCTET}\\.${OCTET}\\.${OCTET}\\.${OCTET}$`);
const GROUPS = /^(?:[0-9a-f]{1,4}(?::[0-9a-f]{1,4}){0,7})?$/i;
const MAPPED_PREFIX = Buffer.from('00000000000000000000ffff', 'hex');
const NAT64_PREFIX = Buffer.from('0064ff9b0000000000000000', 'hex');
const TEREDO_PREFIX = 0x20010000;
const ADDRESS_MAX = 45;

const DIGITS = '([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32})';
const UUID = new RegExp(`^(?:(?:urn:uuid:)?${DIGITS}|\\{${DIGITS}\\})$`, 'i');

/** @param {import('./bytes').Argument} element */
function verbatim(element) {
  if (typeof element !== 'string') return element;
  if (element.length >= SHORT.length) return Buffer.from(element);
  for (let i = 0; i < element.length; i++) {
    const code = element.charCodeAt(i);
    if (code > 0x7f) return Buffer.from(element);
    scratch[i] = code;
  }
  return SHORT[element.length];
}

/** @param {string} text */
function ipv4(text) {
  const octets = IPV4.exec(text);
  if (!octets) return null;
  for (let i = 0; i < 4; i++) scratch[i] = Number(octets[i + 1]);
  return SHORT[4];
}

/**
 * Node has no inet_pton.
 * @param {string} text
 */
function ipv6(text) {
  const lastGroup = text.lastIndexOf(':') + 1;
  const dotted = ipv4(text.slice(lastGroup))?.toString('hex');
  if (dotted) text = `${text.slice(0, lastGroup)}${dotted.slice(0, 4)}:${dotted.slice(4)}`;

  const halves = text.split('::');
  if (halves.length > 2 || !halves.every((half) => GROUPS.test(half))) return null;
  const [head, tail = []] = halves.map((half) => (half ? half.split(':') : []));
  if (halves.length === 1 ? head.length !== 8 : head.length + tail.length > 7) return null;

  const address = SHORT[16].fill(0);
  head.forEach((group, i) => address.writeUInt16BE(parseInt(group, 16), 2 * i));
  tail.forEach((group, i) => address.writeUInt16BE(parseInt(group, 16), 16 - 2 * (tail.length - i)));
  return address;
}

/**
 * @param {Buffer | null} address
 * @param {Buffer} prefix
 */
function withoutPrefix(address, prefix) {
  const carriesIpv4 = address?.length === 16 && prefix.compare(address, 0, prefix.length) === 0;
  return carriesIpv4 ? address.subarray(prefix.length) : address;
}

/** @param {string} text */
function bareAddress(text) {
  return text.length > ADDRESS_MAX ? null : ipv4(text) ?? withoutPrefix(ipv6(text), MAPPED_PREFIX);
}

/**
 * Takes off a port, then brackets, then a zone, unless the element is an address already.
 * @type {Form}
 */
function ip(element) {
  const text = element.toString();
  return bareAddress(text) ?? bareAddress(text.replace(text.includes('.') ? /:\d{1,5}$/ : /(?<=\]):\d{1,5}$/, '')
    .replace(/^\[([^]*)\]$/, '$1').replace(/%[\w.-]+$/, ''));
}

/**
 * A NAT64 or Teredo client is the IPv4 address at the end, which Teredo inverts.
 * @type {Form}
 */
function ip64(element) {
  const address = withoutPrefix(ip(element), NAT64_PREFIX);
  if (address?.length !== 16) return address;
  if (address.readUInt32BE() !== TEREDO_PREFIX) return address.subarray(0, 8);
  return Buffer.from(address.subarray(12).map((byte) => ~byte));
}

/** @type {Form} */
function uuid(element) {
  const match = UUID.exec(element.toString());
  return match && Buffer.from((match[1] ?? match[2]).replaceAll('-', ''), 'hex');
}

/**
 * Neither trim() nor toLowerCase() will do alone, because both go beyond ASCII.
 * @type {Form}
 */
function fold(element) {
  const trimmed = toBinary(element).replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, '');
  return toBuffer(trimmed.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()));
}

/** @type {Map<string, Form>} in the order of their numbers, which go into a life's mark */
const FORMS = new Map([
  ['none', verbatim],
  ['ip', ip],
  ['ip64', ip64],
  ['uuid', uuid],
  ['fold', fold],
  ['ip64-nat', ip64],
]);

module.exports = { FORMS, verbatim };
