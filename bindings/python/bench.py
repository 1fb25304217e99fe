"""Times the cases of the project's tests/bench/bindings. The two clients take turns."""
from __future__ import annotations

import sys
import time

import redis

import hllguard

ROUNDS = 21
Add = tuple[str, list[str]]


def clocks(client: redis.Redis[bytes]) -> tuple[float, float]:
    used = client.info("cpu")
    return time.process_time(), used["used_cpu_sys"] + used["used_cpu_user"]


def microseconds(client: redis.Redis[bytes], adds: list[Add], depth: int) -> list[float]:
    """Returns the CPU time of each add, in the client and in the server."""
    starts = clocks(client)
    if depth == 1:
        for key, elements in adds:
            client.pfadd(key, *elements)
    else:
        for first in range(0, len(adds), depth):
            pipeline = client.pipeline(transaction=False)
            for key, elements in adds[first:first + depth]:
                pipeline.pfadd(key, *elements)
            pipeline.execute()
    return [(end - start) * 1e6 / len(adds) for start, end in zip(starts, clocks(client))]


def measure(name: str, policy: str, prf: str, prefix: str, *numbers: str) -> None:
    keys, depth, width = map(int, numbers)
    clients = [redis.Redis(unix_socket_path="main.sock", db=db) for db in range(2)]
    clients[0].flushall()
    hllguard.protect(clients[0], f"{policy}.json", key_file=f"v1-{prf}.key")
    count = 500 if width == 1 else 20
    adds = [(f"{prefix}{i % keys}", [f"198.51.{i % 256}.{j}" for j in range(width)])
            for i in range(ROUNDS * count)]
    rounds = [[microseconds(client, adds[first:first + count], depth) for client in clients]
              for first in range(0, len(adds), count)]
    assert hllguard.stats(clients[0]) == hllguard.Stats(
        **{"plain" if prefix == "other:" else "keyed": len(adds)})
    medians = [sorted(((ours[side], plain[side]) for ours, plain in rounds),
                      key=lambda pair: pair[0] / pair[1])[ROUNDS // 2] for side in range(2)]
    print(f"redis-py {redis.__version__}, {name}", *medians[0], *medians[1], sep="\t")


for case in sys.stdin:
    measure(*case.split("\t"))
