"""Where Numba keeps compiled code. With no folder that it can write, it fails at import."""

import os
import sys


def ensure_writable() -> None:
    """In a pod or on YARN, both the package and the home folder may be read-only."""
    package = os.path.dirname(__file__)
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    if os.environ.get("NUMBA_CACHE_DIR") or os.access(package, os.W_OK) or _can_write(home):
        return
    os.environ["NUMBA_CACHE_DIR"] = _own_temporary_folder()
    if config := sys.modules.get("numba.core.config"):
        config.reload_config()


def _can_write(folder: str) -> bool:
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def _own_temporary_folder() -> str:
    """The same for each run if it is ours alone, since Numba runs what it finds there."""
    import tempfile

    if hasattr(os, "getuid"):
        folder = os.path.join(tempfile.gettempdir(), f"ishspark-kernels-{os.getuid()}")
        facts = os.lstat(folder) if _can_write(folder) else None
        if facts and facts.st_uid == os.getuid() and not facts.st_mode & 0o077:
            return folder
    return tempfile.mkdtemp(prefix="ishspark-kernels-")
