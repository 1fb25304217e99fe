// hllguard's version 1 tokens in Node.
//
//     node tokens.js KEYFILE SCOPE CANON [URL REDISKEY] < elements
//
// Prints a token a line or, given a server, adds them with PFADD (package: redis). Node has no
// SipHash, so make the key with: hllguard keygen --prf hmac-sha256
'use strict';

const { createHmac } = require('crypto');
const { readFileSync } = require('fs');
const { isIPv4, isIPv6 } = require('net');

const UUID = '([0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})';

/**
 * @param {string} text a valid IPv6 address
 * @returns {Buffer} its 16 bytes, or 4 if it is IPv4-mapped
 */
function ipv6Bytes(text) {
  const hexOnly = new URL(`http://[${text}]`).hostname.slice(1, -1);
  const [head, tail = []] = hexOnly.split('::').map((part) => part.split(':').filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill('0'), ...tail];
  const hex = groups.map((group) => group.padStart(4, '0')).join('');
  return Buffer.from(hex.replace(/^0{20}ffff/, ''), 'hex');
}

/**
 * @param {string} canon
 * @param {Buffer} element
 * @returns {Buffer} its canonical form; throws if it does not parse
 */
function canonical(canon, element) {
  if (canon === 'none') return element;
  const text = element.toString('latin1').replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  if (canon === 'fold') return Buffer.from(text.replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, ''), 'latin1');
  const uuid = canon === 'uuid' && text.match(`^(?:(?:urn:uuid:)?${UUID}|\\{${UUID}\\})$`);
  if (uuid) return Buffer.from((uuid[1] || uuid[2]).replace(/-/g, ''), 'hex');
  if (canon === 'ip' || canon === 'ip64') {
    if (isIPv4(text)) return Buffer.from(text.split('.').map(Number));
    if (isIPv6(text)) return ipv6Bytes(text).subarray(0, canon === 'ip64' ? 8 : 16);
  }
  throw new Error(`${JSON.stringify(text)} does not parse under ${canon}`);
}

/**
 * Derives the secret of one counter and period. Call it once, and keep the result.
 * @param {string} keyFile
 * @param {string} name
 * @param {string} canon
 * @returns {function(Buffer): string} from an element to its token
 */
function openScope(keyFile, name, canon) {
  const key = readFileSync(keyFile, 'utf8').match(/^\ufeff?hllguard-key-v1 hmac-sha256 ([0-9a-fA-F]{64})\s*$/m);
  if (!key || !name) throw new Error('a scope and a key from `keygen --prf hmac-sha256` are needed');
  const label = ['hllguard-v1', 'hmac-sha256', canon, 'token', name].join('\0');
  const subkey = createHmac('sha256', Buffer.from(key[1], 'hex')).update(label).digest();
  return (element) => createHmac('sha256', subkey).update(canonical(canon, element)).digest('hex').slice(0, 16);
}

/**
 * @param {string[]} words the command line
 * @returns {Promise<void>}
 */
async function main(words) {
  const [keyFile, name, canon, url, redisKey] = words;
  const token = openScope(keyFile, name, canon);
  const lines = readFileSync(0, 'latin1').split(/\r?\n/).filter(Boolean);
  const tokens = lines.map((line) => token(Buffer.from(line, 'latin1')));
  if (!url) return tokens.forEach((each) => console.log(each));

  const server = require('redis').createClient({ url });
  await server.connect();
  await Promise.all(tokens.map((each) => server.pfAdd(redisKey, each)));
  await server.quit();
}

module.exports = { openScope };
if (require.main === module) main(process.argv.slice(2));
