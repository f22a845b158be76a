import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmvlib import ThemeModel
from lmvlib.models.labels import encode_labels, labelled_accuracy, likeliest_class


@pytest.mark.parametrize(
    "y, classes, codes",
    [
        (None, [], [-1, -1, -1]),
        ([None, -1, None], [], [-1, -1, -1]),
        ([7, -1, 3], [3, 7], [1, -1, 0]),
        ([7, None, -2], [-2, 7], [1, -1, 0]),
        (np.array([7.0, -1.0, 3.0]), [3, 7], [1, -1, 0]),
        (np.array([255, 0, 0], np.uint8), [0, 255], [1, 0, 0]),
        (np.array([True, False, True]), [False, True], [1, 0, 1]),
        (["owl", None, "duck"], ["duck", "owl"], [1, -1, 0]),
        (["owl", -1, "duck"], ["duck", "owl"], [1, -1, 0]),
        (np.array(["owl", "owl", "duck"]), ["duck", "owl"], [1, 1, 0]),
        (pd.Series(["owl", "owl", "duck"], [2, 1, 0]), ["duck", "owl"], [1, 1, 0]),
    ],
)
def test_labels_for_images(y, classes, codes):
    found = encode_labels(y, [1, 1, 1])
    assert (found[0].tolist(), found[1].tolist()) == (classes, codes)


@pytest.mark.parametrize(
    "y",
    [
        *[[7, gap, 3] for gap in (np.nan, np.float32("nan"), pd.NA, np.ma.masked)],
        *[["owl", gap, "duck"] for gap in (np.nan, pd.NA, pd.NaT, "", " ")],
        *[pd.Series([7, None, 3], dtype=kind) for kind in ("Int64", float, "category")],
        *[pd.Series(["b", None, "a"], dtype=kind) for kind in ("string", "category")],
        np.ma.masked_equal([7, 5, 3], 5),
        [[7], np.ma.masked_equal([5], 5), [3]],
    ],
)
def test_every_form_of_a_missing_label(y):
    classes, codes = encode_labels(y, [1, 1, 1])
    assert len(classes) == 2 and codes.tolist() == [1, -1, 0]


@pytest.mark.parametrize("y", [[1, -1, 1], [1.0, -1.0, np.nan], [[1], [-1], [None]]])
def test_signs_are_refused(y):
    with pytest.raises(ValueError, match="pass 0 and 1.*pass None"):
        encode_labels(y, [1, 1, 1])


def test_one_class_beside_none_is_not_ambiguous():
    assert encode_labels([1, None], [1, 1])[1].tolist() == [0, -1]


@pytest.mark.parametrize("gap", [np.nan, -1, "None", "#REF!"])
def test_a_missing_label_that_became_text_is_refused(gap):
    with pytest.raises(ValueError, match=f"'{gap}'.*use None"):
        encode_labels(np.array(["owl", gap]), [1, 1])


@pytest.mark.parametrize("form", [list, np.array, pd.DataFrame])
def test_a_table_of_one_column_labels_the_images(form):
    assert encode_labels(form([["b"], ["a"]]), [2, 3])[1].tolist() == [1, 1, 0, 0, 0]


def test_a_table_of_several_named_columns_is_refused():
    with pytest.raises(ValueError, match=r"y\['label'\]"):
        encode_labels(pd.DataFrame({"id": [0, 1], "label": [1, 0]}), [2, 2])


def test_the_accuracy_leaves_out_unlabelled_images():
    predicted, classes = np.array([0, 1, 1, 2]), np.arange(3)
    assert labelled_accuracy(predicted, [0, None, 2, -1], classes) == 0.5
    assert labelled_accuracy(predicted, [0, -1, 2, -1], classes, [3, 9, 1, 9]) == 0.75
    assert labelled_accuracy(predicted, [-1, 1, 1, -1], classes) == 1


@pytest.mark.parametrize(
    "y, classes, message",
    [
        ([-1, 1], [0, 1], "pass 0 and 1"),
        (["0", "1"], [0, 1], "of the kind that `fit` got"),
        ([None, -1], [0, 1], "labels no image"),
        ([0, 1], [], "labels in `fit`"),
    ],
)
def test_an_accuracy_that_would_mislead_is_refused(y, classes, message):
    with pytest.raises(ValueError, match=message):
        labelled_accuracy(np.array([1, 1]), y, np.array(classes))


def test_labels_for_images_and_for_patches_can_mix():
    y = ["owl", ["sky", None, "owl"], None, "duck", []]
    classes, codes = encode_labels(y, [2, 3, 1, 0, 0])
    assert classes.tolist() == ["duck", "owl", "sky"]
    assert codes.tolist() == [1, 1, 2, -1, 1, -1] and codes.dtype == np.int32


def test_a_matrix_gives_a_row_of_labels_to_each_image():
    assert encode_labels(np.array([[5, -1], [2, 5]]), [2, 2])[1].tolist() == [
        1,
        -1,
        0,
        1,
    ]


@given(st.lists(st.lists(st.integers(-3, 3), max_size=4), min_size=1, max_size=5))
def test_decoding_gives_the_labels_back(y):
    arrays = [np.array(e, int) for e in y]
    classes, codes = encode_labels(arrays, list(map(len, y)), allow_signs=True)
    assert np.append(classes, -1)[codes].tolist() == sum(y, [])
    assert classes.tolist() == sorted(set(sum(y, [])) - {-1})


@pytest.mark.parametrize(
    "y, message",
    [
        ([0], "1 entries for 2 images"),
        ("ab", "y must have an entry for each image"),
        (3, "y must have an entry for each image"),
        ([0, [1, 1]], r"y\[1\] has shape \(2,\) for 3 patches"),
        ([0, [[1], [1], [1]]], r"y\[1\] has shape \(3, 1\)"),
        *[([0, v], "only integers or only strings") for v in ("a", 0.5, np.inf)],
        (np.array(["owl", -1]), "use None"),
    ],
)
def test_bad_labels(y, message):
    with pytest.raises(ValueError, match=message):
        encode_labels(y, [2, 3])


def test_a_class_collects_the_shares_of_its_topics():
    theta = np.array([[0.3, 0.4, 0.3], [0.2, 0.6, 0.2]])
    assert likeliest_class(theta, np.array(["a", "b"])).tolist() == ["a", "b"]
    assert likeliest_class(theta, np.array([4, 5, 6])).tolist() == [5, 5]
    assert likeliest_class(theta, np.array([])).tolist() == [1, 1]


def test_a_theme_model_leaves_out_masked_labels():
    y = np.ma.array([0, 1, 2], mask=[False, False, True])
    assert ThemeModel(1).fit(np.eye(3), y).classes_.tolist() == [0, 1]
