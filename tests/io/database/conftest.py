"""An empty database of each kind. PostgreSQL is a real server, started here on loopback."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest

PASSWORD = "hunter2:p@ss/w#rd%"
_numbers = count()


@dataclass
class Database:
    """A database, with a client that shares no code with assay's."""

    url: str
    sql: object
    """Runs statements, and gives the last one's rows as text."""

    def table(self, name, replace=False):
        return f"{self.url}?table={name}" + "&replace=true" * replace


@pytest.fixture(scope="session")
def server():
    """The port of a PostgreSQL server, and the folder of its programs."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    programs = Path(found[0] if found else pytest.fail("Install PostgreSQL's server programs.")).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]

        def run(program, *words):
            subprocess.run([programs / program, "-D", "data", *words], cwd=folder, user=user, check=True, timeout=120)

        run("initdb", "-U", "ann", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--locale=C", "--no-sync")
        run("pg_ctl", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F -c timezone=Asia/Tokyo", "start")
        try:
            yield port, programs
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture
def postgres(server, folder, monkeypatch):
    (port, programs), name = server, f"shop{next(_numbers)}"
    for variable in [variable for variable in os.environ if variable.startswith("PG")]:
        monkeypatch.delenv(variable)

    def sql(text, database=name):
        words = ["-XqAt", "-v", "ON_ERROR_STOP=1", "-h", "127.0.0.1", "-p", str(port), "-U", "ann", database]
        environment = os.environ | {"PGPASSWORD": PASSWORD, "PGCLIENTENCODING": "UTF8"}
        return subprocess.check_output([programs / "psql", *words], input=text, text=True, env=environment).splitlines()

    sql(f"CREATE DATABASE {name}", "postgres")
    return Database(f"postgresql://ann:{PASSWORD}@127.0.0.1:{port}/{name}", sql)


@pytest.fixture
def sqlite(folder):
    def sql(text):
        with closing(sqlite3.connect(folder / "shop.db", isolation_level=None)) as connection:
            rows = [connection.execute(statement).fetchall() for statement in text.split(";")][-1]
        return ["|".join("" if value is None else str(value) for value in row) for row in rows]

    return Database("sqlite:///shop.db", sql)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def database(request):
    return request.getfixturevalue(request.param)
