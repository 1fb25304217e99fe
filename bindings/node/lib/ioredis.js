// Hooks a guard into an ioredis Redis or Cluster. Every command passes through the client's
// sendCommand when it is sent, or sent again, whether alone or in a pipeline. A command keeps its name
// and arguments, by which ioredis routes it; only what it writes is changed.
'use strict';

const { UnsupportedClientError } = require('./errors');
const { GUARD, lacksScript } = require('./guard');

/** @typedef {import('./bytes').Argument} Argument */
/** @typedef {import('./guard').Call} Call */
/** @typedef {import('./guard').Guard} Guard */
/** @typedef {any} Command ioredis's */

/** On a command that has been planned, its call or null. On an EXEC, those of its transaction. */
const PLANNED = Symbol('planned');

/**
 * @param {Command} command
 * @param {string} name
 * @param {Argument[]} args
 */
function writeAs(command, name, args) {
  return Object.getPrototypeOf(command).toWritable.call({ name, args, bufferMode: args.some(Buffer.isBuffer) });
}

/**
 * Puts functions between a command's reply and its promise.
 * @param {Command} command
 * @param {(reply: any) => unknown} mend may give a promise
 * @param {(error: unknown, reject: (error: unknown) => void) => void} onError
 */
function intercept(command, mend, onError) {
  const { initPromise } = command;
  const wrap = () => {
    const { resolve, reject } = command;
    command.reject = (/** @type {unknown} */ error) => onError(error, reject);
    command.resolve = (/** @type {unknown} */ reply) => {
      const mended = mend(reply);
      return mended instanceof Promise ? mended.then(resolve, reject) : resolve(mended);
    };
  };
  // A cluster's pipeline gives its commands new promises after a redirection.
  command.initPromise = () => {
    initPromise.call(command);
    wrap();
  };
  wrap();
}

class Hook {
  #client;
  #guard;
  /** @type {WeakMap<object, Set<unknown>>} the scripts that each socket, or each pipeline, has carried */
  #loaded = new WeakMap();
  /** @type {(Call | null)[] | null} for each command since MULTI */
  #transaction = null;

  /**
   * @param {any} client
   * @param {Guard} guard
   */
  constructor(client, guard) {
    this.#client = client;
    this.#guard = guard;
  }

  /**
   * Returns a call's reply for the application, or a promise of it if companions must be sent first.
   * @param {Command} model gives the class of commands
   * @param {Call} call
   * @param {unknown} reply
   */
  #finish(model, { finish, apart }, reply) {
    const finished = finish(reply);
    return apart.length === 0 ? finished : Promise.all(apart.map((other) => {
      const command = new model.constructor('pfadd', [other.words[1]]);
      this.#divert(command, other, null);
      return this.#client.sendCommand(command);
    })).then(() => finished);
  }

  /**
   * A lost script would fail while the rest of a transaction ran, so each transaction brings the text.
   * @param {Command} command
   * @param {Call} call
   * @param {(Call | null)[] | null} transaction what came before it since MULTI
   */
  #divert(command, call, transaction) {
    const { script, words } = call;
    let needsText = transaction?.every((earlier) => earlier?.script !== script) ?? false;
    command[PLANNED] = call;
    command.toWritable = (/** @type {object} */ socket) => {
      const loaded = this.#loaded.get(socket) ?? new Set();
      if (!needsText && (transaction || loaded.has(script))) return writeAs(command, 'evalsha', [script.sha, ...words]);
      if (!transaction) this.#loaded.set(socket, loaded.add(script));
      return writeAs(command, 'eval', [script.text, ...words]);
    };
    intercept(command, (reply) => (transaction ? reply : this.#finish(command, call, reply)), (error, reject) => {
      if (needsText || !lacksScript(error)) return reject(this.#guard.explain(error));
      needsText = true;
      return this.#client.sendCommand(command);
    });
  }

  /**
   * @param {Command} exec
   * @param {(Call | null)[]} calls
   */
  #mendReplies(exec, calls) {
    const isHooked = Boolean(exec[PLANNED]);
    exec[PLANNED] = calls;
    if (isHooked) return; // a command that waited for a connection comes twice
    intercept(exec, (replies) => {
      if (!Array.isArray(replies)) return replies;
      const mended = replies.map((reply, i) => {
        const call = exec[PLANNED][i];
        if (!call) return reply;
        return reply instanceof Error ? this.#guard.explain(reply) : this.#finish(exec, call, reply);
      });
      return mended.some((reply) => reply instanceof Promise) ? Promise.all(mended) : mended;
    }, (error, reject) => reject(error));
  }

  /**
   * Returns false if the command has been refused, and is not to be sent.
   * @param {Command} command
   * @param {boolean} inPipeline
   */
  prepare(command, inPipeline) {
    const calls = this.#transaction, name = calls || command.name.length === 5 ? command.name.toLowerCase() : '';
    if (name === 'multi' || name === 'exec' || name === 'discard') {
      if (name === 'exec' && calls?.some(Boolean)) this.#mendReplies(command, calls);
      this.#transaction = name === 'multi' ? [] : null;
      return true;
    }
    if (command[PLANNED] === undefined) {
      command[PLANNED] = null;
      try {
        const call = this.#guard.plan(command.name, command.args, true);
        if (call) this.#divert(command, call, calls);
      } catch (error) {
        if (!inPipeline && !calls) {
          command.reject(error);
          return false;
        }
        // A pipeline waits until each of its commands has been written. So this one goes out with no
        // arguments, which the server rejects. That also discards a transaction, as a refusal should.
        command.toWritable = () => writeAs(command, 'pfadd', []);
        intercept(command, (reply) => reply, (_, reject) => reject(error));
      }
    }
    calls?.push(command[PLANNED]);
    return true;
  }
}

/**
 * Tries pfadd, and a pipeline's exec, on a stand-in that sends nothing.
 * @param {any} client
 */
function canHook(client) {
  /** @type {Command[]} */
  const seen = [];
  const standIn = Object.create(client, {
    constructor: { value: Object },
    isCluster: { value: false },
    options: { value: {} },
    sendCommand: { value: (/** @type {Command} */ command) => seen.push(command) },
  });
  try {
    standIn.pfadd('a', 1);
    const pipeline = standIn.pipeline();
    pipeline.sendCommand(seen[0]).exec();
    return seen.length === 2 && seen[0].args[1] === '1' && typeof seen[0].initPromise === 'function' &&
      writeAs(seen[1], 'eval', ['b']) === '*2\r\n$4\r\neval\r\n$1\r\nb\r\n';
  } catch {
    return false;
  }
}

/** @param {any} client */
function isIoredis(client) {
  return typeof client?.pfaddBuffer === 'function';
}

/**
 * @param {any} client
 * @param {Guard} guard
 */
function hookIoredis(client, guard) {
  if (client.isPipeline) throw new UnsupportedClientError('this is a pipeline');
  if (!canHook(client)) throw new UnsupportedClientError('this ioredis may send adds that protect would not see');

  const { duplicate, sendCommand } = client, hook = new Hook(client, guard);
  /** @type {(command: Command, stream?: unknown, node?: unknown) => Promise<unknown>} */
  client.sendCommand = (command, stream, node) => (hook.prepare(command, Boolean(stream))
    ? sendCommand.call(client, command, stream, node) : command.promise);
  client.duplicate = (/** @type {unknown[]} */ ...args) => hookIoredis(duplicate.apply(client, args), guard);
  return Object.defineProperty(client, GUARD, { value: guard });
}

module.exports = { hookIoredis, isIoredis };
