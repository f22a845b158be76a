# %% [markdown]
# (ch-documents)=
# # The multi-document model
#
# So far we have asked *what* an image shows. Sections 3 and 4 of
# {cite:t}`larlus2009` ask *where*: which pixels belong to the object,
# the **figure**, and which to everything else, the **ground**?

# %% tags=["hide-input"]
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import skimage.data
from matplotlib.patches import Rectangle
from numpy.testing import assert_allclose
from scipy.special import gammaln

from lmvlib import DenseSIFT, Segmenter, plot
from lmvlib.datasets import (
    make_collage,
    split_graz,
    voc_boxes,
    voc_mask,
)
from lmvlib.features.maps import pixel_map
from lmvlib.models.documents.sampler import DocumentSampler
from lmvlib.models.documents.squares import cover
from lmvlib.study import records
from lmvlib.study.claims import claim
from lmvlib.study.map_plots import map_grid
from lmvlib.study.metrics import equal_error_accuracy
from lmvlib.study.page import live, play, show, subplots
from lmvlib.study.photos import offer_photo
from lmvlib.study.plots import draw_graph
from lmvlib.study.settings import FINE_SIFT, SEGMENTER


def find_motorcycle(data, given, n_images=None, **settings):
    """Train on the bicycles' masks or boxes; keep small maps in %."""
    train, test = (paths[:n_images] for paths in split_graz("bikes"))
    read = voc_mask if given == "masks" else lambda p: voc_boxes(p)[0]
    model = Segmenter(
        features=DenseSIFT(**FINE_SIFT),
        random_state=0,
        **SEGMENTER | settings,
    )
    model.fit(train, **{given: list(map(read, train))})
    test = test[5:40:10]  # the four that the next chapter shows
    p, *maps = model.predict_proba(
        [skimage.data.stereo_motorcycle()[0], *test]
    )
    return {
        "map": np.rint(100 * p[2::5, 2::5]).astype(int),
        "bicycles": [
            np.rint(100 * q[5::10, 5::10]).astype(int) for q in maps
        ],
        "files": [Path(data, *f.parts[-4:]).as_posix() for f in test],
        "n_counted": model.word_counts_.sum(),
        "mean_p": p.mean(dtype=float),
    }


pictured = records.run(
    "segment_motorcycle",
    find_motorcycle,
    records.grid(data="voc2005", given=["masks", "boxes"]),
    check=dict(data="voc2005", given="masks", n_images=2, n_words=5)
    | dict(max_descriptors=1000),
    tolerance={"n_counted": 0, "mean_p": 0.1},
).iloc[0]

photo, p = (
    skimage.data.stereo_motorcycle()[0],
    np.divide(pictured["map"], 100),
)
fig, axes = subplots(1, 2, figsize=(7, 2.4))
axes[0].imshow(photo)
axes[0].set(title="a new photograph", frame_on=False)
axes[0].set(xticks=[], yticks=[])
plot.overlay(None, p, title="what the model finds", ax=axes[1])
fig.colorbar(axes[1].images[-1], label="p(figure)", shrink=0.85)
show(
    fig,
    """**A model that was trained on bicycles meets a motorcycle.** It
    finds the machine, and takes some of the bench behind it too. The
    photograph is from the Middlebury stereo benchmark, and ships with
    scikit-image.""",
    alt="A red motorcycle in a garage, and a map of its probability.",
    photo=True,
)

# %% [markdown]
# (documents-figure-2)=
# **A topic model can say where, if it treats each region of the image as a
# document of its own.** It learns from photographs with *masks*, which mark
# the object's pixels, and must then find the mask of a new image. The paper's
# Figure 2 poses that task on the bicycles of the Graz-02 data set.

# %% tags=["hide-input"]
fig, axes = subplots(2, 4, figsize=(7, 2.7))
for (top, low), p, file in zip(
    axes.T, pictured.bicycles, pictured.files
):
    p, mask = np.divide(p, 100), file.replace("PNGImages", "GTMasks")
    plot.overlay(None, p, ax=top)
    plot.overlay(None, p > 0.5, ax=low)
    offer_photo(top.images[-1], file, alpha=0.45)
    offer_photo(low.images[-1], mask)
show(
    fig,
    """**The task, on four test images.** Above are the same model's maps;
    in the third it takes nearly everything for figure. Below are those
    maps cut at one half or, if photographs are shown, the true masks.""",
    alt="Four probability maps, each above a mask in two colours.",
    photo=True,
)

# %% [markdown]
# ## One patch is weak evidence
#
# Take two topics, $z = 0$ for ground and $z = 1$ for figure, and a
# vocabulary that is already learnt, so that each patch $i$ is a known
# word $w_i$ at a known place $x_i$. (In this chapter $x$ is a position,
# not a descriptor.) A training patch takes the topic of the mask at its
# centre. Counting then gives each topic's word distribution $\phi_z$, and
# the share $p(z)$ of the patches that have it.
#
# The simplest rule looks at a new patch alone. By Bayes' rule,
#
# $$
# p(z \mid w) = \frac{p(z)\, \phi_{zw}}{\sum_{z'} p(z')\, \phi_{z'w}}.
# $$ (documents-patch)
#
# This is the paper's **patch-based** baseline. Most words occur in both
# topics, so it is often unsure.
#
# {ref}`LDA <ch-lda>` replaces the fixed $p(z)$ by the image's own
# proportions $\theta$. That is the **single-document** baseline, and it
# hardly helps: one $\theta$ for the whole image moves every patch's odds
# by the same factor, wherever the patch lies. We need a $\theta$ that
# changes from place to place.
#
# (documents-figure-3)=
# ## Many documents in one image
#
# The paper covers the image with overlapping regions of several sizes,
# and calls each a *document* with a $\theta_d$ of its own. A small object
# is a small part of the image, but the main topic of some document.

# %% tags=["hide-input"]
fig, (ax, bars) = subplots(1, 2, figsize=(7, 2.6), width_ratios=[3, 2])
ax.plot([0.5, 0.9, 1.9, 3.7], [0.6, 2.1, 1, 1], "o", ms=11)
ax.plot([2.5, 3.5], [1.9, 2.4], "s", ms=11)
for name, x, y, style in ("A", 0, 0, "-"), ("B", 1.5, 0.4, "--"):
    ax.add_patch(Rectangle((x, y), 2.8, 2.6, fill=False, ls=style))
    ax.text(x + 0.08, y + 2.3, name)
ax.set(aspect="equal", frame_on=False, xticks=[], yticks=[])
fig.legend(["ground", "figure"], loc="outside center left")
bars.bar([-0.18, 0.82], [3, 2], 0.34)
bars.bar([0.18, 1.18], [1, 2], 0.34)
bars.set_xticks([0, 1], ["document A", "document B"])
bars.set(ylabel="patches in the square", yticks=range(4))
show(
    fig,
    """**Two overlapping documents** (the paper's Figure 3, redrawn from its
    caption). Of six patches, two are figure. The two in the overlap can
    belong to either document, and so carry evidence between them.""",
    alt="""Two overlapping squares over six markers, and a histogram of
    the two topics in each square.""",
)

# %% [markdown]
# ```{prf:algorithm} The multi-document generative process
# :label: documents-process
#
# 1. For each topic $z$, draw $\phi_z \sim \operatorname{Dir}(b_z)$.
# 2. For each document $d$, draw $\theta_d \sim \operatorname{Dir}(\alpha)$.
# 3. For each patch $i$, at its given place $x_i$:
#    1. pick $d_i$ uniformly from the set $D(x_i)$ of documents that
#       contain $x_i$;
#    2. draw a topic $z_i$ from $\theta_{d_i}$;
#    3. draw a word $w_i$ from $\phi_{z_i}$.
# ```
#
# (documents-figure-4)=
# Only step 3.1 is new. The prior $b_z$ has an entry $b_{zw}$ for each
# word, and will carry what training has taught.

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(7, 2.7))
x, d, z, w = "x_i", "d_i", "z_i", "w_i"
a, theta, phi, b = r"\alpha", r"\theta_d", r"\phi_z", "b_z"
nodes = {x: (0, 0), d: (1.2, 0), z: (2.4, 0), w: (3.8, 0)}
nodes |= {
    a: (1.2, 1.5),
    theta: (2.4, 1.5),
    phi: (3.8, 1.5),
    b: (4.8, 1.5),
}
routes = [x, d, z, w], [a, theta, z], [b, phi, w]
edges = [edge for route in routes for edge in pairwise(route)]
plates = {
    "$N$ patches": (-0.5, -0.6, 4.4, 0.45),
    "each $d$": (1.85, 0.9, 3.15, 1.95),
    "2 topics": (3.3, 0.9, 5.3, 1.95),
}
draw_graph(ax, nodes, edges, observed=[x, w], plates=plates)
show(
    fig,
    """**The graphical model** of one image (the paper's Figure 4). Places
    and words are observed. Each patch's document is hidden, like its topic.""",
    alt="""A chain from x to d, z and w. Alpha points to theta, which
    points to z. The prior b points to phi, which points to w.""",
)

# %% [markdown]
# Summing over what is hidden gives the probability of the word at $x$.
# The document is picked first, then its $\theta_d$ is averaged over its
# prior, and then the topic is summed out:
#
# $$
# \begin{aligned}
# &p(w \mid x, \phi, \alpha) = \sum_d p(d \mid x) \\
# &\quad \times \int \sum_z \phi_{zw}\, \theta_{dz}\;
#   p(\theta_d \mid \alpha)\, \mathrm d\theta_d,
# \end{aligned}
# $$ (documents-word)
#
# where $p(d \mid x) = 1 / |D(x)|$ if $d$ contains $x$, and 0 if not. This
# is equation 3 of the paper, which leaves out the factor
# $p(\theta_d \mid \alpha)$. It describes one patch. The patches of an
# image are *not* independent, because neighbours share their $\theta_d$,
# and that dependence is the whole point.
#
# The paper says that the documents have several scales, cover the image
# uniformly and number thousands, but gives no shapes or sizes. We use
# squares of three sizes, each overlapping its neighbours by half, and let
# them run past the border. Every place then lies in $2 \times 2$ squares
# of each size, so $|D(x)|=12$ everywhere. That makes about 500 documents
# an image, fewer than the paper's. {ref}`Thousands <supervision-settings>` did
# no better.
#
# ## The collapsed conditional
#
# The paper says that its sampler resembles the earlier one, and does not
# write it down. We derive it as in {ref}`ch-lda`. Let $n_{dz}$ count the
# patches that belong to document $d$ and have topic $z$, and $n_{zw}$
# those with topic $z$ and word $w$. Their row sums are $n_d$ and $n_z$,
# and $b_{z\cdot} = \sum_w b_{zw}$.
#
# **The joint.** Multiply the probabilities of step 3 over all patches,
# and collect equal factors:
#
# $$
# \begin{aligned}
# &p(\mathbf d, \mathbf z, \mathbf w \mid \mathbf x, \theta, \phi) \\
# &\quad = \prod_i p(d_i \mid x_i) \prod_{d,z} \theta_{dz}^{n_{dz}}
#   \prod_{z,w} \phi_{zw}^{n_{zw}}.
# \end{aligned}
# $$ (documents-product)
#
# Each $\theta_d$ and each $\phi_z$ has a Dirichlet prior of its own and
# appears in one factor only. So the integral splits, and each piece is a
# ratio of the Dirichlet's normalisers $B$, by {eq}`lda-evidence`:
#
# $$
# \begin{aligned}
# &p(\mathbf d, \mathbf z, \mathbf w \mid \mathbf x) = \prod_i p(d_i \mid x_i) \\
# &\quad \times \prod_d \frac{B(n_{d0} + \alpha,\, n_{d1} + \alpha)}{B(\alpha, \alpha)} \\
# &\quad \times \prod_z \frac{B(n_{z1} + b_{z1}, \dots, n_{zW} + b_{zW})}{B(b_z)}.
# \end{aligned}
# $$ (documents-joint)
#
# **One patch.** Take patch $i$ out of the counts, which we mark by
# $\neg i$, and put it back with $d_i = d$ and $z_i = z$. That raises one
# argument of document $d$'s $B$ by one, and one argument of topic $z$'s.
# By {eq}`lda-ratio`, each $B$ is then multiplied by that argument over
# the sum of its arguments. No other factor depends on the choice, since
# $p(d \mid x_i)$ is the same for all of $D(x_i)$. So for $d \in D(x_i)$,
#
# $$
# \begin{aligned}
# &p(d_i = d, z_i = z \mid \text{rest}) \\
# &\quad \propto \underbrace{\frac{n_{dz}^{\neg i} + \alpha}
#     {n_d^{\neg i} + 2\alpha}}_{\hat\theta_{dz}} \cdot
#   \underbrace{\frac{n_{z w_i}^{\neg i} + b_{z w_i}}
#     {n_z^{\neg i} + b_{z\cdot}}}_{\hat\phi_{z w_i}}.
# \end{aligned}
# $$ (documents-conditional)
#
# This looks like LDA's {eq}`lda-conditional`, with one trap. There the
# first denominator was the same for every choice and could be dropped.
# Here it differs between documents, and must stay.
#
# Sum over $d$ to see what it does:
#
# $$
# p(z_i = z \mid \text{rest}) \propto \hat\phi_{z w_i}
#   \sum_{d \in D(x_i)} \hat\theta_{dz}.
# $$ (documents-topic)
#
# That is the patch rule {eq}`documents-patch` again, with $p(z)$ replaced
# by the opinion of the neighbourhood. In code, a sweep is:


# %%
def sweep(w, documents, d, z, n_dz, n_zw, b, alpha, rng):
    for i, D in enumerate(documents):
        n_dz[d[i], z[i]] -= 1
        n_zw[z[i], w[i]] -= 1
        theta = n_dz[D] + alpha
        theta /= theta.sum(axis=1, keepdims=True)
        phi = (n_zw + b)[:, w[i]] / (n_zw + b).sum(axis=1)
        p = np.cumsum(theta * phi)  # over every (d, z)
        k, z[i] = divmod(p.searchsorted(rng.random() * p[-1]), 2)
        d[i] = D[k]
        n_dz[d[i], z[i]] += 1
        n_zw[z[i], w[i]] += 1


# %% [markdown]
# ### A check by enumeration
#
# An image of four patches, each in two documents, has $4^4 = 256$ states.
# We can weigh every one by {eq}`documents-joint`, without the conditional.

# %%
w = np.array([0, 1, 1, 0])
documents = np.array([[0, 1], [0, 1], [1, 2], [2, 0]])
b, alpha = np.array([[1.5, 0.4], [0.3, 0.9]]), 0.4


def tables(d, z):
    n_dz, n_zw = np.zeros((3, 2)), np.zeros((2, 2))
    np.add.at(n_dz, (d, z), 1)
    np.add.at(n_zw, (z, w), 1)
    return n_dz, n_zw


def log_B(rows):
    return gammaln(rows).sum() - gammaln(rows.sum(axis=1)).sum()


states = list(product(product(*documents), product([0, 1], repeat=4)))
counts = [tables(d, z) for d, z in states]
p = np.exp([log_B(m + alpha) + log_B(n + b) for m, n in counts])
exact = p @ [z for _, z in states] / p.sum()
print("p(figure) of each patch:", exact.round(2))

# %% [markdown]
# Our sweep agrees, and so does the library's compiled `DocumentSampler`.
# It discards the first half of its sweeps. Over the rest it averages the
# probability {eq}`documents-topic` in place of the 0 or 1 that was
# drawn from it, which has the same mean and less noise.

# %%
rng = np.random.default_rng(0)
d, z = documents[:, 0].copy(), np.zeros(4, int)
n_dz, n_zw = tables(d, z)
draws = []
for _ in range(10_000):
    sweep(w, documents, d, z, n_dz, n_zw, b, alpha, rng)
    draws.append(z.copy())
assert_allclose(np.mean(draws, axis=0), exact, atol=0.04)

chain = DocumentSampler(w, documents, b, alpha, rng)
assert_allclose(chain.run(100_000), exact, atol=0.008)

# %% [markdown]
# ### Letting $\phi$ adapt
#
# The paper samples one new image at a time, with a "very strong prior"
# on $\phi$ from training, so that the topics can still adapt to this
# bicycle and this street. It does not say how strong. We set
#
# $$ b_{zw} = s\, N\, \phi^{\text{train}}_{zw}, $$ (documents-prior)
#
# so that each trained topic counts for $s$ times the $N$ patches of the
# new image. As $s \to \infty$, $\hat\phi$ in {eq}`documents-conditional`
# stays at its trained value. As $s \to 0$, the image forgets its
# training, and the topics become any two textures. The library's
# `prior_strength` is $s$.
#
# ## From patches to pixels
#
# A pixel $u$ lies in many patches. Equation 4 of the paper mixes their
# opinions, and trusts most the patches that are centred near it:
#
# $$
# p(u \text{ is figure}) =
#   \frac{\sum_{i \ni u} p(z_i = 1)\, p(u \mid i)}
#        {\sum_{i \ni u} p(u \mid i)}.
# $$ (documents-pixel)
#
# The paper writes the numerator alone. The denominator is its sum over
# the two topics. Read it as Bayes' rule: a patch is picked at random and
# emits the pixel, so given the pixel it was patch $i$ with a probability
# in proportion to $p(u \mid i)$. The paper leaves that function open. Ours
# is a Gaussian whose standard deviation is a quarter of the patch's side,
# cut off at its edge, and divided by its area so that large and small
# patches have the same total weight.

# %%
frames = DenseSIFT(300, sizes=(30, 60)).frames((40, 50))
values = rng.random(len(frames))
x, y, side = frames.T[:, :, None, None]
row, column = np.indices((40, 50)) + 0.5
u, v = (column - x) / side, (row - y) / side
inside = np.maximum(abs(u), abs(v)) <= 0.5
weight = inside * np.exp(-(u**2 + v**2) / (2 * 0.25**2)) / side**2

found = pixel_map(frames, values, (40, 50))
plain = np.tensordot(values, weight, 1)[5:-5, 5:-5]
plain /= weight.sum(axis=0)[5:-5, 5:-5]
assert_allclose(found[5:-5, 5:-5], plain, atol=1e-5)

# %% [markdown]
# The weight factorises by row and column, so `pixel_map` does both sums as
# matrix products. The margin that no patch reaches repeats the pixels beside it.
#
# ## Watch it work
#
# `Segmenter` joins the steps: descriptors, words, the sampler, pixels. To run
# it live, we make collages: a horse of grass, hidden in gravel. It trains on
# six, with small patches so that each says little, and is tested on one that is
# cut from other parts of the two photographs. `refine=False` asks for the paper's
# plain map, without {ref}`our last step <supervision-sharp>`.

# %%
images, masks = zip(*[make_collage(seed) for seed in range(6)])
model = Segmenter(
    n_words=50,
    features=DenseSIFT(6000, sizes=(6, 9)),
    max_descriptors=10_000,
    refine=False,
    random_state=0,
).fit(images, masks)

image, mask = make_collage(0, "test")
[words] = model.describe([image])
chain = model.sampler(words)
history = [chain.figure.copy()]
for _ in range(12):
    chain.sweep()
    history.append(chain.figure.copy())

on = mask[tuple(words.frames[:, 1::-1].astype(int).T)]
right = [np.mean((p > 0.5) == on) for p in history]
live(
    f"{right[0]:.0%} of the patches start right, and {right[-1]:.0%} end so."
)
claim("the sweeps put patches right", right[-1] > right[0] + 0.05)


# %% tags=["hide-input"]
def draw_sweep(k):
    p = pixel_map(words.frames, history[k], words.shape)
    titles = "image", "patches", "pixels"
    fig = map_grid({"": [image, 0 * p, p]}, titles=titles, height=1.8)
    fig.axes[0].images[0].set_cmap("gray")
    x, y, _ = words.frames.T
    fig.axes[1].scatter(
        x, y, 4, history[k], cmap="viridis", clim=(0, 1)
    )
    return fig


play(
    draw_sweep,
    range(len(history)),
    "sweep",
    """**Evidence spreads.** Move the slider, or press Play. The chain
    starts from each patch's word alone, at even prior odds, so the ground
    is full of false alarms. Within a few sweeps the documents have outvoted
    most of them, and found more of the horse.""",
    alt="""A camouflaged horse, its patches coloured by their probability
    of figure, and the pixel map. Speckle fades and the horse brightens.""",
)

# %% [markdown]
# The two baselines are options of the same fitted model. We score a map
# by its *accuracy at the equal error rate*: the share of figure pixels above
# the threshold that leaves the same share of ground pixels below it.

# %%
maps, rates = [], {}
for name in "patch", "single-document", "multi-document":
    maps += model.set_params(method=name).predict_proba([image])
    rates[name] = equal_error_accuracy(mask.ravel(), maps[-1].ravel())
alone, single, multi = rates.values()
claim(
    "many documents gain over a point, and a single one does not",
    abs(single - alone) < 0.01 < multi - alone,
)

# %% tags=["hide-input"]
titles = [f"{name}: {rate:.0%}" for name, rate in rates.items()]
show(
    map_grid({"": maps}, titles=titles, height=1.8),
    """**The three methods**, with their accuracy. The patch rule
    expects little figure, so it has few false alarms but a faint horse. A
    single document changes almost nothing. Many documents fill in the body,
    but do less for the thin legs.""",
    alt="Three maps of a horse. Two are faint, and the third is bright.",
    photo=True,
)

# %% [markdown]
# ## Summary
#
# - One $\theta$ for a whole image cannot say where an object is. Overlapping
#   documents give each region its own.
# - The sampler draws a patch's document and topic together, by
#   {eq}`documents-conditional`. A patch's word is then weighed against the
#   opinion of its neighbourhood.
# - A pixel averages the patches that cover it.
# - On collages with small patches, many documents beat both baselines.
#   {ref}`ch-supervision` asks how much of that survives on photographs.
#
# ## Further reading
#
# - {cite:t}`larlus2009`, section 3, surveys the segmentation methods of its day.
# - {cite:t}`sivic2005` locate objects with one document an image.
# - {cite:t}`bishop2006`, section 8.3, covers Markov random fields, the more
#   usual way to make neighbours agree.
#
# ## Exercises
#
# ```{exercise} One document changes no ranking (easy)
# :label: documents-ranking
# With $\theta$ and $\phi$ fixed, show that the single-document model
# puts the patches in the same order as {eq}`documents-patch`.
# ```
#
# ```{solution-start} documents-ranking
# :class: dropdown
# ```
# The odds of figure are $(\theta_1 / \theta_0)(\phi_{1w} / \phi_{0w})$,
# and the first factor is the same for all patches. The *pixels'* order can
# still change a little, since {eq}`documents-pixel` averages
# probabilities and not odds.

# %%
phi = model.phi_
few, many = (t * phi[1] / ([1 - t, t] @ phi) for t in (0.1, 0.7))
assert np.all(np.diff(many[np.argsort(few)]) > -1e-12)

fig, ax = subplots(figsize=(4, 2.6))
ax.plot(few, many, ".")
ax.set_xlabel(r"p(figure) with $\theta_1 = 0.1$")
ax.set_ylabel(r"with $\theta_1 = 0.7$")
show(
    fig,
    "**Each dot is a word.** The curve never falls, so the order is kept.",
    alt="Dots along a rising curve.",
)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} The denominator (medium)
# :label: documents-denominator
# Drop $n_d + 2\alpha$ from {eq}`documents-conditional`. Where do the
# patches go? Try 100 patches that all lie in the same two documents,
# with words that say nothing.
# ```
#
# ```{solution-start} documents-denominator
# :class: dropdown
# ```
# Summed over $z$, the true weight of each document is 1, so the patches
# split about evenly. Without the denominator it is $n_d + 2\alpha$: a
# full document attracts more. That is an urn whose share wanders over the
# whole of $[0, 1]$, and it samples some other model.

# %%
chain = DocumentSampler([0] * 100, [[0, 1]] * 100, [[1], [1]], 0.5, rng)
d, true, wrong = rng.integers(2, size=100), [], []
for _ in range(500):
    chain.sweep()
    true.append(chain.d.mean())
    for i in range(100):
        d[i] = rng.random() < (d.sum() - d[i] + 1) / (99 + 2)
    wrong.append(d.mean())
true, wrong = np.std(true), np.std(wrong)
live(f"The share varies by {true:.2f}, and without it by {wrong:.2f}.")
claim("only the wrong share wanders", true < 0.07, wrong > 0.15)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} How far does evidence travel? (hard)
# :label: documents-reach
# In a row of patches whose words say nothing, fix the first few to be
# figure. Compare documents that overlap with documents that only touch.
# Which patches come to believe that they are figure, and why?
# ```
#
# ```{solution-start} documents-reach
# :class: dropdown
# ```
# Without overlap the documents share no patch, and with $\phi$ fixed the
# joint {eq}`documents-joint` is a product over them: evidence stops dead
# at the first border. With overlap, a patch that one document has turned
# to figure can move to the next and vote there. The effect fades with
# each step, because a patch belongs to one document at a time.

# %%
places = np.column_stack([np.arange(60) + 0.5, np.zeros(60)])
labels = np.where(np.arange(60) < 10, 1, -1)


def belief(overlap):
    return DocumentSampler(
        np.zeros(60, int),
        cover(places, [10], overlap),
        np.ones((2, 1)),
        0.1,
        rng,
        adapt=False,
        labels=labels,
    ).run(100_000)


touching, overlapping = belief(1), belief(2)
near, far = overlapping[10:15].mean(), overlapping[40:].mean()
cut_off = touching[10:15].mean()
live(f"""The next five patches believe {cut_off:.2f} without overlap and
{near:.2f} with it. The last twenty then believe {far:.2f}.""")
claim("only overlap carries evidence", abs(cut_off - 0.5) < 0.06)
claim("evidence fades with distance", near > 0.6 > far)

# %% [markdown]
# ```{solution-end}
# ```
