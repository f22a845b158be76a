import os
import stat

import pytest

from lmvlib.io import atomic

posix = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and pipes")


def write(path, text):
    with atomic.replacing(path) as temporary:
        temporary.write_text(text)


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_file_keeps_its_mode_and_is_private_on_the_way(tmp_path, mode):
    (path := tmp_path / "model").touch()
    path.chmod(mode)
    with atomic.replacing(path) as temporary:
        temporary.write_text("new")
        assert stat.S_IMODE(temporary.stat().st_mode) == 0o600
    assert stat.S_IMODE(path.stat().st_mode) == mode and path.read_text() == "new"


def test_a_new_file_gets_the_usual_mode(tmp_path):
    write(tmp_path / "new", "")
    (tmp_path / "usual").touch()
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


@posix
def test_a_link_leads_to_its_target(tmp_path):
    (link := tmp_path / "latest").symlink_to("runs/model")
    for text in "the target is absent", "and now it exists":
        write(link, text)
        assert link.is_symlink() and (tmp_path / "runs/model").read_text() == text


@posix
def test_only_a_regular_file_is_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="pipe: it is not a regular file"):
        write(tmp_path / "pipe", "")


@pytest.mark.parametrize("n_refusals", [2, 3])
def test_a_file_in_use_is_tried_again_as_on_windows(tmp_path, monkeypatch, n_refusals):
    refusals, replace = [PermissionError] * n_refusals, os.replace

    def busy(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    write(path := tmp_path / "model", "old")
    monkeypatch.setattr(atomic, "_PAUSES", (0, 0))
    monkeypatch.setattr(os, "replace", busy)
    if n_refusals == 2:
        write(path, "new")
    else:
        pytest.raises(PermissionError, write, path, "new")
    [text] = [file.read_text() for file in tmp_path.iterdir()]
    assert text == ("new" if n_refusals == 2 else "old")
