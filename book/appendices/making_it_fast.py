# %% [markdown]
# (ch-fast)=
# # The shortlist and the initialisation
#
# This appendix supports {ref}`ch-gibbs` and {ref}`ch-convergence`. Its first part explains how the
# library makes the sampler fast without changing the posterior, and measures what the shortlist
# costs in a short fit. Its second part gives the experiments behind our initialisation of the
# topics, and behind the weight that the library gives to unlabelled images. {ref}`ch-speed` has the
# running times.

# %% tags=["hide-input"]
import numpy as np
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline

from lmvlib import (
    GibbsLDA,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    NormalWishart,
    datasets,
    sample_chains,
)
from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.mixture.full_covariance import pooled_prior
from lmvlib.models.mixture.projection import principal_axes, project
from lmvlib.models.mixture.sampler import Sampler, ScheduledSampler
from lmvlib.models.mixture.starting_words import kmeans_start
from lmvlib.study import records, tables
from lmvlib.study.bags import describe
from lmvlib.study.claims import claim
from lmvlib.study.metrics import judge, paired_interval
from lmvlib.study.page import interval, live, say
from lmvlib.study.settings import LDA, VOCABULARY
from lmvlib.study.steps import hellinger_svm
from lmvlib.study.storage import cached

# %%
# True runs every experiment on your copy of the data, with fewer
# patches, words and seeds. False shows the recorded runs.
QUICK = False

# %% [markdown]
# ## Drawing and evaluating a Gaussian
#
# Birds has about $N$ = 450,000 training patches. With $W$ = 1,000 words in $D$ = 48 dimensions, a
# single word step takes $NWD^2 \approx 10^{12}$ multiplications, nearly all of them in the Gaussian
# densities. These do not depend on the counts, so the library computes them in advance, on all
# cores. Only the draws themselves must be made in order.
#
# A density is cheapest to evaluate if we have a triangular matrix $U$ with $\Sigma^{-1} = UU^\top$,
# and *Bartlett's decomposition* lets us draw such a $U$ directly from the Wishart posterior. It
# states that $AA^\top$ has the distribution $\operatorname{Wishart}(\nu', I)$ if $A$ is upper
# triangular, with the independent entries
#
# $$
# \begin{aligned}
# A_{jj}^2 &\sim \chi^2_{\nu' - D + j}, \\
# A_{jk} &\sim \mathcal N(0, 1) \quad \text{for } j < k.
# \end{aligned}
# $$ (gibbs-bartlett)
#
# Here $\chi^2_n$ is the distribution of the sum of $n$ squared standard normal variables. To obtain
# the scale $\Psi'^{-1}$ in place of $I$, take the lower triangular Cholesky factor $C$, for which
# $\Psi' = CC^\top$, and write $C^{-\top}$ for the inverse of its transpose. Multiplying standard
# normal vectors by $C^{-\top}$ gives them the covariance $\Psi'^{-1}$, and turns the sum of their
# outer products from $AA^\top$ into $C^{-\top} AA^\top C^{-1}$. So, with a standard normal vector
# $\varepsilon$, a draw from the Normal-Wishart posterior is
#
# $$
# \begin{aligned}
# U &= C^{-\top} A, \qquad \Sigma^{-1} = UU^\top, \\
# \mu &= \mu' + U^{-\top} \varepsilon / \sqrt{\kappa'}.
# \end{aligned}
# $$ (gibbs-draw)
#
# The determinant of a triangular matrix is the product of its diagonal. For a row vector $x$, the
# log density is therefore
#
# $$
# \begin{aligned}
# \log \mathcal N_w(x) &= \sum_j \log U_{jj} - \tfrac D2 \log 2\pi \\
# &\quad - \tfrac12 \big\lVert (x - \mu_w)\, U \big\rVert^2,
# \end{aligned}
# $$ (fast-density)
#
# which takes one matrix product per word for all the patches together. The library computes it in
# 32-bit floating point, and raises any density below $e^{-80}$ times the largest to that value,
# because smaller numbers are slow to multiply.
#
# ## A shortlist that keeps the posterior
#
# Most words are far from a given patch, and have almost no chance of being drawn. A Euclidean
# distance costs $D$ operations instead of $D^2$, so we can cheaply find the $S$ words whose means
# are nearest to the patch. They form its shortlist $L$.
#
# Write $\pi(w)$ for the conditional probability {eq}`gibbs-word` of word $w$. It would be wrong
# simply to draw from $\pi$ restricted to $L$, because the other words would then have probability
# zero instead of a small probability. We correct this with an auxiliary variable, a further
# candidate $g$ that we call the *guest*. If the current word $w$ is on the list, the guest is drawn
# uniformly from all $W$ words. If it is not, the guest is $w$ itself. The joint distribution of the
# word and the guest is then
#
# $$
# \pi(w, g) =
# \begin{cases}
# \pi(w)/W & w \in L, \\
# \pi(w) & w = g \notin L, \\
# 0 & \text{otherwise.}
# \end{cases}
# $$ (fast-pair)
#
# Summing over $g$ gives back $\pi(w)$. A Gibbs sampler for the pair, which draws $g$ given $w$ and
# then $w$ given $g$, therefore leaves $\pi$ unchanged. We have just described the first of these
# draws. For the second, we hold $g$ fixed in {eq}`fast-pair` and multiply by $W$:
#
# $$
# p(w \mid g) \propto
# \begin{cases}
# \pi(w) & w \in L, \\
# W \pi(w) & w = g \notin L, \\
# 0 & \text{otherwise.}
# \end{cases}
# $$ (fast-guest)
#
# This draw needs only $S + 1$ densities, and yet every word can be reached. The factor $W$ makes up
# for how rarely a given word is the guest. The following code builds the transition matrix for five
# words, of which two are listed, and confirms that $\pi$ is its stationary distribution.

# %%
pi = np.array([0.4, 0.3, 0.2, 0.06, 0.04])
W, listed = len(pi), np.array([True, True, False, False, False])
transitions = np.zeros((W, W))
for current in range(W):
    guests = range(W) if listed[current] else [current]
    for guest in guests:
        weights = pi * listed
        if not listed[guest]:
            weights[guest] = W * pi[guest]
        transitions[current] += weights / weights.sum() / len(guests)
assert_allclose(pi @ transitions, pi)

# %% [markdown]
# The argument holds for any list that does not depend on the current word of the patch. A list that
# is rebuilt in every sweep qualifies, since it depends only on the descriptor and the current
# means, which the word step holds fixed. A list that never changes also qualifies. A list that is
# rebuilt now and then does not, because it depends on earlier means, which were drawn given earlier
# words, and those resemble the current ones.
#
# Building the lists costs more than the densities do, so we want to do it rarely. The library
# rebuilds them at sweeps 0, 2, 6, 12, 20 and so on, and only during the first half of a fit. That
# half is {ref}`burn-in <def-burn-in>`, which need not be exact. From the last rebuilding onwards,
# the chain has the correct stationary distribution.
#
# (fast-missed)=
# ### What the shortlist costs in a short fit
#
# A word that is off the list is offered only once in $W$ sweeps on average, so in a short fit a
# patch that ought to move there will seldom do so. In addition, the fitted model looks for the most
# probable word of a new patch among only the $2S$ nearest, which is a plain approximation. We
# measure both effects on the validation images of Birds, with 1,000 words and 20 sweeps. The
# setting `shortlist=None` scores every word.


# %%
def try_shortlist(data, W, n_patches, shortlist, seed):
    train, valid = datasets.split_birds("validation")
    bags = describe(train, {"n_patches": n_patches})
    new_bags = describe(valid, {"n_patches": n_patches})
    words = LatentMixtureVocabulary(W, random_state=seed, **VOCABULARY)
    words.set_params(n_sweeps=20, shortlist=shortlist)
    model = make_pipeline(words, hellinger_svm())
    model.fit(bags, train.target)
    accuracy = model.score(new_bags, valid.target)
    from_list = np.concatenate(words.assign(new_bags[::10]))
    words.set_params(shortlist=None)
    from_all = np.concatenate(words.assign(new_bags[::10]))
    return {
        "accuracy": 100 * accuracy,
        "changed": 100 * np.mean(from_list != from_all),
        "log_p": words.log_probability_[-1] / words.word_counts_.sum(),
    }


# %% tags=["hide-input"]
runs = records.run(
    "fast_accuracy",
    try_shortlist,
    records.grid(
        data="birds",
        W=200 if QUICK else 1000,
        n_patches=150 if QUICK else 1500,
        shortlist=[16, None],
        seed=range(3),
    ),
    check=dict(data="birds", W=60, n_patches=60, shortlist=8, seed=0),
    tolerance={"accuracy": 14, "changed": 0.8, "log_p": 0.02},
)
full, short = runs[runs.shortlist.isna()], runs.dropna()
gain = paired_interval(short.accuracy, full.accuracy)
behind = full.log_p.mean() - short.log_p.mean()
say(f"""With 120 training and 180 validation images, the sampler that scores
every word reaches an accuracy of {full.accuracy.mean():.1f}%. A shortlist of
16 changes this by {interval(*gain)} points, where the brackets give a 95%
confidence interval over three seeds. It does slow the climb: the final log
probability is {behind:.2f} lower per patch. In new images,
{short.changed.mean():.1f}% of the patches get a different word from the one
that a full search would give them.""")
claim("the list costs no clear accuracy", gain[1] < 0 < gain[2])
claim("the list slows the climb", behind > 0)

# %% [markdown]
# ## Plain LDA on several cores
#
# In plain LDA the topic step is the whole of the work. A common way to share it between two cores
# gives each core its own images and its own words, and lets it ignore the other's changes to the
# totals $n_t$. That chain no longer has the correct stationary distribution. We can repair it by
# sampling the one quantity that the groups of words share.
#
# Let $\psi_{gt}$ be the sum of $\phi_{tw}$ over the $W_g$ words of group $g$, and let $n_{gt}$ be
# the sum of their counts. Sums of the entries of a Dirichlet vector are Dirichlet again, so given
# the topics, $\psi_{\cdot t}$ has a Dirichlet distribution with the parameters
# $n_{gt} + W_g \beta$. The shares within a group, $\phi_{tw} / \psi_{gt}$, form a Dirichlet vector
# of their own, which is independent of $\psi$ and of the other groups. We integrate these shares
# out as before. For a patch whose word is in group $g$, the topic step {eq}`gibbs-topic` becomes
#
# $$
# \begin{aligned}
# &p(z_i = t \mid \psi, \text{rest}) \\
# &\quad \propto \psi_{gt}\, \frac{n^{-i}_{w_i t} + \beta}{n^{-i}_{gt} + W_g \beta}
# \,\big(n^{-i}_{mt} + \alpha\big).
# \end{aligned}
# $$ (fast-block)
#
# This uses only the counts of the patch's own image and group. One core can therefore redraw the
# first group of words in half of the images, while another redraws the second group in the other
# half. We then draw $\psi$ again, and the cores exchange their images. Every draw is an exact Gibbs
# step. {ref}`The library's source <lib-lda>` shows this, and how a single core draws many topics at
# once.
#
# (convergence-table-1)=
# ## Does whole-image initialisation help?
#
# We compare random initialisation with {ref}`whole-image initialisation
# <def-whole-image-initialisation>` on the task of {ref}`Table 1 of Larlus and Jurie
# <topics-table-1>`. A few images are labelled, and each of the others is classified by its largest
# topic. The models are the latent mixture vocabulary (LDA-VOC) and plain LDA on k-means words
# (STD-LDA). All the experiments below share the following steps.


# %%
def model_and_input(method, bags, n_words, seed, **options):
    """An unfitted model, and the bags or counts that it takes."""
    options["random_state"] = seed
    if method == "LDA-VOC":
        settings = VOCABULARY | options
        return LatentMixtureVocabulary(n_words, **settings), bags
    words = KMeansVocabulary(n_words, random_state=seed)
    counts = cached((bags, words), lambda: words.fit_transform(bags))
    return GibbsLDA(**LDA | options), counts


def score_topics(theta, y, known):
    """Classify the unlabelled images by their largest topic."""
    predicted = theta.argmax(axis=1)
    if not known.any():  # pair the topics with the classes
        agreement = confusion_matrix(predicted, y)
        predicted = linear_sum_assignment(-agreement)[1][predicted]
    correct = predicted == y
    marks = np.where(known, "-", np.where(correct, "1", "0"))
    accuracy = 100 * np.mean(correct[~known])
    return {"accuracy": accuracy, "right": "".join(marks)}


# %% [markdown]
# To afford ten seeds on ETH-80 and three on Birds, the runs are smaller than those of
# {ref}`ch-topics`. They have 200 words and 100 patches per image, and LDA-VOC has half of its usual
# dimensions and shortlist. These runs proved noisy on ETH-80, so we afterwards added LDA-VOC with
# 200 patches and its usual settings. For a given seed, both initialisations get the same initial
# words and the same labelled images.

# %%
LIGHT = {"n_components": 24, "shortlist": 8}


def few_labels(data, n_patches, n_labels, method, seed, **options):
    features = {"n_patches": n_patches}
    if data == "birds":
        train, test = datasets.split_birds()
        bags = describe(train, features) + describe(test, features)
        y = np.concatenate([train.target, test.target])
        never = np.full(len(test), np.inf)  # test images get no label
        ranks = np.concatenate([train.ranks(seed), never])
    else:
        images = datasets.load_eth80()
        bags, y = describe(images, features), images.target
        ranks = images.ranks(seed)  # a random order within each class
    n_classes = len(set(y))
    known = ranks < n_labels / n_classes
    if method == "LDA-VOC":
        options = LIGHT | options
    model, X = model_and_input(
        method, bags, seed=seed, n_topics=n_classes, **options
    )
    model.fit(X, np.where(known, y, -1))
    log_p = model.log_probability_[-1] / sum(map(len, bags))
    return score_topics(model.theta_, y, known) | {"log_p": log_p}


# %% tags=["hide-input"]
def sized(settings):
    """The settings, or if QUICK is set a few smaller ones."""
    if not QUICK:
        return settings
    small = {"n_words": 20, "n_sweeps": 10}
    return [
        setting | small | {"n_patches": setting["n_patches"] // 4}
        for setting in settings
        if setting["seed"] < 2
    ]


INITS, METHODS = ["random", "images"], ["LDA-VOC", "STD-LDA"]
BOTH = dict(n_words=200, topic_init=INITS)
ETH = dict(data="eth80", seed=range(10), n_labels=[0, 8], **BOTH)
BIRDS = dict(data="birds", seed=range(3), n_labels=[0, 66, 198, 300])
USUAL = dict(method="LDA-VOC", n_components=48, shortlist=16)
settings = records.grid(**ETH, **USUAL, n_patches=200)
settings += records.grid(**ETH, method=METHODS, n_patches=100)
settings += records.grid(**BIRDS, **BOTH, method=METHODS, n_patches=100)

SMALL = dict(n_patches=50, n_words=20, n_sweeps=5, seed=0)
TINY = SMALL | dict(method="LDA-VOC", topic_init="images")
EIGHT = dict(data="eth80", n_labels=8)
CLOSE = {"log_p": 0.05, "accuracy": 10}
runs = records.run(
    "convergence_table",
    few_labels,
    sized(settings),
    check=TINY | EIGHT,
    tolerance=CLOSE,
)

NAMES = {"eth80": "ETH-80", "scenes": "natural scenes"}
NAMES |= {"birds": "Birds", "butterflies": "Butterflies"}
NAMES |= {"random": "random", "images": "whole-image"}
rows, verdicts = [], set()
keys = ["data", "n_patches", "n_labels", "method"]
for (data, size, n, method), part in runs.groupby(keys, sort=False):
    gain = tables.gain(part, "topic_init", "images", "random")
    verdicts.add(judge(*gain))
    row = [f"{NAMES[data]}, {size}", n, method]
    row += [tables.pick(part, topic_init=i).accuracy for i in INITS]
    rows.append([*row, interval(*gain)])
tables.listed(
    [
        "data, patches",
        "labels",
        "model",
        "random",
        "whole-image",
        "gain",
    ],
    rows,
    caption="""Accuracy (%) on the unlabelled images with each
    initialisation: mean ± standard deviation over ten seeds on ETH-80 and
    three on Birds. The gain has a 95% confidence interval over the seeds.""",
)
largest = tables.pick(runs, n_patches=runs.n_patches.max())
worst = largest.groupby(["n_labels", "topic_init"]).accuracy.min()
say(f"""Every interval includes zero, so we have not shown that whole-image
initialisation raises the mean accuracy. What it does is to prevent the
worst failures on ETH-80 when there are no labels. With 200 patches, the
worst of its runs scores {worst[0, "images"]:.0f}%, against
{worst[0, "random"]:.0f}% from random initialisation. With 8 labels it gives
no such protection: the worst runs score {worst[8, "images"]:.0f}% and
{worst[8, "random"]:.0f}%.""")
claim("every interval includes zero", verdicts == {"inconclusive"})
claim(
    "the worst run improves only when there are no labels",
    worst[0, "random"] < 70 and worst[0, "images"] > 85,
    worst[8].max() < 70,
)

# %% [markdown]
# ### Initialising at the true classes
#
# {ref}`The chapter on convergence <convergence-truth>` compares the runs with 200 patches and 8
# labels against a chain that begins at the true classes. The estimator has no such option, so we
# assemble the chain from the library's parts. We let every label set the topics of its image, and
# then remove all but 8 of the labels.


# %%
def make_state(w, bags, y, n_words, beta, rng):
    """A state with the words `w`, and the topics of the classes `y`."""
    sizes = np.array([len(bag) for bag in bags])
    shape = {"n_words": n_words, "n_topics": 4, "n_classes": 4}
    priors = {"alpha": 0.5, "beta": beta}
    labels = y.repeat(sizes)
    return Assignments(w, sizes, labels, rng=rng, **shape, **priors)


def from_truth(data, n_patches, n_labels, n_words, seed, n_sweeps=50):
    images, rng = datasets.load_eth80(), np.random.default_rng(seed)
    bags = describe(images, {"n_patches": n_patches})
    y, known = images.target, images.ranks(seed) < n_labels / 4
    centre, axes = principal_axes(bags, 48, rng)
    X = np.concatenate([project(bag, centre, axes) for bag in bags])
    w = kmeans_start(X, n_words, rng)  # the words of `few_labels`
    state = make_state(w, bags, y, n_words, beta=0.1, rng=rng)
    state.labels[~known.repeat([len(bag) for bag in bags])] = -1
    state.fixed = False
    prior = pooled_prior(X, w, 150.0)
    chain = ScheduledSampler(
        X, state, prior, rng, size=16, n_sweeps=n_sweeps
    )
    log_p = chain.trace(n_sweeps)[-1] / len(X)
    return score_topics(state.theta(), y, known) | {"log_p": log_p}


# %% tags=["hide-input"]
settings = records.grid(
    **EIGHT, n_patches=200, n_words=200, seed=range(10)
)
truth = records.run(
    "convergence_truth",
    from_truth,
    sized(settings),
    check=EIGHT | SMALL,
    tolerance=CLOSE,
)

# %% [markdown]
# (convergence-choice)=
# ### Does it help to run several chains?
#
# A common remedy for local modes is to run several chains and keep the most probable, as
# `n_init=4` does. We compare that with a single chain, from either initialisation, on 176 images
# of ETH-80 with 200 patches and 200 words.


# %%
def four_chains(data, n_patches, n_labels, method, seed, **options):
    images = datasets.load_eth80()
    images = images.subset(images.ranks(100) < 44)
    bags = describe(images, {"n_patches": n_patches})
    y, known = images.target, images.ranks(seed) < n_labels / 4
    model, X = model_and_input(
        method, bags, seed=seed, n_topics=4, **options
    )
    labels = np.where(known, y, -1)
    last = sample_chains(
        model, X, labels, n_chains=4, n_draws=1, random_state=seed
    )
    scores = [score_topics(t, y, known) for t in last["theta"][:, 0]]
    return {
        "accuracy": [score["accuracy"] for score in scores],
        "log_p": last["log_probability"][:, 0] / sum(map(len, bags)),
    }


# %% tags=["hide-input"]
grid = dict(seed=range(4), method=METHODS, n_labels=[0, 8])
grid |= dict(topic_init=INITS, n_patches=200, n_words=200)
tried = records.run(
    "convergence_starts",
    four_chains,
    sized(records.grid(data="eth80", **grid)),
    check=TINY | EIGHT,
    tolerance=CLOSE,
)
found = {}
for init in INITS:
    part = tables.pick(tried, topic_init=init)
    accuracy = np.vstack(part.accuracy)  # (runs, chains)
    most_probable = np.vstack(part.log_p).argmax(axis=1)
    found[init, 1] = accuracy.ravel()
    found[init, 4] = accuracy[np.arange(len(part)), most_probable]
tables.listed(
    ["initialisation", "chains", "mean accuracy (%)", "worst run (%)"],
    [(NAMES[i], n, a.mean(), a.min()) for (i, n), a in found.items()],
    caption="""Accuracy on 176 images of ETH-80, pooled over
    both models, 0 and 8 labels, and four seeds.""",
)
means = {key: accuracy.mean() for key, accuracy in found.items()}
claim(
    "several chains avoid the failures, and otherwise gain little",
    found["random", 1].min() < 60 < 85 < found["random", 4].min(),
    0 < means["images", 4] - means["images", 1] < 1,
)

# %% [markdown]
# Choosing by log probability discards the occasional random chain that fails badly. Whole-image
# initialisation has no such failures here, and choosing among its chains gains less than a point.
# We had planned five seeds, and dropped the last to save time after seeing some of the results.
#
# (convergence-unlabelled)=
# ## When do unlabelled images help?
#
# In a {ref}`semi-supervised <def-semi-supervised>` fit, the log likelihood is a sum over the
# labelled images plus a sum over the unlabelled ones. If the model is correct, both sums are
# largest near the true topics, and unlabelled images reduce the noise. But one topic per class is a
# poor model of cluttered photographs. The second sum then favours whichever topics describe the
# images best, such as their backgrounds, and with enough unlabelled images it outweighs the first.
# {cite:t}`nigam2000` met the same problem in text, and gave the second sum a smaller weight. Our
# sampler needs whole counts, so the library's `unlabelled_weight` instead fits that fraction of the
# patches of each unlabelled image. Larlus and Jurie's model has the weight 1.
#
# The library's default, `"auto"`, chooses both the weight and the initialisation. It links each
# image to those most like it, and spreads the labels over this graph to suggest a class for every
# image. It then runs a small LDA from those classes. If the topics stay with them, the real fit
# begins there too, with weight 1, and otherwise the weight is 0. {ref}`The library's source
# <lib-mixture>` has the details.
#
# To compare these options, we label a fifth of the images in three small data sets, and classify
# the rest by LDA-VOC with 100 words. Early trials of this comparison, which suggested the three
# sets, scored some test images.


# %%
def label_a_fifth(data, n_patches, method, seed, **options):
    if data == "birds":
        images = datasets.split_birds()[0]
    elif data == "butterflies":
        images = datasets.load_butterflies()
        images = images.subset(images.ranks(100) < 40)
    else:
        images = datasets.split_scenes()[0]
        images = images.subset(images.target < 4)  # the natural ones
    bags, y = describe(images, {"n_patches": n_patches}), images.target
    known = images.ranks(seed) < np.bincount(y)[y] / 5
    model, X = model_and_input(
        method, bags, seed=seed, **LIGHT, **options
    )
    model.fit(X, np.where(known, y, -1))
    log_p = model.log_probability_[-1] / model.word_counts_.sum()
    result = score_topics(model.topic_proportions(X), y, known)
    return result | {"log_p": log_p, "chosen": model.unlabelled_weight_}


# %% tags=["hide-input"]
DATA = ["birds", "butterflies", "scenes"]
OPTIONS = [
    ("random", 1),
    ("images", 1),
    ("images", 0),
    ("auto", "auto"),
]
grid = dict(seed=range(5), data=DATA, method="LDA-VOC")
settings = [
    setting | dict(topic_init=init, unlabelled_weight=weight)
    for setting in records.grid(**grid, n_patches=100, n_words=100)
    for init, weight in OPTIONS
]
fifths = records.run(
    "convergence_fifth",
    label_a_fifth,
    sized(settings),
    check=TINY | dict(data="birds", unlabelled_weight=0.25),
    tolerance=CLOSE,
)
rows, means = [], []
for init, weight in OPTIONS:
    part = tables.pick(
        fifths, topic_init=init, unlabelled_weight=weight
    )
    cells = [tables.pick(part, data=data).accuracy for data in DATA]
    rows.append([NAMES.get(init, init), weight, *cells])
    means.append(np.mean(cells, axis=1))
tables.listed(
    ["initialisation", "weight", *[NAMES[data] for data in DATA]],
    rows,
    caption="""Accuracy (%) on the unlabelled images when a fifth are
    labelled: mean ± standard deviation over five seeds, which change both
    the labelled images and the chain.""",
)
random, whole_image, left_out, auto = means
claim(
    "unlabelled images help only on the scenes",
    list(whole_image > left_out) == [False, False, True],
    list(random > left_out) == [False, False, True],
)
claim("auto is near the best", np.all(auto > np.max(means, axis=0) - 1))
claim("whole images do not help", np.all(whole_image[:2] < random[:2]))

# %% [markdown]
# On average, the unlabelled images raise the accuracy on the natural scenes and lower it on the two
# sets of animals. The default comes within one point of the best option on all three. Whole-image
# initialisation does not help on the animals, probably because whole photographs cluster by their
# backgrounds, and for that reason it is not the library's default.
#
# (fast-synthetic)=
# ## Convergence without our approximations
#
# The chains on Birds are {ref}`still climbing after 50 sweeps <gibbs-rise>`, but they use PCA, an
# estimated prior and a shortlist. Synthetic data let us repeat the test with none of these, and
# they also tell us the level that a converged chain should reach. Suppose that we draw the
# parameters from the prior, and the data from the parameters. The true words and the data are then
# a draw from their joint distribution, and so the true words are a draw from the posterior given
# those data. A chain that begins at the true words has therefore converged from its first sweep.
#
# We draw 40 labelled images of four classes from 20 overlapping words in 8 dimensions. We compare
# the chain from the true words with six chains that are initialised by k-means.

# %%
W, D, beta = 20, 8, 0.5
rng = np.random.default_rng(0)
prior = NormalWishart(np.zeros(D), 0.5, D + 11, 10 * np.eye(D))
covariances = stats.invwishart.rvs(prior.nu, prior.psi, W, rng)
means = [
    rng.multivariate_normal(prior.mean, covariance / prior.kappa)
    for covariance in covariances
]
phi, y = rng.dirichlet([beta] * W, size=4), np.arange(40) % 4
theta = np.eye(4)[y]
data = datasets.make_bags(theta, phi, means, covariances, 100, rng)

state = make_state(data.words.ravel(), data.bags, y, W, beta, rng)
X = np.vstack(data.bags).astype(np.float32)
converged = Sampler(X, state, prior, rng).trace(300)

model = LatentMixtureVocabulary(W, prior=prior, **VOCABULARY)
model.set_params(beta=beta, n_components=None, shortlist=None)
after_50 = []
for seed in range(6):
    model.set_params(random_state=seed).fit(data.bags, y)
    after_50.append(model.log_probability_[-1])

# %% tags=["remove-input"]
shortfall = np.median(converged.mean() - after_50)
live(f"""After 50 sweeps, the median chain lies {shortfall:.0f} below the mean
log probability of the converged chain, which itself fluctuates with a standard
deviation of only {converged.std():.0f}. So 50 sweeps are too few for
convergence even with the true prior and the exact word step.""")
claim("50 sweeps fall short", shortfall > 2 * converged.std())
