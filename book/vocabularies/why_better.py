# %% [markdown]
# (ch-why)=
# # Why the words are better
#
# ```{admonition} What you will learn
# - How to measure what a word says about the class, and why this must be done on held-out images.
# - How an ablation divides a gain among the parts of a method.
# - Which part of the model makes its vocabulary better than that of k-means.
# ```
#
# The learnt words of {ref}`ch-words` differ from k-means words in several ways at once: they have
# covariances, they were fitted with the labels in view, and in our version they describe
# descriptors that {ref}`principal component analysis <def-pca>` (PCA) has shortened.
# {cite:t}`larlus2009` credit the labels, and show in their section 5.4 that some words become
# specific to one class. We shall confirm this observation, but we shall also find that
# most of the gain in accuracy comes from the covariances.

# %% tags=["hide-input"]
import numpy as np
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances_argmin

from lmvlib import DenseSIFT, KMeansVocabulary, plot
from lmvlib.datasets import data_home, read_image
from lmvlib.study import metrics, records, tables
from lmvlib.study.bags import describe, fit_once, mean_patches
from lmvlib.study.claims import claim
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


def training_files(data, seed, every):
    paths = train_and_test(data, seed, every)[0].paths
    names = [path.relative_to(data_home()).as_posix() for path in paths]
    return {"files": names, "n": len(names)}


DATA = ["birds", "butterflies"]
files = records.run(
    "why_files",
    training_files,
    records.grid(data=DATA, seed=0, every=1),
    check=dict(data="birds", seed=0, every=50),
    tolerance={"n": 0},
).files
drawn = records.preview("why_specific").query("n_shown > 0")
drawn = drawn.sort_values("data")
fig, axes = subplots(1, 2, figsize=(7, 3.2), width_ratios=[5, 2.6])
for ax, run, names in zip(axes, drawn.itertuples(), files):
    classes = [name.replace("_", " ") for name in run.classes]
    plot.patches(run.patches, classes, ax=ax)
    ax.set(xlabel="rank of the word", title=run.data.title())
    for c, rank in np.ndindex(len(classes), 2):
        image, *frame = run.typical[c][rank]
        tile = ax.images[c * run.n_shown + rank]
        offer_photo(tile, names[int(image)], crop=frame)
caption = """**The learnt words that are most specific to each class**
(Figure 6 of Larlus and Jurie), among those that occur in at least ten
training images. Each tile is the mean of a word's patches. If photographs
are shown, the first two columns show the word's most typical patch."""
show(fig, caption, alt="Small patches in rows, one row for each class.")

# %% [markdown]
# (why-counting)=
# ## What a word says about the class
#
# Suppose that we are told the word $w$ of a single patch, and must guess the class $c$ of its
# image. If $n_{wc}$ of the $n_c$ patches of class $c$ have this word, we can estimate $p(w \mid c)$
# by $n_{wc} / n_c$. When the classes are equally probable beforehand, their prior cancels in Bayes'
# rule, and
#
# $$
# \begin{aligned}
# p(c \mid w) &= \frac{p(w \mid c)}{\sum_{c'} p(w \mid c')} \\
# &\approx \frac{n_{wc} / n_c}{\sum_{c'} n_{wc'} / n_{c'}}.
# \end{aligned}
# $$ (why-posterior)
#
# A word that all six classes of Birds use equally often has $p(c \mid w) = 1/6$ for each of them.
# Larlus and Jurie call a word *specific* to a class if $p(c \mid w) > 0.9$.


# %%
def count_by_class(counts, y):
    """The (W, C) counts n_wc, from (n_images, W) word counts."""
    return counts.T @ (y[:, None] == np.unique(y))


def class_given_word(n_wc):
    p = n_wc / n_wc.sum(axis=0)  # p(w | c)
    return p / p.sum(axis=1, keepdims=True).clip(min=1e-12)


# %% [markdown]
# The paper does not say which patches it counts, and the choice matters. We try three.
#
# - *Sampled*: the words that the sampler drew for the training patches. It drew them with the
#   labels in view, so they are bound to look specific.
# - *Training*: the most probable words of the same patches, by {eq}`words-likeliest`. The labels
#   are now hidden, but they helped to shape the Gaussians around these very patches.
# - *Held out*: the most probable words of the test images, which the fit never saw. Only this count
#   is safe from {ref}`overfitting <def-overfitting>`.
#
# To judge a whole vocabulary by one number, we also let each word vote for the class that it
# favours in training, and measure how many single held-out patches these votes classify correctly.

# %% tags=["hide-input"]
PAPER = "the paper's model"
METHODS = {"k-means": KMEANS, PAPER: LEARNT, PER_CLASS: PER_CLASS}


def word_pictures(model, train, features, p, n_shown):
    """Each class's most specific words, among those in ten images."""
    bags, sift = describe(train, features), DenseSIFT(**SIFT | features)
    words, W = model.assign(bags), len(p["training"])
    n_images = sum(np.bincount(w, minlength=W) > 0 for w in words)
    merit = p["training"].T * (n_images >= 10)
    best = np.argsort(-merit, axis=1)[:, :n_shown]
    # These four arrays have a row for every training patch.
    X = np.vstack([model.project(bag) for bag in bags])
    w = np.hstack(words)
    image = np.repeat(range(len(bags)), list(map(len, bags)))
    shapes = [read_image(path).shape for path in train.paths]
    frames = np.vstack([sift.frames(shape) for shape in shapes])

    def typical(word):  # the patch that is nearest to the word's mean
        own = np.flatnonzero(w == word)
        [k] = pairwise_distances_argmin([model.means_[word]], X[own])
        return [image[own[k]], *frames[own[k]].round()]

    return {
        "patches": mean_patches(train.paths, sift, words, best),
        "typical": [[typical(word) for word in row] for row in best],
        "p_shown": {
            way: np.take_along_axis(p[way].T, best, 1).mean()
            for way in p
        },
    }


# %%
def specific_words(
    data, method, n_words, n_patches, n_shown, seed, every=1, **options
):
    train, test = train_and_test(data, seed, every)
    features = {"n_patches": n_patches}
    bags, new = describe(train, features), describe(test, features)
    model = make_vocabulary(METHODS[method], n_words, seed, **options)
    model = fit_once(model, bags, train.target)
    # n_wc and p(c | w), for each of the three ways of counting.
    n = {
        "training": count_by_class(model.transform(bags), train.target),
        "held out": count_by_class(model.transform(new), test.target),
    }
    # k-means samples nothing, so it repeats its training counts.
    n["sampled"] = getattr(model, "word_counts_", n["training"])
    p = {way: class_given_word(n_wc) for way, n_wc in n.items()}
    # A held-out patch is right if its word votes for its class.
    vote = p["training"].argmax(axis=1)
    right = n["held out"][np.arange(n_words), vote].sum()
    bins = np.linspace(0, 1, 21)  # for p(c | w) of the first class
    result = {
        "patch_accuracy": 100 * right / n["held out"].sum(),
        "specific": {k: np.sum(p[k] > 0.9, axis=0) for k in p},
        "histogram": {k: np.histogram(p[k][:, 0], bins)[0] for k in p},
        "classes": train.target_names,
    }
    if n_shown:  # the tiles of the opening figure
        result |= word_pictures(model, train, features, p, n_shown)
    return result | stable_totals(model, n["training"])


# %% [markdown]
# (why-figure-6)=
# ### Figure 6 of Larlus and Jurie

# %% tags=["hide-input"]
TINY = dict(data="butterflies", n_words=20, n_patches=100, every=4)
TINY |= dict(n_sweeps=3, seed=0)
CLOSE = {"total": 0, "log_p": 0.03}
settings = records.grid(data=DATA, method=list(METHODS), seed=range(3))
for setting in settings:
    setting |= dict(n_patches=1500, n_words=1000, n_shown=0)
    if setting["method"] == PAPER and setting["seed"] == 0:
        setting["n_shown"] = 5 if setting["data"] == "birds" else 3
words = records.run(
    "why_specific",
    specific_words,
    settings,
    check=TINY | {"method": PER_CLASS, "n_shown": 0},
    tolerance=CLOSE | {"patch_accuracy": 0.5},
)
NAMES = {"k-means": "k-means", PAPER: "learnt"}
NAMES[PER_CLASS] = "learnt, per-class"
birds = {m: tables.pick(words, data="birds", method=m) for m in NAMES}
fig, axes = subplots(1, 2, sharey=True, figsize=(7, 2.3))
for ax, way in zip(axes, ["training", "held out"]):
    for method, line in ("k-means", "--"), (PAPER, "-"):
        n = np.mean([h[way] for h in birds[method].histogram], axis=0)
        edges = np.linspace(0, 1, 21)
        ax.stairs(n, edges, label=NAMES[method], ls=line, lw=1.6)
    ax.axvspan(0.9, 1, color="0.92", zorder=0)
    ax.set_yscale("symlog", linthresh=1)
    ax.set(xlabel=r"$p(\mathrm{egret} \mid w)$", title=way)
axes[0].set(ylabel="number of words")
axes[1].legend(loc="upper right", bbox_to_anchor=(0.92, 1.08))
caption = """**What 1,000 words say about the egret**, the first class of
Birds, averaged over three seeds. On the training images, many learnt words
lie in the grey band, where they are specific. On held-out images, few do."""
show(
    fig,
    caption,
    alt="Two panels of histograms, on a logarithmic scale.",
)

rows = []
for (data, method), runs in words.groupby(
    ["data", "method"], sort=False
):
    ways = ["sampled", "training", "held out"]
    per_class = [runs.specific.str[way].map(np.mean) for way in ways]
    row = [data.title(), NAMES[method], *per_class, runs.patch_accuracy]
    rows.append(row)
caption = """The average number of specific words per class, out of 1,000
words, counted in three ways, and the accuracy on single held-out patches:
mean ± standard deviation over three seeds. "Per-class" is our per-class
initialisation. Since k-means samples nothing, its first two counts agree."""
heads = ["data", "vocabulary", *ways, "patches right (%)"]
tables.listed(heads, rows, caption=caption)

seen = birds[PAPER].specific.str["training"].str[0].mean()
unseen = birds[PAPER].specific.str["held out"].str[0].mean()
baseline = birds["k-means"].specific.str["training"].str[0].mean()
claimed = published("lj/specific_words/lda-voc-bof")
claimed_baseline = published("lj/specific_words/kmeans-bof")
say(f"""For the first class of Birds, the paper finds more than {claimed:.0f}
specific words with its model and {claimed_baseline:.0f} with k-means. On the
training images we find {seen:.0f} and {baseline:.0f}, so **the claim
holds**. On held-out images, however, only {unseen:.0f} learnt words pass
the same test, so most of the specificity is overfitting. Some of it is
real, since the learnt words classify more of the held-out patches
correctly.""")
right = words.groupby(["data", "method"]).patch_accuracy.mean()
claim(
    "learnt words are specific, but mostly on the training images",
    seen > claimed and round(baseline) == claimed_baseline,
    unseen < claimed / 2,
    all(right[:, PAPER] > right[:, "k-means"] + 4),
)

# %% [markdown]
# ## Taking the model apart
#
# (def-ablation)=
# That specific words exist does not show that they cause the gain. To find the cause we use an
# **ablation**, an experiment that removes or adds the parts of a method one at a time and measures
# what each is worth. The paper has no ablation, so this section is our own.
#
# Our sampler can fit several simpler models. The covariance of a word can be *full*, *diagonal*
# (one variance per dimension) or *spherical* (one variance, shared by all the dimensions). The
# topics can be *labelled*, as in the paper, *free* (still as many topics as classes, but with the
# labels hidden), or absent, which leaves an ordinary Gaussian mixture. To these we add three
# versions of k-means: on the descriptors, on their principal components, and within each class
# separately, which is the simplest way to use labels. Each of these vocabularies goes to the same
# SVM.

# %%
# The covariances and the topics of each Gaussian variant.
GAUSSIAN = {
    "spherical": ("spherical", None),
    "diagonal": ("diag", None),
    "full": ("full", None),
    "full, free topics": ("full", "free"),
    "spherical, labelled topics": ("spherical", "labelled"),
    PAPER: ("full", "labelled"),
}


def fit_variant(variant, bags, y, n_words, seed, **options):
    C = len(set(y))
    if variant in GAUSSIAN:
        covariances, topics = GAUSSIAN[variant]
        options["covariance_type"] = covariances
        options["n_topics"] = 1 if topics is None else C
        model = make_vocabulary(LEARNT, n_words, seed, **options)
        # Only labelled topics see the classes y.
        return fit_once(
            model, bags, y if topics == "labelled" else None
        )
    words = KMeansVocabulary(n_words, random_state=seed)
    if variant != "k-means by class":
        return fit_once(words, bags, y)
    # Divide the words among the C classes, run k-means on each
    # class alone, and pool the centres into one vocabulary.
    centers = []
    for c, share in enumerate(np.array_split(range(n_words), C)):
        own = [bag for bag, label in zip(bags, y) if label == c]
        words.set_params(n_words=len(share)).fit(own)
        centers.append(words.centers_)
    words.centers_ = np.vstack(centers)
    return words


# %% [markdown]
# The experiment is then that of {ref}`ch-words`. The Gaussian words apply PCA by themselves, so it
# appears as a separate step only for k-means on the principal components.


# %%
def ablate(data, variant, n_words, n_patches, seed, every=1, **options):
    train, test = train_and_test(data, seed, every)
    features = {"n_patches": n_patches}
    bags, new = describe(train, features), describe(test, features)
    if variant == "k-means, PCA":
        pca = PCA(48, svd_solver="covariance_eigh")
        pca.fit(np.vstack(bags)[::5])
        bags = [pca.transform(bag) for bag in bags]
        new = [pca.transform(bag) for bag in new]
    y = train.target
    words = fit_variant(variant, bags, y, n_words, seed, **options)
    counts = words.transform(bags)
    svm = hellinger_svm().fit(counts, y)
    accuracy = 100 * svm.score(words.transform(new), test.target)
    return {"accuracy": accuracy} | stable_totals(words, counts)


# %% [markdown]
# (why-ablation)=
# ### What each part is worth
#
# We use 200 words, the size at which the gain is largest. Each row of the table compares two
# vocabularies that differ in one respect. The four numbered steps lead from k-means to the paper's
# model, each building on the one before. The next three rows are variations of steps 3 and 4, and
# the last compares k-means within each class with ordinary k-means.

# %% tags=["hide-input"]
VARIANTS = ["k-means", "k-means, PCA", "k-means by class", *GAUSSIAN]
grid = dict(data=DATA, n_patches=1500)
settings = records.grid(
    **grid, variant=VARIANTS, n_words=200, seed=range(5)
)
settings += records.grid(
    **grid, variant=["spherical", "full"], n_words=1000, seed=range(3)
)
ablations = records.run(
    "why_ablation",
    ablate,
    settings,
    check=[
        TINY | {"variant": "full"},
        TINY | {"variant": "k-means, PCA", "n_patches": 200},
    ],
    tolerance=CLOSE | {"accuracy": 5},
)
runs = tables.pick(ablations, n_words=200)
STEPS = [  # a description, and the variants before and after
    ("1. Apply PCA before k-means", "k-means", "k-means, PCA"),
    ("2. Fit spherical Gaussians instead", "k-means, PCA", "spherical"),
    ("3. Give them full covariances", "spherical", "full"),
    ("4. Add labelled topics", "full", PAPER),
    ("Step 3 with diagonal covariances", "spherical", "diagonal"),
    ("Step 4 with free topics", "full", "full, free topics"),
    (
        "Step 4 without step 3",
        "spherical",
        "spherical, labelled topics",
    ),
    (
        "Only run k-means within each class",
        "k-means",
        "k-means by class",
    ),
]
rows, worth, verdicts = [], {}, {}
for description, before, after in STEPS:
    gains = [
        tables.gain(part, "variant", after, before)
        for _, part in runs.groupby("data")
    ]
    rows.append([description] + [interval(*gain) for gain in gains])
    worth[after] = np.mean([mean for mean, _, _ in gains])
    verdicts[after] = {metrics.judge(*gain) for gain in gains}
caption = """Gains in points of test accuracy, with 95% confidence intervals
over five seeds. These runs are separate from those of {ref}`ch-words`, so
the four steps do not add up exactly to the gains given there."""
tables.listed(["change", "Birds", "Butterflies"], rows, caption=caption)
say(f"""**With 200 words, the covariances do most of the work.** Averaged over
the two data sets, full covariances are worth {worth["full"]:.1f} points and
the labels {worth[PAPER]:.1f}. Diagonal covariances recover more than half
of the benefit of full ones. Topics without labels bring no measurable
gain, so the topics matter here only as the route by which the labels reach
the words.""")
total = sum(worth[after] for _, _, after in STEPS[:4])
labels_first = "spherical, labelled topics", "k-means by class"
claim(
    "the covariances give most, the labels less, and free topics nothing",
    worth["full"] > total / 2 > worth[PAPER],
    verdicts["full"] == verdicts[PAPER] == {"holds"},
    verdicts["full, free topics"] == {"inconclusive"},
    all(worth[name] < worth["full"] / 2 for name in labels_first),
    worth["diagonal"] > worth["full"] / 2,
)

# %% [markdown]
# The credit that an ablation gives to a part can depend on the order of the steps, which is why the
# last two rows add the labels first. Even then the labels are worth less than half as much as the
# covariances. The explanation that Larlus and Jurie offer, class-specific words, therefore covers
# the smaller part of the gain at this size.
#
# The total gain is smaller with the paper's usual 1,000 words, and might be divided differently. So
# we repeat steps 3 and 4 at that size, taking the paper's model from {ref}`ch-words`.

# %% tags=["hide-input"]
large = tables.pick(ablations, n_words=1000)
table_2 = records.load("words_accuracy").query("seed < 3")
table_2 = tables.pick(table_2, method=LEARNT, n_words=1000)
shapes, labels = [], []  # the two gains, on each data set
for data in DATA:
    part = tables.pick(large, data=data)
    shapes.append(tables.gain(part, "variant", "full", "spherical"))
    full = tables.pick(part, variant="full").accuracy
    labelled = tables.pick(table_2, data=data).accuracy
    labels.append(metrics.paired_interval(labelled, full))
say(f"""**With 1,000 words, the covariances again do most of the work.** Over
three seeds they are worth {interval(*shapes[0])} points on Birds and
{interval(*shapes[1])} on Butterflies, whereas the labels are worth
{interval(*labels[0])} and {interval(*labels[1])}. The covariances' gain is
measured from spherical Gaussians, which can be worse than k-means, so the two
steps may add up to more than the whole gain over k-means.""")
claim(
    "with 1,000 words the covariances give twice what the labels do",
    *(shape[0] > 2 * label[0] for shape, label in zip(shapes, labels)),
)

# %% [markdown]
# ## Summary
#
# - Many learnt words are specific to one class, but mostly on the training images.
# - With 200 words or with 1,000, the covariances give most of the gain over k-means, and the labels
#   a smaller part.
# - In keeping with this, {ref}`an appendix <app-words>` finds that the settings which need care are
#   the dimension of the Gaussians and the prior on their covariances, while $\alpha$ and $\beta$
#   matter little.
#
# ## Further reading
#
# {cite:t}`bishop2006`, section 9.3.2, obtains k-means as a limit of a Gaussian mixture.
# {cite:t}`sanchez2013` show how to take more from Gaussian words than their counts.
#
# ## Exercises
#
# ```{exercise} Specific by luck (easy)
# :label: why-luck
# A word says nothing about six equally probable classes, and occurs $n$ times. How probable is it
# that the word looks specific, for $n$ = 1, 3 and 10?
# ```
#
# ```{solution-start} why-luck
# :class: dropdown
# ```
# Up to $n = 10$, a share above 0.9 requires all $n$ patches to fall in one class. This has
# probability $6 \cdot 6^{-n}$, which gives 1, 1/36 and about $10^{-7}$. The calculation assumes
# independent patches. Overlapping patches of one photograph are far from independent, which is why
# the opening figure asks for a word to occur in ten different *images*.
#
# ```{solution-end}
# ```
#
# ```{exercise} What a covariance buys (medium)
# :label: why-shapes
# Invent two classes of descriptors such that, with two Gaussian words, the word of a single patch
# nearly always reveals its class, but with two k-means words it cannot.
# ```
#
# ```{solution-start} why-shapes
# :class: dropdown
# ```
# Give both classes the mean zero, and stretch them along different axes to make a thin cross. Two
# Gaussians can take one arm each. The boundary between two k-means words is a straight line, and by
# symmetry the side without the origin holds at most half of either class. Whichever class we assign
# to that side, at least half of that class's patches lie on the other side, and are misclassified.
#
# ```{solution-end}
# ```
