# %% [markdown]
# (ch-boxes)=
# # Words from boxes: PASCAL
#
# {.how-to-run}
# To run this notebook on its own, get {download}`the library </dist/lmvlib-0.1.0-py3-none-any.whl>`
# and `pip install "lmvlib-0.1.0-py3-none-any.whl[notebook]"`.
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
from matplotlib.patches import Rectangle
from numpy.testing import assert_allclose
from scipy.stats import norm

from lmvlib import (
    DenseSIFT,
    LatentMixtureVocabulary,
    read_image,
)
from lmvlib.datasets import photograph, split_voc2005, voc_boxes
from lmvlib.study import records
from lmvlib.study.metrics import (
    equal_error_accuracy,
    paired_interval,
    verdict,
)
from lmvlib.study.objects import USES, classifier, vocabulary
from lmvlib.study.page import (
    interval,
    published,
    say,
    show,
    spread,
    subplots,
    table,
)
from lmvlib.study.plots import draw_image

# %%
# True runs the final experiment on your copy of the data, with fewer
# patches, words and seeds. False shows the recorded, full-size runs.
QUICK = False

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
try:
    train, _ = split_voc2005()
    samples = [
        (read_image(path), voc_boxes(path), name)
        for k in (30, 70)
        for c, name in enumerate(train.target_names)
        for path in [train.subset(train.target == c).paths[k]]
    ]
    caption = "**PASCAL VOC 2005** (part of the paper's Figure 5)."
except FileNotFoundError:
    samples = [
        (photograph(name), ([box], [0]), name)
        for name, box in {
            "astronaut": (20, 15, 365, 510),
            "camera": (0, 60, 335, 510),
            "coffee": (170, 15, 410, 305),
            "rocket": (295, 120, 350, 410),
        }.items()
    ]
    caption = """**Stand-ins for PASCAL**, with model-labelled boxes. A
    book built with {ref}`the data <ref-data>` shows its photographs."""
rows = len(samples) // 4
fig, axes = subplots(rows, 4, figsize=(7, 0.4 + 1.6 * rows))
for ax, (image, (boxes, classes), name) in zip(axes.flat, samples):
    draw_image(ax, image, name)
    frames = DenseSIFT(200, sizes=[12]).frames(image.shape)
    inside = label_patches(frames, boxes, classes) != BACKGROUND
    ax.plot(*frames[inside, :2].T, "o", color="C1", ms=2)
    for left, top, right, bottom in boxes:
        size = right - left, bottom - top
        ax.add_patch(Rectangle((left, top), *size, ec="C5", fill=False))
show(
    fig,
    f"""{caption} Dots mark the centres of patches that take the label of
    a box. Some of them still lie on the background.""",
    alt="Grey photographs, each with a box that is filled with dots.",
    photo=True,
)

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
# \text{miss}(\tau) = p(s \le \tau \mid \text{car}), \qquad
# \text{false alarm}(\tau) = p(s > \tau \mid \text{no car}).
# $$ (boxes-rates)
#
# As $\tau$ rises, the first climbs from 0 to 1 and the second falls from
# 1 to 0, so they cross. Their common value there is the *equal error
# rate*. The challenge scores one minus it. The paper does not name its
# measure, so we take it to be the challenge's.
#
# Unlike plain accuracy, it does not reward always saying no to a rare
# class. It chooses $\tau$ on the test images, so it measures a ranking,
# not a finished classifier.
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
def score(data, held_out, features, n_kept, models, seed):
    """Four accuracies for each (method, W) in `models`."""
    train, test = split_voc2005(held_out)
    sift, rng = DenseSIFT(**features), np.random.default_rng(seed)
    labelled = sample(train, sift, n_kept, rng)
    models = [vocabulary(*m, seed).fit(*labelled) for m in models]
    accuracy = []
    for x, new in zip(*[count(s, sift, models) for s in (train, test)]):
        for c in range(4):
            svm = classifier().fit(x, train.target == c)
            s = svm.decision_function(new)
            accuracy.append(equal_error_accuracy(test.target == c, s))
    return {"accuracy": 100 * np.reshape(accuracy, (-1, 4))}


# %% [markdown]
# ### Patch sizes
#
# PASCAL's objects can be much smaller than a bird. We choose the sizes
# on the official validation images, with k-means words, and keep every
# other setting from {ref}`ch-words`.

# %% tags=["hide-input"]
SIZES = [
    [8, 12, 17, 24, 34],
    [12, 17, 24, 34, 48],
    [17, 24, 34, 48, 68],
    [24, 34, 48, 68, 96],
]
VALIDATE = dict(data="voc2005", held_out="validation", seed=0)
search = records.run(
    "boxes_search",
    score,
    records.grid(
        **VALIDATE,
        features=[{"n_patches": 2500, "sizes": s} for s in SIZES],
        n_kept=600,
        models=(("KMEANS-BOF", 500),),
    ),
    uses=USES,
)
means = np.mean(search.accuracy.tolist(), axis=(1, 2))
table(
    {"patch sizes": ", ".join(map(str, s)), "accuracy (%)": f"{m:.1f}"}
    for s, m in zip(SIZES, means)
)
sizes = SIZES[means.argmax()]
say(f"""**Validation accuracy**, averaged over the four classes, with 500
words and 2,500 patches an image. Sizes refer to an image of 200 × 200
pixels. We take {sizes[0]} to {sizes[-1]}.""")

# %% [markdown]
# ### Results (Table 2)

# %% tags=["hide-input"]
METHODS = KMEANS, PAPER = "KMEANS-BOF", "LDA-VOC-BOF"
WORDS = [50, 200] if QUICK else [200, 500, 1000]
runs = records.run(
    "boxes_accuracy",
    score,
    records.grid(
        data="voc2005",
        held_out="test",
        features={
            "n_patches": 500 if QUICK else 10_000,
            "sizes": sizes,
        },
        n_kept=150 if QUICK else 600,
        models=tuple((m, W) for W in WORDS for m in METHODS),
        seed=range(3 if QUICK else 5),
    ),
    uses=USES,
    check=VALIDATE
    | {
        "features": {"n_patches": 200, "sizes": sizes},
        "n_kept": 100,
        "models": [(m, 100) for m in METHODS],
    },
    tolerance={"accuracy": 8},
)
# (run, vocabulary size, method, class)
A = np.reshape(runs.accuracy.tolist(), (len(runs), len(WORDS), 2, 4))
CLASSES = ["motorbikes", "bicycles", "people", "cars"]
CELLS = [
    (i, W, j, m)
    for i, W in enumerate(WORDS)
    for j, m in enumerate(METHODS)
]
table(
    {"words": W, "method": method}
    | {name: spread(A[:, i, j, c]) for c, name in enumerate(CLASSES)}
    for i, W, j, method in CELLS
)
say(f"""**Test accuracy (%) at the equal error rate**: mean ± standard
deviation of {len(runs)} runs on the official split.""")

# %% [markdown]
# (boxes-verdict)=
# ## Verdict
#
# The paper numbers its four classes without naming them, so we can hold
# only their mean against ours.


# %% tags=["hide-input"]
def theirs(W, method, column="mean"):
    return published(f"lj/words/voc2005/{W}/{method.lower()}/{column}")


mean = A.mean(axis=3)
gains = np.array(
    [paired_interval(m[1], m[0]) for m in mean.transpose(1, 2, 0)]
)
if QUICK:
    table(
        {"words": W, "gain": interval(*g)} for W, g in zip(WORDS, gains)
    )
else:
    table(
        {
            "words": W,
            "method": method,
            "our mean": spread(mean[:, i, j]),
            "published mean (classes 1 to 4)": "*{} ({}, {}, {}, {})*".format(
                *(theirs(W, method, c) for c in ("mean", 1, 2, 3, 4))
            ),
            "verdict": verdict(mean[:, i, j], theirs(W, method)),
        }
        for i, W, j, method in CELLS
    )
    table(
        {
            "words": W,
            "our gain over k-means, with its 95% interval": interval(
                *gain
            ),
            "published": f"*{theirs(W, PAPER) - theirs(W, KMEANS):+.1f}*",
        }
        for W, gain in zip(WORDS, gains)
    )
    assert np.all(gains[:, 1] > 0)
    above = [
        mean[:, i, j].mean() - theirs(W, m) for i, W, j, m in CELLS
    ]
    assert min(above) > 0
    assert np.mean(above[::2]) > np.mean(above[1::2]) / 2
    assert gains[:, 0].argmin() == len(WORDS) - 1
    say(f"""**The claim is reproduced.** The learnt vocabulary is ahead at
    every size, by {gains[:, 0].min():.1f} to {gains[:, 0].max():.1f}
    points, with intervals clear of zero. As in the paper, the gain is
    least with the most words, and less than on Birds, where k-means leaves
    more errors to remove. All our
    means lie above the published ones, by {min(above):.0f} to
    {max(above):.0f} points. The baseline shares most of that lead, which
    points to the features or the SVM rather than the model.""")

# %% [markdown]
# Two cautions. The classes come from different collections of
# photographs, so an SVM can gain by recognising the collection, such as
# the plain backgrounds of many motorbikes. And our copy of the images was
# stored as JPEG, where the originals are PNG, so a rerun on those will
# differ a little.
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
assert equal_error_accuracy(np.arange(689) < 84, np.zeros(689)) == 0.5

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
    model = LatentMixtureVocabulary(6, init="kmeans", random_state=0)
    model.fit(bags, labels)
    return model.phi_[1, model.means_[:, 0] > 15].sum()


assert purity(fixed) < 0.55 and purity(free) > 0.9

# %% [markdown]
# ```{solution-end}
# ```
