// The arguments of the two Lua scripts. The comments that open add.lua and union.lua define them.
'use strict';

const { createHash, randomFillSync } = require('node:crypto');
const { readFileSync } = require('node:fs');
const { HEX, toArgument } = require('./bytes');
const { FORMS } = require('./canon');
const { BRIDGE_PREFIX } = require('./match');

/** @typedef {import('./bytes').Argument} Argument */
/** @typedef {import('./keyring').Master} Master */
/** @typedef {import('./match').Match} Match */
/** @typedef {import('./tokens').Tokeniser} Tokeniser */
/** @typedef {{text: string, sha: string}} Script */

const LIFE_SCOPE = '<life>';
const TAG = /^[^{]*\{([^}]+)\}/;
// Outsiders choose key names, so a cache bounds both the number that it keeps and their size.
const CACHED_MAX = 4096;
const CACHED_NAME_MAX = 1024;

/** @param {string} name */
function readScript(name) {
  const text = readFileSync(require.resolve(name), 'latin1').replace(/^ *(--.*\n)?/gm, '');
  return { text, sha: createHash('sha1').update(text).digest('hex') };
}

const ADD = readScript('./add.lua'), UNION = readScript('./union.lua');

/**
 * @template T
 * @param {Map<string, T>} cache
 * @param {string} name
 * @param {T} value
 */
function remember(cache, name, value) {
  if (cache.size >= CACHED_MAX) cache.clear();
  if (name.length <= CACHED_NAME_MAX) cache.set(name, value);
  return value;
}

/**
 * A cluster hashes what lies between the first '{' and the next '}', or else the whole name.
 * @param {string} key
 */
function hashTag(key) {
  return TAG.exec(key)?.[1] ?? key;
}

/** @param {number} mark */
function spell(mark) {
  return HEX[mark >> 16] + HEX[mark >> 8 & 255] + HEX[mark & 255];
}

// Random lives, drawn in bulk.
const lives = new Uint16Array(1024);
let livesLeft = 0;

function newLife() {
  if (livesLeft === 0) livesLeft = randomFillSync(lives).length;
  return lives[--livesLeft];
}

/** One call of the add script, for any elements. */
class Adder {
  /** @type {Argument[]} */
  keys = [];
  /** @type {(string | (() => string))[]} a function, if the plan needs a new life each time */
  plans = [];
  /** @type {(Tokeniser | null)[]} */
  #columns = [];

  /**
   * Returns the number of the column of those tokens, or of the identifiers for null.
   * @param {Tokeniser | null} tokenise
   */
  column(tokenise) {
    return this.#columns.indexOf(tokenise) + 1 || this.#columns.push(tokenise);
  }

  /**
   * @param {Argument[]} elements
   * @param {(element: Argument) => Buffer} canonical
   * @param {boolean} report
   */
  words(elements, canonical, report) {
    const { keys, plans } = this, columns = this.#columns, size = elements.length;
    const first = 2 * keys.length + 2, needsForms = columns.length > 1 || columns[0] !== null;
    /** @type {Argument[]} */
    const words = new Array(first + columns.length * size);
    words[0] = String(keys.length);
    for (let i = 0; i < keys.length; i++) {
      const plan = plans[i];
      words[1 + i] = keys[i];
      words[1 + keys.length + i] = (typeof plan === 'string' ? plan : plan()) + (report && i === 0 ? ' report' : '');
    }
    words[first - 1] = String(size);
    for (let i = 0; i < size; i++) {
      const form = needsForms ? canonical(elements[i]) : null;
      for (let j = 0; j < columns.length; j++) words[first + j * size + i] = (form && columns[j]?.(form)) ?? elements[i];
    }
    return words;
  }
}

class Planner {
  #keyring;
  #isCluster;
  #isFirstVersion;
  /** @type {Map<string, {marks: string[], tokenise: Tokeniser}>} */
  #scopes = new Map();

  /**
   * @param {import('./keyring').Keyring} keyring
   * @param {boolean} isCluster
   */
  constructor(keyring, isCluster) {
    this.#keyring = keyring;
    this.#isCluster = isCluster;
    this.#isFirstVersion = keyring.policy.version === 1;
  }

  /**
   * Returns the scope's mark as versions 1 and 2 spell it, and its tokeniser.
   * @param {NonNullable<Master>} master
   * @param {string} canon
   * @param {string} scope
   */
  #scope(master, canon, scope) {
    const name = `${master.colour} ${canon} ${scope}`, known = this.#scopes.get(name);
    if (known) return known;
    const mark = parseInt(master.keyId(canon, scope).slice(0, 6), 16) || 1;
    return remember(this.#scopes, name,
      { marks: [spell(mark), spell(mark % (1 << 23) || 1)], tokenise: master.tokeniser(canon, scope) });
  }

  /**
   * @param {string} key
   * @param {string} other
   */
  #areTogether(key, other) {
    return !this.#isCluster || hashTag(key) === hashTag(other);
  }

  /**
   * Returns the mark that a sketch which does not begin a life gets under that master.
   * @param {Master} master
   * @param {Match} match
   * @param {string} role
   */
  #birth(master, match, role) {
    const scope = match.expand(role, 'scope');
    if (!master || !scope || !match.counter) return '000000';
    return this.#scope(master, match.counter.canon, scope).marks[this.#isFirstVersion ? 0 : 1];
  }

  /**
   * Returns the name and the plan of a sketch's bridge, if it can have one.
   * @param {Match} match
   * @param {string} role
   * @param {string} key
   */
  #bridge(match, role, key, merging = false) {
    if (this.#isFirstVersion || role === 'witness' || !match.hasScope(role)) return null;
    const name = BRIDGE_PREFIX + (TAG.test(key) ? `:${key}#` : `{${key}}#`);
    const { bridging, current, hasSeveral } = this.#keyring;
    if (!this.#areTogether(key, name)) return null;
    // A writer that makes no bridges yet may merge keys that another has begun under `next`.
    const masters = merging && hasSeveral && bridging.length === 0 ? [current] : bridging;
    const birth = masters.length > 0 ? this.#birth(masters[0], match, role) : 'none';
    return { key: toArgument(name), plan: `bridge ${hasSeveral ? match.counter?.window : 0} ${birth}` };
  }

  /**
   * @param {Adder} adder
   * @param {string} canon
   * @param {string | null} scope
   */
  #feeds(adder, canon, scope) {
    let feeds = this.#isFirstVersion ? '' : ` plain=${adder.column(null)}`;
    for (const master of this.#keyring.keys) {
      if (scope) {
        const { marks, tokenise } = this.#scope(master, canon, scope), column = adder.column(tokenise);
        for (const mark of new Set(this.#isFirstVersion ? [...marks, '000000'] : marks)) feeds += ` ${mark}=${column}`;
      }
      feeds += ` life:${master.colour}:${master.multiplier}:${master.addend}:${[...FORMS.keys()].indexOf(canon)}` +
        `=${adder.column(this.#scope(master, canon, LIFE_SCOPE).tokenise)}`;
    }
    return feeds;
  }

  /**
   * @param {Adder} adder
   * @param {Match} match
   * @param {import('./match').Counter} counter
   * @param {string} role
   * @param {string} key
   */
  #planAdd(adder, match, { canon, roles }, role, key) {
    const { current } = this.#keyring, formNumber = [...FORMS.keys()].indexOf(canon);
    const word = role === 'counter' ? 'key' : this.#isFirstVersion ? 'archive' : role;
    const start = `${word} ${roles.get(role)?.expire} `, feeds = this.#feeds(adder, canon, match.expand(role, 'scope'));
    adder.keys.push(toArgument(key));
    if (!current && role === 'witness') {
      adder.plans.push(`${start}none${feeds}`);
    } else if (!current || this.#isFirstVersion || match.hasScope(role)) {
      adder.plans.push(start + this.#birth(current, match, role) + feeds);
    } else {
      adder.plans.push(() => start + spell(current.lifeMark(formNumber, newLife())) + feeds);
    }
    const bridge = this.#bridge(match, role, key);
    if (!bridge) return;
    adder.keys.push(bridge.key);
    adder.plans.push(bridge.plan);
  }

  /**
   * The first writes the key. On a cluster, each companion in another slot has its own.
   * @param {Match} match
   */
  adders(match) {
    const { counter } = match, own = new Adder(), adders = [own];
    if (!counter || match.ownRole !== 'counter') {
      own.keys.push(toArgument(match.key));
      own.plans.push(`key 0 000000 plain=${own.column(null)}`);
      return adders;
    }
    this.#planAdd(own, match, counter, 'counter', match.key);
    for (const role of ['witness', 'archive']) {
      const name = match.expand(role, 'name');
      if (name === null) continue;
      if (this.#areTogether(match.key, name)) {
        this.#planAdd(own, match, counter, role, name);
      } else if (role === 'archive' || this.#isFirstVersion) { // a version 2 witness is born with its key
        adders.push(new Adder());
        this.#planAdd(adders[adders.length - 1], match, counter, role, name);
      }
    }
    return adders;
  }

  /**
   * Tells whether a source's companion may be merged into the destination's.
   * @param {Match} destination
   * @param {Match} source
   * @param {string} role
   */
  #follows(destination, source, role) {
    const name = source.expand(role, 'name'), roles = source.counter?.roles;
    if (source.kind !== 'counter' || destination.kind !== 'counter' || !name ||
        !this.#areTogether(destination.key, name)) return false;
    const standsAlone = roles?.get(role)?.name.names.length === roles?.get('counter')?.name.names.length;
    return role === 'witness' || name === destination.expand(role, 'name') ||
      (standsAlone && source.expand(role, 'scope') === destination.expand(role, 'scope'));
  }

  /**
   * Returns the arguments of the union script, up to its verb.
   * @param {Match[]} matches
   * @param {boolean} merging
   */
  union(matches, merging) {
    /** @type {Argument[]} */
    const keys = [];
    /** @type {string[]} */
    const plans = [];
    const [first] = matches;
    const roles = ['witness', 'archive'].filter((role) => merging && this.#follows(first, first, role));

    /** @type {(match: Match, role: string, key: string, start: string) => void} */
    const include = (match, role, key, start) => {
      let unmarked = '000000';
      if (this.#isFirstVersion) {
        unmarked = match.expand(role, 'scope') ? this.#birth(this.#keyring.current, match, role) : 'any';
      }
      keys.push(toArgument(key));
      plans.push(`${start} ${unmarked}`);
      const bridge = this.#bridge(match, role, key, merging);
      if (!bridge || !(this.#keyring.hasSeveral || (merging && match === first))) return;
      keys.push(bridge.key);
      plans.push(bridge.plan);
    };

    for (const match of matches) {
      include(match, match.ownRole, match.key, 'key 0');
      for (const role of roles.filter((each) => this.#follows(first, match, each))) {
        include(match, role, match.expand(role, 'name') ?? '', `${role} ${match.counter?.roles.get(role)?.expire}`);
      }
    }
    return [String(keys.length), ...keys, ...plans];
  }
}

module.exports = { ADD, Adder, Planner, UNION, hashTag, remember };
