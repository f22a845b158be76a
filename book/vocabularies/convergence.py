# %% [markdown]
# (ch-convergence)=
# # Has it converged?
#
# ```{admonition} What you will learn
# - How to diagnose an MCMC run with trace plots, $\hat R$ and the effective sample size.
# - Why a Gibbs sampler gets stuck in local modes, and what a better initialisation can do about it.
# - Whether the 50 sweeps that Larlus and Jurie use are enough.
# ```
#
# The theory of {ref}`MCMC <def-mcmc>` promises that a chain draws from the posterior in the long
# run, but it does not say how long that is. We say that a chain has *converged* when the
# distribution of its state no longer depends on its initialisation. A single chain cannot show
# this, because a chain that is stuck looks just as steady as one that has converged. The remedy is
# to run several chains and compare them.
#
# We begin with plain LDA, which is quick to run and has the same topic step as the *full model*, by
# which we mean the latent mixture vocabulary of the last two chapters. Our data are the four
# classes that Larlus and Jurie take from ETH-80 {cite:p}`leibe2003`: apples, cars, cows and cups,
# photographed from many directions against a plain background. The array `counts` describes a
# quarter of the 820 images, each by 150 patches and a vocabulary of 1,000 k-means words. We use no
# labels, and run four chains with four topics from different random initialisations. The library's
# `sample_chains` runs them, with the book's usual settings `LDA`, and records each of 300 sweeps as
# one *draw*. For the diagnostics we keep the last 200 draws of each chain, and discard the earlier
# ones as {ref}`burn-in <def-burn-in>`.

# %% tags=["hide-input"]
import numpy as np
from arviz_stats.base import array_stats
from scipy import stats
from sklearn.metrics import confusion_matrix

from lmvlib import GibbsLDA, LatentMixtureVocabulary, sample_chains
from lmvlib.datasets import split_birds
from lmvlib.study import page, plots, records, tables
from lmvlib.study.bags import describe
from lmvlib.study.claims import claim
from lmvlib.study.metrics import (
    judge,
    matched_accuracy,
    paired_interval,
)
from lmvlib.study.page import live, published, say, show, subplots
from lmvlib.study.settings import LDA, VOCABULARY
from lmvlib.study.steps import hellinger_svm

[eth] = records.load("topics_counts").itertuples()
rng = np.random.default_rng(0)
fewer = [rng.multivariate_hypergeometric(c, 150) for c in eth.counts]
counts, y = np.array(fewer[::4]), np.array(eth.target[::4])

# %%
lda = GibbsLDA(n_topics=4, **LDA).set_params(n_sweeps=1)
draws = sample_chains(lda, counts, n_chains=4, n_draws=300)
log_p = draws["log_probability"] / counts.sum()  # (chains, draws)
kept = log_p[:, 100:]  # discard the burn-in

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(7, 2.3))
ax.plot(np.arange(log_p.shape[1]) + 2, log_p.T, lw=0.8)
ax.set(xlabel="sweep", ylabel="log probability\nper patch")
ax.set_ylim(kept.min() - 0.04, kept.max() + 0.005)
show(
    fig,
    """**Each chain looks settled, but the chains disagree.** A *trace plot*
    shows a quantity, here the log probability of the state, against the
    number of the sweep. The first part of the climb lies below the plot.""",
    alt="Four traces level off, but not all at the same height.",
)

# %% [markdown]
# (def-mixing)=
# The traces do not all settle at the same level, so the chains have not converged. A chain that
# moves quickly among all the probable states is said to **mix** well, and ours mix poorly. Two
# standard diagnostics turn this impression into numbers. We apply both to the log probability,
# which is unaffected by {ref}`label switching <def-label-switching>`. To apply them to $\theta$ or
# $\phi$, we must first give the topics the same numbers in all the chains, which `sample_chains`
# does by default.
#
# (convergence-rhat)=
# ## Do the chains agree?
#
# If all chains sample the same distribution, then pooling their draws should give no more variance
# than a single chain has. We first cut each chain into two halves, so that a chain that is still
# drifting will disagree with itself. Let each half have $n$ draws. Let $s^2$ be the average of the
# sample variances within the halves, and let $b^2$ be the sample variance of their means. The
# variance of the pooled draws is estimated by the sum of the variances within and between the
# halves, $\frac{n-1}{n} s^2 + b^2$. (The factor $\frac{n-1}{n}$ is there because a sample variance
# divides by $n - 1$ instead of $n$.) We divide this estimate by $s^2$, and take the square root:
#
# $$
# \hat R = \sqrt{\frac{n-1}{n} + \frac{b^2}{s^2}}.
# $$ (convergence-r)
#
# (def-r-hat)=
# This statistic is called **R-hat** {cite:p}`gelman1992`. It is close to 1 when the chains agree,
# and {cite:t}`vehtari2021`, who refine it further, recommend that it be below 1.01.

# %%
halves = np.concatenate(np.split(kept, 2, axis=1))
n = halves.shape[1]
within = halves.var(axis=1, ddof=1).mean()
between = halves.mean(axis=1).var(ddof=1)
r_hat = np.sqrt((n - 1) / n + between / within)

# %% tags=["remove-input"]
assert np.isclose(r_hat, array_stats.rhat(kept, method="split"))
live(
    f"Our four chains have an R-hat of {r_hat:.2f}, far above that limit."
)
claim("R-hat is far above 1.01", r_hat > 1.1)

# %% [markdown]
# ## How many independent draws is a chain worth?
#
# (def-autocorrelation)=
# Even a chain that has converged does not give independent draws, because each state resembles the
# one before. The correlation $\rho_k$ between draws that are $k$ sweeps apart is called the
# **autocorrelation** at lag $k$. To see what it costs us, suppose that we estimate a posterior mean
# by the average $\bar f$ of $S$ draws $f_1, \dots, f_S$, each of variance $\sigma^2$. The variance
# of a sum is the sum of the covariances of all pairs of terms. There are $S$ pairs $(f_i, f_j)$
# with $i = j$, each of covariance $\sigma^2$, and $2(S - k)$ pairs that are $k$ sweeps apart, each
# of covariance $\rho_k \sigma^2$, so
#
# $$
# \begin{aligned}
# \operatorname{Var} \bar f
# &= \frac{\sigma^2}{S^2} \Big( S + 2 \sum_{k \ge 1} (S - k) \rho_k \Big) \\
# &\approx \frac{\sigma^2}{S} \Big( 1 + 2 \sum_{k \ge 1} \rho_k \Big).
# \end{aligned}
# $$ (convergence-ess)
#
# (def-effective-sample-size)=
# The approximation holds if the autocorrelation dies out at lags much smaller than $S$. Independent
# draws would give the variance $\sigma^2/S$. Our $S$ correlated draws are therefore as informative
# as $S / (1 + 2 \sum_k \rho_k)$ independent ones, and this number is the **effective sample size**.
# {cite:t}`vehtari2021` ask for at least 400. The ArviZ library (`array_stats` below) estimates it,
# either from one chain or from several together.

# %%
ess_within = sum(array_stats.ess(chain[None]) for chain in kept)
ess_together = array_stats.ess(kept)

# %% tags=["remove-input"]
live(f"""If we compute the effective sample size within each chain, and add
up the four results, our {kept.size} draws appear to be worth
{ess_within:.0f} independent ones. If we compute it from the four chains
together, they are worth only {ess_together:.0f}.""")
claim("single chains overstate it", ess_together < ess_within / 3)

# %% [markdown]
# The first estimate is misleading. Within one chain, the autocorrelation is measured about that
# chain's own mean, so it cannot reveal that the whole chain sits at the wrong level. The second
# estimate counts a lasting difference between chains as a correlation that never dies out. Note
# that these diagnostics can only detect a failure. Chains that pass both may still all have missed
# the same part of the posterior.
#
# (convergence-modes)=
# ## Local modes
#
# (def-local-mode)=
# Our chains disagree because they have grouped the images differently. To move a group of images to
# another topic, the sampler would have to change thousands of patches one at a time. Each patch
# that moved would soon return, because both the image factor and the word factor still favour its
# old topic. The states along the way are so improbable that the chain remains near one peak of the
# posterior, which is called a **local mode**.
#
# (def-whole-image-initialisation)=
# The first few sweeps decide which mode that is, so the initialisation matters. Larlus and Jurie
# give each patch a random topic. An alternative of ours is **whole-image initialisation**, which
# clusters the images by k-means on the square roots of their word frequencies, and puts all the
# patches of an image in the topic of its cluster. Labelled images, if there are any, stay in their
# own class.
#
# To see what a mode means in practice, we use each chain as a classifier. We assign every image to
# its largest topic, and pair the topics with the classes in the way that makes the most images
# correct. The *accuracy* is the percentage of correct images. We run twelve chains from each
# initialisation, for about 50 sweeps, and keep only the last state of each as its one draw.

# %%
final = {}
for init in ["random", "images"]:
    lda = GibbsLDA(n_topics=4, **LDA).set_params(topic_init=init)
    final[init] = sample_chains(lda, counts, n_chains=12, n_draws=1)

# %% tags=["hide-input"]
NAMES = {"random": "random", "images": "whole-image"}
fig, (left, right) = subplots(
    1, 2, figsize=(7, 2.5), width_ratios=[3, 2]
)
levels, topics, scores = {}, {}, {}
for init, marker in zip(final, "o^"):
    levels[init] = final[init]["log_probability"][:, 0] / counts.sum()
    topics[init] = final[init]["theta"][:, 0].argmax(axis=2)
    scores[init] = [100 * matched_accuracy(y, t) for t in topics[init]]
    left.plot(levels[init], scores[init], marker, label=NAMES[init])
left.set(xlabel="log probability per patch", ylabel="accuracy (%)")
left.legend(title="initialisation", loc="upper left", frameon=True)
worst, best = levels["random"].argmin(), levels["random"].argmax()
confusion = confusion_matrix(y, topics["random"][worst])
plots.draw_confusion(right, confusion, eth.classes)
right.set_xticks(range(4), range(1, 5), rotation=0, ha="center")
right.set_xlabel("largest topic")
show(
    fig,
    """**A poor local mode.** On the left, each mark is one chain. On the
    right, the images of each class are counted by their largest topic, in
    the chain with the lowest log probability. One topic is the largest for
    many images of two different classes.""",
    alt="""A cluster of marks, and one far to its lower left. In the
    table of counts, two classes fall in one column.""",
)
claim(
    "the least probable chain is random, and is the least accurate",
    scores["random"][worst] == min(scores["random"] + scores["images"]),
    levels["random"][worst] < levels["images"].min() - 0.03,
    len(set(confusion.argmax(axis=1))) < 4,
)
claim(
    "the most probable chain is not the most accurate",
    scores["random"][best] < max(scores["random"]),
)

# %% [markdown]
# The chain with by far the lowest log probability is also the least accurate, so the log
# probability exposes a poor mode without needing any labels. Whole-image initialisation avoids
# that mode here. Among the remaining chains, however, the one with the highest log probability is
# not the most accurate.
#
# (convergence-truth)=
# When a fit is inaccurate, is the fault in the model, or in the sampler's search for good states?
# We can find out by cheating. We fit the full model to all 820 images, of which 8 are labelled, and
# add a third initialisation that puts every image in the topic of its true class. If the posterior
# favours the true classes, this chain will stay near them and have the highest log probability.
# {ref}`An appendix <convergence-table-1>` has the code of this experiment.

# %% tags=["hide-input"]
runs = records.load("convergence_table")
runs = tables.pick(runs, data="eth80", n_patches=200, n_labels=8)
ends = {
    NAMES[init]: tables.pick(runs, topic_init=init) for init in NAMES
}
ends["true classes"] = tables.pick(records.load("convergence_truth"))
levels = np.array([end.log_p for end in ends.values()])
scores = np.array([end.accuracy for end in ends.values()])
gains = [page.spread(level - levels[0], 3) for level in levels[1:]]
tables.listed(
    ["initialisation", "accuracy (%)", "gain in log probability"],
    zip(ends, scores, ["–", *gains]),
    caption=f"""The full model on ETH-80,
    with 8 labelled images, 200 words and 200 patches per image.
    Accuracy is on the unlabelled images. The gain is the log probability
    per patch, minus that from random initialisation with the same seed.
    Cells give the mean ± standard
    deviation over {scores.shape[1]} seeds.""",
)
n_wins = np.sum(levels.argmax(axis=0) == 2)
chosen = np.where(levels[0] > levels[1], scores[0], scores[1])
target = published("lj/topics/eth80/8/bayes/lda-voc/mean")
say(f"""The chain from the true classes has the highest log probability of
the three for {n_wins} of the {len(chosen)} seeds, and its mean accuracy exceeds the
{target:.1f}% that Larlus and Jurie report with 8 labels. There are therefore accurate
states that are more probable than those which our search finds, although we
have not shown that no other state is more probable still. Choosing between
the random and the whole-image chain by their log probability gives
{page.spread(chosen)}%, which is about what whole-image initialisation gives
alone. Running {{ref}}`several chains <convergence-choice>` thus guards against
a bad failure, but it does not find the accurate states.""")
claim(
    "the search, and not the model, falls short",
    n_wins > len(chosen) / 2,
    scores[2].mean() > target > scores[:2].mean(axis=1).max(),
    abs(chosen.mean() - scores[1].mean()) < 1,
)

# %% [markdown]
# (gibbs-sweeps)=
# ## Are 50 sweeps enough?
#
# In their section 5.2, Larlus and Jurie say that the sampler "converges" in fewer than 50 sweeps,
# and they use 50 in all their experiments. The quotation marks are theirs, and they do not say what
# they monitored. We test the claim on their data set Birds, which has photographs of six species.
# Each species has 50 training images. We fit 200 words to 20 of them, with their labels, and keep
# the other 30 as a {ref}`validation set <def-validation-set>`. With every image labelled the topics
# are fixed, so only the words and the Gaussians have to converge.
#
# A chain whose log probability is still rising has certainly not converged. To see whether that
# matters, we also score each fit on the validation images in two ways. The first is the mean log
# density of their patches under the Gaussian mixture of the true class, from
# {eq}`generative-labelled`. The second is the accuracy of an SVM on the word counts. We make a
# separate fit for each number of sweeps. A short fit is not simply the beginning of a long one,
# because it stops renewing the {ref}`shortlists <def-shortlist>` sooner. In the code, `stops` lists
# the numbers of sweeps, and `describe` computes the SIFT descriptors of the images.


# %%
def held_out_density(model, bags, y):
    X = model.project(np.vstack(bags))
    density = [
        stats.multivariate_normal(mean, covariance).pdf(X)
        for mean, covariance in zip(model.means_, model.covariances_)
    ]
    by_class = model.phi_ @ density  # (classes, patches)
    classes = np.repeat(y, [len(bag) for bag in bags])
    return np.log(by_class[classes, np.arange(len(X))]).mean()


def fit_each_length(data, stops, seed, n_patches=1500, **options):
    train, valid = split_birds("validation")
    bags = describe(train, {"n_patches": n_patches})
    new_bags = describe(valid, {"n_patches": n_patches})
    sample = [bag[::29] for bag in new_bags]  # to save time
    N = sum(len(bag) for bag in bags)
    result = {"accuracy": [], "density": [], "last": []}
    for n_sweeps in stops:  # a new fit for each length
        settings = VOCABULARY | options | {"n_sweeps": n_sweeps}
        model = LatentMixtureVocabulary(random_state=seed, **settings)
        model.fit(bags, train.target)
        # Score the fit on the validation images, in the two ways.
        svm = hellinger_svm().fit(model.transform(bags), train.target)
        accuracy = svm.score(model.transform(new_bags), valid.target)
        density = held_out_density(model, sample, valid.target)
        trace = np.round(model.log_probability_ / N, 4)  # per patch
        result["accuracy"].append(100 * accuracy)
        result["density"].append(density)
        result["last"].append(trace[-1])
    return result | {"trace": trace, "n_patches": N}


# %%
QUICK = False  # True computes a smaller version on your copy of Birds
SIZES = {"n_patches": 60, "n_words": 30} if QUICK else {"n_words": 200}

# %% tags=["hide-input"]
STOPS = (1, 5, 10, 20, 50, 150, 400)
BIRDS = {"data": "birds", "shortlist": 16, "n_components": 48}
BIRDS |= {"prior_strength": 150, "beta": 0.1}
birds = records.run(
    "gibbs_convergence",
    fit_each_length,
    records.grid(**BIRDS, **SIZES, stops=STOPS, seed=range(3)),
    check=BIRDS | dict(n_patches=60, n_words=30, stops=(5,), seed=0),
    tolerance={"accuracy": 14, "density": 0.05, "last": 0.03},
)
traces, density = np.vstack(birds.trace), np.vstack(birds.density)
accuracy = np.vstack(birds.accuracy)
claimed = int(published("lj/sweeps"))

fig, axes = subplots(1, 3, figsize=(7, 2.5))
axes[0].semilogx(np.arange(STOPS[-1]) + 1, traces.T, lw=1)
axes[1].semilogx(STOPS, density.T, "o-", lw=1, ms=3)
axes[2].semilogx(STOPS, accuracy.T, "o-", lw=1, ms=3)
labels = "log probability per patch", "log density", "accuracy (%)"
for ax, label in zip(axes, labels):
    ax.axvline(claimed, color="black", ls=":", lw=1)
    ax.set(xlabel="sweeps", ylabel=label)
    ax.set_xticks([1, 10, 50, 400], [1, 10, 50, 400])
show(
    fig,
    f"""**On Birds, the chains are still climbing at sweep {claimed}
    (dotted).** Each colour is one of three seeds. The left panel shows the
    traces of the longest fits, and the other two score the fits of each
    length on the validation images. The logarithms are positive because a
    density can exceed one.""",
    alt="""Three plots against sweeps. The traces rise to the very end.
    The log density rises ever more slowly, and the accuracy unevenly.""",
)

# %% [markdown]
# (gibbs-rise)=
# The chains do not level off even in 400 sweeps. In the second half of each chain, where the
# shortlist is fixed and the sampler is exact, every stretch of 25 sweeps has a higher average log
# probability than the one before.

# %% tags=["remove-input"]
at = STOPS.index(claimed)
rise = np.mean(traces[:, -1] - traces[:, claimed - 1])
improvement = density.mean(axis=0) - density[:, 0].mean()
share = improvement[at] / improvement[-1]
gain = paired_interval(accuracy[:, -1], accuracy[:, at])
say(f"""After sweep {claimed}, the log probability rises by another
{rise:.2f} per patch. Nevertheless, a fit of {claimed} sweeps already has
{share:.0%} of the improvement in the log density of the validation patches
that takes place between {STOPS[0]} and {STOPS[-1]} sweeps.
The remaining sweeps change the accuracy by {gain[0]:+.1f} points, with a 95%
confidence interval from {gain[1]:+.1f} to {gain[2]:+.1f}. Three seeds can
therefore neither establish a gain nor rule out one of several points.""")
stretches = traces[:, 200:].reshape(len(traces), 8, 25).mean(axis=2)
claim("the chains never stop rising", np.all(np.diff(stretches) > 0))
claim("50 sweeps bring most of the improvement", share > 0.7)
claim("the gain in accuracy is unclear", judge(*gain) == "inconclusive")

# %% [markdown]
# ## Verdict
#
# If convergence means that the chain draws from the posterior, then the claim of convergence within
# 50 sweeps **fails**. Our shortlist does slow the climb, but it is not the whole explanation, since
# {ref}`chains on synthetic data <fast-synthetic>` also fail to converge in 50 sweeps without a
# shortlist. As a practical rule for when to stop, 50 sweeps is reasonable, and that may be all that
# the quotation marks mean. We tested one data set with 200 words, where Larlus and Jurie mostly use
# 1,000.
#
# In the following chapters, it is best to think of the sampler as a randomised search for one good
# state, which is all that a vocabulary or a classifier needs. The variation within a chain reflects
# only the uncertainty within one mode, so we take our error bars from repeated runs with different
# seeds.
#
# ## Summary
#
# - A flat trace does not prove convergence. Run several chains, and compute $\hat R$ and the
#   effective sample size from all of them together.
# - A sampler that moves one patch at a time stays in the local mode that it reaches first. A very
#   low log probability reveals a poor mode, but a slightly higher one need not mean higher
#   accuracy.
# - Fifty sweeps bring most of the improvement in fit, although the chain has not converged.
#
# ## Further reading
#
# {cite:t}`vehtari2021` explain the modern versions of both diagnostics. {cite:t}`murphy2012` covers
# mixing and its diagnosis in chapter 24.
#
# ## Exercises
#
# ```{exercise} Why split the chains? (easy)
# :label: convergence-split
# Four long chains all rise steadily from 0 to 1 along the same straight line. Find $\hat R$, first
# for the whole chains, and then for their halves. A uniform distribution on an interval of length
# $L$ has the variance $L^2/12$.
# ```
#
# ```{solution} convergence-split
# :class: dropdown
# The whole chains have equal means, so $b^2 = 0$ and $\hat R \approx 1$, which wrongly suggests
# convergence. The eight halves have $s^2 = 1/48$, and their means are $1/4$ or $3/4$, so that
# $b^2 = \frac87 \cdot \frac1{16} = \frac1{14}$. Then $\hat R \approx \sqrt{1 + 48/14} \approx 2.1$.
# ```
#
# ```{exercise} A sticky chain (medium)
# :label: convergence-sticky
# At each step, a chain keeps its value with probability 0.9, and otherwise draws a new one
# independently. What is the effective sample size of 1,900 draws?
# ```
#
# ```{solution} convergence-sticky
# :class: dropdown
# Two draws that are $k$ steps apart are identical with probability $0.9^k$, and otherwise
# independent, so $\rho_k = 0.9^k$. This geometric series sums to 9. By {eq}`convergence-ess`, the
# effective sample size is $1900 / (1 + 2 \cdot 9) = 100$.
# ```
