# %% [markdown]
# (ch-scorecard)=
# # Scorecard
#
# What happens when the two papers' experiments are run again? This page
# has a row for each of their 6 tables and 23 figures, and for each result
# that they state only in prose. {ref}`ch-summary` has the short version.
#
# (scorecard-rule)=
# ## The rule
#
# Nothing is computed on this page: our numbers are the
# {ref}`recorded results <ref-records>` in `book/results`. We judge two
# things apart.
#
# - A **number** *matches* if the mean of our runs is within 3 points of
#   it. Otherwise ours is *higher* or *lower*, and higher is no match: it
#   means that we did something that the authors did not.
# - A **claim** that one thing beats another *holds* if the 95% interval of
#   the gain lies above zero, *fails* if it lies below, and is otherwise
#   *inconclusive*. A claim about several cases takes the worst verdict.
#
# Where the paper's words need a threshold or a measure, we chose one with
# the results in view. Such a row says *our test*, and is counted apart.

# %% tags=["remove-input"]
# ruff: noqa: E501
from collections import Counter
from contextlib import suppress
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from lmvlib.datasets.scenes import CATEGORIES
from lmvlib.study import records
from lmvlib.study.claims import claim
from lmvlib.study.metrics import match
from lmvlib.study.metrics import paired_interval as gain
from lmvlib.study.page import (
    interval,
    published,
    say,
    show,
    spread,
    subplots,
)
from lmvlib.study.tables import judge_all, listed, pick

NUMBERS, ROWS, load = [], [], cache(records.load)


def runs(name, /, **settings):
    """An experiment's records with these settings, one for each seed."""
    found = pick(load(name), **settings).set_index("seed")
    assert len(found) and found.index.is_unique, settings
    return found


def number(part, name, key, ours, why):
    """`why` labels the account of a gap."""
    theirs = published(key)
    verdict = match(ours, theirs)
    NUMBERS.append((part, name, key, theirs, ours, verdict, why))


def row(item, label, said, found, verdict, kind="claim"):
    link = f"{{ref}}`{item} <{label}>`"
    ROWS.append((PAPER, link, said, found, verdict, kind))


def beats(item, label, said, gains, note="", kind="claim"):
    """A claim that each of these gains is positive."""
    ends = dict.fromkeys(interval(*f(gains)) for f in (min, max))
    found = f"A gain of {' to '.join(ends)}. {note}"
    row(item, label, said, found, judge_all(gains), kind)


def passes(item, label, said, found, condition):
    verdict = "holds" if condition else "fails"
    row(item, label, said, found, verdict, "our test")


def tally(verdicts, words=("matches", "higher", "lower")):
    n = Counter(verdicts)
    return ", ".join(f"{word}: {n[word]}" for word in words if n[word])


def accuracies(item, label, part, note=""):
    """A row for all the numbers of one part."""
    *_, theirs, ours, verdicts, _ = zip(
        *(n for n in NUMBERS if n[0] == part)
    )
    said, found = (
        " to ".join(dict.fromkeys(f"{f(v):.1f}" for f in (min, max)))
        for v in (theirs, list(map(np.mean, ours)))
    )
    found = f"{found}%. {note}"
    row(item, label, f"{said}%.", found, tally(verdicts), "numbers")


# %% tags=["remove-input"]
PAPER, ML = "Fei-Fei and Perona", "Model 1, ML"
FULL = dict(method=ML, n_words=174)
DESCRIPTORS = ["pixels", "sift"]
NAME = {"pixels": "pixels", "sift": "SIFT", "dog": "DoG"}
DETECTORS = ["grid", "random", "saliency", "dog"]
scenes = runs("scenes_converged", **FULL, descriptor="pixels")
cell = {
    (w, d): runs(
        "what_matters_detectors", **FULL, detector=w, descriptor=d
    ).accuracy
    for d in DESCRIPTORS
    for w in DETECTORS
}
for (w, d), ours in cell.items():
    if w == "grid":
        ours = runs("scenes_converged", **FULL, descriptor=d).accuracy
    if (w, d) != ("dog", "pixels"):
        key = f"fp/accuracy/{w}/{d}"
        number(
            "scenes",
            f"{NAME.get(w, w)}, {NAME[d]}",
            key,
            ours,
            "gap-detectors",
        )
accuracies("Table 1", "what-matters-table-1", "scenes")
beats(
    "Table 1, caption",
    "what-matters-table-1",
    "SIFT beats pixels.",
    [gain(cell[w, "sift"], cell[w, "pixels"]) for w in DETECTORS[:3]],
)
beats(
    "Table 1, caption",
    "what-matters-table-1",
    "The grid beats the other detectors.",
    [gain(cell["grid", d], cell[w, d]) for w, d in cell if w != "grid"],
)
number(
    "two guesses", "two guesses", "fp/top_two", scenes.top.str[1], ""
)
accuracies(
    "Figure 7",
    "scenes-two-guesses",
    "two guesses",
    "Within two guesses.",
)
number(
    "natural",
    "natural four",
    "fp/natural/themes",
    scenes.natural,
    "gap-natural",
)
accuracies(
    "Table 2",
    "scenes-table-2",
    "natural",
    "The four natural categories, chosen among all 13. Trained on those four {ref}`alone <gap-natural>`, it matches.",
)
by_size = [
    runs("what_matters_images", **FULL, n_train=n).accuracy
    for n in (150, 100)
]
beats(
    "Figure 10a",
    "what-matters-figure-10",
    "More than 100 training images may do better.",
    [gain(*by_size)],
)
for d in DESCRIPTORS:
    pair = [
        runs("what_matters_models", method=m, n_words=174, descriptor=d)
        for m in (ML, "texton")
    ]
    lead = [gain(*(found.accuracy for found in pair))]
    beats(
        "Figure 11b",
        "what-matters-figure-11b",
        f"Model 1 beats the texton model ({NAME[d]}).",
        lead,
    )

confusion = np.array(list(scenes.confusion), float)
confusion *= 100 / confusion.sum(axis=2, keepdims=True)
*outdoors, indoors = (
    (confusion * (1 - np.eye(13)))[:, a:b, a:b].sum(axis=2).mean(axis=1)
    for a, b in [(0, 4), (4, 9), (9, 13)]
)
beats(
    "Section 4",
    "scenes-figure-7",
    "The largest block of errors is indoors.",
    [gain(indoors, group) for group in outdoors],
)
right = confusion.diagonal(axis1=1, axis2=2)
beats(
    "Section 5",
    "scenes-figure-7",
    "Indoor scenes are recognised worse than the others.",
    [gain(right[:, :9].mean(axis=1), right[:, 9:].mean(axis=1))],
)
alone = runs("scenes_natural").accuracy
claim(
    "the natural four match alone",
    match(alone, published("fp/natural/themes")) == "matches",
)
covered = runs("scenes_coverage", **FULL)
beats(
    "Figure 6",
    "scenes-figure-6",
    "Misjudged images have fewer significant codewords.",
    [gain(covered.right, covered.wrong)],
)

inside = runs("scenes_inside", **FULL, descriptor="pixels").loc[0]
squares = np.reshape(inside.centers, (-1, 11, 11))
down, across = (
    (np.diff(squares, axis=a) ** 2).sum(axis=(1, 2)) for a in (1, 2)
)
likeliest = np.argsort(-(inside.theta @ np.exp(inside.log_beta)))[
    :, :20
]
level = dict(
    zip(CATEGORIES.values(), (down > across)[likeliest].sum(1))
)
n = level["highway"], 20 - level["tall building"]
passes(
    "Figure 5",
    "scenes-figure-5",
    "Highways' codewords are horizontal, and tall buildings' vertical.",
    f"{n[0]} and {n[1]} of the likeliest 20. We ask for over half.",
    min(n) > 10,
)


def rooms_are_a_branch(theta):
    tree = hierarchy.linkage(
        theta / np.sum(theta, 1)[:, None], "average"
    )
    nodes = hierarchy.to_tree(tree, rd=True)[1]
    return {9, 10, 11, 12} in [set(node.pre_order()) for node in nodes]


n = scenes.theta.map(rooms_are_a_branch)
passes(
    "Figure 9",
    "scenes-figure-9",
    "The four rooms group together.",
    f"A branch of their own in {n.sum()} of {len(n)} splits.",
    n.mean() > 0.5,
)

# %% tags=["remove-input"]
PAPER, MODELS = "Larlus and Jurie", ["LDA-VOC", "STD-LDA"]
N_LABELS = {"eth80": [0, 8, 176], "birds": [0, 66, 198, 300]}
TITLE = {
    "eth80": "ETH-80",
    "birds": "Birds",
    "butterflies": "Butterflies",
    "voc2005": "PASCAL",
}
fits = {
    (data, n, m): runs(
        "topics_accuracy", data=data, n_labels=n, method=m, n_words=1000
    )
    for data in N_LABELS
    for n in N_LABELS[data]
    for m in MODELS
}
for found in fits.values():
    found["bayes"] = found.bayes.fillna(found.matched)  # with no labels
for data, why in ("eth80", "gap-eth"), ("birds", "gap-birds"):
    part, leads = f"{TITLE[data]}, by topics", []
    for n, rule in product(N_LABELS[data], ["bayes", "svm"]):
        ours = [fits[data, n, m][rule] for m in MODELS]
        leads += [gain(*ours)] if n else []
        for m, values in zip(MODELS, ours):
            key = f"lj/topics/{data}/{n}/{rule}/{m.lower()}/mean"
            with suppress(KeyError):  # Table 1 has a dash
                number(
                    part, f"{n} labels, {rule}, {m}", key, values, why
                )
    accuracies(f"Table 1, {TITLE[data]}", "topics-table-1", part)
    beats(
        f"Table 1, {TITLE[data]}",
        "topics-table-1",
        "LDA-VOC beats STD-LDA.",
        leads,
    )
ladders = [
    [fits[d, n, "LDA-VOC"].bayes for n in N_LABELS[d]] for d in N_LABELS
]
pairs = [(some, none) for none, *rest in ladders for some in rest]
beats(
    "Section 5.3.1",
    "topics-table-1",
    "Labels make the results better.",
    [gain(*pair) for pair in pairs],
)
n = sum(some.var() < none.var() for some, none in pairs)
passes(
    "Section 5.3.1",
    "topics-table-1",
    "Labels make the results more stable.",
    f"The variance falls in {n} of {len(pairs)} settings. We ask for all.",
    n == len(pairs),
)
alone = ladders[1][0]
passes(
    "Section 5.3.1",
    "topics-no-labels",
    "Without labels, the topics of Birds are not its classes.",
    f"The best naming gets {spread(alone)}%. We ask for under half.",
    alone.mean() < 50,
)
most = max(
    abs(f.eval("svm - bayes").mean()) for k, f in fits.items() if k[1]
)
passes(
    "Section 5.3.1",
    "topics-rules-agree",
    "TOPIC-BAYES and TOPIC-SVM do equally well.",
    f"They differ by at most {most:.1f} points. We allow 3.",
    most <= 3,
)
each = sorted(
    set(pick(load("topics_number"), n_words=500).topics_a_class)
)
behind = [
    runs("topics_number", n_words=500, topics_a_class=k).eval(
        "words - svm"
    )
    for k in (each[0], each[-1])
]
beats(
    "Section 5.3.2",
    "topics-more",
    "With more topics, the classifier nears the bag of features.",
    [gain(*behind)],
    f"From {6 * each[0]} topics to {6 * each[-1]}.",
)

# %% tags=["remove-input"]
METHODS = LEARNT, KMEANS = "LDA-VOC-BOF", "KMEANS-BOF"
ANIMALS, WORDS = ["birds", "butterflies"], [200, 500, 1000, 2000]
words = {
    (data, W, m): runs(
        "words_accuracy",
        data=data,
        n_words=W,
        method=m,
        n_sweeps=50,
        every=1,
    ).accuracy
    for data, W, m in product(ANIMALS, WORDS, METHODS)
}
boxes = runs("boxes_accuracy", held_out="test")
for k, (m, W) in enumerate(boxes.models[0]):
    if m in METHODS:
        words["voc2005", W, m] = boxes.accuracy.str[k].map(np.mean)
lead = {
    (d, W): words[d, W, LEARNT] - words[d, W, KMEANS]
    for d, W, _ in words
}
for data in *ANIMALS, "voc2005":
    part, pascal = f"{TITLE[data]}, by words", data == "voc2005"
    label = "boxes-table-2" if pascal else "words-table-2"
    sizes = WORDS[:3] if pascal else WORDS
    for W, m in product(sizes, METHODS):
        key = f"lj/words/{data}/{W}/{m.lower()}" + "/mean" * pascal
        why = "gap-pascal" if pascal else "gap-birds"
        number(part, f"{W:,} words, {m}", key, words[data, W, m], why)
    accuracies(f"Table 2, {TITLE[data]}", label, part)
    beats(
        f"Table 2, {TITLE[data]}",
        "boxes-verdict" if pascal else "words-gain",
        "Learnt words beat k-means words.",
        [
            gain(words[data, W, LEARNT], words[data, W, KMEANS])
            for W in sizes
        ],
    )
for data in ANIMALS:
    best = words[data, 2000, LEARNT].max()
    number("best run", TITLE[data], f"lj/best_run/{data}", best, "")
accuracies(
    "Table 3",
    "words-table-3",
    "best run",
    "The best of five runs, as in the paper.",
)
for n, m in product([8, 176], MODELS):
    ours = fits["eth80", n, m].words
    number(
        "ETH-80, by words",
        f"{n} labels, {m}",
        "lj/eth80_bof",
        ours,
        "gap-eth",
    )
accuracies(
    "Section 5.3.2",
    "remarks-eth80",
    "ETH-80, by words",
    'On ETH-80, with "a few" labels: we try 8 and 176.',
)
dog = {
    (d, m, size): runs(
        "remarks_detector", data=d, method=m, where="DoG", smallest=size
    ).accuracy
    for d, m, size in product(ANIMALS, METHODS, (12, 24))
}
beats(
    "Section 5.2",
    "remarks-interest-points",
    "A grid beats interest points.",
    [gain(words[d, 500, m], ours) for (d, m, _), ours in dog.items()],
)
birds, gap = (
    fits["birds", 300, "LDA-VOC"],
    published("lj/words_over_topics"),
)
found = np.array(gain(birds.words, birds.svm))
row(
    "Section 5.3.2",
    "remarks-words-topics",
    f"On Birds, words beat topics by over {gap:.0f} points.",
    f"By {interval(*found)}.",
    judge_all([found - gap]),
)
beats(
    "Section 5.3.2",
    "boxes-verdict",
    "The gain is smaller on PASCAL, and larger with few words.",
    [
        gain(lead[d, W], lead["voc2005", W])
        for d in ANIMALS
        for W in WORDS[:3]
    ]
    + [gain(lead["voc2005", 200], lead["voc2005", 1000])],
)
beats(
    "Section 6",
    "words-table-2",
    "Fewer words are needed than with k-means.",
    [
        gain(words[d, 500, LEARNT], words[d, 1000, KMEANS])
        for d in ANIMALS
    ],
    "500 learnt words against 1,000.",
    "our test",
)

# %% tags=["remove-input"]
MODEL = "the paper's model"
learnt, plain = (
    runs("why_specific", data="birds", method=m, n_words=1000)
    .specific.str["training"]
    .str[0]
    for m in (MODEL, "k-means")
)
many, few = (
    published(f"lj/specific_words/{m.lower()}") for m in METHODS
)
row(
    "Figure 6",
    "why-figure-6",
    f"Over {many:.0f} words are specific to the first bird, against {few:.0f} from k-means.",
    f"{spread(learnt, 0)} against {spread(plain, 0)}, on training patches.",
    judge_all([gain(learnt, plain), gain(learnt, 0 * learnt + many)]),
)
model, no_labels, k_means = (
    sum(
        runs("why_ablation", data=d, variant=v, n_words=200).accuracy
        for d in ANIMALS
    )
    / 2
    for v in (MODEL, "full", "k-means")
)
own, total = model - no_labels, model - k_means
row(
    "Section 6",
    "why-ablation",
    "The gain comes from words that suit the classes.",
    f"Labels give {spread(own)} of {spread(total)} points. We ask for over half.",
    judge_all([gain(own, total / 2)]),
    "our test",
)
sweeps = int(published("lj/sweeps"))
chains = runs("gibbs_convergence", stops=[1, 5, 10, 20, 50, 150, 400])
rise = gain(chains.trace.str[-1], chains.trace.str[sweeps - 1])
passes(
    "Section 5.2",
    "gibbs-rise",
    f'The sampler "converges" within {sweeps} sweeps.',
    f"The log probability rises by another {rise[0]:.2f} a patch. We ask for no clear rise.",
    rise[1] <= 0,
)

SUPERVISION = {  # the shares of training images with a mask, and boxes
    "masks": [1, 0],
    "½ masks, ½ boxes": [0.5, 0.5],
    "¼ masks, ¾ boxes": [0.25, 0.75],
    "boxes": [0, 1],
    "½ boxes, ½ labels": [0, 0.5],
    "¼ boxes, ¾ labels": [0, 0.25],
}


def rate(shares, sizes=(12, 17, 24, 34), **variant):
    name = (
        "segment_masks" if shares == [1, 0] else "segment_supervision"
    )
    model = dict(
        sizes=list(sizes), n_patches=10_000, words=["learnt", 500]
    )
    found = runs(
        name, name="bikes", held_out="test", model=model, shares=shares
    )
    return 100 * found["mean"].str[found.variants[0].index(variant)]


masks, _, few_masks, boxed, _, few_boxes = rates = list(
    map(rate, SUPERVISION.values())
)
for k, (name, ours) in enumerate(zip(SUPERVISION, rates), 1):
    number(
        "Graz bikes", name, f"lj/segment/sup{k}", ours, "gap-graz-table"
    )
accuracies("Table 4", "supervision-table-4", "Graz bikes")
rivals = [
    rate([1, 0], (17, 24, 34, 48), method=m)
    for m in ("patch", "single-document")
]
beats(
    "Figure 9",
    "supervision-masks",
    "Many documents beat single patches, and a single document.",
    [gain(masks, rival) for rival in rivals],
    "With small patches, {ref}`documents win <gap-graz-documents>`.",
)
theirs = [published(f"lj/segment/sup{k}") for k in (1, 4)]
row(
    "Figure 11",
    "supervision-figure-11",
    "{:.0f}% with masks, and {:.0f}% with boxes.".format(*theirs),
    f"{spread(masks)}% and {spread(boxed)}%: the runs of Table 4.",
    tally(map(match, [masks, boxed], theirs)),
    "numbers",
)
beats(
    "Section 5.5.2",
    "supervision-table-4",
    "More supervision is more precise.",
    [gain(masks, boxed), gain(boxed, few_boxes)],
)
found = np.array(gain(few_masks, masks))
row(
    "Section 5.5.2",
    "supervision-table-4",
    "A few masks are enough.",
    f"A quarter against all: {interval(*found)}. We allow a loss of 3.",
    judge_all([found + 3]),
    "our test",
)

# %% [markdown]
# ## The count

# %% tags=["remove-input"]
numbers = pd.DataFrame(
    NUMBERS,
    columns=["part", "name", "key", "theirs", "ours", "verdict", "why"],
)
rows = pd.DataFrame(
    ROWS, columns=["paper", "link", "said", "found", "verdict", "kind"]
)
numbers["mean"] = numbers.ours.map(np.mean)
n, c = (
    numbers.verdict.value_counts(),
    rows[rows.kind == "claim"].verdict.value_counts(),
)
say(f"""Of {n.sum()} published accuracies, {n.get("matches", 0)} match ours within 3
    points; ours is higher for {n.get("higher", 0)} and lower for {n.get("lower", 0)}. Of
    {c.sum()} claims, {c.get("holds", 0)} hold, {c.get("inconclusive", 0)} are
    inconclusive and {c.get("fails", 0)} fail.""")
ours = rows[rows.kind == "our test"].verdict
say(f"""Another {len(ours)} are judged by tests of our own
    ({tally(ours, ("holds", "inconclusive", "fails"))}). The rows differ in
    weight and some share their runs, so read them rather than add them up.""")

fig, ax = subplots(figsize=(5.4, 6.4))
ends = np.array([35, 103])
ax.fill_between(ends, ends - 3, ends + 3, color="0.9", lw=0)
series = numbers.part.replace(
    {
        ".*by words|best run": "objects, by words",
        "two guesses|natural": "scenes",
    },
    regex=True,
)
for marker, (name, part) in zip(
    "osD^v", numbers.groupby(series, sort=False)
):
    deviation = [pd.Series(values).std() for values in part.ours]
    ax.errorbar(
        part.theirs,
        part["mean"],
        deviation,
        fmt=marker,
        ms=5,
        lw=0.8,
        label=name,
    )
ax.text(37, 100, "ours is higher", va="top", color="0.3")
ax.text(101, 37, "ours is lower", ha="right", color="0.3")
ax.set(xlim=ends, ylim=ends, aspect="equal")
ax.set(xlabel="published accuracy (%)", ylabel="our accuracy (%)")
fig.legend(loc="outside lower center", ncols=2)
show(
    fig,
    """**Published against ours.** A point in the grey band matches. Bars
    are one standard deviation over our runs. The values are
    {ref}`listed below <scorecard-numbers>`.""",
    alt="Our accuracies against the published ones, many above the diagonal.",
)
claim(
    "every point is in view",
    numbers[["theirs", "mean"]].min(axis=None) > ends[0],
)


def draw_rows(paper):
    listed(
        ["the paper", "this book"],
        [
            (
                f"{r.link}<br>{r.said}",
                f"**{r.verdict}**{', by our test' * (r.kind == 'our test')}<br>{r.found}",
            )
            for r in rows[rows.paper == paper].itertuples()
        ],
    )


# %% [markdown]
# Every accuracy is that of the papers' own methods, without our
# improvements. What they leave open {ref}`we had to choose <ref-errata>`.
# We had their text and tables but not their pictures, so a figure is judged
# by what the text says of it.
#
# Brackets hold the 95% interval of a gain, in points, over three or five
# runs; of several gains we show the least and the greatest. The runs
# differ in their seed. On the scenes and Butterflies that also draws the
# split, and in Table 1 of Larlus and Jurie the labelled images. The
# other splits are fixed, so those intervals leave out the luck of the test
# images, which the chapters' bootstraps add for the main comparisons.
#
# ## Fei-Fei and Perona
#
# All rows use Theme Model 1, fitted by maximum likelihood with one pass in
# each E-step. The grid's accuracies, errors and tree come from
# {ref}`converged fits <gap-themes>`, and the rest from 100 iterations. Our copy of the scenes has
# {ref}`more rooms <ref-data>` than theirs.

# %% tags=["remove-input"]
draw_rows("Fei-Fei and Perona")

# %% [markdown]
# | nothing to measure | this book |
# |---|---|
# | {ref}`Figure 1 <scenes-figure-1>`<br>The 13 categories. | **illustration**<br>Mean images, or photographs on request. |
# | {ref}`Figure 2 <theme-models-figure-2>`<br>A flow chart. | **illustration**<br>Redrawn from the text. |
# | {ref}`Figure 3 <theme-models-figure-3>`<br>Three graphs. | **illustration**<br>Redrawn from the text. |
# | {ref}`Figure 4 <scenes-figure-4>`<br>Codewords look like simple orientations. | **illustration**<br>Ours, to judge by eye. |
# | {ref}`Figure 8 <scenes-figure-8>`<br>The forest's themes look like foliage. | **illustration**<br>Ours, to judge by eye. |
# | {ref}`Figure 10b, c <what-matters-figure-10>`<br>Accuracy against themes and codewords. | **illustration**<br>The text draws nothing from them. |
# | {ref}`Figure 11a <what-matters-figure-11a>`<br>Significant codewords soon level off. | **illustration**<br>So do random codewords. |
#
# ## Larlus and Jurie
#
# All rows start the sampler from k-means, as the paper does. Our Gaussians
# have {ref}`48 dimensions <gibbs-choices>` where theirs have 128, and our
# descriptors are {ref}`not quantised <gap-birds>`. We have five ETH-80 objects a class, our own
# splits of Butterflies, and {ref}`206 of the 300 bikes <ref-data>`.

# %% tags=["remove-input"]
draw_rows("Larlus and Jurie")

# %% [markdown]
# | nothing to measure | this book |
# |---|---|
# | {ref}`Figure 1 <generative-layers>`<br>The model's graph. | **illustration**<br>Redrawn from the text. |
# | {ref}`Figure 2 <documents-figure-2>`<br>Bikes and masks. | **illustration**<br>Our maps, with photographs and masks on request. |
# | {ref}`Figure 3 <documents-figure-3>`<br>Overlapping documents. | **illustration**<br>Redrawn from the text. |
# | {ref}`Figure 4 <documents-figure-4>`<br>Their model's graph. | **illustration**<br>Redrawn from the text. |
# | {ref}`Figure 5 <ch-topics>`<br>The data sets. | **illustration**<br>Mean images, or photographs on request. |
# | {ref}`Figure 7 <animals-figure-7>`<br>Maps find animals roughly. | **illustration**<br>Learnt from our model-labelled boxes. The mean box does better. |
# | {ref}`Figure 8 <supervision-figure-8>`<br>Maps of bikes. | **illustration**<br>Our maps. |
# | {ref}`Figure 10 <supervision-figure-10>`<br>Maps under each supervision. | **illustration**<br>Table 4 scores them. |
# | {ref}`Figure 12 <animals-figure-7>`<br>Masks from thresholded maps. | **illustration**<br>Ours, to judge by eye. |
#
# ## What is not scored
#
# - **Other authors' methods**, in Fei-Fei and Perona's Table 2 and Larlus
#   and Jurie's section 5.3.2.
# - **PASCAL's single classes**, which Table 2 does not name.
# - **Times**, since {ref}`ours <ch-speed>` are on other hardware.
# - **Mathematical claims.** {ref}`ref-map` leads to their derivations.
#
# (scorecard-numbers)=
# ## Every accuracy
#
# In percent, with the standard deviation over our runs. A gap of more than
# 5 points links to the experiment that accounts for it, or to the causes
# that we ruled out.


# %% tags=["remove-input"]
def why(n):
    far = abs(n.mean - n.theirs) > 5
    return n.verdict + far * f": {{ref}}`why <{n.why}>`"


scenes = dict.fromkeys(["two guesses", "natural"], "scenes")
for name, part in numbers.groupby(
    numbers.part.replace(scenes), sort=False
):
    listed(
        [name, "published", "ours", "verdict"],
        [
            (
                n.name,
                n.theirs,
                spread(n.ours),
                why(n),
            )
            for n in part.itertuples()
        ],
    )
