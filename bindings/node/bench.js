// Times the cases of the project's tests/bench/bindings. The two clients take turns.
'use strict';

const assert = require('node:assert/strict');
const { readFileSync } = require('node:fs');
const { Redis } = require('ioredis');
const { createClient } = require('redis');
const { protect, stats } = require('./index.js');

const ROUNDS = 21;

/** @typedef {[string, string[]]} Add */
/** @typedef {{open: (db: number) => Promise<any>, add: string, batch: string, run: string, close: string}} Library */

/** @type {Record<string, Library>} */
const LIBRARIES = {
  ioredis: {
    open: async (db) => new Redis({ path: 'main.sock', db }),
    add: 'pfadd', batch: 'pipeline', run: 'exec', close: 'quit',
  },
  redis: {
    open: (database) => createClient({ socket: { path: 'main.sock', tls: false }, database }).connect(),
    add: 'pfAdd', batch: 'multi', run: 'execAsPipeline', close: 'close',
  },
};

const observer = new Redis({ path: 'main.sock' });

async function clocks() {
  const used = (await observer.info('cpu')).match(/(?<=used_cpu_(sys|user):).*/g) ?? [];
  const { user, system } = process.cpuUsage();
  return [user + system, (Number(used[0]) + Number(used[1])) * 1e6];
}

/**
 * Returns the CPU time of each add, in the client and in the server.
 * @param {Library} library
 * @param {any} client
 * @param {Add[]} adds
 * @param {number} depth
 */
async function microseconds({ add, batch, run }, client, adds, depth) {
  const starts = await clocks();
  for (let first = 0; first < adds.length; first += depth) {
    if (depth === 1) {
      await client[add](...adds[first]);
    } else {
      const pipeline = client[batch]();
      for (const each of adds.slice(first, first + depth)) pipeline[add](...each);
      await pipeline[run]();
    }
  }
  return (await clocks()).map((end, side) => (end - starts[side]) / adds.length);
}

/**
 * @param {string} label
 * @param {string[]} words
 */
async function measure(label, [name, policy, prf, prefix, ...numbers]) {
  const [keys, depth, width] = numbers.map(Number), library = LIBRARIES[label];
  const clients = [await library.open(0), await library.open(1)];
  /** @type {number[][][]} */
  const rounds = [];
  await observer.flushall();
  await protect(clients[0], `${policy}.json`, { keyFile: `v1-${prf}.key` });
  // A round must span several collections, or the median is that of their timing.
  const count = (depth > 1 ? 10000 : 1000) / Math.sqrt(width);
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
  assert.equal(stats(clients[0])[prefix === 'other:' ? 'plain' : 'keyed'], ROUNDS * count);
  const medians = [0, 1].flatMap((side) => rounds.map(([ours, plain]) => [ours[side], plain[side]])
    .sort((one, other) => one[0] / one[1] - other[0] / other[1])[ROUNDS >> 1]);
  const { version } = require(`${label}/package.json`);
  console.log([`${label.replace(/^redis/, 'node-redis')} ${version}, ${name}`, ...medians].join('\t'));
  await Promise.all(clients.map((client) => client[library.close]()));
}

async function main() {
  const cases = readFileSync(0, 'utf8').trimEnd().split('\n');
  for (const label of Object.keys(LIBRARIES)) {
    for (const line of cases) await measure(label, line.split('\t'));
  }
  await observer.quit();
}

main();
