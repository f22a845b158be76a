# %% [markdown]
# (ch-animals)=
# # Finding birds and butterflies
#
# {.how-to-run}
# To run this notebook on its own, get {download}`the library </dist/lmvlib-0.1.0-py3-none-any.whl>`
# and `pip install "lmvlib-0.1.0-py3-none-any.whl[notebook]"`.
#
# We learnt our Graz words for segmentation. Section 5.5.1 of
# {cite:t}`larlus2009` is thriftier: keep the 2,000 words that were learnt
# to tell six birds, or seven butterflies, apart, and estimate only the two
# topics again, from boxes. The paper shows pictures and gives no number.
# It finds that the maps give an animal's place and rough shape, but that
# some are poor, or cover only its most distinctive part.

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from skimage.transform import resize

from lmvlib import DenseSIFT, KMeansVocabulary, Segmenter, read_image
from lmvlib.datasets import box_mask, has_data, make_collage, make_tiles
from lmvlib.study import records
from lmvlib.study.metrics import equal_error_accuracy, paired_interval
from lmvlib.study.objects import USES, split, vocabulary
from lmvlib.study.page import (
    interval,
    say,
    show,
    spread,
    subplots,
    table,
)
from lmvlib.study.plots import draw_image, draw_map
from lmvlib.study.storage import BOOK

# %%
# True runs the experiment on your copy of the data, with fewer patches
# and words. False shows the recorded, full-size runs.
QUICK = False

# %% [markdown]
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
# image, we take the mean of the training boxes.

# %%
BOXES = pd.read_csv(BOOK / "animal_boxes.csv", comment="#", index_col=0)


def boxed(images):
    """The images that have boxes, and those boxes in pixels."""
    paths = [p for p in images.paths if p.stem in BOXES.index]
    pictures = list(map(read_image, paths))
    return pictures, [
        BOXES.loc[[path.stem]].to_numpy()
        * (image.shape[::-1] * 2)
        / 100
        for path, image in zip(paths, pictures)
    ]


def find_animals(data, n_words, n_kept, seed):
    train, test = split(data, 0)
    # The words see each image's class, and no box.
    bags = DenseSIFT(n_kept, sizes=(12, 17, 24, 34)).transform(
        train.paths
    )
    words = vocabulary("LDA-VOC-BOF", n_words, seed)
    words.fit(bags, train.target)
    images, boxes = boxed(train)
    model = Segmenter(vocabulary=words, random_state=seed)
    model.fit(images, boxes=boxes)
    usual = np.mean(
        [
            resize(1.0 * box_mask(b, image.shape), (100, 100))
            for image, b in zip(images, boxes)
        ],
        axis=0,
    )

    images, boxes = boxed(test)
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
    }


# %% tags=["hide-input"]
runs = records.run(
    "segment_animals",
    find_animals,
    records.grid(
        data=["birds", "butterflies"],
        n_words=200 if QUICK else 2000,
        n_kept=300 if QUICK else 1000,
        seed=0,
    ),
    uses=[*USES, "segmenter"],
    check=dict(data="butterflies", n_words=50, n_kept=50, seed=0),
    tolerance={"rates": 0.15},
)
rates = {
    row.data: 100 * np.array(row.rates) for row in runs.itertuples()
}
table(
    {
        "data": data.title(),
        "our map": spread(r[:, 0], 0),
        "worst and best": f"{r[:, 0].min():.0f}, {r[:, 0].max():.0f}",
        "the mean box": spread(r[:, 1], 0),
        "gain": interval(*paired_interval(*r.T)),
    }
    for data, r in rates.items()
)
say(f"""**Rate (%) at equal error** of one run, as the mean ± standard
deviation over {" and ".join(str(len(r)) for r in rates.values())} test
images, with a 95% interval for the gain. The truth here is a *box*. Its
corners are ground, so even a perfect outline scores well under 100, and
the measure favours the box-shaped baseline.""")

# %% [markdown]
# (animals-figure-7)=
# ## The maps (Figures 7 and 12)


# %% tags=["hide-input"]
def draw_animals(row):
    maps = [np.divide(p, 100) for p in row.maps]
    photos = (
        boxed(split(row.data, 0)[1])[0][::2]
        if has_data(row.data)
        else []
    )
    n_rows = 3 if photos else 2
    fig, axes = subplots(n_rows, len(maps), figsize=(7, 0.3 + n_rows))
    for k, p in enumerate(maps):
        if photos:
            veil = resize(p, photos[k].shape)
            draw_image(axes[0, k], veil * photos[k] + (1 - veil))
        shown = draw_map(axes[-2, k], p)
        draw_image(axes[-1, k], p > 0.5)
        axes[0, k].set_title(f"{rates[row.data][2 * k, 0]:.0f}%")
        axes[0, k].set_anchor("N")  # keeps the titles level
    fig.colorbar(shown, ax=axes, label="p(figure)", shrink=0.8)
    top = (
        """The top row veils each photograph where its map is low, as the
        paper's Figure 7 does."""
        if photos
        else """A book built with {ref}`the data <ref-data>` shows the
        photographs too."""
    )
    show(
        fig,
        f"""**The first test image of each kind of {row.data}**, under its
        rate: the map, and below it the mask of the pixels above one half
        (Figure 12). {top}""",
        alt=f"Maps of {row.data}, and white blobs on black beneath them.",
        photo=True,
    )


for row in runs.itertuples():
    draw_animals(row)

# %% tags=["remove-input"]
ours, mean_box = np.concatenate(list(rates.values())).T
assert (ours > 50).mean() > 0.75 and ours.min() < 50
assert all(paired_interval(*r.T)[2] < 0 for r in rates.values())
say(f"""**Verdict: as the paper describes, and no better.** The map does
better than chance, which is 50%, on {sum(ours > 50)} of {len(ours)} test
images. Some maps give a rough outline, some only the spots of a wing, and
some take a dark background for the animal. As a way to *find* the animal,
they lose to the mean box on {sum(ours < mean_box)} of the {len(ours)}:
photographers centre their subject, and the model knows nothing of
position.""")

# %% [markdown]
# The paper gives two reasons for its poor maps: boxes are weak
# supervision, and an animal's usual surroundings may be learnt as part of
# it. A third is plain. A smooth white breast gives SIFT no more to
# describe than the sky does.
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
assert_allclose(rate, [1 / (2 - np.pi / 4), 0.82], atol=0.005)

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
# descriptor, so pass the features too.

# %%
sift = DenseSIFT(2000, sizes=(9, 13))
tiles, _ = make_tiles(["grass", "gravel"], 2, 240)
words = KMeansVocabulary(100, random_state=0).fit(sift.transform(tiles))
model = Segmenter(vocabulary=words, features=sift, random_state=0)


def box_of(mask):
    y, x = np.nonzero(mask)
    return x.min(), y.min(), x.max() + 1, y.max() + 1


image, mask = make_collage(0)
new, truth = make_collage(0, "test")
[p] = model.fit([image], boxes=[box_of(mask)]).predict_proba([new])
assert equal_error_accuracy(truth.ravel(), p.ravel()) > 0.7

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
assert before.mean() > 0.5 > after.mean()

# %% [markdown]
# ```{solution-end}
# ```
