"""PostgreSQL in single-user mode, which opens no socket at all."""
import re
import shutil
import sys
from pathlib import Path

from common import PRECISION, missing, run, serve, unprivileged

INSTALL = "apt-get install 'postgresql-*-hll'"


def find_programs() -> Path:
    """Those on PATH, or else of Debian's newest version that has the extension."""
    extensions = sorted(Path("/usr/share/postgresql").glob("*/extension/hll.control"),
                        key=lambda path: float(path.parts[-3]))
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    if not extensions:
        missing("postgresql-hll", INSTALL)
    return Path("/usr/lib/postgresql", extensions[-1].parts[-3], "bin")


def query(sql: str, rows: bytes = b"") -> str:
    printed = run(*user, str(programs / "postgres"), "--single", "-F", "-D", str(data),
                  "-c", "exit_on_error=on", "-c", "dynamic_shared_memory_type=mmap", "postgres",
                  stdin=sql.encode() + b"\n" + rows)
    if not (answer := re.search(r' = "(.*)"\t', printed)):
        sys.exit(f"no answer in: {printed[-200:]!r}")
    return answer[1]


def count(name: str, kind: str, file: Path) -> str:
    hashed = ("hll_hash_text(convert_from(decode(e, 'hex'), 'UTF8'))" if kind == "text"
              else "hll_hash_bigint(e::bigint)")
    return query("create temp table t(e text); copy t from stdin; "
                 f"select coalesce(hll_cardinality(hll_add_agg({hashed}, {PRECISION})), 0) from t",
                 file.read_bytes() + b"\\.\n")


programs = find_programs()
data = Path("data").resolve()
data.mkdir()
user = unprivileged(data)
run(*user, str(programs / "initdb"), "--no-sync", "--no-locale", "-E", "UTF8", "-D", str(data))
if query("select count(*) from pg_available_extensions where name = 'hll'") == "0":
    missing(f"postgresql-hll, for the server in {programs},", INSTALL)
serve(query("create extension hll; select format('hll %s in %s', extversion, "
            "split_part(current_setting('server_version'), ' ', 1)) "
            "from pg_extension where extname = 'hll'"),
      count, query)
