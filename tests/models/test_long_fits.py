"""A long fit shows its progress, and Ctrl-C stops it."""

import signal
import threading
from copy import deepcopy

import nbformat
import numba
import numpy as np
import pytest
from nbclient import NotebookClient
from numpy.testing import assert_equal
from sklearn.base import clone
from tqdm import tqdm

from lmvlib import (
    DenseSIFT,
    GibbsLDA,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    PatchFeatures,
    ThemeModel,
)
from lmvlib._support.threads import thread_map
from lmvlib.models.words.bags import map_bags

pytestmark = pytest.mark.filterwarnings("ignore:ThemeModel stopped at max_iter")

rng = np.random.default_rng(0)
IMAGES, BAGS = rng.random((6, 30, 30)), rng.random((6, 20, 3))
COUNTS, Y = rng.poisson(3, (6, 8)), [0, 1] * 3
MODELS = [
    (KMeansVocabulary(4, n_iter=7), BAGS),
    (LatentMixtureVocabulary(4, n_sweeps=7), BAGS),
    (GibbsLDA(2, n_sweeps=7), COUNTS),
    (ThemeModel(2, max_iter=7, tol=0), COUNTS),
]
EXTRACTORS = [(DenseSIFT(10), IMAGES), (PatchFeatures(), IMAGES)]


@pytest.fixture
def ctrl_c():
    """A function that presses Ctrl-C, even in a background job, which ignores it."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("model, X", MODELS + EXTRACTORS)
@pytest.mark.parametrize("verbose", [False, True])
def test_a_bar_appears_only_on_request(model, X, verbose, capsys):
    model = clone(model).set_params(verbose=verbose).fit(X, Y)
    assert ("7/7" in capsys.readouterr().err) == (verbose and X is not IMAGES)
    (getattr(model, "transform", None) or model.predict)(X)
    out, err = capsys.readouterr()
    assert out == "" and ("100%" in err if verbose else err == "")


@pytest.mark.parametrize("y, start", [(None, "10/10"), (Y, "2/2")])
def test_the_mixtures_start_has_a_bar_of_its_own(y, start, capsys):
    LatentMixtureVocabulary(4, n_sweeps=1, verbose=True).fit(BAGS, y)
    assert start in capsys.readouterr().err


def test_the_bar_of_a_fit_that_converges_early_ends_full(capsys):
    model = ThemeModel(2, tol=1, verbose=True).fit(COUNTS, Y)
    assert model.n_iter_ == 2 and "2/2" in capsys.readouterr().err


def test_the_bar_counts_finished_bags_only(capsys):
    def fail(bag):
        raise KeyError

    with pytest.raises(KeyError):
        map_bags(fail, BAGS, 3, verbose=True)
    assert "0/6" in capsys.readouterr().err.split("\r")[-1]


def test_a_notebook_shows_the_bars_and_no_warning():
    cell = nbformat.v4.new_code_cell(
        "import numpy as np, lmvlib\n"
        "bags = lmvlib.DenseSIFT(9, verbose=True).transform([np.eye(30)] * 3)\n"
        "words = lmvlib.KMeansVocabulary(2, n_iter=7, verbose=True).fit(bags)"
    )
    (cell,) = NotebookClient(nbformat.v4.new_notebook(cells=[cell])).execute().cells
    shown = "".join(output.text for output in cell.outputs)
    assert "3/3" in shown and "7/7" in shown and "Warning" not in shown


@pytest.mark.parametrize("model, X", MODELS)
def test_ctrl_c_ends_a_fit_and_leaves_the_model_as_it_was(
    model, X, ctrl_c, monkeypatch
):
    model = clone(model).set_params(verbose=True).fit(X, Y)
    fitted = [name for name in vars(model) if name.endswith("_") and name != "prior_"]
    before, steps = deepcopy(model), []

    def update(bar, n=1):
        if bar.total == 7:  # the main loop, and not the start
            steps.append(n)
            ctrl_c()

    monkeypatch.setattr(tqdm, "update", update)
    monkeypatch.setattr(
        tqdm, "__iter__", lambda b: (update(b) or i for i in b.iterable)
    )
    with pytest.raises(KeyboardInterrupt):
        model.fit(X[..., :2], Y)
    assert len(steps) == 1
    for name in fitted:
        assert_equal(getattr(model, name), getattr(before, name))


@pytest.mark.parametrize("model, X", MODELS + EXTRACTORS)
@pytest.mark.parametrize("fitted", [False, True])
def test_ctrl_c_inside_a_kernel_is_a_keyboard_interrupt(model, X, fitted, monkeypatch):
    """A signal that waits for a kernel is raised in the next Python code to run."""

    class Interrupted(dict):  # Numba looks here while it hands back an array
        def __getitem__(self, key):
            raise KeyboardInterrupt

    def use():
        if fitted or X is IMAGES:
            return (getattr(model, "transform", None) or model.predict)(X)
        return model.fit(X, Y)

    model = clone(model).fit(X, Y)
    use()
    monkeypatch.setattr(numba, "get_num_threads", lambda: 1)
    with monkeypatch.context() as patch:
        patch.setattr(numba.core.serialize, "_unpickled_memo", Interrupted())
        if isinstance(model, ThemeModel | PatchFeatures):
            pytest.raises(KeyboardInterrupt, use)
        else:  # their kernels hand back no array here, so nothing can wrap a signal
            use()


def test_ctrl_c_drops_the_work_that_threads_have_not_begun(ctrl_c, monkeypatch):
    monkeypatch.setattr(numba, "get_num_threads", lambda: 2)
    begun = []

    def work(item):
        begun.append(item)
        if item == 4:
            ctrl_c()
        threading.Event().wait(0.02)

    with pytest.raises(KeyboardInterrupt):
        thread_map(work, range(1000))
    assert len(begun) < 1000
