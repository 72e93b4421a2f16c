import json
import os
import socket
import subprocess
import sys

import httpx
import pytest

from tests.middleware.support import ROWS, WRONG


def test_it_serves_on_loopback_with_the_key_from_the_environment(tmp_path):
    command = [sys.executable, "-c", "from groundrule.cli.main import main; main()", "serve", "--port", "0"]
    options = ["--judge", "none", "--store", tmp_path / "cache.db", "--decision-log", tmp_path / "log.jsonl"]
    environment = os.environ | {"GROUNDRULE_API_KEY": "sesame"}
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, timeout=60) as client:
                record = {"answer": WRONG, "results": ROWS}
                assert client.post("/v1/grade", json=record).status_code == 401
                client.headers["authorization"] = "Bearer sesame"
                assert client.post("/v1/grade", json=record).json()["verdict"] == "fail"
        finally:
            server.terminate()
    assert json.loads((tmp_path / "log.jsonl").read_text())["verdict"] == "fail"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--host", "0.0.0.0"], "Set GROUNDRULE_API_KEY"),
        (["--host", ""], "Set GROUNDRULE_API_KEY"),
        (["--db", "sales.csv"], "GROUNDRULE_MODEL"),
        (["--escalate", "upstream"], "GROUNDRULE_MODEL"),
        (["--on-fail", "retry,fix"], "not 'fix'"),
        (["--mode", "cache=dark"], "not 'dark'"),
        (["--tools", "examples.shop.search:TOOLS"], "Routing needs a judge"),
    ],
)
def test_it_refuses_to_start_and_says_why(cli, options, cause):
    done = cli("serve", "--judge", "none", "--port", 0, *options)
    assert (done.code, cause in done.err) == (2, True), done.err


def test_a_busy_port_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("serve", "--port", taken.getsockname()[1])
    assert (done.code, "Pass another --host or --port" in done.err) == (2, True)
