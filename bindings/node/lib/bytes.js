// Names and patterns may be any bytes. Inside the package they are "binary" strings, with one
// character for each byte, so that regular expressions and maps work on them.
'use strict';

/** @typedef {string | Buffer} Argument what a client sends: text, as UTF-8, or bytes */

// Looking bytes up here is quicker than asking native code to spell them.
const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

/** @param {string | Uint8Array} value */
function toBinary(value) {
  const isAscii = typeof value === 'string' && Buffer.byteLength(value) === value.length;
  return isAscii ? value : Buffer.from(value).toString('latin1');
}

/** @param {string} binary */
function toBuffer(binary) {
  return Buffer.from(binary, 'latin1');
}

/**
 * Clients write text faster than bytes.
 * @param {string} binary
 * @returns {Argument}
 */
function toArgument(binary) {
  return Buffer.byteLength(binary) === binary.length ? binary : toBuffer(binary);
}

/**
 * Outsiders choose key names, so a message shows them in printable ASCII.
 * @param {string} binary
 */
function printable(binary) {
  return binary.replace(/[^ -~]/g, (byte) => `\\x${toBuffer(byte).toString('hex')}`);
}

/** @param {string} binary */
function quoted(binary) {
  return `"${printable(binary.slice(0, 200))}${binary.length > 200 ? '...' : ''}"`;
}

module.exports = { HEX, printable, quoted, toArgument, toBinary, toBuffer };
