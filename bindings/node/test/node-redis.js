// Each release of node-redis, on real servers. Run by `make bindings`.
'use strict';

const assert = require('node:assert/strict');
const { afterEach, beforeEach, describe, it } = require('node:test');
const { promisify } = require('node:util');
const { protect } = require('hllguard');
const { CLUSTER, emptyServers, flushScripts, itKeysAdds, itMeetsOtherServers, observer, refusal } = require('./servers');

const SENTINEL = { host: '127.0.0.1', port: Number(process.env.SENTINEL_PORT) };
const opened = [];

async function connected(client) {
  opened.push(client);
  await client.connect();
  return client;
}

function itKeysBatches(open, isCluster) {
  const { plain, hasTags, hasVisitors } = observer(isCluster);

  it('gives a transaction or a pipeline one reply for each command', async () => {
    const client = await open();
    const batch = (element) => client.multi().pfAdd('tags:{t}:1', element).incrBy('n{t}', 5).pfAdd('tags:{t}:1', 'a');
    assert.deepEqual(await batch('a').exec(), [1, 5, 0]);
    assert.deepEqual(await batch('b').execAsPipeline(), [1, 10, 0]);
    assert.deepEqual(await client.multi().pfAdd('visitors:a:1', '::1').execAsPipeline(), [1]);
    await assert.rejects(batch('never').pfCount(['tags:{t}:1', 'tagged:{t}']).exec(), refusal(/different scopes/));
    await hasTags('a', 'b');
    await hasVisitors('::1');
  });

  it("puts the server's refusal in its command's place, whether or not the scripts are loaded", async () => {
    const client = await open();
    await client.pfAdd('names:{t}', 'a');
    await plain.rename('names:{t}', 'other{t}');
    await flushScripts();
    await assert.rejects(client.multi().pfAdd('other{t}', 'a').pfAdd('tags:{t}:1', 'a').exec(),
      ({ replies, errorIndexes }) => String(errorIndexes) === '0' && refusal(/is marked/)(replies[0]) && replies[1] === 1);
    await assert.rejects(client.multi().pfAdd('other{t}', 'a').execAsPipeline(), refusal(/is marked/));
  });

  it('gives a new companion its expiry when the add jumps the queue', async () => {
    const client = (await open()).withCommandOptions({ asap: true });
    assert.equal(await client.pfAdd('visitors:a:1', '::1'), 1);
    await hasVisitors('::1');
    assert.equal(await client.pfAdd('visitors:a:1', '::1'), 0);
  });

  it('takes no number, like node-redis, and protects its variants', async () => {
    const client = await open();
    await assert.rejects(client.pfAdd('tags:{t}:1', ['never', 17]), TypeError);
    await client.withCommandOptions({}).PFADD('tags:{t}:1', 'a');
    await client.withTypeMapping({}).multi().pfAdd('tags:{t}:1', 'b').exec();
    await (client.duplicate ? await connected(client.duplicate()) : client).pfAdd('tags:{t}:1', 'c');
    await hasTags('a', 'b', 'c');
  });
}

for (const release of ['redis5', 'redis']) {
  const redis = require(release);
  const describeClient = (name, make, raw, more) => describe(`${release} ${name}`, () => {
    const isCluster = name === 'cluster', seen = observer(isCluster);
    const open = async (options, key, policy = 'policy.json') => connected(await protect(make(options), policy, key));
    const drive = (client) => ({
      add: (key, elements) => client.pfAdd(key, elements),
      count: (keys) => client.pfCount(keys),
      merge: (key, keys) => client.pfMerge(key, keys),
      raw: (words) => client.sendCommand(...raw(words)),
    });
    beforeEach(emptyServers);
    afterEach(() => Promise.all(opened.splice(0).map((client) => client.destroy())));
    // A sentinel's client takes a second to start, and lends connections as a pool does.
    if (name !== 'sentinel') itKeysAdds(open, drive, isCluster);
    itKeysBatches(open, isCluster);
    more(open, seen, drive);

    if (release === 'redis5') return; // it has no prefixes
    it('matches a key with its prefix, and puts none before a companion', async () => {
      const client = await open({ keyPrefix: 'tags:' });
      await client.pfAdd('{t}:1', 'a');
      await client.multi().pfAdd('{t}:1', 'b').exec();
      await seen.hasTags('a', 'b');
    });
  });
  const onSocket = (options) => ({ socket: { path: 'main.sock' }, ...options });

  describeClient('client', (options) => redis.createClient(onSocket(options)), (words) => [words],
    (open, { plain, hasTags }, drive) => {
      itMeetsOtherServers((path, login) => open({ socket: { path }, ...login }, {}, 'policy-v2.json'), drive);

      it('follows a transaction of raw commands', async () => {
        const client = await open();
        await client.pfAdd('names:1', 'a');
        await flushScripts();
        for (const words of [['MULTI'], ['PFADD', 'tags:{t}:1', 'a']]) await client.sendCommand(words);
        assert.deepEqual(await client.sendCommand(['EXEC']), [1]);
      });

      it('protects a connected client, its pool and its legacy interface', async () => {
        const client = await protect(await connected(redis.createClient(onSocket())), 'policy.json');
        await (await connected(client.createPool())).pfAdd('tags:{t}:1', 'a');
        const legacy = client.legacy(), batch = legacy.multi().pfAdd('tags:{t}:1', 'b');
        assert.deepEqual(await promisify(batch.exec).call(batch), [1]);
        assert.equal(await promisify(legacy.pfAdd).call(legacy, 'tags:{t}:1', 17), 1);
        await hasTags('a', 'b', '17');
      });

      it('writes no companion when WATCH stops a transaction', async () => {
        const client = await open();
        await client.watch('n');
        await plain.incr('n');
        await assert.rejects(client.multi().pfAdd('tags:{t}:1', 'a').exec(), redis.WatchError);
        assert.deepEqual(await plain.keys('*'), ['n']);
      });
    });

  // A pool that is destroyed while it grows can leave a socket open, so this one cannot grow.
  describeClient('pool', (options) => redis.createClientPool(onSocket(options), { maximum: 1 }), (words) => [words],
    (open, { hasTags }) => it('protects the connection that it lends', async () => {
      await (await open()).execute((client) => client.pfAdd('tags:{t}:1', 'a'));
      await hasTags('a');
    }));

  describeClient('sentinel',
    (options) => redis.createSentinel({ name: 'main', sentinelRootNodes: [SENTINEL], ...options }),
    (words) => [false, words],
    (open, { hasTags }, drive) => it('protects raw commands, and the connections that it lends', async () => {
      const sentinel = await open();
      await sentinel.use((client) => client.pfAdd('tags:{t}:1', 'a'));
      const lease = await sentinel.acquire();
      await lease.multi().pfAdd('tags:{t}:1', 'b').exec();
      lease.release();
      await drive(sentinel).raw(['PFADD', 'tags:{t}:1', 'c']);
      await hasTags('a', 'b', 'c');
    }));

  describeClient('cluster', (options) => redis.createCluster({ rootNodes: [{ socket: CLUSTER }], ...options }),
    (words) => [words[words[0] === 'EVAL' ? 3 : 1], false, words],
    (open, { hasVisitors }) => it('writes a companion that has another hash tag after a transaction', async () => {
      assert.deepEqual(await (await open()).multi().pfAdd('visitors:a:1', '::1').exec(), [1]);
      await hasVisitors('::1');
    }));
}
