"""A real Spark with two executor processes, on loopback. Parts are tiny, so that small tables have several."""

import sys
import time
from pathlib import Path

import polars as pl
import pytest

PART_BYTES = 4_000
# The jobs are many and short, so the JVM's quick compiler and smallest collector serve them best.
JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.spark)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    import pyspark
    from pyspark.sql import SparkSession

    # A local cluster works in its home folder, which would otherwise be the installed package.
    home = tmp_path_factory.mktemp("spark")
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).with_name(name))
    (home / "RELEASE").touch()
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": JAVA,
        "spark.executor.extraJavaOptions": JAVA,
        "spark.executorEnv.POLARS_MAX_THREADS": "1",
        "spark.sql.shuffle.partitions": "3",
        "spark.locality.wait": "0",
        "spark.task.maxFailures": "1",
        "spark.sql.files.maxPartitionBytes": str(4 * PART_BYTES),
        "spark.sql.session.timeZone": "Asia/Tokyo",
        "spark.sql.warehouse.dir": str(home / "warehouse"),
    }
    environment = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_SCALA_VERSION": "2.13", "PYSPARK_PYTHON": sys.executable}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (environment | {"SPARK_HOME": str(home)}).items():
            patch.setenv(name, value)
        session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
    try:
        close_web_pages(session)
        deadline = time.monotonic() + 120
        while session._jsc.sc().getExecutorIds().size() < 2 and time.monotonic() < deadline:
            time.sleep(0.2)
        yield session
    finally:
        session.stop()


def web_pages(session):
    """The master and the workers of a local cluster each serve a page, whatever `spark.ui.enabled` says."""

    def private(owner, ending):
        found = next(f for f in owner.getClass().getDeclaredFields() if f.getName().endswith(ending))
        found.setAccessible(True)
        return found.get(owner)

    cluster = getattr(getattr(session._jvm.org.apache.spark.deploy, "LocalSparkCluster$"), "MODULE$").get().get()
    for environments, name in (("masterRpcEnvs", "Master"), ("workerRpcEnvs", "Worker")):
        listed = private(cluster, environments)
        for place in range(listed.size()):
            loop = private(private(listed.apply(place), "dispatcher"), "endpoints")[name]
            yield private(private(private(loop, "endpoints")[name], "endpoint"), "webUi")


def close_web_pages(session):
    for page in web_pages(session):
        page.stop()


@pytest.fixture(scope="session")
def fetch(spark):
    """A Spark DataFrame as a Polars frame."""
    return lambda frame: pl.DataFrame(frame.toArrow())
