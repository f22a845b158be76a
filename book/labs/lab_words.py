# %% [markdown]
# (lab-words)=
# # Lab: learning the words
#
# The sampler of {ref}`ch-gibbs` learns the vocabulary together with the topics. Each visual word is
# a Gaussian in the space of descriptors, and the word of each patch is hidden. In this lab you
# write the two steps that this adds to LDA's sampler: the update of a word's Gaussian from its
# descriptors, and the draw of each patch's word. You then use them to learn a vocabulary from
# photographs.
#
# Allow about 90 minutes. Download the notebook by the link under the title of the book's page: it
# has no solutions, and it needs no data set. The outputs on the page come from our solution.
#
# ## The Normal-Wishart update
#
# Word $w$ has a mean $\mu_w$ and a covariance $\Sigma_w$ in $D$ dimensions. Their conjugate prior
# is the Normal-Wishart distribution, whose parameters are $\mu_0$, $\kappa$, $\nu$ and $\Psi$:
#
# $$
# \begin{aligned}
# \Sigma_w^{-1} &\sim \operatorname{Wishart}(\nu, \Psi^{-1}), \\
# \mu_w \mid \Sigma_w &\sim \mathcal N(\mu_0, \Sigma_w / \kappa).
# \end{aligned}
# $$ (lab-words-prior)
#
# Suppose that the word now has $n$ descriptors $x_i$, whose mean is $\bar x$. Their *scatter
# matrix* is a sum of outer products, which is not divided by $n$:
#
# $$
# S = \sum_i (x_i - \bar x)(x_i - \bar x)^\top.
# $$
#
# Because the prior is conjugate, the posterior is again a Normal-Wishart distribution. We mark its
# parameters with primes:
#
# $$
# \begin{aligned}
# \kappa' &= \kappa + n, \qquad \nu' = \nu + n, \\
# \mu_0' &= \frac{\kappa \mu_0 + n \bar x}{\kappa + n}, \\
# \Psi' &= \Psi + S \\
#   &\quad + \frac{\kappa n}{\kappa + n} (\bar x - \mu_0)(\bar x - \mu_0)^\top.
# \end{aligned}
# $$ (lab-words-posterior)
#
# The new mean is a weighted average in which the prior counts for $\kappa$ descriptors. The last
# term of $\Psi'$ widens the word when its descriptors lie far from where the prior expected them.
#
# ```{exercise} The update (easy)
# :label: lab-words-update
# Fill in `normal_wishart_update` below. A word can lose all of its patches during sampling, so take
# care of $n = 0$. For a vector `v`, NumPy's `v @ v.T` is a number; `np.outer(v, v)` is the matrix.
# ```

# %%
import numpy as np


def normal_wishart_update(x, mu0, kappa, nu, psi):
    """Return the posterior's (mu0, kappa, nu, psi), in that order.

    x : (n, D) the descriptors of one word; n may be 0
    mu0 : (D,) the prior's mean
    kappa, nu : positive numbers, not always whole
    psi : (D, D) symmetric and positive definite

    With n = 0 the posterior is the prior. Do not change the
    arguments.
    """
    raise NotImplementedError(
        "normal_wishart_update is not written yet"
    )


# %% [markdown]
# ```{solution-start} lab-words-update
# :class: dropdown
# ```


# %%
def normal_wishart_update(x, mu0, kappa, nu, psi):
    n = len(x)
    if n == 0:
        return mu0, kappa, nu, psi
    mean = x.mean(axis=0)
    scatter = (x - mean).T @ (x - mean)
    offset = mean - mu0
    shift = kappa * n / (kappa + n) * np.outer(offset, offset)
    new_mu0 = (kappa * mu0 + n * mean) / (kappa + n)
    return new_mu0, kappa + n, nu + n, psi + scatter + shift


# %% [markdown]
# ```{solution-end}
# ```
#
# The check compares your four results with the exact ones, for several $n$ and $D$.

# %%
from lmvlib.study.labs import check_normal_wishart

check_normal_wishart(normal_wishart_update)

# %% [markdown]
# ## The word step
#
# Now hold the Gaussians fixed, and also each patch's topic $z_i$. There are $W$ words and $T$
# topics, and $n_{wt}$ counts the patches that have word $w$ and topic $t$. Each topic's
# distribution $\phi_t$ over the words has a symmetric Dirichlet prior of parameter $\beta$, and is
# integrated out. The word of patch $i$, given everything else, then has the distribution
#
# $$
# \begin{aligned}
# &p(w_i = w \mid \text{rest}) \\
# &\quad \propto \mathcal N(x_i \mid \mu_w, \Sigma_w)\,
#   \bigl(n^{-i}_{w z_i} + \beta\bigr),
# \end{aligned}
# $$ (lab-words-conditional)
#
# where the mark $-i$ means that patch $i$ is left out of the count. The first factor asks how well
# the word fits the descriptor, as k-means would. The second asks how often the patch's topic uses
# the word, and it is through this factor that the topics shape the vocabulary.
#
# ```{exercise} The word step (medium)
# :label: lab-words-step
# Fill in `word_step` below. For each patch, take it out of the counts, draw its word from
# {eq}`lab-words-conditional`, and put it back. You may visit the patches in any order, or visit $N$
# patches picked at random, and you may use `rng` as you like.
#
# The densities arrive as logarithms, because in many dimensions they are too small for a float, and
# `np.exp(-1000)` is exactly 0. Only the ratios within a patch's row matter, so subtract the row's
# largest entry before you exponentiate it. If `p` holds the weights divided by their sum, then
# `rng.choice(len(p), p=p)` draws the word.
# ```


# %%
def word_step(w, z, log_density, n_wt, beta, rng):
    """Redraw the word of every patch, one patch after another.

    w, z : (N,) integers: each patch's word and topic
    log_density : (N, W) the log density of each patch's descriptor
        under each word's Gaussian; a whole row may lie below -1000
    n_wt : (W, T) integers: the patches by word and topic
    beta : a positive number: the prior on phi
    rng : a numpy.random.Generator

    Change w and n_wt in place, and nothing else. The counts agree
    with w on entry, and must agree with it again on return.
    """
    raise NotImplementedError("word_step is not written yet")


# %% [markdown]
# ```{solution-start} lab-words-step
# :class: dropdown
# ```


# %%
def word_step(w, z, log_density, n_wt, beta, rng):
    # Each row's largest density becomes 1, so no row underflows.
    largest = log_density.max(axis=1, keepdims=True)
    density = np.exp(log_density - largest)
    for i in range(len(w)):
        n_wt[w[i], z[i]] -= 1
        running = (density[i] * (n_wt[:, z[i]] + beta)).cumsum()
        w[i] = running.searchsorted(rng.random() * running[-1])
        n_wt[w[i], z[i]] += 1


# %% [markdown]
# ```{solution-end}
# ```
#
# The check starts your step from exact draws of the posterior of a few tiny problems, and tests
# that the results follow that posterior too, {ref}`as in the first lab <lab-gibbs-check>`. It takes
# a few seconds, and it rejects a correct step at most once in 10,000 runs.

# %%
from lmvlib.study.labs import check_word_step

check_word_step(word_step)

# %% [markdown]
# ## Learn a vocabulary from photographs
#
# We cut tiles from photographs of brick, grass and gravel that come with scikit-image, and describe
# their patches by SIFT. We keep only two principal components, so that we can draw the words. Each
# class has one topic, and every tile is labelled. The topics are therefore known, and your two
# steps are the whole sampler. The first run takes longer, since the library must compile its code.

# %%
from sklearn.decomposition import PCA

from lmvlib import DenseSIFT
from lmvlib.datasets import make_tiles
from lmvlib.study.claims import claim
from lmvlib.study.page import show, subplots

CLASSES = ["brick", "grass", "gravel"]
tiles, labels = make_tiles(CLASSES, n_per_class=4)
bags = DenseSIFT(100, sizes=[24], reference=None).transform(tiles)
X = PCA(2, whiten=True).fit_transform(np.concatenate(bags))
n_patches = [len(bag) for bag in bags]
z = np.repeat(labels, n_patches)

W, BETA, N_SWEEPS = 6, 0.1, 40
PRIOR = np.zeros(2), 0.1, 5.0, 0.5 * np.eye(2)  # mu0, kappa, nu, psi

# %% [markdown]
# Your sweep draws each word's Gaussian from its posterior, following {eq}`lab-words-prior` with the
# updated parameters, and then redraws the words.

# %%
from scipy.stats import invwishart, multivariate_normal


def my_sweep(w, n_wt, rng):
    log_density = np.empty((len(X), W))
    for word in range(W):
        posterior = normal_wishart_update(X[w == word], *PRIOR)
        mu0, kappa, nu, psi = posterior
        covariance = invwishart.rvs(nu, psi, random_state=rng)
        mean = rng.multivariate_normal(mu0, covariance / kappa)
        gaussian = multivariate_normal(mean, covariance)
        log_density[:, word] = gaussian.logpdf(X)
    word_step(w, z, log_density, n_wt, BETA, rng)


# %% [markdown]
# We run it from random words, and run the library's sampler five times in the same way. To score
# both alike, your sweep works on the arrays of one of the library's chains, which then reports the
# log probability of the descriptors, words and topics.

# %%
from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.mixture.full_covariance import NormalWishart
from lmvlib.models.mixture.sampler import Sampler


def new_chain(seed):
    rng = np.random.default_rng(seed)
    w = rng.integers(W, size=len(X))
    sizes = dict(n_words=W, n_topics=3, n_classes=3)
    state = Assignments(
        w, n_patches, z, alpha=0.5, beta=BETA, rng=rng, **sizes
    )
    return Sampler(np.float32(X), state, NormalWishart(*PRIOR), rng)


chain, mine = new_chain(0), []
for _ in range(N_SWEEPS):
    my_sweep(chain.state.w, chain.state.n_wt, chain.rng)
    chain.sample_gaussians()  # only brings the score up to date
    mine.append(chain.log_probability())
traces = np.array([new_chain(s).trace(N_SWEEPS) for s in range(1, 6)])

# %% tags=["hide-input"]
fig, (left, right) = subplots(1, 2, figsize=(7, 3))
[yours] = left.plot(mine, zorder=3)
library = left.plot(traces.T, color="0.7")
left.legend([yours, library[0]], ["yours", "library"])
left.set(xlabel="sweep", ylabel="log p(X, w, z)")
for word in range(W):
    right.plot(*X[chain.state.w == word].T, "os^vDP"[word % 6], ms=2)
right.set(xlabel="first component", ylabel="second component")
show(
    fig,
    """**Your sampler beside the library's.** On the left, a correct
    chain climbs as the library's five chains do. On the right are the
    descriptors, with a colour for each of your words. Unlike the cells
    of k-means, these words can overlap.""",
    alt="Six rising curves, and a cloud of points in several colours.",
)
last, ends = mine[-1], traces[:, -1]
claim(
    "the lab's chain ends near the library's",
    abs(last - ends.mean()) < 0.5 * (ends - traces[:, 0]).mean(),
)

# %% [markdown]
# ## Go further
#
# ```{exercise} In two parts (easy)
# :label: lab-words-parts
# Update the prior with the first 100 rows of `X`, and use the result as the prior for the other
# rows. Compare that with a single update on all of `X`. What does Bayes' rule lead you to expect?
# ```
#
# ```{solution-start} lab-words-parts
# :class: dropdown
# ```
# The likelihood is a product over the descriptors, so it does not matter whether we multiply the
# prior by its factors all at once or in two groups.

# %%
rows = np.float64(X)
first = normal_wishart_update(rows[:100], *PRIOR)
in_parts = normal_wishart_update(rows[100:], *first)
at_once = normal_wishart_update(rows, *PRIOR)
print("They agree:", all(map(np.allclose, in_parts, at_once)))

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Where did the denominator go? (medium)
# :label: lab-words-denominator
# In LDA's topic step, the factor $n_{wt} + \beta$ is divided by $n_t + W\beta$, where $n_t$ counts
# all patches with topic $t$. Why may {eq}`lab-words-conditional` leave that denominator out? What
# does the word step become when $\beta$ is very large?
# ```
#
# ```{solution} lab-words-denominator
# :class: dropdown
# The topic step compares different topics, whose totals $n_t$ differ. The word step compares words
# within the one topic $z_i$, so the denominator is the same for every choice and cancels when we
# normalise. When $\beta$ is far larger than the counts, the second factor is also the same for
# every word. The topics then have no influence, and we are sampling a Gaussian mixture with equal
# weights.
# ```
