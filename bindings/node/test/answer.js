// Answers the questions of the project's tests/bindings/compare.py with this package.
'use strict';

const { readFileSync } = require('node:fs');
const { PolicyError, Scope } = require('hllguard');

const inside = (name) => require(require.resolve('hllguard').replace(/index\.js$/, `lib/${name}`));
const { matchKey } = inside('match');
const { parsePolicy } = inside('parse');
let keyText, policy;

const answers = {
  key(text) {
    keyText = text;
    try {
      new Scope(text, 'any');
      return 'ok';
    } catch ({ message }) {
      return `${message.includes('later') ? 'later' : 'refused'} ${/^line (\d+)/.exec(message)?.[1] ?? 0}`;
    }
  },

  token(canon, name, element) {
    const scope = new Scope(keyText, name, canon.toString());
    const token = (given) => {
      try {
        return scope.token(given);
      } catch (error) {
        if (error instanceof RangeError) return 'invalid';
        throw error;
      }
    };
    const isText = Buffer.from(element.toString()).equals(element);
    if (isText && token(element.toString()) !== token(element)) return 'text and bytes differ';
    return `${scope.keyId} ${token(element)}`;
  },

  policy(text) {
    try {
      policy = parsePolicy(text);
    } catch (error) {
      if (error instanceof PolicyError) return error.message;
      throw error;
    }
    return ['ok', ...policy.counters.map(({ roles, canon, fresh, window }) =>
      [canon, Number(fresh), window, roles.get('archive')?.expire ?? 0, roles.get('witness')?.expire ?? 0])].join(' ');
  },

  match(key) {
    const match = matchKey(policy, key.toString('latin1'));
    const roles = ['counter', 'archive', 'witness', 'events'].map((role) => ['name', 'scope'].map(
      (part) => Buffer.from(match.expand(role, part) ?? '', 'latin1').toString('hex')));
    return [match.kind, policy.counters.indexOf(match.counter), ...roles].join(' ');
  },
};

console.log(readFileSync(0, 'latin1').split('\n').slice(0, -1).map((question) => {
  const [verb, ...words] = question.split(' ');
  return answers[verb](...words.map((word) => Buffer.from(word, 'hex')));
}).join('\n'));
