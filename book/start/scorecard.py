# %% [markdown]
# (ch-scorecard)=
# # Scorecard
#
# {.how-to-run}
# To run this notebook on its own, get {download}`the library </dist/lmvlib-0.1.0-py3-none-any.whl>`
# and `pip install "lmvlib-0.1.0-py3-none-any.whl[notebook]"`.
#
# What happens when the two papers' experiments are run again? This page
# has a row for each of their 6 tables and 23 figures, and for each result
# that they state only in prose. Its verdicts are computed from the
# {ref}`records <ref-rerun>` by {ref}`one rule <scorecard-rule>`. Each row
# links to the chapter that explains its terms.

# %% tags=["remove-input"]
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from lmvlib.datasets.scenes import CATEGORIES
from lmvlib.study import records
from lmvlib.study.metrics import paired_interval, verdict
from lmvlib.study.page import (
    interval,
    published,
    say,
    show,
    spread,
    subplots,
    table,
)
from lmvlib.study.scene_words import word_distribution

MARGIN = 3
YES, ABOVE = "reproduced", "reproduced or exceeded"
TREND, NO, PICTURE = "same trend", "not reproduced", "illustration"


class Number(NamedTuple):
    """A published percentage, and our runs of it."""

    name: str
    key: str
    ours: pd.Series

    def verdict(self):
        return verdict(self.ours, published(self.key), MARGIN)


class Row(NamedTuple):
    """A published result. `label` is its place in the book."""

    item: str
    label: str
    claim: str
    ours: str
    verdict: str = PICTURE
    note: str = ""


def judge(trend=None, in_full=True, numbers=()):
    """The page's rule. `trend` is None if no direction is claimed."""
    found = {number.verdict() for number in numbers}
    if trend is not None and not trend:
        return NO
    if in_full and NO not in found:
        return ABOVE if "exceeded" in found else YES
    return TREND if trend else NO


def gains(pairs):
    """Rows of mean, low and high, for pairs of matching runs."""
    return np.array([paired_interval(a, b) for a, b in pairs])


def judge_gains(found, trend=True, numbers=()):
    mean, low, _ = found.T
    return judge(trend and mean.min() > 0, low.min() > 0, numbers)


def runs(loaded, **settings):
    """The records with these settings, one for each seed, in order."""
    for key, value in settings.items():
        loaded = loaded[[v == value for v in loaded[key]]]
    assert len(loaded) and loaded.seed.is_unique, settings
    return loaded.set_index("seed").sort_index()


def span(values):
    return f"{min(values):.1f} to {max(values):.1f}"


def their_span(numbers):
    return span([published(number.key) for number in numbers]) + "%"


def tally(numbers):
    found = [number.verdict() for number in numbers]
    names = {YES: "reproduced", "exceeded": "exceeded", NO: "short"}
    return ", ".join(
        f"{found.count(v)} {names[v]}" for v in names if v in found
    )


def our_span(numbers):
    means = [number.ours.mean() for number in numbers]
    return f"{span(means)}%: {tally(numbers)}"


ROWS, NUMBERS = {}, {}

# %% tags=["remove-input"]
# Fei-Fei and Perona's accuracies.
ML = dict(method="Model 1, ML", n_words=174)
LABEL = {"pixels": "pixels", "sift": "SIFT", "dog": "DoG"}
DESCRIPTORS = ["pixels", "sift"]
DETECTORS = ["grid", "random", "saliency", "dog"]

loaded = records.load("scenes_accuracy")
scenes = runs(loaded, **ML, descriptor="pixels")
passes = runs(
    loaded, method="Model 1, ML, 20 passes", descriptor="pixels"
)
loaded = records.load("what_matters_detectors")
cell = {
    (where, d): runs(
        loaded, **ML, detector=where, descriptor=d
    ).accuracy
    for d in DESCRIPTORS
    for where in DETECTORS
}
table_1 = [
    Number(
        f"{LABEL.get(where, where)}, {LABEL[d]}",
        f"fp/accuracy/{where}/{d}",
        ours,
    )
    for (where, d), ours in cell.items()
    if (where, d) != ("dog", "pixels")
]
headline = table_1[0]
top_two = Number("two guesses", "fp/top_two", scenes.top.str[1])
natural = Number("natural four", "fp/natural/themes", scenes.natural)
NUMBERS["scenes"] = [*table_1, top_two, natural]

sift_lead = gains(
    (cell[where, "sift"], cell[where, "pixels"])
    for where in DETECTORS[:3]
)
grid_lead = gains(
    (cell["grid", d], cell[where, d])
    for where in DETECTORS[1:]
    for d in DESCRIPTORS
)
loaded = records.load("what_matters_images")
more, usual = (
    runs(loaded, **ML, n_train=n).accuracy for n in (150, 100)
)
loaded = records.load("what_matters_models")
over_texton = gains(
    [
        runs(loaded, method=m, n_words=174, descriptor=d).accuracy
        for m in ("Model 1, ML", "texton")
    ]
    for d in DESCRIPTORS
)

ROWS["scene accuracies"] = [
    Row(
        "Figure 7, left",
        "scenes-figure-7",
        f"{published(headline.key):.1f}% on 13 categories, with pixels.",
        f"{spread(headline.ours)}%.",
        judge(numbers=[headline]),
        f"With 20 passes in each E-step, {spread(passes.accuracy)}%.",
    ),
    Row(
        "Figure 7, right",
        "scenes-figure-7",
        f"{published(top_two.key)}% within the best two guesses.",
        f"{spread(top_two.ours)}%.",
        judge(numbers=[top_two]),
    ),
    Row(
        "Table 1",
        "what-matters-table-1",
        f"{their_span(table_1)}, by detector and descriptor.",
        f"{our_span(table_1)}.",
        judge(numbers=table_1),
        "Our saliency detector is simplified, and frames are upright.",
    ),
    Row(
        "Table 1, caption",
        "what-matters-table-1",
        "SIFT does better than pixels.",
        f"It leads by {span(sift_lead[:, 0])} points.",
        judge_gains(sift_lead),
    ),
    Row(
        "Table 1, caption",
        "what-matters-table-1",
        "The grid beats all other detectors.",
        f"""Over random patches, {interval(*grid_lead[0])} with pixels
        and {interval(*grid_lead[1])} with SIFT. Over the other two,
        {span(grid_lead[2:, 0])}.""",
        judge_gains(grid_lead),
    ),
    Row(
        "Table 2",
        "scenes-table-2",
        f"{published(natural.key):.0f}% on the four natural categories.",
        f"{spread(natural.ours)}%.",
        judge(numbers=[natural]),
        f"""We choose among all 13. Among only the four, it is
        {spread(scenes.among_four)}%.""",
    ),
    Row(
        "Figure 10a",
        "what-matters-figure-10",
        "More than 100 training images may do better.",
        f"{spread(usual)}% with 100, and {spread(more)}% with 150.",
        judge_gains(gains([(more, usual)])),
        "Three splits could hide a small gain.",
    ),
    Row(
        "Figure 11b",
        "what-matters-figure-11b",
        "Theme Model 1 beats the texton model.",
        f"""{interval(*over_texton[0])} with pixels, and
        {interval(*over_texton[1])} with SIFT.""",
        judge_gains(over_texton),
        "Tested on all the images left after training.",
    ),
]

# %% tags=["remove-input"]
# What Fei-Fei and Perona see inside their model.
NAMES, ROOMS = list(CATEGORIES.values()), {9, 10, 11, 12}
confusion = np.array(list(scenes.confusion), float)
confusion *= 100 / confusion.sum(axis=2, keepdims=True)
errors = confusion * (1 - np.eye(13))
*outdoors, indoors = (
    errors[:, a:b, a:b].sum(axis=2).mean(axis=1)
    for a, b in [(0, 4), (4, 9), (9, 13)]
)
right = confusion.diagonal(axis1=1, axis2=2)
rooms, others = right[:, 9:].mean(axis=1), right[:, :9].mean(axis=1)

loaded = records.load("scenes_inside")
inside = runs(loaded, **ML, descriptor="pixels").loc[0]
p = word_distribution(np.array(inside.theta), np.exp(inside.log_beta))
squares = np.reshape(inside.centers, (-1, 11, 11))
down, across = (
    (np.diff(squares, axis=a) ** 2).sum(axis=(1, 2)) for a in (1, 2)
)
level = (down > across)[np.argsort(-p)[:, :20]].sum(axis=1)
n_level = level[NAMES.index("highway")]
n_upright = 20 - level[NAMES.index("tall building")]

covered = runs(records.load("scenes_coverage"), **ML)
shared = runs(records.load("what_matters_sharing"), **ML)
four, thirteen = shared.union.str[3], shared.union.str[-1]


def rooms_are_a_branch(theta):
    shares = theta / np.sum(theta, axis=1, keepdims=True)
    tree = hierarchy.linkage(shares, "average")
    _, nodes = hierarchy.to_tree(tree, rd=True)
    return any(set(node.pre_order()) == ROOMS for node in nodes)


together = scenes.theta.map(rooms_are_a_branch)

ROWS["scene models"] = [
    Row(
        "Figure 5",
        "scenes-figure-5",
        """The likeliest codewords are horizontal for highways, and
        vertical for tall buildings.""",
        f"{n_level} and {n_upright} of the 20 likeliest: most.",
        judge(min(n_level, n_upright) > 10),
        "One split, and our measure of direction.",
    ),
    Row(
        "Figure 6",
        "scenes-figure-6",
        "Misjudged images have fewer significant codewords.",
        f"""{spread(covered.wrong)}% of their patches, against
        {spread(covered.right)}%.""",
        judge_gains(gains([(covered.right, covered.wrong)])),
        'Our reading of "significant".',
    ),
    Row(
        "Figure 9",
        "scenes-figure-9",
        "The four rooms group together.",
        f"A branch of their own in {together.sum()} of {len(together)} splits.",
        judge(together.mean() > 0.5),
        "Our choice of distance.",
    ),
    Row(
        "Figure 11a",
        "what-matters-figure-11a",
        "The number of significant codewords soon levels off.",
        f"""{spread(four, 0)} for 4 categories, and
        {spread(thirteen, 0)} for 13: under a tenth more.""",
        judge(thirteen.mean() < 1.1 * four.mean()),
        "Random sets of codewords level off too.",
    ),
    Row(
        "Section 4",
        "scenes-figure-7",
        "The largest block of errors is indoors.",
        f"""{spread(indoors)}% of rooms are taken for another. Outdoor
        groups: {span(np.mean(outdoors, axis=1))}%.""",
        judge_gains(gains((indoors, group) for group in outdoors)),
    ),
    Row(
        "Section 5",
        "scenes-figure-7",
        "Indoor scenes are recognised poorly.",
        f"{spread(rooms)}%, against {spread(others)}% outdoors.",
        judge_gains(gains([(others, rooms)])),
    ),
]
assert thirteen.mean() < 1.1 * four.mean()

[speed] = records.load("bench_scenes").fit
REDRAWN = "Redrawn from the text."
ROWS["scene pictures"] = [
    Row(
        "Figure 1",
        "scenes-figure-1",
        "The 13 categories.",
        "Shown if the book is built with the data.",
    ),
    Row("Figure 2", "theme-models-figure-2", "A flow chart.", REDRAWN),
    Row("Figure 3", "theme-models-figure-3", "Three graphs.", REDRAWN),
    Row(
        "Figure 4",
        "scenes-figure-4",
        "Codewords look like simple orientations.",
        "Our codebook, to judge by eye.",
    ),
    Row(
        "Figure 8",
        "scenes-figure-5",
        "The forest's themes look like foliage and branches.",
        "Our themes, to judge by eye.",
    ),
    Row(
        "Figure 10b, c",
        "what-matters-figure-10",
        "Accuracy against the numbers of themes and of codewords.",
        "Our curves. The text draws nothing from the paper's.",
    ),
    Row(
        "Section 3",
        "ch-speed",
        f"A fit takes under {published('fp/fit_minutes'):.0f} minutes.",
        f"{speed:.1f} s, on other hardware.",
        note="Timed with the library's defaults.",
    ),
]

# %% tags=["remove-input"]
# Larlus and Jurie's Table 1.
RULES = {"bayes": "Bayes", "svm": "SVM"}
MODELS = ["LDA-VOC", "STD-LDA"]
N_LABELS = {"eth80": [0, 8, 176], "birds": [0, 66, 198, 300]}
DASHES = {("birds", 66, "bayes", "STD-LDA")}  # and most with 0 labels
loaded = records.load("topics_accuracy")
fits = {
    (data, n, m): runs(
        loaded, data=data, n_labels=n, method=m, n_words=1000
    )
    for data in N_LABELS
    for n in N_LABELS[data]
    for m in MODELS
}


def by_topics(data, n, rule="bayes", model="LDA-VOC"):
    return fits[data, n, model][rule if n else "matched"]


def topic_number(data, n, rule, model):
    return Number(
        f"{n}, {RULES[rule]}, {model}",
        f"lj/topics/{data}/{n}/{rule}/{model.lower()}/mean",
        by_topics(data, n, rule, model),
    )


def topic_row(data, title, note):
    cells = [(data, n, r) for n in N_LABELS[data][1:] for r in RULES]
    NUMBERS[data] += [
        topic_number(*c, m)
        for c in cells
        for m in MODELS
        if (*c, m) not in DASHES
    ]
    lead = gains([by_topics(*c, m) for m in MODELS] for c in cells)
    return Row(
        f"Table 1, {title}",
        "topics-table-1",
        f"{their_span(NUMBERS[data])}. LDA-VOC beats STD-LDA.",
        f"""{our_span(NUMBERS[data])}. With labels, LDA-VOC leads by
        {span(lead[:, 0])} points, clear of zero in
        {sum(lead[:, 1] > 0)} of {len(lead)} cells.""",
        judge_gains(lead, numbers=NUMBERS[data]),
        note,
    )


NUMBERS["eth80"] = [topic_number("eth80", 0, "bayes", "LDA-VOC")]
NUMBERS["birds"] = []
two_each = topic_number("eth80", 8, "bayes", "LDA-VOC")
ladders = [[by_topics(d, n) for n in N_LABELS[d]] for d in N_LABELS]
rising = all(np.diff(np.mean(a, axis=1)).min() > 0 for a in ladders)
steadier = [
    some.var() < none.var() for none, *rest in ladders for some in rest
]
svm_lead = [
    (fit.svm - fit.bayes).mean() for (_, n, _), fit in fits.items() if n
]
alone = by_topics("birds", 0)
loaded = records.load("topics_number")
each = sorted(set(loaded.topics_a_class))
behind = [
    runs(loaded, topics_a_class=k).eval("words - svm") for k in each
]

ROWS["topics"] = [
    topic_row("eth80", "ETH-80", "Our copy has five objects a class."),
    topic_row("birds", "Birds", "We cannot say why ours are higher."),
    Row(
        "Section 5.3.1",
        "topics-few-labels",
        f"""Two labelled images a class are enough on ETH-80:
        {published(two_each.key):.1f}%.""",
        f"{spread(two_each.ours)}%.",
        judge(numbers=[two_each]),
        "The result depends on the start, and on which two.",
    ),
    Row(
        "Section 5.3.1",
        "topics-table-1",
        "Labels make the results better and more stable.",
        f"""Each step in labels raises the mean. The variance is below
        that with none in {sum(steadier)} of {len(steadier)} settings.""",
        judge(rising, all(steadier)),
        "Our variances include the choice of labelled images.",
    ),
    Row(
        "Section 5.3.1",
        "topics-no-labels",
        "Without labels, the topics of Birds are not its classes.",
        f"The best naming gets {spread(alone)}%: under half.",
        judge(alone.mean() < 50),
        "That is well above chance, so the two are not unrelated.",
    ),
    Row(
        "Section 5.3.1",
        "topics-table-1",
        "TOPIC-BAYES and TOPIC-SVM do equally well.",
        f"The SVM is {span(svm_lead)} points ahead. We allow {MARGIN}.",
        judge(in_full=np.abs(svm_lead).max() <= MARGIN),
    ),
    Row(
        "Section 5.3.2",
        "topics-more",
        "With more topics, the classifier nears the bag of features.",
        f"""It is {spread(behind[0])} points behind with {6 * each[0]}
        topics, and {spread(behind[-1])} with {6 * each[-1]}.""",
        judge(np.diff(np.mean(behind, axis=1)).max() < 0),
        "Birds, with 500 words and 500 patches an image.",
    ),
]
assert rising and 100 / 3 < alone.mean() < 50

# %% tags=["remove-input"]
# Larlus and Jurie's Tables 2 and 3.
METHODS = PAPER, KMEANS = "LDA-VOC-BOF", "KMEANS-BOF"
SHORT = {PAPER: "learnt", KMEANS: "k-means"}
ANIMALS, WORDS = ["birds", "butterflies"], [200, 500, 1000, 2000]
loaded = records.load("words_accuracy")
by_words = {
    (data, W, m): runs(
        loaded, data=data, n_words=W, method=m, n_sweeps=50, every=1
    ).accuracy
    for data in ANIMALS
    for W in WORDS
    for m in METHODS
}
boxes = runs(records.load("boxes_accuracy"), held_out="test")
for k, (m, W) in enumerate(boxes.models[0]):
    by_words["voc2005", W, m] = boxes.accuracy.str[k].map(np.mean)


def word_number(data, W, method, name="", suffix=""):
    return Number(
        f"{name}{W:,}, {SHORT[method]}",
        f"lj/words/{data}/{W}/{method.lower()}{suffix}",
        by_words[data, W, method],
    )


NUMBERS["animals"] = [
    word_number(data, W, m, f"{data.title()}, ")
    for data in ANIMALS
    for W in WORDS
    for m in METHODS
]
NUMBERS["pascal"] = [
    word_number("voc2005", W, m, suffix="/mean")
    for W in WORDS[:3]
    for m in METHODS
]
best = [
    Number(
        f"{data.title()}, best run",
        f"lj/best_run/{data}",
        by_words[data, 2000, PAPER].nlargest(1),
    )
    for data in ANIMALS
]
perfect = [
    Number(
        f"ETH-80, {n} labels, {SHORT[method]}",
        "lj/eth80_bof",
        fits["eth80", n, model].words,
    )
    for n in (8, 176)
    for method, model in zip(METHODS, MODELS)
]
NUMBERS["other"] = best + perfect


def leads(numbers):
    """Our gains and the paper's, from learnt and k-means in turn."""
    theirs = np.array([published(number.key) for number in numbers])
    ours = [number.ours for number in numbers]
    return gains(zip(ours[::2], ours[1::2])), theirs[::2] - theirs[1::2]


lead, claimed = leads(NUMBERS["animals"])
box_lead, box_claimed = leads(NUMBERS["pascal"])
fewer = gains(
    (by_words[data, 500, PAPER], by_words[data, 1000, KMEANS])
    for data in ANIMALS
)
birds = fits["birds", 300, "LDA-VOC"]
over_topics = paired_interval(birds.words, birds.svm)
gap = published("lj/words_over_topics")
few, many = np.reshape([n.ours.mean() for n in perfect], (2, 2))
loaded = records.load("remarks_detector")
over_dog = gains(
    (
        by_words[data, 500, m],
        runs(
            loaded, data=data, method=m, where="DoG", smallest=size
        ).accuracy,
    )
    for data in ANIMALS
    for m in METHODS
    for size in (12, 24)
)

ROWS["words"] = [
    Row(
        "Table 2, animals",
        "words-table-2",
        f"""{their_span(NUMBERS["animals"])}. Learnt words beat k-means
        words, by {span(claimed)} points.""",
        f"""{our_span(NUMBERS["animals"])}. The gain is
        {span(lead[:, 0])} points.""",
        judge_gains(lead, numbers=NUMBERS["animals"]),
        """The test images stay out of the fit. Our Butterflies splits
        are random.""",
    ),
    Row(
        "Table 2, PASCAL",
        "boxes-verdict",
        f"""{their_span(NUMBERS["pascal"])}. The gain is
        {span(box_claimed)} points.""",
        f"""{our_span(NUMBERS["pascal"])}. The gain is
        {span(box_lead[:, 0])} points.""",
        judge_gains(box_lead, numbers=NUMBERS["pascal"]),
        """Means over the classes. The measure and the use of boxes are
        our reading.""",
    ),
    Row(
        "Table 3",
        "words-table-3",
        "The best runs get {:.1f}% on Birds and {:.1f}% on Butterflies.".format(
            *(published(number.key) for number in best)
        ),
        "{}% and {}%.".format(*(spread(n.ours) for n in best)),
        judge(numbers=best),
        "The best of five runs, as in the paper. Table 2 has their means.",
    ),
    Row(
        "Section 5.2",
        "remarks-interest-points",
        "Interest points do worse than a grid.",
        f"By {span(over_dog[:, 0])} points.",
        judge_gains(over_dog),
        "One detector, with descriptors tuned on the grid.",
    ),
    Row(
        "Section 5.3.2",
        "remarks-words-topics",
        f"""On ETH-80, a few labelled images give
        {published("lj/eth80_bof"):.0f}%.""",
        f"{span(many)}% with 176, but {span(few)}% with 8.",
        judge(judge(numbers=perfect[2:]) != NO, numbers=perfect),
        "The paper does not say how few.",
    ),
    Row(
        "Section 5.3.2",
        "remarks-words-topics",
        f"On Birds, words beat topics by over {gap:.0f} points.",
        f"They win, but only by {interval(*over_topics)}.",
        judge(over_topics[0] > 0, over_topics[0] >= gap - MARGIN),
        "Our topics do much better than the paper's.",
    ),
    Row(
        "Section 5.3.2",
        "boxes-verdict",
        "The gain is smaller on PASCAL, and larger with few words.",
        f"""With 200 words, {interval(*box_lead[0])}; with 1,000,
        {interval(*box_lead[-1])}. Each animal gain is larger.""",
        judge(
            box_lead[0, 0] > box_lead[-1, 0]
            and box_lead[:, 0].max() < lead[:, 0].min()
        ),
    ),
    Row(
        "Section 6",
        "words-table-2",
        "Fewer words are needed than with k-means.",
        f"""500 learnt words beat 1,000 of k-means by
        {span(fewer[:, 0])} points.""",
        judge_gains(fewer),
    ),
]
assert box_lead[:, 0].max() < lead[:, 0].min() and over_topics[1] > 0
assert birds.svm.mean() > 10 + published(
    "lj/topics/birds/300/svm/lda-voc/mean"
)

# %% tags=["remove-input"]
# Larlus and Jurie's vocabulary and sampler.
FULL = "the paper's model"
loaded = records.load("why_specific")


def specific(method, way):
    found = runs(loaded, data="birds", method=method, n_words=1000)
    return found.specific.str[way].str[0]


learnt, plain = (specific(m, "training") for m in (FULL, "k-means"))
unseen = [spread(specific(m, "held out"), 0) for m in (FULL, "k-means")]
n_learnt, n_plain = (
    published(f"lj/specific_words/{m.lower()}") for m in METHODS
)
loaded = records.load("why_ablation")
model, no_labels, k_means = (
    np.mean(
        [
            runs(loaded, data=data, variant=v, n_words=200).accuracy
            for data in ANIMALS
        ],
        axis=0,
    )
    for v in (FULL, "full", "k-means")
)
from_labels, total = model - no_labels, model - k_means

sweeps = int(published("lj/sweeps"))
STOPS = [1, 5, 10, 20, 50, 150, 400]
chains = runs(records.load("gibbs_convergence"), stops=STOPS)
traces, at = np.array(list(chains.trace)), STOPS.index(sweeps)
rise = paired_interval(traces[:, -1], traces[:, sweeps - 1])
later = paired_interval(
    chains.accuracy.str[-1], chains.accuracy.str[at]
)
timed = records.load("bench_fit")

ROWS["vocabulary"] = [
    Row(
        "Figure 6",
        "why-figure-6",
        f"""Over {n_learnt:.0f} words are specific to the first bird,
        against {n_plain:.0f} from k-means.""",
        f"{spread(learnt, 0)} against {spread(plain, 0)}.",
        judge(
            learnt.mean() > plain.mean(),
            learnt.mean() > n_learnt and round(plain.mean()) <= n_plain,
        ),
        f"""Counted on training patches. On new images, only {unseen[0]}
        against {unseen[1]}.""",
    ),
    Row(
        "Section 5.2",
        "gibbs-sweeps",
        f'The sampler "converges" within {sweeps} sweeps.',
        f"""The log probability rises by another
        {spread(traces[:, -1] - traces[:, sweeps - 1], 2)} a patch up to
        sweep {STOPS[-1]}.""",
        judge(in_full=rise[1] <= 0),
        f"""Birds, 200 words. As a rule for stopping it is fair: the
        accuracy moves by {interval(*later)}.""",
    ),
    Row(
        "Section 6",
        "why-ablation",
        "The gain comes from words that suit the classes.",
        f"""Labels give {spread(from_labels)} of the {spread(total)}
        points gained. We ask for over half.""",
        judge(
            from_labels.mean() > 0,
            from_labels.mean() > total.mean() / 2,
        ),
        "The test is ours, with 200 words.",
    ),
]
assert later[1] < 0 < later[2]

# %% tags=["remove-input"]
# Larlus and Jurie's segmentation of the Graz bikes.
SUPERVISION = {  # the shares of training images with a mask, and boxes
    "masks": [1, 0],
    "½ masks, ½ boxes": [0.5, 0.5],
    "¼ masks, ¾ boxes": [0.25, 0.75],
    "boxes": [0, 1],
    "½ boxes, ½ labels": [0, 0.5],
    "¼ boxes, ¾ labels": [0, 0.25],
}
SEGMENTER = dict(
    sizes=[12, 17, 24, 34], n_patches=10_000, words=["learnt", 500]
)
BIKES = dict(name="bikes", held_out="test", model=SEGMENTER)
loaded = pd.concat(
    map(records.load, ["segment_masks", "segment_supervision"])
)
bikes = {
    name: runs(loaded, **BIKES, shares=shares)
    for name, shares in SUPERVISION.items()
}
larger = SEGMENTER | {"sizes": [17, 24, 34, 48]}
baselines = runs(loaded, **BIKES | {"model": larger}, shares=[1, 0])
assert {len(found) for found in [*bikes.values(), baselines]} == {3}


def rate(found, **variant):
    return 100 * found["mean"].str[found.variants[0].index(variant)]


NUMBERS["graz"] = [
    Number(name, f"lj/segment/sup{k}", rate(bikes[name]))
    for k, name in enumerate(SUPERVISION, 1)
]
masks, _, few_masks, boxed, _, few_boxes = NUMBERS["graz"]
over_baselines = gains(
    (masks.ours, rate(baselines, method=method))
    for method in ("patch", "single-document")
)
steps = gains([(masks.ours, boxed.ours), (boxed.ours, few_boxes.ours)])
saved = paired_interval(few_masks.ours, masks.ours)
by_image = 100 * np.std(bikes["masks"].rate[0][0], ddof=1)

ROWS["segmentation"] = [
    Row(
        "Table 4",
        "supervision-table-4",
        f"{their_span(NUMBERS['graz'])}, by the kind of supervision.",
        f"{our_span(NUMBERS['graz'])}.",
        judge(
            masks.ours.mean() > few_boxes.ours.mean(),
            numbers=NUMBERS["graz"],
        ),
        "How boxes and labels supervise is our reading.",
    ),
    Row(
        "Figure 9",
        "supervision-masks",
        "Many documents beat single patches, and a single document.",
        f"""{interval(*over_baselines[0])} over the first, and
        {interval(*over_baselines[1])} over the second.""",
        judge_gains(over_baselines),
        """The paper shows examples. We average over all test bikes,
        and give each method its own patch sizes.""",
    ),
    Row(
        "Figure 11",
        "supervision-figure-10",
        f"""{published(masks.key):.0f}% with masks and
        {published(boxed.key):.0f}% with boxes, varying widely between
        images.""",
        f"""{spread(masks.ours)}% and {spread(boxed.ours)}%. With masks,
        the images' standard deviation is {by_image:.0f} points.""",
        judge(numbers=[masks, boxed]),
        "The same runs as Table 4.",
    ),
    Row(
        "Section 5.5.2",
        "supervision-table-4",
        "More supervision is more precise.",
        f"""Masks over boxes: {interval(*steps[0])}. Boxes on all images
        over boxes on a quarter: {interval(*steps[1])}.""",
        judge_gains(steps),
    ),
    Row(
        "Section 5.5.2",
        "supervision-table-4",
        "A few masks are enough.",
        f"""Masks on a quarter of the images, against all:
        {interval(*saved)}. We allow a loss of {MARGIN}.""",
        judge(in_full=saved[0] >= -MARGIN),
    ),
]

# %% tags=["remove-input"]
WITH_DATA = "Shown if the book is built with the data."
ROWS["object pictures"] = [
    Row("Figure 1", "generative-layers", "The model's graph.", REDRAWN),
    Row("Figure 2", "ch-documents", "Bikes and masks.", WITH_DATA),
    Row("Figure 3", "ch-documents", "Overlapping documents.", REDRAWN),
    Row("Figure 4", "ch-documents", "Their model's graph.", REDRAWN),
    Row("Figure 5", "ch-topics", "The data sets.", WITH_DATA),
    Row(
        "Figure 7",
        "animals-figure-7",
        "Maps find birds and butterflies roughly, and sometimes fail.",
        "Our maps, to judge by eye.",
        note="""Learnt from our own, model-labelled boxes. The mean box
        finds the animals better.""",
    ),
    Row(
        "Figure 8",
        "supervision-figure-8",
        "Maps of bikes.",
        "Our maps.",
    ),
    Row(
        "Figure 10",
        "supervision-figure-10",
        "Maps under each kind of supervision.",
        "Our maps. Table 4 scores them.",
    ),
    Row(
        "Figure 12",
        "animals-figure-7",
        "Masks from thresholded maps.",
        "Our masks, to judge by eye.",
    ),
    Row(
        "Sections 5.2, 6",
        "ch-speed",
        f"""A fit takes {published("lj/fit_hours"):.0f} hours, far longer
        than clustering.""",
        f"""{spread(timed.lmvlib)} s, on other hardware. As many steps of
        k-means take {spread(timed.faiss, 0)} s.""",
        note="With 48 dimensions and a shortlist of words.",
    ),
]

# %% tags=["remove-input"]
PAPERS = {
    "Fei-Fei and Perona": [k for k in ROWS if k.startswith("scene")],
    "Larlus and Jurie": [k for k in ROWS if not k.startswith("scene")],
}


def count(paper, *verdicts):
    rows = [row for part in PAPERS[paper] for row in ROWS[part]]
    return sum(row.verdict in verdicts for row in rows)


def draw_rows(part):
    def cell(*lines):
        return "<br>".join(" ".join(s.split()) for s in lines if s)

    table(
        {
            "the paper": cell(
                f"{{ref}}`{row.item} <{row.label}>`", row.claim
            ),
            "this book": cell(
                f"**{row.verdict}**",
                row.ours,
                row.note and f"*{row.note}*",
            ),
        }
        for row in ROWS[part]
    )


def draw_numbers(part, heading):
    def theirs(key):
        text = f"{published(key):.1f}"
        if not key.startswith("lj/topics"):
            return text
        variance = published(key.replace("/mean", "/variance"))
        return f"{text} ± {np.sqrt(variance):.1f}"

    table(
        {
            heading: number.name,
            "published": theirs(number.key).replace(" ", "&nbsp;"),
            "ours": spread(number.ours).replace(" ", "&nbsp;")
            + f"<br>{number.verdict()}",
        }
        for number in NUMBERS[part]
    )


table(
    {"rows": name} | {paper: count(paper, *kinds) for paper in PAPERS}
    for name, kinds in {
        f"**{YES}**": (YES, ABOVE),
        "*of those, with a number exceeded*": (ABOVE,),
        f"**{TREND}**": (TREND,),
        f"**{NO}**": (NO,),
        f"**{PICTURE}**": (PICTURE,),
    }.items()
)
everything = sum(NUMBERS.values(), [])
say(f"""The rows differ in weight, and some rest on the same runs, so
    read them rather than add them up. The papers' accuracies give
    {len(everything)} comparisons: {tally(everything)}.""")

# %% tags=["remove-input"]
SERIES = {
    "scenes": ("scenes", "o"),
    "eth80": ("ETH-80, by topics", "s"),
    "birds": ("Birds, by topics", "D"),
    "animals": ("animals, by words", "^"),
    "pascal": ("PASCAL, by words", "v"),
    "graz": ("segmentation", "P"),
    "other": ("other, by words", "x"),
}
fig, ax = subplots(figsize=(5, 6.1))
ends = np.array([35, 103])
ax.fill_between(ends, ends - MARGIN, ends + MARGIN, color="0.9", lw=0)
ax.plot(ends, ends, color="0.5", lw=0.8)
for part, (label, marker) in SERIES.items():
    numbers = NUMBERS[part]
    x = [published(number.key) for number in numbers]
    y = [number.ours.mean() for number in numbers]
    deviation = [number.ours.std() for number in numbers]
    assert ends[0] < min(x + y)
    ax.errorbar(x, y, deviation, fmt=marker, ms=5, lw=0.8, label=label)
ax.text(37, 100, "exceeded", va="top", color="0.3")
ax.text(101, 37, NO, ha="right", color="0.3")
ax.set(xlim=ends, ylim=ends, aspect="equal")
ax.set(xlabel="published accuracy (%)", ylabel="our accuracy (%)")
fig.legend(loc="outside lower center", ncols=2)
show(
    fig,
    f"""**Published against ours.** A point in the grey band is within
    {MARGIN} points of its published value. Bars are one standard
    deviation over our runs. The values are {{ref}}`listed below
    <scorecard-numbers>`.""",
    alt=f"""A scatter plot of {len(everything)} accuracies, ours against
    the published ones, with a band along the diagonal:
    {tally(everything)}.""",
)

# %% [markdown]
# (scorecard-rule)=
# ## The rule
#
# A published **accuracy** is *reproduced* if the mean of our runs is
# within 3 points of it, *exceeded* if ours is higher than that, and *not
# reproduced*, or *short*, if ours is lower. The chapters use the same
# margin. A **row** may hold several accuracies and a claim about them:
#
# - **Reproduced.** The claim holds, and no accuracy is short. Where one
#   method is said to beat another, every 95% interval of the gain lies
#   above zero. Other claims must pass the test that the row describes,
#   which we set with the results in view.
# - **Same trend.** Our means point the way that the paper says, but an
#   accuracy is short, an interval includes zero, or only part of the claim
#   holds. The chapters may call this "reproduced in part".
# - **Not reproduced.** A mean points the other way, or a claim with no
#   direction, such as a single value, fails.
# - **Illustration.** There is nothing to measure: a diagram, a picture to
#   judge by eye, or a time on the hardware of its day.
#
# **An exceeded accuracy counts as reproduced**, since the method does at
# least what was claimed. But it is not a match, and suggests that our
# features or data differ. Such rows say **reproduced or exceeded**.
#
# We had the papers' text and tables, but not their pictures. A figure is
# therefore judged only by what its caption and the prose say of it.
#
# Every accuracy here is that of the papers' own methods. Our
# improvements, such as a fixed precision or a per-class start, are left
# out. What the papers leave open {ref}`we had to choose <ref-errata>`. We
# chose on validation images, but began from values that had seen test
# images, and data sets without an official split reuse their images across
# splits. Both may flatter us a little.
#
# Below, ± is a standard deviation over three or five runs, and square
# brackets hold the 95% interval of a gain, in points. Notes in italics
# give a row's own deviations and cautions.
#
# ## Fei-Fei and Perona
#
# All rows use Theme Model 1, fitted by maximum likelihood with one pass in
# each E-step. The paper's words suggest more passes, which do worse. Our
# copy of the scenes has {ref}`more rooms <ref-data>` than theirs.
#
# ### Accuracy on scenes

# %% tags=["remove-input"]
assert passes.accuracy.mean() < scenes.accuracy.mean() - MARGIN
draw_rows("scene accuracies")

# %% [markdown]
# ### What the model learns

# %% tags=["remove-input"]
draw_rows("scene models")

# %% [markdown]
# ### Pictures and times

# %% tags=["remove-input"]
draw_rows("scene pictures")

# %% [markdown]
# ## Larlus and Jurie
#
# All rows start the sampler from k-means, as the paper does. Our Gaussians
# have {ref}`48 dimensions <gibbs-choices>` where theirs have 128, and a
# patch tries {ref}`a shortlist <ch-fast>` of words. The patch sizes, the
# priors and the scaling of histograms are our choices.
#
# ### Classifying by topics
#
# LDA-VOC is the paper's model, and STD-LDA is LDA on k-means words.

# %% tags=["remove-input"]
draw_rows("topics")

# %% [markdown]
# ### Classifying by words

# %% tags=["remove-input"]
draw_rows("words")

# %% [markdown]
# ### The vocabulary and its sampler

# %% tags=["remove-input"]
draw_rows("vocabulary")

# %% [markdown]
# ### Segmentation
#
# We have {ref}`206 of the paper's 300 bikes <ref-data>`, and a split of our
# own. Accuracy is the share of an object's pixels found at the equal error
# rate, averaged over the test images.

# %% tags=["remove-input"]
draw_rows("segmentation")

# %% [markdown]
# ### Pictures and times

# %% tags=["remove-input"]
draw_rows("object pictures")

# %% [markdown]
# ## What is not scored
#
# - **Other authors' methods.** We did not rerun the two in Fei-Fei and
#   Perona's Table 2, nor the best results of the day to which Larlus and
#   Jurie compare themselves in their section 5.3.2.
# - **PASCAL's single classes.** Table 2 does not name them, so we cannot
#   pair them with ours.
# - **The time to segment an image**, "few minutes" in their section 5.2.
#   {ref}`Ours <speed-segment>` is on other hardware.
# - **Mathematical claims**, such as that the texton model is a special
#   case of the theme model. {ref}`ref-map` leads to their derivations.
#
# (scorecard-numbers)=
# ## Every accuracy
#
# These are the points of the plot, in percent.
#
# ### Scenes
#
# Fei-Fei and Perona's Table 1, then Figure 7 (right) and Table 2.

# %% tags=["remove-input"]
draw_numbers("scenes", "setting")

# %% [markdown]
# ### By topics
#
# Larlus and Jurie's Table 1, without its dashes. A setting is the number
# of labelled images, the rule and the model. The paper gives variances,
# whose square roots we show.

# %% tags=["remove-input"]
draw_numbers("eth80", "ETH-80")
draw_numbers("birds", "Birds")

# %% [markdown]
# ### By words
#
# Their Table 2, by the number and kind of words. The last table holds their
# Table 3, and the remark on ETH-80 in section 5.3.2.

# %% tags=["remove-input"]
draw_numbers("animals", "animals")
draw_numbers("pascal", "PASCAL")
draw_numbers("other", "other")

# %% [markdown]
# ### Graz bikes
#
# Their Table 4, by what is known of the training images.

# %% tags=["remove-input"]
draw_numbers("graz", "supervision")
