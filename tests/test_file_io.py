import hashlib

import pytest

from kumihan.file_io import hash_file, write_atomically


def test_concurrent_writers_do_not_collide_and_the_last_to_finish_wins(tmp_path):
    path = tmp_path / "file"
    with write_atomically(path) as outer:
        with write_atomically(path) as inner:
            outer.write(b"outer")
            inner.write(b"inner")
        assert path.read_bytes() == b"inner"
    assert hash_file(path) == hashlib.sha256(b"outer").hexdigest()
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_write_keeps_the_old_file_and_leaves_no_temporary_file(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert path.read_bytes() == b"old" and list(tmp_path.iterdir()) == [path]
