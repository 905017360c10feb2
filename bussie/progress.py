"""How long work reports its progress. The command line and the app each plug in their own bar."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Reporter = Callable[[str, int, int], None]
"""Takes the task's name, the steps done and the steps in all."""

_T = TypeVar("_T")
_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


@contextmanager
def reporting_to(reporter: Reporter) -> Iterator[None]:
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)


def current_reporter() -> Reporter:
    return _reporter.get() or (lambda *_: None)


def track(items: Sequence[_T], task: str) -> Iterator[_T]:
    report = current_reporter()
    for done, item in enumerate(items):
        report(task, done, len(items))
        yield item
    report(task, len(items), len(items))
