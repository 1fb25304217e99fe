// The package's errors. index.d.ts says what each means.
'use strict';

class PolicyError extends Error {
  name = 'PolicyError';
}

class RefusedError extends Error {
  name = 'RefusedError';

  /**
   * A refusal from the server keeps the client's class of error, by which the client knows it.
   * @param {unknown} error
   */
  static [Symbol.hasInstance](error) {
    return error instanceof Error && error.name === 'RefusedError';
  }
}

class UnsupportedClientError extends TypeError {
  name = 'UnsupportedClientError';

  /** @param {string} problem */
  constructor(problem) {
    super(`${problem}; protect takes a client of ioredis 5 or 6, or of node-redis 5 or 6`);
  }
}

module.exports = { PolicyError, RefusedError, UnsupportedClientError };
