"""What needs no server: scopes, and all that protect refuses. Run by `make bindings`."""
import json
import os
import pathlib
import unittest
from unittest import mock

import redis
from redis.commands.core import HyperlogCommands

import hllguard

KEY = pathlib.Path("key").read_text()
SECRET = KEY.split()[-1]
POLICY = pathlib.Path("policy.json").read_text()


def unconnected(kind=redis.Redis):
    return kind(unix_socket_path="absent.sock")


def saved(data):
    path = pathlib.Path("other.json")
    path.write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
    return path


def queued(client, *command):
    return client.pipeline().execute_command(*command).command_stack[0][0][2:]


class Scopes(unittest.TestCase):
    def test_text_bytes_and_numbers_are_encoded_as_redis_py_sends_them(self):
        token = hllguard.Scope(KEY, "é").token
        self.assertEqual(hllguard.Scope(KEY.encode(), "é".encode()).token("é"), token("é".encode()))
        self.assertEqual([token(17), token(0.5), token(memoryview(b"a"))],
                         [token("17"), token("0.5"), token("a")])
        for element in (None, True, ["a"]):
            self.assertRaises(redis.DataError, token, element)

    def test_non_ascii_names_have_tokens_of_their_own(self):
        names = ["张伟", "王芳", "李娜", "Ā", "Ȁ", "\0", "É", "é"]
        for canon in ("none", "fold"):
            tokens = set(map(hllguard.Scope(KEY, "s", canon).token, names))
            self.assertEqual(len(tokens), len(names))

    def test_errors(self):
        self.assertRaisesRegex(ValueError, "empty", hllguard.Scope, KEY, "")
        self.assertRaisesRegex(ValueError, "ip64-nat", hllguard.Scope, KEY, "s", "ipv4")
        self.assertRaisesRegex(ValueError, r'^"\\x1b\[2J" does not parse under ip$',
                               hllguard.Scope(KEY, "s", "ip").token, "\x1b[2J")


class Start(unittest.TestCase):
    def refused(self, pattern, policy, **options):
        client = unconnected()
        with self.assertRaisesRegex(hllguard.PolicyError, pattern) as caught:
            hllguard.protect(client, policy, **options)
        self.assertNotIn(SECRET[:12], str(caught.exception))
        self.assertIs(type(client), redis.Redis)

    def test_a_fresh_counter(self):
        self.refused(r"^other.json: counters\[1\].fresh: .*server module", saved(
            {**json.loads(POLICY), "counters": [{"keys": "a"}, {"keys": "b", "fresh": True}]}))

    def test_files_that_are_no_policy(self):
        self.refused("^absent.json: cannot read it: No such", "absent.json")
        self.refused("^key: line 1, column 1: this is not JSON", "key")
        self.refused("in place of a file's path", KEY)
        self.refused("over 1 MiB", saved(POLICY.encode() + b" " * (1 << 20)))
        self.refused("save it as UTF-8", saved(POLICY.encode("utf-16")))
        self.refused("line 5, .*not UTF-8", saved(POLICY.replace("names", "é").encode("cp1252")))
        self.refused("line 5, .*straight double", saved(POLICY.replace('"names', "“n").encode()))
        self.refused("line 1, ", saved(b"[" * 200000))

    def test_keys_that_cannot_be_used(self):
        self.refused("key_file: missing",
                     saved({"hllguard_policy": 1, "counters": [{"keys": "a"}]}))
        self.refused("^absent.key: cannot read it", "policy.json", key_file="absent.key")
        self.refused("in place of a file's path", "policy.json", key_file=KEY)
        self.refused("^key_text: line 2", "policy.json", key_text=KEY.rstrip() + "0")
        self.refused("^key_text: there is no key", "policy.json", key_text="")
        self.refused("not both", "policy.json", key_file="key", key_text=KEY)

    def test_the_key_is_beside_the_policy_unless_it_is_given(self):
        other = KEY.replace("siphash24", "hmac-sha256")
        os.mkdir("folder")
        pathlib.Path("folder/key").write_text(other)
        pathlib.Path("folder/p.json").write_text("\ufeff" + POLICY, newline="\r\n")
        for text, options in ((other, {}), (KEY, {"key_file": "key"}), (KEY, {"key_text": KEY})):
            client = hllguard.protect(unconnected(), "folder/p.json", **options)
            token = hllguard.Scope(text, "names:1").token("a")
            self.assertIn(token.encode(), queued(client, "PFADD", "names:1", "a"))

    def test_master_keys_that_marks_could_not_tell_apart(self):
        policy = {"hllguard_policy": 2, "key_file": "key", "counters": [{"keys": "a"}]}
        hllguard.protect(unconnected(), saved({**policy, "previous": ["key", "v2-previous.key"]}))
        self.refused("key and v2-same-colour.key apart.*keygen",
                     saved({**policy, "next": "v2-same-colour.key"}))

    def test_version_1_sends_no_identifier(self):
        client = hllguard.protect(unconnected(), "policy.json")
        self.assertNotIn("alice", str(queued(client, "PFADD", "tags:{t}:1", "alice")))

    def test_a_forked_process_draws_lives_of_its_own(self):
        client = hllguard.protect(unconnected(), "policy-v2.json")

        def births():
            return str([queued(client, "PFADD", "lives:1") for _ in range(8)]).encode()

        births()
        source, sink = os.pipe()
        if (child := os.fork()) == 0:
            os.write(sink, births())
            os._exit(0)
        os.waitpid(child, 0)
        self.assertNotEqual(os.read(source, 9999), births())

    def test_protecting_twice_changes_nothing_or_fails(self):
        client = hllguard.protect(unconnected(), "policy.json")
        once = queued(client, "PFADD", "names:1", "a")
        self.assertIs(hllguard.protect(client, "policy.json"), client)
        self.assertEqual(queued(client, "PFADD", "names:1", "a"), once)
        for policy, key in ((saved(POLICY.replace("ip64", "ip").encode()), KEY),
                            ("policy.json", KEY.replace("1e1f", "1e1e"))):
            with self.assertRaisesRegex(hllguard.PolicyError, "already has another"):
                hllguard.protect(client, policy, key_text=key)

    def test_clients_that_cannot_be_hooked(self):
        def bypass(self, *args):
            return self.connection_pool.get_connection().send_command("PFADD", *args)

        wrapped = unconnected()
        wrapped.execute_command = wrapped.execute_command
        for client in (None, "a string", redis.Sentinel([]), unconnected().pipeline(), wrapped):
            with self.assertRaises(hllguard.UnsupportedClientError):
                hllguard.protect(client, "policy.json")
        for kind, method in ((HyperlogCommands, "pfadd"), (HyperlogCommands, "pfmerge"),
                             (redis.client.Pipeline, "pfadd")):
            with mock.patch.object(kind, method, bypass):
                with self.assertRaisesRegex(hllguard.UnsupportedClientError, method):
                    hllguard.protect(unconnected(), "policy.json")
        self.assertRaises(ValueError, hllguard.stats, unconnected())

    def test_outsiders_names_cost_bounded_memory_and_time(self):
        client = hllguard.protect(unconnected(), saved({
            **json.loads(POLICY), "counters": [{"keys": "<a>a:<b*>:a<c>a:<d>:end"}]}))
        for key in (":a" * 1000000, "a" * 2000000 + ":", "aa:" * 1000000 + "end"):
            queued(client, "PFADD", key, "a")  # quadratic matching would never finish
        self.assertEqual(client._hllguard._routes, {})
        self.assertEqual(len(client._hllguard._planner._scopes), 1)
        for number in range(5000):
            queued(client, "PFADD", str(number), "a")
        self.assertLessEqual(len(client._hllguard._routes), 4096)


if __name__ == "__main__":
    unittest.main()
