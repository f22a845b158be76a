# %% [markdown]
# (app-scenes)=
# # Settings and gaps: the scenes
#
# This appendix supports {ref}`ch-scenes` and {ref}`ch-what-matters`. It shows how we chose what
# {cite:t}`feifei2005` leave unstated, why the number of passes in the E-step matters, and what we
# know about the accuracies that differ from theirs.
#
# (scenes-choices)=
# ## How the settings were chosen
#
# We chose the hyperparameters by four-fold cross-validation within the training images of one extra
# split, whose seed no reported run uses. Each quarter of those images serves in turn as the
# {ref}`validation set <def-validation-set>`, while the model is fitted to the other three.
#
# Two things may flatter the results a little. The search started from the values of a prototype
# that had been scored on test images. And all splits are drawn from the same 3,859 images, so the
# validation images of this split are among the test images of others. {ref}`ch-clean` therefore
# tries the settings on images that played no part in choosing them.

# %% tags=["hide-input"]
import numpy as np
from sklearn.model_selection import (
    StratifiedGroupKFold,
    cross_val_score,
)

from lmvlib.study import page, records, tables
from lmvlib.study import scene_steps as steps
from lmvlib.study.claims import claim
from lmvlib.study.metrics import judge, paired_interval
from lmvlib.study.page import interval, published, say, show, subplots
from lmvlib.study.scene_steps import FIXED, LABELS, ML, SVM, TEXTON

# %%
QUICK = False  # True uses fewer images and codewords


def validate(data, method, options, **setting):
    split = steps.encode(seed=1000, n_test=0, **setting)
    counts = split.train_counts
    # Identical files have identical counts: keep them in one fold.
    _, groups = np.unique(counts, axis=0, return_inverse=True)
    scores = cross_val_score(
        steps.make_model(method, options, seed=1000),
        counts,
        split.train.target,
        groups=groups,
        cv=StratifiedGroupKFold(4, shuffle=True, random_state=0),
        scoring="balanced_accuracy",
    )
    accuracy = round(100 * scores.mean(), 2)
    return {"accuracy": accuracy, "patches": counts.sum()}


# %% [markdown]
# `make_model` builds each method from its options. The SVM's pipeline raises the counts to a power
# and scales each image's vector to unit length.

# %% tags=["remove-input"]
page.listing(steps.make_model)

# %% [markdown]
# ### The normalisation of a patch
#
# The paper says only that its pixel patches are normalised. Let a patch's grey values $p$, which
# run from 0 to 1, have mean $\bar p$ and standard deviation $\sigma_p$. We replace them by
#
# $$ \frac{p - \bar p}{\sqrt{\sigma_p^2 + \epsilon^2}}. $$ (scenes-damping)
#
# The *damping* $\epsilon$ keeps the faint noise of an empty sky from being stretched into a strong
# pattern. For SIFT, which we use here without the square root of RootSIFT, the same option sets the
# contrast below which a descriptor fades towards zero. All methods must see the same counts, so we
# take the one value with the best mean over four methods and both descriptors, which is 0.03.

# %% tags=["hide-input"]
DESCRIPTORS = ["pixels", "sift"]
INITIAL = steps.OPTIONS | {  # where the search begins
    ML: steps.EM | dict(precision=None),
    steps.ML_2: steps.UNSHARED | dict(precision=None),
    steps.FIXED_2: steps.UNSHARED | dict(precision=300),
    SVM: dict(power=0.5, C=3),
}
del INITIAL[steps.ML_20]
SEARCH = dict(data="scenes", descriptor=DESCRIPTORS)
SEARCH |= dict(n_train=8, n_words=30) if QUICK else {}
TINY = dict(data="scenes", descriptor="pixels", damping=0.03)
TINY |= dict(n_train=12, n_words=20)
CHECKS = [TINY | dict(method=m, options=INITIAL[m]) for m in INITIAL]
CHECKS.append(
    CHECKS[0] | dict(options=INITIAL[ML] | {"init": "random"})
)
dampings = records.grid(**SEARCH, damping=[0, 0.01, 0.03, 0.1, 0.3])
damped = records.run(
    "scenes_search_features",
    validate,
    [
        setting | dict(method=method, options=INITIAL[method])
        for method in (TEXTON, SVM, ML, FIXED)
        for setting in dampings
    ],
    check=CHECKS,
    tolerance={"accuracy": 2, "patches": 0},
).pivot_table("accuracy", "damping", "descriptor")
tables.listed(
    ["damping", "pixels", "SIFT"],
    [(f"{e:g}", row.pixels, row.sift) for e, row in damped.iterrows()],
    caption="Validation accuracy (%), as a mean over four methods.",
)
claim("0.03 is best on average", damped.mean(axis=1).idxmax() == 0.03)

# %% [markdown]
# ### The options of each method
#
# Next, each method varies its options one at a time. It moves to a new value only if that gains at
# least half a point in the mean over the two descriptors.
#
# - `precision` is the fixed concentration $s$.
# - `max_iter` is the number of EM iterations, and `n_steps` the number of passes per E-step.
# - `smoothing` is a count added to every codeword of every theme, so that no probability is zero.
# - `init` initialises each theme as the overall codeword frequencies, either averaged with those of
#   one random image (`images`) or multiplied by noise (`random`).
# - `power` is the exponent applied to the SVM's counts, and `C` is its penalty for errors.

# %%
MODEL_1 = dict(
    max_iter=[30, 100, 300],
    n_steps=[1, 20],
    smoothing=[0.001, 0.01, 0.1, 1, 10],
    init=["images", "random"],
)
MODEL_2 = dict(
    max_iter=[1, 3, 10, 30, 100, 300],
    smoothing=[0.0001, 0.001, 0.01, 0.1, 1, 10],
)
AXES = {
    ML: MODEL_1,
    FIXED: dict(precision=[100, 300, 1000, 3000]) | MODEL_1,
    steps.ML_2: MODEL_2,
    steps.FIXED_2: dict(precision=[100, 300, 1000]) | MODEL_2,
    TEXTON: dict(smoothing=[0.01, 0.1, 1, 10, 100]),
    SVM: dict(power=[0.25, 0.5, 0.75, 1], C=[0.3, 1, 3, 10, 30]),
}
chosen, tried = dict(INITIAL), []
for method, axes in AXES.items():
    for name, values in axes.items():
        options = [chosen[method] | {name: value} for value in values]
        varied = dict(damping=0.03, method=method, options=options)
        runs = records.run(
            "scenes_search_models",
            validate,
            records.grid(**SEARCH, **varied),
            check=CHECKS,
            tolerance={"accuracy": 2, "patches": 0},
        )
        means = runs.accuracy.to_numpy().reshape(2, -1).mean(axis=0)
        if means.max() >= means[options.index(chosen[method])] + 0.5:
            chosen[method] = options[means.argmax()]
        tried.append((method, name, dict(zip(values, means))))

# %% tags=["hide-input"]
rows, loss = [], {}
for method, name, scores in tried:
    value, worst = chosen[method][name], min(scores, key=scores.get)
    loss[method, name] = scores[value] - scores[worst]
    row = [LABELS[method], f"`{name}`", str(value), scores[value]]
    rows.append(row + [str(worst), scores[worst]])
    claim("the value is in use", steps.OPTIONS[method][name] == value)
tables.listed(
    ["method", "option", "chosen", "its score", "worst", "worst score"],
    rows,
    caption="""Each step of the search, with the validation accuracy (%) of
    the chosen value and of the worst value that was tried.""",
)
claim(
    "a learnt concentration is fragile, and a fixed one is not",
    all(loss[ML, name] > 5 for name in MODEL_1),
    all(loss[FIXED, name] < 2 for name in AXES[FIXED]),
)

# %% [markdown]
# With a learnt concentration, a poor value of any option costs Model 1 more than 5 points. With a
# fixed concentration, none costs as much as 2. That robustness is why `ThemeModel` fixes the
# concentration by default.
#
# (gap-themes)=
# ## How far to run the E-step, and EM
#
# The paper says to optimise the variational parameters in each E-step, which suggests many passes
# through its equations 10 and 11. Yet we match its accuracy only with one pass, in which each
# E-step resumes from where the previous one stopped. One might suspect that a single pass merely
# slows EM down, and so prevents overfitting by stopping early. The figure shows that this is not
# the reason. The one-pass fits end with the *higher* objective, and they keep their accuracy as
# they converge.

# %% tags=["hide-input"]
converged = records.load("scenes_converged")
fig, axes = subplots(1, 2, figsize=(7, 3.2), sharey=True)
for ax, descriptor in zip(axes, DESCRIPTORS):
    runs = tables.pick(converged, descriptor=descriptor)
    one = tables.pick(runs, method=ML)
    many = tables.pick(runs, method=steps.ML_20)
    for one_path, many_path in zip(one.path, many.path):
        for path, style in (one_path, "C0o-"), (many_path, "C1s-"):
            objective, accuracy = np.transpose(path)
            shifted = 1000 * (objective - one_path[0][0])
            ax.plot(shifted, accuracy, style, lw=1, markevery=[-1])
    ax.set(
        title=LABELS[descriptor], xlabel="objective per 1,000 patches"
    )
    change = np.mean([path[-1][1] - path[0][1] for path in one.path])
    s = [np.median(np.sum(list(r.theta), axis=2)) for r in (one, many)]
    claim("converging costs about a point", -1.5 < change < -0.5)
    claim("20 passes learn a far lower concentration", 5 * s[1] < s[0])
axes[0].set_ylabel("accuracy (%)")
axes[1].legend(["one pass", "20 passes"], loc="lower right")
show(
    fig,
    """**Test accuracy against the training objective.** Each line follows
    one seed from iteration 100 to convergence, which is marked. The
    objective is measured from that seed's one-pass fit at iteration 100.""",
    alt="""Two plots. Long, nearly level lines for one pass lie above
    short ones for 20 passes, and end further to the right.""",
)

# %% [markdown]
# From iteration 100 to convergence, the one-pass fits lose about one point on average. The fits
# with 20 passes settle in a different local maximum, whose median concentration is less than a
# fifth as large, and {ref}`a low concentration costs accuracy <ch-what-matters>`. A probable cause
# is that a thorough E-step commits each image to a few themes while the themes are still poor.
#
# Three cautions apply. Neither maximum need be the global one. The objective is only a lower bound
# on the log likelihood, and the bound is looser at a low concentration. And although our rule of
# preferring the higher objective uses no test image, the prototype had scored both fits on some.

# %% tags=["remove-input"]
models, gains = records.load("what_matters_models"), []
for descriptor in DESCRIPTORS:
    ours = []
    runs = tables.pick(converged, descriptor=descriptor, method=ML)
    for text in runs.letters:  # a capital marks a recognised image
        right = np.array([text.count(c) for c in "ABCDEFGHIJKLM"])
        wrong = np.array([text.count(c) for c in "abcdefghijklm"])
        ours.append(100 * np.mean(right / (right + wrong)))
    texton = tables.pick(models, descriptor=descriptor, method=TEXTON)
    gains.append(paired_interval(ours, texton.accuracy))
say(f"""Convergence does not change the verdicts of {{ref}}`the comparison
    with the texton model <what-matters-figure-11b>`, which used 100
    iterations. On the same test images, the converged Model 1 gains
    {interval(*gains[0])} points with pixels and {interval(*gains[1])} with
    SIFT.""")
verdicts = [judge(*gain) for gain in gains]
claim("the verdicts stand", verdicts == ["inconclusive", "fails"])

# %% [markdown]
# (gap-detectors)=
# ## The gaps in Table 1 of Fei-Fei and Perona
#
# With every detector but the grid, {ref}`our accuracy <what-matters-table-1>` is higher than the
# published one. Three of the gaps exceed 5 points: those for random patches with either descriptor,
# and that for DoG with SIFT. We cannot account for them.

# %% tags=["remove-input"]
detectors = records.load("what_matters_detectors")
for cell in ("random", "pixels"), ("random", "sift"), ("dog", "sift"):
    runs = tables.pick(detectors, detector=cell[0], descriptor=cell[1])
    ours = runs.groupby("method").accuracy
    gap = ours.mean()[ML] - published("fp/accuracy/" + "/".join(cell))
    claim(
        "neither luck nor the classifier explains the gap",
        gap > max(5, 2.5 * ours.std()[ML]),
        ours.mean().idxmin() == ML,
    )

# %% [markdown]
# The luck of a split is an unlikely cause, because each gap is more than 2.5 of our standard
# deviations. Nor is our implementation of Model 1 the cause, because the texton model and the
# SVM score at least as high on the same counts.
#
# Several possible causes remain untested. The authors may have rotated their DoG regions, which
# would lose the difference between horizontal and vertical. Their "scales" may be radii. Their
# thresholds and codebooks may differ from ours, and they had fewer images of bedrooms and kitchens.
# Some of their fits may also have ended in the poor local maximum described above.
#
# (what-matters-salient)=
# ## The saliency detector
#
# {cite:t}`kadir2001` examine discs of growing radius $r$ around each pixel. Let $p_r(b)$ be the
# fraction of a disc's pixels whose grey level falls in bin $b$, out of 16 bins. The entropy $H_r$
# of this histogram is high when the grey levels are hard to predict. Pure noise has a high entropy
# at every radius, so the detector keeps only radii at which $H_r$ peaks, and weights each by how
# quickly the histogram changes there:
#
# $$
# \begin{aligned}
# H_r &= -\sum_b p_r(b) \log p_r(b), \\
# W_r &= \frac{r^2}{2r - 1} \sum_b \left| p_r(b) - p_{r-1}(b) \right|.
# \end{aligned}
# $$ (what-matters-saliency)
#
# The *saliency* is the product $H_r W_r$. A disc's outermost ring is only a fraction
# $(2r - 1) / r^2$ of its area, so it can change the histogram of a large disc very little. The
# factor in $W_r$ compensates for this, and lets discs of all sizes compete.
#
# Neighbouring pixels find nearly the same disc, and Kadir and Brady merge them by clustering. Our
# {source}`saliency_frames` uses a simpler rule. It goes through the peaks in decreasing order of
# saliency, and skips any whose centre lies in a disc that it has already kept. It also drops peaks
# below 0.4 of the best, which leaves about as many regions as Fei-Fei and Perona report.
