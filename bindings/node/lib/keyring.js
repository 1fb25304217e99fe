// Reads a policy file and the master keys that it lists.
'use strict';

const { closeSync, openSync, readSync } = require('node:fs');
const { dirname, isAbsolute, sep } = require('node:path');
const { fileURLToPath } = require('node:url');
const { PolicyError } = require('./errors');
const { FILE_MAX } = require('./json');
const { PLAIN, parsePolicy } = require('./parse');
const { MasterKey } = require('./tokens');

/** @typedef {MasterKey | null} Master null is plain */

/**
 * Reads one byte more than a policy may have, however large the file is.
 * @param {string} path
 */
function readStart(path) {
  const data = Buffer.alloc(FILE_MAX + 1), file = openSync(path, 'r');
  try {
    let size = 0;
    for (let got; (got = readSync(file, data, size, data.length - size, null)) > 0;) size += got;
    return data.subarray(0, size);
  } finally {
    closeSync(file);
  }
}

/**
 * @template T
 * @param {string} source what an error names
 * @param {() => T} read
 */
function naming(source, read) {
  if (source.includes('hllguard-key-v')) {
    throw new PolicyError("a key was given in place of a file's path; give it as keyText");
  }
  try {
    return read();
  } catch (error) {
    throw new PolicyError(`${source}: ${error instanceof Error ? error.message : error}`);
  }
}

/** New keys begin under `current`, and new bridges under `bridging[0]`, if there is one. */
class Keyring {
  /** @type {Map<Master, string>} each master once, with where it came from */
  #sources = new Map();

  /**
   * @param {string | URL} file
   * @param {import('../index.d.ts').Options} options
   */
  constructor(file, { keyFile, keyText, ...unknown }) {
    const path = typeof file === 'string' ? file : fileURLToPath(file);
    const policy = naming(path, () => parsePolicy(readStart(path)));
    const fresh = policy.counters.findIndex((counter) => counter.fresh);
    if (fresh >= 0) {
      throw new PolicyError(`${path}: counters[${fresh}].fresh: in version 1 only the server module can do ` +
        'this; write "hllguard_policy": 2, where every counter without a scope is fresh');
    }
    if (Object.keys(unknown).length > 0 || (keyFile !== undefined && keyText !== undefined)) {
      throw new PolicyError('give keyFile or keyText, and no other option');
    }
    /** @type {(source: string, text?: string | Uint8Array) => Master} */
    const read = (source, text) => this.#enlist(naming(source, () => new MasterKey(text ?? readStart(source))), source);
    /** @type {(name: string) => Master} */
    const readListed = (name) => (name === PLAIN && policy.version > 1
      ? this.#enlist(null, name) : read(isAbsolute(name) ? name : dirname(path) + sep + name));

    if (keyText !== undefined) this.current = read('keyText', keyText ?? '');
    else if (keyFile !== undefined) this.current = read(keyFile);
    else if (policy.keyFile) this.current = readListed(policy.keyFile);
    else throw new PolicyError(`${path}: key_file: missing; add it, or give protect the key`);
    this.bridging = policy.previous.map(readListed).slice(0, 1).filter((master) => master !== this.current);
    if (policy.next) readListed(policy.next);
    this.policy = policy;
    this.keys = [...this.#sources.keys()].filter((master) => master !== null);
    this.hasSeveral = this.#sources.size > 1;
  }

  /**
   * @param {Master} master
   * @param {string} source
   */
  #enlist(master, source) {
    for (const [other, otherSource] of this.#sources) {
      if (other?.fingerprint === master?.fingerprint) return other;
      if (other?.colour !== master?.colour) continue;
      throw new PolicyError(`marks could not tell the master keys ${otherSource} and ${source} apart; make ` +
        'the newer one with hllguard keygen -o FILE --next POLICY, before the policy names it');
    }
    this.#sources.set(master, source);
    return master;
  }

  /** Two keyrings feed every key alike if this is deeply equal. */
  summary() {
    return [this.policy.version, this.policy.counters,
      [[...this.#sources.keys()], this.bridging].map((masters) => masters.map((master) => master?.fingerprint))];
  }
}

module.exports = { Keyring };
