# %% [markdown]
# (ch-together)=
# # The two models side by side
#
# {.how-to-run}
# To run this notebook on its own, get {download}`the library </dist/lmvlib-0.1.0-py3-none-any.whl>`
# and `pip install "lmvlib-0.1.0-py3-none-any.whl[notebook]"`.
#
# Both papers start from {ref}`LDA <ch-lda>`, and each adds one layer to
# it, at opposite ends. {cite:t}`feifei2005` add a category *above* the
# mixture of topics. {cite:t}`larlus2009` add a descriptor *below* the
# word. This chapter compares the two, and then tries both layers at once,
# which neither paper did.

# %% tags=["hide-input"]
import numpy as np
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import digamma, softmax

from lmvlib import (
    KMeansVocabulary,
    LatentMixtureVocabulary,
    PatchFeatures,
)
from lmvlib.datasets import split_scenes
from lmvlib.study import records
from lmvlib.study.metrics import paired_interval
from lmvlib.study.page import (
    interval,
    say,
    show,
    spread,
    subplots,
    table,
)
from lmvlib.study.plots import draw_graph
from lmvlib.study.scene_words import METHODS, USES, classifier

# %%
# True runs the experiment on your copy of the data, with fewer images,
# words and splits. False shows the recorded, full-size runs.
QUICK = False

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
    draw_graph(ax, nodes, list(zip(names, names[1:])), seen, plate)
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
# | | theme model | latent mixture vocabulary |
# |---|---|---|
# | a word is | a k-means cell, fixed first | a Gaussian, learnt with the topics |
# | a label | picks the prior on the mixture | fixes the patches' topics |
# | topics | 40, shared by the classes | usually one a class |
# | inference | variational EM | Gibbs sampling |
# | classifier | the highest bound on $p(x \mid c)$ | the largest topic, or an SVM |
#
# The papers use $\theta$, $\phi$, $\beta$ and $T$ for different things.
# {ref}`ref-notation` translates.
#
# ## Sampling against variational inference
#
# The choice of inference is not forced by either model, so we can hold
# the two methods against the truth on the part that they share. Take one
# image with word counts $n_w$, two known topics $\phi_0$ and $\phi_1$, and
# a flat prior on the share $\theta$ of topic 1. Summing out each patch's
# topic gives the exact posterior, a curve in one variable:
#
# $$
# p(\theta \mid n) \propto
#   \prod_w \big((1 - \theta)\, \phi_{0w} + \theta\, \phi_{1w}\big)^{n_w}.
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

# %% tags=["hide-input"]
theta = np.linspace(0, 1, 501)
exact = softmax(np.log(np.column_stack([1 - theta, theta]) @ phi) @ n)
mean = exact @ theta
sd = np.sqrt(exact @ (theta - mean) ** 2)
assert_allclose([draws.mean(), draws.std()], [mean, sd], atol=0.02)
assert abs(q.mean() - mean) < 0.02 and q.std() < 0.6 * sd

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
# ## Theme models on learnt words
#
# Learnt words helped on {ref}`objects <ch-words>`. Do they help on scenes?
# We keep the protocol of {ref}`ch-scenes`, with SIFT on a grid and 174
# words from half of the training images, and change only where the words
# come from. The latent mixture vocabulary has 13 topics and the paper's
# start, and is fitted with and without the images' labels. It is fitted
# first and then frozen, so this is two stages and not one joint model.
#
# Nothing is tuned again. The classifiers keep the settings that
# validation chose for k-means words, which if anything favours those.

# %%
CLASSIFIERS = ["Model 1, ML", "Model 1, fixed", "texton", "SVM"]


def combine(data, words, n_words, n_train, seed):
    """Each classifier's accuracy on one split, with one vocabulary."""
    train, test = split_scenes(seed, n_train)
    test = test.subset(test.ranks(seed) < 50)
    features = PatchFeatures("grid", "sift")
    bags = features.transform(train.paths)

    half = np.flatnonzero(train.ranks(seed) < n_train / 2)
    model = (
        KMeansVocabulary(n_words, random_state=seed)
        if words == "k-means"
        else LatentMixtureVocabulary(
            n_words, n_topics=13, init="kmeans", random_state=seed
        )
    )
    labels = train.target[half] if words == "labelled" else None
    model.fit([bags[m] for m in half], labels)

    counts = model.transform(bags)
    new = model.transform(features.transform(test.paths))
    fitted = [
        classifier(name, METHODS[name], seed).fit(counts, train.target)
        for name in CLASSIFIERS
    ]
    return {
        "accuracy": [100 * f.score(new, test.target) for f in fitted]
    }


# %% tags=["hide-input"]
WORDS = {
    "k-means": "k-means",
    "unlabelled": "learnt, no labels",
    "labelled": "learnt with labels",
}
runs = records.run(
    "together_accuracy",
    combine,
    records.grid(
        data="scenes",
        words=list(WORDS),
        n_words=60 if QUICK else 174,
        n_train=30 if QUICK else 100,
        seed=range(3 if QUICK else 5),
    ),
    uses=[*USES, "mixture"],
    check=dict(
        data="scenes", words="labelled", n_words=30, n_train=6, seed=0
    ),
    tolerance={"accuracy": 5},
)
A = np.reshape(runs.accuracy.tolist(), (3, -1, len(CLASSIFIERS)))
NAMES = [
    "Theme Model 1, as in the paper",
    "Theme Model 1, our fixed precision",
    "texton model",
    "linear SVM",
]
table(
    {"accuracy (%)": name}
    | {words: spread(a[:, k]) for words, a in zip(WORDS.values(), A)}
    for k, name in enumerate(NAMES)
)
# (without or with labels, classifier, mean and interval)
gains = np.array(
    [[paired_interval(*p) for p in zip(a.T, A[0].T)] for a in A[1:]]
)
table(
    {"gain over k-means": name}
    | {
        w: interval(*g[k])
        for w, g in zip(list(WORDS.values())[1:], gains)
    }
    for k, name in enumerate(NAMES)
)
say(f"""**13 scenes, by vocabulary**: mean ± standard deviation of
{A.shape[1]} splits, and the paired gains with their 95% intervals.""")

# %% tags=["remove-input"]
mean = A.mean(axis=1)
if not QUICK:  # these conclusions are those of the full-size runs
    assert (gains[1, :, 1] > 0).all() and (gains[0, 1:, 1] > 0).all()
    assert (
        gains[0, 0, 1] < 0
        and (gains[:, :, 0].argmax(axis=1) == 3).all()
    )
    assert (mean.argmax(axis=1) == 3).all()
    assert abs(mean[:, 1] - mean[:, 2]).max() < 1
    from_labels = mean[2] - mean[1]
    assert from_labels.max() < gains[0, :, 0].min()
    say(f"""**The two ideas combine.** On words learnt with labels, the paper's
theme model gains {gains[1, 0, 0]:.1f} points, which five splits only just
tell from zero, and the other classifiers gain more. Most of that needs no
labels: they add at most {from_labels.max():.1f} points. So the credit
belongs mainly to the Gaussian words, as {{ref}}`it did on objects
<ch-why>`.

Better words do not rescue the themes, however. With a fixed precision the
theme model stays within a point of the texton model, which has no themes.
The linear SVM leads on every vocabulary, and gains the most.""")

# %% [markdown]
# ## What to take away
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
assert_allclose(variational(n, apart).args, [1 + n[2], 1 + n[:2].sum()])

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
assert abs(gibbs(n, same, rng, 20_000).std() - flat) < 0.03
assert variational(n, same).std() < flat / 4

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
assert urn.pmf([500, 0, 0]) > 0.999

# %% [markdown]
# ```{solution-end}
# ```
