# %% [markdown]
# (ch-clean)=
# # The clean test
#
# The settings in this book were chosen on validation images, but the searches started from a
# prototype that had been scored on the test images. Our results could therefore be
# {ref}`overfitted <def-overfitting>` to those images. The remedy is to test on images that played
# no part in any choice.
#
# We kept {ref}`two such sets <ref-data>` aside: two more categories of scene, and five more objects
# of each ETH-80 class. For each set we **first committed the settings and numerical predictions**
# to the repository (commits `868befa` and `068e49f`), and then scored it. None of the six predicted
# accuracies for the scenes came true, and seven of the ten for the objects did (nine, when we
# scored them again on the original files).

# %% tags=["hide-input"]
import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import confusion_matrix
from sklearn.svm import SVC

from lmvlib import GibbsLDA, KMeansVocabulary, datasets
from lmvlib.study import page, records, tables
from lmvlib.study import scene_steps as steps
from lmvlib.study.bags import describe
from lmvlib.study.claims import claim
from lmvlib.study.metrics import judge, match
from lmvlib.study.page import published, say, spread
from lmvlib.study.settings import LDA
from lmvlib.study.steps import LEARNT, make_vocabulary
from lmvlib.study.storage import cached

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
# same protocol <scenes-protocol>` on all 15, with SIFT descriptors, and with the old categories
# split as before. We compare three of the methods of {ref}`ch-what-matters`: Theme Model 1 with its
# concentration learnt by maximum likelihood (*ML*), Theme Model 1 with a *fixed* concentration, and
# the linear SVM. Both theme models stop after 100 iterations of EM.

# %%
FITS = {"ML": steps.ML, "fixed": steps.FIXED, "SVM": steps.SVM}


def classify_scenes(data, method, seed, **size):
    divide = datasets.split_scenes
    if data == "scenes_more":
        divide = datasets.split_scenes15
    split = steps.encode(seed, divide=divide, descriptor="sift", **size)
    name = FITS[method]
    model = steps.make_model(name, steps.OPTIONS[name], seed)
    model.fit(split.train_counts, split.train.target)
    y, predicted = split.test.target, model.predict(split.test_counts)
    return {
        "accuracy": 100 * np.mean(predicted == y),
        "confusion": confusion_matrix(y, predicted),
        "right": "".join(np.where(predicted == y, "1", "0")),
        "patches": split.test_counts.sum(),
    }


# %% [markdown]
# **The predictions, made first.** They started from what we had then measured on the 13 categories
# with SIFT and 100 iterations: 67.6% for ML, 69.1% for the fixed concentration and, on all the
# remaining images, 74.6% for the SVM. We subtracted 2 points for the two extra categories that an
# image could be mistaken for. Accuracy differs between categories with a standard deviation of
# about 16 points, so we allowed 15 points either way for the mean of two categories, and 3 points
# for the mean of all. The SVM had been 7 points ahead of ML.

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
TINY = dict(n_train=4, n_test=5, n_words=20, seed=0)
varied = dict(seed=SEEDS, method=list(FITS))
fifteen = records.run(
    "clean_scenes",
    classify_scenes,
    records.grid(data="scenes_more", **varied, **SCENES),
    check=TINY | dict(data="scenes", method="fixed"),
    tolerance={"accuracy": 4, "patches": 0},
)


# %% tags=["hide-input"]
def outcome(values, limits):
    """The prediction, the result, and where its mean fell."""
    (low, high), where = limits, "inside"
    if np.mean(values) < low:
        where = "**below**"
    elif np.mean(values) > high:
        where = "**above**"
    return [f"{low:g} to {high:g}", spread(values), where]


recognised = {}  # for each method, (seeds, categories)
for method, runs in fifteen.groupby("method"):
    diagonals = np.diagonal(list(runs.confusion), axis1=1, axis2=2)
    recognised[method] = 100 * diagonals / SCENES["n_test"]
recognised["SVM - ML"] = recognised["SVM"] - recognised["ML"]
rows = []
for part, first in ("all 15", 0), ("the new two", 13):
    for method, limits in PREDICTED_SCENES[part].items():
        accuracies = recognised[method][:, first:].mean(axis=1)
        rows.append([part, method] + outcome(accuracies, limits))
HEADS = ["predicted", "found", "outcome"]
tables.listed(
    ["categories", "method"] + HEADS,
    rows,
    caption=f"Accuracy (%) on the scenes, over {len(SEEDS)} seeds.",
)
by_category = np.mean([recognised[m] for m in FITS], axis=(0, 1))
gain = tables.gain(fifteen, "method", "SVM", "ML")
say(f"""**Every accuracy is below its prediction.** On average the three
    methods recognise {by_category[14]:.0f}% of the stores, but only
    {by_category[13]:.0f}% of the industrial scenes, a category that ranges
    from chimneys to machine halls. The ranking of the methods carries over
    better. The claim that the SVM beats ML on all 15 categories
    {judge(*gain)}, with a difference of {page.interval(*gain)} points.""")
claim(
    "every accuracy is below its prediction, and both differences inside",
    [row[-1] for row in rows] == 2 * (3 * ["**below**"] + ["inside"]),
)

# %% [markdown]
# Our predictions treated the new categories as typical, and they turned out to be hard. This test
# cannot distinguish a hard category from settings that flatter the old ones. In either case, the
# accuracy on 13 categories should not be expected on others.
#
# ## Twenty new objects
#
# We repeat the experiment of {ref}`Table 1 of Larlus and Jurie <topics-table-1>` on the 820 views
# of the other five apples, cars, cows and cups of ETH-80. Recall that LDA-VOC is their model, which
# learns its own words, and that STD-LDA is standard LDA on k-means words. We report the rule
# TOPIC-BAYES, which assigns an image to the class of its largest topic.
#
# The sampler's topics are initialised in one of two ways. The `"random"` initialisation, which is
# the paper's, gives each patch a random topic. Ours, `"images"`, {ref}`assigns whole images to
# topics <ch-convergence>`. To save time these fits have 100 patches per image and 200 words, where
# the main experiment has 800 and 1,000. We therefore first ran the old objects at this size too.

# %%
OBJECTS = {
    "old": datasets.load_eth80,
    "new": datasets.load_eth80_more,
    "ten": datasets.load_eth80_ten,
}


def fit_topics(bags, labels, method, n_words, seed, **options):
    """The model, and each image's proportions without its label."""
    options["n_topics"] = 4
    if method == "LDA-VOC":
        model = make_vocabulary(LEARNT, n_words, seed, **options)
        return model.fit(bags, labels), model.topic_proportions(bags)
    words = KMeansVocabulary(n_words, random_state=seed)
    counts = cached((bags, words), lambda: words.fit_transform(bags))
    model = GibbsLDA(random_state=seed, **LDA | options)
    return model.fit(counts, labels), model.transform(counts)


def classify_objects(data, objects, n_patches, n_labels, **options):
    images = OBJECTS[objects]()
    bags, y = describe(images, {"n_patches": n_patches}), images.target
    known = images.ranks(options["seed"]) < n_labels / 4
    model, theta = fit_topics(bags, np.where(known, y, -1), **options)
    vote, result = model.theta_.argmax(axis=1), {}
    if known.any():  # the rule TOPIC-SVM needs labels
        svm = SVC(C=10, kernel="linear")
        svm.fit(theta[known] ** 0.5, y[known])
        result["svm"] = 100 * svm.score(theta[~known] ** 0.5, y[~known])
    else:  # give the topics their best one-to-one naming
        _, names = linear_sum_assignment(-confusion_matrix(vote, y))
        vote = names[vote]
    folders = [path.parent.name for path in images.paths]
    views = [[f, folders.count(f)] for f in dict.fromkeys(folders)]
    return result | {
        "bayes": 100 * np.mean((vote == y)[~known]),
        "votes": "".join(np.where(known, "-", vote.astype(str))),
        "views": views,
        "log_p": model.log_probability_[-1] / sum(map(len, bags)),
    }


METHODS = ["LDA-VOC", "STD-LDA"]
# For each initialisation and number of labels, how many seeds.
ROWS = {("random", 0): 5, ("random", 8): 5, ("random", 176): 3}
ROWS |= {("images", 0): 3, ("images", 8): 5}


def run_objects(data, objects, size=ETH, rows=ROWS):
    tiny = dict(n_patches=20, n_words=10, n_sweeps=4, n_labels=176)
    tiny |= dict(data="eth80", objects="old", method="LDA-VOC", seed=0)
    settings = []
    for init, n_labels in rows:
        settings += records.grid(
            data=data,
            objects=objects,
            topic_init=init,
            n_labels=n_labels,
            seed=SEEDS[: ROWS[init, n_labels]],
            method=METHODS,
            **size,
        )
    return records.run(
        "clean_eth",
        classify_objects,
        settings,
        check=tiny,
        tolerance={"log_p": 0.05, "bayes": 5},
    )


old = run_objects("eth80", "old")

# %% [markdown]
# **The predictions, made first.** Each is the mean on the old objects, give or take 1.3 standard
# errors of the difference between two such means, counting the variation over both seeds and
# objects. At that width, about one prediction in five should miss by chance. We made the
# predictions from grey, re-encoded copies of the images, and on such copies of the new objects
# seven of the ten came true. The table below is a second scoring, on the original files, with the
# predictions and the settings unchanged. Its old objects are the originals too, so the intervals
# are not centred on that column.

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
new = run_objects("eth80_more", "new")

# %% [markdown]
# (clean-eth)=
# **The results** depend both on the initialisation and on which objects are used. The standard
# deviations with 8 labels are large because some chains end with topics tied to the wrong classes.


# %% tags=["hide-input"]
def accuracies(runs, init, n_labels, method="LDA-VOC"):
    cell = dict(topic_init=init, n_labels=n_labels, method=method)
    return tables.pick(runs, **cell).bayes


rows, lower = [], []
for (init, n_labels), predicted in PREDICTED_ETH.items():
    for method, limits in zip(METHODS, predicted):
        before = accuracies(old, init, n_labels, method)
        after = accuracies(new, init, n_labels, method)
        row = [f"{init}, {n_labels}", method, before]
        rows.append(row + outcome(after, limits))
        if after.mean() < before.mean():
            lower.append((init, n_labels, method))
tables.listed(
    ["initialisation, labels", "model", "old objects"] + HEADS,
    rows,
    caption="""TOPIC-BAYES accuracy (%) on the old objects, and as predicted
    and found on the new ones, over three or five seeds.""",
)
voc, std = (accuracies(new, "images", 8, method) for method in METHODS)
say(f"""**Nine of the ten means lie inside their intervals**, although the
    intervals for the random initialisation are wide. In eight of the ten
    rows the new objects score higher than the old, so there is no sign of
    overfitting. Of the three further predictions, only the first came true:
    with 8 labels, our initialisation has the higher mean for both models.
    Its worst runs score {voc.min():.1f}% with LDA-VOC and {std.min():.1f}%
    with STD-LDA, which is below the predicted floor, and the predicted
    advantage of LDA-VOC turns out to be {voc.mean() - std.mean():+.1f}
    points.""")
claim(
    "the predictions for the objects came out as the text says",
    sum(row[-1] == "inside" for row in rows) == 9,
    len(lower) == 2,
    voc.mean() > accuracies(new, "random", 8).mean(),
    std.mean() > accuracies(new, "random", 8, "STD-LDA").mean(),
    max(voc.min(), std.min()) < 75,
    voc.mean() - std.mean() < 1,
)

# %% [markdown]
# (gap-eth)=
# ## Do ten objects close the gap to Larlus and Jurie?
#
# With few labels, {ref}`our accuracy on ETH-80 <topics-table-1>` is lower than the published one.
# One difference is that Larlus and Jurie's 820 images show ten or more objects per class, and ours
# only five. Having all ten objects, we can take half of the views of each, drawn once at random,
# and change nothing else. We do so for the case with the largest gap, 8 labels and the random
# initialisation, at the full size of the main experiment. We made no predictions for it.

# %%
large = run_objects("eth80_more", "ten", FULL, rows=[("random", 8)])

# %% tags=["remove-input"]
full_size = accuracies(large, "random", 8)
goal = published("lj/topics/eth80/8/bayes/lda-voc/mean")
say(f"""Over {len(SEEDS)} seeds, LDA-VOC scores
    {spread(full_size)}% and STD-LDA
    {spread(accuracies(large, "random", 8, "STD-LDA"))}%, so **ten objects do
    not close the gap** to the {goal:.1f}% published for LDA-VOC. Its runs
    range from {full_size.min():.1f}% to {full_size.max():.1f}%, and so are
    far less consistent than the published ones. {{ref}}`The dimension of the
    Gaussians <topics-dimensions>` is a more promising explanation.""")
claim(
    "the mean is lower than published, and the best run is not",
    match(full_size, goal) == "lower",
    full_size.max() > goal,
)

# %% [markdown]
# *Which* objects are used may matter more than how many. Compare the old and the new objects in the
# previous section, with 176 labels: the two halves of ETH-80 differ by several points, and the
# paper does not list its images. The views of one object are also far from independent, since a cow
# that resembles a car does so from many sides. Our intervals vary only the seed, so they understate
# the uncertainty about other objects.
#
# ## Summary
#
# - New objects gave no sign that the settings were overfitted to the old ones.
# - New kinds of scene were harder than we predicted, for every method.
# - Using ten objects per class does not close the gap to Larlus and Jurie's accuracy on ETH-80.
