# %% [markdown]
# (ch-documents)=
# # The multi-document model
#
# ```{admonition} What you will learn
# - Why LDA cannot use the positions of the patches, and how overlapping regions repair that.
# - How to derive a collapsed Gibbs sampler that draws two latent variables at once.
# - How to turn the topics of patches into a probability for every pixel.
# ```

# %% tags=["hide-input"]
from itertools import pairwise
from pathlib import Path

import numpy as np
import skimage.data
from matplotlib.patches import Rectangle
from numpy.testing import assert_allclose

from lmvlib import DenseSIFT, Segmenter, plot
from lmvlib.datasets import make_collage, voc_boxes, voc_mask
from lmvlib.features.maps import pixel_map
from lmvlib.models.documents.sampler import DocumentSampler
from lmvlib.study import records
from lmvlib.study.claims import claim
from lmvlib.study.map_plots import map_grid
from lmvlib.study.page import play, show, subplots
from lmvlib.study.photos import offer_photo
from lmvlib.study.plots import draw_graph
from lmvlib.study.segment_steps import graz_images, small_map
from lmvlib.study.settings import FINE_SIFT, SEGMENTER


def find_motorcycle(data, given, n_images=None, **settings):
    """Train on the bicycles' masks or boxes; keep small maps in %."""
    train, test = graz_images("bikes", "test", n_images)
    sift = DenseSIFT(**FINE_SIFT)
    model = Segmenter(features=sift, random_state=0, **SEGMENTER)
    model.set_params(**settings)
    if given == "masks":
        model.fit(train, masks=[voc_mask(path) for path in train])
    else:
        model.fit(train, boxes=[voc_boxes(path)[0] for path in train])
    test = test[5:40:10]  # the four that the next chapter shows
    motorcycle = skimage.data.stereo_motorcycle()[0]
    maps = model.predict_proba([motorcycle, *test])
    return {
        "map": np.rint(100 * maps[0][2::5, 2::5]).astype(int),
        "bicycles": [small_map(p) for p in maps[1:]],
        "files": [Path(data, *f.parts[-4:]).as_posix() for f in test],
        "n_counted": model.word_counts_.sum(),
        "mean_p": maps[0].mean(dtype=float),
    }


pictured = records.run(
    "segment_motorcycle",
    find_motorcycle,
    records.grid(data="voc2005", given=["masks", "boxes"]),
    check=dict(data="voc2005", given="masks", n_images=2, n_words=5)
    | dict(max_descriptors=1000),
    tolerance={"n_counted": 0, "mean_p": 0.1},
).iloc[0]

fig, (left, right) = subplots(1, 2, figsize=(7, 2.1))
left.imshow(skimage.data.stereo_motorcycle()[0])
left.set(title="a new photograph", frame_on=False, xticks=[], yticks=[])
p = np.divide(pictured["map"], 100)
plot.overlay(None, p, title="what the model finds", ax=right)
fig.colorbar(right.images[-1], label="p(figure)", shrink=0.85)
show(
    fig,
    """**A model that was trained on bicycles meets a motorcycle.** On
    the right is its probability that each pixel belongs to the object.
    It finds the machine, and some of the bench behind it. The photograph
    is from the Middlebury stereo benchmark, by way of scikit-image.""",
    alt="A red motorcycle in a garage, and a map of its probability.",
    photo=True,
)

# %% [markdown]
# **A topic model can use a patch's neighbours to help locate an object, if it gives each region of
# the image topic proportions of its own.** This chapter derives such a model, the subject of
# sections 3 and 4 of {cite:t}`larlus2009`.
#
# (def-segmentation)=
# So far we have asked what an image shows. **Figure-ground segmentation** asks which of its pixels
# belong to an object, called the *figure*, and which to everything else, called the *ground*. The
# answer is a **mask**, a binary image that marks the object's pixels. The model learns from
# photographs whose masks are given. For a new photograph it returns a **probability map**, the
# probability that each pixel is figure, which a threshold turns into a mask.
#
# (documents-figure-2)=
# Larlus and Jurie pose this task on the bicycles of the Graz-02 data set {cite:p}`opelt2006`. The
# bicycles vary so much in size and pose that the method uses no model of their shape at all.

# %% tags=["hide-input"]
fig, axes = subplots(1, 4, figsize=(7, 1.35))
for k, (left, right) in enumerate(axes.reshape(2, 2)):
    p, file = np.divide(pictured.bicycles[k], 100), pictured.files[k]
    plot.overlay(None, p, ax=left)
    plot.overlay(None, p > 0.5, ax=right)
    offer_photo(left.images[-1], file, alpha=0.45)
    offer_photo(right.images[-1], file.replace("PNGImages", "GTMasks"))
show(
    fig,
    """**The task of Larlus and Jurie's Figure 2**, on two test
    bicycles. Yellow means probably figure. Beside each probability map
    is our mask or, if photographs are shown, the true one.""",
    alt="Two probability maps, each beside a mask in two colours.",
    photo=True,
)

# %% [markdown]
# ## One patch is weak evidence
#
# We use two topics, $z = 0$ for ground and $z = 1$ for figure. The vocabulary has already been
# learnt, so each patch $i$ is a known word $w_i$ with its centre at a known position $x_i$. (In
# this chapter $x$ is a position, since we no longer need the descriptors.) A training patch takes
# the topic that the mask has at the patch's centre. By counting training patches we can then
# estimate each topic's distribution over words, $\phi_z$, and the share $p(z)$ of all patches that
# have the topic.
#
# The simplest way to label a new patch is to look at its word alone, and apply Bayes' rule:
#
# $$
# p(z \mid w) = \frac{p(z)\, \phi_{zw}}{\sum_{z'} p(z')\, \phi_{z'w}}.
# $$ (documents-patch)
#
# Larlus and Jurie call this the *patch-based* method. It is often unsure, because most words occur
# in both topics: a thin dark line may be a spoke or a twig.
#
# {ref}`LDA <ch-lda>` would replace the fixed $p(z)$ by proportions $\theta$ that are inferred for
# the new image. A group of patches that share their proportions is called a *document*, as in the
# analysis of text, so Larlus and Jurie call this the *single-document* method. The proportions tell
# us how much of the image is bicycle. They add nothing about where it is, because one $\theta$
# multiplies the odds of every patch by the same factor. We need proportions that change from place
# to place, so that a thin line counts as a spoke when its neighbours look like a wheel.
#
# (documents-figure-3)=
# ## Many documents in one image
#
# The multi-document model covers the image with overlapping regions of several sizes. Each region
# $d$ is a document, with proportions $\theta_d$ of its own. Even a small object is then the main
# topic of some document. Because the regions overlap, a patch lies in several, and the model treats
# the one that generated it as a further latent variable, $d_i$.

# %% tags=["hide-input"]
fig, (ax, bars) = subplots(1, 2, figsize=(7, 2), width_ratios=[3, 2])
ax.plot([0.5, 0.9, 1.9, 3.7], [0.6, 2.1, 1, 1], "o", ms=10)
ax.plot([2.4, 3.5], [1.9, 2.4], "s", ms=10)
ax.text(1.95, 1.8, "$i$")
for name, x, y, style in ("A", 0, 0, "-"), ("B", 1.5, 0.4, "--"):
    ax.add_patch(Rectangle((x, y), 2.8, 2.6, fill=False, ls=style))
    ax.text(x + 0.08, y + 2.28, name)
ax.set(aspect="equal", frame_on=False, xticks=[], yticks=[])
fig.legend(["ground", "figure"], loc="outside center left")
bars.bar([-0.18, 0.82], [3, 2], 0.34)
bars.bar([0.18, 1.18], [1, 2], 0.34)
bars.set_xticks([0, 1], ["document A", "document B"])
bars.set(ylabel="patches in the square", yticks=range(4))
show(
    fig,
    """**Two overlapping documents** (Larlus and Jurie's Figure 3,
    redrawn from its caption). The two patches in the middle can belong
    to either document, and so carry evidence between them.""",
    alt="""Two overlapping squares over six markers, and a histogram of
    the two topics in each square.""",
)

# %% [markdown]
# ```{prf:algorithm} The multi-document generative process
# :label: documents-process
#
# 1. For each topic $z$, draw $\phi_z \sim \operatorname{Dir}(b_z)$.
# 2. For each document $d$, draw $\theta_d \sim \operatorname{Dir}(\alpha, \alpha)$.
# 3. For each patch $i$, at its given position $x_i$:
#    1. pick $d_i$ uniformly from the set $D(x_i)$ of documents that contain $x_i$;
#    2. draw a topic $z_i$ from $\theta_{d_i}$, and a word $w_i$ from $\phi_{z_i}$.
# ```
#
# (documents-figure-4)=
# The process differs from LDA in two ways. The choice of a document is new, and the prior on
# $\phi_z$ has a separate parameter $b_{zw}$ for each word, which will carry what was learnt in
# training.

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(7, 2.1))
patch = ["x_i", "d_i", "z_i", "w_i"]
nodes = dict(zip(patch, [(0, 0), (1.2, 0), (2.4, 0), (3.8, 0)]))
nodes |= {r"\alpha": (1.2, 1.5), r"\theta_d": (2.4, 1.5)}
nodes |= {r"\phi_z": (3.8, 1.5), "b_z": (4.8, 1.5)}
edges = list(pairwise(patch))
edges += pairwise([r"\alpha", r"\theta_d", "z_i"])
edges += pairwise(["b_z", r"\phi_z", "w_i"])
plates = {
    "$N$ patches": (-0.5, -0.7, 4.4, 0.45),
    "each $d$": (1.85, 0.8, 3.15, 1.95),
    "2 topics": (3.3, 0.8, 5.3, 1.95),
}
draw_graph(ax, nodes, edges, observed=["x_i", "w_i"], plates=plates)
show(
    fig,
    """**The graphical model of one image** (Larlus and Jurie's Figure
    4). Only the positions and the words are observed.""",
    alt="""A chain from x to d, z and w. Alpha points to theta, which
    points to z. The prior b points to phi, which points to w.""",
)

# %% [markdown]
# To find the probability of the word at position $x$, we sum over the document and the topic that
# might have produced it, and average over that document's unknown proportions:
#
# $$
# \begin{aligned}
# &p(w \mid x, \phi, \alpha) = \sum_d p(d \mid x) \\
# &\quad \times \int \sum_z \phi_{zw}\, \theta_{dz}\;
#   p(\theta_d \mid \alpha)\, \mathrm d\theta_d.
# \end{aligned}
# $$ (documents-word)
#
# Here $p(d \mid x)$ is $1 / |D(x)|$ if $d$ contains $x$, and zero otherwise. This is equation 3 of
# Larlus and Jurie, who omit the factor $p(\theta_d \mid \alpha)$. The equation describes one patch
# alone, and since every document has the same prior, its value is the same at every position.
# Position matters only because neighbours share a $\theta_d$, and for that reason we may not
# multiply the equation over patches.
#
# Larlus and Jurie do not give the documents' shapes or sizes. We use squares of three sizes, each
# overlapping its neighbours by half, so that every position lies in four squares of each size and
# $|D(x)| = 12$. That makes about 500 documents per image. Larlus and Jurie use thousands, but
# {ref}`thousands did no better <supervision-settings>` for us.
#
# ## The collapsed Gibbs sampler
#
# Larlus and Jurie say only that their sampler resembles that of LDA, so we derive it by the steps
# of {ref}`ch-lda`. Let $n_{dz}$ count the patches that belong to document $d$ and have topic $z$,
# and let $n_{zw}$ count those with topic $z$ and word $w$. We write $n_d$ and $n_z$ for the totals
# of a document and of a topic, and $b_{z\cdot}$ for $\sum_w b_{zw}$.
#
# Given $\theta$ and $\phi$, each patch contributes the factor
# $p(d_i \mid x_i)\, \theta_{d_i z_i}\, \phi_{z_i w_i}$ to the joint probability. We multiply over
# all the patches, and use the counts to collect equal factors. With bold letters for the lists of
# all the patches' values,
#
# $$
# \begin{aligned}
# &p(\mathbf d, \mathbf z, \mathbf w \mid \mathbf x, \theta, \phi) \\
# &\quad = \prod_i p(d_i \mid x_i) \prod_{d,z} \theta_{dz}^{n_{dz}}
#   \prod_{z,w} \phi_{zw}^{n_{zw}}.
# \end{aligned}
# $$ (documents-product)
#
# Every $\theta_d$ and every $\phi_z$ has an independent Dirichlet prior and appears in its own
# group of factors, so we can integrate them out one at a time. By {eq}`lda-evidence` each integral
# is a {ref}`marginal likelihood <def-marginal-likelihood>`, a ratio of Dirichlet normalisers $B$:
#
# $$
# \begin{aligned}
# &p(\mathbf d, \mathbf z, \mathbf w \mid \mathbf x) = \prod_i p(d_i \mid x_i) \\
# &\quad \times \prod_d \frac{B(n_{d0} + \alpha,\, n_{d1} + \alpha)}{B(\alpha, \alpha)} \\
# &\quad \times \prod_z \frac{B(n_{z1} + b_{z1}, \dots, n_{zW} + b_{zW})}{B(b_z)}.
# \end{aligned}
# $$ (documents-joint)
#
# The sampler draws the document and the topic of one patch together, given all the other patches.
# Remove patch $i$ from the counts, which we mark by $-i$, and consider putting it back with
# $d_i = d$ and $z_i = z$. Doing so adds one to a single argument of document $d$'s normaliser, and
# to a single argument of topic $z$'s. By {eq}`lda-ratio`, each of these two normalisers is then
# multiplied by that argument divided by the sum of its arguments. Nothing else depends on the
# choice, because $p(d \mid x_i)$ is the same for every document that contains the patch. For those
# documents,
#
# $$
# \begin{aligned}
# &p(d_i = d, z_i = z \mid \text{rest}) \\
# &\quad \propto \underbrace{\frac{n_{dz}^{-i} + \alpha}
#     {n_d^{-i} + 2\alpha}}_{\hat\theta_{dz}} \cdot
#   \underbrace{\frac{n_{z w_i}^{-i} + b_{z w_i}}
#     {n_z^{-i} + b_{z\cdot}}}_{\hat\phi_{z w_i}}.
# \end{aligned}
# $$ (documents-conditional)
#
# This has the form of LDA's conditional {eq}`lda-conditional`, with one difference in use. In LDA a
# patch cannot change its document, so the denominator of $\hat\theta$ is the same for every choice
# and may be dropped. Here it differs from one document to another, and must be kept. Summing over
# the documents shows what the model has gained:
#
# $$
# p(z_i = z \mid \text{rest}) \propto \hat\phi_{z w_i}
#   \sum_{d \in D(x_i)} \hat\theta_{dz}.
# $$ (documents-topic)
#
# This is the patch-based rule {eq}`documents-patch` again, except that the overall share $p(z)$ has
# been replaced by the mean proportion of topic $z$ in the documents around the patch.
#
# ### One update by hand
#
# Let us update patch $i$ in the earlier picture of the documents A and B, with $\alpha = 0.5$.
# Suppose that the other patch in the middle currently belongs to A. Without patch $i$, document A
# then holds three ground patches, and B holds one patch of each topic. For (ground, figure) this
# gives $\hat\theta_A = (3.5, 0.5) / 4$ and $\hat\theta_B = (1.5, 1.5) / 3$.
#
# Suppose also that there are two words, "leaf" and "line", and that patch $i$ is a line. The other
# ground patches are three leaves and a line, and the other figure patch is a line. With priors
# $b_0 = (13, 3)$ and $b_1 = (4, 5)$, the probability $\hat\phi$ of a line is
# $(1 + 3) / (4 + 16) = 0.2$ in the ground, and $(1 + 5) / (1 + 9) = 0.6$ in the figure.
#
# **Table.** The weights $\hat\theta_{dz}\, \hat\phi_{z w_i}$ of the four choices for patch $i$.
#
# | document | ground | figure |
# |---|---|---|
# | A | 0.875 × 0.2 = 0.175 | 0.125 × 0.6 = 0.075 |
# | B | 0.5 × 0.2 = 0.100 | 0.5 × 0.6 = 0.300 |
#
# We divide the weights by their sum, 0.65, and draw one of the four choices. The patch becomes
# figure with probability $0.375 / 0.65 = 0.58$. Its word alone, at even prior odds, would have
# given 0.75, so the ground in document A has made us more doubtful. The function `conditional`
# repeats these steps, and `sweep` applies them to every patch, given the list `documents[i]` of the
# documents that contain patch $i$.


# %%
def conditional(word, D, n_dz, n_zw, b, alpha):
    """(len(D), 2) probabilities of a patch's document and topic."""
    theta = n_dz[D] + alpha
    theta /= theta.sum(axis=1, keepdims=True)
    phi = (n_zw + b)[:, word] / (n_zw + b).sum(axis=1)
    return theta * phi / np.sum(theta * phi)


def sweep(w, documents, d, z, n_dz, n_zw, b, alpha, rng):
    for i, D in enumerate(documents):
        n_dz[d[i], z[i]] -= 1
        n_zw[z[i], w[i]] -= 1
        p = conditional(w[i], D, n_dz, n_zw, b, alpha)
        # Draw a cell of the table p. Its column is the topic.
        # Draw one entry of the table p, and find its row and column.
        row, z[i] = divmod(rng.choice(p.size, p=p.ravel()), 2)
        d[i] = D[row]
        n_dz[d[i], z[i]] += 1
        n_zw[z[i], w[i]] += 1


n_dz = np.array([[3, 0], [1, 1]])  # rows: documents A and B
n_zw = np.array([[3, 1], [0, 1]])  # columns: leaf and line
b = np.array([[13, 3], [4, 5]])
p = conditional(word=1, D=[0, 1], n_dz=n_dz, n_zw=n_zw, b=b, alpha=0.5)
assert_allclose(0.65 * p, [[0.175, 0.075], [0.1, 0.3]])
print(f"p(figure) = {p[:, 1].sum():.2f}")

# %% tags=["remove-cell"]
# The sweep above has the same posterior as the library's sampler.
rng = np.random.default_rng(0)
w, documents = np.array([0, 1]), np.array([[0, 1], [1, 2]])
d, z = np.array([0, 1]), np.array([0, 0])
n_dz = np.array([[1, 0], [1, 0], [0, 0]])
n_zw = np.array([[1, 1], [0, 0]])
draws = []
for _ in range(3000):
    sweep(w, documents, d, z, n_dz, n_zw, b, 0.5, rng)
    draws.append(z.copy())
expected = DocumentSampler(w, documents, b, 0.5, rng).run(10_000)
assert_allclose(np.mean(draws, axis=0), expected, atol=0.04)

# %% [markdown]
# ### Segmenting a new image
#
# Each new image gets a chain of its own. Larlus and Jurie give $\phi$ a "very strong prior" from
# training instead of fixing it, so that the topics can still adapt a little to this bicycle and
# this street. They do not say how strong the prior is. For an image of $N$ patches we set
#
# $$ b_{zw} = s\, N\, \phi^{\text{train}}_{zw}, $$ (documents-prior)
#
# where $\phi^{\text{train}}$ is the estimate from the training images. We take the strength
# $s = 10$, so that the pseudo-counts of each topic add up to ten times the image's patches. We run
# 30 sweeps, and discard the first half as {ref}`burn-in <def-burn-in>`. To estimate a patch's
# probability of figure, $p(z_i = 1)$, we could count how often it is figure in the remaining
# sweeps. We average its conditional probability {eq}`documents-topic` instead, which has the same
# expected value and is less noisy.
#
# ## From patches to pixels
#
# A pixel $u$ lies in many patches, which may disagree. Equation 4 of Larlus and Jurie takes a
# weighted average of their probabilities, over the patches $i$ that contain the pixel:
#
# $$
# p(u \text{ is figure}) =
#   \frac{\sum_i p(z_i = 1)\, p(u \mid i)}{\sum_i p(u \mid i)}.
# $$ (documents-pixel)
#
# To see why, imagine picking a patch at random and letting it emit a pixel with probability
# $p(u \mid i)$. By Bayes' rule, the probability that a given pixel came from patch $i$ is
# proportional to $p(u \mid i)$, and the pixel inherits that patch's topic. Larlus and Jurie say
# only that $p(u \mid i)$ depends on the distance from the patch's centre. We use a Gaussian density
# whose standard deviation is a quarter of the patch's side, cut off at the patch's edge.
#
# The library's `Segmenter` joins all these steps. We train it on six collages, each a horse's
# silhouette cut from a photograph of grass and laid on gravel, and test it on another. We choose
# patches so small that each says little by itself. The setting `refine=False` leaves out a final
# sharpening of the map, which is our own addition.

# %%
images, masks = zip(*[make_collage(seed) for seed in range(6)])
sift = DenseSIFT(6000, sizes=(6, 9))
model = Segmenter(n_words=50, features=sift, random_state=0)
model.set_params(max_descriptors=10_000, refine=False)
model.fit(images, masks)

image, mask = make_collage(0, "test")
[words] = model.describe([image])
chain = model.sampler(words)
history = [chain.figure.copy()]  # each patch's probability of figure
for _ in range(12):
    chain.sweep()
    history.append(chain.figure.copy())

# %% tags=["hide-input"]
x, y, _ = words.frames.T
on_horse = mask[y.astype(int), x.astype(int)]
errors = [np.mean((p > 0.5) != on_horse) for p in history]
claim("the sweeps put patches right", errors[-1] < errors[0] - 0.05)


def draw_sweep(k):
    p = pixel_map(words.frames, history[k], words.shape)
    titles = "image", "patches", "pixels"
    fig = map_grid({"": [image, 0 * p, p]}, titles=titles, height=1.6)
    fig.axes[0].images[0].set_cmap("gray")
    fig.axes[1].scatter(
        x, y, 4, history[k], cmap="viridis", clim=(0, 1)
    )
    return fig


play(
    draw_sweep,
    range(len(history)),
    "sweep",
    """**Evidence spreads between neighbours.** The chain is initialised
    from each patch's word alone, so at first many ground patches are
    mistaken for figure. Within a few sweeps their neighbours have
    outvoted most of them.""",
    alt="""A camouflaged horse, its patches coloured by their probability
    of figure, and the pixel map. Speckle fades and the horse brightens.""",
)

# %% [markdown]
# ## Summary
#
# - Overlapping documents give each region of an image its own topic proportions.
# - The sampler {eq}`documents-conditional` draws a patch's document and topic together, and so
#   weighs the patch's word against the topics of its neighbours.
# - A pixel averages the patches that cover it. {ref}`ch-supervision` scores the resulting maps.
#
# ## Further reading
#
# {cite:t}`sivic2005` locate objects with one document per image. Section 8.3 of
# {cite:t}`bishop2006` covers Markov random fields, the more usual way to make neighbours agree.
#
# ## Exercises
#
# In {ref}`the lab on many documents <lab-documents>` you write this chapter's sampler yourself, and
# a check compares it with the exact posterior.
#
# ```{exercise} One document changes no ranking (easy)
# :label: documents-ranking
# With $\theta$ and $\phi$ fixed, show that the single-document method ranks the patches by their
# probability of figure in the same order as {eq}`documents-patch` does.
# ```
#
# ```{solution-start} documents-ranking
# :class: dropdown
# ```
# The odds of figure are $(\theta_1 / \theta_0)(\phi_{1w} / \phi_{0w})$. The first factor is the
# same for all patches, so the order depends only on the second, which both methods share.
#
# ```{solution-end}
# ```
#
# ```{exercise} The denominator (medium)
# :label: documents-denominator
# Repeat the worked update without the denominator $n_d^{-i} + 2\alpha$. Which document gains, and
# what would that do to a long chain?
# ```
#
# ```{solution-start} documents-denominator
# :class: dropdown
# ```
# Each document's weights are multiplied by its size plus $2\alpha$, so the fuller document A gains.
# Full documents would attract ever more patches, although the model picks documents uniformly.

# %%
correct = np.array([[0.175, 0.075], [0.1, 0.3]])
wrong = correct * [[4], [3]]
for name, weights in ("correct", correct), ("wrong", wrong):
    print(f"{name}: p(A) = {weights[0].sum() / weights.sum():.2f}")

# %% [markdown]
# ```{solution-end}
# ```
