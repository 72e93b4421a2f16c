"""A real PostgreSQL server on loopback, started once for the tests that ask for the `postgres` fixture."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest


class Postgres:
    """Connect to `url` with any driver, or use `psql`. Tests share it, so each keeps to tables of its own."""

    def __init__(self, programs, folder):
        self._programs, self._folder = programs, folder
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        # The server refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        self._manage("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off -c timezone=UTC"
        self._manage("pg_ctl", "start", "--wait", "--log", folder / "log", "--options", options)

    def psql(self, script, *options):
        """What psql prints for a script of SQL and backslash commands. The first error raises."""
        command = [self._programs / "psql", self.url, "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", *options]
        environment = {"LC_ALL": "C.UTF-8", "PGCLIENTENCODING": "UTF8"}
        done = subprocess.run(command, input=script, capture_output=True, encoding="utf-8", env=environment)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    def stop(self):
        self._manage("pg_ctl", "stop", "--mode=immediate")

    def _manage(self, program, *arguments):
        command = [self._programs / program, "--pgdata", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, stdout=subprocess.DEVNULL, check=True)


@pytest.fixture(scope="session")
def postgres():
    # Debian keeps the server's programs off the path.
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None:
        pytest.skip("PostgreSQL is not installed")
    # Not under pytest's own temporary folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = Postgres(Path(initdb).resolve().parent, Path(folder))
        yield server
        server.stop()
