# %% [markdown]
# (ch-bof)=
# # k-means and the bag of features
#
# {ref}`The last chapter <ch-patches>` turned an image into a bag of descriptors. A classifier
# wants something else: one vector of fixed length, whose entries mean the same thing in every
# image. How do we get from one to the other?

# %% tags=["hide-input"]
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from skimage.util import montage
from sklearn.pipeline import make_pipeline

from lmvlib import DenseSIFT, KMeansVocabulary, plot
from lmvlib.datasets import PHOTOGRAPHS, make_tiles, photograph
from lmvlib.features.sift import sift_descriptors
from lmvlib.study import records
from lmvlib.study.bags import crop
from lmvlib.study.claims import claim
from lmvlib.study.page import show, subplots
from lmvlib.study.plots import draw_confusion, draw_curves, draw_image

scenes = records.load("first_topics").iloc[0]
image, means = photograph("camera"), np.divide(scenes.patches, 255)
frames = [
    (u + 8, v + 8, 16) for v, u in 16 * np.argwhere(np.ones((32, 32)))
]
x = sift_descriptors(image, frames, resolution=11, root=True)
w = cdist(x, scenes.centers).argmin(axis=1)
old = np.array([crop(image, frame, 16) for frame in frames])
each = dict(axis=(1, 2), keepdims=True)
new = (means - means.mean(**each)) / means.std(**each)
new = old.mean(**each) + old.std(**each) * new[w]

fig, axes = subplots(1, 3, figsize=(7, 2.7), width_ratios=(3, 3, 2))
draw_image(axes[0], image, "an image")
draw_image(axes[1], montage(new), "written in 64 words")
axes[2].bar(range(64), np.bincount(w, minlength=64), 1)
axes[2].set(xlabel="word", ylabel="count", title="its counts")
show(
    fig,
    """**A photograph in words** that were learnt from other photographs, of
    scenes. Each patch is replaced by the mean patch of its word, with its
    own brightness and contrast put back. A classifier sees only the counts.""",
    alt="A man with a camera, a mosaic of him, and a bar chart.",
    photo=True,
)

# %% [markdown]
# **Group similar descriptors, call each group a *visual word*, and count**, as one counts the
# words of a text {cite:p}`sivic2003,csurka2004`. The set of words is the *vocabulary* (Fei-Fei and
# Perona say *codewords* and *codebook*), and the method is the *bag of features*. It is the first
# stage of one of our papers and the baseline of the other.
#
# ## A problem to try it on
#
# Given a small tile, say which of ten photographs it was cut from. Training tiles come from the
# left halves and test tiles from the right, so the two share no pixel.

# %%
tiles, y = make_tiles(PHOTOGRAPHS, 15, size=96, part="train")
test_tiles, y_test = make_tiles(PHOTOGRAPHS, 15, size=96, part="test")

sift = DenseSIFT(n_patches=147, sizes=(12, 16, 24), reference=None)
bags, test_bags = sift.transform(tiles), sift.transform(test_tiles)
X = np.concatenate(bags)
X.shape  # (training patches, numbers in a descriptor)

# %% tags=["hide-input"]
shown = [t for s in (tiles, test_tiles) for t in s[::15] + s[1::15]]
fig, ax = subplots(figsize=(7, 3))
sheet = montage(shown, fill=1, grid_shape=(4, 10), padding_width=6)
ax.imshow(sheet, vmin=0, vmax=1, extent=(-0.5, 9.5, 3.5, -0.5))
ax.set_xticks(range(10), PHOTOGRAPHS, size=9)
ax.set_yticks(range(4), ["train", "train", "test", "test"], size=9)
ax.tick_params(length=0, labeltop=True, labelbottom=False)
ax.set_frame_on(False)
show(
    fig,
    """**Ten classes.** A texture looks alike in both halves of its
    photograph. The astronaut and the coffee cup do not.""",
    alt="Two training and two test tiles of each of ten photographs.",
    photo=True,
)

# %% [markdown]
# ## The k-means objective
#
# Pool the descriptors of all training images: $x_1, \dots, x_N$, each of $D$ numbers. We want
# $W$ words. Word $w$ is represented by a *centre* $\mu_w$, and patch $i$ is assigned a word
# $w_i$. From then on the patch is known only by its word, as if $x_i$ had been rounded to
# $\mu_{w_i}$; this is called *vector quantisation*. The k-means objective is the total squared
# rounding error, or *distortion*:
#
# $$ J(w, \mu) = \sum_{i=1}^N \lVert x_i - \mu_{w_i} \rVert^2. $$ (bof-objective)
#
# As an argument of $J$, $w$ stands for all the assignments and $\mu$ for all the centres. There
# are $W^N$ ways to assign the patches, and no efficient way is known to find the best. But if
# either the assignments or the centres are held fixed, the best value of the other is easy to
# find.
#
# ## Lloyd's algorithm
#
# **Fix the centres.** Each $w_i$ appears in just one term of {eq}`bof-objective`, so the terms
# can be minimised separately. Each patch takes its nearest centre:
#
# $$ w_i = \arg\min_w \lVert x_i - \mu_w \rVert^2. $$ (bof-assign)
#
# **Fix the assignments.** Now $\mu_w$ appears only in the terms of its own $n_w$ patches. Let
# $\bar x_w$ be their mean, and write $x_i - \mu_w = (x_i - \bar x_w) + (\bar x_w - \mu_w)$.
# When we square and sum, the cross term is $2 (\bar x_w - \mu_w) \cdot \sum (x_i - \bar x_w)$,
# which vanishes because deviations from a mean sum to zero. What remains is
#
# $$
# \begin{aligned}
# &\sum_{i:\, w_i = w} \lVert x_i - \mu_w \rVert^2 \\
# &\quad = \sum_{i:\, w_i = w} \lVert x_i - \bar x_w \rVert^2 \\
# &\qquad + n_w \lVert \bar x_w - \mu_w \rVert^2.
# \end{aligned}
# $$ (bof-split)
#
# The first term does not involve $\mu_w$. The second is never negative, and is zero at
#
# $$ \mu_w = \bar x_w = \frac{1}{n_w} \sum_{i:\, w_i = w} x_i. $$ (bof-update)
#
# The algorithm of {cite:t}`lloyd1982` alternates {eq}`bof-assign` and {eq}`bof-update`; we call
# one round of the two a *step*. The usual start is $W$ of the descriptors, picked at random.


# %%
def lloyd(X, mu, n_iter):
    """Return the centres, and J after each assignment."""
    mu, J = mu.copy(), []
    for _ in range(n_iter):
        squares = cdist(X, mu, "sqeuclidean")
        w = squares.argmin(axis=1)
        J.append(squares.min(axis=1).sum())
        for word in np.unique(w):  # an unused centre stays put
            mu[word] = X[w == word].mean(axis=0)
    return mu, np.array(J)


# %% [markdown]
# **It always stops.** Neither half of a step can raise $J$, since each minimises it over some of
# its arguments. After an update the centres are the means, so $J$ is a function of the
# assignment alone, and as long as $J$ falls no assignment can recur. There are finitely many, so
# $J$ must stop falling. Nothing says that it stops at the *best* assignment, and
# {ref}`an exercise <bof-stuck>` shows how bad the result can be. Here is a run in two dimensions,
# where we can watch.

# %%
rng = np.random.default_rng(1)
means = np.repeat([[-2, -1], [2, -1], [0, 2]], 80, axis=0)
points = rng.normal(means, 0.65)
start = points[[0, 1, 160]]
_, J = lloyd(points, start, 7)
assert np.all(np.diff(J) <= 1e-9)

# %% tags=["hide-input"]
fig, axes = subplots(1, 4, figsize=(7, 2.2))
for ax, n in zip(axes, (0, 1, 6)):
    mu, _ = lloyd(points, start, n)
    colours = [f"C{w}" for w in cdist(points, mu).argmin(axis=1)]
    ax.scatter(*points.T, c=colours, s=6)
    ax.plot(*mu.T, "kX", ms=9, mec="white")
    ax.set(title=f"after step {n}" if n else "the start")
    ax.set(xticks=[], yticks=[], xlabel="dimension 1")
axes[0].set_ylabel("dimension 2")
axes[3].plot(J, "o-", color="black", ms=4)
axes[3].set(xlabel="step", ylabel="distortion $J$", ylim=0)
axes[3].set_xticks([0, 2, 4, 6])
show(
    fig,
    """**Lloyd's algorithm.** Crosses are centres, and a point has the
    colour of the nearest. Two centres start in the same cluster, and
    one is drawn away to the cluster that has none.""",
    alt="Three clusters at three stages, and a falling curve.",
)

# %% [markdown]
# ### The library agrees
#
# From the same start, the library's k-means takes the same steps. On descriptors it works in
# single precision, where a near tie can go the other way, so there we compare the distortion.

# %%
from lmvlib.models.words.kmeans import kmeans


def distortion(X, mu):
    return cdist(X, mu, "sqeuclidean").min(axis=1).sum()


points = rng.permutation(points)  # it starts from the first rows
assert_allclose(kmeans(points, 3, 5), lloyd(points, points[:3], 5)[0])

few = rng.permutation(X)[:2000]
plain, _ = lloyd(few, few[:20], n_iter=10)
assert_allclose(
    distortion(few, kmeans(few, 20, n_iter=10)),
    distortion(few, plain),
    rtol=5e-3,
)

# %% [markdown]
# A step costs $N W D$ multiplications, which is some $6 \times 10^{10}$ for the 450,000
# descriptors and 1,000 words of a real experiment. `KMeansVocabulary` therefore runs its early
# steps, which need only a rough direction, on a small random sample, and enlarges the sample as
# it goes, up to `per_word` descriptors for each word. It also moves a centre that has lost all
# its descriptors.
#
# ## What the words look like
#
# A centre is not a picture. To see a word, average its patches, as in the opening figure, or
# look at those that are nearest to its centre.

# %%
vocabulary = KMeansVocabulary(n_words=64, per_word=200, random_state=0)
vocabulary = vocabulary.fit(bags)

# %% tags=["hide-input"]
frames = sift.frames(tiles[0].shape)
contrast = [crop(tile, f, 12).std() for tile in tiles for f in frames]
[w] = vocabulary.assign([X])
lowest = [
    np.quantile(np.compress(w == k, contrast), 0.2) for k in range(64)
]
fig, ax = subplots(figsize=(7, 4))
model = make_pipeline(sift, vocabulary)
plot.words(model, tiles, np.argsort(lowest)[-6:], ax=ax)
show(
    fig,
    """**Six words of high contrast,** each a row of patches from
    different tiles. Words are edges, bars and textures at some position
    and angle, and are seldom parts of objects.""",
    alt="Six rows of ten similar small patches.",
    photo=True,
)

# %% [markdown]
# ## From words to a histogram
#
# Any descriptor, from a training image or a new one, gets its word from {eq}`bof-assign`. Image
# $m$ is then summarised by the counts $n_{mw}$, the number of its patches that have word $w$.

# %%
counts = vocabulary.transform(bags)  # (images, words)

w = cdist(bags[0], vocabulary.centers_).argmin(axis=1)
plain = np.bincount(w, minlength=counts.shape[1])
assert np.abs(counts[0] - plain).sum() <= 2  # allow for one near tie

# %% tags=["hide-input"]
order = np.argsort(counts[y == 1].sum(0) - counts[y == 0].sum(0))
fig, axes = subplots(4, 2, figsize=(7, 3.8), width_ratios=(1, 8))
for (picture, ax), m in zip(axes, (0, 1, 15, 16)):
    draw_image(picture, tiles[m])
    ax.bar(range(len(order)), counts[m, order], color=f"C{y[m]}")
    ax.set(ylabel="count", xticks=[], xmargin=0.01)
    ax.set_ylim(0, counts[[0, 1, 15, 16]].max())
ax.set_xlabel("the words, from brick's favourites to grass's")
show(
    fig,
    """**Four tiles and their counts.** Two tiles of one texture differ
    pixel by pixel, but draw on the same words.""",
    alt="Two tiles of brick and two of grass, each with a bar chart.",
)

# %% [markdown]
# ### The square-root map
#
# Images may have different numbers of patches, so we divide the counts by their total $n_m$ to
# get proportions $q_{mw} = n_{mw} / n_m$. Proportions still have a flaw as features: the
# frequent words are the noisiest, and they dominate any distance. If each patch took word $w$
# independently with probability $p$, the count would be binomial, and the proportion $q$ would
# have variance $p (1 - p) / n_m \approx p / n_m$. A word that is 100 times as frequent
# fluctuates 10 times as much.
#
# A square root evens this out. While $q$ stays near $p$, we may replace the root by its tangent,
# $\sqrt q \approx \sqrt p + (q - p) / (2 \sqrt p)$. Adding a constant leaves a variance alone, and
# a factor multiplies it by its square, so
#
# $$
# \operatorname{Var} \sqrt{q} \approx \frac{1}{4 p} \cdot \frac{p}{n_m} = \frac{1}{4 n_m},
# $$ (bof-variance)
#
# which no longer depends on $p$. (The tangent {ref}`fails for very rare words <bof-noise>`.) Real
# patches come in bursts, as when a brick wall repeats one word many times, and the root damps
# those too. We therefore describe image $m$ by the vector with entries
#
# $$ f_{mw} = \sqrt{n_{mw} / n_m}. $$ (bof-hellinger)
#
# This is the *Hellinger map*, the same that made {ref}`RootSIFT <ch-patches>` from one patch's
# histogram, now applied to a whole image's. Larlus and Jurie do not say how they normalise their
# counts, so it is our choice.


# %%
def proportions(counts):
    return counts / counts.sum(axis=1, keepdims=True)


def hellinger(counts):
    return np.sqrt(proportions(counts))


# %% [markdown]
# ## A linear classifier
#
# For two classes, labelled $y_m = \pm 1$, a linear classifier gives each word a weight $a_w$
# and predicts the sign of the score $a \cdot f_m + b$. A *support vector machine* (SVM) chooses
# the weights by
#
# $$
# \begin{aligned}
# &\min_{a, b}\ \tfrac12 \lVert a \rVert^2 \\
# &\ + C \sum_m \max\big(0,\ 1 - y_m (a \cdot f_m + b)\big).
# \end{aligned}
# $$ (bof-svm)
#
# The product $y_m (a \cdot f_m + b)$ is positive when image $m$ is classified correctly. The sum
# charges for each image by how far that product falls short of 1, so being barely right costs
# something too. The first term prefers small weights, which keep the score from swinging with the
# noise in $f_m$. The constant $C$ sets the balance. For more than two classes we do as
# {cite:t}`larlus2009` do: train one SVM for each pair of classes, and let them vote (*one
# against one*).
#
# ## The experiment
#
# The method has three stages: descriptors, counts, SVM. We vary the size of the vocabulary, and
# compare proportions with their square roots. The best $C$ depends on the features' scale, so each
# chooses its own by *cross-validation*: train on two thirds of the training tiles, score on the
# other third, and average over the three ways to do so.

# %%
import pandas as pd
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

maps = {"proportions": proportions, "square roots": hellinger}
runs = []
for W in (4, 16, 64, 256):
    for seed in range(3):
        words = KMeansVocabulary(
            W, n_iter=10, per_word=50, random_state=seed
        ).fit(bags)
        train, test = words.transform(bags), words.transform(test_bags)
        for name, f in maps.items():
            svm = GridSearchCV(
                SVC(kernel="linear"), {"C": [1, 10, 100, 1000]}, cv=3
            )
            guess = svm.fit(f(train), y).predict(f(test))
            accuracy = 100 * np.mean(guess == y_test)
            runs.append((W, name, accuracy, guess))

runs = pd.DataFrame(runs, columns=["W", "map", "accuracy", "guess"])
last = runs.query("W == W.max() and map == 'square roots'").guess
confusion = np.mean([confusion_matrix(y_test, g) for g in last], axis=0)

# %% tags=["hide-input"]
fig, (ax, right) = subplots(1, 2, figsize=(7, 3.9), width_ratios=(2, 3))
draw_curves(ax, runs, "W", "map")
ax.axhline(10, color="0.4", ls=":", label="chance")
ax.set(xlabel="words $W$", ylabel="test accuracy, %", ylim=(0, 100))
ax.set_xscale("log", base=4)
ax.xaxis.set_major_formatter("{x:.0f}")
ax.legend(loc="upper left")
draw_confusion(right, confusion, PHOTOGRAPHS)
show(
    fig,
    """**Classifying tiles.** Left: the mean ± one deviation over three
    seeds of k-means. Right: where each class's 15 test tiles go, on
    average, with the most words and square roots.""",
    alt="Accuracy rising with the words, and a confusion matrix.",
)
mean = runs.groupby(["map", "W"]).accuracy.mean()
roots, errors = mean["square roots"], 1 - confusion.diagonal() / 15
claim(
    "the accuracies and errors are as the next paragraph says",
    roots.iloc[-1] > max(60, roots.iloc[0] + 20),
    errors[:3].mean() < 0.1 and errors[3:7].sum() > errors.sum() / 2,
    0 < (roots - mean["proportions"]).mean() < 8,
)

# %% [markdown]
# With 256 words, more than 60% of the test tiles are assigned to the right photograph, where
# guessing gives 10%, and that is over 20 points better than with 4 words. The three textures are
# recognised more than nine times in ten. Most errors are in four photographs (camera, astronaut,
# the cat Chelsea, and coffee), whose two halves show different things. Square roots are on average
# a few points ahead of proportions. That is only a hint, because every run is scored on the same
# 150 overlapping tiles.
#
# With more patches and words, this is the baseline that Larlus and Jurie call KMEANS-BOF. Its
# accuracy also rises with the vocabulary ({ref}`their Table 2 <ch-words>`).
#
# ## What k-means ignores
#
# A probabilistic reading of {eq}`bof-objective` shows what it assumes. Suppose that each patch
# picks one of the $W$ words with equal probability, and then draws its descriptor from a
# Gaussian centred at $\mu_w$, with variance $\sigma^2$ in every direction. Taking the logarithm
# of the product over patches,
#
# $$
# \begin{aligned}
# &\log p(x, w \mid \mu) \\
# &\quad = \sum_i \log \Big( \frac{1}{W} \,
# \frac{e^{-\lVert x_i - \mu_{w_i} \rVert^2 / 2 \sigma^2}}{(2 \pi \sigma^2)^{D/2}} \Big) \\
# &\quad = -\frac{J(w, \mu)}{2 \sigma^2} + \text{constant}.
# \end{aligned}
# $$ (bof-gaussian)
#
# The constant involves neither $w$ nor $\mu$, so minimising $J$ is maximising this probability,
# whatever $\sigma$ is. Thus k-means fits a model in which
#
# 1. **every word is round, and all have the same size**;
# 2. **every word is equally probable, in every image**. The objective does not mention which image
#    a patch came from, let alone that image's class.
#
# Neither is true of our descriptors. The figure of the four tiles shows how differently images
# use the words. And around their centres, descriptors spread more than five times as far in one
# direction as in another. (The eigenvalues of a covariance matrix are the variances along its
# principal axes.)

# %%
w = np.concatenate(vocabulary.assign(bags))
errors = X - vocabulary.centers_[w]
deviations = np.sqrt(np.linalg.eigvalsh(np.cov(errors.T)))
claim("words are far from round", max(deviations) > 5 * min(deviations))

# %% [markdown]
# A wrong assumption can cost us the very distinction that we need.

# %% tags=["hide-input"]
rng = np.random.default_rng(0)
cases = {  # each cluster's mean, deviation and number of points
    "two long clusters": [
        ([0, -0.7], [2.2, 0.18], 200),
        ([0, 0.7], [2.2, 0.18], 200),
    ],
    "background and two rare clusters": [
        ([3, -0.55], 0.16, 40),
        ([3, 0.55], 0.16, 40),
        ([-2.5, 0], 1.1, 500),
    ],
}
fig, axes = subplots(1, 2, figsize=(7, 2.9))
u, v = np.mgrid[-6:6:300j, -4:4:200j]
for ax, (title, case) in zip(axes, cases.items()):
    groups = [rng.normal(mean, sd, (n, 2)) for mean, sd, n in case]
    points, W = np.vstack(groups), len(groups)
    fits = [lloyd(points, rng.choice(points, W), 30) for _ in range(10)]
    mu, J = min(fits, key=lambda fit: fit[1][-1])
    true = sum(len(g) * g.var(axis=0).sum() for g in groups)
    claim("the true grouping has more distortion", J[-1] < 0.9 * true)
    cell = cdist(np.c_[u.flat, v.flat], mu).argmin(1).reshape(u.shape)
    for k, colour in enumerate(["C0", "C1", "0.7"][:W]):
        ax.scatter(*groups[k].T, c=colour, s=5)
        ax.contour(u, v, cell == k, [0.5], colors="k", linewidths=0.8)
    ax.plot(*mu.T, "kX", ms=9, mec="white")
    ax.set(title=title, aspect="equal", xticks=[], yticks=[])
    ax.set(xlabel="dimension 1", ylabel="dimension 2")
    ax.axis([-6, 6, -4, 4])
show(
    fig,
    """**Two failures.** Blue and orange descriptors come from images of
    different classes, and grey ones from both. Crosses and lines are
    the best of ten runs of k-means. Left: the clusters are not round,
    and it cuts across both. Right: they differ in size and frequency,
    and it spends two words on the background and merges the two that
    matter. In both, its distortion is lower than that of the true
    grouping: the fault lies in the objective.""",
    alt="Two scatter plots in which k-means mixes the two classes.",
)

# %% [markdown]
# ## Summary
#
# - Lloyd's algorithm alternates nearest centres and means. It stops, though not always at the best.
# - The square roots of an image's proportions of words suit a linear classifier.
# - **The counts have structure.** Words occur together because they come from the same stuff:
#   foliage, water, brick. {cite:t}`feifei2005` keep the k-means vocabulary and model an image
#   as {ref}`a mixture of such themes <ch-theme-models>`.
# - **The vocabulary is chosen blind.** Once two kinds of patch share a word, no later stage can
#   separate them. {cite:t}`larlus2009` give each word a shape of its own, and learn the words
#   {ref}`together with the model of the images <ch-generative>`.
#
# Both build on one model of word counts, the subject of {ref}`the next chapter <ch-lda>`.
#
# ## Further reading
#
# - {cite:t}`bishop2006` covers k-means in section 9.1, and SVMs in section 7.1.
# - {cite:t}`chatfield2011` compare counts with richer summaries of a bag.
# - {cite:t}`lazebnik2006` put position back, by counting in each cell of a coarse grid.
#
# ## Exercises
#
# ```{exercise} Flat boundaries (easy)
# :label: bof-flat
# Show that the nearest centre to $x$ is the one with the largest
# $x \cdot \mu_w - \lVert \mu_w \rVert^2 / 2$. What does this say about the boundary between two
# words, and about how to compute {eq}`bof-assign` quickly?
# ```
#
# ```{solution-start} bof-flat
# :class: dropdown
# ```
# The squared distance is $\lVert x \rVert^2 - 2 x \cdot \mu_w + \lVert \mu_w \rVert^2$. The
# first term is the same for all words; drop it and divide by $-2$. The score is linear in $x$,
# so two words tie on a hyperplane, and all the scores come from one matrix product.

# %%
x, mu = bags[0].astype(float), vocabulary.centers_.astype(float)
scores = x @ mu.T - (mu**2).sum(axis=1) / 2
assert_array_equal(scores.argmax(axis=1), cdist(x, mu).argmin(axis=1))
print(f"Both rules give the same word to all {len(x)} patches.")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Getting stuck (medium)
# :label: bof-stuck
# Put four points at the corners of a rectangle of width $L > 1$ and height 1, and take $W = 2$.
# Find centres that Lloyd's algorithm never leaves, and whose distortion is $L^2$ times the
# least possible.
# ```
#
# ```{solution-start} bof-stuck
# :class: dropdown
# ```
# Put the centres at the middles of the two long sides. Each corner is nearer to the middle of
# its own side, and each centre is the mean of its two corners, so a step changes
# nothing, and $J = 4 (L/2)^2 = L^2$. The middles of the short sides give $J = 4 (1/2)^2 = 1$.
# Starting from the two left corners leads straight into the trap.

# %%
corners = np.array([[0, 0], [0, 1], [10, 0], [10, 1]], float)
for name, start in (("left", [0, 1]), ("bottom", [0, 2])):
    _, J = lloyd(corners, corners[start], 10)
    print(f"L = 10, from the two {name} corners: J = {J[-1]:.0f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} When does the root even out the noise? (medium)
# :label: bof-noise
# For images of 1,500 independent patches, test {eq}`bof-variance` for words of probability
# 0.0001 to 0.1. Where does it fail, and why?
# ```
#
# ```{solution-start} bof-noise
# :class: dropdown
# ```
# The last column below should be 1. It is close once a word is expected several times in an
# image. For a rarer word the count is often 0, the fluctuations are not small beside the
# mean, and replacing the root by its tangent is not allowed. For a very common word, the
# dropped factor $1 - p$ shows. The exact variance is $E[q] - E[\sqrt q]^2$, where $E[q] = p$ and
# we find $E[\sqrt q]$ by summing over the binomial distribution.

# %%
from scipy.stats import binom

n = 1500
k = np.arange(n + 1)
print("     p   mean count   4 n Var sqrt(q)")
for p in (0.0001, 0.001, 0.01, 0.1):
    variance = p - (binom.pmf(k, n, p) @ np.sqrt(k / n)) ** 2
    print(f"{p:6} {n * p:12.2f} {4 * n * variance:17.2f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} A classifier of patches in disguise (hard)
# :label: bof-patch-scores
# Show that a linear classifier on the *proportions* gives each patch a score that depends only
# on its word, and averages the scores. Deduce that it cannot separate images that hold only
# word 1 or only word 2 from images that hold half of each. Can a linear classifier on the
# square roots?
# ```
#
# ```{solution-start} bof-patch-scores
# :class: dropdown
# ```
# Since $n_{mw}$ counts the patches with $w_i = w$, the score is
#
# $$ \sum_w a_w \frac{n_{mw}}{n_m} + b = \frac{1}{n_m} \sum_i (a_{w_i} + b). $$
#
# The mixed image's score is
# therefore the mean of the two pure images' scores, and if both are negative, so is it. After
# the map, the pure images are $(1, 0)$ and $(0, 1)$, and the mixed one is $(0.71, 0.71)$,
# beyond the line that joins them: $f_1 + f_2 > 1.2$ separates it. The root lets a linear
# classifier reward variety.

# %%
toy, mixed = np.array([[10, 0], [0, 10], [5, 5]]), [0, 0, 1]
for f in (proportions, hellinger):
    svm = SVC(kernel="linear", C=100).fit(f(toy), mixed)
    print(f.__name__, "separate them:", svm.score(f(toy), mixed) == 1)

# %% [markdown]
# ```{solution-end}
# ```
