"""Spark in local mode, through PySpark. It listens on loopback only."""
import os
from pathlib import Path

from common import HOME, conda, missing, serve

try:
    from pyspark.sql import SparkSession  # type: ignore[import]
except ImportError:
    missing("pyspark", conda("spark", "pyspark=4.1.2 openjdk=17"))


def query(sql: str) -> str:
    return str(spark.sql(sql).first()[0])


def count(name: str, kind: str, file: Path) -> str:
    element = "cast(unhex(value) as string)" if kind == "text" else "cast(value as bigint)"
    return query(f"select approx_count_distinct({element}) from text.`{file.name}`")


os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
if (HOME / "spark/lib/jvm").exists():
    os.environ["JAVA_HOME"] = str(HOME / "spark/lib/jvm")
spark = SparkSession.builder.master("local[1]").config(map={
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.sql.catalogImplementation": "in-memory",
}).getOrCreate()
serve(spark.version, count, query)
