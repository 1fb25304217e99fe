"""A single OpenSearch node on loopback, with an index of one shard for each count."""
import itertools
import json
import os
import shutil
import sys
from pathlib import Path

from common import HOME, call, conda, elements, missing, serve, start_server, unprivileged

INSTALLED = HOME / "opensearch/libexec/opensearch"
GROUP = 2000  # elements in one document


def count(name: str, kind: str, file: Path) -> object:
    field = {"type": "keyword" if kind == "text" else "long", "index": False}
    call(port, "PUT", "/t", json.dumps({
        "settings": {"number_of_replicas": 0, "refresh_interval": -1},
        "mappings": {"_source": {"enabled": False}, "properties": {"e": field}}}))
    rest = elements(kind, file)
    while group := list(itertools.islice(rest, GROUP)):
        call(port, "POST", "/t/_doc", json.dumps({"e": group}))
    call(port, "POST", "/t/_refresh")
    reply = call(port, "POST", "/t/_search",
                 json.dumps({"size": 0, "aggs": {"n": {"cardinality": {"field": "e"}}}}))
    call(port, "DELETE", "/t")
    if reply["_shards"]["failed"] > 0:
        sys.exit(json.dumps(reply["_shards"]))
    return reply["aggregations"]["n"]["value"]


if not INSTALLED.exists():
    missing("opensearch", conda("opensearch", "opensearch=3.5.0"))

# A home of our own, because the installed one lacks a plugins folder and may be read-only.
home = Path("node").resolve()
for folder in ("bin", "config"):
    shutil.copytree(INSTALLED / folder, home / folder)
for folder in ("logs", "plugins", "tmp"):
    (home / folder).mkdir()
user = unprivileged(home)
for folder in ("agent", "lib", "modules"):
    (home / folder).symlink_to(INSTALLED / folder)
os.environ.update(OPENSEARCH_JAVA_HOME=str(HOME / "opensearch/lib/jvm"), TMPDIR=str(home / "tmp"),
                  OPENSEARCH_PATH_CONF=str(home / "config"), OPENSEARCH_TMPDIR=str(home / "tmp"))
settings = ["discovery.type=single-node", "network.host=127.0.0.1", "http.port=0",
            "transport.port=0", "node.portsfile=true",
            "cluster.routing.allocation.disk.threshold_enabled=false"]
start_server([*user, str(home / "bin/opensearch"), *(f"-E{setting}" for setting in settings)],
             lambda log: "] started" in log and "into cluster_state" in log)
port = int((home / "logs/http.ports").read_text().split()[0].rsplit(":", 1)[1])
serve(call(port, "GET", "/")["version"]["number"], count)
