# %% [markdown]
# (ch-words)=
# # Classifying by words
#
# ```{admonition} What you will learn
# - How to use the Gaussian words of the model as the vocabulary of a bag of features.
# - How much better they classify than k-means words, and how the bootstrap tests such a gain.
# - How bounding boxes can supervise the model.
# - How to score a yes-or-no classifier by its ROC curve and its equal error rate.
# ```
#
# In {ref}`ch-topics` we reduced each image to a handful of topic proportions, which discards a
# great deal. An alternative is to use the topics only while the vocabulary is being learnt, and
# afterwards to classify an image by its word counts, as in an ordinary
# {ref}`bag of features <def-bag-of-features>`. The central claim of {cite:t}`larlus2009`, in their
# section 5.3.2, is that a vocabulary learnt in this way classifies better than one from k-means.
# They test it on Birds and on two further data sets: Butterflies {cite:p}`lazebnik2004`, and the
# first set of the PASCAL Visual Object Classes challenge of 2005 {cite:p}`everingham2006`.

# %% tags=["hide-input"]
import numpy as np
from scipy.stats import multivariate_normal, norm
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC

from lmvlib import DenseSIFT
from lmvlib.datasets import split_voc2005, voc_boxes
from lmvlib.study import metrics, page, plots, records, tables
from lmvlib.study.bags import describe, fit_once
from lmvlib.study.claims import claim
from lmvlib.study.metrics import equal_error_accuracy
from lmvlib.study.page import interval, published, say, show, subplots
from lmvlib.study.photos import offer_photo
from lmvlib.study.settings import SIFT
from lmvlib.study.steps import (
    KMEANS,
    LEARNT,
    PER_CLASS,
    hellinger_svm,
    make_vocabulary,
    stable_totals,
    train_and_test,
)

sets = records.load("topics_classes")
[tiles] = tables.pick(sets, data="butterflies").itertuples()
bare = dict(xticks=[], yticks=[], frame_on=False)
fig, axes = subplots(1, 7, figsize=(7, 1.5), subplot_kw=bare)
for c, ax in enumerate(axes):
    picture = ax.imshow(tiles.means[c], interpolation="bicubic")
    offer_photo(picture, tiles.files[c])
    ax.set_title(tiles.classes[c].replace("_", "\n"), size=9.5)
caption = """**The seven classes of Butterflies** (Figure 5 of Larlus and
Jurie). Each tile is the mean image of a class, or one of its photographs
if those are shown. Pose and background vary so much that the means are
blurs."""
show(fig, caption, alt="Seven labelled, blurred tiles.", photo=True)

# %% [markdown]
# The claim turns out to be right. The learnt vocabulary wins on all three data sets and at every
# size that we try, and on Birds and Butterflies it wins by most when there are few words.
#
# (words-counting)=
# ## From the model to a bag of features
#
# ### Learning the words
#
# In this chapter every training image has a label, and there is one topic per class, so the topic
# of every training patch is known. The sampler of {ref}`ch-gibbs` then has no topics to draw, and
# the prior $\alpha$ on the topic proportions plays no part. What remains of the model is one
# Gaussian mixture for each class $c$,
#
# $$
# p(x \mid c) = \sum_w \phi_{cw}\, \mathcal N_w(x),
# $$ (words-mixture)
#
# where $x$ is a descriptor and $\mathcal N_w$ is the Gaussian density of word $w$. The classes
# share the same Gaussians, and differ only in the weights $\phi_{cw}$.
#
# The labels influence the vocabulary when the sampler draws a word for a patch, because the patch
# prefers the words that its own class already uses. A word that happens to lean towards one class
# therefore attracts more patches of that class, and its Gaussian changes shape to fit them.
#
# ### Counting the words of an image
#
# To classify a new image we must give a word to each of its patches, and the paper does not say how
# to do this. We cannot use the weights $\phi_{cw}$, since the class is what we are trying to find,
# so we average over the classes. Let $N$ be the number of training patches. Of these, $n_c$ belong
# to class $c$, $n_w$ have word $w$, and $n_{wc}$ do both. If we weight each class by its share
# $n_c / N$ of the patches, the prior probability of a word is
#
# $$
# \begin{aligned}
# p(w) &= \sum_c \frac{n_c}{N}\, \phi_{cw} \\
# &\approx \sum_c \frac{n_c}{N} \frac{n_{wc}}{n_c} = \frac{n_w}{N}.
# \end{aligned}
# $$ (words-share)
#
# In the second line we have replaced $\phi_{cw}$ by the observed frequency $n_{wc} / n_c$, which
# ignores the small pseudo-count $\beta$ that its prior adds. Bayes' rule now gives the posterior
# $p(w \mid x) = p(w)\, \mathcal N_w(x) / p(x)$. Neither $p(x)$ nor $N$ depends on the word, so the
# most probable word of a patch is
#
# $$
# \hat w(x) = \arg\max_w \; (n_w + \beta)\, \mathcal N_w(x),
# $$ (words-likeliest)
#
# where we have put $\beta$ back to smooth the count. The feature vector of an image counts how many
# of its patches receive each word.
#
# If all the words were equally common and had the same spherical covariance, this rule would choose
# the nearest mean, as k-means does. In general it does not. As an example in one dimension, take a
# narrow word with mean 0, standard deviation 0.5 and 300 patches, and a broad word with mean 3,
# standard deviation 2 and 100 patches.

# %%
x = np.array([-2.0, 0.5, 1.3])  # three descriptors
n_w, means, covariances = [300, 100], [0, 3], [0.5**2, 2**2]
beta = 0.1

scores = np.empty((len(x), 2))
for w in range(2):
    density = multivariate_normal(means[w], covariances[w]).pdf(x)
    scores[:, w] = (n_w[w] + beta) * density
w_hat = scores.argmax(axis=1)

for x_i, (narrow, broad) in zip(x, scores):
    print(f"x = {x_i:4}: narrow {narrow:5.1f}, broad {broad:4.1f}")
print("word counts:", np.bincount(w_hat))

# %% [markdown]
# All three descriptors are nearer to the mean of the narrow word, yet two of them go to the broad
# one. The library's `transform` method applies the same rule, with two shortcuts: it skips any word
# that the fit left empty, and it considers only {ref}`the 32 nearest words <ch-fast>` of a patch.
#
# We also use {eq}`words-likeliest` to count the words of the *training* images, although the
# sampler has already given words to their patches. The sampler drew those words with the label in
# view, so they would teach the SVM to rely on a clue that no test image can offer.
#
# ## Birds and Butterflies
#
# We compare two methods, which get the same descriptors, the same number of words and the same
# classifier. The baseline, **KMEANS-BOF**, is the bag of features (BOF) of {ref}`ch-bof`.
# **LDA-VOC-BOF** replaces its k-means words by the learnt ones. As in the paper, the sampler is
# initialised by k-means on the patches of all classes together. We also try a change of our own,
# *per-class initialisation*, which runs k-means within each class so that every class begins with
# words of its own. The following function builds any of the three vocabularies.

# %% tags=["remove-input"]
page.listing(make_vocabulary)

# %% [markdown]
# This experiment is the best one in the book to modify. {ref}`Fetch the two data sets <ref-data>`
# and set `QUICK = True`, and it will run at a small size with whatever changes you make.

# %%
QUICK = False  # False shows the recorded, full-size runs

WORDS, SEEDS = [200, 500, 1000, 2000], range(5)
SIZE = {"every": 1, "n_sweeps": 50}  # uses one image in `every`
if QUICK:
    WORDS, SEEDS = [200], range(3)
    SIZE = {"every": 5, "n_sweeps": 5, "n_patches": 200}

# %% [markdown]
# Birds has an official split into 300 training and 300 test images. We could not obtain the
# official split of Butterflies, so each seed draws its own, with the paper's 182 training and 437
# test images. The first step learns a vocabulary from the training images alone, and then counts
# the words of all the images. Here `train_and_test` returns the two parts of the split, and
# `stable_totals` adds two numbers that serve only the book's automatic tests.


# %%
def encode(data, method, n_words, n_sweeps, every, seed, **features):
    train, test = train_and_test(data, seed, every)
    bags = describe(train, features)
    words = make_vocabulary(method, n_words, seed, n_sweeps=n_sweeps)
    words = fit_once(words, bags, train.target)
    counts = words.transform(bags)
    return {
        "train": counts,
        "train_labels": train.target,
        "test": words.transform(describe(test, features)),
        "test_labels": test.target,
        "classes": test.target_names,
    } | stable_totals(words, counts)


# %% [markdown]
# The second step trains a linear SVM for each pair of classes, as the paper does. The paper does
# not say how it scales the counts, and we take the square roots of the word frequencies. This is
# the `hellinger_svm` of {ref}`ch-bof`, which we write out here so that you can change it.


# %%
def make_svm():
    return make_pipeline(
        Normalizer("l1"),
        FunctionTransformer(np.sqrt),
        SVC(C=10, kernel="linear"),
    )


def word_accuracy(**setting):
    run = encode(**setting)
    svm = make_svm().fit(run["train"], run["train_labels"])
    predicted = svm.predict(run["test"])
    confusion = confusion_matrix(run["test_labels"], predicted)
    return {
        "accuracy": 100 * (confusion.trace() / confusion.sum()),
        "confusion": confusion,
    } | {name: run[name] for name in ("classes", "total", "log_p")}


# %% [markdown]
# (words-table-2)=
# ### Table 2 of Larlus and Jurie

# %% tags=["hide-input"]
DATA, METHODS = ["birds", "butterflies"], [KMEANS, LEARNT, PER_CLASS]
# So few words that k-means, as at full size, samples the patches.
CHECK = dict(data="butterflies", every=4, n_words=8, n_patches=100)
CHECK |= {"method": LEARNT, "n_sweeps": 3, "seed": 0}
CLOSE = {"total": 0, "log_p": 0.03}
runs = records.run(
    "words_accuracy",
    word_accuracy,
    records.grid(
        data=DATA, n_words=WORDS, method=METHODS, seed=SEEDS, **SIZE
    ),
    check=CHECK,
    tolerance=CLOSE | {"accuracy": 5},
)
gains, excess = {}, {}  # over k-means, and over the published values


def table_2(data, runs, caption):
    """Display one data set's part of the table."""
    rows = []
    for W, both in tables.pick(runs, data=data).groupby("n_words"):
        row = [W]
        for method in LEARNT, KMEANS:
            ours = tables.pick(both, method=method).accuracy
            key = f"lj/words/{data}/{W}/{method.lower()}"
            theirs = published(key + "/mean" * (data == "voc2005"))
            excess[data, W, method] = ours.mean() - theirs
            row += [ours, f"*{theirs:.1f}*"]
        gains[data, W] = tables.gain(both, "method", LEARNT, KMEANS)
        rows.append([*row, interval(*gains[data, W])])
    heads = ["words", "learnt, ours", "learnt, published"]
    heads += ["k-means, ours", "k-means, published", "our gain"]
    tables.listed(heads, rows, caption=caption)


caption = f"""**Birds.** Test accuracy (%) with learnt words (LDA-VOC-BOF)
and k-means words (KMEANS-BOF): mean ± standard deviation over
{len(SEEDS)} seeds. The gain is the difference between runs with the same
seed, with its 95% confidence interval."""
table_2("birds", runs, caption)
caption = """**Butterflies.** The same measurements. Here the seed also
draws the split into training and test images."""
table_2("butterflies", runs, caption)

# %% [markdown]
# (words-gain)=
# **The central claim holds.** At every size, and on both data sets, the confidence interval of the
# gain lies above zero. As in the paper, the gain is largest for small vocabularies. In our runs,
# 500 learnt words classify better than 1,000 k-means words on both data sets, whereas in the
# published results they do so only on Birds.
#
# **With 1,000 words or more, every accuracy matches the published one** to within 3 points. With
# fewer words our learnt vocabularies score well above the paper's, and so our gains are larger than
# the published ones. The likeliest reason is that we reduce the descriptors to 48 dimensions,
# while the paper keeps all 128. In 128 dimensions a Gaussian has about seven times as many
# parameters to learn. We tried {ref}`ten changes to our experiment <gap-readings>` on Birds, with
# one seed each, and using 128 dimensions comes closest to the published accuracies. Since we chose
# it by those accuracies, we {ref}`tested it on Butterflies <gap-predictions>`. There it matches the
# paper at three of the four sizes, and with 200 words it is still 4 points too high. Vector
# quantisation of the descriptors, which the paper mentions without giving the number of codes, fits
# less well: it removes most of the gain at both sizes that we tried.

# %% tags=["remove-input"]
accuracy = runs.groupby(["data", "method", "n_words"]).accuracy.mean()
for (data, _), gain in gains.items():
    claim("learnt words win", metrics.judge(*gain) == "holds")
    claim("few words gain most", gain <= gains[data, WORDS[0]])
for (data, W, method), points in excess.items():
    if W >= 1000:
        claim("large vocabularies match", abs(points) <= 3)
    elif method == LEARNT:
        claim("small learnt vocabularies are higher", points > 3)
    if W == 500:
        halved = (
            accuracy[data, LEARNT, W] - accuracy[data, KMEANS, 1000]
        )
        claim("500 learnt words beat 1,000 from k-means", halved > 0)
extra = accuracy[:, PER_CLASS] - accuracy[:, LEARNT]
say(f"""Per-class initialisation, which is not in the tables, changes the
mean accuracy of the learnt words by between {extra.min():+.1f} and
{extra.max():+.1f} points, depending on the data set and the number of
words, and by {extra.mean():+.1f} on average. The
library uses it by default when every image has a label.""")

# %% [markdown]
# On Birds the words also classify better than the topics of {ref}`ch-topics`. The paper puts this
# difference at over 30 points, but we find {ref}`less than half of that <remarks-words-topics>`,
# because our topics do so much better than theirs.
#
# When you compare these tables with the paper, bear in mind that we chose the patch sizes and the
# priors {ref}`by cross-validation <words-settings>`, in a search that began from values which had
# been scored on test images.
# The paper also seems to include the unlabelled test images in the fit. We leave them out, and
# adding them makes {ref}`no clear difference <remarks-test-images>`. Finally, four of the 300
# official test images of Birds also occur among the training images, which may make those four easy
# for every method.
#
# (words-live)=
# ### Would the gain survive other test images?
#
# The confidence intervals above describe how the gain varies from one seed to another. On Birds,
# however, every seed is scored on the same 300 test images, and those images might happen to suit
# one method. We would like to repeat the experiment on fresh test sets, but we have only one.
#
# (def-bootstrap)=
# The **bootstrap** imitates fresh test sets by resampling the one that we have. We draw 300 of its
# images *with replacement*, so that some appear twice and others not at all, and compute the gain
# on this sample. After many such draws, the middle 95% of the gains form a confidence interval. We
# score both methods on the same draw, which makes this a *paired* bootstrap, so that an image that
# is hard for both has no effect on their difference.
#
# The book includes the word counts of one run on Birds, with 200 words, so the following lines work
# without the photographs.

# %% tags=["hide-input"]
ONE_RUN = dict(data="birds", n_words=200, n_sweeps=50, every=1, seed=0)
birds = records.run(
    "words_counts",
    encode,
    records.grid(**ONE_RUN, method=METHODS),
    check=CHECK,
    tolerance=CLOSE | {"train_labels": 0, "test_labels": 0},
)

# %%
right = {}  # for each test image, 100 if it is right and 0 if not
for run in birds.itertuples():
    svm = make_svm().fit(run.train, run.train_labels)
    right[run.method] = 100 * (svm.predict(run.test) == run.test_labels)

difference = right[LEARNT] - right[KMEANS]
rng = np.random.default_rng(0)
draws = rng.choice(difference, size=(2000, len(difference)))
low, high = np.percentile(draws.mean(axis=1), [2.5, 97.5])

# %% tags=["remove-input"]
say(f"""The bootstrap interval extends about {(high - low) / 2:.0f} points on
either side of this run's gain. It is much wider than the interval over seeds, so
the choice of test images is the larger source of uncertainty. Even so,
the whole interval lies far above zero. Neither of the two intervals
covers the choice of the training images.""")
claim("the interval is wide, and above zero", high - low > 8, low > 8)

# %% [markdown]
# (words-table-3)=
# ### Table 3 of Larlus and Jurie
#
# To show which classes are confused, the paper gives the confusion matrices of its best runs with
# 2,000 words, and we do the same. A run that is selected by its test score flatters the method, so
# the means over seeds, in the two tables above, are the numbers to quote.

# %% tags=["hide-input"]
fig, axes = subplots(1, 2, figsize=(7.4, 3.5))
best, columns, apart = {}, [], []
for ax, data in zip(axes, DATA):
    five = tables.pick(
        runs, data=data, method=LEARNT, n_words=WORDS[-1]
    )
    run = five.loc[five.accuracy.idxmax()]
    best[data] = confusion = np.array(run.confusion)
    names = [name.replace("_", " ") for name in run.classes]
    plots.draw_confusion(ax, confusion, names)
    ax.set_title(data.title())
    ours = 100 * confusion.diagonal() / confusion.sum(axis=1)
    key = f"lj/best_run/{data}"
    theirs = [published(f"{key}/{c + 1}") for c in range(len(names))]
    apart.extend(np.abs(ours - theirs))
    total = ["**all**", run.accuracy, published(key)]
    columns.append([total, *zip(names, ours, theirs)])
    claim(
        "the best runs match", abs(run.accuracy - published(key)) <= 3
    )
caption = f"""**Confusion matrices of our best runs** with {WORDS[-1]:,}
learnt words. Each cell counts test images. The errors are scattered,
except for those between the two kinds of monarch."""
show(fig, caption, alt="Two confusion matrices with dark diagonals.")

columns[0].append(["", "", ""])  # there is one bird fewer
heads = ["bird", "ours (%)", "published (%)"]
heads += ["butterfly", "ours (%) ", "published (%) "]
rows = [[*bird, *butterfly] for bird, butterfly in zip(*columns)]
caption = """Test accuracy of the same runs, by class. The paper numbers
its classes without naming them, and we assume alphabetical order. For
Butterflies, the number of test images in each row of the paper's confusion
matrix confirms that order."""
tables.listed(heads, rows, caption=caption)

errors = best["butterflies"] + best["butterflies"].T
np.fill_diagonal(errors, 0)
monarchs = published("lj/best_run/butterflies/monarchs_confused")
say(f"""**Both overall accuracies match the published ones** to within 3
points, and so do those of {np.sum(np.array(apart) <= 3)} of the
{len(apart)} classes. The commonest error on Butterflies is also the same.
Monarchs with closed wings and monarchs with open wings are mistaken for
each other {errors[3, 4]} times in our run, and {monarchs:.0f} times in
the paper's.""")
claim("the monarchs are confused most", errors[3, 4] == errors.max())

# %% [markdown]
# (ch-boxes)=
# ## Learning from boxes: PASCAL
#
# The PASCAL data set has 684 training and 689 test images of motorbikes, bicycles, people and cars.
# An image label says only that a bicycle is *somewhere* in the picture, and most of the patches
# that inherit this label show the street. PASCAL also provides a *bounding box*, a rectangle around
# each object, which says much more.
#
# (boxes-labels)=
# ### From boxes to labels
#
# The model can use boxes without any change, because a topic belongs to a patch and not to a whole
# image. The paper does not say exactly how it uses the boxes. We give the model five topics, one
# for each kind of object and one for the background, and label each patch by the box that contains
# its centre. Only the vocabulary sees the boxes. Every image is afterwards represented by the word
# counts of all its patches, so no box is needed for a test image.

# %%
BACKGROUND = 4


def label_patches(frames, boxes, classes):
    x, y, _ = frames.T  # the centres of the patches
    labels = np.full(len(frames), BACKGROUND)
    for (left, top, right, bottom), c in zip(boxes, classes):
        inside = (left <= x) & (x < right) & (top <= y) & (y < bottom)
        labels[inside] = c
    return labels


# %% [markdown]
# (boxes-measure)=
# ### The ROC curve and the equal error rate
#
# PASCAL poses four separate yes-or-no questions, such as "does this image contain a person?". Plain
# accuracy is a poor measure for such a question. Only 84 of the 689 test images show people, so a
# classifier that always says no is 88% accurate. We need a measure that treats the two kinds of
# image separately.
#
# For each question, an SVM gives every image a score $s$, and we answer yes when the score exceeds
# a threshold $\tau$. The *true-positive rate* (TPR) is the fraction of the images with a person for
# which we answer yes, and the *false-positive rate* (FPR) is the same fraction among the images
# without one:
#
# $$
# \begin{aligned}
# \text{TPR}(\tau) &= p(s > \tau \mid \text{person}), \\
# \text{FPR}(\tau) &= p(s > \tau \mid \text{no person}).
# \end{aligned}
# $$ (boxes-rates)
#
# (def-roc-curve)=
# As we lower the threshold, both rates rise from 0 to 1. The plot of the true-positive rate against
# the false-positive rate is called the **ROC curve**, for *receiver operating characteristic*.
# Scores that carry no information give the diagonal, and better scores bend the curve towards the
# top left corner.
#
# (def-equal-error-rate)=
# To summarise the curve by one number, we find the threshold at which the two kinds of error are
# equally frequent, so that $1 - \text{TPR} = \text{FPR}$. Their common value is the **equal error
# rate**. The challenge reports one minus this value, the **true-positive rate at equal error**,
# which is 50% for guessing and 100% for perfect scores. The threshold is chosen on the test images,
# so the measure judges how well the scores rank the images, and not a finished classifier. Larlus
# and Jurie do not name their measure for PASCAL, and we assume that it is the challenge's.

# %% tags=["hide-input"]
s = np.linspace(-4, 6, 501)
fig, (left, right) = subplots(
    1, 2, figsize=(7, 2.5), width_ratios=[3, 2]
)
left.plot(s, norm.pdf(s), "--", label="no person")
left.plot(s, norm.pdf(s, loc=2), label="person")
left.fill_between(s, norm.pdf(s), where=s >= 1, alpha=0.3)
left.fill_between(s, norm.pdf(s, loc=2), where=s <= 1, alpha=0.3)
left.set(xlabel="score $s$", ylabel="density")
left.legend(loc="upper left", handlelength=1.2, borderaxespad=0)
right.plot(norm.sf(s), norm.sf(s, loc=2), "k")
right.plot([0, 1], [1, 0], ":", color="0.5")
right.plot(norm.sf(1), norm.sf(1, loc=2), "oC3")
right.set(xlabel="false-positive rate", ylabel="true-positive rate")
right.set_aspect("equal")
caption = f"""**The equal error rate of two Gaussian scores.** On the left,
the threshold $\\tau = 1$ makes the two shaded errors equal. On the right
is the ROC curve. The errors are equal where it crosses the dotted line, at
a true-positive rate of {norm.sf(1, loc=2):.0%}."""
show(fig, caption, alt="Two overlapping bell curves, and an ROC curve.")

# %% [markdown]
# (boxes-experiment)=
# ### The experiment
#
# The paper takes 10,000 patches per image, which makes 14 million in all. We count the words of all
# of them, but to save time and memory we learn each vocabulary from 600 random patches per training
# image. Both methods learn from the same sample.


# %%
def sample_patches(images, sift, n_kept, seed):
    """Some of each image's descriptors, and their labels."""
    rng = np.random.default_rng(seed)
    bags, labels = [], []
    for path in images.paths:
        bag, frames = sift.extract(path)
        kept = rng.permutation(len(bag))[:n_kept]
        boxes, classes = voc_boxes(path)
        bags.append(bag[kept])
        labels.append(label_patches(frames[kept], boxes, classes))
    return bags, labels


def count_words(images, sift, vocabularies):
    """Each vocabulary's (n_images, W) counts, from one pass of SIFT."""
    counts = [[] for _ in vocabularies]
    for start in range(0, len(images), 100):
        bags = sift.transform(images.paths[start : start + 100])
        for blocks, words in zip(counts, vocabularies):
            blocks.append(words.transform(bags))
    return [np.concatenate(blocks) for blocks in counts]


# %% [markdown]
# A run fits several vocabularies to the sample, and then trains one SVM for each vocabulary and
# each of the four questions.


# %%
def box_accuracy(
    data, held_out, features, n_kept, models, seed, every=1
):
    """Score each (method, n_words) in `models` on the four classes."""
    # `held_out` is "test" or "validation". Use one image in `every`.
    kept = slice(0, None, every)
    train, test = (
        part.subset(kept) for part in split_voc2005(held_out)
    )
    sift = DenseSIFT(**SIFT | features)
    # Learn the words from a sample, but count them in all patches.
    bags, labels = sample_patches(train, sift, n_kept, seed)
    vocabularies = [
        make_vocabulary(method, n_words, seed).fit(bags, labels)
        for method, n_words in models
    ]
    train_counts = count_words(train, sift, vocabularies)
    test_counts = count_words(test, sift, vocabularies)
    rates, margins = [], []
    for counts, new_counts in zip(train_counts, test_counts):
        for c in range(4):  # does the image contain class c?
            svm = hellinger_svm().fit(counts, train.target == c)
            scores = svm.decision_function(new_counts)
            present = test.target == c
            rates.append(equal_error_accuracy(present, scores))
            margins.append(np.where(present, scores, -scores).mean())
    return {
        "accuracy": 100 * np.reshape(rates, (-1, 4)),
        # The rest serve only the book's automatic tests.
        "margin": np.mean(margins),
        "total": test_counts[-1].sum(),
        "labels": np.bincount(np.concatenate(labels)),
        "log_p": getattr(vocabularies[-1], "log_probability_", [0])[-1],
    }


# %% [markdown]
# (boxes-table-2)=
# ### Table 2 of Larlus and Jurie, continued

# %% tags=["hide-input"]
SIZES = [17, 24, 34, 48, 68]
MODELS = tuple((m, W) for W in (200, 500, 1000) for m in METHODS[:2])
TEST = dict(data="voc2005", held_out="test", n_kept=600, models=MODELS)
TEST["features"] = {"n_patches": 10_000, "sizes": SIZES}
VALIDATE = dict(data="voc2005", held_out="validation", seed=0)
TINY = VALIDATE | dict(features={"n_patches": 100}, n_kept=80, every=9)
pascal = records.run(
    "boxes_accuracy",
    box_accuracy,
    records.grid(**TEST, seed=range(5)),
    check=TINY | {"models": [(KMEANS, 20), (LEARNT, 20)]},
    tolerance={"total": 0, "labels": 0, "margin": 0.05, "log_p": 300},
).explode(["models", "accuracy"])  # a row for each seed and model
pascal["method"] = pascal.models.str[0]
pascal["n_words"] = pascal.models.str[1]
pascal["accuracy"] = pascal.accuracy.map(np.mean)
caption = """**PASCAL.** True-positive rate (%) at equal error on the
official test images, averaged over the four classes: mean ± standard
deviation over five seeds. We cannot compare single classes, because the
paper numbers them without naming them."""
table_2("voc2005", pascal, caption)
for method, W in MODELS:
    mean, low, _ = gains["voc2005", W]
    claim("PASCAL gains 2 to 4 points", low > 0, 2 <= round(mean) <= 4)
    points = excess["voc2005", W, method]
    claim("we are 2 to 7 points higher", 2 <= round(points) <= 7)
    only = (method, W) == (KMEANS, 1000)
    claim("only 1,000 k-means words match", (points <= 3) == only)

tried = [[8, 12, 17, 24, 34], [12, 17, 24, 34, 48], SIZES]
tried += [[24, 34, 48, 68, 96]]
base = VALIDATE | {"n_kept": 600, "models": [(KMEANS, 500)]}
features = records.grid(n_patches=2500, sizes=tried)
search = records.run(
    "boxes_search",
    box_accuracy,
    [base | {"features": one} for one in features],
    check=TINY | {"models": [(KMEANS, 20)]},
    tolerance={"total": 0, "labels": 0, "margin": 0.3},
)
rates = search.accuracy.map(np.mean)
say(f"""The objects in PASCAL can be much smaller than a bird, so its patches
are smaller too. Their sides are {SIZES[0]} to {SIZES[-1]} pixels in an image of
200 × 200 pixels, and grow in proportion in a larger image. We chose them with
k-means words on the official validation images, but from a grey, re-encoded
copy. On the original files, the four ranges that we tried score from
{rates.min():.1f}% to {rates.max():.1f}% in one run each, and ours is the lowest.
Tuning again might therefore raise both methods a little.""")
claim("our sizes validate worst", tried[rates.argmin()] == SIZES)
claim("the sizes matter by about a point", round(np.ptp(rates)) == 1)

# %% [markdown]
# (boxes-verdict)=
# **The claim holds on PASCAL too**, at every size. The gain is 2 to 4 points, and as in the paper
# it is smaller than on Birds and Butterflies, where k-means leaves more errors to remove. The
# intervals cover only the seeds, since all the runs share one test set. **Both methods score 2 to 7
# points above the published values**, so only k-means with 1,000 words is close enough to match. We
# {ref}`have not found the reason <gap-pascal>`.
#
# ## Summary
#
# - When every image is labelled, the model is a Gaussian mixture for each class, with shared
#   Gaussians. A new patch receives its most probable word.
# - These words classify better than k-means words on all three data sets.
# - Topics belong to patches, so bounding boxes can supervise the model without any change to it.
# - Repeating a run with other seeds measures the luck of the fit, and the bootstrap measures the
#   luck of the test set.
#
# ## Further reading
#
# {cite:t}`chatfield2011` compare later ways to encode patches on equal terms, and
# {cite:t}`everingham2006` describe the PASCAL challenge. {cite:t}`murphy2012` covers ROC curves in
# section 5.7.2, and the bootstrap in section 6.2.1.
#
# ## Exercises
#
# ```{exercise} Two kinds of average (easy)
# :label: words-average
# The classes of Butterflies differ in size. From the confusion matrix of the best run, compute both
# the overall accuracy and the mean of the accuracies of the classes. When are the two sure to
# agree?
# ```
#
# ```{solution-start} words-average
# :class: dropdown
# ```
# The overall accuracy is the mean of the accuracies of the classes, weighted by their numbers of
# test images. The two are therefore equal when the classes have equal sizes, as in Birds. On
# Butterflies they agree only because the large and the small classes do about equally well.

# %%
confusion = best["butterflies"]
overall = confusion.trace() / confusion.sum()
by_class = np.mean(confusion.diagonal() / confusion.sum(axis=1))
print(f"overall {overall:.1%}, mean of the classes {by_class:.1%}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} The boundary between two words (medium)
# :label: words-border
# What shape has the set of descriptors at which two words tie in {eq}`words-likeliest`? When is it
# a plane, as it is for k-means?
# ```
#
# ```{solution-start} words-border
# :class: dropdown
# ```
# Take the logarithms of the two scores and subtract them. If the covariances are $\Sigma_1$ and
# $\Sigma_2$, the terms of second order in $x$ leave
# $\tfrac12 x^\top (\Sigma_2^{-1} - \Sigma_1^{-1})\,x$. The boundary is therefore a quadratic
# surface, and it is a plane when the covariances are equal. A narrow word can even be an island
# inside a broad one, as it is in our one-dimensional example.
#
# ```{solution-end}
# ```
#
# ```{exercise} A leak (hard)
# :label: words-leak
# To save time, someone learns the vocabulary once from all the labelled images, and cross-validates
# only the SVM. With k-means, which ignores the labels, this does little harm. Show that with learnt
# words it can find classes in pure noise.
# ```
#
# ```{solution-start} words-leak
# :class: dropdown
# ```
# Give arbitrary labels to bags of random numbers, so that no honest method can expect more than
# 50%. The words still fit the patches of each class, including those of the images that are held
# out later, and so the counts reveal the labels. Fitting the whole pipeline inside each fold of the
# cross-validation removes the leak.

# %%
noise = list(np.random.default_rng(0).normal(size=(200, 20, 16)))
labels = np.arange(200) % 2
words = make_vocabulary(PER_CLASS, 200, seed=0, n_sweeps=5)

counts = words.fit_transform(noise, labels)
leaky = cross_val_score(make_svm(), counts, labels).mean()
pipeline = make_pipeline(words, make_svm())
honest = cross_val_score(pipeline, noise, labels).mean()
page.live(f"Accuracy: {leaky:.0%} with the leak, {honest:.0%} without.")
claim("only the leak finds classes", leaky > 0.8, honest < 0.65)

# %% [markdown]
# ```{solution-end}
# ```
