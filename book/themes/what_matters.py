# %% [markdown]
# (ch-what-matters)=
# # What changes the result
#
# ```{admonition} What you will learn
# - How the accuracy on the scenes depends on the patches, and on the numbers of images, themes and
#   codewords.
# - When a model with themes classifies better than a model without them.
# - Why maximum likelihood does not find the concentration that classifies best.
# ```
#
# The last chapter followed one recipe and measured its accuracy. To learn which ingredients earn
# that accuracy, {cite:t}`feifei2005` change them one at a time, beginning with the way in which
# patches are placed. We repeat each of their experiments.

# %% tags=["hide-input"]
import numpy as np
from sklearn.metrics import balanced_accuracy_score

from lmvlib import PatchFeatures
from lmvlib.datasets import photograph
from lmvlib.study import page, plots, records, tables
from lmvlib.study import scene_steps as steps
from lmvlib.study.claims import claim
from lmvlib.study.metrics import judge, paired_interval
from lmvlib.study.page import interval, say, show, subplots
from lmvlib.study.scene_steps import FIXED, LABELS, ML, SVM, TEXTON

DETECTORS = ["grid", "random", "saliency", "dog"]
DESCRIPTORS = ["pixels", "sift"]
image = photograph("camera")[::2, ::2]
titles = [LABELS[detector] for detector in DETECTORS]
fig, axes = plots.gallery([image] * 4, titles, columns=4, height=2)
for ax, detector in zip(axes, DETECTORS):
    frames = PatchFeatures(detector).detect(image)
    ax.plot(frames[:, 0], frames[:, 1], ".", color="C0", ms=2)
    plots.draw_frames(ax, frames[len(frames) // 12 :: len(frames) // 6])
show(
    fig,
    """**Four ways to place patches.** Dots mark all the centres, and a few
    patches are outlined. The saliency and difference of Gaussians (DoG)
    detectors pass over the empty sky.""",
    alt="A photograph four times, with dots at the patches' centres.",
    photo=True,
)

# %% [markdown]
# **The choice of patches matters far more than the themes do.** Fitted by maximum likelihood, the
# theme models show no clear advantage over the texton model. They gain a few points over it in some
# conditions, once we fix their concentration instead of learning it.
#
# ## The methods that we compare
#
# All the methods in this chapter classify the same codeword counts.
#
# - **Learnt $s$** marks a theme model fitted as in the paper, where maximum likelihood (`ML` in the
#   code) determines all of $\theta_c$, and with it the concentration $s$.
# - **Fixed $s$** marks our own modification, which learns only the mean of each Dirichlet and
#   holds $s$ at 300, as a form of regularisation.
# - The {ref}`texton model <def-texton>` has one distribution over the codewords per category.
# - A linear {ref}`SVM <def-svm>` on the square roots of the counts is not in the paper. Here
#   it is trained to separate each category from all the rest, and not pair by pair.
#
# Each method's hyperparameters were {ref}`chosen on validation images <scenes-choices>`. Because
# there are hundreds of fits, EM stops after at most 100 iterations unless we say otherwise. With
# patches on a grid, stopping so early changes the mean accuracy by
# {ref}`about one point <gap-themes>`. The function below runs nearly every experiment.


# %%
def run_method(data, method, options, seed, **setting):
    split = steps.encode(seed, **setting)
    model = steps.make_model(method, options, seed)
    model.fit(split.train_counts, split.train.target)
    counts, y = split.test_counts, split.test.target
    # support[i, c] measures how strongly image i suggests category c.
    if method == SVM:
        support = model.decision_function(counts)
    else:  # the ELBO per patch, under each category
        n_patches = counts.sum(axis=1).mean()
        support = model.log_likelihood(counts) / n_patches
    # Balanced accuracy is the mean of the confusion matrix's diagonal.
    accuracy = balanced_accuracy_score(y, support.argmax(axis=1))
    return {
        "accuracy": round(100 * accuracy, 2),
        "support": support[np.arange(len(y)), y].mean(),
        "patches": counts.sum(),
    }


# %%
QUICK = False  # True uses fewer images, codewords and seeds

PAPER = dict(n_train=100, n_test=50, n_words=174)
SIZE = dict(n_train=6, n_test=4, n_words=30) if QUICK else PAPER
SEEDS, FEWER = range(2 if QUICK else 5), range(2 if QUICK else 3)
N_TRAIN = [5, 10, 12] if QUICK else [5, 10, 25, 50, 100, 150]
N_THEMES = [2, 20, 40] if QUICK else [2, 5, 10, 20, 40, 80, 160]
N_WORDS = [15, 30, 60] if QUICK else [20, 50, 100, 174, 350, 700]
ALL_THE_REST = dict(descriptor=DESCRIPTORS, n_test=4 if QUICK else None)
BASE = SIZE | dict(data="scenes", damping=0.03, seed=FEWER)
BASE |= dict(detector="grid", descriptor="pixels")


def vary(methods, changes=({},), **axes):
    """Each method, with each change of options, along each axis."""
    return [
        row | dict(method=name, options=steps.OPTIONS[name] | change)
        for name in methods
        for change in changes
        for row in records.grid(**BASE | axes)
    ]


# %% tags=["hide-input"]
def checked(methods, tolerance=None, **axes):
    """The miniature runs that the book's tests repeat."""
    tiny = dict(n_train=6, n_test=10, n_words=20, seed=0)
    close = {"accuracy": 2, "support": 0.001, "patches": 0}
    checks = vary(methods, **tiny | axes)
    return dict(check=checks, tolerance=tolerance or close)


# %% [markdown]
# (what-matters-detectors)=
# ## Where the patches come from
#
# In this chapter, a *detector* is any rule for placing patches. The paper tries four, and we read
# what it calls the "scale" of a patch as the length of its side. The **grid** places a patch every
# 10 pixels, and the **random** detector places 500 patches anywhere, both with sides of 10 to 30
# pixels. The other two select *interest points*, places where the image has some distinctive
# structure.
#
# The {ref}`saliency detector <what-matters-salient>` of {cite:t}`kadir2001` keeps 100 to 200
# regions, of the same sizes, in which the grey levels are hard to predict. The **difference of
# Gaussians** (DoG) of {cite:t}`lowe2004` subtracts two slightly different blurs of the image, and
# so responds to bright or dark blobs whose size matches the blur. It finds 100 to 500 regions of
# 20 to 120 pixels. Lowe rotates each region to its main gradient, but ours stay upright, because
# scenes have a natural "up".
#
# Two helpers prepare the runs. The call `vary(methods, ...)` lists the settings of one run for each
# method and each combination of the named values, and keeps the last chapter's values for the rest.
# An optional second argument lists changes to a method's own options. The helper `checked` supplies
# the miniature `check` and its `tolerance`, which serve only the book's tests.

# %%
THREE = [ML, TEXTON, SVM]
loose = {"accuracy": 2, "support": 0.005, "patches": 5}
detectors = records.run(
    "what_matters_detectors",
    run_method,
    vary(THREE, detector=DETECTORS, descriptor=DESCRIPTORS, seed=SEEDS),
    **checked(THREE, loose, descriptor="sift", n_train=2, n_test=2),
)

# %% [markdown]
# (what-matters-table-1)=
# The paper pairs each detector with each descriptor, except DoG with pixels.

# %% tags=["hide-input"]
converged, rows = records.load("scenes_converged"), []
axes = ["method", "descriptor", "detector"]
cells = detectors.pivot(index="seed", columns=axes, values="accuracy")
for descriptor, detector in cells[ML]:
    ours = cells[ML, descriptor, detector]
    if detector == "grid":
        runs = tables.pick(converged, method=ML, descriptor=descriptor)
        ours = runs.accuracy
    if (detector, descriptor) != ("dog", "pixels"):
        row = dict(
            detector=LABELS[detector], descriptor=LABELS[descriptor]
        )
        key = f"fp/accuracy/{detector}/{descriptor}"
        rows.append(row | tables.beside_paper(ours, key))
page.table(
    rows,
    f"""Table 1 of Fei-Fei and Perona: accuracy (%) of Model 1 with learnt
    $s$, over {len(SEEDS)} seeds. The grid's rows are the converged fits of
    the last chapter, and the others stop after 100 iterations.""",
)
grid_gain = {
    d: paired_interval(cells[ML, d, "grid"], cells[ML, d, "random"])
    for d in DESCRIPTORS
}
say(f"""The paper draws two conclusions. The first, that SIFT is better
    than pixels, holds for every detector. The second, that the grid is the
    best detector, is inconclusive. The grid does beat the interest points,
    but when both fits have 100 iterations its advantage over random patches
    is only {interval(*grid_gain["pixels"])} points with pixels and
    {interval(*grid_gain["sift"])} with SIFT.""")
for detector in DETECTORS:
    sift, pixels = (cells[ML, d, detector] for d in ("sift", "pixels"))
    claim("SIFT wins", judge(*paired_interval(sift, pixels)) == "holds")
means = cells.mean().unstack()
claim(
    "dense patches win with every classifier, and the grid is not sure to",
    all(
        means[DETECTORS[:2]].min(axis=1)
        > means[DETECTORS[2:]].max(axis=1)
    ),
    all(judge(*gain) == "inconclusive" for gain in grid_gain.values()),
    all(
        (r["verdict"] == "higher") == (r["detector"] != "grid")
        for r in rows
    ),
)

# %% [markdown]
# The grid and random patches also beat the interest points under the texton model and
# the SVM. This is plausible for scenes, since an empty sky says much about a place although it
# contains no interest point. These two *dense* detectors also tend to yield more patches, and this
# experiment does not separate the two effects. Away from the grid, all our accuracies are higher
# than the published ones, and {ref}`we cannot explain why <gap-detectors>`.
#
# (what-matters-figure-10)=
# ## How many images, themes and codewords
#
# We return to the grid with pixels, and vary one size at a time. The paper's text gives no values
# for these curves. It says only that more training images might raise the accuracy.

# %%
FOUR = [ML, FIXED, TEXTON, SVM]
images = records.run(
    "what_matters_images",
    run_method,
    vary(FOUR, n_train=N_TRAIN),
    **checked(FOUR),
)
themes = records.run(
    "what_matters_themes",
    run_method,
    vary([ML, FIXED], records.grid(n_themes=N_THEMES)),
    **checked([ML, FIXED]),
)
words = records.run(
    "what_matters_words",
    run_method,
    vary(FOUR, n_words=N_WORDS),
    **checked(FOUR),
)

# %% tags=["hide-input"]
themes["n_themes"] = themes.options.str["n_themes"]
curves = {"n_train": images, "n_themes": themes, "n_words": words}
labels = "(a) images per category", "(b) themes", "(c) codewords"
fig, axes = subplots(1, 3, figsize=(7, 3), sharey=True)
for ax, (size, runs), label in zip(axes, curves.items(), labels):
    named = runs.assign(method=runs.method.map(LABELS))
    plots.draw_curves(ax, named, size, "method")
    ticks = runs[size].unique()[::2]
    ax.set(xscale="log", xlabel=label, xticks=ticks, xticklabels=ticks)
    ax.minorticks_off()
axes[0].set_ylabel("accuracy (%)")
axes[0].legend(loc="lower right", fontsize=9)
show(
    fig,
    f"""**Accuracy against three sizes (Figure 10 of Fei-Fei and Perona).**
    Marks and bars are the mean and standard deviation over {len(FEWER)}
    seeds. Codewords are counted before small clusters are discarded.""",
    alt="""Three plots of accuracy. The curves rise and level off, except
    that the one for a learnt concentration falls beyond 40 themes.""",
)
ml = tables.pick(images, method=ML)
more = tables.gain(ml, "n_train", N_TRAIN[-1], N_TRAIN[-2])
say(f"""The paper's model gains little beyond 50 images per category. Going
    from {N_TRAIN[-2]} images to {N_TRAIN[-1]} changes its accuracy by
    {interval(*more)} points, so the evidence for a further gain is
    {judge(*more)}.""")
by_themes = themes.pivot_table("accuracy", "n_themes", "method")
by_words = words.pivot_table("accuracy", "n_words", "method")
claim(
    "images and themes soon stop helping, and codewords do not",
    np.ptp(ml.groupby("n_train").accuracy.mean().iloc[-3:]) < 3,
    np.ptp(by_themes[FIXED].loc[20:]) < 2
    and by_themes[ML].idxmax() == 40,
    (by_words.diff().iloc[1:] > 0).all(axis=None),
)

# %% [markdown]
# Two themes are too few, because every category is then a blend of the same two distributions.
# With a fixed concentration, any number from 20 to 160 does about equally well. With a learnt one
# the accuracy peaks at 40 themes, but that is no support for the paper's choice of 40, because we
# tuned the other hyperparameters at that size. A larger codebook helps every method, up to the
# largest that we tried.
#
# (what-matters-figure-11a)=
# ## Do the categories share codewords?
#
# Recall that a category's significant codewords are the fewest that hold 90% of its probability.
# Fei-Fei and Perona learn more and more categories, find that the number of significant codewords
# soon levels off, and credit this to the sharing of codewords and themes. We put the categories in
# a random order, fit the model to the first $C$ of them, and count the codewords that are
# significant for at least one of those $C$.
#
# That count can never exceed the size $T$ of the codebook, so it is bound to level off, and we need
# a control to compare it with. If category $c$ picked its $n_c$ significant codewords at random, it
# would miss a given codeword with probability $1 - n_c / T$. Independent categories would all miss
# it with the product of these probabilities, so the expected number of codewords in use would be
#
# $$ T \left( 1 - \prod_{c=1}^C \left(1 - \frac{n_c}{T}\right) \right). $$ (what-matters-chance)


# %%
def count_shared(data, method, options, seed, **setting):
    split = steps.encode(seed, **setting)
    counts, y = split.train_counts, split.train.target
    order, sizes = np.random.default_rng(seed).permutation(13), []
    for n_categories in range(1, 14):
        chosen = np.isin(y, order[:n_categories])
        model = steps.make_model(method, options, seed)
        model.fit(counts[chosen], y[chosen])
        # sets[c, t] is True if codeword t is significant for c.
        sets = steps.significant_codewords(model)
        chance = sets.shape[1] * (1 - np.prod(1 - sets.mean(axis=1)))
        sizes.append([sets.any(axis=0).sum(), chance, sets.sum()])
    union, chance, total = np.transpose(sizes).round(1)
    curves = {"union": union, "chance": chance, "total": total}
    return curves | {"support": model.bound_trace_[-1] / counts.sum()}


# %% tags=["hide-input"]
shared = records.run(
    "what_matters_sharing",
    count_shared,
    vary([ML]),
    **checked([ML], tolerance={"union": 1, "support": 0.001}),
)
used = np.mean(list(shared.union), axis=0)
chance = np.mean(list(shared.chance), axis=0)
fig, ax = subplots(figsize=(7, 2.1))
ax.plot(range(1, 14), used, "o-", label=LABELS[ML])
ax.plot(range(1, 14), chance, "k--", label="sets picked at random")
ax.set(xticks=range(1, 14), ylim=(0, None))
ax.set(xlabel="categories learnt", ylabel="significant codewords")
ax.legend(loc="lower right")
show(
    fig,
    f"""**Significant codewords (Figure 11a of Fei-Fei and Perona),** as
    means over {len(FEWER)} seeds. One category needs {used[0]:.0f}, and all
    13 need {used[-1]:.0f}. Random sets would need {chance[-1]:.0f}.""",
    alt="Two curves that lie close together and soon level off.",
)
claim("one category uses most codewords", used[0] > chance[-1] / 2)

# %% [markdown]
# The count does level off, but so does the control. When one category already uses most of the
# codebook, sharing cannot be avoided, so the figure illustrates the idea without testing it.
#
# (what-matters-figure-11b)=
# (scenes-texton)=
# ## When do themes help?
#
# The paper's central claim is that Model 1 beats the texton model, although its text gives no
# numbers. The differences are small, so here we test on all the images that are left after
# training, as section 3 of the paper describes. The accuracies therefore differ a little from
# those above. A method's *gain* is its accuracy minus the texton model's with the same seed.

# %%
# The suffix _2 means Model 2. ALL_THE_REST asks for both descriptors,
# and for every image that was not used in training.
SIX = [ML, steps.ML_2, FIXED, steps.FIXED_2, SVM, TEXTON]
models = records.run(
    "what_matters_models",
    run_method,
    vary(SIX, seed=SEEDS, **ALL_THE_REST),
    **checked(SIX),
)


# %% tags=["hide-input"]
def compare_with_textons(results, caption):
    """Display each method's gains, and return their verdicts."""
    rows, verdicts = [], []
    for method in results.method.unique():
        row = [LABELS[method]]
        for descriptor in DESCRIPTORS:
            runs = tables.pick(results, descriptor=descriptor)
            row += [tables.pick(runs, method=method).accuracy, ""]
            if method != TEXTON:
                gain = tables.gain(runs, "method", method, TEXTON)
                row[-1] = interval(*gain)
                verdicts.append(judge(*gain))
        rows.append(row)
    heads = ["method", "pixels", "gain with pixels"]
    heads += ["SIFT", "gain with SIFT"]
    tables.listed(heads, rows, caption=caption)
    return verdicts


verdicts = compare_with_textons(
    models,
    f"""Figure 11b of Fei-Fei and Perona, as a table: accuracy (%)
    with {SIZE["n_train"]} training images per category, over {len(SEEDS)}
    seeds. The seeds reuse the same images, so the intervals understate the
    uncertainty about other collections of scenes.""",
)
claim(
    "the gains have the verdicts that the next paragraphs give",
    verdicts[:4] == ["inconclusive", "fails", "holds", "holds"],
    verdicts[4:] == ["holds", "inconclusive"] + ["holds"] * 4,
)
for descriptor in DESCRIPTORS:
    runs = tables.pick(models, descriptor=descriptor)
    gain, _, _ = tables.gain(runs, "method", steps.ML_2, TEXTON)
    claim("Model 2 gains under half a point", gain < 0.5)

# %% [markdown]
# **Fitted by maximum likelihood to 100 images per category, the themes gain little or nothing.**
# For Model 1, the paper's claim is inconclusive with pixels and fails with SIFT. Model 2 gains less
# than half a point, and it is hardly a maximum-likelihood fit at all: validation stops its EM after
# a single iteration, because a longer fit only lowers its accuracy. We cannot rule out that the
# authors' texton model was weaker than ours, since they do not say how theirs was fitted.
#
# **With a fixed concentration they can help.** Model 1 then beats the texton model with pixels,
# and Model 2 beats it with both descriptors. The SVM, however, is more accurate than any of them.
#
# Regularisation usually matters most when data are few, so we repeat the comparison with a tenth of
# the training images.

# %% tags=["hide-input"]
SCARCE = [ML, FIXED, steps.FIXED_2, SVM, TEXTON]
scarce = records.run(
    "what_matters_scarce",
    run_method,
    vary(SCARCE, seed=SEEDS, n_train=10, **ALL_THE_REST),
    **checked(SCARCE),
)

verdicts = compare_with_textons(
    scarce,
    f"""The same comparison with only 10 training images per category, over
    {len(SEEDS)} seeds. Every method keeps the settings that were chosen
    for {SIZE["n_train"]} images.""",
)
claim(
    "a learnt concentration loses, and a fixed one mostly wins",
    verdicts[:6] == 2 * ["fails"] + 3 * ["holds"] + ["inconclusive"],
)

# %% [markdown]
# **With few images, the concentration decides whether themes help or harm.** Maximum likelihood now
# loses to the texton model by a wide margin, whereas with $s$ fixed, Model 1 beats it with both
# descriptors, and Model 2 with pixels. Model 2's gain with SIFT is inconclusive.
#
# ### Why the concentration matters
#
# Recall that a finite concentration has {ref}`two effects <theme-models-related>`. It lets an image
# differ from its category's average, as real images do. It also limits the evidence that an image
# can give, because at a low $s$ any category can explain an image by adjusting its proportions.
# As $s$ grows, both effects vanish and Model 1 becomes a texton model. If themes help at all, the
# accuracy should therefore peak at some intermediate $s$. To find out, we fit Model 1 at a range of
# fixed concentrations.

# %%
# The library calls the concentration `precision`. We run the highest
# value a second time, with many more iterations.
changes = records.grid(
    precision=[3, 10, 30, 100, 300, 1000, 3000, 10000]
)
changes += [
    dict(precision=10000, max_iter=300 if QUICK else 2000, tol=0)
]
refits = records.run(
    "what_matters_precision",
    run_method,
    vary([FIXED], changes, **ALL_THE_REST),
    **checked([FIXED]),
)

# %% tags=["hide-input"]
refits["s"] = refits.options.str["precision"]
refits["fit"] = refits.options.str["max_iter"].map(
    "{:,} iterations".format
)
fig, axes = subplots(1, 2, figsize=(7, 2.7), sharey=True)
for ax, descriptor in zip(axes, DESCRIPTORS):
    runs = tables.pick(refits, descriptor=descriptor)
    texton = tables.pick(models, descriptor=descriptor, method=TEXTON)
    level = texton.accuracy.iloc[: len(FEWER)].mean()  # the same seeds
    fits = tables.pick(converged, descriptor=descriptor, method=ML)
    learnt = np.median(np.sum(list(fits.theta), axis=2))
    ax.axhline(level, c="k", ls="--", label=LABELS[TEXTON])
    ax.axvline(learnt, c="0.4", ls=":", label="median learnt $s$")
    plots.draw_curves(ax, runs, "s", "fit")
    ax.set(
        xscale="log",
        xlabel="concentration $s$",
        title=LABELS[descriptor],
    )
    peak = runs.groupby("s").accuracy.mean().idxmax()
    claim("the learnt s is below the best", learnt < 100 < peak <= 1000)
axes[0].set_ylabel("accuracy (%)")
axes[1].legend(loc="lower right", fontsize=9)
show(
    fig,
    f"""**Accuracy of Model 1 against its concentration,** on all remaining
    images, over {len(FEWER)} seeds. At the highest concentration EM moves
    slowly, and needs many iterations to reach the texton model.""",
    alt="""Two curves rise to a broad peak near the texton model's level,
    to the right of the learnt concentration, and then fall a little.""",
)

# %% [markdown]
# The best concentration is between 300 and 1,000, while maximum likelihood chooses one below 100.
# There is no reason why the two should agree. Maximum likelihood seeks the $s$ that best
# *describes* how the images of each category vary, and nothing in that objective rewards
# *separating* the categories.
#
# Why should a finite concentration help at all? Codewords come in *bursts*: one large sky can
# produce a hundred copies of the same codeword, and the texton model counts each as independent
# evidence. A theme model can put the burst down to an unusual $\pi$, and so discount it. A much
# cruder way to discount a burst is to give the texton model the square roots of the counts. The
# next function tries that, and also compares the variance of the counts with the binomial variance
# that the texton model predicts.


# %%
def measure_bursts(data, method, options, seed, **setting):
    split = steps.encode(seed, **setting)
    counts, y = split.test_counts, split.test.target
    model = steps.make_model(method, options, seed)
    model.fit(split.train_counts, split.train.target)
    p = model.beta_[y, 0]  # each image's category has one theme
    expected = counts.sum(axis=1, keepdims=True) * p
    variance = (expected * (1 - p)).sum()  # of binomial counts
    model.fit(np.sqrt(split.train_counts), split.train.target)
    accuracy = balanced_accuracy_score(
        y, model.predict(np.sqrt(counts))
    )
    return {
        "excess": ((counts - expected) ** 2).sum() / variance,
        "commonest": 100 * counts.sum(axis=0).max() / counts.sum(),
        "accuracy": round(100 * accuracy, 2),
        "patches": counts.sum(),
    }


# %% tags=["hide-input"]
BOTH_SIZES = [SIZE["n_train"], 10]
bursts = records.run(
    "what_matters_bursts",
    measure_bursts,
    vary([TEXTON], seed=SEEDS, n_train=BOTH_SIZES, **ALL_THE_REST),
    **checked([TEXTON], {"accuracy": 2, "excess": 0.2, "patches": 0}),
)
excess = tables.pick(bursts, n_train=SIZE["n_train"]).excess.mean()
say(f"""The bursts are real, for the test images' counts have about
    {excess:.0f} times the variance that the texton model predicts, on
    average over the two descriptors.""")
rows, verdicts = [], []
for results in models, scarce:
    n_train = results.n_train.iloc[0]
    for d in DESCRIPTORS:
        runs = tables.pick(results, descriptor=d)
        means = runs.groupby("method").accuracy.mean()
        method = means.drop([SVM, TEXTON]).idxmax()
        themed = tables.pick(runs, method=method)
        roots = tables.pick(bursts, n_train=n_train, descriptor=d)
        gain = paired_interval(themed.accuracy, roots.accuracy)
        row = [n_train, LABELS[d], LABELS[method], roots.accuracy]
        rows.append([*row, interval(*gain)])
        verdicts.append(judge(*gain))
tables.listed(
    ["images", "descriptor", "themes", "square roots", "themes' gain"],
    rows,
    caption="""The accuracy (%) of the texton model on the square roots of the
    counts, and the gain over it of the best theme model in each of the two
    tables above.""",
)
claim(
    "square roots equal the themes with pixels, but not with SIFT",
    verdicts == 2 * ["inconclusive", "holds"],
)

# %% [markdown]
# With pixels, square roots are as good as the best theme model, which suggests that discounting
# bursts is most of what the themes contribute. With SIFT the themes keep an advantage of about two
# points, so there they must be doing something more.

# %% [markdown]
# ## Summary
#
# - Dense patches beat interest points, and SIFT beats pixels. A larger codebook keeps helping,
#   whereas more images and more themes soon stop helping.
# - Maximum likelihood learns a concentration that is too low for classification, and the paper's
#   models gain little or nothing over the texton model.
# - With a fixed concentration, themes help in three cases: with pixels, with few training images,
#   and when each category has its own themes. Square roots of the counts give the same gain with
#   pixels, but not with SIFT. With 100 images per category an SVM beats every theme model.
#
# ## Further reading
#
# - {cite:t}`nowak2006` compare random patches with interest points, and vary their number.
# - {cite:t}`bishop2006`, section 1.5.4, weighs describing each class against separating them.
#
# ## Exercises
#
# ```{exercise} Two linear classifiers (easy)
# :label: what-matters-linear
# Show that the texton model is a linear classifier of the counts. The SVM is linear too. In which
# two ways does it differ?
# ```
#
# ```{solution} what-matters-linear
# :class: dropdown
# If $h_t$ patches have codeword $t$, the logarithm of {eq}`theme-models-texton` is
# $\sum_t h_t \log \beta^c_t$, which is a weighted sum of the counts. The SVM differs in taking
# square roots first, and in choosing its weights to separate the categories.
# ```
#
# ```{exercise} Discount the bursts yourself (medium)
# :label: what-matters-live
# The record `scenes_counts` holds the counts of the first split. Fit the texton model to the pixel
# counts raised to the powers 1, 0.5 and 0. What does the power 0 do to a burst, if zero counts stay
# zero?
# ```
#
# ```{solution-start} what-matters-live
# :class: dropdown
# ```
# The power 0 records only whether a codeword occurs, so a burst counts as a single patch. That
# throws away too much, and the square root does best.

# %%
recorded = records.load("scenes_counts").set_index("descriptor")
split = recorded.loc["pixels"]
train, test = np.array(split.train), np.array(split.test)
for power in 1, 0.5, 0:
    model = steps.make_model(TEXTON, steps.OPTIONS[TEXTON], seed=0)
    model.fit((train > 0) * train**power, split.y_train)
    accuracy = model.score((test > 0) * test**power, split.y_test)
    print(f"power {power}: {accuracy:.1%} on this split")

# %% [markdown]
# ```{solution-end}
# ```
