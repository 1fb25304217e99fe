"""A private Redis. With the module's path as its argument, it shows that the fix holds:

    hllguard evaluate --counter 'python3 private_redis.py build/hllguard-module.so'
"""
import os
import subprocess
import sys
import tempfile
import time

import redis

POLICY = '{"hllguard_policy": 2, "key_file": "key", "counters": [{"keys": "counter-<n>"}]}'

module = ["--loadmodule", os.path.abspath(sys.argv[1]), "policy.json"] if sys.argv[1:] else []
os.chdir(tempfile.mkdtemp())  # hllguard removes it, and stops the server
subprocess.run(["hllguard", "keygen", "-o", "key"], stdout=sys.stderr, check=True)
with open("policy.json", "w") as file:
    file.write(POLICY)
server = subprocess.Popen(["redis-server", "--port", "0", "--unixsocket", "socket", "--save", "",
                           *module], stdin=subprocess.DEVNULL, stdout=sys.stderr)
while server.poll() is None and not os.path.exists("socket"):
    time.sleep(0.01)
time.sleep(0.1)  # it loads the module after it makes the socket
if server.poll() is not None:
    sys.exit(1)
client = redis.Redis(unix_socket_path="socket")

waiting: list[str] = []
for line in sys.stdin:
    command, _, argument = line.rstrip("\n").partition(" ")
    if command == "new":
        key, waiting = argument, []
        client.flushall()
    elif command == "add":
        waiting.append(argument)
    else:
        if client.pfadd(key, *waiting):  # it is 1 for a new key too
            count = client.pfcount(key)
        waiting = []
        print(count, flush=True)
server.terminate()
