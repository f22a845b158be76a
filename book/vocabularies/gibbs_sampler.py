# %% [markdown]
# (ch-gibbs)=
# # The Gibbs sampler
#
# {ref}`The last chapter <ch-generative>` went from words and topics to descriptors. Learning goes
# the other way: given only the descriptors, and perhaps some labels, which words and topics made
# them?

# %% tags=["hide-input"]
import itertools

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import gammaln, multigammaln, softmax
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC

from lmvlib import LatentMixtureVocabulary, NormalWishart
from lmvlib.datasets import make_bags, split_birds
from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.mixture.full_covariance import Posterior
from lmvlib.models.mixture.sampler import Sampler
from lmvlib.study import page, records
from lmvlib.study.bags import describe
from lmvlib.study.claims import claim
from lmvlib.study.metrics import paired_interval
from lmvlib.study.page import COLORS, published, say, show, subplots
from lmvlib.study.plots import draw_gaussian
from lmvlib.study.settings import VOCABULARY


def start_chain(bags, w, y, W, T, alpha, beta, prior):
    """The library's sampler, started from words `w` of our choosing."""
    (M, n, D), rng = bags.shape, np.random.default_rng(0)
    labels = np.full(M * n, -1) if y is None else np.repeat(y, n)
    sizes = dict(n_words=W, n_topics=T, n_classes=0 if y is None else T)
    options = sizes | dict(alpha=alpha, beta=beta, rng=rng)
    state = Assignments(np.ravel(w), np.full(M, n), labels, **options)
    return Sampler(np.float32(bags).reshape(-1, D), state, prior, rng)


y = np.arange(40) % 2
arms = [[[4, r], [r, 0.55]] for r in (1.4, -1.4)]
cross = make_bags(np.eye(2)[y], np.eye(2), np.zeros((2, 2)), arms, 30)
halves = KMeans(2, n_init=3, random_state=0).fit(np.vstack(cross.bags))
vague = NormalWishart(np.zeros(2), 0.1, 4, np.eye(2))
chain = start_chain(
    cross.bags, halves.labels_, y, 2, 2, 0.5, 0.1, vague
)
history = []
for _ in range(301):
    history.append((chain.state.w.copy(), chain.gaussians))
    chain.sweep()
same = np.mean(chain.state.w == cross.words.ravel())
claim("the words end as the two arms", max(same, 1 - same) > 0.95)


def draw_sweep(sweep):
    fig, ax = subplots(figsize=(6, 2.9))
    w, drawn = history[sweep]
    ax.scatter(*chain.X.T, c=np.array(COLORS)[w], s=5, lw=0)
    for word in zip(drawn.means, drawn.covariances()):
        draw_gaussian(ax, *word, color="0.2")
    ax.set(xlim=(-6.5, 6.5), xlabel="first coordinate")
    ax.set(ylim=(-3, 3), ylabel="second coordinate")
    return fig


page.play(
    draw_sweep,
    [*range(0, 10, 2), *range(10, 21), 30, 50, 300],
    "sweep",
    """**The sampler at work** on the two crossing words of the last
    chapter, with labelled images. Move the slider, or press Play. Colours
    are the patches' current words, and ellipses the current Gaussians.
    k-means starts the words as the two halves of the cross, and they end
    as its two arms.""",
    alt="""A cross of points. Two ellipses start side by side, then
    stretch and turn until each lies along one arm.""",
)

# %% [markdown]
# If we knew each patch's word, fitting the Gaussians would be easy. If we knew the Gaussians and
# the topics, choosing each patch's word would be easy. Gibbs sampling turns this circle into an
# algorithm. As {ref}`for LDA <ch-lda>`, a *sweep* draws each topic, word and Gaussian in turn from
# its *conditional*, its distribution given the data and all the others. Each draw preserves the
# posterior, by {eq}`lda-invariance`, with an integral for the sum where the unknown is continuous.
#
# Section 2.2 of {cite:t}`larlus2009` gives two of the three conditionals, and one sentence to the
# third. We derive and check all three, and find that the paper's 50 sweeps give a good model, but
# not a converged chain.

# %%
# True runs the last experiment on your copy of Birds, with fewer
# patches and words. False shows the recorded, full-size runs.
QUICK = False
SIZES = {"n_patches": 60, "n_words": 30} if QUICK else {"n_words": 200}

# %% [markdown]
# ## The distribution to be sampled
#
# There are $N$ patches in all. Write $X$ for their descriptors,
# $\mathbf w$ for their words, $\mathbf z$ for their topics, and $G$ for
# the $W$ Gaussians. As before, $n$ counts the patches that have the word
# $w$, topic $t$ or image $m$ in its subscript, and a superscript $-i$
# leaves patch $i$ out of the count.
#
# As in LDA, we integrate out, or collapse, $\theta$ and $\phi$. What is
# left is {eq}`lda-collapsed`, here with its gamma functions written out:
#
# $$
# \begin{aligned}
# p(\mathbf z) &= \prod_m \frac{\Gamma(T\alpha)}{\Gamma(n_m + T\alpha)} \\
# &\quad \times \prod_{m, t} \frac{\Gamma(n_{mt} + \alpha)}{\Gamma(\alpha)}, \\
# p(\mathbf w \mid \mathbf z) &= \prod_t \frac{\Gamma(W\beta)}{\Gamma(n_t + W\beta)} \\
# &\quad \times \prod_{t, w} \frac{\Gamma(n_{wt} + \beta)}{\Gamma(\beta)}.
# \end{aligned}
# $$ (gibbs-urns)
#
# The descriptors do not involve $\theta$ or $\phi$, so their densities
# pass through those integrals untouched. With $\mathcal N_w$ the
# density of word $w$, and a prior on each Gaussian that we choose
# below, the joint distribution is
#
# $$
# \begin{aligned}
# &p(X, \mathbf w, \mathbf z, G) = p(\mathbf z)\, p(\mathbf w \mid \mathbf z) \\
# &\quad \times \prod_w p(\mu_w, \Sigma_w) \prod_i \mathcal N_{w_i}(x_i).
# \end{aligned}
# $$ (gibbs-joint)
#
# Every conditional comes from it by one rule. A conditional is the
# joint divided by something that does not depend on the variable being
# drawn. So **keep the factors that contain the variable, and drop the
# rest**.
#
# ## The topic step
#
# The topic $z_i$ appears only in
# $p(\mathbf z)\, p(\mathbf w \mid \mathbf z)$, which is LDA's joint
# distribution. Once a patch's word is known, its descriptor says
# nothing more about its topic. The conditional is therefore
# LDA's, {eq}`lda-conditional`, which is equation 2 of the paper. For
# patch $i$ of image $m$,
#
# $$
# \begin{aligned}
# &p(z_i = t \mid \text{rest}) \\
# &\quad \propto \frac{n^{-i}_{w_i t} + \beta}{n^{-i}_t + W\beta}
# \,\big(n^{-i}_{mt} + \alpha\big).
# \end{aligned}
# $$ (gibbs-topic)
#
# The paper also divides by $n^{-i}_m + T\alpha$, which is the same for
# every topic. A label rules some topics out: we set their weights to
# zero. If it leaves only one, the step has nothing to do.


# %%
def topic_step(m, w, z, n_wt, n_mt, alpha, beta, rng):
    W, T = n_wt.shape
    for i in range(len(z)):
        n_wt[w[i], z[i]] -= 1
        n_mt[m[i], z[i]] -= 1
        p = (n_wt[w[i]] + beta) / (n_wt.sum(axis=0) + W * beta)
        z[i] = draw(p * (n_mt[m[i]] + alpha), rng)
        n_wt[w[i], z[i]] += 1
        n_mt[m[i], z[i]] += 1


def draw(weights, rng):
    """An index, with probability in proportion to its weight."""
    running = weights.cumsum()
    return running.searchsorted(rng.random() * running[-1])


# %% [markdown]
# ## The word step
#
# The word $w_i$ appears in two factors of {eq}`gibbs-joint`: in
# $p(\mathbf w \mid \mathbf z)$, through the counts, and in the density
# $\mathcal N_{w_i}(x_i)$. Let the patch's topic be $t$. Take the
# patch out of the counts, and put it back with word $w$. The total
# $n_t$ is the same whichever $w$ we choose. Of the other counts just
# one changes, from $n^{-i}_{wt}$ to $n^{-i}_{wt} + 1$. Because
# $\Gamma(a + 1) = a\,\Gamma(a)$, topic $t$'s product over the words in {eq}`gibbs-urns`,
# $\prod_v \Gamma(n_{vt} + \beta)$, becomes
#
# $$
# \big(n^{-i}_{wt} + \beta\big) \prod_v \Gamma(n^{-i}_{vt} + \beta).
# $$
#
# The remaining product does not depend on $w$. Drop it:
#
# $$
# p(w_i = w \mid \text{rest}) \propto
# \mathcal N_w(x_i)\, \big(n^{-i}_{w z_i} + \beta\big).
# $$ (gibbs-word)
#
# The paper writes the second factor as an estimate of $\phi_{tw}$, by
# dividing it by $n^{-i}_t + W\beta$, which is the same for every word.
# Putting an estimate in place of $\phi$ looks like an approximation, but
# the derivation shows that the step is exact.
#
# This is where the model departs from k-means. The first factor asks
# which word *looks* like the patch. The second asks which words the
# patch's topic already *uses*. A patch between two words goes to the
# one that its topic favours, and the Gaussians then follow their
# patches.


# %%
def word_step(X, w, z, n_wt, means, covariances, beta, rng):
    gap = X[:, None] - means  # (N, W, D)
    precisions = np.linalg.inv(covariances)
    squares = np.einsum("iwd,wde,iwe->iw", gap, precisions, gap)
    log_density = -(squares + np.linalg.slogdet(covariances)[1]) / 2
    density = softmax(log_density, axis=1)  # up to a factor in a row
    for i in range(len(w)):
        n_wt[w[i], z[i]] -= 1
        w[i] = draw(density[i] * (n_wt[:, z[i]] + beta), rng)
        n_wt[w[i], z[i]] += 1


# %% [markdown]
# This takes about $NWD^2$ operations a sweep, far more than the other steps. {ref}`ch-fast` avoids
# most of them by scoring only a *shortlist* of nearby words.
#
# (gibbs-gaussians)=
# ## The Gaussian step
#
# The paper says only that the means are sampled from a Gaussian and the
# covariances from a Wishart distribution, by standard techniques. We
# take that to mean the conjugate prior, for which the posterior is in
# the same family. Strictly, it is then the *inverse* of a covariance
# that has a Wishart distribution.
#
# ### The Normal-Wishart prior
#
# Draw $\nu$ vectors independently from $\mathcal N(0, V)$ and add up
# their outer products. The sum is a random symmetric matrix, and its
# distribution is the *Wishart* with $\nu$ degrees of freedom and scale
# $V$. Its mean is $\nu V$, and its density makes sense for any real
# $\nu > D - 1$. The *Normal-Wishart* prior draws the inverse of the
# covariance in this way, and then the mean:
#
# $$
# \begin{aligned}
# \Sigma^{-1} &\sim \operatorname{Wishart}(\nu, \Psi^{-1}), \\
# \mu \mid \Sigma &\sim \mathcal N(\mu_0, \Sigma / \kappa).
# \end{aligned}
# $$ (gibbs-prior)
#
# So $\mu_0$ is a guess at the mean, worth $\kappa$ descriptors. For
# $\nu > D + 1$ the covariance has the prior mean $\Psi/(\nu - D - 1)$.
# The distribution of $\Sigma$ is called the *inverse Wishart*. Its
# density is a standard result,
#
# $$
# p(\Sigma) \propto |\Sigma|^{-(\nu + D + 1)/2}\,
# e^{-\frac12 \operatorname{tr} \Sigma^{-1}\Psi},
# $$
#
# where $\operatorname{tr}$ sums the diagonal of the product after it.
#
# Abbreviate the outer product $aa^\top$ to $[a]$. Then
# $a^\top \Sigma^{-1} a = \operatorname{tr} \Sigma^{-1} [a]$, since both
# are $\sum_{jk} (\Sigma^{-1})_{jk}\, a_j a_k$. So the Gaussian's exponent
# has the same form, and the two densities multiply to
#
# $$
# \begin{aligned}
# &p(\mu, \Sigma) = \frac{|\Sigma|^{-(\nu + D + 2)/2}}{Z(\kappa, \nu, \Psi)} \\
# &\quad \times \exp\Big({-\tfrac12} \operatorname{tr} \Sigma^{-1}
# \big(\Psi + \kappa [\mu - \mu_0]\big)\Big).
# \end{aligned}
# $$ (gibbs-density)
#
# The Gaussian has added one factor $|\Sigma|^{-1/2}$. The constant is
# the Gaussian's $(2\pi/\kappa)^{D/2}$ times the inverse Wishart's, which
# we take on trust. With $\Gamma_D$ the multivariate gamma function, whose
# logarithm is SciPy's `multigammaln`,
#
# $$
# \begin{aligned}
# Z(\kappa, \nu, \Psi) &= (2\pi/\kappa)^{D/2}\; 2^{\nu D/2} \\
# &\quad \times \Gamma_D(\nu/2)\; |\Psi|^{-\nu/2}.
# \end{aligned}
# $$ (gibbs-constant)
#
# ### The posterior
#
# In {eq}`gibbs-joint`, a word's Gaussian appears only in its own prior
# and in the densities of its own patches. The words can therefore be
# drawn separately, and topics play no part. Take one word. Let its $n$
# descriptors have the mean $\bar x$ and the *scatter*
# $S = \sum_i [x_i - \bar x]$.
#
# **Step 1: the likelihood.** Write
# $x_i - \mu = (x_i - \bar x) + (\bar x - \mu)$. In the sum of outer
# products the cross terms vanish, since the $x_i - \bar x$ add up to
# zero. So $\sum_i [x_i - \mu] = S + n[\mu - \bar x]$, and
#
# $$
# \begin{aligned}
# &\prod_i \mathcal N(x_i \mid \mu, \Sigma) = \frac{|\Sigma|^{-n/2}}{(2\pi)^{nD/2}} \\
# &\quad \times \exp\Big({-\tfrac12} \operatorname{tr} \Sigma^{-1}
# \big(S + n[\mu - \bar x]\big)\Big).
# \end{aligned}
# $$ (gibbs-likelihood)
#
# **Step 2: multiply by the prior.** The powers of $|\Sigma|$ add, which
# turns $\nu$ into $\nu + n$. The matrices in the exponents add, to
# $\Psi + S + \kappa[\mu - \mu_0] + n[\mu - \bar x]$.
#
# **Step 3: complete the square in $\mu$.** Put
# $\mu' = (\kappa \mu_0 + n \bar x)/(\kappa + n)$, and split both
# differences at $\mu'$ as step 1 split them at $\bar x$. Since
# $\kappa(\mu' - \mu_0) + n(\mu' - \bar x) = 0$, the cross terms vanish again:
#
# $$
# \begin{aligned}
# &\kappa[\mu - \mu_0] + n[\mu - \bar x] \\
# &= (\kappa + n)[\mu - \mu'] \\
# &\qquad + \kappa[\mu' - \mu_0] + n[\mu' - \bar x] \\
# &= (\kappa + n)[\mu - \mu'] + \frac{\kappa n}{\kappa + n}[\bar x - \mu_0].
# \end{aligned}
# $$
#
# The last line uses
# $\mu' - \mu_0 = \frac{n}{\kappa + n}(\bar x - \mu_0)$ and
# $\mu' - \bar x = -\frac{\kappa}{\kappa + n}(\bar x - \mu_0)$. Since
# $[ca] = c^2 [a]$ for a number $c$, the matrix
# $[\bar x - \mu_0]$ gets the weight
# $(\kappa n^2 + n\kappa^2)/(\kappa + n)^2 = \kappa n/(\kappa + n)$.
#
# **Step 4: read off the result.** The product has the form of
# {eq}`gibbs-density` again. The posterior is Normal-Wishart, with
#
# $$
# \begin{aligned}
# \kappa' &= \kappa + n, \qquad \nu' = \nu + n, \\
# \mu' &= \frac{\kappa \mu_0 + n \bar x}{\kappa + n}, \\
# \Psi' &= \Psi + S + \frac{\kappa n}{\kappa + n}[\bar x - \mu_0].
# \end{aligned}
# $$ (gibbs-posterior)


# %%
def update(prior, x):
    """mu', kappa', nu' and Psi', given one word's (n, D) descriptors."""
    n = len(x)
    x_bar = x.sum(axis=0) / max(n, 1)
    S, gap = (x - x_bar).T @ (x - x_bar), x_bar - prior.mean
    kappa = prior.kappa + n
    mean = (prior.kappa * prior.mean + n * x_bar) / kappa
    psi = prior.psi + S + prior.kappa * n / kappa * np.outer(gap, gap)
    return mean, kappa, prior.nu + n, psi


# %% [markdown]
# The Gaussian step draws from {eq}`gibbs-prior` with these primed values. `draw_word`, below, does
# that. You can take it on trust, and skip to {ref}`the whole sampler <gibbs-whole>`.
#
# ### Optional: Bartlett's decomposition
#
# This is cheaper than adding up $\nu'$ outer products. Put $\nu'$ standard normal vectors in the
# columns of a
# $D \times \nu'$ matrix $H$, so that $HH^\top$ is
# $\operatorname{Wishart}(\nu', I)$. Make its rows orthonormal by
# Gram-Schmidt, from the last row up, and call the result $Q$. Row $j$
# of $H$ is then a combination of rows $j$ to $D$ of $Q$. So $H = AQ$
# with $A$ upper triangular, and $QQ^\top = I$ gives $HH^\top = AA^\top$.
#
# A standard normal vector has independent standard normal coordinates
# in any orthonormal basis that is chosen without looking at it. For
# $k > j$, $A_{jk}$ is such a coordinate: that of row $j$ of $H$ along
# row $k$ of $Q$. Removing these $D - j$ parts leaves a standard normal
# vector in $\nu' - (D - j)$ dimensions, whose length is $A_{jj}$. A sum
# of that many squared standard normals has, by definition, the
# chi-squared distribution with that many degrees of freedom. We can
# thus draw $A$ directly, all entries independently:
#
# $$
# \begin{aligned}
# A_{jj}^2 &\sim \chi^2_{\nu' - D + j}, \\
# A_{jk} &\sim \mathcal N(0, 1) \quad \text{for } 1 \le j < k \le D.
# \end{aligned}
# $$ (gibbs-bartlett)
#
# The result also holds when $\nu'$ is not a whole number. To get the
# right scale, take the lower triangular Cholesky factor $C$ with
# $\Psi' = CC^\top$, and write $C^{-\top}$ for the inverse of its
# transpose. Multiplying the columns of $H$ by $C^{-\top}$ gives
# them the covariance $C^{-\top} C^{-1} = \Psi'^{-1}$, and turns the sum of
# their outer products into $C^{-\top} AA^\top C^{-1}$. So, with
# $\varepsilon$ a standard normal vector,
#
# $$
# \begin{aligned}
# U &= C^{-\top} A, \qquad \Sigma^{-1} = UU^\top, \\
# \mu &= \mu' + U^{-\top} \varepsilon / \sqrt{\kappa'}.
# \end{aligned}
# $$ (gibbs-draw)
#
# The mean has the covariance $U^{-\top}U^{-1}/\kappa' = \Sigma/\kappa'$,
# as it should.


# %%
def draw_word(mean, kappa, nu, psi, rng):
    D = len(mean)
    chi = np.sqrt(rng.chisquare(nu - D + np.arange(1, D + 1)))
    A = np.diag(chi) + np.triu(rng.normal(size=(D, D)), 1)
    root = np.linalg.cholesky(psi) @ np.linalg.inv(A).T  # U^-T
    mu = mean + root @ rng.normal(size=D) / np.sqrt(kappa)
    return mu, root @ root.T


# %% [markdown]
# (gibbs-whole)=
# ## The whole sampler
#
# A chain must start somewhere. The paper takes the first words from
# k-means, and makes all topics equally likely.
#
# ```{prf:algorithm} Gibbs sampling for a latent mixture vocabulary
# :label: gibbs-algorithm
#
# Give each patch the word of its nearest k-means centre, and a topic
# drawn uniformly from those that its label allows. Then repeat:
#
# 1. Draw each word's Gaussian from its posterior, {eq}`gibbs-posterior`.
# 2. Draw each patch's word by {eq}`gibbs-word`.
# 3. Draw each patch's topic by {eq}`gibbs-topic`.
# ```


# %%
def gibbs(X, m, w, W, T, alpha, beta, prior, rng):
    """Yield w and z, with no labels. Patch i is in image m[i]."""
    w, z = w.copy(), rng.integers(T, size=len(X))
    n_wt = np.eye(W)[w].T @ np.eye(T)[z]
    n_mt = np.eye(m.max() + 1)[m].T @ np.eye(T)[z]
    while True:
        posteriors = [update(prior, X[w == k]) for k in range(W)]
        words = [draw_word(*p, rng) for p in posteriors]
        word_step(X, w, z, n_wt, *map(np.array, zip(*words)), beta, rng)
        topic_step(m, w, z, n_wt, n_mt, alpha, beta, rng)
        yield w.copy(), z.copy()


# %% [markdown]
# A chain yields many states, and we want one model. The paper does not
# say which it keeps. We take the posterior means given the last sweep's
# words and topics, from {eq}`lda-estimates` and {eq}`gibbs-posterior`:
#
# $$
# \begin{aligned}
# \hat\phi_{tw} &= \frac{n_{wt} + \beta}{n_t + W\beta}, \quad
# \hat\theta_{mt} = \frac{n_{mt} + \alpha}{n_m + T\alpha}, \\
# \hat\mu_w &= \mu'_w, \quad \hat\Sigma_w = \frac{\Psi'_w}{\nu'_w - D - 1}.
# \end{aligned}
# $$ (gibbs-estimates)
#
# ### Dead words
#
# A word can lose all its patches, and needs no special case. With $n = 0$, {eq}`gibbs-posterior`
# returns the prior, so a *dead* word draws a new Gaussian from the prior in every sweep. It keeps
# the weight $\beta$ in {eq}`gibbs-word`, and revives if it lands where a patch is poorly explained.
# So $W$ is only an upper limit on the number of words in use ({ref}`gibbs-dead`). A word that is
# dead when the fit ends gets no patch of a new image.
#
# ### A number to watch
#
# To follow a chain we record how probable its state is. The drawn
# Gaussians would only add noise, so we integrate them out as well. The
# product of {eq}`gibbs-density` and {eq}`gibbs-likelihood` is
# $(2\pi)^{-nD/2}/Z(\kappa, \nu, \Psi)$ times the posterior's density
# without its constant. A density integrates to one, so without its
# constant it integrates to $Z(\kappa', \nu', \Psi')$. One such ratio is
# left for each word:
#
# $$
# \begin{aligned}
# &p(X, \mathbf w, \mathbf z) = p(\mathbf z)\, p(\mathbf w \mid \mathbf z) \\
# &\quad \times \prod_w \frac{Z(\kappa'_w, \nu'_w, \Psi'_w)}
# {(2\pi)^{n_w D/2}\, Z(\kappa, \nu, \Psi)}.
# \end{aligned}
# $$ (gibbs-trace)
#
# Its logarithm, sweep by sweep, is the chain's *log-probability trace*,
# which the library keeps in `log_probability_`. A sampler is not an
# optimiser: the trace should climb, and then wander about a level.


# %%
def log_Z(kappa, nu, psi):
    D, log_det = len(psi), np.linalg.slogdet(psi)[1]
    powers = D * np.log(2 * np.pi / kappa) + nu * D * np.log(2)
    return (powers - nu * log_det) / 2 + multigammaln(nu / 2, D)


def log_urn(counts, a):
    """p(z) from n_mt and alpha, or p(w | z) from n_wt.T and beta."""
    mass = a * counts.shape[1]
    rows = gammaln(mass) - gammaln(counts.sum(axis=1) + mass)
    return rows.sum() + (gammaln(counts + a) - gammaln(a)).sum()


def log_joint(X, m, w, z, W, T, alpha, beta, prior):
    n_wt = np.eye(W)[w].T @ np.eye(T)[z]
    n_mt = np.eye(m.max() + 1)[m].T @ np.eye(T)[z]
    total = log_urn(n_mt, alpha) + log_urn(n_wt.T, beta)
    total += sum(log_Z(*update(prior, X[w == k])[1:]) for k in range(W))
    total -= W * log_Z(prior.kappa, prior.nu, prior.psi)
    return total - X.size / 2 * np.log(2 * np.pi)


# %% [markdown]
# ## Is it right?
#
# A wrong sampler still gives plausible pictures, so it needs a sharper test. Take two images of two
# patches. The folded cell checks the parts: the library's posterior and log probability equal ours,
# its word step picks the same words from the same uniform numbers, and both ways of drawing a
# Gaussian have the moments of {eq}`gibbs-prior`.

# %%
bags = np.array([[[-1, 0], [-0.5, 0.25]], [[0.25, 0.5], [1.5, -1]]])
X = np.vstack(bags)
m, w = np.array([0, 0, 1, 1]), np.array([0, 0, 0, 1])
prior = NormalWishart(np.zeros(2), kappa=0.5, nu=4, psi=np.eye(2))
tiny = {"W": 2, "T": 2, "alpha": 0.5, "beta": 0.5, "prior": prior}

# %% tags=["hide-input"]
# The third word has no patch.
theirs = Posterior(prior, np.float32(X), w, 3)
for k, C in enumerate(theirs.cholesky):
    mean, kappa, nu, psi = update(prior, X[w == k])
    assert (theirs.kappa[k], theirs.nu[k]) == (kappa, nu)
    assert_allclose(theirs.mean[k], mean, atol=1e-5)
    assert_allclose(C @ C.T, psi, atol=1e-5)

chain = start_chain(bags, w, None, **tiny)
ours = log_joint(X, m, w, chain.state.z, **tiny)
assert_allclose(chain.log_probability(), ours, atol=1e-4)

state, both = chain.state, np.tile([0, 1], (4, 1))
words, n_wt = state.w.copy(), state.n_wt.copy()
for seed in range(200):
    rng, twin = np.random.default_rng(seed), np.random.default_rng(seed)
    G = chain.gaussians
    mu, Sigma = G.means, G.covariances()
    word_step(X, words, state.z, n_wt, mu, Sigma, tiny["beta"], rng)
    density = np.exp(G.log_density(X, both))
    state.sample_words(slice(4), both, density, twin.random(4))
    assert np.array_equal(state.w, words)
    chain.sample_gaussians()

# An empty word's posterior is the prior, whose moments are known.
rng = np.random.default_rng(0)
psi = np.array([[2, 1], [1, 3]])
draws = [draw_word(np.zeros(2), 4, 9, psi, rng) for _ in range(3000)]
known = NormalWishart(np.zeros(2), kappa=4, nu=9, psi=psi)
G = Posterior(known, np.float32(X[:0]), w[:0], 20_000).sample(rng)

for mu, Sigma in zip(*draws), (G.means, G.covariances()):
    precision = np.linalg.inv(Sigma).mean(axis=0)
    assert_allclose(precision, 9 * np.linalg.inv(psi), atol=0.2)
    expected = psi / (4 * (9 - 2 - 1))
    assert_allclose(np.cov(mu, rowvar=False), expected, atol=0.015)

# %% [markdown]
# Now the chains. These four patches, with two words and two topics,
# have only $2^4 \times 2^4 = 256$ states. Normalising {eq}`gibbs-trace`
# over them gives the exact posterior, with no use of any conditional.
#
# Renumbering the words or the topics changes no probability, so "is
# this patch in word 0?" has the dull answer $\tfrac12$. We ask instead
# how often each *pair* of patches shares a word, and a topic.

# %%
first, second = np.triu_indices(4, 1)


def sharing(states, weights=None):
    """(2, 6): how often each pair shares a word, and a topic."""
    states = np.array(list(states))
    same = states[..., first] == states[..., second]
    return np.average(same, axis=0, weights=weights)


def library_states(chain):
    while True:
        chain.sweep()
        yield chain.state.w.copy(), chain.state.z.copy()


states = np.reshape([*itertools.product((0, 1), repeat=8)], (-1, 2, 4))
log_p = [log_joint(X, m, *state, **tiny) for state in states]
exact = sharing(states, softmax(log_p))

chains = gibbs(X, m, w, **tiny, rng=rng), library_states(chain)
plain, library = (sharing(itertools.islice(c, 4000)) for c in chains)
error = np.abs([plain - exact, library - exact]).max()
claim("both samplers come within 0.07 of the posterior", error < 0.07)

# %% tags=["hide-input"]
fig, axes = subplots(1, 2, figsize=(7, 2.8), sharey=True)
pairs = [f"{i}, {j}" for i, j in zip(first, second)]
for k, (ax, title) in enumerate(zip(axes, ["word", "topic"])):
    ax.bar(pairs, exact[k], color="0.85", label="exact")
    ax.plot(np.arange(6) - 0.17, plain[k], "o", label="plain sampler")
    ax.plot(np.arange(6) + 0.17, library[k], "s", label="library")
    ax.set(title=f"same {title}", xlabel="pair of patches", ylim=(0, 1))
axes[0].set_ylabel("posterior probability")
fig.legend(*ax.get_legend_handles_labels(), loc="outside right center")
show(
    fig,
    """**Both samplers find the exact posterior.** Bars come from all
    256 states, and markers from 4,000 sweeps. Patches 0 and 1 are one
    image, and patches 2 and 3 another.""",
    alt="""Two bar charts of six probabilities each. Two markers sit at
    the top of every bar.""",
)

# %% [markdown]
# The library's own tests add the check of {cite:t}`geweke2004`. It
# alternates a sweep with a fresh draw of the descriptors, given the
# words and Gaussians. If every conditional is right, this chain has the
# same distribution as direct draws from the generative process. The
# tests also break each conditional on purpose, to show that the check
# notices.
#
# ## Recovering known parameters
#
# Next we try a fit whose answer we know: 60 unlabelled images, each its own mixture of two topics
# over five words. A chain can get stuck, so we run five, and keep the one whose trace ends highest.
# It numbers its words and topics as it pleases, so the figure's code pairs them with the true ones.
# {ref}`A later section <gibbs-choices>` explains the library's settings.

# %%
means = np.array([[0, 0], [4, 0.5], [0.5, 4], [4.5, 4.5], [8, 2.5]])
shapes = [(1, 0.6, 1), (1.2, -0.5, 0.6), (0.5, 0, 1.2)]
shapes += [(1, 0.3, 0.4), (0.6, -0.4, 1.3)]
covariances = np.array([[[a, b], [b, c]] for a, b, c in shapes])
phi = np.array([[0.45, 0.35, 0.2, 0, 0], [0, 0, 0.2, 0.35, 0.45]])
theta = np.random.default_rng(0).dirichlet([0.5, 0.5], 60)
train = make_bags(theta, phi, means, covariances, 60, seed=1)

paper = {"init": "kmeans", "n_components": None, "shortlist": None}
settings = {"n_topics": 2, "alpha": 0.5, "beta": 0.1, **paper}
fits = [
    LatentMixtureVocabulary(
        5, n_sweeps=100, prior_strength=2, random_state=seed, **settings
    ).fit(train.bags)
    for seed in range(5)
]
model = max(fits, key=lambda fit: fit.log_probability_[-20:].mean())

# %% tags=["hide-input"]
words = linear_sum_assignment(cdist(means, model.means_))[1]
topics = linear_sum_assignment(cdist(phi, model.phi_[:, words]))[1]
phi_hat = model.phi_[topics][:, words]
theta_hat = model.theta_[:, topics]

claim(
    "the best chain recovers the words and the topics",
    np.abs(model.means_[words] - means).max() < 0.2,
    np.abs(model.covariances_[words] - covariances).max() < 0.3,
    np.abs(phi_hat - phi).max() < 0.08,
    np.abs(theta_hat - theta).mean() < 0.1,
)
fig, (left, right) = subplots(1, 2, width_ratios=(3, 2))
left.scatter(*np.vstack(train.bags).T, c="0.75", s=2, lw=0)
for k, word in enumerate(zip(model.means_, model.covariances_)):
    draw_gaussian(left, *word, color=COLORS[3], lw=2)
    draw_gaussian(left, means[k], covariances[k], ls="--")
left.set(xlabel="first coordinate", ylabel="second coordinate")
right.plot([0, 1], [0, 1], color="0.6", lw=1)
right.plot(theta[:, 0], theta_hat[:, 0], ".", label=r"$\theta_{m0}$")
right.plot(phi.ravel(), phi_hat.ravel(), "s", label=r"$\phi_{tw}$")
right.set(xlabel="true", ylabel="fitted")
right.legend()
show(
    fig,
    r"""**The best chain recovers all three layers.** Left, the true
    (dashed) and the fitted words. Right, the topics and the images'
    proportions, which scatter because an image has only 60 patches.""",
    alt="Fitted ellipses on the true ones, and dots along a diagonal.",
)

# %% [markdown]
# (gibbs-new-images)=
# ## Unseen images
#
# The paper estimates an image's $\theta$ by its posterior mean, from
# the last samples of the chain (section 2.3.1). For a new image we do
# so without touching the model, as in {eq}`lda-fold-in`, so that no
# test image affects another. Hold
# $\hat\phi$ and the Gaussians fixed. Then no count ties a patch's word
# to any other patch, and the word can be summed out once and for all:
#
# $$
# \begin{aligned}
# \ell_{it} &= p(x_i \mid z_i = t) \\
# &= \sum_w \hat\phi_{tw}\, \mathcal N_w(x_i).
# \end{aligned}
# $$ (gibbs-topic-likelihood)
#
# The joint distribution of the new image is
# $p(\mathbf z) \prod_i \ell_{i z_i}$. The argument of the word step,
# applied to $p(\mathbf z)$ in {eq}`gibbs-urns`, gives
#
# $$
# p(z_i = t \mid \text{rest}) \propto
# \ell_{it}\, \big(n^{-i}_{mt} + \alpha\big).
# $$ (gibbs-unseen)
#
# `topic_proportions` runs this small chain, and averages
# $\hat\theta_m$ of {eq}`gibbs-estimates` over the second half of its
# sweeps. With two topics we can check it by integration. The posterior
# of $\theta$ is its prior times $\prod_i \sum_t \theta_t \ell_{it}$, so
# we weight evenly spaced quantiles of the prior by that product.


# %%
def topic_likelihood(model, bag):
    words = zip(model.means_, model.covariances_)
    density = [stats.multivariate_normal(*w).pdf(bag) for w in words]
    return (model.phi_ @ density).T  # (n_patches, T)


quantiles = (np.arange(1000) + 0.5) / 1000
s = stats.beta(model.alpha, model.alpha).ppf(quantiles)
grid = np.column_stack([s, 1 - s])


def integrate(bag):
    log_p = np.log(topic_likelihood(model, bag) @ grid.T).sum(axis=0)
    return softmax(log_p) @ grid


new_theta = np.random.default_rng(2).dirichlet([0.5, 0.5], 30)
unseen = make_bags(new_theta, phi, means, covariances, 60, seed=3).bags
sampled = model.topic_proportions(unseen)
claim(
    "the sampled proportions agree with the integral and the truth",
    np.abs(sampled - [integrate(bag) for bag in unseen]).max() < 0.04,
    np.abs(sampled[:, topics] - new_theta).mean() < 0.1,
)

# %% [markdown]
# (gibbs-sweeps)=
# ## Are 50 sweeps enough?

# %% tags=["remove-input"]
claimed = int(published("lj/sweeps"))
say(f"""**The paper's claim** (section 5.2) is that the sampler
"converges" in fewer than {claimed} sweeps. The quotation marks are the
authors' own, and they do not say what they watched.""")

# %% [markdown]
# A chain has converged when it has forgotten its start, so that its
# states are draws from the posterior. A flat trace does not prove
# this, because a stuck chain has a flat trace too.
#
# ### On synthetic data
#
# Synthetic data offers a better test. Draw the parameters from the
# prior, and the data from the parameters. The true words and the data
# are then a draw from their joint distribution, so the true words are a
# draw from the posterior given that data. **A chain started at the
# truth has converged from its first sweep**, and shows the level that
# the others must reach.
#
# We take 20 overlapping words in 8 dimensions, and 40 labelled images
# of four classes. `start_chain` gives the library's sampler the true words and prior.

# %%
W, D, T, beta = 20, 8, 4, 0.5
rng = np.random.default_rng(0)
prior = NormalWishart(np.zeros(D), 0.5, D + 11, 10 * np.eye(D))
empty = update(prior, np.empty((0, D)))  # the prior itself
means, covariances = zip(*(draw_word(*empty, rng) for _ in range(W)))
truth = rng.dirichlet([beta] * W, T), means, covariances
y = np.arange(40) % T
train = make_bags(np.eye(T)[y], *truth, 100, rng)
test = make_bags(np.eye(T)[y], *truth, 100, rng)

chain = start_chain(train.bags, train.words, y, W, T, 0.5, beta, prior)
converged = []
for _ in range(300):
    chain.sweep()
    converged.append(chain.log_probability())
level, noise = np.mean(converged), np.std(converged)

# %% [markdown]
# Six chains start from k-means. Since a seed fixes a chain, fitting
# again with fewer sweeps shows what stopping early would have given.
# We score each model by the mean log density of unseen patches, given
# their class: the logarithm of {eq}`gibbs-topic-likelihood`.


# %%
def fit(n_sweeps, seed):
    options = {"alpha": 0.5, "beta": beta, "prior": prior, **paper}
    return LatentMixtureVocabulary(
        W, n_sweeps=n_sweeps, random_state=seed, **options
    ).fit(train.bags, y)


def held_out(model, bags, y):
    ell = topic_likelihood(model, model.project(np.vstack(bags)))
    z = np.repeat(y, [len(bag) for bag in bags])
    return np.log(ell[np.arange(len(z)), z]).mean()


stops = [1, claimed, 300]
runs = [[fit(n, seed) for n in stops] for seed in range(6)]
scores = np.array(
    [[held_out(model, test.bags, y) for model in run] for run in runs]
)
gaps = np.array([run[-1].log_probability_ - level for run in runs])


# %% tags=["hide-input"]
def draw_chains(ax, sweeps, chains, ylabel, style="-"):
    ax.semilogx(sweeps, np.transpose(chains), style, lw=1, ms=3)
    ax.axvline(claimed, color="black", ls=":", lw=1)
    ax.set(xlabel="sweeps", ylabel=ylabel)
    ax.set_xticks(ticks := [1, 10, claimed, sweeps[-1]], ticks)


fig, (left, right) = subplots(1, 2, width_ratios=(3, 2))
left.axhspan(-2 * noise, 2 * noise, color="0.85")
sweeps = np.arange(stops[-1]) + 1
draw_chains(left, sweeps, gaps, "log probability - converged level")
draw_chains(
    right, stops, scores, "log density of an unseen patch", "o-"
)
show(
    fig,
    f"""**At sweep {claimed} (dotted) most chains are still climbing.**
    Left, six chains from k-means. The grey band spans two standard
    deviations either side of the level of the chain that started at the
    truth. Right, how well the same chains explain unseen images.""",
    alt="""Six traces rise towards a grey band, and on average are
    still below it at sweep 50. Six held-out scores rise with them.""",
)
start, early, late = gaps[:, [0, claimed - 1, -1]].mean(axis=0)
rates = np.diff(scores.mean(axis=0)) / np.diff(stops)
claim(
    "the chains do most of their climb early, but not all",
    start / 2 < early < min(late, -2 * noise),
    np.median(gaps[:, claimed - 1]) < -2 * noise,
    0 < rates[-1] < rates[0] / 3,
)

# %% [markdown]
# On average, 50 sweeps make most of the climb, but the chains' mean is still below the band. Later
# sweeps improve the fit to unseen images at less than a third of the earlier rate.
#
# ### On photographs
#
# We fit 200 words to 20 labelled training images of each of the six {ref}`Birds <ref-data>`, and
# hold out the other 30. With no true state to start from, the test is one-sided: a chain whose
# trace still rises has not converged. To see whether that matters, we score each fit by `held_out`,
# and by the accuracy of {ref}`a linear SVM <ch-bof>` on the square roots of word frequencies.
#
# At this size we need {ref}`fewer dimensions <gibbs-choices>` (PCA) and the {ref}`shortlist
# <ch-fast>`. The library renews that list during the first half of a fit and then freezes it, which
# makes the sampler exact. So a short fit is not the beginning of a long one, and we run each length
# separately.


# %%
def classifier():
    root = FunctionTransformer(np.sqrt)
    svm = SVC(C=10, kernel="linear")
    return make_pipeline(Normalizer("l1"), root, svm)


def follow(data, stops, seed, n_patches=1500, **options):
    """Fit for each number of sweeps in `stops`, and score each fit."""
    train, valid = split_birds("validation")
    features = {"n_patches": n_patches}
    seen, new = describe(train, features), describe(valid, features)
    sample, N = [bag[::29] for bag in new], sum(map(len, seen))
    svm = classifier()
    result = {"accuracy": [], "density": [], "last": []}
    for n in stops:
        settings = VOCABULARY | options | {"n_sweeps": n}
        model = LatentMixtureVocabulary(random_state=seed, **settings)
        model.fit(seen, train.target)
        svm.fit(model.transform(seen), train.target)
        correct = svm.score(model.transform(new), valid.target)
        trace = np.round(model.log_probability_ / N, 4)
        result["accuracy"].append(100 * correct)
        result["density"].append(held_out(model, sample, valid.target))
        result["last"].append(trace[-1])
    return result | {"trace": trace, "n_patches": N}


STOPS = (1, 5, 10, 20, 50, 150, 400)
BIRDS = {"data": "birds", "shortlist": 16, "n_components": 48}
BIRDS |= {"prior_strength": 150, "beta": 0.1}

# %% tags=["hide-input"]
birds = records.run(
    "gibbs_convergence",
    follow,
    records.grid(**BIRDS, **SIZES, stops=STOPS, seed=range(3)),
    check=BIRDS | dict(n_patches=60, n_words=30, stops=(5,), seed=0),
    tolerance={"accuracy": 14, "density": 0.05, "last": 0.03},
)
keys = "trace", "last", "density", "accuracy"
traces, last, density, accuracy = (np.vstack(birds[k]) for k in keys)
fig, (left, middle, right) = subplots(1, 3, figsize=(7, 3))
sweeps = np.arange(STOPS[-1]) + 1
draw_chains(left, sweeps, traces, "log probability per patch")
draw_chains(middle, STOPS, density, "held-out log density", "o-")
draw_chains(right, STOPS, accuracy, "held-out accuracy (%)", "o-")
show(
    fig,
    f"""**On Birds the traces keep rising, but most of the gain has come
    by sweep {claimed} (dotted).** Each colour is a seed, on one split.
    Left, the traces of the longest fits. Middle and right, the scores of
    the fits of each length. The logarithms are positive because densities
    can exceed one, and only their differences matter.""",
    alt="""Three plots against sweeps. The traces rise to the very end.
    Held-out density rises ever more slowly, and accuracy unevenly.""",
)

# %% [markdown]
# (gibbs-rise)=
# **The chains do not level off in 400 sweeps.** Even in the second half, where the sampler is
# exact, every stretch of 25 sweeps averages higher than the one before, in every chain.

# %% tags=["hide-input"]
at = np.abs(np.subtract(STOPS, claimed)).argmin()
then = traces[:, STOPS[at] - 1]
rise, freezing = (
    np.mean(traces[:, -1] - then),
    np.mean(then - last[:, at]),
)
done = [
    np.ptp(v[[0, at]]) / np.ptp(v)
    for v in (last.mean(0), density.mean(0))
]
gain = paired_interval(accuracy[:, -1], accuracy[:, at])
say(f"""After sweep {STOPS[at]}, the log probability of the longest fits
rises by another {rise:.2f} a patch. A fit that stops there freezes its
shortlist earlier, which costs it only {freezing:.2f} more. Yet it has
{done[0]:.0%} of the whole gain in log probability, and {done[1]:.0%} of that
in held-out density. The later sweeps change the accuracy by
{page.interval(*gain)} points, with a 95% interval over the seeds.""")
eighths = np.array_split(traces[:, STOPS[-1] // 2 :], 8, axis=1)
claim(
    "the chains never stop rising, and the accuracy hardly gains",
    np.all(
        np.diff([part.mean(axis=1) for part in eighths], axis=0) > 0
    ),
    freezing < rise / 3 and min(done) > 0.7 and gain[1] < 0 < gain[2],
)

# %% [markdown]
# That gain is {ref}`inconclusive <scorecard-rule>`: three seeds can neither tell it from none nor
# rule out several points.
#
# ## Verdict
#
# **The claim of convergence within 50 sweeps {ref}`fails <scorecard-rule>`**, if it means that the
# chain draws from the posterior. The synthetic chains fall short with the true prior, no PCA and no
# shortlist, so those choices of ours are not needed to explain it. As a rule for when to stop, it
# is fair, which may be all that the authors' quotation marks mean. We tried one data set and 200
# words, where the paper mostly uses 1,000.
#
# A likely cause, which we have not tested, is that the sampler moves one patch at a time. It
# adjusts a word's boundary quickly, but to move a spare word to a cloud that needs one it must pass
# through many improbable states.
#
# (gibbs-choices)=
# ## Our choices
#
# *Nothing in this section is in the paper*, which gives no values for
# $\alpha$, $\beta$ or the Normal-Wishart prior.
#
# **Fewer dimensions** (`n_components`). A covariance in 128 dimensions
# has 8,256 free numbers, and a word has a few hundred patches to fix
# them. The library first projects the descriptors on their $D$
# directions of greatest variance: *principal component analysis*, or
# PCA. The directions are found once, from the training images.
# `n_components=None` keeps all the dimensions, as the paper does.
#
# **A pooled prior** (`prior_strength`). Let $\bar\Sigma$ be the
# covariance of the descriptors about the means of their starting words,
# pooled over all words. For a strength $s$ we set $\Psi = s\bar\Sigma$
# and $\nu = D + 1 + s$. Then {eq}`gibbs-estimates` becomes
#
# $$
# \hat\Sigma_w \approx \frac{s \bar\Sigma + S_w}{s + n_w},
# $$ (gibbs-shrinkage)
#
# leaving out the last term of $\Psi'$, a single outer product with a
# weight below $\kappa$. A word with few patches keeps the pooled shape,
# and one with many more than $s$ takes its own. We put $\mu_0$ at the
# mean of all descriptors, and choose $\kappa$ so that the prior's means
# have the descriptors' total variance. This prior is estimated from the
# data, once, and then held fixed. `prior=` replaces it with your own.
#
# **A start within each class** (`init="per-class"`). k-means on all the
# patches gives words that the classes share, which the chain must then
# pull apart. With labels we can divide the $W$ words among the classes,
# and run k-means on each class alone. Any word can still move to any
# class. Apart from its part in $\bar\Sigma$, the start does not change
# the posterior, only where a short chain ends up. It is the default when
# every image has a label. This chapter uses the paper's, `init="kmeans"`, and
# {ref}`ch-words` compares the two.
#
# ## Summary
#
# - Every conditional is the joint distribution, less the factors without the variable.
# - The topic step is LDA's. The word step weighs how a patch looks against what its topic uses.
#   The Gaussian step draws from a Normal-Wishart.
# - The sampler matches an enumerated posterior, and recovers known parameters.
# - Fifty sweeps refine the start and bring most of the gain in fit, but do not converge.
#
# ## Further reading
#
# - {cite:t}`bishop2006` covers the Gaussian's conjugate priors in section 2.3.6, and Gibbs sampling
#   in section 11.3.
# - {cite:t}`murphy2012` derives Gibbs samplers for Gaussian mixtures in chapter 24.
# - {cite:t}`neal2000` samples mixtures whose number of components is not fixed.
#
# ## Exercises
#
# ```{exercise} Looks against company (easy)
# :label: gibbs-odds
# Two words have equal covariances, and a descriptor lies midway between
# their means. Its topic has 30 other patches in the first word and none
# in the second. With $\beta = 0.1$, what are the odds of the first
# word? How much higher must the second word's log density be to even
# them?
# ```
#
# ```{solution-start} gibbs-odds
# :class: dropdown
# ```
# The densities in {eq}`gibbs-word` are equal, so the odds are
# $30.1 / 0.1 = 301$ to 1. It takes $\log 301 \approx 5.7$ in log
# density to even them. With $\beta = 10$ the odds would be only 4 to 1:
# a small $\beta$ is what lets a topic keep a word to itself.
#
# ```{solution-end}
# ```
#
# ```{exercise} Spare words (medium)
# :label: gibbs-dead
# The `unseen` images were made from five words. Fit 30 to ten of them.
# Predict how the number of dead words changes between $\beta = 0.01$
# and $\beta = 5$, and check.
# ```
#
# ```{solution-start} gibbs-dead
# :class: dropdown
# ```
# Where two words explain the same patches, {eq}`gibbs-word` favours
# the one that has more of them. Their counts wander until one reaches
# zero. A dead word's weight is then $\beta$, against tens for a live
# one. With a small $\beta$ it mostly stays dead, and with a large one
# it soon revives.

# %%
n_dead = {}
for b in (0.01, 5):
    spare = LatentMixtureVocabulary(
        30, n_sweeps=200, prior_strength=2, random_state=0, **settings
    )
    spare.set_params(beta=b).fit(unseen[:10])
    n_dead[b] = np.sum(spare.word_counts_.sum(axis=1) == 0)
many, few = n_dead.values()
page.live(
    f"Dead words: {many} with the small beta, {few} with the large."
)
claim("only the small beta leaves many words dead", many >= 8, few <= 3)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Estimating is not sampling (medium)
# :label: gibbs-estimating
# The paper says that the Gaussians are "re-estimated" by sampling. It is
# tempting to skip the sampling. Replace the draw in the Gaussian step
# by the posterior means {eq}`gibbs-estimates`, and run
# the problem with four patches under a vague prior, $\kappa = 0.001$.
# Is the posterior still right?
# ```
#
# ```{solution-start} gibbs-estimating
# :class: dropdown
# ```
# No. The chain now ignores how uncertain the Gaussians are. Under this
# prior a new word's mean would rarely land near the data, so the exact
# posterior usually puts all four patches in one word. With
# estimates, the dead word waits at $\mu_0$, among the patches, and keeps
# taking some. The error is largest for words with few patches. With
# hundreds, the posterior is narrow and a draw is close to its mean.

# %%
vague = NormalWishart(np.zeros(2), kappa=0.001, nu=4, psi=np.eye(2))
log_p = [log_joint(X, m, *s, **tiny | {"prior": vague}) for s in states]

w, z = np.zeros((2, 4), int)
n_wt, n_mt = np.array([[4, 0], [0, 0]]), np.array([[2, 0], [2, 0]])
visited = []
for _ in range(1000):
    posteriors = [update(vague, X[w == k]) for k in (0, 1)]
    mu, _, nu, psi = map(np.array, zip(*posteriors))
    Sigma = psi / (nu - 2 - 1)[:, None, None]
    word_step(X, w, z, n_wt, mu, Sigma, 0.5, rng)
    topic_step(m, w, z, n_wt, n_mt, 0.5, 0.5, rng)
    visited.append((w.copy(), z.copy()))

least = sharing(states, softmax(log_p))[0].min()
print(f"exact: the least likely pair shares a word, p = {least:.2f}")
wrong = sharing(visited)[0].min()
page.live(f"With estimates, that probability is {wrong:.2f}.")
claim("with estimates, that probability is below 0.3", wrong < 0.3)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Collapse the Gaussians too (hard)
# :label: gibbs-collapse
# Derive a word step with the Gaussians integrated out. Show that
# $\mathcal N_w(x_i)$ gives way to a multivariate Student density with
# $\nu' - D + 1$ degrees of freedom, centre $\mu'$ and scale matrix
# $\Psi' (\kappa' + 1) / (\kappa' (\nu' - D + 1))$, where the posterior
# is that of the word's other patches. Why does the library not use it?
# ```
#
# ```{solution-start} gibbs-collapse
# :class: dropdown
# ```
# Use {eq}`gibbs-trace` as the joint. Putting patch $i$ in word $w$
# gives the factor $n^{-i}_{w z_i} + \beta$ as before, and multiplies
# that word's term by $(2\pi)^{-D/2}$ and by the ratio of $Z$ with the
# patch to $Z$ without it. By {eq}`gibbs-posterior` with $n = 1$, the
# patch adds one to $\kappa'$ and $\nu'$, and $r[x_i - \mu']$ to $\Psi'$,
# where $r = \kappa'/(\kappa' + 1)$. Put $a = x_i - \mu'$. Since
#
# $$ |\Psi' + r[a]| = |\Psi'|\,(1 + r\, a^\top \Psi'^{-1} a), $$
#
# the ratio depends on $x_i$ only through
#
# $$
# \big(1 + r\, a^\top \Psi'^{-1} a\big)^{-(\nu'+1)/2}.
# $$
#
# That is the shape of the stated Student density. The ratio is
# $p(x_i \mid \text{the word's other patches})$, which integrates to
# one, so the constants agree too.
#
# Each move would now change two words' densities for every later patch.
# With drawn Gaussians the densities stay fixed during a sweep, and can
# all be computed in advance, on every core.

# %%
mean, kappa, nu, psi = update(tiny["prior"], X[:3])
with_patch = update(tiny["prior"], X)[1:]
ratio = log_Z(*with_patch) - log_Z(kappa, nu, psi) - np.log(2 * np.pi)
df = nu - 2 + 1
scale = psi * (kappa + 1) / (kappa * df)
student = stats.multivariate_t(mean, scale, df).logpdf(X[3])
assert_allclose(ratio, student)
print(f"log ratio {ratio:.4f}, Student's log density {student:.4f}")

# %% [markdown]
# ```{solution-end}
# ```
