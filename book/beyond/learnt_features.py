# %% [markdown]
# (ch-learnt)=
# # The same models on learnt features

# %% tags=["hide-input"]
import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    Normalizer,
    StandardScaler,
)
from sklearn.svm import SVC

from lmvlib import (
    DinoPatches,
    GibbsLDA,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    MultiDocumentModel,
    Segmenter,
)
from lmvlib.datasets import split_birds, split_graz, voc_boxes, voc_mask
from lmvlib.features.maps import pixel_map
from lmvlib.io.regions import list_regions
from lmvlib.study import metrics, records
from lmvlib.study.storage import cached
from lmvlib.study.tables import pick


# %%
def tokens(images, n_patches=256):
    """The images' bags, kept on disk for the next run."""
    return cached(
        (images, n_patches),
        lambda: DinoPatches(n_patches).transform(images),
    )


def birds(held_out, every):
    """Bags, labels, and whether each image is a training image."""
    sets = split_birds()[: 2 if held_out == "test" else 1]
    sets = [s.subset(slice(0, None, every)) for s in sets]
    bags = [bag for s in sets for bag in tokens(s.paths)]
    training = split_birds(held_out)[0].paths
    known = [path in training for s in sets for path in s.paths]
    return bags, np.hstack([s.target for s in sets]), np.array(known)


def mean_tokens(bags, scaling, known):
    means = np.array([b.mean(axis=0) for b in bags])
    scaler = {
        "none": FunctionTransformer(),
        "unit length": Normalizer(),
        "standardised": make_pipeline(StandardScaler(), Normalizer()),
    }[scaling]
    return scaler.fit(means[known]).transform(means)


# %%
def classify(data, held_out, method, option, Cs, seed, every=1):
    """`option` is the mean token's scaling, or the number of words."""
    bags, y, known = birds(held_out, every)
    if method == "mean token":
        X = mean_tokens(bags, option, known)
    else:
        words = KMeansVocabulary(option)
        if method != "KMEANS-BOF":
            init = "kmeans" if method == "LDA-VOC-BOF" else "per-class"
            words = LatentMixtureVocabulary(option, init=init)
        words.set_params(random_state=seed)
        words.fit([b for b, k in zip(bags, known) if k], y[known])
        X = np.sqrt(Normalizer("l1").transform(words.transform(bags)))
    svms = [SVC(C=C, kernel="linear") for C in Cs]
    found = [s.fit(X[known], y[known]).predict(X[~known]) for s in svms]
    return {"right": 100 * (found == y[~known]), "size": X.mean()}


# %%
def group(data, held_out, method, option, seed, every=1):
    """Six groups, from no label. Labels only score them."""
    bags, y, known = birds(held_out, every)
    if method == "mean token":
        X = mean_tokens(bags, option, slice(None))
        found = KMeans(6, n_init=10, random_state=seed).fit_predict(X)
        theta = np.eye(6)[found]
    elif method == "STD-LDA":
        words = KMeansVocabulary(option, random_state=seed)
        model = GibbsLDA(6, random_state=seed)
        theta = model.fit(words.fit_transform(bags)).theta_
    else:
        start = "random" if method == "LDA-VOC" else "images"
        model = LatentMixtureVocabulary(
            option, n_topics=6, topic_init=start, random_state=seed
        )
        theta = model.fit(bags).theta_
    if held_out == "test":  # the others have chosen the settings
        theta, y = theta[~known], y[~known]
    return {
        "matched": 100 * metrics.matched_accuracy(y, theta.argmax(1)),
        "theta": [theta[y == c].mean(axis=0).round(3) for c in set(y)],
        "classes": split_birds()[0].target_names,
    }


# %%
def patches(path):
    """An image's tokens, their frames, and its shape."""
    shape = voc_mask(path).shape
    frames = DinoPatches(784, extent=3).frames(shape)
    return tokens([path], 784)[0], frames, shape


def supervise(paths, given):
    """The training images, and what is said of each."""
    said = dict(masks=None, boxes=None, labels=None)
    if given == "masks":
        return paths, said | {given: list(map(voc_mask, paths))}
    if given == "boxes":
        return paths, said | {given: [voc_boxes(p)[0] for p in paths]}
    others = [
        split_graz(c, "validation")[0] for c in ("cars", "people")
    ]
    images = paths + [p for o in others for p in o[: len(paths) // 2]]
    return images, said | {given: [p in paths for p in images]}


def by_topics(seen, y, sure, new, seed, n_words):
    words = LatentMixtureVocabulary(
        n_words, init="kmeans", random_state=seed
    ).fit([bag[::2] for bag, *_ in seen], [t[::2] for t in y])
    seen, new = (
        [(words.assign([bag])[0], *place) for bag, *place in images]
        for images in (seen, new)
    )
    model = MultiDocumentModel(n_words, random_state=seed)
    model.fit(seen, y if sure else [-t for t in y])  # -1 is free
    return lambda **more: model.set_params(**more).predict_proba(new)


def by_regression(seen, y, sure, new, seed, C):
    model = LogisticRegression(C=C, max_iter=1000)
    model.fit(np.vstack([bag for bag, *_ in seen]), np.hstack(y))
    return lambda: [model.predict_proba(bag)[:, 1] for bag, *_ in new]


def segment(data, held_out, given, model, variants, seed, n=None):
    """Fit once. A variant is a `spread`, and settings to change."""
    train, test = (paths[:n] for paths in split_graz("bikes", held_out))
    images, said = supervise(train, given)
    seen, new = list(map(patches, images)), list(map(patches, test))
    regions = list_regions(len(images), **said)
    y = [r.at(*place) for r, (_, *place) in zip(regions, seen)]
    fit = by_regression if "C" in model else by_topics
    predict = fit(seen, y, given == "masks", new, seed, **model)
    masks, rows = [voc_mask(path)[2::4, 2::4] for path in test], []
    for spread, more in variants:
        maps = [
            pixel_map(frames / 4, p, mask.shape, spread)
            for (_, frames, _), p, mask in zip(
                new, predict(**more), masks
            )
        ]
        rows.append(
            measure(maps, masks, (held_out, seed) == ("test", 0))
        )
    return stack(rows, test)


def segment_sift(data, seed, n=None, **settings):
    """Labels alone, with the default `Segmenter`."""
    train, test = (paths[:n] for paths in split_graz("bikes"))
    images, said = supervise(train, "labels")
    model = Segmenter(random_state=seed, **settings).fit(images, **said)
    maps = [model.predict_proba([p])[0][2::4, 2::4] for p in test]
    masks = [voc_mask(path)[2::4, 2::4] for path in test]
    return stack([measure(maps, masks, seed == 0)], test)


# %% tags=["hide-input"]
def measure(maps, masks, pictured):
    """Each image's rate, the pooled overlap, and four small maps."""
    true, p = ([a.ravel() for a in arrays] for arrays in (masks, maps))
    rate = 100 * np.array([*map(metrics.equal_error_accuracy, true, p)])
    true, found = np.hstack(true), np.hstack(p) > 0.5
    kept = maps[5:36:10] if pictured else []
    return {
        "rate": rate.round(2),
        "mean": rate.mean(),
        "overlap": 100 * np.sum(true & found) / np.sum(true | found),
        "maps": [
            np.rint(100 * m[1::3, 1::3]).astype(int) for m in kept
        ],
    }


def stack(rows, test):
    files = {"files": [path.name for path in test[5:36:10]]}
    return {key: [row[key] for row in rows] for key in rows[0]} | files


# %%
SCALINGS = ["none", "unit length", "standardised"]
WORDS, CS = [24, 60, 200], [0.1, 1, 10, 100]
CLASSIFIERS = [
    "mean token",
    "KMEANS-BOF",
    "LDA-VOC-BOF",
    "per-class start",
]
GROUPERS = ["mean token", "STD-LDA", "LDA-VOC", "whole-image start"]
FEW = dict(data="birds", held_out="validation", seed=0, every=25)


def search(methods, **settings):
    return [
        dict(data="birds", held_out="validation", method=method) | run
        for method in methods
        for run in records.grid(
            option=SCALINGS if method == "mean token" else WORDS,
            seed=range(2),
            **settings,
        )
    ]


CHECK = FEW | dict(method="per-class start", option=12, Cs=[10])
classify_search = records.run(
    "learnt_classify_search",
    classify,
    search(CLASSIFIERS, Cs=[CS]),
    check=CHECK,
    tolerance={"size": 0.02},
)
group_search = records.run(
    "learnt_group_search",
    group,
    search(GROUPERS),
    check=FEW | dict(method="whole-image start", option=12),
    tolerance={"matched": 17},
)
GIVEN, SPREADS = ["masks", "boxes", "labels"], [0.1, 0.17, 0.3]
DOCUMENTS = [
    {"method": "multi-document", "document_sizes": sizes}
    for sizes in ([11, 22], [22, 44, 88])
]
TUNE = dict(data="voc2005", held_out="validation", given=GIVEN, seed=0)
segment_search = records.run(
    "learnt_segment_search",
    segment,
    records.grid(
        **TUNE,
        model=records.grid(n_words=[10, 30, 100, 300]),
        variants=[
            [
                [s, v]
                for v in [*DOCUMENTS, {"method": "patch"}]
                for s in SPREADS
            ]
        ],
    )
    + records.grid(
        **TUNE,
        model=records.grid(C=[1e-4, 0.001, 0.01, 0.1, 1, 10]),
        variants=[[[s, {}] for s in SPREADS]],
    ),
    check=TUNE
    | dict(
        given="masks", model={"n_words": 10}, variants=[[0.17, {}]], n=3
    ),
    tolerance={"mean": 3},
)


def best(runs, key, scores):
    """The value of `key`, and the column, with the best mean score."""
    means = [
        np.mean([scores(run) for run in pick(runs, **{key: v}).iloc], 0)
        for v in runs[key]
    ]
    row, column = divmod(np.argmax(np.round(means, 6)), means[0].size)
    return runs[key].iloc[row], column, np.max(means)


CLASSIFY, GROUP, SEGMENT, tuned = [], [], [], {}
for method in CLASSIFIERS:
    runs = pick(classify_search, method=method)
    option, k, top = best(runs, "option", lambda r: np.mean(r.right, 1))
    CLASSIFY.append(dict(method=method, option=option, Cs=(CS[k],)))
    tuned["classify", method] = f"{option}; C = {CS[k]}", top
for method in GROUPERS:
    runs = pick(group_search, method=method)
    option, _, top = best(runs, "option", lambda r: [r.matched])
    GROUP.append(dict(method=method, option=option))
    tuned["group", method] = option, top
for given in GIVEN:
    runs = pick(segment_search, given=given)
    linear = runs.model.map(lambda model: "C" in model)
    model, k, top = best(
        runs[~linear], "model", lambda r: r["mean"][:6]
    )
    run = pick(runs, model=model).iloc[0]
    alone = 6 + np.argmax(run["mean"][6:])
    variants = run.variants[k], run.variants[alone]
    SEGMENT.append(dict(given=given, model=model, variants=variants))
    tuned[given, "documents"] = model["n_words"], top
    model, k, top = best(runs[linear], "model", lambda r: r["mean"])
    variants = ([SPREADS[k], {}],)
    SEGMENT.append(dict(given=given, model=model, variants=variants))
    tuned[given, "regression"] = f"C = {model['C']}", top


def on_test(data, chosen):
    """Three seeds of each setting, or one if nothing is random."""
    return [
        dict(data=data, held_out="test", seed=seed) | setting
        for setting in chosen
        for seed in range(3)
        if seed == 0 or "C" not in setting.get("model", {})
    ]


classified = records.run(
    "learnt_classify",
    classify,
    on_test("birds", CLASSIFY),
    check=FEW | dict(method="mean token", option="none", Cs=[10]),
    tolerance={"size": 1e-5, "right": 0},
)
grouped = records.run(
    "learnt_group",
    group,
    on_test("birds", GROUP),
    check=FEW | dict(method="mean token", option="unit length"),
    tolerance={"matched": 9},
)
TINY = TUNE | dict(variants=[[0.17, {}]], n=3)
segmented = records.run(
    "learnt_segment",
    segment,
    on_test("voc2005", SEGMENT),
    check=TINY | dict(given="labels", model={"C": 0.1}),
    tolerance={"mean": 0.5},
)
sift_labels = records.run(
    "learnt_sift_labels",
    segment_sift,
    records.grid(data="voc2005", seed=range(3)),
    check=dict(data="voc2005", seed=1, n=2, n_words=10, n_sweeps=5),
    tolerance={"mean": 5},
)
