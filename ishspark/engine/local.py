"""This machine's cores, without Java."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from functools import cached_property, lru_cache, partial
from multiprocessing.pool import ThreadPool
from typing import Any, Generic, TypeVar

from threadpoolctl import ThreadpoolController

from ishspark.engine.base import Bucket, Engine, Shared, Split
from ishspark.engine.progress import following
from ishspark.engine.scratch import Cached, Stash, discard

T = TypeVar("T")
R = TypeVar("R")

ALONE_SECONDS = 0.5
"""A stage that is over by then would gain nothing from starting other processes."""
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class LocalEngine(Engine):
    """A thread for each core takes tasks. For Python work, all but one hand them to a process."""

    name = "local"
    is_remote = False

    def __init__(self, cores: int | None = None) -> None:
        self._cores = cores
        self._processes: Executor | None = None
        self._lock = threading.Lock()

    @cached_property
    def cores(self) -> int:
        import loky

        return self._cores or loky.cpu_count()

    def share(self, work: Callable[[T], R]) -> "_Work[T, R]":
        return _Work(work)

    def map(
        self,
        work: Callable[[T], R],
        tasks: Sequence[T],
        label: str = "Working",
        *,
        threads: bool = False,
    ) -> list[R]:
        shared = work if isinstance(work, _Work) else _Work(work)
        count = min(self.cores, len(tasks)) if threads or self.scratch.folder else 1
        other = shared if threads else partial(self._in_process, shared)
        found: list[R] = []
        # One thread a task, as on Spark's executors, so that both round alike.
        with (
            _thread_pools(len(sys.modules)).limit(limits=1),
            following(label, lambda: (len(found), len(tasks)), self.progress),
        ):
            if count > 1:
                wait = 0 if threads or self._processes else ALONE_SECONDS
                _in_threads([(shared, 0), *[(other, wait)] * (count - 1)], tasks, found.append)
            else:
                found.extend(map(shared, tasks))
        if shared is not work:
            discard(shared.saved)
        return found

    def _in_process(self, work: "_Work[T, R]", task: T) -> R:
        import loky

        with self._lock:
            self._processes = loky.get_reusable_executor(
                self.cores - 1,
                timeout=60,
                initializer=_start_worker,
                initargs=gc.get_threshold(),
                env=ONE_THREAD,
            )
            work.saved = work.saved or self.scratch.put([work.function])
        return self._processes.submit(Shared(Cached(work.saved[0])), task).result()

    def shuffle(self, split: Split, tasks: Sequence[Any], label: str) -> list[Bucket]:
        put = self.scratch.put

        def write(task: Any) -> list[tuple[int, Stash[Any]]]:
            saved = (zip(pieces, put(pieces.values()), strict=True) for pieces in split(task))
            return [piece for pieces in saved for piece in pieces]

        buckets: dict[int, list[Stash[Any]]] = {}
        for pieces in self.map(write, tasks, label):
            for number, piece in pieces:
                buckets.setdefault(number, []).append(piece)
        return [Bucket(number, buckets[number]) for number in sorted(buckets)]

    def cancel(self) -> None:
        if self._processes is not None:
            self._processes.shutdown(kill_workers=True)  # type: ignore[call-arg]
            self._processes = None


class _Work(Generic[T, R]):
    """A function, and once another process has needed it, its file."""

    def __init__(self, function: Callable[[T], R]) -> None:
        self.function = function
        self.saved: list[Stash[Any]] = []

    def __call__(self, task: T) -> R:
        return self.function(task)


def _in_threads(
    runners: list[tuple[Callable[[T], R], float]], tasks: Iterable[T], take: Callable[[R], None]
) -> None:
    """Each runner has a thread, which joins in after its number of seconds."""
    own, over, pools = threading.local(), threading.Event(), _thread_pools(len(sys.modules))

    def start() -> None:
        pools.limit(limits=1, user_api="openmp")  # this limit is each thread's own
        own.run, seconds = runners.pop()
        over.wait(seconds)

    def run(task: T) -> Any:
        try:
            return over.is_set() or own.run(task)
        except KeyboardInterrupt as error:  # the pool would wait for ever
            raise InterruptedError from error

    # Unlike those of concurrent.futures, this pool's threads do not hold up Ctrl-C.
    with ThreadPool(len(runners), start) as pool:
        try:
            for result in pool.imap(run, tasks):
                take(result)
        except Exception:
            over.set()
            pool.close()
            pool.join()  # no task may write while the job cleans up
            raise
        finally:
            over.set()


@lru_cache(1)
def _thread_pools(_modules: int) -> ThreadpoolController:
    """Finding them is slow, and only an import brings a new one."""
    return ThreadpoolController()


def _start_worker(*collecting: int) -> None:
    gc.set_threshold(*collecting)
    _end_with_parent()


def _end_with_parent() -> None:
    """A worker that outlived a killed job would go on writing where the next run works."""
    import signal
    import time

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the job to handle
    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()
