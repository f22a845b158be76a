# %% [markdown]
# (gap-birds)=
# # Why are we above the paper?
#
# On Birds, {ref}`our topics <topics-table-1>` score far above those of
# {cite:t}`larlus2009`, and so do {ref}`our small learnt vocabularies
# <words-table-2>`. That is not a success: it means that we ran a different
# experiment. What did we do differently?

# %% tags=["hide-input"]
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC

from lmvlib import GibbsLDA, KMeansVocabulary, LatentMixtureVocabulary
from lmvlib.datasets import load_birds, load_butterflies
from lmvlib.study import plots, records, tables
from lmvlib.study.bags import describe, fit_once, split
from lmvlib.study.claims import claim
from lmvlib.study.metrics import judge, match, paired_bootstrap
from lmvlib.study.page import interval, published, say, show, subplots
from lmvlib.study.settings import LDA, VOCABULARY
from lmvlib.study.storage import cached
from lmvlib.study.tables import pick


def paper(n, method, rule="bayes"):
    return published(
        f"lj/topics/birds/{n}/{rule}/{method.lower()}/mean"
    )


VOC, STD, GAUSS = "LDA-VOC", "STD-LDA", "STD-LDA, Gaussian words"
LABELS = [66, 198, 300]
table_1 = pick(records.load("topics_accuracy"), data="birds")
fig, axes = subplots(1, 2, sharey=True, figsize=(7, 2.7))
for ax, m in zip(axes, (VOC, STD)):
    ours = pick(table_1, method=m).query("n_labels in @LABELS")
    plots.draw_curves(
        ax, ours, "n_labels", "method", "svm", label="ours"
    )
    theirs = [paper(n, m, "svm") for n in LABELS]
    ax.plot(LABELS, theirs, "s--k", label="published")
    ax.set(xlabel="labelled images", xticks=LABELS, title=m)
axes[0].set(ylabel="TOPIC-SVM accuracy (%)")
axes[1].legend()
caption = """**On Birds, both models score above the paper**, and LDA-VOC
by more. Bars are standard deviations over five runs."""
show(fig, caption, alt="Two panels. Our curves lie above the paper's.")

# %% [markdown]
# To save memory, the authors *vector quantised* their descriptors (their
# section 5.2), and we did not. With our guess at how, the learnt vocabulary
# falls to about the published accuracies. But the baselines stay above
# theirs, so the lead that the paper reports is gone too.

# %%
# True runs the experiments on your copy of the data, at a tiny size.
# False shows the recorded runs.
QUICK = False

FULL = {"n_words": 1000, "n_patches": 1500}  # as in Table 1
SMALL = {"n_words": 200, "n_patches": 300}  # a fifth of each
CODES, FINE = 5000, 20_000  # sizes of the codebook
if QUICK:
    FULL = {"n_words": 30, "n_patches": 30}
    SMALL = {"n_words": 10, "n_patches": 30}
    CODES, FINE = 600, 1200

# %% [markdown]
# ## The "as published" variant
#
# To quantise is to replace each descriptor by the nearest entry of a
# *codebook*, so that one integer stands for 128 numbers. The paper gives
# neither the codebook's size nor its method. We take 5,000 centres from a
# short run of k-means on all of a data set's images, without labels.
#
# That size is a guess. It must exceed the paper's 2,000 words, and we took
# it from a prototype that had been scored on the test images. All else
# stays as at our setting, including the 48 principal axes.


# %%
def quantise(bags, n_codes):
    """Replace each descriptor by the nearest of `n_codes` centres."""
    book = KMeansVocabulary(
        n_codes, n_iter=5, per_word=20, random_state=0
    )
    centers, codes = cached(
        (bags, book),
        lambda: (book.fit(bags).centers_, book.assign(bags)),
    )
    return [centers[c] for c in codes]


def load(data, seed, n_patches, n_codes, every, **features):
    """The training images, then the test images, and all their bags."""
    some = slice(0, None, every)
    train, test = (s.subset(some) for s in split(data, seed))
    images = load_birds() if data == "birds" else load_butterflies()
    images = images.subset(
        np.isin(images.paths, [*train.paths, *test.paths])
    )
    bags = describe(images, {"n_patches": n_patches} | features)
    bags = quantise(bags, n_codes) if n_codes else bags
    bag = dict(zip(images.paths, bags))
    return train, test, [bag[p] for p in (*train.paths, *test.paths)]


# %% [markdown]
# There is reason to expect harm. The learnt words
# {ref}`owe most to their covariances <why-ablation>`. With 5,000 codes
# and 1,000 words, a word starts with about five distinct points, and
# {ref}`five points have little shape <published-rank>`.
#
# ## By topics (the paper's Table 1)
#
# The experiment is that of {ref}`ch-topics`, and its `accuracy` is that of
# TOPIC-BAYES. Its third method serves {ref}`a later section <birds-small>`.


# %% tags=["hide-input"]
def svm_right(x, y, known):
    """For each image that is not `known`, is the SVM right?"""
    root = FunctionTransformer(np.sqrt)
    svm = SVC(C=10, kernel="linear")
    svm = make_pipeline(Normalizer("l1"), root, svm)
    return svm.fit(x[known], y[known]).predict(x[~known]) == y[~known]


def outcome(right, model, counts):
    """What a record keeps. Rounding hardly moves the last two."""
    log_p = getattr(model, "log_probability_", [0])[-1]
    return {
        "accuracy": 100 * right.mean(),
        "right": "".join(map(str, right.astype(int))),
        "total": counts.sum(),
        "log_p": log_p / counts.sum(),
    }


# %%
def by_topics(
    data,
    method,
    n_labels,
    n_words,
    n_patches,
    seed,
    n_codes=None,
    root=True,
    alpha=0.5,
    n_components=48,
    every=1,
):
    train, test, bags = load(
        data, seed, n_patches, n_codes, every, root=root
    )
    y = np.r_[train.target, test.target]
    ranks = np.r_[train.ranks(seed), [np.inf] * len(test)]
    known = ranks < n_labels / 6
    labels = np.where(known, y, -1)
    topics = dict(n_topics=6, alpha=alpha, random_state=seed)
    shapes = VOCABULARY | {"n_components": n_components}
    if method == "LDA-VOC":
        model = LatentMixtureVocabulary(n_words, **shapes | topics)
        model = fit_once(model, bags, labels)
        counts = model.transform(bags)
        theta = model.topic_proportions(bags)
    else:
        words = KMeansVocabulary(n_words, random_state=seed)
        if method == "STD-LDA, Gaussian words":  # one topic, no labels
            words = LatentMixtureVocabulary(
                n_words, n_topics=1, random_state=seed, **shapes
            )
        counts = cached(
            (bags, words), lambda: words.fit_transform(bags)
        )
        model = GibbsLDA(**LDA | topics).fit(counts, labels)
        theta = model.transform(counts)
    right = model.theta_[~known].argmax(axis=1) == y[~known]
    return outcome(right, model, counts) | {
        "svm": 100 * svm_right(theta, y, known).mean(),
        "words": 100 * svm_right(counts, y, known).mean(),
    }


# %% tags=["hide-input"]
# Rounding can move a code, and so reshape a word that has only a few.
CLOSE = {"total": 0, "log_p": 4}
TINY = dict(data="birds", n_words=10, n_patches=30, every=10, seed=0)
TINY |= {"n_codes": 100}


def topics(method, n_labels=300, seed=0, **options):
    grid = dict(method=method, n_labels=n_labels, seed=seed) | options
    return records.run(
        "published_topics",
        by_topics,
        records.grid(data="birds", **grid),
        check=TINY | {"method": VOC, "n_labels": 18},
        tolerance=CLOSE,
    )


def lead(a, b):
    """The paired bootstrap of runs `a` over runs `b`."""
    right = ([list(map(int, r)) for r in x.right] for x in (a, b))
    return paired_bootstrap(*(100 * np.array(r) for r in right))


def walk(ours, run, theirs):
    """A row's cells, from our setting to the published value."""
    return [ours, run, f"*{theirs:.1f}*", match(run, theirs)]


HEADS = ["our setting", "as published", "paper", "as published is"]
voc = topics(VOC, LABELS, **FULL, n_codes=CODES)
std = topics(STD, LABELS, **FULL, n_codes=CODES)
rows, gaps = [], {VOC: [], STD: []}  # above the paper: before, after
for run in *voc.itertuples(), *std.itertuples():
    m, n = run.method, run.n_labels
    for rule, value in ("bayes", run.accuracy), ("svm", run.svm):
        if (m, n, rule) != (STD, 66, "bayes"):  # a dash in the paper
            ours = pick(table_1, method=m, n_labels=n)[rule]
            theirs = paper(n, m, rule)
            rows.append(
                [m, n, rule.upper(), *walk(ours, value, theirs)]
            )
            gaps[m].append([ours.mean() - theirs, value - theirs])
caption = """Accuracy (%) on Birds, at full size. Our setting is the
mean ± deviation of five seeds.
"As published" is one run, with seed 0, so allow it a similar
spread. It {ref}`matches <scorecard-rule>` if within 3 points."""
heads = ["method", "labels", "rule", *HEADS]
tables.listed(heads, rows, caption=caption)
claim("LDA-VOC nearly matches", *(abs(g) < 4 for _, g in gaps[VOC]))
gaps = {m: np.mean(gap, axis=0) for m, gap in gaps.items()}
say(f"""On average, quantising takes LDA-VOC from {gaps[VOC][0]:+.1f} points to
{gaps[VOC][1]:+.1f} relative to the paper, and STD-LDA from
{gaps[STD][0]:+.1f} to {gaps[STD][1]:+.1f}.""")

# %% [markdown]
# ## By words (the paper's Table 2)
#
# Three of our numbers are more than 5 points from the paper. All are
# for learnt words, with small vocabularies. We repeat them and their
# baselines at full size.


# %%
def by_words(
    data, method, n_words, n_patches, seed, n_codes=None, every=1
):
    train, test, bags = load(data, seed, n_patches, n_codes, every)
    words = KMeansVocabulary(n_words, random_state=seed)
    if method == "LDA-VOC-BOF":
        words = LatentMixtureVocabulary(
            n_words, random_state=seed, **VOCABULARY
        )
    words = fit_once(words, bags[: len(train)], train.target)
    counts = words.transform(bags)
    y = np.r_[train.target, test.target]
    right = svm_right(counts, y, np.arange(len(y)) < len(train))
    return outcome(right, words, counts)


# %% tags=["hide-input"]
BOF = ["LDA-VOC-BOF", "KMEANS-BOF"]
CASES = [("birds", 200), ("birds", 500), ("butterflies", 200)]


def words(data, W, **options):
    """One run of each method."""
    size = FULL | {"n_words": W} | options
    runs = records.run(
        "published_words",
        by_words,
        records.grid(data=data, method=BOF, seed=0, **size),
        check=TINY | {"method": BOF[0]},
        tolerance=CLOSE,
    )
    return [pick(runs, method=m) for m in BOF]


def paper_2(data, W, method):
    return published(f"lj/words/{data}/{W}/{method.lower()}")


table_2, rows = records.load("words_accuracy"), []
coarse = {case: words(*case, n_codes=CODES) for case in CASES}
for k, m in enumerate(BOF):
    gaps[m] = []
    for (data, W), pair in coarse.items():
        ours = pick(table_2, data=data, n_words=W, method=m).accuracy
        run, theirs = pair[k].accuracy.item(), paper_2(data, W, m)
        rows.append([m, data.title(), W, *walk(ours, run, theirs)])
        gaps[m].append([ours.mean() - theirs, run - theirs])
caption = """Test accuracy (%), again five seeds beside one. On Butterflies
the seed also draws the split."""
heads = ["method", "data", "words", *HEADS]
tables.listed(heads, rows, caption=caption)
learnt, plain = (np.mean(gaps[m], axis=0) for m in BOF)
say(f"""On average, quantising takes the learnt
words from {learnt[0]:+.1f} points to {learnt[1]:+.1f} relative to the
paper. It takes k-means the wrong way, from {plain[0]:+.1f} to
{plain[1]:+.1f}. We have not traced why. One difference from our setting is
that the codebook has seen the test images, though not their labels.""")

# %% [markdown]
# (birds-bootstrap)=
# ## Would the lead survive other photographs?
#
# On a fixed split, a spread over seeds says nothing about the luck of the
# test set. The *paired bootstrap* does. Draw as many test images as there
# are, with replacement, and score both methods on that same draw. Repeat
# 2,000 times, and keep the middle 95% of the differences. The fitted
# models stay as they are, so this leaves out the luck of the training set.

# %% tags=["hide-input"]
last = {m: topics(m, **SMALL) for m in (VOC, GAUSS, STD)}
lead_1 = paper(300, VOC) - paper(300, STD)
pairs = {"LDA-VOC, Birds": (last[VOC], last[STD])}
both = {"LDA-VOC, Birds": (voc.tail(1), std.tail(1), lead_1)}
for data, W in CASES[::2]:
    name = f"LDA-VOC-BOF, {data.title()}"
    gain = paper_2(data, W, BOF[0]) - paper_2(data, W, BOF[1])
    pairs[name], both[name] = words(data, W), (*coarse[data, W], gain)
rows, leads = [], []
for name, (a, b, gain) in both.items():
    leads.append([lead(*pairs[name]), lead(a, b)])
    cells = [f"{interval(*x)}<br>{judge(*x)}" for x in leads[-1]]
    rows.append([name, len(a.right.item()), *cells, f"*{gain:+.1f}*"])
caption = """The lead in points over STD-LDA or KMEANS-BOF, for seed 0. The
first row is TOPIC-BAYES with 300 labels; at our setting it has a fifth of
the words and patches. The other rows have the full size, with 200 words,
where the lead is largest."""
heads = ["lead of", "test images", *HEADS[:3]]
tables.listed(heads, rows, caption=caption)
ours, quantised = ({judge(*x) for x in c} for c in zip(*leads))

# %% [markdown]
# ## Verdict
#
# **Quantising can account for nearly all of the learnt words' excess**, in
# both tables. That shows that it is enough, and not that it was the cause:
# the codebook is our guess, and each run at full size has one seed.
#
# **STD-LDA's excess is mostly unexplained.** Quantising takes about a
# quarter of it at full size, and RootSIFT and $\alpha$
# {ref}`account for none <birds-ruled-out>` in smaller runs. Weaker
# descriptors in the paper are an unlikely cause too, since with 1,000
# words {ref}`our KMEANS-BOF matches theirs <words-table-2>` on Birds. We
# have not tried other ways of giving the labels to the sampler, nor
# Gaussians in all 128 dimensions on quantised descriptors.
#
# **The claim that the learnt vocabulary beats its baseline
# {ref}`holds <scorecard-rule>` at our setting**, in all three comparisons.
# **As published, it is inconclusive** in all three, and each interval lies
# below the published lead. So that variant does not replicate the paper either.

# %% tags=["remove-input"]
claim(
    "quantising removes the excess of the learnt words only",
    gaps[VOC][1] < 3 and learnt[1] < 3 and 0 < plain[0] < plain[1] - 3,
    0.65 < gaps[STD][1] / gaps[STD][0] < 0.85,
)
claim(
    "the leads hold at our setting, and are inconclusive as published",
    ours == {"holds"} and quantised == {"inconclusive"},
    *(x[1][2] < row[2] for x, row in zip(leads, both.values())),
)

# %% [markdown]
# (birds-small)=
# ## Optional: a closer look, at a small size
#
# To save time we go on with 200 words and 300 patches an image.
# That keeps the number of patches a word, but lowers every accuracy.
# Compare these runs with each other, and not with the paper.
#
# We add a method of our own. *STD-LDA on Gaussian words* fits a mixture of
# full-covariance Gaussians without labels or topics, and then runs plain LDA
# on those fixed words.

# %% tags=["hide-input"]
small = {m: topics(m, LABELS, **SMALL) for m in (VOC, GAUSS, STD)}
COARSE = "LDA-VOC, quantised"
small[COARSE] = topics(VOC, LABELS, **SMALL, n_codes=CODES)
fig, ax = subplots(figsize=(7, 3.2))
for name, style in zip(small, ["o-C0", "s--C1", "s-C1", "o--C0"]):
    ax.plot(LABELS, small[name].accuracy, style, label=name)
ax.set(xlabel="labelled images", xticks=LABELS)
ax.set(ylabel="TOPIC-BAYES accuracy (%)")
fig.legend(loc="outside right center")
show(
    fig,
    """**The two methods can trade places.** Quantised, LDA-VOC falls to
    the level of STD-LDA. Given Gaussian words, STD-LDA rises nearly to
    that of LDA-VOC. Each point is one run, with seed 0.""",
    alt="""Four rising curves in two pairs. LDA-VOC and STD-LDA on Gaussian
    words lie well above STD-LDA and quantised LDA-VOC.""",
)
level = {name: runs.accuracy.mean() for name, runs in small.items()}
say(f"""Averaged over the three numbers of labels,
LDA-VOC leads STD-LDA by {level[VOC] - level[STD]:.1f} points, and
Gaussian words alone give STD-LDA {level[GAUSS] - level[STD]:.1f} of them.
With 300 labels, what is left for learning words and topics *together* is
{interval(*lead(last[VOC], last[GAUSS]))}, by the bootstrap.""")
claim(
    "quantising removes LDA-VOC's lead, and Gaussian words nearly do",
    abs(level[COARSE] - level[STD]) < 3,
    level[VOC] - level[GAUSS] < 3 < level[GAUSS] - level[STD],
)

rows, left = [], []
for K in CODES, FINE, None:
    codes = {"n_codes": K} if K else {}
    a, b = (topics(m, **SMALL, **codes) for m in (VOC, STD))
    left.append(lead(a, b))
    name = f"{K:,}" if K else "not quantised"
    rows.append([name, a.accuracy, b.accuracy, interval(*left[-1])])
caption = f"""The codebook's size matters: TOPIC-BAYES accuracy (%) with 300
labels, one run each. Some codebook would give the paper's lead of
{lead_1:.1f} points, but choosing it by this table would prove nothing."""
tables.listed(["codes", VOC, STD, "lead"], rows, caption=caption)
claim("finer codes leave more lead", left[0] < left[1] < left[2])

# %% [markdown]
# (birds-ruled-out)=
# ### What does not explain STD-LDA
#
# We make three changes to STD-LDA, each by itself. The paper describes
# plain SIFT, where we use RootSIFT. For its priors it cites
# {cite:t}`griffiths2004`, who use our $\beta = 0.1$, but $\alpha = 50/T$.

# %% tags=["hide-input"]
CHANGES = {
    "none": {},
    "quantised descriptors": {"n_codes": CODES},
    "plain SIFT": {"root": False},
    r"$\alpha = 50/6$": {"alpha": 8.3},
}
tried = {
    name: topics(STD, seed=range(3), **SMALL, **change)
    for name, change in CHANGES.items()
}
moves = {k: lead(r, tried["none"]) for k, r in list(tried.items())[1:]}
tables.listed(
    ["change", "accuracy (%)", "difference"],
    [
        (k, r.accuracy, interval(*moves[k]) if k in moves else "")
        for k, r in tried.items()
    ],
    caption="""TOPIC-BAYES with 300 labels, ± over three seeds. No change
    lowers the mean, and no interval reaches a loss of 5 points.""",
)
harmless = (mean > 0 and low > -5 for mean, low, _ in moves.values())
claim("no change harms STD-LDA", *harmless)

# %% [markdown]
# ## Summary
#
# - Quantising can explain our learnt words' excess, but not the baselines'.
# - It also removes their lead. If you use the method, do not quantise.
# - Seeds measure the luck of a fit, and the bootstrap that of the test set.
#
# ## Further reading
#
# - {cite:t}`bishop2006`, section 9.1.1, uses k-means for vector quantisation.
# - {cite:t}`murphy2012`, section 6.2.1, introduces the bootstrap.
#
# ## Exercises
#
# ```{exercise} Five points in 48 dimensions (easy)
# :label: published-rank
# A word holds 900 patches, which quantising has reduced to five distinct
# points. What is the rank of their covariance? What then sets the word's
# width in the other directions?
# ```
#
# ```{solution-start} published-rank
# :class: dropdown
# ```
# The five offsets from the mean, weighted by their counts, sum to zero. So
# they span at most four dimensions, however often each is repeated. In the
# other 44 the patches have no scatter, and the width comes from
# {ref}`the prior <gibbs-gaussians>`, which is the same for every word.

# %%
rng = np.random.default_rng(0)
patches = rng.normal(size=(5, 48))[rng.integers(5, size=900)]
print("rank:", np.linalg.matrix_rank(np.cov(patches.T), tol=1e-9))

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} The bootstrap by hand (medium)
# :label: published-pairs
# Of $n$ test images, only the first method gets $b$ right, and only the
# second gets $c$ right. Find the standard error of the lead. Compare 1.96
# of them with the bootstrap of LDA-VOC over STD-LDA.
# ```
#
# ```{solution-start} published-pairs
# :class: dropdown
# ```
# An image's difference $d$ is $1$, $-1$ or $0$. Its mean is $(b - c)/n$,
# and the mean of $d^2$ is $(b + c)/n$. Its variance is the second less the
# square of the first, and the mean of $n$ independent draws has $1/n$ of
# that variance. So the standard error is
# $\sqrt{b + c - (b - c)^2 / n} \,/\, n$.

# %%
first, second = (
    np.array(list(last[m].right.item()), int) for m in (VOC, STD)
)
n, b, c = len(first), sum(first > second), sum(first < second)
error = 100 * np.sqrt(b + c - (b - c) ** 2 / n) / n
_, low, high = paired_bootstrap(100 * first, 100 * second)
print(f"formula ±{1.96 * error:.1f}, bootstrap ±{(high - low) / 2:.1f}")

# %% [markdown]
# ```{solution-end}
# ```
