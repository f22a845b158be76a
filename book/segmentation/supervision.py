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
# test both, and then try the same settings on cars and people.

# %% tags=["hide-input"]
from copy import copy
from functools import partial

import numpy as np
from numpy.testing import assert_allclose
from scipy.ndimage import distance_transform_edt, gaussian_filter
from skimage.transform import resize
from sklearn.metrics import jaccard_score, roc_curve

from lmvlib import DenseSIFT, KMeansVocabulary, Segmenter, read_image
from lmvlib.datasets import (
    has_data,
    make_collage,
    split_graz,
    voc_boxes,
    voc_mask,
)
from lmvlib.features.maps import pixel_map
from lmvlib.study import records
from lmvlib.study.metrics import (
    break_even_precision,
    equal_error_accuracy,
    paired_interval,
    verdict,
)
from lmvlib.study.page import (
    interval,
    published,
    say,
    show,
    spread,
    subplots,
    table,
)
from lmvlib.study.plots import draw_image, draw_map

USES = ["sift", "dense", "kmeans", "mixture", "segmenter"]

# %%
# True runs the test experiments on your copy of the data, with fewer
# patches, words and seeds. False shows the recorded, full-size runs.
QUICK = False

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
    """Each image's rate and ROC curve, and two pooled measures."""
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
        "precision": break_even_precision(true, p),
        "overlap": jaccard_score(true, p > 0.5),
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

# %% tags=["hide-input"]
EXAMPLES = [5, 15, 25, 35]  # picked before any result was seen


def summarise(scores, examples):
    """What a record keeps: a rounded row for each variant."""
    rows = {
        key: np.array([s[key] for s in scores]) for key in scores[0]
    }
    roc = rows.pop("roc")
    rows |= {"mean": rows["rate"].mean(axis=1)}
    rows |= {"roc": roc.mean(axis=1), "roc_sd": roc.std(axis=1, ddof=1)}
    rows |= {"example_roc": roc[:, EXAMPLES]} if examples else {}
    percent = [
        [np.rint(100 * p).astype(int) for p in maps]
        for maps in examples
    ]
    return {k: v.round(4) for k, v in rows.items()} | {"maps": percent}


# %%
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


def segment(data, name, held_out, shares, model, variants, seed):
    """Fit once, and measure each variant of the settings."""
    train, test = split_graz(name, held_out)
    fitted = learn(train, shares, seed, **model)
    words, masks = fitted.describe(test), list(map(voc_mask, test))
    scores, examples = [], []
    for variant in variants:
        changed = copy(fitted).set_params(**variant)
        maps = list(map(changed.pixel_proba, words))
        scores.append(measure(maps, masks))
        examples.append([maps[m][5::10, 5::10] for m in EXAMPLES])
    pictured = (name, held_out, seed) == ("bikes", "test", 0)
    return summarise(scores, examples if pictured else [])


# %% [markdown]
# ## Choosing the settings
#
# The paper gives no patch sizes, document sizes or priors. We chose them
# by training on half of the training bicycles and scoring the other half,
# starting from the values of a prototype that had seen the test images.
# Each method gets the same search over the patches' sizes and over the
# width of the weight in {eq}`documents-pixel`.

# %% tags=["hide-input"]
SIZES = [
    [6, 9, 13, 20],
    [9, 13, 18, 26],
    [12, 17, 24, 34],
    [17, 24, 34, 48],
]
METHODS = PATCH, SINGLE, MULTI = (
    "patch",
    "single-document",
    "multi-document",
)
SPREADS = [0.15, 0.25, 0.5, 1.0]
DEFAULT = dict(sizes=SIZES[2], n_patches=10_000, words=["learnt", 500])
VALIDATE = dict(data="voc2005", name="bikes", held_out="validation")
MASKS, BOXES = (1, 0), (0, 1)
TINY = dict(sizes=SIZES[2], n_patches=300, words=["learnt", 10])
CHECK = VALIDATE | dict(shares=MASKS, model=TINY, seed=0)
search = records.run(
    "segment_search",
    segment,
    records.grid(
        **VALIDATE,
        shares=MASKS,
        model=[DEFAULT | {"sizes": sizes} for sizes in SIZES],
        variants=tuple(
            records.grid(method=list(METHODS), spread=SPREADS)
        ),
        seed=0,
    ),
    uses=USES,
    check=CHECK
    | dict(
        model=TINY | {"words": ["k-means", 10]},
        variants=({"method": SINGLE, "spread": 0.5},),
    ),
    tolerance={"mean": 0.02},
)
found = 100 * np.reshape(search["mean"].tolist(), (4, 3, 4))
table(
    {"patch sizes": f"{s[0]} to {s[-1]}"}
    | {m: f"{v:.1f}" for m, v in zip(METHODS, row.max(axis=1))}
    for s, row in zip(SIZES, found)
)
# The baselines' best is the largest patches, at the default width.
assert all(found[:, m].argmax() == 3 * 4 + 1 for m in (0, 1))
assert found[:, 2].max() - found[2, 2, 1] < 0.1
gain = found[:, 2].max(axis=1) - found[:, 0].max(axis=1)
assert np.all(np.diff(gain) < 0)
say(f"""**Validation rate (%)** at each method's best width, with 500
words and 10,000 patches. Sizes refer to an image of 200 × 200 pixels.
The documents' lead over single patches shrinks from {gain[0]:.1f} points
to {gain[-1]:.1f} as the patches grow. We give the documents patches of 12
to 34, which are within 0.1 of their best, and
the baselines their own best, 17 to 48.""")

# %% [markdown]
# The other settings change one at a time from the library's defaults:
# $\alpha = 0.5$, documents of 22, 44 and 88 that overlap by half, a prior
# strength of 10, and 30 sweeps.

# %% tags=["hide-input"]
OURS = {"pull": 8.0, "document_sizes": (33, 66), "overlap": 3}
CHANGES = [
    {},
    *records.grid(alpha=[0.1, 2.0]),
    *records.grid(document_sizes=[(22,), (44,), (88,)]),
    *records.grid(prior_strength=[0.1, 1.0, None]),
    *records.grid(n_sweeps=[10, 100]),
    *records.grid(overlap=[3, 5]),
    {"pull": 8.0},
    OURS,
]
changes = records.run(
    "segment_settings",
    segment,
    records.grid(
        **VALIDATE,
        shares=MASKS,
        model=DEFAULT,
        variants=tuple(CHANGES),
        seed=0,
    ),
    uses=USES,
    check=CHECK | dict(variants=(OURS,)),
    tolerance={"mean": 0.02},
)
rates = 100 * np.array(changes["mean"][0])
table(
    {
        "change": ", ".join(f"`{k}={v}`" for k, v in c.items())
        or "none",
        "validation rate (%)": f"{rate:.1f}",
    }
    for c, rate in zip(CHANGES, rates)
)
assert rates[:-2].max() < rates[0] + 0.1 < rates[-2] < rates[-1]
assert rates[CHANGES.index({"overlap": 5})] < rates[0]
assert CHANGES[rates.argmin()] == {"prior_strength": 0.1}

# %% [markdown]
# Only a weak prior on $\phi$ does much harm. An overlap of 5 gives
# thousands of documents, as the paper has, and gains nothing. The last two
# lines are **our addition**, and not the paper's model. A symmetric prior
# expects half of each document to be figure, and lets a large patch of
# mildly bicycle-like hedge become as certain as a wheel. So we pull each
# document towards the training share $p(z)$, with $\alpha_z = \alpha + 8\,
# p(z)$ in place of $\alpha$. Below, "our pull" means the last line, with
# its other two changes. We looked for it after the paper's model had
# failed to beat the baselines on the test images, but chose it on training
# images alone.
#
# (supervision-masks)=
# ## With masks

# %% tags=["hide-input"]
OBJECTS = ["bikes", "cars", "people"]
BASE = DEFAULT | (
    dict(n_patches=1500, words=["learnt", 100], max_descriptors=20_000)
    if QUICK
    else {}
)
TEST = dict(
    data="voc2005", held_out="test", seed=range(2 if QUICK else 3)
)
KMEANS = BASE | {"words": ["k-means", BASE["words"][1]]}
PLAN = [
    (BASE, ({}, OURS, {"method": PATCH}, {"prior_strength": None})),
    (
        BASE | {"sizes": SIZES[3]},
        ({"method": PATCH}, {"method": SINGLE}),
    ),
    (KMEANS, ({},)),
]
runs = records.run(
    "segment_masks",
    segment,
    [
        setting
        for model, variants in PLAN
        for setting in records.grid(
            name=OBJECTS,
            **TEST,
            shares=MASKS,
            model=model,
            variants=variants,
        )
    ],
    uses=USES,
    check=VALIDATE
    | {
        "shares": (0.25, 0.5),
        "model": DEFAULT
        | dict(
            n_patches=1000, words=["learnt", 50], max_descriptors=10_000
        ),
        "variants": ({}, {"method": PATCH}),
        "seed": 0,
    },
    tolerance={"mean": 0.02},
)


def average_mask(data, name):
    """Predict the mean training mask, whatever the image shows."""
    train, test = (list(map(voc_mask, s)) for s in split_graz(name))
    mean = np.mean([resize(1.0 * m, (100, 100)) for m in train], axis=0)
    maps = [resize(mean, mask.shape) for mask in test]
    return summarise([measure(maps, test)], [])


blind = records.run(
    "segment_mean_mask",
    average_mask,
    records.grid(data="voc2005", name=OBJECTS),
    uses=[],
    check=dict(data="voc2005", name="people"),
    tolerance={"mean": 0.001},
)
N = len(TEST["seed"])


def pick(name, plan, variant, key="mean"):
    """One variant's results on one object, a row for each seed."""
    rows = runs[(runs.name == name)][key].tolist()[plan * N :][:N]
    return 100 * np.array([row[variant] for row in rows])


ROWS = {
    "**multi-document**": (0, 0),
    "patch-based": (1, 0),
    "single-document": (1, 1),
    "patch-based, on the documents' patches": (0, 2),
    r"multi-document, $\phi$ fixed": (0, 3),
    "multi-document, k-means words": (2, 0),
    "multi-document, with our pull": (0, 1),
}
for key, title in {"mean": "rate", "precision": "precision"}.items():
    guess = {
        n: f"{100 * v[0]:.1f}" for n, v in zip(OBJECTS, blind[key])
    }
    table(
        [
            {f"{title} (%)": row}
            | {n: spread(pick(n, *where, key)) for n in OBJECTS}
            for row, where in ROWS.items()
        ]
        + [{f"{title} (%)": "the mean training mask"} | guess]
    )
say(f"""**Test results**: mean ± standard deviation of {N} runs. The split
is fixed, so the spread is that of the training alone. The last line
ignores the image, and predicts where objects usually are.""")


# %% tags=["remove-input"]
def lead(name, a, b):
    """A gain and its interval, with the test images as the sample."""
    a, b = (pick(name, *r, "rate").mean(axis=0) for r in (a, b))
    return paired_interval(a, b)


def leads(a, b):
    return np.array([lead(name, a, b) for name in OBJECTS])


def listed(gains):
    return ", ".join(
        f"{interval(*g)} on {n}" for g, n in zip(gains, OBJECTS)
    )


PAPER, PULLED, BEST = (0, 0), (0, 1), (1, 0)
if not QUICK:
    bikes = pick("bikes", *PAPER)
    theirs = published("lj/segment/sup1")
    assert verdict(bikes, theirs) == "exceeded"
    assert all(leads(PAPER, b)[:, 0].max() < 0 for b in (BEST, (1, 1)))
    say(f"""**The level is exceeded:** {bikes.mean():.1f}% on bikes, against
    the published *{theirs:.1f}%*. **The lead over the baselines is not
    reproduced.** Against single patches, the paper's model scores
    {listed(leads(PAPER, BEST))}. Brackets hold 95% intervals over the test
    images. On the documents' own patches the scores are
    {listed(leads(PAPER, (0, 2)))}, so even the small lead on the validation
    images does not carry over. The next sections ask why.""")
    assert leads(PAPER, (0, 2))[:, 0].max() < 0
    assert leads(PULLED, PAPER)[:, 1].min() > 0
    level = leads(PULLED, BEST)
    assert np.all(level[:, 1] < 0) and np.all(level[:, 2] > 0)
    say(f"""**Our pull** gains {listed(leads(PULLED, PAPER))}. That brings
    the documents' rate level with the best baseline's, and no further.""")
    paper, pulled, alone, single = (
        np.array([pick(n, *row, "precision").mean() for n in OBJECTS])
        for row in (PAPER, PULLED, BEST, (1, 1))
    )
    assert np.all(alone > np.maximum(paper, pulled))
    assert np.all((paper - single)[[0, 2]] > 2)
    say("""**In precision, half of the paper's claim holds.** Its model beats
    the single document on bikes and people. Single patches still lead on
    all three objects.""")
    assert leads(PAPER, (2, 0))[:, 1].min() > 0
    assert np.abs(leads(PAPER, (0, 3))[:, 0]).max() < 0.3
    say(rf"""**The learnt words matter more than the documents.** They beat
    k-means words by {listed(leads(PAPER, (2, 0)))}. **Adapting $\phi$ is
    worth nothing** that we can measure: at most
    {np.abs(leads(PAPER, (0, 3))[:, 0]).max():.1f} points either way.""")
    blind_rates = 100 * np.ravel(blind["mean"].tolist())
    assert blind_rates[2] > blind_rates[0]
    assert blind_rates[2] > pick("people", 2, 0).mean()
    say(f"""**Beware the rate.** Photographers centre their subjects, and the
    mean mask reaches {blind_rates[2]:.1f}% on people without looking,
    which is more than k-means words do.""")

# %% [markdown]
# (supervision-figure-8)=
# ### The maps (Figures 8, 9 and 12)


# %% tags=["hide-input"]
def draw_examples(maps, columns):
    """A column for each example and a row for each of `maps`."""
    rows = [
        (name, draw_map, [np.divide(m[k], 100) for k in columns])
        for name, m in maps.items()
    ]
    if has_data("voc2005"):
        paths = [split_graz("bikes")[1][EXAMPLES[k]] for k in columns]
        rows.insert(0, ("image", draw_image, map(read_image, paths)))
        rows.insert(1, ("truth", draw_image, map(voc_mask, paths)))
    size = 7, 0.2 + 1.15 * len(rows)
    fig, axes = subplots(len(rows), len(columns), figsize=size)
    for line, (name, draw, pictures) in zip(axes, rows):
        for ax, picture in zip(line, pictures):
            shown = draw(ax, picture)
        line[0].set_axis_on()
        line[0].set(xticks=[], yticks=[], ylabel=name)
    fig.colorbar(shown, ax=axes, label="p(figure)", shrink=0.6)
    return fig


SOURCE = (
    ""
    if has_data("voc2005")
    else """A book built with {ref}`the data <ref-data>` shows the
    photographs and their true masks too."""
)
first, baselines = runs.iloc[0], runs.iloc[3 * N]
maps = {
    "patches": baselines.maps[0],
    "one document": baselines.maps[1],
    "documents": first.maps[0],
    "cut at 0.5": [100 * (np.array(p) > 50) for p in first.maps[0]],
}
show(
    draw_examples(maps, range(4)),
    f"""**Four test bicycles**, picked before any result was seen. The
    documents push each region towards 0 or 1, which looks cleaner and does
    not change which regions are brightest. In the third image a plant is
    taken for a bicycle. The last row is what `predict`
    returns. {SOURCE}""",
    alt="Rows of maps of four bicycles, with blobs that grow more definite.",
    photo=True,
)


# %% tags=["hide-input"]
def draw_rocs(curves):
    fig, axes = subplots(1, 4, figsize=(7, 2.7), sharey=True)
    for k, ax in enumerate(axes):
        ax.plot([0, 1], [1, 0], ":", color="0.5")
        for (name, roc), ls in zip(
            curves.items(), ["-", "--", "-."] * 2
        ):
            ax.plot(FALSE_RATES, roc[k], ls, label=None if k else name)
        ax.set(title=f"bicycle {k + 1}", xticks=[0, 0.5, 1])
    axes[0].set_ylabel("true-positive rate")
    axes[1].set_xlabel("false-positive rate", x=1.1)
    fig.legend(
        loc="outside lower center", ncols=6 if len(curves) > 3 else 3
    )
    return fig


curves = [*baselines.example_roc, first.example_roc[0]]
show(
    draw_rocs(dict(zip(METHODS, curves))),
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
# we go back to the validation images, and take the method apart. We score
# the *patches* before {eq}`documents-pixel` and the *pixels* after it, and
# try two controls. One blurs the patch baseline's map, which is pooling
# with no model at all. The other shuffles the words among an image's figure
# patches, and among its ground patches. That leaves the patches' own rate
# exactly as it was, and makes the mistakes of neighbours independent.

# %% tags=["hide-input"]
BLURS = [0, 2, 4, 8, 16]


def pixel_rate(frames, p, small, blur=0):
    """The rate of patch values p, against a mask a quarter the size."""
    p = pixel_map(frames / 4, p, small.shape)
    p = gaussian_filter(p, blur * np.sqrt(small.size) / 200)
    return equal_error_accuracy(small.ravel(), p.ravel())


def diagnose(data, name, model, seed):
    """Each validation image's rates, and its object's width."""
    train, test = split_graz(name, "validation")
    fitted = learn(train, MASKS, seed, **model)
    rng, rows = np.random.default_rng(seed), []
    for words, mask in zip(fitted.describe(test), map(voc_mask, test)):
        x, y = words.frames[:, :2].astype(int).T
        on, shuffled = mask[y, x], words.w.copy()
        for side in (on, ~on):
            shuffled[side] = rng.permutation(shuffled[side])
        alone = fitted.set_params(method=PATCH).patch_proba(words)
        mixed = fitted.patch_proba(words._replace(w=shuffled))
        joint = fitted.set_params(method=MULTI).patch_proba(words)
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
    return {k: np.round([r[k] for r in rows], 4) for k in rows[0]}


why = records.run(
    "segment_why",
    diagnose,
    records.grid(
        data="voc2005",
        model=[DEFAULT, DEFAULT | {"sizes": SIZES[0]}],
        name=OBJECTS,
        seed=0,
    ),
    uses=USES,
    check=dict(data="voc2005", name="bikes", model=TINY, seed=0),
    tolerance={"pixels": 0.1},
)
patches, pixels, shuffled, blurred = (
    100 * np.array([np.mean(v, axis=0) for v in why[key]])
    for key in ("patches", "pixels", "shuffled", "blurred")
)
steps = {
    "patches, each alone": patches[:, 0],
    "patches, with documents": patches[:, 1],
    "pixels, from patches alone": pixels[:, 0],
    "pixels, with documents": pixels[:, 1],
    "pixels, from patches alone, at the best blur": blurred.max(axis=1),
    "pixels, from patches alone, words shuffled": shuffled,
}
table(
    {"validation rate (%)": step}
    | {n: f"{v:.1f}" for n, v in zip(OBJECTS, rates)}
    for step, rates in steps.items()
)
before, after = np.diff(patches)[:, 0], np.diff(pixels)[:, 0]
assert before[:3].min() > 4 and after[:3].max() < 1 < after[3:].min()
assert (shuffled - pixels[:, 1])[:3].min() > 3
assert np.all(blurred.max(axis=1) > pixels[:, 1] - 0.5)
say(f"""**The documents do work, but the last step does the same work.**
They make the patches {before[:3].min():.0f} to {before[:3].max():.0f}
points more accurate. A pixel, though, already averages the many patches
that cover it, and after that under one point is left. A plain blur does
as well. With patches half the size, which average less, the documents
keep {after[3:].min():.1f} to {after[3:].max():.1f} points. The paper does
not give its patches' sizes, and small ones could explain its result.""")
say(f"""**The mistakes that remain come in regions.** With the words
shuffled, the same patches give {shuffled[:3].min():.0f}% to
{shuffled[:3].max():.0f}%. Pooling cancels independent mistakes. It cannot
help along an outline, or where a whole bush looks like spokes, since there
all the neighbours agree.""")

# %% tags=["hide-input"]
fig, axes = subplots(1, 3, figsize=(7, 2.6), sharex=True, sharey=True)
for ax, row in zip(axes, why.itertuples()):
    width, gain = np.array(row.width), 100 * np.diff(row.pixels)[:, 0]
    ax.axhline(0, color="0.6", lw=1)
    ax.axvline(30, color="0.6", lw=1, ls=":")
    ax.plot(width, gain, ".")
    ax.set_title(row.name)
axes[0].set_ylabel("gain from documents (points)")
axes[1].set_xlabel("object's width, in an image of 200 × 200")
narrow = width < 30  # people, the last panel
shares = [np.mean(np.less(w, 30)) for w in why.width[:3]]
assert gain[narrow].mean() < 0 < gain[~narrow].mean()
assert np.argmax(shares) == 2
for row in why[:2].itertuples():
    assert np.diff(row.pixels)[np.less(row.width, 30)].mean() > 0
show(
    fig,
    f"""**Why people gain least.** Each dot is a validation image, and the
    width is that of the largest disc inside its mask. A narrow person is a
    minority in most documents, and is outvoted. The {narrow.sum()} people
    left of the dotted line lose {-gain[narrow].mean():.1f} points on
    average, a few of them much more, and the other {np.sum(~narrow)}
    gain {gain[~narrow].mean():.1f}.
    Narrow objects are {shares[2]:.0%} of the people, against
    {shares[0]:.0%} of the bikes and {shares[1]:.0%} of the cars. Those do
    not lose as people do, so width is not the whole story.""",
    alt="Three scatter plots. The narrow people lie mostly below zero.",
)

# %% [markdown]
# (supervision-table-4)=
# ## With less than masks (Table 4)
#
# The paper's six settings, sup1 to sup6, give masks, boxes or only a label
# to shares of the training bicycles. Each run draws the shares afresh.

# %% tags=["hide-input"]
SHARES = [(0.5, 0.5), (0.25, 0.75), (0, 1), (0, 0.5), (0, 0.25)]
WEAK = dict(name="bikes", variants=({}, OURS))
weak = records.run(
    "segment_supervision",
    segment,
    records.grid(**WEAK, shares=SHARES, model=BASE, **TEST)
    + records.grid(
        **WEAK,
        shares=BOXES,
        model=BASE | {"inside_boxes": "figure"},
        **TEST,
    ),
    uses=USES,
    check=CHECK | dict(held_out="test", shares=BOXES, variants=({},)),
    tolerance={"mean": 0.02},
)
SETTINGS = [
    "all masks",
    "½ masks, ½ boxes",
    "¼ masks, ¾ boxes",
    "all boxes",
    "½ boxes, ½ labels",
    "¼ boxes, ¾ labels",
]
groups = [runs[:N], *(weak[k * N :][:N] for k in range(6))]
# (setting, run, the paper's model or ours)
rate, precision = (
    100 * np.array([[row[:2] for row in g[key]] for g in groups])
    for key in ("mean", "precision")
)
theirs = [published(f"lj/segment/sup{k + 1}") for k in range(6)]
table(
    {
        "setting": f"sup{k + 1}: {name}",
        "published": f"*{theirs[k]:.1f}*",
        "rate": spread(rate[k, :, 0]),
        "verdict": "" if QUICK else verdict(rate[k, :, 0], theirs[k]),
        "precision": spread(precision[k, :, 0]),
        "rate with our pull": spread(rate[k, :, 1]),
    }
    for k, name in enumerate(SETTINGS)
)
if not QUICK:
    means = rate[:, :, 0].mean(axis=1)
    assert np.all(np.diff(means[:6]) < 0) and np.all(means[:6] > theirs)
    say(f"""**The order is reproduced**, at a higher level, and the fall is
    gentler. Boxes cost {means[0] - means[3]:.1f} points, where the paper
    loses *{theirs[0] - theirs[3]:.1f}*. Boxes on only a quarter of the
    images cost {means[0] - means[5]:.1f}, against
    *{theirs[0] - theirs[5]:.1f}*. Masks on a quarter win back
    {means[2] - means[3]:.1f} of the {means[0] - means[3]:.1f} points that
    boxes lose. In the paper, which concludes that a few masks are enough,
    they win back *{theirs[2] - theirs[3]:.1f}* of
    *{theirs[0] - theirs[3]:.1f}*.""")
    overlap = [100 * groups[k].overlap.str[0] for k in (3, 6)]
    assert abs(means[3] - means[6]) < 0.5
    assert overlap[0].mean() > overlap[1].mean() + 5
    say(f"""**Is it worth sampling inside the boxes?** Calling all of a box
    figure gives the same rate, {spread(rate[6, :, 0])}%, for a reason that
    the last exercise finds. But its probabilities are too high. Cut at one
    half, its masks share {spread(overlap[1])}% of their union with the true
    ones, and the sampler's share {spread(overlap[0])}%.""")

# %% [markdown]
# (supervision-figure-10)=
# ### The maps and curves (Figures 10 and 11)

# %% tags=["hide-input"]
firsts = {f"sup{k + 1}": g.iloc[0] for k, g in enumerate(groups[:6])}
show(
    draw_examples({k: r.maps[0] for k, r in firsts.items()}, range(4)),
    f"""**The same bicycles under each setting** (Figure 10). With less
    supervision the bicycles stay bright, and more of the ground joins
    them. {SOURCE}""",
    alt="Six rows of maps of four bicycles, less clean towards the bottom.",
    photo=True,
)
show(
    draw_rocs({k: r.example_roc[0] for k, r in firsts.items()}),
    "**Their ROC curves.** One image need not follow the average's order.",
    alt="Four plots of six ROC curves each.",
)

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(7, 3.3))
for k, (name, marker) in enumerate(
    {"sup1": "o", "sup4": "s", "sup5": "^"}.items()
):
    roc, sd = (
        np.array(firsts[name][key][0]) for key in ("roc", "roc_sd")
    )
    ax.plot(FALSE_RATES, roc, color=f"C{k}")
    at = slice(2 + k, 32, 4)
    ax.errorbar(
        FALSE_RATES[at],
        roc[at],
        sd[at],
        fmt=f"C{k}{marker}",
        ms=4,
        label=name,
    )
ax.plot([0, 1], [1, 0], ":", color="0.5")
ax.set(xlabel="false-positive rate", ylabel="true-positive rate")
ax.legend(loc="center right")
sd = 100 * np.std(firsts["sup1"].rate[0], ddof=1)
assert QUICK or sd > np.ptp(rate[:5, :, 0].mean(axis=1))
show(
    fig,
    f"""**The mean ROC curve of the test images** (Figure 11), in one run.
    Bars are a standard deviation over images. As the paper remarks, they
    are wide: with masks, the rate varies by {sd:.0f} points from image to
    image, which is more than these settings differ.""",
    alt="Three ROC curves close together, with long overlapping error bars.",
)

# %% [markdown]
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
assert 0.85 * 0.05 / (0.85 * 0.05 + 0.15 * 0.95) < 0.25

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
assert_allclose(pulled, alone, atol=1e-4)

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
