# %% [markdown]
# (ch-lda)=
# # LDA and collapsed Gibbs sampling
#
# After {ref}`the last chapter <ch-bof>`, an image is a list of word counts. A photograph of a
# beach holds some sand, some sea and some sky. Each of these brings its own typical words, and
# the next beach mixes the same three in other amounts. Given only the counts of many images,
# can we find such ingredients, and say how much of each an image holds?

# %% tags=["hide-input"]
import numpy as np
from numpy.testing import assert_allclose
from skimage.transform import resize

from lmvlib import (
    DenseSIFT,
    GibbsLDA,
    KMeansVocabulary,
    plot,
    read_image,
)
from lmvlib.datasets import load_scenes, make_tiles
from lmvlib.study import records
from lmvlib.study.bags import mean_patches
from lmvlib.study.claims import claim
from lmvlib.study.page import play, show, subplots
from lmvlib.study.photos import offer_photo
from lmvlib.study.plots import draw_graph, draw_image
from lmvlib.study.settings import LDA, PLAIN_SAMPLER, SIFT


def first_topics(data, n_words, step):
    """Words and four topics of every `step`-th scene, with no labels."""
    paths = load_scenes().paths[::step]
    sift = DenseSIFT(**SIFT)
    sift.set_params(n_patches=300, sizes=(16, 24, 32), reference=None)
    bags = sift.transform(paths)
    words = KMeansVocabulary(n_words, random_state=0).fit(bags)
    counts = words.transform(bags)
    lda = GibbsLDA(4, random_state=0, **LDA | {"n_sweeps": 200})
    richest = np.argsort(-lda.fit(counts).theta_.T)[:, :20]
    small = np.array([resize(read_image(p), (48, 48)) for p in paths])
    w, every = words.assign(bags), np.arange(n_words)
    return {
        "centers": words.centers_.astype(float).round(3),
        "patches": mean_patches(paths, sift, w, every, side=16),
        "phi": lda.phi_.round(4),
        "means": np.rint(255 * small[richest].mean(1)).astype(int),
        "files": [
            "/".join([data, *paths[m].parts[-2:]])
            for m in richest[:, 0]
        ],
        "n_counted": counts.sum(),
        "brightness": small.mean(dtype=float),
    }


[scenes] = records.run(
    "first_topics",
    first_topics,
    [dict(data="scenes", n_words=64, step=10)],
    check=dict(data="scenes", n_words=4, step=150),
    tolerance={"n_counted": 0, "brightness": 0.001},
).itertuples()

fig, (top, bottom) = subplots(
    2, 4, figsize=(7, 3), height_ratios=(2, 1)
)
upright = []
for t, (above, below) in enumerate(zip(top, bottom)):
    mean = (scenes.means[t] - np.min(scenes.means)) / np.ptp(
        scenes.means
    )
    offer_photo(draw_image(above, mean, f"topic {t}"), scenes.files[t])
    likeliest = np.argsort(scenes.phi[t])[:-9:-1]
    patches = np.take(scenes.patches, likeliest, axis=0)
    plot.patches(patches.reshape(2, 4, 16, 16), ax=below)
    below.set_axis_off()
    upright.append(
        np.diff(patches).std() / np.diff(patches, 1, 1).std()
    )
claim(
    "one topic has horizontal edges, and another vertical ones",
    min(upright) < 0.5 and max(upright) > 1.5,
)
show(
    fig,
    """**Four ingredients of scenes, found with no labels.** Below: each
    one's eight likeliest words, as mean patches. One has the horizontal edges
    of a horizon, and another the vertical ones of a wall. Above: the mean of the 20
    images that hold most of it or, if photographs are shown, the first of
    them.""",
    alt="Four grey pictures, each above eight small patches.",
    photo=True,
)

# %% [markdown]
# **We can, because the words of one ingredient occur together.** The model is *latent Dirichlet
# allocation* (LDA), introduced for text by {cite:t}`blei2003`. It calls the ingredients *topics*;
# *latent* means that they are never observed. Both of our papers extend it. This chapter derives
# the sampler of {cite:t}`griffiths2004`, which Larlus and Jurie state as their equation 2.
#
# ## A problem whose answer we know
#
# We borrow Griffiths and Steyvers's toy problem too. There are 25 words, drawn as the squares
# of a $5 \times 5$ grid, and 10 topics, each of which uses the five words of one row or one
# column equally often. Each image mixes the topics in random proportions.

# %%
rows = np.repeat(np.eye(5), 5, axis=1)
columns = np.tile(np.eye(5), 5)
bars = np.vstack([rows, columns]) / 5  # (topics, words)

rng = np.random.default_rng(0)
mixtures = rng.dirichlet([0.5] * 10, size=300)  # (images, topics)
counts = rng.multinomial(100, mixtures @ bars)  # (images, words)


# %% tags=["hide-input"]
def draw_grids(ax, vectors, label, top=0.2):
    """Draw 25-vectors as a row of 5 x 5 pictures."""
    for k, vector in enumerate(vectors):
        box = (6 * k, 6 * k + 5, 0, 5)
        grid = vector.reshape(5, 5)
        ax.imshow(grid, extent=box, cmap="Blues", vmin=0, vmax=top)
    ax.set(xlim=(-0.5, 59.5), xticks=[], yticks=[], frame_on=False)
    ax.set_ylabel(label, rotation=0, ha="right", va="center")


fig, axes = subplots(2, 1, figsize=(7, 1.5))
draw_grids(axes[0], bars, "the topics")
draw_grids(axes[1], counts[:10], "ten images", top=15)
show(
    fig,
    """**The bars.** A square is a word, and darker means more probable
    (top) or more often counted (bottom). We are given 300 images like
    those in the bottom row, of 100 patches each, and must find the top
    row.""",
    alt="Ten grids with one bar each, above ten noisy grids.",
)

# %% [markdown]
# ## The model
#
# There are $M$ images, $T$ topics and $W$ words. Patch $i$ lies in image $m_i$ and has the
# observed word $w_i$. LDA is a *generative model*: a story of how the data might have been
# drawn at random.
#
# 1. For each topic $t$, draw a distribution over the words,
#    $\phi_t \sim \operatorname{Dir}(\beta)$.
# 2. For each image $m$, draw a distribution over the topics,
#    $\theta_m \sim \operatorname{Dir}(\alpha)$.
# 3. For each patch $i$, draw a topic $z_i$ from $\theta_{m_i}$, and then a word $w_i$ from
#    $\phi_{z_i}$.
#
# $\operatorname{Dir}$ is the Dirichlet distribution, a distribution over distributions, which
# the next section defines. In the code above, `bars` is $\phi$ and `mixtures` is $\theta$. It
# does step 3 in one draw: summing over the topic, a patch of image $m$ has word $w$ with
# probability $\sum_t \theta_{mt} \phi_{tw}$, which is `mixtures @ bars`.
#
# Topics are shared by all images, and their proportions belong to one image. Each *patch* picks
# a topic, which is what lets an image hold several. The positive numbers $\alpha$ and $\beta$ are
# not learnt: Larlus and Jurie fix them, without giving their values.

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(6, 1.7))
names = [r"\alpha", r"\theta_m", "z_i", "w_i", r"\phi_t", r"\beta"]
nodes = {n: (x, 0) for n, x in zip(names, (0, 1.1, 2.2, 3.2, 4.7, 5.8))}
arrows = (0, 1), (1, 2), (2, 3), (4, 3), (5, 4)
plates = {
    "patches": (1.7, -0.58, 3.7, 0.45),
    "$M$ images": (0.6, -0.88, 3.85, 0.6),
    "$T$ topics": (4.2, -0.58, 5.2, 0.45),
}
draw_graph(ax, nodes, np.take(names, arrows), ["w_i"], plates)
show(
    fig,
    """**LDA as a graph.** An arrow means "is drawn given", and a box
    repeats its contents. Only the shaded words are observed.""",
    alt="Alpha to theta to z to w, and beta to phi to w, in boxes.",
)

# %% [markdown]
# Fitting runs the story backwards: we want the *posterior*, the distribution of the hidden
# quantities given the words.
#
# **Table.** The four counts in which everything will be expressed.
#
# | count | the number of patches |
# |---|---|
# | $n_{wt}$ | with word $w$ and topic $t$, in any image |
# | $n_{mt}$ | with topic $t$ in image $m$ |
# | $n_t$ | with topic $t$, in any image |
# | $n_m$ | in image $m$ |
#
# ## The Dirichlet distribution
#
# A distribution over $K$ outcomes is a vector $\theta$ of $K$ non-negative numbers that sum to
# one. The set of these vectors is the *simplex*; for $K = 3$ it is a triangle. The Dirichlet
# distribution with positive parameters $a = (a_1, \dots, a_K)$ has, on the simplex, the density
#
# $$
# \operatorname{Dir}(\theta \mid a) = \frac{1}{B(a)} \prod_{k=1}^K \theta_k^{a_k - 1}.
# $$ (lda-dirichlet)
#
# The constant $B(a)$ makes it integrate to one. Its value is a classical integral, the only one
# that we take on trust:
#
# $$
# \begin{aligned}
# B(a) &= \int \prod_k \theta_k^{a_k - 1} \, d\theta \\
# &= \frac{\prod_k \Gamma(a_k)}{\Gamma\big(\sum_k a_k\big)}.
# \end{aligned}
# $$ (lda-normaliser)
#
# Of the gamma function we need just one fact, $\Gamma(x + 1) = x \, \Gamma(x)$. Let $e_k$ be
# the vector with a one in place $k$ and zeros elsewhere. Adding it to $a$ raises the argument
# of one gamma function in the numerator by one, and that of the denominator too, so
#
# $$ \frac{B(a + e_k)}{B(a)} = \frac{a_k}{\sum_j a_j}. $$ (lda-ratio)
#
# This ratio will do all the work in the chapter. For a start it is the mean of $\theta_k$,
# since multiplying the density by $\theta_k$ raises one exponent by one, and the integral
# becomes $B(a + e_k) / B(a)$.
#
# When all the parameters equal one number $\alpha$, the Dirichlet is called *symmetric*, and we
# write $\operatorname{Dir}(\alpha)$ and $B(\alpha)$. Its mean is the uniform distribution, and
# $\alpha$ sets how far from uniform a typical draw is.


# %% tags=["hide-input"]
def draw_dirichlet(a):
    draws = np.random.default_rng(0).dirichlet(np.ones(3) * a, 400)
    corners = np.array([[0, 0], [1, 0], [0.5, 0.866]])
    fig, (left, right) = subplots(1, 2, figsize=(7, 2.6))
    left.fill(*corners.T, fill=False, color="0.5")
    left.scatter(*(draws @ corners).T, s=5, alpha=0.5)
    left.set(aspect="equal", ylim=(-0.2, 1.06))
    left.set_axis_off()
    for k, at in enumerate(1.22 * corners - [0.11, 0.1]):
        name, below = rf"$\theta_{k + 1}$", draws[:12, :k].sum(axis=1)
        left.text(*at, name, ha="center", va="center")
        right.bar(range(1, 13), draws[:12, k], bottom=below, label=name)
    right.set(xlabel="draw", ylabel="share", xticks=range(1, 13))
    right.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return fig


play(
    draw_dirichlet,
    [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 100, (9, 3, 1)],
    "α =",
    """**Draws from a Dirichlet.** At a corner, the named entry is 1.
    The bars are the first 12 dots: think of each as one image's mixture
    of three topics. An α below 1 favours *sparse* vectors, with most
    entries near zero. Raise it, and the images grow alike. The last
    step has unequal parameters, which move the mean off centre.""",
    alt="A triangle of dots and twelve stacked bars, which grow even.",
)

# %% [markdown]
# ### Conjugacy
#
# Draw $\theta \sim \operatorname{Dir}(a)$, and then a sequence $z = (z_1, \dots, z_N)$ of
# outcomes from $\theta$, independently. Each contributes a factor $\theta_{z_i}$, so if outcome
# $k$ occurs $n_k$ times,
#
# $$ p(z \mid \theta) = \prod_k \theta_k^{n_k}. $$ (lda-likelihood)
#
# This is the multinomial likelihood, without its coefficient because $z$ is one particular
# sequence. It has the same form as {eq}`lda-dirichlet`, so multiplying the two merely adds the
# exponents:
#
# $$
# p(z, \theta) = \frac{1}{B(a)} \prod_k \theta_k^{a_k + n_k - 1}.
# $$ (lda-product)
#
# Three results follow. First, integrate over $\theta$. By {eq}`lda-normaliser` with $a + n$ in
# place of $a$, the probability of the sequence is
#
# $$ p(z) = \frac{B(a + n)}{B(a)}, $$ (lda-evidence)
#
# the *Dirichlet-multinomial* distribution. Second, divide {eq}`lda-product` by
# {eq}`lda-evidence` to get the posterior:
#
# $$ p(\theta \mid z) = \operatorname{Dir}(\theta \mid a + n). $$ (lda-posterior)
#
# It is a Dirichlet again, which is what it means for the prior to be *conjugate* to the
# likelihood. Learning is adding counts, and the $a_k$ act as counts seen beforehand. In the
# figure, the counts (8, 2, 0) turn $\alpha = 1$ into the slider's last step. Third, the
# probability that the next outcome is $k$ is the posterior mean of $\theta_k$, which by
# {eq}`lda-ratio` is
#
# $$ p(z_{N+1} = k \mid z) = \frac{n_k + a_k}{N + \sum_j a_j}. $$ (lda-predictive)
#
# Once $\theta$ is integrated out, the draws are no longer independent: the more often an
# outcome has occurred, the likelier it is to occur again. We can check {eq}`lda-evidence` by
# doing the integral the slow way, as an average over random $\theta$.

# %%
from scipy.special import gammaln


def log_B(a):
    """log B of each row."""
    return gammaln(a).sum(axis=-1) - gammaln(a.sum(axis=-1))


a, n = np.array([0.5, 1.0, 2.0]), np.array([2, 0, 3])
average = np.prod(rng.dirichlet(a, 200_000) ** n, axis=1).mean()
assert_allclose(average, np.exp(log_B(a + n) - log_B(a)), rtol=0.02)

# %% [markdown]
# ## Collapsing the model
#
# Inside $p(\cdot)$, let $w$ and $z$ stand for the words and topics of all patches; as an index,
# $w$ still runs over the vocabulary. The joint probability of everything has one factor for each
# draw in the story:
#
# $$
# \begin{aligned}
# p(w, z, \theta, \phi) = {} & \prod_t \operatorname{Dir}(\phi_t \mid \beta) \\
# & \times \prod_m \operatorname{Dir}(\theta_m \mid \alpha) \\
# & \times \prod_i \theta_{m_i z_i} \, \phi_{z_i w_i}.
# \end{aligned}
# $$ (lda-full)
#
# In the last product, $\theta_{mt}$ occurs once for each patch of image $m$ with topic $t$, and
# $\phi_{tw}$ once for each patch with topic $t$ and word $w$. Collect equal factors, and put
# each beside its prior:
#
# $$
# \begin{aligned}
# &p(w, z, \theta, \phi) \\
# &\quad = \prod_t \Big[ \operatorname{Dir}(\phi_t \mid \beta) \prod_w \phi_{tw}^{n_{wt}} \Big] \\
# &\quad \times \prod_m \Big[ \operatorname{Dir}(\theta_m \mid \alpha)
# \prod_t \theta_{mt}^{n_{mt}} \Big].
# \end{aligned}
# $$ (lda-grouped)
#
# Each vector $\phi_t$ or $\theta_m$ appears in exactly one bracket, so the integral over all of
# them is the product of the brackets' integrals. Each bracket is an instance of
# {eq}`lda-product`, and integrates to {eq}`lda-evidence`:
#
# $$
# \begin{aligned}
# p(w, z) = {} & \prod_{t=1}^T \frac{B(n_{\cdot t} + \beta)}{B(\beta)} \\
# & \times \prod_{m=1}^M \frac{B(n_{m \cdot} + \alpha)}{B(\alpha)}.
# \end{aligned}
# $$ (lda-collapsed)
#
# Here $n_{\cdot t}$ is the vector of topic $t$'s $W$ word counts, and $n_{m \cdot}$ that of
# image $m$'s $T$ topic counts; $\beta$ or $\alpha$ is added to every entry. Integrating parameters
# out like this is called *collapsing*.
# Only the topics $z$ are left unknown, and nothing is lost: given $z$, {eq}`lda-posterior`
# returns the parameters, whose posterior means are
#
# $$
# \begin{aligned}
# \hat\phi_{tw} &= \frac{n_{wt} + \beta}{n_t + W \beta}, \\
# \hat\theta_{mt} &= \frac{n_{mt} + \alpha}{n_m + T \alpha}.
# \end{aligned}
# $$ (lda-estimates)
#
# Here is {eq}`lda-collapsed` for a tiny collection: two images, five patches and two topics. The
# vocabulary has six words, of which three occur.

# %%
m = np.array([0, 0, 0, 1, 1])  # each patch's image
w = np.array([0, 0, 1, 1, 2])  # each patch's word
M, W, T = 2, 6, 2
alpha, beta = 0.6, 0.25


def count(z):
    n_wt, n_mt = np.zeros((W, T)), np.zeros((M, T))
    np.add.at(n_wt, (w, z), 1)
    np.add.at(n_mt, (m, z), 1)
    return n_wt, n_mt


def log_joint(z, alpha=alpha, beta=beta):
    n_wt, n_mt = count(z)
    topics = log_B(n_wt.T + beta) - log_B(np.full(W, beta))
    images = log_B(n_mt + alpha) - log_B(np.full(T, alpha))
    return topics.sum() + images.sum()


# %% [markdown]
# The posterior is $p(z \mid w) = p(w, z) / \sum_{z'} p(w, z')$. With $N$ patches the sum has
# $T^N$ terms: 32 here, but $10^{30000}$ for the bars. We can evaluate the posterior up to a
# constant, and cannot normalise it. So we shall draw samples from it instead.
#
# ## One patch's topic
#
# What we *can* normalise is the distribution of a single $z_i$ given all the other topics,
# $z_{-i}$, because it has only $T$ values. By the definition of conditional probability,
#
# $$
# p(z_i = t \mid z_{-i}, w) = \frac{p(w, z_{-i}, z_i = t)}{p(w, z_{-i})}.
# $$
#
# The denominator does not depend on $t$, so up to a constant we may replace it by anything else
# that does not. A convenient choice is $p(w_{-i}, z_{-i})$, the joint probability of the
# collection with patch $i$ taken out, its word as well as its topic:
#
# $$
# \begin{aligned}
# &p(z_i = t \mid z_{-i}, w) \\
# &\quad \propto \frac{p(w, z_{-i}, z_i = t)}{p(w_{-i}, z_{-i})}.
# \end{aligned}
# $$ (lda-quotient)
#
# Both numerator and denominator are given by {eq}`lda-collapsed`, which holds for any collection.
# Write $n^{-i}$ for counts that leave out patch $i$, and $m$ for its image. Putting the patch back
# with topic $t$ changes two counts.
# It adds one to entry $w_i$ of $n^{-i}_{\cdot t}$, and one to entry $t$ of
# $n^{-i}_{m \cdot}$. The factors of all other topics and images cancel, as do $B(\alpha)$ and
# $B(\beta)$, which leaves
#
# $$
# \begin{aligned}
# &\frac{B(n^{-i}_{\cdot t} + \beta + e_{w_i})}{B(n^{-i}_{\cdot t} + \beta)} \\
# &\quad \times \frac{B(n^{-i}_{m \cdot} + \alpha + e_t)}{B(n^{-i}_{m \cdot} + \alpha)}.
# \end{aligned}
# $$
#
# Each is the ratio {eq}`lda-ratio`: one entry of the vector over the sum of its entries. The
# first vector has $W$ entries and the second $T$, so
#
# $$
# \begin{aligned}
# &p(z_i = t \mid z_{-i}, w) \\
# &\quad \propto \frac{n^{-i}_{w_i t} + \beta}{n^{-i}_t + W \beta} \cdot
# \frac{n^{-i}_{m t} + \alpha}{n^{-i}_m + T \alpha}.
# \end{aligned}
# $$ (lda-conditional)
#
# This is equation 2 of {cite:t}`larlus2009`. They call the topic $j$ and the image $I$, and
# write the four counts as $n^{w_i}_{-i,j}$, $n^{(\cdot)}_{-i,j}$, $n^I_{-i,j}$ and
# $n^I_{-i,\cdot}$.
#
# Compare it with {eq}`lda-estimates`: it is $\hat\phi_{t w_i} \hat\theta_{mt}$, estimated from
# all the other patches. The first factor asks how much topic $t$ likes this word, and the
# second how much this image likes topic $t$. The first pulls the occurrences of a word into one
# topic, and the second pulls the patches of an image into one topic. They cannot both have
# their way, and the compromise is that words which occur together share a topic. The second
# denominator is the same for every $t$ and can be dropped. The first is not, and must stay:
# without it, a topic would attract patches merely by being large.
#
# ## Gibbs sampling
#
# A *Gibbs sampler* starts from any $z$, and redraws each $z_i$ in turn from its conditional
# distribution, here {eq}`lda-conditional`. One pass over the patches is a *sweep*. The counts
# are kept up to date as it goes, so a patch costs only $T$ operations.


# %%
def gibbs(n_sweeps, rng):
    """Yield z after each sweep."""
    z = rng.integers(T, size=len(w))
    n_wt, n_mt = count(z)
    n_t = n_wt.sum(axis=0)
    for _ in range(n_sweeps):
        for i in range(len(w)):
            for n in (n_wt[w[i]], n_mt[m[i]], n_t):
                n[z[i]] -= 1  # take patch i out
            p = (n_wt[w[i]] + beta) / (n_t + W * beta)
            p *= n_mt[m[i]] + alpha
            z[i] = p.cumsum().searchsorted(rng.random() * p.sum())
            for n in (n_wt[w[i]], n_mt[m[i]], n_t):
                n[z[i]] += 1  # put it back
        yield z.copy()


# %% [markdown]
# ### Why it works
#
# The successive values of $z$ form a *Markov chain*: each depends only on the one before. Write
# $\pi(z) = p(z \mid w)$ for the posterior. Two facts make the chain draw from $\pi$.
#
# **A step preserves the posterior.** Suppose that $z$ is distributed as $\pi$, and we redraw
# $z_i$. To arrive at $(z_i', z_{-i})$, the chain must have been at $(z_i, z_{-i})$ for some
# $z_i$, and have drawn $z_i'$. The probability of that is
#
# $$
# \begin{aligned}
# &\sum_{z_i} \pi(z_i, z_{-i}) \, \pi(z_i' \mid z_{-i}) \\
# &\quad = \pi(z_{-i}) \, \pi(z_i' \mid z_{-i}) \\
# &\quad = \pi(z_i', z_{-i}).
# \end{aligned}
# $$ (lda-invariance)
#
# So the new state is distributed as $\pi$ too. What holds for one step holds for a sweep of
# them: $\pi$ is *invariant*. The patches may be visited in any order that does not depend on $z$,
# and the library uses that freedom {ref}`for speed <ch-fast>`.
#
# **The chain forgets its start.** Because $\alpha$ and $\beta$ are positive,
# {eq}`lda-conditional` is never zero, and one sweep can lead from any $z$ to any $z'$.
#
# ```{admonition} Optional: why that is enough
# :class: dropdown
# There are finitely many states, so for some $\delta > 0$ the probability $P(z, z')$ of each move
# is at least $\delta \, \pi(z')$. We can therefore split it into two non-negative parts,
#
# $$
# \begin{aligned}
# P(z, z') = {} & \delta \, \pi(z') \\
# & + (1 - \delta) \, R(z, z'),
# \end{aligned}
# $$ (lda-split)
#
# where each row of the remainder $R$ sums to one, as those of $P$ do. In words: with
# probability $\delta$ a sweep draws afresh from $\pi$, and otherwise it moves by $R$. With
# $\pi$ as a row vector, invariance says that $\pi = \pi P = \delta \pi + (1 - \delta) \, \pi
# R$, so $\pi R = \pi$. From the first fresh draw onwards the state is distributed as $\pi$, and
# the chance that none has occurred in $k$ sweeps is $(1 - \delta)^k$, which tends to zero. On real
# data $\delta$ is astronomically small.
# ```
#
# That guarantees the limit, and says nothing useful about the speed.
# In practice we discard the early sweeps, the *burn-in*, remember that
# successive states are correlated, and compare chains from several starts.
#
# ### A check against the exact posterior
#
# A wrong sampler still produces plausible topics, so looking at topics is no test. On the tiny
# collection we can list all 32 assignments, compute the posterior from {eq}`lda-collapsed`, and
# compare it with how often a chain visits each.

# %%
from itertools import product

states = np.array(list(product(range(T), repeat=len(w))))
log_p = np.array([log_joint(z) for z in states])
exact = np.exp(log_p) / np.exp(log_p).sum()


def distance(p, q):
    """Total variation: the share of probability that is misplaced."""
    return np.abs(p - q).sum() / 2


# Read in binary, z is its own row number in `states`.
visited = np.array(list(gibbs(15_000, rng))) @ [16, 8, 4, 2, 1]
plain = np.bincount(visited, minlength=32) / len(visited)
claim("the chain finds the posterior", distance(plain, exact) < 0.05)

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(7, 2.7))
names = ["".join(map(str, z)) for z in states]
ax.bar(names, exact, color="0.82", label="exact posterior")
ax.plot(plain, "o", ms=4, label="plain sampler")
ax.tick_params("x", rotation=90, labelsize=9)
ax.set(xlabel="the topics of the five patches", ylabel="probability")
ax.legend(loc="upper center")
show(
    fig,
    """**The sampler finds the exact posterior,** with less than 5% of
    the probability misplaced. The plot is its own mirror image, for a
    reason that we come to below.""",
    alt="A bar chart, with a dot near the top of each bar.",
)

# %% [markdown]
# The library's `GibbsLDA` takes the counts of each image's words, and samples with a compiled
# kernel. It does not return $z$, so we check the $\log p(w, z)$ that it records after each sweep.
# Each value must be that of one of our assignments, and must occur with the total posterior
# probability of the assignments that share it. We call the distinct values *levels*.

# %%
tiny = [[2, 1, 0, 0, 0, 0], [0, 1, 1, 0, 0, 0]]  # the five patches
levels, level = np.unique(log_p.round(8), return_inverse=True)


def library(X, y=None):
    """How often the library's chain is at each of the levels."""
    options = {"alpha": alpha, "beta": beta, "random_state": 0}
    options |= PLAIN_SAMPLER
    lda = GibbsLDA(T, n_sweeps=10_000, **options).fit(X, y)
    gaps = np.abs(lda.log_probability_[:, None] - levels)
    assert gaps.min(axis=1).max() < 1e-4
    visits = np.bincount(gaps.argmin(axis=1), minlength=len(levels))
    return visits / visits.sum()


fast, expected = library(tiny), np.bincount(level, weights=exact)
claim("GibbsLDA finds the posterior", distance(fast, expected) < 0.05)

# %% [markdown]
# The unit tests compare the assignments themselves, also with labels and more topics.
# {ref}`An exercise <lda-broken>` asks whether such a check catches a real mistake.
#
# ## Recovering the bars
#
# The bars are too many to enumerate. `GibbsLDA` reports {eq}`lda-estimates` for its last state
# as `phi_` and `theta_`. We run five chains from different random starts. `PLAIN_SAMPLER` asks
# for those: by default the library starts from {ref}`a quick fit by EM <lib-lda>`, which saves
# sweeps.

# %%
from scipy.optimize import linear_sum_assignment


def fit(seed, n_sweeps=200, X=counts, y=None):
    options = {"alpha": 0.5, "beta": 0.1, "random_state": seed}
    options |= PLAIN_SAMPLER
    return GibbsLDA(10, n_sweeps=n_sweeps, **options).fit(X, y)


def match(phi):
    """The order of phi's rows that fits the bars best."""
    return linear_sum_assignment(bars @ phi.T, maximize=True)[1]


def error(phi):
    """The largest distance of a topic from its bar."""
    return max(distance(p, q) for p, q in zip(phi, bars))


chains = [fit(seed) for seed in range(5)]
best = max(chains, key=lambda c: c.log_probability_[-50:].mean())
order = match(best.phi_)
claim("the best chain finds every bar", error(best.phi_[order]) < 0.15)

# %% tags=["hide-input"]
fig, axes = subplots(5, figsize=(7, 5.2), height_ratios=[1] * 4 + [3.4])
for ax, n in zip(axes, (1, 10, 30, 200)):
    phi = fit(best.random_state, n).phi_
    draw_grids(ax, phi[match(phi)], f"sweep {n}")
for chain in chains:
    axes[4].plot(chain.log_probability_ / counts.sum(), lw=1)
axes[4].set(xlabel="sweep", ylabel=r"$\log p(w, z)$ per patch")
show(
    fig,
    """**The bars emerge.** Above: the topics of the most probable
    chain, arranged in the true order. In the end each has less than
    15% of its probability misplaced. Below: all five chains climb, and
    then fluctuate, as a sampler should. A chain that levelled off
    below the others would be stuck in a poorer explanation.""",
    alt="Rows of grids that sharpen into bars, and five rising curves.",
)

# %% [markdown]
# ## Label switching
#
# Why did we need `match`? Renumbering the topics only reorders the factors of
# {eq}`lda-collapsed`, so it leaves the probability unchanged. Every explanation of the data
# comes in $T!$ equally probable copies. This is *label switching*, and it is the mirror
# symmetry of the 32 assignments above, where swapping the two topics turns 00011 into 11100.
#
# It follows that the exact posterior mean of $\phi_t$ is the same for every $t$, a blur of all
# the topics. The tiny chain hops between the copies. On real data a chain settles in one and
# stays, which is why {eq}`lda-estimates` is useful. But chains settle in different copies, so
# match their topics before averaging them. Questions that do not mention a topic's
# number are safe, such as whether two patches share one. Here are both kinds of question for the
# tiny collection, with its patches numbered from 0.

# %%
print("p(z_0 = 0)   =", (exact @ (states[:, 0] == 0)).round(2))
same = exact @ (states == states[:, :1])  # each patch against patch 0
for j in (1, 4):
    print(f"p(z_0 = z_{j}) =", same[j].round(2))
claim("patch 0 goes with 1, and not 4", same[1] > 0.8, same[4] < 0.5)

# %% [markdown]
# Patch 0 is equally likely to have either topic. Yet it very probably shares a topic with patch
# 1, which has the same word and image, and probably not with patch 4, which has neither.
#
# ## Labelled images
#
# To classify images, we would like topic $t$ to *mean* class $t$. Larlus and Jurie report that
# topics found without labels rarely coincide with the classes, except in very simple cases. They
# remedy this by treating the topics of some training images as known (their sections 2.2 and
# 5.3.1). All the patches of a labelled image get its class's topic.
#
# No new derivation is needed. The known $z_i$ are now observations, and the conditional of any
# other $z_i$, which was given all the rest anyway, is still {eq}`lda-conditional`. The labelled
# patches keep their topics, and stay in the counts.
#
# The paper does not say what a label means when there are more topics than classes. We let each
# class own several topics, and a label says that $z_i$ is one of them: set {eq}`lda-conditional` to
# zero for the others, and renormalise. With $C$ classes, topic $t$ belongs to class $t \bmod C$.
#
# Enumeration checks the use of labels too: give the second tiny image class 1, and strike out the
# assignments that disagree. In the library, $-1$ means no label. It counts the classes from the
# labels that it sees, so we add an image of class 0, with no patches.

# %%
restricted = exact * np.all(states[:, m == 1] == 1, axis=1)
expected = np.bincount(level, weights=restricted / restricted.sum())
sampled = library([*tiny, [0] * W], y=[-1, 1, 0])
claim(
    "the label changes the posterior, and the chain follows",
    distance(sampled, expected) < 0.05 < distance(fast, expected),
)

# %% [markdown]
# Labels also break the symmetry between the topics. We add three labelled images of each pure
# bar to the 300 unlabelled ones, and this time do no matching.

# %%
classes = np.repeat(np.arange(10), 3)
X = np.vstack([counts, rng.multinomial(100, bars[classes])])
y = np.concatenate([np.full(300, -1), classes])

guided = [fit(seed, 120, X, y) for seed in range(5)]
free, fixed = (
    np.mean([c.phi_ for c in fits], axis=0) for fits in (chains, guided)
)
claim("labels align the chains", error(fixed) < 0.15, error(free) > 0.5)

# %% tags=["hide-input"]
fig, axes = subplots(4, 1, figsize=(7, 2.8))
draw_grids(axes[0], chains[0].phi_, "one chain")
draw_grids(axes[1], chains[1].phi_, "another")
draw_grids(axes[2], free, "mean of five")
draw_grids(axes[3], fixed, "mean of five,\nwith labels")
show(
    fig,
    """**Label switching, and its cure.** Without labels, chains find
    the bars in different orders, and their mean is meaningless. With
    labels, each bar has its own place.""",
    alt="Two rows of shuffled bars, a blurred row, and an ordered row.",
)

# %% [markdown]
# ## A new image
#
# For a new image we want $\theta$. Strictly, we should add its patches to the collection and
# sample everything again. But one image barely changes counts gathered from hundreds, so we
# freeze the first factor of {eq}`lda-conditional` at its estimate $\hat\phi$, and sample only
# the new image's topics:
#
# $$
# \begin{aligned}
# &p(z_i = t \mid z_{-i}, w, \hat\phi) \\
# &\quad \propto \hat\phi_{t w_i} \, \big(n^{-i}_{mt} + \alpha\big).
# \end{aligned}
# $$ (lda-fold-in)
#
# This is called *folding in*. It is an exact Gibbs sampler for the model in which
# $\phi = \hat\phi$ is known. The result for one image does not depend on any other new image,
# and the fixed $\hat\phi$ prevents label switching, so we may average $\hat\theta$ over sweeps.
# `transform` averages over the second half of them.

# %%
truth = rng.dirichlet([0.5] * 10, size=50)
new = rng.multinomial(100, truth @ bars)
theta = best.transform(new)[:, order]

missed, guessing = abs(theta - truth).mean(), abs(0.1 - truth).mean()
claim("folding in halves a guess's error", missed < guessing / 2)

# %% [markdown]
# On these 50 unseen images, the error is less than half that of guessing the prior mean. Some must
# remain: 100 patches are a small sample.
#
# After a fit with labels and one topic for each class, `predict` returns the class with the
# largest proportion. Larlus and Jurie call this rule TOPIC-BAYES.
#
# ## Optional: topics patch by patch
#
# Does each patch get the right topic? To know the answer, we paste pairs of the textures brick,
# grass and gravel side by side, in random widths, to make 40 collages.

# %%
tiles, texture = make_tiles(n_per_class=20, size=160)
pairs, cuts = rng.integers(60, size=(40, 2)), rng.integers(30, 130, 40)
collages = [
    np.hstack([tiles[left][:, :cut], tiles[right][:, cut:]])
    for (left, right), cut in zip(pairs, cuts)
]

# %% [markdown]
# We count k-means words as in the last chapter. Nothing obliges three unlabelled topics to be the
# three textures: the model might as well spend two on brick, and lump grass with gravel. So we
# follow Larlus and Jurie, and add two labelled tiles of each texture. LDA sees no positions. To
# show what it found, we colour each patch by the topic with the largest
# $\hat\phi_{t w_i} \hat\theta_{mt}$.

# %%
sift = DenseSIFT(400, sizes=[24], reference=None)
bags = sift.transform(collages + tiles[::10])  # two of each texture
labels = [None] * 40 + list(texture[::10])

vocabulary = KMeansVocabulary(100, random_state=0).fit(bags)
lda = GibbsLDA(3, random_state=0, **LDA | {"n_sweeps": 200})
lda.fit(vocabulary.transform(bags), labels)

words = vocabulary.assign(bags[:40])
topics = np.array(
    [(lda.phi_.T[w] * p).argmax(1) for w, p in zip(words, lda.theta_)]
)

# %% tags=["hide-input"]
u, v, _ = sift.frames((160, 160)).T
actual = np.where(u < cuts[:, None], *texture[pairs].T[..., None])
mixed = np.flatnonzero(np.diff(texture[pairs]))[:5]
fig, axes = subplots(2, 5, figsize=(7, 2.9))
for (above, below), k in zip(axes.T, mixed):
    draw_image(above, collages[k])
    draw_image(below, 0.7 + 0.3 * collages[k])
    colours = [f"C{t}" for t in topics[k]]
    below.scatter(u, v, c=colours, s=9, marker="s", lw=0)
    below.axvline(cuts[k], color="black", lw=1)
show(
    fig,
    """**Five of the 40 unlabelled collages.** Each square is a
    patch's centre, coloured by its topic: blue for brick, orange for
    grass and green for gravel. The line is the true seam.""",
    alt="Five collages of two textures, and their patches in colour.",
    photo=True,
)
recall = [np.mean(topics[actual == t] == t) for t in range(3)]
claim(
    "over 80% of patches get their texture's topic, and brick is best",
    np.mean(topics == actual) > 0.8,
    recall[0] > max(0.9, np.mean(recall[1:])),
)

# %% [markdown]
# More than 80% of the collages' patches get the topic of their own texture, and more than 90% of
# those on brick. Patches of grass and gravel go wrong more often. Where two textures share a word,
# only the image's proportions can decide, since LDA sees nothing of a patch but its word.
#
# ## Summary
#
# - LDA explains each image as its own mixture of topics that all images share.
# - Dirichlet priors let $\theta$ and $\phi$ be integrated out, which leaves only counts.
# - The sampler redraws a patch's topic by {eq}`lda-conditional`. That is Larlus and Jurie's
#   equation 2, correct as printed, and it reproduces the exact posterior.
# - A topic's number means nothing, unless labels tie it to a class.
# - {ref}`Fei-Fei and Perona <ch-theme-models>` go on to give each class its own Dirichlet over
#   $\theta$. {ref}`Larlus and Jurie <ch-generative>` make the words hidden variables too.
#
# ## Further reading
#
# - {cite:t}`griffiths2004` give this sampler and the bars; {cite:t}`blei2003` fit LDA by
#   optimisation.
# - {cite:t}`bishop2006` covers the Dirichlet in section 2.2, and Gibbs sampling in section 11.3.
# - {cite:t}`murphy2012`, section 27.3, compares the ways to fit LDA.
#
# ## Exercises
#
# ```{exercise} Order does not matter (easy)
# :label: lda-order
# With two outcomes and $a = (1, 1)$, use {eq}`lda-predictive` one draw at a time to find the
# probabilities of the sequences 0, 0, 1 and 1, 0, 0. Why must they agree?
# ```
#
# ```{solution-start} lda-order
# :class: dropdown
# ```
# They are $\frac12 \cdot \frac23 \cdot \frac14$ and $\frac12 \cdot \frac13 \cdot \frac24$, both
# $\frac1{12}$. By {eq}`lda-evidence`, the probability depends on a sequence only through its
# counts. This gives a quick route to {eq}`lda-conditional`: pretend that patch $i$ came last,
# and apply {eq}`lda-predictive` to its topic and then to its word.

# %%
a = np.ones(2)
p = np.exp(log_B(a + [2, 1]) - log_B(a))
assert_allclose(p, 1 / 12)
print(f"either sequence has probability 1 / {1 / p:.0f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Every image labelled (medium)
# :label: lda-all-labelled
# Suppose that there is one topic for each class, and that every training image has a label.
# What is left to sample? What is $\hat\phi$, and how does it depend on $\alpha$?
# ```
#
# ```{solution-start} lda-all-labelled
# :class: dropdown
# ```
# Nothing is left, as every $z_i$ is known. The count $n_{wt}$ is the number of times that word
# $w$ occurs in class $t$, so $\hat\phi_t$ is that class's pooled histogram, smoothed by
# $\beta$. It does not involve $\alpha$, which matters again only when a new image is folded in.

# %%
pure = X[300:]
pooled = pure.reshape(10, 3, 25).sum(axis=1) + 0.1
for a in (0.01, 100):
    model = GibbsLDA(10, alpha=a, beta=0.1).fit(pure, classes)
    assert_allclose(model.phi_, pooled / pooled.sum(axis=1)[:, None])
    print(f"alpha = {a:<4}  phi[0, :6] =", model.phi_[0, :6].round(2))

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} A sweep as a matrix (hard)
# :label: lda-matrix
# For the tiny collection, build the $32 \times 32$ matrix $P$ whose entry $(z, z')$ is the
# probability that one sweep of `gibbs` leads from $z$ to $z'$. Verify that $\pi P = \pi$. The
# distance from $\pi$ shrinks in the long run by a factor $|\lambda_2|$ each sweep, where
# $\lambda_2$ is the eigenvalue of second largest size. What happens to it as the priors get
# small?
# ```
#
# ```{solution-start} lda-matrix
# :class: dropdown
# ```
# A sweep is the product of five matrices, one for each patch. As the priors shrink,
# $|\lambda_2|$ approaches 1, and the chain needs about $1 / (1 - |\lambda_2|)$ sweeps to forget
# where it was. To get from one good assignment to another it must move patches one at a time,
# through states that sparse priors make very improbable.


# %%
def sweep_matrix(alpha, beta, leave_out=True):
    P = np.eye(32)
    for i in range(5):
        step = np.zeros((32, 32))
        for s, z in enumerate(states):
            n_wt, n_mt = count(z)
            n_wt[w[i], z[i]] -= leave_out
            n_mt[m[i], z[i]] -= leave_out
            p = (n_wt[w[i]] + beta) / (n_wt.sum(axis=0) + W * beta)
            p *= n_mt[m[i]] + alpha
            # A state's number is z read in binary.
            targets = s + (np.arange(T) - z[i]) * 2 ** (4 - i)
            step[s, targets] = p / p.sum()
        P = P @ step
    return P


assert_allclose(exact @ sweep_matrix(alpha, beta), exact)
for prior in (1, 0.1, 0.01):
    eigenvalues = np.linalg.eigvals(sweep_matrix(prior, prior))
    second = np.sort(abs(eigenvalues))[-2]
    print(f"alpha = beta = {prior:<4}  |lambda_2| = {second:.3f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} The classic bug (hard)
# :label: lda-broken
# A common mistake is to leave patch $i$ in the counts when evaluating {eq}`lda-conditional`.
# Use the matrix of the last exercise to find the distribution to which that chain converges.
# Would our check have caught it?
# ```
#
# ```{solution-start} lda-broken
# :class: dropdown
# ```
# The patch now votes for its own current topic. The chain still converges, since all its moves
# remain possible, but {eq}`lda-invariance` no longer holds and the limit is not the posterior.
# Any row of a high power of $P$ gives that limit. Its distance from the posterior is above the
# 0.05 that our check allows.

# %%
P = sweep_matrix(alpha, beta, leave_out=False)
limit = np.linalg.matrix_power(P, 1000)[0]
claim("the check catches the bug", distance(limit, exact) > 0.05)
print(f"distance from the posterior: {distance(limit, exact):.2f}")

# %% [markdown]
# ```{solution-end}
# ```
