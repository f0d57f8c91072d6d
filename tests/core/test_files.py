import os
import stat

import pytest

import bayeslaw as bl
from bayeslaw.core import files


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("wanted", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_mode(tmp_path, wanted):
    path = files.write_text(tmp_path / "a.csv", "old")
    path.chmod(wanted)
    files.write_text(path, "new")
    assert (path.read_text(), mode(path)) == ("new", wanted)


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").write_text("")
    assert mode(files.write_text(tmp_path / "ours", "")) == mode(tmp_path / "usual")


def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "link").symlink_to(files.write_text(tmp_path / "real", "old"))
    files.write_text(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "new"


def test_only_a_regular_file_is_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(bl.InputError, match="not a regular file"):
        files.write_text(tmp_path / "pipe", "")
    assert (tmp_path / "pipe").is_fifo()


def test_a_table_never_replaces_a_study(answers, tmp_path):
    study = bl.wls(answers())
    path = study.save(tmp_path / "study.nc")
    with pytest.raises(bl.InputError, match="is a saved study"):
        study.results.to_csv(path)
    assert bl.load(path).configs == study.configs


def test_files_written_together_all_fail_together(tmp_path):
    first = files.write_text(tmp_path / "first", "old")
    with pytest.raises(KeyboardInterrupt), files.together():
        files.write_text(first, "new")
        with files.atomic(tmp_path / "second") as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
