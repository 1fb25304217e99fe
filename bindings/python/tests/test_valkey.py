"""A client of valkey-py gets errors of its own library. Run by `make bindings`."""
import unittest

import valkey

import hllguard


class Valkey(unittest.TestCase):
    def test_refusals_are_errors_of_valkey_py(self):
        with valkey.Redis(unix_socket_path="main.sock") as client:
            hllguard.protect(client, "policy-v2.json")
            self.assertEqual([client.pfadd(f"lives:{day}", "a") for day in (1, 1)], [1, 0])
            client.pfadd("days:{a}:1", "a")
            for refused in (lambda: client.pfadd("far:1", "a"),
                            lambda: client.pfcount("lives:1", "days:{a}:1"),
                            lambda: client.pipeline().pfmerge("lives:1", "days:{a}:1").execute()):
                with self.assertRaisesRegex(valkey.ResponseError, "^HLLGUARD") as caught:
                    refused()
                self.assertIsInstance(caught.exception, hllguard.RefusedError)


if __name__ == "__main__":
    unittest.main()
