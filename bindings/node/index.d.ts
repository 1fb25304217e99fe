/** Where the master key comes from, in place of the policy's `key_file`. Give at most one. */
export interface Options {
  /** The path of a key file. */
  keyFile?: string;
  /** A key file's contents. */
  keyText?: string | Uint8Array;
}

/** What a protected client has done. */
export interface Stats {
  /** Adds that were keyed. */
  keyed: number;
  /** Adds to names that nearly match a counter, which have no companions. */
  nearMisses: number;
  /** Adds to keys that the policy does not cover. */
  plain: number;
  /** Adds and unions. */
  refused: number;
  /** Elements that did not parse, so that their canonical form was skipped. They are counted as they stand. */
  skipped: number;
  /** Adds to a counter's keys that hold plain identifiers. */
  unprotected: number;
  /** Adds and merges that left a companion out. */
  lost: number;
}

export type Canon = 'none' | 'ip' | 'ip64' | 'ip64-nat' | 'uuid' | 'fold';

/**
 * Makes a client of ioredis or node-redis key its adds as the policy file says, and returns it. It
 * sends nothing, so the client need not be connected.
 *
 * It cannot see inside the application's own Lua, and warns when a script is given a counter's key.
 */
export function protect<Client extends object>(
  client: Client, policy: string | URL, options?: Options): Promise<Client>;

/** Returns what a protected client, and those made from it, have done so far. */
export function stats(client: object): Stats;

/** The secret of one counter and period, such as "visitors:2026-12-25". */
export class Scope {
  /** `keyText` is the contents of a key file. */
  constructor(keyText: string | Uint8Array, name: string | Uint8Array, canon?: Canon);

  /** Identifies the key, the PRF, the canonical form and the name together. It is not secret. */
  readonly keyId: string;

  /**
   * Returns what to add in place of an element. Text is taken as UTF-8, and a number in decimal.
   * Throws a RangeError if the element does not parse under the canonical form.
   */
  token(element: string | Uint8Array | number | bigint): string;
}

/** A policy or its key file cannot be used. The message gives the place and the cure. */
export class PolicyError extends Error {}

/** The client could send an add that protect would not see. */
export class UnsupportedClientError extends TypeError {}

/** A command was not run, because its result could be wrong. The message starts with HLLGUARD. */
export class RefusedError extends Error {}
