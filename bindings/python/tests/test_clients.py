"""Protected clients on real servers, judged by the registers. Run by `make bindings`."""
import asyncio
import contextlib
import inspect
import logging
import os
import pathlib
import re
import unittest
from unittest import mock

import redis
import redis.asyncio
import redis.asyncio.cluster

import hllguard

KEY = pathlib.Path("key").read_text()
NODES = [redis.Redis(unix_socket_path=f"node{number}.sock") for number in range(3)]
HAS_CLUSTER_TRANSACTIONS = redis.VERSION >= (6, 2)
logging.getLogger("hllguard").addHandler(logging.NullHandler())
logging.getLogger("redis").addHandler(logging.NullHandler())


async def done(reply):
    """Lets one test serve a client with asyncio and one without."""
    return await reply if inspect.isawaitable(reply) else reply


class AnyClient:
    """A subclass gives `connect`, and `observe` for a plain client of the same server."""

    def run(self, result=None):
        test = getattr(self, self._testMethodName)

        async def whole():
            self.observer, self.clients = self.observe(), []
            self.observer.flushall()
            self.client = await self.protected()
            try:
                await test()
            finally:
                for client in self.clients:
                    await done(getattr(client, "aclose", client.close)())
                self.observer.close()

        setattr(self, self._testMethodName, lambda: asyncio.run(whole()))
        return super().run(result)

    async def protected(self, key=KEY, policy="policy.json", **options):
        self.clients.append(hllguard.protect(self.connect(**options), policy, key_text=key))
        return await done(self.clients[-1])

    def holds(self, key, scope, canon, *elements, master=KEY):
        tokens = map(hllguard.Scope(master, scope, canon).token, elements) if scope else elements
        self.observer.delete("expected")
        self.observer.pfadd("expected", *tokens)
        self.assertEqual(self.observer.get(key)[16:], self.observer.get("expected")[16:], key)

    def has_visitors(self, day, *addresses):
        self.holds(f"visitors:a:{day}", f"visitors:a:{day}", "ip64", *addresses)
        self.holds(f"archive:a:{day}", "archive:a", "ip64", *addresses)
        self.assertAlmostEqual(self.observer.ttl(f"archive:a:{day}"), 34560000, delta=900)
        self.assertEqual(self.observer.ttl(f"visitors:a:{day}"), -1)

    def has_tags(self, *elements):
        self.holds("tags:{t}:1", "tag:t", "none", *elements)
        self.holds("tagged:{t}", "all tags", "none", *elements)
        self.holds("witness:{t}:1", "witness:t", "none", *elements)
        self.assertEqual(self.observer.ttl("tagged:{t}"), -1)
        self.assertAlmostEqual(self.observer.ttl("witness:{t}:1"), 1209600, delta=900)

    async def refused(self, pattern, method, *args):
        with self.assertRaisesRegex(hllguard.RefusedError, f"^HLLGUARD .*{pattern}"):
            await done(method(*args))

    async def test_an_add_is_keyed_once_and_reaches_its_companions(self):
        add = self.client.pfadd
        self.assertEqual(await done(add("visitors:a:1", "::ffff:192.0.2.1", "1::1")), 1)
        self.assertEqual(await done(add("visitors:a:1", "192.0.2.1", "1::2")), 0)
        self.has_visitors(1, "192.0.2.1", "1::")
        await done(self.client.pfadd("tags:{t}:1", "a", "b"))
        self.has_tags("a", "b")

    async def test_both_prfs_and_every_type_of_element(self):
        for day, key in enumerate((KEY, KEY.replace("siphash24", "hmac-sha256"))):
            client = await self.protected(key)
            await done(client.pfadd(f"names:é{day}", "é", b"\xff", 17, 1e21, memoryview(b"m"), ""))
            self.holds(f"names:é{day}", f"names:é{day}", "none",
                       b"\xc3\xa9", b"\xff", b"17", b"1e+21", b"m", b"", master=key)
        with self.assertRaises(redis.DataError):
            await done(self.client.pfadd("names:3", "a", None))
        self.assertFalse(self.observer.exists("names:3"))

    async def test_raw_commands_are_keyed_and_ready_tokens_are_not(self):
        await done(self.client.execute_command("pfadd", b"names:1", "a"))
        await done(self.client.execute_command(b"PfAdD", "names:1", "b"))
        await done(self.client.execute_command("PFADD names:1", "c"))
        token = hllguard.Scope(KEY, "names:1").token("d")
        await done(self.client.execute_command("pFADd", "names:1", token))
        self.holds("names:1", "names:1", "none", "a", "b", "c", "d")

    async def test_other_keys_and_other_clients_are_untouched(self):
        await done(self.client.pfadd("other", "a"))
        self.holds("other", None, None, "a")
        self.observer.pfadd("names:1", "a")
        self.holds("names:1", None, None, "a")
        self.assertEqual(hllguard.stats(self.client), hllguard.Stats(plain=1))

    async def test_what_an_outsider_can_cause_is_counted_and_logged_once(self):
        with self.assertLogs("hllguard") as logs:
            for _ in range(2):
                await done(self.client.pfadd("visitors:a:1", "unknown", "192.0.2.1"))
                await done(self.client.pfadd("visitors:a:\n:1", "192.0.2.1"))
        self.assertRegex("|".join(logs.output),
                         r'^[^|]*not ip64[^|]*\|[^|]*"visitors:a:\\x0a:1"[^|]*$')
        self.assertEqual(self.observer.pfcount("visitors:a:1"), 2)
        self.holds("visitors:a:\n:1", "visitors:a:\n:1", "ip64", "192.0.2.1")
        self.assertFalse(self.observer.exists("archive:a:\n:1"))
        await self.refused("another key's scope", self.client.pfadd, "solo:1:y:x", "a")
        await self.refused("counter's archive", self.client.pfadd, "archive:a:2", "a")
        await self.refused("counter's witness", self.client.pipeline().pfadd, "witness:{t}:1", "a")
        self.assertEqual(hllguard.stats(self.client),
                         hllguard.Stats(keyed=4, near_misses=2, refused=3, skipped=2))

    async def test_unions_need_one_scope_and_the_cure_works(self):
        count, merge = self.client.pfcount, self.client.pfmerge
        for day in (1, 2):
            await done(self.client.pfadd(f"visitors:{{a}}:{day}", "192.0.2.9", f"192.0.2.{day}"))
        await self.refused('use their archives, "archive:{a}:1" and "archive:{a}:2"$',
                           count, "visitors:{a}:1", "visitors:{a}:2")
        self.assertEqual(await done(count("archive:{a}:1", "archive:{a}:2")), 3)
        await self.refused("their archives", merge, "week{a}", "visitors:{a}:1", "visitors:{a}:2")
        await self.refused("their archives", merge, "visitors:{a}:3", "visitors:{a}:1")
        await self.refused('give them an "archive"', count, "names:1", "names:2")
        await self.refused('give them an "archive"', count, "visitors:a:1", "visitors:b:1")
        await self.refused("keys only one", count, "names:1", "other")
        await self.refused("keys only one", merge, "names:1", "other")
        self.assertFalse(self.observer.exists("week{a}"))
        await done(merge("week{a}", "week{a}", "archive:{a}:1", "archive:{a}:2"))
        self.assertEqual(await done(count("week{a}", "other{a}")), 3)
        self.assertEqual(await done(count("tags:{t}:1", "tags:{t}:2")), 0)

    async def test_a_pipeline_has_one_reply_for_each_command_and_can_be_used_again(self):
        pipeline = self.client.pipeline(transaction=False)
        pipeline.pfadd("visitors:a:1", "192.0.2.1").incrby("n", 5).pfadd("tags:{t}:1", "a")
        self.assertEqual(len(pipeline.pfadd("names:1", "a").incrby("n", 2)), 5)
        self.assertEqual(await done(pipeline.execute()), [1, 5, 1, 1, 7])
        self.assertEqual(await done(pipeline.incr("n").incr("n").incr("n").execute()), [8, 9, 10])
        self.has_visitors(1, "192.0.2.1")
        self.has_tags("a")
        self.holds("names:1", "names:1", "none", "a")

    async def check_pipelines_of_modules(self, *names):
        for name in names:
            pipeline = getattr(self.client, name)().pipeline()
            pipeline.pfadd("tags:{t}:1", name).incr(name + "{t}")
            self.assertEqual(await done(pipeline.execute()), [1, 1])
        self.has_tags(*names)

    async def test_a_damaged_companion_is_reported_and_the_key_is_fed(self):
        self.observer.set("archive:a:1", "not a sketch")
        with self.assertLogs("hllguard") as logs:
            self.assertEqual(await done(self.client.pfadd("visitors:a:1", "192.0.2.1")), 1)
        self.assertRegex(logs.output[0], '"visitors:a:1" has a companion')
        pipeline = self.client.pipeline(transaction=False).pfadd("visitors:a:1", "192.0.2.2")
        self.assertEqual(await done(pipeline.execute()), [1])
        self.assertEqual(hllguard.stats(self.client), hllguard.Stats(keyed=2, lost=2))

    async def test_unmarked_keys_hold_tokens_and_unite_with_marked_ones(self):
        token = hllguard.Scope(KEY, "tag:t").token
        for key in ("tags:{t}:1", "week{t}"):
            self.observer.pfadd(key, token("a"))
        self.assertEqual(await done(self.client.pfadd("tags:{t}:1", "a")), 0)
        await done(self.client.pfadd("tags:{t}:2", "a", "b"))
        self.assertEqual(await done(self.client.pfcount("tags:{t}:1", "tags:{t}:2")), 2)
        await done(self.client.pfmerge("week{t}", "tags:{t}:2"))
        self.holds("week{t}", "tag:t", "none", "a", "b")
        await done(self.client.pfmerge("next{t}", "tags:{t}:1"))
        self.assertEqual(await done(self.client.pfcount("week{t}", "next{t}")), 2)
        self.assertEqual(self.observer.getrange("tags:{t}:1", 5, 7), bytes(3))
        self.assertEqual(self.observer.getrange("tags:{t}:2", 5, 7).hex(),
                         hllguard.Scope(KEY, "tag:t").key_id[:6])

    async def test_a_reused_pipeline_that_starts_with_a_deletion(self):
        async def replies(client, name):
            pipeline = client.pipeline(transaction=False)
            await done(pipeline.pfadd("visitors:a:1", "192.0.2.1").execute())
            if inspect.iscoroutine(queued := getattr(pipeline, name)("absent")):
                await queued
            return await done(pipeline.get("A").get("B").get("C").execute())

        for key in "ABC":
            self.observer.set(key, key)
        self.assertEqual(await replies(self.client, "delete"), [0, b"A", b"B", b"C"])
        # In some releases, a cluster's pipeline does not queue an UNLINK.
        self.clients.append(await done(self.connect()))
        self.assertEqual(await replies(self.client, "unlink"),
                         await replies(self.clients[-1], "unlink"))

    async def check_a_refusal_in_a_gather(self):
        adds = [self.client.pfadd(key, "192.0.2.1") for key in ("archive:a:1", "visitors:a:1")]
        refusal, reply = await asyncio.gather(*adds, return_exceptions=True)
        self.assertIsInstance(refusal, hllguard.RefusedError)
        self.assertEqual(reply, 1)
        self.has_visitors(1, "192.0.2.1")

    async def check_transactions(self):
        pipeline = self.client.pipeline(transaction=True)
        pipeline.pfadd("tags:{t}:1", "a").incrby("n{t}", 5)
        self.assertFalse(self.observer.exists("tagged:{t}"))
        self.assertEqual(await done(pipeline.execute()), [1, 5])
        await done(pipeline.watch("n{t}"))
        self.assertEqual(await done(pipeline.pfadd("tags:{t}:1", "b")), 1)
        pipeline.multi()
        pipeline.pfadd("tags:{t}:1", "c").incr("n{t}")
        self.assertEqual(await done(pipeline.execute()), [1, 6])
        await done(pipeline.watch("n{t}"))
        pipeline.multi()
        self.observer.incr("n{t}")
        with self.assertRaises(redis.WatchError):
            await done(pipeline.pfadd("tags:{t}:1", "never").execute())
        self.has_tags("a", "b", "c")


class SecondVersion:
    """What a version 2 policy adds, for the same clients."""

    async def second(self, **options):
        return await self.protected(policy="policy-v2.json", **options)

    async def test_an_old_key_stays_plain_and_a_union_reads_bridges(self):
        self.observer.pfadd("days:{a}:1", "a", "b")
        client = await self.second()
        with self.assertLogs("hllguard") as logs:
            self.assertEqual(await done(client.pfadd("days:{a}:1", "a")), 0)
        self.assertRegex(logs.output[0], "holds plain identifiers")
        self.assertEqual(await done(client.pfadd("days:{a}:2", "b", "c")), 1)
        self.holds("days:{a}:2", "days:a", "none", "b", "c")
        self.holds("hllguard:bridge:days:{a}:2#", None, None, "b", "c")
        self.assertEqual(await done(client.pfcount("days:{a}:1", "days:{a}:2")), 3)
        self.assertEqual(hllguard.stats(client), hllguard.Stats(keyed=1, unprotected=1))

    async def test_a_lone_element_follows_any_mark(self):
        client = await self.second()
        await done(client.pfadd("lives:new", "a"))
        self.observer.pfadd("lives:plain", "a")
        named = hllguard.Scope(KEY, "lives:named")
        self.observer.pfadd("lives:named", named.token("a"))
        self.observer.setrange("lives:named", 5, bytes.fromhex(named.key_id[:6]))
        for key in ("lives:new", "lives:plain", "lives:named"):
            replies = [await done(client.pfadd(key, *each)) for each in ("a", "b", "ab", "b")]
            self.assertEqual(replies, [0, 1, 0, 0], key)
        self.holds("lives:plain", None, None, "a", "b")
        self.holds("lives:named", "lives:named", "none", "a", "b")
        self.assertEqual(hllguard.stats(client), hllguard.Stats(keyed=9, unprotected=4))

    async def test_companions_follow_a_merge_in_a_pipeline(self):
        pipeline = (await self.second()).pipeline(transaction=False)
        pipeline.pfadd("days:{a}:1", "a").pfadd("days:{a}:2", "b")
        pipeline.execute_command("PFMERGE", "days:{a}:week", "days:{a}:1", "days:{a}:2")
        pipeline.execute_command("PFCOUNT", "days:{a}:week", "days:{a}:1")
        self.assertEqual(repr(await done(pipeline.execute())), "[1, 1, True, 2]")
        self.holds("check:{a}:week", "check:a", "none", "a", "b")
        self.holds("kept:{a}:week", "kept", "none", "a", "b")
        self.holds("hllguard:bridge:kept:{a}:week#", None, None, "a", "b")

    async def test_each_life_has_its_own_mark_and_a_far_archive_is_fed(self):
        client, marks = await self.second(), set()
        for element in "abcde":
            self.observer.delete("near:1")
            await done(client.pfadd("near:1", element))
            marks.add(self.observer.getrange("near:1", 5, 7))
        self.assertGreater(len(marks), 2)
        self.holds("far:1", "far", "none", *"abcde")
        self.holds("hllguard:bridge{far:1}#", None, None, *"abcde")

    async def test_the_servers_refusals_are_refused_errors(self):
        client = await self.second()
        await done(client.pfadd("lives:{a}", "a"))
        self.observer.rename("lives:{a}", "other{a}")
        self.observer.pfadd("plain{a}", "a")
        await self.refused('"other{a}" is marked', client.pfadd, "other{a}", "a")
        await self.refused("no bridge joins", client.pfcount, "other{a}", "plain{a}")
        await self.refused("ready tokens", client.execute_command, "pFADd", "lives:1", "a")
        await self.refused("counter's bridge", client.pfadd, "hllguard:bridge{far:1}#", "a")
        pipeline = client.pipeline(transaction=False)
        await self.refused('"other{a}" is marked.*Command # 2',
                           pipeline.incr("n").pfadd("other{a}", "a").execute)
        error, two = await done(pipeline.pfadd("other{a}", "a").incr("n").execute(False))
        self.assertEqual((type(error), two), (hllguard.RefusedError, 2))
        self.assertEqual(hllguard.stats(client).refused, 6)

    async def test_a_server_that_has_lost_the_scripts(self):
        client = await self.second()
        for element in "ab":
            self.observer.script_flush()
            self.assertEqual(await done(client.pfadd("lives:1", element)), 1)
            self.observer.script_flush()
            pipeline = client.pipeline()
            for day in "2345":
                pipeline.pfadd(f"lives:{day}", element).pfadd(f"lives:{day}", element)
            self.assertEqual(await done(pipeline.execute()), [1, 0] * 4)


class OneServer(AnyClient, SecondVersion):
    def connect(self, socket="main.sock", **options):
        return self.kind(unix_socket_path=socket, **options)

    def observe(self):
        return redis.Redis(unix_socket_path="main.sock")

    test_transactions = AnyClient.check_transactions

    async def test_a_pipeline_that_is_reset_or_has_errors(self):
        pipeline = self.client.pipeline()
        await done(pipeline.pfadd("tags:{t}:1", "never").reset())
        self.observer.set("visitors:a:1", "not a sketch")
        pipeline.incr("n").incr("n").pfadd("visitors:a:1", "192.0.2.1").incr("n")
        first, second, error, third = await done(pipeline.execute(raise_on_error=False))
        self.assertEqual([first, second, third], [1, 2, 3])
        self.assertRegex(str(error), "WRONGTYPE")

    async def test_what_is_made_from_the_client_is_protected(self):
        await done(self.client.transaction(lambda pipe: pipe.pfadd("tags:{t}:1", "a")))
        await done(self.client.pipeline().pipeline().pfadd("tags:{t}:1", "b").execute())
        self.has_tags("a", "b")
        single = await done(self.client.client())
        self.clients.append(single)
        await done(single.execute_command("SELECT", 1))
        await done(single.pfadd("visitors:a:1", "192.0.2.1"))
        self.observer = redis.Redis(unix_socket_path="main.sock", db=1)
        self.has_visitors(1, "192.0.2.1")

    async def test_the_clients_own_encoding_is_used(self):
        client = await self.protected(encoding="latin-1", decode_responses=True)
        await done(client.pfadd("names:é", "é"))
        self.holds(b"names:\xe9", b"names:\xe9", "none", b"\xe9")

    async def test_a_script_gets_a_warning_and_takes_tokens(self):
        script = "return redis.call('pfadd', KEYS[1], ARGV[1])"
        with self.assertLogs("hllguard") as logs:
            for key in ("other", "names:1", "names:1"):
                await done(self.client.eval(script, 1, key, "a"))
        self.assertRegex("|".join(logs.output), '^[^|]*"names:1" is given to a script[^|]*$')
        self.holds("names:1", None, None, "a")
        token = hllguard.Scope(KEY, "names:2").token("a")
        await done(self.client.eval(script, 1, "names:2", token))
        self.assertEqual(await done(self.client.pfadd("names:2", "a")), 0)

    async def test_a_transaction_of_raw_commands(self):
        client = await self.second(single_connection_client=True)
        self.observer.script_flush()
        for command in (["MULTI"], ["PFADD", "days:{a}:1", "a"], ["PFMERGE", "x", "days:{a}:1"]):
            await done(client.execute_command(*command))
        self.assertEqual(await done(client.execute_command("EXEC")), [1, b"OK"])

    async def test_a_user_who_lacks_permissions_gets_a_cure_that_works(self):
        self.observer.execute_command(
            "ACL SETUSER app reset on >pw ~days:* ~kept:* ~check:* +pfadd +client")
        client = await self.second(username="app", password="pw")
        for permissions in ("", "+eval +evalsha ~hllguard:bridge*"):
            self.observer.execute_command(f"ACL SETUSER app {permissions}")
            with self.assertRaisesRegex(redis.ResponseError, "the user needs") as caught:
                await done(client.pfadd("days:{a}:1", "a"))
        cure = re.search("needs: (.*?) and the", str(caught.exception))[1]
        self.observer.execute_command(f"ACL SETUSER app -@all +client {cure}")
        self.observer.pfadd("days:{a}:0", "b")
        await done(client.pfadd("days:{a}:1", "a"))
        await done(client.pfmerge("days:{a}:1", "days:{a}:0"))
        self.assertEqual(await done(client.pfcount("days:{a}:0", "days:{a}:1")), 2)

    async def test_the_module_and_the_package_share_keys(self):
        self.observer = redis.Redis(unix_socket_path="module.sock")
        self.observer.flushall()
        client = await self.second(socket="module.sock")
        self.observer.pfadd("old", "a")
        self.observer.rename("old", "days:{a}:0")
        for day, writers in enumerate([(client, self.observer)] * 2 + [(self.observer, client)]):
            for key in (f"days:{{a}}:{day}", f"lives:{day}"):
                for element, writer in zip(("é", 17, "é", 17), (*writers, *reversed(writers))):
                    await done(writer.pfadd(key, element))
            self.assertEqual(self.observer.pfcount(f"lives:{day}"), 2)
            self.holds(f"kept:{{a}}:{day}", "kept", "none", "é", 17)
        for reader in (client, self.observer):
            self.assertEqual(await done(reader.pfcount(*(f"days:{{a}}:{d}" for d in "012"))), 3)


class Cluster(AnyClient, SecondVersion):
    def connect(self, **options):
        return self.kind(host="127.0.0.1", port=int(os.environ["CLUSTER_PORT"]), **options)

    def observe(self):
        return redis.RedisCluster(host="127.0.0.1", port=int(os.environ["CLUSTER_PORT"]))

    if HAS_CLUSTER_TRANSACTIONS:
        test_transactions = AnyClient.check_transactions

    async def test_a_second_version_witness_needs_its_keys_tag(self):
        policy = pathlib.Path("policy-v2.json").read_text()
        pathlib.Path("other.json").write_text(policy.replace("check:{<site>}", "check:<site>"))
        self.clients.append(self.connect())
        with self.assertRaisesRegex(hllguard.PolicyError, "witness.key: on a cluster"):
            hllguard.protect(self.clients[-1], "other.json")

    @contextlib.contextmanager
    def moving(self):
        """Sets the slot of {t} on its way to another node. Gives that, and a way to call it off."""
        slot = self.observer.keyslot("{t}")
        source = NODES[slot * 3 // 16384]
        target = NODES[(NODES.index(source) + 1) % 3]

        def stop():
            for node in (source, target):
                node.flushall()
                node.execute_command("CLUSTER SETSLOT", slot, "STABLE")

        try:
            target.execute_command("CLUSTER SETSLOT", slot, "IMPORTING", source.cluster("myid"))
            source.execute_command("CLUSTER SETSLOT", slot, "MIGRATING", target.cluster("myid"))
            yield target, stop
        finally:
            stop()

    async def test_a_redirected_add_is_keyed_once(self):
        await done(self.client.ping())
        with self.moving() as (target, _):
            self.assertEqual(await done(self.client.pfadd("names:{t}", "a")), 1)
            self.assertEqual(target.dbsize(), 1)
            self.holds("names:{t}", "names:{t}", "none", "a")

    async def test_an_add_with_companions_outwaits_the_client_while_a_slot_moves(self):
        await done(self.client.ping())
        with self.moving() as (_, stop):
            pauses = []

            def pause(seconds):
                pauses.append(seconds)
                if len(pauses) == 20:  # by itself, redis-py pauses at most 8 times
                    stop()

            with mock.patch("time.sleep", pause), mock.patch("asyncio.sleep", side_effect=pause):
                self.assertEqual(await done(self.client.pfadd("tags:{t}:1", "a")), 1)
            self.assertGreaterEqual(len(pauses), 20)
            self.has_tags("a")


class TestRedis(OneServer, unittest.TestCase):
    kind = redis.Redis

    async def test_the_pipelines_of_json_search_and_time_series(self):
        await self.check_pipelines_of_modules("json", "ft", "ts")

    if hasattr(redis.connection, "HiredisRespSerializer"):
        async def test_hiredis_sends_utf_8_whatever_the_encoding(self):
            pack = redis.Connection().pack_command
            hiredis = mock.Mock(pack_command=lambda words: b"".join(pack(*words)))
            with mock.patch.multiple(
                    redis.connection, create=True, HIREDIS_AVAILABLE=True, hiredis=hiredis):
                client = await self.protected(encoding="latin-1")
                client.pfadd("visitors:é:1", "192.0.2.1")
                client.pfadd("names:é", "é")
                self.assertEqual(client.pfcount("archive:é:1"), 1)
            self.holds("names:é", "names:é", "none", "é")

    async def test_a_sentinels_client(self):
        sentinel = redis.Sentinel([("127.0.0.1", int(os.environ["SENTINEL_PORT"]))])
        with hllguard.protect(sentinel.master_for("main"), "policy.json") as client:
            client.pfadd("tags:{t}:1", "a")
        self.has_tags("a")


class TestAsyncRedis(OneServer, unittest.TestCase):
    kind = redis.asyncio.Redis

    test_a_refusal_in_a_gather = AnyClient.check_a_refusal_in_a_gather

    async def test_the_pipeline_of_search(self):
        await self.check_pipelines_of_modules("ft")


class TestCluster(Cluster, unittest.TestCase):
    kind = redis.RedisCluster

    async def test_the_pipelines_of_json_and_time_series(self):
        await self.check_pipelines_of_modules("json", "ts")


class TestAsyncCluster(Cluster, unittest.TestCase):
    kind = redis.asyncio.cluster.RedisCluster

    test_a_refusal_in_a_gather = AnyClient.check_a_refusal_in_a_gather


if __name__ == "__main__":
    unittest.main()
