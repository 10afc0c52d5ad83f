"""Finds or starts a Spark session, and turns Spark's failures into messages."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from assay.algorithms.threads import cores
from assay.core.errors import AssayError, UsageError, import_extra

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_LOOPBACK = "127.0.0.1"
_MARK = "assay says "


def session_on(master: str | None) -> SparkSession:
    """The running session if there is one, and otherwise a new one that is quiet and has no web page."""
    if master is not None and not re.match(r"local|yarn$|spark://|k8s://", master):
        raise UsageError(f'--master is local[N], yarn, spark://HOST:PORT or k8s://URL, not "{master}".')
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # Only Arrow batches are used.
    spark = import_extra("pyspark.sql", "spark").SparkSession
    running: SparkSession | None = spark.getActiveSession()
    if running is not None:
        if master is not None and master != (its := running.conf.get("spark.master", None)):
            raise UsageError(f"a Spark session is running on {its}, so it cannot use {master}. Leave out the master.")
        return running
    submitted = "PYSPARK_GATEWAY_PORT" in os.environ  # Under spark-submit, its options say where and how to run.
    if not (submitted or "JAVA_HOME" in os.environ or shutil.which("java")):
        raise AssayError("Spark needs Java 17 or later, and none was found. Install it, or set JAVA_HOME.")
    settings = {} if submitted else _own_settings(master or os.environ.get("MASTER"))
    builder = spark.builder.appName("assay").config(map=settings)
    try:
        started: SparkSession = (builder.master(master) if master else builder).getOrCreate()
    except Exception as error:
        raise AssayError(
            f"Spark did not start ({_cause(error)}). Check --master, and that Java is 17 or later."
        ) from None
    return started


def _own_settings(master: str | None) -> dict[str, str]:
    logging = Path(__file__).with_name("log4j2.properties").as_uri()
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.defaultJavaOptions": f"-Dlog4j2.configurationFile={logging}",
        # Spark runs a Python process for each core, so each of them needs just one thread.
        "spark.executorEnv.POLARS_MAX_THREADS": "1",
    }
    if (master or _configured_master() or "local").startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", _LOOPBACK)
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        settings["spark.driver.host"] = os.environ["SPARK_LOCAL_IP"]
        settings["spark.sql.shuffle.partitions"] = str(4 * cores())  # The default, 200, is meant for a cluster.
    return settings


def _configured_master() -> str | None:
    """The master in Spark's own file of defaults, which is read only once Java has started."""
    file = Path(
        os.environ.get("SPARK_CONF_DIR") or Path(os.environ.get("SPARK_HOME", ""), "conf"), "spark-defaults.conf"
    )
    found = re.search(r"(?m)^\s*spark\.master[\s=:]+(\S+)", file.read_text("latin-1")) if file.is_file() else None
    return found[1] if found else None


def cores_of(session: SparkSession) -> int:
    """How many tasks can run at once."""
    return int(session.sparkContext.defaultParallelism)


def task_bytes(session: SparkSession) -> int:
    """How much of a file one task reads, by Spark's own setting."""
    number, unit = re.findall(r"(\d+)\s*([kmgt]?)", str(session.conf.get("spark.sql.files.maxPartitionBytes")).lower())[
        0
    ]
    return int(number) << 10 * " kmgt".index(unit or " ")


@contextmanager
def on_a_worker() -> Iterator[None]:
    """Spark passes on only the text of a worker's error, so this marks ours for `spark_errors` to find."""
    try:
        yield
    except AssayError as error:
        raise RuntimeError(_MARK + json.dumps([isinstance(error, UsageError), str(error)])) from None


@contextmanager
def spark_errors() -> Iterator[None]:
    """Raise a worker's `AssayError` again on the driver, and give other failures of a job their cause."""
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        yield
    except (Py4JError, PySparkException) as error:
        text = str(error)
        if found := re.search(rf"RuntimeError: {_MARK}(\[.*\])", text):
            usage, message = json.loads(found[1])
            raise (UsageError if usage else AssayError)(message) from None
        if absent := re.search(r"No module named '([\w.]+)'", text):
            raise AssayError(
                f"Spark's workers lack the module {absent[1]}. Give them the Python environment that runs here, "
                "as docs/spark.md shows."
            ) from None
        raise AssayError(f"Spark failed: {_cause(error)}.") from error


def _cause(error: Exception) -> str:
    """The line that says what went wrong, out of a Java or Python trace."""
    lines = re.findall(r"(?m)^(?:: |Caused by: )?(?:[\w$]+\.)*(\w*(?:Error|Exception): \S.*)$", str(error))
    return str(lines[-1] if lines else str(error).strip().partition("\n")[0])[:300].rstrip(".")
