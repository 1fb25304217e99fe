// Decides what to send in place of PFADD, PFCOUNT and PFMERGE, and reads the replies. It sends nothing.
'use strict';

const { quoted, toBinary } = require('./bytes');
const { FORMS, verbatim } = require('./canon');
const { PolicyError, RefusedError } = require('./errors');
const { COMPANIONS, matchKey } = require('./match');
const { ADD, Planner, UNION, hashTag, remember } = require('./plans');

/** @typedef {import('./bytes').Argument} Argument */
/** @typedef {import('./match').Match} Match */
/**
 * @typedef {object} Call one call of a script
 * @property {import('./plans').Script} script
 * @property {Argument[]} words all that follows the script
 * @property {(reply: unknown) => unknown} finish turns its reply into the command's
 * @property {Call[]} apart for companions in other slots, to be sent after it
 */
/**
 * @typedef {object} Route
 * @property {string} kind
 * @property {import('./plans').Adder[]} adders
 * @property {(element: Argument) => Buffer} canonical
 * @property {Call['finish']} finish
 */

// Redis ignores a command's case. This spelling says that the elements are tokens already.
const ADD_TOKENS = 'pFADd';
const GUARD = Symbol('hllguard');
const WATCHED = /^(pf(add|count|merge)|eval(sha)?|fcall)$/i;
const DENIED = /^NOPERM|ACL failure|The user executing the script/;
const ACL_CURE = 'hllguard sends adds and unions as scripts, so the user needs: +eval +evalsha +pfadd +pfcount ' +
  "+pfmerge +getrange +setrange +set +del +expire ~hllguard:bridge* and the companions' keys, and with the " +
  'server module +hllguard.pfadd';
/** @type {Call[]} */
const NONE = [];

/** @param {unknown} value */
function isArgument(value) {
  return typeof value === 'string' || Buffer.isBuffer(value);
}

/** @param {unknown} reply */
function unchanged(reply) {
  return reply;
}

/**
 * In version 1, two keys hold the same tokens for the same identities exactly if this is equal.
 * @param {Match} match
 * @param {string} role
 */
function scopeOf(match, role = match.ownRole) {
  const scope = match.expand(role, 'scope');
  return scope && `${match.counter?.canon} ${scope}`;
}

/**
 * @param {Match} first
 * @param {Match} second
 */
function unionProblem(first, second) {
  const keys = `${quoted(first.key)} and ${quoted(second.key)}`;
  if (!scopeOf(first) || !scopeOf(second)) {
    return `of ${keys}, the policy keys only one, so their union could count everyone twice; ` +
      'leave the other out';
  }
  const problem = `${keys} have different scopes, so their union would count everyone twice`;
  const archives = [first, second].map((match) => match.expand('archive', 'name'));
  if (archives[0] && archives[1] && scopeOf(first, 'archive') === scopeOf(second, 'archive')) {
    return `${problem}; use their archives, ${quoted(archives[0])} and ${quoted(archives[1])}`;
  }
  return `${problem}; give them an "archive" whose scope they share, and use that`;
}

/** @param {import('./match').Policy} policy */
function checkWitnessTags({ counters }) {
  for (const [index, { roles }] of counters.entries()) {
    const keys = roles.get('counter')?.name, witness = roles.get('witness')?.name;
    const values = new Map(keys?.names.map((name) => [name, `\xff${name}`]));
    if (!keys || !witness || hashTag(keys.expand(values)) === hashTag(witness.expand(values))) continue;
    throw new PolicyError(
      `counters[${index}].witness.key: on a cluster it needs its key's hash tag; put the same {tag} in both`);
  }
}

class Guard {
  stats = { keyed: 0, nearMisses: 0, plain: 0, refused: 0, skipped: 0, unprotected: 0, lost: 0 };
  #policy;
  #planner;
  /** @type {Map<string, Route>} */
  #routes = new Map();
  #warned = new Set();

  /**
   * @param {import('./keyring').Keyring} keyring
   * @param {boolean} isCluster
   */
  constructor(keyring, isCluster) {
    this.keyring = keyring;
    this.#policy = keyring.policy;
    this.#planner = new Planner(keyring, isCluster);
    if (isCluster && this.#policy.version > 1) checkWitnessTags(this.#policy);
  }

  /** @param {string} problem */
  #refuse(problem) {
    this.stats.refused++;
    return new RefusedError(`HLLGUARD ${problem}`);
  }

  /**
   * @param {string} key binary
   * @param {string} problem
   * @param {unknown} [topic] there is one warning for each
   */
  #warnOnce(key, problem, topic = problem) {
    if (this.#warned.has(topic)) return;
    this.#warned.add(topic);
    process.emitWarning(`${quoted(key)} ${problem}`, 'HllguardWarning');
  }

  /**
   * Returns PFMERGE's reply.
   * @param {string} key
   * @param {unknown} reply
   */
  #noteLosses(key, reply) {
    if (!String(reply).includes('lost')) return reply;
    this.stats.lost++;
    this.#warnOnce(key, 'has a companion that could not follow it. A bridge or a witness was deleted, or an ' +
      'archive lacks elements; run hllguard audit. hllguard.stats counts these as lost');
    return Buffer.isBuffer(reply) ? Buffer.from('OK') : 'OK';
  }

  /**
   * @param {string} key
   * @param {string} report
   */
  #finishAdd(key, report) {
    if (report.startsWith('000000', 2) && this.#policy.version > 1) {
      this.stats.keyed--;
      this.stats.unprotected++;
      this.#warnOnce(key, 'holds plain identifiers, so it is unprotected until it ends; for a key that never ' +
        'ends, run hllguard adopt --recount --pattern GLOB. hllguard.stats counts such adds as unprotected');
    }
    this.#noteLosses(key, report);
    return Number(report[0]);
  }

  /**
   * @param {string} key binary
   * @returns {Route}
   */
  #findRoute(key) {
    const match = matchKey(this.#policy, key), { kind } = match;
    if (kind === 'blocked') {
      throw this.#refuse(`${quoted(key)} nearly matches a counter, and its name is empty or is ` +
        "another key's scope; check the values in it");
    }
    if (kind === 'bridge' || COMPANIONS.includes(kind)) {
      throw this.#refuse(`${quoted(key)} is a counter's ${kind}; add to the counter's key`);
    }
    const canon = match.counter?.canon ?? 'none', form = FORMS.get(canon);
    /** @param {Argument} element */
    const asItStands = (element) => {
      this.stats.skipped++;
      this.#warnOnce(key, `was given an element that is not ${canon}, so that form was skipped, and it was ` +
        'counted as it stands. hllguard.stats counts these as skipped');
      return verbatim(element);
    };
    return remember(this.#routes, key, {
      kind,
      adders: this.#planner.adders(match),
      canonical: (element) => form?.(element) ?? asItStands(element),
      finish: (reply) => this.#finishAdd(key, String(reply)),
    });
  }

  /**
   * @param {Argument[]} args
   * @param {boolean} report
   * @returns {Call}
   */
  #add(args, report) {
    const key = toBinary(args[0]), elements = args.slice(1);
    const { kind, adders, canonical, finish } = this.#routes.get(key) ?? this.#findRoute(key);
    const isCovered = kind === 'counter' || kind === 'near-miss';
    if (isCovered) this.stats.keyed++;
    else this.stats.plain++;
    if (kind === 'near-miss') {
      this.stats.nearMisses++;
      this.#warnOnce(key, "has an empty value or one with a ':', so it was keyed by itself, without " +
        'companions. hllguard.stats counts these as nearMisses');
    }
    const words = adders[0].words(elements, canonical, report && isCovered), { skipped } = this.stats;
    const apart = adders.length === 1 ? NONE : adders.slice(1).map((adder) => ({
      script: ADD,
      words: adder.words(elements, canonical, true),
      finish: (/** @type {unknown} */ reply) => this.#noteLosses(key, reply),
      apart: NONE,
    }));
    this.stats.skipped = skipped; // each element counts once
    return { script: ADD, words, finish: report && isCovered ? finish : unchanged, apart };
  }

  /**
   * @param {Argument[]} keys
   * @param {boolean} merging
   * @param {boolean} report
   * @returns {Call}
   */
  #unite(keys, merging, report) {
    const matches = [...new Set(keys.map(toBinary))].map((key) => matchKey(this.#policy, key));
    // In version 1 a key's name gives its scope, though a union may be stored under any other.
    if (this.#policy.version === 1) {
      const named = matches.slice(merging && !matches[0].counter ? 1 : 0);
      const other = named.find((match) => scopeOf(match) !== scopeOf(named[0]));
      if (other) throw this.#refuse(unionProblem(named[0], other));
    }
    const words = this.#planner.union(matches, merging);
    words.push(merging ? 'merge' : 'count');
    if (merging && report) words.push('report');
    return { script: UNION, words, finish: (reply) => this.#noteLosses(matches[0].key, reply), apart: NONE };
  }

  /** @param {unknown[]} args a script or a function, the number of keys, and the rest */
  #checkScript(args) {
    for (const key of args.slice(2, 2 + Number(args[1])).filter(isArgument)) {
      const match = matchKey(this.#policy, toBinary(key));
      if (match.ownRole !== 'counter') continue;
      this.#warnOnce(match.key, 'is given to a script, where protect cannot see a PFADD. Such an add stays ' +
        'plain, and counts people twice in a keyed sketch; add outside the script, or load the server module',
      match.counter);
    }
  }

  /**
   * Returns what to send in place of any command, or null to send it as it is. Without `report`, the
   * call's reply is the command's as it stands.
   * @param {string} name
   * @param {Argument[]} args
   * @param {boolean} report
   */
  plan(name, args, report) {
    if (name !== 'pfadd' && !WATCHED.test(name)) return null;
    const word = name.toLowerCase();
    if (!word.startsWith('pf')) {
      this.#checkScript(args);
      return null;
    }
    if (!args.every(isArgument)) throw new TypeError(`the arguments of ${name} must be of type "string | Buffer"`);
    if (args.length < (word === 'pfcount' ? 2 : 1)) return null;
    if (word !== 'pfadd') return this.#unite(args, word === 'pfmerge', report);
    if (name !== ADD_TOKENS) return this.#add(args, report);

    const { kind, key } = matchKey(this.#policy, toBinary(args[0]));
    if (this.#policy.version === 1 || kind === 'uncovered' || kind === 'events') return null;
    throw this.#refuse(`ready tokens would not follow the mark of ${quoted(key)}; send the identifiers by PFADD`);
  }

  /**
   * Makes an error that a script's call got fit for the application.
   * @param {unknown} error
   */
  explain(error) {
    if (!(error instanceof Error) || error instanceof RefusedError) return error;
    const { message } = error;
    if (message.startsWith('HLLGUARD ')) {
      this.stats.refused++;
      Object.defineProperty(error, 'name', { value: 'RefusedError', configurable: true, writable: true });
    } else if (DENIED.test(message) && !message.endsWith(ACL_CURE)) {
      error.message = `${message}; ${ACL_CURE}`;
    }
    return error;
  }
}

/** @param {unknown} error */
function lacksScript(error) {
  return error instanceof Error && error.message.startsWith('NOSCRIPT');
}

module.exports = { GUARD, Guard, lacksScript };
