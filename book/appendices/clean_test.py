# %% [markdown]
# (ch-clean)=
# # A clean test
#
# This book's settings were chosen on validation images, but the searches started from a prototype
# that had seen the test images. Do the results survive on images that nothing has seen?

# %% tags=["hide-input"]
import warnings

import numpy as np
from scipy import stats
from scipy.optimize import linear_sum_assignment
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC, LinearSVC

from lmvlib import (
    GibbsLDA,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    PatchFeatures,
    ThemeModel,
)
from lmvlib.datasets import (
    load_eth80,
    load_eth80_more,
    load_eth80_ten,
    load_scenes_more,
    split_scenes,
    split_scenes15,
)
from lmvlib.datasets.scenes import CATEGORIES
from lmvlib.study import page, records, tables
from lmvlib.study.bags import describe, mean_image, patch_bags
from lmvlib.study.claims import claim
from lmvlib.study.copies import digest_here
from lmvlib.study.metrics import (
    judge,
    match,
    matched_accuracy,
    paired_bootstrap,
    paired_interval,
)
from lmvlib.study.page import published, say, show, spread, subplots
from lmvlib.study.photos import offer_photo
from lmvlib.study.settings import LDA, PATCHES, THEMES, VOCABULARY
from lmvlib.study.storage import cached


def mean_images(data, side):
    """Each class's mean image, and the file of its middle one."""
    load = load_eth80_more if data == "eth80_more" else load_scenes_more
    images, means, files = load(), [], []
    for c in np.unique(images.target):
        paths = images.subset(images.target == c).paths
        means.append(mean_image(paths, side))
        files.append(
            "/".join([data, *paths[len(paths) // 2].parts[-2:]])
        )
    return {"means": means, "files": files}


unseen = records.run(
    "clean_means",
    mean_images,
    records.grid(data=["eth80_more", "scenes_more"], side=48),
    check=dict(data="scenes_more", side=4),
    tolerance={"means": 1},
)
Y = np.repeat(range(4), 205)  # ETH-80's images, in the order of classes
shares = {}
for objects in "old", "new":
    cell = dict(method="LDA-VOC", n_labels=176, n_words=200)
    runs = tables.pick(
        records.preview("clean_eth"), objects=objects, **cell
    )
    votes = np.array([list(v) for v in runs.votes]).T.reshape(4, -1)
    shares[objects] = [
        np.mean(v[v != "-"] == str(c)) for c, v in enumerate(votes)
    ]
runs = tables.pick(
    records.preview("clean_scenes"), data="scenes_more", method="ML"
)
counts = np.sum(runs.confusion.tolist(), axis=0)
right = counts.diagonal() / counts.sum(axis=1)
shares["old"] += 2 * [right[:13].mean()]
shares["new"] += [*right[13:]]

fig, axes = subplots(1, 6, figsize=(7, 1.95))
names = "apple", "car", "cow", "cup", "industrial", "store"
means, files = ([*a, *b] for a, b in (unseen.means, unseen.files))
for c, ax in enumerate(axes):
    offer_photo(ax.imshow(means[c], interpolation="bicubic"), files[c])
    label = f"new {shares['new'][c]:.0%}\nold {shares['old'][c]:.0%}"
    ax.set(title=names[c], xlabel=label, xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
show(
    fig,
    """**New objects are recognised about as well as the old, and new
    scenes less well.** Each picture is a new class's mean image or, if
    photographs are shown, one example. Below it is the share recognised:
    by Larlus and Jurie's model with 176 labels, or by Fei-Fei and
    Perona's. For the scenes, "old" is the mean of the other 13.""",
    alt="Four kinds of object and two of scene, each with two accuracies.",
)
gap = np.subtract(shares["new"], shares["old"])
claim("only the scenes lose much", max(gap[4:]) < -0.05 < min(gap[:4]))

# %% [markdown]
# We kept {ref}`two sets <ref-data>` aside: five more ETH-80 objects of each class, and two more
# categories of scene. For each we **first committed the settings and numerical predictions** to the
# repository (commits `868befa` and `068e49f`), and then scored it once. The next two sections keep
# that order. Seven of ten predicted accuracies for the objects came true, and none of six for the
# scenes.

# %%
QUICK = False  # True computes a small version on your copy of the data

ETH = dict(n_patches=100, n_words=200)
FULL = ETH if QUICK else dict(n_patches=800, n_words=1000)
SCENES = dict(n_train=100, n_test=50, n_words=174)
SEEDS = range(2 if QUICK else 5)
if QUICK:
    ETH = dict(n_patches=20, n_words=20)
    SCENES = dict(n_train=10, n_test=5, n_words=40)

# %% [markdown]
# (clean-scenes)=
# ## Two new kinds of scene
#
# {cite:t}`lazebnik2006` added *industrial* and *store* to the 13 categories. We follow {ref}`the
# same protocol <scenes-protocol>` on all 15, with SIFT, and with the old categories split as
# before. The methods are a linear SVM, and {ref}`Theme Model 1 <ch-scenes>` with the precision of
# its Dirichlet learnt by maximum likelihood (*ML*, as in the paper) or *fixed*. Both theme models
# stop after 100 iterations of one pass.


# %%
def encode(data, seed, n_train, n_test, n_words):
    """(counts, labels) to train, and to test."""
    split = split_scenes if data == "scenes" else split_scenes15
    sift = PatchFeatures(**PATCHES | {"descriptor": "sift"})

    def compute():
        train, test = split(seed, n_train)
        test = test.subset(test.ranks(seed) < n_test)
        half = train.subset(train.ranks(seed) < n_train / 2)
        words = KMeansVocabulary(n_words, min_size=5, random_state=seed)
        words.fit(patch_bags(sift, half.paths))
        return [
            (words.transform(patch_bags(sift, s.paths)), s.target)
            for s in (train, test)
        ]

    key = data, seed, n_train, n_test, n_words, sift.get_params()
    return cached((digest_here(data), key), compute)


def score_scenes(method, seed, **setting):
    train, (counts, y) = encode(seed=seed, **setting)
    # EM stops after 100 iterations on purpose.
    warnings.simplefilter("ignore", ConvergenceWarning)
    em = THEMES | {"random_state": seed}
    model = {
        "ML": ThemeModel(**em | dict(precision=None, smoothing=0.01)),
        "fixed": ThemeModel(**em | dict(precision=300, smoothing=0.1)),
        "SVM": make_pipeline(
            FunctionTransformer(np.sqrt),
            Normalizer(),
            LinearSVC(C=1, random_state=seed),
        ),
    }[method]
    guess = model.fit(*train).predict(counts)
    return {
        "accuracy": 100 * np.mean(guess == y),
        "confusion": confusion_matrix(y, guess),
        "right": "".join(np.where(guess == y, "1", "0")),
        "patches": counts.sum(),
    }


# %% [markdown]
# **The predictions, made first.** On 13 categories with SIFT, ML had scored 67.6%, fixed 69.1% and,
# on all the remaining images, the SVM 74.6%. We take 2 points off for the two new rivals.
# Categories differ with a standard deviation of about 16 points, so we allow 15 for the mean of
# two, and 3 for the mean of all. The SVM led ML by 7.

# %%
PREDICTED_SCENES = {
    "all 15": {
        "ML": (62.6, 68.6),
        "fixed": (64.1, 70.1),
        "SVM": (69.6, 75.6),
        "SVM - ML": (4, 10),
    },
    "the new two": {
        "ML": (51, 81),
        "fixed": (52, 82),
        "SVM": (58, 88),
        "SVM - ML": (0, 14),
    },
}
FITS = ["ML", "fixed", "SVM"]
TINY = dict(n_train=4, n_test=5, n_words=20, seed=0)
fifteen = records.run(
    "clean_scenes",
    score_scenes,
    records.grid(data="scenes_more", seed=SEEDS, method=FITS, **SCENES),
    check=TINY | dict(data="scenes", method="fixed"),
    tolerance={"accuracy": 4, "patches": 0},
)


# %% tags=["hide-input"]
def outcome(values, low, high):
    """The prediction, the result, and where its mean fell."""
    mean = np.mean(values)
    side = "below" if mean < low else "above" if mean > high else ""
    where = f"**{side}**" if side else "inside"
    return f"{low:g} to {high:g}", spread(values), where


def ruled(gain):
    return f"**{{ref}}`{judge(*gain)} <scorecard-rule>`**"


NAMES = [*CATEGORIES.values(), "industrial", "store"]
recall, hits = {}, {}  # (seeds, categories) and (seeds, images)
for method, runs in fifteen.groupby("method"):
    right = np.array([list(map(int, r)) for r in runs.right])
    hits[method] = 100 * right
    recall[method] = hits[method].reshape(len(runs), 15, -1).mean(2)
recall["SVM - ML"] = recall["SVM"] - recall["ML"]
first = {"all 15": 0, "the new two": 13}
rows = [
    (part, m, *outcome(recall[m][:, first[part] :].mean(1), *limits))
    for part, predicted in PREDICTED_SCENES.items()
    for m, limits in predicted.items()
]
HEADS = ["predicted (%)", "found (%)", "outcome"]
tables.listed(
    ["categories", "method", *HEADS],
    rows,
    caption=f"""Predicted and found accuracy on the scenes. Each ± is a
    standard deviation over {len(SEEDS)} seeds, which change the split, the
    words and the start.""",
)
industrial, store = (
    np.array([recall[m][:, c].mean() for m in FITS]) for c in (13, 14)
)
lead = tables.gain(fifteen, "method", "SVM", "ML")
on_new = paired_interval(
    *(recall[m][:, 13:].mean(1) for m in ("SVM", "ML"))
)
by_image = paired_bootstrap(hits["SVM"][0], hits["ML"][0])
say(f"""**Every accuracy is below its prediction.** The methods recognise
    {store.min():.0f} to {store.max():.0f}% of the stores, and only
    {industrial.min():.0f} to {industrial.max():.0f}% of the industrial
    scenes, a category that runs from chimneys to machine halls. The
    SVM's lead over ML on all 15 {ruled(lead)}:
    {page.interval(*lead)} points, with a 95% interval over the seeds,
    and {page.interval(*by_image)} by a bootstrap over the first split's
    test images. On the new two alone it is {ruled(on_new)}:
    {page.interval(*on_new)} over the seeds.""")
claim(
    "every accuracy is below its prediction, and both leads inside",
    [row[-1] for row in rows] == 2 * (3 * ["**below**"] + ["inside"]),
)

# %% tags=["hide-input"]
order = np.argsort(sum(recall[m] for m in FITS).mean(axis=0))
fig, ax = subplots(figsize=(6, 3.8))
for method, marker in zip(FITS, "os^"):
    means = recall[method].mean(axis=0)[order]
    ax.plot(means, range(15), marker, label=method)
ax.set_yticks(range(15), np.take(NAMES, order))
for place in np.flatnonzero(order >= 13):
    ax.axhspan(place - 0.5, place + 0.5, color="0.9", zorder=0)
ax.set(xlabel="test images recognised (%)", xlim=(0, 100))
ax.legend(loc="upper left")
show(
    fig,
    """**The new categories, shaded, are among the five hardest.** So
    are three old kinds of room. Marks are means over the splits.""",
    alt="Three methods on 15 categories. Industrial is hardest.",
)
claim("the new two are among the five hardest", {13, 14} < {*order[:5]})

# %% [markdown]
# Our predictions treated the new categories as typical, and they are not. This test cannot separate
# a hard category from settings that flatter the old ones. Either way, the accuracy on 13 categories
# does not carry over to others.
#
# ## Twenty new objects
#
# We repeat {ref}`the paper's Table 1 <topics-table-1>` on the 820 views of the other five apples,
# cars, cows and cups. LDA-VOC is the paper's model, and STD-LDA plain LDA on k-means words.
# TOPIC-BAYES classifies an image by its largest topic, and TOPIC-SVM by an SVM on its proportions.
# The topics start at `"random"`, as in the paper, or from whole `"images"`, {ref}`our start
# <convergence-choice>`.
#
# To save time these fits have 100 patches an image and 200 words, not 800 and 1,000. So we first
# ran the old objects at this size too.


# %%
def fit(bags, labels, method, n_words, seed, **options):
    """The model, and each image's proportions without its label."""
    options |= dict(n_topics=4, random_state=seed)
    if method == "LDA-VOC":
        lmv = LatentMixtureVocabulary(n_words, **VOCABULARY | options)
        return lmv.fit(bags, labels), lmv.topic_proportions(bags)
    words = KMeansVocabulary(n_words, random_state=seed)
    counts = cached((bags, words), lambda: words.fit_transform(bags))
    lda = GibbsLDA(**LDA | options).fit(counts, labels)
    return lda, lda.transform(counts)


def score_eth(data, objects, n_patches, n_labels, seed, **options):
    load = dict(old=load_eth80, new=load_eth80_more, ten=load_eth80_ten)
    images = load[objects]()
    bags, y = describe(images, {"n_patches": n_patches}), images.target
    known = images.ranks(seed) < n_labels / 4
    labels = np.where(known, y, -1)
    model, theta = fit(bags, labels, seed=seed, **options)
    vote, result = model.theta_.argmax(axis=1), {}
    if known.any():
        svm = SVC(C=10, kernel="linear")
        svm.fit(theta[known] ** 0.5, y[known])
        result["svm"] = 100 * svm.score(theta[~known] ** 0.5, y[~known])
    else:  # the best naming of the topics
        vote = linear_sum_assignment(-confusion_matrix(vote, y))[1][
            vote
        ]
    folders = [path.parent.name for path in images.paths]
    return result | {
        "bayes": 100 * np.mean((vote == y)[~known]),
        "votes": "".join(np.where(known, "-", vote.astype(str))),
        "views": [
            [f, folders.count(f)] for f in dict.fromkeys(folders)
        ],
        "log_p": model.log_probability_[-1] / sum(map(len, bags)),
    }


METHODS = ["LDA-VOC", "STD-LDA"]
# The start, the number of labels, and how many seeds.
ROWS = {("random", 0): 5, ("random", 8): 5, ("random", 176): 3}
ROWS |= {("images", 0): 3, ("images", 8): 5}


def run_eth(data, objects, size=ETH, rows=ROWS):
    runs = records.grid(seed=SEEDS, method=METHODS, **size)
    tiny = dict(n_patches=20, n_words=10, n_sweeps=4, n_labels=176)
    tiny |= dict(data="eth80", objects="old", method="LDA-VOC", seed=0)
    settings = [
        run | dict(data=data, objects=objects, topic_init=s, n_labels=n)
        for s, n in rows
        for run in runs
        if run["seed"] < ROWS[s, n]
    ]
    return records.run(
        "clean_eth",
        score_eth,
        settings,
        check=tiny,
        tolerance={"log_p": 0.05, "bayes": 5},
    )


old = run_eth("eth80", "old")

# %% [markdown]
# **The predictions, made first.** Each is the old objects' mean, give or take 1.3 standard errors
# of a difference between two such means, counting seeds and objects. About one in five should miss.

# %%
PREDICTED_ETH = {  # TOPIC-BAYES, for LDA-VOC and for STD-LDA
    ("random", 0): [(71.5, 91.4), (79.2, 93.7)],
    ("random", 8): [(28.9, 84.5), (59.0, 98.9)],
    ("random", 176): [(92.5, 100), (85.4, 97.7)],
    ("images", 0): [(84.5, 97.1), (77.3, 94.9)],
    ("images", 8): [(84.7, 97.1), (77.2, 94.1)],
}
# With 8 labels, we also predict that for both models the "images"
# start has the higher mean, and no run under 75%; and that from that
# start LDA-VOC leads STD-LDA by 1 to 9 points.
new = run_eth("eth80_more", "new")

# %% [markdown]
# (clean-eth)=
# **The results** depend on how the topics start, and on which objects are used.


# %% tags=["hide-input"]
def pick(runs, start, n, method="LDA-VOC"):
    cell = dict(topic_init=start, n_labels=n, method=method)
    return tables.pick(runs, **cell)


def renamed(votes):
    """The accuracy under the best naming of the topics."""
    votes = np.array(list(votes))
    return 100 * matched_accuracy(Y[votes != "-"], votes[votes != "-"])


rows = [
    (*row, m, pick(old, *row, m).bayes)
    + outcome(pick(new, *row, m).bayes, *limits)
    for row, predicted in PREDICTED_ETH.items()
    for m, limits in zip(METHODS, predicted)
]
tables.listed(
    ["start", "labels", "model", "old (%)", *HEADS],
    rows,
    caption="""TOPIC-BAYES accuracy on the old objects, and as predicted
    and found on the new. Each ± is a standard deviation over the seeds,
    which change the words, the start and the labelled images.""",
)
inside = sum(row[-1] == "inside" for row in rows)
voc, std = (pick(new, "images", 8, m).bayes for m in METHODS)
drawn = tables.pick(new, topic_init="random", n_labels=8)
lost = drawn[drawn.bayes < 50]
say(f"""**{inside} of the
    {len(rows)} means are inside their intervals**, which are wide for
    the random start. With 176 labels, or from our start, the new
    objects score higher than the old: there is no sign that the
    settings were fitted to the old ones.""")
say(f"""Of the three further predictions, one came true: with 8 labels
    our start has the higher mean for both models. But one of its
    LDA-VOC runs scored {voc.min():.1f}%, so it can fail too. That run
    also turns LDA-VOC's predicted lead into
    {voc.mean() - std.mean():+.1f} points.""")
say(f"""With 8 labels, {len(lost)} of the {len(drawn)} random starts end
    under 50%, and the worst at {lost.bayes.min():.1f}%. Renaming their
    topics would give {lost.votes.map(renamed).mean():.0f}% on average:
    the labels were too few to tie each topic to its own class. Full-size runs
    collapse less often.""")
STEADY = [("random", 176), ("images", 0), ("images", 8)]
claim(
    "the predictions for the objects came out as the text says",
    *(
        pick(new, *row, m).bayes.mean()
        > pick(old, *row, m).bayes.mean()
        for row in STEADY
        for m in METHODS
    ),
    voc.mean() > pick(new, "random", 8).bayes.mean(),
    std.mean() > pick(new, "random", 8, "STD-LDA").bayes.mean(),
    inside == 7,
    voc.min() < 75 < np.sort(voc)[1],
    voc.mean() - std.mean() < 1 < voc.median() - std.median(),
)

# %% [markdown]
# (gap-eth)=
# ## Do ten objects close the gap to the paper?
#
# With few labels {ref}`our accuracy <topics-table-1>` is lower than the published one. The paper's
# 820 images show ten or more objects a class, and ours five. So we take half the views of all ten
# objects, drawn once, and change nothing else. We made no predictions for this, and the gap
# remains.

# %%
ten = run_eth("eth80_more", "ten")
# The row with the largest gap, at full size.
large = run_eth("eth80_more", "ten", FULL, rows=[("random", 8)])

# %% tags=["hide-input"]
rows, change = [], {}
for start, n in ROWS:
    for method in METHODS:
        a, b = (pick(r, start, n, method) for r in (ten, old))
        test = stats.ttest_ind(a.bayes, b.bayes, equal_var=False)
        gain = a.bayes.mean() - b.bayes.mean()
        change[start, n, method] = gain, *test.confidence_interval()
        paper = "–"
        if n or method == "LDA-VOC":
            key = f"lj/topics/eth80/{n}/bayes/{method.lower()}/mean"
            paper = f"*{published(key):.1f}*, "
            paper += match(a.bayes, published(key))
        gained = page.interval(*change[start, n, method])
        rows.append([start, n, method, b.bayes, a.bayes, gained, paper])
tables.listed(
    ["start", "labels", "model", "five", "ten", "change", "published"],
    rows,
    caption="""TOPIC-BAYES accuracy (%) with five and with ten objects.
    The change has Welch's 95% interval over the seeds. The last column
    {ref}`judges <scorecard-rule>` the ten against the paper, whose start
    is random and whose fits are larger.""",
)
svm = [pick(ten, "random", n, m).svm for n in (8, 176) for m in METHODS]
say(f"""From the random start, TOPIC-SVM gives LDA-VOC and
    STD-LDA {spread(svm[0])} and {spread(svm[1])} with 8 labels, and
    {spread(svm[2])} and {spread(svm[3])} with 176.""")
steady = change["images", 0, "LDA-VOC"]
big = pick(large, "random", 8).bayes
goal = published("lj/topics/eth80/8/bayes/lda-voc/mean")
five = [pick(r, "images", 0).bayes.mean() for r in (old, new)]
say(f"""No row gains beyond its noise, but these small fits collapse too
    often to settle the case of 8 labels. So we ran that row at full
    size. LDA-VOC scores {spread(big)}% and STD-LDA
    {spread(pick(large, "random", 8, "STD-LDA").bayes)}%. **Ten objects do
    not close the gap.** The best three runs of LDA-VOC, at
    {spread(big.nlargest(3))}%, are like the published {goal:.1f}%, but
    the worst scores {big.min():.1f}%. What we cannot repeat is the
    paper's steadiness, which {{ref}}`needs a better search
    <convergence-truth>`.""")
say(f"""*Which* objects are used may matter more than how many. From our
    start and without labels, LDA-VOC scores {five[0]:.1f}% on one half
    of the objects and {five[1]:.1f}% on the other. The paper does not
    list its images.""")
claim(
    "ten objects gain nothing, and the two halves differ more",
    all(low < 0 for _, low, _ in change.values()),
    match(big, goal) == "lower",
    match(big.nlargest(3), goal) == "matches",
    five[1] - five[0] > steady[2],
)

# %% [markdown]
# ### Is LDA-VOC better than STD-LDA?
#
# On the ten objects, both models score the same images with the same labels. A *paired bootstrap*
# averages each image's result over the seeds, then draws the images again with replacement. But
# views of one object are not independent: a cow that looks like a car does so from many sides. So
# we also draw whole objects, of which there are only 40. Neither bootstrap counts the luck of the
# chain, which Student's interval over the seeds does.


# %%
def by_image_and_object(runs):
    """Percent right, over the runs in which an image had no label."""
    votes = np.array([list(v) for v in runs.votes])
    right = 100 * (votes == Y.astype(str)).sum(axis=0)
    tried = (votes != "-").sum(axis=0)
    sizes = [n for _, n in runs.views.iloc[0]]
    owner = np.repeat(range(len(sizes)), sizes)
    by_object = np.bincount(owner, right) / np.bincount(owner, tried)
    return right[tried > 0] / tried[tried > 0], by_object


# %% tags=["hide-input"]
leads = {}
for start, n in ROWS:
    a, b = (
        by_image_and_object(pick(ten, start, n, m)) for m in METHODS
    )
    both = tables.pick(ten, topic_init=start, n_labels=n)
    leads[start, n] = [
        *map(paired_bootstrap, a, b),
        tables.gain(both, "method", *METHODS, "bayes"),
    ]
tables.listed(
    ["start", "labels", "over images", "over objects", "over seeds"],
    [
        (*row, *(f"{page.interval(*g)}<br>{judge(*g)}" for g in gains))
        for row, gains in leads.items()
    ],
    caption="""LDA-VOC's gain (points) by TOPIC-BAYES, with three 95%
    intervals and their {ref}`verdicts <scorecard-rule>`.""",
)
verdicts = {row: [judge(*g) for g in leads[row]] for row in leads}
widths = np.ptp(np.array([*leads.values()])[:, :, 1:], axis=2)
claim(
    "LDA-VOC's gain has the verdicts and the intervals described below",
    [r for r in ROWS if {*verdicts[r]} == {"holds"}] == [("images", 0)],
    verdicts["random", 176] == ["holds", "holds", "inconclusive"],
    verdicts["random", 8] == ["fails", "fails", "inconclusive"],
    all(widths[:, 1] > 2 * widths[:, 0]),
)

# %% [markdown]
# Drawing objects more than doubles every
# interval, so the first column claims too much. Only from our start without labels does the
# gain hold by all three. With 176 labels it holds over objects, but three seeds are too few to
# confirm it. With 8 labels and the random start, the bootstraps' loss reflects which chains
# happened to collapse, and the seeds leave the claim **{ref}`inconclusive <scorecard-rule>`**.
#
# ## Summary
#
# - Unseen objects gave no sign that the settings were fitted to the old ones. Unseen kinds of scene
#   were harder than predicted.
# - Using ten objects a class does not close the gap to the paper.
# - An interval must count every source of luck: images, objects and chains.
#
# ## Further reading
#
# - {cite:t}`lazebnik2006` give the 15 categories, and gain by recording where each word lies.
# - {cite:t}`leibe2003` describe ETH-80, and test by leaving out one whole object at a time.
#
# ## Exercises
#
# ```{exercise} How many images is an object worth? (medium)
# :label: clean-views
# Each of $k$ objects gives $v$ views. A view's score has variance $\sigma^2$, two views of one
# object have correlation $\rho$, and objects are independent. Find the variance of the mean score.
# With $v = 20$, what $\rho$ doubles the width of its interval?
# ```
#
# ```{solution} clean-views
# :class: dropdown
# One object's sum has $v$ variances and $v(v - 1)$ covariances, so its variance is
# $v \sigma^2 [1 + (v - 1) \rho]$. Add $k$ of those and divide by $(kv)^2$:
#
# $$ \frac{\sigma^2}{kv} \, [1 + (v - 1) \rho]. $$
#
# The width doubles when the bracket is 4, at $\rho = 3/19$. A correlation that weak already makes
# 20 views worth five independent images.
# ```
