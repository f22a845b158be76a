# %% [markdown]
# (ch-convergence)=
# # Has it converged?
#
# A Gibbs sampler draws from the posterior *in the long run*. Was our run long? One chain cannot
# say, since a stuck chain looks as calm as a converged one. So we run four, of {ref}`plain LDA
# <ch-lda>` with four topics, on the apples, cars, cows and cups of ETH-80 {cite:p}`leibe2003`.

# %% tags=["hide-input"]
from itertools import combinations

import numpy as np
from arviz_stats.base import array_stats
from scipy.optimize import linear_sum_assignment
from scipy.stats import rankdata
from sklearn.metrics import confusion_matrix
from sklearn.svm import SVC

from lmvlib import (
    GibbsLDA,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    sample_chains,
)
from lmvlib.datasets import (
    load_butterflies,
    load_eth80,
    split_birds,
    split_scenes,
)
from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.chain.draws import align_topics
from lmvlib.models.mixture.full_covariance import pooled_prior
from lmvlib.models.mixture.projection import principal_axes, project
from lmvlib.models.mixture.sampler import ScheduledSampler
from lmvlib.models.mixture.starting_words import kmeans_start
from lmvlib.study import plots, records, tables
from lmvlib.study.bags import describe
from lmvlib.study.claims import claim
from lmvlib.study.metrics import (
    judge,
    match,
    paired_bootstrap,
    paired_interval,
)
from lmvlib.study.page import (
    interval,
    live,
    published,
    say,
    show,
    spread,
    subplots,
)
from lmvlib.study.settings import LDA, VOCABULARY
from lmvlib.study.storage import cached

# A quarter of the images, with 150 patches of each; and some held out.
[eth] = records.load("topics_counts").itertuples()
rng = np.random.default_rng(0)
thin = [rng.multivariate_hypergeometric(c, 150) for c in eth.counts]
X, y = np.array(thin[::4]), np.array(eth.target[::4])
X_new, y_new = np.array(thin[2::8]), np.array(eth.target[2::8])
none = np.zeros(len(y), bool)  # no label is known

# %%
lda = GibbsLDA(n_topics=4, n_sweeps=1, topic_init="random")
draws = sample_chains(lda, X, n_chains=4, n_draws=300, align=False)
log_p = draws["log_probability"] / X.sum()  # (chains, draws)
kept = log_p[:, 100:]  # without the climb

# %% tags=["hide-input"]
fig, axes = subplots(1, 2, width_ratios=[3, 2])
ranks = rankdata(kept).reshape(kept.shape)
for c, rank in enumerate(ranks):
    axes[0].plot(np.arange(log_p.shape[1]) + 2, log_p[c], lw=0.8)
    share = np.histogram(rank, 10, (0, kept.size))[0] / len(rank)
    edges = np.linspace(0, kept.size, 11)
    axes[1].stairs(
        c + 1 + share * 1.8, edges, baseline=c + 1, fill=True
    )
    axes[1].axhline(c + 1.18, color="black", ls=":", lw=1)
axes[0].set(xlabel="sweep", ylabel="log probability a patch")
axes[0].set_ylim(kept.min() - 0.04, kept.max() + 0.005)
axes[1].set(xlabel="rank among all draws", ylabel="chain")
axes[1].set_yticks(np.arange(len(kept)) + 1)
show(
    fig,
    """**Each chain looks settled, but they disagree.** Left, a *trace
    plot*, without the foot of the climb. Right, a *rank plot*: we rank
    the last 200 draws of all chains together, and draw a histogram of
    each chain's ranks. Chains with one distribution would all be flat,
    at the dotted lines.""",
    alt="""Four traces level off at different heights. Their histograms
    of ranks lean to one side or the other.""",
)

# %% [markdown]
# So they have not all forgotten their random starts. This chapter measures that,
# finds a start that avoids the worst of it, and asks when a likelier state is a better classifier.
#
# The chains run live, on {ref}`recorded counts <topics-live>` of 1,000 k-means words: `X` has a
# quarter of the images, with 150 patches of each. `sample_chains` drops the model's `n_sweeps` and
# keeps the draws that follow. We classify an image by {ref}`its largest topic <topics-rule-bayes>`.
# With no labels, the topics get the names that suit them best.

# %%
# True runs every experiment on your copy of the data, with fewer
# patches, words and seeds. False shows the recorded runs.
QUICK = False


def sized(settings):
    few = [
        s | dict(n_patches=s["n_patches"] // 4, n_words=20, n_sweeps=10)
        for s in settings
        if s["seed"] < 2
    ]
    return few if QUICK else settings


def votes(theta, y, known):
    """Each image's largest topic, named as a class."""
    vote = theta.argmax(axis=1)
    if known.any():
        return vote
    table = confusion_matrix(vote, y)  # no labels: the best naming
    return linear_sum_assignment(-table)[1][vote]


def accuracy(theta, y, known):
    return 100 * np.mean((votes(theta, y, known) == y)[~known])


# %% [markdown]
# (convergence-rhat)=
# ## Two numbers
#
# **Do the chains agree?** Cut each chain in half, so that a drift counts
# as disagreement too, and let each half have $n$ draws of some quantity.
# Let $s^2$ be the mean of the halves' sample variances, and $b^2$ the
# sample variance of their means. The variance of all the draws is that
# within the halves plus that between them, $\frac{n-1}{n} s^2 + b^2$. If
# every half has explored the whole posterior, pooling adds nothing, and
#
# $$
# \hat R = \sqrt{\frac{\frac{n-1}{n} s^2 + b^2}{s^2}}
# $$ (convergence-r)
#
# is close to 1 {cite:p}`gelman1992`. `array_stats`, from the ArviZ
# library, agrees with these few lines.
# By default it first replaces the draws by normal scores
# of their ranks, which guards against heavy tails.

# %%
halves = np.concatenate(np.split(kept, 2, axis=1))
n = halves.shape[1]
within = halves.var(axis=1, ddof=1).mean()
between = halves.mean(axis=1).var(ddof=1)
plain = np.sqrt(((n - 1) / n * within + between) / within)
assert np.isclose(plain, array_stats.rhat(kept, method="split"))

# %% [markdown]
# **How much do the draws tell?** Take $S$ draws $f_i$ of variance
# $\sigma^2$, where draws $k$ sweeps apart have correlation $\rho_k$. The
# variance of their mean is a sum over pairs, and $2(S - k)$ pairs are $k$
# apart. If the correlations die out long before $k = S$,
#
# $$
# \begin{aligned}
# \operatorname{Var} \bar f
# &= \frac{1}{S^2} \sum_{i, j} \operatorname{Cov}(f_i, f_j) \\
# &= \frac{\sigma^2}{S^2} \Big( S + 2 \sum_{k \ge 1} (S - k) \rho_k \Big) \\
# &\approx \frac{\sigma^2}{S} \Big( 1 + 2 \sum_{k \ge 1} \rho_k \Big).
# \end{aligned}
# $$ (convergence-ess)
#
# So they are worth $S / (1 + 2 \sum_k \rho_k)$ independent draws, the
# *effective sample size*. {cite:t}`vehtari2021` ask for at least 400, and
# for $\hat R < 1.01$.

# %%
r_hat, ess = array_stats.rhat(kept), array_stats.ess(kept)
alone = [array_stats.ess(chain[None]) for chain in kept]

# %% tags=["remove-input"]
live(f"""Our chains fail both tests. R-hat is {r_hat:.2f}, and their
{kept.size} draws are worth {ess:.0f}. Asked one at a time, they would have
claimed {sum(alone):.0f} in all.""")
claim("the chains fail both tests", r_hat > 1.1, ess < sum(alone) / 3)

# %% [markdown]
# Passing would not have been proof: all four could miss the same *mode*, or peak, of the posterior.
#
# ## Align the topics first
#
# The log probability does not mention a topic's number, but $\theta_{mt}$
# does, and {ref}`each chain numbers its topics in its own way <ch-lda>`.
# This *label switching* is a disagreement that means nothing.
# `align_topics` renumbers each draw's topics to overlap best with the other
# draws', as `sample_chains` does unless told not to.

# %%
phi, theta = draws["phi"][:, 100:], draws["theta"][:, 100:]


def inspect(theta):
    """Some proportions' R-hats, and the accuracy of their mean."""
    r = array_stats.rhat(theta[:, :, ::5], chain_axis=0, draw_axis=1)
    return r, accuracy(theta.mean(axis=(0, 1)), y, none)


r_before, before = inspect(theta)
align_topics(phi, theta)  # in place
r_after, after = inspect(theta)

# %% tags=["remove-input"]
live(f"""Alignment takes the proportions' median R-hat from
{np.median(r_before):.2f} to {np.median(r_after):.2f}, and the accuracy of
their mean over all draws from {before:.0f}% to {after:.0f}%. But
{np.mean(r_after > 1.1):.0%} of them stay above 1.1.""")
claim(
    "alignment removes much of the disagreement, but not all",
    np.median(r_after) < np.median(r_before) - 0.2,
    r_after.max() > 1.1,
)

# %% [markdown]
# (convergence-modes)=
# ## Local modes, and a better start
#
# What is left is real: the chains have sorted the images differently. To
# move a group of images to another topic, thousands of patches must change
# one at a time, and each is pulled back by the rest of its image and by
# the words that its topic has learnt. The states in between are so
# improbable that the chain stays in its *local mode*.
#
# The mode is settled in the first sweeps, so the start matters. The paper
# gives each patch a random topic. Our variant, `topic_init="images"`,
# clusters the images by k-means on the square roots of their word
# frequencies, keeping labelled images in their class. All of an image's
# patches then start in its cluster's topic. The sampler is unchanged.
# Here are twelve chains from each start, stopped after about 50 sweeps.

# %%
STARTS = ["random", "images"]
ends = {
    start: sample_chains(GibbsLDA(4, topic_init=start), X, None, 12, 1)
    for start in STARTS
}

# %% tags=["hide-input"]
fig, (left, right) = subplots(1, 2, figsize=(7, 3), width_ratios=[3, 2])
heights, scores = {}, {}
for (start, end), marker in zip(ends.items(), "o^"):
    heights[start] = end["log_probability"][:, 0] / X.sum()
    scores[start] = [accuracy(t, y, none) for [t] in end["theta"]]
    left.plot(heights[start], scores[start], marker, label=start)
left.set(xlabel="log probability a patch", ylabel="accuracy (%)")
left.legend(title="start", loc="upper left", frameon=True)
worst = heights["random"].argmin()
vote = votes(ends["random"]["theta"][worst, 0], y, none)
confusion = confusion_matrix(y, vote)
plots.draw_confusion(right, confusion, eth.classes)
show(
    fig,
    """**A stuck chain gives itself away.** Left, each mark is a chain.
    Right, the votes of the least likely one. It has *collapsed*: two
    classes share one topic, and another class has two.""",
    alt="""A cluster of marks, and one far to its lower left. In the
    confusion table, two classes fall in one column.""",
)
claim(
    "the least likely chain has collapsed, and none from whole images",
    scores["random"][worst] < 70 < min(scores["images"]),
    heights["random"][worst] < heights["images"].min() - 0.03,
    len(set(confusion.argmax(axis=1))) < 4,
)
top = heights["random"].argmax()
claim(
    "the likeliest chain is not the most accurate",
    scores["random"][top] < max(scores["random"]),
)

# %% [markdown]
# The log probability needs no labels, so a second cure is to run several
# chains and keep the likeliest, which `n_init=4` does. Either cure removes
# the collapse. Neither finds the most accurate chain, which here is not
# the likeliest.
#
# (convergence-table-1)=
# ## Does our start help?
#
# We repeat {ref}`the paper's Table 1 <topics-table-1>` from both starts. It classifies in this way
# with few labels, by plain LDA (STD-LDA) and by the paper's model (LDA-VOC). To afford ten seeds on
# ETH-80 and three on Birds, the runs are small: 200 words, 100 patches an image, and for LDA-VOC
# half its usual dimensions and {ref}`shortlist <ch-fast>`. They proved noisy on ETH-80, so we then
# added LDA-VOC {ref}`as it was validated <convergence-choice>`, with 200 patches and its defaults.
# A seed sets the chain, and the words and labelled images that both starts get.


# %%
LIGHT = dict(n_components=24, shortlist=8)  # the defaults are 48 and 16


def prepare(method, bags, n_words, seed, **options):
    """A model, and the data that it is fitted to."""
    options["random_state"] = seed
    if method == "LDA-VOC":
        model = LatentMixtureVocabulary(n_words, **VOCABULARY)
        return model.set_params(**options), bags
    words = KMeansVocabulary(n_words, random_state=seed)
    counts = cached((bags, words), lambda: words.fit_transform(bags))
    return GibbsLDA(**LDA | options), counts


def outcome(theta, y, known, log_p):
    right = np.where(known, "-", 1 * (votes(theta, y, known) == y))
    marks = {"right": "".join(right), "log_p": log_p}
    return {"accuracy": accuracy(theta, y, known)} | marks


def score(data, n_patches, n_labels, method, seed, **options):
    features = {"n_patches": n_patches}
    if data == "birds":
        train, test = split_birds()
        bags = describe(train, features) + describe(test, features)
        y = np.r_[train.target, test.target]
        ranks = np.r_[train.ranks(seed), [np.inf] * len(test)]
    else:
        images = load_eth80()
        bags, y = describe(images, features), images.target
        ranks = images.ranks(seed)
    C = len(set(y))
    known = ranks < n_labels / C
    options = LIGHT | options if method == "LDA-VOC" else options
    model, X = prepare(method, bags, seed=seed, n_topics=C, **options)
    model.fit(X, np.where(known, y, -1))
    log_p = model.log_probability_[-1] / sum(map(len, bags))
    return outcome(model.theta_, y, known, log_p)


METHODS = ["LDA-VOC", "STD-LDA"]
BOTH = dict(n_words=200, topic_init=STARTS)
ETH = dict(data="eth80", seed=range(10), n_labels=[0, 8], **BOTH)
BIRDS = dict(data="birds", seed=range(3), n_labels=[0, 66, 198, 300])
USUAL = dict(method="LDA-VOC", n_components=48, shortlist=16)
settings = records.grid(**ETH, **USUAL, n_patches=200)
settings += records.grid(**ETH, method=METHODS, n_patches=100)
settings += records.grid(**BIRDS, **BOTH, method=METHODS, n_patches=100)

# %% tags=["hide-input"]
SMALL = dict(n_patches=50, n_words=20, n_sweeps=5, seed=0)
TINY = SMALL | dict(method="LDA-VOC", topic_init="images")
CLOSE = {"log_p": 0.05, "accuracy": 10}
runs = records.run(
    "convergence_table",
    score,
    sized(settings),
    check=TINY | dict(data="eth80", n_labels=8),
    tolerance=CLOSE,
)
TITLES = {"eth80": "ETH-80", "scenes": "natural scenes"}
TITLES |= {"birds": "Birds", "butterflies": "Butterflies"}


def by_start(runs, **settings):
    return [tables.pick(runs, **settings, topic_init=s) for s in STARTS]


def by_image(runs):
    """Each image's accuracy, over the runs that hid its label."""
    marks = np.array([list(right) for right in runs.right])
    tested = (marks != "-").sum(axis=0)
    return (
        100
        * (marks == "1").sum(axis=0)[tested > 0]
        / tested[tested > 0]
    )


rows, gains = [], {}
keys = ["data", "n_patches", "n_labels", "method"]
for (data, size, n, method), part in runs.groupby(keys, sort=False):
    gain = tables.gain(part, "topic_init", "images", "random")
    gains[data, size, n, method] = gain
    key = f"lj/topics/{data}/{n}/bayes/{method.lower()}/mean"
    try:
        theirs = f"*{published(key):.1f}*"
    except KeyError:
        theirs = "–"
    cells = [
        f"{spread(r.accuracy)} ({r.accuracy.min():.0f})"
        for r in by_start(part)
    ]
    place = f"{TITLES[data]}, {size}", n, method
    rows.append([*place, theirs, *cells, interval(*gain)])
tables.listed(
    ["data, patches", "labels", "model", "published", *STARTS, "gain"],
    rows,
    caption="""Accuracy (%) on the unlabelled images, from each start:
    mean ± standard deviation over the seeds, and in brackets the worst
    run. Our start's gain has Student's 95% interval over the seeds.""",
)

# %% tags=["remove-input"]
big = runs[runs.n_patches == runs.n_patches.max()]
none_random, none_ours = by_start(big, n_labels=0)
few_random, few_ours = by_start(big, n_labels=8)
lowest, deviation = none_ours.accuracy.min(), few_ours.accuracy.std()
again = paired_bootstrap(by_image(few_ours), by_image(few_random))
say(f"""We had set two aims for our start on ETH-80, and judge them on the
larger runs. *No run below 85% without labels* is
**{"met" if lowest >= 85 else "missed"}**: the worst scores {lowest:.1f}%.
*A standard deviation under 2 with 8 labels* is
**{"met" if deviation < 2 else "missed"}**: it is {deviation:.1f}, against
{few_random.accuracy.std():.1f} from the random start. Drawing the images
again, and not the seeds, puts the gain with 8 labels at
{interval(*again)}. The runs with 100 patches miss both aims.""")
unlucky = few_ours.accuracy.argmin()
fell = [
    r.accuracy.iloc[unlucky] for r in (few_random, few_ours, none_ours)
]
say(f"""One seed makes most of that deviation. It scores {fell[0]:.0f}% and
{fell[1]:.0f}% from the two starts, and {fell[2]:.0f}% from ours with no
labels, so its labelled images seem to mislead the search.
Our start also gives up the lucky runs: with 8 labels its median is
{few_ours.accuracy.median():.1f}%, and the random start's
{few_random.accuracy.median():.1f}%.""")
claim(
    "one seed fails with labels, and the random start has more luck",
    max(fell[:2]) < 70 < fell[2],
    few_ours.accuracy.nsmallest(2).max() > 85,
    few_ours.accuracy.median() < few_random.accuracy.median(),
)
light = tables.pick(runs, data="eth80", n_patches=runs.n_patches.min())
light = light[light.topic_init == "images"].groupby(keys[2:]).accuracy
claim(
    "the small runs miss both aims",
    light.min()[0].max() < 85 and light.std()[8].min() > 2,
)

# %% [markdown]
# ### Do the likeliest states reach the published accuracy?
#
# We can cheat to find out. Start every image in the topic of its true
# class, hide all but 8 labels, and sample. If the posterior favours the
# true classes, the chain will stay there, and be likelier than the others.


# %%
def from_truth(data, n_patches, n_labels, n_words, seed, n_sweeps=50):
    images, rng = load_eth80(), np.random.default_rng(seed)
    bags = describe(images, {"n_patches": n_patches})
    y, known = images.target, images.ranks(seed) < n_labels / 4
    axes = principal_axes(bags, 48, rng)
    X = np.concatenate([project(bag, *axes) for bag in bags])
    w = kmeans_start(X, n_words, rng)  # the words of `score`
    n = np.array([len(bag) for bag in bags])
    sizes = dict(n_words=n_words, n_topics=4, n_classes=4)
    state = Assignments(  # every label sets its image's topics ...
        w, n, y.repeat(n), **sizes, alpha=0.5, beta=0.1, rng=rng
    )
    state.labels[~known.repeat(n)] = -1  # ... and most are then lifted
    state.fixed = False
    given = X, state, pooled_prior(X, w, 150.0), rng
    chain = ScheduledSampler(*given, size=16, n_sweeps=n_sweeps)
    log_p = chain.trace(n_sweeps)[-1] / len(X)
    return outcome(state.theta(), y, known, log_p)


# %% [markdown]
# (convergence-truth)=
# **Likelier states do reach the published accuracy.** The fault is in the search.

# %% tags=["hide-input"]
EIGHT = dict(data="eth80", n_labels=8)
truth = records.run(
    "convergence_truth",
    from_truth,
    sized(
        records.grid(
            **EIGHT, n_patches=200, n_words=200, seed=range(10)
        )
    ),
    check=EIGHT | SMALL,
    tolerance=CLOSE,
)
ends = {"random": few_random, "images": few_ours}
ends["the true classes"] = truth
base = ends["random"].log_p.to_numpy()
tables.listed(
    ["start", "accuracy (%)", "log probability a patch, less random's"],
    [
        (name, end.accuracy, spread(end.log_p - base, 3))
        for name, end in ends.items()
    ],
    caption=f"""LDA-VOC on ETH-80 with 8 labels and 200 patches, from
    three starts: mean ± standard deviation over {len(truth)} seeds.""",
)
both = np.array([[end.log_p, end.accuracy] for end in ends.values()])
likeliest, honest = (
    part[part[:, 0].argmax(axis=0), 1, range(len(truth))]
    for part in (both, both[:2])
)
wins = np.sum(both[:, 0].argmax(axis=0) == 2)
target = published("lj/topics/eth80/8/bayes/lda-voc/mean")
say(f"""The chain from the truth stays near it, and ends the likeliest of
the three in {wins} of the seeds. The likeliest state scores
{spread(likeliest)}%, against the published {target:.1f}%. The likelier of
the two honest chains scores only {spread(honest)}%. We have not shown that
no other state is likelier still.""")
claim(
    "the likeliest states reach the paper's accuracy, and ours do not",
    wins > len(truth) / 2,
    match(likeliest, target) != "lower",
    match(honest, target) == "lower",
)

# %% [markdown]
# (convergence-fifty)=
# ## What 50 sweeps buy
#
# Go back to the four chains. Each is still a useful *optimiser*: it climbs
# quickly to a good mode, and then mixes well inside it.

# %%
rise = np.mean(log_p[:, 48] - log_p[:, 0])  # draw 48 is sweep 50
climbed = rise / (kept.mean() - log_p[:, 0].mean())
early = [accuracy(t, y, none) for t in draws["theta"][:, 48]]
late = [accuracy(t, y, none) for t in theta[:, -1]]
averaged = [accuracy(t, y, none) for t in theta.mean(axis=1)]

# %% tags=["remove-input"]
live(f"""By sweep 50 the chains have made {climbed:.0%} of their climb. They
score {spread(early)}% then, {spread(late)}% after 250 more sweeps, and
{spread(averaged)}% from the mean of each one's last 200 draws.""")
claim(
    "more sweeps, and averaging, change the accuracy little",
    climbed > 0.95,
    np.ptp(np.mean([early, late, averaged], axis=1)) < 3,
)

# %% [markdown]
# That is enough for a vocabulary or a classifier, which need only one good state.
# `warm_start=True` continues a chain whose trace still climbs, as
# {ref}`the full model's does <gibbs-sweeps>`, and `n_average` gives the
# mean of its last draws. What such a chain cannot give is an honest error
# bar: its draws show the doubt within one mode, and none of that between
# the modes.
#
# ## Verdict
#
# **Our chains have not converged.** Starting from whole images prevents the collapses without
# labels on ETH-80. That it raises the mean accuracy is **{ref}`inconclusive <scorecard-rule>`** in
# every row, and with 8 labels we stay **{ref}`lower <scorecard-rule>`** than the paper. It does not
# help on cluttered photographs, so it is not the library's default. The next sections describe
# what is.

# %% tags=["remove-input"]
claim(
    "the runs give the verdicts above",
    all(judge(*gain) == "inconclusive" for gain in gains.values()),
    none_random.accuracy.min() < 70 < 85 < lowest,
    match(few_ours.accuracy, target) == "lower",
)

# %% [markdown]
# (convergence-held-out)=
# ## Optional: how many topics?
#
# The log probability compares chains of one model. To compare models, ask how well each predicts
# unseen images. We must not fit a new image's $\theta$ and then score the same
# patches, which rewards a model for its freedom. The chain rule avoids
# that, by predicting each patch from the earlier ones alone:
#
# $$
# \begin{aligned}
# &\log p(\mathbf w) = \sum_i \log p(w_i \mid \mathbf w_{<i}), \\
# &p(w_i \mid \mathbf w_{<i}) = \mathbb E \sum_t \hat\phi_{t w_i}
# \frac{n^{<i}_t + \alpha}{i - 1 + T\alpha}.
# \end{aligned}
# $$ (convergence-left-to-right)
#
# Here $n^{<i}_t$ counts the earlier patches in topic $t$, the fraction is the
# mean of $\theta_t$ given those counts, and the expectation is over those
# patches' topics given their words. `GibbsLDA.score` estimates it from many sampled
# guesses, as in the *left-to-right* method of {cite:t}`wallach2009`, and
# divides by the number of patches. Beside it we put the accuracy of an SVM
# on the proportions, which works for any number of topics.

# %%
n_topics, held_out, correct = [2, 4, 8, 16, 32, 64], [], []
for T in n_topics:
    lda = GibbsLDA(T, random_state=0, **LDA).fit(X)
    held_out.append(lda.score(X_new[::4]))
    svm = SVC(C=10, kernel="linear").fit(np.sqrt(lda.theta_), y)
    correct.append(
        100 * svm.score(np.sqrt(lda.transform(X_new)), y_new)
    )

# %% tags=["hide-input"]
fig, axes = subplots(1, 2, figsize=(7, 2.6))
names = "held-out log likelihood\na patch", "held-out accuracy (%)"
for ax, values, name in zip(axes, (held_out, correct), names):
    ax.semilogx(n_topics, values, "o-")
    ax.set(xlabel="topics", ylabel=name)
    ax.set_xticks(n_topics, n_topics)
    ax.minorticks_off()
show(
    fig,
    """**The likelihood wants many more topics than there are classes.**
    One chain for each number. The held-out images are other views of the
    same objects, which makes them easy.""",
    alt="""The likelihood rises to a peak and falls. The accuracy rises to
    its ceiling by eight topics, and stays there.""",
)
best = np.argmax(held_out)
claim(
    "the likelihood peaks at 16 or 32 topics, with the best accuracy",
    n_topics[best] in (16, 32),
    min(correct[2:]) > max(correct) - 3,
)

# %% [markdown]
# The likelihood's choice is a good one for the SVM, and it needed no
# labels. But it does not count the classes, and it falls again where the
# accuracy does not. A class is more than one topic: a car from the front
# and a car from the side use different words.
#
# (convergence-unlabelled)=
# ## Optional: when do unlabelled images help?
#
# With one topic a class, then, the model is wrong, and that matters when
# most images have no label. Leaving out the prior, the fit favours topics
# with a large
#
# $$
# \begin{aligned}
# &\sum_{m \text{ labelled}} \log p(\mathbf w_m \mid \phi_{c_m}) \\
# &\quad + \lambda \sum_{m \text{ unlabelled}} \log p(\mathbf w_m \mid \phi),
# \end{aligned}
# $$ (convergence-weight)
#
# where $c_m$ is the label, and so far $\lambda = 1$.
# If the model is right, both sums peak near the
# true topics, and more images mean less noise. If it is wrong, the second
# peaks at whatever topics describe the images best, classes or not,
# and with enough images it outvotes the first. The fit can then predict
# better and classify worse. Here two birds have a word each, as do two
# backgrounds that fill most of the image, and 8 of 200 images are labelled.

# %%
bird, ground = np.arange(200) % 2, np.arange(200) // 2 % 2
toy = np.c_[20 * np.eye(2)[bird], 80 * np.eye(2)[ground]].astype(int)
labels = np.where(np.arange(200) < 8, bird, -1)
fits = [GibbsLDA(2, random_state=0, **LDA) for _ in range(2)]
fits[0].fit(toy[:8], labels[:8])  # the labelled images alone
fits[1].fit(toy, labels)
fit_to = [lda.score(toy[-20:]) for lda in fits]
right = [100 * np.mean(lda.predict(toy) == bird) for lda in fits]

# %% tags=["remove-input"]
live(f"""The unlabelled images raise the log likelihood a patch from
{fit_to[0]:.2f} to {fit_to[1]:.2f}, and take the accuracy from
{right[0]:.0f}% to {right[1]:.0f}%. The topics have become the
backgrounds.""")
claim(
    "the unlabelled images raise the likelihood and lower the accuracy",
    fit_to[1] > fit_to[0] and right[0] > 90 and right[1] < 60,
)

# %% [markdown]
# {cite:t}`nigam2000` met this in text, and turned $\lambda$ down. Counts
# must be whole for our sampler, so the library's `unlabelled_weight`
# fits that share of each unlabelled image's patches instead.
#
# The library's default, `"auto"`, chooses both the weight and the start.
# It joins each image to the images most like it, and spreads the labels
# over that graph, so that every image has a suggested class. A quick, small
# LDA then starts from those classes. If its topics stay with them, the
# fit starts there too, with weight 1. If they drift away, the weight is 0.
# {ref}`The library's source <lib-mixture>` has the details.
#
# We label a fifth of three small sets, and classify the rest by LDA-VOC
# with 100 words. Early trials of this comparison, which suggested these
# sets, scored some test images.


# %%
def fifth(data, n_patches, method, seed, **options):
    if data == "birds":
        images = split_birds()[0]
    elif data == "butterflies":
        images = load_butterflies()
        images = images.subset(images.ranks(100) < 40)
    else:
        images = split_scenes()[0]
        images = images.subset(images.target < 4)  # the natural ones
    bags, y = describe(images, {"n_patches": n_patches}), images.target
    known = images.ranks(seed) < np.bincount(y)[y] / 5
    model, X = prepare(method, bags, seed=seed, **LIGHT, **options)
    model.fit(X, np.where(known, y, -1))
    log_p = model.log_probability_[-1] / model.word_counts_.sum()
    result = outcome(model.topic_proportions(X), y, known, log_p)
    return result | {"chosen": model.unlabelled_weight_}


ARMS = [("random", 1), ("images", 1), ("images", 0), ("auto", "auto")]
settings = [
    run | dict(topic_init=start, unlabelled_weight=weight)
    for run in records.grid(
        seed=range(5),
        data=["birds", "butterflies", "scenes"],
        method="LDA-VOC",
        n_patches=100,
        n_words=100,
    )
    for start, weight in ARMS
]

# %% tags=["hide-input"]
fifths = records.run(
    "convergence_fifth",
    fifth,
    sized(settings),
    check=TINY | dict(data="birds", unlabelled_weight=0.25),
    tolerance=CLOSE,
)
rows, start_gain, weight_gain, short = [], {}, {}, {}
for data, part in fifths.groupby("data"):
    plain, ours, zero, auto = arms = [
        tables.pick(part, topic_init=s, unlabelled_weight=w)
        for s, w in ARMS
    ]
    rows.append([TITLES[data], *(arm.accuracy for arm in arms)])
    start_gain[data] = paired_interval(ours.accuracy, plain.accuracy)
    weight_gain[data] = paired_interval(ours.accuracy, zero.accuracy)
    better = max(ours.accuracy.mean(), zero.accuracy.mean())
    short[data] = better - auto.accuracy.mean()
tables.listed(
    ["data", *(f"{s}, weight {w}" for s, w in ARMS)],
    rows,
    caption="""Accuracy (%) with a fifth labelled, by start and weight.
    Each ±, and each interval below, is over five seeds, which change the
    labelled images and the chain.""",
)


def each(gains):
    return ", ".join(
        f"{interval(*gain)} on {TITLES[d]}" for d, gain in gains.items()
    )


say(f"""From the whole-image start, the unlabelled images add
{each(weight_gain)}. The default, `"auto"`, is at most
{max(short.values()):.1f} points behind the better of the weights 0 and 1.""")
say(f"""**The whole-image start is no help here.** At weight 1 it adds
{each(start_gain)}. On Butterflies it is worse in every seed, so part of the
loss from unlabelled images is the start's. A likely reason is that whole
photographs of animals cluster by their backgrounds.""")
flies = by_start(fifths, data="butterflies", unlabelled_weight=1)
claim(
    "unlabelled images help only on the scenes, and our start nowhere",
    [g[0] > 0 for g in weight_gain.values()] == [False, False, True],
    np.all(np.greater(*(r.accuracy.to_numpy() for r in flies))),
    all(judge(*gain) != "holds" for gain in start_gain.values()),
    max(short.values()) < 2,
)

# %% [markdown]
# (convergence-choice)=
# ## How the start was chosen
#
# We used the 176 {ref}`validation images <topics-settings>` of ETH-80, with
# 200 patches and 200 words, and fixed the rule beforehand: the cheapest
# start whose mean accuracy is within a point of the best. Each seed runs
# four chains from the same words, and the likeliest stands for `n_init=4`.
# ETH-80 has no split, so these images are also among those scored above.


# %% tags=["hide-input"]
def validate(data, n_patches, n_labels, method, seed, **options):
    images = load_eth80()
    images = images.subset(images.ranks(100) < 44)
    bags = describe(images, {"n_patches": n_patches})
    y, known = images.target, images.ranks(seed) < n_labels / 4
    model, X = prepare(method, bags, seed=seed, n_topics=4, **options)
    labels = np.where(known, y, -1)
    last = sample_chains(model, X, labels, 4, 1, random_state=seed)
    return {
        "accuracy": [accuracy(t, y, known) for [t] in last["theta"]],
        "log_p": last["log_probability"][:, 0] / sum(map(len, bags)),
    }


grid = dict(seed=range(4), method=METHODS, n_labels=[0, 8])
grid |= dict(topic_init=STARTS, n_patches=200, n_words=200)
tried = records.run(
    "convergence_starts",
    validate,
    sized(records.grid(data="eth80", **grid)),
    check=TINY | EIGHT,
    tolerance=CLOSE,
)
found = {}
for start, part in zip(STARTS, by_start(tried)):
    every, height = np.vstack(part.accuracy), np.vstack(part.log_p)
    found[start, 1] = every.ravel()
    found[start, 4] = every[range(len(every)), height.argmax(axis=1)]
tables.listed(
    ["start", "chains", "mean accuracy (%)", "worst run"],
    [(*key, a.mean(), a.min()) for key, a in found.items()],
    caption="""Validation accuracy, pooled over both models, 0 and 8
    labels, and four seeds.""",
)
means = {key: a.mean() for key, a in found.items()}
claim(
    "the rule chooses one chain from whole images",
    means["images", 1] > max(means.values()) - 1,
    means["images", 1] > means["random", 1],
)

# %% [markdown]
# The means are close, and only the worst run sets a single random start apart. The rule
# chooses `topic_init="images"` with one chain. We had planned five seeds, and
# dropped the last for time after seeing some of the results.
#
# ## Summary
#
# - A flat trace proves nothing. Run several chains, align their topics, and check $\hat R$ and the
#   effective sample size. Ours fail both tests.
# - A chain settles in a local mode early, so spend time on starts, not sweeps.
# - With few labels, likelier states exist that reach the paper's accuracy. Our search misses them.
# - Unlabelled images help on the natural scenes, and not on the animals.
#
# ## Further reading
#
# - {cite:t}`vehtari2021` explain rank plots and the refinements in ArviZ's two numbers.
# - {cite:t}`wallach2009` compare estimators of the held-out likelihood, and show how far a
#   convenient one can err.
# - {cite:t}`murphy2012` covers mixing, diagnostics and the Metropolis rule in chapter 24.
#
# ## Exercises
#
# ```{exercise} Why split? (easy)
# :label: convergence-split
# Make four "chains" that all climb along the same line, with a little
# noise. Compute {eq}`convergence-r` with and without cutting them in half.
# ```
#
# ```{solution-start} convergence-split
# :class: dropdown
# ```
# The whole chains have the same mean, so $b^2$ is nearly zero and they
# pass. Their halves do not.

# %%
rng = np.random.default_rng(0)
climbing = np.linspace(0, 5, 200) + rng.normal(size=(4, 200))
for name, method in ("whole", "identity"), ("halves", "split"):
    print(f"{name}: {array_stats.rhat(climbing, method=method):.2f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} A sticky chain (medium)
# :label: convergence-sticky
# At each step a chain keeps its value with probability 0.9, and otherwise
# draws a new one. What are 40,000 of its draws worth? Check with ArviZ.
# ```
#
# ```{solution-start} convergence-sticky
# :class: dropdown
# ```
# Draws $k$ steps apart are equal with probability $0.9^k$, and otherwise
# independent, so $\rho_k = 0.9^k$. The geometric series sums to 9, and by
# {eq}`convergence-ess` it takes $1 + 2 \cdot 9 = 19$ draws to make one.

# %%
moves = np.cumsum(rng.random(40_000) > 0.9)
sticky = rng.normal(size=moves[-1] + 1)[moves].reshape(4, -1)
print(f"theory {40_000 / 19:.0f}, ArviZ {array_stats.ess(sticky):.0f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Bigger moves (hard)
# :label: convergence-moves
# Propose to swap two topics in all the patches of one unlabelled image, or
# of all unlabelled images at once. With what probability must you accept,
# to keep the posterior? Do these moves free a stuck chain?
# ```
#
# ```{solution-start} convergence-moves
# :class: dropdown
# ```
# A swap undoes itself, so we propose $\mathbf z \to \mathbf z'$ as often as
# the reverse. Accept with probability $\min(1, p' / p)$, where $p$ and $p'$
# are the two states' probabilities. The flow either way is then in
# proportion to $\min(p, p')$, so the posterior is kept. This is the
# Metropolis rule. We try it on eight chains with 8 labels.

# %%
image = np.arange(len(X)).repeat(X.sum(axis=1))
word = np.concatenate([np.arange(len(c)).repeat(c) for c in X])
known = np.zeros(len(y), bool)
for c in range(4):
    known[rng.choice(np.flatnonzero(y == c), 2, replace=False)] = True


def swap(state, images, a, b):
    order, i = np.arange(4), images[image]
    order[[a, b]] = b, a
    np.subtract.at(state.n_wt, (word[i], state.z[i]), np.int32(1))
    state.z[i] = order[state.z[i]]
    np.add.at(state.n_wt, (word[i], state.z[i]), np.int32(1))
    state.n_mt[images] = state.n_mt[images][:, order]


def metropolis(state, *move):
    old = state.log_probability()
    swap(state, *move)
    accept = np.log(rng.random()) < state.log_probability() - old
    if not accept:
        swap(state, *move)
    return accept


given = word, X.sum(axis=1), np.where(known, y, -1)[image]
sizes = dict(n_words=X.shape[1], n_topics=4, n_classes=4)
pairs = list(combinations(range(4), 2))
one, every, change = [], [], []
for _ in range(8):
    state = Assignments(*given, **sizes, alpha=0.5, beta=0.1, rng=rng)
    for _ in range(50):
        state.sample_topics(rng)
    old = state.n_mt.argmax(axis=1)
    for only in np.eye(len(y), dtype=bool)[~known]:
        one.append(metropolis(state, only, *rng.choice(pairs)))
    every += [metropolis(state, ~known, *pair) for pair in pairs]
    change.append(np.sum(state.n_mt.argmax(axis=1) != old))
live(f"""Accepted: {sum(one)} of {len(one)} swaps in one image, and
{sum(every)} of {len(every)} in all. Votes changed, by chain:
{", ".join(map(str, change))}.""")
claim("the moves seldom change a vote", np.median(change) < 3)

# %% [markdown]
# The accepted swaps in one image are nearly all idle, between topics that it
# hardly uses. Its main topic has learnt its words, so it cannot leave
# alone. The swap in all images can only rename the topics. That would
# rescue a chain whose groups are right but disagree with the labels, and
# cannot part two merged classes. So the library has neither move.
#
# ```{solution-end}
# ```
