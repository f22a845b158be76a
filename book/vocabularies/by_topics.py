# %% [markdown]
# (ch-topics)=
# # Classifying by topics
#
# If there are as many topics as classes, will each topic become a class?
# Then images could be sorted with few labels, or none. {cite:t}`larlus2009`
# try this in their section 5.3.1, on an easy data set, ETH-80
# {cite:p}`leibe2003`, and a hard one, Birds {cite:p}`lazebnik2005`.

# %% tags=["hide-input"]
import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC

from lmvlib import (
    DenseSIFT,
    GibbsLDA,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    datasets,
    plot,
    read_image,
)
from lmvlib.datasets import load_birds, load_eth80, split_birds
from lmvlib.models.labels import class_shares
from lmvlib.study import page, plots, records, tables
from lmvlib.study.bags import (
    crop,
    describe,
    fit_once,
    mean_image,
    mean_patches,
)
from lmvlib.study.claims import claim
from lmvlib.study.metrics import judge, match, matched_accuracy
from lmvlib.study.page import published, say, show, subplots
from lmvlib.study.photos import offer_photo
from lmvlib.study.settings import LDA, SIFT, VOCABULARY
from lmvlib.study.storage import cached


def class_means(data, example, side=40, every=1):
    """Each class's mean image, and the name of one of its files."""
    images, means, files = getattr(datasets, f"load_{data}")(), [], []
    for c in np.unique(images.target):
        paths = images.subset(images.target == c).paths[::every]
        means.append(mean_image(paths, side))
        name = paths[example].relative_to(datasets.data_home())
        files.append(name.with_suffix("").as_posix())
    return dict(classes=images.target_names, means=means, files=files)


TITLES = {"eth80": "ETH-80", "birds": "Birds"}
EXAMPLES = {"eth80": 20, "birds": 5, "butterflies": 35}
sets = records.run(
    "topics_classes",
    class_means,
    [dict(data=data, example=k) for data, k in EXAMPLES.items()],
    check=dict(data="birds", example=0, side=4, every=20),
    tolerance={"means": 1},
)
bare = dict(xticks=[], yticks=[], frame_on=False)
fig, axes = subplots(2, 6, figsize=(7, 2.8), subplot_kw=bare)
for row, s in zip(axes, sets.itertuples()):
    row[0].set_ylabel(TITLES[s.data])
    for ax, name, mean, file in zip(row, s.classes, s.means, s.files):
        offer_photo(ax.imshow(mean, interpolation="bicubic"), file)
        ax.set_title(name.replace("_", " "))
show(
    fig,
    """**An easy set and a hard one** (as in the paper's Figure 5). A tile
    is a class's mean image, or one of its photographs if those are shown.
    ETH-80's objects are centred on a plain background, so their means keep
    an outline. Birds in the wild average to a blur.""",
    alt="Ten labelled tiles, for four kinds of object and six birds.",
    photo=True,
)

# %% [markdown]
# We find that ETH-80's topics {ref}`are nearly its classes <topics-table-1>`,
# but that Birds needs many labels. We compare two models, on grey images:
#
# - **STD-LDA** is {ref}`plain LDA <ch-lda>`, on words fixed by k-means.
# - **LDA-VOC** is {ref}`the paper's model <ch-generative>`, which learns
#   its words with the topics.

# %%
# True runs every experiment on your copy of the data, with fewer
# patches, words and seeds. False shows the recorded, full-size runs.
QUICK = False

# %% [markdown]
# ## Two rules
#
# All the images go into one fit. In a labelled image every $z_i$ is
# fixed to the image's class, as in {eq}`generative-labelled`. The other
# images' topics are sampled, and those are the images that we score. So
# the model learns from the very images that it must classify, though
# never from their labels.
#
# (topics-rule-bayes)=
# ### TOPIC-BAYES
#
# Pick a patch of image $m$ at random, and ask for its topic. Given
# $\theta_m$, the answer is $t$ with probability $\theta_{mt}$. We do not
# know $\theta_m$, so we average over its posterior. That is hard to do
# directly, but easy given the topics $\mathbf z$: the posterior is then a
# Dirichlet, whose mean is {eq}`gibbs-estimates`. By the law of total
# expectation,
#
# $$
# \begin{aligned}
# p(t \mid \text{image } m) &= \mathbb E[\theta_{mt} \mid X] \\
# &= \mathbb E_{\mathbf z \mid X}\!\left[
# \frac{n_{mt} + \alpha}{n_m + T\alpha} \right],
# \end{aligned}
# $$ (topics-mean)
#
# where $X$ holds all the descriptors, and $n_m$ counts the image's patches.
# The sampler's last state stands
# in for the average over $\mathbf z$. The paper then *assumes* that
# $p(\text{class } c \mid m) = p(t = c \mid m)$. Under that assumption the
# rule with the fewest errors picks the largest probability, and since
# $\alpha$ and the denominator are the same for every topic,
#
# $$
# \hat c_m = \arg\max_t \; n_{mt}.
# $$ (topics-bayes)
#
# TOPIC-BAYES is a vote among the patches. Its weak point is the
# assumption: a small bird on a large lake is mostly lake.
#
# With no labels, nothing says which topic is which class. We then score
# the best one-to-one naming, which the Hungarian algorithm finds. It
# looks at the answers, so it measures a clustering, not a classifier.
#
# (topics-rule-svm)=
# ### TOPIC-SVM
#
# Equation {eq}`topics-bayes` compares the linear scores $e_c \cdot
# \hat\theta_m$, where $e_c$ is the $c$-th unit vector. TOPIC-SVM learns
# the scores from the labelled images instead. It can find out that one
# topic is common everywhere, and it works for any number of topics.
#
# It has a trap. In the fit, a labelled image's $\hat\theta_m$ is
# $e_c$ up to smoothing, because we fixed its topics. An SVM that is
# trained on those corners learns only their midlines, which is
# TOPIC-BAYES again. So we infer every image's proportions afresh, with
# its label hidden, by {eq}`gibbs-unseen`.
#
# Here are the models and the rules. A label of $-1$ means none, `fit_once` and `cached`
# keep a fit or another result on disk, and `class_shares` adds up a class's topics, if it
# has several. The SVM is that of {ref}`ch-bof`. For comparison we also give
# it the counts of the *words*.


# %%
def kmeans_counts(bags, n_words, seed):
    words = KMeansVocabulary(n_words, random_state=seed)
    return cached((bags, words), lambda: words.fit_transform(bags))


def fit(bags, labels, method, n_words, seed, **options):
    """The model, and each image's label-free topics and counts."""
    if method == "LDA-VOC":
        model = LatentMixtureVocabulary(
            n_words, random_state=seed, **VOCABULARY | options
        )
        model = fit_once(model, bags, labels)
        theta = model.topic_proportions(bags)
        return model, theta, model.transform(bags)
    counts = kmeans_counts(bags, n_words, seed)
    model = GibbsLDA(random_state=seed, **LDA | options)
    model.fit(counts, labels)
    return model, model.transform(counts), counts


def classifier():
    root = FunctionTransformer(np.sqrt)
    svm = SVC(C=10, kernel="linear")
    return make_pipeline(Normalizer("l1"), root, svm)


def classify(bags, y, known, topics_a_class=1, **options):
    """Accuracies (%) on the images whose labels are not `known`."""
    C, rest = len(set(y)), ~known
    labels, T = np.where(known, y, -1), C * topics_a_class
    model, theta, counts = fit(bags, labels, n_topics=T, **options)
    vote = class_shares(model.theta_[rest], C).argmax(axis=1)
    right = {"matched": matched_accuracy(y[rest], vote)}
    if known.any():
        right["bayes"] = np.mean(vote == y[rest])
        for rule, x in ("svm", theta), ("words", counts):
            svm = classifier().fit(x[known], y[known])
            right[rule] = svm.score(x[rest], y[rest])
    accuracies = {rule: 100 * share for rule, share in right.items()}
    log_p = model.log_probability_[-1] / counts.sum()
    return accuracies | {"log_p": log_p}


# %% [markdown]
# ## The experiment
#
# Each fit holds all 820 ETH-80 images or all 600 birds, with 1,000 words,
# 50 sweeps and {ref}`settings chosen in validation <topics-settings>`.
# The seed chooses the random start and the labelled images, equally many
# from each class, and for Birds from among the official training images.
# `describe` gives the images' `DenseSIFT` bags, and `ranks(seed)` numbers
# the images of each class in a random order.


# %%
def score(data, features, n_labels, seed, **options):
    if data == "birds":
        train, test = split_birds()
        bags = describe(train, features) + describe(test, features)
        y = np.r_[train.target, test.target]
        ranks = np.r_[train.ranks(seed), [np.inf] * len(test)]
    else:
        images = load_eth80()
        bags, y = describe(images, features), images.target
        ranks = images.ranks(seed)
    known = ranks < n_labels / len(set(y))
    return classify(bags, y, known, seed=seed, **options)


METHODS = ["LDA-VOC", "STD-LDA"]
SIZES = [24, 34, 48, 68, 96]
FEATURES = {"eth80": {"n_patches": 800, "sizes": SIZES}, "birds": {}}
LABELS = {"eth80": [0, 8, 176], "birds": [0, 66, 198, 300]}
settings = [
    run | {"data": data, "features": FEATURES[data], "n_labels": n}
    for run in records.grid(seed=range(5), method=METHODS, n_words=1000)
    for data in LABELS
    for n in LABELS[data]
]

# %% [markdown]
# (topics-table-1)=
# ### Results (the paper's Table 1)
#
# Each cell gives our mean accuracy and its variance, then the *published*
# pair, and whether ours {ref}`matches <scorecard-rule>` within 3 points.
# The last column is LDA-VOC's gain with the same labelled images, and
# Student's 95% interval over the seeds.


# %% tags=["hide-input"]
def sized(settings):
    small = [
        s | dict(n_words=30, features=s["features"] | {"n_patches": 40})
        for s in settings
        if s["seed"] < 2
    ]
    return small if QUICK else settings


TINY = dict(features={"n_patches": 50}, n_words=30, seed=0)
SHORT = TINY | {"method": "LDA-VOC", "n_sweeps": 10}
CLOSE = {"log_p": 0.03, "bayes": 14}  # tiny runs' accuracies are noisy
runs = records.run(
    "topics_accuracy",
    score,
    sized(settings),
    check=SHORT | {"data": "eth80", "n_labels": 176},
    tolerance=CLOSE | {"bayes": 2, "svm": 2, "words": 1},
)
runs["bayes"] = runs.bayes.fillna(runs.matched)  # with no labels


def cells(data, n, rule):
    row = tables.pick(runs, data=data, n_labels=n)
    for method in METHODS:
        ours = tables.pick(row, method=method)[rule]
        key = f"lj/topics/{data}/{n}/{rule}/{method.lower()}/"
        try:
            mean, var = (
                published(key + k) for k in ("mean", "variance")
            )
            theirs = f"*{mean:.1f} ({var:.2f})*<br>{match(ours, mean)}"
        except KeyError:
            theirs = "–"
        yield f"{ours.mean():.1f} ({ours.var():.2f})<br>{theirs}"
    gain = tables.gain(row, "method", *METHODS, rule)
    yield f"{page.interval(*gain)}<br>{judge(*gain)}"


RULES = {"bayes": "TOPIC-BAYES", "svm": "TOPIC-SVM"}
TABLE = {
    (data, n, rule): list(cells(data, n, rule))
    for data in LABELS
    for n in LABELS[data]
    for rule in (RULES if n else ["bayes"])
}
for rule, name in RULES.items():
    tables.listed(
        ["data", "labels", *METHODS, "LDA-VOC is better"],
        [
            (TITLES[d], n, *v)
            for (d, n, r), v in TABLE.items()
            if r == rule
        ],
        caption=f"Accuracy (%) of {name} on the unlabelled images.",
    )

# %% [markdown]
# With 0 labels, ours is the accuracy of the best naming. The paper prints a
# dash where it could not name the topics in some run. Our variances include
# the choice of the labelled images. The paper's runs differ in their start,
# and it does not say whether the labelled images change.
#
# ## Verdict
#
# **The claim that LDA-VOC beats STD-LDA {ref}`holds <scorecard-rule>`** on
# Birds, and on ETH-80 with 176 labels. With 0 or 8 it is **inconclusive**:
# five runs cannot tell.
#
# **LDA-VOC's accuracy {ref}`matches <scorecard-rule>` the paper's only on
# ETH-80 with 176 labels.** On Birds it is far **higher**, which
# {ref}`quantising the descriptors <gap-birds>` can account for. On ETH-80
# with 0 or 8 labels it is **lower**, and varies far more than the published
# runs. We {ref}`look for the cause <topics-few-labels>` below.
#
# (topics-rules-agree)=
# The paper also says that the two rules do equally well.


# %% tags=["hide-input"]
def verdicts(data, *labels):
    """The last words of the cells of LDA-VOC and of its gain."""
    keys = [k for k in TABLE if k[0] == data and k[1] in labels]
    return {c.split(">")[-1] for k in keys for c in TABLE[k][::2]}


claim(
    "Table 1 gives the verdicts above",
    verdicts("birds", 66, 198, 300) == {"higher", "holds"},
    verdicts("eth80", 176) == {"matches", "holds"},
    verdicts("eth80", 0, 8) == {"lower", "inconclusive"},
)
means = runs.groupby(["data", "n_labels", "method"])[[*RULES]].mean()
apart = (means.svm - means.bayes).abs().max()
verdict = "holds" if apart < 3 else "fails"
say(f"""**That claim {{ref}}`{verdict} <scorecard-rule>`**, by our test of
3 points: their means are at most {apart:.1f} apart.""")

# %% [markdown]
# (topics-live)=
# ## One run, live
#
# STD-LDA needs only the counts of the words, and those of seed 0 on
# ETH-80 come with the book. So this section needs no download. Change the
# four settings below, and run its last two cells again.


# %% tags=["hide-input"]
def tally(data, features, n_labels, n_words, seed):
    images = load_eth80()
    counts = kmeans_counts(describe(images, features), n_words, seed)
    ranks = images.ranks(seed)
    known = {str(n): ranks < n / 4 for n in n_labels}
    return {
        "counts": counts,  # (images, words)
        "total": counts.sum(),
        "classes": images.target_names,
        "target": images.target,
        "objects": [path.parent.name for path in images.paths],
        "ranks": ranks,
        "labelled": {n: np.flatnonzero(k) for n, k in known.items()},
        "tested": {n: np.flatnonzero(~k) for n, k in known.items()},
    }


ETH = dict(data="eth80", features=FEATURES["eth80"], n_words=1000)
[eth] = records.run(
    "topics_counts",
    tally,
    sized([ETH | {"n_labels": LABELS["eth80"], "seed": 0}]),
    check=TINY | {"data": "eth80", "n_labels": [8], "n_words": 5},
    tolerance={"total": 0, "ranks": 0, "target": 0, "counts": 2},
).itertuples()

# %%
n_labels = 8  # a quarter from each class; Table 1 has 0, 8 and 176
alpha = 0.5
n_sweeps = 50
seed = 0  # of the chain only: the words and labelled images stay

y, known = np.array(eth.target), np.array(eth.ranks) < n_labels / 4
lda = GibbsLDA(4, random_state=seed, **LDA)
lda.set_params(alpha=alpha, n_sweeps=n_sweeps)
lda.fit(np.array(eth.counts), np.where(known, y, -1))
vote = lda.theta_.argmax(axis=1)  # TOPIC-BAYES
confusion = confusion_matrix(y[~known], vote[~known])
if not known.any():  # the best naming of the topics
    confusion = confusion[:, linear_sum_assignment(-confusion)[1]]
accuracy = 100 * confusion.trace() / confusion.sum()

# %% tags=["hide-input"]
fig, (left, right) = subplots(1, 2, figsize=(7, 3), width_ratios=[2, 1])
left.stackplot(range(len(y)), lda.theta_.T, step="mid", lw=0)
left.set_xticks((np.arange(4) + 0.5) * len(y) / 4, eth.classes)
left.set(xlabel="image", ylabel=r"proportion $\hat\theta_{mt}$")
plots.draw_confusion(right, confusion, eth.classes)
show(
    fig,
    """**Topics that are nearly classes.** Left, each image is a column,
    and each topic a colour. Right, the votes of the unlabelled images.""",
    alt="Four blocks, each mostly of one colour, and a confusion table.",
)
same = tables.pick(runs, data="eth80", method="STD-LDA", seed=0)
recorded = dict(zip(same.n_labels, same.bayes))
beside = ", ".join(f"{a:.1f}% with {n}" for n, a in recorded.items())
page.live(f"""This fit scores {accuracy:.1f}% with {known.sum()} labels.
Table 1's runs on the same counts scored {beside}.""")
gap = abs(accuracy - recorded.get(n_labels, np.inf))
claim("this fit is within 2 points of its run in Table 1", gap < 2)

# %% [markdown]
# (topics-few-labels)=
# ## Why do few labels fall short?
#
# On ETH-80, {ref}`a search <topics-settings>` found no better features or $\alpha$.
# Two suspects remain: unlucky labelled images, and a chain that has not
# found the best mode. On 44 random images of each class, we cross five
# draws of the 8 labelled images with three random starts of LDA-VOC, and
# let one start run six times longer.


# %%
def validate(data, features, seed, draw=None, **options):
    """`draw`, or else `seed`, chooses the labelled images."""
    if data == "birds":
        images, n_labels = split_birds()[0], 20
    else:
        images, n_labels = load_eth80(), 2
        images = images.subset(images.ranks(100) < 44)
    bags = describe(images, features)
    known = images.ranks(seed if draw is None else draw) < n_labels
    return classify(bags, images.target, known, seed=seed, **options)


fixed = ETH | dict(method="LDA-VOC", n_words=200, draw=range(5))
settings = records.grid(**fixed, n_sweeps=50, seed=range(3))
settings += records.grid(**fixed, n_sweeps=300, seed=0)

# %% tags=["hide-input"]
restarts = records.run(
    "topics_restarts",
    validate,
    sized(settings),
    check=SHORT | {"data": "eth80", "draw": 1},
    tolerance=CLOSE,
).rename(columns={"seed": "start", "n_sweeps": "sweeps"})
restarts["labels"] = "draw " + restarts.draw.astype(str)
by = restarts.pivot(index=["sweeps", "start"], columns="draw").bayes
short, long = (part.to_numpy() for _, part in by.groupby("sweeps"))
by_draw, by_start = (np.ptp(short.mean(axis=k)) for k in (0, 1))
moved = np.abs(long - short[0]).max()
caption = f"""TOPIC-BAYES accuracy (%) in validation, with 200 words. The
starts' means span {by_start:.0f} points and the draws' {by_draw:.0f}. The
longer runs move by at most {moved:.1f}."""
rows = ["start", "sweeps"]
tables.pivot(restarts, rows, "labels", "bayes", caption=caption)
claim(
    "only more sweeps matter little", moved < 3 < min(by_start, by_draw)
)

# %% [markdown]
# So both matter, and the chain is stuck rather than slow: moving one patch
# at a time cannot carry a whole object to another topic. {ref}`ch-convergence`
# shows these local modes, and tries a better start. Our images also show
# five objects a class and the paper's ten or more, so we
# {ref}`try ten <gap-eth>`.
#
# (topics-no-labels)=
# ## What the topics find without labels

# %% tags=["hide-input"]
alone = tables.pick(runs, data="birds", n_labels=0, method="LDA-VOC")
claim("the topics of Birds are not its classes", alone.bayes.max() < 60)
say(f"""The topics of Birds are not its classes. The paper calls them
unrelated, which goes too far for ours: they score
{alone.bayes.mean():.0f}%, and chance about a fifth. To see what a topic
stands for, we take the first such run on each data set. We look at who
uses it, at its commonest words, and at its patches' size and contrast.""")


# %%
def look(data, features, n_words, seed):
    images = load_birds() if data == "birds" else load_eth80()
    bags, y = describe(images, features), images.target
    model = LatentMixtureVocabulary(
        n_words, n_topics=len(set(y)), random_state=seed, **VOCABULARY
    ).fit(bags)
    sift, n_wt = DenseSIFT(**SIFT | features), model.word_counts_
    paths, words = images.paths[::3], model.assign(bags[::3])
    patches = []  # a sample of patches: word, relative size, contrast
    for path, w in zip(paths, words):
        image = read_image(path)
        frames, scale = sift.frames(image.shape), 200 / image.size**0.5
        patches += [
            (k, frame[2] * scale, crop(image, frame, 20).std())
            for k, frame in zip(w[::13], frames[::13])
        ]
    w, size, contrast = np.transpose(patches)
    share = model.phi_.T[w.astype(int)] * n_wt.sum(axis=0)
    share /= share.sum(axis=1, keepdims=True)  # p(topic | word)
    commonest = np.argsort(-n_wt.T, axis=1)[:, :6]
    return {
        "classes": images.target_names,
        "theta": [model.theta_[y == c].mean(axis=0) for c in set(y)],
        "size": size @ share / share.sum(axis=0),
        "contrast": contrast @ share / share.sum(axis=0),
        "patches": mean_patches(paths, sift, words, commonest),
        "log_p": model.log_probability_[-1] / n_wt.sum(),
    }


# %% tags=["hide-input"]
found = records.run(
    "topics_unsupervised",
    look,
    sized(
        [
            ETH | dict(data=d, features=f, seed=0)
            for d, f in FEATURES.items()
        ]
    ),
    check=TINY | {"data": "eth80", "n_words": 10},
    tolerance={"log_p": 0.03, "contrast": 0.005, "theta": 0.05},
)
fig, axes = subplots(2, 2, figsize=(7, 5.6), height_ratios=[4, 6])
for (left, right), run in zip(axes, found.itertuples()):
    names = [name.replace("_", " ") for name in run.classes]
    topics = [f"topic {t}" for t in range(len(names))]
    plots.draw_confusion(left, 100 * np.array(run.theta), names)
    left.set(xlabel="", xticklabels=topics, title=TITLES[run.data])
    plot.patches(run.patches, topics, ax=right)
show(
    fig,
    """**What unsupervised topics stand for.** Left: the share (%) of each
    class's patches that each topic takes. Right: the mean patch of each
    topic's six commonest words.""",
    alt="Two tables of shares, each beside rows of blurred patches.",
)
apple, car, cow, cup = np.max(found.theta[0], axis=1)
_, mandarin, _, puffin, toucan, wood_duck = np.argsort(found.theta[1])
ducks = mandarin[-2:]
claim(
    "the topics divide the classes as the next paragraph says",
    min(apple, cup) > 0.9 and max(car, cow) < 0.7,
    puffin[-1] == toucan[-1] and set(ducks) == set(wood_duck[-2:]),
    np.ptp(np.take(found.contrast[1], ducks)) > 0.04,
    np.ptp(found["size"][1]) < 5,
)

# %% [markdown]
# On ETH-80, apples and cups get a topic each. Cars and cows share the
# other two, which divide them by something other than their class. On
# Birds, only the owl has a topic to itself. Puffins and toucans, both
# black with a pale bib, fall into one. The two ducks share two topics,
# whose patches differ in contrast and not in size. The fainter one holds
# level stripes, as water does. A topic is a set of words that occur
# together, and nothing tells it that we care about the species.
#
# (topics-more)=
# ## More topics than classes
#
# The paper reports, without a figure, that as the topics grow in number
# the classifier moves from the accuracy of topics to that of words. We
# give each bird $k$ topics, so that a label confines an image to those
# $k$. To save time these runs use fewer words and patches.

# %% tags=["hide-input"]
settings = records.grid(
    data="birds",
    features={"n_patches": 500},
    n_labels=300,
    method="LDA-VOC",
    n_words=500,
    topics_a_class=[1, 4, 16, 64],
    seed=range(3),
)
sweep = records.run(
    "topics_number",
    score,
    sized(settings),
    check=SHORT | dict(data="birds", n_labels=198, topics_a_class=2),
    tolerance=CLOSE,
).eval("gap = words - svm")
CURVES = RULES | {"words": "SVM on the words"}
curves = sweep.rename(columns=CURVES).melt(
    "topics_a_class", CURVES.values()
)
fig, ax = subplots(figsize=(6, 3.2))
plots.draw_curves(ax, curves, "topics_a_class", "variable", "value")
k = sweep.topics_a_class.unique()
ax.set(xscale="log", xlabel="topics a class", ylabel="accuracy (%)")
ax.set_xticks(k, k)
fig.legend(loc="outside right center")
show(
    fig,
    """**With more topics, TOPIC-SVM approaches the words.** If each topic
    were a single word, the two would be the same classifier. Bars are
    standard deviations over the chain's seed, on one split.""",
    alt="""Three curves against the number of topics. TOPIC-SVM rises
    towards the flat curve of the words, and TOPIC-BAYES falls.""",
)
closing = tables.gain(sweep, "topics_a_class", k[0], k[-1], "gap")
say(f"""The gap closes by {page.interval(*closing)} points, so the claim's
verdict is **{{ref}}`{judge(*closing)} <scorecard-rule>`**.""")

# %% [markdown]
# (topics-settings)=
# ## How the settings were chosen
#
# Birds keeps the features that {ref}`ch-words` chooses on training
# images. ETH-80's objects fill the frame, so it gets a search of its own,
# and $\alpha$ now plays a part. `validate`, above, uses the Birds training
# images, with 20 of each class's 50 labelled, and 176 images of ETH-80.
# ETH-80 has no split, so those are also among the ones scored in Table 1.

# %% tags=["hide-input"]
START = {
    "eth80": {"n_patches": 800, "sizes": [48, 68, 96, 136]},
    "birds": {"n_patches": 500},
}
changes = [
    {"sizes": [17, 24, 34, 48, 68]},
    {"sizes": SIZES},
    {"sizes": SIZES, "resolution": 24},
    {"sizes": [68, 96, 136]},
    {"sizes": [96, 136, 180]},
    {"contrast": 0.05},
    {"resolution": 4},
    {"resolution": 24},
    {"root": False},
]
tried = [("eth80", change, 0.5) for change in changes]
tried += [(data, {}, a) for data in START for a in (0.5, 0.05, 50)]
settings = [
    run | dict(data=data, features=START[data] | change, alpha=a)
    for data, change, a in tried
    for run in records.grid(method=METHODS, seed=range(3), n_words=200)
]
search = records.run(
    "topics_search",
    validate,
    sized(settings),
    check=TINY | dict(data="birds", method="STD-LDA", alpha=0.05),
    tolerance=CLOSE,
)
scores = search.bayes.to_numpy().reshape(len(tried), len(METHODS), -1)
tables.listed(
    ["data", "change", r"$\alpha$", *METHODS],
    [
        (TITLES[d], f"`{change}`" if change else "none", str(a), *row)
        for (d, change, a), row in zip(tried, scores)
    ],
    caption="""TOPIC-BAYES accuracy (%) in validation, with 200 words: mean
    ± deviation over three seeds, each with its own labelled images.""",
)
both, baseline = scores.mean(axis=(1, 2)), scores[:, -1].mean(axis=1)
claim(
    "the settings of Table 1 are as good as any that were tried",
    tried[both.argmax()][1] == {"sizes": SIZES},
    baseline[both.argmax()] > baseline.max() - 1,
    both[-3:].max() < both[-3] + 1.5,
)

# %% [markdown]
# The sizes that suit Birds, 24 to 96, turn out best for ETH-80 too, and
# within a point of the best for the baseline alone. No other $\alpha$ gains
# more than the noise, so we keep 0.5.
#
# ## Summary
#
# - A label fixes an image's topics, and the others are classified by a vote
#   of their patches. An SVM on the proportions adds little.
# - Without labels, topics follow whatever fills the image, object or not.
# - With enough labels, learnt words give better topics than k-means words.
# - With few labels the result depends on the start, so run several chains.
#
# ## Further reading
#
# - {cite:t}`sivic2005` find object categories as topics, with no labels.
# - {cite:t}`nigam2000` fit labelled and unlabelled texts together, and show
#   when that hurts.
# - {cite:t}`bishop2006`, section 1.5, derives the rule with the fewest errors.
#
# ## Exercises
#
# ```{exercise} Matching flatters (easy)
# :label: topics-matching
# Give each of 600 birds one of six topics at random. What accuracy does
# the best naming of the topics reach? And with only 12 birds?
# ```
#
# ```{solution-start} topics-matching
# :class: dropdown
# ```
# Any one naming scores 1/6 on average, but we take the best of $6! = 720$.
# That is worth a few points with 600 images, and more than doubles the
# score with 12.

# %%
rng = np.random.default_rng(0)


def by_chance(n):
    guesses = rng.integers(6, size=(200, n))
    classes = np.arange(n) % 6
    return np.mean([matched_accuracy(classes, g) for g in guesses])


print(f"600 birds: {by_chance(600):.0%}, 12 birds: {by_chance(12):.0%}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} The trap (medium)
# :label: topics-trap
# Train a linear SVM on proportions that lie at the corners $e_c$, equally
# many at each. Show that it agrees with {eq}`topics-bayes` on any image.
# ```
#
# ```{solution-start} topics-trap
# :class: dropdown
# ```
# The widest margin between $e_c$ and $e_d$ is their bisector,
# $\theta_c = \theta_d$. So $c$ wins that pair exactly when $\theta_c >
# \theta_d$, and only the largest proportion wins all its pairs. Square
# roots keep the order.

# %%
svm = classifier().fit(np.eye(4), range(4))
mixed = rng.dirichlet(np.ones(4), 500)
agree = np.mean(svm.predict(mixed) == mixed.argmax(axis=1))
print(f"the rules agree on {agree:.0%} of the images")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Mostly lake (hard)
# :label: topics-lake
# Two birds have a word each, and so do two backgrounds. An image is one
# fifth bird, and either bird occurs on either background. Without labels,
# what will two topics stand for? Argue from the likelihood, then try it.
# ```
#
# ```{solution-start} topics-lake
# :class: dropdown
# ```
# Two topics can describe one of the two choices. A patch about the other
# choice then costs $\log 2$ more than it would if that choice were known.
# Describing the backgrounds leaves a fifth of the patches to pay, and
# describing the birds leaves four fifths. So the topics become the
# backgrounds, and say nothing about the bird.

# %%
bird, ground = np.arange(80) % 2, np.arange(80) // 40
counts = np.c_[20 * np.eye(2)[bird], 80 * np.eye(2)[ground]].astype(int)
lda = GibbsLDA(n_topics=2, random_state=0, **LDA).fit(counts)
vote = lda.theta_.argmax(axis=1)
a, b = (matched_accuracy(truth, vote) for truth in (ground, bird))
page.live(f"The topics name {a:.0%} of backgrounds, {b:.0%} of birds.")
claim("the topics tell only the background", a > 0.95, b < 0.6)

# %% [markdown]
# ```{solution-end}
# ```
