import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image

from lmvlib import DenseSIFT, PatchFeatures
from lmvlib.datasets import as_image, load_folder, read_image
from lmvlib.io import images

# Blocks of 16 pixels survive JPEG, and no flip or turn maps them to themselves.
GREY = np.kron([[0, 51, 102], [153, 204, 255]], np.ones((16, 16))).astype(np.uint8)
NOISE = np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8)


def saved(image, path, **options):
    image.save(path, **options)
    return path


@pytest.mark.parametrize(
    "mode, suffix",
    [
        *[("L", s) for s in ("png", "jpg", "bmp", "gif", "pgm", "tif")],
        *[("RGB", s) for s in ("png", "jpg", "webp", "ppm")],
        *[("P", "png"), ("P", "gif"), ("CMYK", "jpg"), ("CMYK", "tif")],
        *[("RGBA", "png"), ("LA", "png"), ("YCbCr", "jpg")],
    ],
)
def test_every_format_gives_the_same_grey_levels(tmp_path, mode, suffix):
    path = saved(Image.fromarray(GREY).convert(mode), tmp_path / f"a.{suffix}")
    image = read_image(path)
    assert image.dtype == np.float32
    assert_allclose(image, GREY / 255, atol=0.03 if suffix in ("jpg", "webp") else 1e-6)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize(
    "orientation, stored",
    [
        *[(1, GREY), (2, GREY[:, ::-1]), (3, GREY[::-1, ::-1]), (4, GREY[::-1])],
        *[(5, GREY.T), (6, np.rot90(GREY)), (7, GREY[::-1, ::-1].T)],
        (8, np.rot90(GREY, -1)),
    ],
)
def test_exif_orientation_is_undone(tmp_path, suffix, orientation, stored):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path = saved(Image.fromarray(stored), tmp_path / f"a.{suffix}", exif=exif)
    assert_allclose(read_image(path), GREY / 255, atol=0.03)


@pytest.mark.parametrize(
    "suffix, dtype", [("png", "<u2"), ("tif", "<u2"), ("tif", ">u2"), ("pgm", "<u2")]
)
def test_16_bits_are_kept(tmp_path, suffix, dtype):
    pixels = np.array([[0, 1, 255], [256, 40_000, 65_535]], dtype)
    path = saved(Image.fromarray(pixels), tmp_path / f"a.{suffix}")
    assert_allclose(read_image(path), pixels / 65_535, atol=1e-7)


def test_one_bit_and_float_files(tmp_path):
    bits, floats = GREY > 127, (GREY / 255).astype(np.float32)
    for name, pixels in (("a.png", bits), ("a.tif", floats)):
        path = saved(Image.fromarray(pixels), tmp_path / name)
        assert_array_equal(read_image(path), pixels)


def test_a_palette_gives_its_colours_and_not_its_indices(tmp_path):
    image = Image.frombytes("P", (3, 1), bytes([0, 1, 2]))
    image.putpalette([255, 255, 255, 255, 0, 0, 0, 0, 0])
    opaque = read_image(saved(image, tmp_path / "a.png"))
    assert_allclose(opaque, [[1, 0.299, 0]], atol=0.003)
    for suffix in ("png", "gif"):
        clear = read_image(saved(image, tmp_path / f"b.{suffix}", transparency=2))
        assert_allclose(clear, [[1, 0.299, 1]], atol=0.003)


def test_black_ink_darkens_a_cmyk_file(tmp_path):
    image = Image.frombytes("CMYK", (2, 1), bytes([0, 0, 0, 255, 0, 255, 255, 0]))
    path = saved(image, tmp_path / "a.tif")
    assert_allclose(read_image(path), [[0, 0.299]], atol=0.003)


@pytest.mark.parametrize("channels", [2, 4])
def test_transparent_pixels_are_shown_on_white(tmp_path, channels):
    pixels = np.zeros((1, 3, channels), np.uint8)
    pixels[..., -1] = 0, 51, 255
    for source in (pixels, saved(Image.fromarray(pixels), tmp_path / "a.png")):
        assert_allclose(as_image(source), [[1, 0.8, 0]], atol=1e-6)


def test_the_contents_decide_the_format_and_not_the_name(tmp_path):
    path = saved(Image.fromarray(GREY), tmp_path / "oiseau é.jpg", format="png")
    assert_allclose(as_image(str(path)), GREY / 255, atol=1e-6)


@pytest.mark.parametrize("suffix", ["jpg", "png", "gif", "tif", "bmp", "webp", "pgm"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.5])
@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
def test_a_truncated_file_is_refused_by_name(tmp_path, suffix, kept):
    path = saved(Image.fromarray(NOISE), tmp_path / f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match=f"cannot read .*cut.{suffix}: ."):
        read_image(path)


def test_other_bad_files_are_refused_by_name(tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match="absent.png"):
        read_image(tmp_path / "absent.png")
    (tmp_path / "page.jpg").write_text("<html>Not found</html>")
    with pytest.raises(ValueError, match="page.jpg: it is not an image"):
        read_image(tmp_path / "page.jpg")
    path = saved(Image.fromarray(GREY.astype(np.float32)), tmp_path / "wide.tif")
    with pytest.raises(ValueError, match=r"wide.tif: float pixels must lie in \[0, 1"):
        read_image(path)
    monkeypatch.setattr(images, "MAX_PIXELS", GREY.size - 1)
    with pytest.raises(ValueError, match="big.png: it has more than"):
        read_image(saved(Image.fromarray(GREY), tmp_path / "big.png"))


@pytest.mark.parametrize("tag", [ExifTags.Base.XResolution, ExifTags.Base.ImageWidth])
def test_a_damaged_exif_tag_spoils_neither_the_pixels_nor_the_turn(tmp_path, tag):
    # The orientation, and text where a number belongs.
    tags = struct.pack("<HHII HHI4s", 274, 3, 1, 6, tag, 2, 4, b"abc")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    path = saved(Image.fromarray(np.rot90(GREY)), tmp_path / "a.webp", exif=exif)
    assert_allclose(read_image(path), GREY / 255, atol=0.03)


def test_any_error_of_a_decoder_names_the_file(tmp_path, monkeypatch):
    def load(image):
        raise RuntimeError("no colour planes")  # as Pillow's AVIF decoder does

    path = saved(Image.fromarray(GREY), tmp_path / "a.png")
    monkeypatch.setattr("PIL.ImageFile.ImageFile.load", load)
    with pytest.raises(ValueError, match="a.png: no colour planes"):
        read_image(path)


def png_header(side):
    """A file that declares side x side pixels, and holds none."""
    chunk = b"IHDR" + struct.pack(">IIB4x", side, side, 8)
    return b"\x89PNG\r\n\x1a\n" + struct.pack(
        ">I17sII4s", 13, chunk, zlib.crc32(chunk), 0, b"IDAT"
    )


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("b.HEIC", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "needs a Pillow plug-in"),
        ("b.png", png_header(9_000), "more than 80,000,000 pixels"),
        ("b.png", png_header(50_000), "more than 80,000,000 pixels"),
    ],
)
def test_a_folder_with_an_unreadable_file_fails_before_any_work(
    tmp_path, name, content, cause
):
    (tmp_path / "owl").mkdir()
    saved(Image.fromarray(GREY), tmp_path / "owl/a.png")
    (tmp_path / "owl" / name).write_bytes(content)
    with pytest.raises(ValueError, match=rf"images\[1\]: .*{name}: .*{cause}"):
        images.map_images(lambda _: pytest.fail("began"), load_folder(tmp_path).paths)


@pytest.mark.parametrize("features", [DenseSIFT(50), PatchFeatures()])
def test_a_messy_folder_gives_the_bags_of_a_clean_array(tmp_path, features):
    (folder := tmp_path / "mes photos" / "héron cendré").mkdir(parents=True)
    grey, exif = Image.fromarray(NOISE), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(NOISE)).save(folder / "turned.PNG", exif=exif)
    Image.fromarray(NOISE * np.uint16(257)).save(folder / "16 bits.TIFF")
    grey.convert("P").save(folder / "palette.Bmp")
    grey.convert("CMYK").save(folder / "à imprimer.tif")
    grey.convert("RGB").save(folder / "web.WebP", lossless=True)
    for name in "Thumbs.db", "notes.txt", "._turned.PNG":
        (folder / name).write_text("litter")
    bags = features.transform(load_folder(folder.parent).paths)
    assert_array_equal(bags, features.transform([NOISE] * 5))


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr"])
def test_a_pillow_image_is_read_by_its_mode(mode):
    red = Image.new("RGB", (2, 2), "red").convert(mode)
    assert_allclose(as_image(red), 0.299, atol=0.01)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_path_an_array_and_a_pillow_image_are_the_same_image(tmp_path, channels):
    pixels = np.dstack([np.roll(NOISE, k) for k in range(channels)]).squeeze()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    path = saved(Image.fromarray(np.rot90(pixels)), tmp_path / "a.png", exif=exif)
    with Image.open(path) as picture:
        for same in (picture, picture, pixels, pixels / 255, Image.fromarray(pixels)):
            assert_array_equal(as_image(same), read_image(path))
        assert_array_equal(picture, np.rot90(pixels))


@pytest.mark.parametrize(
    "name, options",
    [
        ("a.tif", {"tiffinfo": {274: 6}}),
        ("a.png", {"transparency": 51}),
        ("a.pgm", {}),
    ],
)
def test_a_pillow_image_keeps_what_its_file_says(tmp_path, name, options):
    pixels = GREY * np.uint16(257) if name == "a.pgm" else GREY
    path = saved(Image.fromarray(pixels), tmp_path / name, **options)
    with open(path, "rb") as file:
        assert_array_equal(as_image(Image.open(file)), read_image(path))


def test_a_pillow_image_whose_file_was_closed_is_named(tmp_path):
    with Image.open(saved(Image.fromarray(GREY), tmp_path / "a.png")) as picture:
        pass
    with pytest.raises(ValueError, match="cannot read .*a.png: ."):
        as_image(picture)


shapes = st.tuples(st.integers(1, 6), st.integers(1, 6), st.integers(1, 4))


@given(arrays(np.uint8, shapes))
def test_the_type_of_an_array_does_not_matter(pixels):
    image = as_image(pixels)
    assert image.shape == pixels.shape[:2] and image.dtype == np.float32
    assert 0 <= image.min() <= image.max() <= 1
    assert_array_equal(as_image(image), image)
    assert_allclose(as_image(pixels / 255), image, atol=1e-6)
    assert_allclose(as_image(pixels.astype(np.uint16) * 257), image, atol=1e-6)


@given(arrays(np.uint8, (4, 5, 3)))
def test_colour_becomes_grey_as_in_pillow(pixels):
    expected = np.asarray(Image.fromarray(pixels).convert("L"))
    assert_allclose(255 * as_image(pixels), expected, atol=0.51)


def test_an_array_is_neither_changed_nor_shared():
    pixels = np.full((2, 2), 1.0005, np.float32)
    assert not np.shares_memory(as_image(pixels), pixels)
    assert as_image(pixels).max() == as_image(pixels, copy=False).max() == 1
    assert pixels.min() > 1
    clean = as_image(pixels)
    assert as_image(clean, copy=False) is clean
    assert not np.shares_memory(as_image(clean), clean)


@pytest.mark.parametrize(
    "pixels, message",
    [
        (np.zeros(5), "shape"),
        (np.zeros((0, 5)), "shape"),
        (np.zeros((3, 8, 8)), "shape"),
        (np.zeros((2, 8, 8, 3)), "shape"),
        (None, "shape"),
        (np.zeros((4, 4), np.int64), "uint8, uint16 or float"),
        (np.zeros((4, 4), complex), "uint8, uint16 or float"),
        *[(np.full((4, 4), v), r"\[0, 1\]") for v in (255.0, -0.5, np.nan, np.inf)],
    ],
)
def test_bad_arrays(pixels, message):
    with pytest.raises(ValueError, match=message):
        as_image(pixels)


def test_the_bmp_that_pillow_misreads_is_refused(tmp_path):
    plain = Image.fromarray(NOISE > 127)
    assert_array_equal(read_image(saved(plain, tmp_path / "a.bmp")), NOISE > 127)
    indexed = Image.fromarray(np.uint8(NOISE > 127))
    indexed.putpalette([0, 0, 0, 255, 255, 255])
    with pytest.raises(ValueError, match="b.bmp: Pillow misreads"):
        read_image(saved(indexed, tmp_path / "b.bmp"))
