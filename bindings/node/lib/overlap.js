// Finds a name that two patterns can both give. It runs when a policy is loaded.
'use strict';

const { PATTERN_MAX } = require('./pattern');

const ANY = 'any byte';
const ANY_BUT_COLON = 'any but a colon';

/** @typedef {import('./pattern').Pattern} Pattern */
/** @typedef {{takes: string, repeats: boolean}} Step takes one byte or, if it repeats, any number */

/**
 * @param {Step} step
 * @param {string} byte
 */
function accepts({ takes }, byte) {
  return takes === byte || takes === ANY || (takes === ANY_BUT_COLON && byte !== ':');
}

/**
 * @param {Pattern} pattern
 * @param {boolean} loose
 * @returns {Step[]}
 */
function spellOut({ literals, names, star }, loose) {
  return literals.flatMap((literal, i) => {
    const steps = [...literal].map((takes) => ({ takes, repeats: false }));
    if (i === names.length) return steps;
    const takes = loose || names[i] === star ? ANY : ANY_BUT_COLON;
    if (!loose) steps.push({ takes, repeats: false });
    return [...steps, { takes, repeats: true }];
  });
}

class OverlapSearch {
  /** The pairs of places in two patterns that its searches have reached. */
  steps = 0;
  #number = 0;
  /** For each pair of places, the number of the last search that reached it. */
  #tried = new Uint32Array((PATTERN_MAX + 1) ** 2);

  /**
   * Returns a name that matches both, the first loosely if `loose`, or null.
   * @param {Pattern} one
   * @param {Pattern} other
   * @param {boolean} loose
   */
  find(one, other, loose) {
    // Most pairs differ in their first word or their last.
    const [head, otherHead] = [one, other].map((each) => each.literals[0]);
    const [tail, otherTail] = [one, other].map((each) => each.literals[each.names.length]);
    if (!head.startsWith(otherHead) && !otherHead.startsWith(head)) return null;
    if (!tail.endsWith(otherTail) && !otherTail.endsWith(tail)) return null;

    const ours = spellOut(one, loose), theirs = spellOut(other, false), number = ++this.#number;
    /** @type {(i: number, j: number) => string | null} */
    const finish = (i, j) => {
      const first = ours.at(i), second = theirs.at(j), place = i * (PATTERN_MAX + 1) + j;
      if (this.#tried[place] === number) return null;
      this.#tried[place] = number;
      this.steps++;
      if (!first && !second) return '';
      const skipping = (first?.repeats ? finish(i + 1, j) : null) ??
        (second?.repeats ? finish(i, j + 1) : null);
      if (skipping !== null || !first || !second) return skipping;

      const byte = [first.takes, second.takes].find((takes) => takes.length === 1) ?? 'x';
      if (!accepts(first, byte) || !accepts(second, byte)) return null;
      const rest = finish(first.repeats ? i : i + 1, second.repeats ? j : j + 1);
      return rest === null ? null : byte + rest;
    };
    return finish(0, 0);
  }
}

module.exports = { OverlapSearch };
