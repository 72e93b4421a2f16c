"""What went wrong with a request, in words that are safe to show, and whether another try could help."""

import os
import re
import threading
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from groundrule.errors import JudgeError

FAILURES_BEFORE_A_PAUSE = 5
PAUSE_SECONDS = 30.0

_ADVICE = {
    401: "the key is missing or wrong",
    402: "the account has no credit",
    403: "the key is missing or not allowed",
    404: "the model or the address is wrong",
    408: "it took too long",
    429: "the rate limit was reached",
}
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+(?=@)|(?<=Bearer )\S+")


class Transient(JudgeError):
    """Another try may succeed, after `wait` seconds if the server named a time."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Refused(JudgeError):
    """The fault is in this one request, and says nothing about the judge's health."""


class TooLong(Refused):
    """The request passes a limit, and may succeed in parts."""


def classify(error: Exception, judge: str, detail: str) -> JudgeError:
    """By status, because litellm's classes do not follow it: 529 is a plain APIError."""
    status = getattr(error, "status_code", None) or getattr(error, "status", None)
    status = status if isinstance(status, int) else None
    kind = type(error).__name__
    if status == 413 or "max_tokens_exceeded" in str(error) or kind == "ContextWindowExceededError":
        return TooLong(f"The request is too long for `{judge}`.")
    if kind.endswith("ConnectionError"):
        return Transient(f"`{judge}` could not be reached: {detail}")
    cause = _ADVICE.get(status or 0, f"status {status}" if status else kind)
    message = f"`{judge}` gave no answer ({cause}): {detail}"
    if status and (status in (408, 429) or status >= 500):
        return Transient(message, _retry_after(getattr(error, "litellm_response_headers", None) or {}))
    return Refused(message) if status in (400, 422) else JudgeError(message)


def without_secrets(text: str, key: str | None) -> str:
    """Servers echo a rejected key, and litellm takes keys from many variables."""
    secrets = [value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name) and len(value) >= 8]
    for secret in sorted(filter(None, [key, *secrets]), key=len, reverse=True):
        text = text.replace(secret, "[hidden]")
    return " ".join(_CREDENTIALS.sub("[hidden]", text).split())


def _retry_after(headers: Mapping[str, str]) -> float | None:
    by_name = {name.lower(): value for name, value in headers.items()}
    try:
        if "retry-after-ms" in by_name:
            return max(0.0, float(by_name["retry-after-ms"]) / 1000)
        when = by_name["retry-after"]
        return max(0.0, parsedate_to_datetime(when).timestamp() - time.time() if ":" in when else float(when))
    except (KeyError, ValueError):
        return None


class Breaker:
    """After several failed calls in a row, refuses calls for a while, then lets one through to see."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failed_calls: set[float] = set()
        self._last = ""
        self._paused_until = 0.0

    def admit(self) -> None:
        with self._lock:
            if len(self._failed_calls) < FAILURES_BEFORE_A_PAUSE:
                return
            now = time.monotonic()
            if now < self._paused_until:
                raise JudgeError(
                    "The judge keeps failing, and is left alone for "
                    f"{self._paused_until - now:.0f} s. The last failure: {self._last}"
                )
            self._paused_until = now + PAUSE_SECONDS

    def succeeded(self) -> None:
        with self._lock:
            self._failed_calls.clear()

    def failed(self, error: JudgeError, call: float) -> None:
        """A call is known by when it ends. At its deadline both it and its caller report, and it counts once."""
        if not isinstance(error, Refused):
            with self._lock:
                self._failed_calls = {call, *sorted(self._failed_calls)[-FAILURES_BEFORE_A_PAUSE:]}
                self._last = str(error)
                self._paused_until = time.monotonic() + PAUSE_SECONDS

    def __reduce__(self) -> tuple[Any, ...]:
        return Breaker, ()
