# %% [markdown]
# (ch-scorecard)=
# # Scorecard
#
# What happens when the two papers' experiments are run again? This page has a row for each of their
# 6 tables and 23 figures, and for the results that they state only in prose. Each row links to the
# chapter that has the experiment and all of its numbers. {ref}`ch-summary` is the short version.
#
# (scorecard-rule)=
# ## The rule
#
# The verdicts are computed from the same {ref}`recorded results <ref-records>` as the chapters'
# tables. We judge published numbers and published claims separately.
#
# - A **number** *matches* if the mean of our runs is within 3 percentage points of it. Otherwise
#   ours is *higher* or *lower*. A higher result is not a success, because it means that our
#   experiment differs from the authors'.
# - A **claim** that one thing beats another *holds* if the 95% confidence interval of the gain lies
#   above zero, *fails* if it lies below zero, and is otherwise *inconclusive*. A claim that covers
#   several cases counts once, and takes the verdict of its worst case.
#
# Some statements cannot be judged until we choose a threshold or a measure, and we chose those with
# the results in view. Their rows are marked *our test*, and are not counted.

# %% tags=["remove-input"]
# ruff: noqa: E501
from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from lmvlib.study import records
from lmvlib.study.claims import claim
from lmvlib.study.metrics import judge, match, paired_bootstrap
from lmvlib.study.metrics import paired_interval as gain
from lmvlib.study.page import interval, published, say, show, subplots
from lmvlib.study.segment_steps import SHARES, TUNED, percentages
from lmvlib.study.storage import BOOK
from lmvlib.study.tables import judge_all, listed, pick

NUMBERS, ROWS, load = [], [], cache(records.load)


def runs(name, **settings):
    """An experiment's records with these settings, one per seed."""
    found = pick(load(name), **settings).set_index("seed")
    assert len(found) and found.index.is_unique, settings
    return found


def add_row(item, label, said, found, verdict, kind="claim"):
    link = f"{{ref}}`{item} of {PAPER} <{label}>`"
    ROWS.append((PAPER, link, said, found, verdict, kind))


def add_claim(item, label, said, gains, note=""):
    """A row for the claim that each of these gains is positive."""
    n_holding = sum(judge(*case) == "holds" for case in gains)
    found = f"It holds in {n_holding} of {len(gains)} cases."
    if len(gains) == 1:
        found = f"The difference is {interval(*gains[0])} points."
    add_row(item, label, said, f"{found} {note}", judge_all(gains))


def span(values):
    low, high = min(values), max(values)
    return f"{low:.1f}%" if low == high else f"{low:.1f} to {high:.1f}%"


def add_numbers(item, label, measured, ours, why=None):
    """A row for published numbers, whose keys `ours` maps to our runs.

    `why` is the label of the place that discusses a large gap.
    """
    theirs = [published(key) for key in ours]
    means = [np.mean(values) for values in ours.values()]
    verdicts = list(map(match, means, theirs))
    for key, value, verdict in zip(ours, theirs, verdicts):
        NUMBERS.append((TASK, key, value, ours[key], verdict, why))
    counts = sorted(Counter(verdicts).items(), reverse=True)
    tally = ", ".join(f"{verdict}: {n}" for verdict, n in counts)
    found = f"We measure {span(means)}."
    if why:
        found += f" See {{ref}}`our account of the gap <{why}>`."
    said = f"{measured}: {span(theirs)}."
    add_row(item, label, said, found, tally, "numbers")


# %% tags=["remove-input"]
PAPER, TASK, ML = "Fei-Fei and Perona", "scenes", "Model 1, ML"
FULL, DESCRIPTORS = dict(method=ML, n_words=174), ["pixels", "sift"]
converged = {
    d: runs("scenes_converged", **FULL, descriptor=d)
    for d in DESCRIPTORS
}
detectors = pick(load("what_matters_detectors"), **FULL).pivot(
    index="seed", columns=["detector", "descriptor"], values="accuracy"
)
others = [(where, d) for where, d in detectors if where != "grid"]
others.remove(("dog", "pixels"))  # the paper leaves this pair out

TABLE_1 = "what-matters-table-1"
said = "Accuracy on 13 scenes with a grid, for pixels and for SIFT"
ours = {
    f"fp/accuracy/grid/{d}": converged[d].accuracy for d in converged
}
add_numbers("Table 1", TABLE_1, said, ours)

said = "Accuracy with random patches and with interest points"
ours = {f"fp/accuracy/{w}/{d}": detectors[w, d] for w, d in others}
add_numbers("Table 1", TABLE_1, said, ours, "gap-detectors")

gains = [
    gain(detectors[where, "sift"], detectors[where, "pixels"])
    for where in ("grid", "random", "saliency")
]
add_claim(
    "Table 1", TABLE_1, "SIFT is more accurate than pixels.", gains
)

said = "The grid is more accurate than the other detectors."
gains = [gain(detectors["grid", d], detectors[w, d]) for w, d in others]
add_claim("Table 1", TABLE_1, said, gains, "Random patches come close.")

scenes = converged["pixels"]
said = "Accuracy on the four natural categories, chosen among all 13"
ours = {"fp/natural/themes": scenes.natural}
add_numbers("Table 2", "scenes-table-2", said, ours, "gap-natural")

said = "Misclassified images have fewer significant codewords."
covered = runs("scenes_coverage", **FULL)
gains = [gain(covered.right, covered.wrong)]
add_claim("Figure 6", "scenes-figure-6", said, gains)

said = "Accuracy when two guesses are allowed"
ours = {"fp/top_two": scenes.top.str[1]}
add_numbers("Figure 7", "scenes-two-guesses", said, ours)

said = "More than 100 training images per category may raise accuracy."
more = runs("what_matters_images", **FULL, n_train=150).accuracy
fewer = runs("what_matters_images", **FULL, n_train=100).accuracy
add_claim(
    "Figure 10a", "what-matters-figure-10", said, [gain(more, fewer)]
)

said = "Theme Model 1 is more accurate than the texton model."
models = pick(load("what_matters_models"), n_words=174).pivot(
    index="seed", columns=["method", "descriptor"], values="accuracy"
)
gains = [gain(models[ML, d], models["texton", d]) for d in DESCRIPTORS]
note = f"""Its gain is {interval(*gains[0])} points with pixels, and
    {interval(*gains[1])} with SIFT."""
add_claim("Figure 11b", "what-matters-figure-11b", said, gains, note)

confusion = np.array(list(scenes.confusion), float)  # (seeds, 13, 13)
confusion *= 100 / confusion.sum(axis=2, keepdims=True)
errors = confusion * (1 - np.eye(13))
natural, man_made, indoor = (
    errors[:, group, group].sum(axis=2).mean(axis=1)
    for group in (slice(0, 4), slice(4, 9), slice(9, 13))
)
said = "Rooms are confused more than natural or man-made scenes are."
gains = [gain(indoor, natural), gain(indoor, man_made)]
add_claim("Section 4", "scenes-figure-7", said, gains)

said = "Outdoor scenes are recognised more often than rooms."
right = confusion.diagonal(axis1=1, axis2=2)
gains = [gain(right[:, :9].mean(axis=1), right[:, 9:].mean(axis=1))]
add_claim("Section 5", "scenes-figure-7", said, gains)

# %% tags=["remove-input"]
PAPER, TASK = "Larlus and Jurie", "objects, by topics"
TABLE_1, MODELS = "topics-table-1", ["LDA-VOC", "STD-LDA"]
N_LABELS = {"eth80": [0, 8, 176], "birds": [0, 66, 198, 300]}
TITLE = {
    "eth80": "ETH-80",
    "birds": "Birds",
    "butterflies": "Butterflies",
}
KEYS = set(pd.read_csv(BOOK / "published.csv").key)


def by_topics(data, n_labels, rule, method="LDA-VOC"):
    setting = dict(data=data, n_labels=n_labels, method=method)
    found = runs("topics_accuracy", n_words=1000, **setting)
    # With no labels, the score is that of the best matching.
    return found[rule if n_labels else "matched"]


over_lda, over_none = [], []
for data, why in ("eth80", "topics-dimensions"), ("birds", "gap-birds"):
    ours = {}
    for n, rule, method in product(
        N_LABELS[data], ["bayes", "svm"], MODELS
    ):
        key = f"lj/topics/{data}/{n}/{rule}/{method.lower()}/mean"
        if key in KEYS:  # otherwise the paper's table has a dash
            ours[key] = by_topics(data, n, rule, method)
    said = f"Accuracy of classifying {TITLE[data]} by topics"
    add_numbers("Table 1", TABLE_1, said, ours, why)
    unlabelled = by_topics(data, 0, "bayes")
    for n in N_LABELS[data][1:]:
        over_none.append(gain(by_topics(data, n, "bayes"), unlabelled))
        for rule in "bayes", "svm":
            plain = by_topics(data, n, rule, "STD-LDA")
            over_lda.append(gain(by_topics(data, n, rule), plain))

note = "It is in doubt only on ETH-80 with 8 labels."
said = "Topics are more accurate with learnt words than with k-means."
add_claim("Table 1", TABLE_1, said, over_lda, note)
said = "Labelling some images makes the topics more accurate."
add_claim("Section 5.3.1", TABLE_1, said, over_none, note)
holding = [
    judge(*case) == "holds" for case in over_lda[2:] + over_none[1:]
]
claim("only ETH-80 with 8 labels is an exception", *holding)

said = "With more topics, their accuracy approaches that of the words."
few = runs("topics_number", n_words=500, topics_a_class=1)
many = runs("topics_number", n_words=500, topics_a_class=64)
gains = [gain(few.words - few.svm, many.words - many.svm)]
add_claim("Section 5.3.2", "topics-more", said, gains)

# %% tags=["remove-input"]
TASK = "objects, by words"
METHODS = LEARNT, KMEANS = "LDA-VOC-BOF", "KMEANS-BOF"
ANIMALS, SIZES = ["birds", "butterflies"], [200, 500, 1000, 2000]
words = {}  # the scores, by data set, number of words and method
for data in ANIMALS:
    ours = {}
    for W, method in product(SIZES, METHODS):
        setting = dict(data=data, n_words=W, method=method)
        found = runs("words_accuracy", n_sweeps=50, every=1, **setting)
        words[data, W, method] = found.accuracy
        ours[f"lj/words/{data}/{W}/{method.lower()}"] = found.accuracy
    said = f"Accuracy of classifying {TITLE[data]} by word counts"
    add_numbers("Table 2", "words-table-2", said, ours, "gap-birds")

boxes, ours = runs("boxes_accuracy", held_out="test"), {}
for W, method in product(SIZES[:3], METHODS):
    by_class = boxes.accuracy.str[boxes.models[0].index([method, W])]
    key = f"lj/words/voc2005/{W}/{method.lower()}/mean"
    ours[key] = words["voc2005", W, method] = by_class.map(np.mean)
said = "True-positive rate at equal error on PASCAL"
add_numbers("Table 2", "boxes-table-2", said, ours, "gap-pascal")

gains, advantage = [], {}
for data, W, method in words:
    if method == LEARNT:
        learnt, plain = words[data, W, LEARNT], words[data, W, KMEANS]
        gains.append(gain(learnt, plain))
        advantage[data, W] = learnt - plain
said = "Learnt words classify better than k-means words."
add_claim("Table 2", "words-gain", said, gains)

said = "Learnt words gain less on PASCAL, and more when they are few."
gains = [
    gain(advantage[data, W], advantage["voc2005", W])
    for data, W in product(ANIMALS, SIZES[:3])
]
gains.append(
    gain(advantage["voc2005", 200], advantage["voc2005", 1000])
)
add_claim("Section 5.3.2", "boxes-verdict", said, gains)

said = "Accuracy of the best runs on Birds and Butterflies"
ours = {
    f"lj/best_run/{d}": words[d, 2000, LEARNT].max() for d in ANIMALS
}
add_numbers("Table 3", "words-table-3", said, ours)

gains = []
for data, method, size in product(ANIMALS, METHODS, [12, 24]):
    setting = dict(data=data, method=method, smallest=size)
    dog = runs("remarks_detector", where="DoG", **setting).accuracy
    gains.append(gain(words[data, 500, method], dog))
said = "A grid of patches is more accurate than interest points."
add_claim("Section 5.2", "remarks-interest-points", said, gains)

perfect = [
    match(
        by_topics("eth80", n, "words", method),
        published("lj/eth80_bof"),
    )
    for n, method in product([8, 176], MODELS)
]
n_matching = perfect.count("matches")
verdict = {0: "fails", 4: "holds"}.get(n_matching, "inconclusive")
said = (
    'On ETH-80, word counts score 100% with "a small number" of labels.'
)
found = (
    f"With 8 and 176 labels, {n_matching} of our 4 accuracies match."
)
add_row("Section 5.3.2", "remarks-eth80", said, found, verdict)

margin = published("lj/words_over_topics")
gap = gain(
    by_topics("birds", 300, "words"), by_topics("birds", 300, "svm")
)
said = f"On Birds, words beat topics by over {margin:.0f} points."
found = f"With 300 labels they win by {interval(*gap)} points."
verdict = judge(*np.subtract(gap, margin))
add_row("Section 5.3.2", "remarks-words-topics", said, found, verdict)


def n_specific(method):
    """The number of training words specific to the first bird."""
    found = runs(
        "why_specific", data="birds", method=method, n_words=1000
    )
    return found.specific.str["training"].str[0]


learnt, plain = n_specific("the paper's model"), n_specific("k-means")
least = published("lj/specific_words/lda-voc-bof")
said = f"""Over {least:.0f} learnt words are specific to the first bird,
    far more than with k-means."""
found = f"""On the training images we find {learnt.mean():.0f}, against
    {plain.mean():.0f} with k-means."""
threshold = np.full(len(learnt), least)
verdict = judge_all([gain(learnt, plain), gain(learnt, threshold)])
add_row("Figure 6", "why-figure-6", said, found, verdict)

# %% tags=["remove-input"]
TASK, TABLE_4 = "segmentation", "supervision-table-4"
graz = pd.concat([load("segment_masks"), load("segment_supervision")])
bikes = pick(graz, name="bikes", held_out="test", model=TUNED)
ours, rates = {}, {}  # the mean scores, and those of each test image
for name, shares in SHARES.items():
    ours[f"lj/segment/{name}"] = percentages(
        bikes, "mean", shares=shares
    )
    rates[name] = percentages(bikes, "rate", shares=shares)
said = "True-positive rate at equal error on the pixels of bicycles"
add_numbers("Table 4", TABLE_4, said, ours, "gap-graz")

said = "More supervision gives a better segmentation."
note = "We compare sup1 with sup4, and sup4 with sup6."
gains = [
    paired_bootstrap(rates["sup1"], rates["sup4"]),
    paired_bootstrap(rates["sup4"], rates["sup6"]),
]
add_claim("Section 5.5.2", TABLE_4, said, gains, note)

said = "Overlapping documents beat single patches and one document."
best = pick(graz, model=TUNED | {"sizes": [17, 24, 34, 48]})
documents = percentages(best, "rate")
gains = [
    paired_bootstrap(documents, percentages(best, "rate", baseline))
    for baseline in ("patch-based", "single-document")
]
note = """At the patch sizes that suit all three methods best, the documents
    lose by about half a point. They win with very small patches."""
add_claim("Figure 9", "supervision-masks", said, gains, note)
claim(
    "they lose half a point", *(-0.7 < gain[0] < -0.3 for gain in gains)
)

# %% [markdown]
# ## The count

# %% tags=["remove-input"]
numbers = pd.DataFrame(
    NUMBERS, columns=["task", "key", "theirs", "ours", "verdict", "why"]
)
rows = pd.DataFrame(
    ROWS, columns=["paper", "link", "said", "found", "verdict", "kind"]
)
scores = Counter(numbers.verdict)
claims = Counter(rows[rows.kind == "claim"].verdict)
say(f"""Of {scores.total()} published accuracies, {scores["matches"]} match
    ours within 3 points; ours is higher for {scores["higher"]} and lower
    for {scores["lower"]}. Of {claims.total()} claims, {claims["holds"]}
    hold, {claims["inconclusive"]} are inconclusive and {claims["fails"]}
    fail.""")

fig, ax = subplots(figsize=(7, 3.4))
ends = np.array([35, 103])
ax.fill_between(ends, ends - 3, ends + 3, color="0.9", lw=0)
for marker, (task, part) in zip("osD^", numbers.groupby("task")):
    means = part.ours.map(np.mean)
    ax.plot(part.theirs, means, marker, ms=4, label=task)
ax.text(37, 100, "ours is higher", va="top", color="0.3")
ax.text(101, 37, "ours is lower", ha="right", color="0.3")
ax.set(xlabel="published accuracy (%)", ylabel="our accuracy (%)")
ax.set_aspect("equal")
ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
show(
    fig,
    """**Our accuracies against the published ones.** Each mark is one
    published number, and it matches if it lies in the grey band. The
    chapters' tables give the values and their standard deviations.""",
    alt="Our accuracies against the published ones, many above the diagonal.",
)


def show_rows(paper):
    cells = []
    for row in rows[rows.paper == paper].itertuples():
        said, found = (
            " ".join(row.said.split()),
            " ".join(row.found.split()),
        )
        cells.append(
            [f"{row.link}<br>{said}", f"**{row.verdict}**<br>{found}"]
        )
    listed(["published", "this book"], cells)


# %% [markdown]
# The results differ in importance, and some of them share their runs, so the rows say more than the
# count does. All of them use the papers' own methods, without our improvements, although {ref}`we
# had to choose <ref-errata>` whatever the papers leave open. We had the papers' text and tables but
# not their pictures, so we judge a figure by what the text says about it.
#
# Square brackets hold a 95% confidence interval. For classification it is computed over three or
# five seeds. The seed also draws the split of the scenes and of Butterflies, but the other data
# sets keep the same images, so their intervals leave out the luck of the test set. For segmentation
# the interval is a {ref}`bootstrap <def-bootstrap>` over the test images.
#
# ## Fei-Fei and Perona
#
# These rows use Theme Model 1, fitted by maximum likelihood with one pass per E-step. The grid's
# accuracies and errors come from converged fits. The other detectors, and all the comparisons
# between methods or settings, use 100 iterations of EM.

# %% tags=["remove-input"]
show_rows("Fei-Fei and Perona")

# %% [markdown]
# | Fei-Fei and Perona: not counted | this book |
# |---|---|
# | {ref}`Figure 5 <scenes-figure-5>`: highways favour horizontal codewords, and tall buildings vertical ones. | **our test**: both do, among their most probable codewords. |
# | {ref}`Figure 9 <scenes-figure-9>`: the four rooms group together. | **our test**: they form a branch of their own. |
# | {ref}`Figure 1 <scenes-figure-1>`: the 13 categories. | **illustration**: mean images. |
# | {ref}`Figure 2 <theme-models-figure-2>`: a flow chart. | **illustration**: redrawn from the text. |
# | {ref}`Figure 3 <theme-models-figure-3>`: three graphical models. | **illustration**: redrawn from the text. |
# | {ref}`Figure 4 <scenes-figure-4>`: the codebook. | **illustration**: our codebooks. |
# | {ref}`Figure 8 <scenes-figure-8>`: the forest's themes. | **illustration**: our themes. |
# | {ref}`Figure 10b, c <what-matters-figure-10>`: accuracy against the numbers of themes and codewords. | **illustration**: our curves. The paper's text draws no conclusion from its own. |
# | {ref}`Figure 11a <what-matters-figure-11a>`: the number of significant codewords levels off. | **illustration**: it does so for random sets of codewords too. |
#
# ## Larlus and Jurie
#
# These rows initialise the sampler by k-means, as the paper does. Our Gaussians have {ref}`48
# dimensions <gibbs-choices>` where theirs have 128, and we apply no {ref}`vector quantisation
# <gap-birds>` to the descriptors beforehand. {ref}`Our data <ref-data>` have five ETH-80 objects
# per class and 206 of the 300 bicycles, and the splits of Butterflies and the bicycles are our own.

# %% tags=["remove-input"]
show_rows("Larlus and Jurie")

# %% [markdown]
# | Larlus and Jurie: not counted | this book |
# |---|---|
# | {ref}`Section 5.2 <gibbs-rise>`: the sampler "converges" within 50 sweeps. | **our test**: it does not, since the log probability is still rising. |
# | {ref}`Section 5.3.1 <topics-table-1>`: labels make the accuracy more stable. | **our test**: not always. On ETH-80, LDA-VOC varies more with a few labels than with none. |
# | {ref}`Section 5.3.1 <topics-no-labels>`: without labels, the topics of Birds are not its classes. | **our test**: they are not, although the two are related. |
# | {ref}`Section 5.3.1 <topics-rules-agree>`: the two rules for classifying by topics do equally well. | **our test**: they do. |
# | {ref}`Section 5.5.2 <supervision-table-4>`: a few masks are enough. | **our test**: they lose little against masks for all images. |
# | {ref}`Section 6 <words-gain>`: fewer words are needed than with k-means. | **our test**: half as many learnt words can do better. |
# | {ref}`Section 6 <why-ablation>`: the gain comes from words that suit the classes. | **our test**: most of it comes from the covariances. |
# | {ref}`Figure 1 <generative-layers>`: the graphical model. | **illustration**: redrawn from the text. |
# | {ref}`Figure 2 <documents-figure-2>`: bicycles and their masks. | **illustration**: our maps and masks. |
# | {ref}`Figure 3 <documents-figure-3>`: overlapping documents. | **illustration**: redrawn from the text. |
# | {ref}`Figure 4 <documents-figure-4>`: their graphical model. | **illustration**: redrawn from the text. |
# | {ref}`Figure 5 <ch-topics>`: the data sets. | **illustration**: mean images. |
# | {ref}`Figure 7 <animals-figure-7>`: maps that find the animals roughly. | **illustration**: our maps, learnt from model-labelled boxes. The mean box scores higher. |
# | {ref}`Figure 8 <supervision-figure-8>`: maps of bicycles. | **illustration**: our maps. |
# | {ref}`Figure 10 <supervision-figure-10>`: maps under each kind of supervision. | **illustration**: our maps. Table 4 has their scores. |
# | {ref}`Figure 11 <supervision-figure-11>`: the mean ROC curves. | **illustration**: our curves. Table 4 has their scores. |
# | {ref}`Figure 12 <animals-figure-7>`: thresholded maps. | **illustration**: our masks. |
#
# ## What is not scored
#
# We did not rerun other authors' methods, which both papers quote. We do not count the single
# classes in Tables 2 and 3 of Larlus and Jurie, which the paper does not name, nor running times,
# since {ref}`ours <ch-speed>` are from other hardware. {ref}`ref-map` leads to the derivation of
# each equation.
