import socket
import subprocess
import time
from datetime import UTC, datetime

from groundrule.judge import NONE
from groundrule.testing import ScriptedJudge

STORED = "crates shipped by Alder"
REPHRASE = "What was Alder's crate count?"


class Clock:
    def __init__(self):
        self.now = datetime(2031, 6, 11, 12, tzinfo=UTC).timestamp()

    def __call__(self):
        return self.now


def voting(votes, **options):
    """A judge that gives each stored question its probability, and the rest to none."""

    def reply(state, question_id, question):
        given = {name: votes.get(text, 0) for name, text in question.options.items() if name != NONE}
        return given | {NONE: votes.get(NONE, 1 - sum(given.values()))}

    return ScriptedJudge(reply, **options)


def gullible():
    """A judge that is sure of whatever it is shown, so that only code can cause a miss."""
    return ScriptedJudge(lambda state, question_id, question: min(question.options.keys() - {NONE}))


def shown(judge):
    """Every stored question that reached a scripted judge."""
    questions = [question for call in judge.calls for question in call.questions.values()]
    return {text for question in questions for name, text in question.options.items() if name != NONE}


class RedisServer:
    def __init__(self, program, folder):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._command = [program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--dir", folder]
        self.start()

    def start(self):
        import redis

        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        self.client = redis.Redis.from_url(self.url)
        while self.process.poll() is None:
            try:
                self.client.ping()
                return
            except redis.ConnectionError:
                time.sleep(0.02)
        raise RuntimeError(f"{self._command[0]} exited with {self.process.returncode}")

    def stop(self):
        self.client.close()
        self.process.kill()
        self.process.wait()
