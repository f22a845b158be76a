"""The labs' checks. nbval shows that they accept the labs' own solutions.

test_lab_solutions.py gives them many more solutions, right and wrong.
"""

import ast
from dataclasses import replace

import jupytext
import numpy as np
import pytest
from scipy.special import digamma, gammaln

from lmvlib.study import labs
from lmvlib.study.labs import documents, feedback, gibbs, invariance, words
from lmvlib.study.labs.feedback import NotWritten
from lmvlib.study.labs.marking import LABS
from lmvlib.study.labs.marking_worker import CHECKS
from lmvlib.study.storage import BOOK
from tools.solutions import handout


def definitions(lab, solved):
    """By name, the source of each function that a lab defines last."""
    cells = jupytext.read(BOOK / "labs" / f"lab_{lab}.py").cells
    return {
        node.name: ast.get_source_segment(cell.source, node)
        for cell in (cells if solved else handout(cells))
        if cell.cell_type == "code"
        for node in ast.parse(cell.source).body
        if isinstance(node, ast.FunctionDef)
    }


SOLUTIONS = {k: v for lab in LABS for k, v in definitions(lab, True).items()}
STUBS = {k: v for lab in LABS for k, v in definitions(lab, False).items()}


def define(name, source):
    names = {"np": np, "digamma": digamma, "gammaln": gammaln}
    exec(f"{SOLUTIONS['log_B']}\n{source}", names)
    return names[name]


def edited(name, old="", new=""):
    """The lab's solution, with one change."""
    assert old in SOLUTIONS[name]
    return define(name, SOLUTIONS[name].replace(old, new))


@pytest.mark.parametrize("name", CHECKS)
def test_a_download_holds_the_stub_and_its_check_says_so_plainly(name):
    with pytest.raises(NotWritten) as error:
        CHECKS[name](define(name, STUBS[name]))
    assert error.value._render_traceback_()[0].startswith("The function is not written")


PHI = "phi = (n_wt[word] + beta) / (n_t + W * beta)"
LOOP = "for i in range(len(z)):"
MISTAKES = [
    ("sweep", "W = len(n_wt)", "W = 1", "only beta"),
    ("sweep", "z[i] = new", "z[i] = new - 6", "does not exist"),
    ("sweep", LOOP, f"m[:] = 0\n    {LOOP}", "changed m"),
    ("sweep", LOOP, "for i in []:", "No patch ever"),
    ("sweep", LOOP, "for i in rng.permutation(len(z))[::2]:", "only about"),
    ("sweep", PHI, "phi = n_wt[word, 99]", "raised IndexError"),
    ("e_step", "return gamma", "return", "NoneType"),
    ("e_step", "return gamma", "return gamma[None]", "has shape"),
    ("elbo", " - q_z", "", r"E\[log q\(z\)\] is missing"),
    ("elbo", " - q_pi", " + q_pi", r"E\[log q\(pi\)\] has the wrong sign"),
    ("normal_wishart_update", "nu + n", "nu + n - 1", "Your nu"),
]


@pytest.mark.parametrize(("name", "old", "new", "diagnosis"), MISTAKES)
def test_a_mistake_is_named(name, old, new, diagnosis):
    with pytest.raises(AssertionError, match=diagnosis):
        CHECKS[name](edited(name, old, new))


@pytest.mark.parametrize("order", [1, -1])
def test_a_patch_left_in_its_counts_is_named_in_either_order_and_drawn(
    order, monkeypatch
):
    def sweep(z, w, m, n_wt, n_mt, alpha, beta, rng):
        for i in range(len(z))[::order]:
            p = (n_wt[w[i]] + beta) / (n_wt.sum(axis=0) + len(n_wt) * beta)
            new = np.argmax(p * (n_mt[m[i]] + alpha) / rng.exponential(size=len(p)))
            for row in n_wt[w[i]], n_mt[m[i]]:
                row[z[i]] -= 1
                row[new] += 1
            z[i] = new

    figures = []
    monkeypatch.setattr(feedback, "get_ipython", lambda: "a notebook")
    monkeypatch.setattr(feedback, "show", lambda f, *_, alt: figures.append(f))
    with pytest.raises(AssertionError, match="left in its own counts"):
        labs.check_gibbs(sweep)
    [figure] = figures
    exact, yours = (bars.datavalues for bars in figure.axes[0].containers[-2:])
    assert np.abs(exact - yours).max() > 0.02


def test_renaming_the_topics_is_invariant_but_is_no_sampler():
    def sweep(z, w, m, n_wt, n_mt, alpha, beta, rng):
        z[:] = (z + 1) % n_wt.shape[1]
        n_wt[:], n_mt[:] = np.roll(n_wt, 1, axis=1), np.roll(n_mt, 1, axis=1)

    with pytest.raises(AssertionError, match="always, or never, share"):
        labs.check_gibbs(sweep)


def rejections(monkeypatch, problems, believed, n_seeds):
    """The share of seeds that reject a sampler of the posterior `believed(problem)`.

    For speed, its tallies are drawn from the exact distribution after its sweep.
    """
    after = {}
    for problem in problems:
        joint = believed(problem).posterior.reshape(problem.shape)
        p = problem.posterior.reshape(problem.shape)
        for i in range(p.ndim):
            p = p.sum(i, keepdims=True) * joint / joint.sum(i, keepdims=True)
        after[problem] = p.ravel()
    monkeypatch.setattr(invariance, "_check_moves", lambda *_: None)
    monkeypatch.setattr(invariance, "_diagnose", lambda _: "")
    monkeypatch.setattr(
        invariance, "_tally", lambda _, one, n, rng: rng.multinomial(n, after[one])
    )
    count = 0
    for seed in range(n_seeds):
        try:
            invariance.check_sampler(None, None, problems, seed)
        except AssertionError:
            count += 1
    return count / n_seeds


@pytest.mark.parametrize("lab", [gibbs, words, documents])
def test_every_known_mistake_is_far_beyond_noise_in_some_problem(lab):
    for mistake in lab.PROBLEMS[0].after_mistakes:
        distances = [
            invariance._distances(
                p, p.n_sweeps * p.after_mistakes[mistake], p.posterior
            )
            for p in lab.PROBLEMS
        ]
        assert np.concatenate(distances).max() > 7, mistake


@pytest.mark.parametrize("lab", [gibbs, words, documents])
def test_false_alarms_keep_to_their_bound(lab, monkeypatch):
    monkeypatch.setattr(invariance, "FALSE_ALARMS", 0.2)  # large enough to measure
    monkeypatch.setattr(invariance, "SUSPICIOUS", 0)
    # The looks overlap, so the rate lies well below the bound that they share.
    assert 0.04 < rejections(monkeypatch, lab.PROBLEMS, lambda same: same, 300) < 0.2


@pytest.mark.parametrize(
    ("lab", "prior"),
    [
        (gibbs, "alpha"),
        (gibbs, "beta"),
        (words, "beta"),
        (documents, "alpha"),
        (documents, "b"),
    ],
)
def test_the_power_is_what_the_page_on_marking_says(lab, prior, monkeypatch):
    def power(factor):
        def believed(problem):
            wrong = np.multiply(getattr(problem, prior), factor)
            return replace(problem, **{prior: wrong})

        return rejections(monkeypatch, lab.PROBLEMS, believed, 100)

    assert min(power(0.9), power(1.1)) > 0.95
    assert power(1.03) < 0.5
