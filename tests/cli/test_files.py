import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

import kernlet
from kernlet.files import read_file, write_file


def test_a_replaced_file_keeps_its_link_and_its_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write_file(link, b"new")
    assert (link.is_symlink(), target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (True, b"new", 0o600)


def test_a_pipe_is_written_and_read_in_place(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(read_file, pipe)
        write_file(pipe, b"report")
    assert (reading.result(), pipe.is_fifo()) == (b"report", True)


def test_a_read_only_file_is_kept(tmp_path, monkeypatch):
    (tmp_path / "kept").write_text("precious")
    monkeypatch.setattr(os, "access", lambda *_: False)  # root, as in CI, may write any file
    with pytest.raises(kernlet.FileError, match="it is read-only"):
        write_file(tmp_path / "kept", b"new")
    assert (tmp_path / "kept").read_text() == "precious"


def test_threads_may_write_one_file_of_the_longest_name(tmp_path):
    path, versions = tmp_path / ("a" * 255), [bytes([value]) * 100_000 for value in range(16)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda data: write_file(path, data), versions))
    assert path.read_bytes() in versions
    assert list(tmp_path.iterdir()) == [path]
