# %% [markdown]
# (ch-learnt)=
# # The same models on learnt features
#
# SIFT was designed by hand, and today a neural network would describe the patches. Our models only
# ever see bags of vectors, so we can swap the one for the other. Are they then still worth having?

# %% tags=["hide-input"]
import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    Normalizer,
    StandardScaler,
)
from sklearn.svm import SVC

from lmvlib import (
    DenseSIFT,
    DinoPatches,
    GibbsLDA,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    MultiDocumentModel,
    Segmenter,
)
from lmvlib.datasets import split_birds, split_graz, voc_boxes, voc_mask
from lmvlib.features.maps import pixel_map
from lmvlib.io.regions import list_regions
from lmvlib.study import metrics, records
from lmvlib.study.claims import claim
from lmvlib.study.map_plots import map_grid
from lmvlib.study.metrics import judge, paired_bootstrap
from lmvlib.study.page import interval, say, show, subplots
from lmvlib.study.plots import draw_confusion
from lmvlib.study.settings import (
    DOCUMENTS,
    FINE_SIFT,
    LDA,
    SEGMENTER,
    VOCABULARY,
)
from lmvlib.study.storage import cached
from lmvlib.study.tables import listed, pick


def drawn(name, **settings):
    """The book's own record with maps, whatever has been edited."""
    runs = pick(records.preview(name), **settings)
    linear = runs.model.map(lambda model: "C" in model)
    return runs[runs.maps.map(any) & ~linear].iloc[0]


SIFT = dict(
    sizes=[12, 17, 24, 34], n_patches=10_000, words=["learnt", 500]
)
rows = {
    "SIFT,\nmasks": drawn("segment_masks", model=SIFT),
    "DINOv2,\nmasks": drawn("learnt_segment", given="masks"),
    "DINOv2,\nboxes": (last := drawn("learnt_segment", given="boxes")),
}
FOLDER = "voc2005/VOC2005_1/PNGImages/TUGraz_bike/"
maps = {
    name: [np.divide(p, 100) for p in run["maps"][0]]
    for name, run in rows.items()
}
show(
    map_grid(maps, files=[FOLDER + name for name in last["files"]]),
    """**One model, two kinds of descriptor.** Where the overlapping
    documents find a bicycle in four test photographs, picked before any
    result was seen. With DINOv2, even training on boxes leaves fewer
    false alarms than SIFT does with masks.""",
    alt="Three rows of four probability maps. The top row is patchy.",
    photo=True,
)

# %% [markdown]
# **The results improve greatly, and most of the models' lead over simple methods goes.** Counting
# words still pays a little, and the sampler still makes rough masks from image labels. Learning the
# words with the topics, and the overlapping documents, gain nothing.
#
# ## Tokens in place of SIFT
#
# DINOv2 {cite:p}`oquab2024` is a network that was trained on 142 million images, with no labels, to
# describe different crops of one image alike. It cuts an image into cells of 14 × 14 pixels, and
# returns a vector for each, called a *token*. `DinoPatches` resizes the image to about `n_patches`
# cells, runs the smallest DINOv2, and scales each token's 384 numbers to unit length.
#
# A SIFT descriptor depends on its own patch. A token depends on the whole image, since every layer
# lets each cell draw on all the others. So it can say "part of a bicycle" where SIFT says "a
# slanted edge". The context that the topics had to supply is already in the descriptor.
#
# :::{warning}
# The comparison with SIFT is not a fair race. DINOv2's training images came largely from the web,
# as Birds did, and **it may have seen these very photographs**. It also sees the birds in colour,
# and our SIFT here in grey. The comparisons *between methods on the same tokens* are fair.
# :::
#
# This chapter shows {ref}`records <ref-records>`. To compute them you need the data and `make
# deep`.


# %%
def tokens(images, n_patches=256):
    """The images' bags, kept on disk for the next run."""
    return cached(
        (images, n_patches),
        lambda: DinoPatches(n_patches, normalize=True).transform(
            images
        ),
    )


def birds(held_out, every):
    """Bags, labels, and whether each image is a training image."""
    sets = split_birds()[: 2 if held_out == "test" else 1]
    sets = [s.subset(slice(0, None, every)) for s in sets]
    bags = [bag for s in sets for bag in tokens(s.paths)]
    training = split_birds(held_out)[0].paths
    known = [path in training for s in sets for path in s.paths]
    return bags, np.hstack([s.target for s in sets]), np.array(known)


def mean_tokens(bags, scaling, known):
    means = np.array([b.mean(axis=0) for b in bags])
    scaler = {
        "none": FunctionTransformer(),
        "unit length": Normalizer(),
        "standardised": make_pipeline(StandardScaler(), Normalizer()),
    }[scaling]
    return scaler.fit(means[known]).transform(means)


# %% [markdown]
# (learnt-classify)=
# ## Classification
#
# We repeat {ref}`ch-words` on Birds, with about 256 tokens an image. The baseline, a *linear
# probe*, has no vocabulary at all: it gives the linear SVM each image's mean token. Every method's
# settings were {ref}`chosen on validation images <learnt-settings>`.


# %%
def classify(data, held_out, method, option, Cs, seed, every=1):
    """`option` is the mean token's scaling, or the number of words."""
    bags, y, known = birds(held_out, every)
    if method == "mean token":
        X = mean_tokens(bags, option, known)
    else:
        words = KMeansVocabulary(option)
        if method != "KMEANS-BOF":
            init = "kmeans" if method == "LDA-VOC-BOF" else "per-class"
            words = LatentMixtureVocabulary(option, **VOCABULARY)
            words.set_params(init=init)
        words.set_params(random_state=seed)
        words.fit([b for b, k in zip(bags, known) if k], y[known])
        X = np.sqrt(Normalizer("l1").transform(words.transform(bags)))
    svms = [SVC(C=C, kernel="linear") for C in Cs]
    found = [s.fit(X[known], y[known]).predict(X[~known]) for s in svms]
    return {"right": 100 * (found == y[~known]), "size": X.mean()}


# %% tags=["hide-input"]
SCALINGS = ["none", "unit length", "standardised"]
WORDS, CS = [24, 60, 200], [0.1, 1, 10, 100]
FEW = dict(data="birds", held_out="validation", seed=0, every=25)


def checks(methods, **settings):
    """A small run of each method."""
    options = ["unit length"] + [12] * len(methods)
    return [
        FEW | settings | dict(method=method, option=option)
        for method, option in zip(methods, options)
    ]


tuned = []  # task, method, setting and validation score


def search(methods, **settings):
    return [
        dict(data="birds", held_out="validation", method=method) | run
        for method in methods
        for run in records.grid(
            option=SCALINGS if method == "mean token" else WORDS,
            seed=range(2),
            **settings,
        )
    ]


def best(runs, key, scores):
    """The value of `key`, and the column, with the best mean score."""
    means = [
        np.mean([scores(run) for run in pick(runs, **{key: v}).iloc], 0)
        for v in runs[key]
    ]
    row, column = divmod(np.argmax(np.round(means, 6)), means[0].size)
    return runs[key].iloc[row], column, np.max(means)


def on_test(data, chosen):
    """Three seeds of each setting, or one if nothing is random."""
    return [
        dict(data=data, held_out="test", seed=seed) | setting
        for setting in chosen
        for seed in range(3)
        if seed == 0 or "C" not in setting.get("model", {})
    ]


def aim(runs, target):
    return "met" if np.mean(runs) >= target else "missed"


CLASSIFIERS = (
    "mean token",
    "KMEANS-BOF",
    "LDA-VOC-BOF",
    "per-class start",
)
tried = records.run(
    "learnt_classify_search",
    classify,
    search(CLASSIFIERS, Cs=[CS]),
    check=checks(CLASSIFIERS, Cs=[10]),
    tolerance={"size": 0.02},
)
chosen = []
for method in CLASSIFIERS:
    runs = pick(tried, method=method)
    option, k, top = best(runs, "option", lambda r: np.mean(r.right, 1))
    chosen.append(dict(method=method, option=option, Cs=[CS[k]]))
    tuned.append(["classify", method, f"{option}, C = {CS[k]}", top])
classified = records.run(
    "learnt_classify",
    classify,
    on_test("birds", chosen),
    check=checks(CLASSIFIERS, Cs=[10]),
    tolerance={"size": 0.02},
)

# %% tags=["remove-input"]
sift = pick(records.load("words_accuracy"), data="birds", n_words=1000)
right = {
    m: np.vstack(pick(classified, method=m).right) for m in CLASSIFIERS
}
before = [pick(sift, method=m).accuracy for m in CLASSIFIERS[1:]]
after = [r.mean(axis=1) for r in right.values()]
names = "linear probe on the mean token", "k-means words"
names += "the paper's learnt words", "with our per-class start"
listed(
    ["method", "SIFT", "DINOv2", "aim of 98"],
    zip(names, ["–", *before], after, [aim(a, 98) for a in after]),
    caption="""Test accuracy (%) on Birds. ± is a standard deviation over
    seeds: five for SIFT, with 1,000 words, and three for DINOv2.""",
)
probe, plain, learnt, _ = right.values()
lead, counting = (
    paired_bootstrap(*pair)
    for pair in [(learnt, plain), (plain, probe)]
)
claim(
    "k-means words are best, and beat the probe",
    np.argmax(np.mean(after, axis=1)) == 1 and counting[1] > 0,
)
say(f"""**The learnt words lose their lead.** With SIFT they beat k-means by
{before[1].mean() - before[0].mean():.1f} points. Now the difference is
{interval(*lead)}, where the brackets hold a 95% bootstrap interval over the
test images. But so few errors are left that Birds can hardly rank the methods.
Plain counts of words beat the mean token by {interval(*counting)}, perhaps
because a mean is easily swamped by the background.""")

# %% [markdown]
# (learnt-group)=
# ## Finding the species with no labels
#
# As in {ref}`ch-topics`, six topics are fitted to all 600 images, and each image goes to its
# largest topic. We score the best one-to-one naming of the topics. The baseline is k-means on the
# mean tokens.


# %%
def group(data, held_out, method, option, seed, every=1):
    """Six groups, from no label. Labels only score them."""
    bags, y, known = birds(held_out, every)
    if method == "mean token":
        X = mean_tokens(bags, option, slice(None))
        found = KMeans(6, n_init=10, random_state=seed).fit_predict(X)
        theta = np.eye(6)[found]
    elif method == "STD-LDA":
        words = KMeansVocabulary(option, random_state=seed)
        model = GibbsLDA(6, random_state=seed, **LDA)
        theta = model.fit(words.fit_transform(bags)).theta_
    else:
        start = "random" if method == "LDA-VOC" else "images"
        model = LatentMixtureVocabulary(
            option, n_topics=6, random_state=seed, **VOCABULARY
        )
        model.set_params(topic_init=start)
        theta = model.fit(bags).theta_
    if held_out == "test":  # the others have chosen the settings
        theta, y = theta[~known], y[~known]
    return {
        "matched": 100 * metrics.matched_accuracy(y, theta.argmax(1)),
        "theta": [theta[y == c].mean(axis=0).round(3) for c in set(y)],
        "classes": split_birds()[0].target_names,
    }


# %% tags=["hide-input"]
GROUPERS = "mean token", "STD-LDA", "LDA-VOC", "whole-image start"
tried = records.run(
    "learnt_group_search",
    group,
    search(GROUPERS),
    check=checks(GROUPERS),
    tolerance={"matched": 17},
)
chosen = []
for method in GROUPERS:
    runs = pick(tried, method=method)
    option, _, top = best(runs, "option", lambda r: [r.matched])
    chosen.append(dict(method=method, option=option))
    tuned.append(["group", method, option, top])
grouped = records.run(
    "learnt_group",
    group,
    on_test("birds", chosen),
    check=checks(GROUPERS),
    tolerance={"matched": 17},
)

# %% tags=["remove-input"]
sift = records.load("topics_accuracy")
sift = pick(sift, data="birds", n_labels=0, n_words=1000)
before = [pick(sift, method=m).matched for m in GROUPERS[1:3]]
after = [pick(grouped, method=m).matched for m in GROUPERS]
names = "k-means on the mean token", "LDA on k-means words"
names += "the paper's model", "with our whole-image start"
listed(
    ["method", "SIFT", "DINOv2", "aim of 75"],
    zip(names, ["–", *before, "–"], after, [aim(a, 75) for a in after]),
    caption="""Birds grouped rightly (%), with no label. DINOv2 is scored on
    the 300 test images, and SIFT on all 600.""",
)
fig, axes = subplots(1, 2, figsize=(7, 3), sharey=True)
for ax, k in zip(axes, (0, 2)):
    run = pick(grouped, method=GROUPERS[k]).iloc[0]
    theta, classes = 100 * np.array(run.theta), run.classes
    order = np.lexsort((-theta.max(axis=0), theta.argmax(axis=0)))
    birds_named = [name.replace("_", " ") for name in classes]
    draw_confusion(ax, theta[:, order], birds_named)
    ax.set_xticks(range(6), range(1, 7), rotation=0, ha="center")
    ax.set(title=names[k], xlabel="topic" if k else "group", ylabel="")
show(
    fig,
    """**Where each species goes**, in the first run: the share (%) of its
    images in each group, and of its patches in each topic. Both methods
    find four species, and mix the two ducks.""",
    alt="Two tables of shares, in which the ducks' rows are alike.",
)
tops = np.array([np.argmax(t, axis=1) for t in grouped.theta])
means = np.mean(after, axis=1)
claim(
    "every run mixes the ducks, and the paper's model is last",
    all(tops[:, 1] == tops[:, 5]),
    means.argmax() == 0 and means.argmin() == 2,
    means[2] < 75 < after[2].max() and means[3] > 75,
)
say(f"""**The topics now find species, but k-means finds them better.** In
every run of every method, mandarins and wood ducks have the same largest
topic. If that costs one class of the six, 83% is left. The paper's model
misses our aim by {75 - means[2]:.1f}, and its seeds range from
{after[2].min():.0f} to {after[2].max():.0f}: its chains end in different {{ref}}`local
modes <convergence-modes>`. Starting each image in one topic gains
{means[3] - means[2]:.1f}.""")

# %% [markdown]
# (learnt-segment)=
# ## Segmentation
#
# We repeat {ref}`ch-supervision` on the Graz bicycles, with about 784 tokens an image. Our copy of
# these photographs is grey. Each frame is three cells wide, so that {eq}`documents-pixel` smooths
# the map. Training images come with masks, with boxes, or with labels alone. Labels need images
# with no bicycle, so we add 90 of Graz's cars and people.
#
# The baseline is a logistic regression on single tokens. It cannot leave a patch's class open, so
# it calls everything figure that may be: a whole box, or a whole image. The sampler decides those
# patches for itself.


# %%
def patches(path):
    """An image's tokens, their frames, and its shape."""
    shape = voc_mask(path).shape
    frames = DinoPatches(784, extent=3).frames(shape)
    return tokens([path], 784)[0], frames, shape


def supervise(paths, given):
    """The training images, and what is said of each."""
    said = dict(masks=None, boxes=None, labels=None)
    if given == "masks":
        return paths, said | {given: list(map(voc_mask, paths))}
    if given == "boxes":
        return paths, said | {given: [voc_boxes(p)[0] for p in paths]}
    others = [
        split_graz(c, "validation")[0] for c in ("cars", "people")
    ]
    images = paths + [p for o in others for p in o[: len(paths) // 2]]
    return images, said | {given: [p in paths for p in images]}


def by_topics(seen, y, sure, new, seed, n_words):
    words = LatentMixtureVocabulary(
        n_words, random_state=seed, **VOCABULARY
    ).fit([bag[::2] for bag, *_ in seen], [t[::2] for t in y])
    seen, new = (
        [(words.assign([bag])[0], *place) for bag, *place in images]
        for images in (seen, new)
    )
    model = MultiDocumentModel(n_words, random_state=seed, **DOCUMENTS)
    model.fit(seen, y if sure else [-t for t in y])  # -1 is free
    return lambda **more: model.set_params(**more).predict_proba(new)


def by_regression(seen, y, sure, new, seed, C):
    model = LogisticRegression(C=C, max_iter=1000)
    model.fit(np.vstack([bag for bag, *_ in seen]), np.hstack(y))
    return lambda: [model.predict_proba(bag)[:, 1] for bag, *_ in new]


def segment(data, held_out, given, model, variants, seed, n=None):
    """Fit once. A variant is a `spread`, and settings to change."""
    train, test = (paths[:n] for paths in split_graz("bikes", held_out))
    images, said = supervise(train, given)
    seen, new = list(map(patches, images)), list(map(patches, test))
    regions = list_regions(len(images), **said)
    y = [r.at(*place) for r, (_, *place) in zip(regions, seen)]
    fit = by_regression if "C" in model else by_topics
    predict = fit(seen, y, given == "masks", new, seed, **model)
    masks, rows = [voc_mask(path)[2::4, 2::4] for path in test], []
    for spread, more in variants:
        maps = [
            pixel_map(frames / 4, p, mask.shape, spread)
            for (_, frames, _), p, mask in zip(
                new, predict(**more), masks
            )
        ]
        rows.append(
            measure(maps, masks, (held_out, seed) == ("test", 0))
        )
    return stack(rows, test)


def segment_sift(data, seed, n=None, **settings):
    """Labels alone, with SIFT and the paper's model."""
    train, test = (paths[:n] for paths in split_graz("bikes"))
    images, said = supervise(train, "labels")
    model = Segmenter(
        features=DenseSIFT(**FINE_SIFT),
        random_state=seed,
        **SEGMENTER | settings,
    )
    model.fit(images, **said)
    maps = [model.predict_proba([p])[0][2::4, 2::4] for p in test]
    masks = [voc_mask(path)[2::4, 2::4] for path in test]
    return stack([measure(maps, masks, seed == 0)], test)


# %% tags=["hide-input"]
def measure(maps, masks, pictured):
    """Each image's rate, the pooled overlap, and four small maps."""
    true, p = ([a.ravel() for a in arrays] for arrays in (masks, maps))
    rate = 100 * np.array([*map(metrics.equal_error_accuracy, true, p)])
    true, found = np.hstack(true), np.hstack(p) > 0.5
    kept = maps[5:36:10] if pictured else []
    return {
        "rate": rate.round(2),
        "mean": rate.mean(),
        "overlap": 100 * np.sum(true & found) / np.sum(true | found),
        "maps": [
            np.rint(100 * m[1::3, 1::3]).astype(int) for m in kept
        ],
    }


def stack(rows, test):
    files = {"files": [path.name for path in test[5:36:10]]}
    return {key: [row[key] for row in rows] for key in rows[0]} | files


GIVEN, SPREADS = ["masks", "boxes", "labels"], [0.1, 0.17, 0.3]
METHODS = records.grid(
    method="multi-document", document_sizes=[[11, 22], [22, 44, 88]]
) + [{"method": "patch"}]
TUNE = dict(data="voc2005", held_out="validation", given=GIVEN, seed=0)
TINY = TUNE | dict(given="masks", variants=[[0.17, {}]], n=3)
BOTH = dict(variants=[[0.17, more] for more in METHODS[1:]])
CHECKS = [TINY | BOTH | dict(model={"n_words": 10})]
CHECKS += [TINY | dict(model={"C": 0.1})]
tried = records.run(
    "learnt_segment_search",
    segment,
    records.grid(
        **TUNE,
        model=records.grid(n_words=[10, 30, 100, 300]),
        variants=[[[s, more] for more in METHODS for s in SPREADS]],
    )
    + records.grid(
        **TUNE,
        model=records.grid(C=[1e-4, 0.001, 0.01, 0.1, 1, 10]),
        variants=[[[s, {}] for s in SPREADS]],
    ),
    check=CHECKS,
    tolerance={"mean": 3},
)
chosen = []
for given in GIVEN:
    runs = pick(tried, given=given)
    linear = runs.model.map(lambda model: "C" in model)
    model, k, top = best(
        runs[~linear], "model", lambda r: r["mean"][:6]
    )
    run = pick(runs, model=model).iloc[0]
    alone = 6 + np.argmax(run["mean"][6:])  # the last three are "patch"
    variants = run.variants[k], run.variants[alone]
    chosen.append(dict(given=given, model=model, variants=variants))
    tuned.append([given, "documents", model["n_words"], top])
    model, k, top = best(runs[linear], "model", lambda r: r["mean"])
    variants = [[SPREADS[k], {}]]
    chosen.append(dict(given=given, model=model, variants=variants))
    tuned.append([given, "regression", f"C = {model['C']}", top])
segmented = records.run(
    "learnt_segment",
    segment,
    on_test("voc2005", chosen),
    check=CHECKS,
    tolerance={"mean": 3},
)
sift_labels = records.run(
    "learnt_sift_labels",
    segment_sift,
    records.grid(data="voc2005", seed=range(3)),
    check=dict(data="voc2005", seed=1, n=2, n_words=10, n_sweeps=5),
    tolerance={"mean": 5},
)

# %% tags=["remove-input"]
BIKES = dict(name="bikes", held_out="test", model=SIFT)
masked = pick(records.load("segment_masks"), **BIKES)
boxed = pick(
    records.load("segment_supervision"), **BIKES, shares=[0, 1]
)


def results(key):
    """For each kind of supervision, the four methods' runs."""
    old = [100 * np.array([*r[key].str[0]]) for r in (masked, boxed)]
    for given, first in zip(GIVEN, [*old, [*sift_labels[key].str[0]]]):
        topics, linear = (
            pick(segmented, given=given, model=c["model"])[key]
            for c in chosen
            if c["given"] == given
        )
        new = topics.str[0], topics.str[1], linear.str[0]
        yield [np.array([*runs]) for runs in (first, *new)]


rates, overlaps = list(results("mean")), list(results("overlap"))
names = "SIFT, documents", "DINOv2, documents"
names += "DINOv2, single words", "DINOv2, regression"
listed(
    ["method", *GIVEN],
    zip(names, *rates),
    caption="""The rate (%) at equal error on the 98 test bicycles, which
    asks only that a map rank the pixels well. "Single words" is the same
    fitted model with no documents in the new image. Three seeds; the
    regression has no randomness.""",
)
listed(
    ["method", *GIVEN],
    zip(names, *overlaps),
    caption="""The overlap (%): intersection over union of the true masks
    and the same maps, cut at one half.""",
)
by_image = list(results("rate"))
gains = [paired_bootstrap(row[1], row[3]) for row in by_image]
rate, overlap = (
    np.array([[runs.mean() for runs in row] for row in table])
    for table in (rates, overlaps)
)
claim(
    "the methods compare as the two paragraphs below say",
    rate[2, 1:].min() > rate[0, 0]
    and all(rate[:, 1] < rate[:, 2] + 0.1),
    all(overlap[:, 2] > overlap[:, 1]),
    overlap[2, 1] < overlap[2, 0],
    abs(overlap[1, 2] - overlap[1, 3]) < 2,
    overlap[2, 2] > 2 * overlap[2, 3] and overlap[2, 2] < overlap[0, 0],
)
say(f"""**Our aim of 93 with masks is {aim(rates[0][1], 93)}**, and by the rate,
DINOv2 with labels alone beats SIFT with masks. But the documents add nothing
to single words. By {{ref}}`the book's rule <scorecard-rule>`, the claim that
they beat the regression **{judge(*gains[0])}** with masks,
{interval(*gains[0])}, is **{judge(*gains[1])}** with boxes,
{interval(*gains[1])}, and **{judge(*gains[2])}** with labels,
{interval(*gains[2])}.""")
say(f"""**With labels alone, the sampler gives the better mask.** The regression
ranks the pixels well, but was told that a whole image is bicycle, and its masks
overlap the truth by {overlap[2, 3]:.0f}%. The sampler has estimated which
patches are, and its single words reach {overlap[2, 2]:.0f}%. That is still
rough, and with documents it is worse than SIFT's. Another threshold might serve
the regression as well; we did not look for one. With boxes the two are level.""")

# %% [markdown]
# (learnt-settings)=
# ## How the settings were chosen
#
# No test image took part, though our three aims came from a prototype that had seen the validation
# images. On Birds we tried 24, 60 and 200 words, three scalings of the mean token, and $C$ from 0.1
# to 100, with two seeds. Grouping used the labels of the 300 training images to choose its one
# setting. On the bicycles we tried 10 to 300 words with two sets of document sizes, $C$ from 0.0001
# to 10, and three values of `spread`. All else is the library's default, which was chosen for SIFT;
# so are all the settings of SIFT with labels alone. Several choices lie at the end of their range.

# %% tags=["remove-input"]
listed(
    ["task", "method", "words, scaling or C", "validation (%)"],
    tuned,
    caption="Each method's best setting, and its accuracy or rate.",
)

# %% [markdown]
# ## Summary
#
# - DINOv2's tokens go into every model unchanged, and gain far more than the choice of model does.
#   But the network may have seen these photographs.
# - Learnt words and overlapping documents make up for what SIFT lacks. With tokens they gain
#   nothing over k-means words and single patches.
# - With no labels, try k-means on the mean token first. With masks, try a logistic regression.
# - A bag of words is still a little better than the mean token. And a latent topic for each patch
#   still turns image labels into rough masks, with no threshold to choose.
#
# ## Further reading
#
# - {cite:t}`oquab2024` describe DINOv2, its training images, and linear probes on many tasks.
# - {cite:t}`caron2021` introduce its way of training, and show objects emerging in its attention
#   maps.
# - {cite:t}`sivic2005` discover objects with topics of SIFT words: the same question, on the old
#   features.
#
# ## Exercises
#
# ```{exercise} Near the ceiling (easy)
# :label: learnt-ceiling
# `right` holds 100 or 0 for each method, seed and test image. In the first seed, how many images
# does each method get wrong? If two methods differ on $n$ images, and one wins them all, how large
# must $n$ be for a fair coin to be that one-sided less than 5% of the time?
# ```
#
# ```{solution-start} learnt-ceiling
# :class: dropdown
# ```
# The coin falls the same way $n$ times with probability $2 \cdot 2^{-n}$, which is below 5% from
# $n = 6$. No method makes more errors than that, so at best this stricter test separates a perfect
# run from the worst.

# %%
errors = {method: int(sum(r[0] == 0)) for method, r in right.items()}
print(*(f"{method}: {n}" for method, n in errors.items()), sep="\n")
claim("no method makes over six errors", max(errors.values()) <= 6)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} A small bird (medium)
# :label: learnt-small
# Suppose that each species and each background has one token, all at right angles and of unit
# length, and that a bird fills a share $s$ of its image. Compare two distances: between two species
# on one background, and between one species on two backgrounds. Do so for the mean token, and for
# the square roots of the words' frequencies.
# ```
#
# ```{solution-start} learnt-small
# :class: dropdown
# ```
# In the basis of those tokens, the mean token *is* the vector of frequencies, with entries $s$ and
# $1 - s$. The distances are $\sqrt 2 s$ and $\sqrt 2 (1 - s)$, with the ratio $s / (1 - s)$. Square
# roots make that $\sqrt{s / (1 - s)}$. For a bird that fills a tenth, the background counts nine
# times as much as the species in the mean, and three times in the roots.

# %%
s = 0.1  # columns: two species, and two backgrounds
f = np.array([[s, 0, 1 - s, 0], [0, s, 1 - s, 0], [s, 0, 0, 1 - s]])
for name, x in {"mean token": f, "square roots": np.sqrt(f)}.items():
    species, background = np.linalg.norm(x[1:] - x[0], axis=1)
    print(f"{name}: {background / species:.1f} times")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Why so small a C? (hard)
# :label: learnt-means
# With labels alone, the regression did best with the strongest penalty. It minimises
# $\frac12 \|v\|^2$ plus $C$ times the log loss. Find the direction of its weights $v$ as $C \to 0$.
# Why does that suit labels of which most are wrong?
# ```
#
# ```{solution-start} learnt-means
# :class: dropdown
# ```
# At the minimum, $v = C \sum_i (y_i - p_i) x_i$, where $p_i$ is the predicted probability. As $v$
# shrinks, every $p_i$ tends to the share of positive labels, and the sum becomes a multiple of
# $\bar x_1 - \bar x_0$, the difference between the two labels' mean tokens. If a share $\pi$ of the
# positive images is figure, and their ground is like the others', that difference is
# $\pi (\bar x_\text{figure} - \bar x_\text{ground})$. The wrong labels change its length, and not
# its direction.

# %%
rng = np.random.default_rng(0)
y = np.repeat([1, 0], 20_000)
figure = (y == 1) & (rng.random(len(y)) < 0.2)
x = rng.normal(size=(len(y), 2)) + np.outer(figure, [4, 3])
[v] = LogisticRegression(C=1e-6, tol=1e-9).fit(x, y).coef_
print("Direction:", (v / np.linalg.norm(v)).round(1))  # of (4, 3)

# %% [markdown]
# ```{solution-end}
# ```
