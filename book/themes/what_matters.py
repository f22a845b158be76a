# %% [markdown]
# (ch-what-matters)=
# # What changes the result

# %%
QUICK = False

import numpy as np
from sklearn.metrics import balanced_accuracy_score

from lmvlib.study import records
from lmvlib.study.scene_words import DAMPING, METHODS, USES, classifier, encode, significant, word_distribution

ML, FIXED = "Model 1, ML", "Model 1, fixed"
FULL = "Model 1, ML, 20 passes"
OPTIONS = METHODS | {FULL: METHODS[ML] | dict(n_steps=20)}
DESCRIPTORS = ["pixels", "sift"]
BASE = dict(data="scenes", damping=DAMPING, detector="grid", descriptor="pixels")
PAPER = dict(n_train=100, n_test=50, n_words=174)
SMALL = dict(n_train=20, n_test=20, n_words=60)
PRECISIONS = [3, 10, 30, 100, 300, 1000, 3000, 10000]


def accuracy(y, predicted):
    return round(100 * balanced_accuracy_score(y, predicted), 2)


def score(data, method, options, seed, **setting):
    _, train, (counts, y) = encode(seed, **setting)
    model = classifier(method, options, seed).fit(*train)
    return {"accuracy": accuracy(y, model.predict(counts))}


def rescore(data, method, options, seed, precisions, **setting):
    _, train, (counts, y) = encode(seed, **setting)
    model = classifier(method, options, seed).fit(*train)
    learnt = model.theta_.sum(axis=1, keepdims=True)
    shares, curve = model.theta_ / learnt, []
    for precision in precisions:
        model.theta_ = precision * shares
        curve.append(accuracy(y, model.predict(counts)))
    limit = counts @ np.log(shares @ model.beta_).T
    return {
        "learnt": np.median(learnt).round(1),
        "curve": curve,
        "accuracy": accuracy(y, limit.argmax(axis=1)),
    }


def bursts(data, method, options, seed, **setting):
    _, (known, labels), (counts, y) = encode(seed, **setting)
    model = classifier(method, options, seed).fit(known, labels)
    p = word_distribution(model.theta_, model.beta_)[y]
    expected = counts.sum(axis=1, keepdims=True) * p
    variance = (expected * (1 - p)).sum()
    model.fit(np.sqrt(known), labels)
    return {
        "excess": ((counts - expected) ** 2).sum() / variance,
        "commonest": 100 * counts.sum(axis=0).max() / counts.sum(),
        "accuracy": accuracy(y, model.predict(np.sqrt(counts))),
    }


def sharing(data, method, options, seed, **setting):
    _, (counts, y), _ = encode(seed, **setting)
    rng = np.random.default_rng(seed)
    order, sizes = rng.permutation(13), []
    for n in range(1, 14):
        chosen = np.isin(y, order[:n])
        model = classifier(method, options, seed)
        model.fit(counts[chosen], y[chosen])
        p = word_distribution(model.theta_, model.beta_)
        sets = significant(p)
        by_chance = 1 - np.prod(1 - sets.mean(axis=1))
        sizes.append(
            [sets.any(axis=0).sum(), sets.sum(), by_chance * p.shape[1]]
        )
    return dict(zip(["union", "total", "chance"], np.transpose(sizes).round(1)))


def settings(methods, changes=({},), **axes):
    return [
        row | dict(method=method, options=OPTIONS[method] | change)
        for method in methods
        for change in changes
        for row in records.grid(**BASE | PAPER | dict(seed=range(3)) | axes)
    ]


def go(name, function, rows):
    r = records.run("what_matters_" + name, function, rows, uses=USES)
    print(name, r.seconds.sum(), flush=True)


FOUR = [ML, FIXED, "texton", "SVM"]
REST = dict(descriptor=DESCRIPTORS, n_test=None)
go("bursts", bursts, settings(["texton"], seed=range(5), **REST))
go("precision", score, settings([FIXED], records.grid(precision=PRECISIONS), **REST))
go("rescored", rescore, settings([ML, FULL], precisions=tuple(PRECISIONS), **REST))
go("models", score, settings([FULL], seed=range(5), **REST))
go("sharing", sharing, settings([ML]))
go("themes", score, settings([ML, FIXED], records.grid(n_themes=[2, 5, 10, 20, 40, 80, 160])))
go("words", score, settings(FOUR, n_words=[20, 50, 100, 174, 350, 700]))
