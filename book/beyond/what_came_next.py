# %% [markdown]
# (ch-next)=
# # Twenty years on
#
# ```{admonition} What you will learn
# - How a Fisher vector keeps more of an image than its word counts do.
# - How a spatial pyramid restores the layout that a bag of features discards.
# - What is left of the two papers' ideas when a neural network describes the patches.
# ```

# %% tags=["hide-input"]
import numpy as np
from scipy.special import softmax

from lmvlib.study import records
from lmvlib.study.claims import claim
from lmvlib.study.map_plots import map_grid
from lmvlib.study.metrics import judge, paired_bootstrap
from lmvlib.study.page import interval, say, show, subplots
from lmvlib.study.plots import draw_gaussian
from lmvlib.study.segment_steps import TUNED, percentages
from lmvlib.study.steps import KMEANS, LEARNT
from lmvlib.study.tables import listed, pick

masked = pick(records.load("segment_masks"), name="bikes", model=TUNED)
dino = records.load("learnt_segment")
dino["method"] = [
    variant.get("method", "regression")
    for [(_, variant)] in dino.variants
]
on_tokens = pick(dino, method="multi-document", given="masks")
examples = {"SIFT": masked.iloc[0], "DINOv2": on_tokens.iloc[0]}
maps = {
    name: [np.divide(p, 100) for p in run.maps[0]]
    for name, run in examples.items()
}
FOLDER = "voc2005/VOC2005_1/PNGImages/TUGraz_bike/"
show(
    map_grid(
        maps, files=[FOLDER + f for f in examples["DINOv2"].files]
    ),
    """**One model, two kinds of descriptor.** The multi-document model
    looks for the bicycle in four test photographs, with the SIFT
    descriptors of 2004 and with those of a neural network of 2024.""",
    alt="Two rows of four probability maps. The top row is patchy.",
    photo=True,
)

# %% [markdown]
# Both papers describe an image by counting the words of its SIFT descriptors. Each part of that
# recipe soon had a rival. Fisher vectors replaced the counts, spatial pyramids put back the
# positions, and in the end neural networks replaced SIFT. This chapter explains the three, and asks
# whether *learnt words*, by which we mean the vocabulary of Larlus and Jurie, are still worth
# having. **With SIFT, their counts remain an excellent short description of a bird or a butterfly.
# With a network's descriptors every method that we compare improves, and the topic models have
# little or no advantage over simple baselines.**
#
# ## The Fisher vector
#
# A word count records that a patch was assigned to some word, and forgets where in that word's
# region the descriptor lay. Larlus and Jurie reduce the loss by learning better words.
# {cite:t}`perronnin2010` keep a simpler vocabulary, and record more about the patches of each word.
#
# That vocabulary is a {ref}`Gaussian mixture <def-gaussian-mixture>` with diagonal covariances and
# no topics, fitted by {ref}`EM <def-em>`. Word $w$ has a weight $p_w$, a mean $\mu_w$, a vector of
# standard deviations $\sigma_w$, and the density $\mathcal N_w$. The $n$ descriptors of one image
# then have the mean log likelihood
#
# $$
# \mathcal L = \frac1n \sum_i \log \sum_w p_w\, \mathcal N_w(x_i).
# $$ (next-likelihood)
#
# (def-fisher-vector)=
# Now ask how the words would have to change in order to fit this particular image better. The
# answer is the gradient of $\mathcal L$ with respect to their parameters. It has the same number of
# entries for every image, and it is near zero for a typical image, so it describes just what is
# unusual about this one. Suitably scaled, this gradient is the image's **Fisher vector**.
#
# To find it, let $\lambda$ be any parameter of word $w$'s Gaussian. It occurs in only one term of
# the inner sum. The derivative of a logarithm is the derivative of its argument divided by that
# argument, and by the same rule
# $\partial \mathcal N_w = \mathcal N_w\, \partial \log \mathcal N_w$. Therefore
#
# $$
# \begin{aligned}
# \frac{\partial \mathcal L}{\partial \lambda}
# &= \frac1n \sum_i \gamma_{iw}\,
# \frac{\partial \log \mathcal N_w(x_i)}{\partial \lambda}, \\
# \gamma_{iw} &= \frac{p_w\, \mathcal N_w(x_i)}{\sum_v p_v\, \mathcal N_v(x_i)}.
# \end{aligned}
# $$ (next-gradient)
#
# The weight $\gamma_{iw}$ is the {ref}`responsibility <def-responsibility>` of word $w$ for patch
# $i$. A diagonal Gaussian is a product over the dimensions, so we can treat one dimension at a
# time. Write $u_{iw} = (x_i - \mu_w) / \sigma_w$ for the standardised offset of the patch from the
# word. Then $\log \mathcal N_w = -u_{iw}^2 / 2 - \log \sigma_w$ plus a constant, which gives
#
# $$
# \begin{aligned}
# \partial \log \mathcal N_w / \partial \mu_w &= u_{iw} / \sigma_w, \\
# \partial \log \mathcal N_w / \partial \sigma_w &= (u_{iw}^2 - 1) / \sigma_w.
# \end{aligned}
# $$
#
# Because of the factor $1 / \sigma_w$, a narrow word would outweigh all the others. We therefore
# put the entries on a common scale. Imagine drawing one patch from the mixture itself, so that its
# gradient is random, and divide each entry by the standard deviation that it would then have. The
# corresponding variance is called the *Fisher information*, hence the vector's name. This variance
# is easy to find if we suppose that the words hardly overlap. Then $\gamma_{iw}$ is 1 for a share
# $p_w$ of the patches and 0 for the rest, and within that share $u$ is a standard normal variable.
# Since $\operatorname{Var} u = 1$ and $\operatorname{Var}(u^2 - 1) = 2$, the gradients for $\mu_w$
# and $\sigma_w$ have the variances $p_w / \sigma_w^2$ and $2 p_w / \sigma_w^2$. Dividing by their
# square roots cancels the factor $1 / \sigma_w$:
#
# $$
# \begin{aligned}
# g^\mu_w &= \frac{1}{n \sqrt{p_w}} \sum_i \gamma_{iw}\, u_{iw}, \\
# g^\sigma_w &= \frac{1}{n \sqrt{2 p_w}} \sum_i \gamma_{iw}\, (u_{iw}^2 - 1).
# \end{aligned}
# $$ (next-fisher)
#
# The first of these says in which direction the word's patches are shifted, and the second whether
# they are more spread out than usual. With $W$ words in $D$ dimensions that makes $2WD$ numbers,
# where counting gives only $W$.


# %%
def fisher_gradients(x, p, mu, sigma):
    """Two (W, D) gradients, for the (n, D) descriptors of an image."""
    u = (x[:, None] - mu) / sigma  # (n, W, D)
    log_density = np.sum(-(u**2) / 2 - np.log(sigma), axis=2)
    gamma = softmax(np.log(p) + log_density, axis=1)[:, :, None]
    root_p = np.sqrt(p)[:, None]
    g_mu = np.mean(gamma * u, axis=0) / root_p
    g_sigma = np.mean(gamma * (u**2 - 1), axis=0) / (2**0.5 * root_p)
    return g_mu, g_sigma


# %% tags=["hide-input"]
rng = np.random.default_rng(0)
p, mu = np.array([0.5, 0.5]), np.array([[-2.6, 0], [2.6, 0]])
noise = 0.5 * rng.normal(size=(2, 40, 2))
shifts = np.array([[[0, 1.2]], [[0.9, -0.9]]])
fig, axes = subplots(1, 2, figsize=(7, 2.2), sharey=True)
for ax, sign, name in zip(axes, (1, -1), ("one image", "another")):
    x = np.vstack(mu[:, None] + sign * shifts + noise)
    g_mu, _ = fisher_gradients(x, p, mu, np.ones((2, 2)))
    ax.plot(*x.T, ".", ms=4, color="C5")
    for centre, step in zip(mu, g_mu / np.sqrt(0.5)):
        draw_gaussian(ax, centre, np.eye(2), color="0.4")
        ax.arrow(*centre, *step, width=0.07, color="C3", zorder=3)
    ax.set(title=name, xlabel="$x_1$", aspect="equal")
axes[0].set_ylabel("$x_2$")
show(
    fig,
    r"""**The same counts, but opposite gradients.** Both images have 40
    patches in each of two words, which are drawn as circles, so a bag of
    features cannot tell them apart. The arrows point along $g^\mu_w$.""",
    alt="Two clouds of points in two circles, shifted opposite ways.",
)

# %% [markdown]
# Two practical steps complete the method, which the library offers as `FisherVectors`. Beforehand,
# the descriptors are decorrelated by {ref}`PCA <def-pca>`, so that diagonal covariances fit them
# better. Afterwards, each entry is replaced by its square root, keeping its sign, and the vector is
# scaled to unit length. The square root stops a repeated texture from dominating, just as it
# discounted the bursts of one word in {ref}`ch-what-matters`.
#
# ## The spatial pyramid
#
# (def-spatial-pyramid)=
# A bag of features also forgets where in the image each patch lay, although sky is mostly above and
# road mostly below. The **spatial pyramid** of {cite:t}`lazebnik2006` cuts the image into a grid of
# $2^l \times 2^l$ cells, at each level $l$ from 0 to $L$, and counts the words in every cell. Level
# 0 is the ordinary bag. Let $h^l$ hold the counts of level $l$, divided by the number of patches.
#
# How much should each level weigh? Suppose that we compare two images by pairing off patches that
# have the same word and lie in the same cell. If one image has three such patches and the other has
# five, we can make three pairs. Write $h'^l$ for the second image's counts. If the images have
# equally many patches, the share of patches that can be paired at level $l$ is
#
# $$ I_l = \sum_{\text{cells}} \sum_{\text{words}} \min(h^l, h'^l). $$
#
# Two patches that share a small cell also share the larger cell around it, so $I_l$ includes all
# the pairs of $I_{l+1}$. The pairs that are first found at level $l$ make up the difference,
# $I_l - I_{l+1}$. Their cells are $2^{L-l}$ times as wide as the finest, so their positions agree
# less well, and we divide their weight by that factor. Adding over the levels, and then collecting
# the terms in each $I_l$, gives a measure of similarity that is called the *pyramid match kernel*:
#
# $$
# \begin{aligned}
# k &= I_L + \sum_{l=0}^{L-1} \frac{I_l - I_{l+1}}{2^{L-l}} \\
# &= \frac{I_0}{2^L} + \sum_{l=1}^{L} \frac{I_l}{2^{L-l+1}}.
# \end{aligned}
# $$ (next-pyramid)
#
# A positive weight can be moved inside a minimum. So we can multiply each level's counts by their
# weight and join them into one long vector, and $k$ is then the sum of the entrywise minima of two
# such vectors. With $L = 2$ the weights are $\frac14$, $\frac14$ and $\frac12$, and the
# $1 + 4 + 16$ cells give $21 W$ numbers.


# %%
def pyramid(words, x, y, W, L):
    """The weighted counts, for patches at x and y from 0 to 1."""
    points = np.column_stack([y, x, words])
    limits = [(0, 1), (0, 1), (0, W)]
    parts = []
    for level in range(L + 1):
        h, _ = np.histogramdd(points, (2**level, 2**level, W), limits)
        weight = 1 / 2**L if level == 0 else 1 / 2 ** (L - level + 1)
        parts.append(weight * h.ravel() / len(words))
    return np.concatenate(parts)


# %% [markdown]
# The library's `SpatialPyramid` makes this vector. In the comparison below we take its square roots
# and use a linear SVM, as for all other counts in this book. A linear SVM compares two vectors by
# their inner product, so this replaces each $\min(h, h')$ by $\sqrt{h h'}$, which also rewards what
# two images share, and is quicker to compute.
#
# (next-table)=
# ## Learnt words against their rivals
#
# We compare the methods on Birds, on Butterflies, and on the 15 scenes of {cite:t}`lazebnik2006`,
# which are the 13 of {ref}`ch-scenes` and two more. On each set all methods get the same grey SIFT
# descriptors and the same kind of SVM. The settings differ a little from those of the earlier
# chapters, so compare numbers only within this table. {ref}`An appendix <app-later>` has the code,
# the tuning and the results with colour descriptors.

# %% tags=["hide-input"]
runs = records.load("next_accuracy")
runs = runs[["color" not in features for features in runs.features]]
SETS = {
    "Birds": "birds",
    "Butterflies": "butterflies",
    "15 scenes": "scenes_more",
}
is_long = (runs.method == "Fisher vector") & (runs.dimension > 512)
ROWS = {
    "k-means words": pick(runs, method="k-means"),
    "learnt words": pick(runs, method="the paper's model"),
    "short Fisher vector": pick(runs[~is_long], method="Fisher vector"),
    "long Fisher vector": runs[is_long],
    "pyramid of k-means words": pick(runs, method="pyramid"),
}
rows, hits = [], {}
for name, of_method in ROWS.items():
    lengths = sorted(set(of_method.dimension))
    rows.append([name, " or ".join(f"{n:,}" for n in lengths)])
    for title, data in SETS.items():
        own = pick(of_method, data=data)
        rows[-1].append(own.accuracy)
        hits[name, title] = [
            [100 * int(r) for r in s] for s in own.right
        ]
listed(
    ["method", "numbers per image", *SETS],
    rows,
    caption="""Test accuracy (%) on one split, as the mean ± standard
    deviation over three seeds. The short Fisher vector has 8 words in 32
    dimensions. The long one has 64 dimensions, with 256 words for the animals
    and 128 for the scenes. The other methods have 512 words.""",
)


def gains(method, baseline):
    """On each set, the gain in accuracy and its bootstrap interval."""
    return [
        paired_bootstrap(hits[method, title], hits[baseline, title])
        for title in SETS
    ]


short = gains("learnt words", "short Fisher vector")
long = gains("learnt words", "long Fisher vector")
layout = gains("pyramid of k-means words", "k-means words")
claim(
    "the methods compare as the two paragraphs below say",
    [judge(*gain) for gain in short] == ["holds", "holds", "fails"],
    [judge(*gain) for gain in long]
    == ["fails", "inconclusive", "fails"],
    layout[2][0] > max(layout[0][0], layout[1][0]),
)
say(f"""**On the animals, learnt words are the best short description.**
They are far ahead of a Fisher vector of the same length. One that is 64
times as long beats them on Birds, and is level with them on Butterflies.
Their accuracy minus that of the long vector is {interval(*long[0])} and
{interval(*long[1])} points, with 95% bootstrap intervals over the test
images.""")
say(f"""**On the scenes, Fisher vectors win by far.** Even the short one
beats learnt words by {-short[2][0]:.1f} points, and the long one by
{-long[2][0]:.1f}, without using any labels to learn its words. The
pyramid also helps most here, as we would expect of classes that have a
typical layout. It adds {layout[2][0]:.1f} points to k-means words on the
scenes, against {layout[0][0]:.1f} and {layout[1][0]:.1f} on the
animals.""")

# %% [markdown]
# (next-dino)=
# ## Descriptors from a neural network
#
# (def-token)=
# SIFT was designed by hand. Today the descriptors would be learnt, by a network such as DINOv2
# {cite:p}`oquab2024`. It cuts an image into cells of 14 × 14 pixels, and represents each cell by a
# vector that is called a **token**. The tokens pass through a series of layers, each of which
# updates every token with a weighted average of information from all the others. (A network of this
# kind is a *vision transformer*.) In the smallest DINOv2, which we use, a token has 384 numbers.
#
# (def-self-supervised-learning)=
# The network was trained on 142 million images by **self-supervised learning**, in which the
# training signal comes from the images themselves and no labels are needed. Its main task was to
# give similar descriptions to different crops of the same image. To succeed, it has to describe
# what is in a picture, and to ignore accidents of framing and lighting.
#
# Our models only ever see bags of vectors, so the tokens can replace SIFT descriptors with no other
# change. There is one important difference. A SIFT descriptor depends on its own patch alone,
# whereas a token depends on the whole image, so it can mean "part of a bicycle" where SIFT can only
# say "a slanted edge". The context that the overlapping documents were meant to supply is already
# in the descriptor.
#
# ```{warning}
# The comparison with SIFT is not a fair race. DINOv2's training images came largely from the web,
# as Birds did, so it may have seen these very photographs. It also sees the photographs in colour.
# The comparisons between methods on the same tokens are fair.
# ```
#
# We first repeat the classification of Birds. The usual baseline for a network needs no vocabulary
# at all: it averages an image's tokens, and gives that one vector to a linear classifier.
# {ref}`An appendix <ch-learnt>` has the code and the tuning of this experiment and the next.

# %% tags=["hide-input"]
sift = pick(records.load("words_accuracy"), data="birds", n_words=1000)
classified = records.load("learnt_classify")
right = {
    method: np.vstack(pick(classified, method=method).right)
    for method in ("mean token", KMEANS, LEARNT)
}
rows = [["no words: the mean token", "", right["mean token"].mean()]]
for name, method in ("k-means words", KMEANS), ("learnt words", LEARNT):
    with_sift = pick(sift, method=method).accuracy
    rows.append([name, with_sift, right[method].mean(axis=1)])
listed(
    ["method", "SIFT", "DINOv2"],
    rows,
    caption="""Test accuracy (%) on Birds, as the mean ± standard deviation
    over seeds. The SIFT results are those of {ref}`ch-words`, with 1,000
    words and five seeds. DINOv2 has 600 words and three seeds.""",
)
learning = paired_bootstrap(right[LEARNT], right[KMEANS])
counting = paired_bootstrap(right[KMEANS], right["mean token"])
claim("learnt words gain nothing", learning[0] < 0 < counting[1])
say(f"""**With tokens, learnt words no longer beat k-means words.** Their
accuracy minus that of k-means words is {interval(*learning)} points,
with a 95% bootstrap interval over the test images. So few errors are
left that Birds can hardly rank the methods any more. Counting k-means
words is still slightly better than averaging the tokens, by
{interval(*counting)} points, perhaps because a mean is easily swamped by
the background.""")

# %% [markdown]
# We then repeat the segmentation of the bicycles. The new baseline is a logistic regression that
# classifies each token as figure or ground, with neither words nor topics.

# %% tags=["hide-input"]
boxed = records.load("segment_supervision")
boxed = pick(boxed, model=TUNED, shares=[0, 1])
ROWS = {
    "DINOv2, multi-document": "multi-document",
    "DINOv2, patch-based": "patch",
    "DINOv2, logistic regression": "regression",
}
cells = {"SIFT, multi-document": []} | {name: [] for name in ROWS}
for key in "mean", "overlap":
    for given, with_sift in ("masks", masked), ("boxes", boxed):
        cells["SIFT, multi-document"] += [percentages(with_sift, key)]
        for name, method in ROWS.items():
            runs = pick(dino, method=method, given=given)
            cells[name] += [runs[key].str[0]]
heads = ["TPR, masks", "TPR, boxes", "IoU, masks", "IoU, boxes"]
listed(
    ["method", *heads],
    [[name, *row] for name, row in cells.items()],
    caption="""The true-positive rate at equal error (TPR) and the IoU at a
    threshold of one half, both in percent, on the test bicycles after
    training with masks or with boxes. Cells give the mean ± standard
    deviation over three seeds. The regression has no randomness.""",
)
with_sift, documents, single, regression = np.array(
    [[cell.mean() for cell in row] for row in cells.values()]
)
claim(
    "tokens help greatly, and the methods compare as the text says",
    min(documents[[1, 3]] - with_sift[[0, 2]]) > 0,
    all(documents[:2] < single[:2] + 0.1),
    all(regression[[0, 2]] > np.maximum(single, documents)[[0, 2]]),
    np.ptp([documents[1], single[1], regression[1]]) < 0.5,
    0.5 < documents[3] - regression[3] < 1.5,
    documents[3] > single[3],
)

# %% [markdown]
# **The descriptors matter far more than the model.** The multi-document model does better with
# tokens and boxes than with SIFT and masks. With masks, the logistic regression is the best method
# by both measures. With boxes, all three are within half a point in the true-positive rate, which
# is the measure that we tuned them for, and the multi-document model leads the regression by about
# a point of IoU. In neither case do the overlapping documents raise the true-positive rate of
# single patches. With boxes they do have the higher IoU, but validation gave the two methods very
# different numbers of words, so the documents may not be the cause.
#
# ## Looking back at the two models
#
# Both papers add one layer to LDA, at opposite ends. Fei-Fei and Perona add a category above the
# topic proportions, and fit their model by variational inference, whose bound on an image's
# probability is just what they need to compare categories. Larlus and Jurie add a descriptor below
# the word, and fit theirs by Gibbs sampling, which offers no such bound but is easy to extend with
# further latent variables. In our experiments with both, the descriptors, and the way in which they
# were divided into words, usually mattered more than the topics did. Topics were most useful for
# dividing an image into parts that we can inspect, and for learning from few labels. Choices that
# neither paper states often moved a result by more than the effect under test, which is the reason
# to tune a baseline as carefully as a new model.
#
# ## Summary
#
# - A Fisher vector is the scaled gradient of an image's log likelihood under a Gaussian mixture. It
#   records how the patches differ from each word, and is our best method for scenes.
# - A spatial pyramid counts words in ever finer cells. It helps most when classes have a layout.
# - With SIFT, learnt words help, and overlapping documents help only with very small patches or
#   poor words. With a network's tokens, try k-means words or a linear classifier first.
#
# ## Further reading
#
# - {cite:t}`sanchez2013` give the theory and practice of the Fisher vector in full.
# - {cite:t}`chatfield2011` compare ways of encoding patches on equal terms.
# - {cite:t}`caron2021` introduce DINOv2's way of training, and show outlines of objects emerging in
#   a network that has seen no labels.
#
# ## Exercises
#
# ```{exercise} Upside down (easy)
# :label: next-turned
# An image has word 0 throughout its top half and word 1 throughout its bottom half. A second image
# is the reverse. What is their pyramid match kernel, for $L$ from 0 to 3?
# ```
#
# ```{solution-start} next-turned
# :class: dropdown
# ```
# As bags they are identical, so $I_0 = 1$. At every finer level no cell has a word in common, so
# $I_l = 0$, and {eq}`next-pyramid` gives $2^{-L}$. A pyramid therefore makes images of one class
# look less alike whenever the class has no fixed layout.

# %%
y, x = (np.indices((8, 8)).reshape(2, -1) + 0.5) / 8
for L in range(4):
    first = pyramid(y > 0.5, x, y, W=2, L=L)
    second = pyramid(y < 0.5, x, y, W=2, L=L)
    print(f"L = {L}: k = {np.minimum(first, second).sum():.3f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Where did the counts go? (hard)
# :label: next-weights
# We left out the gradient with respect to the weights. Write $p_w = e^{a_w} / \sum_v e^{a_v}$, so
# that they always sum to one, and find $\partial \mathcal L / \partial a_w$. How is it related to
# the bag of features?
# ```
#
# ```{solution-start} next-weights
# :class: dropdown
# ```
# A patch's log likelihood is $\log \sum_v e^{a_v} \mathcal N_v(x_i) - \log \sum_v e^{a_v}$. The
# derivative of the first term is $\gamma_{iw}$, and that of the second is $p_w$, so
#
# $$ \frac{\partial \mathcal L}{\partial a_w} = \frac1n \sum_i \gamma_{iw} - p_w. $$
#
# This is the word's share of the image, counted softly, minus its usual share. The bag of features
# is thus the part of the gradient that belongs to the weights.
#
# ```{solution-end}
# ```
