// Key files, scopes and tokens, version 1. The project's docs/formats.md specifies them.
'use strict';

const { createHmac, createSecretKey } = require('node:crypto');
const { HEX, quoted, toBinary, toBuffer } = require('./bytes');
const { FORMS } = require('./canon');

/** @typedef {(form: Buffer) => string} Tokeniser from a canonical form to its token */

function loadSodium() {
  try {
    return require('sodium-native');
  } catch (cause) {
    throw new Error('hllguard cannot load sodium-native. npm leaves it out when it links a folder, ' +
      'so run `npm pack FOLDER` and install the .tgz that it makes', { cause });
  }
}

const sodium = loadSodium();
// Making a buffer that native code can read costs more than the hash, so these two are used again.
const tag = Buffer.alloc(8), shortKey = Buffer.alloc(16);

/** A key file's contents. No error quotes them. */
class MasterKey {
  #prf;
  #secret;

  /** @param {string | Uint8Array} text */
  constructor(text) {
    let found = null;
    for (const [index, whole] of toBinary(text).replace(/^\xef\xbb\xbf/, '').split('\n').entries()) {
      const line = whole.replace(/(?<![ \t\r])[ \t\r]+$/, '');
      if (line === '' || line.startsWith('#')) continue;
      if (!found && /^hllguard-key-v[2-9]/.test(line)) {
        throw new RangeError(`line ${index + 1}: the key is of a later version; upgrade hllguard`);
      }
      if (found || !(found = /^hllguard-key-v1 (siphash24|hmac-sha256) ([0-9a-fA-F]{64})$/.exec(line))) {
        throw new RangeError(`line ${index + 1}: a key file has one line, from \`hllguard keygen\`, ` +
          'and comments that start with #');
      }
    }
    if (!found) throw new RangeError('there is no key line; make a key file with `hllguard keygen`');
    this.#prf = found[1];
    this.#secret = createSecretKey(found[2], 'hex');
    // These numbers are public, and name the key in a life's mark.
    this.fingerprint = this.keyId('none', 'hllguard-module');
    this.multiplier = parseInt(this.fingerprint.slice(0, 8), 16);
    this.addend = parseInt(this.fingerprint.slice(8), 16);
    this.colour = this.addend % 4;
  }

  /**
   * @param {number} formNumber
   * @param {number} life
   */
  lifeMark(formNumber, life) {
    const check = (((this.multiplier * life + this.addend) >>> 27) + formNumber) % 32;
    return 1 << 23 | this.colour << 21 | check << 16 | life;
  }

  /**
   * @param {string} purpose
   * @param {string} canon
   * @param {string} scope binary, as is the result
   */
  #derive(purpose, canon, scope) {
    const label = ['hllguard-v1', this.#prf, canon, purpose, scope].join('\0');
    return createHmac('sha256', this.#secret).update(label, 'latin1').digest('binary');
  }

  /**
   * @param {string} canon
   * @param {string} scope binary
   */
  keyId(canon, scope) {
    return toBuffer(this.#derive('id', canon, scope)).toString('hex', 0, 8);
  }

  /**
   * @param {string} canon
   * @param {string} scope binary
   * @returns {Tokeniser}
   */
  tokeniser(canon, scope) {
    const subkey = this.#derive('token', canon, scope);
    if (this.#prf === 'hmac-sha256') {
      const secret = createSecretKey(subkey, 'latin1');
      return (form) => createHmac('sha256', secret).update(form).digest('hex').slice(0, 16);
    }
    return (form) => {
      for (let i = 0; i < shortKey.length; i++) shortKey[i] = subkey.charCodeAt(i);
      sodium.crypto_shorthash(tag, form, shortKey); // SipHash-2-4
      let token = '';
      for (let i = 0; i < tag.length; i++) token += HEX[tag[i]];
      return token;
    };
  }
}

/** @param {unknown} element */
function encode(element) {
  if (typeof element === 'string') return element;
  if (element instanceof Uint8Array) return Buffer.from(element);
  if (typeof element !== 'number' && typeof element !== 'bigint') {
    throw new TypeError('an element is a string, a Buffer or a number');
  }
  return String(Number.isInteger(element) ? BigInt(element) : element);
}

class Scope {
  #canon;
  #canonical;
  #tokenise;

  /**
   * @param {string | Uint8Array} keyText
   * @param {string | Uint8Array} name
   * @param {string} [canon]
   */
  constructor(keyText, name, canon = 'none') {
    const canonical = FORMS.get(canon);
    if (!name?.length) throw new RangeError("a scope's name cannot be empty");
    if (!canonical) throw new RangeError(`canon is one of: ${[...FORMS.keys()].join(', ')}`);
    const key = new MasterKey(keyText);
    this.keyId = key.keyId(canon, toBinary(name));
    this.#canon = canon;
    this.#canonical = canonical;
    this.#tokenise = key.tokeniser(canon, toBinary(name));
  }

  /** @param {string | Uint8Array | number | bigint} element */
  token(element) {
    const encoded = encode(element);
    const form = this.#canonical(encoded);
    if (!form) throw new RangeError(`${quoted(toBinary(encoded))} does not parse under ${this.#canon}`);
    return this.#tokenise(form);
  }
}

module.exports = { MasterKey, Scope };
