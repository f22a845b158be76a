"""The explorables of the built book: their numbers, and their controls."""

import re
from itertools import product

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.special import betaln, logsumexp, softmax
from scipy.stats import beta as beta_distribution
from scipy.stats import binom, multivariate_normal
from sklearn.cluster import KMeans

from lmvlib import LatentMixtureVocabulary
from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.themes.e_step import plain_e_step
from lmvlib.study.settings import VOCABULARY
from lmvlib.study.storage import ROOT

SITE = ROOT / "_build" / "html"
PAGES = {
    "bars": "foundations/lda",
    "posterior": "themes/message_passing",
    "words": "vocabularies/generative_process",
}
PHONE = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"}


@pytest.fixture
def explorable(browser):
    """`explorable(name)` opens one, offline from its file, and returns its panel."""
    errors, tabs = [], []

    def start(name, phone=False):
        options = PHONE | {"has_touch": True} if phone else {}
        tabs.append(page := browser.new_page(offline=True, **options))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto((SITE / "book" / f"{PAGES[name]}.html").as_uri())
        page.evaluate("MathJax.startup.promise")
        panel = page.locator("figure:has(img) + .try-it + .explorable")
        expect(panel).to_be_empty()  # nothing is computed unasked
        button = page.get_by_role("button", name="Try it")
        button.tap() if phone else button.press("Enter")
        expect(panel).to_be_in_viewport()
        return panel

    yield start
    for page in tabs:
        page.close()
    assert errors == []


def model(panel, *names):
    """Some of what a panel has computed, as arrays."""
    pick = "(panel, names) => names.map((name) => panel.model[name])"
    return [np.array(value) for value in panel.evaluate(pick, list(names))]


def numbers(text):
    return [float(number) for number in re.findall(r"-?\d+\.\d+", text)]


def charted(panel, label):
    """The values that a chart gives a screen reader."""
    return numbers(panel.get_by_role("img", name=label).get_attribute("aria-label"))


def log_joint(w, m, z, W, T, alpha, beta):
    """The library's log p(w, z)."""
    state = Assignments(
        w,
        np.bincount(m),
        np.full(len(w), -1),
        n_words=W,
        n_topics=T,
        n_classes=0,
        alpha=alpha,
        beta=beta,
        rng=np.random.default_rng(0),
    )
    state.n_wt[:], state.n_mt[:] = 0, 0
    np.add.at(state.n_wt, (w, z), 1)
    np.add.at(state.n_mt, (m, z), 1)
    return state.log_probability()


def test_the_bars_show_the_librarys_conditional(explorable):
    panel = explorable("bars")
    for key in "Tab", "ArrowRight", "Tab", "ArrowLeft", "Tab", "ArrowLeft":
        panel.page.keyboard.press(key)
    settings = {"W": 25, "T": 9, "alpha": 1, "beta": 0.03}
    for name in "Sweep", "Sweep", "Next patch", "Next patch":
        panel.get_by_role("button", name=name).press("Enter")
    expect(panel).to_contain_text("after sweep 2")
    w, m, z = model(panel, "w", "m", "z")
    expect(panel.get_by_role("status")).to_contain_text(
        f"Patch 2, in image 0, has the outlined word {w[2]}. It drew topic {z[2]},"
    )
    log_p = panel.evaluate("(panel) => panel.model.logJoint()")
    assert log_p == pytest.approx(log_joint(w, m, z, **settings), abs=1e-4)

    others = np.arange(len(z)) != 2
    joints = [log_joint(w, m, np.where(others, z, t), **settings) for t in range(9)]
    assert charted(panel, "their product") == pytest.approx(softmax(joints), abs=6e-4)
    n_mt = np.bincount(z[others & (m == 0)], minlength=9)
    assert charted(panel, "image factor") == pytest.approx((n_mt + 1) / 108, abs=6e-4)
    n_t, n_wt = (np.bincount(z[others & k], minlength=9) for k in (True, w == w[2]))
    word_factor = (n_wt + 0.03) / (n_t + 25 * 0.03)
    assert charted(panel, "word factor") == pytest.approx(word_factor, abs=6e-4)

    # The same sampler, on a problem whose 32 states can be enumerated.
    tiny = {"w": [0, 0, 1, 1, 2], "m": [0, 0, 0, 1, 1], "W": 3, "M": 2}
    chain = """(tiny) => {
      const settings = {T: 2, alpha: 0.5, beta: 0.1, seed: 0};
      const sampler = new explore.bars.Sampler(tiny, settings);
      const visits = Array(32).fill(0);
      for (let k = 0; k < 100000; k++) {
        sampler.sweep();
        visits[parseInt(sampler.z.join(""), 2)] += 1 / 100000;
      }
      return visits;
    }"""
    w, m = np.array(tiny["w"]), np.array(tiny["m"])
    states = product([0, 1], repeat=5)
    exact = softmax([log_joint(w, m, np.array(z), 3, 2, 0.5, 0.1) for z in states])
    assert np.abs(panel.page.evaluate(chain, tiny) - exact).sum() / 2 < 0.02


def test_the_bars_are_found_by_touch(explorable):
    panel = explorable("bars", phone=True)
    panel.get_by_role("button", name="Run").tap()
    expect(panel).to_contain_text(re.compile(r"after sweep ([3-9]|\d\d)"))
    panel.get_by_role("button", name="Pause").tap()
    expect(panel.get_by_role("button", name="Run")).to_be_visible()
    phi = panel.evaluate("""({model}) => {
      explore.range(150).forEach(() => model.sweep());
      return explore.range(10).map((t) => model.phi(t));
    }""")
    bars = np.vstack([np.repeat(np.eye(5), 5, axis=1), np.tile(np.eye(5), 5)]) / 5
    assert (np.abs(bars[:, None] - phi).sum(axis=2) / 2).min(axis=1).max() < 0.15
    panel.get_by_role("button", name="Restart").tap()
    expect(panel).to_contain_text("after sweep 0")
    panel.get_by_label("topics T").tap()  # its middle
    expect(panel.get_by_role("img", name="The words of topic")).to_have_count(11)
    assert panel.evaluate("(panel) => panel.scrollWidth <= panel.clientWidth")


def check_posterior(panel):
    """Hold the panel against the library's E-step and a sum over the themes."""
    h, theta, beta, gamma, posterior = model(
        panel, "h", "theta", "beta", "gamma", "posterior"
    )
    # Theme 1 has a of the patches with codeword 1, and b of those with codeword 2.
    a, b = np.indices(h + 1).reshape(2, -1)
    p_word = beta.sum(axis=0)
    terms = h @ np.log(p_word) - betaln(*theta)
    terms += binom.logpmf([a, b], h[:, None], (beta[0] / p_word)[:, None]).sum(axis=0)
    given_z = theta[0] + a + b, theta[1] + h.sum() - a - b
    terms += betaln(*given_z)
    log_p = logsumexp(terms)
    places = np.arange(100, 4000, 200)
    densities = beta_distribution.pdf((places[:, None] + 0.5) / 4000, *given_z)
    assert posterior[places] == pytest.approx(densities @ softmax(terms), abs=1e-3)

    L, library_gamma = plain_e_step(h, np.maximum(beta, 1e-300), theta, n_steps=1000)
    assert gamma == pytest.approx(library_gamma, abs=1e-3)
    shown = numbers(panel.get_by_role("status").inner_text())[:3]
    assert shown == pytest.approx([log_p, L, log_p - L], abs=0.006)
    return shown[2]


def test_the_posterior_and_the_bound_are_exact_from_the_keyboard(explorable):
    panel = explorable("posterior")
    gaps = []
    for label, key in [
        ("overlap", "Home"),
        ("overlap", "End"),
        ("patches N", "ArrowRight"),
        ("concentration", "End"),
        ("overlap", "PageDown"),
        ("codeword 1", "End"),
        ("patches N", "Home"),
    ]:
        panel.get_by_role("slider", name=label).press(key)
        gaps.append(check_posterior(panel))
    assert 0 == gaps[0] < gaps[3] < gaps[1] < gaps[2]
    assert gaps[-1] == 0


def test_the_posterior_follows_a_finger(explorable):
    panel = explorable("posterior", phone=True)
    before = check_posterior(panel)
    panel.get_by_role("slider", name="overlap").tap(position={"x": 30, "y": 18})
    assert check_posterior(panel) < before
    assert panel.evaluate("(panel) => panel.scrollWidth <= panel.clientWidth")


def distances(panel):
    """Between the classes' bars, once fitted: for learnt words and for k-means."""
    expect(panel.get_by_role("status")).to_contain_text("Fitted", timeout=20_000)
    return numbers(" ".join(panel.get_by_text("total variation").all_text_contents()))


def test_the_words_are_the_librarys_and_covariances_separate_the_cross(explorable):
    panel = explorable("words")
    panel.get_by_role("checkbox", name="labels").press("Space")
    assert max(distances(panel)) < 0.15
    panel.get_by_role("checkbox", name="covariances").press("Space")
    learnt, plain = distances(panel)
    assert learnt > 0.3 > 0.1 > plain

    X, y, centres, words, p = model(panel, "points", "classes", "centres", "words", "p")
    kmeans = KMeans(3, init=centres, n_init=1).fit(X)
    assert centres == pytest.approx(kmeans.cluster_centers_)
    means = np.array([word["mean"] for word in words])
    covariances = np.array([word["covariance"] for word in words])[:, [[0, 1], [1, 2]]]
    settings = VOCABULARY | {"prior_strength": 2, "n_sweeps": 300}
    library = LatentMixtureVocabulary(3, random_state=0, **settings)
    library.fit([X[y == 0], X[y == 1]], [0, 1])
    order = [np.abs(library.covariances_ - c).sum((1, 2)).argmin() for c in covariances]
    assert means == pytest.approx(library.means_[order], abs=0.05)
    assert covariances == pytest.approx(library.covariances_[order], abs=0.1)

    gaussians = map(multivariate_normal, means, covariances)
    w = (p * np.transpose([gaussian.pdf(X) for gaussian in gaussians])).argmax(axis=1)
    shares = np.array([np.bincount(w[y == c], minlength=3) / 600 for c in (0, 1)])
    assert learnt == pytest.approx(np.abs(shares[0] - shares[1]).sum() / 2, abs=0.006)


def test_labels_separate_the_overlapping_clouds_by_touch(explorable):
    panel = explorable("words", phone=True)
    panel.get_by_role("combobox").select_option("overlapping")
    panel.get_by_role("checkbox", name="covariances").tap()
    unlabelled, _ = distances(panel)
    panel.get_by_role("checkbox", name="labels").tap()
    assert distances(panel)[0] > unlabelled + 0.1
    [before] = model(panel, "points")
    panel.get_by_role("button", name="New points").tap()
    assert not np.allclose(model(panel, "points")[0], before)
    assert panel.evaluate("(panel) => panel.scrollWidth <= panel.clientWidth")
