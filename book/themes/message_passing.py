# %% [markdown]
# (ch-vmp)=
# # Variational message passing
#
# ```{admonition} What you will learn
# - How variational inference replaces a likelihood that we cannot compute by a lower bound.
# - How to derive the two update rules of Fei-Fei and Perona, and why they are called messages.
# - How variational EM learns the themes and the Dirichlet parameters of each category.
# - How the bound is used to classify an image, and what the approximation costs.
# ```
#
# ## Inference as optimisation
#
# {ref}`The previous chapter <ch-theme-models>` ended with a difficulty. To learn a theme model we
# must maximise the {ref}`marginal likelihood <def-marginal-likelihood>`
# {eq}`theme-models-likelihood`, and to classify an image we must evaluate it, but we cannot compute
# it. For the same reason we cannot compute the posterior $p(\pi, z \mid x)$, the distribution of an
# image's theme proportions $\pi$ and its patches' themes $z$, given its codewords $x$.
#
# (def-variational-inference)=
# {ref}`Gibbs sampling <def-gibbs-sampling>` deals with such a posterior by drawing samples from
# it. **Variational inference** turns the problem into an optimisation instead. We choose a family
# of simple distributions, and search it for the member $q$ that is closest to the posterior. The
# figure shows the result in a case that is small enough to solve exactly.

# %% tags=["hide-input"]
import numpy as np
from scipy import stats
from scipy.special import digamma, gammaln, logsumexp, polygamma, xlogy

from lmvlib.study.claims import claim
from lmvlib.study.page import show, subplots
from lmvlib.study.tables import listed

fig, axes = subplots(1, 2, figsize=(7, 2.3), sharey=True)
grid, theta = np.linspace(0.001, 0.999, 999), np.array([2, 2])
cases = {"distinct": (0.97, [28, 12]), "similar": (0.75, [24, 16])}
for ax, (name, (own, h)) in zip(axes, cases.items()):
    beta = np.array([[own, 1 - own], [1 - own, own]])
    likelihood = ((np.c_[grid, 1 - grid] @ beta) ** h).prod(axis=1)
    true = stats.beta.pdf(grid, *theta) * likelihood
    gamma = theta + 20
    for _ in range(200):  # the E-step, which is derived below
        phi = beta * np.exp(digamma(gamma))[:, None]
        gamma = theta + phi / phi.sum(axis=0) @ h
    true, q = true / true.mean(), stats.beta.pdf(grid, *gamma)
    ax.fill_between(grid, true, color="0.8")
    ax.plot(grid, q)
    ax.set(title=f"{name} themes", xlabel=r"proportion $\pi_1$")
claim("q is too narrow on the right", q.max() > 1.4 * true.max())
axes[0].set_ylabel("density")
axes[0].legend(["posterior", "$q$"])
show(
    fig,
    """**A posterior and its variational approximation,** for an image of 40
    patches and a model with two themes. The curves are densities of the first
    theme's proportion. The approximation $q$ is in the right place, but when
    the themes use similar codewords, it is too narrow.""",
    alt="Two pairs of densities: alike on the left, but not the right.",
    explorable="posterior",
)

# %% [markdown]
# The same optimisation yields a lower bound on the log likelihood, which we can use in its place
# both for learning and for classifying. {cite:t}`feifei2005` state this bound and two update rules
# in their section 2.1.3, without deriving them. This chapter supplies the derivation, in the
# symbols of the previous chapter: there are $K$ themes and $T$ codewords, $\beta_{kt}$ is the
# probability of codeword $t$ in theme $k$, and an image has $N$ patches.
#
# On the book's site, *Try it* under the figure lets you change the image and the themes. Move the
# overlap of the themes from 0 (no codeword in common) to 1 (identical themes), and watch the
# posterior widen while $q$ stays narrow. The gap between the log likelihood and its bound grows at
# the same time, and this chapter explains why.
#
# ## The evidence lower bound
#
# Consider one image of a known category $c$. To lighten the notation, we write $\theta$ for that
# category's Dirichlet parameters $\theta_c$, and we omit $\theta$, $\beta$ and $c$ from the
# conditions of our probabilities. Let $q(\pi, z)$ be any distribution that is positive wherever
# the posterior is, and let $\mathrm{E}_q$ denote an expectation under it. If we multiply and divide
# by $q$, the likelihood becomes such an expectation:
#
# $$
# \begin{aligned}
# p(x) &= \int \sum_z q(\pi, z) \frac{p(\pi, z, x)}{q(\pi, z)} \, d\pi \\
# &= \mathrm{E}_q \left[ \frac{p(\pi, z, x)}{q(\pi, z)} \right].
# \end{aligned}
# $$
#
# The logarithm is a concave function, so the logarithm of an average is at least as large as the
# average of the logarithms. This is *Jensen's inequality*, and here it gives
#
# $$
# \begin{aligned}
# \log p(x) \ge L ={}& \mathrm{E}_q[\log p(\pi, z, x)] \\
# & - \mathrm{E}_q[\log q(\pi, z)].
# \end{aligned}
# $$ (vmp-jensen)
#
# (def-elbo)=
# Since the marginal likelihood is also called the evidence, $L$ is known as the **evidence lower
# bound** (ELBO), and we shall often call it simply the bound. The bound is much easier to work
# with than $\log p(x)$, because the logarithm now acts directly on the joint probability, and
# turns that product into a sum of simple terms.
#
# (def-kl-divergence)=
# To see how much we have lost, we need the **Kullback-Leibler divergence** between two
# distributions, $\operatorname{KL}(q \,\|\, p) = \mathrm{E}_q[\log q - \log p]$. It is never
# negative, and it is zero only when $q = p$, so it measures how different the distributions are.
# It is not symmetric, so the order of its arguments matters. Now substitute
# $p(\pi, z, x) = p(x)\, p(\pi, z \mid x)$ into $L$. The term $\log p(x)$ does not depend on $\pi$
# or $z$, so it comes out of the expectation, and what remains is minus a divergence. Rearranging
# gives equation 9 of Fei-Fei and Perona:
#
# $$
# \log p(x) = L + \operatorname{KL}\bigl(q \,\|\, p(\pi, z \mid x)\bigr).
# $$ (vmp-gap)
#
# The left side does not depend on $q$. Therefore any change of $q$ that raises $L$ lowers the
# divergence by the same amount. By maximising the bound, which we can compute, we move $q$ towards
# the posterior, which we cannot.
#
# ## The mean-field approximation
#
# (def-mean-field)=
# If $q$ were unrestricted, the best choice would be the posterior itself, and we would have gained
# nothing. What makes the posterior hard is that its variables depend on one another. We therefore
# restrict $q$ to distributions under which they are independent:
#
# $$ q(\pi, z) = q(\pi) \prod_{n=1}^N q(z_n). $$ (vmp-mean-field)
#
# This is the **mean-field approximation**, and it is the only approximation that we shall make.
# Fei-Fei and Perona do not state this factorisation, but their update rules depend on it.
#
# We maximise the bound over one factor of $q$ at a time. Let $y$ be $\pi$ or any one of the $z_n$,
# and let $\mathrm{E}_{-y}$ denote the expectation over all the other latent variables, whose
# factors we hold fixed. Because $q$ is a product, $\log q$ is a sum, in which only the term
# $\log q(y)$ can change. As a function of $q(y)$, the bound {eq}`vmp-jensen` is therefore
#
# $$
# \begin{aligned}
# L ={}& \mathrm{E}_{q(y)} \bigl[ \mathrm{E}_{-y}[\log p(\pi, z, x)] \bigr] \\
# & - \mathrm{E}_{q(y)}[\log q(y)] + \text{const}.
# \end{aligned}
# $$
#
# The inner expectation is a function of $y$ alone. We can regard it as the logarithm of a
# distribution $q^*$, provided that we add a constant to normalise it:
#
# $$ \log q^*(y) = \mathrm{E}_{-y}[\log p(\pi, z, x)] + \text{const}. $$ (vmp-best-factor)
#
# With this definition, $L$ equals $-\operatorname{KL}(q(y) \,\|\, q^*(y))$ plus a constant, and so
# it is largest when $q(y) = q^*(y)$. We now have a general recipe. To find the best factor for one
# variable, take the log joint probability and average it over all the other variables. Replacing
# each factor in turn in this way can never lower the bound.
#
# ## Fitting the approximation to one image
#
# Let us apply the recipe to Theme Model 1. As before, $z_n^k$ is 1 if patch $n$ has theme $k$, and
# 0 otherwise. Taking logarithms of the factors {eq}`theme-models-factors` gives
#
# $$
# \begin{aligned}
# &\log p(\pi, z, x) \\
# &\quad = \sum_k (\theta_k - 1) \log \pi_k - \log B(\theta) \\
# &\qquad + \sum_{n,k} z_n^k \big(\log \pi_k + \log \beta_{k x_n}\big).
# \end{aligned}
# $$ (vmp-logs)
#
# ### The factor for the proportions
#
# (def-responsibility)=
# To find $q^*(\pi)$, we average {eq}`vmp-logs` over the themes $z$. The expression is linear in
# each $z_n^k$, so we need only replace $z_n^k$ by its mean $\phi_{nk} = q(z_n = k)$. This number is
# called the **responsibility** of theme $k$ for patch $n$. (It is unrelated to the $\phi$ of the
# chapter on LDA.) Keeping only the terms that involve $\pi$, we are left with
# $\sum_k (\theta_k + \sum_n \phi_{nk} - 1) \log \pi_k$. Apart from a constant, this is the
# logarithm of a Dirichlet density, so $q^*(\pi) = \operatorname{Dir}(\pi \mid \gamma)$, with the
# parameters
#
# $$ \gamma_k = \theta_k + \sum_{n=1}^N \phi_{nk}. $$ (vmp-gamma)
#
# This is equation 10 of Fei-Fei and Perona. It is the usual conjugate update {eq}`lda-posterior`,
# except that the unknown number of patches with theme $k$ has been replaced by its expected value.
#
# ### The factor for a patch's theme
#
# To find $q^*(z_n)$, we average {eq}`vmp-logs` over $\pi$, which requires the mean of $\log \pi_k$
# under $\operatorname{Dir}(\pi \mid \gamma)$. We call this mean $\ell_k$, and obtain it by
# differentiating the normaliser $B(\gamma) = \int \prod_k \pi_k^{\gamma_k - 1} d\pi$ with respect
# to $\gamma_k$. The derivative brings a factor $\log \pi_k$ into the integral, and dividing by
# $B(\gamma)$ turns the integral into an expectation. Using the formula {eq}`lda-normaliser` for
# $B$, we find
#
# $$
# \begin{aligned}
# \ell_k = \mathrm{E}_q[\log \pi_k] &= \frac{\partial \log B(\gamma)}{\partial \gamma_k} \\
# &= \Psi(\gamma_k) - \Psi\Bigl(\sum_j \gamma_j\Bigr),
# \end{aligned}
# $$ (vmp-expected-log)
#
# where $\Psi$, the *digamma function*, is the derivative of $\log \Gamma$. The terms of the
# averaged log joint probability that involve $z_n$ are now
# $\sum_k z_n^k (\ell_k + \log \beta_{k x_n})$. Taking the exponential gives equation 11 of Fei-Fei
# and Perona, which is to be normalised over $k$:
#
# $$
# \phi_{nk} \propto \beta_{k x_n}
#   \exp\Bigl[ \Psi(\gamma_k) - \Psi\Bigl(\sum_j \gamma_j\Bigr) \Bigr].
# $$ (vmp-phi)
#
# Each patch is thus shared among the themes, according to how well each theme explains its
# codeword and how common that theme is in the image. The Gibbs sampler {eq}`lda-fold-in` multiplies
# the same two ingredients, but it draws a single theme where we keep all the probabilities.
#
# The two updates depend on each other, so we alternate them until they stop changing. We call one
# round of both a *pass*, and the whole procedure the *E-step*, because it computes expectations.
# The numbers $\gamma$ and $\phi$ are the *variational parameters*, and every image has its own.
# (In equations 10 and 11, Fei-Fei and Perona's index $i$ must be read as a theme, although their
# text says that it denotes an image. {ref}`The errata <ref-errata>` list this and some other
# slips.)
#
# ### The value of the bound
#
# We shall also need the value of $L$. By {eq}`vmp-jensen`, it is the expectation of
# {eq}`vmp-logs`, minus the expectations of $\log q(\pi)$ and of each $\log q(z_n)$. Since $\pi$ and
# $z_n$ are independent under $q$, the mean of $z_n^k \log \pi_k$ is $\phi_{nk} \ell_k$, and so
#
# $$
# \begin{aligned}
# L ={}& \sum_k (\theta_k - 1) \ell_k - \log B(\theta) \\
# & + \sum_{n,k} \phi_{nk} \big(\ell_k + \log \beta_{k x_n}\big) \\
# & - \sum_k (\gamma_k - 1) \ell_k + \log B(\gamma) \\
# & - \sum_{n,k} \phi_{nk} \log \phi_{nk}.
# \end{aligned}
# $$ (vmp-five-terms)
#
# The coefficients of $\ell_k$ add up to $\theta_k + \sum_n \phi_{nk} - \gamma_k$, which is zero
# immediately after the update {eq}`vmp-gamma`. At that moment the bound simplifies to
#
# $$
# L = \log \frac{B(\gamma)}{B(\theta)} + \sum_{n,k} \phi_{nk} \log \frac{\beta_{k x_n}}{\phi_{nk}}.
# $$ (vmp-bound)
#
# (vmp-by-hand)=
# ### One pass by hand
#
# Take two themes and two codewords, with $\beta_1 = (0.8, 0.2)$, $\beta_2 = (0.3, 0.7)$ and
# $\theta = (2, 1)$. Our image has three patches with the first codeword and one with the second.
# We initialise by sharing the four patches equally between the themes, so that $\gamma = (4, 3)$.
#
# Differentiating the logarithm of $\Gamma(x + 1) = x \, \Gamma(x)$ gives
# $\Psi(x + 1) = \Psi(x) + 1/x$. Hence
# $\ell_1 = \Psi(4) - \Psi(7) = -(\frac14 + \frac15 + \frac16)$, and $\ell_2 = \ell_1 - \frac13$.
# Their exponentials are 0.540 and 0.387. By {eq}`vmp-phi`, a patch with the first codeword gives
# the two themes the weights $0.8 \times 0.540$ and $0.3 \times 0.387$, which normalise to the
# responsibilities $(0.788, 0.212)$. For the second codeword the weights are $0.2 \times 0.540$ and
# $0.7 \times 0.387$, which normalise to $(0.285, 0.715)$. The update {eq}`vmp-gamma` then gives
#
# $$
# \begin{aligned}
# \gamma_1 &= 2 + 3 \times 0.788 + 0.285 = 4.65, \\
# \gamma_2 &= 1 + 3 \times 0.212 + 0.715 = 2.35.
# \end{aligned}
# $$
#
# As this example shows, patches with the same codeword have the same responsibilities. The code
# therefore keeps one column of `phi` for each codeword $t$, and weights it by that codeword's count
# $h_t$. Its first line of output repeats our calculation.


# %%
def log_B(a):
    return gammaln(a).sum() - gammaln(a.sum())


def expected_log(gamma):
    """E[log pi] under Dir(gamma)."""
    return digamma(gamma) - digamma(gamma.sum())


def e_step(h, theta, beta, n_passes=200):
    """gamma (K,) and the bound, for counts h (T,) and beta (K, T)."""
    gamma = theta + h.sum() / len(theta)
    for _ in range(n_passes):
        phi = beta * np.exp(expected_log(gamma))[:, None]  # equation 11
        phi /= phi.sum(axis=0)
        gamma = theta + phi @ h  # equation 10
    # xlogy(a, b) is a log b, and is zero when a is zero.
    per_codeword = (xlogy(phi, beta) - xlogy(phi, phi)).sum(axis=0)
    return gamma, log_B(gamma) - log_B(theta) + per_codeword @ h


beta = np.array([[0.8, 0.2], [0.3, 0.7]])
theta, h = np.array([2.0, 1.0]), np.array([3, 1])
for n_passes in (1, 2, 20):
    gamma, L = e_step(h, theta, beta, n_passes)
    print(f"pass {n_passes:2}: gamma = {gamma.round(2)}, L = {L:.3f}")

# %% tags=["remove-cell"]
gamma, _ = e_step(h, theta, beta, n_passes=1)
assert gamma.round(2).tolist() == [4.65, 2.35]  # as worked by hand

# %% [markdown]
# ### Why this is called message passing
#
# Look at where each update gets its information. In the graphical model, the arrows run from
# $\theta$ to $\pi$, from $\pi$ to each $z_n$, and from $z_n$ to $x_n$. Each arrow thus leads from a
# parent to its *child*. The update for $\pi$ adds the
# vector $\theta$ from its parent to the vector $\phi_n$ from each of its children. In logarithms,
# the update for $z_n$ adds the vector $\ell$ from its parent to the vector with entries
# $\log \beta_{k x_n}$ from its child. Each node simply adds up *messages* from its neighbours.
#
# (def-sufficient-statistic)=
# This is no accident. The Dirichlet distribution of $\pi$ and the multinomial distribution of
# $z_n$ both belong to the *exponential family*, whose log probabilities have the form
# $a^\top u(y)$, apart from a normalising constant and a term without parameters. The vector $u(y)$
# is called the **sufficient statistic**, and $a$ the *natural parameter*. The statistic of $\pi$
# is $\log \pi$, and the statistic of $z_n$ is the vector with entries $z_n^k$. In a conjugate
# model, the log probability of each child of $y$ is linear in the same $u(y)$. The average
# {eq}`vmp-best-factor` is then linear in $u(y)$ as well, so the best factor belongs to the same
# family as the prior of $y$. To find its natural parameter, we take the coefficient of $u(y)$ in
# the log prior and in each child's log probability, average each one over the other variables, and
# add them up. These averaged coefficients are the messages. **Variational message passing**
# {cite:p}`winn2003,winn2005` is the general algorithm that computes these sums for any such model,
# and our two updates are an instance of it.
#
# (vmp-m-step)=
# ## Learning the parameters
#
# (def-em)=
# So far we have treated $\theta$ and $\beta$ as known. The standard way to find maximum likelihood
# parameters in a model with latent variables is the **expectation-maximisation** (EM) algorithm,
# each *iteration* of which consists of two steps. The *E-step* finds the posterior of the latent
# variables under the current parameters. The *M-step* holds that distribution fixed, and maximises
# the bound over the parameters. When the E-step finds only an approximation $q$, as ours does, the
# method is called *variational EM*. Both steps then raise the same objective, the sum of the
# bounds of all the training images.
#
# Fei-Fei and Perona give no formulas for the M-step, so we derive them from the full expression
# {eq}`vmp-five-terms`. None of its terms contains both $\beta$ and $\theta$, so we can treat the
# two separately.
#
# ### The themes
#
# Let $S_{kt}$ be the sum of the responsibilities $\phi_{nk}$ over all the training patches that
# have codeword $t$. It is the expected number of patches with theme $k$ and codeword $t$. The part
# of the objective that involves $\beta$ is then $\sum_{k,t} S_{kt} \log \beta_{kt}$. Each row of
# $\beta$ must sum to one, and we enforce this with a Lagrange multiplier $\mu_k$. Setting the
# derivative to zero gives $S_{kt} / \beta_{kt} = \mu_k$, and the constraint determines $\mu_k$, so
#
# $$ \beta_{kt} = \frac{S_{kt}}{\sum_{t'} S_{kt'}}. $$ (vmp-beta)
#
# In words, each theme becomes the histogram of the patches for which it is responsible. A codeword
# that never occurs in training would receive probability zero, and so would any new image that
# contains it. We therefore add a small pseudo-count $\lambda$ to every $S_{kt}$. This *smoothing*
# is equivalent to adding $\lambda \sum_{k,t} \log \beta_{kt}$ to the objective. Apart from a
# constant, that term is the logarithm of a Dirichlet prior on each theme.
#
# ### The Dirichlet parameters
#
# The parameters $\theta$ of a category appear only in the first line of {eq}`vmp-five-terms`, and
# only for the images of that category. Let $\bar\ell_k$ be the average of $\ell_k$ over those
# images. After dividing by their number, the function to be maximised is
#
# $$ F(\theta) = \sum_k (\theta_k - 1) \bar\ell_k - \log B(\theta). $$ (vmp-dirichlet)
#
# We found the derivative of $\log B$ in {eq}`vmp-expected-log`. Writing $s = \sum_k \theta_k$ for
# the {ref}`concentration <def-concentration>`, the gradient of $F$ has the entries
# $g_k = \bar\ell_k - \Psi(\theta_k) + \Psi(s)$. It vanishes when
#
# $$
# \underbrace{\Psi(\theta_k) - \Psi(s)}_{\mathrm{E}[\log \pi_k] \text{ under } \theta}
# = \bar\ell_k \quad \text{for all } k.
# $$ (vmp-moments)
#
# (def-moment-matching)=
# The left side is the mean of $\log \pi_k$ under the category's Dirichlet distribution. The right
# side is the mean of the same quantity over the category's training images, as estimated by the
# E-step. The best parameters thus make the model's expected sufficient statistics equal to those of
# the data. This condition is called **moment matching**, and it characterises maximum likelihood
# in every exponential family.
#
# Equation {eq}`vmp-moments` has no solution in closed form, so we solve it by *Newton's method*,
# which repeatedly moves to the maximum of a quadratic approximation to $F$. The step $\Delta$
# solves $H \Delta = -g$, where $H$ is the *Hessian*, the matrix of second derivatives. One can show
# that $-H$ is the covariance matrix of $\log \pi$, so $F$ is concave and has only one maximum.
# Let $\Psi'$ denote the derivative of the digamma function (`polygamma(1, x)` in SciPy).
# Differentiating $g$ shows that the off-diagonal entries of $H$ all equal $\Psi'(s)$, and that the
# diagonal entries are $\Psi'(s) - \Psi'(\theta_k)$. Row $k$ of the linear system therefore reads
#
# $$ \Psi'(\theta_k) \, \Delta_k = g_k + \Psi'(s) \sum_j \Delta_j. $$
#
# The last term is the same in every row, so no matrix needs to be inverted. Let us call that term
# $-\rho$, and write $r_k = 1 / \Psi'(\theta_k)$. Then
#
# $$
# \begin{aligned}
# \Delta_k &= r_k (g_k - \rho), \\
# \rho &= \frac{\sum_k r_k g_k}{\sum_k r_k - 1 / \Psi'(s)}.
# \end{aligned}
# $$ (vmp-newton)
#
# To obtain the second line, we sum the first over $k$, replace $\sum_k \Delta_k$ by
# $-\rho / \Psi'(s)$, and solve for $\rho$. A full step can overshoot, so the library halves it
# until $\theta$ stays positive and $F$ does not fall. The code below runs the E-step on three
# images, and then updates $\theta$ as one M-step would. Here full Newton steps suffice, and the
# output shows that the moments match.

# %%
images = np.array([[30, 10], [18, 22], [25, 15]])
gammas = [e_step(h, theta, beta)[0] for h in images]
mean_log = np.mean([expected_log(gamma) for gamma in gammas], axis=0)

new_theta = theta.copy()
for _ in range(10):
    g = mean_log - expected_log(new_theta)
    r = 1 / polygamma(1, new_theta)
    rho = r @ g / (r.sum() - 1 / polygamma(1, new_theta.sum()))
    new_theta += r * (g - rho)

print("E[log pi] in the images:", mean_log.round(3))
print("E[log pi] in the model: ", expected_log(new_theta).round(3))

# %% [markdown]
# (def-fixed-concentration)=
# Maximum likelihood chooses the concentration that best *describes* a category's images, which
# need not be the one that best *distinguishes* the categories. As an alternative of our own, we can
# use a **fixed concentration**, which we treat as a hyperparameter, and learn only the mean
# $\theta / s$. The Newton step must then satisfy $\sum_k \Delta_k = 0$. With a Lagrange multiplier
# $\rho$ for this constraint, the first line of {eq}`vmp-newton` still holds, and the constraint
# gives $\rho = \sum_k r_k g_k / \sum_k r_k$. By default, the library's `ThemeModel` fixes the
# concentration at the value of its argument `precision`, whereas `precision=None` learns it, as
# Fei-Fei and Perona do. We compare the two in {ref}`ch-what-matters`.
#
# (vmp-model-2)=
# ### Theme Model 2
#
# Fei-Fei and Perona omit the rules for Theme Model 2, in which each category has its own themes
# $\beta^c$, but little needs to change. The category of a training image is known, so it merely
# selects which themes appear in {eq}`vmp-logs`. The E-step and the bound are therefore the same,
# with $\beta^c$ in place of $\beta$. In the M-step, we apply {eq}`vmp-beta` to each category
# separately, summing the responsibilities over that category's images only. The update for
# $\theta$ does not involve the themes, and is unchanged.
#
# ## An experiment: recovering known parameters
#
# Since neither step can lower the objective, variational EM converges, but in general only to a
# local maximum that depends on the initialisation. Themes that were initialised identically, with
# equal entries of $\theta$, would remain identical for ever, so the library initialises each theme
# from a different random image. The E-step need not be run to convergence, provided that it
# resumes from where it stopped in the previous iteration. The library's default is a single pass
# per iteration, a choice that matters on real scenes, as {ref}`the next chapter <ch-scenes>`
# shows.
#
# To test the whole algorithm, we draw 400 images of 500 patches from Theme Model 1, with two
# categories and three themes that share some of their twelve codewords. We then fit the model by
# maximum likelihood from three initialisations, and keep the fit with the highest objective.

# %%
from lmvlib import ThemeModel

shape = np.array([4, 8, 8, 4, 2, 1, 0, 0, 0, 0, 0, 1]) + 0.01
true_beta = np.array([np.roll(shape, 4 * k) for k in range(3)])
true_beta /= shape.sum()
true_theta = np.array([[1.8, 0.3, 0.9], [0.3, 2.1, 0.6]])

rng = np.random.default_rng(0)
labels = np.tile([0, 1], 200)
pi = np.array([rng.dirichlet(true_theta[c]) for c in labels])
counts = rng.multinomial(500, pi @ true_beta)

fits = []
for seed in range(3):
    model = ThemeModel(
        3, precision=None, tol=1e-8, calibrate=False, random_state=seed
    )
    fits.append(model.fit(counts, labels))
# bound_trace_ holds the objective at each iteration.
best = max(fits, key=lambda fit: fit.bound_trace_[-1])

# %% tags=["hide-input"]
order = (true_beta @ best.beta_.T).argmax(axis=1)  # label switching
fig, axes = subplots(1, 3, figsize=(7, 2.3), width_ratios=[1.3, 1, 1])
for fit in fits:
    trace = fit.bound_trace_ / counts.sum()
    axes[0].semilogx(range(1, len(trace) + 1), trace)
axes[0].set(xlabel="iteration", ylabel="objective per patch")
for ax, true, learnt, name, allowed in [
    (axes[1], true_beta, best.beta_[order], r"$\beta_{kt}$", 0.02),
    (axes[2], true_theta, best.theta_[:, order], r"$\theta_{ck}$", 0.3),
]:
    ax.axline((0, 0), slope=1, color="0.7", zorder=0)
    ax.plot(true.ravel(), learnt.ravel(), "o", ms=4)
    ax.set(xlabel=f"true {name}", ylabel=f"learnt {name}")
    claim("EM recovers the truth", abs(learnt - true).max() < allowed)
show(
    fig,
    """**Variational EM recovers known parameters.** The objective rises from
    each of the three initialisations. Once the learnt themes have been put in
    the true order, the parameters of the best fit lie close to the true
    ones.""",
    alt="Three rising curves, and two sets of points near a diagonal.",
)

# %% [markdown]
# (vmp-classifying)=
# ## Classifying with the bound
#
# The decision rule {eq}`theme-models-decision` needs the likelihood of a new image under every
# category, and Fei-Fei and Perona do not say how they evaluate it. We use the bound again. We run
# the E-step once for each category, with that category's parameters, and choose the category whose
# bound $L_c$ is largest.
#
# Normalising the numbers $\exp L_c$ gives a probability for each category. On real images these
# probabilities are far too confident, because overlapping patches are not the independent draws
# that the model assumes. Unless `calibrate=False` is given, the library therefore divides the
# bounds by a number called a *temperature*, chosen by cross-validation, before it takes their
# exponentials. This makes the probabilities more even, but does not change which category is
# chosen.
#
# ### What the approximation costs
#
# By {eq}`vmp-gap`, each bound falls short of the log likelihood by a divergence, which we call the
# *gap*. With only two themes, the likelihood is an integral over the single number $\pi_1$, so we
# can compute it numerically and measure the gap. The prior of $\pi_1$ is a Dirichlet with two
# outcomes, which is known as the *beta distribution* and has nothing to do with our matrix
# $\beta$.


# %%
def exact_log_likelihood(h, theta, beta):
    """log p(x) for two themes, by averaging over a grid of pi."""
    pi_1 = (np.arange(20_000) + 0.5) / 20_000
    pi = np.column_stack([pi_1, 1 - pi_1])
    log_prior = stats.beta.logpdf(pi_1, theta[0], theta[1])
    # With this weight b, logsumexp returns the log of an average.
    return logsumexp(log_prior + np.log(pi @ beta) @ h, b=1 / len(pi))


h = np.array([60, 40])
category_means = np.array([[0.7, 0.3], [0.3, 0.7]])
gaps = {}
for s in (4, 40, 400, 4000):
    gaps[s] = [
        exact_log_likelihood(h, row, beta) - e_step(h, row, beta)[1]
        for row in s * category_means
    ]

# %% tags=["remove-input"]
first, second = np.transpose(list(gaps.values()))
listed(
    ["concentration", "gap, category 1", "gap, category 2"],
    zip(gaps, first, second),
    digits=2,
    caption="""The exact log likelihood minus the bound, for one image of 100
    patches and the two themes of the worked example. The mean proportions of
    the categories are (0.7, 0.3) and (0.3, 0.7).""",
)
claim(
    "the gaps shrink with the concentration, and are nearly equal",
    all(np.diff(first) < 0) and all(abs(first - second) < 0.1),
)

# %% [markdown]
# The gap shrinks as the concentration rises, and the reason lies in the mean-field approximation.
# In the true posterior, $\pi$ and $z$ vary together. If some ambiguous patches belong to a theme,
# then that theme's proportion is probably higher, which in turn makes it more probable that other
# patches belong to it. A factorised $q$ cannot express this dependence, which is also why it was
# too narrow in the opening figure. A high concentration pins $\pi$ down whatever $z$ is, and so
# leaves little dependence to be missed.
#
# For classification, a gap that is common to all the categories is harmless. The decision changes
# only if the gaps *differ* by more than the log likelihoods do, and in this example they are nearly
# equal. With more themes the gaps can be much larger, so the example shows the trend and not the
# sizes to expect on real scenes. The gap also affects learning. Variational EM maximises the log
# likelihood minus the gap, so it is biased towards parameters whose gap is small.
#
# We have now seen two ways to fit a topic model. Gibbs sampling is exact in the long run, but it is
# noisy, and it is hard to know when to stop. Variational EM has a bias that no amount of iteration
# removes, but it has an objective that shows when it has converged, and it supplies the
# approximate likelihood that this classifier needs.
#
# ## Summary
#
# - The ELBO is the log likelihood minus the divergence between $q$ and the posterior, so
#   maximising it brings $q$ close to the posterior.
# - Under the mean-field approximation, the E-step alternates {eq}`vmp-phi` and {eq}`vmp-gamma`.
#   These are equations 11 and 10 of Fei-Fei and Perona, which are correct once their indices are
#   read as themes.
# - The M-step normalises expected counts to find the themes, and matches moments to find each
#   category's Dirichlet parameters.
# - We classify an image by the largest bound. The bound becomes tight at a high concentration.
#
# ## Further reading
#
# - {cite:t}`bishop2006` derives EM in section 9.4, the mean-field approximation in section 10.1,
#   and variational message passing in section 10.4.
# - {cite:t}`murphy2012` covers moment matching in section 9.2, and variational inference in
#   chapter 21. {cite:t}`blei2017` give a review of variational inference.
# - {cite:t}`blei2003` derive the same updates for LDA, with Newton's method, in their appendix.
#
# ## Exercises
#
# In {ref}`the lab on the E-step <lab-e-step>` you write the E-step and its bound yourself, and a
# check tests them.
#
# ```{exercise} When the bound is exact (easy)
# :label: vmp-exact
# Suppose that no two themes share a codeword. Show that the gap is zero, and check it numerically.
# ```
#
# ```{solution-start} vmp-exact
# :class: dropdown
# ```
# Each codeword reveals its theme, so $z$ is certain, and by {eq}`lda-posterior` the posterior of
# $\pi$ is a Dirichlet distribution. The posterior therefore already has the form
# {eq}`vmp-mean-field`. One pass reaches it, and the divergence in {eq}`vmp-gap` is zero.

# %%
separate = np.eye(2)
_, L = e_step(h, theta, separate, n_passes=1)
log_p = exact_log_likelihood(h, theta, separate)
claim("the bound is exact", abs(L - log_p) < 1e-4)
print(f"bound {L:.3f}, log likelihood {log_p:.3f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Two identical themes (hard)
# :label: vmp-twins
# Suppose that the two themes are identical, and that $\theta_1 = \theta_2$. Find the exact
# likelihood, and the gap at which `e_step` stops. How does the gap grow with the number of patches?
# ```
#
# ```{solution-start} vmp-twins
# :class: dropdown
# ```
# The choice of theme has no effect on the codewords, so $\log p(x) = \sum_n \log \beta_{1 x_n}$,
# and the posterior of $\pi$ equals its prior. By symmetry, `e_step` keeps every responsibility at
# $\frac12$, so by {eq}`vmp-bound` the gap is
#
# $$ \log B(\theta) - \log B(\theta + N/2) - N \log 2. $$
#
# Stirling's formula shows that this grows like $\frac12 \log N$. The factor $q(\pi)$ narrows as if
# the themes had been observed, although the image has told us nothing about $\pi$.

# %%
twins, equal = beta[[0, 0]], np.array([1.0, 1.0])
for image in (h, 100 * h):
    gap = image @ np.log(beta[0]) - e_step(image, equal, twins)[1]
    N = image.sum()
    print(f"N = {N}: gap - log(N) / 2 = {gap - np.log(N) / 2:.2f}")

# %% [markdown]
# ```{solution-end}
# ```
