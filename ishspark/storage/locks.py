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
    """For object stores, which have no locks: a file that its holder keeps rewriting."""

    def __init__(self, uri: str) -> None:
        self._uri = uri
        self._owner = uuid.uuid4().hex.encode()
        self._released = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, daemon=True)

    def acquire(self) -> bool:
        # Watching for a renewal, not reading a date, needs no agreement between clocks.
        seen, deadline = self._read(), time.monotonic() + EXPIRY_SECONDS
        while seen and time.monotonic() < deadline:
            time.sleep(SETTLE_SECONDS)
            now = self._read()
            if now and now != seen:
                return False
            seen = now
        self._renew()
        time.sleep(SETTLE_SECONDS)  # of two runs that start together, the later write wins
        if held := self.is_held():
            self._renewer.start()
        return held

    def is_held(self) -> bool:
        return self._read().startswith(self._owner)

    def release(self) -> None:
        self._released.set()
        if self._renewer.is_alive():
            self._renewer.join()
        if self.is_held():
            filesystem.delete(self._uri)

    def _read(self) -> bytes:
        return filesystem.read_bytes(self._uri) if filesystem.exists(self._uri) else b""

    def _renew(self) -> None:
        filesystem.write_bytes(self._uri, self._owner + b" %d" % time.monotonic_ns())

    def _keep_renewing(self) -> None:
        while not self._released.wait(RENEW_SECONDS):
            with suppress(OSError, InputError):  # the next round tries again
                if self.is_held():
                    self._renew()


def lock_for(uri: str) -> LocalLock | Lease:
    return LocalLock(uri) if filesystem.is_local(uri) else Lease(uri)
