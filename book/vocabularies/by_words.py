# %% [markdown]
# (ch-words)=
# # Classifying by words
#
# Does a vocabulary that was learnt together with the topics classify
# photographs better than one from k-means? This is the central claim of
# {cite:t}`larlus2009`, in their section 5.3.2. We test it on their Birds
# {cite:p}`lazebnik2005` and Butterflies {cite:p}`lazebnik2004`.

# %% tags=["hide-input"]
import numpy as np
from scipy.stats import multivariate_normal
from sklearn import model_selection as ms
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC

from lmvlib import DenseSIFT, KMeansVocabulary, LatentMixtureVocabulary
from lmvlib.datasets import make_tiles
from lmvlib.study import metrics, page, plots, records, tables
from lmvlib.study.bags import describe, fit_once, split
from lmvlib.study.claims import claim
from lmvlib.study.page import interval, published, say, show, spread
from lmvlib.study.photos import offer_photo
from lmvlib.study.settings import SIFT, VOCABULARY


def totals(words, counts):
    """Two results that rounding hardly moves, for the book's tests."""
    log_p = getattr(words, "log_probability_", [0])[-1]
    return {"total": counts.sum(), "log_p": log_p / counts.sum()}


sets = records.load("topics_classes")
bare = dict(xticks=[], yticks=[], frame_on=False)
fig, axes = page.subplots(2, 7, figsize=(7, 2.6), subplot_kw=bare)
for row, data in zip(axes, ["birds", "butterflies"]):
    [s] = tables.pick(sets, data=data).itertuples()
    row[0].set_ylabel(data.title())
    for ax, name, mean, file in zip(row, s.classes, s.means, s.files):
        offer_photo(ax.imshow(mean, interpolation="bicubic"), file)
        ax.set_title(name.replace("_", "\n"), size=9.5)
show(
    fig,
    """**The classes to tell apart** (as in the paper's Figure 5). A tile
    is a class's mean image, or one of its photographs if those are shown.
    Pose, size and background vary so much that the means are blurs.""",
    alt="Thirteen labelled tiles, for six birds and seven butterflies.",
    photo=True,
)

# %% [markdown]
# The learnt words win, {ref}`by 5 to 18 points <words-gain>`. Three methods
# get the same grey descriptors, number of words and linear SVM, and differ
# only in how a descriptor becomes a word. BOF stands for bag of features.
#
# - **KMEANS-BOF**, the baseline, uses k-means, as in {ref}`ch-bof`.
# - **LDA-VOC-BOF** is the paper's model, which its section 2.3.3 calls
#   LDA-VOC-SVM. The sampler starts from k-means on all the patches.
# - **Per-class start** is our variant of it. The sampler starts from k-means
#   run within each class, so that every class begins with words of its own.

# %%
# True runs the experiments on your copy of the data, at a small size.
# False shows the recorded, full-size runs.
QUICK = False

DATA = ["birds", "butterflies"]
WORDS, SEEDS = [200, 500, 1000, 2000], range(5)
SIZE = {"every": 1, "n_sweeps": 50}  # uses one image in `every`
SEARCH, N_TRIED = {}, None  # the searches for settings, in full
if QUICK:
    WORDS, SEEDS = [100, 200], range(3)
    SIZE = {"every": 5, "n_sweeps": 5, "n_patches": 200}
    SEARCH, N_TRIED = {"every": 5, "n_words": 50, "n_patches": 200}, 2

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
# \begin{aligned}
# p(w) &= \sum_c \frac{n_c}{N}\, \phi_{cw} \\
# &\approx \sum_c \frac{n_c}{N} \frac{n_{wc}}{n_c} = \frac{n_w}{N},
# \end{aligned}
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
# On tiles of five bundled photographs, the library's `transform` gives
# these counts, up to a rounding tie.

# %%
names = ["brick", "grass", "gravel", "chelsea", "coins"]
tiles, y = make_tiles(names, 12, part="train")
bags = DenseSIFT(200).transform(tiles)
model = LatentMixtureVocabulary(30, init="kmeans", random_state=0)
model.fit(bags, y)

ours = [count_words(model, bag) for bag in bags[::12]]
assert np.abs(ours - model.transform(bags[::12])).sum() <= 2

# %% [markdown]
# ## The experiment
#
# Birds has an official split, into 300 training and 300 test images. The
# official split of Butterflies could not be obtained, so `split` draws
# the paper's 182 training and 437 test images from the seed. `describe`
# returns the images' `DenseSIFT` bags, and keeps them on disk.
# `fit_once(words, bags, y)` is `words.fit(bags, y)`, kept likewise, because
# later chapters need some of the same fits.
#
# The test images take no part in learning the principal axes, the words
# or the SVM. ({ref}`ch-remarks` lets them in, as the paper seems to.)

# %%
KMEANS, PAPER, START = "KMEANS-BOF", "LDA-VOC-BOF", "per-class start"
METHODS = [KMEANS, PAPER, START]


def vocabulary(method, n_words, n_sweeps, seed):
    if method == KMEANS:
        return KMeansVocabulary(n_words, random_state=seed)
    init = "per-class" if method == START else "kmeans"
    settings = VOCABULARY | {"init": init, "n_sweeps": n_sweeps}
    return LatentMixtureVocabulary(
        n_words, random_state=seed, **settings
    )


def images(data, seed, every):
    """The training and the test images, or one in `every` of them."""
    return [s.subset(slice(0, None, every)) for s in split(data, seed)]


def encode(data, method, n_words, n_sweeps, every, seed, **features):
    """Learn words from the training images, and count all images."""
    train, test = images(data, seed, every)
    bags, new = describe(train, features), describe(test, features)
    words = vocabulary(method, n_words, n_sweeps, seed)
    words = fit_once(words, bags, train.target)
    counts = words.transform(bags)
    return {
        "train": counts,
        "train_labels": train.target,
        "test": words.transform(new),
        "test_labels": test.target,
        "classes": test.target_names,
    } | totals(words, counts)


# %% [markdown]
# The paper uses linear SVMs, one for each pair of classes, and does not
# say how it scales the counts. We take square roots of the words'
# frequencies, as {ref}`ch-bof` explains. $C$ is the SVM's cost of an error.


# %%
def classifier(C=10):
    return make_pipeline(
        Normalizer("l1"),
        FunctionTransformer(np.sqrt),
        SVC(C=C, kernel="linear"),
    )


def score(**setting):
    run = encode(**setting)
    svm = classifier().fit(run["train"], run["train_labels"])
    n = confusion_matrix(run["test_labels"], svm.predict(run["test"]))
    return {
        "accuracy": 100 * (n.trace() / n.sum()),
        "confusion": n,
    } | {name: run[name] for name in ("classes", "total", "log_p")}


# %% [markdown]
# (words-table-2)=
# ### Results (the paper's Table 2)

# %% tags=["hide-input"]
# So few words that k-means, as at full size, samples the patches.
TINY = dict(data="butterflies", every=4, n_words=8, n_patches=100)
CHECK = TINY | {"method": PAPER, "n_sweeps": 3, "seed": 0}
CLOSE = {"total": 0, "log_p": 0.03}
runs = records.run(
    "words_accuracy",
    score,
    records.grid(
        data=DATA, n_words=WORDS, method=METHODS, seed=SEEDS, **SIZE
    ),
    check=CHECK,
    tolerance=CLOSE | {"accuracy": 5},
)
theirs = {
    (data, W, m): published(f"lj/words/{data}/{W}/{m.lower()}")
    for data in DATA
    for W in (200, 500, 1000, 2000)
    for m in (KMEANS, PAPER)
}
table_2 = []
for (data, W), cell in runs.groupby(["data", "n_words"]):
    table_2.append([data.title(), W])
    for method, ours in cell.groupby("method", sort=False).accuracy:
        text = spread(ours)
        if value := theirs.get((data, W, method)):
            text += f" (*{value:.1f}*) {metrics.match(ours, value)}"
        table_2[-1].append(text)
caption = f"""Test accuracy (%): mean ± standard deviation of {len(SEEDS)}
runs, which vary the seed, and on Butterflies the split too. Ours
{{ref}}`matches <scorecard-rule>` if within 3 points of the *published*
value."""
tables.listed(["data", "words", *METHODS], table_2, caption=caption)

# %% [markdown]
# (words-gain)=
# ### Is the gain real?
#
# Runs with the same seed share their images, so we compare them in
# pairs. That says how the gain varies between runs on *these* photographs.
# {ref}`A bootstrap <birds-bootstrap>` measures the luck of the test set.

# %% tags=["hide-input"]
rows, leads = [], {}
for (data, W), cell in runs.groupby(["data", "n_words"]):
    leads[data, W] = lead = tables.gain(cell, "method", PAPER, KMEANS)
    a, b = (theirs.get((data, W, m)) for m in (PAPER, KMEANS))
    start = interval(*tables.gain(cell, "method", START, PAPER))
    claimed = f"*{a - b:+.1f}*" if a else ""
    rows.append([data.title(), W, interval(*lead), claimed, start])
heads = ["LDA-VOC-BOF over k-means", "published"]
heads += ["per-class over the paper's start"]
caption = "Gains in points, with Student's 95% interval for the mean."
tables.listed(["data", "words", *heads], rows, caption=caption)

# %% [markdown]
# ## Verdict
#
# **The central claim {ref}`holds <scorecard-rule>`.** Learnt words beat
# k-means words at every size on both data sets. As in the paper,
# the gain is largest for small vocabularies. With 1,000 words or more,
# every accuracy matches the paper's. With fewer, ours match or are higher.
# {ref}`Quantised descriptors <gap-birds>` bring the learnt words down to
# about the published values, and remove their lead.

# %% tags=["remove-input"]
means = runs.groupby(["data", "n_words", "method"]).accuracy.mean()
found = {
    k: metrics.match(means[k], v)
    for k, v in theirs.items()
    if k in means
}
claim(
    "learnt words gain 5 to 18, most with few words, and none is low",
    *(metrics.judge(*lead) == "holds" for lead in leads.values()),
    *(leads[d, WORDS[0]][0] > leads[d, WORDS[-1]][0] for d in DATA),
    *(v == "matches" for (_, W, _), v in found.items() if W >= 1000),
    "lower" not in found.values(),
    [round(f(leads.values())[0]) for f in (min, max)] == [5, 18],
)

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
# (words-table-3)=
# ## Which classes are confused?
#
# As in the paper's Table 3, here is LDA-VOC-BOF's best run with the most
# words. A run picked by its test score flatters the method, so quote the
# means above.

# %% tags=["hide-input"]
fig, axes = page.subplots(1, 2, figsize=(7.6, 4.2))
best, notes = {}, ""
for ax, data in zip(axes, DATA):
    cell = tables.pick(runs, data=data, method=PAPER, n_words=WORDS[-1])
    run = cell.loc[cell.accuracy.idxmax()]
    best[data] = n = np.array(run.confusion)
    names = [name.replace("_", " ") for name in run.classes]
    tables.listed(
        ["true class", *range(1, len(n) + 1), "right (%)"],
        [
            (f"{c + 1} {names[c]}", *row, 100 * row[c] / row.sum())
            for c, row in enumerate(n)
        ],
        caption=f"""{data.title()}: test images by true class (rows) and
        predicted class (columns). In all, {run.accuracy:.1f}% are right
        (published: *{published(f"lj/best_run/{data}"):g}%*).""",
    )
    plots.draw_confusion(ax, n, names)
    ax.set_title(data.title())
    errors = np.triu(n + n.T, 1)
    i, j = np.unravel_index(errors.argmax(), errors.shape)
    notes += f""" In {data.title()}, mix-ups of *{names[i]}* and
    *{names[j]}* make {errors[i, j]} of {errors.sum()} errors."""
show(
    fig,
    f"**The same runs, with {WORDS[-1]:,} words.** {notes}",
    alt="Two confusion matrices with dark diagonals and few other cells.",
)

# %% [markdown]
# (words-live)=
# ## Classify the birds yourself
#
# The book holds what `encode` returned for one run on Birds, with 200
# words. So the last step runs here on real counts, with no download.
# Change $C$ or the scaling, and run this section's last two cells again.

# %% tags=["hide-input"]
ONE_RUN = records.grid(
    data="birds",
    method=METHODS,
    n_words=200,
    n_sweeps=50,
    every=1,
    seed=0,
)
birds = records.run(
    "words_counts",
    encode,
    ONE_RUN,
    check=CHECK,
    tolerance=CLOSE | {"train_labels": 0, "test_labels": 0},
)

# %%
svm = classifier(C=10)
svm[1].func = np.sqrt  # None leaves the frequencies as they are

right = {}  # for each test image, 100 or 0
for run in birds.itertuples():
    svm.fit(run.train, run.train_labels)
    right[run.method] = 100 * (svm.predict(run.test) == run.test_labels)

# %% tags=["hide-input"]
rows, book = [], records.preview("words_accuracy")
for run in ONE_RUN:  # the book's own record, whatever has been edited
    method, [kept] = run["method"], tables.pick(book, **run).accuracy
    rows.append([method, right[method].mean(), kept])
lead = metrics.paired_bootstrap(right[PAPER], right[KMEANS])
caption = f"""Test accuracy (%) of one run on Birds. The paper's model
leads k-means by {interval(*lead)} points, with the 95% interval over
draws of the test images."""
heads = ["vocabulary", "fitted just now", "recorded"]
tables.listed(heads, rows, caption=caption)
claim("the two columns agree", *(abs(a - b) < 0.1 for _, a, b in rows))

# %% [markdown]
# (words-settings)=
# ## How the settings were chosen
#
# The paper gives the number of patches (about 1,500 an image) and of
# sweeps (50), but no patch sizes and no priors. We chose them by
# cross-validation within the training images: Birds' official ones, and
# those of one more split of Butterflies.
#
# Two things keep this short of a clean protocol. The search began from
# the values of a prototype that had been scored on the test sets. And
# with only 619 butterflies, the training images of the extra split are
# test images in the others.
#
# ### Features
#
# The features are tuned with *k-means* words, so that if the choice
# favours either side, it is the baseline. {ref}`ch-patches` explains
# the options.


# %% tags=["hide-input"]
def try_features(data, n_words=500, every=1, **options):
    train, _ = images(data, 100, every)
    bags = DenseSIFT(**SIFT | options).transform(train.paths)
    words = KMeansVocabulary(n_words, per_word=100, random_state=0)
    counts = words.fit_transform(bags)
    folds = ms.RepeatedStratifiedKFold(n_repeats=4, random_state=0)
    by_C = [
        ms.cross_val_score(
            classifier(C), counts, train.target, cv=folds
        )
        for C in (1, 10, 100)
    ]
    by_C = 100 * np.mean(by_C, axis=1)
    return {"accuracy": by_C[1], "by_C": by_C, "sift": bags[0].mean()}


FEATURES = {"sizes": [24, 34, 48, 68, 96], "resolution": 11}
FEATURES |= {"reference": 200, "blur": 0.5, "contrast": 0, "root": True}
middle = [24, 34, 48, 68]
tried = [  # sizes, resolution, and any other change
    (FEATURES["sizes"], 11, {}),
    ([12, 17, 24, 34], 4, {}),
    *[([17, 24, 34, 48], r, {}) for r in (4, 16)],
    ([17, 27, 43, 68], 16, {}),
    *[(middle, r, {}) for r in (2.5, 4, 8, 11, 16, 64)],
    (middle, 4, {"root": False}),
    (middle, 4, {"contrast": 0.05}),
    (middle, 4, {"blur": 1.0}),
    *[(middle, r, {"blur": 0}) for r in (8, 16)],
    *[([34, 48, 68, 96], r, {}) for r in (4, 8, 11, 16)],
    ([48, 68, 96], 16, {}),
][:N_TRIED]
changes = [{"sizes": s, "resolution": r} | more for s, r, more in tried]
search = records.run(
    "words_features",
    try_features,
    [
        FEATURES | SEARCH | c | {"data": d}
        for c in changes
        for d in DATA
    ],
    check=TINY,
    tolerance={"accuracy": 3, "sift": 1e-6},
)


def compare(search, changes, shown, caption):
    """Display the `shown` rows by rank, and return all rows' means."""
    scores = search.accuracy.to_numpy().reshape(-1, len(DATA))
    names = [", ".join(f"`{k}={c[k]}`" for k in c) for c in changes]
    order = np.argsort(-scores.mean(axis=1), kind="stable")
    rows = [(r, names[i], *scores[i]) for r, i in enumerate(order, 1)]
    heads = ["rank", "setting", *map(str.title, DATA)]
    rows = [row for row in rows if row[0] in shown]
    tables.listed(heads, rows, caption=caption)
    return scores.mean(axis=1)


caption = f"""Cross-validated accuracy (%) with k-means words, for some of
the {len(tried)} settings."""
shown = [1, 2, 3, 4, 13, 17, 19, 20, 21]
means = compare(search, changes, shown, caption)
by_C = np.mean(search.by_C.tolist(), axis=0)
say(f"""The best is `DenseSIFT`'s default. The next are
within the noise of so few images, but small patches and coarse gradients
do badly. Over all settings the SVM scores {by_C[0]:.1f}, {by_C[1]:.1f}
and {by_C[2]:.1f} with $C$ = 1, 10 and 100, and we keep 10.""")
claim(
    "the defaults do best",
    means.argmax() == 0,
    by_C[1] > max(by_C) - 0.5,
)

# %% [markdown]
# ### The model
#
# The model learns from labels, so it must be fitted afresh inside each
# fold. We change one setting at a time, from the library's defaults.


# %% tags=["hide-input"]
def try_model(
    data, features, n_words=500, every=1, n_patches=1500, **options
):
    train, _ = images(data, 100, every)
    settings = VOCABULARY | {"n_sweeps": 20} | options
    words = LatentMixtureVocabulary(n_words, random_state=0, **settings)
    folds = ms.cross_validate(
        make_pipeline(words, classifier()),
        describe(train, features | {"n_patches": n_patches}),
        train.target,
        cv=ms.StratifiedKFold(2, shuffle=True, random_state=0),
        return_estimator=True,
    )
    words = folds["estimator"][0][0]
    accuracy = 100 * folds["test_score"].mean()
    return {"accuracy": accuracy} | totals(words, words.word_counts_)


MODEL = dict(
    n_components=48, prior_strength=150, beta=0.1, shortlist=16
)
changes = [
    {"init": "kmeans"},  # and the defaults
    *records.grid(n_components=[32, 80]),
    *records.grid(prior_strength=[30, 300, 750]),
    *records.grid(beta=[0.01, 1]),
    *records.grid(shortlist=[8, 32]),
    {"init": "per-class"},
][:N_TRIED]
base = MODEL | SEARCH | {"init": "kmeans", "features": FEATURES}
search = records.run(
    "words_model",
    try_model,
    [base | c | {"data": data} for c in changes for data in DATA],
    check=TINY | {"features": {}, "init": "kmeans"},
    tolerance=CLOSE | {"accuracy": 5},
)
caption = """Cross-validated accuracy (%) with learnt words. The row
`init=kmeans` has the defaults: 48 dimensions, a prior worth 150
descriptors, $\\beta = 0.1$ and a shortlist of 16."""
means = compare(search, changes, range(len(changes) + 1), caption)
say(f"""The per-class start does best, and is the library's default when
every image has a label. No other change gains more than
{means[:-1].max() - means[0]:.1f} points, which is within the noise of
so few images, and we keep the defaults. A weak prior on the covariances
does worst: the words then fit the training patches too closely.""")
claim(
    "only the per-class start gains a point, and a weak prior does worst",
    means[:-1].max() < means[0] + 1 < means[-1],
    changes[means.argmin()] == {"prior_strength": 30},
)

# %% [markdown]
# ## Summary
#
# - With every image labelled, the model is a Gaussian mixture for each class,
#   with shared Gaussians. A new patch takes its likeliest word.
# - These words beat k-means words, and most of all when they are few.
# - They differ in both the labels and the covariances. {ref}`ch-why`
#   separates the two.
#
# ## Further reading
#
# - {cite:t}`csurka2004` classify bags of k-means words with an SVM.
# - {cite:t}`chatfield2011` compare later ways to encode patches, on equal terms.
# - {cite:t}`bishop2006`, section 7.1, explains SVMs, also for several classes.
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
counts = best["butterflies"]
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
# between two words? When is it a plane, as for k-means? On the
# tiles, check that many patches' likeliest word is not the nearest one.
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
bag = np.concatenate(bags)
offsets = model.project(bag)[:, None] - model.means_
nearest = (offsets**2).sum(axis=2).argmin(axis=1)
share = np.mean(nearest != model.assign([bag])[0])
page.live(f"{share:.0%} of the patches do not get the nearest word.")
claim("over 15% of patches do not get the nearest word", share > 0.15)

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
words = vocabulary(START, 200, n_sweeps=5, seed=0)

counts = words.fit_transform(noise, labels)
leaky = ms.cross_val_score(classifier(), counts, labels).mean()
whole = make_pipeline(words, classifier())
honest = ms.cross_val_score(whole, noise, labels).mean()
page.live(f"Accuracy: {leaky:.0%} with the leak, {honest:.0%} without.")
claim("only the leak finds classes", leaky > 0.8, honest < 0.65)

# %% [markdown]
# ```{solution-end}
# ```
