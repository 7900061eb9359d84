"""A bar with the time left, for stages that last long enough to need one."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

QUIET_SECONDS = 2
LOG_FILE_SECONDS = 15

Count = Callable[[], tuple[int, int]]
"""Gives how many tasks are done, and of how many."""


@contextmanager
def following(label: str, count: Count, shown: bool) -> Iterator[None]:
    """Show a stage's progress on stderr while the block runs."""
    done = threading.Event()
    watcher = threading.Thread(target=_show, args=(label, count, done), daemon=True)
    if shown:
        watcher.start()
        if "numba" in sys.modules:
            _explain_compiling()
    try:
        yield
    finally:
        done.set()
        if shown:
            watcher.join()


@cache
def _explain_compiling() -> None:
    """A first run would seem to hang."""
    from numba.core import event

    class Once(event.Listener):
        is_said = False

        def on_start(self, _event: object) -> None:
            if not self.is_said:
                self.is_said = True
                print("Compiling for this processor, which later runs need not do", file=sys.stderr)

        def on_end(self, _event: object) -> None:
            pass

    event.register("numba:compile", Once())


def _show(label: str, count: Count, done: threading.Event) -> None:
    if done.wait(QUIET_SECONDS / 2):
        return
    from tqdm import tqdm

    terminal = sys.stderr.isatty()
    with tqdm(
        desc=label,
        delay=QUIET_SECONDS / 2,
        mininterval=0.5 if terminal else LOG_FILE_SECONDS,
        maxinterval=float("inf"),
        miniters=0,
        smoothing=0,
        leave=False,
        bar_format="{desc}: {percentage:3.0f}% |{bar:20}| {elapsed} gone, {remaining} left"
        + ("" if terminal else "\n"),
    ) as bar:
        while not done.wait(0.5):
            finished, total = count()
            bar.total = total or None
            bar.update(finished - bar.n)
