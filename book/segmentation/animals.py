# %% [markdown]
# (ch-animals)=
# # Finding birds and butterflies
#
# (animals-figure-7)=
# Can words that were learnt to tell six birds, or seven butterflies, *apart*
# also *find* them? Section 5.5.1 of {cite:t}`larlus2009` keeps those 2,000
# words, and estimates only the two topics again, from boxes.

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from skimage.transform import resize

from lmvlib import (
    DenseSIFT,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    Segmenter,
    plot,
    read_image,
)
from lmvlib.datasets import box_mask, make_collage, make_tiles
from lmvlib.study import records
from lmvlib.study.bags import split
from lmvlib.study.claims import claim
from lmvlib.study.metrics import (
    equal_error_accuracy,
    judge,
    paired_interval,
)
from lmvlib.study.page import (
    interval,
    listing,
    live,
    say,
    show,
    subplots,
)
from lmvlib.study.photos import offer_photo
from lmvlib.study.settings import FINE_SIFT, SEGMENTER, VOCABULARY
from lmvlib.study.storage import BOOK
from lmvlib.study.tables import listed

# %%
# True runs the experiment on your copy of the data, with fewer patches
# and words. False shows the recorded, full-size runs.
QUICK = False
N_WORDS, N_KEPT = (200, 300) if QUICK else (2000, 1000)

# %% tags=["hide-input"]
BOXES = BOOK / "animal_boxes.csv"


def boxed(images, step=1):
    """The images that have boxes, and those boxes in pixels."""
    percent = pd.read_csv(BOXES, comment="#", index_col="image")
    paths = [p for p in images.paths if p.stem in percent.index][::step]
    pictures = list(map(read_image, paths))
    return pictures, [
        percent.loc[[p.stem]].to_numpy() * (image.shape[::-1] * 2) / 100
        for p, image in zip(paths, pictures)
    ]


def find_animals(data, n_words, n_kept, seed, step=1):
    """Learn and score on every `step`-th image."""
    train, test = split(data, 0)
    # The words see each image's class, and no box.
    sift = DenseSIFT(**FINE_SIFT | {"n_patches": n_kept})
    words = LatentMixtureVocabulary(
        n_words, random_state=seed, **VOCABULARY
    )
    words.fit(sift.transform(train.paths[::step]), train.target[::step])
    # The two topics see the boxes, and no class.
    images, boxes = boxed(train, step)
    model = Segmenter(
        vocabulary=words,
        features=DenseSIFT(**FINE_SIFT),
        random_state=seed,
        **SEGMENTER,
    )
    model.fit(images, boxes=boxes)
    usual = np.mean(
        [
            resize(1.0 * box_mask(b, image.shape), (100, 100))
            for image, b in zip(images, boxes)
        ],
        axis=0,
    )

    images, boxes = boxed(test, step)
    maps, rates = model.predict_proba(images), []
    for p, b in zip(maps, boxes):
        inside = box_mask(b, p.shape).ravel()
        rates.append(
            [
                equal_error_accuracy(inside, guess.ravel())
                for guess in (p, resize(usual, p.shape))
            ]
        )
    small = [
        resize(p, (48, round(48 * p.shape[1] / p.shape[0])))
        for p in maps[::2]
    ]
    return {
        "rates": np.round(rates, 4),
        "maps": [np.rint(100 * p).astype(int) for p in small],
        "n_counted": model.word_counts_.sum(),
        "box_area": usual.mean(),
    }


runs = records.run(
    "segment_animals",
    find_animals,
    records.grid(
        data=["birds", "butterflies"],
        n_words=N_WORDS,
        n_kept=N_KEPT,
        seed=0,
    ),
    check=dict(
        data="butterflies", n_words=10, n_kept=100, seed=0, step=7
    ),
    tolerance={"rates": 0.06, "n_counted": 0, "box_area": 1e-6},
)
rates = {r.data: 100 * np.array(r.rates).T for r in runs.itertuples()}

FILES = {  # the first test image of each class
    "birds": """egret/egr086 mandarin/man070 owl/owl085 puffin/puf033
    toucan/tou090 wood_duck/wod037""",
    "butterflies": """admiral/adm001 black_swallowtail/swa003
    machaon/mch001 monarch_closed/mnc001 monarch_open/mno001
    peacock/pea001 zebra/zeb001""",
}
for run, columns in zip(runs.itertuples(), (3, 4)):
    fig, axes = subplots(2, columns, figsize=(7, 11.5 / columns))
    axes.flat[-1].set_axis_off()
    files, scores = FILES[run.data].split(), rates[run.data][0, ::2]
    for ax, p, file, rate in zip(axes.flat, run.maps, files, scores):
        p, name = np.divide(p, 100), file.split("/")[0]
        title = f"{name.replace('_', ' ')}: {rate:.0f}%"
        plot.overlay(None, p, threshold=0.5, title=title, ax=ax)
        shown = ax.images[-1]
        offer_photo(shown, f"{run.data}/{file}.jpg", veil=0.9 * (1 - p))
    show(
        fig,
        f"""**Maps of the first test image of each kind of {run.data}**
        (the paper's Figures 7 and 12), under their
        {{ref}}`rate <ch-supervision>`. The line is the mask, at a probability
        of one half. Yellow is likely figure; a photograph, if shown, is
        veiled in white where the map is low.""",
        alt=f"A map for each kind of {run.data}, with its bright part outlined.",
        photo=True,
    )

# %% [markdown]
# **Roughly, and not always**, as the paper says: its maps give an animal's place
# and rough shape, but some are poor, or cover only its most distinctive part.
#
# ## The experiment
#
# The paper's boxes were not published, and the data sets have none. Ours
# are **model-labelled**: a language model drew them on the first four
# training images of each class, and on the first two test images so that
# the maps can be scored. They were judged by eye, and their accuracy has
# not been measured. The paper seems to have had a box for every training
# image.
#
# One figure topic serves all the birds, and one all the butterflies. We
# learn the 2,000 words again from the class labels, on 1,000 patches an
# image of the sizes used for segmentation. Every other setting is that of
# {ref}`the bicycles <ch-supervision>`. As a baseline that ignores the
# image, we take the mean of the training boxes. This is the code that made the
# maps; to change it, unfold the cell above them.

# %% tags=["remove-input"]
listing(boxed)
listing(find_animals)

# %% [markdown]
# (animals-scores)=
# The paper has no number, so both tests below are ours. The truth is a *box*.
# Its corners are ground, so even a perfect outline scores well under 100,
# and the measure favours the box-shaped baseline.

# %% tags=["hide-input"]
rows = []
for data, (ours, box) in rates.items():
    gains = (
        paired_interval(ours, 0 * ours + 50),
        paired_interval(ours, box),
    )
    verdicts = [f"{interval(*g)} {judge(*g)}" for g in gains]
    rows.append([f"{len(ours)} {data}", ours, box, *verdicts])
heads = ["test images", "our map", "the mean box"]
caption = """Rate (%) at equal error in one run, as the mean ± standard deviation
over the test images. Chance is 50. The map's gains have 95% intervals, and
are judged by {ref}`our rule <scorecard-rule>`."""
listed([*heads, "beats chance", "beats the box"], rows, 0, caption)

# %% tags=["remove-input"]
ours, box = np.hstack(list(rates.values()))
claim(
    "most maps beat chance, some do not, and the mean box is better",
    0.75 < np.mean(ours > 50) < 1,
    all(paired_interval(*r)[2] < 0 for r in rates.values()),
)
say(f"""**The paper's description is fair, and no more.** The map beats chance
on {sum(ours > 50)} of {len(ours)} test images, with rates from
{ours.min():.0f}% to {ours.max():.0f}%. Some maps give a rough outline, some
only the spots of a wing, and some take a dark background for the animal. As
a way to *find* it, they lose to the mean box on {sum(ours < box)}:
photographers centre their subject, and the paper's model knows nothing of
position. {{ref}}`Our refinement <supervision-sharp>` adds that.""")

# %% [markdown]
# The paper gives two reasons for its poor maps: boxes are weak
# supervision, and an animal's usual surroundings may be learnt as part of
# it. A third is plain. A smooth white breast gives SIFT no more to
# describe than the sky does.
#
# ## Summary
#
# - Words learnt for classification can be reused to segment. Only the two
#   topics are learnt again, from four boxes a class.
# - Most maps beat chance. As a way to find the animal they lose to the mean
#   box, which never looks at the image.
# - Whatever always shares a box with the object is learnt as part of it.
#
# ## Further reading
#
# - {cite:t}`lazebnik2005` and {cite:t}`lazebnik2004` introduce the birds and the
#   butterflies, and locate them by matching groups of patches.
# - {cite:t}`caron2021` show outlines of objects emerging in a network that was
#   trained with no labels at all.
#
# ## Exercises
#
# ```{exercise} The ceiling (easy)
# :label: animals-ceiling
# An animal fills the ellipse inside its box, and the map is 1 on it and 0
# elsewhere. What is its rate against the box?
# ```
#
# ```{solution-start} animals-ceiling
# :class: dropdown
# ```
# It finds the share $a = \pi / 4$ of the box with no false alarm. The other
# pixels tie, so the ROC curve runs straight from $(0, a)$ to $(1, 1)$, and
# meets the line of equal error at a height of $1 / (2 - a)$, or 82%.

# %%
y, x = np.mgrid[-2:2:400j, -2:2:400j].reshape(2, -1)
box, ellipse = np.maximum(abs(x), abs(y)) < 1, np.hypot(x, y) < 1
rate = equal_error_accuracy(box, ellipse)
print(f"measured {rate:.0%}, derived {1 / (2 - np.pi / 4):.0%}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Borrowed words (medium)
# :label: animals-borrowed
# Learn k-means words from tiles of grass and gravel, with no mask. Give
# them to a `Segmenter` that sees a single box, and segment a new collage.
# ```
#
# ```{solution-start} animals-borrowed
# :class: dropdown
# ```
# A fitted vocabulary is used as it is. It must come from the same kind of
# descriptor, so pass the features too. `refine=False` keeps to the paper's map.

# %%
sift = DenseSIFT(2000, sizes=(9, 13))
tiles, _ = make_tiles(["grass", "gravel"], 2, 240)
words = KMeansVocabulary(100, random_state=0).fit(sift.transform(tiles))
model = Segmenter(
    vocabulary=words, features=sift, refine=False, random_state=0
)


def box_of(mask):
    y, x = np.nonzero(mask)
    return x.min(), y.min(), x.max() + 1, y.max() + 1


image, mask = make_collage(0)
new, truth = make_collage(0, "test")
[p] = model.fit([image], boxes=[box_of(mask)]).predict_proba([new])
rate = equal_error_accuracy(truth.ravel(), p.ravel())
live(f"The rate is {rate:.0%}.")
claim("one box is enough to find the horse", rate > 0.7)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} The perch (hard)
# :label: animals-perch
# Make the paper's second failure happen: let the rest of the box be brick,
# which occurs nowhere else. What is brick taken for, and what cures it?
# ```
#
# ```{solution-start} animals-perch
# :class: dropdown
# ```
# For figure, since no ground patch has its words. No inference can
# separate two things that always come together. One image of brick,
# labelled "absent", gives the ground topic those words.

# %%
bricks, _ = make_tiles(["brick"], 2, 240)
words.fit(sift.transform(tiles + bricks[:1]))
perch = box_mask(box_of(mask), mask.shape) & ~mask
perched, boxes = np.where(perch, bricks[0], image), [box_of(mask), None]

model.fit([perched], boxes=boxes[:1])
[before] = model.predict_proba(bricks[1:])
model.fit([perched, bricks[0]], boxes=boxes, labels=[True, False])
[after] = model.predict_proba(bricks[1:])
live(f"Brick is {before.mean():.0%} figure, then {after.mean():.0%}.")
claim("brick turns to ground", before.mean() > 0.5 > after.mean())

# %% [markdown]
# ```{solution-end}
# ```
