# %% [markdown]
# (ch-boxes)=
# # Words from boxes: PASCAL
#
# A label on an image says that a bicycle is *somewhere* in it. Most of
# the patches that inherit that label show a street. A box around the
# bicycle says much more, and the model can use it unchanged, because a
# topic belongs to a patch and not to an image. The second half of
# Table 2 in {cite:t}`larlus2009` does this on the first data set of the
# PASCAL VOC 2005 challenge {cite:p}`everingham2006`. Does the learnt
# vocabulary still win?

# %% tags=["hide-input"]
import numpy as np
import skimage
from matplotlib.patches import Rectangle
from numpy.testing import assert_allclose
from PIL import Image
from scipy.stats import norm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC
from sklearn.utils import resample

from lmvlib import DenseSIFT, KMeansVocabulary, LatentMixtureVocabulary
from lmvlib.datasets import (
    as_image,
    data_home,
    read_image,
    split_voc2005,
    voc_boxes,
)
from lmvlib.study import metrics, page, plots, records, tables
from lmvlib.study.claims import claim
from lmvlib.study.metrics import equal_error_accuracy
from lmvlib.study.page import interval, published, say, show
from lmvlib.study.photos import offer_photo
from lmvlib.study.settings import SIFT, VOCABULARY


def box_means(data, example, side=48, every=1):
    """Each class's mean image and mean box, and one of its files."""
    train, whole, boxed, files = split_voc2005()[0], [], [], []
    for c in range(4):
        paths = train.subset(train.target == c).paths[::every]
        tiles = [], []
        for path in paths:
            image = Image.fromarray(read_image(path))
            tiles[0].append(image.resize((side, side)))
            corners, classes = voc_boxes(path)
            for box in corners[classes == c].tolist():
                tiles[1].append(image.crop(box).resize((side, side)))
        for means, some in zip((whole, boxed), tiles):
            means.append(np.rint(255 * np.mean(some, 0)).astype(int))
        name = paths[example].relative_to(data_home()).with_suffix("")
        files.append(name.as_posix())
    return {"whole": whole, "boxed": boxed, "files": files}


[voc] = records.run(
    "boxes_means",
    box_means,
    [dict(data="voc2005", example=35)],
    check=dict(data="voc2005", example=0, side=4, every=30),
    tolerance={"whole": 1, "boxed": 1},
).itertuples()
CLASSES = ["motorbikes", "bicycles", "people", "cars"]
bare = dict(xticks=[], yticks=[], frame_on=False)
fig, axes = page.subplots(2, 4, figsize=(7, 3.6), subplot_kw=bare)
for c, (top, bottom) in enumerate(axes.T):
    shown = top.imshow(voc.whole[c], interpolation="bicubic")
    offer_photo(shown, voc.files[c])
    top.set_title(CLASSES[c])
    bottom.imshow(voc.boxed[c], interpolation="bicubic")
axes[0, 0].set_ylabel("whole image")
axes[1, 0].set_ylabel("mean box")
show(
    fig,
    """**A box says more than a label.** Above, each class's mean training
    image, or one of its photographs if those are shown (as in the paper's
    Figure 5). Below, the mean of its boxes, each stretched to a square.""",
    alt="Two rows of tiles, for motorbikes, bicycles, people and cars.",
    photo=True,
)

# %% [markdown]
# The learnt vocabulary wins again, {ref}`by 2 to 3 points <boxes-verdict>`.

# %%
# True runs the experiments on your copy of the data, at a small size.
# False shows the recorded, full-size runs.
QUICK = False

WORDS, SEEDS, N_PATCHES = [200, 500, 1000], range(5), 10_000
SIZE = {"n_kept": 600}
SEARCH_WORDS, SEARCH_PATCHES = 500, 2500
if QUICK:
    WORDS, SEEDS, N_PATCHES = [50, 200], range(3), 300
    SIZE = {"n_kept": 150, "every": 8}  # uses one image in `every`
    SEARCH_WORDS, SEARCH_PATCHES = 50, 300

# %% [markdown]
# (boxes-labels)=
# ## From boxes to labels
#
# The paper does not say how it uses the boxes. We give the model five
# topics, one for each kind of object and one for the background, and
# label each patch by the box that holds its centre.

# %%
BACKGROUND = 4


def label_patches(frames, boxes, classes):
    x, y, _ = frames.T
    labels = np.full(len(frames), BACKGROUND)
    for (left, top, right, bottom), c in zip(boxes, classes):
        labels[
            (left <= x) & (x < right) & (top <= y) & (y < bottom)
        ] = c
    return labels


# %% tags=["hide-input"]
image = as_image(skimage.data.stereo_motorcycle()[0])
corners = [(0, 108, 100, 232), (92, 5, 685, 452)]
frames = DenseSIFT(400, sizes=[12]).frames(image.shape)
labels = label_patches(frames, corners, [1, 0])
fig, [ax] = plots.gallery([image], [""], 1, height=3.2)
for c, style in (0, "oC1"), (1, "sC5"), (BACKGROUND, ".w"):
    ax.plot(*frames[labels == c, :2].T, style, ms=3.5)
for (left, top, right, bottom), color in zip(corners, ["C5", "C1"]):
    size = right - left, bottom - top
    ax.add_patch(Rectangle((left, top), *size, ec=color, fill=False))
caption = """**Patches take their box's label**: motorbike (orange), bicycle
(blue) or background (white). Many in a box still lie on the background.
The photograph is scikit-image's, and its boxes are model-labelled."""
alt = "A motorbike in a garage, under two boxes and a grid of dots."
show(fig, caption, alt=alt, photo=True)

# %% [markdown]
# Only the vocabulary sees the boxes. As in {ref}`ch-words`, every image
# then becomes the counts of *all* its patches' words, and an SVM learns
# from the images' labels.
#
# (boxes-measure)=
# ## Accuracy at the equal error rate
#
# PASCAL asks four separate questions, such as "is there a car?". For
# each, an SVM gives every image a score $s$, and says yes above a
# threshold $\tau$. It can err in two ways, at the rates
#
# $$
# \begin{aligned}
# \text{miss}(\tau) &= p(s \le \tau \mid \text{car}), \\
# \text{false alarm}(\tau) &= p(s > \tau \mid \text{no car}).
# \end{aligned}
# $$ (boxes-rates)
#
# As $\tau$ rises, the first climbs from 0 to 1 and the second falls from
# 1 to 0, so they cross. Their common value there is the *equal error
# rate*. The challenge scores one minus it. The paper does not name its
# measure, so we take it to be the challenge's.
#
# The measure chooses $\tau$ on the test images, so it measures a ranking, not a
# finished classifier. Always saying no to a rare class earns nothing.
#
# If the two kinds of image have unit Gaussian scores a distance $d$
# apart, symmetry puts the crossing halfway, and the accuracy is
# $\Phi(d/2)$, with $\Phi$ the Gaussian's distribution function.

# %%
rng = np.random.default_rng(0)
present = np.arange(20_000) < 4000
s = rng.normal(size=20_000) + 2 * present

tau = np.linspace(-3, 5, 801)[:, None]
miss = np.mean(s[present] <= tau, axis=1)
false_alarm = np.mean(s[~present] > tau, axis=1)
plain = 1 - miss[np.abs(miss - false_alarm).argmin()]

assert_allclose(equal_error_accuracy(present, s), plain, atol=0.003)
assert_allclose(plain, norm.cdf(1), atol=0.01)

# %% [markdown]
# (boxes-experiment)=
# ## The experiment
#
# The paper takes 10,000 patches an image, 14 million in all. We count
# them all, a few images at a time, but learn each vocabulary from a
# random 600 of each training image's. Both methods get the same sample.


# %%
def sample(images, sift, n_kept, rng):
    """Some of each image's descriptors, and their labels."""
    bags, labels = [], []
    for path in images.paths:
        bag, frames = sift.extract(path)
        kept = rng.permutation(len(bag))[:n_kept]
        bags.append(bag[kept])
        labels.append(label_patches(frames[kept], *voc_boxes(path)))
    return bags, labels


def count(images, sift, models):
    """Each model's (n_images, W) counts, from one pass of SIFT."""
    blocks = []
    for start in range(0, len(images), 100):
        bags = sift.transform(images.paths[start : start + 100])
        blocks.append([model.transform(bags) for model in models])
    return map(np.concatenate, zip(*blocks))


# %% [markdown]
# A run fits several vocabularies to that sample, and then one SVM for
# each vocabulary and question. `vocabulary` and `classifier` are those
# of {ref}`ch-words`.


# %%
KMEANS, PAPER = "KMEANS-BOF", "LDA-VOC-BOF"
METHODS = [KMEANS, PAPER]


def vocabulary(method, n_words, seed):
    if method == KMEANS:
        return KMeansVocabulary(n_words, random_state=seed)
    return LatentMixtureVocabulary(
        n_words, random_state=seed, **VOCABULARY
    )


def classifier():
    return make_pipeline(
        Normalizer("l1"),
        FunctionTransformer(np.sqrt),
        SVC(C=10, kernel="linear"),
    )


def detect(data, held_out, features, n_kept, models, seed, every=1):
    """Fit each (method, W) in `models`, and an SVM for each class.

    Returns the test images' classes, the SVMs' (4 * n_models, n_images)
    scores, and some results that rounding hardly moves, for the tests.
    """
    some = slice(0, None, every)
    train, test = (s.subset(some) for s in split_voc2005(held_out))
    sift = DenseSIFT(**SIFT | features)
    labelled = sample(train, sift, n_kept, np.random.default_rng(seed))
    models = [vocabulary(*m, seed).fit(*labelled) for m in models]
    scores = []
    for x, new in zip(*[count(s, sift, models) for s in (train, test)]):
        for c in range(4):
            svm = classifier().fit(x, train.target == c)
            scores.append(svm.decision_function(new))
    stable = {
        "total": new.sum(),
        "labels": np.bincount(np.concatenate(labelled[1])),
        "log_p": getattr(models[-1], "log_probability_", [0])[-1],
    }
    return test.target, scores, stable


def score(**setting):
    """Four accuracies for each model."""
    y, scores, stable = detect(**setting)
    accuracy, margin = [], []
    for k, s in enumerate(scores):
        present = y == k % 4
        accuracy.append(equal_error_accuracy(present, s))
        margin.append(np.where(present, s, -s).mean())
    return stable | {
        "accuracy": 100 * np.reshape(accuracy, (-1, 4)),
        "margin": np.mean(margin),
    }


# %% [markdown]
# (boxes-table-2)=
# ### Results (the paper's Table 2)
#
# The paper numbers its four classes without naming them, so we can hold
# only their mean against ours.

# %% tags=["hide-input"]
SIZES = [17, 24, 34, 48, 68]
MODELS = tuple((m, W) for W in WORDS for m in METHODS)
TEST = SIZE | dict(data="voc2005", held_out="test", models=MODELS)
TEST["features"] = {"n_patches": N_PATCHES, "sizes": SIZES}
VALIDATE = dict(data="voc2005", held_out="validation", seed=0)
TINY = VALIDATE | dict(features={"n_patches": 100}, n_kept=80, every=9)
EXACT = {"total": 0, "labels": 0}
runs = records.run(
    "boxes_accuracy",
    score,
    records.grid(**TEST, seed=SEEDS),
    check=TINY | {"models": [(KMEANS, 20), (PAPER, 20)]},
    tolerance=EXACT | {"margin": 0.05, "log_p": 300},
)
# For each model, (run, class) accuracies.
ours = dict(zip(MODELS, np.stack(list(runs.accuracy), axis=1)))
theirs, rows = {}, []
for (method, W), A in ours.items():
    rows.append([W, method, *A.T, A.mean(axis=1), ""])
    if W in (200, 500, 1000):
        key = f"lj/words/voc2005/{W}/{method.lower()}/mean"
        theirs[method, W] = value = published(key)
        rows[-1][-1] = f"*{value}* {metrics.match(A, value)}"
caption = f"""Test accuracy (%) at the equal error rate: mean ±
deviation over {len(runs)} seeds, on the official split. Our mean
{{ref}}`matches <scorecard-rule>` if within 3 points of the paper's."""
heads = ["words", "method", *CLASSES, "mean", "published"]
tables.listed(heads, rows, caption=caption)

# %% [markdown]
# (boxes-verdict)=
# ## Verdict

# %% tags=["hide-input"]
gains, rows = [], []
for W in WORDS:
    a, b = (ours[m, W].mean(axis=1) for m in (PAPER, KMEANS))
    gains.append(metrics.paired_interval(a, b))
    a, b = (theirs.get((m, W)) for m in (PAPER, KMEANS))
    rows.append(
        [W, interval(*gains[-1]), f"*{a - b:+.1f}*" if a else ""]
    )
caption = "Gain over k-means in points, and the seeds' 95% interval."
tables.listed(["words", "ours", "published"], rows, caption=caption)
above = [ours[model].mean() - value for model, value in theirs.items()]
claim(
    "learnt words gain 2 to 3 points, and both methods pass the paper",
    *(low > 0 and 2 < mean < 3 for mean, low, _ in gains),
    min(gains) == gains[-1],
    *(2 < lead < 6.5 for lead in above),
    sum(above[::2]) > sum(above[1::2]) / 2,
    *(ours[model].mean(axis=1).std(ddof=1) < 0.5 for model in theirs),
)

# %% [markdown]
# **The claim {ref}`holds <scorecard-rule>`** at every size. As in the paper,
# the gain is least with the most words, and less than on Birds, where
# k-means leaves more errors to remove.
#
# ### Optional: would it hold on other test images?
#
# We take one more run, with the fewest words and a quarter of the patches,
# and {ref}`draw its test images again <birds-bootstrap>`.


# %%
def redraw(W, **setting):
    """The gain, and its 95% interval over draws of the test images."""
    y, scores, stable = detect(
        models=[(m, W) for m in METHODS], **setting
    )

    def gain(images):
        rates = [
            equal_error_accuracy(y[images] == k % 4, s[images])
            for k, s in enumerate(scores)
        ]
        return 100 * (np.mean(rates[4:]) - np.mean(rates[:4]))

    every_image = np.arange(len(y))  # and as many draws as images
    draws = [
        gain(resample(every_image, stratify=y, random_state=k))
        for k in range(len(y))
    ]
    return {
        "gain": [gain(every_image), *np.percentile(draws, [2.5, 97.5])],
        "log_p": stable["log_p"],
    }


# %% tags=["hide-input"]
one = dict(data="voc2005", held_out="test", W=WORDS[0], seed=0) | SIZE
one["features"] = {"n_patches": N_PATCHES // 4, "sizes": SIZES}
[found] = records.run(
    "boxes_bootstrap",
    redraw,
    [one],
    check=TINY | {"W": 20},
    tolerance={"log_p": 300},
).gain
say(f"""The gain is {interval(*found)} points: over the test images, the
claim's verdict is **{{ref}}`{metrics.judge(*found)} <scorecard-rule>`**.""")

# %% [markdown]
# (gap-pascal)=
# ### Why are we above the paper?
#
# Our means lie 2 to 6 points above the published ones, and we have not
# accounted for that.
#
# - **Ruled out.** The learnt vocabulary and our use of the boxes, since
#   k-means uses neither and shares most of the lead. The luck of a seed,
#   which moves a mean by under half a point. The split, which is official.
# - **A part at most.** The patch sizes: the worst that we try below lose
#   about 2 points.
# - **Not tested.** RootSIFT, the square roots of the counts, our reading of
#   the measure, and our copy of the images, which is JPEG where the
#   originals are PNG.
#
# The classes also come from different collections of photographs, so any
# method can gain by recognising the collection, such as the plain
# backgrounds of many motorbikes.
#
# ## How the settings were chosen
#
# PASCAL's objects can be much smaller than a bird. We chose the patch sizes
# on the official validation images, with k-means words, and kept every
# other setting from {ref}`ch-words`.

# %% tags=["hide-input"]
scale = [8, 12, 17, 24, 34, 48, 68, 96]
tried = [scale[k : k + 5] for k in range(4)]
features = records.grid(n_patches=SEARCH_PATCHES, sizes=tried)
base = VALIDATE | SIZE | {"models": [(KMEANS, SEARCH_WORDS)]}
search = records.run(
    "boxes_search",
    score,
    [base | {"features": f} for f in features],
    check=TINY | {"models": [(KMEANS, 20)]},
    tolerance=EXACT | {"margin": 0.3},
)
means = np.mean(search.accuracy.tolist(), axis=(1, 2))
heads = [f"{s[0]} to {s[-1]}" for s in tried]
caption = f"""Validation accuracy, averaged over the four classes, with
{SEARCH_WORDS} words and {SEARCH_PATCHES:,} patches an image. Sizes refer
to an image of 200 × 200 pixels. We take {SIZES[0]} to {SIZES[-1]}."""
rows = [["accuracy (%)", *means]]
tables.listed(["five sizes from", *heads], rows, caption=caption)
claim("those sizes do best", tried[means.argmax()] == SIZES)
claim("the worst sizes lose about 2 points", 1.5 < np.ptp(means) < 2.5)

# %% [markdown]
# ## Summary
#
# - Topics belong to patches, so boxes supervise the model unchanged.
# - Accuracy at the equal error rate scores a ranking, however rare the class.
# - Learnt words win, by less than on Birds. Both methods score above the paper's.
#
# ## Further reading
#
# - {cite:t}`everingham2006` describe the challenge, its images and its entries.
# - {cite:t}`murphy2012`, section 5.7.2, covers the trade between the two errors.
#
# ## Exercises
#
# ```{exercise} Always no (easy)
# :label: boxes-no
# Of the 689 test images, 84 show people. A classifier gives every image
# the same score, and says no. What are its plain accuracy, and its
# accuracy at the equal error rate?
# ```
#
# ```{solution-start} boxes-no
# :class: dropdown
# ```
# It is right on 605 images, or 88%. But any threshold gives either all
# misses or all false alarms. The rates are equal only if it tosses a
# coin, for 50%.

# %%
people = np.arange(689) < 84
found = equal_error_accuracy(people, np.zeros(689))
assert found == 0.5
print(f"plain: {np.mean(~people):.0%}, at equal errors: {found:.0%}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Unequal spreads (medium)
# :label: boxes-spreads
# Negative images score $\mathcal N(0, 1)$ and positive ones
# $\mathcal N(d, \sigma^2)$. Find the accuracy at the equal error rate.
# ```
#
# ```{solution-start} boxes-spreads
# :class: dropdown
# ```
# The rates in {eq}`boxes-rates` are $\Phi((\tau - d)/\sigma)$ and
# $\Phi(-\tau)$. They are equal at $\tau = d / (1 + \sigma)$, where the
# accuracy is $\Phi(d / (1 + \sigma))$.

# %%
s = rng.normal(2 * present, 1 + 2 * present)
found = equal_error_accuracy(present, s)
assert_allclose(found, norm.cdf(2 / (1 + 3)), atol=0.02)
print(f"d = 2, σ = 3: {found:.2f}, by formula {norm.cdf(0.5):.2f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} A loose box (hard)
# :label: boxes-loose
# Half of what a box holds is background, and our labels call it object.
# Label only the patches *outside* the boxes, and leave the rest to the
# sampler. On made-up descriptors, show that the object's topic becomes
# purer. Why does it?
# ```
#
# ```{solution-start} boxes-loose
# :class: dropdown
# ```
# Below, the background has two words and the object one. A topic needs a
# class, so one object patch keeps its label. With fixed labels the
# object's topic must explain the whole box, and gives its own word only
# half the mass. Set free, a background patch prefers the topic in which
# its word is already common, and each one that leaves makes that word
# rarer in the object's topic.

# %%
centres = np.tile(
    np.repeat([0, 10, 0, 10, 20], [30, 30, 10, 10, 20]), (20, 1)
)
bags = list(rng.normal(centres)[..., None])
fixed = np.tile(np.repeat([0, 1], [60, 40]), (20, 1))
free = np.where(fixed == 1, -1, 0)
free[0, -1] = 1


def purity(labels):
    model = LatentMixtureVocabulary(6, random_state=0, **VOCABULARY)
    model.fit(bags, labels)
    return model.phi_[1, model.means_[:, 0] > 15].sum()


before, after = purity(fixed), purity(free)
page.live(f"The object's word has {before:.0%}, and then {after:.0%}.")
claim("the topic becomes purer", before < 0.55, after > 0.9)

# %% [markdown]
# ```{solution-end}
# ```
