# %% [markdown]
# (ch-supervision)=
# # Segmentation results
#
# ```{admonition} What you will learn
# - How to score a probability map, and what each score overlooks.
# - How one sampler can learn from masks, from bounding boxes or from image labels.
# - Whether overlapping documents beat simpler methods, and how much supervision they need.
# ```

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import skimage.data
from skimage.transform import resize

from lmvlib import DenseSIFT, Segmenter, plot, read_image
from lmvlib.datasets import box_mask
from lmvlib.study import records
from lmvlib.study.bags import split
from lmvlib.study.claims import claim
from lmvlib.study.map_plots import map_grid
from lmvlib.study.metrics import (
    equal_error_accuracy,
    judge,
    paired_bootstrap,
)
from lmvlib.study.page import (
    interval,
    listing,
    published,
    say,
    show,
    subplots,
)
from lmvlib.study.photos import offer_photo
from lmvlib.study.segment_steps import (
    CHECK,
    FALSE_RATES,
    RIVALS,
    SHARES,
    TINY,
    TOLERANCE,
    TUNED,
    WIDTHS,
    fit_segmenter,
    graz_images,
    percentages,
    rivals,
    score_maps,
    score_variants,
)
from lmvlib.study.settings import FINE_SIFT, SEGMENTER
from lmvlib.study.steps import LEARNT, make_vocabulary
from lmvlib.study.storage import BOOK
from lmvlib.study.tables import beside_paper, listed, pick

shown = records.load("segment_motorcycle").set_index("given")
fig, axes = subplots(1, 3, figsize=(7, 1.7))
axes[0].imshow(skimage.data.stereo_motorcycle()[0])
axes[0].set(title="a new image", xticks=[], yticks=[], frame_on=False)
for ax, given in zip(axes[1:], ["masks", "boxes"]):
    p = np.divide(shown["map"][given], 100)
    plot.overlay(None, p, title=f"learnt from {given}", ax=ax)
fig.colorbar(ax.images[-1], label="p(figure)", shrink=0.8, aspect=12)
show(
    fig,
    """**Masks or boxes?** Two models were trained on the same bicycles,
    one with their exact outlines and one with rectangles around them.
    Their maps of a new photograph are much alike.""",
    alt="A motorcycle in a garage, and two similar probability maps.",
    photo=True,
)

# %% [markdown]
# Section 5.5 of {cite:t}`larlus2009` tests the multi-document model on photographs. We repeat its
# experiments here. **More supervision helps, as Larlus and Jurie report, but with good words,
# overlapping documents beat single patches only when the patches are very small, and then a plain
# blur does as well.**

# %%
QUICK = False  # True computes small versions on your copy of the data

# %% [markdown]
# ## Scoring a map
#
# A probability map is a classifier of pixels, so we can score it as we scored the PASCAL images in
# {ref}`ch-boxes`. A pixel is *marked* if its probability exceeds a threshold. As the threshold
# falls, an image's {ref}`ROC curve <def-roc-curve>` plots the true-positive rate, which is the
# share of figure pixels that are marked, against the false-positive rate, which is the share of
# ground pixels that are marked. Our main score is the true-positive rate at the point of
# {ref}`equal error <def-equal-error-rate>`, where both kinds of pixel are misjudged equally often,
# averaged over the test images. Chance scores 50%.
#
# Larlus and Jurie's Table 4 calls its values the "mean EER", or equal error rate, but they must be
# this true-positive rate. The values rise when the supervision improves, which an error rate would
# not, and where the table has 0.798 their text says that "nearly 80%" of the object is found.
#
# (def-precision-and-recall)=
# This score is lenient when the object is small. If a bicycle covers a tenth of the image, a score
# of 80% means marking 80% of that tenth and 20% of the rest, which is 8% of the image rightly and
# 18% wrongly. The **precision** exposes this: it is the share of the marked pixels that really are
# figure, here 8 in 26. Its usual partner, the **recall**, is another name for the true-positive
# rate. We compute the precision over all test pixels, at the threshold where it equals the recall.
#
# (def-iou)=
# Both scores depend only on how the map ranks the pixels. To judge a finished mask, the standard
# measure is the **intersection over union (IoU)**: the number of pixels that are in both our mask
# and the true one, divided by the number that are in either. In the example it is 8 in
# $10 + 18 = 28$. To save time, the helper `thinned` below keeps only every fourth row and column of
# pixels.

# %% tags=["remove-input"]
listing(score_maps)

# %% [markdown]
# ## Three kinds of supervision
#
# A mask is slow to draw, a bounding box is quick, and an image label ("there is a bicycle
# somewhere") is almost free. Larlus and Jurie use all three, without saying how. We treat them as
# {ref}`semi-supervised learning <def-semi-supervised>`: we fix the topics that are certain, and
# sample the rest. A mask fixes the topic of every patch. Boxes fix the patches outside them as
# ground, and leave those inside to the sampler. The label "present" fixes nothing.
#
# The sampler is {eq}`documents-conditional`, run on all the training images at once, with one
# shared $\phi$ and the uniform prior $b_{zw} = 1$. Before that we learn a vocabulary of 500 words
# as in {ref}`ch-words`, from a sample of the patches. Its two classes are figure and ground, and
# every patch that is not known to be ground counts as figure.
#
# Larlus and Jurie do not give their split. {ref}`Our copy of Graz-02 <ref-data>` has 206 of their
# 300 bicycle images with masks. We train on those with odd file numbers and test on the others. The
# copy is part of PASCAL, and so it is `voc2005` in the code.

# %% tags=["remove-input"]
listing(fit_segmenter)

# %% [markdown]
# Each run fits one model, and then applies `score_maps` to several *variants* of it. A variant is a
# change of settings that needs no new training, such as replacing the documents by a baseline.


# %%
def segment(
    data, name, held_out, shares, model, variants, seed, n_images=None
):
    train, test = graz_images(name, held_out, n_images)
    fitted = fit_segmenter(train, shares, seed, **model)
    pictured = (name, held_out, seed) == ("bikes", "test", 0)
    return score_variants(fitted, variants, test, pictured)


# %% [markdown]
# (supervision-masks)=
# ## Do overlapping documents help?
#
# Larlus and Jurie's first claim is that, with masks for all training images, the multi-document
# method beats two baselines, the patch-based and the single-document methods. We add a third
# baseline, which simply blurs the patch-based map with a Gaussian filter. The size of the patches
# turns out to matter, so we compare the four methods at three ranges of sizes. We state these in
# pixels of an image that has been scaled to an area of 200 × 200.
#
# In the code, `TUNED` holds the middle range and the number of words, and `SHARES["sup1"]` gives
# every image a mask. `WIDTHS` lists the ranges, and `rivals` gives each method the width of
# smoothing that suited it best on {ref}`validation images <supervision-settings>`. `CHECK`, `TINY`
# and `TOLERANCE` serve only the book's tests.

# %%
BASE, DATA, SEEDS = TUNED, dict(data="voc2005"), range(3)
if QUICK:
    BASE = TUNED | dict(n_patches=1000, words=["learnt", 30])
    DATA, SEEDS = DATA | dict(n_images=12), range(1)
KMEANS = BASE | {"words": ["k-means", BASE["words"][1]]}
MODELS = [BASE | {"sizes": list(sizes)} for sizes in WIDTHS]


def on_test_images(model, shares):
    """The settings of each seed's run, with the four rival methods."""
    return records.grid(
        **DATA,
        name="bikes",
        held_out="test",
        shares=[shares],
        model=model,
        variants=[rivals(model["sizes"])],
        seed=SEEDS,
    )


settings = []
for model in [*MODELS, KMEANS]:
    settings += on_test_images(model, SHARES["sup1"])
masked = records.run(
    "segment_masks",
    segment,
    settings,
    check=[CHECK, CHECK | {"model": TINY | {"words": ["k-means", 10]}}],
    tolerance=TOLERANCE,
)

# %% tags=["hide-input"]
rows, gains = [], {}
for model in MODELS:
    smallest, *_, largest = model["sizes"]
    means = [
        percentages(masked, "mean", m, model=model) for m in RIVALS
    ]
    rows.append([f"{smallest} to {largest}", *means])
    documents = percentages(masked, "rate", model=model)
    for method in RIVALS[1:]:
        baseline = percentages(masked, "rate", method, model=model)
        gains[smallest, method] = paired_bootstrap(documents, baseline)
listed(
    ["patch sizes", *RIVALS],
    rows,
    caption="""The comparison of Larlus and Jurie's Figure 9, after
    training with masks: the true-positive rate at equal error (%) on the
    test bicycles, as the mean ± standard deviation over three seeds. In
    each row, all four methods have the same patches and words.""",
)
verdicts = [judge(*gain) for gain in gains.values()]
claim(
    "the documents win only with the smallest patches, and not over a blur",
    verdicts[:3] == ["holds", "holds", "inconclusive"],
    verdicts[3:] == 3 * ["inconclusive"] + 3 * ["fails"],
)
say(f"""**With the best patches the claim fails, narrowly.** Every method does
best with sizes of 17 to 48, here as on the validation images. At those sizes,
the multi-document score minus the patch-based one is
{interval(*gains[17, "patch-based"])} points, where the brackets hold a 95%
{{ref}}`bootstrap <def-bootstrap>` interval over the test images. With sizes
of 12 to 34 the same difference is inconclusive. **With the smallest patches
the claim holds**, by {interval(*gains[6, "patch-based"])} points, but the
plain blur does as well: the difference from it is
{interval(*gains[6, "blurred patches"])}. Larlus and Jurie do not give their
sizes.""")
words = paired_bootstrap(
    percentages(masked, "rate", model=BASE),
    percentages(masked, "rate", model=KMEANS),
)
claim("words matter more", words[0] > max(g[0] for g in gains.values()))
say(f"""The vocabulary matters more than the choice of method.
With sizes of 12 to 34,
learnt words gain {interval(*words)} points over k-means words.""")

# %% [markdown]
# Why do the documents help so little, when they cleaned up the horse in {ref}`ch-documents`? They
# do make the individual patches more accurate, by pooling the evidence of neighbours. But
# {eq}`documents-pixel` pools neighbours too, since a pixel averages all the patches that cover it,
# and this averaging leaves little for the documents to add. With small patches a pixel averages
# over a smaller area, so there is more to gain from further pooling, whether by documents or by a
# blur. {ref}`An appendix <supervision-why>` measures these effects. Poor words also leave more to
# gain, and in {ref}`one run with small patches and quantised descriptors <gap-graz-documents>` the
# documents win by several points.
#
# (supervision-figure-8)=
# The maps, from patches of 12 to 34, show that the documents push each region towards 0 or 1. That
# looks cleaner, but it hardly changes which regions are brightest, and so it hardly moves the ROC
# curves.


# %% tags=["hide-input"]
def draw_curves(curves, height):
    """Each named method's ROC curves, with a panel per bicycle."""
    n_panels = len(next(iter(curves.values())))
    fig, axes = subplots(1, n_panels, figsize=(7, height), sharey=True)
    for k, ax in enumerate(axes):
        ax.plot([0, 1], [1, 0], ":", color="0.5")
        for name, style in zip(curves, ["-", "--", "-."] * 2):
            ax.plot(FALSE_RATES, curves[name][k], style)
        ax.set(title=f"bicycle {k + 1}", xticks=[0, 0.5, 1])
        ax.set_xlabel("false positives")
    axes[0].set_ylabel("true positives")
    fig.legend(ax.lines[1:], curves, loc="outside right center")
    return fig


files = [] if QUICK else shown.files["masks"]
run = pick(masked, model=BASE).iloc[0]
maps = {
    "one\ndocument": [np.divide(p, 100) for p in run.maps[2]],
    "many\ndocuments": [np.divide(p, 100) for p in run.maps[0]],
    "mask": [np.greater(p, 50) for p in run.maps[0]],
}
show(
    map_grid(maps, height=1.15, files=files),
    """**Maps of four test bicycles** (Larlus and Jurie's Figures 8, 9
    and 12), picked before any result was seen. The last row is
    the second row, thresholded at one
    half.""",
    alt="Rows of maps of four bicycles, with ever more definite blobs.",
    photo=True,
)
curves = {
    "patch-based": run.example_roc[1],
    "one document": run.example_roc[2],
    "many documents": run.example_roc[0],
}
show(
    draw_curves(curves, height=2.1),
    """**ROC curves of the same bicycles** (Larlus and Jurie's Figure
    9). The two kinds of error are equally frequent on the dotted line. The images differ more than
    the methods do.""",
    alt="Four plots, each of three ROC curves that lie close together.",
)

# %% [markdown]
# (supervision-table-4)=
# ## How much supervision is needed? Table 4
#
# Larlus and Jurie define six settings of the supervision, sup1 to sup6, which give masks, boxes or
# only a label to different shares of the training bicycles. `SHARES` lists the shares with masks
# and with boxes. Each of our seeds draws afresh which images get which. All the runs in this
# section use patches of 12 to 34, the library's default.

# %%
FILLED = {"inside_boxes": "figure"}  # calls the whole box figure
settings = on_test_images(BASE | FILLED, SHARES["sup4"])
for shares in list(SHARES.values())[1:]:
    settings += on_test_images(BASE, shares)
weak = records.run(
    "segment_supervision",
    segment,
    settings,
    check=[
        CHECK | dict(shares=[0.25, 0.5], model=model)
        for model in (TINY, TINY | FILLED)
    ],
    tolerance=TOLERANCE | {"counts": 50},
)

# %% tags=["hide-input"]
bikes = pick(pd.concat([masked, weak]), name="bikes", model=BASE)
sup = {k: pick(bikes, shares=shares) for k, shares in SHARES.items()}
GIVEN = ["all masks", "½ masks, ½ boxes", "¼ masks, ¾ boxes"]
GIVEN += ["all boxes", "½ boxes, ½ labels", "¼ boxes, ¾ labels"]
rows, ours, gaps = [], [], []
for (name, runs), given in zip(sup.items(), GIVEN):
    means, key = percentages(runs, "mean"), f"lj/segment/{name}"
    rows.append([name, given, *beside_paper(means, key).values()])
    ours.append(means.mean())
    gaps.append(means.mean() - published(key))
listed(
    ["setting", "training images", "ours", "published", "verdict"],
    rows,
    caption="""Table 4 of Larlus and Jurie: the true-positive rate at
    equal error (%) on the test bicycles. Ours is the mean ± standard
    deviation over three seeds.""",
)
rates = {name: percentages(runs, "rate") for name, runs in sup.items()}
over_boxes = paired_bootstrap(rates["sup1"], rates["sup4"])
over_few = paired_bootstrap(rates["sup1"], rates["sup3"])
claim(
    "the scores fall in the published order, and a few masks suffice",
    all(np.diff(ours) < 0) and min(gaps) > 3,
    judge(*over_boxes) == "holds" and over_few[2] < 3,
)
say(f"""**The claim that more supervision segments better holds.** Our
six scores fall in the published order, and masks beat boxes by
{interval(*over_boxes)} points. Larlus and Jurie also say that a few
masks are enough. We take that to mean that sup3 is less than 3 points
behind sup1. This mild claim holds too, for the difference is only
{interval(*over_few)}. But our scores are {min(gaps):.0f} to
{max(gaps):.0f} points above the published ones.""")

# %% [markdown]
# Our better words and larger patches could explain this gap. When we follow Larlus and Jurie's
# description of the vocabulary more closely, and halve the sides of the patches,
# {ref}`five of the six rows match <gap-graz>`. We chose those changes knowing the published values,
# so they show what would suffice, and not what the authors did.
#
# (supervision-weak-baselines)=
# One might hope that the documents would matter more when the supervision is weak. To find out, we
# apply the three baselines to the same fitted topics. Those topics were trained with documents, so
# we also try a baseline that never uses any: it calls every patch inside a box figure, and blurs
# the patch-based map.

# %% tags=["hide-input"]
leads = []
for name, runs in list(sup.items())[1:]:
    for method in RIVALS[1:]:
        baseline = percentages(runs, "rate", method)
        leads.append(paired_bootstrap(rates[name], baseline))
filled = pick(weak, model=BASE | FILLED)
simplest = percentages(filled, "rate", "blurred patches")
over_simplest = paired_bootstrap(rates["sup4"], simplest)
claim(
    "the documents beat no baseline under weak supervision",
    "holds" not in [judge(*lead) for lead in [*leads, over_simplest]],
)
means = [mean for mean, _, _ in leads]
say(f"""**The documents beat no baseline here either.** From sup2 to sup6,
their lead lies between {min(means):+.1f} and {max(means):+.1f} points, and no
interval lies above zero. With boxes alone, their lead over the baseline
without any documents is {interval(*over_simplest)}.""")

# %% [markdown]
# (supervision-figure-10)=
# The maps show what is lost with weaker supervision. The model is told less about what the ground
# looks like, and takes more of it for figure.

# %% tags=["hide-input"]
first = {name: runs.iloc[0] for name, runs in sup.items()}
maps = {
    f"bicycle {k + 1}": [
        np.divide(run.maps[0][k], 100) for run in first.values()
    ]
    for k in range(2)
}
fig = map_grid(maps, titles=list(sup), height=0.85)
for ax, file in zip(fig.axes, np.repeat(files[:2], len(sup))):
    offer_photo(ax.images[-1], file, alpha=0.5)
show(
    fig,
    """**Two bicycles under the six settings** (Larlus and Jurie's Figure
    10). Towards the right, more of the ground is bright.""",
    alt="Two rows of six maps, which are less clean towards the right.",
    photo=True,
)
curves = {name: run.example_roc[0][:2] for name, run in first.items()}
show(
    draw_curves(curves, height=2.3),
    """**Our ROC curves for the same two bicycles**, as in Larlus and
    Jurie's Figure 10. On a single image, the settings need not rank as
    they do on average.""",
    alt="Two plots of six ROC curves each.",
)

# %% [markdown]
# (supervision-figure-11)=
# Larlus and Jurie also average the curves over all test images, and remark on how widely they vary.

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(7, 2.8))
for k, name in enumerate(["sup1", "sup4", "sup5"]):
    run, every = first[name], slice(2 + k, 32, 4)
    style = dict(fmt="os^"[k] + "-", markevery=every, errorevery=every)
    ax.errorbar(
        FALSE_RATES, run.roc[0], run.roc_sd[0], label=name, **style
    )
ax.plot([0, 1], [1, 0], ":", color="0.5")
ax.set(xlabel="false-positive rate", ylabel="true-positive rate")
ax.legend(loc="center right")
deviation = np.std(rates["sup1"][0], ddof=1)
claim("images differ more than settings", deviation > np.ptp(ours))
show(
    fig,
    f"""**The mean ROC curve** (Larlus and Jurie's Figure 11), for one
    seed. Bars are standard deviations over the test images. With masks,
    the score has a standard deviation of {deviation:.0f} points over the
    images, which exceeds the gap between the best and the worst setting.""",
    alt="Three ROC curves close together, with overlapping error bars.",
)

# %% [markdown]
# (ch-animals)=
# ## Finding birds and butterflies
#
# Can words that were learnt to tell species apart also find the animals? Section 5.5.1 of Larlus
# and Jurie keeps a vocabulary of 2,000 such words fixed, and learns only the figure and ground
# topics, from bounding boxes. One figure topic serves all the birds, and another all the
# butterflies.
#
# Their boxes were not published, and the data sets have none. Ours are **model-labelled**: a
# language model drew them on four training images and two test images of each class, and their
# accuracy has not been measured. Larlus and Jurie seem to have had a box for every training image.


# %%
def fit_animals(train, n_words, n_kept, seed, step):
    # The words see each image's class, and no box.
    sift = DenseSIFT(**FINE_SIFT | {"n_patches": n_kept})
    words = make_vocabulary(LEARNT, n_words, seed)
    words.fit(sift.transform(train.paths[::step]), train.target[::step])
    # The two topics see the boxes, and no class.
    images, boxes = boxed_images(train, step)
    model = Segmenter(vocabulary=words, random_state=seed, **SEGMENTER)
    model.set_params(features=DenseSIFT(**FINE_SIFT))
    return model.fit(images, boxes=boxes)


# %% [markdown]
# (animals-figure-7)=
# Larlus and Jurie show maps of the animals, and give no score. We score each map against the test
# image's box. That is harsh, because the corners of a box are really ground, and so even a perfect
# outline scores well under 100%. Our baseline is a fixed map, the mean of the training boxes drawn
# as masks.

# %% tags=["hide-input"]
BOXES = BOOK / "animal_boxes.csv"


def boxed_images(images, step):
    """The images that have boxes, and those boxes in pixels."""
    percent = pd.read_csv(BOXES, comment="#", index_col="image")
    paths = [p for p in images.paths if p.stem in percent.index][::step]
    pictures, boxes = list(map(read_image, paths)), []
    for path, picture in zip(paths, pictures):
        height, width = picture.shape
        corners = percent.loc[[path.stem]].to_numpy()
        boxes.append(corners * [width, height, width, height] / 100)
    return pictures, boxes


# %%
def find_animals(data, n_words, n_kept, seed, step=1):
    """Score the maps, and the mean training box, on the test boxes."""
    train, test = split(data, 0)
    model = fit_animals(train, n_words, n_kept, seed, step)
    seen = [  # each training box as a 100 x 100 mask
        resize(1.0 * box_mask(box, image.shape), (100, 100))
        for image, box in zip(*boxed_images(train, step))
    ]
    mean_box = np.mean(seen, axis=0)

    images, boxes = boxed_images(test, step)
    maps, rates, small = model.predict_proba(images), [], []
    for p, box in zip(maps, boxes):  # score the map and the baseline
        inside = box_mask(box, p.shape).ravel()
        guesses = p.ravel(), resize(mean_box, p.shape).ravel()
        rates.append([equal_error_accuracy(inside, g) for g in guesses])
    for p in maps[::2]:  # one thumbnail per class, for the figure
        p = resize(p, (48, round(48 * p.shape[1] / p.shape[0])))
        small.append(np.rint(100 * p).astype(int))
    return {
        "rates": np.round(rates, 4),
        "maps": small,
        "n_counted": model.word_counts_.sum(),
        "box_area": mean_box.mean(),
    }


SIZE = dict(n_words=2000, n_kept=1000)
if QUICK:
    SIZE = dict(n_words=200, n_kept=300)
animals = records.run(
    "segment_animals",
    find_animals,
    records.grid(data=["birds", "butterflies"], seed=0, **SIZE),
    check=dict(
        data="butterflies", n_words=10, n_kept=100, seed=0, step=7
    ),
    tolerance={"rates": 0.06, "n_counted": 0, "box_area": 1e-6},
)

# %% tags=["hide-input"]
FILES = {  # the first test image of each class
    "birds": """egret/egr086 mandarin/man070 owl/owl085 puffin/puf033
    toucan/tou090 wood_duck/wod037""",
    "butterflies": """admiral/adm001 black_swallowtail/swa003
    machaon/mch001 monarch_closed/mnc001 monarch_open/mno001
    peacock/pea001 zebra/zeb001""",
}
paths = [f"{data}/{f}" for data in FILES for f in FILES[data].split()]
fig, axes = subplots(3, 5, figsize=(7, 3.9))
for ax in axes.flat:
    ax.set_axis_off()
for ax, p, path in zip(axes.flat, animals.maps.sum(), paths):
    p, title = np.divide(p, 100), path.split("/")[1].replace("_", " ")
    plot.overlay(None, p, threshold=0.5, title=title, ax=ax)
    offer_photo(ax.images[-1], f"{path}.jpg", veil=0.9 * (1 - p))
show(
    fig,
    """**The first test image of each bird and butterfly** (Larlus and
    Jurie's Figures 7 and 12). Yellow is probably figure, and the line is
    the mask at a threshold of one half. A photograph, if shown, is veiled
    where the probability is low.""",
    alt="A map for each of 13 animals, with its bright part outlined.",
    photo=True,
)
by_map, by_box = 100 * np.vstack(animals.rates).T
claim(
    "most maps beat chance, some do not, and the mean box is better",
    0.75 < np.mean(by_map > 50) < 1,
    np.mean(by_map < by_box) > 0.5,
)
say(f"""**The maps find the animals roughly, and not always**, which is
what Larlus and Jurie report. In one run, the map beats chance on
{sum(by_map > 50)} of our {len(by_map)} test images, with a mean
true-positive rate at equal error of {by_map.mean():.0f}%. Yet the mean
of the training boxes, which never looks at the image, scores
{by_box.mean():.0f}% and wins on {sum(by_map < by_box)} of them. The
measure favours a box-shaped answer, but photographers also centre their
subjects, and the model knows nothing of position.""")

# %% [markdown]
# Larlus and Jurie give two reasons for their poor maps: boxes are weak supervision, and an animal's
# usual surroundings may be learnt as part of it. They end by asking for more accurate boundaries.
# By default the library's `Segmenter` therefore {ref}`refines the map <supervision-sharp>` with the
# object's usual position and the image's own colours. No result in this chapter uses that step.
#
# ## Summary
#
# - Masks beat boxes, and boxes beat a mixture of boxes and labels, in the published order. A few
#   masks are nearly enough if the other images have boxes.
# - With patches of a good size, overlapping documents do not beat single patches under any of the
#   six settings, because a pixel already averages the patches that cover it. With very small
#   patches they do, but so does a blur. Better words gain far more.
# - Always compare with a baseline that ignores the image. It scores far above chance on the animals
#   and {ref}`on Graz-02 <supervision-blind>`, because objects tend to lie in the middle.
#
# ## Further reading
#
# {cite:t}`opelt2006` introduce Graz-02, and learn from image labels alone. {cite:t}`everingham2006`
# describe the PASCAL challenge, from which our copy comes.
#
# ## Exercises
#
# ```{exercise} The ceiling (easy)
# :label: animals-ceiling
# An animal fills the ellipse inside its box, and the map is 1 on the animal and 0 elsewhere. What
# is its true-positive rate at equal error, when the box is taken as the truth?
# ```
#
# ```{solution-start} animals-ceiling
# :class: dropdown
# ```
# The map finds the share $a = \pi / 4$ of the box with no false positive. All other pixels tie, so
# the ROC curve runs straight from $(0, a)$ to $(1, 1)$. At equal error its height $y$ satisfies
# $y = a + (1 - a)(1 - y)$, so $y = 1 / (2 - a)$, which is 82%.
#
# ```{solution-end}
# ```
#
# ```{exercise} What boxes cannot tell (hard)
# :label: supervision-boxes
# The words outside the boxes have the distribution $g$, and those inside have $h$. Find every
# figure topic $f$ and share $\pi$ for which $h = \pi f + (1 - \pi) g$. Does the choice among them
# change how single patches are ranked?
# ```
#
# ```{solution-start} supervision-boxes
# :class: dropdown
# ```
# Solving gives $f = g + (h - g) / \pi$. This is a distribution for every $\pi$ from
# $1 - \min_w h_w / g_w$, where an entry reaches zero, up to 1, where the whole box is figure. The
# likelihood ratio $f_w / g_w = 1 + (h_w / g_w - 1) / \pi$ increases with $h_w / g_w$ whatever $\pi$
# is, so the ranking never changes. The choice matters only once the map is thresholded.

# %% tags=["hide-input"]
both = [pick(weak, shares=[0, 1], model=BASE | m) for m in ({}, FILLED)]
rate, iou = (
    [percentages(runs, key).mean() for runs in both]
    for key in ("mean", "overlap")
)
claim("only the IoU suffers", np.ptp(rate) < 0.5, iou[1] < iou[0])
say(f"""The bicycles agree. If we fix every patch inside a box as
figure, the true-positive rate at equal error is {rate[1]:.1f}%, against
{rate[0]:.1f}% when those patches are sampled (sup4). The IoU, however,
falls from {iou[0]:.0f}% to {iou[1]:.0f}%.""")

# %% [markdown]
# ```{solution-end}
# ```
