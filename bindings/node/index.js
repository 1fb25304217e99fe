// Keyed HyperLogLog counting for ioredis and node-redis. index.d.ts describes what is exported.
'use strict';

const { isDeepStrictEqual } = require('node:util');
const { PolicyError, RefusedError, UnsupportedClientError } = require('./lib/errors');
const { GUARD, Guard } = require('./lib/guard');
const { hookIoredis, isIoredis } = require('./lib/ioredis');
const { Keyring } = require('./lib/keyring');
const { hookNodeRedis, isNodeRedisCluster } = require('./lib/node-redis');
const { Scope } = require('./lib/tokens');

/**
 * It awaits nothing, so that the hooks are in place even if the caller forgets to wait.
 * @param {any} client
 * @param {string | URL} policy
 * @param {import('./index.d.ts').Options} [options]
 */
async function protect(client, policy, options = {}) {
  const keyring = new Keyring(policy, options);
  if (client?.[GUARD]) {
    if (!isDeepStrictEqual(keyring.summary(), client[GUARD].keyring.summary())) {
      throw new PolicyError('the client already has another policy or key; make a new client');
    }
    return client;
  }
  const guard = new Guard(keyring, isIoredis(client) ? Boolean(client.isCluster) : isNodeRedisCluster(client));
  return isIoredis(client) ? hookIoredis(client, guard) : hookNodeRedis(client, guard);
}

/**
 * @param {any} client
 * @returns {import('./index.d.ts').Stats}
 */
function stats(client) {
  if (!client?.[GUARD]) throw new TypeError('the client is not protected');
  return { ...client[GUARD].stats };
}

module.exports = { PolicyError, RefusedError, Scope, UnsupportedClientError, protect, stats };
