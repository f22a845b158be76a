# %% [markdown]
# (app-words)=
# # Settings: the vocabularies
#
# {cite:t}`larlus2009` give the number of patches per image and the number of sweeps, but not the
# sizes of the patches, the details of SIFT or any of the priors. This appendix shows how we chose
# these for {ref}`ch-topics` and {ref}`ch-words`, and how much each choice matters.
# PASCAL has {ref}`its own patch sizes <boxes-table-2>`, and shares all the other settings.
#
# (words-settings)=
# ## Birds and Butterflies
#
# We chose the settings by cross-validation within the training images. For Birds these are the
# official ones, and for Butterflies they come from one extra random split. Two things keep this
# short of a clean protocol. The search began from the values of a prototype that had been scored on
# the test images. Moreover, there are only 619 butterflies, so the training images of the extra
# split are test images in other splits. {ref}`ch-clean` measures the effect of such tuning on other
# data sets.
#
# ### The descriptors
#
# We tuned the descriptors with *k-means* words, so that if the choice favours either method, it
# favours the baseline. The options are arguments of `DenseSIFT`:
#
# - `sizes` are the sides of the patches in an image of 200 × 200 pixels, and scale with the image.
# - `resolution` is the width in pixels of one SIFT cell, after the image has been shrunk. A small
#   value gives coarse gradients, and `blur` smooths them further.
# - `contrast` fades out the descriptors of patches that are nearly flat.
# - `root` chooses RootSIFT over plain SIFT.

# %% tags=["hide-input"]
import numpy as np
from sklearn import model_selection
from sklearn.pipeline import make_pipeline

from lmvlib import DenseSIFT, KMeansVocabulary
from lmvlib.datasets import load_eth80, split_birds
from lmvlib.study import plots, records, tables
from lmvlib.study.bags import describe, fit_once
from lmvlib.study.claims import claim
from lmvlib.study.page import say, show, subplots
from lmvlib.study.settings import SIFT
from lmvlib.study.steps import (
    LEARNT,
    hellinger_svm,
    make_vocabulary,
    stable_totals,
    train_and_test,
)
from lmvlib.study.word_steps import fit_topics, score_rules


# %%
def try_features(data, n_words=500, every=1, **options):
    train, _ = train_and_test(data, seed=100, every=every)
    bags = DenseSIFT(**SIFT | options).transform(train.paths)
    words = KMeansVocabulary(n_words, per_word=100, random_state=0)
    counts = words.fit_transform(bags)
    folds = model_selection.RepeatedStratifiedKFold(
        n_repeats=4, random_state=0
    )
    by_C = []
    for C in 1, 10, 100:
        scores = model_selection.cross_val_score(
            hellinger_svm(C), counts, train.target, cv=folds
        )
        by_C.append(scores)
    by_C = 100 * np.mean(by_C, axis=1)
    return {"accuracy": by_C[1], "by_C": by_C, "sift": bags[0].mean()}


# %% tags=["hide-input"]
def in_words(change):
    """A change of settings, as a cell of a table."""
    pairs = [f"{name}={value}" for name, value in change.items()]
    return ", ".join(f"`{pair}`" for pair in pairs) or "none"


def rank(search, changes, caption):
    """Display the changes, best first, and return their mean scores."""
    scores = search.accuracy.to_numpy().reshape(len(changes), len(DATA))
    means = scores.mean(axis=1)
    order = np.argsort(-means, kind="stable")
    rows = [[in_words(changes[k]), *scores[k]] for k in order]
    heads = ["setting", "Birds", "Butterflies"]
    tables.listed(heads, rows, caption=caption)
    return means


DATA, SIZES = ["birds", "butterflies"], [24, 34, 48, 68, 96]
FEATURES = {"sizes": SIZES, "resolution": 11, "reference": 200}
FEATURES |= {"blur": 0.5, "contrast": 0, "root": True}
middle = [24, 34, 48, 68]
changes = [
    *records.grid(sizes=[SIZES], resolution=11),
    *records.grid(sizes=[[12, 17, 24, 34]], resolution=4),
    *records.grid(sizes=[[17, 24, 34, 48]], resolution=[4, 16]),
    *records.grid(
        sizes=[[17, 27, 43, 68], [48, 68, 96]], resolution=16
    ),
    *records.grid(sizes=[middle], resolution=[2.5, 4, 8, 11, 16, 64]),
    *records.grid(sizes=[middle], resolution=4, root=False),
    *records.grid(sizes=[middle], resolution=4, contrast=0.05),
    *records.grid(sizes=[middle], resolution=4, blur=1.0),
    *records.grid(sizes=[middle], resolution=[8, 16], blur=0),
    *records.grid(sizes=[[34, 48, 68, 96]], resolution=[4, 8, 11, 16]),
    *records.grid(
        sizes=[[*SIZES, 136], SIZES[1:] + [136]], resolution=11
    ),
]
TINY = dict(data="butterflies", every=4, n_words=8, n_patches=100)
search = records.run(
    "words_features",
    try_features,
    [FEATURES | c | {"data": data} for c in changes for data in DATA],
    check=TINY,
    tolerance={"accuracy": 3, "sift": 1e-6},
)
caption = """Cross-validated accuracy (%) with 500 k-means words, for one
seed. Unless a row says otherwise, `blur=0.5`, `contrast=0` and
`root=True`."""
means = rank(search, changes, caption)
by_C = np.mean(search.by_C.tolist(), axis=0)
say(f"""We use the first row, which is also the default of `DenseSIFT`. With so
few images the next rows cannot be told apart from it, but small patches
and coarse gradients clearly do badly. Averaged over all the rows, the SVM
scores {by_C[0]:.1f}%, {by_C[1]:.1f}% and {by_C[2]:.1f}% when its constant
$C$ is 1, 10 and 100, and we use 10.""")
claim("our settings do best", means.argmax() == 0)
claim("C = 10 is as good as any", by_C[1] > max(by_C) - 0.5)

# %% [markdown]
# ### The model
#
# The learnt vocabulary uses the labels, so it must be fitted afresh inside each fold of the
# cross-validation ({ref}`words-leak`). We start from 48 principal components (`n_components`), a
# prior on the covariances that has the weight of 150 descriptors (`prior_strength`), $\beta = 0.1$,
# and {ref}`a shortlist <ch-fast>` of 16 words per patch. We then change one setting at a time.


# %%
def try_model(
    data, features, n_words=500, every=1, n_patches=1500, **options
):
    train, _ = train_and_test(data, seed=100, every=every)
    words = make_vocabulary(LEARNT, n_words, 0, n_sweeps=20, **options)
    folds = model_selection.cross_validate(
        make_pipeline(words, hellinger_svm()),
        describe(train, features | {"n_patches": n_patches}),
        train.target,
        cv=model_selection.StratifiedKFold(
            2, shuffle=True, random_state=0
        ),
        return_estimator=True,
    )
    accuracy = 100 * folds["test_score"].mean()
    fitted = folds["estimator"][0][0]  # the first fold's vocabulary
    totals = stable_totals(fitted, fitted.word_counts_)
    return {"accuracy": accuracy} | totals


# %% tags=["hide-input"]
MODEL = dict(n_components=48, prior_strength=150, beta=0.1)
base = MODEL | dict(shortlist=16, init="kmeans", features=FEATURES)
changes = [
    {},
    *records.grid(n_components=[32, 80]),
    *records.grid(prior_strength=[30, 300, 750]),
    *records.grid(beta=[0.01, 1]),
    *records.grid(shortlist=[8, 32]),
    {"init": "per-class"},
]
CLOSE = {"total": 0, "log_p": 0.03, "accuracy": 5}
search = records.run(
    "words_model",
    try_model,
    [base | c | {"data": data} for c in changes for data in DATA],
    check=TINY | {"features": {}, "init": "kmeans"},
    tolerance=CLOSE,
)
caption = """Cross-validated accuracy (%) with 500 learnt words, for one
seed. Each row changes one setting from its starting value."""
means = rank(search, changes, caption)
say(f"""Per-class initialisation does best, and is the library's default when
every image has a label. No other change gains more than
{means[:-1].max() - means[0]:.1f} points on average, which is within the
noise of so few images, so we keep the starting values. A weak prior on the
covariances does worst, as we would expect if the words then overfit.""")
claim(
    "only per-class initialisation gains a point; a weak prior is worst",
    means[:-1].max() < means[0] + 1 < means[-1],
    changes[means.argmin()] == {"prior_strength": 30},
)

# %% [markdown]
# ### How sensitive is the model?
#
# To see what a very different choice would have done, we vary four settings over wide ranges, with
# 200 words. We divide the official training images of Birds into 120 for training and 180 for
# validation. With one labelled topic per class, $\alpha$ has no effect on the fit, so the runs that
# vary it have four topics per class.


# %%
def try_widely(data, n_words, n_patches, seed, every=1, **options):
    kept = slice(0, None, every)
    train, held_out = (
        s.subset(kept) for s in split_birds("validation")
    )
    features = {"n_patches": n_patches}
    bags = describe(train, features)
    words = make_vocabulary(LEARNT, n_words, seed, **options)
    words = fit_once(words, bags, train.target)
    counts = words.transform(bags)
    svm = hellinger_svm().fit(counts, train.target)
    new_counts = words.transform(describe(held_out, features))
    accuracy = 100 * svm.score(new_counts, held_out.target)
    return {"accuracy": accuracy} | stable_totals(words, counts)


# %% tags=["hide-input"]
RANGES = {
    "n_components": [8, 16, 32, 48, 80, 128],
    "prior_strength": [10, 150, 1000, 10_000],
    "beta": [0.01, 0.1, 1, 10, 100, 1000],
    "alpha": [0.05, 0.5, 5, 50],
}
AXES = ["principal components", "weight of the covariance prior"]
AXES += [r"$\beta$", r"$\alpha$"]
base = MODEL | dict(
    alpha=0.5, data="birds", n_words=200, n_patches=1500
)
small = dict(data="birds", n_words=20, n_topics=12, n_sweeps=3, seed=0)
fig, axes = subplots(2, 2, sharey=True, figsize=(7, 4.6))
level = {}
for ax, label, (name, values) in zip(axes.flat, AXES, RANGES.items()):
    varied = {name: values, "n_topics": 24 if name == "alpha" else 6}
    runs = records.run(
        "why_settings",
        try_widely,
        records.grid(**base | varied, seed=range(3)),
        check=TINY | small,
        tolerance=CLOSE,
    )
    level[name] = runs.groupby(name).accuracy.mean()
    plots.draw_curves(ax, runs, name, by="data")
    ax.axvline(base[name], color="0.6", ls=":")
    ax.set(xscale="log", xlabel=label)
    ax.set_xticks(values, [f"{value:,g}" for value in values])
    ax.minorticks_off()
fig.supylabel("validation accuracy (%)", size="medium")
caption = """**The covariances need care, and the Dirichlet priors do not.**
Means and standard deviations over three seeds. The dotted lines mark the
values that we use."""
alt = "Four curves. The upper two have a peak, and the lower two are flat."
show(fig, caption, alt=alt)
D, prior = level["n_components"], level["prior_strength"]
claim(
    "only the dimension and the covariance prior matter, and have a peak",
    D.max() - D[48] < 2 and D[128] < D.max() - 3,
    prior.idxmax() == 150,
    max(np.ptp(level["alpha"]), np.ptp(level["beta"])) < 4,
)

# %% [markdown]
# Too few dimensions lose information, but the paper's 128 also lose accuracy at this prior. A
# covariance then has 8,256 free entries, which must be learnt from some 900 overlapping patches per
# word. A prior that is too weak costs accuracy for the same reason, and so does one that is so
# strong that all the words get nearly the same shape. By contrast, the accuracy stays within 4
# points over three orders of magnitude of $\alpha$ and five of $\beta$.
#
# (topics-settings)=
# ## Classifying by topics
#
# When some images are unlabelled, the prior $\alpha$ on their topic proportions plays a part, so we
# tune it here. Birds keeps the descriptors that we chose above, but the objects of ETH-80 fill the
# frame, so that set gets a search of its own. It starts from large patches, of sizes 48 to 136.
#
# For Birds we use the official training images, and label 20 of the 50 in each class. For ETH-80 we
# use 44 images per class, and label 2 of them. ETH-80 has no official split, so these images are
# also among those that {ref}`ch-topics` scores.


# %%
def try_topics(data, features, seed, **options):
    if data == "birds":
        images, labels_per_class = split_birds()[0], 20
    else:
        images, labels_per_class = load_eth80(), 2
        images = images.subset(images.ranks(100) < 44)
    bags, y = describe(images, features), images.target
    known = images.ranks(seed) < labels_per_class
    labels = np.where(known, y, -1)
    options["n_topics"] = len(set(y))
    fit = fit_topics(bags, labels, seed=seed, **options)
    return score_rules(fit, y, known)


# %% tags=["hide-input"]
METHODS = ["LDA-VOC", "STD-LDA"]
TITLES = {"eth80": "ETH-80", "birds": "Birds"}
START = {
    "eth80": {"n_patches": 800, "sizes": [48, 68, 96, 136]},
    "birds": {"n_patches": 500},
}
changes = [
    {"sizes": [17, 24, 34, 48, 68]},
    {"sizes": SIZES},
    {"sizes": SIZES, "resolution": 24},
    *records.grid(sizes=[[68, 96, 136], [96, 136, 180]]),
    {"contrast": 0.05},
    *records.grid(resolution=[4, 24]),
    {"root": False},
]
tried = [("eth80", change, 0.5) for change in changes]
tried += [
    (data, {}, alpha) for data in START for alpha in (0.5, 0.05, 50)
]
settings = [
    run | dict(data=data, features=START[data] | change, alpha=alpha)
    for data, change, alpha in tried
    for run in records.grid(method=METHODS, seed=range(3), n_words=200)
]
small = dict(features={"n_patches": 50}, n_words=30, seed=0)
search = records.run(
    "topics_search",
    try_topics,
    settings,
    check=small | dict(data="birds", method="STD-LDA", alpha=0.05),
    tolerance={"log_p": 0.03, "bayes": 14},
)
scores = search.bayes.to_numpy().reshape(len(tried), len(METHODS), -1)
rows = [
    [TITLES[data], in_words(change), str(alpha), *by_method]
    for (data, change, alpha), by_method in zip(tried, scores)
]
caption = """Validation accuracy (%) of TOPIC-BAYES with 200 words: mean ±
standard deviation over three seeds, which also choose the labelled images."""
heads = ["data", "change", r"$\alpha$", *METHODS]
tables.listed(heads, rows, caption=caption)
both = scores.mean(axis=(1, 2))
used = tried.index(("eth80", {"sizes": SIZES}, 0.5))
best = both.argmax()
claim(
    "finer gradients do best on ETH-80, and alpha matters little",
    tried[best][1] == {"sizes": SIZES, "resolution": 24},
    np.ptp(both[-6:-3]) < 3 and np.ptp(both[-3:]) < 3,
)
say(f"""Table 1 uses the descriptors that suit Birds, with sizes of 24 to 96,
on both data sets. They did best when we ran this search on smaller, grey
copies of the ETH-80 images. On the original files, which the table above
uses, `resolution=24` scores {both[best] - both[used]:.1f} points more,
averaged over the two models. Three such noisy seeds cannot establish that
gain, and we have not repeated Table 1 with it, so our accuracies on ETH-80
may be lower than they need be. No other value of $\\alpha$ gains more than
the noise between seeds, so we keep 0.5.""")
