// Patterns such as visitors:<site>:<day>. One type serves both to match a name and to build one.
// Every string here is binary.
'use strict';

const { PolicyError } = require('./errors');

const PATTERN_MAX = 255;
const PLACEHOLDERS_MAX = 16;

/** @typedef {Map<string, string>} Values */

/** The text is literals[0], names[0], literals[1], and so on. `star` names the <name*>. */
class Pattern {
  /** @type {string[]} */
  literals = [];
  /** @type {string[]} */
  names = [];
  /** @type {string | null} */
  star = null;
  #widest;

  /**
   * @param {string} text
   * @param {Pattern | null} keys the placeholders must be among its own, and take their star from it
   */
  constructor(text, keys) {
    if (text.length === 0 || text.length > PATTERN_MAX) {
      throw new PolicyError(`it has ${text.length} bytes; give it from 1 to ${PATTERN_MAX}`);
    }
    let start = 0;
    for (const { 0: whole, 1: name, 2: star, index } of text.matchAll(/<([\w.-]+)(\*?)>|[<>*]/g)) {
      if (whole === '*') {
        throw new PolicyError("* is not a wildcard here; write <name>, or <name*> to include ':'");
      }
      if (!name) {
        throw new PolicyError(`the '${whole}' at byte ${index + 1} is not part of a placeholder; ` +
          "write <name> or <name*>, with only letters, digits, '_', '-' and '.' in the name");
      }
      this.literals.push(text.slice(start, index));
      const problem = this.#problemWith(name, star === '*', keys);
      if (problem) throw new PolicyError(problem);
      this.names.push(name);
      if (star || name === keys?.star) this.star = name;
      start = index + whole.length;
    }
    this.literals.push(text.slice(start));
    this.text = text;
    this.#widest = this.#findWidest(keys ?? this);
    if (keys) this.#checkGaps(keys);
  }

  /**
   * A value may hold any text but ':', so other text parts two only as it did in the key.
   * @param {Pattern} keys
   */
  #checkGaps(keys) {
    const places = this.names.map((name) => keys.names.indexOf(name));
    const inOrder = places.every((place, i) => i === 0 || places[i - 1] < place);
    const name = this.names.find((_, i) => i > 0 && !this.literals[i].includes(':') &&
      !(inOrder && places[i - 1] + 1 === places[i] && this.literals[i] === keys.literals[places[i]]));
    if (!name) return;
    throw new PolicyError(`two keys could give the same text; put a ':' before <${name}>, or keep the ` +
      'placeholders in the order of "keys" with the same text between them');
  }

  /**
   * Finds the placeholder that takes what is left when the others have been read.
   * @param {Pattern} keys
   */
  #findWidest(keys) {
    if (this.star) return this.names.indexOf(this.star);
    const afterStar = keys.star ? keys.names.slice(keys.names.indexOf(keys.star)) : [];
    return this.names.findIndex((name, i) => afterStar.includes(name) || i === this.names.length - 1);
  }

  /**
   * @param {string} name
   * @param {boolean} starred
   * @param {Pattern | null} keys
   */
  #problemWith(name, starred, keys) {
    if (keys && !keys.names.includes(name)) {
      return `<${name}> is not in "keys"; use only the placeholders that are`;
    }
    if (keys && starred && name !== keys.star) return `<${name}> has no * in "keys"; remove it here`;
    if (this.names.includes(name)) return `<${name}> appears twice; use each placeholder once`;
    if (this.names.length === PLACEHOLDERS_MAX) {
      return `there are too many placeholders; use at most ${PLACEHOLDERS_MAX}`;
    }
    if (starred && this.star) {
      return `with a second *, a name could be read in two ways; remove it from <${name}*>`;
    }
    if (this.names.length > 0 && this.literals[this.names.length] === '') {
      return `nothing shows where <${name}> starts; put some text between it and the placeholder ` +
        'before it, or make the two into one';
    }
    return null;
  }

  /** @param {Pattern} other */
  equals(other) {
    return this.star === other.star && this.text.replace('*', '') === other.text.replace('*', '');
  }

  /**
   * Reads the shortest values inwards from both ends. No step is undone, so it is linear.
   * @param {string} name
   * @returns {Values | null}
   */
  match(name) {
    const { literals, names } = this, last = literals[names.length];
    if (names.length === 0) return name === last ? new Map() : null;
    if (!name.startsWith(literals[0]) || !name.endsWith(last)) return null;
    const values = new Map();
    let rest = name.slice(literals[0].length, name.length - last.length);
    for (let i = 0; i < this.#widest; i++) {
      const at = rest.indexOf(literals[i + 1], 1);
      if (at < 0) return null;
      values.set(names[i], rest.slice(0, at));
      rest = rest.slice(at + literals[i + 1].length);
    }
    for (let i = names.length - 1; i > this.#widest; i--) {
      const at = rest.slice(0, -1).lastIndexOf(literals[i]);
      if (at < 0) return null;
      values.set(names[i], rest.slice(at + literals[i].length));
      rest = rest.slice(0, at);
    }
    for (const [placeholder, value] of values.set(names[this.#widest], rest)) {
      if (value === '' || (placeholder !== this.star && value.includes(':'))) return null;
    }
    return values;
  }

  /**
   * Tells whether the name would match if every placeholder could be empty or hold a ':'.
   * @param {string} name
   */
  matchesLoosely(name) {
    const first = this.literals[0], last = this.literals[this.names.length];
    if (this.names.length === 0) return name === first;
    if (!name.startsWith(first) || !name.endsWith(last)) return false;
    let at = first.length;
    for (const literal of this.literals.slice(1, -1)) {
      at = name.indexOf(literal, at);
      if (at < 0) return false;
      at += literal.length;
    }
    return at <= name.length - last.length;
  }

  /** @param {Values} values one for each placeholder */
  expand(values) {
    return this.names.reduce(
      (text, name, i) => text + values.get(name) + this.literals[i + 1], this.literals[0]);
  }

  /**
   * Tells whether this matches every name that `inner` does. Two names stand for them all. No
   * literal holds the byte 0xff, because a policy is UTF-8, and only a <name*> matches more colons
   * than a pattern can hold.
   * @param {Pattern} inner
   */
  covers(inner) {
    return ['\xff', ':'.repeat(PATTERN_MAX + 1)].every((starred) => this.match(inner.expand(
      new Map(inner.names.map((name) => [name, name === inner.star ? starred : '\xff'])))));
  }
}

module.exports = { PATTERN_MAX, Pattern };
