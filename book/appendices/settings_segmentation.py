# %% [markdown]
# (app-segmentation)=
# # Settings and gaps: segmentation
#
# This appendix holds the workings behind {ref}`ch-supervision`: how its settings were chosen, why
# its scores are above those of {cite:t}`larlus2009`, why the documents add so little, and how the
# library sharpens a map. Unless we say otherwise, a score is the true-positive rate at equal error,
# in percent, and brackets hold a 95% bootstrap interval over the images.

# %% tags=["hide-input"]
from copy import copy
from functools import partial

import numpy as np
from skimage.transform import resize

from lmvlib import (
    DenseSIFT,
    KMeansVocabulary,
    MultiDocumentModel,
    Segmenter,
    read_image,
)
from lmvlib.datasets import box_mask, voc_boxes, voc_mask
from lmvlib.features.maps import pixel_map
from lmvlib.models.documents import Words
from lmvlib.study import records
from lmvlib.study.claims import claim
from lmvlib.study.copies import digest_here
from lmvlib.study.metrics import (
    break_even_precision,
    equal_error_accuracy,
    judge,
    match,
    paired_bootstrap,
)
from lmvlib.study.page import interval, listing, published, say
from lmvlib.study.segment_steps import (
    BOX,
    CHECK,
    EXAMPLES,
    FEW,
    MASK,
    METHODS,
    OBJECTS,
    RIVALS,
    SHARES,
    TINY,
    TOLERANCE,
    TUNED,
    by_key,
    draw_supervision,
    fit_segmenter,
    graz_images,
    percentages,
    rivals,
    score_variants,
    small_map,
    summarise_maps,
    thinned,
)
from lmvlib.study.settings import DOCUMENTS, FINE_SIFT, SEGMENTER, SIFT
from lmvlib.study.steps import LEARNT, make_vocabulary
from lmvlib.study.storage import cached
from lmvlib.study.tables import listed, pick

# %%
QUICK = False  # True computes small versions on your copy of the data

BASE, DATA, SEEDS = TUNED, dict(data="voc2005"), range(3)
if QUICK:
    BASE = TUNED | dict(n_patches=1000, words=["learnt", 30])
    DATA, SEEDS = DATA | dict(n_images=12), range(1)
SMALL = BASE | {"sizes": [6, 9, 13, 20]}
MASKS = SHARES["sup1"]

# %% [markdown]
# (supervision-settings)=
# ## How the settings were chosen
#
# We trained on half of the training bicycles, with masks, and scored the other half. Our first
# guesses came from a prototype that had seen the test images. The paper's three methods get the
# same search over the sizes of the patches and over the width of the Gaussian weight in
# {eq}`documents-pixel`, which the library calls `spread`. For the blurred patches we search the
# width of the blur instead. The documents' other settings are then changed one at a time.

# %% tags=["remove-input"]
listing(score_variants)


# %%
def validate_segmenter(
    data, name, held_out, shares, model, variants, seed, n_images=None
):
    train, validation = graz_images(name, held_out, n_images)
    fitted = fit_segmenter(train, shares, seed, **model)
    return score_variants(fitted, variants, validation)


SIZES = [[6, 9, 13, 20], [12, 17, 24, 34], [17, 24, 34, 48]]
SIZES += [[24, 34, 48, 68], [34, 48, 68, 96]]
VARIANTS = records.grid(method=METHODS, spread=[0.15, 0.25, 0.5, 1.0])
VARIANTS += records.grid(method="patch", blur=[2, 4, 8, 16])
ASYMMETRIC = {"pull": 8.0, "document_sizes": [33, 66], "overlap": 3}
CHANGES = {
    "none": {},
    "α = 0.1, in place of 0.5": {"alpha": 0.1},
    "α = 2": {"alpha": 2.0},
    "only documents of side 22": {"document_sizes": [22]},
    "only of side 44": {"document_sizes": [44]},
    "only of side 88": {"document_sizes": [88]},
    "prior strength s = 0.1, in place of 10": {"prior_strength": 0.1},
    "s = 1": {"prior_strength": 1.0},
    "φ fixed": {"prior_strength": None},
    "10 sweeps, in place of 30": {"n_sweeps": 10},
    "100 sweeps": {"n_sweeps": 100},
    "about twice the documents": {"overlap": 3},
    "thousands of documents": {"overlap": 5},
    "asymmetric prior": {"pull": 8.0},
    "the same, with sides 33 and 66": ASYMMETRIC,
}
TUNE = DATA | dict(name="bikes", held_out="validation", seed=0)
TUNE |= dict(shares=[MASKS])
models = [BASE | {"sizes": sizes} for sizes in SIZES]
search = records.run(
    "segment_search",
    validate_segmenter,
    records.grid(**TUNE, model=models, variants=[VARIANTS]),
    check=CHECK,
    tolerance=TOLERANCE,
)
WIDER = records.grid(method=METHODS[:2], spread=[2.0, 4.0])
wider = records.run(
    "segment_wider",
    validate_segmenter,
    records.grid(**TUNE, model=SMALL, variants=[WIDER]),
    check=CHECK,
    tolerance=TOLERANCE,
)
changes = records.run(
    "segment_settings",
    validate_segmenter,
    records.grid(**TUNE, model=BASE, variants=[list(CHANGES.values())]),
    check=CHECK,
    tolerance=TOLERANCE,
)

# %% tags=["hide-input"]
NAMES = ["patch-based", "single-document", "multi-document"]
found = 100 * np.array(list(search["mean"]))  # sizes, variants
best = found.reshape(len(SIZES), 4, -1).max(axis=2)
listed(
    ["patch sizes", *NAMES, "blurred patches"],
    [[f"{s[0]} to {s[-1]}", *row] for s, row in zip(SIZES, best)],
    caption="""Scores on the validation bicycles, for one seed, at each
    method's best width.""",
)
claim("the documents lead at 17 to 48", best[2].argmax() == 2)
claim(
    "17 to 48 is best for every method", all(best.argmax(axis=0) == 2)
)
for sizes, scores, tops in zip(SIZES[:3], found, best):
    top = dict(zip([*NAMES, "blurred patches"], tops))
    for name, variant in zip(RIVALS, rivals(sizes)):
        used = VARIANTS.index({"method": "multi-document"} | variant)
        claim(
            "each has its best width", top[name] - scores[used] < 0.05
        )
still = 100 * max(wider["mean"][0]) - best[0, :2].max()
claim("a still wider weight gains nothing", still < 0.05)
say("""Every method does best with patches of 17 to 48. On these images the
documents are slightly ahead there, whereas on the test images they are
slightly behind. {ref}`ch-supervision` compares the methods on the first three rows, and
gives each its best width, or the default of 0.25 where the two tie. With the
smallest patches the baselines prefer a width of 1, at which the weight is
already almost uniform over the patch; widths of 2 and 4 tie with it.
Table 4 uses 12 to 34, which is the library's default.""")

scores = 100 * np.array(changes["mean"][0])
listed(
    ["change", "score"],
    zip(CHANGES, scores),
    caption="""The multi-document model on the validation bicycles, for
    one seed, with one setting changed at a time.""",
)
claim(
    "only the asymmetric prior helps, and only a weak prior hurts much",
    scores[:-2].max() < scores[0] + 0.1 < scores[-1] == scores.max(),
    np.sort(scores)[1] > scores[0] - 1,
    list(CHANGES.values())[scores.argmin()] == {"prior_strength": 0.1},
)

# %% [markdown]
# Only one change loses more than a point: with a weak prior on $\phi$, a new image forgets its
# training. Only one gains more than a tenth of a point, and it is an addition of our own. A
# symmetric prior expects half of each document to be figure, although most patches are ground. Our
# {ref}`asymmetric prior <def-asymmetric-prior>` is $\alpha_z = \alpha + 8\, p(z)$, where $p(z)$ is
# the topic's share in training. (The library's argument is `pull=8`.) We looked for it after the
# published model had failed to win on the test images, and no result of the main text uses it.
#
# (supervision-blind)=
# ## A baseline that ignores the image
#
# Photographers centre their subjects, so we can score far above chance without looking at the test
# image at all. This baseline always predicts the mean of the training masks.


# %%
def average_mask(data, name, n_images=None):
    """Predict the mean training mask, whatever the image shows."""
    train, test = graz_images(name, "test", n_images)
    small = [resize(1.0 * voc_mask(path), (100, 100)) for path in train]
    mean, masks = np.mean(small, axis=0), list(map(voc_mask, test))
    maps = [resize(mean, mask.shape) for mask in masks]
    return by_key([summarise_maps(maps, masks)])


blind = records.run(
    "segment_mean_mask",
    average_mask,
    records.grid(**DATA, name=OBJECTS),
    check=FEW,
    tolerance={"rate": 0.006, "mean": 0.002, "mean_p": 0.0002},
)

# %% tags=["remove-input"]
bikes, cars, people = 100 * blind["mean"].str[0]
say(f"""It scores {bikes:.1f} on the test bicycles, {cars:.1f} on the cars
and {people:.1f} on the people.""")

# %% [markdown]
# (gap-graz)=
# ## Why are we above Larlus and Jurie's Table 4?
#
# We move from our settings towards theirs in six steps, keeping each change as we make the next.
#
# 1. Their section 5.5 keeps a "multiclass vocabulary", so we learn the words from the image labels
#    of bikes, cars and people, and not from the bicycles' masks.
# 2. We use plain SIFT, without the square root that RootSIFT takes of each entry.
# 3. We use their default of 1,000 words.
# 4. They applied {ref}`vector quantisation <def-vector-quantisation>` to their descriptors, to save
#    memory. We replace each descriptor by the nearest of 5,000 centres, a number that is our guess.
#    On Birds such codes {ref}`fit Table 2 poorly <gap-readings>`, so this step is doubtful.
# 5. We halve the sizes of the patches, which they do not state. This is a guess too.
# 6. We train $\phi$ with one document per image, as their section 4.2 suggests. This cannot affect
#    training with masks, where no topic is sampled.
#
# We chose the steps knowing Table 4, and tried their end point on validation images. Each result is
# one run, except that sup5 and sup6 have three draws of the supervision.


# %%
def find_words(n_images, sizes, n_patches, words, root=True, codes=0):
    """The bicycles' words, learnt from three objects' image labels."""
    paths, y = [], []
    for label, name in enumerate(OBJECTS):
        train, _ = graz_images(name, "test", n_images)
        paths += train
        y += [label] * len(train)
    sift = DenseSIFT(**SIFT)
    sift.set_params(n_patches=n_patches, sizes=sizes, root=root)
    sparse = copy(sift).set_params(n_patches=10 * n_patches // len(y))
    bags = sparse.transform(paths)
    if codes:  # replace each descriptor by the nearest of this many
        quantiser = KMeansVocabulary(codes, n_iter=8, random_state=0)
        nearest = quantiser.fit(bags).assign(bags)
        bags = [quantiser.centers_[code] for code in nearest]
    vocabulary = make_vocabulary(LEARNT, words[1], seed=0)
    vocabulary.fit(bags, np.array(y))
    if codes:
        [word_of_code] = vocabulary.assign([quantiser.centers_])

    def describe(path):
        image = read_image(path)
        bag, frames = sift.extract(image)
        [w] = (quantiser if codes else vocabulary).assign([bag])
        return Words(
            word_of_code[w] if codes else w, frames, image.shape
        )

    train, test = graz_images("bikes", "test", n_images)
    return list(map(describe, train)), list(map(describe, test))


# %%
def known_topics(path, words, kind):
    """Each patch's topic: 1 for figure, 0 for ground, -1 if unknown."""
    x, y = words.frames[:, :2].astype(int).T
    if kind == MASK:
        return voc_mask(path)[y, x]
    if kind == BOX:
        return -1 * box_mask(voc_boxes(path)[0], words.shape)[y, x]
    return -1


def walk(data, model, shares, training, seed, n_images=None):
    """Score the documents and, with masks, the two baselines."""
    train, test = graz_images("bikes", "test", n_images)
    find = partial(find_words, n_images, **model)
    seen, new = cached((digest_here(data), n_images, model), find)
    kinds = draw_supervision(len(train), shares, seed)
    topics = list(map(known_topics, train, seen, kinds))
    n_words = model["words"][1]
    fitted = MultiDocumentModel(n_words, random_state=seed, **DOCUMENTS)
    fitted.set_params(**training).fit(seen, topics)
    fitted.set_params(**DOCUMENTS)  # new images get the usual documents

    masks = [voc_mask(path)[2::4, 2::4] for path in test]
    truths, rows = [mask.ravel() for mask in masks], []
    methods = METHODS[::-1] if shares == MASKS else ["multi-document"]
    for method in methods:
        found = fitted.set_params(method=method).predict_proba(new)
        maps = [
            pixel_map(words.frames / 4, p, mask.shape).ravel()
            for words, p, mask in zip(new, found, masks)
        ]
        rate = np.round(
            list(map(equal_error_accuracy, truths, maps)), 4
        )
        precision = break_even_precision(
            np.hstack(truths), np.hstack(maps)
        )
        rows.append(
            dict(rate=rate, mean=rate.mean(), precision=precision)
        )
    return by_key(rows) | {"counts": fitted.word_counts_.sum(axis=0)}


# %%
W = BASE["words"][1]
STEPS = {
    "1. words from image labels": {},
    "2. plain SIFT": {"root": False},
    "3. twice the words": {"words": ["learnt", 2 * W]},
    "4. quantised descriptors": {"codes": 10 * W},
    "5. patches of half the size": {"sizes": SMALL["sizes"]},
}
models, model = [], BASE
for change in STEPS.values():
    model = model | change
    models.append(model)
ONE_DOCUMENT = {"document_sizes": [1000], "overlap": 1}
END = DATA | dict(model=models[-1], training=[{}, ONE_DOCUMENT])
weaker = list(SHARES.values())[1:]
SIX = dict(data="voc2005", n_images=6, seed=0)
CODED = TINY | {"root": False, "codes": 50}
walked = records.run(
    "segment_walk",
    walk,
    records.grid(
        **DATA, model=models, shares=[MASKS], training={}, seed=0
    )
    + records.grid(**END, shares=weaker[:3], seed=0)
    + records.grid(**END, shares=weaker[3:], seed=SEEDS),
    check=[
        SIX | dict(shares=MASKS, model=TINY, training={}),
        SIX
        | dict(shares=[0.25, 0.5], model=CODED, training=ONE_DOCUMENT),
    ],
    tolerance={"mean": 0.03, "counts": 100},
)

# %% [markdown]
# (gap-graz-documents)=
# ### Which change lets the documents win?

# %% tags=["hide-input"]
with_masks = pick(walked, shares=MASKS)
rates = 100 * np.array(list(with_masks.rate))  # step, method, image
means = rates.mean(axis=2)
gains = [paired_bootstrap(step[0], step[2]) for step in rates]
listed(
    ["change", *NAMES[::-1], "documents minus patches"],
    [
        [step, *row, interval(*gain)]
        for step, row, gain in zip(STEPS, means, gains)
    ],
    caption="""Scores on the test bicycles as the changes accumulate, after
    training with masks, for one seed. In each row the three methods have
    the same patches and words.""",
)
losses = -np.diff(means, axis=0)
claim(
    "the documents win after quantisation, and most with small patches",
    [judge(*gain) for gain in gains]
    == 3 * ["inconclusive"] + 2 * ["holds"],
    gains[-1][0] > 2 * gains[-2][0],
    losses[0].min() > 0 and losses[2].min() > 0,
)
say(f"""**The documents win when single patches are unreliable.** They first
draw ahead with quantised descriptors, which cost the patch-based method
{losses[2, 2]:.1f} points and the documents {losses[2, 0]:.1f}. Halving the
patches costs the patch-based method another {losses[3, 2]:.1f} points, and
the documents only {losses[3, 0]:.1f}. We did not try a blur in these runs.""")

# %% [markdown]
# (gap-graz-table)=
# ### Table 4 after the changes

# %% tags=["hide-input"]
five, six = {}, {}
for name, shares in SHARES.items():
    runs = pick(walked, model=models[-1], shares=shares)
    five[name] = 100 * pick(runs, training={})["mean"].str[0]
    six[name] = five[name]  # with masks, the sixth change does nothing
    if shares != MASKS:
        runs = pick(runs, training=ONE_DOCUMENT)
        six[name] = 100 * runs["mean"].str[0]
theirs = {name: published(f"lj/segment/{name}") for name in SHARES}
verdicts = [match(five[name], theirs[name]) for name in SHARES]
listed(
    ["setting", "published", "five changes", "verdict", "six changes"],
    [
        [name, f"*{theirs[name]:.1f}*", five[name], verdict, six[name]]
        for name, verdict in zip(SHARES, verdicts)
    ],
    caption="""Table 4 of Larlus and Jurie beside our scores on the test
    bicycles after five changes, and after all six. The last two rows give
    the mean ± standard deviation over three draws.""",
)
masked = records.load("segment_masks")
before = percentages(masked, "precision", model=TUNED).mean()
after = 100 * with_masks.precision.iloc[-1][0]
claim(
    "five changes match five rows, and the precision never does",
    verdicts == 5 * ["matches"] + ["higher"],
    six["sup5"].min() < 50 and six["sup6"].min() < 50,
    after < before < theirs["sup1"] - 3,
)
say(f"""**After five changes, five of the six rows match.** The last row
stays {five["sup6"].mean() - theirs["sup6"]:.0f} points high.
The sixth change goes too far: when some images
have only a label, a run can end worse than chance.""")
say(f"""Could Table 4 hold a stricter measure instead, such as the
precision? Our runs suggest that it does not. With masks the published value
is {theirs["sup1"]:.1f}. Our precision is already below that with our own
settings, at {before:.0f}%, and the five changes lower it further, to
{after:.0f}%. The true-positive rate at equal error starts above the
published value and comes down to {five["sup1"].mean():.1f}%. It is the
measure that agrees with the table, and the one that their text
defines.""")

# %% [markdown]
# That these changes suffice does not show that Larlus and Jurie made them, and the size of each
# step depends on the order. We lack their split, and did not try their 128-dimensional Gaussians.
#
# (supervision-why)=
# ## Why good patches leave the documents little to do
#
# On validation images, we score the patches before the averaging of {eq}`documents-pixel`, and the
# pixels after it. We add a control to the patch-based method, which shuffles the words among an
# image's figure patches, and among its ground patches. That keeps the number of misleading words,
# but makes the mistakes of neighbouring patches independent.


# %%
def pixel_rate(frames, p, small):
    """Score patch values p against a mask of a quarter the size."""
    p = pixel_map(frames / 4, p, small.shape)
    return equal_error_accuracy(small.ravel(), p.ravel())


def diagnose(data, name, model, seed, n_images=None):
    """Each validation image's scores, on patches and on pixels."""
    train, test = graz_images(name, "validation", n_images)
    fitted = fit_segmenter(train, MASKS, seed, **model)
    baseline = copy(fitted).set_params(method="patch")
    rng, rows = np.random.default_rng(seed), []
    for words, mask in zip(fitted.describe(test), map(voc_mask, test)):
        x, y = words.frames[:, :2].astype(int).T
        figure, shuffled = mask[y, x], words.w.copy()
        for side in (figure, ~figure):
            shuffled[side] = rng.permutation(shuffled[side])
        alone = baseline.patch_proba(words)
        mixed = baseline.patch_proba(words._replace(w=shuffled))
        joint = fitted.patch_proba(words)
        small = mask[2::4, 2::4]
        of_patches = partial(equal_error_accuracy, figure)
        of_pixels = partial(pixel_rate, words.frames, small=small)
        row = {
            "patches": [of_patches(alone), of_patches(joint)],
            "pixels": [of_pixels(alone), of_pixels(joint)],
            "shuffled": of_pixels(mixed),
        }
        rows.append(row)
    result = {k: np.round([row[k] for row in rows], 4) for k in rows[0]}
    return result | {"mean": result["pixels"].mean(axis=0)}


why = records.run(
    "segment_why",
    diagnose,
    records.grid(**DATA, model=[BASE, SMALL], name="bikes", seed=0),
    check=FEW | dict(model=TINY, seed=0),
    tolerance={"mean": 0.02},
)

# %% tags=["hide-input"]
patches, pixels, shuffled = (
    100 * np.array([np.mean(images, axis=0) for images in why[key]]).T
    for key in ("patches", "pixels", "shuffled")
)
on_patches, on_pixels = patches[1] - patches[0], pixels[1] - pixels[0]
by_shuffle = shuffled - pixels[0]
titles = [f"{m['sizes'][0]} to {m['sizes'][-1]}" for m in why.model]
listed(
    [
        "patch sizes",
        "documents: patches",
        "documents: pixels",
        "shuffle",
    ],
    zip(titles, on_patches, on_pixels, by_shuffle),
    caption="""Points gained over the patch-based method on the validation
    bicycles, for one seed and at the default width. The last two
    columns score pixels.""",
)
claim(
    "the gains compare as the paragraph below says",
    on_patches[0] > 3 * on_pixels[0],
    on_pixels[0] < on_pixels[1],
    all(by_shuffle > on_pixels + 3),
)

# %% [markdown]
# The documents make the patches much more accurate, but little of that gain is left in the pixels,
# which already average their patches. Smaller patches average over less, and leave more to gain.
# Shuffling gains far more than the documents do, which shows that the remaining mistakes come in
# whole regions. Where an entire bush looks like spokes, all the neighbours agree, and no pooling
# can help.
#
# (supervision-sharp)=
# ## Sharper masks
#
# The map $p$ of Larlus and Jurie, which every result above uses, is `Segmenter(refine=False)`. By
# default `Segmenter` adds two cues of our own, and joins the three by logistic regression. With
# $\operatorname{logit} p = \log (p / (1 - p))$, the refined map at pixel $u$ is given by
#
# $$
# \begin{aligned}
# \operatorname{logit} p'(u) = {} & a \operatorname{logit} p(u) \\
# & + b\, \mathrm{colour}(u) \\
# & + c\, \mathrm{place}(u) + d.
# \end{aligned}
# $$ (supervision-refined)
#
# The *colour* cue is a log likelihood ratio. It asks whether the colour of the pixel is more common
# where this image's own map is high or where it is low, and so it follows the object's edges. The
# *place* cue is the log odds of the mean training mask, and is dropped for an image whose map
# disagrees with it. The four weights and the threshold are fitted on the training images, each
# mapped by topics that had not seen it. With boxes, the truth is taken to be 0 outside them and $p$
# inside. We chose this form on validation images.


# %%
def iou(truth, marked):
    return 100 * np.sum(truth & marked) / np.sum(truth | marked)


def sharpen(data, name, given, seed, n_images=None, **settings):
    """Score the mean mask, the plain map and the refined map."""
    train, test = graz_images(name, "test", n_images)
    sift = DenseSIFT(**FINE_SIFT)
    model = Segmenter(features=sift, random_state=seed, **SEGMENTER)
    model.set_params(refine=True, threshold=None, **settings)
    if given == "masks":
        model.fit(train, masks=[voc_mask(path) for path in train])
    else:
        model.fit(train, boxes=[voc_boxes(path)[0] for path in train])
    plain = list(map(model.pixel_proba, model.describe(test)))
    refined = list(map(model.refine_proba, test, plain))

    # The mean mask is cut where it fits the training masks best.
    seen = np.array([resize(voc_mask(p), (100, 100)) for p in train])
    mean, cuts = seen.mean(axis=0), np.linspace(0.02, 0.98, 49)
    cut = max(cuts, key=lambda cut: iou(seen, mean > cut))
    masks = list(map(voc_mask, test))
    usual = [resize(mean > cut, mask.shape) for mask in masks]

    truth, usual, p, q = (
        np.concatenate(thinned(arrays))
        for arrays in (masks, usual, plain, refined)
    )
    found = usual, p > 0.5, q > model.threshold_
    examples = EXAMPLES % len(test) if name == "bikes" else []
    return {
        "iou": [iou(truth, marked) for marked in found],
        "brier": [np.mean((1.0 * truth - r) ** 2) for r in (p, q)],
        "weights": model.weights_[0].round(2),
        "figure": truth.mean(),
        "maps": [
            [small_map(maps[m]) for m in examples]
            for maps in (plain, refined)
        ],
    }


# %%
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
ious = np.array(list(sharp.iou)).T
briers = np.array(list(sharp.brier)).T
ways = "mean training mask", "plain map", "refined map"
listed(
    ["mask from", *OBJECTS, "mean"],
    [[way, *row, row.mean()] for way, row in zip(ways, ious)],
    caption="""IoU (%) over all test pixels, after training with masks, for
    one seed.""",
)
claim(
    "the refined map is the best on each object, by both measures",
    all(ious.argmax(axis=0) == 2) and all(briers[1] < briers[0]),
)
say(f"""**The refinement gains {np.mean(ious[2] - ious[1]):.1f} points of
IoU on average.** Its probabilities are better too: their mean squared
error, known as the *Brier score*, falls from {briers[0].mean():.3f} to
{briers[1].mean():.3f}.""")
