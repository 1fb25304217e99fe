"""A Trino server on loopback, with no connector. The elements travel in the query."""
import socket
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from common import HOME, call, conda, missing, serve, start_server

LIBRARIES = HOME / "trino/opt/trino-server/lib"
FUNCTIONS = {"trino": "approx_distinct({})", "trino-set": "cardinality(approx_set({}))"}
GROUP = 5000  # elements in one string


def query(sql: str) -> str:
    reply = call(port, "POST", "/v1/statement", sql)
    rows = reply.get("data", [])
    while "nextUri" in reply:
        reply = call(port, "GET", urlsplit(reply["nextUri"]).path)
        rows += reply.get("data", [])
    if "error" in reply:
        sys.exit(reply["error"]["message"][:300])
    return str(rows[0][0])


def count(name: str, kind: str, file: Path) -> str:
    lines = file.read_text().splitlines()
    groups = ", ".join(f"'{','.join(lines[at:at + GROUP])}'" for at in range(0, len(lines), GROUP))
    element = "from_utf8(from_hex(e))" if kind == "text" else "cast(e as bigint)"
    return query(f"select coalesce({FUNCTIONS[name].format(element)}, 0) "
                 f"from (values {groups or 'cast(null as varchar)'}) groups(g) "
                 "cross join unnest(split(g, ',')) elements(e)")


if not LIBRARIES.exists():
    missing("trino-server", conda("trino", "trino-server=434"))
with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]
Path("plugin").mkdir()
Path("config").write_text(f"""coordinator=true
node.environment=private
node.bind-ip=127.0.0.1
node.internal-address=127.0.0.1
http-server.http.port={port}
http-server.log.enabled=false
discovery.uri=http://127.0.0.1:{port}
plugin.dir=plugin
query.max-length=1000000000
query.max-history=0
query.min-expire-age=30s
task.concurrency=1
""")
start_server(["java", "-Djdk.attach.allowAttachSelf=true", "-Dconfig=config",
              "-cp", f"{LIBRARIES}/*", "io.trino.server.TrinoServer"],
             lambda log: "SERVER STARTED" in log)
while call(port, "GET", "/v1/info")["starting"]:
    time.sleep(0.2)
serve(query("select version()"), count, query)
