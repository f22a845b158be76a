# %% [markdown]
# (ch-vmp)=
# # Variational message passing
#
# {ref}`The theme models <ch-theme-models>` left us with a likelihood,
# {eq}`theme-models-likelihood`, that we must maximise in order to learn and evaluate in order to
# classify, and that we cannot compute. What can take its place?
#
# The difficulty is the *posterior* $p(\pi, z \mid x)$, the distribution of an image's hidden
# proportions and themes given its codewords. The {ref}`Gibbs sampler <ch-lda>` draws from a
# posterior. A *variational* method finds the nearest $q$ in a family of simple distributions.

# %% tags=["hide-input"]
import warnings

import numpy as np
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.optimize import linear_sum_assignment
from scipy.special import digamma, gammaln, polygamma, softmax, xlogy
from sklearn.exceptions import ConvergenceWarning

from lmvlib import GibbsLDA, ThemeModel
from lmvlib.models.themes import e_step as variational
from lmvlib.study.claims import claim
from lmvlib.study.page import COLORS, show, subplots
from lmvlib.study.plots import draw_graph
from lmvlib.study.settings import LDA
from lmvlib.study.tables import listed

fig, axes = subplots(1, 2, figsize=(7, 2.7), sharey=True)
grid = np.linspace(0, 1, 1001)[1:-1]
prior, widths = np.array([2.0, 2.0]), []
for ax, own, seen in zip(axes, (0.97, 0.75), ([28, 12], [24, 16])):
    pair = np.array([[own, 1 - own], [1 - own, own]])
    true = stats.beta.pdf(grid, *prior)
    true *= ((np.c_[grid, 1 - grid] @ pair) ** seen).prod(axis=1)
    true /= true.mean()
    sums, image = (
        np.full((1, 1, 2), 20.0),
        sparse.csr_array([seen]) * 1.0,
    )
    variational.e_step(image, pair, prior[None], sums, 1000, 0)
    q = stats.beta(*prior + sums[0, 0])
    centre = np.mean(grid * true)
    claim("q finds the centre", abs(q.mean() - centre) < 0.03)
    widths.append(q.std() / np.mean((grid - centre) ** 2 * true) ** 0.5)
    ax.fill_between(grid, true, color="0.8", label="posterior")
    ax.plot(grid, q.pdf(grid), label="$q$")
    ax.set_xlabel(r"proportion of the first theme, $\pi_1$")
claim("overlap narrows q", 0.9 < widths[0] < 1, widths[1] < 0.65)
axes[0].set(title="distinct themes", ylabel="density")
axes[1].set(title="overlapping themes")
axes[0].legend()
show(
    fig,
    """**What we are about to build.** For an image of 40 patches and
    two themes, the true posterior can be computed. The approximation
    $q$ finds its centre. Where the themes share their codewords, $q$
    is too sure of itself.""",
    alt="""Two plots of a posterior density and its approximation. They
    nearly coincide on the left. On the right the approximation is much
    narrower.""",
)

# %% [markdown]
# **That $q$ gives a lower bound on the likelihood, which we use in its place.** Learning alternates
# two steps, and is called *variational EM*. The *E-step*, for "expectation", fits each image's $q$.
# The *M-step*, for "maximisation", fits the parameters with every $q$ held fixed.
#
# {cite:t}`feifei2005` state the bound and two update rules, and leave the rest to a technical note.
# We derive it all, and measure what the approximation costs.
#
# ## The bound
#
# Take one image, of a known category $c$. In this chapter $\theta$ is always that category's row
# $\theta_c$, and we leave $\theta$, $\beta$ and $c$ out of the conditions. Let $q(\pi, z)$ be any
# distribution that is positive wherever the posterior is. Multiplying and dividing by it makes the
# likelihood an expectation under $q$:
#
# $$
# \begin{aligned}
# p(x) &= \int \sum_z q(\pi, z) \frac{p(\pi, z, x)}{q(\pi, z)} \, d\pi \\
# &= \mathrm{E}_q \left[ \frac{p(\pi, z, x)}{q(\pi, z)} \right].
# \end{aligned}
# $$
#
# The logarithm is concave, so the logarithm of an average is at least the average of the
# logarithms. That is *Jensen's inequality*, and it gives
#
# $$
# \begin{aligned}
# \log p(x) \ge L ={}& \mathrm{E}_q[\log p(\pi, z, x)] \\
# & - \mathrm{E}_q[\log q(\pi, z)].
# \end{aligned}
# $$ (vmp-jensen)
#
# $L$ is known as the evidence lower bound (ELBO); we just say *the bound*.
# The gain is that the logarithm now acts on the joint probability, a plain product, and no longer
# on an integral. To see what was lost, put $p(\pi, z, x) = p(x)\, p(\pi, z \mid x)$ into $L$. The
# term $\log p(x)$ does not depend on $\pi$ or $z$ and leaves the expectation, so
#
# $$ L = \log p(x) - \mathrm{E}_q \left[ \log \frac{q(\pi, z)}{p(\pi, z \mid x)} \right]. $$
#
# That expectation is the *Kullback-Leibler divergence* of $q$ from the posterior. So we have
# equation 9 of the paper:
#
# $$
# \log p(x) = L + \operatorname{KL}\bigl(q \,\|\, p(\pi, z \mid x)\bigr).
# $$ (vmp-gap)
#
# A divergence is never negative, and is zero only between equal distributions. The left side does
# not depend on $q$. So raising $L$ moves $q$ towards the posterior, although we can compute neither
# the posterior nor the divergence. This second route does not need $q$ to be positive, so the
# bound also holds for a $q$ that rules out some values of $z$.
#
# ```{admonition} Slips in the paper
# :class: warning
# In the display before its equation 9, the first integral is over $d\theta$ and the second has no
# differential. Both are over $\pi$: $\theta$ is a parameter. The paper also says that $q$ may be
# arbitrary. That is true of the bound, but its updates need the particular $q$ below, whose form
# it never gives.
# ```
#
# ## One factor at a time
#
# We make a single approximation, called *mean field*: under $q$, the hidden variables are
# independent.
#
# $$ q(\pi, z) = q(\pi) \prod_{n=1}^N q(z_n). $$ (vmp-mean-field)
#
# Let $y$ be any one of them, and hold the other factors fixed. Write $\mathrm{E}_{-y}$ for the
# expectation over those others. Because $q$ is a product, $\log q$ is a sum, of which only
# $\log q(y)$ can change:
#
# $$
# \begin{aligned}
# L ={}& \mathrm{E}_{q(y)} \bigl[ \mathrm{E}_{-y}[\log p(\pi, z, x)] \bigr] \\
# & - \mathrm{E}_{q(y)}[\log q(y)] + \text{const}.
# \end{aligned}
# $$
#
# Now define a distribution $q^*$ by
#
# $$ \log q^*(y) = \mathrm{E}_{-y}[\log p(\pi, z, x)] + \text{const}, $$ (vmp-best-factor)
#
# where the constant normalises it. Then
# $L = -\operatorname{KL}(q(y) \,\|\, q^*(y)) + \text{const}$, which is largest at $q(y) = q^*(y)$.
# Replacing each factor in turn by its $q^*$ can therefore never lower $L$.
#
# ## The general rule
#
# Variational message passing, or VMP {cite:p}`winn2003`, turns {eq}`vmp-best-factor` into a local
# rule on the model's graph. The *parents* of a node are those that point to it, and its *children*
# those that it points to. The joint probability has one factor for each node given its parents, so
# $y$ occurs only in its own factor and in its children's. The rule needs two conditions.
#
# **Each node is in an exponential family.** Its log probability has the form
#
# $$
# \log p(y \mid \text{parents}) = a^\top u(y) + f(y) - A.
# $$ (vmp-family)
#
# The vector $u(y)$ is the *sufficient statistic*, $a$ is the *natural parameter*, and $A$
# normalises. Both $a$ and $A$ depend on the parents alone.
#
# **Each node is conjugate to its children.** As a function of $y$, the log probability of a child
# $w$ is linear in the same $u(y)$:
#
# $$
# \begin{aligned}
# \log p(w \mid y, \text{others}) ={}& b_w^\top u(y) \\
# & + \text{terms without } y,
# \end{aligned}
# $$ (vmp-conjugate)
#
# where "others" are the child's other parents, and $b_w$ depends on them and on $w$. Put both forms
# into {eq}`vmp-best-factor`. Terms without $y$ join the constant, and $u(y)$ comes out of the
# expectation, which is not over $y$. With a sum over the children,
#
# $$
# \begin{aligned}
# \log q^*(y) ={}& \Bigl( \mathrm{E}[a] + \sum_w \mathrm{E}[b_w] \Bigr)^\top u(y) \\
# & + f(y) + \text{const}.
# \end{aligned}
# $$ (vmp-rule)
#
# Compare this with {eq}`vmp-family`. The best factor is in *the same family* as the node's own
# distribution; we did not have to assume so. Only its natural parameter is new.
#
# The expectations are easy too. Conjugacy holds at every node, so $a$ and $b_w$ are linear in the
# statistic of each hidden variable that they involve. Those variables are independent under $q$, so
# we may replace each statistic by its mean. That leaves three instructions:
#
# 1. A parent sends its children $\mathrm{E}[u]$, its expected statistic. An observed node uses its
#    actual one.
# 2. A child sends a parent $\mathrm{E}[b_w]$, computed from its own expected statistic and the
#    messages of its other parents.
# 3. A node computes $\mathrm{E}[a]$ from its parents' messages and adds its children's. The sum is
#    the natural parameter of its factor.
#
# ## The messages on this graph
#
# Take the logarithms of the factors {eq}`theme-models-factors`, with $z_n$ as a one-hot vector:
#
# $$
# \begin{aligned}
# \log p(\pi \mid \theta) &= \sum_k (\theta_k - 1) \log \pi_k \\
# &\qquad - \log B(\theta), \\
# \log p(z_n \mid \pi) &= \sum_k z_n^k \log \pi_k, \\
# \log p(x_n \mid z_n, \beta) &= \sum_k z_n^k \log \beta_{k x_n}.
# \end{aligned}
# $$ (vmp-logs)
#
# The first is linear in $\log \pi$, the last in $z_n$, and the middle one in both. So both
# conditions hold, with $f = 0$.
#
# **Table.** The pieces of the rule, read off for each hidden node.
#
# | node | statistic $u$ | $a$, from its parent | $b_w$, from each child | its factor of $q$ |
# |---|---|---|---|---|
# | $\pi$ | $\log \pi_k$ | $\theta_k - 1$ | $z_n^k$ | $\operatorname{Dir}(\pi \mid \gamma)$ |
# | $z_n$ | $z_n^k$ | $\log \pi_k$ | $\log \beta_{k x_n}$ | $\operatorname{Mult}(z_n \mid \phi_n)$ |
#
# The last column names the *variational parameters*, which every image has for itself: $K$ numbers
# $\gamma_k$, and for each patch $K$ probabilities $\phi_{nk}$. (This $\phi$ is unrelated to the LDA
# chapter's.)
#
# We need the two expected statistics. A one-hot vector's mean is its vector of probabilities, so
# $\mathrm{E}[z_n^k] = \phi_{nk}$. For the Dirichlet, differentiate
# $B(\gamma) = \int \prod_k \pi_k^{\gamma_k - 1} d\pi$ with respect to $\gamma_k$. That brings a
# factor $\log \pi_k$ into the integral, and dividing by $B(\gamma)$ makes the integral an
# expectation:
#
# $$
# \begin{aligned}
# \ell_k = \mathrm{E}[\log \pi_k] &= \frac{\partial \log B(\gamma)}{\partial \gamma_k} \\
# &= \Psi(\gamma_k) - \Psi\Bigl(\sum_j \gamma_j\Bigr).
# \end{aligned}
# $$ (vmp-expected-log)
#
# The last step uses $B$ from {eq}`theme-models-dirichlet`; the *digamma function* $\Psi$ is the
# derivative of $\log \Gamma$.

# %% tags=["hide-input"]
nodes = {r"\theta": (0, 0), r"\pi": (1.8, 0), "z_n": (3.9, 0)}
nodes |= {"x_n": (5.7, 0), r"\beta": (7, 0)}
edges = [(r"\theta", r"\pi"), (r"\pi", "z_n"), ("z_n", "x_n")]
edges.append((r"\beta", "x_n"))
fig, ax = subplots(figsize=(7, 1.9))
draw_graph(ax, nodes, edges, ["x_n"], {"$N$": (3.45, -0.9, 6.2, 0.9)})
for start, end, height, text in [
    (0.45, 1.35, 0.25, r"$\theta_k - 1$"),
    (2.3, 3.3, 0.25, r"$\mathrm{E}[\log \pi_k]$"),
    (3.3, 2.3, -0.25, r"$\phi_{nk}$"),
    (5.25, 4.35, -0.25, r"$\log \beta_{k x_n}$"),
]:
    colour = COLORS[0] if start < end else COLORS[3]
    arrow = {"arrowstyle": "-|>", "color": colour, "lw": 2}
    ax.annotate("", (end, height), (start, height), arrowprops=arrow)
    at = (start + end) / 2, 2 * height
    ax.text(*at, text, c=colour, ha="center", va="center", size=12)
show(
    fig,
    r"""**The four messages.** Blue ones come from a parent and red
    ones from a child. Each hidden node adds up what points at it. Only
    the two between $\pi$ and $z_n$ change during the E-step.""",
    alt="""A chain from theta through pi and z to x, with a labelled
    arrow for each message that pi and z receive.""",
)

# %% [markdown]
# **At $\pi$.** The natural parameter of $\operatorname{Dir}(\pi \mid \gamma)$ is $\gamma_k - 1$. By
# {eq}`vmp-rule` it equals $\theta_k - 1$ plus one message $\phi_{nk}$ from each patch. This is
# equation 10 of the paper:
#
# $$ \gamma_k = \theta_k + \sum_{n=1}^N \phi_{nk}. $$ (vmp-gamma)
#
# **At $z_n$.** The natural parameter is $\log \phi_{nk}$, up to a constant. It equals
# $\ell_k + \log \beta_{k x_n}$. Taking the exponential gives equation 11, to be normalised over
# $k$:
#
# $$
# \phi_{nk} \propto \beta_{k x_n}
#   \exp\Bigl[ \Psi(\gamma_k) - \Psi\Bigl(\sum_j \gamma_j\Bigr) \Bigr].
# $$ (vmp-phi)
#
# So each patch is shared among the themes according to how well a theme explains its codeword and
# how common that theme is in the image. Then the shares are counted up again. Alternating the two
# is the E-step.
#
# ```{admonition} Slips in the paper
# :class: warning
# Its equations 10 and 11 have $i$ where we have $k$, and the text calls $i$ the image index. It
# indexes *themes*. The $\nu$ of its $\beta_{i\nu}$ is never defined: it is the codeword of patch
# $n$. Its $\theta_i$ is an entry of the row of the image's category. And the step is introduced
# "for each class of images", but $\gamma$ and $\phi$ belong to a single image.
# ```
#
# ### The value of the bound
#
# $L$ is the expectation of the three parts of {eq}`vmp-logs`, minus that of $\log q(\pi)$ and of
# each $\log q(z_n)$. Independence gives $\mathrm{E}[z_n^k \log \pi_k] = \phi_{nk} \ell_k$, so the
# five terms are
#
# $$
# \begin{aligned}
# L ={}& \Bigl( \sum_k (\theta_k - 1) \ell_k - \log B(\theta) \Bigr) \\
# & + \sum_{n,k} \phi_{nk} \ell_k + \sum_{n,k} \phi_{nk} \log \beta_{k x_n} \\
# & - \Bigl( \sum_k (\gamma_k - 1) \ell_k - \log B(\gamma) \Bigr) \\
# & - \sum_{n,k} \phi_{nk} \log \phi_{nk}.
# \end{aligned}
# $$ (vmp-five-terms)
#
# The coefficient of $\ell_k$ adds up to $\theta_k + \sum_n \phi_{nk} - \gamma_k$, which is zero
# just after the update {eq}`vmp-gamma`. At that moment
#
# $$
# L = \log \frac{B(\gamma)}{B(\theta)} + \sum_{n,k} \phi_{nk} \log \frac{\beta_{k x_n}}{\phi_{nk}}.
# $$ (vmp-bound)
#
# ### The E-step in code
#
# Patches with the same codeword get the same $\phi_n$. We therefore keep one column of `phi` for
# each codeword $t$, and weight it by the codeword's count $h_t$. The second digamma in
# {eq}`vmp-phi` is the same for all $k$, and cancels when we normalise.


# %%
def log_B(row):
    return gammaln(row).sum() - gammaln(row.sum())


def e_step(h, theta, beta, n_steps=200):
    """gamma (K,), phi (K, T) and the bound, for word counts h."""
    gamma = theta + h.sum() / len(theta)
    for _ in range(n_steps):
        phi = beta * np.exp(digamma(gamma))[:, None]  # equation 11
        phi /= phi.sum(axis=0)
        gamma = theta + phi @ h  # equation 10
    fit = (xlogy(phi, beta) - xlogy(phi, phi)).sum(axis=0) @ h
    return gamma, phi, log_B(gamma) - log_B(theta) + fit


# %% [markdown]
# The library's kernel does the same for many images and categories at once. It never stores
# $\phi$, approximates $e^{\Psi}$ by a series, and takes all steps but the last in single precision.
# We check it against the plain version at the paper's size, 40 themes and 174 codewords, and check
# that every step raises the bound.

# %%
rng = np.random.default_rng(0)
beta = rng.dirichlet(np.full(174, 0.5), 40)
theta = rng.uniform(0.2, 3, 40)
h = rng.multinomial(700, rng.dirichlet(theta) @ beta)

bounds = []
for n_steps in range(1, 31):
    gamma, phi, bound = e_step(h, theta, beta, n_steps)
    sums = np.full((1, 1, 40), 700 / 40)  # gamma - theta, set in place
    kernel_bound, expected_counts = variational.e_step(
        sparse.csr_array([h * 1.0]), beta, theta[None], sums, n_steps, 0
    )
    assert_allclose(theta + sums[0, 0], gamma, rtol=1e-4)
    assert_allclose(expected_counts, phi * h, atol=1e-3)
    assert_allclose(kernel_bound, bound, atol=1e-3)
    bounds.append(bound)
assert (np.diff(bounds) > 0).all()

# %% [markdown]
# (vmp-m-step)=
# ## The M-step
#
# The M-step maximises the sum of all training images' bounds over $\beta$ and each category's
# $\theta$, with every $q$ held fixed. The paper gives it two sentences and no formula. We start
# from {eq}`vmp-five-terms`, since the short form holds only while $\gamma$ matches $\theta$. No
# term there contains both $\beta$ and $\theta$, so they separate.
#
# ### The themes
#
# Only one term contains $\beta$. Summed over images and grouped by codeword, it is
# $\sum_{k,t} S_{kt} \log \beta_{kt}$, where
#
# $$ S_{kt} = \sum_{\text{images}} \; \sum_{n :\, x_n = t} \phi_{nk} $$
#
# is the expected number of patches with theme $k$ and codeword $t$. Each row of $\beta$ must sum to
# one. With a Lagrange multiplier $\mu_k$ for that constraint, the derivative vanishes where
# $S_{kt} / \beta_{kt} = \mu_k$. The constraint then fixes $\mu_k$:
#
# $$ \beta_{kt} = \frac{S_{kt}}{\mu_k}, \qquad \mu_k = \sum_t S_{kt}. $$ (vmp-beta)
#
# ### The Dirichlet parameters
#
# A category's $\theta$ occurs only in the first term, and only for its own images. Let $\bar\ell_k$
# be the average of $\ell_k$ over those. Dividing by their number, we must maximise
#
# $$ F(\theta) = \sum_k (\theta_k - 1) \bar\ell_k - \log B(\theta). $$ (vmp-dirichlet)
#
# By {eq}`vmp-expected-log`, with $s = \sum_k \theta_k$, its gradient and its matrix of second
# derivatives are
#
# $$
# \begin{aligned}
# g_k &= \bar\ell_k - \Psi(\theta_k) + \Psi(s), \\
# H_{jk} &= \Psi'(s) - \delta(j, k)\, \Psi'(\theta_k).
# \end{aligned}
# $$
#
# The gradient vanishes when the category's Dirichlet expects the same $\log \pi$ as its images
# report. Differentiating the integral for $B$ twice shows that $-H$ is the covariance matrix of
# $\log \pi$, so $F$ is concave and that point is its maximum. It has no closed form.
#
# *Newton's method* repeatedly moves to the top of the quadratic approximation
# $g^\top \Delta + \frac12 \Delta^\top H \Delta$, by the step $\Delta$ that solves $H \Delta = -g$.
# No matrix need be inverted. Row $k$ of that system says
# $\Psi'(\theta_k) \Delta_k = g_k + \Psi'(s) \sum_j \Delta_j$, and the last term is the same in
# every row. Call it $-\rho$, and write $r_k = 1 / \Psi'(\theta_k)$:
#
# $$
# \begin{aligned}
# \Delta_k &= r_k (g_k - \rho), \\
# \rho &= \frac{\sum_k r_k g_k}{\sum_k r_k - 1 / \Psi'(s)}.
# \end{aligned}
# $$ (vmp-newton)
#
# The second formula comes from summing the first over $k$, replacing $\sum_k \Delta_k$ by
# $-\rho / \Psi'(s)$, and solving for $\rho$. A full step can overshoot, so we halve it until
# $\theta$ stays positive and $F$ does not fall.
#
# ```{admonition} Our additions: a fixed precision, and smoothing
# :class: note
# **A fixed precision.** Maximum likelihood chooses the precision $s$ that best *describes* a
# category's images, with no regard to telling categories apart. Yet $s$ also limits the evidence
# that an image can give, as {eq}`theme-models-ceiling` showed. So `ThemeModel(precision=s)` holds
# it fixed and learns only the mean; `precision=None` is the paper's method. A fixed precision is
# the library's default, and {ref}`ch-what-matters` compares the two.
#
# The step must then satisfy $\sum_k \Delta_k = 0$, which removes $\Psi'(s)$ from the quadratic
# approximation. A Lagrange multiplier for this constraint takes the place of $\rho$: the top is
# again at $\Delta_k = r_k (g_k - \rho)$, and the constraint gives
#
# $$ \rho = \frac{\sum_k r_k g_k}{\sum_k r_k}. $$ (vmp-fixed)
#
# **Smoothing.** By {eq}`vmp-beta`, a codeword unseen in training gets probability 0, and so does
# any image that contains it. `smoothing` adds a count $\lambda$ to every $S_{kt}$. That maximises
# the bound plus $\lambda \sum_{k,t} \log \beta_{kt}$, the logarithm of a Dirichlet prior on each
# theme up to a constant. It is then this sum that the algorithm raises.
# ```
#
# One function takes either step.


# %%
def expected_log(gamma):
    return digamma(gamma) - digamma(gamma.sum(axis=-1, keepdims=True))


def newton(theta, mean_log, fixed_precision):
    def F(row):
        value = (row - 1) @ mean_log - log_B(row)
        return value if row.min() > 0 else -np.inf

    for _ in range(20):
        g, r = mean_log - expected_log(theta), 1 / polygamma(1, theta)
        free = 0 if fixed_precision else 1 / polygamma(1, theta.sum())
        step = r * (g - r @ g / (r.sum() - free))
        while F(theta + step) < F(theta):
            step /= 2
        theta = theta + step
    return theta


# %% [markdown]
# (vmp-model-2)=
# ### Model 2
#
# The paper omits Model 2's rules, but most of the work is done. A training image's category is
# observed, so the extra arrow from $c$ to $x_n$ only selects a copy of $\beta$. The last line of
# {eq}`vmp-logs` becomes $\sum_k z_n^k \log \beta^c_{k x_n}$, and the other two are unchanged.
# Hence:
#
# - The message from $x_n$ is $\log \beta^c_{k x_n}$. Equations {eq}`vmp-gamma`, {eq}`vmp-phi` and
#   {eq}`vmp-bound` hold with $\beta^c$ for $\beta$.
# - $\beta^c$ occurs only in the bounds of category $c$. So {eq}`vmp-beta` holds for each category,
#   with $S^c$ summed over that category's images alone.
# - $F$ does not contain $\beta$, so the step for $\theta$ is the same.
#
# With $K = 1$ every $\phi$ is 1, and $\beta^c$ is the category's normalised word counts: the texton
# model is learnt in one step. In code, the two theme models differ by one line.


# %%
def em_iteration(counts, labels, thetas, betas, shared, fixed):
    """The next thetas (C, K) and betas (C, K, T), by category."""
    S, thetas = np.zeros(betas.shape), thetas.copy()
    for c in range(len(thetas)):
        logs = []
        for h in counts[labels == c]:
            gamma, phi, _ = e_step(h, thetas[c], betas[c])
            S[c] += phi * h
            logs.append(expected_log(gamma))
        thetas[c] = newton(thetas[c], np.mean(logs, 0), fixed)
    if shared:
        S[:] = S.sum(axis=0)  # Model 1 pools the categories' counts
    S += 0.1  # smoothing
    return thetas, S / S.sum(axis=-1, keepdims=True)


# %% [markdown]
# ### The library agrees
#
# Every update raises the same objective over some of its arguments, so the objective cannot fall.
# The argument does not need an E-step to converge, only to *resume* from the previous $\phi$ and
# not start afresh as our plain one does. The library resumes. In each iteration it takes `n_steps`
# *passes* through {eq}`vmp-phi` and {eq}`vmp-gamma`, and it stops once it has run `max_iter`
# iterations or gains less than `tol` nats a patch. What it reaches is a local maximum, which
# depends on the start: equal themes would stay equal for ever, so `init="images"` seeds each from a
# different random image.
#
# We draw data from Model 1, with three overlapping themes on twelve codewords.

# %%
shape = np.array([4, 8, 8, 4, 2, 1, 0, 0, 0, 0, 0, 1]) + 0.01
beta = np.array([np.roll(shape, 4 * k) for k in range(3)]) / shape.sum()
thetas = np.array([[1.8, 0.3, 0.9], [0.3, 2.1, 0.6]])


def draw(thetas, beta, N, rng):
    """Word counts of one image for each row of thetas."""
    pi = np.array([rng.dirichlet(row) for row in thetas])
    return rng.multinomial(N, pi @ beta)


def fit(counts, labels, **options):
    usual = {"smoothing": 0.1, "init": "images", "n_steps": 1}
    usual |= {"max_iter": 5000, "tol": 1e-8, "random_state": 0}
    return ThemeModel(3, calibrate=False, **usual | options).fit(
        counts, labels
    )


# %% [markdown]
# With enough passes, resuming and starting afresh give the same $q$ here. So from the library's
# first iteration, our plain one must arrive at its second, for both models, with the precision
# learnt or fixed. These fits stop early on purpose, so we silence the warning that says so.

# %%
labels, rng = np.tile([0, 1], 200), np.random.default_rng(0)
few = draw(thetas[labels[:20]], beta, 50, rng), labels[:20]
for shared in (True, False):
    for s in (None, 10):
        options = {"share_themes": shared, "precision": s}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            old = fit(*few, max_iter=1, n_steps=200, **options)
            new = fit(*few, max_iter=2, n_steps=200, **options)
        copies = np.broadcast_to(old.beta_, (2, 3, 12))
        plain = em_iteration(*few, old.theta_, copies, shared, bool(s))
        assert_allclose(plain[0], new.theta_, rtol=0.01)
        assert abs(plain[1] - new.beta_).max() < 5e-4
        claim("beta moves", abs(old.beta_ - new.beta_).max() > 0.01)

# %% [markdown]
# ## Does it learn?
#
# We fit 400 images of 500 patches in the paper's way, from three starts. The numbering of themes
# is arbitrary, so we match them to the true ones before comparing.


# %%
def matching(found):
    """The order of the found themes that best matches beta."""
    distance = abs(beta[:, None] - found).sum(axis=-1)
    return linear_sum_assignment(distance)[1]


counts = draw(thetas[labels], beta, 500, np.random.default_rng(0))
fits = [
    fit(counts, labels, precision=None, random_state=seed)
    for seed in range(3)
]
for model in fits:
    assert np.diff(model.bound_trace_).min() > -1e-6
model = max(fits, key=lambda model: model.bound_trace_[-1])
order = matching(model.beta_)
claim(
    "EM recovers the themes and the Dirichlet parameters",
    abs(model.beta_[order] - beta).max() < 0.02,
    abs(model.theta_[:, order] - thetas).max() < 0.3,
)

# %% tags=["hide-input"]
fig, axes = subplots(1, 3, figsize=(7, 2.6), width_ratios=[1.3, 1, 1])
for each in fits:
    trace = each.bound_trace_ / counts.sum()
    axes[0].semilogx(range(1, len(trace) + 1), trace)
axes[0].set(xlabel="iteration", ylabel="objective (nats a patch)")
for ax, true, found, name in [
    (axes[1], beta, model.beta_[order], r"$\beta_{kt}$"),
    (axes[2], thetas, model.theta_[:, order], r"$\theta_{ck}$"),
]:
    ax.axline((0, 0), slope=1, color="0.7", zorder=0)
    ax.plot(true.ravel(), found.ravel(), "o", ms=4)
    ax.set(xlabel=f"true {name}", ylabel=f"learnt {name}")
show(
    fig,
    """**EM recovers known parameters.** The objective rises at every
    iteration from each of three starts. The best fit's themes and
    Dirichlet parameters lie near the diagonal.""",
    alt="""Three rising curves, and two scatter plots of learnt against
    true parameters with their points near the diagonal.""",
)

# %% [markdown]
# (vmp-classifying)=
# ## Classifying with the bound
#
# The decision {eq}`theme-models-decision` needs $p(x \mid c)$ for every category, and the paper
# does not say how it evaluates that. We use the bound again.
# For a new image, run the E-step $C$ times, with each category's $\theta$ (and its $\beta^c$, in
# Model 2), and choose the largest bound $L_c$. `log_likelihood` returns these bounds, and
# with `calibrate=False`, `predict_proba` normalises their exponentials. That posterior is far too
# sure on real images, whose patches are not independent. So by default the library first divides
# the bounds by a *temperature*, which it fits by cross-validation. The decision stays the same.

# %%
h = draw(thetas[:1], beta, 30, np.random.default_rng(1))[0]
L = [e_step(h, row, model.beta_)[2] for row in model.theta_]
assert_allclose(model.log_likelihood([h])[0], L, atol=1e-3)
assert_allclose(model.predict_proba([h])[0], softmax(L), atol=1e-3)

# %% [markdown]
# By {eq}`vmp-gap`, $L_c$ falls short by a divergence, which we call the *gap*. A gap common to all
# categories is harmless. The decision changes only if the gaps *differ* by more than the
# log-likelihoods do.
#
# ## Optional: what the gap costs
#
# ### Against the exact likelihood
#
# With few themes we can do far better than summing $K^N$ terms. Take the patches one at a time.
# With $\pi$ integrated out, the earlier patches affect the next only through their theme counts
# $m$, by {eq}`lda-predictive`. After patch $n$, the next has theme $k$ and codeword $t$ with
# probability
#
# $$
# p(k, t \mid m) = \frac{\theta_k + m_k}{s + n}\, \beta_{kt}.
# $$ (vmp-urn)
#
# So we carry a table of the probability of each $m$ given the patches so far. Multiplying by
# {eq}`vmp-urn` and adding up gives the probability of the next codeword, and the product of those
# is $p(x)$. For three themes the table has two dimensions, since the counts sum to $n$.


# %%
def exact(h, theta, beta):
    """log p(x), and the posterior mean of pi, for three themes."""
    p, log_p = np.ones((1, 1)), 0.0  # p[m_1, m_2]
    for n, t in enumerate(np.repeat(np.arange(len(h)), h)):
        m1, m2 = np.ogrid[: n + 1, : n + 1]
        new = np.zeros((n + 2, n + 2))
        new[1:, :-1] += p * (theta[0] + m1) * beta[0, t]
        new[:-1, 1:] += p * (theta[1] + m2) * beta[1, t]
        new[:-1, :-1] += p * (theta[2] + n - m1 - m2) * beta[2, t]
        log_p += np.log(new.sum() / (theta.sum() + n))
        p = new / new.sum()
    m = np.arange(len(p)) @ np.c_[p.sum(axis=1), p.sum(axis=0)]
    urn = theta + [*m, h.sum() - m.sum()]
    return log_p, urn / urn.sum()


labels = np.tile([0, 1], 100)
test = draw(thetas[labels], beta, 30, np.random.default_rng(2))
true = np.array(
    [
        [exact(h, row, model.beta_)[0] for row in model.theta_]
        for h in test
    ]
)
bound = model.log_likelihood(test)
assert (bound < true).all()
same = np.sum(true.argmax(axis=1) == bound.argmax(axis=1))
print(f"mean gap {np.mean(true - bound):.1f} nats")
print(f"the same category for {same} of {len(test)} images")
claim("the decisions nearly all agree", same >= 0.95 * len(test))

# %% [markdown]
# ### The gap also biases learning
#
# EM raises the log-likelihood *minus* the gap, so it favours parameters whose gap is small. The
# opening picture suggests which those are: distinct themes. The themes that we recovered above
# each had a codeword almost to themselves. Let us blur them, so that none has, and learn from
# small images.

# %%
blurred = 0.7 * beta + 0.3 / 12
small = draw(thetas[labels], blurred, 30, np.random.default_rng(0))
biased = fit(small, labels, precision=None)


def totals(thetas, beta):
    """The training images' bound, and their exact log-likelihood."""
    each = [(h, thetas[c], beta) for h, c in zip(small, labels)]
    bound = sum(e_step(*image, 50)[2] for image in each)
    return bound, sum(exact(*image)[0] for image in each)


gain = np.subtract(
    totals(biased.theta_, biased.beta_), totals(thetas, blurred)
)
print(f"learnt minus true parameters, bound: {gain[0]:+.0f} nats")
print(f"exact log-likelihood: {gain[1]:+.0f} nats")
claim(
    "the bound prefers themes that are too sharp",
    gain[0] > 0 > gain[1],
    biased.beta_.min(axis=1).max() < blurred.min() / 2,
)

# %% [markdown]
# The learnt parameters beat the true ones on the bound, yet lose to them on the exact likelihood
# of the same training images. So the optimiser has not failed; its objective has misled it. The
# learnt themes are too sharp: each one's rarest codeword has less than half of its true
# probability.
#
# ### At the paper's size
#
# With 40 themes the table is out of reach, but we can carry a random sample of its entries, called
# *particles*. At each patch we redraw the particles in proportion to how well they predict its
# codeword, and then give the patch a theme in each by {eq}`vmp-urn`. This *particle filter*
# estimates $p(x)$ without bias. Its logarithm errs low on average, by Jensen's inequality again,
# so it tends to understate the gap.


# %%
def particle_filter(h, theta, beta, rng, size=300):
    """An estimate of log p(x), for any number of themes."""
    urn, log_p = np.tile(theta, (size, 1)), 0.0  # theta + m
    x = rng.permutation(np.repeat(np.arange(len(h)), h))
    for n, t in enumerate(x):
        running = np.cumsum(urn * beta[:, t], axis=1)
        weight = running[:, -1]  # how well each particle predicts t
        log_p += np.log(weight.mean() / (theta.sum() + n))
        # Redraw: keep the particles under evenly spaced marks.
        marks = (np.arange(size) + rng.random()) * weight.mean()
        keep = np.searchsorted(weight.cumsum(), marks)
        pick = rng.random(size) * weight[keep]  # to draw the themes
        z = (running[keep] < pick[:, None]).sum(axis=1)
        urn = urn[keep]
        urn[np.arange(size), z] += 1
    return log_p


rng = np.random.default_rng(0)
for h, value in zip(test[:5], true[:5, 0]):
    found = particle_filter(h, model.theta_[0], model.beta_, rng, 5000)
    claim("the filter is near the truth", abs(found - value) < 0.15)

# %% [markdown]
# It agrees with the exact values. Now we draw 40 random themes on 174 codewords, two categories
# with random means, and at each precision three images of 500 patches from the first category.

# %%
rng = np.random.default_rng(0)
many = rng.dirichlet(np.full(174, 0.3), 40)
means = rng.dirichlet(np.full(40, 2.0), 2)


def measure(s):
    """The gap, its uneven part, the noise and the margin."""
    runs, L = np.zeros((3, 2, 2)), np.zeros((3, 2))  # image, category
    for i, h in enumerate(draw(s * means[[0] * 3], many, 500, rng)):
        for c, theta in enumerate(s * means):
            for run in range(2):
                runs[i, c, run] = particle_filter(h, theta, many, rng)
            L[i, c] = e_step(h, theta, many, 1000)[2]
    gap = runs.mean(axis=2) - L
    parts = gap, abs(np.diff(gap)), abs(np.diff(runs)), -np.diff(L)
    return [part.mean() for part in parts]


rows = {s: measure(s) for s in (30, 100, 1000)}

# %% tags=["hide-input"]
heads = "precision", "gap", "its uneven part", "noise", "margin"
listed(
    heads,
    ([f"{s:,}", *row] for s, row in rows.items()),
    caption="""Mean gaps, in nats. The *uneven part* is how far an image's
    gaps under the two categories differ, and the *noise* how far two runs
    of the filter do. The *margin* is the true category's lead in $L$.""",
)
gap, uneven, noise, _ = np.transpose(list(rows.values()))
claim(
    "the gap and the noise are as the next two paragraphs say",
    all(gap[:-1] > 20) and 0 < gap[-1] < 10,
    all(uneven < 3) and all(np.diff(noise) < 0),
)

# %% [markdown]
# The gap is now tens of nats unless the precision is high. The cause is the one assumption that we
# made. In the posterior, $\pi$ and $z$ move together: if some ambiguous patches belong to a theme,
# its proportion is higher, and then so is the chance that other patches belong to it. Mean field
# cannot express this. A high precision pins $\pi$ down whatever $z$ is, so little dependence is
# left to miss, and in the texton limit the bound is exact.
#
# For a classifier the news is better. Most of the gap is common to the two categories and cancels,
# and what remains, noise included, averages under 3 nats. That is enough to change a close
# decision, but not a clear one. The noise grows as the precision falls, so the table says nothing
# about still lower precisions. These themes are synthetic: take the trend from it, and not the
# sizes.
#
# ## Optional: beside the Gibbs sampler
#
# With one category, Model 1 is LDA, and we have two ways to fit it. Their updates for a patch are
# much alike. In this chapter's symbols, with the themes held fixed, the collapsed sampler *draws*
# $z_n$ with probabilities proportional to $\beta_{k x_n} (\theta_k + m_k)$, with patch $n$ left out
# of the counts $m$. VMP *keeps* probabilities proportional to $\beta_{k x_n} \exp \Psi(\gamma_k)$.
# Its $\gamma_k$ is $\theta_k$ plus an expected count, and $\exp \Psi(\gamma_k)$ is close to
# $\gamma_k - \frac12$ once $\gamma_k$ exceeds 1.
#
# We give both the same 200 images and the true precision, though VMP still learns the Dirichlet's
# mean. `GibbsLDA` uses the LDA chapter's names: `alpha`, `beta` and `phi_` are our $\theta$,
# $\lambda$ and $\beta$.

# %%
rng, flat = np.random.default_rng(0), np.full(3, 0.5)
train, new = draw([flat] * 200, beta, 100, rng), test[:40]

vmp = fit(train, [0] * 200, precision=1.5)
gibbs = GibbsLDA(3, random_state=0, **LDA | {"n_sweeps": 500})
gibbs.fit(train)
for found in vmp.beta_, gibbs.phi_:
    error = abs(found[matching(found)] - beta).max()
    claim("both methods find the themes", error < 0.03)

# %% [markdown]
# Both find every probability of the true themes to within 0.03.
# Then we fix the sampler's themes, and ask each method for the proportions of new, small images,
# where we know the exact posterior mean.

# %%
gibbs.set_params(n_sweeps=4000)
target = np.array([exact(h, flat, gibbs.phi_)[1] for h in new])
gamma = np.array([e_step(h, flat, gibbs.phi_)[0] for h in new])
errors = {
    "VMP": gamma / gamma.sum(axis=1, keepdims=True) - target,
    "Gibbs": gibbs.transform(new) - target,
}
size = {name: abs(error).mean() for name, error in errors.items()}
claim(
    "VMP's error is small, over twice the sampler's, and outwards",
    2 * size["Gibbs"] < size["VMP"] < 0.03,
    errors["VMP"][target < 0.1].mean() < 0,
    errors["VMP"][target > 0.7].mean() > 0,
)

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(7, 2.8))
ax.axhline(0, color="0.7", zorder=0)
for (name, error), marker in zip(errors.items(), "ox"):
    ax.plot(target.ravel(), error.ravel(), marker, ms=4, label=name)
ax.set(xlabel=r"exact posterior mean of $\pi_k$", ylabel="error")
ax.legend(loc="lower right")
show(
    fig,
    """**Two kinds of error.** The sampler's is noise, which more sweeps
    would shrink. VMP's is a bias that no further step removes: on
    average, small proportions shrink and large ones grow.""",
    alt="""The sampler's errors are near zero, and VMP's go from
    negative to positive as the proportion grows.""",
)

# %% [markdown]
# **Table.** The two ways to fit. The last row favours VMP for a classifier built on likelihoods.
#
# | | variational EM | collapsed Gibbs sampling |
# |---|---|---|
# | a pass over an image costs | $K$ for each distinct codeword | $K$ for each patch |
# | the themes are | estimated as one value | integrated out |
# | in the long run | a local maximum of a bound | draws from the posterior |
# | when to stop | when the objective levels off | by diagnostics |
# | $p(x \mid c)$ | a bound comes free | needs a further estimator |
#
# ## Summary
#
# - The bound is the log-likelihood minus the divergence of $q$ from the posterior.
# - The paper's equations 9 to 11 are right once their indices are read correctly. They are those of
#   {cite:t}`blei2003`, with the category's $\theta$ as the prior.
# - EM recovers known parameters if the themes are distinct, and sharpens those that are not.
# - With few themes the bound is close. With many it can lie far below the likelihood, but in our
#   trial by a similar amount for each category.
#
# ## Further reading
#
# - {cite:t}`bishop2006`, chapter 10, derives mean field and message passing.
# - {cite:t}`winn2005` give the general algorithm, with messages for many distributions.
# - {cite:t}`blei2017` review variational inference, and its habit of being too sure.
# - {cite:t}`wallach2009` compare estimators of a topic model's likelihood.
#
# ## Exercises
#
# ```{exercise} When the bound is exact (easy)
# :label: vmp-exact
# Suppose that no two themes share a codeword. Show that the gap is zero, and check it.
# ```
#
# ```{solution-start} vmp-exact
# :class: dropdown
# ```
# Each codeword reveals its theme, so $z$ is certain and the posterior of $\pi$ is
# $\operatorname{Dir}(\theta + m)$. That is a product of the form {eq}`vmp-mean-field`, and one step
# reaches it. The bound {eq}`vmp-bound` is then the only nonzero term of {eq}`theme-models-sum`.

# %%
apart, h = np.repeat(np.eye(3), 4, axis=1) / 4, test[0]
bound = e_step(h, thetas[0], apart, 1)[2]
log_p = exact(h, thetas[0], apart)[0]
assert_allclose(bound, log_p)
print(f"bound {bound:.3f}, log-likelihood {log_p:.3f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Break the message (medium)
# :label: vmp-break
# It is tempting to send $\log \mathrm{E}[\pi_k]$ in place of $\mathrm{E}[\log \pi_k]$, which
# replaces $\exp \Psi(\gamma_k)$ by $\gamma_k$. Is {eq}`vmp-bound` still a lower bound? What
# happens to it if you start this rule from the correct solution?
# ```
#
# ```{solution-start} vmp-break
# :class: dropdown
# ```
# It is still a bound, because {eq}`vmp-jensen` holds for any $q$. But the update no longer
# maximises it, so it falls. From a poor start the wrong rule can still climb, and a test that only
# watches the bound rise can miss this fault.

# %%
gamma, _, best = e_step(h, thetas[0], beta)
for _ in range(50):
    phi = beta * gamma[:, None]
    phi /= phi.sum(axis=0)
    gamma = thetas[0] + phi @ h
wrong = log_B(gamma) - log_B(thetas[0])
wrong += (phi * np.log(beta / phi)).sum(axis=0) @ h
assert best < exact(h, thetas[0], beta)[0]
claim("the wrong rule lowers the bound", wrong < best - 1e-3)
print(f"the bound falls by {best - wrong:.3f} nats")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} A hidden node for the themes (medium)
# :label: vmp-bayes
# Give each theme a prior $\operatorname{Dir}(\beta_k \mid \omega, \dots, \omega)$ and a factor
# of its own in $q$. Use the general rule to find that factor and the new message from $x_n$ to
# $z_n$.
# ```
#
# ```{solution-start} vmp-bayes
# :class: dropdown
# ```
# The statistic of $\beta_k$ is $\log \beta_{kt}$, and its prior contributes $\omega - 1$. Its
# children are all patches of all images. A patch with codeword $t$ contributes
# $z_n^k \log \beta_{kt}$, so it sends $\phi_{nk}$, and these add up to $S_{kt}$. So the factor is
# $\operatorname{Dir}(\beta_k \mid \omega + S_k)$, and the M-step for $\beta$ has become one more
# message. In {eq}`vmp-phi`, $\beta_{kt}$ gives way to $\exp \mathrm{E}[\log \beta_{kt}]$. This is
# scikit-learn's LDA, which stores $\omega + S$ as `components_`.

# %%
from sklearn.decomposition import LatentDirichletAllocation

lda = LatentDirichletAllocation(
    n_components=3,
    doc_topic_prior=0.5,
    mean_change_tol=1e-8,
    max_doc_update_iter=1000,
    random_state=0,
).fit(train[:20])
message = np.exp(expected_log(lda.components_))
ours = e_step(h, flat, message)[0]
theirs = lda.transform([h], normalize=False)[0]
assert_allclose(ours, theirs, rtol=1e-4)
print(f"gamma: ours {ours.round(1)}, scikit-learn's {theirs.round(1)}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} The worst case (hard)
# :label: vmp-twins
# Let two themes be identical, with $\theta_1 = \theta_2$. Find the exact likelihood, and the gap at
# which `e_step` stops. How does it grow with $N$? Is that $q$ the best for a small $\theta_1$?
# ```
#
# ```{solution-start} vmp-twins
# :class: dropdown
# ```
# The choice of theme has no effect, so $\log p(x) = \sum_n \log \beta_{1 x_n}$, and the posterior
# of $\pi$ is its prior. By symmetry `e_step` keeps $\phi_{nk} = \frac12$, and {eq}`vmp-bound`
# gives the gap
#
# $$ \log \frac{B(\theta)}{B(\theta + N/2)} - N \log 2. $$
#
# By Stirling's formula it grows like $\frac12 \log N$: $q(\pi)$ narrows as if the themes had been
# seen, though nothing has been learnt. Giving every patch to the first theme has the gap
# $\log B(\theta) - \log B(\theta_1 + N, \theta_2)$ instead, which grows like $\theta_1 \log N$. For
# $\theta_1 < \frac12$ and large $N$ that is smaller. So even the E-step can miss the best $q$.

# %%
twins, theta, gaps = beta[[0, 0]], np.array([0.1, 0.1]), []
for big in 10 * h, 1000 * h:
    gaps.append(big @ np.log(beta[0]) - e_step(big, theta, twins)[2])
    other = log_B(theta) - log_B(theta + [big.sum(), 0])
    assert other < gaps[-1]
    print(f"N = {big.sum()}: gap {gaps[-1]:.1f}, one theme {other:.1f}")
assert_allclose(gaps[1] - gaps[0], np.log(100) / 2, atol=0.01)

# %% [markdown]
# ```{solution-end}
# ```
