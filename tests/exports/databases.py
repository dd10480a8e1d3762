"""A PostgreSQL and a MariaDB of our own, on loopback and in a scratch directory."""

import glob
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tables import Table

START_SECONDS_MAX = 120
# Neither server runs as root.
SERVER_USER = "nobody" if os.geteuid() == 0 else None
# Nothing else is passed on, so that no PGHOST or MYSQL_HOST leads a client to another server.
ENVIRONMENT = {
    "PATH": os.pathsep.join([*sorted(glob.glob("/usr/lib/postgresql/*/bin"))[-1:], os.environ["PATH"], "/usr/sbin"]),
    "LC_ALL": "C.UTF-8",
}


def run(command: Sequence[str], input: str = "", user: str | None = None) -> bytes:
    done = subprocess.run(command, input=input.encode(), capture_output=True, env=ENVIRONMENT, user=user, cwd="/")
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]}: {done.stderr.decode(errors='replace')[-2000:]}")
    return done.stdout


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@contextmanager
def server_directory() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as directory:
        if SERVER_USER:
            shutil.chown(directory, SERVER_USER)
        yield Path(directory)


@contextmanager
def serving(command: Sequence[str], probe: Sequence[str], log: Path, stop: signal.Signals) -> Iterator[None]:
    """Runs a server from the moment that `probe` succeeds."""
    with log.open("wb") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output, env=ENVIRONMENT, user=SERVER_USER, cwd="/")
    try:
        deadline = time.monotonic() + START_SECONDS_MAX
        while subprocess.run(probe, input=b"", capture_output=True, env=ENVIRONMENT).returncode != 0:
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start: {log.read_text()}")
            time.sleep(0.1)
        yield
    finally:
        server.send_signal(stop)
        server.wait()


class Postgres:
    TYPES = {
        "STRING": "text",
        "FLOAT": "real",
        "DOUBLE": "double precision",
        "DATETIME(6)": "timestamp",
        "JSON": "jsonb",
        "ARRAY<INT>": "int[]",
        "ARRAY<STRING>": "text[]",
        "VARBINARY": "bytea",
    }
    TYPES_BY_NAME = {"instant": "timestamptz", "uuid": "uuid", "address": "inet", "clock": "time"}

    def __init__(self, port: str) -> None:
        self.port = port
        self.login = ["--host=127.0.0.1", f"--port={port}", "--username=postgres", "--dbname=postgres"]
        self.psql = ["psql", *self.login, "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "-vON_ERROR_STOP=1"]

    def query(self, script: str) -> bytes:
        return run(self.psql, script)

    def dump(self) -> bytes:
        return run(["pg_dump", *self.login, "--data-only", "--table=t"])

    def fill(self, table: Table) -> None:
        """Makes `table` the table t."""
        types = [self.TYPES_BY_NAME.get(c.name) or self.TYPES.get(c.type, c.type) for c in table.columns]
        columns = ", ".join(f'"{name}" {type}' for name, type in zip(table.names(), types))
        rows = ", ".join(f"({', '.join(map(self.literal, row, types))})" for row in table.rows())
        self.query(f"DROP TABLE IF EXISTS t; CREATE TABLE t ({columns}); INSERT INTO t VALUES {rows};")

    @staticmethod
    def literal(value: Any, type: str) -> str:
        """In hexadecimal, so that no rule of quoting stands between the source and the database."""
        if value is None:
            return "NULL"
        if isinstance(value, bytes):
            return f"decode('{value.hex()}', 'hex')"
        if type.endswith("[]"):
            return f"ARRAY[{', '.join(Postgres.literal(element, type[:-2]) for element in value)}]::{type}"
        text = json.dumps(value) if type == "jsonb" else str(value)
        return f"convert_from(decode('{text.encode().hex()}', 'hex'), 'UTF8')::{type}"


@contextmanager
def postgres() -> Iterator[Postgres]:
    with server_directory() as directory:
        data, port = f"--pgdata={directory}/data", free_port()
        run(["initdb", data, "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync"], user=SERVER_USER)
        # A zone with a half-hour offset and daylight saving.
        settings = ["--timezone=America/St_Johns", "--fsync=off", f"--unix_socket_directories={directory}"]
        command = ["postgres", "-D", f"{directory}/data", "-h", "127.0.0.1", "-p", port, *settings]
        database = Postgres(port)
        with serving(command, database.psql, directory / "log", signal.SIGINT):
            yield database


class MariaDb:
    TYPES = {"STRING": "MEDIUMTEXT", "VARBINARY": "BLOB", "LARGEINT": "BIGINT UNSIGNED"}
    TYPES_BY_NAME = {"size": "ENUM('small', 'a,b', 'back\\\\slash')", "year": "YEAR", "clock": "TIME"}

    def __init__(self, port: str, directory: Path) -> None:
        self.login = ["--no-defaults", "--protocol=tcp", "--host=127.0.0.1", f"--port={port}", "--user=root"]
        self.login.append("--default-character-set=utf8mb4")
        # The one place where the server may write files.
        self.directory = directory

    def query(self, script: str) -> bytes:
        return run(["mariadb", *self.login, "--batch", "test"], script)

    def into_outfile(self, options: str = "") -> bytes:
        path = self.directory / "t.txt"
        path.unlink(missing_ok=True)
        self.query(f"SELECT * FROM t INTO OUTFILE '{path}' {options}")
        return path.read_bytes()

    def dump(self) -> bytes:
        run(["mariadb-dump", *self.login, f"--tab={self.directory}", "test", "t"])
        return (self.directory / "t.txt").read_bytes()

    def fill(self, table: Table) -> None:
        """Makes `table` the table t."""
        types = [self.TYPES_BY_NAME.get(c.name) or self.TYPES.get(c.type, c.type) for c in table.columns]
        columns = ", ".join(f"`{name}` {type}" for name, type in zip(table.names(), types))
        rows = ", ".join(f"({', '.join(map(self.literal, row, types))})" for row in table.rows())
        self.query(f"CREATE OR REPLACE TABLE t ({columns}) CHARSET utf8mb4; INSERT INTO t VALUES {rows};")

    @staticmethod
    def literal(value: Any, type: str) -> str:
        if value is None or isinstance(value, bool):
            return "NULL" if value is None else str(value)
        if isinstance(value, bytes):
            return f"x'{value.hex()}'"
        text = json.dumps(value) if type == "JSON" else str(value)
        return f"CONVERT(x'{text.encode().hex()}' USING utf8mb4)"


@contextmanager
def mariadb() -> Iterator[MariaDb]:
    with server_directory() as directory:
        data, port = ["--no-defaults", f"--datadir={directory}/data", "--innodb-log-file-size=4M"], free_port()
        run(["mariadb-install-db", *data, "--auth-root-authentication-method=normal"], user=SERVER_USER)
        places = [f"--socket={directory}/socket", f"--pid-file={directory}/pid", f"--secure-file-priv={directory}"]
        command = ["mariadbd", *data, *places, "--bind-address=127.0.0.1", f"--port={port}"]
        database = MariaDb(port, directory)
        with serving(command, ["mariadb", *database.login], directory / "log", signal.SIGTERM):
            yield database
