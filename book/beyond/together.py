# %% [markdown]
# (ch-together)=
# # The two models side by side
#
# Both papers add one layer to {ref}`LDA <ch-lda>`, at opposite ends. {cite:t}`feifei2005` add a
# category *above* the mixture of topics, and {cite:t}`larlus2009` a descriptor *below* the word. Do
# the two ideas combine? Neither paper tried.

# %% tags=["hide-input"]
import warnings

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import digamma, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import LinearSVC

from lmvlib import (
    KMeansVocabulary,
    LatentMixtureVocabulary,
    PatchFeatures,
    ThemeModel,
)
from lmvlib.datasets import split_scenes
from lmvlib.study import plots, records, tables
from lmvlib.study.claims import claim
from lmvlib.study.metrics import paired_interval
from lmvlib.study.page import interval, live, show, subplots
from lmvlib.study.settings import PATCHES, THEMES, VOCABULARY

found = records.preview("together_accuracy")
names = ["Theme Model 1", "with fixed precision", "no themes", "SVM"]
fig, ax = subplots(figsize=(7, 2.3))
for words, marker in zip(["k-means", "unlabelled", "labelled"], "os^"):
    means = np.mean([*found[found.words == words].accuracy], axis=0)
    label = words if words == "k-means" else f"learnt, {words}"
    ax.plot(means, names, marker, label=label)
ax.set(xlabel="accuracy on 13 scenes (%)", ylim=(3.5, -0.5))
fig.legend(title="words", loc="outside right center")
show(
    fig,
    """**Fei-Fei and Perona's scenes, with Larlus and Jurie's words.** Each
    row is a classifier, and each mark a mean over five splits.""",
    alt="In each of four rows, the k-means mark lies furthest left.",
)

# %% [markdown]
# They do: every classifier gains from learnt words. But the themes still add nothing.

# %%
# True runs the experiment on your copy of the data, with fewer images,
# words and splits. False shows the recorded, full-size runs.
QUICK = False

PAPER = dict(n_train=100, n_words=174)
SIZE = dict(n_train=10, n_test=10, n_words=30) if QUICK else PAPER
SEEDS = range(2 if QUICK else 5)

# %% [markdown]
# ## One skeleton

# %% tags=["hide-input"]
fig, axes = subplots(2, 1, figsize=(7, 3), sharex=True)
chains = {
    "theme model": (["c", r"\pi", "z", "x"], 0, ["c", "x"]),
    "latent mixture vocabulary": ([r"\theta", "z", "w", "x"], 1, ["x"]),
}
for ax, (title, (names, first, seen)) in zip(axes, chains.items()):
    nodes = {n: (1.3 * k, 0) for k, n in enumerate(names, first)}
    plate = {"patches": (2.15, -0.6, 4.4 + 1.3 * first, 0.4)}
    plots.draw_graph(ax, nodes, zip(names, names[1:]), seen, plate)
    ax.set_title(title)
show(
    fig,
    """**One image under each model**, in the symbols of its chapters and
    without the parameters. The upper $x$ is a word, and the lower a
    descriptor. Nodes above one another play the same part: mixture,
    topic, word. Shaded nodes are observed in training.""",
    alt="""Two chains. The upper runs from c through pi and z to x. The
    lower starts one step later, from theta through z and w to x.""",
)

# %% [markdown]
# **Table.** The two models. Their papers use $\theta$, $\phi$, $\beta$ and $T$ for different
# things; {ref}`ref-notation` translates.
#
# | | theme model | latent mixture vocabulary |
# |---|---|---|
# | a word is | a k-means cell, fixed first | a Gaussian, learnt with the topics |
# | a label | picks the prior on the mixture | fixes the patches' topics |
# | topics | 40, shared by the classes | usually one a class |
# | inference | variational EM | Gibbs sampling |
# | classifier | the highest bound on $p(x \mid c)$ | the largest topic, or an SVM |
#
# ## Theme models on learnt words
#
# We keep the protocol of {ref}`ch-scenes`, with SIFT on a grid and 174 words from half of the
# training images, and change only where the words come from. The latent mixture vocabulary has 13
# topics and the paper's start, and is fitted with and without labels. It is then frozen, so this is
# two stages and not one joint model.
#
# The classifiers keep the settings chosen for k-means words, which if anything favours those. Among
# them is the early stop of EM, so we silence its warning. The *texton model* has no themes: a
# category is one distribution over words.


# %%
def classifiers(seed):
    warnings.simplefilter("ignore", ConvergenceWarning)
    themes = THEMES | {"random_state": seed}
    return {
        "Theme Model 1, as in the paper": ThemeModel(
            **themes | dict(precision=None, smoothing=0.01)
        ),
        "Theme Model 1, our fixed precision": ThemeModel(
            **themes | dict(precision=300, smoothing=0.1)
        ),
        "texton model": ThemeModel(
            **themes | dict(n_themes=1, share_themes=False)
        ),
        "linear SVM": make_pipeline(
            FunctionTransformer(np.sqrt),
            Normalizer(),
            LinearSVC(C=1, random_state=seed),
        ),
    }


def combine(data, words, n_words, n_train, seed, n_test=50):
    """Each classifier's accuracy on one split, with one vocabulary."""
    train, test = split_scenes(seed, n_train)
    test = test.subset(test.ranks(seed) < n_test)
    features = PatchFeatures(**PATCHES | {"descriptor": "sift"})
    bags = features.transform(train.paths)

    half = np.flatnonzero(train.ranks(seed) < n_train / 2)
    if words == "k-means":
        model = KMeansVocabulary(n_words, random_state=seed)
    else:
        model = LatentMixtureVocabulary(
            n_words, n_topics=13, random_state=seed, **VOCABULARY
        )
    labels = train.target[half] if words == "labelled" else None
    model.fit([bags[m] for m in half], labels)

    counts = model.transform(bags)
    new = model.transform(features.transform(test.paths))
    accuracy = [
        100 * c.fit(counts, train.target).score(new, test.target)
        for c in classifiers(seed).values()
    ]
    result = {"accuracy": accuracy, "patches": new.sum()}
    if words != "k-means":
        result["log_p"] = (
            model.log_probability_[-1] / counts[half].sum()
        )
    return result


WORDS = ["k-means", "unlabelled", "labelled"]
TINY = dict(n_train=4, n_test=6, n_words=20)
runs = records.run(
    "together_accuracy",
    combine,
    records.grid(data="scenes", words=WORDS, seed=SEEDS, **SIZE),
    check=dict(data="scenes", words="labelled", seed=0, **TINY),
    tolerance={"accuracy": 10, "log_p": 0.05, "patches": 0},
)

# %% tags=["hide-input"]
A = np.reshape(runs.accuracy.tolist(), (len(WORDS), len(SEEDS), -1)).T
gains = np.array(
    [[paired_interval(b, a[:, 0]) for b in a.T[1:]] for a in A]
)
rows = [
    (name, a[:, 0], interval(*g[0]), interval(*g[1]))
    for name, a, g in zip(classifiers(0), A, gains)
]
heads = ["k-means words (%)", "gain, no labels", "gain, with labels"]
tables.listed(
    ["13 scenes", *heads],
    rows,
    caption="""Accuracy with k-means words, ± its standard deviation over
    five splits, and the gain of learnt words on the same splits, with
    95% intervals.""",
)
gain, low, means = gains[..., 0], gains[..., 1], A.mean(axis=1)
claim(
    "learnt words help every classifier, and labels add under a point",
    low[:, 1].min() > 0 and low[1:, 0].min() > 0 > low[0, 0],
    gain[:, 1].argmin() == 0 and np.diff(gain).max() < 1 < gain.min(),
)
claim(
    "themes stay within a point of textons, and the SVM leads",
    abs(means[1] - means[2]).max() < 1,
    {*means.argmax(axis=0), *gain.argmax(axis=0)} == {3},
)

# %% [markdown]
# **The two ideas combine.** On words learnt with labels the gain {ref}`holds <scorecard-rule>` for
# every classifier, and is least for the paper's theme model. Without labels that model's gain is
# {ref}`inconclusive <scorecard-rule>`, but labels add less than a point. So the credit belongs
# mainly to the Gaussian words, as {ref}`it did on objects <ch-why>`.
#
# With a fixed precision the theme model stays within a point of the texton model. The SVM leads on
# every vocabulary, and gains the most.
#
# ## Sampling against variational inference
#
# Neither model forces its method of inference, so we can hold both against the truth. Take one
# image with word counts $n_w$, two known topics $\phi_0$ and $\phi_1$, and
# a flat prior on the share $\theta$ of topic 1. Summing out each patch's
# topic gives the exact posterior, a curve in one variable:
#
# $$
# \begin{aligned}
# &p(\theta \mid n) \\
# &\quad \propto \prod_w \big((1 - \theta)\, \phi_{0w} + \theta\, \phi_{1w}\big)^{n_w}.
# \end{aligned}
# $$ (together-exact)
#
# Both methods alternate between the patches' topics and the mixture. Gibbs
# *draws* each given the other. Unlike our earlier samplers, this one keeps
# $\theta$. Given it, the number of word $w$'s patches in topic 1 is
# binomial. Given their total $k$ out of $N$, $\theta$ is
# $\operatorname{Beta}(1+k,1+N-k)$, by {eq}`lda-posterior`. The variational
# updates, {eq}`vmp-gamma` and {eq}`vmp-phi`, pass *expectations* instead.


# %%
def gibbs(n, phi, rng, n_sweeps=5000):
    theta = [0.5]
    for _ in range(n_sweeps):
        weights = phi.T * [1 - theta[-1], theta[-1]]
        ones = rng.binomial(
            n, weights[:, 1] / weights.sum(axis=1)
        ).sum()
        theta.append(rng.beta(1 + ones, 1 + n.sum() - ones))
    return np.array(theta[100:])


def variational(n, phi):
    gamma = np.ones(2)
    for _ in range(500):
        gamma = 1 + n @ softmax(np.log(phi.T) + digamma(gamma), axis=1)
    return stats.beta(gamma[1], gamma[0])


rng = np.random.default_rng(0)
phi = np.array([[0.6, 0.3, 0.1], [0.2, 0.3, 0.5]])
n = np.array([29, 18, 13])
draws, q = gibbs(n, phi, rng), variational(n, phi)

theta = np.linspace(0, 1, 501)
exact = softmax(np.log(np.column_stack([1 - theta, theta]) @ phi) @ n)
mean = exact @ theta
sd = np.sqrt(exact @ (theta - mean) ** 2)
claim(
    "Gibbs is right, and the variational answer is centred but narrow",
    np.allclose([draws.mean(), draws.std()], [mean, sd], atol=0.02),
    abs(q.mean() - mean) < 0.02 and q.std() < 0.6 * sd,
)

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(7, 2.8))
ax.hist(draws, 40, density=True, color="C5", label="Gibbs draws")
ax.plot(theta, 500 * exact, "k", label="exact")
ax.plot(theta, q.pdf(theta), "--", color="C3", label="variational")
ax.set(xlabel=r"share $\theta$ of topic 1", ylabel="posterior density")
ax.legend()
show(
    fig,
    f"""**One posterior, two approximations.** The draws fill the exact
    curve. The variational answer has the right centre, but a standard
    deviation of {q.std():.2f} in place of {sd:.2f}.""",
    alt="A histogram that follows a wide curve, and a narrow dashed peak.",
)

# %% [markdown]
# The variational posterior is too narrow because it takes the expected
# topic counts for observed ones. In return it is deterministic, and gives
# a bound on the image's probability, which is just what the theme model
# needs to compare categories. A sampler gives no such number directly. It
# is exact in the long run, though, and easy to extend: the Gaussian words
# cost two more steps, and the overlapping documents one more draw for each
# patch. Both methods can settle in a poor mode of a large model.
#
# ## Summary
#
# - **The words matter most.** In classification and in segmentation alike,
#   the descriptors and how they are cut into words gained us more than the
#   topics did. On birds and butterflies, {ref}`much of that <ch-why>` came
#   from plain covariances.
# - **Topics explain more than they predict.** They name an image's parts
#   and work with few labels. But with every image labelled, an SVM on the
#   same counts was hard to beat, and so were single patches with masks.
# - **Unstated choices can outweigh the method.** The passes in an E-step,
#   or the size of a patch, moved results by more than the claims at stake.
#   So tune the baseline as hard as the model.
#
# ## Further reading
#
# - {cite:t}`blei2017` review variational inference, compare it with sampling, and discuss why it is
#   too narrow.
# - {cite:t}`chatfield2011` compare ways of encoding patches with all else held equal.
#
# ## Exercises
#
# ```{exercise} When the two agree (easy)
# :label: together-agree
# For which topics is the variational posterior exact?
# ```
#
# ```{solution-start} together-agree
# :class: dropdown
# ```
# For topics that share no word. Each patch's topic is then certain, so the
# expected counts are the true ones, and the posterior is a Beta.

# %%
apart = np.array([[0.6, 0.4, 1e-12], [1e-12, 1e-12, 1]])
a, b = variational(n, apart).args
assert_allclose([a, b], [1 + n[2], 1 + n[:2].sum()])
print(f"counts {n}: Beta({a:.0f}, {b:.0f})")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} When they differ most (medium)
# :label: together-differ
# Make the two topics identical. What is the exact posterior, and what does
# each method give?
# ```
#
# ```{solution-start} together-differ
# :class: dropdown
# ```
# The words say nothing, so {eq}`together-exact` is flat. Gibbs finds that,
# slowly. The variational updates give each topic half of every patch, and
# report a narrow peak that gets narrower with more useless data.

# %%
same = phi[[0, 0]]
flat = np.sqrt(1 / 12)
narrow, wide = (
    variational(n, same).std(),
    gibbs(n, same, rng, 20_000).std(),
)
print(f"deviation: exact {flat:.2f}, variational {narrow:.2f}")
live(f"The Gibbs draws have a deviation of {wide:.2f}.")
claim("Gibbs finds the flat posterior", abs(wide - flat) < 0.03)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} One joint model (hard)
# :label: together-joint
# Put both layers in one model: $\theta_m \sim \operatorname{Dir}(a_c)$ for
# an image of class $c$, and Gaussian words. Which conditionals of
# {ref}`the Gibbs sampler <ch-gibbs>` change? For which $a_c$ is it Larlus
# and Jurie's supervised model?
# ```
#
# ```{solution-start} together-joint
# :class: dropdown
# ```
# Only the topic step, since only $z$ touches $\theta$: in
# {eq}`gibbs-topic`, $n_{mt} + \alpha$ becomes $n_{mt} + a_{ct}$. Let $a_{ct}$
# tend to zero for all topics but the class's own. The other topics then
# never get a first patch, which is their rule that a label fixes the
# topics. Their supervision is the hard limit of Fei-Fei and Perona's.

# %%
urn = stats.dirichlet_multinomial([1, 1e-9, 1e-9], 500)
own = urn.pmf([500, 0, 0])
assert own > 0.999
print(f"all 500 patches in the class's own topic: p = {own:.4f}")

# %% [markdown]
# ```{solution-end}
# ```
