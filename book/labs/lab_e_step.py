# %% [markdown]
# (lab-e-step)=
# # Lab: the variational E-step
#
# In this lab you write the E-step of {ref}`ch-vmp`, which approximates the posterior of one image,
# and the evidence lower bound (ELBO) that the E-step maximises. Together they make a classifier,
# which you will run on real scenes.
#
# Allow about 90 minutes. Download the notebook by the link under the title of the book's page: it
# has no solutions, and it needs no data set. The outputs on the page come from our solution.
#
# ## The equations
#
# We use the symbols of the theme models. There are $K$ themes and $T$ codewords. An image draws its
# theme proportions $\pi$ from a Dirichlet distribution with the parameters $\theta_1, \dots,
# \theta_K$. Each of its $N$ patches then draws a theme $k$ from $\pi$, and a codeword $t$ with
# probability $\beta_{kt}$. We observe $h_t$, the number of patches with codeword $t$.
#
# The posterior of $\pi$ and the patches' themes $z$ is intractable, so we approximate it by a
# distribution $q$ in which they are independent. Under $q$, the proportions $\pi$ have a Dirichlet
# distribution with the parameters $\gamma_k$, and a patch with codeword $t$ has theme $k$ with
# probability $\phi_{tk}$. Everything below needs the expected logarithm of $\pi_k$ under $q$,
#
# $$
# \ell_k = \Psi(\gamma_k) - \Psi\Bigl(\sum_j \gamma_j\Bigr),
# $$ (lab-e-step-log)
#
# in which $\Psi$ is the digamma function. For a fixed $\gamma$, the best $\phi$ is
#
# $$
# \phi_{tk} = \frac{\beta_{kt} \exp \ell_k}{\sum_j \beta_{jt} \exp \ell_j},
# $$ (lab-e-step-phi)
#
# and for a fixed $\phi$, the best $\gamma$ adds to the prior the expected number of patches that
# have each theme:
#
# $$
# \gamma_k = \theta_k + \sum_t h_t\, \phi_{tk}.
# $$ (lab-e-step-gamma)
#
# Neither update can lower the ELBO, so the E-step alternates them until they come to rest.
#
# ## Write the E-step
#
# ```{exercise} The E-step (medium)
# :label: lab-e-step-write
# Fill in `e_step` below. Initialise with $\gamma_k = \theta_k + N / K$, which shares the patches
# evenly between the themes, and then alternate {eq}`lab-e-step-phi` and {eq}`lab-e-step-gamma`.
# Notice that `beta` has a row for each theme, whereas $\phi$ has a row for each codeword.
# ```

# %%
import numpy as np
from scipy.special import digamma, gammaln


def e_step(h, theta, beta):
    """Return the (K,) gamma at which the two updates come to rest.

    h : (T,) integers: one image's count of each codeword, maybe 0
    theta : (K,) positive numbers: the Dirichlet prior on pi
    beta : (K, T) positive numbers: each row sums to 1

    Alternate the updates until no entry of gamma changes by more
    than 1e-8. Do not change the arguments.
    """
    raise NotImplementedError("e_step is not written yet")


# %% [markdown]
# ```{solution-start} lab-e-step-write
# :class: dropdown
# ```


# %%
def e_step(h, theta, beta):
    gamma = theta + h.sum() / len(theta)
    while True:
        log_pi = digamma(gamma) - digamma(gamma.sum())
        phi = beta.T * np.exp(log_pi)
        phi /= phi.sum(axis=1, keepdims=True)
        before, gamma = gamma, theta + h @ phi
        if np.abs(gamma - before).max() <= 1e-8:
            return gamma


# %% [markdown]
# ```{solution-end}
# ```
#
# The check gives your function a few images, among them one with no patches and one with thousands.
# It applies the correct updates to the $\gamma$ that you return, and requires that they move it by
# less than $10^{-4}$. The updates can have several fixed points, and any of them passes.

# %%
from lmvlib.study.labs import check_e_step

check_e_step(e_step)

# %% [markdown]
# ## Write the ELBO
#
# The ELBO $L$ is a lower bound on the log probability of the image's codewords $x$. It is the
# expectation under $q$ of $\log p(\pi, z, x) - \log q(\pi, z)$, which splits into five terms:
#
# $$
# \begin{aligned}
# L = {}& \mathrm E[\log p(\pi)] + \mathrm E[\log p(z \mid \pi)] \\
#   &+ \mathrm E[\log p(x \mid z)] \\
#   &- \mathrm E[\log q(\pi)] - \mathrm E[\log q(z)].
# \end{aligned}
# $$ (lab-e-step-elbo)
#
# The two terms for $\pi$ are expected logarithms of Dirichlet densities,
#
# $$
# \begin{aligned}
# \mathrm E[\log p(\pi)] &= \textstyle\sum_k (\theta_k - 1)\, \ell_k - \log B(\theta), \\
# \mathrm E[\log q(\pi)] &= \textstyle\sum_k (\gamma_k - 1)\, \ell_k - \log B(\gamma),
# \end{aligned}
# $$
#
# where $B$ is the Dirichlet's normaliser:
#
# $$
# \log B(a) = \sum_k \log \Gamma(a_k) - \log \Gamma\Bigl(\sum_k a_k\Bigr).
# $$
#
# The other three are sums over the patches, in which codeword $t$ occurs $h_t$ times:
#
# $$
# \begin{aligned}
# \mathrm E[\log p(z \mid \pi)] &= \textstyle\sum_{t,k} h_t\, \phi_{tk}\, \ell_k, \\
# \mathrm E[\log p(x \mid z)] &= \textstyle\sum_{t,k} h_t\, \phi_{tk} \log \beta_{kt}, \\
# \mathrm E[\log q(z)] &= \textstyle\sum_{t,k} h_t\, \phi_{tk} \log \phi_{tk}.
# \end{aligned}
# $$
#
# ```{exercise} The ELBO (medium)
# :label: lab-e-step-bound
# Fill in `elbo` below. Use `gammaln` for $\log \Gamma$, because $\Gamma$ itself overflows. Keep all
# five terms: some parts of them cancel at a fixed point, but not for other $\gamma$ and $\phi$.
# ```


# %%
def elbo(h, theta, beta, gamma, phi):
    """Return the ELBO L of one image, as a number.

    h, theta, beta : as in e_step
    gamma : (K,) positive numbers
    phi : (T, K) positive numbers: each row sums to 1

    gamma and phi are any such arrays, and need not be the E-step's.
    Do not change the arguments.
    """
    raise NotImplementedError("elbo is not written yet")


# %% [markdown]
# ```{solution-start} lab-e-step-bound
# :class: dropdown
# ```


# %%
def log_B(a):
    return gammaln(a).sum() - gammaln(a.sum())


def elbo(h, theta, beta, gamma, phi):
    log_pi = digamma(gamma) - digamma(gamma.sum())
    prior = (theta - 1) @ log_pi - log_B(theta)
    themes = h @ phi @ log_pi
    codewords = h @ (phi * np.log(beta.T)).sum(axis=1)
    q_pi = (gamma - 1) @ log_pi - log_B(gamma)
    q_z = h @ (phi * np.log(phi)).sum(axis=1)
    return prior + themes + codewords - q_pi - q_z


# %% [markdown]
# ```{solution-end}
# ```

# %%
from lmvlib.study.labs import check_elbo

check_elbo(elbo)

# %% [markdown]
# ## Classify real scenes
#
# The library comes with the counts of codewords in the scenes of {ref}`ch-scenes`. We let it learn
# ten themes $\beta$ from four of the categories, and a Dirichlet parameter $\theta_c$ for each
# category $c$. We keep ten test images of each category.

# %%
from lmvlib import ThemeModel
from lmvlib.study import records

scenes = records.load("scenes_counts").set_index("descriptor")
split = scenes.loc["sift"]
train, y_train = np.array(split.train), np.array(split.y_train)
test, y_test = np.array(split.test), np.array(split.y_test)
CATEGORIES = [0, 1, 8, 12]  # coast, forest, tall building, office

chosen = np.isin(y_train, CATEGORIES)
model = ThemeModel(
    10, precision=50, tol=1e-4, calibrate=False, random_state=0
)
model.fit(train[chosen], y_train[chosen])
images = np.concatenate([test[y_test == c][:10] for c in CATEGORIES])
truth = np.repeat(range(4), 10)

# %% [markdown]
# To classify an image, we run your E-step once with each category's $\theta_c$, and choose the
# category whose ELBO is highest. Your `e_step` returns only $\gamma$, so we recover $\phi$ with the
# library's copy of {eq}`lab-e-step-phi`.

# %%
from lmvlib.models.themes.e_step import update_phi
from lmvlib.study.claims import claim
from lmvlib.study.page import live, show, subplots


def best_elbo(h, theta, beta):
    gamma = e_step(h, theta, beta)
    phi = update_phi(beta, gamma).clip(1e-300)  # so its log is finite
    return elbo(h, theta, beta, gamma, phi)


mine = np.zeros((len(images), len(CATEGORIES)))
for i, c in np.ndindex(mine.shape):
    mine[i, c] = best_elbo(images[i], model.theta_[c], model.beta_)
library = model.log_likelihood(images)

fig, ax = subplots(figsize=(7, 2.8))
ax.axline((library.min(), library.min()), slope=1, color="0.7")
ax.plot(library.ravel(), mine.ravel(), ".")
ax.set(xlabel="the library's ELBO", ylabel="your ELBO")
show(
    fig,
    """**Your ELBO beside the library's.** Each point is one test image
    under one category. The points should lie on the diagonal.""",
    alt="160 points along a diagonal line.",
)

# %% tags=["hide-input"]
yours, theirs = mine.argmax(axis=1), library.argmax(axis=1)
live(f"""Your functions classify {np.sum(yours == truth)} of the
{len(truth)} images correctly, and the library classifies
{np.sum(theirs == truth)}.""")
claim("the ELBOs agree", np.allclose(mine, library, rtol=1e-3))

# %% [markdown]
# ## Go further
#
# Give any new version of a function a new name, so that `e_step` and `elbo` remain the ones that
# you hand in.
#
# ```{exercise} How loose is the bound? (medium)
# :label: lab-e-step-gap
# An image with a single patch, of codeword $t$, has the exact probability
# $\sum_k \beta_{kt}\, \theta_k / \sum_j \theta_j$. Explain why. Compare its logarithm with your
# best ELBO for two themes that overlap, with $\theta = (s, s)$ for $s = 0.1$, 1 and 10. When is the
# bound tight?
# ```
#
# ```{solution-start} lab-e-step-gap
# :class: dropdown
# ```
# The patch has theme $k$ with probability $\mathrm E[\pi_k]$, which is
# $\theta_k / \sum_j \theta_j$. The gap is the price of treating $\pi$ and $z$ as independent. With
# a large $s$ the prior almost fixes $\pi$, so that one patch says little about it, and the gap
# nearly closes.

# %%
h, beta = np.array([1, 0]), np.array([[0.7, 0.3], [0.4, 0.6]])
for s in 0.1, 1, 10:
    gap = np.log(beta[:, 0].mean()) - best_elbo(h, np.full(2, s), beta)
    print(f"s = {s}: the ELBO is {gap:.3f} below the exact value")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Why not the mean? (medium)
# :label: lab-e-step-mean
# It is tempting to use the posterior mean of $\pi_k$, which is proportional to $\gamma_k$, in place
# of $\exp \ell_k$. Tabulate $\exp \Psi(\gamma)$ beside $\gamma$. Which themes would the change
# favour, and what would it do to the ELBO?
# ```
#
# ```{solution-start} lab-e-step-mean
# :class: dropdown
# ```
# The correct weight is about $\gamma - 1/2$ for a large $\gamma$, and almost zero for a small one.
# The change would therefore favour the themes that the image hardly uses. Since
# {eq}`lab-e-step-phi` is the best $\phi$ for a given $\gamma$, any other choice has a lower ELBO.

# %%
for gamma in 0.1, 0.5, 1, 10:
    print(f"gamma = {gamma}: weight {np.exp(digamma(gamma)):.5f}")

# %% [markdown]
# ```{solution-end}
# ```
