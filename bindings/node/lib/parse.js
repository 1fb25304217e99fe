// From the bytes of a policy file to a checked policy.
'use strict';

const { printable, toBinary } = require('./bytes');
const { FORMS } = require('./canon');
const { check } = require('./check');
const { PolicyError } = require('./errors');
const { readJson } = require('./json');
const { COMPANIONS } = require('./match');
const { Pattern } = require('./pattern');

const COUNTERS_MAX = 256;
const PREVIOUS_MAX = 4;
const SECONDS_MAX = 2147483647;
const PLAIN = 'plain'; // in place of a key file
const EXAMPLE = '"name:<site>:<day>"';

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
function isObject(value) {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A JSON object, and its place in the file, such as "counters[2].archive." */
class Section {
  /**
   * @param {unknown} value
   * @param {string} place
   * @param {string} allowed
   */
  constructor(value, place, allowed) {
    if (!isObject(value)) {
      throw new PolicyError(`${place.slice(0, -1)}: write it as an object, with fields from: ${allowed}`);
    }
    this.fields = value;
    this.place = place;
    const unknown = Object.keys(value).find((field) => !allowed.split(', ').includes(field));
    if (unknown !== undefined) {
      throw this.error(printable(toBinary(unknown).slice(0, 64)), `unknown field; use one of: ${allowed}`);
    }
  }

  /**
   * @param {string} field
   * @param {string} problem
   */
  error(field, problem) {
    return new PolicyError(`${this.place}${field}: ${problem}`);
  }

  /** @param {string} field */
  has(field) {
    return Object.hasOwn(this.fields, field);
  }

  /**
   * @param {string} field
   * @param {Pattern | null} keys
   */
  pattern(field, keys) {
    const text = this.fields[field];
    if (!this.has(field)) throw this.error(field, `missing; add a pattern such as ${EXAMPLE}`);
    if (typeof text !== 'string') throw this.error(field, `write it as a string, such as ${EXAMPLE}`);
    try {
      return new Pattern(toBinary(text), keys);
    } catch (problem) {
      throw problem instanceof PolicyError ? this.error(field, problem.message) : problem;
    }
  }

  /**
   * @param {string} nameField
   * @param {Pattern | null} keys
   * @returns {import('./match').Role}
   */
  role(nameField, keys) {
    const name = this.pattern(nameField, keys);
    const scope = this.has('scope') ? this.pattern('scope', keys ?? name) : name;
    return { name, scope, hasScope: this.has('scope'), expire: this.seconds('expire') };
  }

  /** @param {string} field */
  seconds(field) {
    const value = this.fields[field];
    if (!this.has(field)) return 0;
    if (typeof value === 'number' && Number.isInteger(value) && value >= 1 && value <= SECONDS_MAX) return value;
    throw this.error(field, `write a whole number of seconds from 1 to ${SECONDS_MAX}, without quotes`);
  }

  /**
   * @param {string} field
   * @param {unknown} value
   */
  path(field, value) {
    if (typeof value === 'string' && value !== '' && !value.includes('hllguard-key-v1 ')) return value;
    throw this.error(field, 'write the path of a key file, such as "master.key", and never the key itself');
  }
}

/**
 * @param {unknown} value
 * @param {string} place
 * @param {number} version
 * @returns {import('./match').Counter}
 */
function readCounter(value, place, version) {
  if (version > 1 && isObject(value) && Object.hasOwn(value, 'fresh')) {
    throw new PolicyError(`${place}fresh: remove it; in version 2 every counter without a scope is fresh`);
  }
  const counter = new Section(value, place, version === 1
    ? 'keys, scope, canon, archive, witness, events, fresh' : 'keys, scope, window, canon, archive, witness, events');
  const own = counter.role('keys', null), roles = new Map([['counter', own]]);
  const { canon = 'none', fresh = false } = counter.fields;
  if (typeof canon !== 'string' || !FORMS.has(canon)) {
    throw counter.error('canon', `use one of: "${[...FORMS.keys()].join('", "')}"`);
  }
  for (const role of COMPANIONS.filter((each) => counter.has(each))) {
    const companion = new Section(counter.fields[role], `${place}${role}.`, 'key, scope, expire');
    if (role === 'archive' && !companion.has('scope')) {
      throw companion.error('scope', 'missing, so no two archives could merge; add one that leaves ' +
        'out the placeholder that unions span, such as the day');
    }
    roles.set(role, companion.role('key', own.name));
  }
  if (counter.has('events')) {
    roles.set('events', { name: counter.pattern('events', own.name), scope: null, hasScope: false, expire: 0 });
  }
  if (typeof fresh !== 'boolean') throw counter.error('fresh', 'write true or false, without quotes');
  const window = counter.seconds('window');
  if (version > 1 && !window && (own.hasScope || roles.has('archive'))) {
    throw counter.error('window', 'missing; with a scope or an archive, say how many seconds back the ' +
      'unions reach, such as 604800 for a week');
  }
  return { roles, canon, fresh, window };
}

/** @param {unknown} document */
function readVersion(document) {
  const version = isObject(document) ? document.hllguard_policy : null;
  if (version === 1 || version === 2) return version;
  throw new PolicyError(typeof version === 'number' && version > 2
    ? 'hllguard_policy: this release reads only versions 1 and 2; upgrade hllguard'
    : 'hllguard_policy: a policy is an object with this field; start it with {"hllguard_policy": 2,');
}

/** @param {Buffer} data */
function parsePolicy(data) {
  const document = readJson(data), version = readVersion(document);
  const top = new Section(document, '', version === 1
    ? 'hllguard_policy, key_file, counters' : 'hllguard_policy, key_file, previous, next, counters');
  const [keyFile, next] = ['key_file', 'next'].map(
    (field) => (top.has(field) ? top.path(field, top.fields[field]) : null));
  const { previous: listed = version > 1 ? [PLAIN] : [], counters: values } = top.fields;
  if (!Array.isArray(listed) || listed.length > PREVIOUS_MAX) {
    throw top.error('previous', `write a list of at most ${PREVIOUS_MAX} entries, such as ["old.key", "plain"]`);
  }
  const previous = listed.map((value) => top.path('previous', value));
  if (!Array.isArray(values) || values.length === 0 || values.length > COUNTERS_MAX) {
    throw top.error('counters',
      `write a list of 1 to ${COUNTERS_MAX} counters, such as [{"keys": "visitors:<day>"}]`);
  }
  const counters = values.map((value, index) => readCounter(value, `counters[${index}].`, version));
  check(counters, version);
  return { version, counters, keyFile, previous, next };
}

module.exports = { PLAIN, parsePolicy };
