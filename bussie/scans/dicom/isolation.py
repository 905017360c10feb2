"""Run a native decoder in a helper process, so that a crash costs one file and not the server.

`multiprocessing` and the pools built on it would run a user's script again in the helper.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

_T = TypeVar("_T")
_TIME_LIMIT_S = 20
_lock = threading.Lock()
_helpers: list["subprocess.Popen[bytes]"] = []  # at most one, kept for the next frame


def run_isolated(function: Callable[..., _T], *arguments: Any) -> _T:
    """Raises `RuntimeError` if the function raises, crashes or hangs."""
    with _lock:
        if not _helpers:
            command = [sys.executable, "-P", "-m", __name__]
            pipe, path = subprocess.PIPE, {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
            _helpers.append(
                subprocess.Popen(
                    command,
                    stdin=pipe,
                    stdout=pipe,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | path,
                )
            )
        helper = _helpers[0]
        assert helper.stdin is not None
        assert helper.stdout is not None
        watchdog = threading.Timer(_TIME_LIMIT_S, helper.kill)
        watchdog.start()
        result: _T | None = None
        has_answered = False
        try:
            with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
                pickle.dump((function, arguments), helper.stdin)
                helper.stdin.flush()
                result, has_answered = pickle.load(helper.stdout), True
        finally:
            watchdog.cancel()
            if not has_answered:  # also when interrupted: the next call must not get this answer
                _helpers.pop().kill()
                helper.communicate()
    if result is None:
        raise RuntimeError("The decoder failed.")
    return result


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not land among the answers
    while True:
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            result = function(*arguments)
        except Exception:
            result = None
        pickle.dump(result, answers)
        answers.flush()
        del arguments, result  # no picture waits here for the next


if __name__ == "__main__":
    _serve()
