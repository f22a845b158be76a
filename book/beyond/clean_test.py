# %% [markdown]
# (ch-clean)=
# # A clean test

# %% tags=["hide-input"]
import warnings

import numpy as np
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
    data_home,
    load_eth80,
    load_eth80_more,
    load_eth80_ten,
    split_scenes,
    split_scenes15,
)
from lmvlib.study import records
from lmvlib.study.bags import describe, patch_bags
from lmvlib.study.storage import cached

# %%
ETH = dict(n_patches=100, n_words=200)
SCENES = dict(n_train=100, n_test=50, n_words=174)
SEEDS = range(5)


# %%
def encode(data, seed, n_train, n_test, n_words):
    """(counts, labels) to train, and to test."""
    split = split_scenes if data == "scenes" else split_scenes15
    sift = PatchFeatures(descriptor="sift", damping=0.03)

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
    return cached((data_home(), key), compute)


def score_scenes(method, seed, **setting):
    train, (counts, y) = encode(seed=seed, **setting)
    # EM stops after 100 iterations on purpose.
    warnings.simplefilter("ignore", ConvergenceWarning)
    em = dict(n_themes=40, max_iter=100, n_steps=1, random_state=seed)
    model = {
        "ML": ThemeModel(precision=None, smoothing=0.01, **em),
        "fixed": ThemeModel(precision=300, smoothing=0.1, **em),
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


def run_scenes(data):
    tiny = dict(n_train=4, n_test=5, n_words=20, seed=0)
    methods = ["ML", "fixed", "SVM"]
    return records.run(
        "clean_scenes",
        score_scenes,
        records.grid(data=data, seed=SEEDS, method=methods, **SCENES),
        check=tiny | dict(data="scenes", method="fixed"),
        tolerance={"accuracy": 4, "patches": 0},
    )


# %%
def fit(bags, labels, method, n_words, seed, **options):
    """The model, and each image's proportions without its label."""
    options |= dict(n_topics=4, random_state=seed)
    if method == "LDA-VOC":
        lmv = LatentMixtureVocabulary(n_words, init="kmeans", **options)
        return lmv.fit(bags, labels), lmv.topic_proportions(bags)
    words = KMeansVocabulary(n_words, random_state=seed)
    counts = cached((bags, words), lambda: words.fit_transform(bags))
    lda = GibbsLDA(**options).fit(counts, labels)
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


def run_eth(data, objects):
    runs = records.grid(seed=SEEDS, method=METHODS, **ETH)
    tiny = dict(n_patches=20, n_words=10, n_sweeps=4, n_labels=176)
    tiny |= dict(data="eth80", objects="old", method="LDA-VOC", seed=0)
    settings = [
        run | dict(data=data, objects=objects, topic_init=s, n_labels=n)
        for s, n in ROWS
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
# On 13 categories with SIFT, ML scored 67.6%, fixed 69.1% and the SVM 74.6%. We take 2 points off
# for the two new rivals. Categories differ with a standard deviation of about 16 points, so we allow
# 15 for the mean of two, and 3 for the mean of all. The SVM led ML by 7.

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
fifteen = run_scenes("scenes_more")

# %% [markdown]
# Each interval is the old objects' mean, give or take 1.3 standard errors of a difference between
# two such means, counting both seeds and objects. About one in five should miss.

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
ten = run_eth("eth80_more", "ten")
