# %% [markdown]
# (ch-fast)=
# # Making it fast
#
# {ref}`The plain sampler <ch-gibbs>` is right, and far too slow. Birds has $N$ = 450,000 training
# patches, and the paper uses $W$ = 1,000 words. Even in $D$ = 48 dimensions, one word step takes
# $NWD^2 \approx 10^{12}$ multiplications. How fast can it be made, if **the chain must still sample
# the same posterior**?

# %% tags=["hide-input"]
from time import perf_counter

import numba
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import softmax
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from lmvlib import DenseSIFT, LatentMixtureVocabulary
from lmvlib.datasets import make_tiles, split_birds
from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.lda.parallel_sweep import BlockedSweep
from lmvlib.models.mixture.full_covariance import moments, pooled_prior
from lmvlib.models.mixture.gaussians import Gaussians
from lmvlib.models.mixture.sampler import Sampler, relative
from lmvlib.models.mixture.starting_words import kmeans_start
from lmvlib.models.words.nearest_centers import NearestCenters
from lmvlib.study import records, tables
from lmvlib.study.bags import describe
from lmvlib.study.claims import claim
from lmvlib.study.metrics import paired_interval
from lmvlib.study.page import interval, say, show, subplots
from lmvlib.study.settings import VOCABULARY

[t] = records.load("bench_steps").to_dict("records")
steps, now = {}, dict(draws=t["draws"], gaussians=t["gaussians"])
for name, change in {
    "naive": {"densities": t["by patch"]},
    "one matrix product per word": {"densities": t["by word"]},
    "32-bit floats": {"densities": t["float32"]},
    "compiled draws": {"draws": t["draw kernel"]},
    "shortlist of 16": {
        "lists": t["lists"],
        "densities": t["by list"],
        "draws": t["list draws"],
    },
    "5 lists in 50 sweeps": {"lists": t["lists"] / 10},
    "density and list kernels": {
        "lists": t["list kernel"] / 10,
        "densities": t["density kernel"],
    },
    "Gaussian kernels": {"gaussians": t["gaussian kernel"]},
}.items():
    now |= change
    steps[name] = sum(now.values())
steps[f"{t['cores']} cores"] = t["all cores"]
seconds = np.array(list(steps.values()))

fig, ax = subplots(figsize=(7, 3.4))
bars = ax.barh(list(steps), seconds, log=True)
ax.bar_label(bars, fmt=lambda s: f" {s:,.{2 * (s < 10)}f} s")
ax.set(xlabel="seconds a sweep", xlim=(seconds[-1] / 2, 4 * seconds[0]))
ax.invert_yaxis()
show(
    fig,
    f"""**From the naive sweep to the tuned one**, for {t["N"]:,} patches
    of Birds and 1,000 words. Each bar keeps the changes above it. The
    axis is logarithmic, so equal drops are equal ratios.""",
    alt="Horizontal bars that shorten from top to bottom.",
)
say(f"""Together the steps gain a factor of
{round(seconds[0] / seconds[-1], -2):,.0f}, and turn 50 sweeps from
{50 * seconds[0] / 3600:.1f} hours into {50 * seconds[-1]:.0f} seconds.""")

# %%
# True runs the shortlist's experiments on your copy of Birds, with
# fewer words and patches. False shows the recorded, full-size runs.
QUICK = False
N_WORDS, N_PATCHES, EVERY = (200, 150, 5) if QUICK else (1000, 1500, 1)

# %% [markdown]
# Each step comes as a few plain lines, against which we check the library's compiled code. For
# those checks, we run a small labelled fit on bundled photographs of textures, and keep the
# `chain`, its Gaussians `G`, and a sample `X` of the descriptors.


# %%
def run_chain(bags, y, W, n_sweeps, D=48):
    """The library's sampler after a labelled fit, step by step."""
    rng, T = np.random.default_rng(0), len(set(y))
    axes = LatentMixtureVocabulary(
        1, n_sweeps=1, n_components=D, random_state=0
    ).fit(bags)
    X = np.concatenate([axes.project(bag) for bag in bags])
    w, n = kmeans_start(X, W, rng), [len(bag) for bag in bags]
    sizes = {"n_words": W, "n_topics": T, "n_classes": T}
    state = Assignments(
        w, n, y.repeat(n), **sizes, alpha=0.5, beta=0.1, rng=rng
    )
    chain = Sampler(X, state, pooled_prior(X, w, 150), rng)
    with threadpool_limits(1, user_api="blas"):
        for sweep in range(n_sweeps):
            if sweep in (0, 2, 6, 12, 20):
                chain.refresh_shortlist(16)
            chain.sweep()
    return chain


tiles, y = make_tiles(n_per_class=8)
chain = run_chain(DenseSIFT(200).transform(tiles), y, 100, 5)
X, G = chain.X[::24], chain.gaussians
everything = np.tile(np.arange(len(G.means)), (len(X), 1))

# %% [markdown]
# ## The same arithmetic, better arranged
#
# The naive word step takes one patch and applies all $W$ inverse
# covariances to it. That reads $WD^2$ numbers, 18 MB, for every patch,
# and uses each once. The processor spends its time waiting for memory.


# %%
def by_patch(X, means, U):
    """(n, W) log densities, less a constant. U U^T is Sigma^-1."""
    precisions = U @ U.mT
    squares = [
        np.einsum("wd,wde,we->w", x - means, precisions, x - means)
        for x in X
    ]
    return log_det(U) - np.array(squares) / 2


def log_det(U):
    return np.log(U.diagonal(axis1=-2, axis2=-1)).sum(axis=-1)


# %% [markdown]
# The densities do not depend on the counts, only the draws do. So all
# the densities can be found first, in any order. The Gaussian step
# already yields a triangular $U$ with $\Sigma^{-1} = UU^\top$, by
# {eq}`gibbs-draw`. For a row vector $x$, the exponent's quadratic form
# is then a squared length, and the determinant of a triangular matrix
# is the product of its diagonal:
#
# $$
# \begin{aligned}
# \log \mathcal N_w(x) &= \sum_j \log U_{jj} - \tfrac D2 \log 2\pi \\
# &\quad - \tfrac12 \big\lVert (x - \mu_w)\, U \big\rVert^2.
# \end{aligned}
# $$ (fast-density)
#
# Take one *word* at a time, and this is a matrix product for all the
# patches, with $U$ staying in the cache. With 32-bit floats in place
# of 64-bit ones, each instruction also handles twice as many numbers.


# %%
def one_word(X, mean, U):
    Y = (X - mean) @ U
    return log_det(U) - np.einsum("id,id->i", Y, Y) / 2


def by_word(X, means, U):
    return np.transpose([one_word(X, *word) for word in zip(means, U)])


exact = by_patch(X, G.means, G.factors)
scipy = stats.multivariate_normal(G.means[0], G.covariances()[0])
constant = X.shape[1] / 2 * np.log(2 * np.pi)
assert_allclose(exact[:, 0] - constant, scipy.logpdf(X), atol=1e-4)
single = by_word(X, np.float32(G.means), np.float32(G.factors))
assert_allclose(single, exact, atol=1e-3)

# %% [markdown]
# The draws must stay in order, since each changes the counts that the
# next one reads. That loop is slow only because it is Python. The Numba
# compiler turns it, almost as it stands, into a *kernel*: a short loop in
# machine code. Given the same uniform numbers, the library's kernel draws
# the same words.


# %%
def draw_words(w, z, n_wt, beta, words, likelihood, u):
    """Redraw w[i] from among the candidates words[i]."""
    for i in range(len(u)):
        n_wt[w[i], z[i]] -= 1
        weights = likelihood[i] * (n_wt[words[i], z[i]] + beta)
        running = weights.cumsum()
        w[i] = words[i, running.searchsorted(u[i] * running[-1])]
        n_wt[w[i], z[i]] += 1


state, rng = chain.state, np.random.default_rng(0)
w, n_wt = state.w.copy(), state.n_wt.copy()
offer = everything, rng.random(everything.shape), rng.random(len(X))
draw_words(w, state.z, n_wt, state.beta, *offer)
state.sample_words(slice(len(X)), *offer)
assert_array_equal(state.w, w)

# %% [markdown]
# ## Less arithmetic: a shortlist
#
# Nearly all of a patch's probability {ref}`lies with a few words <fast-missed>`, so we
# score only the $S$ whose means are nearest to it.
# Call them its *shortlist* $L$. Distances cost
# $D$ operations a word instead of $D^2$, and come from one matrix
# product, since $\lVert x - \mu \rVert^2 = \lVert x \rVert^2 -
# 2 x \cdot \mu + \lVert \mu \rVert^2$ and the first term is the same for
# every word. Each word then scores just the patches that listed it.


# %%
def shortlist(X, means, S):
    distance = (means**2).sum(axis=1) - 2 * X @ means.T
    return distance.argpartition(S, axis=1)[:, :S]


def by_list(X, means, U, words):
    """(n, K) log densities of each patch's candidate words."""
    out, order = np.empty(words.size, X.dtype), words.argsort(axis=None)
    ends = np.bincount(words.ravel(), minlength=len(means)).cumsum()
    for k, pairs in enumerate(np.split(order, ends[:-1])):
        out[pairs] = one_word(
            X[pairs // words.shape[1]], means[k], U[k]
        )
    return out.reshape(words.shape)


L = NearestCenters(G.means).query(X, 16)
assert np.mean(np.sort(L) == np.sort(shortlist(X, G.means, 16))) > 0.99
plain = by_list(X, G.means, G.factors, L)
assert_allclose(G.log_density(X, L), plain - constant, atol=1e-3)

# %% [markdown]
# ### Why the chain is still right
#
# Write $\pi(w)$ for the patch's full conditional, {eq}`gibbs-word`.
# Simply drawing from $\pi$ restricted to $L$ is wrong: words off the
# list would get probability zero, instead of a small one. Leaving a
# patch alone when its word is off the list does preserve $\pi$, but then
# no patch can ever cross between the list and the rest.
#
# We add a *guest*: one more candidate $g$, which depends on the current
# word. If $w$ is on the list, $g$ is any of the $W$ words, uniformly. If
# it is not, the guest is $w$ itself. The pair has the distribution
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
# Summing over $g$ gives back $\pi(w)$. So a Gibbs sampler for the pair,
# which draws $g$ given $w$ and then $w$ given $g$, leaves $\pi$
# unchanged. We have just described the first draw. For the second, hold
# $g$ fixed in {eq}`fast-pair` and multiply by $W$:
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
# That takes $S + 1$ densities, and every word can be reached. The
# factor $W$ makes up for how rarely a given guest is invited. Here is
# the matrix of moves from word to word, with the guest summed out, and
# the check that it keeps $\pi$.


# %%
def moves(pi, listed, bonus):
    """P[v, w]: the probability that a patch goes from v to w."""
    W = len(pi)
    P = np.zeros((W, W))
    for v in range(W):
        guests = range(W) if listed[v] else [v]
        for g in guests:
            weights = pi * np.where(listed, 1, bonus * np.eye(W)[g])
            P[v] += weights / weights.sum() / len(guests)
    return P


pi, listed = np.array([0.4, 0.3, 0.2, 0.06, 0.04]), np.arange(5) < 2
P = moves(pi, listed, bonus=len(pi))
assert_allclose(pi @ P, pi)
assert np.all(P @ P > 0)  # any word to any word, in two steps

# %% [markdown]
# The library must make the same moves. The folded cell gives it 50,000
# patches with this $\pi$ and this list, and counts where they go.

# %% tags=["hide-input"]
before = np.arange(50_000) % 5
sizes = {"n_words": 5, "n_topics": 1, "n_classes": 0}
priors = {"alpha": 1, "beta": 1e9}  # so large that counts play no part
many = Assignments(
    before, [50_000], np.full(50_000, -1), **sizes, **priors, rng=rng
)
zeros = np.zeros((50_000, 1), np.float32)
toy = Sampler(zeros, many, pooled_prior(zeros, before, 1), rng)
# A Gaussian's density at its mean is in proportion to its U.
toy.gaussians = Gaussians(np.zeros((5, 1)), pi.reshape(5, 1, 1))
toy.shortlist = np.tile(np.flatnonzero(listed), (50_000, 1))
toy.sample_words()
went = np.eye(5)[before].T @ np.eye(5)[many.w] / 10_000
claim("the library moves as `P` does", np.abs(went - P).max() < 0.025)

# %% [markdown]
# The argument holds for *any* list that is not chosen by looking at
# $w$. A poor list slows the chain, and does not bias it.
#
# ### Freezing the list
#
# Finding the lists still touches every word, and now costs more than
# the densities do. Can we reuse them? There are three cases.
#
# - **A new list every sweep** is a function of the patch and the
#   current means. The word step holds both fixed, so it is exact.
# - **A list that never changes again** is a constant of the chain, and
#   also exact, wherever it came from.
# - **A list renewed now and then** depends on the means of some sweeps
#   ago. Those were drawn given the words of that time, which resemble
#   the present ones. So the list does know something about $w$, and the
#   argument fails.
#
# The library renews the list at sweeps 0, 2, 6, 12, 20 and so on, while
# the means move fastest, and only in the first half of a fit. That half
# is *burn-in*: its job is to find a good starting state, which needs no
# exactness. From the last renewal on, the chain is exact.
#
# ## Kernels and cores
#
# NumPy copies each word's patches, writes the product $Y$ to memory and
# reads it back. It also multiplies by the zeros of $U$. The library's
# kernel for `by_list` takes six patches at a time, keeps their rows of
# $Y$ in the processor's vector registers, 16 columns at a time, and
# stops each block of columns where the zeros begin. The kernel for
# `shortlist` is built the same way, and stores no matrix of distances.
#
# The Gaussian step needs each word's count, mean and scatter. One
# counting sort groups the patches by word, where the plain version
# makes a pass over all of them for each word.


# %%
def plain_moments(X, w, W):
    for k in range(W):
        x = np.float64(X[w == k])
        mean = x.sum(axis=0) / max(len(x), 1)
        yield len(x), mean, (x - mean).T @ (x - mean)


ours = zip(*plain_moments(chain.X, state.w, state.W))
for plain, fast in zip(ours, moments(chain.X, state.w, state.W)):
    assert_allclose(fast, plain, atol=1e-9)

# %% [markdown]
# Densities, lists and Gaussians split into independent tasks, which run
# on all cores. The tasks and their random numbers do not depend on the
# number of threads, so neither does the model. The draws stay on one
# core: two threads that update the same counts would not be exact.
#
# ## What is approximate
#
# (fast-missed)=
# ### The mass off the list
#
# The posterior is exact in the long run, but a fit has only 50 sweeps.
# A word off the list is offered once in $W$ sweeps, so in practice a
# patch that should move there does not. How much of the conditional is
# at stake? We run the chain on Birds, and score some patches with every
# word.


# %%
def missed_mass(data, every, W):
    train = split_birds()[0].subset(slice(None, None, every))
    chain = run_chain(describe(train), train.target, W, 50)
    X, state, G = chain.X, chain.state, chain.gaussians
    i = np.random.default_rng(0).choice(len(X), 5000, replace=False)
    n_wt = state.n_wt.T[state.z[i]] - np.eye(W)[state.w[i]]
    log_N = by_word(X[i], G.means, G.factors)
    pi = softmax(log_N + np.log(n_wt + state.beta), axis=1)

    def off(L):
        return 100 - 100 * np.take_along_axis(pi, L, 1).sum(1).mean()

    sizes = 2 ** np.arange(8)
    fresh = [off(shortlist(X[i], G.means, S)) for S in sizes]
    return {
        "S": sizes,
        "fresh": fresh,
        "frozen": off(chain.shortlist[i]),
        "log_p": chain.log_probability() / len(X),
    }


# %% tags=["hide-input"]
[mass] = records.run(
    "fast_missed_mass",
    missed_mass,
    [{"data": "birds", "every": EVERY, "W": N_WORDS}],
    check={"data": "birds", "every": 50, "W": 130},
    tolerance={"frozen": 0.3, "log_p": 0.05},
).itertuples()
tables.listed(
    ["words listed", *mass.S],
    [["missed (%)", *mass.fresh]],
    caption=f"""The share of the conditional that a fresh list misses,
    after 50 sweeps with {mass.W:,} words, averaged over 5,000 patches.""",
)
say(f"""The library's list of 16, frozen 30 sweeps earlier, misses
{mass.frozen:.1f}%.""")

# %% [markdown]
# ### Does it change the result?
#
# The fitted model takes the same short cut with a new image: it looks
# for each patch's likeliest word among the $2S$ nearest. That is a plain
# approximation, with no guest to mend it. We measure both effects on the
# Birds validation images, beside the sampler that scores every word.
# The classifier is that of {ref}`ch-words`.


# %%
def classifier():
    root = FunctionTransformer(np.sqrt)
    svm = SVC(C=10, kernel="linear")
    return make_pipeline(Normalizer("l1"), root, svm)


def validate(data, W, n_patches, shortlist, seed):
    train, held = split_birds("validation")
    features = {"n_patches": n_patches}
    bags, new = describe(train, features), describe(held, features)
    words = LatentMixtureVocabulary(W, random_state=seed, **VOCABULARY)
    words.set_params(n_sweeps=20, shortlist=shortlist)
    model = make_pipeline(words, classifier())
    accuracy = model.fit(bags, train.target).score(new, held.target)
    quick = np.concatenate(words.assign(new[::10]))
    words.set_params(shortlist=None)
    full = np.concatenate(words.assign(new[::10]))
    return {
        "accuracy": 100 * accuracy,
        "changed": 100 * np.mean(quick != full),
        "log_p": words.log_probability_[-1] / words.word_counts_.sum(),
    }


settings = records.grid(
    data="birds",
    W=N_WORDS,
    n_patches=N_PATCHES,
    shortlist=[16, None],
    seed=range(3),
)

# %% tags=["hide-input"]
runs = records.run(
    "fast_accuracy",
    validate,
    settings,
    check=dict(data="birds", W=60, n_patches=60, shortlist=8, seed=0),
    tolerance={"accuracy": 14, "changed": 0.8, "log_p": 0.02},
)
full, short = runs[runs.shortlist.isna()], runs.dropna()
gain = paired_interval(short.accuracy, full.accuracy)
behind = full.log_p.mean() - short.log_p.mean()
say(f"""With 120 training and 180 validation images, the full sampler scores
{full.accuracy.mean():.1f}%. The shortlist changes that by {interval(*gain)}
points, with a 95% interval over three seeds: within the noise. It does slow
the climb, and after 20 sweeps the log probability is {behind:.2f} lower for
each patch. In new images it gives {short.changed.mean():.1f}% of the patches
another word than the full search would.""")
claim("the list costs no clear accuracy", gain[1] < 0 < gain[2])
claim("the list slows the climb", behind > 0)

# %% [markdown]
# Two smaller approximations remain. In 32-bit floats a log density is
# off by less than 0.001, as we checked above. And a candidate whose
# density is below $e^{-80}$ of the best one's is raised to that, since
# smaller numbers are slow to multiply. PCA is not on this list: it
# changes the model, and is one of {ref}`our choices <gibbs-choices>`.
# `shortlist=None` gives the sampler with no list at all.
#
# ## Optional: the topic step
#
# With labels on every image the topic step is idle, but in plain LDA it
# is the whole job. It has little arithmetic. Its trouble is *latency*:
# each draw waits for the counts that the one before has just written,
# while a modern core could be working on dozens at once.
#
# A Gibbs sampler may visit the patches in any order that does not
# depend on the topics. The library takes them in *rounds* of up to
# $R = 16$, one to each lane of the processor's vectors, and no two from
# the same image or with the same word. Write
# {eq}`gibbs-topic` for one of them as
#
# $$
# \begin{aligned}
# p_t &= \frac{a_t}{n^{-i}_t + W\beta}, \\
# a_t &= \big(n^{-i}_{w_i t} + \beta\big)\big(n^{-i}_{mt} + \alpha\big).
# \end{aligned}
# $$ (fast-topic)
#
# The round's other patches cannot change $a_t$. They can change
# $n^{-i}_t$, but it cannot fall below $\ell_t = \max(n_t - R, 0)$, with
# $n_t$ taken at the start of the round. So
# $q_t = a_t / (\ell_t + W\beta)$ is at least $p_t$, and is known in
# advance. All the patches *propose* a topic from their $q$ together.
# Then each in turn accepts its proposal with probability $p_t / q_t$,
# and otherwise draws afresh from $p$.
#
# Let $P$ and $Q$ be the sums of $p$ and $q$. Topic $t$ is proposed and
# accepted with probability $(q_t / Q)(p_t / q_t) = p_t / Q$. Summing
# over $t$, a proposal fails with probability $1 - P/Q$. In all, the
# patch takes topic $t$ with probability
#
# $$
# \frac{p_t}{Q} + \Big(1 - \frac PQ\Big) \frac{p_t}{P} = \frac{p_t}{P},
# $$ (fast-exact)
#
# which is the exact conditional. The test is cheap because $a_t$ cancels
# in $p_t / q_t$. It rarely fails, since $n_t$ is in the thousands.


# %%
def propose_and_test(a, n_t, lower, mass, rng):
    q = a / (lower + mass)
    t = rng.choice(len(a), p=q / q.sum())
    if rng.random() < (lower[t] + mass) / (n_t[t] + mass):
        return t
    p = a / (n_t + mass)
    return rng.choice(len(a), p=p / p.sum())


a, n_t, lower = np.array([[1, 2, 3], [9, 4, 30], [1, 0, 22]])
draws = [propose_and_test(a, n_t, lower, 2, rng) for _ in range(5000)]
p = a / (n_t + 2)
assert_allclose(np.bincount(draws) / 5000, p / p.sum(), atol=0.025)

# %% [markdown]
# {ref}`ch-lda` checks the library's kernel against an enumerated
# posterior, and {ref}`ch-speed` times it.
#
# ### Plain LDA on all cores
#
# A common way to use two cores gives each its own images and its own
# words, and lets them ignore each other's changes to $n_t$. That is no
# longer the right chain. We can make it right by sampling the one thing
# that the two groups of words share.
#
# Let $\psi_{gt}$ be the sum of $\phi_{tw}$ over the $W_g$ words of group
# $g$ (no longer a guest), and $n_{gt}$ the sum of their counts.
# Sums of a Dirichlet's entries
# are Dirichlet again, so conjugacy gives
#
# $$
# \begin{aligned}
# \psi_{\cdot t} \mid \mathbf z \sim \operatorname{Dir}(&n_{1t} + W_1 \beta, \\
# &n_{2t} + W_2 \beta).
# \end{aligned}
# $$ (fast-psi)
#
# The shares *within* a group, $\phi_{tw} / \psi_{gt}$, form a Dirichlet of
# their own, which is independent of $\psi$ and of the other group. We
# integrate those out as before. In {eq}`fast-topic`, the estimate of
# $\phi_{tw}$ then gives way to $\psi_{gt}$ times that of the word's share,
# $(n^{-i}_{wt} + \beta) / (n^{-i}_{gt} + W_g \beta)$. For a patch whose
# word is in group $g$,
#
# $$
# p(z_i = t \mid \psi, \mathbf z^{-i}) \propto
# \frac{\psi_{gt}\, a_t}{n^{-i}_{gt} + W_g \beta}.
# $$ (fast-block)
#
# This reads only the counts of the patch's own image and group. So one
# core can redraw group 1 in the first half of the images, while another
# redraws group 2 in the second. Then we draw $\psi$ again, and they swap
# halves. Every step is a Gibbs step for $p(\mathbf z, \psi \mid \mathbf
# w)$, so $\mathbf z$ keeps its posterior. `GibbsLDA` does this for large
# collections, with up to eight groups.


# %%
def sweep_given_psi(w, m, z, group, alpha, beta, rng):
    topic, mass = np.eye(2)[z], beta * np.bincount(group)
    n_gt = np.eye(2)[:, group[w]] @ topic
    psi = np.transpose([rng.dirichlet(n + mass) for n in n_gt.T])
    for i, g in enumerate(group[w]):
        topic[i] = 0
        a = ((w == w[i]) @ topic + beta) * ((m == m[i]) @ topic + alpha)
        p = psi[g] * a / ((group[w] == g) @ topic + mass[g])
        z[i] = rng.random() > p[0] / p.sum()
        topic[i, z[i]] = 1


# %% [markdown]
# On a collection of four patches, this plain version and the library
# agree on how often all four share a topic.


# %%
w, m, z = np.array([[0, 0, 1, 2], [0, 0, 0, 1], [0, 0, 0, 0]])
sizes = {"n_words": 3, "n_topics": 2, "n_classes": 0}
tiny = Assignments(
    w, [3, 1], np.full(4, -1), **sizes, alpha=0.5, beta=0.5, rng=rng
)
in_blocks, united = BlockedSweep(tiny, 2), []
for _ in range(2000):
    sweep_given_psi(w, m, z, np.array([0, 1, 0]), 0.5, 0.5, rng)
    in_blocks(rng)
    united.append([np.ptp(z) == 0, np.ptp(in_blocks.z) == 0])
assert_allclose(*np.mean(united, axis=0), atol=0.05)

# %% [markdown]
# (fast-timing)=
# ## Optional: how the steps were timed
#
# A sweep of a labelled fit has four parts: lists, densities, draws and Gaussians. We time every
# version of each part on Birds, in one run and on one core. Slow versions are timed on the first
# patches and scaled up. Each bar of the opening figure replaces one part, and is the parts' sum.


# %% tags=["hide-input"]
def time_parts(data, W):
    train, _ = split_birds()
    bags = DenseSIFT().transform(train.paths)
    chain = run_chain(bags, train.target, W, 10)
    X, state, G, N = chain.X, chain.state, chain.gaussians, len(chain.X)
    double = G.means, G.factors
    single = np.float32(G.means), np.float32(G.factors)
    every = np.tile(np.arange(W, dtype=np.int32), (20_000, 1))
    L = np.column_stack([chain.shortlist, state.w])
    u, ones = np.random.default_rng(0).random(N), np.ones(1, np.float32)

    def clock(function, n=N):
        """The least of three times, scaled from n patches to all."""
        seconds = []
        for _ in range(3):
            start = perf_counter()
            function(slice(n))
            seconds.append(perf_counter() - start)
        return min(seconds) * N / n

    def draws(words, compiled):
        offer = words, ones.repeat(words.size).reshape(words.shape)
        w, n_wt = state.w.copy(), state.n_wt.copy()
        return lambda r: (
            state.sample_words(r, *offer, u[r])
            if compiled
            else draw_words(w, state.z, n_wt, 0.1, *offer, u[r])
        )

    def gaussians(_):
        prior = chain.prior
        for n, mean, S in plain_moments(X, state.w, W):
            Sigma = stats.invwishart.rvs(prior.nu + n, prior.psi + S)
            chain.rng.multivariate_normal(mean, Sigma / (n + 1))

    def tasks(function):  # in the library's pieces, which fit the cache
        pieces = [slice(i, i + 7710) for i in range(0, N, 7710)]
        return lambda _: [function(r) is None for r in pieces]

    def whole():
        renew = clock(lambda _: chain.refresh_shortlist(16))
        return clock(lambda _: chain.sweep()) + renew / 10

    cores = numba.get_num_threads()
    A = np.ones((3000, 3000), np.float32)
    with threadpool_limits(1):
        parts = {"all cores": whole(), "cores": cores, "N": N}
        numba.set_num_threads(1)
        parts["one core"] = whole()
        parts |= {
            "by patch": clock(lambda r: by_patch(X[r], *double), 200),
            "by word": clock(
                lambda r: softmax(by_word(X[r], *double), axis=1), 4000
            ),
            "float32": clock(
                lambda r: softmax(by_word(X[r], *single), axis=1), 4000
            ),
            "by list": clock(
                lambda _: softmax(by_list(X, *single, L), axis=1)
            ),
            "density kernel": clock(
                tasks(lambda r: relative(G.log_density(X[r], L[r])))
            ),
            "lists": clock(
                tasks(lambda r: shortlist(X[r], single[0], 16))
            ),
            "list kernel": clock(lambda _: chain.refresh_shortlist(16)),
            "gaussians": clock(gaussians),
            "gaussian kernel": clock(
                lambda _: chain.sample_gaussians()
            ),
            "draws": clock(draws(every, False), len(every)),
            "list draws": clock(draws(L, True)),
            "draw kernel": clock(draws(every, True), len(every)),
            "blas flops": 2 * len(A) ** 3 / clock(lambda _: A @ A),
        }
        numba.set_num_threads(cores)
    return parts


[t] = records.run(
    "bench_steps",
    time_parts,
    [{"data": "birds", "W": 1000}],
    benchmark=True,
).to_dict("records")
say(f"""The last bar times the library's whole sweep. On one core that takes
{t["one core"]:.2f} s, and its parts add up to {seconds[-2]:.2f} s.""")

# %% [markdown]
# (fast-left)=
# ### How much is left?
#
# NumPy's product of two large matrices runs close to the
# processor's limit, so it makes a good yardstick. The density kernel
# does a multiplication and an addition for each entry of $U$ that it
# reads: $16 \times (16 + 32 + 48)$ of them, for each of a patch's 17
# candidates.

# %% tags=["remove-input"]
flops = t["N"] * 17 * 2 * 16 * (16 + 32 + 48)
rate, floor = flops / t["density kernel"], flops / t["blas flops"]
say(f"""On one core the matrix product does {t["blas flops"] / 1e9:.0f}
billion operations a second. The kernel does {rate / 1e9:.0f}, or
{rate / t["blas flops"]:.0%} of that, though it also sorts its pairs,
gathers scattered rows and takes exponentials. At the limit the densities
would take {floor:.2f} s, and the sweep would be
{seconds[-2] / (seconds[-2] - t["density kernel"] + floor):.1f} times as
fast. A much larger gain needs less arithmetic, such as a shorter list or
fewer dimensions. {{ref}}`ch-words` tries both.""")

# %% [markdown]
# ## Summary
#
# - Arranging the arithmetic as matrix products gains the most, and changes no result.
# - A shortlist saves most of the rest. One guest word keeps the chain exact, if the list does not
#   depend on the patch's current word.
# - In a short fit the list slows the climb, but costs no accuracy that we can detect.
#
# ## Further reading
#
# - {cite:t}`yao2009` speed up LDA's topic step in another way, through the sparsity of its counts.
# - {cite:t}`bishop2006` covers rejection sampling in section 11.1, and why a chain keeps its
#   distribution in section 11.2.
#
# ## Exercises
#
# ```{exercise} Count the work (easy)
# :label: fast-count
# For $W$ = 1,000, $D$ = 48 and $S$ = 16, how many multiplications does a
# patch need for all densities, for the listed ones, and for its list?
# Take $D^2/2$ for a density. Why is freezing the list worth the trouble?
# ```
#
# ```{solution} fast-count
# :class: dropdown
# All densities take $WD^2/2$ = 1,152,000. The listed ones and the guest
# take $(S + 1)D^2/2$ = 19,584, and the list takes $WD$ = 48,000. So a
# list renewed in every sweep would be over two thirds of the work.
# ```
#
# ```{exercise} Forget the factor (medium)
# :label: fast-factor
# Give the guest the weight $\pi(g)$ instead of $W\pi(g)$. Which
# distribution does the chain now keep? Check with `moves`.
# ```
#
# ```{solution-start} fast-factor
# :class: dropdown
# ```
# Let $\pi'$ be $\pi$ with every word off the list divided by $W$. The
# faulty weights are {eq}`fast-guest` for $\pi'$, so the chain keeps
# $\pi'$: unlisted words become $W$ times too rare.

# %%
kept = np.linalg.matrix_power(moves(pi, listed, bonus=1), 1000)[0]
wrong = pi / np.where(listed, 1, 5)
assert_allclose(kept, wrong / wrong.sum())
print("wanted", pi, "\nkept  ", kept.round(3))

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} A list that peeks (hard)
# :label: fast-peek
# It is tempting to put a patch's current word on its list, and to skip
# the guest. Show that this is exact if the list is a *fixed* group that
# contains the word. Then let the list be the current word and the two
# likeliest ones, and show that it is not.
# ```
#
# ```{solution-start} fast-peek
# :class: dropdown
# ```
# Divide the words into fixed groups. The group is a function of the
# word, and redrawing the word given its group is a Gibbs step, which
# keeps $\pi$. It never changes the group, though. With the second rule,
# a patch can leave an unlikely word but never return to it, so all the
# mass drains into the top two.

# %%
P = pi * (listed | np.eye(5, dtype=bool))
P /= P.sum(axis=1, keepdims=True)
kept = pi @ np.linalg.matrix_power(P, 100)
assert_allclose(kept, [4 / 7, 3 / 7, 0, 0, 0], atol=1e-9)
print("wanted", pi, "\nkept  ", kept.round(3))

# %% [markdown]
# ```{solution-end}
# ```
