# %% [markdown]
# (ch-supervision)=
# # How much supervision it needs
#
# {.how-to-run}
# To run this notebook on its own, get {download}`the library </dist/lmvlib-0.1.0-py3-none-any.whl>`
# and `pip install "lmvlib-0.1.0-py3-none-any.whl[notebook]"`.
#
# A mask takes minutes to draw, a box takes seconds, and a label ("there
# is a bicycle") comes almost free. Section 5.5.2 of {cite:t}`larlus2009`
# asks what each is worth, on the bicycles of Graz-02. It also claims that
# {ref}`overlapping documents <ch-documents>` beat two simpler methods. We
# test both, and try the same settings on cars and people. More supervision
# does help, though by less than in the paper. The documents do not.

# %% tags=["hide-input"]
from copy import copy
from functools import partial
from itertools import accumulate
from operator import or_

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter
from skimage.transform import resize
from sklearn.metrics import jaccard_score, roc_curve

from lmvlib import (
    DenseSIFT,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    MultiDocumentModel,
    Segmenter,
    read_image,
)
from lmvlib.datasets import (
    has_data,
    make_collage,
    split_graz,
    voc_boxes,
    voc_mask,
)
from lmvlib.features.maps import pixel_map
from lmvlib.io.masks import box_mask
from lmvlib.models.documents import Words
from lmvlib.study import metrics, records
from lmvlib.study.claims import claim
from lmvlib.study.map_plots import map_grid
from lmvlib.study.metrics import equal_error_accuracy, judge
from lmvlib.study.page import interval, published, say, show, subplots
from lmvlib.study.storage import cached
from lmvlib.study.tables import beside_paper, listed, pick

# %%
# True runs the experiments on your copy of the data, with fewer images,
# patches, words and seeds. False shows the recorded, full-size runs.
QUICK = False

BASE = dict(
    sizes=[12, 17, 24, 34], n_patches=10_000, words=["learnt", 500]
)
DATA, SEEDS = dict(data="voc2005"), range(3)
if QUICK:
    BASE |= dict(n_patches=1000, words=["learnt", 30])
    DATA, SEEDS = DATA | dict(n_images=12), range(1)

# %% [markdown]
# ## Scoring a map
#
# Each threshold on a map finds some share of the figure's pixels, the
# *true-positive rate*, and some share of the ground's, the
# *false-positive rate*. The *ROC curve* plots the first against the
# second. The paper takes the point of {ref}`equal error <ch-boxes>` on
# each image's curve, and averages its true-positive rate over the images.
# We call that the **rate**, and give it in percent.
#
# The rate picks a threshold for each image with the truth in hand, and is
# easy on false alarms when the object is small. So we also pool the
# pixels of all images, and take the one threshold that marks as many
# pixels as are figure. There the **precision**, the share of marked
# pixels that are right, equals the share of figure pixels that are found.
# Maps are smooth, so both measures look at every fourth pixel each way.

# %%
FALSE_RATES = np.linspace(0, 1, 41)


def measure(maps, masks):
    """Each image's rate and ROC curve, and three pooled measures."""
    pairs = [
        (mask[2::4, 2::4].ravel(), p[2::4, 2::4].ravel())
        for p, mask in zip(maps, masks)
    ]
    true, p = map(np.concatenate, zip(*pairs))
    return {
        "rate": [equal_error_accuracy(*pair) for pair in pairs],
        "roc": [
            np.interp(FALSE_RATES, *roc_curve(*pair)[:2])
            for pair in pairs
        ],
        "precision": metrics.break_even_precision(true, p),
        "overlap": jaccard_score(true, p > 0.5),
        "mean_p": p.mean(dtype=float),
    }


# %% [markdown]
# ## Three kinds of supervision
#
# The paper does not say how it uses boxes and labels. We fix the topics
# that are certain, and sample the others.
#
# | an image has | fixed | left to the sampler |
# |---|---|---|
# | a mask | every patch, by its centre | nothing |
# | boxes | ground, outside them | the patches inside |
# | the label "present" | nothing | every patch |
# | the label "absent" | ground, everywhere | nothing |
#
# The sampler is {eq}`documents-conditional`, run on all training images
# at once with one $\phi$ and a flat prior. A word that is common outside
# the boxes is explained by the ground inside them too, and the figure
# keeps what is left. The vocabulary is learnt first, on a sample of the
# patches, with the rougher label "figure wherever it may be". (The paper
# keeps its "multiclass vocabulary", and does not say which that is on
# Graz.)
#
# The paper does not give its split. {ref}`Our copy <ref-data>` has about
# two thirds of its bicycle images, of which the odd numbers train and
# the even ones test. All show the object, so no label says "absent".

# %%
EXAMPLES = np.array([5, 15, 25, 35])  # picked before any result


def split(name, held_out, n_images):
    return [paths[:n_images] for paths in split_graz(name, held_out)]


def learn(train, shares, seed, sizes, n_patches, words, **settings):
    """Give shares of the images a mask and boxes; the rest a label."""
    rank = np.random.default_rng(seed).permutation(len(train))
    kinds = np.digitize(rank / len(train), np.cumsum(shares))
    kind, W = words
    return Segmenter(
        W,
        vocabulary=KMeansVocabulary(W) if kind == "k-means" else None,
        features=DenseSIFT(n_patches, sizes=sizes),
        random_state=seed,
        **settings,
    ).fit(
        train,
        [voc_mask(p) if k == 0 else None for p, k in zip(train, kinds)],
        boxes=[
            voc_boxes(p)[0] if k == 1 else None
            for p, k in zip(train, kinds)
        ],
        labels=[True] * len(train),
    )


def segment(
    data, name, held_out, shares, model, variants, seed, n_images=None
):
    """Fit once, and measure each variant of the settings."""
    train, test = split(name, held_out, n_images)
    fitted = learn(train, shares, seed, **model)
    words, masks = fitted.describe(test), list(map(voc_mask, test))
    pictured = (name, held_out, seed) == ("bikes", "test", 0)
    scores = []
    for variant in variants:
        changed = copy(fitted).set_params(**variant)
        maps = list(map(changed.pixel_proba, words))
        scores.append(summarise(measure(maps, masks), maps, pictured))
    counts = fitted.word_counts_.sum(axis=0)  # ground, and figure
    return stack(scores) | {"counts": counts}


# %% tags=["hide-input"]
def summarise(score, maps, pictured=False):
    """What a record keeps: mean curves, and a few small maps."""
    roc, kept = np.array(score["roc"]), EXAMPLES % len(maps)
    score = score | {"mean": np.mean(score["rate"])}
    score |= {"roc": roc.mean(0), "roc_sd": roc.std(0, ddof=1)}
    score |= {"example_roc": roc[kept]} if pictured else {}
    small = [np.rint(100 * maps[m][5::10, 5::10]) for m in kept]
    extra = {"maps": [p.astype(int) for p in small]} if pictured else {}
    return {k: np.round(v, 4) for k, v in score.items()} | extra


def stack(rows):
    return {"maps": []} | {k: [r[k] for r in rows] for k in rows[0]}


# Small runs that the book's tests compute again.
FEW = dict(data="voc2005", name="bikes", n_images=12)
TINY = dict(sizes=[12, 24], n_patches=400, words=["learnt", 10])
CHECK = FEW | dict(held_out="validation", shares=[1, 0], model=TINY)
CHECK |= dict(variants=[{}, {"pull": 8.0}, {"method": "patch"}], seed=0)
TOLERANCE = {"mean": 0.02, "mean_p": 0.015, "counts": 0}

# %% [markdown]
# (supervision-masks)=
# ## With masks
#
# The paper gives no patch sizes, document sizes or priors, so we
# {ref}`chose them <supervision-settings>` on the training bicycles. Each
# method gets the patches that suit it, and the baselines' are larger.
#
# "Our pull" is **our addition**, and not the paper's model. A symmetric
# prior expects half of each document to be figure, and lets a large patch
# of mildly bicycle-like hedge become as certain as a wheel. So we pull each
# document towards the training share $p(z)$, with $\alpha_z = \alpha + 8\,
# p(z)$ in place of $\alpha$, and change the documents' sizes to suit. We
# looked for it after the paper's model had failed to beat the baselines on
# the test images, but chose it on training images alone.

# %%
OBJECTS = ["bikes", "cars", "people"]
MASKS, BOXES = [1, 0], [0, 1]
LARGE = BASE | {"sizes": [17, 24, 34, 48]}
KMEANS = BASE | {"words": ["k-means", BASE["words"][1]]}
PULL = {"pull": 8.0, "document_sizes": [33, 66], "overlap": 3}
METHODS = {  # a model to fit, and what to change after the fit
    "multi-document": (BASE, {}),
    "patch-based": (LARGE, {"method": "patch"}),
    "single-document": (LARGE, {"method": "single-document"}),
    "with our pull": (BASE, PULL),
    "patch-based, same patches": (BASE, {"method": "patch"}),
    "with φ fixed": (BASE, {"prior_strength": None}),
    "with k-means words": (KMEANS, {}),
}
TEST = DATA | dict(held_out="test", seed=SEEDS)
settings = [
    setting | {"variants": [v for m, v in METHODS.values() if m == fit]}
    for fit in (BASE, LARGE, KMEANS)
    for setting in records.grid(
        **TEST, name=OBJECTS, shares=[MASKS], model=fit
    )
]
runs = records.run(
    "segment_masks", segment, settings, check=CHECK, tolerance=TOLERANCE
)


def average_mask(data, name, n_images=None):
    """Predict the mean training mask, whatever the image shows."""
    train, test = split(name, "test", n_images)
    small = [resize(1.0 * voc_mask(path), (100, 100)) for path in train]
    mean, masks = np.mean(small, axis=0), list(map(voc_mask, test))
    maps = [resize(mean, mask.shape) for mask in masks]
    return stack([summarise(measure(maps, masks), maps)])


blind = records.run(
    "segment_mean_mask",
    average_mask,
    records.grid(**DATA, name=OBJECTS),
    check=FEW,
    tolerance={"rate": 0.006, "mean": 0.002, "mean_p": 0.0002},
)


# %% tags=["hide-input"]
def scores(method, name, key):
    """One method's results on one object, a row for each seed."""
    model, variant = METHODS[method]
    rows = pick(runs, name=name, model=model)
    return rows[key].str[rows.variants.iloc[0].index(variant)]


for key, title in {"mean": "rate", "precision": "precision"}.items():
    by = {
        m: [100 * scores(m, n, key) for n in OBJECTS] for m in METHODS
    }
    by["the mean training mask"] = 100 * blind[key].str[0]
    listed([f"{title} (%)", *OBJECTS], ([m, *by[m]] for m in by))
precision = {m: np.mean(by[m], axis=1) for m in METHODS}

# %% [markdown]
# **Test results**, as the mean ± standard deviation over seeds. A line that
# starts "with" changes the multi-document model, and "same patches" are that
# model's. The split is fixed, so ± hides the larger error of a finite test
# set. To compare two methods we take a 95% interval over the test images.


# %% tags=["hide-input"]
def lead(a, b):
    """The gain in rate and its interval, with the seeds averaged."""
    a, b = (100 * np.mean(list(rates), axis=0) for rates in (a, b))
    return np.array(metrics.paired_interval(a, b))


paper, patch, single, pulled, same, fixed, kmeans, *_ = METHODS
rate = {m: [scores(m, n, "rate") for n in OBJECTS] for m in METHODS}
pairs = [(paper, b) for b in (patch, single, same, fixed, kmeans)]
gains, rows = {}, []
for a, b in [*pairs, (pulled, paper), (pulled, patch)]:
    gains[a, b] = gain = np.array(list(map(lead, rate[a], rate[b])))
    rows.append([a, b, *(f"{interval(*g)} {judge(*g)}" for g in gain)])
listed(["this", "beats this", *OBJECTS], rows)
claim(
    "the methods compare as the five points below say",
    gains[paper, patch][:, 2].max() < 0,
    gains[paper, single][0, 2] < 0,
    gains[paper, same][:, 0].max() < 0,
    np.all(precision[patch] > [precision[paper], precision[pulled]]),
    all((precision[paper] - precision[single])[[0, 2]] > 2),
    gains[pulled, paper][:, 1].min() > 0,
    {judge(*g) for g in gains[pulled, patch]} == {"inconclusive"},
    gains[paper, kmeans][:, 1].min() > 2,
    np.abs(gains[paper, fixed][:, 0]).max() < 0.2,
    blind["mean"][2][0] > scores(kmeans, "people", "mean").mean(),
)

# %% [markdown]
# - **The paper's claim fails:** on its bicycles, many documents lose to
#   both baselines. Nor do they lead when the baseline must use their
#   patches. {ref}`Below <supervision-why>` we ask why.
# - **In precision**, which is our measure, they do beat the single document
#   on bikes and people. Single patches still lead on all three objects.
# - **Our pull helps.** It brings the documents' rate level with the
#   baselines', and no further.
# - **The learnt words matter more than the documents**, and adapting
#   $\phi$ moves the rate by under 0.2 points.
# - **Beware the rate.** Photographers centre their subjects. On people the
#   mean mask, which never looks at the image, beats k-means words.
#
# (supervision-figure-8)=
# ### The maps (Figures 8, 9 and 12)
#
# A book built with {ref}`the data <ref-data>` shows the photographs and
# their true masks above the maps.

# %% tags=["hide-input"]
photos = {}
if has_data("voc2005"):
    test = split("bikes", "test", DATA.get("n_images"))[1]
    for row, read in {"image": read_image, "truth": voc_mask}.items():
        photos[row] = [read(test[m]) for m in EXAMPLES % len(test)]


def draw_maps(maps):
    rows = {k: [np.divide(p, 100) for p in m] for k, m in maps.items()}
    return map_grid(rows, photos)


def draw_rocs(curves):
    fig, axes = subplots(1, 4, figsize=(7, 2.3), sharey=True)
    for k, ax in enumerate(axes):
        ax.plot([0, 1], [1, 0], ":", color="0.5")
        for name, ls in zip(curves, ["-", "--", "-."] * 2):
            ax.plot(FALSE_RATES, curves[name][k], ls)
        ax.set(title=f"bicycle {k + 1}", xticks=[0, 0.5, 1])
    axes[0].set_ylabel("true-positive rate")
    axes[1].set_xlabel("false-positive rate", x=1.1)
    fig.legend(ax.lines[1:], curves, loc="outside right center")
    return fig


three = {"patches": patch, "one document": single, "documents": paper}
maps, curves = (
    {k: scores(m, "bikes", key).iloc[0] for k, m in three.items()}
    for key in ("maps", "example_roc")
)
maps["cut at 0.5"] = [
    100 * np.greater(p, 50) for p in maps["documents"]
]
show(
    draw_maps(maps),
    """**Four test bicycles**, picked before any result was seen. The
    documents push each region towards 0 or 1, which looks cleaner and does
    not change which regions are brightest. In the third image a plant is
    taken for a bicycle. The last row is what `predict` returns.""",
    alt="Rows of maps of four bicycles, with blobs that grow more definite.",
    photo=True,
)
show(
    draw_rocs(curves),
    """**Their ROC curves** (Figure 9). Higher is better, and the rate is
    read where a curve crosses the dotted line. The images differ more than
    the methods do.""",
    alt="Four plots, each of three ROC curves that lie close together.",
)

# %% [markdown]
# (supervision-why)=
# ## Why the documents gain so little
#
# On the collage they helped a great deal. To see what is different here,
# we take the method apart on the
# {ref}`validation images <supervision-settings>`. We score
# the *patches* before {eq}`documents-pixel` and the *pixels* after it, and
# try two controls. One blurs the patch baseline's map, which is pooling
# with no model at all. The other shuffles the words among an image's figure
# patches, and among its ground patches. That leaves the patches' own rate
# exactly as it was, and makes the mistakes of neighbours independent.

# %%
BLURS = [0, 2, 4, 8, 16]


def pixel_rate(frames, p, small, blur=0):
    """The rate of patch values p, against a mask a quarter the size."""
    p = pixel_map(frames / 4, p, small.shape)
    p = gaussian_filter(p, blur * np.sqrt(small.size) / 200)
    return equal_error_accuracy(small.ravel(), p.ravel())


def diagnose(data, name, model, seed, n_images=None):
    """Each validation image's rates, and its object's width."""
    train, test = split(name, "validation", n_images)
    fitted = learn(train, MASKS, seed, **model)
    baseline = copy(fitted).set_params(method="patch")
    rng, rows = np.random.default_rng(seed), []
    for words, mask in zip(fitted.describe(test), map(voc_mask, test)):
        x, y = words.frames[:, :2].astype(int).T
        on, shuffled = mask[y, x], words.w.copy()
        for side in (on, ~on):
            shuffled[side] = rng.permutation(shuffled[side])
        alone = baseline.patch_proba(words)
        mixed = baseline.patch_proba(words._replace(w=shuffled))
        joint = fitted.patch_proba(words)
        small = mask[2::4, 2::4]
        rate = partial(pixel_rate, words.frames, small=small)
        width = 2 * distance_transform_edt(small).max()
        rows.append(
            {
                "patches": [
                    equal_error_accuracy(on, p) for p in (alone, joint)
                ],
                "pixels": [rate(alone), rate(joint)],
                "shuffled": rate(mixed),
                "blurred": [rate(alone, blur=blur) for blur in BLURS],
                "width": width * 200 / np.sqrt(small.size),
            }
        )
    result = {k: np.round([r[k] for r in rows], 4) for k in rows[0]}
    return result | {"mean": result["pixels"].mean(axis=0)}


SMALL = BASE | {"sizes": [6, 9, 13, 20]}
why = records.run(
    "segment_why",
    diagnose,
    records.grid(**DATA, model=[BASE, SMALL], name=OBJECTS, seed=0),
    check=FEW | dict(model=TINY, seed=0),
    tolerance={"mean": 0.02, "width": 0.001},
)

# %% tags=["hide-input"]
patches, pixels, shuffled, blurred = (
    100 * np.array([np.mean(v, axis=0) for v in why[key]]).T
    for key in ("patches", "pixels", "shuffled", "blurred")
)
steps = {
    "patches, each alone": patches[0],
    "patches, with documents": patches[1],
    "pixels, from patches alone": pixels[0],
    "pixels, with documents": pixels[1],
    "pixels, from patches alone, at the best blur": blurred.max(axis=0),
    "pixels, from patches alone, words shuffled": shuffled,
}
rows = [[step, *rates[:3]] for step, rates in steps.items()]
listed(["validation rate (%)", *OBJECTS], rows)
before, after = patches[1] - patches[0], pixels[1] - pixels[0]
images = why[:3].explode(["pixels", "width"])
images["gain"] = 100 * (images.pixels.str[1] - images.pixels.str[0])
narrow = images[images.width < 30].groupby("name").gain
claim(
    "the steps gain what the three paragraphs below say",
    5 < before[:3].min() <= before[:3].max() < 6,
    after[:3].max() < 1 and 1.5 < after[3:].min() < after.max() < 3,
    all(blurred.max(axis=0) > pixels[1] - 0.5),
    min((shuffled - pixels[1])[:3]) > 3,
    list(narrow.mean() > 0) == [True, True, False],
    narrow.mean().get("people", 0) < -2,
    images.query("name == 'people' and width >= 30").gain.mean() > 1,
    list(narrow.size().nlargest(1).index) == ["people"],
)

# %% [markdown]
# **The documents do work, but the last step does the same work.** They make
# the patches 5 to 6 points more accurate. A pixel, though, already averages
# the many patches that cover it, and after that under one point is left. A
# plain blur does as well. With patches half the size, which average less,
# the documents keep 1.5 to 3 points. The paper does not give its patches'
# sizes, and small ones could explain its result.
#
# **The mistakes that remain come in regions.** With the words shuffled, the
# same patches do far better. Pooling cancels independent mistakes. It cannot
# help along an outline, or where a whole bush looks like spokes, since there
# all the neighbours agree.
#
# **People gain least.** A narrow person is a minority in most documents, and
# is outvoted. Call an object narrow if no disc 30 wide fits inside it, in an
# image of 200 × 200. Narrow people lose over 2 points on average, and the
# others gain over 1. Narrow bikes and cars are rarer, but they do not lose,
# so width is not the whole story.
#
# (supervision-table-4)=
# ## With less than masks (Table 4)
#
# The paper's six settings, sup1 to sup6, give masks, boxes or only a label
# to shares of the training bicycles. Each seed draws the shares afresh, so
# ± covers that draw as well as the training. We add a control that calls
# all of a box figure.

# %%
SHARES = {  # of the images with a mask, and with boxes
    "½ masks, ½ boxes": [0.5, 0.5],
    "¼ masks, ¾ boxes": [0.25, 0.75],
    "all boxes": BOXES,
    "½ boxes, ½ labels": [0, 0.5],
    "¼ boxes, ¾ labels": [0, 0.25],
}
FILLED = BASE | {"inside_boxes": "figure"}
WEAK = TEST | dict(name="bikes", variants=({}, PULL))
weak = records.run(
    "segment_supervision",
    segment,
    records.grid(**WEAK, shares=list(SHARES.values()), model=BASE)
    + records.grid(**WEAK, shares=[BOXES], model=FILLED),
    check=CHECK | dict(shares=[0.25, 0.5]),
    tolerance=TOLERANCE | {"counts": 50},
)

# %% tags=["hide-input"]
groups = [pick(runs, name="bikes", model=BASE)]
groups += [pick(weak, model=BASE, shares=s) for s in SHARES.values()]
sup = {f"sup{k}": group for k, group in enumerate(groups[:6], 1)}
rows = []
for (k, group), name in zip(sup.items(), ["all masks", *SHARES]):
    plain, pull = (100 * group["mean"].str[v] for v in (0, 1))
    cells = beside_paper(plain, f"lj/segment/{k}").values()
    precise = 100 * group.precision.str[0]
    rows.append([f"{k}: {name}", *cells, precise, pull])
heads = ["setting", "rate (%)", "published", "verdict"]
listed([*heads, "precision", "rate with our pull"], rows)

ours = np.array([100 * g["mean"].str[0].mean() for g in sup.values()])
theirs = np.array([published(f"lj/segment/{k}") for k in sup])
masked = groups[0].rate.str[0]
few, boxed = (lead(masked, groups[k].rate.str[0]) for k in (2, 3))
both = groups[3], pick(weak, model=FILLED)
sampled, filled = (100 * g.overlap.str[0].mean() for g in both)
claim(
    "the rates fall in the paper's order, but are higher and fall less",
    all(np.diff(ours) < 0) and all(ours > theirs + 3),
    np.ptp(ours) < np.ptp(theirs),
)
claim(
    "filled boxes give the same rate and worse masks",
    abs(100 * both[1]["mean"].str[0].mean() - ours[3]) < 0.5,
    sampled > filled + 5,
)
say(f"""**Every rate is higher than the paper's**, in the same order, and the
fall is gentler. Its claim that more supervision is more precise
**{judge(*boxed)}**: masks beat boxes by {interval(*boxed)} points over the
test images, where the paper has *{theirs[0] - theirs[3]:.1f}*. It also
says that a few masks are enough. Our test is that sup3 loses under 3 points
to sup1, and that **{judge(*(3 - few[[0, 2, 1]]))}**: it loses
{few[0]:.1f} [{few[1]:.1f}, {few[2]:.1f}], against
*{theirs[0] - theirs[2]:.1f}*. That is a mild test,
since boxes alone lose only {boxed[0]:.1f}.""")
say(f"""**Is it worth sampling inside the boxes?** Calling all of a box figure
gives the same rate, for a reason that the last exercise finds. But its
probabilities are too high. Cut at one half, its masks share {filled:.0f}% of
their union with the true ones, and the sampler's share {sampled:.0f}%.""")

# %% [markdown]
# (supervision-figure-10)=
# ### The maps and curves (Figures 10 and 11)

# %% tags=["hide-input"]
firsts = {k: group.iloc[0] for k, group in sup.items()}
show(
    draw_maps({k: run.maps[0] for k, run in firsts.items()}),
    """**The same bicycles under each setting** (Figure 10). With less
    supervision the bicycles stay bright, and more of the ground joins
    them.""",
    alt="Six rows of maps of four bicycles, less clean towards the bottom.",
    photo=True,
)
show(
    draw_rocs({k: run.example_roc[0] for k, run in firsts.items()}),
    "**Their ROC curves.** One image need not follow the average's order.",
    alt="Four plots of six ROC curves each.",
)

fig, ax = subplots()
for k, name in enumerate(["sup1", "sup4", "sup5"]):
    roc, sd = firsts[name].roc[0], firsts[name].roc_sd[0]
    at = slice(2 + k, 32, 4)
    style = dict(fmt="os^"[k] + "-", markevery=at, errorevery=at, ms=4)
    ax.errorbar(FALSE_RATES, roc, sd, label=name, **style)
ax.plot([0, 1], [1, 0], ":", color="0.5")
ax.set(xlabel="false-positive rate", ylabel="true-positive rate")
ax.legend(loc="center right")
sd = 100 * np.std(firsts["sup1"].rate[0], ddof=1)
claim("images differ more than settings", sd > np.ptp(ours))
show(
    fig,
    f"""**The mean ROC curve of the test images** (Figure 11), in one run.
    Bars are a standard deviation over images. As the paper remarks, they
    are wide: with masks, the rate varies by {sd:.0f} points from image to
    image, which is more than these settings differ.""",
    alt="Three ROC curves close together, with long overlapping error bars.",
)


# %%
def find_words(n_images, sizes, n_patches, words, root=True, codes=0):
    """The bikes' words, learnt from three objects' image labels."""
    sets = [split(name, "test", n_images)[0] for name in OBJECTS]
    y = np.repeat(range(3), list(map(len, sets)))
    sift = DenseSIFT(n_patches, sizes=sizes, root=root)
    sparse = copy(sift).set_params(n_patches=10 * n_patches // len(y))
    bags = sparse.transform(sum(sets, []))
    model = LatentMixtureVocabulary(words[1], init="kmeans")
    if codes:  # replace each descriptor by the nearest of this many
        book = KMeansVocabulary(codes, n_iter=8, random_state=0)
        bags = [book.centers_[c] for c in book.fit(bags).assign(bags)]
    model.set_params(random_state=0).fit(bags, y)
    table = model.assign([book.centers_])[0] if codes else None

    def describe(path):
        bag, frames = sift.extract(image := read_image(path))
        w = (book if codes else model).assign([bag])[0]
        return Words(table[w] if codes else w, frames, image.shape)

    bikes = split("bikes", "test", n_images)
    return [list(map(describe, paths)) for paths in bikes]


def walk(data, model, shares, training, seed, n_images=None):
    """Score the documents and, with masks, the two baselines."""
    train, test = split("bikes", "test", n_images)
    find = partial(find_words, n_images, **model)
    seen, new = cached((train, test, model), find)
    rank = np.random.default_rng(seed).permutation(len(train))
    kinds = np.digitize(rank / len(train), np.cumsum(shares))
    topics = []  # 1 is figure, 0 is ground, and -1 is free
    for path, words, k in zip(train, seen, kinds):
        x, y = words.frames[:, :2].astype(int).T
        box = box_mask(voc_boxes(path)[0], words.shape)[y, x]
        topics.append([voc_mask(path)[y, x], -1 * box, -1][k])
    plain = MultiDocumentModel(model["words"][1], random_state=seed)
    fitted = copy(plain).set_params(**training).fit(seen, topics)
    fitted.set_params(**plain.get_params())
    masks = [voc_mask(path)[2::4, 2::4] for path in test]
    true, scores = [mask.ravel() for mask in masks], []
    for method in NAMES[::-1][: 3 if shares == MASKS else 1]:
        found = fitted.set_params(method=method).predict_proba(new)
        maps = [
            pixel_map(words.frames / 4, p, mask.shape).ravel()
            for words, p, mask in zip(new, found, masks)
        ]
        rate = np.round(list(map(equal_error_accuracy, true, maps)), 4)
        pooled = metrics.break_even_precision(
            *map(np.hstack, (true, maps))
        )
        scores.append(
            dict(rate=rate, mean=rate.mean(), precision=pooled)
        )
    return stack(scores) | {"counts": fitted.word_counts_.sum(axis=0)}


NAMES = ["patch", "single-document", "multi-document"]
W = BASE["words"][1]
STEPS = {
    "words from three objects' labels": {},
    "SIFT, not RootSIFT": {"root": False},
    "twice the words": {"words": ["learnt", 2 * W]},
    "quantised descriptors": {"codes": 10 * W},
    "patches half the size": {"sizes": [6, 9, 13, 20]},
}
models = list(accumulate(STEPS.values(), or_, initial=BASE))[1:]
WHOLE = {"document_sizes": [1000], "overlap": 1}  # one for an image
START = DATA | dict(shares=[MASKS], training={}, seed=0)
END = START | dict(model=models[-1], training=[{}, WHOLE])
less = list(SHARES.values())
walked = records.run(
    "segment_walk",
    walk,
    records.grid(**START, model=models)
    + records.grid(**END | dict(shares=less[:3]))
    + records.grid(**END | dict(shares=less[3:], seed=SEEDS)),
    check=dict(data="voc2005", n_images=6, shares=[0.25, 0.5], seed=0)
    | dict(model=TINY | {"root": False, "codes": 50}, training=WHOLE),
    tolerance={"mean": 0.03, "counts": 100},
)

# %% [markdown]
# (supervision-settings)=
# ## How the settings were chosen
#
# We trained on half of the training bicycles and scored the other half,
# starting from the values of a prototype that had seen the test images.
# Each method gets the same search over the patches' sizes, which refer to an
# image of 200 × 200 pixels, and over the width of the weight in
# {eq}`documents-pixel`. The other settings change one at a time from the
# library's defaults: $\alpha = 0.5$, documents of 22, 44 and 88 that overlap
# by half, a prior strength of 10, and 30 sweeps.

# %%
MODELS = [SMALL, BASE | {"sizes": [9, 13, 18, 26]}, BASE, LARGE]
WIDTHS = records.grid(method=NAMES, spread=[0.15, 0.25, 0.5, 1.0])
CHANGES = [
    {},
    *records.grid(alpha=[0.1, 2.0]),
    *records.grid(document_sizes=[[22], [44], [88]]),
    *records.grid(prior_strength=[0.1, 1.0, None]),
    *records.grid(n_sweeps=[10, 100]),
    *records.grid(overlap=[3, 5]),
    {"pull": 8.0},
    PULL,
]
TUNE = DATA | dict(
    name="bikes", held_out="validation", shares=[MASKS], seed=0
)
search = records.run(
    "segment_search",
    segment,
    records.grid(**TUNE, model=MODELS, variants=[WIDTHS]),
    check=CHECK | dict(model=TINY | {"words": ["k-means", 10]}),
    tolerance=TOLERANCE,
)
changes = records.run(
    "segment_settings",
    segment,
    records.grid(**TUNE, model=BASE, variants=[CHANGES]),
    check=CHECK | dict(variants=[{"prior_strength": None}]),
    tolerance=TOLERANCE,
)

# %% tags=["hide-input"]
found = 100 * np.array(list(search["mean"]))
found = found.reshape(len(MODELS), len(NAMES), -1)
best, rates = found.max(axis=2), 100 * np.array(changes["mean"][0])
rows = [[m["sizes"], *row] for m, row in zip(MODELS, best)]
listed(["patch sizes", *NAMES], rows)
tried = {}
for change, value in zip(CHANGES, rates):
    to = ", ".join(map(str, change.values())) or "defaults"
    name = ", ".join(f"`{k}`" for k in change) or "nothing"
    tried.setdefault(name, []).append(f"{to}: **{value:.1f}**")
rows = [[name, "; ".join(cells)] for name, cells in tried.items()]
listed(["changed", "value: rate"], rows)
claim(
    "the settings compare as the paragraph below says",
    all(np.diff(best[:, 2] - best[:, 0]) < 0),
    all(found[-1, :2, 1] == best[:, :2].max(axis=0)),
    best[:, 2].max() - found[MODELS.index(BASE), 2, 1] < 0.1,
    rates[:-2].max() < rates[0] + 0.1 < rates[-1] == rates.max(),
    CHANGES[rates.argmin()] == {"prior_strength": 0.1},
)

# %% [markdown]
# **Validation rates (%)** of one run, the first table at each method's best
# width. The documents' lead over single patches shrinks as the patches grow.
# We give the documents patches of 12 to 34, which are within 0.1 of their
# best, and the baselines their own best, 17 to 48. Of the other changes, only
# a weak prior on $\phi$ does much harm. An overlap of 5 gives thousands of
# documents, as the paper has, and gains nothing. The last line is our pull.
#
# ## Exercises
#
# ```{exercise} A flattering rate (easy)
# :label: supervision-flattering
# An object covers 5% of an image, and a map's rate is 85%. At that
# threshold, what share of the marked pixels are right?
# ```
#
# ```{solution-start} supervision-flattering
# :class: dropdown
# ```
# It marks 85% of the 5% and 15% of the 95%, so fewer than a quarter.

# %%
print(f"{0.85 * 0.05 / (0.85 * 0.05 + 0.15 * 0.95):.0%}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Too strong a pull (medium)
# :label: supervision-pull
# What does the model become as the pull grows without limit, with $\phi$
# fixed? Check it on a collage.
# ```
#
# ```{solution-start} supervision-pull
# :class: dropdown
# ```
# The counts vanish beside $\alpha_z$, so every $\hat\theta_{dz}$ tends to
# $p(z)$, and {eq}`documents-topic` becomes the patch rule
# {eq}`documents-patch`. The pull thus moves smoothly between the paper's
# model and its baseline.

# %%
image, mask = make_collage()
small = DenseSIFT(500, sizes=(9, 13))
model = Segmenter(
    10, features=small, prior_strength=None, random_state=0
)
model.fit([image], [mask])
pulled = model.set_params(pull=1e9).predict_proba([image])
alone = model.set_params(method="patch").predict_proba([image])
claim("the maps agree", np.allclose(pulled, alone, atol=1e-4))

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} What boxes cannot tell (hard)
# :label: supervision-boxes
# Outside the boxes the words follow $g$, and inside they follow $h$. Find
# every figure topic $f$ and share $\pi$ with $h = \pi f + (1 - \pi) g$.
# Does the choice change the order of the patches?
# ```
#
# ```{solution-start} supervision-boxes
# :class: dropdown
# ```
# Solving gives $f = g + (h - g) / \pi$. That is a distribution for every
# $\pi$ from $1 - \min_w h_w / g_w$, where an entry reaches zero, up to 1,
# which calls the whole box figure. All fit the pooled counts equally well.
# The ratio $f_w / g_w = 1 + (h_w / g_w - 1) / \pi$ rises with $h_w / g_w$,
# so single patches keep their order. This is why calling the box figure
# does so well. The sampler has only the variation between documents, and
# its prior, to choose $\pi$ by.

# %%
g, h = np.array([0.5, 0.3, 0.2]), np.array([0.2, 0.3, 0.5])
for share in np.linspace(1 - min(h / g), 1, 5):
    f = g + (h - g) / share
    assert f.min() > -1e-12 and np.isclose(f.sum(), 1)
    assert np.array_equal(np.argsort(f / g), np.argsort(h / g))

# %% [markdown]
# ```{solution-end}
# ```
