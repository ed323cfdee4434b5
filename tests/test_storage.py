import pytest

from tooltape import storage


@pytest.mark.parametrize("name", ["gone/a.json", "folder", "file/a.json"])
def test_an_error_names_the_target_and_leaves_no_draft(tmp_path, name):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match=name) as raised, storage.replacing(tmp_path / name) as file:
        file.write(b"new")
    assert raised.value.filename == str(tmp_path / name)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "folder"]


def test_a_new_file_is_private(tmp_path):
    with storage.replacing(tmp_path / "a") as file:
        file.write(b"new")
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600
