// Each release of ioredis, on real servers. Run by `make bindings`.
'use strict';

const assert = require('node:assert/strict');
const { afterEach, beforeEach, describe, it } = require('node:test');
const { protect, stats } = require('hllguard');
const {
  CLUSTER, NO_STATS, emptyServers, flushScripts, itKeysAdds, itMeetsOtherServers, observer, refusal, whileMoving,
} = require('./servers');

const opened = [];
const replies = (results) => results.map(([error, reply]) => error?.message.split(' ')[0] ?? reply);
const drive = (client) => ({
  add: (key, elements) => client.pfadd(key, elements),
  count: (keys) => client.pfcount(...keys),
  merge: (key, keys) => client.pfmerge(key, ...keys),
  raw: (words) => client.call(...words),
});

function kept(client) {
  opened.push(client);
  return client;
}

function itKeysBatches(open, isCluster) {
  const { plain, holds, hasTags, hasVisitors } = observer(isCluster);

  it('gives a pipeline one reply for each command', async () => {
    const client = await open();
    await client.ping(); // until then, a cluster's inner exec() cannot be chained
    let called;
    const results = await client.pipeline([['pfadd', 'tags:{t}:1', 'a']]).incrby('n{t}', 5)
      .pfadd('tags:{t}:1', 'a', (...args) => { called = args; }).pfadd('solo:{t}:y:x', 'a')
      .multi().pfadd('tags:{t}:1', 'b').incr('n{t}').exec().incr('n{t}').exec();
    assert.deepEqual(replies(results), [1, 5, 0, 'HLLGUARD', 'OK', 'QUEUED', 'QUEUED', [1, 6], 7]);
    assert.deepEqual(called, [null, 0]);
    await hasTags('a', 'b');
    assert.deepEqual(await client.pipeline().pfadd('visitors:a:1', '192.0.2.1').exec(), [[null, 1]]);
    await hasVisitors('192.0.2.1');
    assert.deepEqual(await client.pipeline().exec(), []);
  });

  it('writes companions inside a transaction, which a refusal discards', async () => {
    const client = await open();
    assert.deepEqual(await client.multi([['pfadd', 'tags:{t}:1', 'a']]).incrby('n{t}', 5).exec(), [[null, 1], [null, 5]]);
    await assert.rejects(client.multi().pfadd('tags:{t}:1', 'never').pfcount('tags:{t}:1', 'tagged:{t}').exec(),
      (error) => refusal(/different scopes/)(error.previousErrors[0]));
    await hasTags('a');
  });

  it("puts the server's refusal in its command's place, whether or not the scripts are loaded", async () => {
    const client = await open();
    await client.pfadd('names:{t}', 'a');
    await plain.rename('names:{t}', 'other{t}');
    for (const [start, element] of [['multi', 'a'], ['pipeline', 'b']]) {
      await flushScripts();
      const results = await client[start]().pfadd('other{t}', 'a').pfadd('tags:{t}:1', element)
        .pfmerge('week{t}', 'tags:{t}:1').exec();
      assert.deepEqual(replies(results), ['HLLGUARD', 1, 'OK']);
      assert.ok(refusal(/is marked/)(results[0][0]));
    }
  });

  it('pipelines automatically', async () => {
    const client = await open({ enableAutoPipelining: true });
    const results = await Promise.allSettled([client.pfadd('tags:{t}:1', 'a'), client.incrby('n', 5),
      client.pfadd('archive:a:1', 'a'), client.pfadd('visitors:a:1', '::1'), client.incrby('n', 2)]);
    assert.deepEqual(results.map(({ value, reason }) => reason?.name ?? value), [1, 5, 'RefusedError', 1, 7]);
    await hasTags('a');
    await hasVisitors('::1');
  });

  it('matches a key with its prefix, and puts none before a companion', async () => {
    const client = await open({ keyPrefix: 'tags:' });
    await client.pfadd('{t}:1', 'a');
    await client.multi().call('PFADD', '{t}:1', 'b').exec();
    await hasTags('a', 'b');
    await assert.rejects(client.pfcount('{t}:1', '{u}:1'), refusal(/"tagged:\{t\}" and "tagged:\{u\}"/));
  });

  it('encodes numbers as ioredis does, and protects a duplicate', async () => {
    const client = kept((await open()).duplicate()), elements = [17, 0.5, 1e21, 2n ** 70n, null, true];
    assert.equal(await new Promise((resolve) => client.pfadd('names:1', elements, (_, reply) => resolve(reply))), 1);
    await client.rpush('sent', elements);
    await holds('names:1', 'names:1', 'none', await plain.lrangeBuffer('sent', 0, -1));
  });
}

for (const release of ['ioredis5', 'ioredis']) {
  const { Cluster, Redis } = require(release);
  const describeClient = (name, make, more) => describe(`${release} ${name}`, () => {
    const open = (options, key, policy = 'policy.json') => protect(kept(make(options)), policy, key);
    beforeEach(emptyServers);
    afterEach(() => opened.splice(0).forEach((client) => client.disconnect()));
    itKeysAdds(open, drive, name === 'Cluster');
    itKeysBatches(open, name === 'Cluster');
    more(open, observer(name === 'Cluster'));
  });

  describeClient('Redis', (options) => new Redis({ path: 'main.sock', ...options }), (open, { plain, hasTags }) => {
    itMeetsOtherServers((path, login) => open({ path, ...login }, {}, 'policy-v2.json'), drive);

    it('follows a transaction without a pipeline, before and after it connects', async () => {
      const client = await open();
      for (const [element, count] of [['a', 5], ['b', 10]]) {
        client.multi({ pipeline: false });
        client.pfadd('tags:{t}:1', element);
        client.incrby('n', 5);
        assert.deepEqual(await client.exec(), [[null, 1], [null, count]]);
      }
      await hasTags('a', 'b');
    });

    it('writes no companion when WATCH stops a transaction', async () => {
      const client = await open();
      await client.watch('n');
      await plain.incr('n');
      assert.equal(await client.multi().pfadd('tags:{t}:1', 'a').exec(), null);
      assert.deepEqual(await plain.keys('*'), ['n']);
    });

    it('keys once what it sends again after a lost connection', async () => {
      const client = await open({ retryStrategy: () => 1 });
      await client.ping();
      const pending = [client.blpop('list', 0), client.pfadd('tags:{t}:1', 'a'), client.pfadd('other', 'a')];
      client.stream.destroy();
      await plain.rpush('list', 'x', 'y');
      await Promise.all(pending);
      await hasTags('a');
      assert.deepEqual(stats(client), { ...NO_STATS, keyed: 1, plain: 1 });
    });

    it('protects a pipeline that is older than the protection', async () => {
      const client = kept(new Redis({ path: 'main.sock' })), early = client.pipeline().pfadd('tags:{t}:1', 'a');
      await protect(client, 'policy.json');
      assert.deepEqual(await early.exec(), [[null, 1]]);
      await hasTags('a');
    });
  });

  describeClient('Cluster', (options) => new Cluster([CLUSTER], options), (open, { holds, hasVisitors }) => {
    it('writes a companion that has another hash tag after a transaction', async () => {
      assert.deepEqual(await (await open()).multi().pfadd('visitors:a:1', '::1').exec(), [[null, 1]]);
      await hasVisitors('::1');
    });

    it('keys a redirected pipeline once', () => whileMoving(async () => {
      const client = await open();
      assert.deepEqual(await client.pipeline().pfadd('names:{t}', 'a').incrby('n{t}', 5).exec(), [[null, 1], [null, 5]]);
      await holds('names:{t}', 'names:{t}', 'none', ['a']);
    }));
  });
}
