// The refusal of unsafe policies. Outsiders choose the values in key names, so each rule is decided
// over all possible names.
'use strict';

const { printable } = require('./bytes');
const { PolicyError } = require('./errors');
const { OWN_PREFIX } = require('./match');
const { OverlapSearch } = require('./overlap');

/** @typedef {import('./pattern').Pattern} Pattern */
/** @typedef {import('./match').Counter} Counter */
/** @typedef {import('./match').Role & {counter: string, role: string}} Place a counter's role */

const STEPS_MAX = 10_000_000;
// Braces are a real hash tag unless they are empty, follow an earlier pair, or hold such a word.
const VARIABLE_WORDS = 'day|date|hour|minute|week|month|year|time|timestamp|epoch|today|period|site|host|tenant|id|' +
  '[ymdh_.-]*yy[ymdh_.-]*';
const TEMPLATE = new RegExp(`[$#][{][^<>{}]*[}]|[{](([a-z0-9]*[_.])*(${VARIABLE_WORDS}))?[}]|[}][^{]*[{][a-z_]+[}]|` +
  '%[ymhsjuvwg]|%[df](?![0-9a-f])', 'i');

/** @type {Record<string, string>} */
const NAME_FIELDS = { counter: 'keys', archive: 'archive.key', witness: 'witness.key', events: 'events' };
/** @type {Record<string, string>} */
const SCOPE_FIELDS = { counter: 'scope', archive: 'archive.scope', witness: 'witness.scope' };

/**
 * @param {Place} earlier
 * @param {Place} later
 * @param {OverlapSearch} search
 */
function checkNames(earlier, later, search) {
  if (earlier.role === 'counter' && later.role === 'counter') {
    if (!earlier.name.covers(later.name)) return;
    throw new PolicyError(`${later.counter}.keys: ${earlier.counter} matches all of these keys ` +
      'first; move this counter above it, or remove one of them');
  }
  if (earlier.role === 'events' && later.role === 'events') return;

  const [companion, other] = later.role === 'counter' ? [earlier, later] : [later, earlier];
  // The application also reads and deletes its near misses, so none may be a hidden sketch.
  const loose = other.role === 'counter' && companion.role !== 'events';
  // Otherwise a counter that starts with a placeholder would leave no name for a companion.
  const yields = loose && !other.name.text.startsWith(OWN_PREFIX);
  if (yields && companion.name.text.startsWith(OWN_PREFIX)) return;
  const example = search.find(other.name, companion.name, loose);
  if (example === null) return;
  const reason = loose ? ", since an outsider's value may be empty or hold a ':'" : '';
  const cure = yields ? `, or start the companion's with "${OWN_PREFIX}"` : '';
  throw new PolicyError(`${companion.counter}.${NAME_FIELDS[companion.role]}: ` +
    `${other.counter}.${NAME_FIELDS[other.role]} can lead to the same key${reason}; ` +
    `give each a first or last word of its own${cure}. Both can give "${printable(example)}"`);
}

/**
 * @param {Place} earlier
 * @param {Place} later
 * @param {OverlapSearch} search
 */
function checkScopes(earlier, later, search) {
  if (!earlier.scope || !later.scope) return;
  const defaults = [earlier.scope.equals(earlier.name), later.scope.equals(later.name)];
  // A name is only one key, whichever counter takes it.
  if (defaults.every(Boolean)) return;
  // Counters share a scope on purpose, for unions across them; so do archives, and witnesses.
  const mayShare = earlier.role === later.role && (later.role !== 'counter' || (earlier.hasScope && later.hasScope));
  if (mayShare && earlier.scope.equals(later.scope)) return;

  const example = search.find(earlier.scope, later.scope, false);
  if (example === null) return;
  const note = defaults.some(Boolean) ? " (a scope is by default its key's name)" : '';
  const sharing = mayShare ? ', or write the two alike to share it' : '';
  throw new PolicyError(`${later.counter}.${SCOPE_FIELDS[later.role]}: it can equal ` +
    `${earlier.counter}.${SCOPE_FIELDS[earlier.role]}${note}, so what an outsider learns from one ` +
    `key would work on the other; start each scope with a word of its own${sharing}. ` +
    `Both can be "${printable(example)}"`);
}

/**
 * Finds a placeholder that `first` has and `second` lacks. A missing pattern lacks nothing.
 * @param {Pattern | null | undefined} first
 * @param {Pattern | null | undefined} second
 */
function onlyIn(first, second) {
  return second && first?.names.find((name) => !second.names.includes(name));
}

/**
 * @param {Counter} counter
 * @param {string} place
 */
function checkCounter({ roles, fresh }, place) {
  const own = roles.get('counter'), archive = roles.get('archive'), witness = roles.get('witness');
  if (fresh && onlyIn(own?.name, own?.scope)) {
    throw new PolicyError(`${place}.scope: fresh keys never merge, so they cannot share a scope; ` +
      'remove "scope", and use an archive for unions');
  }
  if (fresh && witness) {
    throw new PolicyError(`${place}.witness: it would outlive each emptying of a fresh key, and ` +
      'then disagree with it; remove the witness');
  }
  for (const [name, field, problem] of [
    [onlyIn(archive?.scope, archive?.name), 'archive.scope',
      "is not in the archive's key, which would get tokens of several scopes and count people " +
      'twice; remove it from the scope, or add it to the key'],
    [onlyIn(own?.name, witness?.name), 'witness.key',
      'is missing, so several keys would have one witness, which could check none; add it'],
    [onlyIn(witness?.scope, own?.scope), 'witness.scope',
      "is not in the counter's scope, so a union of keys could not be checked against a union of " +
      'witnesses; give the witness a "scope" without it'],
  ]) {
    if (name) throw new PolicyError(`${place}.${field}: <${name}> ${problem}`);
  }
}

/** @param {Counter[]} counters */
function checkTemplates(counters) {
  for (const [index, { roles }] of counters.entries()) {
    const text = roles.get('counter')?.name.text ?? '';
    if (!TEMPLATE.test(text)) continue;
    throw new PolicyError(`counters[${index}].keys: "${printable(text)}" would match only that very text; ` +
      'write each part that varies as <name>, as in visitors:<day>, and a hash tag as {<name>}');
  }
}

/**
 * @param {Counter[]} counters
 * @param {number} version
 */
function check(counters, version) {
  if (version > 1) checkTemplates(counters);
  // Version 2 begins no key under its own name.
  const places = counters.flatMap(({ roles }, index) => [...roles].map(([role, patterns]) => ({
    ...patterns, counter: `counters[${index}]`, role, scope: patterns.hasScope || version === 1 ? patterns.scope : null,
  })));
  const search = new OverlapSearch();
  for (const [number, later] of places.entries()) {
    for (const earlier of places.slice(0, number)) {
      checkNames(earlier, later, search);
      checkScopes(earlier, later, search);
      if (search.steps <= STEPS_MAX) continue;
      throw new PolicyError('counters: the patterns are too many and too alike to be checked; start ' +
        'or end each with a word of its own');
    }
  }
  counters.forEach((counter, index) => checkCounter(counter, `counters[${index}]`));
}

module.exports = { check };
