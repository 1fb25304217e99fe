"""What the scripts share. attack/drivers/script.c describes how it talks to them.

Each runs in a private folder, and is killed with its children, so none has to clean up.
"""
import atexit
import http.client
import json
import os
import pwd
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Callable, Iterator, NoReturn, Optional

HOME = Path(os.environ["HLLGUARD_PRODUCTS"])
PRECISION = os.environ.get("HLLGUARD_PRECISION", "")

# Takes a product's name, a type, and a file with an element a line: text in hex, or an integer.
Count = Callable[[str, str, Path], object]
Query = Callable[[str], str]


def missing(program: str, command: str) -> NoReturn:
    sys.exit(f"{program} is not installed; run `make setup products`, or: {command}")


def conda(folder: str, packages: str) -> str:
    return f"micromamba create -p {HOME / folder} -c conda-forge {packages}"


def run(*command: str, stdin: bytes = b"") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True)
    if done.returncode != 0:
        errors = done.stderr.decode(errors="replace").strip().splitlines()
        named = [line for line in errors if "error" in line.lower() or "FATAL" in line]
        sys.exit((named or errors or [f"{command[0]} ended with status {done.returncode}"])[0])
    return done.stdout.decode(errors="replace").strip()


def elements(kind: str, file: Path) -> Iterator[Any]:
    with file.open() as lines:
        for line in lines:
            yield bytes.fromhex(line).decode() if kind == "text" else int(line)


def unprivileged(folder: Path) -> list[str]:
    """Returns what goes before a program that refuses to run as root, and gives it `folder`."""
    if os.geteuid() != 0:
        return []
    nobody = pwd.getpwnam("nobody")
    folder.parent.chmod(0o711)
    for path in [*folder.rglob("*"), folder]:
        shutil.chown(path, nobody.pw_uid, nobody.pw_gid)
    prefix = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
    if subprocess.run([*prefix, "test", "-w", str(folder)]).returncode != 0:
        sys.exit("in place of root it runs as nobody, who cannot enter TMPDIR; set TMPDIR=/tmp")
    return prefix


def start_server(command: list[str], ready: Callable[[str], bool]) -> None:
    """Returns when `ready` accepts the server's log."""
    log = Path("server.log")
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log.open("w"),
                              stderr=subprocess.STDOUT)
    atexit.register(server.kill)
    while not ready(text := log.read_text(errors="replace")):
        if server.poll() is not None:
            sys.exit("the server did not start: " + " ".join(text[-400:].split()))
        time.sleep(0.2)


def call(port: int, method: str, path: str, body: Optional[str] = None) -> Any:
    """One request to the server that this script started."""
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request(method, path, body and body.encode(),
                       {"Content-Type": "application/json", "X-Trino-User": "hllguard"})
    response = connection.getresponse()
    text = response.read()
    if response.status >= 300:
        sys.exit(f"the server answered {response.status}: {text[:300]!r}")
    return json.loads(text)


def serve(version: str, count: Count, query: Optional[Query] = None) -> None:
    """The request `sql QUERY` is for the tests of `token --sql`."""
    print(version, flush=True)
    for line in sys.stdin:
        name, rest = line.rstrip("\n").split(" ", 1)
        if name == "sql" and query is not None:
            print(query(rest), flush=True)
        else:
            kind, file = rest.split(" ", 1)
            print(count(name, kind, Path(file)), flush=True)
