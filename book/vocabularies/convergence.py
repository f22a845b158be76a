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
from lmvlib.datasets import load_eth80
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
        seed=range(5),
        method=METHODS,
        n_labels=[0, 8],
        topic_init=STARTS,
    ),
    check=TINY | dict(data="eth80", n_labels=8),
    tolerance={"log_p": 0.1, "accuracy": 10},
)
