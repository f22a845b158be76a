# %% [markdown]
# (ch-patches)=
# # Patches and words
#
# ```{admonition} What you will learn
# - How an image becomes a collection of small patches, and how SIFT describes each patch.
# - How k-means groups the patches into visual words, so that an image becomes a histogram.
# - How to classify such histograms, and how to choose a classifier's settings fairly.
# - What k-means assumes, and why one of this book's two papers replaces it.
# ```
#
# Suppose that we want a computer to say whether a photograph shows a coast or a forest, an owl or
# a duck. A classifier needs each photograph as a vector of numbers, and two photographs of the
# same kind of thing should give similar vectors. The list of pixel values will not do. If the
# camera moves a little, every entry of that list changes, and the bird that we care about may fill
# only a tenth of the picture, anywhere within it. The figure shows a better representation.

# %% tags=["hide-input"]
import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage.util import montage

from lmvlib import DenseSIFT, KMeansVocabulary
from lmvlib.datasets import PHOTOGRAPHS, photograph
from lmvlib.features.sift import sift_descriptors
from lmvlib.study import records
from lmvlib.study.bags import crop
from lmvlib.study.claims import claim
from lmvlib.study.page import listing, show, subplots
from lmvlib.study.plots import draw_curves, draw_frames, draw_image
from lmvlib.study.steps import hellinger_svm

scenes = records.load("first_topics").iloc[0]
word_pictures = np.divide(scenes.patches, 255)
image = photograph("camera")
middles = range(8, 512, 16)
frames = [(u, v, 16) for v in middles for u in middles]
described = sift_descriptors(image, frames, resolution=11, root=True)
words = cdist(described, scenes.centers).argmin(axis=1)
mosaic = []
for frame, picture in zip(frames, word_pictures[words]):
    patch = crop(image, frame, 16)
    pattern = (picture - picture.mean()) / picture.std()
    mosaic.append(patch.mean() + patch.std() * pattern)

fig, (top, bottom) = subplots(2, 2, figsize=(4.6, 4.3))
sheet = montage(word_pictures, fill=1, padding_width=2)
draw_image(top[0], image, "an image")
draw_image(top[1], sheet, "64 visual words")
draw_image(bottom[0], montage(mosaic), "the image in words")
bottom[1].bar(range(64), np.bincount(words, minlength=64), width=1)
bottom[1].set(xlabel="word", ylabel="count", title="its histogram")
show(
    fig,
    """**From a photograph to a histogram.** The 64 visual words were learnt
    from photographs of scenes, and each is drawn as the mean of its patches.
    At the lower left, every patch of the image is replaced by its word, with
    the patch's own brightness and contrast restored. A classifier sees only the
    last panel, which counts how often each word occurs.""",
    alt="""A man with a camera, a grid of blurred edges and spots, a mosaic
    of the man made from them, and a bar chart.""",
    photo=True,
)

# %% [markdown]
# We cut the image into small squares, replace each square by the most similar entry in a fixed
# list, and count how often each entry occurs, just as one counts the words of a text. Both of the
# papers that this book studies, {cite:t}`feifei2005` and {cite:t}`larlus2009`, build on this idea.
#
# ## Patches
#
# (def-patch)=
# A **patch** is a small square region of an image. We specify it by its *frame* $(u_0, v_0, s)$,
# which gives the position of its centre and the length of its side. Both papers discard colour,
# so an image is an array of grey values $I(u, v)$ between 0 and 1, where $u$ counts pixels from
# the left edge and $v$ counts them from the top.
#
# (def-descriptor)=
# Each patch is summarised by a vector of $D$ numbers, called its **descriptor**. We then forget
# where the patches were. What remains is an unordered collection of descriptors, which is called
# the image's *bag*.
#
# Forgetting position may seem wasteful, but it brings three benefits. First, an object that moves
# within the picture gives nearly the same bag. Second, an object that is partly hidden loses some
# of its patches but keeps the rest. Third, small patches vary far less than whole images do, so a
# few hundred photographs contain many examples of every common kind of patch. The price is that a
# bag cannot distinguish a face from a face whose parts have been rearranged.
#
# Where should the frames be placed? One answer is to use an *interest-point detector*, which is a
# rule that selects places where something stands out, such as corners and blobs. The other is to
# place the frames on a regular grid, which is called *dense sampling*. Both papers tried
# detectors, and both obtained better results with a grid. A grid yields more patches, and it also
# covers the smooth regions that a detector ignores. These matter, because even an empty sky is
# good evidence about a scene.
#
# An eye may be 10 pixels wide in one photograph and 60 in another, so we take patches of several
# sizes, or *scales*. Fei-Fei and Perona draw a random size at each point of a single grid, whereas
# Larlus and Jurie repeat the whole grid at several sizes.
#
# ## Descriptors
#
# A good descriptor changes when the content of the patch changes, and stays the same when only the
# conditions of the photograph change. We say that it is *invariant* to the changes that it
# ignores. The papers use two descriptors.
#
# ### Normalised pixels
#
# The simplest descriptor is the patch itself. Fei-Fei and Perona shrink each patch to
# $11 \times 11$ grey values, which we list in a vector $p$ of $D = 121$ numbers. A change of
# lighting or exposure turns $p$ into roughly $a p + b$, for some *gain* $a > 0$ and *offset* $b$.
# To remove this effect, we subtract the mean $\bar p$ of the entries and divide by their standard
# deviation $\sigma_p$:
#
# $$ x = \frac{p - \bar p}{\sqrt{\sigma_p^2 + \epsilon^2}}. $$ (patches-pixels)
#
# Suppose for the moment that the constant $\epsilon$ is zero. The mean of $a p + b$ is
# $a \bar p + b$, so the offset cancels in the numerator. Its standard deviation is $a \sigma_p$,
# so the gain cancels in the ratio, and $x$ is invariant to both. However, exact invariance
# stretches a patch of blank sky, whose only variation is noise, to full contrast. A small positive
# $\epsilon$, which we call the *damping*, prevents this. It hardly affects a patch whose
# $\sigma_p$ is much larger than $\epsilon$, but it shrinks the descriptor of a nearly flat patch
# towards zero. Fei-Fei and Perona say only that their pixels are normalised, so this formula is
# our choice.
#
# Pixel descriptors have a weakness that normalisation cannot cure. They are compared position by
# position, so a thin line that moves by its own width no longer resembles itself at all. Since a
# grid falls on an object at an arbitrary position, such small shifts occur all the time.
#
# ### SIFT
#
# (def-sift)=
# The descriptor of the scale-invariant feature transform, or **SIFT** {cite:p}`lowe2004`, is
# designed to tolerate small shifts. It records the directions of the edges in each part of the
# patch, but is deliberately vague about exactly where those edges lie. The patch is divided into
# $4 \times 4$ *cells*, and each cell keeps a histogram over 8 directions, which makes $D = 128$
# numbers. They are computed in four steps.
#
# **Step 1: find the gradients.** We smooth the image slightly, because differences magnify noise.
# We then take the difference between the two neighbours of each pixel, along each axis:
#
# $$
# \begin{aligned}
# g_u &= \tfrac12 \big(I(u + 1, v) - I(u - 1, v)\big), \\
# g_v &= \tfrac12 \big(I(u, v + 1) - I(u, v - 1)\big).
# \end{aligned}
# $$ (patches-gradient)
#
# The gradient $(g_u, g_v)$ points across an edge, from the dark side to the light side. We write
# $g$ for its length and $\omega$ for its angle, measured in eighths of a turn. An offset in the
# grey values cancels in the differences.
#
# **Step 2: sort the gradients into eight directions.** Each pixel casts a vote of weight $g$ for
# its direction. If the whole vote went to the nearest of the directions $k = 0, \dots, 7$, then a
# tiny rotation could move all of it from one direction to the next. We therefore share the vote
# between the two nearest directions, using the *tent function* $\Lambda(d) = \max(1 - |d|, 0)$.
# Direction $k$ receives
#
# $$ G_k(u, v) = g(u, v) \, \Lambda\big(\omega(u, v) - k\big). $$ (patches-planes)
#
# For example, a gradient with $\omega = 2.25$ gives three quarters of its vote to direction 2 and
# one quarter to direction 3. The difference $\omega - k$ is measured around the circle, so that
# direction 7 is a neighbour of direction 0.
#
# **Step 3: add up the votes in each cell.** To tolerate small shifts, we also share each vote
# between neighbouring cells. Let us measure positions from the centre of the patch in units of the
# cell width $\ell = s / 4$, so that the four columns of cells, $c = 0, \dots, 3$, have their
# centres at $c - 1.5$. A pixel at horizontal position $d$ contributes to column $c$ with the
# weight
#
# $$ K_c(d) = e^{-d^2 / 8} \, \Lambda\big(d - (c - 1.5)\big). $$ (patches-weight)
#
# The Gaussian factor reduces the weight of the rim of the patch, which is the part that changes
# most when the frame shifts. The rows $r$ are weighted in the same way, so the total vote for
# direction $k$ in the cell at row $r$ and column $c$ is
#
# $$
# \begin{aligned}
# h_{rck} = \frac{1}{\ell} \sum_{u, v} {}
# & K_r\Big(\frac{v - v_0}{\ell}\Big) \, K_c\Big(\frac{u - u_0}{\ell}\Big) \\
# & \times G_k(u, v).
# \end{aligned}
# $$ (patches-pool)
#
# The factor $1 / \ell$ makes the result independent of the image's resolution. Doubling the width
# and height of the image puts four times as many pixels in the sum and halves each gradient, so
# the sum doubles, and so does $\ell$.
#
# **Step 4: normalise.** A gain $a$ multiplies the whole vector $h$ by $a$, so we remove it by
# dividing by the Euclidean length $\lVert h \rVert$. Glare or a hard shadow can still make one
# edge overwhelm the others. Each entry is therefore capped at 0.2, a value that Lowe found by
# experiment, and the vector is scaled to unit length once more:
#
# $$
# \tilde h = \min\Big(\frac{h}{\lVert h \rVert},\ 0.2\Big), \quad
# x = \frac{\tilde h}{\lVert \tilde h \rVert}.
# $$ (patches-normalise)
#
# The following function carries out the four steps for one frame.


# %%
def tent(d):
    return np.maximum(1 - np.abs(d), 0)


def cell_weights(n_pixels, centre, cell_width):
    """(n_pixels, 4): K_c(d) at the pixel centres along an axis."""
    d = (np.arange(n_pixels)[:, None] + 0.5 - centre) / cell_width
    return np.exp(-(d**2) / 8) * tent(d - (np.arange(4) - 1.5))


def plain_sift(image, u0, v0, s):
    """The descriptor, as (4 rows, 4 columns, 8 directions)."""
    # Step 1. The array is indexed as image[v, u].
    g_v, g_u = np.gradient(ndimage.gaussian_filter(image, 1.0))
    omega = np.arctan2(g_v, g_u) * 8 / (2 * np.pi)
    # Step 2. Around the circle, omega - k lies between -4 and 4.
    difference = (omega[..., None] - np.arange(8) + 4) % 8 - 4
    G = np.hypot(g_u, g_v)[..., None] * tent(difference)
    # Step 3. We omit the factor 1 / l, since step 4 cancels it.
    K_r = cell_weights(image.shape[0], v0, cell_width=s / 4)
    K_c = cell_weights(image.shape[1], u0, cell_width=s / 4)
    h = np.einsum("vr,uc,vuk->rck", K_r, K_c, G, optimize=True)
    # Step 4.
    capped = np.minimum(h / np.linalg.norm(h), 0.2)
    return capped / np.linalg.norm(capped)


# %% tags=["hide-input"]
frame = 280, 150, 80
patch = crop(image, frame, 80)
fig, axes = subplots(1, 3, figsize=(7, 2.5))
draw_image(axes[0], image, "a frame")
draw_frames(axes[0], [frame])
draw_image(axes[1], patch, "its patch")
draw_image(axes[2], 0.6 + 0.4 * patch, "its descriptor")
for (r, c, k), value in np.ndenumerate(plain_sift(image, *frame)):
    ray = np.array([0, 45 * value])
    u = 20 * c + 10 + ray * np.cos(k * np.pi / 4)
    v = 20 * r + 10 + ray * np.sin(k * np.pi / 4)
    axes[2].plot(u, v, color="C0")
axes[2].hlines([20, 40, 60], 0, 80, color="C3", lw=0.6)
axes[2].vlines([20, 40, 60], 0, 80, color="C3", lw=0.6)
show(
    fig,
    """**A SIFT descriptor.** The eight entries of each cell are drawn as
    rays from the cell's centre. A long ray points across a strong edge, from
    dark to light. Moving the edge by a few pixels would change the rays only a
    little.""",
    alt="""A photograph with a square on it, the contents of the square, and
    the same under 16 stars of rays.""",
    photo=True,
)

# %% [markdown]
# Lowe's complete method also detects its own frames, and rotates each one to its dominant
# direction. We use only the descriptor and leave it upright, because the difference between a
# horizon and a tree trunk is worth keeping. Our descriptors therefore do not tolerate large
# rotations.
#
# (def-rootsift)=
# The book's library, `lmvlib`, computes SIFT on a grid of several scales with the class
# `DenseSIFT`. It smooths less than the SIFT of the OpenCV library does, so descriptors from the
# two should not be mixed. By default it adds a refinement published after both papers, called
# **RootSIFT** {cite:p}`arandjelovic2012`, which scales the descriptor to sum to one and then takes
# the square root of each entry. We shall see shortly why square roots suit histograms.
#
# (ch-bof)=
# ## Visual words and the bag of features
#
# (def-vector-quantisation)=
# A bag is not yet something that a classifier can use. Bags differ in size, and the first
# descriptor of one bag has nothing to do with the first descriptor of another. The remedy is to
# choose a fixed list of $W$ representative vectors $\mu_1, \dots, \mu_W$, called *centres*, and to
# replace every descriptor by the index of its nearest centre. This is **vector quantisation**, the
# analogue for vectors of rounding to the nearest whole number.
#
# (def-visual-word)=
# (def-vocabulary)=
# Each of the $W$ resulting groups of similar descriptors is a **visual word**, or simply a word,
# and the list of all the words is the **vocabulary**. Fei-Fei and Perona call them *codewords* and
# the *codebook*. A visual word carries much less meaning than a word of English does. As the
# opening figure shows, it is typically an edge, a bar or a spot at some position and angle.
#
# (def-bag-of-features)=
# We can now describe image $m$ by the counts $n_{mw}$, the number of its patches that have word
# $w$. This histogram has the same length for every image, and each entry has the same meaning in
# every image. It is called the **bag of features** {cite:p}`sivic2003,csurka2004`.
#
# ### Learning the vocabulary with k-means
#
# (def-k-means)=
# The centres should be placed so that quantisation loses as little as possible. Let us pool the
# descriptors $x_1, \dots, x_N$ of all the training images, and write $w_i$ for the word that is
# assigned to patch $i$. The **k-means** method chooses the assignments and the centres to minimise
# the total squared error, or *distortion*,
#
# $$ J = \sum_{i=1}^N \lVert x_i - \mu_{w_i} \rVert^2. $$ (bof-objective)
#
# There are $W^N$ ways to assign the patches, and no efficient method is known for finding the best
# one. The problem becomes easy, however, if we hold either the centres or the assignments fixed.
# With the centres fixed, each $w_i$ appears in only one term of the sum, so we can minimise the
# terms separately by giving each patch its nearest centre:
#
# $$ w_i = \arg\min_w \lVert x_i - \mu_w \rVert^2. $$ (bof-assign)
#
# With the assignments fixed, the centre $\mu_w$ appears only in the terms of the $n_w$ patches
# that have word $w$. Those terms are a quadratic function of $\mu_w$, whose gradient is
# $2 \sum_{i:\, w_i = w} (\mu_w - x_i)$. Setting the gradient to zero shows that the best centre is
# the mean of its descriptors:
#
# $$ \mu_w = \frac{1}{n_w} \sum_{i:\, w_i = w} x_i. $$ (bof-update)
#
# (def-initialisation)=
# The algorithm of {cite:t}`lloyd1982` alternates these two updates. Like every iterative method,
# it needs starting values, and the choice of those values is called its **initialisation**. The
# usual initialisation takes $W$ of the descriptors at random as the first centres.


# %%
def lloyd(X, centres, n_iterations):
    """Improve (W, D) centres for the (N, D) descriptors X."""
    centres = centres.copy()
    for _ in range(n_iterations):
        words = cdist(X, centres).argmin(axis=1)
        for w in np.unique(words):  # an unused centre stays put
            centres[w] = X[words == w].mean(axis=0)
    return centres


def distortion(X, centres):
    return cdist(X, centres, "sqeuclidean").min(axis=1).sum()


# %% [markdown]
# Neither update can increase $J$, because each minimises $J$ over some of its arguments. Since
# there are only finitely many assignments, $J$ must eventually stop falling. The algorithm has
# then reached a *local minimum*, which neither update can improve. That need not be the best
# solution, and a different initialisation may lead to a different one. We shall meet this pattern
# of alternating easy updates, and this dependence on the initialisation, throughout the book.
#
# The library's `KMeansVocabulary` is the same algorithm, run on a random sample of the descriptors
# to save time. It can also discard words that have very few descriptors, as Fei-Fei and Perona do.
#
# ## Classifying histograms
#
# ### Taking square roots
#
# Images may have different numbers of patches, so we divide the counts of image $m$ by their total
# $n_m$. The resulting frequencies still have a flaw, which is that the common words fluctuate the
# most, and so dominate any comparison of two images. To see this, suppose that each patch has a
# certain word with probability $p$, independently of the other patches. The word's count is then
# binomial, and its frequency $q = n_{mw} / n_m$ has variance $p (1 - p) / n_m$, which is about
# $p / n_m$ for small $p$.
#
# A square root evens out this noise. As long as $q$ stays close to $p$, we may replace the square
# root by its tangent, $\sqrt q \approx \sqrt p + (q - p) / (2 \sqrt p)$. Multiplying a random
# variable by a constant multiplies its variance by the square of that constant, so
#
# $$
# \operatorname{Var} \sqrt{q} \approx \frac{1}{4 p} \cdot \frac{p}{n_m} = \frac{1}{4 n_m}.
# $$ (bof-variance)
#
# This variance no longer depends on $p$, so all words are about equally noisy. (The approximation
# fails for words that are so rare that their count is often zero.) We therefore describe image $m$
# by the vector $f_m$ with the entries
#
# $$ f_{mw} = \sqrt{n_{mw} / n_m}. $$ (bof-hellinger)
#
# (def-hellinger-map)=
# This transformation is called the **Hellinger map**, because the Euclidean distance between two
# such vectors is proportional to the Hellinger distance, a standard measure of how much two
# distributions differ. RootSIFT is the same map, applied to the histogram of a single patch.
# Larlus and Jurie do not say how they scale their counts, so the Hellinger map is our choice.
#
# ### The support vector machine
#
# (def-svm)=
# Consider first two classes, and give each training image a label $y_m = +1$ or $y_m = -1$. A
# linear classifier has a weight $a_w$ for each word and a bias $b$, and it predicts the class from
# the sign of $a^\top f_m + b$. The linear **support vector machine** (SVM) chooses $a$ and $b$ to
# minimise
#
# $$
# \begin{aligned}
# &\tfrac12 \lVert a \rVert^2 \\
# &\ + C \sum_m \max\big(0,\ 1 - y_m (a^\top f_m + b)\big).
# \end{aligned}
# $$ (bof-svm)
#
# The product $y_m (a^\top f_m + b)$ is positive when image $m$ is classified correctly. Each term
# of the sum, known as the *hinge loss*, measures how far this product falls short of 1, so an
# image is penalised even when it is classified correctly but only narrowly. The term
# $\tfrac12 \lVert a \rVert^2$ is a *regulariser*: it favours small weights, which make the
# prediction less sensitive to noise in $f_m$. The constant $C$ sets the balance between loss and
# regulariser. When there are more than two classes, we follow Larlus and Jurie in training one SVM
# for each pair of classes and letting them vote.
#
# The book usually classifies histograms with the following scikit-learn pipeline. Its three
# stages divide the counts by their total, take square roots, and apply the SVM.

# %% tags=["remove-input"]
listing(hellinger_svm)

# %% [markdown]
# ### Choosing the settings
#
# (def-hyperparameter)=
# (def-overfitting)=
# Training determines the centres and the weights, but not the number of words $W$, the constant
# $C$ or the sizes of the patches. A setting of this kind, which is fixed before training, is
# called a **hyperparameter**. We cannot choose hyperparameters by the accuracy on the training
# images, because a sufficiently flexible model can fit the accidents of those particular images,
# which will not recur in new ones. This is called **overfitting**.
#
# (def-validation-set)=
# We therefore divide the images into three sets. The model is fitted to the *training set*. The
# hyperparameters are chosen by the accuracy on a separate **validation set**. The *test set* is
# used only at the end, to measure the chosen model. Choosing by the test accuracy would favour
# whichever setting happened to be lucky on the test images, and would overstate the result. When
# images are scarce, *cross-validation* lets each part of the training set take a turn as the
# validation set, and averages the accuracies.
#
# ## An experiment
#
# Let us try the whole method on a problem that runs in seconds. Each image to be classified is a
# small tile, and its class is the photograph, one of ten, from which it was cut. The photographs
# come with scikit-image. Three of them are textures (brick, grass and gravel), and the others show
# subjects such as a cat and a cup of coffee. We cut the training, validation and test tiles from
# different thirds of each photograph, so that the three sets have no pixel in common.

# %%
from sklearn.feature_extraction.image import extract_patches_2d

# With reference=None, the sizes of the patches are in pixels.
sift = DenseSIFT(n_patches=147, sizes=(12, 16, 24), reference=None)


def bags_of_tiles(third):
    """The bags of 15 tiles from one third of each photograph."""
    tiles = []
    for name in PHOTOGRAPHS:
        strip = np.array_split(photograph(name), 3, axis=1)[third]
        tiles.extend(
            extract_patches_2d(
                strip, (96, 96), max_patches=15, random_state=0
            )
        )
    return sift.transform(tiles)


train = bags_of_tiles(third=1)
validation = bags_of_tiles(third=0)
test = bags_of_tiles(third=2)
labels = np.repeat(PHOTOGRAPHS, 15)  # the same in all three sets

# %% [markdown]
# We treat the number of words as the hyperparameter to be chosen. Because k-means depends on its
# random initialisation, we repeat each fit with three seeds of the random number generator.

# %%
import pandas as pd
from sklearn.pipeline import make_pipeline

sets = {"training": train, "validation": validation}
models, rows = {}, []
for n_words in (4, 16, 64, 256):
    for seed in range(3):
        # per_word limits the sample of descriptors for k-means.
        vocabulary = KMeansVocabulary(
            n_words, n_iter=10, per_word=50, random_state=seed
        )
        model = make_pipeline(vocabulary, hellinger_svm())
        models[n_words, seed] = model.fit(train, labels)
        for name, bags in sets.items():
            accuracy = 100 * model.score(bags, labels)
            rows.append((n_words, name, accuracy))

runs = pd.DataFrame(rows, columns=["n_words", "set", "accuracy"])
mean = runs.groupby(["set", "n_words"]).accuracy.mean()
chosen = mean["validation"].idxmax()
test_accuracy = 100 * np.mean(
    [models[chosen, seed].score(test, labels) for seed in range(3)]
)

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(7, 2.5))
draw_curves(ax, runs, "n_words", "set")
ax.axhline(10, color="0.4", ls=":", label="guessing")
ax.set(xlabel="number of words $W$", ylabel="accuracy (%)")
ax.set_xscale("log", base=4)
ax.xaxis.set_major_formatter("{x:.0f}")
ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
show(
    fig,
    """**Choosing the size of the vocabulary.** The curves show the accuracy
    on 150 training tiles and on 150 validation tiles, as the mean and standard
    deviation over three seeds of k-means. The training accuracy greatly
    overstates how well the classifier does on new tiles.""",
    alt="Two curves of accuracy that rise with the number of words.",
)
claim(
    "the accuracies are as the next paragraph says",
    mean["training"][256] > 95,
    mean["validation"][256] < mean["training"][256] - 20,
    chosen >= 64 and test_accuracy > 60,
)

# %% [markdown]
# With 256 words the classifier is right on over 95% of the training tiles, but its validation
# accuracy is more than 20 percentage points lower. It has partly learnt what is peculiar to the
# training tiles, which all come from the middle third of each photograph. Even so, the validation
# set favours a large vocabulary over a small one. With the size that it selects, more than 60% of
# the test tiles are assigned to the right photograph, whereas guessing would achieve 10%.
#
# With more patches and more words, this is the method that Larlus and Jurie call KMEANS-BOF. It is
# the *baseline*, or standard of comparison, against which they measure their own method in
# {ref}`ch-words`.
#
# ## What k-means assumes
#
# The distortion looks like a neutral measure of quality, but it contains assumptions, which we can
# expose by writing it as a probability. Suppose that each patch picks one of the $W$ words with
# equal probability, and then draws its descriptor from a Gaussian distribution with mean $\mu_w$
# and variance $\sigma^2$ in every direction. The log probability of all the words and descriptors
# is then
#
# $$
# \begin{aligned}
# &\sum_i \log \Big( \frac{1}{W} \,
# \frac{e^{-\lVert x_i - \mu_{w_i} \rVert^2 / 2 \sigma^2}}{(2 \pi \sigma^2)^{D/2}} \Big) \\
# &\quad = -\frac{J}{2 \sigma^2} + \text{constant}.
# \end{aligned}
# $$ (bof-gaussian)
#
# The constant involves neither the assignments nor the centres, so minimising $J$ is the same as
# maximising this probability. In other words, k-means fits a model with two assumptions. The first
# is that every word is a spherical cloud of descriptors, and that all the clouds have the same
# radius. The second is that every word is equally probable in every image. Indeed, the distortion
# does not mention which image a patch came from, let alone the class of that image.
#
# (def-pca)=
# The second assumption is false, for if all images used the words alike, we could not have
# classified the tiles by their histograms. To examine the first, we need a way to measure the
# shape of a cloud. The eigenvectors of its covariance matrix are called its *principal axes*, and
# each eigenvalue is the variance of the cloud along the corresponding axis. Finding these axes is
# **principal component analysis** (PCA). Later chapters use PCA to shorten descriptors, by keeping
# only their coordinates along the axes of greatest variance. Here we apply PCA to the differences
# between the training descriptors and their nearest centres. For spherical words all the
# eigenvalues would be about equal, but we find a standard deviation more than five times as large
# along the longest axis as along the shortest. The figure shows what such wrong assumptions can
# cost.

# %% tags=["hide-input"]
X, centres = np.concatenate(train), vocabulary.centers_
errors = X - centres[np.concatenate(vocabulary.assign(train))]
sd = np.sqrt(np.linalg.eigvalsh(np.cov(errors.T)))
claim("the words are far from spherical", sd.max() > 5 * sd.min())

rng = np.random.default_rng(0)
cases = {
    "two elongated clusters": [
        rng.normal([0, -0.7], [2.2, 0.18], size=(200, 2)),
        rng.normal([0, 0.7], [2.2, 0.18], size=(200, 2)),
    ],
    "one common and two rare clusters": [
        rng.normal([3, -0.55], 0.16, size=(40, 2)),
        rng.normal([3, 0.55], 0.16, size=(40, 2)),
        rng.normal([-2.5, 0], 1.1, size=(500, 2)),
    ],
}
fig, axes = subplots(1, 2, figsize=(7, 2.7))
u, v = np.mgrid[-6:6:300j, -4:4:200j]
for ax, (title, groups) in zip(axes, cases.items()):
    X, W = np.vstack(groups), len(groups)
    fits = [lloyd(X, rng.choice(X, W), 30) for _ in range(10)]
    best = fits[np.argmin([distortion(X, fit) for fit in fits])]
    true_J = sum(len(group) * group.var(0).sum() for group in groups)
    claim("k-means beats the true groups", distortion(X, best) < true_J)
    nearest = cdist(np.c_[u.flat, v.flat], best).argmin(axis=1)
    for w, colour in enumerate(["C0", "C1", "0.7"][:W]):
        ax.scatter(*groups[w].T, c=colour, s=5)
        region = nearest.reshape(u.shape) == w
        ax.contour(u, v, region, [0.5], colors="k", linewidths=0.8)
    ax.plot(*best.T, "kX", ms=9, mec="white")
    ax.set(title=title, aspect="equal", xticks=[], yticks=[])
    ax.set(xlabel="dimension 1", ylabel="dimension 2")
    ax.axis([-6, 6, -4, 4])
show(
    fig,
    """**Two failures of k-means,** on invented descriptors. Blue and orange
    points come from images of different classes, and grey points from both.
    Crosses and lines mark the centres and boundaries of the best of ten runs.
    On the left, k-means cuts across both clusters. On the right, it spends two
    words on the common cluster and merges the two that distinguish the
    classes.""",
    alt="Two scatter plots in which k-means mixes the two classes.",
)

# %% [markdown]
# In both cases the solution of k-means has a lower distortion than the true grouping has, so a
# better optimiser would not help. The fault lies in the objective. Moreover, once two kinds of
# patch share a word, no later stage can separate them. This is the starting point of Larlus and
# Jurie, who give each word a shape of its own, and let the images and their classes influence
# where the words are placed. Fei-Fei and Perona keep the k-means vocabulary, and concentrate on
# modelling the histograms. Both papers build on the model of word counts that is the subject of
# {ref}`the next chapter <ch-lda>`.
#
# ## Summary
#
# - An image is represented by a bag of descriptors, taken from patches on a grid at several
#   scales. Normalised pixels and SIFT both discount the lighting, and SIFT also tolerates small
#   shifts.
# - Vector quantisation turns each descriptor into a visual word, and the bag into a histogram.
# - The usual vocabulary comes from k-means, which assumes spherical words of equal size and takes
#   no account of the images or their classes.
# - We classify a histogram by a linear SVM on the square roots of its frequencies. Hyperparameters
#   are chosen on a validation set, and never on the test set.
#
# ## Further reading
#
# - {cite:t}`bishop2006` covers overfitting and validation in sections 1.1 and 1.3, SVMs in section
#   7.1, k-means in section 9.1, and PCA in section 12.1. {cite:t}`murphy2012` treats k-means and
#   vector quantisation in section 11.4, and SVMs in section 14.5.
# - {cite:t}`lowe2004` defines the SIFT descriptor in his section 6, and chapter 7 of
#   {cite:t}`szeliski2022` surveys detectors and descriptors.
# - {cite:t}`nowak2006` find that the number of patches matters more than how they are placed.
#
# ## Exercises
#
# ```{exercise} Distance and correlation (easy)
# :label: patches-correlation
# Let $x$ and $x'$ be the normalised pixels {eq}`patches-pixels` of two patches, with
# $\epsilon = 0$. Show that $\lVert x - x' \rVert^2 = 2 D (1 - \rho)$, where $\rho$ is the
# correlation coefficient of their grey values. Which patch is the farthest from a given one?
# ```
#
# ```{solution-start} patches-correlation
# :class: dropdown
# ```
# The entries of $x$ have mean 0 and variance 1, so $\lVert x \rVert^2 = D$, and the same holds for
# $x'$. By the definition of correlation, $x^\top x' = D \rho$. Expanding the square therefore
# gives $D + D - 2 D \rho$. The distance is greatest when $\rho = -1$, which means that the second
# patch is the photographic negative of the first.

# %%
p = crop(image, (286, 150, 44), side=11)
negative = 1 - p
x = (p - p.mean()) / p.std()
x_negative = (negative - negative.mean()) / negative.std()
print(f"squared distance / D = {np.mean((x - x_negative) ** 2):.1f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} A poor local minimum (medium)
# :label: bof-stuck
# Place four points at the corners of a rectangle of width $L > 1$ and height 1, and take $W = 2$.
# Find centres that Lloyd's algorithm never moves, although their distortion is $L^2$ times the
# least possible. Which initialisation leads to them?
# ```
#
# ```{solution-start} bof-stuck
# :class: dropdown
# ```
# Put the centres at the midpoints of the two long sides. Each corner is nearest to the midpoint of
# its own side, and each centre is the mean of its two corners, so neither update changes anything.
# The distortion is $4 (L/2)^2 = L^2$, whereas the midpoints of the short sides give
# $4 (1/2)^2 = 1$. Initialising with the two ends of a short side leads to the poor solution.

# %%
corners = np.array([[0.0, 0.0], [0.0, 1.0], [10.0, 0.0], [10.0, 1.0]])
for side, ends in {"short": [0, 1], "long": [0, 2]}.items():
    centres = lloyd(corners, corners[ends], n_iterations=10)
    J = distortion(corners, centres)
    print(f"L = 10, from a {side} side: J = {J:.0f}")

# %% [markdown]
# ```{solution-end}
# ```
