import numpy as np
import pytest

from lmvlib.datasets import load_eth80


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_objects_are_grouped_into_classes(tmp_path, monkeypatch, suffix):
    monkeypatch.setenv("LMV_DATA", str(tmp_path))
    for kind in "cup", "cow", "car", "apple":
        for number in 1, 2, 3, 5, 10:
            (folder := tmp_path / "eth80" / f"{kind}{number}").mkdir(parents=True)
            for view in range(41):
                (folder / f"{view}.{suffix}").touch()
    data = load_eth80()
    assert data.target_names == ["apple", "car", "cow", "cup"]
    assert np.bincount(data.target).tolist() == [205] * 4
    for path, c in zip(data.paths, data.target):
        assert path.parent.name.startswith(data.target_names[c])
    data.paths[0].unlink()
    with pytest.raises(ValueError, match="819 images"):
        load_eth80()
