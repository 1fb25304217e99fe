// Hooks a guard into a node-redis client, pool, sentinel or cluster. What the application holds
// inherits from the real object, `_self`, and so does what withCommandOptions and its kin return.
// So the hooks go on `_self`.
'use strict';

const { setTimeout: sleep } = require('node:timers/promises');
const { UnsupportedClientError } = require('./errors');
const { GUARD, lacksScript } = require('./guard');

/** @typedef {import('./bytes').Argument} Argument */
/** @typedef {import('./guard').Call} Call */
/** @typedef {import('./guard').Guard} Guard */
/** @typedef {{args: Argument[]}} Queued a command in a transaction or a pipeline */
/** @typedef {(words: Argument[]) => Promise<unknown>} Send */

const TRIES_MAX = 16;
const RETRY_MILLISECONDS = 100;

/**
 * @param {Call} call
 * @param {boolean} isLoaded whether the server should know the script
 */
function spell({ script, words }, isLoaded) {
  return isLoaded ? ['EVALSHA', script.sha, ...words] : ['EVAL', script.text, ...words];
}

/**
 * @param {Guard} guard
 * @param {Call} call
 * @param {boolean} isLoaded
 * @param {Send} send
 * @returns {Promise<unknown>}
 */
function run(guard, call, isLoaded, send) {
  return send(spell(call, isLoaded)).then(call.finish, (error) => {
    if (isLoaded && lacksScript(error)) return run(guard, call, false, send);
    throw guard.explain(error);
  });
}

/** What has been sent on one connection, or in one batch. */
class History {
  #loaded = new Set();
  #epoch = -1;
  /** EXEC's reply cannot be mended after a MULTI that was sent as a raw command. */
  #inRawTransaction = false;

  /**
   * @param {Guard} guard
   * @param {Argument[]} words
   */
  plan(guard, words) {
    const name = String(words[0]);
    if (/^(multi|exec|discard)$/i.test(name)) this.#inRawTransaction = name.length === 'multi'.length;
    return guard.plan(name, words.slice(1), !this.#inRawTransaction);
  }

  /**
   * Tells whether the script has been sent, and notes that it will have been. A call that had to be
   * sent again would be overtaken by later commands, so each new connection sends the text once.
   * @param {Call} call
   * @param {{isReady: boolean, socketEpoch: number}} [connection]
   */
  hasSent({ script }, connection) {
    if (this.#inRawTransaction || connection?.isReady === false) return false;
    if (connection && connection.socketEpoch !== this.#epoch) {
      this.#epoch = connection.socketEpoch;
      this.#loaded.clear();
    }
    return this.#loaded.size === this.#loaded.add(script).size;
  }
}

/**
 * Runs a transaction or a pipeline. If any of its commands is refused by name, none is sent.
 * @param {Guard} guard
 * @param {Queued[]} queue
 * @param {(queue: Queued[]) => Promise<unknown[]>} execute
 * @param {Call[]} [apart] gets the calls that must be sent after it
 */
async function runBatch(guard, queue, execute, apart) {
  const history = new History(), calls = queue.map(({ args }) => history.plan(guard, args));
  if (!calls.some(Boolean)) return execute(queue);
  const replies = await execute(calls.map((call, i) => {
    if (call) apart?.push(...call.apart);
    return call ? { args: spell(call, history.hasSent(call)) } : queue[i];
  })).catch((error) => { throw guard.explain(error); });
  return replies.map((reply, i) => {
    const call = calls[i];
    if (!call) return reply;
    return reply instanceof Error ? guard.explain(reply) : call.finish(reply);
  });
}

/**
 * Replaces a method. `hook` gets the old one, bound to the object that the new one was called on.
 * @param {any} target
 * @param {string} name
 * @param {(original: (...args: any[]) => any, ...args: any[]) => unknown} hook
 */
function wrap(target, name, hook) {
  const original = target[name];
  /** @this {unknown} */
  target[name] = function (/** @type {unknown[]} */ ...args) {
    return hook(original.bind(this), ...args);
  };
}

/**
 * Checks that an action calls a method, which for that moment does nothing. The element is of a
 * type that node-redis cannot send, so nothing is added even if the method is not called.
 * @param {any} client
 * @param {string} name
 * @param {(element: object) => Promise<unknown>} [action]
 */
function checkHook(client, name, action = (element) => client.pfAdd('', element)) {
  const self = client._self, own = Object.getOwnPropertyDescriptor(self, name);
  let called = false;
  if (typeof self[name] === 'function') {
    self[name] = () => new Promise(() => { called = true; });
    try {
      action({}).catch(() => {});
    } finally {
      if (own) Object.defineProperty(self, name, own);
      else delete self[name];
    }
  }
  if (!called) throw new UnsupportedClientError(`this node-redis does not send its adds through ${name}`);
}

/**
 * @param {any} client
 * @param {Guard} guard
 */
function hookConnection(client, guard) {
  checkHook(client, 'sendCommand');
  checkHook(client, '_executeMulti', (element) => client.multi().pfAdd('', element).exec());
  checkHook(client, '_executePipeline', (element) => client.multi().pfAdd('', element).execAsPipeline());

  const self = client._self, { sendCommand } = self, history = new History();
  /** @type {(this: any, words: Argument[], options?: unknown) => Promise<unknown>} */
  self.sendCommand = function (words, options) {
    let call;
    try {
      call = history.plan(guard, words);
    } catch (error) {
      return Promise.reject(error);
    }
    if (!call) return sendCommand.call(this, words, options);
    return run(guard, call, history.hasSent(call, self), (spelled) => sendCommand.call(this, spelled, options));
  };
  for (const name of ['_executeMulti', '_executePipeline']) {
    wrap(self, name, (execute, queue, ...rest) => runBatch(guard, queue, (planned) => execute(planned, ...rest)));
  }
}

/**
 * A pool or a sentinel lends a connection to a task. Each is hooked when it is first lent.
 * @param {any} client
 * @param {Guard} guard
 * @param {string} name the method that lends
 */
function hookLender(client, guard, name) {
  checkHook(client, name);
  wrap(client._self, name, (lend, ...args) => {
    const task = args.pop();
    return lend(...args, (/** @type {unknown} */ connection) => task(hookNodeRedis(connection, guard)));
  });
  if (typeof client.use === 'function') {
    wrap(client._self, 'use', (use, task) => use((/** @type {unknown} */ lease) => task(hookNodeRedis(lease, guard))));
    wrap(client._self, 'acquire', async (acquire) => hookNodeRedis(await acquire(), guard));
  }
}

/**
 * While a slot moves, a call that names several keys gets TRYAGAIN, which node-redis does not retry.
 * @param {() => Promise<unknown>} attempt
 */
async function patiently(attempt) {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (tries === TRIES_MAX || !String(/** @type {Error} */ (error).message).startsWith('TRYAGAIN')) throw error;
    }
    await sleep(RETRY_MILLISECONDS);
  }
}

/**
 * A companion may live on another node, so it is routed by the cluster once its add has succeeded.
 * @param {any} cluster
 * @param {Guard} guard
 */
function hookCluster(cluster, guard) {
  checkHook(cluster, '_execute');
  const self = cluster._self, { Multi } = self, standIns = new WeakMap();
  if (typeof Multi !== 'function') throw new UnsupportedClientError('this node-redis has no Multi');

  /** @type {(calls: Call[]) => Promise<unknown>} */
  const sendApart = (calls) => Promise.all(calls.map((call) => patiently(
    () => run(guard, call, true, (words) => self.sendCommand(call.words[1], false, words)))));

  /** @type {(node: any) => unknown} what a command is given in place of its node's connection */
  const standInFor = (node) => {
    if (!standIns.has(node)) {
      checkHook(node, 'sendCommand');
      const history = new History();
      /** @type {(words: Argument[], options: unknown) => Promise<unknown>} */
      const sendCommand = async (words, options) => {
        const call = history.plan(guard, words);
        if (!call) return node.sendCommand(words, options);
        const reply = await patiently(
          () => run(guard, call, history.hasSent(call, node), (spelled) => node.sendCommand(spelled, options)));
        if (call.apart.length > 0) await sendApart(call.apart);
        return reply;
      };
      standIns.set(node, Object.assign(Object.create(node), { sendCommand }));
    }
    return standIns.get(node);
  };

  wrap(self, '_execute', (execute, key, isReadonly, options, task, ...rest) => execute(key, isReadonly, options,
    (/** @type {unknown} */ node, /** @type {unknown} */ chosen) => task(standInFor(node), chosen), ...rest));

  /** @type {(execute: Function, inTransaction: boolean) => Function} */
  const guarded = (execute, inTransaction) => async (
    /** @type {unknown} */ key, /** @type {unknown} */ isReadonly, /** @type {Queued[]} */ queue) => {
    /** @type {Call[]} */
    const apart = [];
    let replies;
    try {
      replies = await runBatch(guard, queue, (planned) => execute(key, isReadonly, planned), apart);
      return replies;
    } finally {
      // The rest of a pipeline has run even if one command failed.
      if (replies || !inTransaction) await sendApart(apart);
    }
  };
  /** @type {(executeMulti: Function, executePipeline: Function, ...rest: unknown[]) => unknown} */
  self.Multi = function (executeMulti, executePipeline, ...rest) {
    return new Multi(guarded(executeMulti, true), guarded(executePipeline, false), ...rest);
  };
}

/** @param {any} client */
function isNodeRedisCluster(client) {
  return typeof client?.nodeClient === 'function';
}

/**
 * @param {any} client
 * @param {Guard} guard
 */
function hookNodeRedis(client, guard) {
  if (client?.[GUARD]) return client;
  if (typeof client?.pfAdd !== 'function' || !client._self) {
    throw new UnsupportedClientError('this is not a client that protect knows');
  }
  if (isNodeRedisCluster(client)) hookCluster(client, guard);
  else if (typeof client._execute === 'function') hookLender(client, guard, '_execute');
  else if (typeof client.execute === 'function') hookLender(client, guard, 'execute');
  else hookConnection(client, guard);

  for (const name of ['duplicate', 'createPool'].filter((each) => typeof client[each] === 'function')) {
    wrap(client._self, name, (make, ...args) => hookNodeRedis(make(...args), guard));
  }
  Object.defineProperty(client._self, GUARD, { value: guard });
  return client;
}

module.exports = { hookNodeRedis, isNodeRedisCluster };
