"""One disc, saved in the ways that people save masks."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image, ImageFilter
from scipy.ndimage import binary_dilation, binary_erosion

from lmvlib.datasets import as_mask, photograph
from lmvlib.io.masks import mask_classes

Y, X = np.indices((96, 128))
RADIUS = np.hypot(Y - 48, X - 60)
DISC, RING = RADIUS < 30, (RADIUS >= 30) & (RADIUS < 34)
WHITE, BLACK, RED, BLUE = (255, 255, 255), (0, 0, 0), (255, 0, 0), (0, 0, 255)
YELLOW, PURPLE, CLEAR = (253, 231, 37), (68, 1, 84), (0, 0, 0, 0)
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def paint(figure, ground, where=DISC):
    return Image.fromarray(np.array([ground, figure], np.uint8)[1 * where])


def indexed(indices, *colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.ravel(colours).tolist())
    return image


def saved(image, path, **options):
    image.save(path, **options)
    return path


def assert_close(found, mask):
    """Equal, but for the pixels at the edge."""
    edge = binary_dilation(mask, np.ones((3, 3))) & ~binary_erosion(
        mask, np.ones((3, 3))
    )
    assert_array_equal(found[~edge], mask[~edge])


BLUR = ImageFilter.GaussianBlur(2)
CUT_OUT = np.dstack([photograph("camera")[150:246, :128] * 255 - 9, 255 * DISC])
PASCAL = [BLACK, *[(128, k, 0) for k in range(254)], (224, 224, 192)]
EXACT = {
    "white first.png": indexed(~DISC, WHITE, BLACK),
    "white first.gif": indexed(~DISC, WHITE, BLACK),
    "two colours.png": paint(WHITE, BLACK).quantize(2),
    "white.gif": paint(WHITE, BLACK),
    "one bit.tif": Image.fromarray(DISC),
    "red first.gif": indexed(~DISC, RED, BLACK),
    "label map.png": indexed(DISC, (0, 0, 143), (143, 0, 0)),
    "white label map.png": indexed(DISC, WHITE, RED),
    "grey labels.png": indexed(DISC * (1 + X % 2), WHITE, (254,) * 3, BLACK),
    "zero and one.gif": paint(1, 0),
    "black paint.png": paint((*BLACK, 255), CLEAR),
    "black paint.gif": paint((*BLACK, 255), CLEAR),
    "faint paint.png": paint((*BLACK, 90), (*WHITE, 0)),
    "cut out.png": Image.fromarray(CUT_OUT.clip(0).astype(np.uint8)),
    "margin.png": Image.fromarray(np.uint8(255 * np.dstack([DISC, X > 5]))),
    "cmyk.tif": paint(WHITE, BLACK).convert("CMYK"),
    "instances.png": Image.fromarray(np.uint8(DISC * (X // 8 * 20 + 15))),
    "white.jpg": paint(255, 0),
}
CLOSE = {
    "red.jpg": paint(RED, BLACK),
    "blue.jpg": paint(BLUE, BLACK),
    "dark red.jpg": paint((128, 0, 0), BLACK),
    "yellow on purple.jpg": paint(YELLOW, PURPLE),
    "red.webp": paint(RED, BLACK),
    "feathered.png": paint(255, 0).filter(BLUR),
    "soft brush.png": paint((*BLACK, 255), CLEAR).filter(BLUR),
}


@pytest.mark.parametrize("name", [*EXACT, *CLOSE])
def test_the_disc_comes_back(tmp_path, name):
    path = saved((EXACT | CLOSE)[name], tmp_path / name)
    (assert_array_equal if name in EXACT else assert_close)(as_mask(path), DISC)
    with Image.open(path) as picture:
        assert_array_equal(as_mask(picture), as_mask(path))


def test_a_jpeg_saved_again_as_png(tmp_path):
    with Image.open(saved(paint(255, 0), tmp_path / "a.jpg")) as noisy:
        assert_array_equal(as_mask(saved(noisy, tmp_path / "a.png")), DISC)


TRIMAP = Image.fromarray(np.uint8(np.where(DISC, 1 + 2 * (RADIUS > 25), 2)))


@pytest.mark.parametrize(
    "name, image, values, figure",
    [
        ("a.png", paint(YELLOW, PURPLE), "'#440154', '#fde725'", "#fde725"),
        ("a.png", indexed(~DISC, YELLOW, PURPLE), "indices 0, 1", 0),
        ("a.png", indexed(DISC, BLUE, BLACK), "'#0000ff'", "black"),
        ("a.png", paint(1, 2), "values 1, 2", 1),
        ("a.png", TRIMAP, "values 1, 2, 3", (1, 3)),
        ("a.gif", TRIMAP, "values 1, 2, 3", (1, 3)),
        ("a.png", TRIMAP.convert("RGB"), "values 1, 2, 3", [1, 3]),
        ("a.jpg", paint(RED, WHITE), "colours", "red"),
    ],
)
def test_a_mask_in_doubt_asks_for_its_figure(tmp_path, name, image, values, figure):
    path = saved(image, tmp_path / name)
    with pytest.raises(ValueError, match=f"{name} holds the .*{values}.*figure="):
        as_mask(path)
    check = assert_close if name == "a.jpg" else assert_array_equal
    check(as_mask(path, figure=figure), DISC)


INVERTED = {
    "a.png": paint(0, 255),
    "a.jpg": paint(0, 255),
    "a.gif": paint(BLACK, WHITE),
    "rgb.png": paint(BLACK, WHITE),
    "palette.png": indexed(DISC, WHITE, BLACK),
    "one bit.png": Image.fromarray(~DISC),
    "deep.png": Image.fromarray(np.uint16(65535) * ~DISC),
    "soft.png": paint(0, 255).filter(BLUR),
}


@pytest.mark.parametrize("name", INVERTED)
def test_black_on_white_is_refused_until_it_is_said(tmp_path, name):
    path = saved(INVERTED[name], tmp_path / name)
    with pytest.raises(ValueError, match="black on white.*figure="):
        as_mask(path)
    assert_close(as_mask(path, figure=0), DISC)


@pytest.mark.parametrize("black", [DISC, np.abs(X - 60) < 20, (X < 60) & (Y > 40)])
@pytest.mark.parametrize("white", [255, 1.0])
def test_a_black_object_may_reach_the_border(black, white):
    with pytest.raises(ValueError, match="black on white"):
        as_mask(white * ~black)
    for said in ~black, 1 * ~black:
        assert_array_equal(as_mask(said), ~black)


def test_an_object_that_was_erased_is_refused():
    with pytest.raises(ValueError, match="opacities: pass booleans"):
        as_mask(paint(CLEAR, (*RED, 255)))


@pytest.mark.parametrize("close_up", [RADIUS < 70, Y > 10, (X > 9) & (Y > 9), Y >= 0])
def test_a_close_up_may_fill_most_of_the_border(tmp_path, close_up):
    path = saved(paint(255, 0, close_up), tmp_path / "a.png")
    assert_array_equal(as_mask(path), close_up)


@pytest.mark.parametrize(
    "image", [paint(1, 0), Image.fromarray(np.uint8(127 * RING + 255 * DISC))]
)
def test_labels_do_not_survive_jpeg(tmp_path, image):
    with pytest.raises(ValueError, match="a.jpg holds .*as PNG does"):
        as_mask(saved(image.resize((512, 384), 0), tmp_path / "a.jpg"))


@pytest.mark.parametrize("figure", [None, 15])
def test_pascals_border_is_void(tmp_path, figure):
    labels = np.uint8(15 * DISC + 255 * RING)
    grey, coloured = Image.fromarray(labels), indexed(labels, *PASCAL)
    files = saved(grey, tmp_path / "a.gif"), saved(coloured, tmp_path / "b.png")
    for mask in (labels, 1.0 * labels, grey, *files):
        assert_array_equal(mask_classes(mask, figure=figure), 1 * DISC - RING)
        assert_array_equal(as_mask(mask, figure=figure), DISC, strict=True)
    assert_array_equal(as_mask(labels, figure=(15, 255)), DISC | RING)
    assert_array_equal(as_mask(labels, void=()), DISC | RING)


@pytest.mark.parametrize(
    "ground, band, figure, void",
    [
        (0, 128, 255, 128),
        (0, 32768, 65535, 32768),
        (BLACK, (127,) * 3, WHITE, 127),
        (BLACK, WHITE, RED, "white"),
        (BLACK, (224, 224, 192), (128, 0, 0), "#e0e0c0"),
    ],
)
def test_a_trimap_is_refused_until_its_band_is_said(ground, band, figure, void):
    trimap = np.array([ground, band, figure])[2 * DISC + RING]
    with pytest.raises(ValueError, match="trimap's unknown band.*void="):
        as_mask(trimap)
    assert_array_equal(mask_classes(trimap, void=void), 1 * DISC - RING)
    assert_array_equal(as_mask(trimap, void=()), DISC | RING)


def test_objects_in_several_colours_are_no_trimap():
    assert_array_equal(
        as_mask(np.array([BLACK, RED, BLUE])[DISC * (1 + (X > 60))]), DISC
    )


@pytest.mark.parametrize("mask", [DISC + RING / 2, DISC / 255, (DISC + 2 * RING) / 255])
def test_labels_as_fractions_are_refused(mask):
    with pytest.raises(ValueError, match="labels as fractions"):
        as_mask(mask)


@pytest.mark.parametrize("name", ["camera", "coins", "gravel"])
def test_a_photograph_is_no_mask(name):
    with pytest.raises(ValueError, match="is a photograph"):
        as_mask(np.uint8(255 * photograph(name)))


def test_a_speck_does_not_make_a_white_object_void():
    with pytest.raises(ValueError, match="0, 1, 255.*figure="):
        as_mask(255 * DISC + (X + Y == 0))


def test_a_figure_that_is_absent_is_pointed_out():
    with pytest.warns(UserWarning, match="0, 7, and no figure=15"):
        assert not as_mask(7 * DISC, figure=15).any()
    for mask, figure in (255 * DISC, 1), (255 * DISC, "red"), (DISC, 255):
        with pytest.raises(ValueError, match="and no figure="):
            as_mask(mask, figure=figure)
    with pytest.raises(ValueError, match="must keep its exact values"):
        as_mask(paint(255, 0).filter(BLUR), figure=1)
    with pytest.raises(ValueError, match="give figure= colours"):
        as_mask(paint(RED, BLACK), figure=RED)


@pytest.mark.parametrize("figure", [(), -1, 0.5, "reddish", [[1]], np.nan, b""])
def test_what_is_no_figure(figure):
    with pytest.raises(ValueError, match="figure must be"):
        as_mask(DISC, figure=figure)


@pytest.mark.parametrize("suffix", ["png", "gif", "jpg"])
@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_mask(tmp_path, suffix, level):
    path = saved(paint((level,) * 3, (level,) * 3), tmp_path / f"a.{suffix}")
    assert np.all(as_mask(path) == bool(level))


MODES = {
    "png": ["L", "RGB", "RGBA", "LA", "P"],
    "gif": ["L", "RGB", "RGBA", "P"],
    "tif": ["L", "RGB", "RGBA", "CMYK", "P"],
    "bmp": ["L", "RGB", "P"],
    "jpg": ["L", "RGB", "CMYK"],
    "webp": ["RGB", "RGBA"],
}


@settings(max_examples=300)
@given(
    st.sampled_from([(s, mode) for s, modes in MODES.items() for mode in modes]),
    st.sampled_from([WHITE, RED, BLUE, YELLOW, BLACK, (1, 1, 1), (128, 0, 0)]),
    st.sampled_from([BLACK, BLACK, PURPLE, None]),
    st.tuples(st.integers(35, 60), st.integers(35, 90), st.integers(8, 30)),
    st.booleans(),
)
def test_a_saved_mask_comes_back_or_says_why_not(
    tmp_path_factory, form, figure, ground, disc, swap
):
    (suffix, mode), mask = form, np.hypot(Y - disc[0], X - disc[1]) < disc[2]
    lossy = suffix in ("jpg", "webp")
    if ground is None:
        assume("A" in mode)
        image = paint((*figure, 255), CLEAR, mask).convert(mode)
    else:
        # A dark object on a brighter ground is, by the rule, a hole in that ground.
        assume(
            max(figure) > max(ground) and (ground == BLACK or figure in (WHITE, YELLOW))
        )
        assume(suffix != "webp" or max(figure) > 1)
        image = paint(figure, ground, mask).convert(mode)
        if mode == "P":
            image = indexed(mask ^ swap, *[ground, figure][:: -1 if swap else 1])
    path = saved(image, tmp_path_factory.getbasetemp() / f"drawn.{suffix}")
    try:
        found = as_mask(path)
    except ValueError as error:
        if (suffix, image.getpalette()) == ("bmp", [*BLACK, *WHITE]):
            assert "drawn.bmp: Pillow misreads" in str(error)
        else:
            assert f"drawn.{suffix} holds the" in str(error)
            assert ground == PURPLE or lossy
    else:
        (assert_close if lossy else assert_array_equal)(found, mask)
