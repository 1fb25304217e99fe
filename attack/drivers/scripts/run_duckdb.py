"""DuckDB's command line, on a database in memory."""
import shutil
from pathlib import Path

from common import conda, missing, run, serve

LINE_SIZE = 4 << 20  # the default is too small for the longest element, in hex


def query(sql: str) -> str:
    return run("duckdb", "-init", "/dev/null", "-noheader", "-list", "-c", sql)


def count(name: str, kind: str, file: Path) -> str:
    element = "decode(unhex(coalesce(e, '')))" if kind == "text" else "e::bigint"
    return query(f"select approx_count_distinct({element}) from read_csv('{file.name}', "
                 f"max_line_size = {LINE_SIZE}, header = false, auto_detect = false, "
                 "columns = {'e': 'varchar'})")


if not shutil.which("duckdb"):
    missing("duckdb", conda("duckdb", "duckdb-cli=1.5.1"))
serve(query("select version()").lstrip("v"), count, query)
