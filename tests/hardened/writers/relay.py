"""Sends each line of stdin through the Python package, as writer.bash describes."""
import os
import shlex
import shutil
import sys
import warnings

import hllguard
import redis

warnings.simplefilter("always")


def connect() -> redis.Redis:
    port = os.environ.get("CLUSTER_PORT")
    return hllguard.protect(redis.RedisCluster("127.0.0.1", int(port)) if port
                            else redis.Redis(unix_socket_path="main.sock"), "policy.json")


client, transaction = connect(), None
for line in sys.stdin:
    words = shlex.split(line) if '"' in line else line.split()
    try:
        if words[0] == "POLICY":
            shutil.copy(words[1], "policy.json")
            client, reply = connect(), "OK"
        elif words[0] == "MULTI":
            transaction, reply = client.pipeline(), "OK"
        elif words[0] == "EXEC":
            queued, transaction = transaction, None
            reply = queued.execute()
        elif transaction is not None:
            transaction.execute_command(*words)
            reply = "QUEUED"
        else:
            reply = client.execute_command(*words)
    except redis.RedisError as error:
        reply = f"ERROR {error}"
    print(reply)
