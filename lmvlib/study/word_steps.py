"""Steps that the chapter on topics shares with its appendices."""

from typing import Any

import numpy as np

from lmvlib import GibbsLDA, KMeansVocabulary
from lmvlib.models.labels import class_shares
from lmvlib.study.bags import fit_once
from lmvlib.study.metrics import matched_accuracy
from lmvlib.study.settings import LDA
from lmvlib.study.steps import LEARNT, hellinger_svm, make_vocabulary
from lmvlib.study.storage import cached

# A fitted model, with every image's topic proportions and word counts.
TopicFit = tuple[Any, np.ndarray, np.ndarray]


def kmeans_counts(
    bags: list[np.ndarray],
    n_words: int,
    seed: int,
) -> np.ndarray:
    """(n_images, n_words) counts of k-means words, kept on disk."""
    words = KMeansVocabulary(n_words, random_state=seed)
    return cached((bags, words), lambda: words.fit_transform(bags))


def fit_topics(
    bags: list[np.ndarray],
    labels: np.ndarray,
    method: str,
    n_words: int,
    seed: int,
    **options: Any,
) -> TopicFit:
    """Fit; then infer proportions and counts without the labels."""
    if method == "STD-LDA":
        counts = kmeans_counts(bags, n_words, seed)
        lda = GibbsLDA(random_state=seed, **LDA | options)
        lda.fit(counts, labels)
        return lda, lda.transform(counts), counts
    if method != "LDA-VOC":
        raise ValueError(f"there is no topic model {method!r}")
    words = make_vocabulary(LEARNT, n_words, seed, **options)
    model = fit_once(words, bags, labels)
    return model, model.topic_proportions(bags), model.transform(bags)


def score_rules(
    fit: TopicFit,
    y: np.ndarray,
    known: np.ndarray,
) -> dict[str, float]:
    """Accuracies (%) on the images whose class is not `known`."""
    model, theta, counts = fit
    rest = ~known
    shares = class_shares(model.theta_[rest], len(set(y)))
    vote = shares.argmax(axis=1)  # TOPIC-BAYES
    result = {"matched": 100 * matched_accuracy(y[rest], vote)}
    if known.any():
        result["bayes"] = 100 * np.mean(vote == y[rest])
        for rule, x in ("svm", theta), ("words", counts):
            svm = hellinger_svm().fit(x[known], y[known])
            result[rule] = 100 * svm.score(x[rest], y[rest])
    result["log_p"] = model.log_probability_[-1] / counts.sum()
    return result
