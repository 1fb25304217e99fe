"""Times the cases of the project's tests/bench/bindings. The two clients take turns."""
from __future__ import annotations

import sys
import time

import redis

import hllguard

ROUNDS = 41
Add = tuple[str, list[str]]


def microseconds(client: redis.Redis[bytes], adds: list[Add], depth: int) -> float:
    start = time.process_time()
    if depth == 1:
        for key, elements in adds:
            client.pfadd(key, *elements)
    else:
        for first in range(0, len(adds), depth):
            pipeline = client.pipeline(transaction=False)
            for key, elements in adds[first:first + depth]:
                pipeline.pfadd(key, *elements)
            pipeline.execute()
    return (time.process_time() - start) * 1e6 / len(adds)


def measure(name: str, prf: str, prefix: str, keys: int, depth: int, width: int) -> None:
    clients = [redis.Redis(unix_socket_path="main.sock") for _ in range(2)]
    hllguard.protect(clients[0], "policy.json", key_file=f"v1-{prf}.key")
    count = 200 if width == 1 else 20
    adds = [(f"{prefix}{i % keys}", [f"198.51.{i % 256}.{j}" for j in range(width)])
            for i in range(ROUNDS * count)]
    rounds = [[microseconds(client, adds[first:first + count], depth) for client in clients]
              for first in range(0, len(adds), count)]
    assert hllguard.stats(clients[0]) == hllguard.Stats(keyed=len(adds))
    median = sorted(rounds, key=lambda pair: pair[0] / pair[1])[ROUNDS // 2]
    print(f"redis-py {redis.__version__}, {name}", *median, sep="\t")


for case in sys.stdin:
    words = case.split("\t")
    measure(words[0], words[1], words[2], *map(int, words[3:]))
