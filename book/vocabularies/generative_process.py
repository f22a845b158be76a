# %% [markdown]
# (ch-generative)=
# # The generative process
#
# So far {ref}`k-means has made the words <ch-bof>`, and {ref}`LDA <ch-lda>` has explained their
# counts. But k-means does not know what an image shows. If it puts a piece of an owl and a piece of
# a duck in one word, no later stage can tell them apart. Could the words be learnt *inside* the
# topic model, so that they suit the topics?

# %% tags=["hide-input"]
import itertools

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics import confusion_matrix

from lmvlib import LatentMixtureVocabulary
from lmvlib.datasets import make_bags
from lmvlib.study import records
from lmvlib.study.claims import claim
from lmvlib.study.page import COLORS, show, subplots
from lmvlib.study.photos import offer_photo
from lmvlib.study.plots import draw_gaussian, draw_graph
from lmvlib.study.settings import PLAIN_SAMPLER

runs = records.load("why_specific")
[birds] = runs.query("data == 'birds' and n_shown > 0").itertuples()
files = records.load("why_files").query("data == 'birds'")
fig, axes = subplots(2, 6, figsize=(7, 2.6))
for (rank, c), ax in np.ndenumerate(axes):
    picture = ax.imshow(birds.patches[c][rank], interpolation="bicubic")
    m, *frame = birds.typical[c][rank]
    offer_photo(picture, files.files.item()[int(m)], crop=frame)
    ax.set_title("" if rank else birds.classes[c].replace("_", " "))
    ax.set_axis_off()
show(
    fig,
    f"""**Words learnt from six kinds of bird.** Of {birds.n_words:,}
    words, these are the two common ones that best tell each bird from the
    rest, such as the egret's white body. A square is the mean of a
    word's patches or, if photographs are shown, its most typical one.""",
    alt="Twelve square patches, two under the name of each bird.",
)

# %% [markdown]
# They can, if each word is a Gaussian that the topics choose among. This chapter builds that model,
# from section 2.1 of {cite:t}`larlus2009`, and shows in two dimensions what it can do that k-means
# cannot.
#
# (generative-layers)=
# ## Three layers
#
# An image is a {ref}`bag of descriptors <ch-patches>`, each of $D$
# numbers. The paper's are SIFT vectors, with $D = 128$. The model
# explains a bag in three layers:
#
# - an **image** is a distribution $\theta_m$ over $T$ topics;
# - a **topic** is a distribution $\phi_t$ over $W$ words;
# - a **word** is a Gaussian, with mean $\mu_w$ and covariance $\Sigma_w$.
#
# The first two layers are LDA. The third is new: a word is no longer
# observed, but is a hidden, or *latent*, cause of a descriptor. Hence
# the name, *latent mixture vocabulary*. The paper presents it as a
# simplified form of the Gaussian-multinomial LDA of
# {cite:t}`blei2003annotated`.

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(7, 3.3))
chain = [r"\alpha", r"\theta_m", "z_i", "w_i", "x_i"]
nodes = {name: (1.2 * k, 0) for k, name in enumerate(chain)}
nodes |= {r"\beta": (2.4, 1.6), r"\phi_t": (3.6, 1.6)}
nodes |= {r"\mu_w": (4.9, 1.6), r"\Sigma_w": (5.6, 1.6)}
edges = [*itertools.pairwise(chain), (r"\beta", r"\phi_t")]
edges += [(r"\phi_t", "w_i"), (r"\mu_w", "x_i"), (r"\Sigma_w", "x_i")]
plates = {
    "$M$ images": (0.7, -0.95, 6.2, 0.65),
    "$n_m$ patches": (1.9, -0.65, 6.0, 0.45),
    "$T$ topics": (3.1, 1.05, 4.3, 2.05),
    "$W$ words": (4.5, 1.05, 6.2, 2.05),
}
draw_graph(ax, nodes, edges, observed=["x_i"], plates=plates)
show(
    fig,
    r"""**The graphical model**, the paper's Figure 1 redrawn from its
    text. It is LDA's graph with $x_i$ and the Gaussians added. Only the
    shaded descriptors are observed.""",
    alt="""Arrows run from alpha to theta, z, w and the shaded x. Beta
    points to phi, which points to w. Mu and Sigma point to x.""",
)

# %% [markdown]
# Read as a recipe, the graph says how to make a collection of $M$ images.
# $\operatorname{Dir}$ is the symmetric Dirichlet distribution,
# {eq}`lda-dirichlet`.
#
# ```{prf:algorithm} The generative process
# :label: generative-process
#
# 1. For each topic $t$, draw $\phi_t \sim \operatorname{Dir}(\beta)$.
# 2. For each image $m$, draw
#    $\theta_m \sim \operatorname{Dir}(\alpha)$. Then, for each of its
#    $n_m$ patches $i$:
#    1. draw a topic, $z_i = t$ with probability $\theta_{mt}$;
#    2. draw a word, $w_i = w$ with probability $\phi_{z_i w}$;
#    3. draw a descriptor,
#       $x_i \sim \mathcal N(\mu_{w_i}, \Sigma_{w_i})$.
# ```
#
# Each draw sees only the one before it. So all images share their topics, and all topics share
# their words. The Gaussians get a prior in {ref}`the next chapter <ch-gibbs>`; here they are given.
#
# **Table.** Our symbols and the paper's.
#
# | meaning | here | in the paper |
# |---|---|---|
# | an image | $m$ | $I$ |
# | a descriptor | $x_i$ | $d_i$ |
# | an image's descriptors | $X_m$ | $d$ |
# | a descriptor's topic | $z_i$ | $z_i$, sometimes $t_i$ |
# | the number of words | $W$ | $N$, later $W$ |
# | a word's Gaussian | $\mu_w, \Sigma_w$ | $P_w$ |
#
# ## Drawing images
#
# Take descriptors of two dimensions, so that we can see them. There
# are three words: two long thin ones that cross, and a round one above
# them. Each of two topics owns one thin word. Both use the round one,
# as two kinds of bird share the sky.

# %%
means = np.array([[0, 0], [0, 0], [0, 4.0]])
covariances = np.array(
    [
        [[4, 1.4], [1.4, 0.55]],  # word 0 rises
        [[4, -1.4], [-1.4, 0.55]],  # word 1 falls
        [[0.4, 0], [0, 0.4]],  # word 2 is round
    ]
)
phi = np.array([[0.5, 0, 0.5], [0, 0.5, 0.5]])
T, W = phi.shape


def draw_patch(theta_m, rng):
    z = rng.choice(T, p=theta_m)
    w = rng.choice(W, p=phi[z])
    return rng.multivariate_normal(means[w], covariances[w]), w, z


# %% tags=["hide-input"]
def scatter(ax, X, groups, title, gaussians=()):
    colors = np.array(COLORS)[np.ravel(groups)]
    ax.scatter(*X.reshape(-1, 2).T, c=colors, s=5, lw=0)
    for mean, covariance in gaussians:
        draw_gaussian(ax, mean, covariance, color="0.2", lw=1)
    ax.set(xlim=(-6, 6), ylim=(-3, 6.5), aspect="equal", title=title)
    ax.set(xlabel="first coordinate", yticks=[-2, 0, 2, 4, 6])
    if ax.get_subplotspec().is_first_col():
        ax.set_ylabel("second coordinate")


rng = np.random.default_rng(0)
fig, axes = subplots(1, 3, figsize=(7, 2.4), sharey=True)
for ax, theta_m in zip(axes, [(1, 0), (0.7, 0.3), (0.05, 0.95)]):
    x, _, z = zip(*(draw_patch(theta_m, rng) for _ in range(300)))
    title = rf"$\theta_m$ = {theta_m}"
    scatter(ax, np.array(x), z, title, zip(means, covariances))
show(
    fig,
    """**Three images of 300 patches.** A dot is a descriptor, blue if
    its topic is 0 and orange if it is 1. The ellipses, at two standard
    deviations, are the words. They are the same in every image: only
    how often each is used changes.""",
    alt="""Three scatter plots with two crossing ellipses and a circle.
    The dots move from the rising ellipse to the falling one.""",
)

# %% [markdown]
# ## The probability of an image
#
# To learn the model we need the probability of what we see, for given $\phi$ and Gaussians. With
# $|\Sigma_w|$ the determinant, word $w$ has the density
#
# $$
# \mathcal N_w(x) = \frac{
# e^{-\frac12 (x-\mu_w)^\top \Sigma_w^{-1} (x-\mu_w)}}
# {(2\pi)^{D/2}\, |\Sigma_w|^{1/2}}.
# $$ (generative-gaussian)
#
# **One patch, with its hidden choices.** By the product rule, the
# three steps of the recipe multiply:
#
# $$
# \begin{aligned}
# &p(z_i = t,\, w_i = w,\, x_i \mid \theta_m) \\
# &\quad = \theta_{mt}\, \phi_{tw}\, \mathcal N_w(x_i).
# \end{aligned}
# $$ (generative-patch)
#
# **One patch alone.** We see neither the topic nor the word, so by the
# sum rule we add over both:
#
# $$
# p(x_i \mid \theta_m) = \sum_{w=1}^W
# \Big( \sum_{t=1}^T \theta_{mt}\, \phi_{tw} \Big) \mathcal N_w(x_i).
# $$ (generative-mixture)
#
# A weighted sum of Gaussians is a *Gaussian mixture*. Every image is a
# mixture of the same $W$ components, with its own weights in brackets.
#
# **A whole image.** Given $\theta_m$ the patches are drawn
# independently, so their densities multiply. We do not see $\theta_m$
# either, so we average the product over its prior. For the bag $X_m$
# this is equation 1 of the paper:
#
# $$
# \begin{aligned}
# &p(X_m) = \int p(\theta \mid \alpha) \\
# &\quad \times \prod_{i \in m} \sum_{w=1}^W \sum_{t=1}^T
# \mathcal N_w(x_i)\, \phi_{tw}\, \theta_t \; d\theta .
# \end{aligned}
# $$ (generative-image)
#
# Here $p(\theta \mid \alpha)$ is the density of
# $\operatorname{Dir}(\alpha)$. The paper prints it at the far right,
# after the sums. It belongs outside the product: $\theta$ is drawn once
# for the image, not once for each patch.
#
# With two topics we can compute the integral. Then $\theta = (s, 1 - s)$, and the Dirichlet is
# SciPy's `stats.beta` (no relation to our $\beta$). We average the product over 2,000 evenly spaced
# quantiles of $s$. Compare two images of two patches: one with both on the rising word, and one
# with a patch on each thin word.


# %%
def p_image(bag, alpha):
    words = map(stats.multivariate_normal, means, covariances)
    density = np.array([word.pdf(bag) for word in words])  # (W, n)
    s = stats.beta(alpha, alpha).ppf((np.arange(2000) + 0.5) / 2000)
    theta = np.column_stack([s, 1 - s])
    return (theta @ phi @ density).prod(axis=1).mean()


rising, falling = [2, 0.7], [2, -0.7]
same = p_image([rising, rising], alpha=0.5)
different = p_image([rising, falling], alpha=0.5)
print(f"ratio {same / different:.1f}")

# %% [markdown]
# The two points are mirror images, and equally likely on their own.
# Yet two rising patches are likelier than a rising and a falling one.
# The shared $\theta$ ties an image's patches together, and this is the
# information that k-means, which pools all patches, throws away.
#
# It is also what makes learning hard. The integral does not split into
# one factor for each patch, and multiplying out the sums gives
# $(WT)^{n_m}$ terms. The paper therefore does not maximise
# {eq}`generative-image` directly. It {ref}`samples <ch-gibbs>` the
# hidden words and topics.
#
# ### The library agrees
#
# `make_bags` is the recipe for many images at once. The folded cell checks that it and `draw_patch`
# choose topics and words as {eq}`generative-patch` says, and that the descriptors have the second
# moments of the mixture {eq}`generative-mixture`.

# %% tags=["hide-input"]
theta_m, n = np.array([0.7, 0.3]), 4000
joint = theta_m[:, None] * phi
squares = covariances + means[:, :, None] * means[:, None, :]
moments = np.tensordot(joint.sum(axis=0), squares, 1)

plain = zip(*(draw_patch(theta_m, rng) for _ in range(n)))
library = make_bags([theta_m], phi, means, covariances, n, seed=0)
for x, w, z in (map(np.array, plain), [a[0] for a in library]):
    frequency = np.eye(T)[z].T @ np.eye(W)[w] / n
    assert_allclose(frequency, joint, atol=0.035)
    assert_allclose(x.T @ x / n, moments, rtol=0.08, atol=0.12)

# %% [markdown]
# ## What k-means merges
#
# *This example is ours; the paper makes the point in prose.* Take two classes of image, each made
# from one topic. We draw 40 images to learn from and 400 to test on, each of 60 patches, and ask
# both methods for three words. The model is also {ref}`told the training images' classes
# <generative-labels>`. Either method can get stuck, so each keeps the best of several starts by its
# own measure of fit. The next chapter explains the settings.

# %%
y, y_test = np.arange(40) % 2, np.arange(400) % 2
train = make_bags(np.eye(T)[y], phi, means, covariances, 60, 0)
test = make_bags(np.eye(T)[y_test], phi, means, covariances, 60, 1)


def fit(bags, labels, n_words=3, n_topics=2, alpha=0.5):
    chains = [
        LatentMixtureVocabulary(
            n_words,
            n_topics=n_topics,
            n_sweeps=300,
            alpha=alpha,
            beta=0.1,
            init="kmeans",
            n_components=None,
            prior_strength=2,
            shortlist=None,
            random_state=seed,
            **PLAIN_SAMPLER,
        ).fit(bags, labels)
        for seed in range(5)
    ]
    return max(chains, key=lambda chain: chain.log_probability_[-1])


kmeans = KMeans(3, n_init=10, random_state=0)
kmeans.fit(np.vstack(train.bags))
model = fit(train.bags, y)

# %% [markdown]
# To judge a vocabulary, count its words in each image, and give a test
# image the class whose training images have the nearest mean counts.
# k-means gives a patch the word with the nearest centre. The model's
# `assign` uses no label either: it picks the word with the largest
# $p(w)\, \mathcal N_w(x)$, where $p(w)$ is the word's share of the
# training patches.


# %%
def accuracy(assign):
    """`assign` turns bags into the numbers of their patches' words."""
    seen, unseen = (
        np.eye(W)[np.reshape(assign(data.bags), (-1, 60))].sum(axis=1)
        for data in (train, test)
    )
    centres = np.array([seen[y == c].mean(axis=0) for c in (0, 1)])
    distance = np.linalg.norm(unseen[:, None] - centres, axis=2)
    return np.mean(distance.argmin(axis=1) == y_test)


def nearest_centre(bags):
    return kmeans.predict(np.vstack(bags))


claim("k-means words score under 60%", accuracy(nearest_centre) < 0.6)
claim("the model's words score over 98%", accuracy(model.assign) > 0.98)

# %% tags=["hide-input"]
fig, axes = subplots(2, 3, figsize=(7, 4.3), height_ratios=(3, 2))
learnt = zip(model.means_, model.covariances_)
panels = [
    ("true words", train.words, zip(means, covariances)),
    ("k-means", nearest_centre(train.bags), ()),
    ("the model", model.assign(train.bags), learnt),
]
for (top, bottom), (title, w, gaussians) in zip(axes.T, panels):
    # Number the words like the true ones that they overlap most.
    overlap = confusion_matrix(np.ravel(w), np.ravel(train.words))
    w = linear_sum_assignment(-overlap)[1][np.ravel(w)]
    scatter(top, np.vstack(train.bags), w, title, gaussians)
    used = np.eye(W)[w].reshape(40, 60, W).mean(axis=1)
    for c in (0, 1):
        places = c + 0.25 * np.arange(-1, 2)
        bottom.bar(places, used[y == c].mean(0), 0.23, color=COLORS[:W])
    bottom.set_xticks([0, 1], ["class 0", "class 1"])
    bottom.set_ylim(0, 0.6)
axes[1, 0].set_ylabel("share of patches")
show(
    fig,
    """**k-means merges what the model separates.** Above, the training
    descriptors, coloured by word. Below, how often each class uses each
    word. k-means cuts the cross into a left and a right half, which
    both classes use alike. The model finds the two arms.""",
    alt="""Scatter plots and bar charts for the true words, k-means and
    the model. Only k-means gives both classes the same bars.""",
)

# %% [markdown]
# The k-means words classify under 60% of the test images correctly, where guessing gives 50%, and
# the model's words over 98%. k-means keeps each descriptor near a centre, but that is not our task.
# {ref}`An exercise <generative-more-words>` gives it more words, though a real vocabulary has only
# a thousand or so to cover 128 dimensions.
#
# (generative-labels)=
# ## What labels do
#
# The model needs no labels, but in cluttered images its topics then
# fail to match the classes (section 2.2 of the paper). So the authors
# fix some images' topics, {ref}`as in LDA <ch-lda>`. With one topic for
# each class, an image of class $c$ has $z_i = c$ for every patch.
#
# *The rest of this section is our commentary.* Suppose that every
# training image has a label. Then $z$ is observed, and there is no sum
# over topics. For an image of class $c$, only the terms with $t = c$
# remain in {eq}`generative-image`. Each patch brings one factor
# $\theta_c$, and the rest moves out of the integral:
#
# $$
# \begin{aligned}
# &p(X_m, \text{all } z_i = c) \\
# &\quad = \int p(\theta \mid \alpha)\, \theta_c^{\,n_m}\, d\theta \\
# &\qquad \times \prod_{i \in m} \sum_{w=1}^W \phi_{cw}\, \mathcal N_w(x_i).
# \end{aligned}
# $$ (generative-labelled)
#
# Two things follow.
#
# 1. The product is a **Gaussian mixture for each class, with shared
#    components**. Classes differ only in their weights $\phi_c$.
#    Nothing of LDA's mixing within an image is left.
# 2. **$\alpha$ drops out.** It appears only in the integral, which does not involve $\phi$ or the
#    Gaussians, and so cancels from Bayes' rule for them. A hundred times the $\alpha$ gives the
#    very same words:

# %%
other = fit(train.bags, y, alpha=50)
claim(
    "alpha changes nothing",
    np.array_equal(other.means_, model.means_),
    np.array_equal(other.phi_, model.phi_),
)

# %% [markdown]
# $\alpha$ counts again for an image without a label, and with more topics than classes. A label
# then confines an image to its class's share of the topics, within which it mixes freely. The
# library can also label single patches, such as those inside an object's outline.
#
# ### Shapes or topics?
#
# The model differs from k-means twice over: its words have shapes, and
# topics choose among them. Which separated the cross? A single topic
# switches the topics off, and leaves an ordinary Gaussian mixture.

# %%
no_topics = fit(train.bags, None, n_topics=1)
claim("one topic scores over 98%", accuracy(no_topics.assign) > 0.98)

# %% [markdown]
# So the covariances were enough: the cross is visible in the pooled descriptors. Labels matter when
# pooling hides the words. Put two words in a wide cloud, one for each class, with their means at
# heights $\pm 0.5$. k-means cuts the cloud into left and right, and leaves both centres near height
# 0. The labelled model starts from such a cut, and finds the pair.

# %%
close = np.array([[0, -0.5], [0, 0.5]])
long = [np.diag([4, 1])] * 2
bags = make_bags(np.eye(2)[y], np.eye(2), close, long, 60, 0).bags

cut = KMeans(2, n_init=10, random_state=0).fit(np.vstack(bags))
heights = cut.cluster_centers_[:, 1]
claim("k-means leaves both centres level", all(abs(heights) < 0.2))

found = fit(bags, y, n_words=2)
own_words = found.phi_.argmax(axis=1)
error = abs(found.means_[own_words] - close).max()
claim("the labelled model finds the pair", error < 0.2)

# %% [markdown]
# (generative-gain)=
# ### Optional: what a second word gains
#
# Let two classes each use one word, with unit variance and means $\pm\delta$. The best single
# Gaussian has the pooled mean 0 and variance $1 + \delta^2$. How much do two words add to a patch's
# mean log density? Without topics, they explain a patch by their even mixture. With labels, the
# class's own word does, so the fit is rewarded for spending words where the classes differ.


# %%
def gains(delta):
    x, step = np.linspace(-12, 12, 2001, retstep=True)
    own, rival = stats.norm(delta).pdf(x), stats.norm(-delta).pdf(x)
    single = stats.norm(0, np.sqrt(1 + delta**2)).pdf(x)
    pooled = own @ np.log((own + rival) / 2 / single) * step
    labelled = own @ np.log(own / single) * step
    return pooled, labelled


pooled, labelled = np.multiply(1000, gains(0.5))
print(f"1,000 patches gain {pooled:.1f}, or {labelled:.0f} with labels")

# %% tags=["hide-input"]
fig, (left, right) = subplots(1, 2, figsize=(7, 2.7))
grid = np.linspace(-4, 4, 200)
curves = [stats.norm(mean).pdf(grid) for mean in (-0.5, 0.5)]
for c, curve in enumerate(curves):
    left.plot(grid, curve, label=f"class {c}")
left.plot(grid, np.mean(curves, axis=0), "k--", label="pooled")
left.set(xlabel="descriptor", ylabel="density", title=r"$\delta$ = 0.5")
left.legend(handlelength=1.2, loc="upper right", borderaxespad=0)
deltas = np.linspace(0, 2, 41)
without, with_labels = np.transpose([gains(d) for d in deltas])
right.plot(deltas, with_labels, color=COLORS[2], label="with labels")
right.plot(deltas, without, "k--", label="without topics")
right.set(xlabel=r"$\delta$", ylabel="gain in log density")
right.legend()
show(
    fig,
    """**Labels reveal words that pooling hides.** Left, two overlapping
    words add up to what looks like one Gaussian. Right, what a second
    word gains for each patch. Without topics it gains almost nothing
    until the words are well apart.""",
    alt="""Two overlapping bell curves and their bell-shaped average;
    and two rising curves, the one with labels far above the other.""",
)

# %% [markdown]
# ## Summary
#
# - The model is LDA with hidden words, each a Gaussian over descriptors.
# - An image's probability is too hard to maximise directly, so we sample.
# - With every image labelled, the model is a Gaussian mixture for each class, with shared
#   components.
# - Its words can beat k-means words for two reasons, which the paper does not separate: they have
#   shapes, and labels pull apart words that overlap. Our examples were built to favour the model;
#   {ref}`ch-words` tries photographs.
#
# ## Further reading
#
# - {cite:t}`blei2003annotated` give Gaussian-multinomial LDA, for images with captions.
# - {cite:t}`bishop2006` covers graphical models in chapter 8, and Gaussian mixtures and k-means in
#   chapter 9.
#
# ## Exercises
#
# ```{exercise} Two patches of one image (easy)
# :label: generative-pair
# Show that two patches of an image have the same topic with probability
# $(\alpha + 1) / (T\alpha + 1)$. Use it to explain the ratio that
# `p_image` gave, and to predict the ratio for $\alpha = 0.1$.
# ```
#
# ```{solution-start} generative-pair
# :class: dropdown
# ```
# Whatever the first patch's topic, seeing it adds one to that topic's
# count. By {eq}`lda-predictive`, the second patch repeats it with
# probability $(\alpha + 1)/(T\alpha + 1)$, and takes any
# one other topic with probability $\alpha/(T\alpha + 1)$. Each of our
# two points can come from practically one topic only, so the ratio is
# $(\alpha + 1)/\alpha$: 3 for $\alpha = 0.5$, and 11 for 0.1.

# %%
ratio = p_image([rising] * 2, 0.1) / p_image([rising, falling], 0.1)
print(f"ratio {ratio:.1f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} More words for k-means (easy)
# :label: generative-more-words
# Can k-means tell the two classes of the cross apart if it has more
# centres? Guess from the picture, then try 3 and 8.
# ```
#
# ```{solution-start} generative-more-words
# :class: dropdown
# ```
# Yes, once a word lies on one arm rather than the other. k-means
# first cuts the cross along its length, where the variance is, and
# splits the tips only when it has words to spare. Below, a word's
# *purity* is the larger of the two classes' shares of its patches.

# %%
x, classes = np.vstack(train.bags), np.repeat(y, 60)
for k in (3, 8):
    w = KMeans(k, n_init=10, random_state=0).fit_predict(x)
    share = np.bincount(w, classes) / np.bincount(w)
    purity = np.maximum(share, 1 - share)
    print(f"{k} words: the purest has purity {purity.max():.1f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} k-means as a limit (medium)
# :label: generative-limit
# Let every word have the covariance $\sigma^2 I$, and every
# $\phi_{tw}$ be positive. Find $p(w_i = w \mid x_i, z_i = t)$, and show
# that as $\sigma \to 0$ it picks the nearest mean, whatever the topic.
# What does this say about when topics can shape a vocabulary?
# ```
#
# ```{solution-start} generative-limit
# :class: dropdown
# ```
# By Bayes' rule and {eq}`generative-patch`, the log odds of word $w$
# against word $v$ are
#
# $$
# \log \frac{\phi_{tw}}{\phi_{tv}}
# + \frac{\|x_i - \mu_v\|^2 - \|x_i - \mu_w\|^2}{2\sigma^2}.
# $$
#
# The first term stays fixed while the second grows without bound,
# unless the distances tie. The nearer mean wins, as in k-means. A topic
# can sway a patch only if several words give it comparable densities:
# topics shape a vocabulary where its words overlap.
#
# ```{solution-end}
# ```
#
# ```{exercise} The worth of a label (hard)
# :label: generative-worth
# Show that {ref}`the gain with labels <generative-gain>` is exactly
# $\tfrac12 \log(1 + \delta^2)$. Show that it exceeds the gain without
# topics by at most $\log 2$, and say what the difference measures.
# ```
#
# ```{solution-start} generative-worth
# :class: dropdown
# ```
# If $x$ has mean square $v$ about a Gaussian's mean, and the Gaussian
# has variance $v$, its mean log density is
# $-\tfrac12 \log(2\pi v) - \tfrac12$. This holds for the class's own
# word with $v = 1$, and for the single Gaussian with
# $v = 1 + \delta^2$. Subtracting gives the first result.
#
# The two gains differ by the mean of $\log\,[p(x \mid c) / p(x)]$,
# which by Bayes' rule is the mean of $\log\,[p(c \mid x) / p(c)]$. This
# is the *mutual information* between a descriptor and its class. Since
# $p(c \mid x) \le 1$ and $p(c) = \tfrac12$, it is at most $\log 2$,
# which it approaches as the words move apart.

# %%
for delta in (0.5, 1, 4):
    pooled, labelled = gains(delta)
    assert_allclose(labelled, np.log(1 + delta**2) / 2)
    bits = (labelled - pooled) / np.log(2)
    print(f"delta {delta}: difference {bits:.2f} log 2")

# %% [markdown]
# ```{solution-end}
# ```
