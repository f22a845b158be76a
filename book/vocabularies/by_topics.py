# %% [markdown]
# (ch-topics)=
# # Classifying by topics
#
# {.how-to-run}
# To run this notebook on its own, get {download}`the library </dist/lmvlib-0.1.0-py3-none-any.whl>`
# and `pip install "lmvlib-0.1.0-py3-none-any.whl[notebook]"`.
#
# If there are as many topics as classes, will each topic become a class?
# Then images could be sorted with few labels, or none. {cite:t}`larlus2009`
# try this in their section 5.3.1 and Table 1, with two models:
#
# | name | words | topics |
# |---|---|---|
# | STD-LDA | fixed beforehand by k-means | {ref}`plain LDA <ch-lda>` |
# | LDA-VOC | learnt with the topics | {ref}`the paper's model <ch-generative>` |
#
# They use an easy data set and a hard one. ETH-80 {cite:p}`leibe2003`
# shows single objects against a plain background, and Birds
# {cite:p}`lazebnik2005` shows animals in the wild.

# %% tags=["hide-input"]
import numpy as np
from numpy.testing import assert_allclose

from lmvlib import (
    DenseSIFT,
    GibbsLDA,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    read_image,
)
from lmvlib.datasets import (
    load_birds,
    load_butterflies,
    load_eth80,
    make_tiles,
    split_birds,
    split_voc2005,
)
from lmvlib.models.labels import class_shares
from lmvlib.study import records
from lmvlib.study.metrics import (
    matched_accuracy,
    paired_interval,
    verdict,
)
from lmvlib.study.objects import (
    USES,
    classifier,
    crop,
    describe,
    mean_patches,
)
from lmvlib.study.page import (
    interval,
    published,
    say,
    show,
    spread,
    subplots,
    table,
)
from lmvlib.study.plots import (
    draw_confusion,
    draw_image,
    draw_patch_rows,
)
from lmvlib.study.storage import cached

# %%
# True runs Table 1 on your copy of the data, with fewer patches, words
# and seeds. False shows the recorded, full-size runs.
QUICK = False

# %% tags=["hide-input"]
try:
    sets = load_eth80(), load_birds(), load_butterflies()
    samples = [
        (read_image(s.subset(s.target == c).paths[k]), name)
        for s in (*sets, split_voc2005()[0])
        for c, name in enumerate(s.target_names)
        for k in (5, -5)
    ]
    caption = """**The paper's data sets (Figure 5)**, two images a class,
    in grey as the models see them: ETH-80, Birds, Butterflies and PASCAL.
    Only ETH-80 has no clutter. The last two sets serve
    {ref}`the next chapters <ch-words>`."""
except FileNotFoundError:
    names = ["brick", "gravel", "chelsea"]
    tiles, y = make_tiles(names, 2, 160)
    samples = [(tile, names[c]) for tile, c in zip(tiles, y)]
    caption = """**Stand-ins for the paper's Figure 5**, whose photographs
    may not be redistributed: two tiles from each of three bundled
    photographs. A book built with {ref}`the data <ref-data>` shows two
    images of every class here."""
rows = len(samples) // 6
fig, axes = subplots(rows, 6, figsize=(7, 0.3 + 1.2 * rows))
for ax, (image, name) in zip(axes.flat, samples):
    draw_image(ax, image)
    ax.set_title(name.replace("_", " "), size=8.5)
show(fig, caption, alt="A grid of labelled grey images.", photo=True)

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
# p(t \mid \text{image } m) = \mathbb E[\theta_{mt} \mid X]
# = \mathbb E_{\mathbf z \mid X}\!\left[
# \frac{n_{mt} + \alpha}{n_m + T\alpha} \right],
# $$ (topics-mean)
#
# where $n_m$ counts the image's patches. The sampler's last state stands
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
# Here are the two models. A label of $-1$ means none, and `cached` keeps
# a result on disk for the next run.


# %%
def fit(bags, labels, method, n_words, seed, **options):
    """The model, and each image's label-free topics and counts."""
    if method == "LDA-VOC":
        model = LatentMixtureVocabulary(
            n_words, init="kmeans", random_state=seed, **options
        ).fit(bags, labels)
        theta = model.topic_proportions(bags)
        return model, theta, model.transform(bags)
    words = KMeansVocabulary(n_words, random_state=seed)
    counts = cached(  # k-means is the same for any labels
        (bags, words), lambda: words.fit_transform(bags), ["kmeans"]
    )
    model = GibbsLDA(random_state=seed, **options).fit(counts, labels)
    return model, model.transform(counts), counts


# %% [markdown]
# And here are the two rules. `class_shares` adds up a class's topics,
# if it has several. `classifier` is a linear SVM on square roots of
# frequencies, as in {ref}`ch-bof`. For comparison we also give it the
# counts of the *words*.


# %%
def classify(bags, y, known, topics_a_class=1, **options):
    """Accuracies (%) on the images whose labels are not `known`."""
    C, rest = len(set(y)), ~known
    model, theta, counts = fit(
        bags,
        np.where(known, y, -1),
        n_topics=C * topics_a_class,
        **options,
    )
    vote = class_shares(model.theta_[rest], C).argmax(axis=1)
    right = {"matched": matched_accuracy(y[rest], vote)}
    if known.any():
        right["bayes"] = np.mean(vote == y[rest])
        for rule, x in ("svm", theta), ("words", counts):
            svm = classifier().fit(x[known], y[known])
            right[rule] = svm.score(x[rest], y[rest])
    return {rule: 100 * share for rule, share in right.items()}


# %% [markdown]
# ## A small run
#
# Textures are the ideal case, since every patch of a tile shows the
# class. Two labelled tiles of each are enough. We recover the counts
# $n_{mt}$ from $\hat\theta$, and let them vote by {eq}`topics-bayes`.

# %%
tiles, y = make_tiles(["brick", "gravel", "moon"], 12)
bags = DenseSIFT(200).transform(tiles)
known = np.arange(len(y)) % 12 < 2
labels = np.where(known, y, -1)
model, theta, _ = fit(bags, labels, "LDA-VOC", 30, 0, n_topics=3)

n_mt = model.theta_ * (np.c_[list(map(len, bags))] + 3 * 0.5) - 0.5
assert_allclose(n_mt.sum(axis=0), model.word_counts_.sum(axis=0))
assert np.mean(n_mt.argmax(axis=1) == y) > 0.9

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(7, 2.6))
for t, below in enumerate(model.theta_.cumsum(axis=1).T):
    share = model.theta_[:, t]
    ax.bar(range(36), share, bottom=below - share, label=f"topic {t}")
ax.plot(np.flatnonzero(known), [1.06] * 6, "kv", label="labelled")
ax.set_xticks([5.5, 17.5, 29.5], ["brick", "gravel", "moon"])
ax.set(xlabel="tile", ylabel=r"proportion $\hat\theta_{mt}$")
fig.legend(loc="outside right center")
show(
    fig,
    """**Topics that are classes.** Each bar is a tile. The labelled tiles
    are pure by decree, and the others follow them because they use the
    same words.""",
    alt="Stacked bars in three groups, each mostly of one colour.",
)

# %% [markdown]
# (topics-settings)=
# ## Settings
#
# Birds keeps the features that {ref}`ch-words` chooses on training
# images. ETH-80's objects fill the frame, so it gets a search of its own,
# and $\alpha$ now plays a part. We validate on the Birds training images,
# with 20 of each class's 50 labelled, and on 44 random images of each
# ETH-80 class, with 2 labelled. ETH-80 has no split, so those 176 images
# are also among the ones scored later.
#
# Below, `describe` gives the images' `DenseSIFT` bags, and `ranks(seed)`
# numbers the images of each class in a random order.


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


# %% tags=["hide-input"]
METHODS = PAPER, BASELINE = "LDA-VOC", "STD-LDA"
USED = (*USES, "lda")
ETH = {"n_patches": 800, "sizes": [48, 68, 96, 136]}
MIDDLE = {"sizes": [24, 34, 48, 68, 96]}
tried = [
    ("eth80", ETH, 0.5),
    ("eth80", ETH | {"sizes": [17, 24, 34, 48, 68]}, 0.5),
    ("eth80", ETH | MIDDLE, 0.5),
    ("eth80", ETH | MIDDLE | {"resolution": 24}, 0.5),
    ("eth80", ETH | {"sizes": [68, 96, 136]}, 0.5),
    ("eth80", ETH | {"sizes": [96, 136, 180]}, 0.5),
    ("eth80", ETH | {"contrast": 0.05}, 0.5),
    ("eth80", ETH | {"resolution": 4}, 0.5),
    ("eth80", ETH | {"resolution": 24}, 0.5),
    ("eth80", ETH | {"root": False}, 0.5),
    *[("eth80", ETH, alpha) for alpha in (0.05, 50)],
    *[("birds", {"n_patches": 500}, a) for a in (0.5, 0.05, 50)],
]
search = records.run(
    "topics_search",
    validate,
    [
        dict(data=data, features=features, alpha=alpha) | run
        for data, features, alpha in tried
        for run in records.grid(
            method=list(METHODS), seed=range(3), n_words=200
        )
    ],
    check=dict(data="birds", features={"n_patches": 50}, alpha=0.05)
    | dict(method=BASELINE, n_words=30, seed=0),
    tolerance={"bayes": 5},
    uses=USED,
)
scores = search.bayes.to_numpy().reshape(len(tried), 2, 3)
base = {"eth80": ETH, "birds": {"n_patches": 500}}
TITLES = {"eth80": "ETH-80", "birds": "Birds"}
table(
    {
        "data": TITLES[data],
        "change": ", ".join(
            f"`{k}={v}`"
            for k, v in (features | {"alpha": alpha}).items()
            if v != (base[data] | {"alpha": 0.5}).get(k)
        )
        or "none",
    }
    | dict(zip(METHODS, map(spread, row)))
    for (data, features, alpha), row in zip(tried, scores)
)
FEATURES = {"eth80": ETH | MIDDLE, "birds": {}}
means = scores.mean(axis=2)
chosen = means[:-3].sum(axis=1).argmax()
assert tried[chosen][1] == FEATURES["eth80"]
assert means[chosen, 1] > means[:, 1].max() - 1
assert means[-3:].mean(axis=1).max() < means[-3].mean() + 1.5
say(f"""**TOPIC-BAYES accuracy (%) in validation**, with 200 words and
three seeds. ETH-80 starts from sizes {ETH["sizes"][0]} to
{ETH["sizes"][-1]}, and both start from $\\alpha = 0.5$. The sizes that
suit Birds, {MIDDLE["sizes"][0]} to {MIDDLE["sizes"][-1]}, turn out best
for ETH-80 too, and within a point of the best for the baseline alone. We
return to the large spreads below. No other $\\alpha$ gains more than the
noise, so we keep 0.5.""")

# %% [markdown]
# (topics-table-1)=
# ## The experiment (Table 1)
#
# Each fit holds all 820 ETH-80 images or all 600 birds, with 1,000 words
# and 50 sweeps. The seed chooses the labelled images, equally many from
# each class, and for Birds from among the official training images.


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


# %% tags=["hide-input"]
ROWS = [("eth80", n) for n in (0, 8, 176)]
ROWS += [("birds", n) for n in (0, 66, 198, 300)]
runs = records.run(
    "topics_accuracy",
    score,
    [
        run
        | {"data": data, "n_labels": n}
        | {
            "features": FEATURES[data]
            | ({"n_patches": 300} if QUICK else {})
        }
        for run in records.grid(
            seed=range(3 if QUICK else 5),
            method=list(METHODS),
            n_words=100 if QUICK else 1000,
        )
        for data, n in ROWS
    ],
    uses=USED,
    check={
        "data": "eth80",
        "features": FEATURES["eth80"] | {"n_patches": 100},
        "n_labels": 176,
        "method": PAPER,
        "n_words": 100,
        "seed": 0,
    },
    tolerance={"bayes": 5, "words": 2},
)


def ours(data, n, rule, method):
    """The runs' accuracies, in the order of their seeds."""
    rows = (runs.data == data) & (runs.n_labels == n)
    column = runs[rule if n else "matched"]
    return column[rows & (runs.method == method)].to_numpy()


def theirs(data, n, rule, method, what="mean"):
    """The published value, or NaN where Table 1 has a dash."""
    key = f"lj/topics/{data}/{n}/{rule}/{method.lower()}/{what}"
    try:
        return np.nan if QUICK else published(key)
    except KeyError:
        return np.nan


fig, axes = subplots(1, 2, figsize=(7, 3.4))
for ax, (data, title) in zip(axes, TITLES.items()):
    ns = [n for d, n in ROWS if d == data]
    for k, method in enumerate(METHODS):
        x, style = np.arange(len(ns)), {"color": f"C{1 - k}"}
        values = np.array([ours(data, n, "bayes", method) for n in ns])
        ax.plot(x + 0.1 * k - 0.05, values, "so"[k], ms=3, **style)
        ax.plot(x, values.mean(axis=1), label=method, **style)
        values = [theirs(data, n, "bayes", method) for n in ns]
        label = f"{method}, published"
        ax.plot(x, values, "so"[k] + ":", mfc="w", label=label, **style)
    ax.set(xlabel="labelled images", title=title)
    ax.set_xticks(x, ns)
axes[0].set(ylabel="TOPIC-BAYES accuracy (%)")
handles = axes[0].get_legend_handles_labels()
fig.legend(*handles, loc="outside lower center", ncols=2)
show(
    fig,
    """**Labels help, and so do learnt words.** Small marks are single
    runs, and solid lines their means. With few labels the runs on ETH-80
    lie far apart. The two panels have different scales.""",
    alt="""Accuracy against the number of labelled images, rising on both
    data sets, with LDA-VOC above STD-LDA.""",
)

# %% [markdown]
# Each cell below holds our mean and variance over the runs, then the
# *published* pair, then the verdict: *reproduced* within 3 points of the
# published mean, *exceeded* above that, and *not reproduced* below. The
# paper prints a dash where it could not name the topics in some run. With
# 0 labels, ours is the accuracy of the best naming.

# %% tags=["hide-input"]
RULES = {"bayes": "TOPIC-BAYES", "svm": "TOPIC-SVM"}
CELLS = [(d, n, r) for r in RULES for d, n in ROWS if n or r == "bayes"]


def cell(*key):
    a, mean = ours(*key), theirs(*key)
    text = f"{a.mean():.1f} ({a.var(ddof=1):.2f})<br>"
    if np.isnan(mean):
        return text + "–"
    variance = theirs(*key, "variance")
    return f"{text}*{mean:.1f} ({variance:.2f})*<br>{verdict(a, mean)}"


def gain(*key):
    return paired_interval(ours(*key, PAPER), ours(*key, BASELINE))


def gain_cell(*key):
    text = interval(*gain(*key)) + "<br>"
    claimed = theirs(*key, PAPER) - theirs(*key, BASELINE)
    return text + ("–" if np.isnan(claimed) else f"*{claimed:+.1f}*")


for rule, name in RULES.items():
    table(
        {name: TITLES[data], "labels": n}
        | {m: cell(data, n, rule, m) for m in METHODS}
        | {"gain": gain_cell(data, n, rule)}
        for data, n, r in CELLS
        if r == rule
    )
say("""**Accuracy (%) on the unlabelled images, with its variance in
brackets.** The gain is LDA-VOC's over STD-LDA with the same labelled
images, with Student's 95% interval. Our variances include the choice of
those images. The paper's runs differ in their random start, and it does
not say whether the labelled images change.""")

# %% [markdown]
# (topics-few-labels)=
# ### Why do few labels fall short on ETH-80?
#
# The search found no better features or $\alpha$. Two suspects remain:
# an unlucky pair of labelled images, and a chain that has not found the
# best mode. On the validation images we cross five draws of the labelled
# images with three random starts, and let one start run six times longer.

# %% tags=["hide-input"]
fixed = dict(data="eth80", features=FEATURES["eth80"], draw=range(5))
fixed |= dict(method=PAPER, n_words=200)
restarts = records.run(
    "topics_restarts",
    validate,
    records.grid(**fixed, n_sweeps=50, seed=range(3))
    + records.grid(**fixed, n_sweeps=300, seed=0),
    check=dict(data="eth80", features={"n_patches": 50}, draw=1)
    | dict(method=PAPER, n_words=30, n_sweeps=10, seed=0),
    tolerance={"bayes": 5},
    uses=USED,
)
short = restarts.bayes[:15].to_numpy().reshape(5, 3)
long = restarts.bayes[15:].to_numpy()
table(
    {"labelled images": f"draw {draw}"}
    | {f"start {s}": f"{a:.1f}" for s, a in enumerate(short[draw])}
    | {"start 0, 300 sweeps": f"{long[draw]:.1f}"}
    for draw in range(5)
)
by_start, by_draw = (np.ptp(short.mean(axis=k)) for k in (0, 1))
assert by_start > by_draw and np.abs(long - short[:, 0]).max() < 3
say(f"""**TOPIC-BAYES accuracy (%) in validation**, with 8 labelled images
and 200 words. The starts' means span {by_start:.0f} points and the
draws' {by_draw:.0f}, so both matter. With the same labels, a change of
start alone moves the result by up to {np.ptp(short, axis=1).max():.0f}.
Six times as many sweeps move it by at most
{np.abs(long - short[:, 0]).max():.1f}. So the chain seems stuck rather
than slow. A likely reason is that words and topics have shaped each other,
and moving one patch at a time cannot carry a whole object to another
topic.""")

# %% [markdown]
# (topics-no-labels)=
# ## What the topics find without labels
#
# To see what a topic stands for, we take the first unsupervised run on
# each data set, and look at who uses each topic and at its words.


# %% tags=["hide-input"]
def look(data, features, n_words, seed):
    images = load_birds() if data == "birds" else load_eth80()
    bags, y = describe(images, features), images.target
    model = LatentMixtureVocabulary(
        n_words, n_topics=len(set(y)), random_state=seed
    ).fit(bags)
    sift, n_wt = DenseSIFT(**features), model.word_counts_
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
    }


found = records.run(
    "topics_unsupervised",
    look,
    [
        dict(data=data, features=features, n_words=1000, seed=0)
        for data, features in FEATURES.items()
    ],
    check=dict(data="eth80", n_words=20, seed=0)
    | {"features": FEATURES["eth80"] | {"n_patches": 100}},
    tolerance={"contrast": 0.05},
    uses=USED,
)
fig, axes = subplots(2, 2, figsize=(7, 5.6), height_ratios=[4, 6])
for (left, right), run in zip(axes, found.itertuples()):
    share, T = 100 * np.array(run.theta), len(run.classes)
    topics = [f"topic {t}" for t in range(T)]
    draw_confusion(left, share, run.classes)
    left.set_xticks(range(T), range(T), rotation=0, ha="center")
    left.set_yticks(
        range(T), [c.replace("_", " ") for c in run.classes]
    )
    left.set(xlabel="topic", ylabel="", title=TITLES[run.data])
    draw_patch_rows(right, np.array(run.patches), topics)
    right.set(xlabel="commonest words")
show(
    fig,
    """**What unsupervised topics stand for.** Left: the share (%) of each
    class's patches that each topic takes. Right: the mean patch of each
    topic's six commonest words.""",
    alt="Two tables of shares, each beside rows of blurred patches.",
)
eth, birds = (
    dict(zip(run.classes, np.array(run.theta)))
    for run in found.itertuples()
)
assert min(eth["apple"].max(), eth["cup"].max()) > 0.9
assert max(eth["car"].max(), eth["cow"].max()) < 0.7
assert birds["puffin"].argmax() == birds["toucan"].argmax()
ducks = np.argsort(birds["mandarin"])[-2:]
assert set(ducks) == set(np.argsort(birds["wood_duck"])[-2:])
low, high = sorted(np.array(found.contrast[1])[ducks])
assert np.ptp(found["size"][1]) < 5
say(f"""On ETH-80, apples and cups get a topic each. Cars and cows share
the other two, which divide them by something other than their class. On
Birds, only the owl has a topic to itself. Puffins and toucans, both black
with a pale bib, fall into one. The two ducks share two topics, one of
bolder patches and one of fainter ones: their grey levels have standard
deviations of {high:.2f} and {low:.2f}. The fainter one holds level stripes,
as water does, and both have patches of the same sizes.
A topic is a set of words that occur together, and nothing tells it that
we care about the species.""")

# %% [markdown]
# (topics-more)=
# ## More topics than classes
#
# The paper reports, without a figure, that as the topics grow in number
# the classifier moves from the accuracy of topics to that of words. We
# give each bird $k$ topics, so that a label confines an image to those
# $k$. TOPIC-BAYES then adds up each class's topics. To save time these
# runs use 500 words and 500 patches an image.

# %% tags=["hide-input"]
EACH = [1, 4, 16, 64]
sweep = records.run(
    "topics_number",
    score,
    records.grid(
        data="birds",
        features={"n_patches": 500},
        n_labels=300,
        method=PAPER,
        n_words=500,
        topics_a_class=EACH,
        seed=range(3),
    ),
    check=dict(data="birds", features={"n_patches": 50}, n_labels=198)
    | dict(method=PAPER, n_words=30, n_sweeps=10, seed=0)
    | {"topics_a_class": 2},
    tolerance={"bayes": 5},
    uses=USED,
)
CURVES = RULES | {"words": "SVM on the words"}
fig, ax = subplots(figsize=(6, 3.2))
by = sweep.groupby("topics_a_class")
for (rule, name), marker in zip(CURVES.items(), "os^"):
    mean, sd = by[rule].mean(), by[rule].std()
    ax.errorbar(6 * mean.index, mean, sd, marker=marker, label=name)
ax.set(xscale="log", xlabel="topics", ylabel="test accuracy (%)")
ax.set_xticks(6 * mean.index, 6 * mean.index)
ax.minorticks_off()
fig.legend(loc="outside right center")
means = by[list(CURVES)].mean()
gap = means.words - means.svm
assert (
    gap.is_monotonic_decreasing and 0 < gap.iloc[-1] < gap.iloc[0] / 2
)
assert np.ptp(means.words) < 2 and means.bayes.idxmin() == EACH[-1]
show(
    fig,
    f"""**With more topics, TOPIC-SVM approaches the words.** The gap falls
    from {gap.iloc[0]:.1f} points to {gap.iloc[-1]:.1f} (means and standard
    deviations of three runs). If each topic were a single word,
    the two would be the same classifier. TOPIC-BAYES
    falls from {means.bayes.iloc[0]:.0f}% to {means.bayes.iloc[-1]:.0f}%, and
    the words hardly change.""",
    alt="""Three curves against the number of topics. TOPIC-SVM rises
    towards the flat curve of the words, and TOPIC-BAYES falls.""",
)

# %% [markdown]
# ## Verdict

# %% tags=["hide-input"]
if QUICK:
    say("A quick run is too small to judge the paper by.")
else:
    gains = {key: gain(*key) for key in CELLS}
    clear = [key for key in CELLS if gains[key][1] > 0]
    assert set(CELLS) - set(clear) == {
        key for key in CELLS if key[0] == "eth80" and key[1] < 176
    }
    on_birds = [gains[key][0] for key in CELLS if key[0] == "birds"]
    say(f"""**LDA-VOC beats STD-LDA: reproduced**, in {len(clear)} of
    {len(CELLS)} cells with an interval clear of zero, and on Birds by
    {min(on_birds):.0f} to {max(on_birds):.0f} points. The exceptions are
    on ETH-80 with 0 or 8 labels, where five runs cannot tell.""")

    over = {
        k: ours(*k, PAPER).mean() - theirs(*k, PAPER) for k in CELLS
    }
    lead = [over[k] for k in CELLS if k[0] == "birds" and k[1]]
    lag = [-over[k] for k in CELLS if k not in clear]
    few = ours("eth80", 8, "bayes", PAPER)
    assert min(lead) > 3 and min(lag) > 3
    assert abs(over["eth80", 176, "bayes"]) < 3
    say(f"""**LDA-VOC's published accuracy is exceeded on Birds**,
    by {min(lead):.0f} to
    {max(lead):.0f} points, and reproduced on ETH-80 with 176 labels.
    **With 0 or 8 labels it is not reproduced**: we are {min(lag):.1f} to
    {max(lag):.1f} points short. Our runs with 8 range from {few.min():.0f}
    to {few.max():.0f}%, far more than the published variance allows. We
    traced that to local modes and to the draw of the labelled images. Other
    features, another $\\alpha$ and more sweeps did not help. We cannot
    rule out the images: ours show five objects a class, and the paper's
    show ten or more.""")

    apart = [
        (ours(d, n, "svm", m) - ours(d, n, "bayes", m)).mean()
        for d, n in ROWS
        for m in METHODS
        if n
    ]
    assert min(apart) > 0 and max(apart) < 3
    alone = ours("birds", 0, "bayes", PAPER).mean()
    assert 30 < alone < 50
    say(f"""**The paper's other observations hold.** The
    two rules do about equally well,
    with the SVM at most {max(apart):.1f} points ahead, and more topics
    move it towards the words. Without labels, the topics of Birds are not
    its classes, though at {alone:.0f}% they are not unrelated to them.""")

# %% [markdown]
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


assert 0.19 < by_chance(600) < 0.23 and by_chance(12) > 0.4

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
assert np.mean(svm.predict(mixed) == mixed.argmax(axis=1)) > 0.99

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
lda = GibbsLDA(n_topics=2, random_state=0).fit(counts)
vote = lda.theta_.argmax(axis=1)
assert matched_accuracy(ground, vote) > 0.95
assert matched_accuracy(bird, vote) < 0.6

# %% [markdown]
# ```{solution-end}
# ```
