import subprocess
import sys

LATE_QUEUE = """
import atexit, threading, time
from importlib import import_module
from loky.backend.queues import Queue
from ishspark.engine.local import LocalEngine

locks = import_module("loky.backend.synchronize")
unlink, feed = locks.sem_unlink, Queue._feed
locks.sem_unlink = lambda name: (unlink(name), time.sleep(0.08 * threading.current_thread().daemon))
Queue._feed = staticmethod(lambda *given: (feed(*given), time.sleep(0.01)))
LocalEngine(2).submit(int).result()
atexit.register(time.sleep, 0.03)
"""


def test_a_program_ends_in_silence_though_the_queue_of_its_workers_is_late():
    ended = subprocess.run([sys.executable, "-c", LATE_QUEUE], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
