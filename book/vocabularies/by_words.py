# %% [markdown]
# (ch-words)=
# # Classifying by words
#
# {.how-to-run}
# To run this notebook on its own, get {download}`the library </dist/lmvlib-0.1.0-py3-none-any.whl>`
# and `pip install "lmvlib-0.1.0-py3-none-any.whl[notebook]"`.
#
# Does a vocabulary that was learnt together with the topics classify
# photographs better than one from k-means? This is the central claim of
# {cite:t}`larlus2009`, in their section 5.3.2 and Table 2. The test
# changes one thing only. Both sides get the same descriptors, the same
# number of words and the same linear SVM, and differ in how a
# descriptor becomes a word.
#
# | name | vocabulary | source |
# |---|---|---|
# | KMEANS-BOF | k-means, as in {ref}`ch-bof` | the paper's baseline |
# | LDA-VOC-BOF | the model, started from k-means | the paper's method |
# | per-class start | the model, started from k-means within each class | ours |
#
# We run it on the paper's Birds {cite:p}`lazebnik2005` and Butterflies
# {cite:p}`lazebnik2004`. {ref}`ch-boxes` has its third data set. BOF stands
# for bag of features; section 2.3.3 calls the same method LDA-VOC-SVM.

# %% tags=["hide-input"]
import numpy as np
from scipy.stats import multivariate_normal
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import (
    RepeatedStratifiedKFold,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline

from lmvlib import (
    DenseSIFT,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    read_image,
)
from lmvlib.datasets import make_tiles, split_birds, split_butterflies
from lmvlib.study import records
from lmvlib.study.metrics import paired_interval, verdict
from lmvlib.study.objects import classifier, describe, split, vocabulary
from lmvlib.study.page import (
    interval,
    listing,
    published,
    say,
    show,
    spread,
    subplots,
    table,
)
from lmvlib.study.plots import draw_confusion, draw_image

# %%
# True runs the final experiment on your copy of the data, with fewer
# images, words and seeds. False shows the recorded, full-size runs.
QUICK = False

# %% tags=["hide-input"]
DATA = ["birds", "butterflies"]
try:
    sets = split_birds()[0], split_butterflies()[0]
    samples = [
        [
            (read_image(s.subset(s.target == c).paths[0]), name)
            for c, name in enumerate(s.target_names[:4])
        ]
        for s in sets
    ]
    caption = """**The two data sets**, in grey as the paper uses them:
    four of the six birds and four of the seven butterflies. The animal
    varies in pose and size, and much of each image is background."""
except FileNotFoundError:
    names = ["brick", "grass", "gravel", "chelsea"]
    samples = [
        list(zip(make_tiles(names, 1, 160, part)[0], names))
        for part in ("train", "test")
    ]
    caption = """**Stand-ins for the data sets**, whose photographs may
    not be redistributed: a training tile and a test tile from four
    bundled photographs. A book built with {ref}`the data <ref-data>`
    shows birds and butterflies here."""
fig, axes = subplots(2, 4, figsize=(7, 3.4))
for ax, (image, name) in zip(axes.flat, sum(samples, [])):
    draw_image(ax, image, name.replace("_", " "))
show(fig, caption, alt="Eight labelled grey photographs.", photo=True)

# %% [markdown]
# (words-counting)=
# ## From the model to a bag of features
#
# **Training.** Every training image has a label, and there is one topic
# a class, so every $z_i$ is known. The topic step of
# {ref}`the sampler <ch-gibbs>` has nothing to do, and $\alpha$ plays no
# part. What remains is a Gaussian mixture for each class $c$,
#
# $$
# p(x \mid c) = \sum_w \phi_{cw}\, \mathcal N_w(x),
# $$ (words-mixture)
#
# in which the classes share the Gaussians and differ in the weights.
# The labels act through the word step. A patch prefers the words that
# its class already uses, so a word that begins to lean towards one
# class attracts more of its patches, and changes shape to fit them.
#
# **Counting.** The paper does not say how a new image's patches get
# their words. The image has no label, so we cannot use $\phi_{cw}$.
# Since topics are classes here, write $n_{wc}$ and $n_c$ for the counts
# $n_{wt}$ and $n_t$, and let $n_w$ count all the patches of word $w$.
# Averaging {eq}`words-mixture` over the classes, each weighted by its
# share $n_c / N$ of the training patches, gives one mixture for all
# images. Its weights are
#
# $$
# p(w) = \sum_c \frac{n_c}{N}\, \phi_{cw}
# \approx \sum_c \frac{n_c}{N} \frac{n_{wc}}{n_c} = \frac{n_w}{N},
# $$ (words-share)
#
# each word's share of the training patches. The approximation leaves out
# the $\beta$ of {eq}`gibbs-estimates`. By Bayes' rule,
# $p(w \mid x) = p(w)\, \mathcal N_w(x) / p(x)$, and the denominator is
# the same for every word. The likeliest word of a patch is therefore
#
# $$
# \hat w(x) = \arg\max_w \; (n_w + \beta)\, \mathcal N_w(x),
# $$ (words-likeliest)
#
# where $\beta$ smooths the count as it does in $\phi$. Words that the
# fit left empty are skipped, and the library tries only
# {ref}`the 32 nearest <ch-fast>`. The image's feature vector counts its
# patches by $\hat w$. With equal weights and identical round Gaussians,
# {eq}`words-likeliest` picks the nearest mean, and we are back at
# k-means.
#
# The *training* images are counted by {eq}`words-likeliest` too, not by
# the words that the sampler gave them. Those were drawn with the label
# in view, and would teach the SVM to rely on a clue that no test image
# has.


# %%
def count_words(model, bag):
    x = model.project(bag)  # onto the principal axes
    n_w = model.word_counts_.sum(axis=1)
    words = zip(model.means_, model.covariances_)
    log_N = [multivariate_normal(*word).logpdf(x) for word in words]
    score = np.log(n_w + model.beta) + np.transpose(log_N)
    w_hat = np.where(n_w > 0, score, -np.inf).argmax(axis=1)
    return np.bincount(w_hat, minlength=len(n_w))


# %% [markdown]
# **Classifying.** The paper uses linear SVMs, one for each pair of
# classes, and does not say how it scales the counts. We take square
# roots of the words' frequencies, as {ref}`ch-bof` explains.

# %% tags=["remove-input"]
listing(classifier)
listing(vocabulary)

# %%
METHODS = "KMEANS-BOF", "LDA-VOC-BOF", "per-class start"


def pipeline(method, n_words, seed, n_sweeps=50):
    words = vocabulary(method, n_words, seed, n_sweeps)
    return make_pipeline(words, classifier())


# %% [markdown]
# ## A small run
#
# First the whole pipeline on tiles of five bundled photographs, which
# needs no download. Training tiles come from the left half of each
# photograph and test tiles from the right. We check that the library's
# counts are those of {eq}`words-likeliest`, up to a rounding tie, and
# that the classifier does far better than the 20% of guessing.

# %%
names = ["brick", "grass", "gravel", "chelsea", "coins"]
tiles, y = make_tiles(names, 12, part="train")
new_tiles, new_y = make_tiles(names, 12, part="test")
bags, new_bags = map(DenseSIFT(200).transform, (tiles, new_tiles))

small = pipeline("LDA-VOC-BOF", 30, seed=0, n_sweeps=20).fit(bags, y)
ours = [count_words(small[0], bag) for bag in new_bags[::12]]
assert np.abs(ours - small[0].transform(new_bags[::12])).sum() <= 2
assert small.score(new_bags, new_y) > 0.6

# %% [markdown]
# Tiles of one photograph are too much alike to rank vocabularies. That
# takes the real data.
#
# (words-settings)=
# ## Settings, chosen without the test images
#
# The paper gives the number of patches (about 1,500 an image) and of
# sweeps (50), but no patch sizes and no priors. We choose them by
# cross-validation within the training images. Birds has an official
# split, into 300 training and 300 test images. The official split of
# Butterflies could not be obtained, so each run draws the paper's 182
# training and 437 test images from its seed, and the search uses the
# training images of one more split.
#
# Two things keep this short of a clean protocol. The search began from
# the values of a prototype that had been scored on the test sets. And
# with only 619 butterflies, the training images of the extra split are
# test images in the others.
#
# Below, `split` returns the training and the test images, and `describe`
# returns their `DenseSIFT` bags, which it keeps on disk for the next run.
#
# ### Features
#
# The features are tuned with *k-means* words, so that if the choice
# favours either side, it is the baseline. {ref}`ch-patches` explains
# the options.


# %%
def try_features(data, **options):
    train, _ = split(data, seed=100)
    bags = DenseSIFT(**options).transform(train.paths)
    words = KMeansVocabulary(500, per_word=100, random_state=0)
    counts = words.fit_transform(bags)
    folds = RepeatedStratifiedKFold(n_repeats=4, random_state=0)
    by_C = [
        cross_val_score(classifier(C), counts, train.target, cv=folds)
        for C in (1, 10, 100)
    ]
    by_C = 100 * np.mean(by_C, axis=1)
    return {"accuracy": by_C[1], "by_C": by_C}


# %% tags=["hide-input"]
FEATURES = {
    "sizes": [24, 34, 48, 68, 96],
    "reference": 200,
    "resolution": 11,
    "blur": 0.5,
    "contrast": 0,
    "root": True,
}
assert all(
    np.all(DenseSIFT().get_params()[k] == np.array(v))
    for k, v in FEATURES.items()
)
middle = [24, 34, 48, 68]
tried = [
    ([12, 17, 24, 34], 4, {}),
    *[([17, 24, 34, 48], r, {}) for r in (4, 16)],
    ([17, 27, 43, 68], 16, {}),
    *[(middle, r, {}) for r in (2.5, 4, 8, 11, 16, 64)],
    (middle, 4, {"root": False}),
    (middle, 4, {"contrast": 0.05}),
    (middle, 4, {"blur": 1.0}),
    *[(middle, r, {"blur": 0}) for r in (8, 16)],
    (FEATURES["sizes"], 11, {}),
    *[([34, 48, 68, 96], r, {}) for r in (4, 8, 11, 16)],
    ([48, 68, 96], 16, {}),
]
search = records.run(
    "words_features",
    try_features,
    [
        FEATURES | {"data": data, "sizes": s, "resolution": r} | other
        for s, r, other in tried
        for data in DATA
    ],
    uses=["sift", "dense", "kmeans"],
    check=FEATURES | {"data": "butterflies"},
    tolerance={"accuracy": 4},
)
scores = search.accuracy.to_numpy().reshape(-1, 2)
order = np.argsort(-scores.mean(axis=1), kind="stable")
assert tried[order[0]] == (FEATURES["sizes"], 11, {})
table(
    {
        "patch sizes": ", ".join(map(str, tried[i][0])),
        "resolution": f"{tried[i][1]:g}",
        "other": ", ".join(
            f"`{k}={v}`" for k, v in tried[i][2].items()
        ),
        "Birds": f"{scores[i, 0]:.1f}",
        "Butterflies": f"{scores[i, 1]:.1f}",
    }
    for i in order
)
by_C = np.mean(search.by_C.tolist(), axis=0)
assert by_C[1] > by_C.max() - 0.5
say(f"""**Cross-validated accuracy (%) with 500 k-means words**, best
first. The first row is `DenseSIFT`'s default. The rows just below it are
within the noise of so few images, but the whole table spans
{np.ptp(scores.mean(axis=1)):.0f} points: small patches and coarse
gradients both do badly. Over all rows the SVM scores {by_C[0]:.1f},
{by_C[1]:.1f} and {by_C[2]:.1f} with $C$ = 1, 10 and 100, and we keep
10.""")

# %% [markdown]
# ### The model
#
# The model learns from labels, so it must be fitted afresh inside each
# fold. We change one setting at a time, from the library's defaults.


# %%
def try_model(data, features, **options):
    train, _ = split(data, seed=100)
    words = LatentMixtureVocabulary(
        500, n_sweeps=20, random_state=0, **options
    )
    scores = cross_val_score(
        make_pipeline(words, classifier()),
        describe(train, features),
        train.target,
        cv=StratifiedKFold(2, shuffle=True, random_state=0),
    )
    return {"accuracy": 100 * scores.mean()}


# %% tags=["hide-input"]
MODEL = {
    "n_components": 48,
    "prior_strength": 150,
    "beta": 0.1,
    "shortlist": 16,
}
assert MODEL.items() <= LatentMixtureVocabulary().get_params().items()
base = MODEL | {"init": "kmeans", "features": FEATURES}
changes = [
    {},
    *records.grid(n_components=[32, 80]),
    *records.grid(prior_strength=[30, 300, 750]),
    *records.grid(beta=[0.01, 1]),
    *records.grid(shortlist=[8, 32]),
    {"init": "per-class"},
]
search = records.run(
    "words_model",
    try_model,
    [base | c | {"data": data} for c in changes for data in DATA],
    uses=["sift", "dense", "kmeans", "mixture"],
    check=base | {"data": "butterflies"},
    tolerance={"accuracy": 5},
)
scores = search.accuracy.to_numpy().reshape(-1, 2)
table(
    {
        "change": ", ".join(f"`{k}={v!r}`" for k, v in change.items())
        or "none",
        "Birds": f"{birds:.1f}",
        "Butterflies": f"{butterflies:.1f}",
    }
    for change, (birds, butterflies) in zip(changes, scores)
)
gain = scores.mean(axis=1) - scores[0].mean()
assert gain[:-1].max() < 0.5 < gain[-1]
assert changes[gain.argmin()] == {"prior_strength": 30}
say(f"""**Cross-validated accuracy (%) with 500 learnt words.** The
defaults are 48 dimensions, a prior worth 150 descriptors, $\\beta = 0.1$
and a shortlist of 16. No change to them gains half a point, so they
stand. A weak prior on the covariances costs {-gain.min():.0f} points:
the words then fit the training patches too closely. The per-class start
gains {gain[-1]:.1f}, and is the library's default when every image has a
label.""")

# %% [markdown]
# ## The experiment
#
# With the settings fixed, we score the test images. They take no part
# in learning the principal axes, the words or the SVM. (The paper
# suggests that its test images were in the model's fit, unlabelled.
# {ref}`ch-remarks` tries that.)
# Like the paper, we make five runs and report the share of test images
# that are classified correctly.


# %%
def score(data, method, n_words, n_sweeps, every, seed):
    """Train on one in `every` of the training images, and test."""
    train, test = split(data, seed)
    train = train.subset(np.arange(0, len(train), every))
    model = pipeline(method, n_words, seed, n_sweeps)
    model.fit(describe(train, FEATURES), train.target)
    predicted = model.predict(describe(test, FEATURES))
    return {
        "accuracy": 100 * np.mean(predicted == test.target),
        "confusion": confusion_matrix(test.target, predicted),
        "classes": test.target_names,
    }


# %% tags=["hide-input"]
WORDS = [100, 200] if QUICK else [200, 500, 1000, 2000]
runs = records.run(
    "words_accuracy",
    score,
    records.grid(
        n_words=WORDS,
        seed=range(3 if QUICK else 5),
        data=DATA,
        method=list(METHODS),
        n_sweeps=20 if QUICK else 50,
        every=2 if QUICK else 1,
    ),
    uses=["sift", "dense", "kmeans", "mixture"],
    check={
        "n_words": 200,
        "seed": 0,
        "data": "butterflies",
        "method": "LDA-VOC-BOF",
        "n_sweeps": 50,
        "every": 1,
    },
    tolerance={"accuracy": 4},
)

# %% [markdown]
# (words-table-2)=
# ### Accuracy (Table 2)


# %% tags=["hide-input"]
def ours(data, n_words, method):
    """The runs' accuracies, in the order of their seeds."""
    rows = (runs.data == data) & (runs.n_words == n_words)
    return runs.accuracy[rows & (runs.method == method)].to_numpy()


def theirs(data, n_words, method):
    """The published accuracy, which a quick run cannot be held to."""
    key = f"lj/words/{data}/{n_words}/{method.lower()}"
    return np.nan if QUICK else published(key)


KMEANS, PAPER, START = METHODS
fig, axes = subplots(1, 2, sharey=True, figsize=(7, 3.6))
for ax, data in zip(axes, DATA):
    for k, method in enumerate(METHODS):
        values = np.array([ours(data, W, method) for W in WORDS])
        mean, sd = values.mean(axis=1), values.std(axis=1, ddof=1)
        style = {"color": f"C{k}", "marker": "os^"[k]}
        ax.errorbar(WORDS, mean, sd, label=method, **style)
        if method != START and not QUICK:
            values = [theirs(data, W, method) for W in WORDS]
            label = f"{method}, published"
            ax.plot(WORDS, values, ":", mfc="w", label=label, **style)
    ax.set(xscale="log", xlabel="words", title=data.title())
    ax.set_xticks(WORDS, WORDS)
    ax.minorticks_off()
axes[0].set(ylabel="test accuracy (%)")
handles = axes[0].get_legend_handles_labels()
fig.legend(*handles, loc="outside lower center", ncols=3)
show(
    fig,
    """**Learnt words beat k-means words, most of all when there are
    few.** Solid lines are our means, with one standard deviation over
    the runs, and dotted lines the paper's. The table has the same
    numbers.""",
    alt="""Accuracy against vocabulary size for Birds and Butterflies.
    The k-means curve is lowest, and the gap narrows to the right.""",
)
CELLS = [(data, W) for data in DATA for W in WORDS]


def cell(data, W, method):
    text = spread(ours(data, W, method))
    if QUICK or method == START:
        return text
    return f"{text} (*{theirs(data, W, method):.1f}*)"


table(
    {"data": data.title(), "words": W}
    | {method: cell(data, W, method) for method in METHODS}
    for data, W in CELLS
)
brackets = "" if QUICK else ", with the *published* value in brackets"
say(f"""**Test accuracy (%)**: mean ± standard deviation of
{runs.seed.nunique()} runs{brackets}. On Birds the runs share one
split, so the spread is that of the vocabulary alone. Our Butterflies
splits are not the paper's.""")

# %% [markdown]
# (words-gain)=
# ### Is the gain real?
#
# Runs with the same seed share their images, so we compare them in
# pairs. The brackets hold Student's 95% interval for the mean
# difference. It says how the gain varies between runs on *these*
# photographs; new photographs would add noise of their own.


# %% tags=["hide-input"]
def gains(a, b):
    pairs = [(ours(*c, a), ours(*c, b)) for c in CELLS]
    return np.array([paired_interval(*pair) for pair in pairs])


over_kmeans, over_paper = gains(PAPER, KMEANS), gains(START, PAPER)
claimed = [theirs(*c, PAPER) - theirs(*c, KMEANS) for c in CELLS]
table(
    {
        "data": data.title(),
        "words": W,
        "LDA-VOC-BOF over k-means": interval(*a),
        "published": "" if QUICK else f"*{p:+.1f}*",
        "per-class over the paper's start": interval(*b),
    }
    for (data, W), a, p, b in zip(
        CELLS, over_kmeans, claimed, over_paper
    )
)
say(f"""**Gains in points of accuracy.** The paper's model is ahead of
k-means, with an interval clear of zero, in {sum(over_kmeans[:, 1] > 0)}
of {len(CELLS)} settings. The per-class start changes its accuracy by
{over_paper[:, 0].mean():+.1f} points on average, and its interval lies
above zero in {sum(over_paper[:, 1] > 0)}.""")

# %% [markdown]
# (words-table-3)=
# ### Which classes are confused? (Table 3)
#
# The paper shows the confusion matrices of its best run with the
# largest vocabulary, and so do we.

# %% tags=["hide-input"]
largest = runs[(runs.method == PAPER) & (runs.n_words == WORDS[-1])]
best = largest.loc[largest.groupby("data").accuracy.idxmax()]
fig, axes = subplots(1, 2, figsize=(7.6, 4))
notes = []
for ax, run in zip(axes, best.itertuples()):
    counts = np.array(run.confusion)
    classes = [name.replace("_", " ") for name in run.classes]
    draw_confusion(ax, counts, classes)
    ax.set(title=f"{run.data.title()}: {run.accuracy:.1f}%")
    errors = np.triu(counts + counts.T, 1)
    i, j = np.unravel_index(errors.argmax(), errors.shape)
    notes.append(f"""In {run.data.title()}, the commonest mix-up is
    between *{classes[i]}* and *{classes[j]}*: {errors[i, j]} of
    {errors.sum()} errors.""")
show(
    fig,
    f"""**The best run of LDA-VOC-BOF with {WORDS[-1]:,} words**, in
    numbers of test images. {" ".join(notes)}""",
    alt="Two confusion matrices with dark diagonals and few other cells.",
)
luck = (
    best.accuracy.to_numpy() - largest.groupby("data").accuracy.mean()
)
say(f"""A run picked by its test score flatters the method. These two are
{luck.birds:.1f} and {luck.butterflies:.1f} points above the mean of
their runs. The paper's best runs have {published("lj/best_run/birds"):g}%
and {published("lj/best_run/butterflies"):g}%. Quote the means.""")

# %% [markdown]
# ## Verdict
#
# We call a published accuracy *reproduced* if our mean is within 3
# points of it, *exceeded* above that, and *not reproduced* below.

# %% tags=["hide-input"]
if QUICK:
    say("A quick run is too small to judge the paper by.")
else:
    table(
        {"data": data.title(), "words": W}
        | {
            m: verdict(ours(data, W, m), theirs(data, W, m))
            for m in (KMEANS, PAPER)
        }
        for data, W in CELLS
    )
    assert np.all(over_kmeans[:, 1] > 0)
    assert np.all(
        np.diff(over_kmeans[:, 0].reshape(2, -1)[:, [0, -1]]) < 0
    )
    say(f"""**The central claim is reproduced.** Learnt words beat k-means
    words at every size on both data sets, by
    {over_kmeans[:, 0].min():.0f} to {over_kmeans[:, 0].max():.0f} points
    (published: {min(claimed):.0f} to {max(claimed):.0f}), and as in the
    paper the gain is largest for small vocabularies.""")

# %% [markdown]
# Our experiment differs from the paper's in these ways.
#
# - The patch sizes, RootSIFT, the square roots of the counts and the
#   priors are our choices, where the paper is silent.
# - Our Gaussians live on 48 principal axes, not in 128 dimensions, and
#   the descriptors are not quantised.
# - The test images stay out of the fit.
# - Four Birds photographs are in both the training and the test set of
#   {ref}`the official split <ref-data>`. They can be worth at most 4 of
#   300 images to any method.
#
# Table 2 does not say *why* the learnt words win. They differ from
# k-means words in both the labels and the full covariances, and
# {ref}`ch-why` separates the two.
#
# ## Exercises
#
# ```{exercise} Two kinds of average (easy)
# :label: words-average
# The Butterflies classes differ in size. From the confusion matrix of
# the best run, compute the overall accuracy and the mean of the classes'
# accuracies. When are the two sure to agree?
# ```
#
# ```{solution-start} words-average
# :class: dropdown
# ```
# The overall accuracy is the mean of the classes' accuracies, weighted
# by their numbers of test images. So they agree when the classes have
# equal sizes, as in Birds. On Butterflies they are close only because
# large and small classes do about equally well. Always naming the largest
# class pulls them apart.

# %%
counts = np.array(best.confusion.iloc[-1])  # Butterflies
sizes = counts.sum(axis=1)
for name, right in {
    "best run": counts.diagonal(),
    "largest class": sizes * (sizes == sizes.max()),
}.items():
    overall = right.sum() / sizes.sum()
    by_class = np.mean(right / sizes)
    print(f"{name}: {overall:.1%} overall, {by_class:.1%} by class")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} The border between two words (medium)
# :label: words-border
# What shape has the set of points where {eq}`words-likeliest` ties
# between two words? When is it a plane, as for k-means? In the small
# run, check that many patches' likeliest word is not the nearest one.
# ```
#
# ```{solution-start} words-border
# :class: dropdown
# ```
# Take logarithms and subtract the two words' scores. The terms of second
# order in $x$ leave $\tfrac12 x^\top (\Sigma_2^{-1} - \Sigma_1^{-1})\,x$,
# so the border is a quadric: an ellipse, a hyperbola or a parabola in two
# dimensions. It is a plane exactly when the covariances are equal. A
# narrow word can even be an island inside a broad one.

# %%
model, bag = small[0], np.concatenate(new_bags)
offsets = model.project(bag)[:, None] - model.means_
nearest = (offsets**2).sum(axis=2).argmin(axis=1)
assert np.mean(nearest != model.assign([bag])[0]) > 0.15

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} A leak (hard)
# :label: words-leak
# To save time, someone learns the vocabulary once from all the labelled
# images, and cross-validates only the SVM. With k-means that does little
# harm. Show that here it can find classes in pure noise.
# ```
#
# ```{solution-start} words-leak
# :class: dropdown
# ```
# Give random labels to bags of random numbers, so that no honest method
# can beat 50%. The words still fit each class's own patches, including
# those of the images that are "held out" later. Fitting the whole
# pipeline inside each fold removes the leak.

# %%
noise = list(np.random.default_rng(0).normal(size=(200, 20, 16)))
labels = np.arange(200) % 2
whole = pipeline("per-class start", 200, seed=0, n_sweeps=5)

counts = whole[0].fit_transform(noise, labels)
assert cross_val_score(classifier(), counts, labels).mean() > 0.8
assert cross_val_score(whole, noise, labels).mean() < 0.65

# %% [markdown]
# ```{solution-end}
# ```
