"""Class labels, given per image or per patch, as class numbers."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length

from lmvlib._support.missing import is_missing, refuse_signs

UNLABELLED = -1
# What a missing label becomes when an array or a table turns it into text.
_SPELT_OUT = {"nan", "NaN", "None", "<NA>", "NA", "N/A", "#N/A", "null", "NULL"}
_SPELT_OUT |= {"-1", "-1.0"}
_SPELT_OUT |= {"#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!"}  # a failed formula


def encode_labels(
    y: Any, n_patches: Any, *, allow_signs: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and every patch's class number or UNLABELLED.

    `y` is None or has an entry for each image: a label, or one label per patch. It
    may be a table of one column. Labels are integers or strings. -1 among integers
    means unlabelled, as do None, NaN, pandas' NA, a masked entry and a blank string.
    `n_patches` is (n_images,). Pass ones to get a number per image.

    Ambiguous labels are refused: a string such as "nan", and -1 beside 1 alone,
    unless the caller knows that those are not two classes, and says `allow_signs`.
    """
    if y is None:
        return np.array([]), np.full(np.sum(n_patches), UNLABELLED, np.int32)
    names = [name for name in getattr(y, "columns", []) if isinstance(name, str)]
    if len(names) > 1:
        raise ValueError(
            f"y is a table with the columns {names[:5]}: pass only the column of "
            f"labels, as in y[{names[-1]!r}]"
        )
    y = as_objects(y)
    if y.ndim == 0:
        raise ValueError(f"y must have an entry for each image, got {y.item()!r}")
    if y.shape[1:] == (1,):
        y = y[:, 0]
    if len(y) != len(n_patches):
        raise ValueError(f"y has {len(y)} entries for {len(n_patches)} images")
    entries = [as_objects(entry).ravel().tolist() for entry in y]
    for m, (entry, n) in enumerate(zip(y, n_patches)):
        if np.ndim(entry) > 0 and np.shape(entry) != (n,):
            raise ValueError(f"y[{m}] has shape {np.shape(entry)} for {n} patches")

    found = {label for label in set().union(*entries) if not is_missing(label)}
    if not allow_signs:
        refuse_signs("y", found)
    found -= {UNLABELLED}
    whole = all(isinstance(v, Real | np.bool_) and float(v) % 1 == 0 for v in found)
    if not whole and not all(isinstance(v, str) for v in found):
        raise ValueError(
            "Unknown label type: y must hold only integers or only strings, with None "
            f"for no label, got {sorted(map(repr, found))[:5]}"
        )
    if spelt := sorted(found & _SPELT_OUT):
        raise ValueError(
            f"y holds the string {spelt[0]!r}, which looks like a missing label that "
            "was turned into text. For no label, use None, in a list or an array of "
            "objects. If it is a class, give it another name"
        )
    classes = sorted(found)
    number = {label: c for c, label in enumerate(classes)}
    codes = [
        np.broadcast_to([number.get(v, UNLABELLED) for v in entry], n)
        for entry, n in zip(entries, n_patches)
    ]
    return np.array(classes), np.concatenate(codes).astype(np.int32)


def labelled_accuracy(
    predicted: np.ndarray, y: Any, classes: np.ndarray, sample_weight: Any = None
) -> float:
    """The share of the images with a label in `y` for which `predicted` is right.

    Every `score` that is given labels returns this, with the model's `classes_`.
    `predicted`, `y` and `sample_weight` are (n_images,).
    """
    if len(classes) == 0:
        raise ValueError(
            "an accuracy needs labels in `fit` too: call `score` without y for a "
            "likelihood"
        )
    # For a model of three classes, -1 and 1 cannot be another way to write them all.
    given, codes = encode_labels(
        y, np.ones(len(predicted), int), allow_signs=len(classes) > 2
    )
    if len(given) == 0:
        raise ValueError("an accuracy needs labels, but y labels no image")
    if isinstance(given[0], str) != isinstance(classes[0], str):
        raise ValueError(
            f"y holds labels such as {given.tolist()[0]!r}, but the model's classes "
            f"are {classes.tolist()[:5]}: pass labels of the kind that `fit` got"
        )
    if not np.isin(given, classes).any():
        raise ValueError(
            f"y holds only classes that `fit` never saw: {given.tolist()[:5]}. If "
            "this is a fold, scikit-learn cannot stratify labels that hold None: "
            "pass integers with -1 for no label, or cv=KFold(shuffle=True)"
        )
    known = codes != UNLABELLED
    if sample_weight is not None:
        check_consistent_length(codes, sample_weight)
        sample_weight = np.asarray(sample_weight)[known]
    right = predicted[known] == given[codes[known]]
    return float(np.average(right, weights=sample_weight))


def as_objects(labels: Any) -> np.ndarray:
    """An array of objects, with None where `labels` is masked."""
    if isinstance(labels, list | tuple):  # NumPy would stack them without their masks
        labels = [e.tolist() if isinstance(e, np.ma.MaskedArray) else e for e in labels]
    return np.asarray(labels.tolist() if np.ma.isMA(labels) else labels, dtype=object)


def class_shares(theta: np.ndarray, C: int) -> np.ndarray:
    """Sum (n_images, T) topic proportions by class: topic t is class t mod C's.

    With no classes, return them as they are.
    """
    return np.transpose([theta[:, c::C].sum(axis=1) for c in range(C)]) if C else theta


def likeliest_class(theta: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The class with the largest share, or with no classes the likeliest topic."""
    best = class_shares(theta, len(classes)).argmax(axis=1)
    return classes[best] if len(classes) else best
