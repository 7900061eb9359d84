"""One run at a time for an output folder. A dead run's lock frees itself."""

import os
import threading
import time
import uuid
from contextlib import suppress

from filelock import FileLock, Timeout

from ishspark.errors import InputError
from ishspark.storage import filesystem

RENEW_SECONDS = 5.0
EXPIRY_SECONDS = 30.0
SETTLE_SECONDS = 1.0


class LocalLock:
    """The operating system's lock, which ends with its process."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._lock = FileLock(path, timeout=0)

    def acquire(self) -> bool:
        try:
            self._lock.acquire()
        except Timeout:
            return False
        return True

    def is_held(self) -> bool:
        return self._lock.is_locked

    def release(self) -> None:
        if self.is_held():
            with suppress(OSError):
                os.unlink(self._path)
            self._lock.release()


class Lease:
    """For storage without locks: a file that names its holder, and one that it keeps rewriting.

    They are two because on HDFS a file is absent or empty while it is rewritten.
    """

    def __init__(self, uri: str) -> None:
        self._uri, self._pulse = uri, f"{uri}.pulse"
        self._owner = uuid.uuid4().hex.encode()
        self._released = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, daemon=True)

    def acquire(self) -> bool:
        # Watching for a renewal, not reading a date, needs no agreement between clocks.
        seen, deadline = _read(self._pulse), time.monotonic() + EXPIRY_SECONDS
        while filesystem.exists(self._uri) and time.monotonic() < deadline:
            time.sleep(SETTLE_SECONDS)
            if _read(self._pulse) not in (seen, b""):
                return False
        filesystem.write_bytes(self._uri, self._owner)
        time.sleep(SETTLE_SECONDS)  # of two runs that start together, the later write wins
        if held := self.is_held():
            self._renewer.start()
        return held

    def is_held(self) -> bool:
        return _read(self._uri) == self._owner

    def release(self) -> None:
        self._released.set()
        if self._renewer.is_alive():
            self._renewer.join()
        if self.is_held():
            filesystem.delete(self._pulse)
            filesystem.delete(self._uri)

    def _keep_renewing(self) -> None:
        while not self._released.wait(RENEW_SECONDS):
            with suppress(OSError):  # the next round tries again
                if self.is_held():
                    filesystem.write_bytes(self._pulse, uuid.uuid4().hex.encode())


def _read(uri: str) -> bytes:
    try:
        return filesystem.read_bytes(uri)
    except InputError:
        return b""


def lock_for(uri: str) -> LocalLock | Lease:
    return LocalLock(uri) if filesystem.is_local(uri) else Lease(uri)
