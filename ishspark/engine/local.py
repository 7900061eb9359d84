"""This machine's cores, without Java."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from importlib import import_module
from multiprocessing.pool import ThreadPool
from typing import Any, Generic, TypeVar

from threadpoolctl import ThreadpoolController

from ishspark.engine.base import Bucket, Engine, Split
from ishspark.engine.progress import following
from ishspark.engine.scratch import Cached, Stash, discard

T = TypeVar("T")
R = TypeVar("R")

ALONE_SECONDS = 0.3
"""A stage that is over by then would gain nothing from starting other processes."""
WORKER_ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # or a worker that loads 300 MB of index is restarted
}
_starting = threading.Lock()


class LocalEngine(Engine):
    """A thread for each core takes tasks. For Python work, all but one hand them to a process."""

    name = "local"
    is_remote = False

    def __init__(self, cores: int | None = None) -> None:
        self._cores = cores

    @cached_property
    def cores(self) -> int:
        import loky

        return self._cores or loky.cpu_count()

    def start_workers(self, module: str) -> None:
        """Have the other processes import a module while this one does."""
        for _ in range(self.cores - 1):
            self.submit(_import, module)

    def submit(self, work: Callable[..., R], *arguments: Any) -> Future[R]:
        with _starting:
            return _processes(self.cores - 1).submit(work, *arguments)

    def map(
        self,
        work: Callable[[T], R],
        tasks: Sequence[T],
        label: str = "Working",
        *,
        threads: bool = False,
    ) -> list[R]:
        count = min(self.cores, len(tasks)) if threads or self.scratch.folder else 1
        found: list[R] = []
        # One thread a task, as on Spark's executors, so that both round alike.
        with (
            _thread_pools(len(sys.modules)).limit(limits=1),
            following(label, lambda: (len(found), len(tasks)), self.progress),
        ):
            if count > 1:
                patience = 0 if _processes.cache_info().currsize else ALONE_SECONDS
                _Stage(self, work, None if threads else patience).run(count, tasks, found.append)
            else:
                found.extend(map(work, tasks))
        return found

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

    def kill_workers(self) -> None:
        with _starting:
            if _processes.cache_info().currsize:
                _stop(_processes(self.cores - 1))
                _processes.cache_clear()


class _Stage(Generic[T, R]):
    """After `patience` seconds, if given, each thread but the first gets a process to work for it.

    Such a thread takes tasks only once a process has loaded the work, so none waits for a start.
    """

    def __init__(self, engine: LocalEngine, work: Callable[[T], R], patience: float | None) -> None:
        self._engine, self._work, self._patience = engine, work, patience
        self._first, self._saving = threading.Lock(), threading.Lock()
        self._own, self._over = threading.local(), threading.Event()
        self._saved: list[Stash[Any]] = []
        self._pools = _thread_pools(len(sys.modules))

    def run(self, threads: int, tasks: Iterable[T], take: Callable[[R], None]) -> None:
        # Unlike those of concurrent.futures, this pool's threads do not hold up Ctrl-C.
        with ThreadPool(threads, self._join) as pool:
            try:
                for result in pool.imap(self._do, tasks):
                    take(result)
            except BaseException as error:  # no task may write while the job cleans up
                self._over.set()
                if isinstance(error, BrokenExecutor) or not isinstance(error, Exception):
                    self._engine.kill_workers()
                else:
                    pool.close()
                    pool.join()
                raise
            finally:
                self._over.set()
                with self._saving:
                    discard(self._saved)

    def _join(self) -> None:
        self._pools.limit(limits=1, user_api="openmp")  # this limit is each thread's own
        self._own.is_here = self._patience is None or self._first.acquire(blocking=False)
        if self._own.is_here or self._over.wait(self._patience):
            return
        with suppress(Exception):  # the first task meets the same fault, and reports it
            loading = self._submit()
            while not loading.done() and not self._over.wait(0.005):
                pass

    def _submit(self, *task: T) -> Future[Any]:
        with self._saving:
            if self._over.is_set():
                raise InterruptedError
            self._saved = self._saved or self._engine.scratch.put([self._work])
            return self._engine.submit(_run, Cached(self._saved[0]), *task)

    def _do(self, task: T) -> Any:
        try:
            if self._over.is_set():
                return None
            return self._work(task) if self._own.is_here else self._submit(task).result()
        except KeyboardInterrupt as error:  # the pool would wait for ever
            raise InterruptedError from error


@lru_cache(1)
def _thread_pools(_modules: int) -> ThreadpoolController:
    """Finding them is slow, and only an import brings a new one."""
    return ThreadpoolController()


@cache
def _processes(count: int) -> Any:
    """One pool for all stages and jobs. loky's own reusable one is a pool for each thread."""
    import loky

    pool = loky.ProcessPoolExecutor(
        count,
        timeout=60,
        initializer=_start_worker,
        initargs=gc.get_threshold(),
        env=WORKER_ENVIRONMENT,
    )
    pool.submit(int)
    # Ahead of the hook that loky has now set, which would wait for imports that nobody needs.
    threading._register_atexit(_stop, pool)  # type: ignore[attr-defined]
    return pool


def _stop(pool: Any) -> None:
    """The queue's thread frees its semaphores last. Cut short, it has loky warn of a leak."""
    pool.shutdown(kill_workers=True)
    for thread in threading.enumerate():
        if thread.name == "QueueFeederThread":
            thread.join(1)


def _run(work: Cached, *task: Any) -> Any:
    """Without a task, only load the work."""
    loaded = work.value
    return loaded(*task) if task else None


def _import(module: str) -> None:
    gc.disable()
    import_module(module)
    gc.freeze()
    gc.enable()


def _start_worker(*collecting: int) -> None:
    """A worker that outlived a killed job would go on writing where the next run works."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    gc.set_threshold(*collecting)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the job to handle
    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()
