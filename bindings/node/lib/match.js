// What a policy says of one key. The project's docs/policy.md is the reference.
'use strict';

/** @typedef {import('./pattern').Pattern} Pattern */
/**
 * @typedef {object} Role
 * @property {Pattern} name
 * @property {Pattern | null} scope events have none
 * @property {boolean} hasScope otherwise its scope is its name, and version 2 begins a life
 * @property {number} expire
 */
/**
 * @typedef {object} Counter
 * @property {Map<string, Role>} roles "counter", then any of "archive", "witness" and "events"
 * @property {string} canon
 * @property {boolean} fresh
 * @property {number} window
 */
/** @typedef {{version: number, counters: Counter[]}} Policy */

const COMPANIONS = ['archive', 'witness'];
const OWN_PREFIX = 'hllguard:'; // a companion that is named so comes before any counter
const BRIDGE_PREFIX = `${OWN_PREFIX}bridge`;

class Match {
  /**
   * @param {string} kind a role, "near-miss", "blocked", "bridge" or "uncovered"
   * @param {string} key binary
   * @param {Counter | null} counter
   * @param {import('./pattern').Values | null} values
   */
  constructor(kind, key, counter, values) {
    this.kind = kind;
    this.key = key;
    this.counter = counter;
    this.values = values;
    this.ownRole = kind === 'near-miss' ? 'counter' : kind;
  }

  /** @param {string} role */
  hasScope(role) {
    return Boolean(this.values && this.counter?.roles.get(role)?.hasScope);
  }

  /**
   * Gives the name or the scope of the key that has `role` beside this one. It is null if there is
   * no such key, or this name does not determine it.
   * @param {string} role
   * @param {'name' | 'scope'} part
   */
  expand(role, part) {
    if (this.kind === 'near-miss' && role === 'counter') return this.key;
    const { values } = this, pattern = this.counter?.roles.get(role)?.[part];
    return values && pattern?.names.every((name) => values.has(name)) ? pattern.expand(values) : null;
  }
}

/**
 * @param {Counter[]} counters
 * @param {string} role
 * @param {string} key
 */
function matchRole(counters, role, key) {
  for (const counter of counters) {
    const values = counter.roles.get(role)?.name.match(key);
    if (values) return new Match(role, key, counter, values);
  }
  return null;
}

/**
 * @param {Counter[]} counters
 * @param {string} key
 */
function matchCompanion(counters, key) {
  return matchRole(counters, 'archive', key) ?? matchRole(counters, 'witness', key);
}

/**
 * @param {Policy} policy
 * @param {string} key
 */
function matchNearMiss({ version, counters }, key) {
  const counter = counters.find(({ roles }) => roles.get('counter')?.name.matchesLoosely(key));
  if (!counter) return null;
  const blocked = version === 1 && (key === '' ||
    counters.some(({ roles }) => [...roles.values()].some(({ scope }) => scope?.match(key))));
  return new Match(blocked ? 'blocked' : 'near-miss', key, counter, null);
}

/**
 * @param {Policy} policy
 * @param {string} key binary
 */
function matchKey(policy, key) {
  const { counters } = policy;
  if (key.startsWith(BRIDGE_PREFIX)) return new Match('bridge', key, null, null);
  // No counter can match any other companion, so those are tried later, which is quicker.
  const own = key.startsWith(OWN_PREFIX) ? matchCompanion(counters, key) : null;
  // Events come after near misses: a name that could be either must not be left unkeyed.
  return own ?? matchRole(counters, 'counter', key) ?? matchNearMiss(policy, key) ?? matchCompanion(counters, key) ??
    matchRole(counters, 'events', key) ?? new Match('uncovered', key, null, null);
}

module.exports = { BRIDGE_PREFIX, COMPANIONS, OWN_PREFIX, Match, matchKey };
