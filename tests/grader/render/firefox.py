"""Debian's Firefox, over WebDriver BiDi. Playwright needs a command that this build lacks."""

import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

_SECONDS = 60


class Tab:
    def __init__(self, socket, downloads):
        self._socket, self._downloads = socket, downloads
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def visit(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, code):
        reply = self._send("script.evaluate", expression=code, target={"context": self._context}, awaitPromise=True)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return reply["result"].get("value")

    def press(self, key):
        actions = [{"type": "keyDown", "value": key}, {"type": "keyUp", "value": key}]
        self._send(
            "input.performActions", context=self._context, actions=[{"type": "key", "id": "keys", "actions": actions}]
        )

    def wait_for(self, code):
        _until(lambda: self.evaluate(f"Boolean({code})"), code)

    def downloaded(self, name):
        path = self._downloads / name
        return _until(lambda: path.exists() and path.read_text(), name)

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self._socket.recv(_SECONDS))
        assert reply["type"] == "success", reply
        return reply["result"]


@contextmanager
def firefox_tab(folder):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    if firefox is None:
        pytest.skip("Firefox is not installed")
    profile = folder / "firefox"
    profile.mkdir()
    # With no names resolved, it cannot call its makers.
    settings = {"network.dns.disabled": True, "browser.download.folderList": 2, "browser.download.dir": str(folder)}
    (profile / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in settings.items()))
    log = folder / "firefox.log"
    command = [firefox, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            address = _until(lambda: re.search(r"ws://\S+(?=\n)", log.read_text()), "Firefox to start")[0]
            with connect(f"{address}/session", proxy=None) as socket:
                yield Tab(socket, folder)
        finally:
            process.terminate()


def _until(look, what):
    ends = time.monotonic() + _SECONDS
    while not (found := look()):
        assert time.monotonic() < ends, f"Waited in vain for {what}"
        time.sleep(0.05)
    return found
