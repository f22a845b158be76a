# %% [markdown]
# (ch-topics)=
# # Classifying by topics
#
# ```{admonition} What you will learn
# - How to turn an image's topic proportions into a class, by a vote or by an SVM.
# - How to score topics that were learnt without any labels.
# - When topics coincide with classes, and how much the labels help.
# ```
#
# We now have a model and a sampler, and can put them to work. If the model has as many topics as
# there are classes, each topic might come to stand for one class, and we could then classify images
# with few labels or with none. {cite:t}`larlus2009` test this idea in their section 5.3.1, on two
# data sets. ETH-80 {cite:p}`leibe2003` supplies 820 photographs of four kinds of object, and Birds
# {cite:p}`lazebnik2005` has 600 photographs of six species. All are converted to grey. In this
# chapter and the next two, "the paper" always means that of Larlus and Jurie.

# %% tags=["hide-input"]
import numpy as np
from sklearn.metrics import confusion_matrix

from lmvlib import GibbsLDA, datasets
from lmvlib.datasets import load_eth80, split_birds
from lmvlib.study import page, plots, records, tables
from lmvlib.study.bags import describe, mean_image
from lmvlib.study.claims import claim
from lmvlib.study.metrics import (
    judge,
    match,
    matched_accuracy,
    paired_interval,
)
from lmvlib.study.page import interval, published, say, show, subplots
from lmvlib.study.photos import offer_photo
from lmvlib.study.settings import LDA
from lmvlib.study.word_steps import (
    fit_topics,
    kmeans_counts,
    score_rules,
)


def class_means(data, example, side=40, every=1):
    """Each class's mean image, and the name of one of its files."""
    images = getattr(datasets, f"load_{data}")()
    means, files = [], []
    for c in np.unique(images.target):
        paths = images.subset(images.target == c).paths[::every]
        means.append(mean_image(paths, side))
        name = paths[example].relative_to(datasets.data_home())
        files.append(name.with_suffix("").as_posix())
    return dict(classes=images.target_names, means=means, files=files)


def in_table_1(new, data, n):
    """Table 1's runs of LDA-VOC that have the seeds of `new`."""
    old = tables.pick(runs, data=data, n_labels=n, method="LDA-VOC")
    return old[old.seed.isin(new.seed)]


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
fig, axes = subplots(2, 6, figsize=(7, 2.5), subplot_kw=bare)
for row, one in zip(axes, sets.itertuples()):
    row[0].set_ylabel(TITLES[one.data])
    for ax, name, mean, file in zip(
        row, one.classes, one.means, one.files
    ):
        offer_photo(ax.imshow(mean, interpolation="bicubic"), file)
        ax.set_title(name.replace("_", " "))
caption = """**An easy data set and a hard one** (Figure 5 of Larlus and
Jurie). Each tile is the mean image of a class, or one of its photographs
if those are shown. The objects of ETH-80 are centred on a plain
background, so their means keep an outline. The birds average to a blur."""
alt = "Ten labelled tiles, for four kinds of object and six birds."
show(fig, caption, alt=alt, photo=True)

# %% [markdown]
# We shall find that the topics of ETH-80 are close to its classes even without labels, whereas
# those of Birds become useful only when many images are labelled.
#
# ## Two rules for classifying
#
# The experiment is {ref}`semi-supervised <def-semi-supervised>`: labelled and unlabelled images go
# into a single fit. In a labelled image, the topic of every patch is fixed to the image's class.
# In an unlabelled image the topics are sampled, and these are the images that we then classify.
#
# (topics-rule-bayes)=
# ### TOPIC-BAYES: a vote among the patches
#
# Suppose that we pick a patch of image $m$ at random and ask for its topic. If we knew the image's
# topic proportions $\theta_m$, the answer would be $t$ with probability $\theta_{mt}$. Since we do
# not know them, we average over their posterior given all the descriptors, $X$. This average is
# easy once the topics $\mathbf z$ of the patches are given, because the posterior of $\theta_m$ is
# then a Dirichlet distribution, whose mean we know from {ref}`ch-lda`. So we average in two stages,
# first over $\theta_m$ given $\mathbf z$, and then over $\mathbf z$:
#
# $$
# \begin{aligned}
# p(t \mid \text{image } m) &= \mathrm{E}[\theta_{mt} \mid X] \\
# &= \mathrm{E}_{\mathbf z \mid X}\!\left[
# \frac{n_{mt} + \alpha}{n_m + T\alpha} \right].
# \end{aligned}
# $$ (topics-mean)
#
# Here $n_m$ is the number of patches in the image, $n_{mt}$ of them have topic $t$, and there are
# $T$ topics. We approximate the remaining expectation by a single sample, the last state of the
# Gibbs sampler, and call the resulting fraction $\hat\theta_{mt}$.
#
# Larlus and Jurie now *assume* that the probability that the image belongs to class $c$ equals the
# probability of topic $c$. If so, we make the fewest errors by choosing the most probable topic.
# Neither $\alpha$ nor the denominator of {eq}`topics-mean` depends on $t$, so the rule is
#
# $$
# \hat c_m = \arg\max_t \; n_{mt}.
# $$ (topics-bayes)
#
# This rule, which they call **TOPIC-BAYES**, is simply a vote among the patches. Its weakness lies
# in the assumption: in a photograph of a small bird on a large lake, most of the votes are cast by
# the lake.
#
# When no image is labelled, nothing says which topic corresponds to which class. We then report the
# accuracy of the best one-to-one matching of topics to classes. The matching is chosen by looking
# at the true classes, so this accuracy measures the quality of a clustering, and is not something
# that a classifier could deliver.
#
# (topics-rule-svm)=
# ### TOPIC-SVM: a learnt rule
#
# The second rule, **TOPIC-SVM**, treats $\hat\theta_m$ as a feature vector and trains a
# {ref}`support vector machine <def-svm>` (SVM) on the labelled images. As with word frequencies, we
# take square roots first. Unlike the vote, the SVM can learn to discount a topic that is common in
# every class.
#
# One detail needs care. We fixed the topics of the labelled images, so in the fit their proportions
# are almost exactly 1 for their own class and 0 for the others. An SVM trained on such vectors
# would put its boundaries halfway between them, which is the vote again. We therefore infer the
# proportions of every image afresh, with its label hidden, as {ref}`ch-gibbs` does for a new image.
#
# (topics-live)=
# ## One run on ETH-80
#
# Two models are compared in this chapter. **LDA-VOC** is the model of {ref}`ch-generative`, which
# learns its vocabulary together with its topics. The baseline, **STD-LDA**, is standard LDA on a
# vocabulary that k-means has fixed in advance. STD-LDA needs only the word counts of the images,
# and those of ETH-80 come with the book, so you can rerun the following lines without any download.
# The dictionary `LDA` holds the book's settings for the sampler.

# %% tags=["hide-input"]
ETH_FEATURES = {"n_patches": 800, "sizes": [24, 34, 48, 68, 96]}


def count_eth80(data, features, n_labels, n_words, seed):
    """The k-means word counts of ETH-80, and its labelled images."""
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


ETH = dict(data="eth80", features=ETH_FEATURES, n_words=1000, seed=0)
TINY = dict(features={"n_patches": 50}, n_words=30, seed=0)
[eth] = records.run(
    "topics_counts",
    count_eth80,
    [ETH | {"n_labels": [0, 8, 176]}],
    check=TINY | {"data": "eth80", "n_labels": [8], "n_words": 5},
    tolerance={"total": 0, "ranks": 0, "target": 0, "counts": 2},
).itertuples()

# %%
counts, y = np.array(eth.counts), np.array(eth.target)
# The ranks number the images of each class in a random order.
known = np.array(eth.ranks) < 2  # two labelled images per class

lda = GibbsLDA(n_topics=4, random_state=0, **LDA)
lda.fit(counts, np.where(known, y, -1))  # -1 means "no label"
vote = lda.theta_.argmax(axis=1)  # TOPIC-BAYES
confusion = confusion_matrix(y[~known], vote[~known])

# %% tags=["hide-input"]
fig, (left, right) = subplots(
    1, 2, figsize=(7, 2.4), width_ratios=[2, 1]
)
left.stackplot(range(len(y)), lda.theta_.T, step="mid", lw=0)
left.set_xticks((np.arange(4) + 0.5) * len(y) / 4, eth.classes)
left.set(xlabel="image", ylabel=r"proportion $\hat\theta_{mt}$")
plots.draw_confusion(right, confusion, eth.classes)
caption = """**With only 8 labels, the topics of ETH-80 are nearly its
classes**, in this run of STD-LDA. On the left, each image is a thin column
and each topic a colour. On the right is the confusion matrix of the
unlabelled images, in which only cars and cows are mixed up."""
alt = "Four blocks, each mostly of one colour, and a confusion matrix."
show(fig, caption, alt=alt)
recall = confusion.diagonal() / confusion.sum(axis=1)
claim("only cars and cows are confused", min(recall[[0, 3]]) > 0.98)

# %% [markdown]
# ## The full experiment
#
# The experiment has two steps. The first fits either model to the images' bags of descriptors. The
# second scores both rules on the unlabelled images, and also gives the word counts to an SVM, which
# we compare with TOPIC-SVM at the end of the chapter. The helper `fit_once` fits a model and keeps
# it on disk, and `class_shares` adds up the topics that belong to each class, in case there are
# several.

# %% tags=["remove-input"]
page.listing(fit_topics)
page.listing(score_rules)

# %% [markdown]
# It remains to choose the labelled images. We draw equally many from each class, and for Birds we
# draw them from the official training set. The function `describe` computes
# {ref}`RootSIFT <def-rootsift>` descriptors on a grid at five scales, about 800 per image for
# ETH-80 and 1,500 for Birds. An image is labelled if its random rank within its class is low
# enough, so the test images of Birds receive an infinite rank.


# %%
def topic_accuracy(
    data, features, n_labels, seed, topics_a_class=1, **options
):
    if data == "birds":
        train, test = split_birds()
        bags = describe(train, features) + describe(test, features)
        y = np.concatenate([train.target, test.target])
        never = np.full(len(test), np.inf)
        ranks = np.concatenate([train.ranks(seed), never])
    else:
        images = load_eth80()
        bags, y = describe(images, features), images.target
        ranks = images.ranks(seed)
    n_classes = len(set(y))
    known = ranks < n_labels / n_classes
    labels = np.where(known, y, -1)
    options["n_topics"] = n_classes * topics_a_class
    fit = fit_topics(bags, labels, seed=seed, **options)
    return score_rules(fit, y, known)


# %% [markdown]
# (topics-table-1)=
# ## Table 1 of Larlus and Jurie
#
# As in the paper, each fit has 1,000 words and runs for 50 sweeps from randomly chosen topics. The
# settings that the paper leaves open were {ref}`chosen by validation <topics-settings>`. Each of
# our five runs has its own initialisation and its own labelled images. The paper's five runs differ
# in their initialisation, and it does not say whether their labelled images differ too.

# %% tags=["hide-input"]
METHODS = ["LDA-VOC", "STD-LDA"]
FEATURES = {"eth80": ETH_FEATURES, "birds": {}}
LABELS = {"eth80": [0, 8, 176], "birds": [0, 66, 198, 300]}
settings = [
    run | {"data": data, "features": FEATURES[data], "n_labels": n}
    for run in records.grid(seed=range(5), method=METHODS, n_words=1000)
    for data in LABELS
    for n in LABELS[data]
]
SHORT = TINY | {"method": "LDA-VOC", "n_sweeps": 10}
runs = records.run(
    "topics_accuracy",
    topic_accuracy,
    settings,
    check=SHORT | {"data": "eth80", "n_labels": 176},
    tolerance={"log_p": 0.03, "bayes": 2, "svm": 2, "words": 1},
)
runs["bayes"] = runs.bayes.fillna(runs.matched)  # with no labels

verdicts, gains = {}, {}  # of LDA-VOC, for each row


def table_row(data, n, rule):
    """Our accuracy and the published one, for each method."""
    both = tables.pick(runs, data=data, n_labels=n)
    gains[data, n, rule] = tables.gain(both, "method", *METHODS, rule)
    row = [n, rule.upper()]
    for method in METHODS:
        ours = tables.pick(both, method=method)[rule]
        key = f"lj/topics/{data}/{n}/{rule}/{method.lower()}"
        try:
            mean = published(f"{key}/mean")
        except KeyError:  # the paper prints a dash
            row += [ours, "–"]
            continue
        deviation = np.sqrt(published(f"{key}/variance"))
        row += [ours, f"*{mean:.1f} ± {deviation:.1f}*"]
        if method == "LDA-VOC":
            verdicts[data, n, rule] = match(ours, mean)
    return row


heads = ["labels", "rule", "LDA-VOC, ours", "LDA-VOC, published"]
heads += ["STD-LDA, ours", "STD-LDA, published"]
CAPTIONS = {
    "eth80": """**ETH-80.** Accuracy (%) of TOPIC-BAYES and TOPIC-SVM on the
    unlabelled images: mean ± standard deviation of five runs. The first
    column counts the labelled images of all classes together; with none,
    we score the best matching of topics to classes. We have
    converted the published variances to standard deviations. A dash means
    that in some run the authors could not match topics to classes.""",
    "birds": "**Birds.** Accuracy (%), measured in the same way.",
}
for data, caption in CAPTIONS.items():
    rows = [table_row(data, n, "bayes") for n in LABELS[data]]
    rows += [table_row(data, n, "svm") for n in LABELS[data][1:]]
    tables.listed(heads, rows, caption=caption)

# %% [markdown]
# (topics-default-start)=
# ### The library's initialisation
#
# With only 8 labels, a chain from random topics can end in a poor
# {ref}`local mode <def-local-mode>`. By default the library therefore
# {ref}`begins elsewhere <convergence-unlabelled>`. It links each image to those most like it,
# spreads the labels along these links, and starts every image in the topic of the class that
# reaches it. If a short trial shows the topics drifting away from those classes, it fits the
# labelled images alone instead. This is our addition, so it has no part in the verdict. We run
# LDA-VOC again from this initialisation, keeping the seeds and the labelled images. With no labels
# the library uses random topics too, so we leave that case out.

# %% tags=["hide-input"]
DEFAULTS = {"topic_init": "auto", "unlabelled_weight": "auto"}
EIGHT = {"data": "eth80", "n_labels": 8, "method": "LDA-VOC"}
learnt = [run for run in settings if run["method"] == "LDA-VOC"]
defaults = records.run(
    "topics_defaults",
    topic_accuracy,
    [
        run | DEFAULTS
        for run in learnt
        if run["n_labels"] > 0
        and (run["seed"] < 3 or run["n_labels"] == 8)
    ],
    check=SHORT | EIGHT | DEFAULTS,
    tolerance={"log_p": 0.1, "bayes": 14},
)
TITLES = {"eth80": "ETH-80", "birds": "Birds"}
rows, by_default = [], {}
for (data, n), new in defaults.groupby(
    ["data", "n_labels"], sort=False
):
    old = in_table_1(new, data, n)
    gain = by_default[data, n] = paired_interval(new.bayes, old.bayes)
    rows.append(
        [TITLES[data], n, old.bayes, new.bayes, interval(*gain)]
    )
tables.listed(
    ["data", "labels", "random topics", "library's default", "gain"],
    rows,
    caption="""Accuracy (%) of LDA-VOC with TOPIC-BAYES from the two
    initialisations, with a 95% confidence interval for the gain. The row with
    8 labels has five seeds, and the others have the first three.""",
)
clear = [
    row for row, gain in by_default.items() if judge(*gain) == "holds"
]
claim(
    "the default gains 4 points on Birds with few labels, and never loses",
    clear == [("birds", 66), ("birds", 198)],
    all(round(by_default[row][0]) == 4 for row in clear),
    all(judge(*gain) != "fails" for gain in by_default.values()),
)

# %% [markdown]
# The library's initialisation gains about 4 points on Birds with 66 or 198 labels. In the other
# rows the difference is inconclusive. On ETH-80 with 8 labels the mean rises, but the seeds vary
# too much to confirm it.

# %% [markdown]
# ## Verdict
#
# We use the rule of {ref}`ch-scenes`. Our accuracy *matches* a published one if the two are within
# 3 points, and a claim of a gain *holds* if its 95% confidence interval, which we print in
# brackets, lies above zero.

# %% tags=["remove-input"]
say(f"""**The claim that LDA-VOC beats STD-LDA holds** on Birds with any
number of labels, and on ETH-80 with 176. With the most labels,
TOPIC-BAYES gains {interval(*gains["birds", 300, "bayes"])} points on
Birds and {interval(*gains["eth80", 176, "bayes"])} on ETH-80. With 0 or
8 labels on ETH-80, our runs vary so much that the comparison is
**inconclusive**.""")
for (data, n, _), gain in gains.items():
    unclear = data == "eth80" and n <= 8
    expected = "inconclusive" if unclear else "holds"
    claim(f"{data}, {n} labels: {expected}", judge(*gain) == expected)
for (data, n, _), verdict in verdicts.items():
    on_eth80 = "matches" if n == 176 else "lower"
    expected = "higher" if data == "birds" else on_eth80
    claim(f"{data}, {n} labels: {expected}", verdict == expected)

# %% [markdown]
# **With our settings, LDA-VOC's accuracy matches the published one only on ETH-80 with 176
# labels.** With fewer labels it is lower, and with 8 it also varies far more than the published
# runs do. As we saw in {ref}`ch-convergence`, the sampler can remain in a poor local mode when
# labels are scarce. On Birds we are far *above* the paper, which means that our experiment differs
# from theirs.
#
# (topics-dimensions)=
# ### In the paper's 128 dimensions
#
# One known difference is that our Gaussians have 48 dimensions where theirs have 128. Among
# {ref}`ten changes that we tried <gap-readings>` on another of their experiments, using 128
# dimensions came closest to their published accuracies. We then predicted that it would also make
# this table match, and ran LDA-VOC again with nothing else changed.

# %% tags=["hide-input"]
# These fits are slow, so only the rows that vary most get three seeds.
N_SEEDS = {("eth80", 0): 3, ("eth80", 8): 3, ("eth80", 176): 1}
N_SEEDS |= {("birds", n): 1 for n in (66, 198, 300)}
wide = records.run(
    "topics_dimensions",
    topic_accuracy,
    [
        run | {"n_components": 128}
        for run in learnt
        if run["seed"] < N_SEEDS.get((run["data"], run["n_labels"]), 0)
    ],
    check=SHORT | dict(data="birds", n_labels=198, n_components=128),
    tolerance={"log_p": 0.1, "bayes": 14},
)
wide["bayes"] = wide.bayes.fillna(wide.matched)
rows = []
for data, n in N_SEEDS:
    new = tables.pick(wide, data=data, n_labels=n)
    old = in_table_1(new, data, n)
    goal = published(f"lj/topics/{data}/{n}/bayes/lda-voc/mean")
    rows.append(
        [TITLES[data], n, old.bayes, new.bayes, f"*{goal:.1f}*"]
    )
    if data == "eth80":
        claim("ETH-80 matches", match(new.bayes, goal) == "matches")
    else:
        claim("Birds is far too high", new.bayes.mean() > goal + 14)
    if len(new) > 1:
        gain = paired_interval(new.bayes, old.bayes)
        claim("the gain is unclear", judge(*gain) == "inconclusive")
tables.listed(
    ["data", "labels", "48 dimensions", "128 dimensions", "published"],
    rows,
    caption="""Accuracy (%) of LDA-VOC with TOPIC-BAYES. These fits are slow,
    so the first two rows have three seeds and the others have one. Both of our
    columns use the same seeds.""",
)

# %% [markdown]
# **The prediction comes true on ETH-80, and fails on Birds.** In 128 dimensions every row of ETH-80
# matches the paper. Our reduction to 48 may therefore be why we were lower there, although three
# such noisy seeds do not establish a gain. Birds stays at least 14 points too high. Its baseline
# STD-LDA, which has no Gaussians, is too high as well, so some other difference must be at work.
# The appendix {ref}`gap-birds` lists the causes that we have ruled out.
#
# (topics-rules-agree)=
# ### Three further claims

# %% tags=["remove-input"]
means = runs.groupby(["data", "n_labels", "method"])[["bayes", "svm"]]
apart = means.mean().eval("svm - bayes").abs().max()
say(f"""**The two rules do equally well**, as the paper says. In no setting
are their mean accuracies more than {apart:.1f} points apart.""")
claim("the two rules are within 3 points", apart < 3)

# %% [markdown]
# (topics-no-labels)=
# **Without labels, the topics of Birds are not its classes.** On average, the best matching gets
# fewer than half of the images right. A topic is a set of words that tend to occur together, and
# nothing tells the model that we care about the species and not about the water or the foliage.
# The paper says that its topics were unrelated to the classes. Ours do have some relation to them,
# since random topics would score only about 21%, as {ref}`an exercise <topics-matching>` shows.
#
# (topics-more)=
# **With more topics, the classifier approaches one that uses the words.** The paper reports this
# without numbers. It is to be expected, because if each topic were a single word, the topic
# proportions would be the word frequencies. To test it we give each class several topics, and let
# a label confine the patches of an image to the topics of its class.

# %% tags=["hide-input"]
alone = tables.pick(runs, data="birds", n_labels=0, method="LDA-VOC")
claim("unlabelled Birds score 30 to 50%", 30 < alone.bayes.mean() < 50)
settings = records.grid(
    data="birds",
    features={"n_patches": 500},
    n_labels=300,
    method="LDA-VOC",
    n_words=500,
    topics_a_class=[1, 4, 16, 64],
    seed=range(3),
)
more = records.run(
    "topics_number",
    topic_accuracy,
    settings,
    check=SHORT | dict(data="birds", n_labels=198, topics_a_class=2),
    tolerance={"log_p": 0.03, "bayes": 14},
).eval("gap = words - svm")
gap = more.groupby("topics_a_class").gap.mean()
closing = tables.gain(more, "topics_a_class", 1, 64, "gap")
say(f"""On Birds, in three smaller runs with 500 words and 300 labels,
TOPIC-SVM is {gap[1]:.1f}, {gap[4]:.1f}, {gap[16]:.1f} and {gap[64]:.1f}
points behind the SVM on the words when there are 1, 4, 16 and 64 topics
per class. From 1 topic per class to 64, the gap narrows by
{interval(*closing)} points, so the claim **holds**.""")
claim("more topics close the gap", judge(*closing) == "holds")

# %% [markdown]
# ## Summary
#
# - A label fixes the topics of an image's patches. An unlabelled image is classified by a vote
#   among its patches, and an SVM on the topic proportions adds little to this.
# - Without labels, topics describe whatever fills the image, whether or not it is the object.
# - With enough labels, a learnt vocabulary gives better topics than a k-means vocabulary.
#
# ## Further reading
#
# {cite:t}`sivic2005` discover object categories as topics, without labels. {cite:t}`nigam2000` fit
# labelled and unlabelled texts together, and show when that does harm. {cite:t}`bishop2006`,
# section 1.5, derives the decision rule that makes the fewest errors.
#
# ## Exercises
#
# ```{exercise} The best matching of random topics (easy)
# :label: topics-matching
# Give each of 600 birds one of six topics at random. What accuracy does the best matching of topics
# to classes reach? What if there are only 12 birds?
# ```
#
# ```{solution-start} topics-matching
# :class: dropdown
# ```
# Any single matching scores 1/6 on average, but we take the best of $6! = 720$. The fewer the
# images, the more that choice flatters the result.

# %%
rng = np.random.default_rng(0)
for n_images in 600, 12:
    classes = np.arange(n_images) % 6
    guesses = rng.integers(6, size=(200, n_images))
    scores = [matched_accuracy(classes, topics) for topics in guesses]
    print(f"{n_images} birds: {np.mean(scores):.0%}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Mostly lake (medium)
# :label: topics-lake
# Suppose that there are only four words, one for each of two birds and one for each of two
# backgrounds. A fifth of each image is bird, and either bird occurs on either background. Without
# labels, what will two topics stand for?
# ```
#
# ```{solution-start} topics-lake
# :class: dropdown
# ```
# Two topics can record either which bird is present or which background, but not both. Each patch
# that shows the unrecorded thing has two equally probable words, and so loses $\log 2$ of log
# likelihood. If the topics record the background, a fifth of the patches pay this price, and if
# they record the bird, four fifths do. So the topics become the backgrounds.
#
# ```{solution-end}
# ```
