# %% [markdown]
# (ch-patches)=
# # Patches and descriptors
#
# How should a photograph be turned into numbers, if two photographs of the same kind of thing are
# to give similar numbers? The list of its pixels will not do. Move the camera a little and every
# entry changes; and the bird that we care about may fill a tenth of the frame, anywhere in it.

# %% tags=["hide-input"]
import numpy as np
from numpy.testing import assert_allclose
from scipy import ndimage
from skimage.util import montage

from lmvlib import DenseSIFT
from lmvlib.datasets import PHOTOGRAPHS, photograph
from lmvlib.study import records
from lmvlib.study.claims import claim
from lmvlib.study.page import published, say, show, subplots
from lmvlib.study.plots import draw_frames, draw_image, gallery


def crop(image, frame):
    """The square with centre (u0, v0) and side s."""
    u0, v0, s = frame
    top, left, n = round(v0 - s / 2), round(u0 - s / 2), round(s)
    return image[top : top + n, left : left + n]


image = photograph("camera")  # 512 x 512 grey values from 0 to 1
rng = np.random.default_rng(0)
some = np.c_[rng.integers(60, 452, (25, 2)), rng.choice([32, 64], 25)]
big = [ndimage.zoom(crop(image, f), 64 / f[2], order=1) for f in some]
sheet = montage(big, fill=1, padding_width=6)
[words] = records.load("first_topics").patches
words = montage(np.divide(words, 255), fill=1, padding_width=2)
titles = "an image", "its bag", "64 kinds of patch"
fig, axes = gallery([image, sheet, words], titles, 3, 2.6)
draw_frames(axes[0], some)
show(
    fig,
    """**An image becomes a bag.** Only 25 patches are drawn; the papers
    take hundreds or thousands. Right: what the next chapter's method finds in
    the bags of several hundred photographs of scenes. Each square is the mean
    of a group of patches with similar descriptors, a *visual word*.""",
    alt="""A photograph with 25 squares, their contents shuffled, and a grid
    of blurred edges, bars and spots.""",
    photo=True,
)

# %% [markdown]
# **Cut the image into small overlapping squares, summarise each by a vector, and forget where it
# was.** The squares are *patches*, the vectors are *descriptors*, and their unordered collection
# is the image's *bag*. Both of this book's papers, {cite:t}`feifei2005` and {cite:t}`larlus2009`,
# start so. This chapter builds their two descriptors, and measures what each ignores.
#
# Forgetting position buys three things. An object that moves gives nearly the same bag. An
# object that is partly hidden loses some of its patches and keeps the rest. And a small patch
# varies far less than a whole image, so that a few hundred photographs hold many examples of
# each common kind of patch. The price is that a bag cannot tell a face from a face with its
# parts rearranged.
#
# Both papers discard colour. We write $I(u, v)$ for the grey value at $u$ pixels from the left
# edge and $v$ from the top. In the code it is `image[v, u]`, from 0 to 1.
#
# ## Where to look: a grid at several scales
#
# A patch is given by its *frame* $(u_0, v_0, s)$: its centre and the length of its side. One
# could place frames only where something stands out, at corners or blobs, and a rule for doing
# so is called a *detector*. Both papers tried detectors, and both did better with a plain grid
# ({cite:t}`feifei2005`, Table 1; {cite:t}`larlus2009`, section 5.2). A grid yields more
# patches, and it also samples smooth regions: an empty sky is evidence too.
#
# An eye may be 10 pixels wide in one photograph and 60 in another, so patches come in several
# sizes, or *scales*. Fei-Fei and Perona draw a random size at each point of one grid. Larlus and
# Jurie repeat the grid at several sizes, and so does `DenseSIFT`. Sizes in a constant ratio make
# sense, because a zoom by that ratio turns each scale into the next, and only the ends of the
# range are lost.

# %%
grid = DenseSIFT(n_patches=300, sizes=(32, 64, 128), reference=None)
frames = grid.frames(image.shape)  # a row is (u0, v0, s)

# %% tags=["hide-input"]
fig, axes = subplots(1, 3, figsize=(7, 2.6))
for ax, size in zip(axes, grid.sizes):
    level = frames[frames[:, 2] == size]
    draw_image(ax, image, f"{len(level)} patches of {size} pixels")
    ax.plot(*level[:, :2].T, ".", ms=4)
    draw_frames(ax, level[[23, 24]])
show(
    fig,
    """**A grid at three scales.** Dots are centres, and two
    neighbouring frames are outlined. Each scale gets the same number
    of patches, so the large ones overlap more.""",
    alt="The photograph three times, under a grid of dots.",
    photo=True,
)

# %% [markdown]
# About `n_patches` frames are shared equally among the `sizes`. With `reference=None` these are
# in pixels. With the default, `reference=200`, they refer to an image with the area of 200 by 200
# pixels and grow with the image, so that a larger copy of a photograph gives nearly the same bag.
#
# ## A first descriptor: normalised pixels
#
# The simplest descriptor is the patch itself. {cite:t}`feifei2005` reduce it to $11 \times 11$
# grey values, which we list in a vector $p$ of $D = 121$ numbers, and normalise it. They do not
# say how. The purpose, though, is clear: a change of lighting or exposure turns $p$ into
# roughly $a p + b$, for a *gain* $a > 0$ and an *offset* $b$, and should not change the
# descriptor. So we subtract the entries' mean $\bar p$ and divide by their standard deviation
# $\sigma_p$:
#
# $$ x = \frac{p - \bar p}{\sqrt{\sigma_p^2 + \epsilon^2}}. $$ (patches-pixels)
#
# Take $\epsilon = 0$ first. The mean of $a p + b$ is $a \bar p + b$, so the numerator becomes
# $a (p - \bar p)$ and $b$ is gone. The standard deviation becomes $a \sigma_p$, so $a$ cancels
# too. We say that $x$ is *invariant* to gain and offset.
#
# Perfect invariance has a cost: a patch of blank sky, whose only variation is noise, is
# stretched to full contrast. The *damping* $\epsilon$, which is our addition, prevents that.
# Patches with $\sigma_p \gg \epsilon$ hardly feel it, and those with $\sigma_p \ll \epsilon$ fade
# towards the zero vector, which comes to mean "flat". Here is {eq}`patches-pixels` in code, with
# a check that the library's function agrees; `crop` cuts out a frame's pixels.

# %%
from lmvlib.features.pixels import pixel_descriptors


def plain_pixels(patch, damping):
    k = len(patch) // 11  # average blocks of k x k pixels
    p = patch.reshape(11, k, 11, k).mean(axis=(1, 3)).ravel()
    return (p - p.mean()) / np.sqrt(p.var() + damping**2)


two = np.array([[286, 150, 44], [420, 60, 44]])  # the camera, the sky
assert_allclose(
    pixel_descriptors(image, two, damping=0.03),
    [plain_pixels(crop(image, frame), 0.03) for frame in two],
    atol=1e-4,
)

# %% tags=["hide-input"]
panels = []
for patch in (crop(image, frame) for frame in two):
    panels += [patch]
    for damping in (0, 0.03):
        x = plain_pixels(patch, damping)
        panels += [0.5 + x.reshape(11, 11) / 5]
titles = ["the patch", r"$\epsilon = 0$", r"$\epsilon = 0.03$"]
fig, _ = gallery(panels, titles + [""] * 3, 3, 1.8)
fig.set_figwidth(5.2)
show(
    fig,
    """**Normalised pixels.** Damping hardly changes a patch with
    structure (top). Without it, the faint shading and noise of the sky
    look as strong as an edge (bottom).""",
    alt="Two patches, each beside two 11 by 11 descriptors.",
)

# %% [markdown]
# Pixels have a weakness that no normalisation cures. They are compared position by position, so
# a thin line that moves by its own width no longer overlaps itself at all. A grid lands on an
# object at an arbitrary offset, and such shifts are the rule.
#
# ## SIFT, step by step
#
# The descriptor of the scale-invariant feature transform, or SIFT {cite:p}`lowe2004`, records
# *which way the edges run* in each part of the patch, and is deliberately vague about exactly
# where they are. It divides the patch into $4 \times 4$ *cells* and keeps, for each, a
# histogram over 8 directions: $D = 128$ numbers.
#
# **Step 1: gradients.** Differences magnify noise, so first smooth the image slightly. Then take
# the difference between each pixel's two neighbours, along each axis:
#
# $$
# \begin{aligned}
# g_u &= \tfrac12 \big(I(u + 1, v) - I(u - 1, v)\big), \\
# g_v &= \tfrac12 \big(I(u, v + 1) - I(u, v - 1)\big).
# \end{aligned}
# $$ (patches-gradient)
#
# The gradient $(g_u, g_v)$ points from dark to light, across an edge. Call its length $g$, and
# its angle $\omega$, measured in eighths of a turn from the $u$ axis towards the $v$ axis. An
# offset $b$ cancels in the differences.
#
# **Step 2: eight directions.** Each pixel votes for its direction, with weight $g$. If the
# whole vote went to the nearest of the directions $k = 0, \dots, 7$, a tiny rotation could move
# all of it from one to the next. Instead it is shared between the two nearest by the *tent*
# function $\Lambda(d) = \max(1 - |d|, 0)$:
#
# $$ G_k(u, v) = g(u, v) \, \Lambda\big(\omega(u, v) - k\big), $$ (patches-planes)
#
# where the difference is taken round the circle, so that 7.5 is as near to 0 as to 7.
# Neighbouring tents add up to one, so $\sum_k G_k = g$: the whole vote is counted. We call the
# eight images $G_k$ the *orientation planes*.


# %%
def tent(d):
    return np.maximum(1 - np.abs(d), 0)


def planes(image):
    """(height, width, 8): each gradient's length, by direction."""
    g_v, g_u = np.gradient(image)
    omega = np.arctan2(g_v, g_u) * 8 / (2 * np.pi)
    d = (omega[..., None] - np.arange(8) + 4) % 8 - 4
    return np.hypot(g_u, g_v)[..., None] * tent(d)


G = planes(ndimage.gaussian_filter(image, 1.0))

# %% tags=["hide-input"]
frame = np.array([280, 150, 80])
votes = crop(G, frame).transpose(2, 0, 1) / 0.12
panels = [crop(image, frame), 1 - votes.sum(axis=0), *(1 - votes)]
panels = [np.pad(p, 1, constant_values=0.7) for p in panels]  # borders
names = [f"$G_{k}$ {arrow}" for k, arrow in enumerate("→↘↓↙←↖↑↗")]
fig, axes = subplots(2, 5, figsize=(7, 3.3))
places = [*axes[:, 0], *axes[:, 1:].flat]
for ax, p, name in zip(places, panels, ["patch", "length $g$", *names]):
    draw_image(ax, p, name)
show(
    fig,
    """**Steps 1 and 2.** Dark is large. An arrow points from dark to
    light in the patch, so the two sides of a bright line fall in
    opposite planes.""",
    alt="A patch, its gradient's length, and eight orientation planes.",
)

# %% [markdown]
# **Step 3: pool over cells.** A cell is $\ell = s / 4$ pixels wide. Measured in cells from the
# patch's centre, the four columns of cells are centred at $c - 1.5$ for $c = 0, \dots, 3$, and
# likewise the rows. A vote is shared between neighbouring cells by the same tent. It is also
# weighted by a Gaussian window with a standard deviation of two cells, because the rim of a
# patch is what changes most when the frame shifts. Along one axis, a pixel at $d$ cells from
# the centre thus gives cell $c$ the weight
#
# $$ K_c(d) = e^{-d^2 / 8} \, \Lambda\big(d - (c - 1.5)\big), $$ (patches-weight)
#
# and the histogram's entry for row $r$, column $c$ and direction $k$ is
#
# $$
# \begin{aligned}
# h_{rck} = \frac{1}{\ell} \sum_{u, v} {}
# & K_r\Big(\frac{v - v_0}{\ell}\Big) \, K_c\Big(\frac{u - u_0}{\ell}\Big) \\
# & \times G_k(u, v).
# \end{aligned}
# $$ (patches-pool)
#
# The factor $1 / \ell$ makes $h$ independent of the image's resolution: enlarging image and frame
# twofold puts four times the pixels in the sum and halves each gradient, which doubles the sum,
# and it doubles $\ell$ too.
#
# **Step 4: normalise.** A gain $a$ multiplies $h$ by $a$, so we divide by the Euclidean length
# $\lVert h \rVert$. Glare or a hard shadow can still make one edge overwhelm the others, so
# each entry is then capped at 0.2, a value that Lowe found by experiment, and the vector is
# scaled to length one again:
#
# $$
# \tilde h = \min\Big(\frac{h}{\lVert h \rVert},\ 0.2\Big), \quad
# x = \frac{\tilde h}{\lVert \tilde h \rVert}.
# $$ (patches-normalise)


# %%
def K(d):
    """(len(d), 4): the weight of each pixel in each cell."""
    d = d[:, None]
    return np.exp(-(d**2) / 8) * tent(d - (np.arange(4) - 1.5))


def plain_sift(G, frame):
    u0, v0, s = frame
    v, u = (np.arange(n) + 0.5 for n in G.shape[:2])  # pixel centres
    K_r, K_c = K((v - v0) / (s / 4)), K((u - u0) / (s / 4))
    h = np.einsum("vr,uc,vuk->rck", K_r, K_c, G, optimize=True)
    # The factor 1 / l is left out, as the next line would cancel it.
    capped = np.minimum(h.ravel() / np.linalg.norm(h), 0.2)
    return capped / np.linalg.norm(capped)


# %% tags=["hide-input"]
fig, (left, right) = subplots(1, 2, figsize=(7, 3))
d = np.linspace(-2.75, 2.75, 221)
left.plot(d, K(d), d, np.exp(-(d**2) / 8), "k:")
left.set(xlabel="$d$, in cells", ylabel="$K_c(d)$")
draw_image(right, 0.55 + 0.45 * crop(image, frame))
x = plain_sift(G, frame).reshape(4, 4, 8)
for (r, c, k), value in np.ndenumerate(x):
    centre = 20 * complex(c + 0.5, r + 0.5)
    ray = centre + np.r_[0, 45 * value] * np.exp(1j * k * np.pi / 4)
    right.plot(ray.real, ray.imag, color="C0")
right.hlines([20, 40, 60], 0, 80, color="C3", lw=0.6)
right.vlines([20, 40, 60], 0, 80, color="C3", lw=0.6)
show(
    fig,
    """**Steps 3 and 4.** Left: the cells' weights, four overlapping
    tents under the dotted window. They reach half a cell beyond the
    frame. Right: the descriptor, with each cell's eight entries as
    rays. The longest are equal because of the cap.""",
    alt="Four tents, and a patch under 16 stars of rays.",
)

# %% [markdown]
# Lowe's full method also detects its own frames and turns each to its dominant direction. On a
# grid we use the descriptor alone, and leave it upright: in photographs of the world, the
# difference between a horizon and a tree trunk is worth keeping.
#
# ### The library agrees
#
# {ref}`The library's kernel <lib-features>` is faster. It shrinks the image for a large patch,
# until a cell is about `resolution` pixels wide, which bounds the cost and shows all large
# patches in the same detail. It then smooths by a Gaussian with a standard deviation of `blur`
# pixels. With `resolution` too high for any shrinking, it should agree with `plain_sift`, up to
# its approximation of the arctangent.

# %%
from lmvlib.features.sift import sift_descriptors

grid = DenseSIFT(48, sizes=(17, 40, 100), reference=None)
frames = grid.frames((200, 200)) + [150, 100, 0]  # clear of the border
unshrunk = {"resolution": 100, "blur": 1.0}

fast = sift_descriptors(image, frames, **unshrunk, root=False)
slow = np.array([plain_sift(G, frame) for frame in frames])
assert_allclose(fast, slow, atol=0.005)
assert (fast * slow).sum(axis=1).min() > 0.9999

# %% [markdown]
# The option `contrast` does for SIFT what $\epsilon$ does for pixels: a descriptor whose
# $\lVert h \rVert$ is below it fades towards zero. By default it is 0.
#
# ```{admonition} Optional: a check against OpenCV
# :class: dropdown
# To show that our equations are SIFT, the unit tests compare `DenseSIFT` with OpenCV's at the
# same frames, on ten photographs.
#
# **Table.** Bounds that the cosine between the two descriptors of a patch must exceed. It is 1
# for identical ones, and between *different* patches its median must be below 0.7.
#
# | comparison | `resolution` | `blur` | median | worst |
# |---|---|---|---|---|
# | the same smoothing, no shrinking | 24 | 1.52 | 0.9999 | 0.99 |
# | each shrinks the image in its own way | 6 | 1.94 | 0.995 | 0.97 |
# | `DenseSIFT`'s default smoothing | 11 | 0.5 | 0.8 | 0.3 |
#
# So the descriptor is the same, but the smoothing is a real choice. OpenCV blurs by a third of a
# cell. Our half a pixel keeps fine texture that it removes, so the two should not be mixed.
# ```
#
# ## RootSIFT
#
# The next chapter compares descriptors by Euclidean distance, which suits histograms badly. It
# treats a change from 0.20 to 0.25 like one from 0 to 0.05, although the first is a slightly
# stronger edge and the second is an edge where there was none. {cite:t}`arandjelovic2012` scale
# the descriptor to sum to one and take square roots, which stretches the small values and
# compresses the large:
#
# $$ x^{\text{root}}_j = \sqrt{q_j}, \qquad q_j = \frac{x_j}{\sum_{j'} x_{j'}}. $$ (patches-root)
#
# The result has length one, because its squares are the $q_j$. Expanding the square and using
# $\sum_j q_j = \sum_j q'_j = 1$, the squared distance between two such descriptors is
#
# $$
# \begin{aligned}
# &\sum_j \Big(\sqrt{q_j} - \sqrt{q'_j}\Big)^2 \\
# &\quad = 2 - 2 \sum_j \sqrt{q_j q'_j},
# \end{aligned}
# $$ (patches-hellinger)
#
# which is twice the squared *Hellinger distance* between the distributions $q$ and $q'$. Any
# method built on Euclidean distance thus gets a distance made for histograms, with no change to
# the method. RootSIFT is later than both papers, so it is our addition. `DenseSIFT` returns it
# unless given `root=False`.

# %%
root = sift_descriptors(image, frames, **unshrunk, root=True)
q = fast / fast.sum(axis=1, keepdims=True)
assert_allclose(root, np.sqrt(q), atol=1e-5)

# %% [markdown]
# ## What the descriptors ignore
#
# Invariance alone is easy: a constant descriptor has it. A useful descriptor stays close to
# itself when the patch is disturbed, *compared with its distance from other patches*. So we
# play a matching game. Take some 250 patches of 32 pixels from ten of scikit-image's photographs,
# disturb each, and ask how often its descriptor is still nearer to its own original than to any
# other. The folded cell defines `views`, which cuts out all the patches after a given shift,
# rotation, zoom or noise.

# %% tags=["hide-input"]
sites = DenseSIFT(25, sizes=[64], reference=None)
photos = [photograph(name) for name in PHOTOGRAPHS]
# A point is the complex number u + iv, so a rotation is a product.
centres = [sites.frames(p.shape)[:, :2] @ [1, 1j] for p in photos]


def views(shift=0, turn=0, zoom=1, noise=0):
    """A 48 x 48 view of each site, all stacked into one tall image."""
    v, u = np.mgrid[-23.5:24, -23.5:24]
    offset = (u + 1j * v) * np.exp(1j * np.radians(turn)) / zoom + shift
    stack = []
    for photo, centre in zip(photos, centres):
        at = centre[:, None, None] + offset
        where = [at.imag, at.real]
        stack.append(ndimage.map_coordinates(photo, where, order=1))
    stack = np.concatenate(stack).reshape(-1, 48)
    return np.clip(rng.normal(stack, noise), 0, 1)


# %%
import pandas as pd
from scipy.spatial.distance import cdist


def describe(stack):
    frames = [(24, v0, 32) for v0 in range(24, len(stack), 48)]
    return {
        "pixels": pixel_descriptors(stack, frames, damping=0),
        "SIFT": sift_descriptors(stack, frames, **unshrunk, root=False),
        "RootSIFT": sift_descriptors(
            stack, frames, **unshrunk, root=True
        ),
    }


originals = describe(views())


def matched(**change):
    """For each descriptor, the percentage that find their original."""
    found = {}
    for name, X in describe(views(**change)).items():
        nearest = cdist(X, originals[name]).argmin(axis=1)
        found[name] = 100 * np.mean(nearest == np.arange(len(X)))
    return found


changes = {
    "shift": [0, 2, 4, 6, 8, 12],
    "turn": [0, 10, 20, 30, 45, 90],
    "zoom": [1, 1.2, 1.4, 1.7, 2],
    "noise": [0, 0.01, 0.03, 0.06, 0.1],
}
rates = {
    change: pd.DataFrame([matched(**{change: a}) for a in by], by)
    for change, by in changes.items()
}

# %% tags=["hide-input"]
fig, axes = subplots(1, 4, figsize=(7, 2.7), sharey=True)
labels = "shift, pixels", "rotation, degrees", "zoom factor", "noise"
for ax, rate, label in zip(axes, rates.values(), labels):
    rate.plot(ax=ax, style=["o-", "s-", "^-"], ms=4, legend=False)
    ax.set(xlabel=label, ylabel="patches matched, %", ylim=(0, 104))
axes[1].set_xticks([0, 45, 90])
fig.get_layout_engine().set(wspace=0.1)
axes[3].legend(loc="lower left")
show(
    fig,
    """**The matching game.** SIFT outlasts pixels under the three
    movements, and loses to them under noise. A cell is 8 pixels wide.
    The noise is Gaussian, with the given standard deviation on a scale
    where white is 1.""",
    alt="Four plots of the matching rate against a disturbance.",
)

# %% tags=["remove-input"]
at = {"shift": 4, "turn": 20, "zoom": 1.4, "noise": 0.1}
*moved, noisy = (matched(**{k: v}).values() for k, v in at.items())
claim(
    "SIFT outlasts pixels under movement, and not under noise",
    *(pixels < 50 and 75 < sift < root for pixels, sift, root in moved),
    all(np.diff(list(noisy)) < 0),
    max(matched(turn=45).values()) < 10,
)

# %% [markdown]
# After a shift of half a cell, a turn of 20 degrees or a zoom of 1.4, pixels match fewer than
# half of the patches. SIFT matches more than three quarters, and RootSIFT a few more. None
# survives a turn of 45 degrees. Under noise the order is reversed. Averaging grey values cancels
# noise, whereas lengths of gradients only add up, and the root magnifies the small entries that
# noise fills.

# %% tags=["remove-input"]
say(f"""A better match of patches need not mean a much better classifier
of images. On a grid, {{cite:t}}`feifei2005` classify 13 kinds of scene
with {published("fp/accuracy/grid/pixels")}% accuracy from pixels, and
{published("fp/accuracy/grid/sift")}% from SIFT (their Table 1).""")

# %% [markdown]
# {ref}`A later chapter <ch-what-matters>` repeats that comparison on the real scenes. From here
# on, an image is a bag, and one call makes it:

# %%
sift = DenseSIFT()
[bag] = sift.transform([image])
print("sizes", sift.sizes, "give a bag of shape", bag.shape)

# %% [markdown]
# The default number of patches is the one that Larlus and Jurie take from a photograph of a bird
# or a butterfly. They state neither their sizes nor their smoothing, so those defaults are ours,
# chosen by cross-validation on {ref}`those animals' training images <ch-words>`.
#
# ## Summary
#
# - An image becomes a bag of descriptors, taken on a grid at several scales.
# - Undamped, normalised pixels and SIFT are both invariant to gain and offset.
# - SIFT pools the directions of gradients over cells, and so *tolerates* small shifts, turns and
#   zooms. Larger shifts and zooms are left to the grid. Nothing here copes with a large rotation.
# - RootSIFT makes Euclidean distance suit these histograms.
#
# ## Further reading
#
# - {cite:t}`lowe2004`, section 6, defines the descriptor and tests its number of cells.
# - {cite:t}`szeliski2022`, chapter 7, surveys detectors and descriptors.
# - {cite:t}`nowak2006` find that the number of patches matters more than their detector.
#
# ## Exercises
#
# ```{exercise} Distance is correlation (easy)
# :label: patches-correlation
# Let $x$ and $x'$ be the normalised pixels of two patches, with $\epsilon = 0$. Show that
# $\lVert x - x' \rVert^2 = 2 D (1 - \rho)$, where $\rho$ is the correlation coefficient of
# their grey values. Which patch is the farthest from a given one?
# ```
#
# ```{solution-start} patches-correlation
# :class: dropdown
# ```
# The entries of $x$ have mean 0 and variance 1, so $\lVert x \rVert^2 = D$, and by the
# definition of correlation $x \cdot x' = D \rho$. Hence
# $\lVert x - x' \rVert^2 = D + D - 2 D \rho$. The farthest patch has $\rho = -1$: it is the
# photographic negative.

# %%
x, other = pixel_descriptors(image, two, damping=0)
rho = np.corrcoef(x, other)[0, 1]
measured, derived = np.sum((x - other) ** 2), 2 * 121 * (1 - rho)
assert_allclose(measured, derived, 1e-4)
print(f"measured {measured:.0f}, derived {derived:.0f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Negatives and mirrors (medium)
# :label: patches-mirror
# SIFT is invariant neither to taking the negative, $1 - I$, nor to a left-right mirror. Show
# that each merely permutes the 128 entries, and find the two permutations.
# ```
#
# ```{solution-start} patches-mirror
# :class: dropdown
# ```
# The negative reverses every gradient, which adds half a turn: direction $k$ becomes $k + 4$,
# modulo 8. The mirror reverses $g_u$ only, so $k$ becomes $4 - k$, and it also takes column $c$
# to $3 - c$. The tents and the window are symmetric, and step 4 treats all entries alike, so
# nothing else changes.


# %%
def middle(image):
    x = sift_descriptors(image, [(256, 256, 64)], **unshrunk)
    return x.reshape(4, 4, 8)


x, k = middle(image), np.arange(8)
negative, mirror = (k + 4) % 8, (4 - k) % 8
assert_allclose(middle(1 - image), x[..., negative], atol=1e-4)
assert_allclose(middle(image[:, ::-1]), x[:, ::-1, mirror], atol=1e-4)
print("directions in the negative:", negative, "in the mirror:", mirror)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} What the cap does (medium)
# :label: patches-cap
# A patch is a smooth ramp, with the same gradient $(g, 0)$ at every pixel. Which entries of its
# descriptor are not zero? Can an entry of a finished descriptor exceed 0.2?
# ```
#
# ```{solution-start} patches-cap
# :class: dropdown
# ```
# Only the 16 entries with $k = 0$. The cap lowers the largest of them, and the second scaling
# raises them all until their squares sum to one. Sixteen such numbers cannot all be below
# $1/4$, so the answer is yes. The cap does not bound the entries: it makes the large ones
# equal. Here it nearly erases the window.

# %%
ramp = np.tile(np.linspace(0, 1, 512), (512, 1))
x = middle(ramp)
assert x[..., 1:].max() < 1e-3
assert_allclose(x[..., 0], 0.25, atol=0.015)
print(x[..., 0].round(2))

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} A descriptor at every pixel (hard)
# :label: patches-filter
# Evaluating {eq}`patches-pool` directly costs of the order of $s^2$ operations for each frame.
# Show that the descriptors of size $s$ at *all* pixels can be had for the order of $s$
# operations each, and check your method on one frame.
# ```
#
# ```{solution-start} patches-filter
# :class: dropdown
# ```
# The weights depend on the frame only through $u - u_0$ and $v - v_0$, so as a function of
# $(u_0, v_0)$, $h_{rck}$ is the plane $G_k$ under a linear filter. The filter is a product of a
# factor in $v$ and a factor in $u$, so the double sum splits into a pass down the columns and a
# pass along the rows, each with about $1.25 s$ weights. The first pass does not depend on $c$,
# and serves all four. The library's kernel splits the sum in the same way.

# %%
part, s = G[100:200, 230:330], 32
weights = K(np.arange(-20, 21) / (s / 4)).T
down = [ndimage.correlate1d(part, w, axis=0) for w in weights]
h = np.array(
    [[ndimage.correlate1d(d, w, axis=1) for w in weights] for d in down]
)  # (r, c, v0, u0, k)

one = h[:, :, 50, 40].ravel()
capped = np.minimum(one / np.linalg.norm(one), 0.2)
expected = plain_sift(part, (40.5, 50.5, s))
assert_allclose(capped / np.linalg.norm(capped), expected, atol=1e-5)
print(f"{h[0, 0, ..., 0].size:,} descriptors from 4 + 16 passes")

# %% [markdown]
# ```{solution-end}
# ```
