# %% [markdown]
# (ch-gibbs)=
# # The Gibbs sampler
#
# ```{admonition} What you will learn
# - How to derive the three steps of the sampler for topics, words and Gaussians, and how to carry
#   out each step by hand.
# - What the Normal-Wishart prior is, and how data update it.
# - How to compute the marginal likelihood of a word, and use it to monitor and test the sampler.
# ```
#
# {ref}`The last chapter <ch-generative>` went from topics and words to descriptors. Learning goes
# the other way: we are given the descriptors, and perhaps some labels, and we want to infer the
# words and topics that produced them.

# %% tags=["hide-input"]
import itertools

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import multigammaln, softmax

from lmvlib import LatentMixtureVocabulary, NormalWishart
from lmvlib.datasets import make_bags
from lmvlib.study.claims import claim
from lmvlib.study.page import COLORS, show, subplots
from lmvlib.study.plots import draw_gaussian
from lmvlib.study.settings import VOCABULARY

y = np.arange(40) % 2
arms = [[[4, 1.4], [1.4, 0.55]], [[4, -1.4], [-1.4, 0.55]]]
cross = make_bags(np.eye(2)[y], np.eye(2), np.zeros((2, 2)), arms, 30)
points = np.vstack(cross.bags)
model = LatentMixtureVocabulary(2, random_state=0, **VOCABULARY)
model.set_params(prior_strength=2)
fig, axes = subplots(1, 3, figsize=(7, 2), sharey=True)
for ax, n_sweeps in zip(axes, [1, 11, 300]):
    model.set_params(n_sweeps=n_sweeps).fit(cross.bags, y)
    words = np.concatenate(model.assign(cross.bags))
    colors = np.take(COLORS, words)
    ax.scatter(points[:, 0], points[:, 1], c=colors, s=4, lw=0)
    for mean, covariance in zip(model.means_, model.covariances_):
        draw_gaussian(ax, mean, covariance, color="0.2")
    ax.set(title=f"after sweep {n_sweeps}", xlabel="first coordinate")
axes[0].set_ylabel("second coordinate")
show(
    fig,
    """**The sampler at work** on labelled images with two crossing words.
    Ellipses are the estimated Gaussians, and a dot has the colour of its
    most probable word. The words begin as the two halves that k-means
    finds, and end as the two arms of the cross.""",
    alt="""Three pictures of a cross of points. Two ellipses begin side by
    side, and turn until each lies along one arm.""",
)
same = np.mean(words == cross.words.ravel())
claim("the words end as the two arms", max(same, 1 - same) > 0.8)

# %% [markdown]
# If we knew the word of every patch, it would be easy to fit the Gaussians. If we knew the
# Gaussians and the topics, it would be easy to choose the words. {ref}`Gibbs sampling
# <def-gibbs-sampling>` turns this circle into an algorithm, by drawing each unknown in turn from
# its conditional distribution given all the others. We saw in {ref}`ch-lda` that such a draw
# leaves the posterior unchanged, and the argument carries over to continuous unknowns if we replace
# its sum by an integral. In their section 2.2, {cite:t}`larlus2009` state the conditionals of the
# topics and the words, and give one sentence to the Gaussians. We derive all three.
#
# ## The joint distribution
#
# Suppose that the images have $N$ patches in all. Write $X$ for their descriptors, $\mathbf w$ for
# their words, $\mathbf z$ for their topics, and $G$ for the parameters of the $W$ Gaussians. As in
# LDA, we {ref}`collapse <def-collapsing>` the model by integrating out $\theta$ and $\phi$. The
# densities of the descriptors involve neither of them, so they stay outside the integrals, and
# what is inside gives exactly LDA's $p(\mathbf w, \mathbf z)$ of {eq}`lda-collapsed`. With a prior
# $p(\mu_w, \Sigma_w)$ on each Gaussian, which we choose below, the joint distribution is
#
# $$
# \begin{aligned}
# &p(X, \mathbf w, \mathbf z, G) = p(\mathbf w, \mathbf z) \\
# &\quad \times \prod_w p(\mu_w, \Sigma_w) \prod_i \mathcal N_{w_i}(x_i).
# \end{aligned}
# $$ (gibbs-joint)
#
# The conditional distribution of one variable is this joint distribution divided by a quantity that
# does not depend on that variable. So we can find every conditional by the same rule: keep the
# factors that contain the variable, drop the others, and normalise.
#
# We shall follow each step on five patches from two images, with $T = 2$ topics, $W = 2$ words,
# $\alpha = 1$ and $\beta = 0.5$. The descriptors are single numbers, so $D = 1$. In the current
# state of the chain, both Gaussians have variance 1, and their means are $\mu_1 = 0$ and
# $\mu_2 = 3$.
#
# **Table.** The current state of the worked example. The code counts from 0 instead of 1.
#
# | patch $i$ | 1 | 2 | 3 | 4 | 5 |
# |---|---|---|---|---|---|
# | image $m_i$ | 1 | 1 | 1 | 2 | 2 |
# | descriptor $x_i$ | 0 | 1 | 2 | 4 | 5 |
# | word $w_i$ | 1 | 1 | 2 | 2 | 2 |
# | topic $z_i$ | 1 | 1 | 2 | 2 | 2 |

# %%
N, D, W, T, alpha, beta = 5, 1, 2, 2, 1.0, 0.5
X = np.array([[0.0], [1.0], [2.0], [4.0], [5.0]])
m = np.array([0, 0, 0, 1, 1])
w, z = np.array([0, 0, 1, 1, 1]), np.array([0, 0, 1, 1, 1])
gaussians = [stats.multivariate_normal(mu, cov=1) for mu in (0, 3)]

# %% [markdown]
# ## The topic step
#
# The topic $z_i$ appears only in the factor $p(\mathbf w, \mathbf z)$. In other words, once we know
# the word of a patch, its descriptor tells us nothing more about its topic. The conditional is
# therefore the one that we derived for LDA, which is equation 2 of Larlus and Jurie. For a patch
# $i$ in image $m$,
#
# $$
# \begin{aligned}
# &p(z_i = t \mid \text{rest}) \\
# &\quad \propto \frac{n^{-i}_{w_i t} + \beta}{n^{-i}_t + W\beta}
# \,\big(n^{-i}_{mt} + \alpha\big).
# \end{aligned}
# $$ (gibbs-topic)
#
# As before, $n$ counts the patches that have the word, topic or image in its subscript, and the
# superscript $-i$ leaves patch $i$ out of the count. Larlus and Jurie also divide by
# $n^{-i}_m + T\alpha$, which is the same for every topic. If the image has a label, the topics of
# the other classes get the weight zero.
#
# **By hand.** We redraw the topic of patch 3, which has word 2 and lies in image 1. Of the other
# four patches, topic 1 holds two; neither of them has word 2, and both are in image 1. Its weight
# is $\frac{0 + 0.5}{2 + 1}(2 + 1) = \frac12$. Topic 2 also holds two patches; both have word 2, and
# neither is in image 1. Its weight is $\frac{2 + 0.5}{2 + 1}(0 + 1) = \frac56$. Dividing by the sum
# of the weights gives the probabilities 0.375 and 0.625. Suppose that the draw picks topic 1.


# %%
def topic_conditional(i, w, z):
    others = np.arange(N) != i
    n_t = np.bincount(z[others], minlength=T)
    n_wt = np.bincount(z[others & (w == w[i])], minlength=T)
    n_mt = np.bincount(z[others & (m == m[i])], minlength=T)
    weights = (n_wt + beta) / (n_t + W * beta) * (n_mt + alpha)
    return weights / weights.sum()


assert_allclose(topic_conditional(2, w, z), [0.375, 0.625])
z[2] = 0

# %% [markdown]
# ## The word step
#
# The word $w_i$ appears in two factors of {eq}`gibbs-joint`: in the density
# $\mathcal N_{w_i}(x_i)$, and in $p(\mathbf w, \mathbf z)$. By the product rule, the second factor
# is $p(w_i \mid \mathbf w_{-i}, \mathbf z)\, p(\mathbf w_{-i}, \mathbf z)$, of which only the first
# part depends on $w_i$. Let the patch have topic $t$. The words of that topic's patches are all
# draws from $\phi_t$, which has a Dirichlet prior, so we are asking for the probability of the next
# draw given the earlier ones. That is the predictive probability {eq}`lda-predictive`, which here
# equals $(n^{-i}_{wt} + \beta)/(n^{-i}_t + W\beta)$. Its denominator is the same for every word,
# and so
#
# $$
# \begin{aligned}
# &p(w_i = w \mid \text{rest}) \\
# &\quad \propto \mathcal N_w(x_i)\, \big(n^{-i}_{wt} + \beta\big).
# \end{aligned}
# $$ (gibbs-word)
#
# Larlus and Jurie describe this predictive probability as a way to obtain $\phi_{tw}$, which may
# suggest an approximation, but the derivation shows that the step is exact. The word step is also
# the point at which the model departs from k-means. Its density asks which word looks like the
# patch, and its count asks which words the topic of the patch already uses. A patch that lies
# between two words tends to join the one that its topic favours.
#
# **By hand.** Patch 3 has $x_3 = 2$, and now belongs to topic 1. Its densities are
# $\mathcal N(2 \mid 0, 1) = 0.054$ and $\mathcal N(2 \mid 3, 1) = 0.242$, so it looks much more
# like word 2. However, the other two patches of topic 1 both have word 1. The weights are
# $0.054 \times 2.5 = 0.135$ and $0.242 \times 0.5 = 0.121$, which give the probabilities 0.53 and
# 0.47. The topic has outweighed the appearance. Suppose that the draw picks word 1.


# %%
def word_conditional(i, w, z, gaussians):
    others = np.arange(N) != i
    n_wt = np.bincount(w[others & (z == z[i])], minlength=W)
    density = np.array([gaussian.pdf(X[i]) for gaussian in gaussians])
    weights = density * (n_wt + beta)
    return weights / weights.sum()


p_word = word_conditional(2, w, z, gaussians)
assert_allclose(p_word, [0.53, 0.47], atol=0.005)
w[2] = 0

# %% [markdown]
# (gibbs-gaussians)=
# ## The Gaussian step
#
# Larlus and Jurie say only that the means are sampled from a Gaussian distribution and the
# covariances from a Wishart distribution, by standard techniques. We take this to mean the
# {ref}`conjugate prior <def-conjugate-prior>` for a Gaussian with unknown mean and covariance.
#
# ### The Normal-Wishart prior
#
# (def-precision-matrix)=
# The algebra is simplest in terms of the inverse of the covariance, $\Lambda = \Sigma^{-1}$, which
# is called the **precision matrix**. We need a distribution over such matrices. If we draw $\nu$
# vectors $a$ independently from $\mathcal N(0, V)$ and add up their outer products $aa^\top$, the
# sum is a random symmetric matrix with mean $\nu V$. Its distribution is the *Wishart*
# distribution with $\nu$ degrees of freedom and scale matrix $V$. In one dimension it is a gamma
# distribution. The Wishart density makes sense for any $\nu > D - 1$, whether or not that is a
# whole number.
#
# (def-normal-wishart)=
# The **Normal-Wishart** prior draws the precision matrix from a Wishart distribution, and then
# draws the mean from a Gaussian:
#
# $$
# \begin{aligned}
# \Lambda &\sim \operatorname{Wishart}(\nu, \Psi^{-1}), \\
# \mu \mid \Lambda &\sim \mathcal N(\mu_0, \Sigma / \kappa).
# \end{aligned}
# $$ (gibbs-prior)
#
# Its four hyperparameters can be read as imaginary data. The vector $\mu_0$ is a guess at the mean
# that is worth $\kappa$ descriptors. The matrix $\Psi$, which has nothing to do with the digamma
# function, is a guess at the spread. Imagine about $\nu$ descriptors, subtract the mean from each,
# and add up the outer products: $\Psi$ stands for that sum. The prior mean of $\Sigma$ is
# $\Psi/(\nu - D - 1)$, provided that $\nu > D + 1$.
#
# The Wishart density is proportional to
# $|\Lambda|^{(\nu - D - 1)/2} \exp(-\tfrac12 \operatorname{tr} \Lambda\Psi)$, where $|\Lambda|$ is
# the determinant, and $\operatorname{tr} \Lambda\Psi$ is the trace of the product $\Lambda\Psi$,
# the sum of its diagonal entries. The Gaussian density of $\mu$ contributes a further factor
# $|\Lambda|^{1/2}$. Its exponent can also be written as a trace, because
# $a^\top \Lambda a = \operatorname{tr} \Lambda a a^\top$ for any vector $a$. The product of the two
# densities is therefore
#
# $$
# \begin{aligned}
# p(\mu, \Lambda) &= \frac{|\Lambda|^{(\nu - D)/2}}{Z(\kappa, \nu, \Psi)}\,
# e^{-\frac12 \operatorname{tr} \Lambda Q}, \\
# Q &= \Psi + \kappa (\mu - \mu_0)(\mu - \mu_0)^\top.
# \end{aligned}
# $$ (gibbs-density)
#
# The normalising constant $Z$ is a standard result, which we quote. In it, $\Gamma_D$ is the
# multivariate gamma function, whose logarithm SciPy provides as `multigammaln`:
#
# $$
# Z = \Big(\frac{2\pi}{\kappa}\Big)^{D/2}\,
# \frac{2^{\nu D/2}\; \Gamma_D(\nu/2)}{|\Psi|^{\nu/2}}.
# $$ (gibbs-constant)
#
# ### The posterior
#
# In {eq}`gibbs-joint`, the Gaussian of a word appears only in its own prior and in the densities of
# its own patches, so we can treat each word separately. Take a word with $n$ descriptors. Let
# $\bar x$ be their mean, and let $S = \sum_i (x_i - \bar x)(x_i - \bar x)^\top$ be their *scatter
# matrix*. Our aim is to show that the prior times the likelihood has the form
# {eq}`gibbs-density` again.
#
# First we write the likelihood in that form, with $\mathcal N(x_i)$ for
# $\mathcal N(x_i \mid \mu, \Sigma)$. Its exponent contains the sum of the outer products of the
# vectors $x_i - \mu$. Split each of them into $(x_i - \bar x) + (\bar x - \mu)$ and multiply out.
# The cross terms vanish, because the deviations $x_i - \bar x$ add up to zero, and we are left with
#
# $$
# \begin{aligned}
# \prod_i \mathcal N(x_i) &= \frac{|\Lambda|^{n/2}}{(2\pi)^{nD/2}}\,
# e^{-\frac12 \operatorname{tr} \Lambda R}, \\
# R &= S + n (\mu - \bar x)(\mu - \bar x)^\top.
# \end{aligned}
# $$ (gibbs-likelihood)
#
# When we multiply this by the prior, the powers of $|\Lambda|$ add, which turns $\nu$ into
# $\nu + n$, and the matrix in the exponent becomes $Q + R$. That sum has two outer products that
# contain $\mu$, and we must combine them into one, which is called *completing the square*. Let
# $\kappa' = \kappa + n$, and let $\mu' = (\kappa \mu_0 + n \bar x)/\kappa'$ be the weighted mean of
# $\mu_0$ and $\bar x$. We split $\mu - \mu_0$ into $(\mu - \mu') + (\mu' - \mu_0)$, and split
# $\mu - \bar x$ in the same way. The cross terms vanish again, because
# $\kappa(\mu' - \mu_0) + n(\mu' - \bar x) = 0$, and so
#
# $$
# \begin{aligned}
# Q + R = {} & \Psi + S + \kappa' (\mu - \mu')(\mu - \mu')^\top \\
# & + \kappa (\mu' - \mu_0)(\mu' - \mu_0)^\top \\
# & + n (\mu' - \bar x)(\mu' - \bar x)^\top.
# \end{aligned}
# $$
#
# The last two lines no longer contain $\mu$. To simplify them, put $d = \bar x - \mu_0$. Then
# $\mu' - \mu_0 = (n/\kappa')\, d$ and $\mu' - \bar x = -(\kappa/\kappa')\, d$, so both lines are
# multiples of $dd^\top$, with the total coefficient
# $(\kappa n^2 + n \kappa^2)/\kappa'^2 = \kappa n/\kappa'$. Comparing with {eq}`gibbs-density`, we
# see that the posterior is Normal-Wishart, with the parameters
#
# $$
# \begin{aligned}
# \kappa' &= \kappa + n, \qquad \nu' = \nu + n, \\
# \mu' &= (\kappa \mu_0 + n \bar x)/\kappa', \\
# \Psi' &= \Psi + S + (\kappa n/\kappa')\, dd^\top.
# \end{aligned}
# $$ (gibbs-posterior)
#
# The Gaussian step draws from {eq}`gibbs-prior` with these primed values in place of the prior's.
#
# **By hand.** Take the prior $\mu_0 = 3$, $\kappa = 1$, $\nu = 3$ and $\Psi = 1$. Word 1 now holds
# the descriptors 0, 1 and 2, so $n = 3$, $\bar x = 1$, $S = 2$ and $d = -2$. The update gives
# $\kappa' = 4$, $\nu' = 6$, $\mu' = (3 + 3)/4 = 1.5$ and $\Psi' = 1 + 2 + \frac34 \cdot 4 = 6$. We
# draw $\Lambda$ from a Wishart distribution with mean $\nu'/\Psi' = 1$. If the draw is
# $\Lambda = 0.5$, the word's new variance is 2, and its new mean is drawn from
# $\mathcal N(1.5,\, 2/4)$. Notice that $\mu' = 1.5$ lies between the prior's guess of 3 and the
# descriptors' mean of 1. Its distance from the guess is three times its distance from the
# descriptors' mean, because three real descriptors stand against one imaginary one.


# %%
def update(prior, x):
    """The posterior of one word, given its (n, D) descriptors."""
    n = len(x)
    if n == 0:
        return prior
    x_bar = x.mean(axis=0)
    S, d = (x - x_bar).T @ (x - x_bar), x_bar - prior.mean
    kappa = prior.kappa + n
    mean = (prior.kappa * prior.mean + n * x_bar) / kappa
    psi = prior.psi + S + prior.kappa * n / kappa * np.outer(d, d)
    return NormalWishart(mean, kappa, prior.nu + n, psi)


def sample_gaussian(posterior, rng):
    scale = np.linalg.inv(posterior.psi)
    Lambda = stats.wishart.rvs(posterior.nu, scale, random_state=rng)
    Sigma = np.linalg.inv(np.atleast_2d(Lambda))
    mu = rng.multivariate_normal(
        posterior.mean, Sigma / posterior.kappa
    )
    return stats.multivariate_normal(mu, Sigma)


prior = NormalWishart(mean=np.array([3]), kappa=1, nu=3, psi=np.eye(D))

# %% tags=["remove-cell"]
first = update(prior, X[w == 0])
assert (first.kappa, first.nu) == (4, 6)
assert_allclose([first.mean.item(), first.psi.item()], [1.5, 6])
densities = [gaussian.pdf(2) for gaussian in gaussians]
assert_allclose(densities, [0.054, 0.242], atol=0.0005)

# %% [markdown]
# (gibbs-whole)=
# ## The whole sampler
#
# We now have all three conditionals, and it remains to say where the chain begins. We follow the
# {ref}`initialisation <def-initialisation>` of Larlus and Jurie.
#
# ```{prf:algorithm} Gibbs sampling for a latent mixture vocabulary
# :label: gibbs-algorithm
#
# Run k-means on the descriptors, and give each patch the word of its nearest centre. Give it a
# topic drawn uniformly from those that its label allows. Then, in each {ref}`sweep <def-sweep>`:
#
# 1. Draw the Gaussian of each word from its posterior, {eq}`gibbs-posterior`.
# 2. Draw the topic of each patch by {eq}`gibbs-topic`.
# 3. Draw the word of each patch by {eq}`gibbs-word`.
# ```
#
# The order of the steps does not matter, since each of them preserves the posterior. The following
# function performs one sweep, and changes `w` and `z` in place. It counts the patches afresh for
# every draw, whereas the library's `LatentMixtureVocabulary` keeps its counts up to date.


# %%
def sweep(w, z, rng):
    posteriors = [update(prior, X[w == word]) for word in range(W)]
    gaussians = [sample_gaussian(p, rng) for p in posteriors]
    for i in range(N):
        z[i] = rng.choice(T, p=topic_conditional(i, w, z))
    for i in range(N):
        w[i] = rng.choice(W, p=word_conditional(i, w, z, gaussians))


# %% [markdown]
# A word may lose all of its patches. Its posterior is then the prior, from which it draws a new
# Gaussian in every sweep until one lands where it can win a patch. So $W$ is only an upper limit on
# the number of words in use.
#
# The chain produces many states, but a classifier needs one model, and Larlus and Jurie do not say
# which they keep. We take the posterior means of the parameters, given the words and topics of the
# last sweep. By {eq}`lda-estimates` and {eq}`gibbs-posterior`, these are
#
# $$
# \begin{aligned}
# \hat\phi_{tw} &= \frac{n_{wt} + \beta}{n_t + W\beta}, \quad
# \hat\theta_{mt} = \frac{n_{mt} + \alpha}{n_m + T\alpha}, \\
# \hat\mu_w &= \mu'_w, \quad \hat\Sigma_w = \frac{\Psi'_w}{\nu'_w - D - 1}.
# \end{aligned}
# $$ (gibbs-estimates)
#
# ## The marginal likelihood of a word
#
# To follow the progress of a chain, or to compare two chains, we want a number that says how
# probable the current words and topics are. We could evaluate {eq}`gibbs-joint`, but its value also
# depends on the Gaussians that happened to be drawn, which adds noise. It is better to integrate
# the Gaussians out. For each word we then need its {ref}`marginal likelihood
# <def-marginal-likelihood>`, which is the probability density of its descriptors $X_w$, averaged
# over the prior on its mean and precision matrix.
#
# We have already done the work. The integrand is the prior {eq}`gibbs-density` times the likelihood
# {eq}`gibbs-likelihood`. Their constants, $Z(\kappa, \nu, \Psi)$ and $(2\pi)^{nD/2}$, come outside
# the integral. What remains inside is, as we showed, a Normal-Wishart density with the primed
# parameters, except that it lacks its normalising constant. The integral of an unnormalised density
# is by definition that constant, which is $Z(\kappa', \nu', \Psi')$. Hence
#
# $$
# p(X_w) = \frac{Z(\kappa', \nu', \Psi')}{(2\pi)^{nD/2}\, Z(\kappa, \nu, \Psi)},
# $$ (gibbs-marginal)
#
# and the probability of a state, with all the continuous parameters integrated out, is
#
# $$
# p(X, \mathbf w, \mathbf z) = p(\mathbf w, \mathbf z) \prod_w p(X_w).
# $$ (gibbs-trace)
#
# We call its logarithm the *log probability* of the state, and the library records it after every
# sweep in `log_probability_`. Since a sampler is not an optimiser, we expect it to climb at first,
# and then to fluctuate about a constant level.
#
# The marginal likelihood measures how well a set of descriptors fits a single Gaussian of unknown
# mean and covariance. For example, we can ask which word patch 3 should join if we ignore the
# topics.


# %%
def log_Z(p):
    log_det = np.linalg.slogdet(p.psi)[1]
    powers = D * np.log(2 * np.pi / p.kappa) + p.nu * D * np.log(2)
    return (powers - p.nu * log_det) / 2 + multigammaln(p.nu / 2, D)


def log_marginal(x):
    """log p(X_w), for one word's (n, D) descriptors."""
    ratio = log_Z(update(prior, x)) - log_Z(prior)
    return ratio - x.size / 2 * np.log(2 * np.pi)


in_first = log_marginal(X[:3]) + log_marginal(X[3:])
in_second = log_marginal(X[:2]) + log_marginal(X[2:])
print(f"0, 1, 2 | 4, 5: {in_first:.2f}")
print(f"0, 1 | 2, 4, 5: {in_second:.2f}")

# %% [markdown]
# The first grouping has the higher value, so the descriptor 2 fits better with 0 and 1 than with 4
# and 5. We did not have to choose any particular Gaussians to find that out.
#
# ## Is the sampler correct?
#
# A faulty sampler still produces plausible pictures, so we need a sharper test. Our five patches
# have only $2^5 \times 2^5 = 1{,}024$ states. We can evaluate {eq}`gibbs-trace` for all of them and
# normalise, which gives the exact posterior without using any conditional. Because of {ref}`label
# switching <def-label-switching>`, the probability that a patch has word 1 is always one half, and
# tells us nothing. We ask instead how probable it is that two patches share a word, or a topic.


# %% tags=["hide-input"]
def log_lda(w, z):
    """log p(w, z), by predicting each patch from the earlier ones."""
    n_wt, n_mt, total = np.zeros((W, T)), np.zeros((2, T)), 0
    for image, word, t in zip(m, w, z):
        p_topic = (n_mt[image] + alpha) / (n_mt[image] + alpha).sum()
        p_word = (n_wt[:, t] + beta) / (n_wt[:, t] + beta).sum()
        total += np.log(p_topic[t] * p_word[word])
        n_mt[image, t] += 1
        n_wt[word, t] += 1
    return total


def sharing(states, weights=None):
    """(2, 10): how often each pair shares a word, and a topic."""
    states = np.array(states)
    same = states[..., one] == states[..., other]
    return np.average(same, axis=0, weights=weights)


claim("the first grouping is better", in_first > in_second)
one, other = np.triu_indices(N, 1)
choices = np.array(list(itertools.product([0, 1], repeat=N)))
states, log_p = [], []
for words in choices:
    log_X = sum(log_marginal(X[words == k]) for k in range(W))
    states += [(words, topics) for topics in choices]
    log_p += [log_X + log_lda(words, topics) for topics in choices]
exact = sharing(states, softmax(log_p))

rng, visited = np.random.default_rng(0), []
for _ in range(2000):
    sweep(w, z, rng)
    visited.append((w.copy(), z.copy()))
sampled = sharing(visited)
error = np.abs(sampled - exact).max()
claim("the sampler comes within 0.04 of the posterior", error < 0.04)

fig, axes = subplots(1, 2, figsize=(7, 2.3), sharey=True)
pairs = [f"{i + 1}, {j + 1}" for i, j in zip(one, other)]
for k, title in enumerate(["same word", "same topic"]):
    axes[k].bar(pairs, exact[k], color="0.8")
    axes[k].plot(sampled[k], "o", ms=4)
    axes[k].set(title=title, xlabel="pair of patches", ylim=(0, 1))
    axes[k].tick_params("x", rotation=90)
axes[0].set_ylabel("probability")
show(
    fig,
    """**The sampler agrees with the exact posterior** of the worked
    example. The bars come from enumerating all 1,024 states, and the dots
    from 2,000 calls of `sweep`.""",
    alt="Two charts of ten bars, with a dot at the top of every bar.",
)

# %% [markdown]
# (gibbs-new-images)=
# ## The topics of a new image
#
# To find the topic proportions of a test image, we hold $\hat\phi$ and the Gaussians fixed, so that
# no test image can influence another. The word of a patch then no longer enters any count, and we
# can sum it out in advance. This gives the likelihood of each topic,
# $\ell_{it} = \sum_w \hat\phi_{tw}\, \mathcal N_w(x_i)$, which takes the place of the word factor,
# the fraction in {eq}`gibbs-topic`:
#
# $$
# p(z_i = t \mid \text{rest}) \propto
# \ell_{it}\, \big(n^{-i}_{mt} + \alpha\big).
# $$ (gibbs-unseen)
#
# The library's method `topic_proportions` runs this small chain, and averages $\hat\theta_m$ over
# the second half of its sweeps.
#
# (gibbs-choices)=
# ## Our choices for real descriptors
#
# Larlus and Jurie give no values for the hyperparameters, and the model as it stands is expensive.
# The following four choices are ours. The first three apply to all our experiments on photographs,
# unless we say otherwise.
#
# **Fewer dimensions** (`n_components`). A covariance matrix in 128 dimensions has 8,256 free
# parameters, and a typical word has only a few hundred patches from which to estimate them. We
# therefore project the descriptors on the first $D = 48$ directions that {ref}`PCA <def-pca>` finds
# in the training images. Larlus and Jurie keep all 128.
#
# **A pooled prior** (`prior_strength`). Let $\bar\Sigma$ be the covariance of the descriptors about
# the means of their initial words, pooled over all words. We set $\Psi = s\bar\Sigma$ and
# $\nu = D + 1 + s$, with the strength $s = 150$, so that $\bar\Sigma$ is the prior mean of every
# covariance. Let word $w$ have $n_w$ patches and the scatter matrix $S_w$. If we neglect the small
# term in $dd^\top$, the estimate {eq}`gibbs-estimates` becomes
#
# $$
# \hat\Sigma_w \approx \frac{s \bar\Sigma + S_w}{s + n_w}.
# $$ (gibbs-shrinkage)
#
# A word with few patches thus keeps the pooled shape, which protects it from overfitting, and a
# word with many more than $s$ patches takes its own. We put $\mu_0$ at the mean of all descriptors,
# and choose $\kappa$ so that the prior spreads the means as widely as the descriptors are spread.
# The prior is computed once, before the first sweep.
#
# (def-shortlist)=
# **A shortlist** (`shortlist`). The word step takes about $NWD^2$ operations, far more than the
# other two steps. We let each patch consider only its **shortlist**, the 16 words with the nearest
# means, and one further word. {ref}`An appendix <ch-fast>` shows how to do this so that, while the
# shortlists stay fixed, the step still preserves the posterior. Because the means move, we renew
# the shortlists from time to time, but only in the first half of a fit.
#
# (def-per-class-initialisation)=
# **Per-class initialisation** (`init="per-class"`). Running k-means on all the patches gives words
# that the classes share, which the chain must then pull apart. If every image has a label, we can
# instead divide the $W$ words among the classes, and run k-means on each class alone. An
# initialisation affects where a short chain ends, but it leaves the posterior alone, except that
# our $\bar\Sigma$ is computed from the initial words. Per-class initialisation is the library's
# default. It is not the method of Larlus and Jurie, however, so {ref}`ch-words` reports it
# separately.
#
# ## Summary
#
# - The topic step is that of LDA. The word step weighs how a patch looks against which words its
#   topic uses. The Gaussian step draws from a Normal-Wishart posterior.
# - The marginal likelihood of a word is a ratio of two normalising constants. It gives us the log
#   probability of a state, with which we monitor the chain and test the sampler.
#
# ## Further reading
#
# {cite:t}`bishop2006` covers the conjugate priors of the Gaussian in section 2.3.6, where the
# Normal-Wishart is also called the Gaussian-Wishart. {cite:t}`murphy2012` derives Gibbs samplers
# for Gaussian mixtures in chapter 24. {cite:t}`geweke2004` describes a test for samplers whose
# states cannot be enumerated, which the library's tests apply to our sampler.
#
# ## Exercises
#
# In {ref}`the lab on learning the words <lab-words>` you write the Normal-Wishart update and the
# word step yourself, and a check tests them.
#
# ```{exercise} Appearance against topic (easy)
# :label: gibbs-odds
# Two words give a patch the same density. The topic of the patch has 30 other patches in the first
# word and none in the second. What are the odds of the first word if $\beta = 0.1$, and if
# $\beta = 10$?
# ```
#
# ```{solution} gibbs-odds
# :class: dropdown
# The densities in {eq}`gibbs-word` cancel, so the odds are $30.1 / 0.1 = 301$ to 1 in the first
# case, and $40 / 10 = 4$ to 1 in the second. A small $\beta$ is what allows a topic to keep a word
# to itself.
# ```
#
# ```{exercise} Estimating is not sampling (medium)
# :label: gibbs-estimating
# Larlus and Jurie say that the Gaussians are "re-estimated" by sampling. Suppose that we skip the
# sampling, and set each Gaussian to its posterior mean {eq}`gibbs-estimates`. Why is the result no
# longer a Gibbs sampler? Consider a word that has no patches, under a prior with a very small
# $\kappa$. For which words is the error smallest?
# ```
#
# ```{solution} gibbs-estimating
# :class: dropdown
# The chain would ignore how uncertain the Gaussians are, so it would no longer preserve the
# posterior. With a very small $\kappa$, the mean of an empty word is drawn from a very wide
# distribution, and rarely lands near any patch, so the word should tend to stay empty. If we use
# the posterior mean instead, the empty word always sits at $\mu_0$, in the middle of the data,
# where it readily takes patches. The error is smallest for words with many patches, whose posterior
# is so narrow that a draw is close to the mean.
# ```
#
# ```{exercise} Collapse the Gaussians too (hard)
# :label: gibbs-collapse
# Derive a word step in which the Gaussians are integrated out. Show that $\mathcal N_w(x_i)$ is
# replaced by a multivariate Student's $t$ density. Why might we prefer to draw the Gaussians?
# ```
#
# ```{solution} gibbs-collapse
# :class: dropdown
# Use {eq}`gibbs-trace` as the joint distribution. Giving patch $i$ the word $w$ brings the factor
# $n^{-i}_{wt} + \beta$ as before. It also multiplies $p(X_w)$ by the ratio of $Z$ with the patch to
# $Z$ without it, up to a constant. Let the primed parameters be the posterior given the other
# patches of the word, and put $a = x_i - \mu'$ and $r = \kappa'/(\kappa' + 1)$. By
# {eq}`gibbs-posterior` with $n = 1$, the patch adds one to $\kappa'$ and $\nu'$, and adds
# $r\, aa^\top$ to $\Psi'$, which multiplies $|\Psi'|$ by $1 + r\, a^\top \Psi'^{-1} a$. So by
# {eq}`gibbs-constant`, the ratio depends on $x_i$ only through
#
# $$
# \big(1 + r\, a^\top \Psi'^{-1} a\big)^{-(\nu'+1)/2}.
# $$
#
# This is the shape of a Student's $t$ density with centre $\mu'$ and $\nu' - D + 1$ degrees of
# freedom. Its drawback is that every move changes the densities of two words for all later patches.
# With drawn Gaussians, the densities are fixed during a sweep, and can be computed in parallel.
# ```
