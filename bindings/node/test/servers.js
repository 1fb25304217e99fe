// The servers that `make bindings` starts, and the tests that every client must pass on them.
'use strict';

const assert = require('node:assert/strict');
const { readFileSync } = require('node:fs');
const { after, it } = require('node:test');
const { RefusedError, Scope, stats } = require('hllguard');
const { Cluster, Redis } = require('ioredis');

const KEY = readFileSync('key', 'utf8');
const CLUSTER = { host: '127.0.0.1', port: Number(process.env.CLUSTER_PORT) };
const [main, withModule, ...nodes] = ['main', 'module', 'node0', 'node1', 'node2'].map(
  (name) => new Redis({ path: `${name}.sock` }));
const cluster = new Cluster([CLUSTER]);
const warnings = [];
const NO_STATS = { keyed: 0, nearMisses: 0, plain: 0, refused: 0, skipped: 0, unprotected: 0, lost: 0 };

process.removeAllListeners('warning').on('warning', ({ message }) => warnings.push(message));
after(() => [main, withModule, cluster, ...nodes].forEach((each) => each.disconnect()));

/** Judges the keys of a server or a cluster by their registers. */
function observer(isCluster) {
  const plain = isCluster ? cluster : main;
  const holds = async (key, scope, canon, elements, keyText = KEY) => {
    const tokens = scope ? elements.map((each) => new Scope(keyText, scope, canon).token(each)) : elements;
    await main.multi().del('expected').pfadd('expected', tokens).exec();
    assert.deepEqual(await plain.getrangeBuffer(key, 16, -1), await main.getrangeBuffer('expected', 16, -1), String(key));
  };
  const expiresIn = async (key, seconds) => {
    const left = await plain.ttl(key);
    assert.ok(seconds < 0 ? left === -1 : left <= seconds && left > seconds - 900, `${key} has ${left} s`);
  };
  return {
    plain,
    holds,
    async hasVisitors(...addresses) {
      await holds('visitors:a:1', 'visitors:a:1', 'ip64', addresses);
      await holds('archive:a:1', 'archive:a', 'ip64', addresses);
      await expiresIn('visitors:a:1', -1);
      await expiresIn('archive:a:1', 34560000);
    },
    async hasTags(...elements) {
      await holds('tags:{t}:1', 'tag:t', 'none', elements);
      await holds('tagged:{t}', 'all tags', 'none', elements);
      await holds('witness:{t}:1', 'witness:t', 'none', elements);
      await expiresIn('tagged:{t}', -1);
      await expiresIn('witness:{t}:1', 1209600);
    },
  };
}

function refusal(pattern) {
  return (error) => error instanceof RefusedError && error.message.startsWith('HLLGUARD ') &&
    pattern.test(error.message);
}

async function emptyServers() {
  await Promise.all([main, withModule, ...nodes].map((each) => each.flushall()));
  warnings.length = 0;
}

function flushScripts() {
  return Promise.all([main, ...nodes].map((each) => each.script('FLUSH')));
}

/** Runs `work` while the slot of {t} is on its way to another node, so that each add is redirected. */
async function whileMoving(work) {
  const slot = await nodes[0].cluster('KEYSLOT', '{t}'), owner = Math.floor(slot * 3 / 16384);
  const source = nodes[owner], target = nodes[(owner + 1) % 3];
  await target.cluster('SETSLOT', slot, 'IMPORTING', await source.cluster('MYID'));
  await source.cluster('SETSLOT', slot, 'MIGRATING', await target.cluster('MYID'));
  try {
    await work();
    assert.equal(await source.dbsize(), 0);
  } finally {
    await emptyServers();
    await Promise.all([source, target].map((node) => node.cluster('SETSLOT', slot, 'STABLE')));
  }
}

/**
 * `open(options, key, policy)` gives a protected client. `drive(client)` gives its add, count, merge and raw
 * commands, under names that are the same for every library.
 */
function itKeysAdds(open, drive, isCluster) {
  const { plain, holds, hasTags, hasVisitors } = observer(isCluster);
  const second = () => open({}, {}, 'policy-v2.json');
  const markOf = async (key) => (await plain.getrangeBuffer(key, 5, 7)).toString('hex');

  it('keys an add once, and writes its companions', async () => {
    const { add } = drive(await open());
    assert.equal(await add('visitors:a:1', ['::ffff:192.0.2.1', '1::1']), 1);
    assert.equal(await add('visitors:a:1', ['192.0.2.1', '1::2']), 0);
    await hasVisitors('192.0.2.1', '1::');
    await add('tags:{t}:1', ['a', 'b']);
    await hasTags('a', 'b');
  });

  it('has both PRFs, and takes text and bytes', async () => {
    for (const [day, keyText] of [KEY, KEY.replace('siphash24', 'hmac-sha256')].entries()) {
      const { add } = drive(await open({}, { keyText }));
      await add(`names:é${day}`, ['张伟', Buffer.from([255]), '\ud800', '']);
      await holds(`names:é${day}`, `names:é${day}`, 'none',
        ['e5bca0e4bc9f', 'ff', 'efbfbd', ''].map((hex) => Buffer.from(hex, 'hex')), keyText);
      // These bytes are the same characters in Latin-1, and another key.
      const bytes = Buffer.from(`names:é${day}`, 'latin1');
      await add(bytes, ['a']);
      await holds(bytes, bytes, 'none', ['a'], keyText);
    }
  });

  it('keys raw commands, but not ready tokens or other keys', async () => {
    const client = await open(), { add, raw } = drive(client);
    await raw(['PFADD', 'tags:{t}:1', 'a']);
    await raw(['pfAdd', 'tags:{t}:1', 'b']);
    await hasTags('a', 'b');
    await raw(['pFADd', 'names:1', new Scope(KEY, 'names:1').token('a')]);
    await holds('names:1', 'names:1', 'none', ['a']);
    await add('other', ['a']);
    await holds('other', null, null, ['a']);
    assert.deepEqual(stats(client), { ...NO_STATS, keyed: 2, plain: 1 });
  });

  it('counts what an outsider can cause, and warns once', async () => {
    const client = await open(), { add } = drive(client);
    for (let i = 0; i < 2; i++) {
      await add('visitors:a:1', ['unknown', '192.0.2.1']);
      await add('visitors:a:\n:1', ['192.0.2.1']);
    }
    assert.equal(await plain.pfcount('visitors:a:1'), 2);
    await holds('visitors:a:\n:1', 'visitors:a:\n:1', 'ip64', ['192.0.2.1']);
    await assert.rejects(add('solo:1:y:x', ['a']), refusal(/another key's scope/));
    await assert.rejects(add('archive:a:2', ['a']), refusal(/counter's archive/));
    assert.equal(await plain.exists('archive:a:2'), 0);
    assert.match(warnings.join('|'), /^[^|]*not ip64[^|]*\|"visitors:a:\\x0a:1"[^|]*$/);
    assert.deepEqual(stats(client), { ...NO_STATS, keyed: 4, nearMisses: 2, refused: 2, skipped: 2 });
  });

  it('refuses a union across scopes, with a cure that works', async () => {
    const { add, count, merge } = drive(await open()), days = ['visitors:{a}:1', 'visitors:{a}:2'];
    for (const [i, day] of days.entries()) await add(day, ['192.0.2.9', `192.0.2.${i}`]);
    await assert.rejects(count(days), refusal(/use their archives, "archive:\{a\}:1" and "archive:\{a\}:2"$/));
    assert.equal(await count(['archive:{a}:1', 'archive:{a}:2']), 3);
    await assert.rejects(merge('week{a}', days), refusal(/their archives/));
    await assert.rejects(merge(days[0], [days[1]]), refusal(/their archives/));
    await assert.rejects(count(['names:{a}1', 'names:{a}2']), refusal(/give them an "archive"/));
    await assert.rejects(count([days[0], 'visitors:{a}b:1']), refusal(/give them an "archive"/));
    await assert.rejects(count([days[0], 'other{a}']), refusal(/keys only one/));
    await assert.rejects(merge(days[0], ['other{a}']), refusal(/keys only one/));
    assert.equal(await plain.exists('week{a}'), 0);
    await merge('week{a}', ['week{a}', 'archive:{a}:1', 'archive:{a}:2']);
    assert.equal(await count(['week{a}', 'other{a}']), 3);
    assert.equal(await count(['tags:{t}:1', 'tags:{t}:2']), 0);
  });

  it('reports a damaged companion, and feeds the key', async () => {
    const client = await open();
    await plain.set('archive:a:1', 'not a sketch');
    assert.equal(await drive(client).add('visitors:a:1', ['192.0.2.1']), 1);
    assert.deepEqual(stats(client), { ...NO_STATS, keyed: 1, lost: 1 });
  });

  it('takes unmarked keys for tokens, and unites them with marked ones', async () => {
    const { add, count, merge } = drive(await open()), scope = new Scope(KEY, 'tag:t');
    for (const key of ['tags:{t}:1', 'week{t}']) await plain.pfadd(key, scope.token('a'));
    assert.equal(await add('tags:{t}:1', ['a']), 0);
    await add('tags:{t}:2', ['a', 'b']);
    assert.equal(await count(['tags:{t}:1', 'tags:{t}:2']), 2);
    await merge('week{t}', ['tags:{t}:2']);
    await holds('week{t}', 'tag:t', 'none', ['a', 'b']);
    await merge('next{t}', ['tags:{t}:1']);
    assert.equal(await count(['week{t}', 'next{t}']), 2);
    assert.deepEqual([await markOf('tags:{t}:1'), await markOf('tags:{t}:2')], ['000000', scope.keyId.slice(0, 6)]);
  });

  it('leaves an old key plain, and reads bridges in a union', async () => {
    await plain.pfadd('days:{a}:1', 'a', 'b');
    const client = await second(), { add, count } = drive(client);
    assert.equal(await add('days:{a}:1', ['a']), 0);
    assert.equal(await add('days:{a}:2', ['b', 'c']), 1);
    await holds('days:{a}:2', 'days:a', 'none', ['b', 'c']);
    await holds('hllguard:bridge:days:{a}:2#', null, null, ['b', 'c']);
    assert.equal(await count(['days:{a}:1', 'days:{a}:2']), 3);
    assert.deepEqual(stats(client), { ...NO_STATS, keyed: 1, unprotected: 1 });
    assert.match(warnings.join(), /"days:\{a\}:1" holds plain identifiers/);
  });

  it('makes companions follow a merge', async () => {
    const { add, merge } = drive(await second());
    await Promise.all([add('days:{a}:1', ['a']), add('days:{a}:2', ['b'])]);
    assert.equal(await merge('days:{a}:week', ['days:{a}:1', 'days:{a}:2']), 'OK');
    await holds('check:{a}:week', 'check:a', 'none', ['a', 'b']);
    await holds('kept:{a}:week', 'kept', 'none', ['a', 'b']);
    await holds('hllguard:bridge:kept:{a}:week#', null, null, ['a', 'b']);
  });

  it('gives each life its own mark, and survives the loss of the scripts', async () => {
    const { add } = drive(await second()), marks = new Set();
    for (const element of 'abcde') {
      await Promise.all([plain.del('near:1'), flushScripts()]);
      assert.equal(await add('near:1', [element]), 1);
      marks.add(await markOf('near:1'));
    }
    assert.ok(marks.size > 2);
    await holds('far:1', 'far', 'none', [...'abcde']);
    await holds('hllguard:bridge{far:1}#', null, null, [...'abcde']);
  });

  it("gives the server's refusals as RefusedErrors, and warns of a script", async () => {
    const client = await second(), { add, count, raw } = drive(client);
    await add('lives:{a}', ['a']);
    await plain.rename('lives:{a}', 'other{a}');
    await plain.pfadd('plain{a}', 'a');
    await assert.rejects(add('other{a}', ['a']), refusal(/"other\{a\}" is marked/));
    await assert.rejects(count(['other{a}', 'plain{a}']), refusal(/no bridge joins/));
    await assert.rejects(raw(['pFADd', 'lives:1', 'a']), refusal(/ready tokens/));
    assert.equal(stats(client).refused, 3);
    for (const key of ['other', 'lives:1', 'lives:2']) await raw(['EVAL', 'return 1', '1', key]);
    assert.match(warnings.join('|'), /^"lives:1" is given to a script[^|]*$/);
  });

  if (!isCluster) return;
  it('keys a redirected add once', () => whileMoving(async () => {
    assert.equal(await drive(await open()).add('names:{t}', ['a']), 1);
    await holds('names:{t}', 'names:{t}', 'none', ['a']);
  }));

  it('waits for a slot that is moving, if the key has companions', async () => {
    const { add } = drive(await open());
    let pending;
    await whileMoving(async () => {
      await Promise.all(nodes.map((node) => node.config('RESETSTAT')));
      pending = add('tags:{t}:1', ['a']);
      while (!(await Promise.all(nodes.map((node) => node.info('errorstats')))).join().includes('TRYAGAIN'));
    });
    assert.equal(await pending, 1);
    await hasTags('a');
  });
}

/** `openOn(socket, login)` gives a client of that server, under the version 2 policy. */
function itMeetsOtherServers(openOn, drive) {
  it('shares keys with the module', async () => {
    const ours = drive(await openOn('module.sock')), theirs = { add: (key, elements) => withModule.pfadd(key, elements) };
    await withModule.multi().pfadd('old', 'a').rename('old', 'days:{a}:0').exec();
    for (const [day, [one, other]] of [[ours, theirs], [ours, theirs], [theirs, ours]].entries()) {
      for (const key of [`days:{a}:${day}`, `lives:${day}`]) {
        for (const [writer, element] of [[one, 'é'], [other, '17'], [other, 'é'], [one, '17']]) await writer.add(key, [element]);
      }
      for (const key of [`lives:${day}`, `kept:{a}:${day}`]) assert.equal(await withModule.pfcount(key), 2);
    }
    const days = ['days:{a}:0', 'days:{a}:1', 'days:{a}:2'];
    assert.deepEqual([await ours.count(days), await withModule.pfcount(days)], [3, 3]);
  });

  it('gives a user who lacks permissions a cure that works', async () => {
    await main.acl('SETUSER', 'app', 'reset', 'on', '>pw', '~days:*', '~kept:*', '~check:*', '+pfadd', '+@connection', '+info');
    const { add } = drive(await openOn('main.sock', { username: 'app', password: 'pw' }));
    const { message } = await add('days:{a}:1', ['a']).catch((error) => error);
    await main.acl('SETUSER', 'app', ...(/needs: (.*?) and the/.exec(message)[1].split(' ')));
    assert.equal(await add('days:{a}:1', ['a']), 1);
  });
}

module.exports = {
  CLUSTER, NO_STATS, emptyServers, itKeysAdds, itMeetsOtherServers, observer, refusal, flushScripts, whileMoving,
};
