import pytest

from faithsum.storage.atomic import write_file_atomically
from faithsum.storage.resume import open_work_directory


@pytest.fixture
def path(tmp_path):
    (tmp_path / "file.txt").write_text("old")
    return tmp_path / "file.txt"


def test_content_is_replaced_on_exit_with_the_same_permissions(path):
    path.chmod(0o640)
    with write_file_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        assert path.read_text() == "old"
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o640)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", ["file.txt", "absent.txt"])
def test_interrupted_write_leaves_the_directory_unchanged(path, name):
    with pytest.raises(KeyboardInterrupt), write_file_atomically(path.with_name(name)) as temporary_path:
        temporary_path.write_text("partial")
        raise KeyboardInterrupt
    assert list(path.parent.iterdir()) == [path]
    assert path.read_text() == "old"


def test_symbolic_link_is_kept_and_its_target_replaced(path):
    link_path = path.with_name("link.txt")
    link_path.symlink_to(path)
    with write_file_atomically(link_path) as temporary_path:
        temporary_path.write_text("new")
    assert link_path.is_symlink() and path.read_text() == "new"


def test_overlapping_writers_use_separate_temporary_files(path):
    with write_file_atomically(path) as outer_path:
        outer_path.write_text("outer")
        with write_file_atomically(path) as inner_path:
            inner_path.write_text("inner")
        assert path.read_text() == "inner"
    assert path.read_text() == "outer"


def test_temporary_files_of_killed_runs_are_deleted_and_are_not_saved_work(tmp_path, caplog):
    state_directory = tmp_path / "state"
    for key in ("current", "previous"):
        (state_directory / key / "nested").mkdir(parents=True)
        with write_file_atomically(state_directory / key / "nested" / "chunk") as temporary_path:
            pass
        # The state after a kill inside the block.
        (state_directory / key / "nested" / "chunk").rename(temporary_path)
    with open_work_directory(state_directory, "current") as work_directory:
        assert list(state_directory.iterdir()) == [work_directory]
        assert list((work_directory / "nested").iterdir()) == []
    assert caplog.text == ""
