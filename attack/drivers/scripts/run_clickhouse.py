"""ClickHouse as chdb, its makers' embedded build for Node."""
import shutil
from pathlib import Path

from common import HOME, missing, run, serve

PACKAGE = HOME / "clickhouse/node_modules/chdb"
FUNCTIONS = {"clickhouse-uniq": "uniq", "clickhouse-hll12": "uniqHLL12",
             "clickhouse-combined": "uniqCombined"}


def query(sql: str) -> str:
    return run("node", "-p", "require(process.argv[1]).query(process.argv[2], 'TSV')",
               str(PACKAGE), sql)


def count(name: str, kind: str, file: Path) -> str:
    element = "unhex(line)" if kind == "text" else "toInt64(line)"
    # By default it would leave unhex out, as a function that cannot change an exact count.
    return query(f"select {FUNCTIONS[name]}({element}) from file('{file.name}', 'LineAsString') "
                 "settings optimize_injective_functions_inside_uniq = 0")


if not PACKAGE.exists() or not shutil.which("node"):
    missing("chdb", f"npm install --ignore-scripts --prefix {HOME / 'clickhouse'} chdb@3.4.0")
serve(query("select version()"), count, query)
