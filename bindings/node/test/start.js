// What needs no server: scopes, and all that protect refuses. Run by `make bindings`.
'use strict';

const assert = require('node:assert/strict');
const { mkdirSync, readFileSync, writeFileSync } = require('node:fs');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');
const { PolicyError, Scope, UnsupportedClientError, protect, stats } = require('hllguard');
const { Redis } = require('ioredis');
const { createClient } = require('redis');

const KEY = readFileSync('key', 'utf8');
const HMAC_KEY = KEY.replace('siphash24', 'hmac-sha256');
const POLICY = readFileSync('policy.json', 'utf8');
const withCounters = (...counters) => JSON.stringify({ ...JSON.parse(POLICY), counters });
const unconnected = () => new Redis({ path: 'absent.sock', lazyConnect: true });

/** The words that an add of "a" would put on the wire, after the script. */
function queued(client, key) {
  const [command] = client.pipeline().pfadd(key, 'a')._queue;
  command.promise.catch(() => {});
  client.disconnect();
  client.sendCommand(command);
  return command.toWritable({}).split('\r\n').filter((_, i) => i % 2 === 0).slice(3);
}

function saved(data) {
  writeFileSync('other.json', data);
  return 'other.json';
}

function refused(pattern, policy, options) {
  return assert.rejects(protect(unconnected(), policy, options), (error) => {
    assert.match(error.message, pattern);
    assert.doesNotMatch(error.message, /00010203|hllguard-k/);
    return error instanceof PolicyError;
  });
}

test('non-ASCII names have tokens of their own', () => {
  // Read as Latin-1, which drops each character's high byte, several of these would be one.
  const names = ['张伟', '王芳', '李娜', 'Ā', 'Ȁ', '\0', 'É', 'é', 'ǩ', 'Łukasz', 'Aukasz'];
  for (const key of [KEY, HMAC_KEY]) {
    for (const canon of ['none', 'fold']) {
      const scope = new Scope(key, 's', canon);
      assert.equal(new Set(names.map((name) => scope.token(name))).size, names.length);
      for (const name of names) assert.equal(scope.token(name), scope.token(Buffer.from(name)));
    }
    assert.equal(new Set(names.map((name) => new Scope(key, name).token('a'))).size, names.length);
  }
});

test('a scope takes bytes and numbers, and nothing else', () => {
  const scope = new Scope(KEY, 's');
  assert.deepEqual([17, 0.5, 2n ** 70n, new Uint8Array([97])].map((each) => scope.token(each)),
    ['17', '0.5', '1180591620717411303424', 'a'].map((each) => scope.token(each)));
  for (const element of [null, undefined, true, {}, ['a']]) assert.throws(() => scope.token(element), TypeError);
  assert.throws(() => new Scope(KEY, ''), /empty/);
  assert.throws(() => new Scope(KEY, 's', 'ipv4'), /ip64-nat/);
  assert.throws(() => new Scope(KEY, 's', 'ip').token('\x1b[2J'), /"\\x1b\[2J" does not parse under ip$/);
});

test('a fresh counter', () => refused(/^other.json: counters\[1\].fresh: .*server module/,
  saved(withCounters({ keys: 'a' }, { keys: 'b', fresh: true }))));

test('files that are no policy', async () => {
  await refused(/^absent.json: .*no such file/, 'absent.json');
  await refused(/^key: line 1, column 1: this is not JSON/, 'key');
  await refused(/in place of a file's path/, KEY);
  await refused(/over 1 MiB/, saved(POLICY + ' '.repeat(1 << 20)));
  await refused(/save it as UTF-8/, saved(Buffer.from(POLICY, 'utf16le')));
  await refused(/line 5, .*not UTF-8/, saved(Buffer.from(POLICY.replace('names', 'é'), 'latin1')));
  await refused(/line 5, .*straight double/, saved(POLICY.replace('"names', '“n')));
  await refused(/line 11, .*trailing commas/, saved(POLICY.replace('y:x"}', 'y:x"},')));
  await refused(/line 1, /, saved('['.repeat(200000)));
});

test('keys that cannot be used', async () => {
  await refused(/key_file: missing/, saved('{"hllguard_policy": 1, "counters": [{"keys": "a"}]}'));
  await refused(/^absent.key: .*no such file/, 'policy.json', { keyFile: 'absent.key' });
  await refused(/in place of a file's path/, 'policy.json', { keyFile: KEY });
  await refused(/^keyText: line 2/, 'policy.json', { keyText: `${KEY.trimEnd()}0` });
  await refused(/^keyText: there is no key/, 'policy.json', { keyText: '' });
  await refused(/keyFile or keyText/, 'policy.json', { keyFile: 'key', keyText: KEY });
  await refused(/no other option/, 'policy.json', { key_file: 'key' });
});

test('the key is beside the policy unless it is given', async () => {
  mkdirSync('folder');
  writeFileSync('folder/key', HMAC_KEY);
  writeFileSync('folder/p.json', `\ufeff${POLICY.replaceAll('\n', '\r\n')}`);
  for (const [text, options] of [[HMAC_KEY], [KEY, { keyFile: 'key' }], [KEY, { keyText: KEY }]]) {
    const client = await protect(unconnected(), pathToFileURL('folder/p.json'), options);
    const words = queued(client, 'names:1');
    assert.ok(words.includes(new Scope(text, 'names:1').token('a')) && !words.includes('a'));
  }
});

test('master keys that marks could not tell apart', async () => {
  const policy = (masters) => saved(JSON.stringify({ hllguard_policy: 2, key_file: 'key', ...masters, counters: [{ keys: 'a' }] }));
  await protect(unconnected(), policy({ previous: ['key', 'v2-previous.key'] }));
  await refused(/key and .*v2-same-colour.key apart.*keygen/, policy({ next: 'v2-same-colour.key' }));
});

test('protecting twice changes nothing, or fails', async () => {
  const client = await protect(unconnected(), 'policy.json'), once = queued(client, 'names:1');
  assert.deepEqual(queued(await protect(client, 'policy.json'), 'names:1'), once);
  await assert.rejects(protect(client, saved(POLICY.replace('names:', 'n:'))), /already has another/);
  await assert.rejects(protect(client, 'policy.json', { keyText: HMAC_KEY }), /already has another/);
});

test('clients that cannot be hooked', async () => {
  const options = { socket: { path: 'absent.sock' } }, bypass = async () => {};
  for (const client of [
    null, 'a string', {}, unconnected().pipeline(), createClient(options).multi(),
    createClient(options).legacy(), require('redis4').createClient(options),
    Object.assign(unconnected(), { pfadd: bypass }),
    Object.assign(createClient(options), { pfAdd: bypass }),
    Object.assign(createClient(options), { multi: () => ({ pfAdd: () => ({ exec: bypass }) }) }),
  ]) {
    await assert.rejects(protect(client, 'policy.json'), UnsupportedClientError);
    assert.throws(() => stats(client), /not protected/);
  }
});

test("outsiders' names and elements take linear time", async () => {
  const client = await protect(unconnected(), saved(withCounters({ keys: '<a>a:<b*>:a<c>a:<d>:end' })));
  // Quadratic matching would never finish.
  const keys = [':a'.repeat(3e6), `${'a'.repeat(6e6)}:`, `${'aa:'.repeat(3e6)}end`, `aa:${'aaa:'.repeat(3e6)}end`];
  assert.deepEqual(keys.map((key) => queued(client, key).includes('a')), [true, true, false, false]);
  assert.equal(stats(client).nearMisses, 1);
  const blanks = ' '.repeat(3e6);
  assert.equal(new Scope(`#${blanks}#\n${KEY}`, 's', 'fold').token(`${blanks}A${blanks}b${blanks}`),
    new Scope(KEY, 's', 'fold').token(`a${blanks}b`));
});
