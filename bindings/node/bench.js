// Times the cases of the project's tests/bench/bindings. The two clients take turns.
'use strict';

const assert = require('node:assert/strict');
const { readFileSync } = require('node:fs');
const { Redis } = require('ioredis');
const { createClient } = require('redis');
const { protect, stats } = require('./index.js');

const ROUNDS = 41;

/** @typedef {[string, string[]]} Add */
/** @typedef {{open: () => Promise<any>, add: string, batch: string, run: string, close: string}} Library */

/** @type {Record<string, Library>} */
const LIBRARIES = {
  ioredis: {
    open: async () => new Redis({ path: 'main.sock' }),
    add: 'pfadd', batch: 'pipeline', run: 'exec', close: 'quit',
  },
  redis: {
    open: () => createClient({ socket: { path: 'main.sock', tls: false } }).connect(),
    add: 'pfAdd', batch: 'multi', run: 'execAsPipeline', close: 'close',
  },
};

/**
 * @param {Library} library
 * @param {any} client
 * @param {Add[]} adds
 * @param {number} depth
 */
async function microseconds({ add, batch, run }, client, adds, depth) {
  const start = process.cpuUsage();
  for (let first = 0; first < adds.length; first += depth) {
    if (depth === 1) {
      await client[add](...adds[first]);
    } else {
      const pipeline = client[batch]();
      for (const each of adds.slice(first, first + depth)) pipeline[add](...each);
      await pipeline[run]();
    }
  }
  const { user, system } = process.cpuUsage(start);
  return (user + system) / adds.length;
}

/**
 * @param {string} label
 * @param {string[]} words
 */
async function measure(label, [name, prf, prefix, ...numbers]) {
  const [keys, depth, width] = numbers.map(Number), library = LIBRARIES[label];
  const clients = [await library.open(), await library.open()], rounds = [];
  await protect(clients[0], 'policy.json', { keyFile: `v1-${prf}.key` });
  // A round must span several collections, or the median is that of their timing.
  const count = (depth > 1 ? 20000 : 300) / Math.sqrt(width);
  for (let round = 0; round < ROUNDS; round++) {
    const times = [];
    for (const client of clients) {
      // Each client gets its own, because the first to use new values pays for their collection.
      /** @type {Add[]} */
      const adds = Array.from({ length: count }, (_, i) => [
        `${prefix}${(round * count + i) % keys}`,
        Array.from({ length: width }, (_, j) => `198.51.${i % 256}.${j}`)]);
      times.push(await microseconds(library, client, adds, depth));
    }
    rounds.push(times);
  }
  assert.deepEqual(stats(clients[0]), { keyed: ROUNDS * count, nearMisses: 0, plain: 0, refused: 0, skipped: 0 });
  const median = rounds.sort((one, other) => one[0] / one[1] - other[0] / other[1])[ROUNDS >> 1];
  const { version } = require(`${label}/package.json`);
  console.log([`${label.replace(/^redis/, 'node-redis')} ${version}, ${name}`, ...median].join('\t'));
  await Promise.all(clients.map((client) => client[library.close]()));
}

async function main() {
  const cases = readFileSync(0, 'utf8').trimEnd().split('\n');
  for (const label of Object.keys(LIBRARIES)) {
    for (const line of cases) await measure(label, line.split('\t'));
  }
}

main();
