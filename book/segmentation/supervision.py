# %% [markdown]
# (ch-supervision)=
# # How much supervision it needs
#
# A mask is slow to draw, a box is quick, and a label ("there is a bicycle") is
# almost free. What is each worth? Section 5.5.2 of {cite:t}`larlus2009` asks
# that on Graz-02, and claims that {ref}`overlapping documents <ch-documents>`
# beat two simpler methods.

# %% tags=["hide-input"]
from copy import copy
from functools import partial
from itertools import accumulate
from operator import or_

import numpy as np
import skimage.data
from scipy.ndimage import distance_transform_edt, gaussian_filter
from skimage.transform import resize
from sklearn.metrics import jaccard_score, roc_curve

from lmvlib import (
    DenseSIFT,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    MultiDocumentModel,
    Segmenter,
    plot,
    read_image,
)
from lmvlib.datasets import box_mask, split_graz, voc_boxes, voc_mask
from lmvlib.features.maps import pixel_map
from lmvlib.models.documents import Words
from lmvlib.study import metrics, records
from lmvlib.study.claims import claim
from lmvlib.study.copies import digest_here
from lmvlib.study.map_plots import map_grid
from lmvlib.study.metrics import equal_error_accuracy, judge
from lmvlib.study.page import interval, published, say, show, subplots
from lmvlib.study.settings import (
    DOCUMENTS,
    FINE_SIFT,
    SEGMENTER,
    SIFT,
    VOCABULARY,
)
from lmvlib.study.storage import cached
from lmvlib.study.tables import beside_paper, listed, pick

RULE = "{{ref}}`{} <scorecard-rule>`".format  # links a verdict
shown = records.load("segment_motorcycle")
shown = shown.set_index("given").loc[["masks", "boxes"]]
fig, (first, *axes) = subplots(1, 3, figsize=(7, 1.7))
first.imshow(skimage.data.stereo_motorcycle()[0])
first.set(title="a new image", xticks=[], yticks=[], frame_on=False)
for ax, (given, p) in zip(axes, shown["map"].items()):
    title = f"learnt from {given}"
    plot.overlay(None, np.divide(p, 100), title=title, ax=ax)
fig.colorbar(ax.images[-1], label="p(figure)", shrink=0.8, aspect=12)
show(
    fig,
    """**Masks or boxes?** Two models that were trained on the same bicycles
    look at scikit-image's motorcycle. Their maps are much alike.""",
    alt="A motorcycle in a garage, and two similar probability maps.",
    photo=True,
)

# %% [markdown]
# **More supervision helps a little, but the documents win only when the patches
# are too small.** Tuned, we are far above the paper. With {ref}`small patches and
# poorer words <gap-graz>`, its ranking returns, and most of its numbers.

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
# An image's *ROC curve* plots the share of the figure's pixels that a threshold
# marks against the share of the ground's. The paper averages the first, the
# true-positive rate, at the point of *equal error*, where the two sum to one.
# That **rate**, in percent, is what its Table 4 holds, and is our measure.
# It is easy on false alarms when the object is small. As a check we also
# give the **precision**: the share of marked pixels that are right, when one
# threshold for all images marks as many pixels as are figure. Maps are
# smooth, so both look at every fourth pixel each way.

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
# **Table.** What each kind of supervision tells the sampler.
#
# | an image has | fixed | left to the sampler |
# |---|---|---|
# | a mask | every patch, by its centre | nothing |
# | boxes | ground, outside them | the patches inside |
# | the label "present" | nothing | every patch |
# | the label "absent" | ground, everywhere | nothing |
#
# The sampler is {eq}`documents-conditional`, run on all training images at
# once with one $\phi$ and a flat prior. The vocabulary is learnt first, on a
# sample of the patches, with the rougher label "figure wherever it may be".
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
        vocabulary=KMeansVocabulary(W) if kind == "k-means" else None,
        features=DenseSIFT(
            **SIFT | dict(n_patches=n_patches, sizes=sizes)
        ),
        random_state=seed,
        **SEGMENTER | settings | {"n_words": W},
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


FEW = dict(data="voc2005", name="bikes", n_images=12)
TINY = dict(sizes=[12, 24], n_patches=400, words=["learnt", 10])
CHECK = FEW | dict(held_out="validation", shares=[1, 0], model=TINY)
NAMES = ["patch", "single-document", "multi-document"]
VARIED = [{"pull": 8.0}, {"prior_strength": None}]
CHECK |= dict(variants=VARIED + records.grid(method=NAMES), seed=0)
CHECKS = [CHECK, CHECK | dict(model=TINY | {"words": ["k-means", 10]})]
TOLERANCE = {"mean": 0.02, "mean_p": 0.015, "counts": 0}

# %% [markdown]
# ## With masks
#
# The baselines are single patches, and one document for the whole image.
# We {ref}`tuned each method <supervision-settings>` on the training bicycles.
#
# We also try **an addition of our own**. A symmetric prior expects half of each
# document to be figure, so we *pull* it towards the training share, with
# $\alpha_z = \alpha + 8\, p(z)$, and resize the documents to suit. We
# looked for it after the paper's model had failed on the test images, but
# chose it on training images alone.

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
    "segment_masks",
    segment,
    settings,
    check=CHECKS,
    tolerance=TOLERANCE,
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


# %% [markdown]
# (supervision-masks)=
# From here on, ± is a standard deviation over seeds, on a fixed split, and
# brackets hold a 95% paired bootstrap interval over the test images.


# %% tags=["hide-input"]
def scores(method, name, key):
    """One method's results on one object, a row for each seed."""
    model, variant = METHODS[method]
    rows = pick(runs, name=name, model=model)
    return rows[key].str[rows.variants.iloc[0].index(variant)]


def lead(a, b):
    """The gain in rate and its interval, with the seeds averaged."""
    return 100 * np.array(metrics.paired_bootstrap(list(a), list(b)))


paper, patch, single, pulled, same, *_ = METHODS
by = {m: [100 * scores(m, n, "mean") for n in OBJECTS] for m in METHODS}
rows = [[m, *by[m], 100 * scores(m, "bikes", "precision")] for m in by]
precise = {row[0]: row[-1].mean() for row in rows}
rows.append(["the mean training mask", *100 * blind["mean"].str[0], ""])
caption = """Rate (%) on the test images, after training with masks. A row
that starts "with" changes the multi-document model."""
listed(["method", *OBJECTS, "precision on bikes"], rows, 1, caption)
rate = {m: scores(m, "bikes", "rate") for m in METHODS}
first, second = (lead(rate[paper], rate[m]) for m in (patch, single))
claim(
    "the methods compare as the paragraph below says",
    max(first[2], second[2]) < 0,
    np.all(np.mean(by[paper], 1) < np.mean([by[patch], by[single]], 2)),
    judge(*lead(rate[pulled], rate[patch])) == "inconclusive",
    precise[single] < precise[paper] < precise[patch],
)
say(f"""**Against tuned baselines the paper's claim
{RULE(judge(*first))}.** On bikes the documents gain {interval(*first)}
points over single patches, and
{interval(*second)} over one document, which they beat only in precision.
Cars and people agree, and our pull only draws level. The mean mask never
looks at the image, and scores because photographers centre their subjects.""")

# %% [markdown]
# (supervision-figure-8)=
# ### The maps


# %% tags=["hide-input"]
def draw_maps(maps):
    rows = {k: [np.divide(p, 100) for p in m] for k, m in maps.items()}
    return map_grid(rows, files=[] if QUICK else shown.files["masks"])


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
    """**Maps of four test bicycles** (the paper's Figures 8 and 12),
    picked before any result was seen. The
    documents push each region towards 0 or 1, which looks cleaner but does
    not change which are brightest. The last row is the paper's mask.""",
    alt="Rows of maps of four bicycles, with blobs that grow more definite.",
    photo=True,
)
show(
    draw_rocs(curves),
    """**Their ROC curves** (the paper's Figure 9). The rate is read at the
    dotted line. The images differ more than the methods do.""",
    alt="Four plots, each of three ROC curves that lie close together.",
)

# %% [markdown]
# ## With less than masks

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
    check=[
        CHECK | dict(shares=[0.25, 0.5], model=TINY | filled)
        for filled in ({}, {"inside_boxes": "figure"})
    ],
    tolerance=TOLERANCE | {"counts": 50},
)

# %% [markdown]
# (supervision-table-4)=
# The paper's six settings, sup1 to sup6, give masks, boxes or a label to shares
# of the training bicycles. Each seed draws them afresh, so ± covers the draw too.

# %% tags=["hide-input"]
groups = [pick(runs, name="bikes", model=BASE)]
groups += [pick(weak, model=BASE, shares=s) for s in SHARES.values()]
sup = {f"sup{k}": group for k, group in enumerate(groups[:6], 1)}
ours = {k: 100 * group["mean"].str[0] for k, group in sup.items()}
theirs = np.array([published(f"lj/segment/{k}") for k in sup])
rows = [
    [f"{k}: {name}", *beside_paper(ours[k], f"lj/segment/{k}").values()]
    for k, name in zip(sup, ["all masks", *SHARES])
]
caption = f"""The paper's Table 4: the rate on the test bicycles under less and
less supervision, and its verdict by {RULE("our rule")}."""
listed(
    ["setting", "rate (%)", "published", "verdict"], rows, 1, caption
)
gap = np.mean(list(ours.values()), axis=1) - theirs
few, boxed = (lead(rate[paper], groups[k].rate.str[0]) for k in (2, 3))
both = groups[3], pick(weak, model=FILLED)
sampled, filled = (100 * g.overlap.str[0].mean() for g in both)
claim(
    "the rates fall in the paper's order, and filled boxes match sup4",
    all(np.diff(theirs + gap) < 0) and gap.min() > 3,
    abs(np.diff([g["mean"].str[0].mean() for g in both])) < 0.005,
)
say(f"""**We are {gap.min():.0f} to {gap.max():.0f} points above the paper**, in
the same order. Its claim that more supervision is more precise
**{RULE(judge(*boxed))}**: masks beat boxes by {interval(*boxed)}. It also says that
a few masks are enough. Our test, a mild one, is that sup3 loses under 3
points, and that **{RULE(judge(*(3 - few[[0, 2, 1]])))}**: it loses {few[0]:.1f}.
Calling all of a box figure also gives sup4's rate; the exercise asks why.
But cut at one half, its masks share {filled:.0f}% of their union with the
true ones, and the sampler's {sampled:.0f}%.""")

# %% [markdown]
# (supervision-figure-10)=
# ### The maps and curves

# %% tags=["hide-input"]
firsts = {k: group.iloc[0] for k, group in sup.items()}
show(
    draw_maps({k: run.maps[0] for k, run in firsts.items()}),
    """**Maps of the same bicycles** (the paper's Figure 10). Further down,
    more ground is bright.""",
    alt="Six rows of maps of four bicycles, less clean towards the bottom.",
    photo=True,
)
show(
    draw_rocs({k: run.example_roc[0] for k, run in firsts.items()}),
    "**Their ROC curves.** One image need not follow the average's order.",
    alt="Four plots of six ROC curves each.",
)

# %% [markdown]
# (supervision-figure-11)=
# The paper also averages the curves over all the test images.

# %% tags=["hide-input"]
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
claim("images differ more than settings", sd > np.ptp(theirs + gap))
show(
    fig,
    f"""**The mean ROC curve** (the paper's Figure 11), in one run.
    Bars are a standard deviation over images, and are wide, as in the paper:
    with masks the rate's is {sd:.0f} points, more than the settings differ.""",
    alt="Three ROC curves close together, with long overlapping error bars.",
)


# %% [markdown]
# (gap-graz)=
# ## From our settings to the paper's
#
# We walk towards the paper, keeping each change as we make the next. Four
# follow its sections 5.2 and 5.5: a "multiclass vocabulary", which we learn
# from image labels of bikes, cars and people; plain SIFT; 1,000 words; and
# quantised descriptors. Our 5,000 codes are a guess, as is the fifth change,
# smaller patches. The sixth learns $\phi$ with one document an image, as its
# section 4.2 suggests, which cannot affect masks. We chose the steps knowing
# its Table 4, and tried their end on validation images. Each is one run, except
# that sup5 and sup6 have three draws of the supervision.


# %%
def find_words(n_images, sizes, n_patches, words, root=True, codes=0):
    """The bikes' words, learnt from three objects' image labels."""
    sets = [split(name, "test", n_images)[0] for name in OBJECTS]
    y = np.repeat(range(3), list(map(len, sets)))
    sift = DenseSIFT(**SIFT)
    sift.set_params(n_patches=n_patches, sizes=sizes, root=root)
    sparse = copy(sift).set_params(n_patches=10 * n_patches // len(y))
    bags = sparse.transform(sum(sets, []))
    model = LatentMixtureVocabulary(words[1], **VOCABULARY)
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
    seen, new = cached((digest_here(data), n_images, model), find)
    rank = np.random.default_rng(seed).permutation(len(train))
    kinds = np.digitize(rank / len(train), np.cumsum(shares))
    topics = []  # 1 is figure, 0 is ground, and -1 is free
    for path, words, k in zip(train, seen, kinds):
        x, y = words.frames[:, :2].astype(int).T
        box = box_mask(voc_boxes(path)[0], words.shape)[y, x]
        topics.append([voc_mask(path)[y, x], -1 * box, -1][k])
    plain = MultiDocumentModel(
        model["words"][1], random_state=seed, **DOCUMENTS
    )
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
        p = metrics.break_even_precision(*map(np.hstack, (true, maps)))
        scores.append(dict(rate=rate, mean=rate.mean(), precision=p))
    return stack(scores) | {"counts": fitted.word_counts_.sum(axis=0)}


W = BASE["words"][1]
SMALL = BASE | {"sizes": [6, 9, 13, 20]}
STEPS = {
    "words from three objects' labels": {},
    "SIFT, not RootSIFT": {"root": False},
    "twice the words": {"words": ["learnt", 2 * W]},
    "quantised descriptors": {"codes": 10 * W},
    "patches half the size": {"sizes": SMALL["sizes"]},
}
models = list(accumulate(STEPS.values(), or_, initial=BASE))[1:]
WHOLE = {"document_sizes": [1000], "overlap": 1}  # one for an image
START = DATA | dict(shares=[MASKS], training={}, seed=0)
END = START | dict(model=models[-1], training=[{}, WHOLE])
less = list(SHARES.values())
SIX = dict(data="voc2005", n_images=6, seed=0)
CODED = TINY | {"root": False, "codes": 50}
walked = records.run(
    "segment_walk",
    walk,
    records.grid(**START, model=models)
    + records.grid(**END | dict(shares=less[:3]))
    + records.grid(**END | dict(shares=less[3:], seed=SEEDS)),
    check=[
        SIX | dict(shares=MASKS, model=TINY, training={}),
        SIX | dict(shares=[0.25, 0.5], model=CODED, training=WHOLE),
    ],
    tolerance={"mean": 0.03, "counts": 100},
)

# %% [markdown]
# (gap-graz-documents)=
# First, with masks: which change lets the documents win?

# %% tags=["hide-input"]
path = {"each tuned": [rate[m] for m in (paper, single, patch)]}
full = pick(walked, shares=MASKS)
path |= {k: np.array(r)[:, None] for k, r in zip(STEPS, full.rate)}
rows, leads = [], np.array([lead(r[0], r[2]) for r in path.values()])
for (step, rates), gain in zip(path.items(), leads):
    cells = [100 * np.mean([*r], axis=1).round(4) for r in rates]
    rows.append([step, *cells, f"{interval(*gain)} {judge(*gain)}"])
caption = f"""Rate (%) on the test bicycles as the changes add up, and the
documents' gain, judged by {RULE("our rule")}."""
listed(
    ["change", *NAMES[::-1], "documents beat patches"], rows, 1, caption
)
loss = -np.diff([[c.mean() for c in row[1:4]] for row in rows], axis=0)
claim(
    "quantising costs the documents most, and small patches the others",
    list(loss.argmax(axis=0)) == [3, 4, 4],
    leads[:-1, 0].max() < 1 and leads[-1, 1] > 3 and loss[1].min() > 0,
)
say(f"""**Small patches give the documents their lead**: they cost
single patches {loss[4, 2]:.1f} points, and the documents {loss[4, 0]:.1f}.
**Poorer words lower every method.** Quantising costs the documents
{loss[3, 0]:.1f}, and plain SIFT {loss[1, 0]:.1f}. The second row also gives
the baselines the documents' patches, which alone costs single patches
{lead(rate[patch], rate[same])[0]:.1f}.""")

# %% [markdown]
# (gap-graz-table)=
# Then, after all the changes, with less than masks.

# %% tags=["hide-input"]
five, six = ([100 * full[-1:]["mean"].str[0]] for _ in range(2))
for shares in less:
    for column, training in ((five, {}), (six, WHOLE)):
        found = pick(walked, training=training, shares=shares)
        column.append(100 * found["mean"].str[0])
rows = [
    [k, f"*{t:.1f}*", a, metrics.match(a, t), b, metrics.match(b, t)]
    for k, t, a, b in zip(sup, theirs, five, six)
]
heads = ["setting", "published", "five changes", "verdict"]
caption = f"""The paper's Table 4 again: rate (%) after five changes, and after
the sixth, one document an image in training. Verdicts follow
{RULE("our rule")}."""
listed([*heads, "six changes", "its verdict"], rows, 1, caption)
left = np.array(list(map(np.mean, five))) - theirs
claim(
    "the rows compare with Table 4 as the paragraph below says",
    [row[3] for row in rows] == 5 * ["matches"] + ["higher"],
    left.min() > 0 and all(left < gap / 2) and five[5].std() > 3,
    all(six[k].min() < 50 < six[k].max() for k in (4, 5)),
    precise[paper] < theirs[0] - 3 and np.argmax(gap - left) == 5,
)
say(f"""**Five changes close over half of the gap in every row**, and
five rows match. Weak supervision suffers most from them. Sup6 stays
{left[5]:.0f} points high, but varies widely with the draw. The sixth change
overshoots: with one document an image, a run can end worse than chance. It is
the rate that fits, and not the precision, which with masks starts too low, at
{precise[paper]:.0f}%, and ends at {100 * full.precision.iloc[-1][0]:.0f}%.""")

# %% [markdown]
# That these settings suffice does not show that the paper used them, and each
# step's size depends on the order. We lack its split, and did not try its
# 128-dimensional Gaussians.
#
# (supervision-why)=
# ### Optional: why good patches leave the documents nothing to do
#
# On validation images, we score the *patches* before {eq}`documents-pixel`
# and the *pixels* after it. One control blurs the patch baseline's map.
# Another shuffles the words among an image's figure patches, and among its
# ground patches, which makes the mistakes of neighbours independent.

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
before, after = patches[1] - patches[0], pixels[1] - pixels[0]
claim(
    "the steps gain what the paragraph below says",
    before[:3].min() > 3 * after[:3].max(),
    after[:3].max() < after[3:].min(),
    all(blurred.max(axis=0) > pixels[1] - 0.5),
    min((shuffled - pixels[1])[:3]) > 3,
)
say(f"""**The documents pool neighbours, and so does a pixel.** On all
three objects they make our patches {before[:3].min():.1f} to
{before[:3].max():.1f} points more accurate. But a pixel already averages the
patches that cover it, and then at most {after[:3].max():.1f} is left.
Patches half the size average less, and leave {after[3:].min():.1f} to
{after[3:].max():.1f}. At either size, the
best plain blur comes within half a point of the documents, or beats them.
With the words shuffled our patches beat the documents by over 3 points, so
the mistakes that remain come in regions: where a whole bush looks like
spokes, all the neighbours agree.""")

# %% [markdown]
# (supervision-settings)=
# ## How the settings were chosen
#
# We trained on half of the training bicycles and scored the other half,
# starting from a prototype that had seen the test images. Each method gets the
# same search over the patches' sizes, in an image of 200 × 200, and the width
# of the weight in {eq}`documents-pixel`. Other settings change one at a time.

# %% tags=["hide-input"]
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
    check=CHECK,
    tolerance=TOLERANCE,
)
changes = records.run(
    "segment_settings",
    segment,
    records.grid(**TUNE, model=BASE, variants=[CHANGES]),
    check=CHECK,
    tolerance=TOLERANCE,
)

# %% tags=["hide-input"]
found = 100 * np.array(list(search["mean"]))
found = found.reshape(len(MODELS), len(NAMES), -1)
best, rates = found.max(axis=2), 100 * np.array(changes["mean"][0])
rows = [[m["sizes"], *row] for m, row in zip(MODELS, best)]
caption = "Validation rate (%) of one run, at each method's best width."
listed(["patch sizes", *NAMES], rows, 1, caption)
claim(
    "the settings compare as the paragraph below says",
    all(found[-1, :2, 1] == best[:, :2].max(axis=0)),
    best[:, 2].max() - found[MODELS.index(BASE), 2, 1] < 0.2,
    rates[:-2].max() < rates[0] + 0.1 < rates[-1] == rates.max(),
    np.sort(rates)[1] > rates[0] - 1,
    CHANGES[rates.argmin()] == {"prior_strength": 0.1},
)

# %% [markdown]
# We give the documents patches of 12 to 34, which are within 0.2 of their best,
# and the baselines 17 to 48. Of the other changes, only our pull gains over 0.1,
# and only a prior strength of 0.1 loses over 1. We tried $\alpha$ from 0.1
# to 2, each size of document alone, 10 and 100 sweeps, and an overlap of 5,
# which gives thousands of documents.
#
# (supervision-sharp)=
# ## Sharper masks
#
# The paper ends by asking for more accurate boundaries. Its map $p$, which
# every result above uses, is `Segmenter(refine=False)`. By default `Segmenter`
# adds two cues of our own, and joins the three by a logistic regression:
#
# $$
# \begin{aligned}
# \operatorname{logit} p'(u) = {} & a \operatorname{logit} p(u) \\
# & + b\, \mathrm{colour}(u) \\
# & + c\, \mathrm{place}(u) + d.
# \end{aligned}
# $$ (supervision-refined)
#
# The *colour* cue is a log likelihood ratio. It asks whether the colour of pixel
# $u$ is commoner where this image's own map is high or where it is low, so it
# follows the object's edges. The *place* cue is the log odds of the mean training
# mask. It is dropped for an image whose map disagrees with it. The weights and
# the threshold are fitted on training images, each mapped by topics that had not
# seen it. With boxes, the truth is taken to be 0 outside them and $p$ inside.
#
# We chose this form on validation images, and score its masks by their
# *intersection over union* (IoU) with the true ones, over all test pixels.


# %%
def sharpen(data, name, given, seed, n_images=None, **settings):
    """Masks of the plain map, the refined one and the mean mask."""
    train, test = split(name, "test", n_images)
    read = voc_mask if given == "masks" else lambda p: voc_boxes(p)[0]
    model = Segmenter(
        features=DenseSIFT(**FINE_SIFT),
        random_state=seed,
        **SEGMENTER | dict(refine=True, threshold=None) | settings,
    ).fit(train, **{given: list(map(read, train))})
    plain = list(map(model.pixel_proba, model.describe(test)))
    refined = list(map(model.refine_proba, test, plain))

    # The mean mask is cut where it fits the training masks best.
    seen = np.array([resize(voc_mask(p), (100, 100)) for p in train])
    mean, cuts = seen.mean(axis=0), np.linspace(0.02, 0.98, 49)
    cut = max(cuts, key=lambda cut: iou(seen, mean > cut))
    masks = list(map(voc_mask, test))
    usual = [resize(mean > cut, mask.shape) for mask in masks]

    true, usual, p, q = map(pooled, (masks, usual, plain, refined))
    found = usual, p > 0.5, q > model.threshold_
    kept = EXAMPLES % len(test) if name == "bikes" else []
    return {
        "iou": [iou(true, marked) for marked in found],
        "brier": [np.mean((1.0 * true - r) ** 2) for r in (p, q)],
        "weights": model.weights_[0].round(2),
        "figure": true.mean(),
        "maps": [
            [percent(maps[m]) for m in kept]
            for maps in (plain, refined)
        ],
    }


def iou(true, marked):
    return 100 * np.sum(true & marked) / np.sum(true | marked)


def pooled(arrays):
    return np.concatenate([a[2::4, 2::4].ravel() for a in arrays])


def percent(p):
    return np.rint(100 * p[5::10, 5::10]).astype(int)


SHARP = DATA | dict(name=OBJECTS)
if QUICK:
    SHARP |= dict(n_words=30, max_descriptors=10_000)
sharp = records.run(
    "segment_sharp",
    sharpen,
    records.grid(**SHARP, given="masks", seed=0),
    check=FEW
    | dict(n_images=4, n_words=10, max_descriptors=2000)
    | dict(given="masks", seed=0),
    tolerance={"iou": 8.0, "brier": 0.04, "figure": 1e-6},
)

# %% tags=["hide-input"]
ious, briers = (np.array(list(sharp[k])).T for k in ("iou", "brier"))
ways = "the mean training mask", "the paper's map", "our refined map"
caption = """IoU (%) on the test images, in their original colour, after training
with masks. There is one run, with one seed, for each object."""
rows = [[way, *row, row.mean()] for way, row in zip(ways, ious)]
listed(["mask", *OBJECTS, "mean"], rows, 1, caption)
gains = ious[2] - ious[1]
claim(
    "the refined map is the best on each object, by both measures",
    np.all(ious.argmax(axis=0) == 2) and all(briers[1] < briers[0]),
)
say(f"""**The refinement gains {gains.mean():.1f} points of IoU on average**, from
{gains.min():.1f} on {OBJECTS[gains.argmin()]} to {gains.max():.1f} on
{OBJECTS[gains.argmax()]}. Its probabilities are better too: their mean squared
error, the *Brier score*, falls from {briers[0].mean():.3f} to
{briers[1].mean():.3f}.""")
show(
    draw_maps(dict(zip(["the paper's", "refined"], sharp.maps[0]))),
    """**The same four bicycles, before and after the refinement.**""",
    alt="Two rows of maps of four bicycles. The lower has less bright ground.",
    photo=True,
)

# %% [markdown]
# ## Summary
#
# - Masks beat boxes and boxes beat labels, in the paper's order, but by little.
# - Against tuned baselines, overlapping documents do not raise the rate: a
#   pixel already pools the patches that cover it. They win with small patches.
# - Poorer words and smaller patches bring our rates down to most of the paper's.
# - An image's own colours and the object's usual place sharpen the masks.
#
# ## Further reading
#
# - {cite:t}`opelt2006` introduce Graz-02, and learn from image labels alone.
# - {cite:t}`everingham2006` describe the PASCAL challenge from which our copy
#   comes, and its scoring by ROC curves and equal error rates.
#
# ## Exercises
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
    print(f"share {share:.1f}: f / g = {abs(f / g).round(2)}")

# %% [markdown]
# ```{solution-end}
# ```
