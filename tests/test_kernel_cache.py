import os
import sys
import tempfile

from ishspark import kernel_cache


def test_a_read_only_install_compiles_into_a_folder_that_is_ours_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.delitem(sys.modules, "numba.core.config", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(os, "access", lambda folder, _: folder.startswith(str(tmp_path)))
    kernel_cache.ensure_writable()
    usual = os.environ.pop("NUMBA_CACHE_DIR")
    assert os.path.dirname(usual) == str(tmp_path)
    os.chmod(usual, 0o777)
    kernel_cache.ensure_writable()
    assert os.environ["NUMBA_CACHE_DIR"] != usual
