"""Large photographs are read and described in bounded memory."""

import subprocess
import sys
import threading
from pathlib import Path

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import ExifTags, Image

from lmvlib.datasets import as_image
from lmvlib.io import images

# A process of its own, since the decoders' memory is invisible to tracemalloc.
MEASURE = """
import sys
from pathlib import Path
import numpy as np
from lmvlib import DenseSIFT

def used(field):
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.split(field + ":")[1].split()[0])

DenseSIFT().transform([np.eye(50)])
for image in sys.argv[1], np.full((6000, 8000, 3), 99, np.uint8):
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = used("VmRSS")
    (bag,) = DenseSIFT().transform([image])
    print(len(bag), used("VmHWM") - before)
"""


@pytest.mark.skipif(not Path("/proc/self/clear_refs").exists(), reason="needs Linux")
def test_48_megapixels_take_under_10_bytes_each(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (8000, 6000), "teal").save(tmp_path / "a.jpg", exif=exif)
    command = [sys.executable, "-c", MEASURE, tmp_path / "a.jpg"]
    out = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    n_patches, peaks = np.array(out.split(), int).reshape(2, 2).T
    assert n_patches.min() > 1400 and 4 * 48e6 < peaks.max() < 10 * 48e6


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA", "CMYK", "I;16"])
@pytest.mark.parametrize("band", [1, 200])
def test_bands_change_no_pixel(tmp_path, monkeypatch, mode, band):
    noise = np.random.default_rng(0).integers(256, size=(23, 17, 4), dtype=np.uint8)
    picture = Image.fromarray(noise[..., 0] if mode == "I;16" else noise).convert(mode)
    picture.save(path := tmp_path / ("a.tif" if mode == "CMYK" else "a.png"))
    sources = path, np.asarray(picture), np.asfortranarray(picture)
    whole = list(map(as_image, sources))
    monkeypatch.setattr(images, "_BAND", band)
    assert_array_equal(list(map(as_image, sources)), whole)


@pytest.mark.parametrize("side, n_threads", [(5, 4), (7, 2), (11, 1)])
def test_larger_images_get_fewer_threads(tmp_path, monkeypatch, side, n_threads):
    monkeypatch.setattr(numba, "get_num_threads", lambda: 8)
    monkeypatch.setattr(images, "_PIXELS_AT_ONCE", 100)
    together = threading.Barrier(n_threads, timeout=30)

    def work(image):
        together.wait()
        return threading.get_ident()

    Image.new("L", (side, side)).save(tmp_path / "a.png")
    for largest in tmp_path / "a.png", np.zeros((side, side, 3)):
        batch = [np.eye(2)] * 15 + [largest]
        assert len(set(images.map_images(work, batch))) == n_threads
