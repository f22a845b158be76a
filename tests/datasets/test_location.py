import shutil

import pytest

from lmvlib.datasets import (
    data_digest,
    data_folder,
    data_home,
    has_data,
)


def make(folder, *names):
    for path in map(folder.joinpath, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(path.name)
    return folder


def test_lmv_data_says_where_the_sets_are(tmp_path, monkeypatch):
    monkeypatch.setenv("LMV_DATA", str(make(tmp_path, "birds/owl/a.jpg")))
    assert data_folder("birds") == tmp_path / "birds"
    assert has_data("birds") and not has_data("birds", "scenes")
    advice = "`python -m data_scripts scenes`.*`make data SETS=scenes`.*LMV_DATA"
    with pytest.raises(FileNotFoundError, match=advice):
        data_folder("scenes")
    monkeypatch.setenv("LMV_DATA", "")
    assert "lmvlib" in data_home().parts and data_home().is_absolute()


def test_the_digest_follows_images_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setenv("LMV_DATA", str(tmp_path))
    original = make(tmp_path / "original", "owl/a.jpg", "owl/b.jpg")
    copy = make(shutil.copytree(original, tmp_path / "copy"), "notes.txt")
    assert data_digest("copy") == data_digest("original")
    (copy / "owl/b.jpg").rename(copy / "owl/c.jpg")
    renamed = data_digest("copy")
    (copy / "owl/c.jpg").write_bytes(b"edited")
    assert len({data_digest("original"), renamed, data_digest("copy")}) == 3
