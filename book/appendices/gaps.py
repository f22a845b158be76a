# %% [markdown]
# (gap-birds)=
# # Why are we above Larlus and Jurie?
#
# Many of our accuracies lie well above those of {cite:t}`larlus2009`: those of
# {ref}`the topics on Birds <topics-table-1>`, of {ref}`small learnt vocabularies <words-table-2>`,
# and of {ref}`both methods on PASCAL <boxes-table-2>`. For a replication this is not a success,
# because it means that we ran a different experiment. This appendix asks what the difference could
# be. We find two changes that each lower our learnt vocabularies by about the right amount, but
# none that reproduces the published tables as a whole.
#
# ## Vector quantisation of the descriptors
#
# In their section 5.2, the authors mention that they vector quantised their descriptors to save
# memory. That is, they replaced each descriptor by the nearest entry, or *code*, of a fixed table,
# so that one integer could stand for 128 numbers. This happens before the vocabulary is learnt, and
# the codes should not be confused with the words.
#
# We have reason to expect that this harms the learnt words, which
# {ref}`owe much to their covariances <why-ablation>`. With 5,000 codes and 1,000 words, a word
# begins with about five distinct points, and five points say little about a covariance in 48
# dimensions ({ref}`published-rank`).
#
# The paper gives neither the number of codes nor the way in which they were found, so we must
# guess. We take 5,000 centres from a short run of k-means on all the images of a data set. This
# includes the test images, though not their labels. The number has to exceed the paper's 2,000
# words, and we took it from a prototype that had been scored on the test images.

# %% tags=["hide-input"]
import numpy as np

from lmvlib import KMeansVocabulary
from lmvlib.datasets import load_birds, load_butterflies
from lmvlib.study import records, tables
from lmvlib.study.bags import describe, fit_once
from lmvlib.study.claims import claim
from lmvlib.study.metrics import judge, paired_bootstrap
from lmvlib.study.page import interval, published, say
from lmvlib.study.steps import (
    KMEANS,
    LEARNT,
    hellinger_svm,
    make_vocabulary,
    stable_totals,
    train_and_test,
)
from lmvlib.study.storage import cached
from lmvlib.study.tables import pick
from lmvlib.study.word_steps import fit_topics


# %%
def quantise(bags, n_codes):
    """Replace each descriptor by the nearest of `n_codes` centres."""
    table = KMeansVocabulary(
        n_codes, n_iter=5, per_word=20, random_state=0
    )

    def compute():
        table.fit(bags)
        return table.centers_, table.assign(bags)

    centers, codes = cached((bags, table), compute)
    return [centers[image_codes] for image_codes in codes]


def load_bags(data, seed, n_patches, n_codes, every, **features):
    """The training images, the test images, and the bags of both."""
    train, test = train_and_test(data, seed, every)
    paths = [*train.paths, *test.paths]
    images = load_birds() if data == "birds" else load_butterflies()
    images = images.subset(np.isin(images.paths, paths))
    bags = describe(images, {"n_patches": n_patches} | features)
    if n_codes:
        bags = quantise(bags, n_codes)
    bag_of = dict(zip(images.paths, bags))
    return train, test, [bag_of[path] for path in paths]


def svm_is_right(x, y, known):
    """For each image that is not `known`, is the SVM right?"""
    svm = hellinger_svm().fit(x[known], y[known])
    return svm.predict(x[~known]) == y[~known]


def outcome(right, model, counts):
    """The accuracy, and a 0 or a 1 per image for the bootstrap."""
    return {
        "accuracy": 100 * right.mean(),
        "right": "".join(map(str, right.astype(int))),
    } | stable_totals(model, counts)


# %% [markdown]
# ### The effect on Table 1
#
# We repeat the experiment of {ref}`ch-topics` on Birds, and change nothing but the descriptors.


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
    every=1,
):
    train, test, bags = load_bags(
        data, seed, n_patches, n_codes, every, root=root
    )
    y = np.concatenate([train.target, test.target])
    never = np.full(len(test), np.inf)
    known = np.concatenate([train.ranks(seed), never]) < n_labels / 6
    labels = np.where(known, y, -1)
    model, theta, counts = fit_topics(
        bags, labels, method, n_words, seed, n_topics=6, alpha=alpha
    )
    right = model.theta_[~known].argmax(axis=1) == y[~known]
    return outcome(right, model, counts) | {
        "svm": 100 * svm_is_right(theta, y, known).mean(),
        "words": 100 * svm_is_right(counts, y, known).mean(),
    }


# %% tags=["hide-input"]
VOC, STD = "LDA-VOC", "STD-LDA"
# Rounding can move a code, and so reshape a word that has only a few.
CLOSE = {"total": 0, "log_p": 4}
TINY = dict(data="birds", n_words=10, n_patches=30, every=10, seed=0)
TINY |= {"n_codes": 100}


def run_topics(method, n_labels=300, seed=0, **options):
    grid = dict(method=method, n_labels=n_labels, seed=seed) | options
    return records.run(
        "published_topics",
        by_topics,
        records.grid(data="birds", **grid),
        check=TINY | {"method": VOC, "n_labels": 18},
        tolerance=CLOSE,
    )


def bootstrap(first, second):
    """The gain of some runs over others, and its 95% interval."""
    a = [list(map(int, digits)) for digits in first.right]
    b = [list(map(int, digits)) for digits in second.right]
    return paired_bootstrap(100 * np.array(a), 100 * np.array(b))


def compare(method, ours, quantised, key):
    """The last three cells of a row. Notes the excess over the paper."""
    theirs = published(key)
    pair = ours.mean() - theirs, quantised - theirs
    excess.setdefault(method, []).append(pair)
    return [ours, quantised, f"*{theirs:.1f}*"]


HEADS = ["ours, not quantised", "ours, quantised", "published"]
table_1 = pick(records.load("topics_accuracy"), data="birds")
FULL = {"n_words": 1000, "n_patches": 1500, "n_codes": 5000}
full = run_topics([VOC, STD], [66, 198, 300], **FULL)
rows, excess = [], {}
for run in full.itertuples():
    method, n = run.method, run.n_labels
    ours = pick(table_1, method=method, n_labels=n).svm
    key = f"lj/topics/birds/{n}/svm/{method.lower()}/mean"
    rows.append([method, n, *compare(method, ours, run.svm, key)])
caption = """Accuracy (%) of TOPIC-SVM on Birds, with 1,000
words. Without quantisation we give the mean ± standard deviation over five
seeds. With 5,000 codes we made one run, so allow it a similar spread."""
tables.listed(["method", "labels", *HEADS], rows, caption=caption)
voc, std = np.mean(excess[VOC], axis=0), np.mean(excess[STD], axis=0)
last = {m: pick(full, method=m, n_labels=300) for m in (VOC, STD)}
gain = bootstrap(last[VOC], last[STD])
say(f"""On average, quantisation takes LDA-VOC from {voc[0]:.1f} points above
the published values to {voc[1]:.1f} above, but STD-LDA only from
{std[0]:.1f} to {std[1]:.1f}. As a result LDA-VOC loses the advantage that
the paper reports. With 300 labels and TOPIC-BAYES, its gain over STD-LDA
is {interval(*gain)} points. In this appendix, brackets hold the 95%
interval of a {{ref}}`paired bootstrap <def-bootstrap>` over the scored
images.""")
claim("only LDA-VOC falls to the published values", voc[1] < 3 < std[1])
claim("LDA-VOC loses its advantage", judge(*gain) == "inconclusive")

# %% [markdown]
# ### The effect on Table 2
#
# Next we repeat the experiment of {ref}`ch-words` for the three small vocabularies at which our
# learnt words are furthest above the paper's.


# %%
def by_words(
    data, method, n_words, n_patches, seed, n_codes=None, every=1
):
    train, test, bags = load_bags(data, seed, n_patches, n_codes, every)
    words = make_vocabulary(method, n_words, seed)
    words = fit_once(words, bags[: len(train)], train.target)
    counts = words.transform(bags)
    y = np.concatenate([train.target, test.target])
    known = np.arange(len(y)) < len(train)
    return outcome(svm_is_right(counts, y, known), words, counts)


# %% tags=["hide-input"]
CASES = [("birds", 200), ("birds", 500), ("butterflies", 200)]
coarse = records.run(
    "published_words",
    by_words,
    [
        FULL | dict(data=data, n_words=W, method=method, seed=0)
        for method in (LEARNT, KMEANS)
        for data, W in CASES
    ],
    check=TINY | {"method": LEARNT},
    tolerance=CLOSE,
)
table_2, rows = records.load("words_accuracy"), []
for run in coarse.itertuples():
    method, data, W = run.method, run.data, run.n_words
    ours = pick(table_2, data=data, n_words=W, method=method).accuracy
    key = f"lj/words/{data}/{W}/{method.lower()}"
    cells = compare(method, ours, run.accuracy, key)
    rows.append([method, data.title(), W, *cells])
caption = "Test accuracy (%), again from five runs and from one."
tables.listed(
    ["method", "data", "words", *HEADS], rows, caption=caption
)
learnt = np.mean(excess[LEARNT], axis=0)
kmeans = np.mean(excess[KMEANS], axis=0)
large = last[VOC].words.item()
theirs = published("lj/words/birds/1000/lda-voc-bof")
say(f"""Relative to the published values, the learnt words move from
{learnt[0]:+.1f} points to {learnt[1]:+.1f} on average. The k-means words
move the wrong way, from {kmeans[0]:+.1f} to {kmeans[1]:+.1f}, and we have
not traced why. Our guess also seems to spoil a result that matched without
it. When we give the SVM the 1,000 quantised words of the LDA-VOC fit with
300 labels, it scores {large:.1f}%, where the paper has {theirs:.1f}%.""")
claim(
    "quantisation lowers only the learnt words, and 1,000 of them too far",
    abs(learnt[1]) < 3 and 0 < kmeans[0] < kmeans[1] - 3,
    large < theirs - 3,
)

# %% [markdown]
# ### The number of codes matters
#
# To try more settings we reduce the experiment to 200 words and 300 patches per image. This keeps
# the number of patches per word but lowers every accuracy, so these runs should be compared with
# each other and not with the paper.

# %% tags=["hide-input"]
SMALL = {"n_words": 200, "n_patches": 300}
CODES = {"5,000": {"n_codes": 5000}, "20,000": {"n_codes": 20_000}}
CODES["not quantised"] = {}
rows, gains = [], []
for name, codes in CODES.items():
    joint = run_topics(VOC, **SMALL, **codes)
    plain = run_topics(STD, **SMALL, **codes)
    gains.append(bootstrap(joint, plain))
    rows.append(
        [name, joint.accuracy, plain.accuracy, interval(*gains[-1])]
    )
caption = """Accuracy (%) of TOPIC-BAYES on Birds with 300 labels, in one
reduced run per cell."""
tables.listed(["codes", VOC, STD, "gain"], rows, caption=caption)
verdicts = [judge(*gain) for gain in gains]
claim(
    "the gain returns", verdicts == ["inconclusive", "holds", "holds"]
)

# %% [markdown]
# With 20,000 codes, LDA-VOC is ahead again, so quantisation need not remove its advantage. Some
# number of codes would presumably give the published gain, but choosing that number from this table
# would prove nothing.
#
# ## A rival explanation: the prior on the covariances
#
# The paper does not give its prior on the covariances, whereas we tuned ours. A word has a large
# covariance matrix to estimate from few independent patches, so a weaker prior lets it overfit.

# %% tags=["remove-input"]
sweep = pick(records.load("why_settings"), n_topics=6, beta=0.1)
level = sweep.groupby(
    ["n_components", "prior_strength"]
).accuracy.mean()
weak, wide = (
    level[48, 150] - level[48, 10],
    level[48, 150] - level[128, 150],
)
too_high = excess[LEARNT][0][0]  # on Birds, with 200 words
say(f"""On the validation images of Birds, with 200 words,
{{ref}}`weakening the prior <app-words>` from the weight of 150 descriptors
to that of 10 costs {weak:.1f} points. That is close to the {too_high:.1f}
points by which we exceed the paper at this size. Using the paper's 128
dimensions in place of our 48 costs {wide:.1f} points. Neither change
affects k-means, so unlike our guess at the quantisation they would leave
the baseline where it is. We have not run either of them on the test
images, nor on the experiment of Table 1.""")
claim("a weak prior costs about our excess", abs(weak - too_high) < 3)

# %% [markdown]
# (birds-ruled-out)=
# ## What does not explain the baseline
#
# STD-LDA has no covariances, and yet it too is well above the published values. We tried three
# changes to it at the reduced size. The first is quantisation. The second is plain SIFT, which the
# paper describes, in place of our RootSIFT. The third is the prior $\alpha = 50/T$ of
# {cite:t}`griffiths2004`, whom the paper cites for its priors, and who use our $\beta = 0.1$.

# %% tags=["hide-input"]
CHANGES = {
    "5,000 codes": {"n_codes": 5000},
    "plain SIFT": {"root": False},
    r"$\alpha = 50/6$": {"alpha": 8.3},
}
unchanged = run_topics(STD, seed=range(3), **SMALL)
rows = [["none", unchanged.accuracy, ""]]
for name, change in CHANGES.items():
    changed = run_topics(STD, seed=range(3), **SMALL, **change)
    mean, low, high = bootstrap(changed, unchanged)
    rows.append([name, changed.accuracy, interval(mean, low, high)])
    claim(f"{name} does not harm STD-LDA", mean > 0, low > -5)
caption = """Accuracy (%) of STD-LDA with TOPIC-BAYES and 300 labels: mean ±
standard deviation over three reduced runs."""
tables.listed(
    ["change", "accuracy", "difference"], rows, caption=caption
)

# %% [markdown]
# None of the changes lowers the accuracy. It is also unlikely that the paper's descriptors were
# simply weaker than ours, since with 1,000 words our KMEANS-BOF matches theirs on Birds. We have
# not tried other ways of giving the labels to the sampler.
#
# (gap-pascal)=
# ## PASCAL
#
# On PASCAL, both methods lie 2 to 6 points above the published values. The cause cannot be only the
# learnt vocabulary or our use of the boxes, because k-means uses neither and shows most of the same
# excess. Nor is it the split, which is the official one, or the seed, which moves a result by about
# half a point. The patch sizes can explain a part at most, since the worst that we
# {ref}`tried <boxes-table-2>` lose about 2 points.
#
# We have not tested the effect of RootSIFT, of the square roots of the counts, of our assumption
# about the paper's measure, or of our copy of the images, which is JPEG where the originals are
# PNG. Note also that the classes come from different collections of photographs, so any method can
# gain by recognising the collection, for example by the plain backgrounds of many motorbikes.
#
# ## Conclusion
#
# Coarse quantisation brings our learnt vocabularies down to about the published level, and on
# validation images a weak prior on the covariances costs a similar amount. This does not show that
# either was the cause. We tried both knowing the published values, and each quantised result at
# full size rests on a single seed. Our guess of 5,000 codes also removes a gain that the paper
# reports, so it cannot be exactly what the authors did. The excess of STD-LDA on Birds, and that of
# both methods on PASCAL, remain unexplained.
#
# ## Exercises
#
# ```{exercise} Five points in 48 dimensions (easy)
# :label: published-rank
# A word has 900 patches, which quantisation has reduced to five distinct points. What is the rank
# of their covariance? What then sets the width of the word in the other directions?
# ```
#
# ```{solution-start} published-rank
# :class: dropdown
# ```
# The five offsets from the mean, weighted by their counts, sum to zero. They therefore span at most
# four dimensions, however often each is repeated. In the other 44 directions the patches have no
# scatter, and the width comes from the prior, which is the same for every word.
#
# ```{solution-end}
# ```
#
# ```{exercise} The bootstrap by hand (medium)
# :label: published-pairs
# Of $n$ test images, $b$ are classified correctly only by the first method, and $c$ only by the
# second. Find the standard error of the gain. Compare 1.96 standard errors with the bootstrap
# interval for LDA-VOC against STD-LDA, in the reduced run without quantisation.
# ```
#
# ```{solution-start} published-pairs
# :class: dropdown
# ```
# The difference $d$ between the methods on one image is $1$, $-1$ or $0$. The mean of $d$ is
# $(b - c)/n$, and the mean of $d^2$ is $(b + c)/n$, so its variance is $(b + c)/n - (b - c)^2/n^2$.
# The gain is an average of $n$ independent such differences, and has $1/n$ of this variance. Its
# standard error is therefore $\sqrt{b + c - (b - c)^2 / n} \,/\, n$.

# %%
first = np.array(list(joint.right.item()), int)
second = np.array(list(plain.right.item()), int)
n, b, c = len(first), sum(first > second), sum(first < second)
error = 100 * np.sqrt(b + c - (b - c) ** 2 / n) / n
_, low, high = paired_bootstrap(100 * first, 100 * second)
print(f"formula ±{1.96 * error:.1f}, bootstrap ±{(high - low) / 2:.1f}")

# %% [markdown]
# ```{solution-end}
# ```
