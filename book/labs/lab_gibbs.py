# %% [markdown]
# (lab-gibbs)=
# # Lab: a Gibbs sampler for LDA
#
# In this lab you write the collapsed Gibbs sampler of {ref}`ch-lda`, test it, and use it to find
# topics in real scenes. The sampler is only a dozen lines long, but a wrong one is hard to
# recognise, because it usually runs without an error and finds plausible topics. We shall therefore
# test yours on problems so small that the exact posterior can be found by listing every state.
#
# Allow about 90 minutes. Download the notebook by the link under the title of the book's page: it
# has no solutions, and it needs no data set. The outputs on the page come from our solution.

# %% tags=["hide-input"]
import numpy as np

from lmvlib.study.labs.gibbs import Topics
from lmvlib.study.page import show, subplots

tiny = Topics([0, 0, 1], [0, 1, 1], 2, 2, 0.5, 0.5, n_sweeps=0)
wrong = tiny.after_mistakes["the denominator n_t + W beta were missing"]
fig, ax = subplots(figsize=(7, 2.4))
ax.bar(np.arange(8) - 0.2, tiny.posterior, 0.4, label="exact")
ax.bar(np.arange(8) + 0.2, wrong, 0.4, label="wrong sampler")
ax.set_xticks(range(8), map(tiny.label, tiny.states))
ax.set(xlabel="the topics of the three patches", ylabel="probability")
ax.legend(loc="upper center")
show(
    fig,
    """**A tiny problem exposes a wrong sampler.** Three patches and two
    topics have eight states. One sweep that forgets a denominator moves
    probability to the states in which all patches share a topic.""",
    alt="Eight pairs of bars. The first and the last pair differ most.",
)

# %% [markdown]
# ## The equation
#
# There are $M$ images, $W$ visual words, $T$ topics and $N$ patches. Patch $i$ lies in image $m_i$
# and has the word $w_i$, and both of these are observed. Its topic $z_i$ is hidden. Each image has
# topic proportions $\theta_m$, with a symmetric Dirichlet prior of parameter $\alpha$. Each topic
# has a distribution $\phi_t$ over the words, with a symmetric Dirichlet prior of parameter $\beta$.
#
# Once $\theta$ and $\phi$ have been integrated out, the posterior depends on the topics only
# through two tables of counts. The count $n_{wt}$ is the number of patches with word $w$ and topic
# $t$, and $n_{mt}$ is the number of patches in image $m$ with topic $t$. We also write
# $n_t = \sum_w n_{wt}$ for the number of all patches with topic $t$. Given the topics of all the
# other patches, the topic of patch $i$ has the distribution
#
# $$
# \begin{aligned}
# &p(z_i = t \mid \text{rest}) \\
# &\quad \propto \frac{n^{-i}_{w_i t} + \beta}{n^{-i}_t + W\beta}\,
#   \bigl(n^{-i}_{m_i t} + \alpha\bigr),
# \end{aligned}
# $$ (lab-gibbs-conditional)
#
# where the mark $-i$ means that patch $i$ is left out of the count. The first factor favours a
# topic that often produces this word, and the second favours a topic that is common in this image.
# A *sweep* visits the patches one after another, and redraws the topic of each from this
# distribution.
#
# ```{exercise} One draw by hand (easy)
# :label: lab-gibbs-hand
# Let $W = 3$, $T = 2$, $\alpha = 1$ and $\beta = 1$. Patch $i$ now has topic 0. Counting that
# patch, the two topics have 3 and 1 patches with its word, 3 and 3 patches in its image, and 4 and
# 5 patches in all. What is the probability that its new topic is 0?
# ```
#
# ```{solution-start} lab-gibbs-hand
# :class: dropdown
# ```
# First take the patch out, which lowers each of topic 0's three counts by one.

# %%
n_w, n_m, n_t = np.array([2, 1]), np.array([2, 3]), np.array([3, 5])
weights = (n_w + 1) / (n_t + 3 * 1) * (n_m + 1)
print(f"p(topic 0) = {weights[0] / weights.sum():.2f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ## Write the sweep
#
# ```{exercise} The sweep (medium)
# :label: lab-gibbs-sweep
# Fill in `sweep` below, with plain NumPy. For each patch, take it out of the counts, compute the
# $T$ weights of {eq}`lab-gibbs-conditional`, draw its new topic, and put it back into the counts.
#
# To take a patch out, subtract 1 from its entry in each of the two tables. The totals $n_t$ are not
# an argument, but they are the column sums of `n_wt`. The weights are only proportional to
# probabilities, so divide them by their sum before you draw.
#
# You can read $W$ and $T$ from the shape of `n_wt`. If `p` holds probabilities that sum to 1, then
# `rng.choice(len(p), p=p)` draws an index from them. You may visit the patches in any order, or
# visit $N$ patches picked at random, and you may use `rng` as you like.
# ```


# %%
import numpy as np


def sweep(z, w, m, n_wt, n_mt, alpha, beta, rng):
    """Redraw the topic of every patch, one patch after another.

    z, w, m : (N,) integers: each patch's topic, word and image
    n_wt : (W, T) integers: the patches by word and topic
    n_mt : (M, T) integers: the patches by image and topic
    alpha, beta : positive numbers: the priors on theta and on phi
    rng : a numpy.random.Generator

    Change z, n_wt and n_mt in place, and nothing else. The counts
    agree with z on entry, and must agree with it again on return.
    The patches come in any order, and a word or an image may have
    no patch.
    """
    raise NotImplementedError("sweep is not written yet")


# %% [markdown]
# ```{solution-start} lab-gibbs-sweep
# :class: dropdown
# ```
# We lay the weights end to end and see where a uniform number falls, which is quicker than
# `rng.choice`. We also keep the totals $n_t$ up to date, instead of summing a table for every
# patch.


# %%
def sweep(z, w, m, n_wt, n_mt, alpha, beta, rng):
    W = len(n_wt)
    n_t = n_wt.sum(axis=0)
    for i in range(len(z)):
        # Take patch i out of the counts.
        word, image, old = w[i], m[i], z[i]
        n_wt[word, old] -= 1
        n_mt[image, old] -= 1
        n_t[old] -= 1
        # Draw its topic from the conditional.
        phi = (n_wt[word] + beta) / (n_t + W * beta)
        running = (phi * (n_mt[image] + alpha)).cumsum()
        new = running.searchsorted(rng.random() * running[-1])
        # Put it back, under its new topic.
        z[i] = new
        n_wt[word, new] += 1
        n_mt[image, new] += 1
        n_t[new] += 1


# %% [markdown]
# ```{solution-end}
# ```
#
# (lab-gibbs-check)=
# ## Check it
#
# A correct sweep leaves the posterior *invariant*: if the topics are a draw from the posterior
# before the sweep, then they are still a draw from the posterior after it. The check uses this
# property directly. On a few problems of two to five patches, it draws a state from the exact
# posterior, runs your sweep once, and notes the result. After some thousands of repetitions it
# compares the frequencies with the exact probabilities. A sweep that did nothing would pass that
# test, so the check also requires that every patch moves, and that the counts agree with the
# topics.
#
# The check takes a few seconds. If it fails, it says what it saw, and names the mistake if it
# recognises it. Because it is a statistical test, it can reject a correct sampler by bad luck, but
# that happens at most once in 10,000 runs. `check_gibbs(sweep, seed=1)` repeats it with new draws.

# %%
from lmvlib.study.labs import check_gibbs

check_gibbs(sweep)

# %% [markdown]
# ## Run it on real scenes
#
# The library comes with the counts of visual words in the scenes of {ref}`ch-scenes`. Plain Python
# is slow, so we take ten images from each of four categories, and 100 patches from each image.

# %%
from lmvlib import GibbsLDA
from lmvlib.study import records
from lmvlib.study.claims import claim
from lmvlib.study.page import show, subplots

scenes = records.load("scenes_counts").set_index("descriptor")
all_counts = np.array(scenes.train["sift"])
category = np.array(scenes.y_train["sift"])
NAMES = {0: "coast", 1: "forest", 8: "tall building", 12: "office"}

rng = np.random.default_rng(0)
counts = [
    rng.multivariate_hypergeometric(image, 100)  # 100 of its patches
    for c in NAMES
    for image in all_counts[category == c][:10]
]

# %% [markdown]
# Given `sweep=`, the library's `GibbsLDA` calls your function in place of its own. We fit four
# topics in this way, without showing the model any labels. Then we fit them five more times with
# the library's sampler, to see how much two correct chains can differ.

# %%
settings = dict(n_topics=4, n_sweeps=40, topic_init="random")
mine = GibbsLDA(sweep=sweep, random_state=0, **settings).fit(counts)
others = [
    GibbsLDA(random_state=seed, **settings).fit(counts)
    for seed in range(1, 6)
]
traces = np.array([model.log_probability_ for model in others])

fig, (left, right) = subplots(1, 2, figsize=(7, 2.8))
[yours] = left.plot(mine.log_probability_, zorder=3)
library = left.plot(traces.T, color="0.7")
left.legend([yours, library[0]], ["yours", "library"])
left.set(xlabel="sweep", ylabel="log p(w, z)")
right.stackplot(range(40), mine.theta_.T, step="mid", linewidth=0)
right.set_xticks([4.5, 14.5, 24.5, 34.5], NAMES.values(), rotation=20)
right.set(xlabel="image", ylabel="topic proportions")
show(
    fig,
    """**Your sampler beside the library's.** On the left, a correct
    chain climbs as the library's five chains do. On the right, each
    column is an image and each colour is one of your topics. Look for
    topics that follow the categories.""",
    alt="Six rising curves, and the topic proportions of 40 images.",
)

# %% tags=["hide-input"]
last, ends = mine.log_probability_[-1], traces[:, -1]
claim(
    "the lab's chain ends near the library's",
    abs(last - ends.mean()) < 0.15 * (ends - traces[:, 0]).mean(),
)

# %% [markdown]
# ## Go further
#
# Give any new version of your function a new name, so that `sweep` remains the one that you hand
# in.
#
# ```{exercise} A mistake that the real counts hide (medium)
# :label: lab-gibbs-hidden
# Copy your sweep, and change the copy so that it leaves patch $i$ in the counts while it computes
# the weights. Fit the scenes with it. Could you have told from the figure that it is wrong? Now
# give it to the check. Why is the mistake so much easier to see on a tiny problem?
# ```
#
# ```{solution} lab-gibbs-hidden
# :class: dropdown
# The mistake adds 1 to three counts of the patch's present topic, so it mainly makes a patch more
# likely to stay where it is. The chain still climbs, and its curve looks like the library's. Where
# a count is large, adding 1 hardly changes its factor. In the check's problems most counts are 0 or
# 1, and with $\beta = 0.05$ the extra patch turns a numerator of 0.05 into one of 1.05.
# ```
#
# ```{exercise} Compile it (medium)
# :label: lab-gibbs-compile
# Compile your sweep with `fast = numba.njit(sweep)`, check `fast`, and fit 40 topics to all of
# `all_counts` with it. Numba does not support `rng.choice`, so you need another way to draw a
# topic.
# ```
#
# ```{solution} lab-gibbs-compile
# :class: dropdown
# Form the running sums with `running = np.cumsum(weights)`, and take the new topic to be
# `np.searchsorted(running, rng.random() * running[-1])`. Then call `check_gibbs(fast)` and
# `GibbsLDA(40, sweep=fast).fit(all_counts)`.
# ```
