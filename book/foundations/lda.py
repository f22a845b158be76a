# %% [markdown]
# (ch-lda)=
# # LDA and Gibbs sampling
#
# ```{admonition} What you will learn
# - How latent Dirichlet allocation (LDA) explains each image as a mixture of shared topics.
# - How a Dirichlet prior lets us integrate the parameters out of the model.
# - How to derive a Gibbs sampler, why it works, and how to test that it is correct.
# - How labels tie topics to classes, and how a fitted model is applied to a new image.
# ```
#
# ## The ingredients of an image
#
# {ref}`The previous chapter <ch-patches>` turned an image into a histogram of visual words. Such
# histograms have structure. A photograph of a beach contains some sand, some sea and some sky, and
# each of these ingredients brings its own typical words. The next beach mixes the same ingredients
# in different amounts. Given only the histograms of many images, can we discover the ingredients,
# and say how much of each one an image contains?

# %% tags=["hide-input"]
import numpy as np
from skimage.transform import resize

from lmvlib import (
    DenseSIFT,
    GibbsLDA,
    KMeansVocabulary,
    plot,
    read_image,
)
from lmvlib.datasets import load_scenes
from lmvlib.study import records
from lmvlib.study.bags import mean_patches
from lmvlib.study.claims import claim
from lmvlib.study.page import show, subplots
from lmvlib.study.photos import offer_photo
from lmvlib.study.plots import draw_graph, draw_image
from lmvlib.study.settings import LDA, SIFT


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

means = (scenes.means - np.min(scenes.means)) / np.ptp(scenes.means)
fig, axes = subplots(2, 4, figsize=(7, 2.8), height_ratios=(2, 1))
verticality = []
for t, (above, below) in enumerate(axes.T):
    picture = draw_image(above, means[t], f"topic {t}")
    offer_photo(picture, scenes.files[t])
    commonest = np.argsort(scenes.phi[t])[::-1][:8]
    patches = np.take(scenes.patches, commonest, axis=0)
    plot.patches(patches.reshape(2, 4, 16, 16), ax=below)
    below.set_axis_off()
    across, down = np.diff(patches, axis=2), np.diff(patches, axis=1)
    verticality.append(across.std() / down.std())
claim(
    "one topic has horizontal edges, and another vertical ones",
    min(verticality) < 0.5 and max(verticality) > 1.5,
)
show(
    fig,
    """**Four ingredients of scenes, found without labels** by the method of
    this chapter. The upper row shows the mean of the 20 images that contain
    most of each ingredient (or the first of those images, if photographs are
    shown). Below are its eight most probable words. One ingredient consists of
    horizontal edges, as in a horizon, and another of vertical edges, as in a
    building.""",
    alt="Four grey pictures, each above eight small patches.",
    photo=True,
)

# %% [markdown]
# (def-topic)=
# (def-lda)=
# The ingredients can be discovered because the words of each one tend to occur in the same images.
# We represent an ingredient by a probability distribution over the words, and call it a **topic**.
# The model that we use to find topics is **latent Dirichlet allocation** (LDA), which
# {cite:t}`blei2003` introduced for collections of text documents. Both of our papers extend it.
# This chapter derives the fitting method of {cite:t}`griffiths2004`, which is the one that Larlus
# and Jurie use.
#
# ## The model
#
# Suppose that we have $M$ images, a vocabulary of $W$ words, and $T$ topics. We number the patches
# of all the images consecutively, $i = 1, \dots, N$. Patch $i$ lies in image $m_i$ and has the
# word $w_i$. LDA is a *generative model*, which means that it describes a random process by which
# these words could have been produced:
#
# 1. For each topic $t$, draw a distribution over the words,
#    $\phi_t \sim \operatorname{Dir}(\beta)$. Its entry $\phi_{tw}$ is the probability of word $w$.
# 2. For each image $m$, draw a distribution over the topics,
#    $\theta_m \sim \operatorname{Dir}(\alpha)$. Its entry $\theta_{mt}$ is the image's
#    *proportion* of topic $t$.
# 3. For each patch $i$, draw a topic $z_i$ from the proportions $\theta_{m_i}$ of its image, and
#    then draw the word $w_i$ from that topic's distribution $\phi_{z_i}$.
#
# Here $\operatorname{Dir}$ is the Dirichlet distribution, a distribution over probability vectors
# that we define in the next section. The positive numbers $\alpha$ and $\beta$ are
# {ref}`hyperparameters <def-hyperparameter>`. Larlus and Jurie fix them without giving their
# values, and we use $\alpha = 0.5$ and $\beta = 0.1$. Notice that the topics are shared by all the
# images, whereas the proportions belong to one image. Notice also that each patch chooses its own
# topic, which is what allows one image to contain several. We call the choice $z_i$ the patch's
# *topic assignment*.
#
# (def-plate)=
# The figure shows the generative process as a *directed graphical model*. Each circle is a
# variable, and the arrows into it come from the variables on which its distribution depends. A
# rectangle, called a **plate**, means that its contents are repeated. Shaded variables are
# observed. The variables $z$, $\theta$ and $\phi$ are never observed, and are called *latent* or
# *hidden*.

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(7, 1.6))
names = [r"\alpha", r"\theta_m", "z_i", "w_i", r"\phi_t", r"\beta"]
places = 0, 1.1, 2.2, 3.2, 4.7, 5.8
nodes = {name: (x, 0) for name, x in zip(names, places)}
arrows = (0, 1), (1, 2), (2, 3), (4, 3), (5, 4)
plates = {
    "patches": (1.7, -0.58, 3.7, 0.45),
    "$M$ images": (0.6, -0.88, 3.85, 0.6),
    "$T$ topics": (4.2, -0.58, 5.2, 0.45),
}
draw_graph(ax, nodes, np.take(names, arrows), ["w_i"], plates)
show(
    fig,
    """**The graphical model of LDA.** The topics lie outside the plate of
    the images, because all the images share them.""",
    alt="Alpha to theta to z to w, and beta to phi to w, on plates.",
)

# %% [markdown]
# (def-plsa)=
# If we remove the two Dirichlet priors and estimate $\theta$ and $\phi$ by maximum likelihood, we
# obtain an older model, **probabilistic latent semantic analysis** (pLSA). The priors of LDA guard
# against overfitting, and they say what proportions to expect in an image that we have not yet
# seen.
#
# Fitting LDA means running the generative process backwards. We observe the words, and we want the
# *posterior distribution* of the latent variables given those words. To find it, we need a few
# properties of the Dirichlet distribution.
#
# ## The Dirichlet distribution
#
# (def-dirichlet)=
# A distribution over $K$ outcomes is a vector $\theta$ of $K$ non-negative numbers that sum to
# one. The set of all such vectors is called the *simplex*, and for $K = 3$ it is a triangle. The
# **Dirichlet distribution** with positive parameters $a = (a_1, \dots, a_K)$ has the following
# density on the simplex:
#
# $$
# \operatorname{Dir}(\theta \mid a) = \frac{1}{B(a)} \prod_{k=1}^K \theta_k^{a_k - 1}.
# $$ (lda-dirichlet)
#
# The normalising constant $B(a)$ makes the density integrate to one. Its value is a classical
# integral, which we quote without proof:
#
# $$
# \begin{aligned}
# B(a) &= \int \prod_k \theta_k^{a_k - 1} \, d\theta \\
# &= \frac{\prod_k \Gamma(a_k)}{\Gamma\big(\sum_k a_k\big)}.
# \end{aligned}
# $$ (lda-normaliser)
#
# The gamma function $\Gamma$ extends the factorial to real numbers, and the only property of it
# that we need is $\Gamma(x + 1) = x \, \Gamma(x)$. Let $e_k$ be the vector with a one in position
# $k$ and zeros elsewhere. Adding $e_k$ to $a$ multiplies the numerator of $B(a)$ by $a_k$ and the
# denominator by $\sum_j a_j$, so
#
# $$ \frac{B(a + e_k)}{B(a)} = \frac{a_k}{\sum_j a_j}. $$ (lda-ratio)
#
# We shall use this ratio repeatedly. For example, the ratio is the mean of $\theta_k$, because
# multiplying the density by $\theta_k$ raises one exponent by one, and the integral of the result
# is $B(a + e_k) / B(a)$.
#
# (def-concentration)=
# (def-asymmetric-prior)=
# The relative sizes of the parameters therefore set the mean. Their sum $\sum_k a_k$ is called the
# **concentration**, because the larger it is, the more closely the draws gather around the mean.
# (Some authors call it the precision, and the library's argument for it is `precision=`.) When all
# the parameters equal one number $\alpha$, the distribution is *symmetric*, and we write
# $\operatorname{Dir}(\alpha)$ and $B(\alpha)$. Unequal parameters give an **asymmetric prior**,
# which expects some outcomes to be more common than others.

# %% tags=["hide-input"]
rng = np.random.default_rng(0)
corners = np.array([[0, 0], [1, 0], [0.5, 0.866]])
examples = (0.2, 0.2, 0.2), (1, 1, 1), (10, 10, 10), (9, 3, 1)
fig, axes = subplots(1, 4, figsize=(7, 1.9))
for ax, a in zip(axes, examples):
    ax.fill(*corners.T, fill=False, color="0.5")
    ax.scatter(*(rng.dirichlet(a, 300) @ corners).T, s=4, alpha=0.5)
    for k, (x, y) in enumerate(1.22 * corners - [0.11, 0.1]):
        ax.text(x, y, rf"$\theta_{k + 1}$", ha="center", va="center")
    ax.set(title=f"$a$ = {a}", aspect="equal", ylim=(-0.2, 1.06))
    ax.set_axis_off()
show(
    fig,
    """**Draws from four Dirichlet distributions.** Think of each dot as one
    image's proportions of three topics. At a corner, the named proportion is 1.
    Parameters below 1 favour *sparse* vectors, in which most entries are near
    zero. A high concentration makes the images alike, and unequal parameters
    move the mean away from the centre.""",
    alt="""Four triangles of dots: at the edges, spread evenly, gathered in
    the middle, and gathered near one corner.""",
)

# %% [markdown]
# ### Learning from counts
#
# Suppose that we draw $\theta$ from $\operatorname{Dir}(a)$, and then draw a sequence of outcomes
# $z = (z_1, \dots, z_N)$ independently from $\theta$. If outcome $k$ occurs $n_k$ times, then the
# likelihood is $p(z \mid \theta) = \prod_k \theta_k^{n_k}$. This has the same form as the prior
# {eq}`lda-dirichlet`, so multiplying the two simply adds their exponents:
#
# $$
# p(z, \theta) = \frac{1}{B(a)} \prod_k \theta_k^{a_k + n_k - 1}.
# $$ (lda-product)
#
# (def-marginal-likelihood)=
# Three results follow. The first is the probability of the data when $\theta$ is unknown, which we
# find by integrating over $\theta$. This quantity is called the **marginal likelihood**, or the
# *evidence*. We want it because it lets us compare different sequences $z$ without having to
# estimate $\theta$ at all. The integral is {eq}`lda-normaliser` with $a + n$ in place of $a$,
# where $n$ is the vector of counts, so
#
# $$ p(z) = \frac{B(a + n)}{B(a)}. $$ (lda-evidence)
#
# The second result is the posterior distribution of $\theta$. By Bayes' rule it is
# {eq}`lda-product` divided by {eq}`lda-evidence`, which gives
#
# $$ p(\theta \mid z) = \operatorname{Dir}(\theta \mid a + n). $$ (lda-posterior)
#
# (def-conjugate-prior)=
# The posterior is again a Dirichlet distribution. A prior whose posterior stays in the same family
# is called a **conjugate prior** for the likelihood. Here learning amounts to adding the counts to
# the parameters, so we can think of the $a_k$ as *pseudo-counts*, imaginary observations made
# before the real ones. For example, the counts $(8, 2, 0)$ turn the second distribution in the
# figure into the fourth.
#
# The third result is the *predictive distribution*. The probability that the next outcome is $k$
# is the posterior mean of $\theta_k$, which by {eq}`lda-ratio` is
#
# $$ p(z_{N+1} = k \mid z) = \frac{n_k + a_k}{N + \sum_j a_j}. $$ (lda-predictive)
#
# (def-exchangeability)=
# Once $\theta$ has been integrated out, the outcomes are no longer independent, since the more
# often an outcome has occurred, the more probable it is to occur again. However, their joint
# probability {eq}`lda-evidence` depends only on the counts, and so it is the same for every
# ordering of the sequence. This property is called **exchangeability**. The patches of an image
# are exchangeable under LDA, which is the probabilistic way of saying that they form a bag.
#
# ## Integrating out the parameters
#
# We now apply these results to LDA, in order to remove $\theta$ and $\phi$ from the problem.
# Everything will be expressed in terms of four counts.
#
# **Table.** The counts that are determined by the patches' words and topics.
#
# | count | the number of patches |
# |---|---|
# | $n_{wt}$ | with word $w$ and topic $t$, in all the images |
# | $n_{mt}$ | with topic $t$, in image $m$ |
# | $n_t$ | with topic $t$, in all the images |
# | $n_m$ | in image $m$ |
#
# In a probability such as $p(w, z)$, the letters $w$ and $z$ stand for the words and the topic
# assignments of all the patches. The joint probability of all the variables has one factor for
# each draw in the generative process, and patch $i$ contributes the factor
# $\theta_{m_i z_i} \phi_{z_i w_i}$. Thus $\theta_{mt}$ occurs $n_{mt}$ times in the product, and
# $\phi_{tw}$ occurs $n_{wt}$ times. Collecting equal factors, and placing each beside its prior,
# we obtain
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
# Each vector $\phi_t$ or $\theta_m$ appears in exactly one bracket, so we can integrate the
# brackets separately. Each bracket has the form {eq}`lda-product`, and so its integral is a
# marginal likelihood of the form {eq}`lda-evidence`:
#
# $$
# \begin{aligned}
# p(w, z) = {} & \prod_{t=1}^T \frac{B(n_{\cdot t} + \beta)}{B(\beta)} \\
# & \times \prod_{m=1}^M \frac{B(n_{m \cdot} + \alpha)}{B(\alpha)}.
# \end{aligned}
# $$ (lda-collapsed)
#
# (def-collapsing)=
# Here $n_{\cdot t}$ is the vector of the $W$ word counts of topic $t$, and $n_{m \cdot}$ is the
# vector of the $T$ topic counts of image $m$. The number $\beta$ or $\alpha$ is added to every
# entry. Integrating parameters out of a model in this way is called **collapsing**. The only
# unknowns that remain are the assignments $z$. We have lost nothing, because once $z$ is given,
# {eq}`lda-posterior` supplies the posterior of the parameters, whose means are
#
# $$
# \begin{aligned}
# \hat\phi_{tw} &= \frac{n_{wt} + \beta}{n_t + W \beta}, \\
# \hat\theta_{mt} &= \frac{n_{mt} + \alpha}{n_m + T \alpha}.
# \end{aligned}
# $$ (lda-estimates)
#
# ## Gibbs sampling
#
# (def-monte-carlo)=
# The posterior of the assignments is $p(z \mid w) = p(w, z) / \sum_{z'} p(w, z')$. The numerator
# is easy to evaluate, but the denominator has $T^N$ terms, and $N$ may be in the millions. A
# **Monte Carlo** method avoids such a sum by drawing random samples from the distribution, and
# estimating any quantity of interest by its average over the samples.
#
# (def-mcmc)=
# We do not know how to draw independent samples from this posterior. Instead we construct a
# *Markov chain*, a random sequence of *states*, each drawn given only the previous one. Here a
# state is a value of the whole vector $z$. If the chain is designed correctly, then in the long
# run it visits each state with a frequency equal to that state's posterior probability. This
# approach is called **Markov chain Monte Carlo** (MCMC).
#
# (def-gibbs-sampling)=
# (def-sweep)=
# **Gibbs sampling** is a form of MCMC that changes one variable at a time. It redraws $z_i$ from
# its conditional distribution given the assignments of all the other patches, which we write as
# $z_{-i}$. That distribution has only $T$ values, so it is easy to normalise. One pass through all
# the patches is called a **sweep**. Because we have integrated out the parameters, our algorithm
# is known as *collapsed* Gibbs sampling.
#
# ### The conditional distribution of one assignment
#
# As a function of $t$, the conditional probability that $z_i = t$ is proportional to the joint
# probability $p(w, z_{-i}, z_i = t)$. We may divide the joint probability by anything that does
# not depend on $t$. A convenient divisor is the joint probability of the collection with patch $i$
# removed altogether, because then almost everything will cancel:
#
# $$
# \begin{aligned}
# &p(z_i = t \mid z_{-i}, w) \\
# &\quad \propto \frac{p(w, z_{-i}, z_i = t)}{p(w_{-i}, z_{-i})}.
# \end{aligned}
# $$ (lda-quotient)
#
# Both the numerator and the denominator are given by {eq}`lda-collapsed`. Let us write $n^{-i}$
# for counts that leave out patch $i$, and $m$ for the image of that patch. Putting the patch back
# with topic $t$ adds one to entry $w_i$ of the vector $n^{-i}_{\cdot t}$, and one to entry $t$ of
# the vector $n^{-i}_{m \cdot}$. The factors of all the other topics and images are unchanged and
# cancel, which leaves
#
# $$
# \begin{aligned}
# &\frac{B(n^{-i}_{\cdot t} + \beta + e_{w_i})}{B(n^{-i}_{\cdot t} + \beta)} \\
# &\quad \times \frac{B(n^{-i}_{m \cdot} + \alpha + e_t)}{B(n^{-i}_{m \cdot} + \alpha)}.
# \end{aligned}
# $$
#
# By {eq}`lda-ratio`, each of these fractions is one entry of a vector divided by the sum of that
# vector's entries. The first vector has $W$ entries and the second has $T$, so we arrive at
# equation 2 of {cite:t}`larlus2009`:
#
# $$
# \begin{aligned}
# &p(z_i = t \mid z_{-i}, w) \\
# &\quad \propto \frac{n^{-i}_{w_i t} + \beta}{n^{-i}_t + W \beta} \cdot
# \frac{n^{-i}_{m t} + \alpha}{n^{-i}_m + T \alpha}.
# \end{aligned}
# $$ (lda-conditional)
#
# By {eq}`lda-estimates`, this expression is the product $\hat\phi_{t w_i} \hat\theta_{mt}$,
# estimated from all the other patches. The *word factor*, on the left, measures how common this
# word is in topic $t$, and it encourages all the occurrences of a word to share a topic. The
# *image factor*, on the right, measures how common topic $t$ is in this image, and it encourages
# all the patches of an image to share a topic. The two can best be satisfied together when words
# that occur in the same images are given the same topic, and that is how the sampler discovers the
# ingredients.
#
# (lda-by-hand)=
# ### One update by hand
#
# Consider a tiny collection of two images and five patches, with $W = 3$ words and $T = 2$ topics.
# We number everything from 0, as the code does. Suppose that the sampler is in the following
# state.

# %%
m = np.array([0, 0, 0, 1, 1])  # each patch's image
w = np.array([0, 0, 1, 1, 2])  # each patch's word
z = np.array([0, 0, 1, 1, 0])  # each patch's current topic
M, W, T = 2, 3, 2
alpha, beta = 0.5, 0.1

# %% [markdown]
# Let us redraw the topic of patch 2, the middle one, which lies in image 0 and has word 1. We
# first remove it from the counts. Topic 0 then has three patches, none of which has word 1, and
# two of which lie in image 0. Topic 1 has a single patch, which has word 1 but lies in the other
# image. With $W \beta = 0.3$ and $T \alpha = 1$, equation {eq}`lda-conditional` gives
#
# $$
# \begin{aligned}
# t = 0: \quad & \frac{0 + 0.1}{3 + 0.3} \cdot \frac{2 + 0.5}{2 + 1} = 0.025, \\
# t = 1: \quad & \frac{1 + 0.1}{1 + 0.3} \cdot \frac{0 + 0.5}{2 + 1} = 0.141.
# \end{aligned}
# $$
#
# The image factor prefers topic 0, but the word factor prefers topic 1 more strongly. Dividing by
# the sum of the two numbers gives the probabilities 0.15 and 0.85. We draw the new topic with
# these probabilities, and do not simply take the larger. Finally, we add the patch back to the
# counts under its new topic.
#
# The code below does the same for every patch in turn. It omits the denominator of the image
# factor, which is the same for every topic and so disappears when we normalise. The denominator of
# the word factor does depend on the topic, and must be kept.


# %%
def count(z):
    """The tables n_wt (W, T) and n_mt (M, T) for the topics z."""
    n_wt, n_mt = np.zeros((W, T)), np.zeros((M, T))
    np.add.at(n_wt, (w, z), 1)
    np.add.at(n_mt, (m, z), 1)
    return n_wt, n_mt


def conditional(word, image, n_wt, n_mt, alpha, beta):
    """(T,) probabilities, from counts that leave the patch out."""
    n_t = n_wt.sum(axis=0)
    word_factor = (n_wt[word] + beta) / (n_t + len(n_wt) * beta)
    p = word_factor * (n_mt[image] + alpha)
    return p / p.sum()


def sweep(z, w, m, n_wt, n_mt, alpha, beta, rng):
    """Redraw every patch's topic, changing z and the counts."""
    for i in range(len(z)):
        n_wt[w[i], z[i]] -= 1
        n_mt[m[i], z[i]] -= 1
        p = conditional(w[i], m[i], n_wt, n_mt, alpha, beta)
        z[i] = rng.choice(len(p), p=p)
        n_wt[w[i], z[i]] += 1
        n_mt[m[i], z[i]] += 1


# %% tags=["remove-cell"]
n_wt, n_mt = count(z)
n_wt[w[2], z[2]] -= 1
n_mt[m[2], z[2]] -= 1
p = conditional(w[2], m[2], n_wt, n_mt, alpha, beta)
assert p.round(2).tolist() == [0.15, 0.85]  # as worked by hand

# %% [markdown]
# ### Why the sampler works
#
# Let us write $\pi(z) = p(z \mid w)$ for the posterior. Suppose that the current state is already
# distributed according to $\pi$, and that we redraw $z_i$. To arrive at the state
# $(z_i', z_{-i})$, the chain must have been at $(z_i, z_{-i})$ for some value of $z_i$, and must
# then have drawn $z_i'$. The probability of this is
#
# $$
# \begin{aligned}
# &\sum_{z_i} \pi(z_i, z_{-i}) \, \pi(z_i' \mid z_{-i}) \\
# &\quad = \pi(z_{-i}) \, \pi(z_i' \mid z_{-i}) \\
# &\quad = \pi(z_i', z_{-i}),
# \end{aligned}
# $$ (lda-invariance)
#
# (def-stationary-distribution)=
# where we have used the sum rule and then the product rule. The new state is therefore also
# distributed according to $\pi$. A distribution that the chain preserves in this way is called a
# **stationary distribution**, or an invariant distribution. Since every update preserves $\pi$, so
# does a whole sweep, and the patches may be visited in any order that does not depend on $z$.
#
# We also need the chain to approach $\pi$ from an arbitrary initialisation. Because $\alpha$ and
# $\beta$ are positive, the probability {eq}`lda-conditional` is never zero, and so one sweep can
# lead from any state to any other. A standard theorem says that a finite chain with this property
# is *ergodic*: it has exactly one stationary distribution, and converges to it from every initial
# state.
#
# (def-burn-in)=
# The theorem does not say how long convergence takes. The early sweeps still reflect the
# initialisation, so we discard them, and this initial period is called the **burn-in**. Even
# afterwards, successive states are correlated, and a chain may remain for a very long time near
# one *mode*, or local peak, of the posterior. {ref}`A later chapter <ch-convergence>` shows how to
# detect these problems.
#
# ### Testing the sampler
#
# A sampler with a mistake in it usually still produces plausible topics, so looking at the topics
# is a poor test. A much better test uses a problem that is small enough to solve exactly. Our tiny
# collection has only $2^5 = 32$ states, so we can evaluate {eq}`lda-collapsed` for all of them,
# normalise, and compare the result with how often the chain visits each state. We measure the
# difference by the *total variation distance*, the amount of probability that would have to be
# moved to turn one distribution into the other.

# %%
from collections import Counter
from itertools import product

from scipy.special import gammaln, softmax


def log_B(a):
    """The logarithm of B for each row of a."""
    return gammaln(a).sum(axis=-1) - gammaln(a.sum(axis=-1))


def log_joint(z):
    """log p(w, z), with theta and phi integrated out."""
    n_wt, n_mt = count(z)
    topics = log_B(n_wt.T + beta) - log_B(np.full(W, beta))
    images = log_B(n_mt + alpha) - log_B(np.full(T, alpha))
    return topics.sum() + images.sum()


def visit_frequencies(sweep, n_sweeps=8000):
    """The fraction of its sweeps that a chain ends in each state."""
    rng = np.random.default_rng(0)
    z = rng.integers(T, size=len(w))
    n_wt, n_mt = count(z)
    visits = Counter()
    for _ in range(n_sweeps):
        sweep(z, w, m, n_wt, n_mt, alpha, beta, rng)
        visits[tuple(z)] += 1
    return np.array([visits[state] for state in states]) / n_sweeps


def total_variation(p, q):
    return np.abs(p - q).sum(axis=-1) / 2


states = list(product(range(T), repeat=len(w)))
exact = softmax([log_joint(state) for state in states])
sampled = visit_frequencies(sweep)

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(7, 2.4))
names = ["".join(map(str, state)) for state in states]
ax.bar(names, exact, color="0.82", label="exact posterior")
ax.plot(sampled, "o", ms=4, label="sampler")
ax.tick_params("x", rotation=90, labelsize=9)
ax.set(xlabel="the topics of the five patches", ylabel="probability")
ax.legend(loc="upper center")
show(
    fig,
    """**The sampler reproduces the exact posterior.** After one chain of 8,000
    sweeps, the total variation distance between the two is below 0.05.""",
    alt="A symmetric bar chart, with a dot near the top of each bar.",
)
claim("the chain is right", total_variation(exact, sampled) < 0.05)

# %% [markdown]
# ## An experiment: recovering known topics
#
# We next ask whether the sampler can find topics in a larger problem, which we borrow from
# {cite:t}`griffiths2004`. There are 25 words, which we display as the squares of a $5 \times 5$
# grid. Each of the 10 true topics is a *bar*, which uses the five words of one row or one column
# with equal probability. We generate 300 images of 100 patches from these topics, and give only
# their word counts to the library's `GibbsLDA`. That class is a compiled version of our sampler,
# and it reports the estimates {eq}`lda-estimates` for its last state as `phi_` and `theta_`. We
# run five chains, each initialised with random assignments. (By default, the library saves sweeps
# by initialising from a quick fit of pLSA.)

# %%
rows = np.repeat(np.eye(5), 5, axis=1)
columns = np.tile(np.eye(5), 5)
bars = np.vstack([rows, columns]) / 5  # phi: (10 topics, 25 words)

rng = np.random.default_rng(0)
theta = rng.dirichlet([alpha] * 10, size=300)
# Row m of theta @ bars holds the word probabilities of image m.
counts = rng.multinomial(100, theta @ bars)


def run_chain(counts, seed, labels=None, n_sweeps=200):
    # LDA is the book's dictionary of alpha, beta and other settings.
    settings = LDA | {"n_sweeps": n_sweeps, "random_state": seed}
    return GibbsLDA(n_topics=10, **settings).fit(counts, labels)


chains = [run_chain(counts, seed) for seed in range(5)]
best = max(chains, key=lambda chain: chain.log_probability_[-1])

# %% tags=["hide-input"]
from scipy.optimize import linear_sum_assignment


def draw_grids(ax, vectors, label, darkest=0.2):
    """Draw vectors of 25 entries as a row of 5 x 5 pictures."""
    for k, vector in enumerate(vectors):
        place = (6 * k, 6 * k + 5, 0, 5)
        grid = vector.reshape(5, 5)
        ax.imshow(grid, "Blues", extent=place, vmin=0, vmax=darkest)
    ax.set(xlim=(-0.5, 59.5), xticks=[], yticks=[], frame_on=False)
    ax.set_ylabel(label, rotation=0, ha="right", va="center")


def in_true_order(phi):
    _, order = linear_sum_assignment(bars @ phi.T, maximize=True)
    return phi[order]


fig, axes = subplots(6, figsize=(7, 4.7), height_ratios=[1] * 5 + [2.4])
draw_grids(axes[0], bars, "true topics")
draw_grids(axes[1], counts[:10], "ten images", darkest=15)
for ax, n_sweeps in zip(axes[2:], (1, 20, 200)):
    phi = run_chain(counts, best.random_state, n_sweeps=n_sweeps).phi_
    draw_grids(ax, in_true_order(phi), f"sweep {n_sweeps}")
for chain in chains:
    axes[5].plot(chain.log_probability_ / counts.sum(), lw=1)
axes[5].set(xlabel="sweep", ylabel="$\\log p(w, z)$\nper patch")
show(
    fig,
    """**The sampler recovers the bars.** Each square is a word, and darker
    means more probable or more frequent. Below the true topics and ten of the
    images are the estimated topics of the chain that ends with the highest
    probability, arranged in the true order. The curves follow all five chains,
    which climb during the burn-in and then fluctuate.""",
    alt="Rows of grids that sharpen into bars, and five rising curves.",
    explorable="bars",
)
errors = total_variation(bars, in_true_order(best.phi_))
claim("the best chain finds every bar", errors.max() < 0.15)

# %% [markdown]
# Although the bars are hard to see in any one image, the best chain finds all ten. After 200
# sweeps, each of its topics is within a total variation distance of 0.15 of a true one.
#
# On the book's site, *Try it* under the figure runs this sampler in your browser. Redraw a few
# patches, and watch the word factor and the image factor of {eq}`lda-conditional` combine. Then let
# the chain run, and see what becomes of the bars when there are too few topics, or too many.
#
# ### Label switching
#
# (def-label-switching)=
# We had to rearrange the estimated topics before we could compare them with the true ones. The
# reason is that renumbering the topics only reorders the factors of {eq}`lda-collapsed`, and
# leaves the probability unchanged. Every explanation of the data therefore comes in $T!$ equally
# probable copies. This symmetry is called **label switching**, where "label" means the number of a
# topic. It is the reason why the exact posterior of our tiny collection is its own mirror image:
# exchanging the two topics turns the state 00011 into 11100.
#
# It follows that the exact posterior mean of $\phi_t$ is the same for every $t$, a useless blur of
# all the topics. On a large problem, a chain usually settles in one copy and stays there, which is
# why the estimates {eq}`lda-estimates` are useful in practice. Different chains settle in
# different copies, however, so we must match their topics before comparing or averaging them.
#
# ## Using class labels
#
# (def-semi-supervised)=
# So far our learning has been *unsupervised*, in that it has used no class labels. To classify
# images, we would like topic $t$ to correspond to class $t$. Larlus and Jurie report that
# unsupervised topics rarely coincide with the classes, except in very simple cases. Their remedy
# is to treat the topics of some training images as known, by giving every patch of a labelled
# image the topic of its class. Learning from labelled and unlabelled examples together is called
# **semi-supervised** learning.
#
# No new derivation is needed, because {eq}`lda-conditional` already treats the topics of all the
# other patches as given. The sampler simply skips the labelled patches, while keeping them in the
# counts. If there are more topics than classes, a case on which Larlus and Jurie are silent, we
# let each class own several topics, and restrict a labelled patch to those of its class.
#
# With one topic per class, class labels also prevent label switching. To show this, we treat each
# bar as a class, and add three labelled images drawn from that bar alone. Our 300 unlabelled
# images are marked by the label $-1$.

# %%
classes = np.repeat(np.arange(10), 3)
labelled = rng.multinomial(100, bars[classes])
all_counts = np.vstack([counts, labelled])
labels = np.concatenate([np.full(300, -1), classes])
guided = [run_chain(all_counts, seed, labels) for seed in range(5)]

# %% tags=["hide-input"]
unguided_mean = np.mean([chain.phi_ for chain in chains], axis=0)
guided_mean = np.mean([chain.phi_ for chain in guided], axis=0)
fig, axes = subplots(3, figsize=(7, 2))
draw_grids(axes[0], best.phi_, "one chain")
draw_grids(axes[1], unguided_mean, "mean of five")
draw_grids(axes[2], guided_mean, "mean of five,\nwith labels")
show(
    fig,
    """**Class labels prevent label switching.** Without them, each chain finds
    the bars in an order of its own, and the mean of five chains is a blur. With
    them, each bar has the same number in every chain.""",
    alt="A row of shuffled bars, a blurred row, and an ordered row.",
)
claim(
    "the chains agree with labels, and not without them",
    total_variation(bars, guided_mean).max() < 0.15,
    total_variation(bars, unguided_mean).max() > 0.5,
)

# %% [markdown]
# ## Applying the model to a new image
#
# Given a new image, we usually want its topic proportions. Strictly, we should add its patches to
# the collection and sample everything again. But one image hardly changes word counts that were
# gathered from hundreds, so we fix the word factor at its estimate $\hat\phi$, and sample only the
# assignments of the new patches:
#
# $$
# \begin{aligned}
# &p(z_i = t \mid z_{-i}, w, \hat\phi) \\
# &\quad \propto \hat\phi_{t w_i} \, \big(n^{-i}_{mt} + \alpha\big).
# \end{aligned}
# $$ (lda-fold-in)
#
# (def-folding-in)=
# This procedure is called **folding in**. Since $\hat\phi$ is fixed, there is no label switching,
# and we can reduce the noise by averaging $\hat\theta$ over many sweeps. The method
# `GibbsLDA.transform` averages over the second half of its sweeps.
#
# (def-perplexity)=
# New images also let us evaluate a model when we do not know the true topics. A good model gives a
# high probability to *held-out* images, which took no part in the fit. If their $N'$ patches have
# the words $w'$, then the **perplexity** of the model is
#
# $$ \exp\Big(-\frac{1}{N'} \log p(w' \mid \hat\phi)\Big). $$ (lda-perplexity)
#
# Lower is better. A perplexity of $k$ means that the model is as uncertain about each word as if
# it were rolling a fair die with $k$ sides. The probability in this formula is another sum over
# all possible assignments, which the library estimates by a Monte Carlo method
# {cite:p}`wallach2009`.

# %%
new_theta = rng.dirichlet([alpha] * 10, size=20)
new_counts = rng.multinomial(100, new_theta @ bars)
perplexity = best.perplexity(new_counts)
claim("the perplexity is about 19", 18 < perplexity < 20)

# %% [markdown]
# Over the whole collection the 25 words are equally common, so a model without topics would have a
# perplexity of 25. Our model's perplexity on these 20 new images is about 19, because some of
# an image's patches reveal its proportions, and so help to predict the others. The call to `claim`
# is how the book checks a number in its text. We wrote the condition after seeing the result, and
# a warning appears if a later run violates it.
#
# ## Summary
#
# - LDA explains each image as its own mixture of topics, which all the images share.
# - The Dirichlet prior is conjugate to counts, so $\theta$ and $\phi$ can be integrated out.
# - The collapsed Gibbs sampler redraws each patch's topic from {eq}`lda-conditional`. This is
#   equation 2 of Larlus and Jurie, and our test confirms that it is correct as printed.
# - The number of a topic means nothing, unless labelled images tie it to a class.
# - {ref}`Fei-Fei and Perona <ch-theme-models>` extend LDA by giving each class its own Dirichlet
#   prior. {ref}`Larlus and Jurie <ch-generative>` extend it by making the words latent too.
#
# ## Further reading
#
# - {cite:t}`bishop2006` covers the Dirichlet distribution in section 2.2, graphical models in
#   section 8.1, and MCMC and Gibbs sampling in sections 11.2 and 11.3.
# - {cite:t}`murphy2012` treats collapsed Gibbs sampling in section 24.2, and LDA and perplexity in
#   section 27.3.
# - {cite:t}`blei2003` compare LDA with pLSA, and {cite:t}`sivic2005` apply pLSA to images.
#
# ## Exercises
#
# In {ref}`the lab on Gibbs sampling <lab-gibbs>` you write this chapter's sampler yourself, and a
# check compares it with the exact posterior.
#
# ```{exercise} Exchangeability (easy)
# :label: lda-order
# With two outcomes and $a = (1, 1)$, apply {eq}`lda-predictive` one draw at a time to find the
# probabilities of the sequences 0, 0, 1 and 1, 0, 0. Then use exchangeability to give a short
# derivation of {eq}`lda-conditional`.
# ```
#
# ```{solution-start} lda-order
# :class: dropdown
# ```
# The probabilities are $\frac12 \cdot \frac23 \cdot \frac14$ and
# $\frac12 \cdot \frac13 \cdot \frac24$. Both equal $\frac1{12}$, which is also the value of
# {eq}`lda-evidence` for the counts $(2, 1)$. Since the order does not matter, we may pretend that
# patch $i$ was drawn last. Applying {eq}`lda-predictive` to its topic gives the image factor, and
# applying it again to its word gives the word factor.

# %%
a = np.ones(2)
evidence = np.exp(log_B(a + [2, 1]) - log_B(a))
print(f"p(z) = 1 / {1 / evidence:.0f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} A common mistake (medium)
# :label: lda-broken
# A common mistake is to leave patch $i$ in the counts while evaluating {eq}`lda-conditional`. Does
# the chain still converge? Would our test against the exact posterior catch the mistake?
# ```
#
# ```{solution-start} lda-broken
# :class: dropdown
# ```
# The chain still converges, because every move remains possible. However, each patch now votes for
# its own current topic, so {eq}`lda-invariance` no longer holds, and the stationary distribution
# is not the posterior. The total variation distance exceeds our test's limit of 0.05.


# %%
def broken_sweep(z, w, m, n_wt, n_mt, alpha, beta, rng):
    for i in range(len(z)):
        p = conditional(w[i], m[i], n_wt, n_mt, alpha, beta)
        z[i] = rng.choice(len(p), p=p)
        n_wt[:], n_mt[:] = count(z)


distance = total_variation(exact, visit_frequencies(broken_sweep))
claim("the test catches the mistake", distance > 0.05)
print(f"distance from the posterior: {distance:.2f}")

# %% [markdown]
# ```{solution-end}
# ```
