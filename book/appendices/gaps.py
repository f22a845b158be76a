# %% [markdown]
# (gap-birds)=
# # Why are we above Larlus and Jurie?
#
# Many of our accuracies lie well above those of {cite:t}`larlus2009`: those of
# {ref}`the topics on Birds <topics-table-1>`, of {ref}`small learnt vocabularies <words-table-2>`,
# and of {ref}`both methods on PASCAL <boxes-table-2>`. For a replication this is not a success,
# because it means that we ran a different experiment. This appendix asks what the difference could
# be. We vary three things that separate our experiment from theirs, and look for the *reading* of
# the paper, that is, the set of choices, which best gives its published accuracies. **This fits to
# published test scores on purpose.** A good fit is therefore no evidence by itself, and the reading
# must be judged on other cells of the tables.
#
# ## What we vary
#
# - **The dimension.** The paper's descriptors have 128 entries, and it mentions no reduction. Our
#   Gaussians see only the first 48 principal components.
# - **The prior on the covariances.** The paper does not give its prior. Ours has the strength of
#   150 descriptors.
# - **Vector quantisation.** In their section 5.2, the authors mention that they vector quantised
#   their descriptors to save memory. That is, they replaced each descriptor by the nearest entry,
#   or *code*, of a fixed table, so that one integer could stand for 128 numbers. This happens
#   before the vocabulary is learnt, and the codes should not be confused with the words. They do
#   not say how many codes they had. We also try the mildest meaning of the phrase, which is to
#   round each entry to one byte.
#
# We learn the codes from the training images alone. Plain k-means would be slow with 100,000
# centres, so we use two levels. A first k-means divides the descriptors into $\sqrt n$ branches,
# and a second divides each branch into its share of the $n$ codes.

# %% tags=["hide-input"]
import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from lmvlib.models.mixture.full_covariance import pooled_prior
from lmvlib.models.mixture.projection import principal_axes, project
from lmvlib.models.mixture.starting_words import kmeans_start
from lmvlib.models.words.kmeans import kmeans
from lmvlib.study import records, tables
from lmvlib.study.bags import describe
from lmvlib.study.claims import claim
from lmvlib.study.metrics import match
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
from lmvlib.study.word_steps import fit_topics, score_rules


# %%
def nearest_codes(X, n_train, n_codes):
    """Replace each row of X by a code learnt from the first rows."""
    rng = np.random.default_rng(0)
    seen = rng.permutation(X[:n_train])
    branches = kmeans(seen, round(np.sqrt(n_codes)), n_iter=10)
    seen_in = pairwise_distances_argmin(seen, branches)
    found_in = pairwise_distances_argmin(X, branches)
    coded = branches[found_in]
    for branch in np.intersect1d(seen_in, found_in):
        own, rows = seen[seen_in == branch], found_in == branch
        share = max(1, round(n_codes * len(own) / n_train))
        codes = kmeans(own, share, n_iter=10)
        coded[rows] = codes[pairwise_distances_argmin(X[rows], codes)]
    return coded


def quantise(bags, n_train, codes):
    """`codes` is None, "bytes", or a number of codes."""
    if codes is None:
        return bags
    if codes == "bytes":
        return [np.rint(512 * bag).clip(max=255) / 512 for bag in bags]
    ends = np.cumsum([len(bag) for bag in bags])
    given = np.vstack(bags), ends[n_train - 1], codes
    coded = cached(given, lambda: nearest_codes(*given))
    return np.split(coded, ends[:-1])


# %% [markdown]
# The dimension and the prior concern only the learnt words, whereas quantisation changes the input
# of k-means too. Our prior is centred on the covariance within the initial words, which
# quantisation would shrink, so we estimate it from the descriptors before they are quantised.


# %%
def prepare(bags, n_train, method, n_words, seed, reading):
    """The bags and the options that a reading gives to a method."""
    coded = quantise(bags, n_train, reading.get("codes"))
    if method == KMEANS:
        return coded, {}
    # The axes and the prior come from the unquantised descriptors.
    rng, train = np.random.default_rng(seed), bags[:n_train]
    axes = principal_axes(train, reading.get("D", 48), rng)
    X = project(np.vstack(train), *axes)
    w = kmeans_start(X, n_words, rng)
    prior = pooled_prior(X, w, reading.get("strength", 150))
    coded = [project(bag, *axes) for bag in coded]
    return coded, {"prior": prior, "n_components": None}


def by_words(data, method, n_words, n_patches, reading, seed, every=1):
    """One run of Table 2, under a reading."""
    train, test = train_and_test(data, seed, every)
    features, n = {"n_patches": n_patches}, len(train)
    bags = describe(train, features) + describe(test, features)
    bags, options = prepare(bags, n, method, n_words, seed, reading)
    words = make_vocabulary(method, n_words, seed, **options)
    counts = words.fit(bags[:n], train.target).transform(bags)
    svm = hellinger_svm().fit(counts[:n], train.target)
    accuracy = 100 * svm.score(counts[n:], test.target)
    return {"accuracy": accuracy} | stable_totals(words, counts[:n])


# %% [markdown]
# (gap-readings)=
# ## Which reading fits Birds?
#
# We run each reading on Birds with 200 and with 1,000 words, which gives four cells of Table 2. We
# fixed the list of readings beforehand, and also the rule for choosing among them: the smallest
# root mean square (RMS) distance from the four published values.

# %%
READINGS = {
    "prior of strength 10": {"strength": 10},
    "prior of strength 30": {"strength": 30},
    "prior of strength 10,000": {"strength": 10_000},
    "16 dimensions": {"D": 16},
    "128 dimensions": {"D": 128},
    "bytes": {"codes": "bytes"},
    "5,000 codes": {"codes": 5000},
    "20,000 codes": {"codes": 20_000},
    "100,000 codes": {"codes": 100_000},
    "128 dimensions and 20,000 codes": {"D": 128, "codes": 20_000},
}
CODES = ["bytes", 5000, 20_000, 100_000]
BIRDS = dict(data="birds", n_patches=1500, n_words=[200, 1000], seed=0)

# %% tags=["hide-input"]
# Rounding can move a code, and so reshape a word that has only a few.
CLOSE = {"total": 0, "log_p": 4}
TINY = dict(data="birds", n_words=10, n_patches=30, every=10, seed=0)
CHECKS = [
    TINY | dict(method=LEARNT, reading={"codes": 100, "D": 8}),
    TINY | dict(method=KMEANS, reading={"codes": "bytes"}),
]
quantised = records.grid(codes=CODES)
tried = records.run(
    "readings_search",
    by_words,
    records.grid(**BIRDS, method=KMEANS, reading=quantised)
    + records.grid(
        **BIRDS, method=LEARNT, reading=[*READINGS.values()]
    ),
    check=CHECKS,
    tolerance=CLOSE,
)
table_2 = records.load("words_accuracy")
CELLS = [(m, W) for m in (LEARNT, KMEANS) for W in (200, 1000)]


def accuracy(reading, method, n_words):
    """A cell of Birds. If the reading leaves it alone, our own mean."""
    if method == KMEANS:  # which sees only the quantisation
        reading = {k: v for k, v in reading.items() if k == "codes"}
    runs = pick(tried, reading=reading) if reading else table_2
    cell = dict(data="birds", method=method, n_words=n_words)
    return pick(runs, **cell).accuracy.mean()


keys = [f"lj/words/birds/{W}/{method.lower()}" for method, W in CELLS]
theirs = np.array([published(key) for key in keys])
found, distance = {}, {}
rows = [["*published*", *(f"*{value:.1f}*" for value in theirs), ""]]
for name, reading in ({"our settings": {}} | READINGS).items():
    found[name] = np.array([accuracy(reading, *cell) for cell in CELLS])
    distance[name] = np.sqrt(np.mean((found[name] - theirs) ** 2))
    rows.append([name, *found[name], distance[name]])
heads = ["reading", "learnt, 200", "learnt, 1,000"]
heads += ["k-means, 200", "k-means, 1,000", "RMS distance"]
caption = """Test accuracy (%) on Birds under each reading, with 200 and with
1,000 words. A cell that the reading changes is a single run, which may be off
by a point or two. The others are the means of five seeds from Table 2."""
tables.listed(heads, rows, caption=caption)
wide, ours = found["128 dimensions"], found["our settings"]
say(f"""**The best fit is the paper's own 128 dimensions, with nothing else
changed.** It costs {ours[0] - wide[0]:.1f} points with 200 words but only
{ours[1] - wide[1]:.1f} with 1,000, and that is the pattern of our excess over
the paper, which is {ours[0] - theirs[0]:.1f} and {ours[1] - theirs[1]:.1f}
points. Every other reading that costs as much with 200 words also
spoils the match with 1,000.""")
coded = [found[f"{n:,} codes"] for n in CODES[1:]]
leads = np.array([cells[:2] - cells[2:] for cells in coded])
published_leads = theirs[:2] - theirs[2:]
say(f"""With 5,000 to 100,000 codes, the learnt words lead k-means by only
{leads.min():.1f} to {leads.max():.1f} points, where the paper reports
{published_leads[0]:.1f} and {published_leads[1]:.1f}. A word that has few
distinct codes cannot learn a useful covariance ({{ref}}`published-rank`).
Rounding to bytes changes little. So either the authors' quantisation was finer
than any table of codes that we tried, or they estimated their covariances in
a way that it did not harm.""")
others = [found[name] for name in READINGS if name != "128 dimensions"]
as_low = [cells for cells in others if cells[0] < wide[0] + 3]
claim(
    "128 dimensions fit best, and only they spare the large vocabulary",
    min(distance, key=distance.get) == "128 dimensions",
    all(cells[1] < theirs[1] - 3 for cells in as_low),
    np.all(leads < published_leads),
    np.all(abs(found["bytes"] - ours) < 3),
)

# %% [markdown]
# (gap-predictions)=
# ## What the reading predicts
#
# If the dimension were the whole difference, then with 128 dimensions, and all else as in
# {ref}`ch-topics` and {ref}`ch-words`, every cell of Butterflies in Table 2 and every cell of
# Table 1 would match the published value within 3 points. None of those cells took part in the
# choice, and we committed this prediction before running the learnt words on any of them in 128
# dimensions. The 13 cells of the baselines were already known.
# {ref}`The runs of Table 1 <topics-dimensions>` are in the main text, and those of Butterflies
# follow.

# %% tags=["hide-input"]
predicted = records.run(
    "readings_butterflies",
    by_words,
    records.grid(
        seed=range(3),
        data="butterflies",
        method=LEARNT,
        n_words=[200, 500, 1000, 2000],
        n_patches=1500,
        reading=READINGS["128 dimensions"],
    ),
    check=TINY | dict(method=LEARNT, reading={"D": 128}),
    tolerance=CLOSE | {"log_p": 0.1},
)
rows, by_size = [], {}
for W, new in predicted.groupby("n_words"):
    old = pick(table_2, data="butterflies", method=LEARNT, n_words=W)
    old = old[old.seed.isin(new.seed)]
    goal = published(f"lj/words/butterflies/{W}/lda-voc-bof")
    by_size[W] = new.accuracy.mean() - goal
    rows.append([W, old.accuracy, new.accuracy, f"*{goal:.1f}*"])
tables.listed(
    ["words", "48 dimensions", "128 dimensions", "published"],
    rows,
    caption="""Test accuracy (%) of the learnt words on Butterflies: mean ±
    standard deviation over the same three seeds.""",
)
claim(
    "only 200 words miss, by 4 points",
    round(by_size[200]) == 4,
    all(abs(by_size[W]) <= 3 for W in (500, 1000, 2000)),
)

# %% [markdown]
# We now count the cells that match, with the reading and with our own tuned settings. The baselines
# have no Gaussians, so their cells are the same under both.


# %% tags=["hide-input"]
def word_verdicts(runs, method):
    """A verdict for each of a method's cells of Butterflies."""
    runs = pick(runs, data="butterflies", method=method)
    key = "lj/words/butterflies/{}/" + method.lower()
    return [
        match(cell.accuracy, published(key.format(W)))
        for W, cell in runs.groupby("n_words")
    ]


def topic_verdicts(runs, method, data):
    """Likewise for Table 1, in which a dash is not a cell."""
    verdicts = []
    for n, cell in pick(runs, method=method, data=data).groupby(
        "n_labels"
    ):
        for rule in "bayes", "svm":
            key = f"lj/topics/{data}/{n}/{rule}/{method.lower()}/mean"
            try:
                goal = published(key)
            except KeyError:  # the paper prints a dash
                continue
            verdicts.append(match(cell[rule if n else "matched"], goal))
    return verdicts


table_1 = records.load("topics_accuracy")
in_128 = records.load("topics_dimensions")
# The verdicts with our settings, and with the reading.
PARTS = {
    "Butterflies, learnt words": [
        word_verdicts(runs, LEARNT) for runs in (table_2, predicted)
    ],
    "Butterflies, k-means": 2 * [word_verdicts(table_2, KMEANS)],
}
for data, title in ("eth80", "ETH-80"), ("birds", "Birds"):
    PARTS[f"{title}, LDA-VOC"] = [
        topic_verdicts(runs, "LDA-VOC", data)
        for runs in (table_1, in_128)
    ]
    plain = topic_verdicts(table_1, "STD-LDA", data)
    PARTS[f"{title}, STD-LDA"] = [plain, plain]
counts = {
    part: [len(read), tuned.count("matches"), read.count("matches")]
    for part, (tuned, read) in PARTS.items()
}
counts["all"] = np.sum(list(counts.values()), axis=0).tolist()
tables.listed(
    ["cells of", "how many", "our settings", "128 dimensions"],
    [[part, *row] for part, row in counts.items()],
    caption="""The predicted cells, and how many of them match the paper within
    3 points. Our settings have five seeds, and the reading has one or three.""",
)
learnt_cells = [
    counts[part] for part in PARTS if part.endswith(("words", "VOC"))
]
claim(
    "15 of 28 cells match in place of 11, and none of the 11 on Birds",
    counts["all"] == [28, 11, 15],
    np.sum(learnt_cells, axis=0).tolist() == [15, 4, 8],
    PARTS["Birds, LDA-VOC"][1] + PARTS["Birds, STD-LDA"][1]
    == 11 * ["higher"],
)

# %% [markdown]
# **With 128 dimensions, 15 of the 28 cells match**, against 11 with our own settings. Of the 15
# cells that the dimension can change, 8 match, against 4. The reading is therefore an improvement,
# but not a full account. Nearly all its misses lie in one place, for it matches 15 of the 17 cells
# of Butterflies and ETH-80, and none of the 11 of Birds. Five of those 11 belong to STD-LDA, so no
# choice about the Gaussians could have repaired them.

# %% [markdown]
# (birds-ruled-out)=
# ## What does not explain the baseline
#
# We tried three changes to STD-LDA on Birds. The first is quantisation. The second is plain SIFT,
# which the paper describes, in place of our RootSIFT. The third is the prior $\alpha = 50/T$ of
# {cite:t}`griffiths2004`, whom the paper cites for its priors, and who use our $\beta = 0.1$. To
# save time these runs have 200 words and 300 patches per image. That lowers every accuracy, so they
# should be compared with each other and not with the paper.


# %%
def plain_topics(data, n_words, n_patches, change, seed, every=1):
    """STD-LDA, with a label for every training image."""
    train, test = train_and_test(data, seed, every)
    features = {
        "n_patches": n_patches,
        "root": change.get("root", True),
    }
    bags = describe(train, features) + describe(test, features)
    bags = quantise(bags, len(train), change.get("codes"))
    y = np.concatenate([train.target, test.target])
    known = np.arange(len(y)) < len(train)
    labels = np.where(known, y, -1)
    options = {"n_topics": 6, "alpha": change.get("alpha", 0.5)}
    fit = fit_topics(bags, labels, "STD-LDA", n_words, seed, **options)
    return score_rules(fit, y, known)


# %% tags=["hide-input"]
CHANGES = {
    "5,000 codes": {"codes": 5000},
    "plain SIFT": {"root": False},
    r"$\alpha = 50/6$": {"alpha": 8.3},
}
REDUCED = dict(data="birds", n_words=200, n_patches=300, seed=range(3))
changed = records.run(
    "readings_baseline",
    plain_topics,
    records.grid(**REDUCED, change=[{}, *CHANGES.values()]),
    check=TINY | {"change": {"root": False, "alpha": 8.3}},
    tolerance={"log_p": 0.05},
)
rows = [["none", pick(changed, change={}).bayes, ""]]
for name, change in CHANGES.items():
    gain = tables.gain(changed, "change", change, {}, "bayes")
    rows.append(
        [name, pick(changed, change=change).bayes, interval(*gain)]
    )
    claim(f"{name} changes STD-LDA little", abs(gain[0]) < 3)
caption = """Accuracy (%) of STD-LDA with TOPIC-BAYES and 300 labels: mean ±
standard deviation over three reduced runs. Brackets hold a 95% confidence
interval over the seeds."""
tables.listed(
    ["change", "accuracy", "difference"], rows, caption=caption
)

# %% [markdown]
# No change moves the mean accuracy by as much as 3 points, whereas the excess to be explained is
# about 10. It is also unlikely that the paper's descriptors were simply weaker than ours, since
# with 1,000 words our KMEANS-BOF matches theirs on Birds. We have not tried other ways of giving
# the labels to the sampler.
#
# (gap-pascal)=
# ## PASCAL
#
# On PASCAL, both methods lie 2 to 7 points above the published values. The cause cannot be only the
# learnt vocabulary or our use of the boxes, because k-means uses neither and shows most of the same
# excess. Nor is it the split, which is the official one, or the seed, which moves a result by about
# half a point. The patch sizes are an unlikely cause too, since the four ranges that we
# {ref}`tried <boxes-table-2>` differ by about a point.
#
# We have not tested the effect of RootSIFT, of the square roots of the counts, or of our assumption
# about the paper's measure. Note also that the classes come from different collections of
# photographs, so any method can gain by recognising the collection, for example by the plain
# backgrounds of many motorbikes.
#
# ## Conclusion
#
# Our reduction to 48 dimensions accounts for most of the excess of the small learnt vocabularies.
# We chose this reading on Birds, with one seed and knowing the published values, and it then
# predicted most of the cells of Butterflies and ETH-80. A weak prior and coarse quantisation both
# fit Birds less well. The excess of both topic models on Birds, and that of both methods on PASCAL,
# remain unexplained.
#
# ## Exercises
#
# ```{exercise} Five points in 48 dimensions (easy)
# :label: published-rank
# A word has 900 patches, which quantisation has reduced to five distinct points. What is the rank
# of their covariance? What then sets the width of the word in the other directions?
# ```
#
# ```{solution} published-rank
# :class: dropdown
# The five offsets from the mean, weighted by their counts, sum to zero. They therefore span at most
# four dimensions, however often each is repeated. In the other 44 directions the patches have no
# scatter, and the width comes from the prior, which is the same for every word.
# ```
