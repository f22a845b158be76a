# %% [markdown]
# (ch-convergence)=
# # Has it converged?

# %%
import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import confusion_matrix

from lmvlib import (
    GibbsLDA,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    sample_chains,
)
from lmvlib.datasets import (
    load_butterflies,
    load_eth80,
    split_birds,
    split_scenes,
)
from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.mixture.full_covariance import pooled_prior
from lmvlib.models.mixture.projection import principal_axes, project
from lmvlib.models.mixture.sampler import ScheduledSampler
from lmvlib.models.mixture.starting_words import kmeans_start
from lmvlib.study import records
from lmvlib.study.bags import describe
from lmvlib.study.storage import cached


# %%
def votes(theta, y, known):
    """Each image's largest topic, named as a class."""
    vote = theta.argmax(axis=1)
    if known.any():
        return vote
    table = confusion_matrix(vote, y)  # no labels: the best naming
    return linear_sum_assignment(-table)[1][vote]


def accuracy(theta, y, known):
    return 100 * np.mean((votes(theta, y, known) == y)[~known])


def prepare(method, bags, n_words, seed, **options):
    """A model, and the data that it is fitted to."""
    options["random_state"] = seed
    if method == "LDA-VOC":
        model = LatentMixtureVocabulary(n_words, init="kmeans")
        return model.set_params(**options), bags
    words = KMeansVocabulary(n_words, random_state=seed)
    counts = cached((bags, words), lambda: words.fit_transform(bags))
    return GibbsLDA(**options), counts


def validate(data, n_patches, n_labels, method, seed, **options):
    images = load_eth80()
    images = images.subset(images.ranks(100) < 44)
    bags = describe(images, {"n_patches": n_patches})
    y, known = images.target, images.ranks(seed) < n_labels / 4
    model, X = prepare(method, bags, seed=seed, n_topics=4, **options)
    labels = np.where(known, y, -1)
    last = sample_chains(model, X, labels, 4, 1, random_state=seed)
    return {
        "accuracy": [accuracy(t, y, known) for [t] in last["theta"]],
        "log_p": last["log_probability"][:, 0] / sum(map(len, bags)),
    }


# %%
METHODS, STARTS = ["LDA-VOC", "STD-LDA"], ["random", "images"]
SIZE = dict(n_patches=200, n_words=200)
TINY = dict(n_patches=50, n_words=20, n_sweeps=5, seed=0)
TINY |= dict(method="LDA-VOC", topic_init="images")
# The rule: the cheapest start whose mean accuracy, over both models and
# both numbers of labels, is within a point of the best.
tried = records.run(
    "convergence_starts",
    validate,
    records.grid(
        data="eth80",
        **SIZE,
        seed=range(4),
        method=METHODS,
        n_labels=[0, 8],
        topic_init=STARTS,
    ),
    check=TINY | dict(data="eth80", n_labels=8),
    tolerance={"log_p": 0.1, "accuracy": 10},
)
CHOSEN = dict(topic_init="images", n_init=1)


# %%
LIGHT = dict(n_components=24, shortlist=8)  # LDA-VOC's are 48 and 16


def outcome(theta, y, known, log_p):
    right = np.where(known, "-", 1 * (votes(theta, y, known) == y))
    marks = {"right": "".join(right), "log_p": log_p}
    return {"accuracy": accuracy(theta, y, known)} | marks


def score(data, n_patches, n_labels, method, seed, **options):
    features = {"n_patches": n_patches}
    if data == "birds":
        train, test = split_birds()
        bags = describe(train, features) + describe(test, features)
        y = np.r_[train.target, test.target]
        ranks = np.r_[train.ranks(seed), [np.inf] * len(test)]
    else:
        images = load_eth80()
        bags, y = describe(images, features), images.target
        ranks = images.ranks(seed)
    C = len(set(y))
    known = ranks < n_labels / C
    options = LIGHT | options if method == "LDA-VOC" else options
    model, X = prepare(method, bags, seed=seed, n_topics=C, **options)
    model.fit(X, np.where(known, y, -1))
    log_p = model.log_probability_[-1] / sum(map(len, bags))
    return outcome(model.theta_, y, known, log_p)


def from_truth(data, n_patches, n_labels, n_words, seed, n_sweeps=50):
    images, rng = load_eth80(), np.random.default_rng(seed)
    bags = describe(images, {"n_patches": n_patches})
    y, known = images.target, images.ranks(seed) < n_labels / 4
    axes = principal_axes(bags, 48, rng)
    X = np.concatenate([project(bag, *axes) for bag in bags])
    w = kmeans_start(X, n_words, rng)  # the words of `score`
    n = np.array([len(bag) for bag in bags])
    sizes = dict(n_words=n_words, n_topics=4, n_classes=4)
    state = Assignments(  # every label sets its image's topics ...
        w, n, y.repeat(n), **sizes, alpha=0.5, beta=0.1, rng=rng
    )
    state.labels[~known.repeat(n)] = -1  # ... and most are then lifted
    state.fixed = False
    given = X, state, pooled_prior(X, w, 150.0), rng
    chain = ScheduledSampler(*given, size=16, n_sweeps=n_sweeps)
    log_p = chain.trace(n_sweeps)[-1] / len(X)
    return outcome(state.theta(), y, known, log_p)


def fifth(data, n_patches, method, seed, **options):
    if data == "birds":
        images = split_birds()[0]
    elif data == "butterflies":
        images = load_butterflies()
        images = images.subset(images.ranks(100) < 40)
    else:
        images = split_scenes()[0]
        images = images.subset(images.target < 4)  # the natural ones
    bags, y = describe(images, {"n_patches": n_patches}), images.target
    known = images.ranks(seed) < np.bincount(y)[y] / 5
    model, X = prepare(method, bags, seed=seed, **LIGHT, **options)
    model.fit(X, np.where(known, y, -1))
    log_p = model.log_probability_[-1] / model.word_counts_.sum()
    result = outcome(model.topic_proportions(X), y, known, log_p)
    return result | {"chosen": model.unlabelled_weight_}


# %%
SIZE = dict(n_patches=100, n_words=200)
BOTH = dict(**SIZE, method=METHODS, topic_init=STARTS)
CLOSE = {"log_p": 0.1, "accuracy": 10}
USUAL = {"LDA-VOC": dict(n_components=48, shortlist=16), "STD-LDA": {}}
larger = [
    run | USUAL[run["method"]] | dict(n_patches=200)
    for run in records.grid(data="eth80", seed=range(10), n_labels=[0, 8], **BOTH)
]
runs = records.run(
    "convergence_table",
    score,
    larger + records.grid(data="eth80", seed=range(10), n_labels=[0, 8], **BOTH)
    + records.grid(
        data="birds", seed=range(3), n_labels=[0, 66, 198, 300], **BOTH
    ),
    check=TINY | dict(data="eth80", n_labels=8),
    tolerance=CLOSE,
)
truth = records.run(
    "convergence_truth",
    from_truth,
    records.grid(data="eth80", n_patches=200, n_words=200, n_labels=8, seed=range(5)),
    check=dict(
        data="eth80", n_patches=50, n_labels=8, n_words=20, seed=0, n_sweeps=5
    ),
    tolerance=CLOSE,
)
ARMS = [("random", 1), ("images", 1), ("images", 0), ("images", "auto")]
fifths = records.run(
    "convergence_fifth",
    fifth,
    [
        run | dict(topic_init=start, unlabelled_weight=weight)
        for run in records.grid(
            seed=range(5),
            data=["birds", "butterflies", "scenes"],
            method="LDA-VOC",
            n_patches=100,
            n_words=100,
        )
        for start, weight in ARMS
    ],
    check=TINY | dict(data="birds", unlabelled_weight=0.25),
    tolerance=CLOSE,
)
