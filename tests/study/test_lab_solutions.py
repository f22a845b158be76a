"""The solutions in lab_solutions, for one seed. benchmarks.lab_checks tries twenty."""

import pytest

from lmvlib.study import labs
from lmvlib.study.labs import invariance
from tests.study.lab_solutions import documents, e_step, gibbs, words

RIGHT = gibbs.RIGHT | e_step.RIGHT | words.RIGHT | documents.RIGHT
WRONG = gibbs.WRONG | e_step.WRONG | words.WRONG | documents.WRONG

# What a check must say about a fault. It need only reject the others.
DIAGNOSES = {
    "patch left in its counts": "left in its own counts",
    "patch left in the total": "left in n_t",
    "no denominator": "denominator n_t",
    "T beta in the denominator": "were T beta",
    "priors swapped": "were swapped",
    "last patch skipped": "patch 29 of 30",
    "image counts not updated": "n_mt does not agree",
    "alpha a tenth too large": "Compare your weights",
    "gamma in place of exp digamma": "gamma stands in place of exp",
    "exp digamma approximated by gamma - 1/2": "gamma - 1/2",
    "phi normalised over the codewords": "over the codewords",
    "stops at a change of 0.01": "stops too early",
    "no normaliser of the prior": r"log B\(theta\) is missing",
    "no case for an empty word": "n = 0.*NaN",
    "scatter divided by n": r"divided by n\.",
    "no last term": "the last term, in",
    "inner product for outer": "an inner product",
    "psi changed in place": "changed its argument psi",
    "counts ignored": r"n_wt \+ beta were missing",
    "counts of all topics": "summed over the topics",
    "first patch skipped": "patch 0 of 30",
    "no document denominator": r"n_d \+ 2 alpha",
    "no word denominator": "denominator of the word's",
    "row taken for the document": "d holds a value",
    "document never redrawn": "did not try every",
}


def test_every_check_has_its_solutions_and_every_diagnosis_its_fault():
    for check in labs.__all__:
        assert len(RIGHT[check]) >= 3 and len(WRONG[check]) >= 8
    assert set(DIAGNOSES) <= {fault for check in WRONG for fault in WRONG[check]}


@pytest.mark.parametrize(
    ("check", "solution"), [(check, one) for check in RIGHT for one in RIGHT[check]]
)
def test_a_right_solution_passes(check, solution, monkeypatch):
    # Only the short round, since the long one takes seconds in plain Python.
    monkeypatch.setattr(invariance, "ROUNDS", invariance.ROUNDS[:1])
    getattr(labs, check)(solution)


@pytest.mark.parametrize(
    ("check", "fault"), [(check, fault) for check in WRONG for fault in WRONG[check]]
)
def test_a_wrong_solution_is_rejected(check, fault):
    with pytest.raises(AssertionError, match=DIAGNOSES.get(fault)) as error:
        getattr(labs, check)(WRONG[check][fault])
    assert error.value.__cause__ is None  # for its results, and not for a crash
