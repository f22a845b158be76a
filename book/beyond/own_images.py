# %% [markdown]
# (ch-own)=
# # Your own images
#
# {.how-to-run}
# To run this notebook on its own, get {download}`the library </dist/lmvlib-0.1.0-py3-none-any.whl>`
# and `pip install "lmvlib-0.1.0-py3-none-any.whl[notebook]"`.
#
# This chapter is a template. Give it a folder of your photographs, and it
# trains a classifier, tests it, shows what it has learnt and saves it.
# Give it a few masks, and it does the same for segmentation. With no
# folder, it makes one from the photographs in scikit-image.

# %%
PHOTOS = None  # for example "~/Pictures/trees"
OUTLINES = None  # for example "~/Pictures/my cat"

# %% [markdown]
# ```text
# trees/                my cat/
#   oak/                  images/
#     IMG_0001.jpg          sofa.jpg
#     ...                   garden.jpg
#   silver birch/         masks/
#     ...                   sofa.png
#                           garden.png
# ```
#
# `PHOTOS` has a subfolder for each class, with at least 5 images and
# better 30. `OUTLINES` has at least 3 masks, each with its image's name and
# size, black where the object is not. JPEG, PNG, TIFF, BMP and WebP all
# work, up to 80 megapixels, and are turned upright. Colour is discarded,
# as in both papers, so classes that differ only in colour will fail.

# %%
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from skimage.feature import daisy
from skimage.transform import rescale
from sklearn.model_selection import (
    GroupKFold,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
    train_test_split,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import LinearSVC

from lmvlib import (
    DenseSIFT,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    Segmenter,
    load,
    read_image,
    save,
)
from lmvlib.datasets import (
    as_mask,
    load_folder,
    make_collage,
    make_tiles,
)
from lmvlib.io.folders import image_files
from lmvlib.study.claims import claim
from lmvlib.study.page import live

scratch = TemporaryDirectory()
demo = Path(scratch.name)  # the folded cell fills it with examples

# Your own run shows progress bars, and keeps its models in this folder.
own = bool(PHOTOS or OUTLINES)
OUT = Path.cwd() if own else demo

# %% tags=["hide-input"]
from sklearn.metrics import confusion_matrix

from lmvlib.study.bags import crop
from lmvlib.study.page import show, subplots
from lmvlib.study.plots import (
    draw_confusion,
    draw_map,
    draw_patch_rows,
    gallery,
)


def write(pixels, name):
    (demo / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.uint8(255 * pixels)).save(demo / name)


kinds = ["brick", "chelsea", "grass", "gravel"]
for m, (tile, c) in enumerate(zip(*make_tiles(kinds, 12, 64))):
    write(tile, f"photos/{kinds[c]}/{m:02}.png")
for m in range(5):
    pair = make_collage(m, "train" if m < 4 else "test")
    for pixels, part in zip(pair, ["images", "masks"]):
        write(pixels, f"outlines/{part}/{m}.png")

# %% [markdown]
# ## Classify
#
# We put a fifth of the images aside, to play the part of new ones.

# %%
data = load_folder(PHOTOS or demo / "photos")
names = np.array(data.target_names)[data.target]
paths, new_paths, y, new_y = train_test_split(
    data.paths, names, test_size=0.2, stratify=names, random_state=0
)
print(len(paths), "training images of", ", ".join(data.target_names))

# %% [markdown]
# The classifier is that of {ref}`ch-words`, as a scikit-learn `Pipeline`:
# descriptors, word counts, the square roots of their frequencies, and a
# linear SVM (here one for each class, not each pair). More patches and
# words are slower and usually better. The book's results use 1,500 and
# 1,000.

# %%
N_PATCHES, N_WORDS = (1500, 200) if PHOTOS else (100, 20)


def pipeline(vocabulary):
    return make_pipeline(
        DenseSIFT(N_PATCHES, verbose=own),
        vocabulary(N_WORDS, random_state=0, verbose=own),
        Normalizer("l1"),
        FunctionTransformer(np.sqrt),
        LinearSVC(C=10, random_state=0),
    )


model = pipeline(LatentMixtureVocabulary)

# %% [markdown]
# ### Is it better than k-means?
#
# Cross-validation predicts each third of the images from the other two.
# The vocabulary must be inside it: the words are learnt *from the labels*,
# so words fitted to all the images would leak the answers. SIFT learns
# nothing, so we run that step once and validate the rest, `model[1:]`.

# %%
bags = model[0].transform(paths)
folds = StratifiedKFold(3, shuffle=True, random_state=0)
guesses = {
    name: cross_val_predict(steps[1:], bags, y, cv=folds)
    for name, steps in {
        "k-means words": pipeline(KMeansVocabulary),
        "learnt words": model,
    }.items()
}

# %% tags=["hide-input"]
fig, axes = subplots(1, 2, figsize=(7, 3.3))
for ax, (name, guess) in zip(axes, guesses.items()):
    draw_confusion(ax, confusion_matrix(y, guess), np.unique(y))
    ax.set_title(f"{name}: {np.mean(guess == y):.0%} right")
    claim("most tiles are right", PHOTOS or np.mean(guess == y) > 0.6)
show(
    fig,
    """**Cross-validated confusion matrices.** Entries off the diagonal
    show which classes are mistaken for which. With a few dozen images, a
    gap of two or three images between the methods is noise.""",
    alt="Two confusion matrices, with most images on the diagonal.",
)

# %% [markdown]
# Near copies on both sides of a split flatter any method. Our tiles
# overlap, and so do bursts of photographs: see the second exercise.
#
# ### What has it learnt?
#
# Fit on all the training images. `word_counts_` then holds how often each
# word occurs in each class. For each class we take the word that is most
# its own, and show patches that were given that word.

# %%
model.fit(paths, y)
sift, vocabulary = model[0], model[1]
n = vocabulary.word_counts_ + 5  # so that rare words cannot win
telling = (n / n.sum(axis=1, keepdims=True)).argmax(axis=0)
words = vocabulary.assign(bags)

# %% tags=["hide-input"]
rows = np.zeros((len(telling), 8, 32, 32))
for row, word in zip(rows, telling):
    uses = np.array([np.sum(w == word) for w in words])
    best = np.argsort(-uses, kind="stable")[: min(8, np.sum(uses > 0))]
    for k, m in enumerate(best):
        image = read_image(paths[m])
        frames = sift.frames(image.shape)[words[m] == word]
        row[k] = crop(image, frames[len(frames) // 2], 32)
fig, ax = subplots(figsize=(7, 0.6 + 0.75 * len(rows)))
draw_patch_rows(ax, rows, vocabulary.classes_)
ax.set_xlabel("images that use the word most")
show(
    fig,
    """**Each class's most telling word.** If a row shows a background or
    a watermark, the classifier has found a short cut.""",
    alt="A row of small grey patches for each class.",
    photo=True,
)

# %% [markdown]
# ### Save it, and use it elsewhere
#
# `save` writes the whole pipeline to {ref}`one file <ref-saving>`. Here a
# new Python process loads it and labels the images that we put aside.

# %%
save(model, OUT / "classifier.npz")

LABEL = """
import sys
from lmvlib import load
for label in load(sys.argv[1]).predict(sys.argv[2:]):
    print(label)
"""
command = [
    sys.executable,
    "-Xutf8",
    "-c",
    LABEL,
    OUT / "classifier.npz",
]
labels = subprocess.check_output(
    [*command, *new_paths[:50]], encoding="utf-8"
).splitlines()

assert labels == model.predict(new_paths[:50]).tolist()

# %% tags=["hide-input"]
titles = [
    a if a == b else f"{a}\n(is {b})" for a, b in zip(labels, new_y)
]
fig, _ = gallery([*map(read_image, new_paths[:5])], titles, 5)
show(
    fig,
    "**New images**, with the labels that the saved model gave them.",
    alt="Up to five grey images, each under its predicted class.",
    photo=True,
)

# %% [markdown]
# ## Segment
#
# {ref}`Segmenter <ch-documents>` learns from masks or from boxes, and an
# image may have either. To try both, we turn each mask into its box of
# left, top, right and bottom. With real boxes, pass one list for each
# image. The last image is kept for testing.

# %%
folder = Path(OUTLINES or demo / "outlines").expanduser()
by_name = {path.stem: path for path in image_files(folder / "images")}
*masks, new_mask = image_files(folder / "masks")
*images, new_image = [by_name[m.stem] for m in [*masks, new_mask]]
boxes = [Image.fromarray(as_mask(m)).getbbox() or [] for m in masks]

settings = dict(n_words=200, random_state=0, verbose=own)
if not OUTLINES:  # the collages are fine textures, and need little
    settings |= dict(
        n_words=30, features=DenseSIFT(2000, sizes=(9, 13))
    )
from_masks = Segmenter(**settings).fit(images, masks)
from_boxes = Segmenter(**settings).fit(images, boxes=boxes)

save(from_masks, OUT / "segmenter.npz")
[p] = load(OUT / "segmenter.npz").predict_proba([new_image])
[q] = from_boxes.predict_proba([new_image])

# %% tags=["hide-input"]
shown = [read_image(new_image), as_mask(new_mask)]
fig, axes = gallery(shown, ["new image", "its mask"], 4, 2.1)
draw_map(axes[2], p, "from masks")
fig.colorbar(draw_map(axes[3], q, "from boxes"), label="p(figure)")
for fitted in from_masks, from_boxes:
    overlap = fitted.score([new_image], [new_mask])
    claim("both maps resemble the mask", OUTLINES or overlap > 0.4)
show(
    fig,
    """**Probability maps** of an image that training never saw.
    `predict` cuts them at `threshold` to give a mask.""",
    alt="An image, its true mask, and two maps that resemble the mask.",
    photo=True,
)

# %% [markdown]
# ## Other descriptors
#
# The models never see SIFT as such. A *bag* is any array with a row for
# each patch, of any width: colour histograms, a neural network's features,
# even frames of sound. `Segmenter` also needs to know where each patch is,
# so it takes an object whose `extract` returns the bag and a row of $x$,
# $y$ and size for each patch. Here is scikit-image's DAISY, with 40
# numbers a patch.


# %%
class Daisy:
    def extract(self, image):
        zoom = min(1, 200 / np.sqrt(image.size))
        small = rescale(image, zoom)
        grid = daisy(small, step=4, radius=6, rings=1, histograms=4)
        y, x = 6.5 + 4 * np.indices(grid.shape[:2]).reshape(2, -1)
        frames = np.column_stack([x, y, np.full_like(x, 13)]) / zoom
        return grid.reshape(len(frames), -1), frames


other = [Daisy().extract(read_image(path))[0] for path in paths]
steps = pipeline(LatentMixtureVocabulary)[1:]
accuracy = cross_val_score(steps, other, y, cv=folds).mean()

segmenter = Segmenter(**settings | dict(features=Daisy()))
overlap = segmenter.fit(images, masks).score([new_image], [new_mask])
live(f"DAISY has accuracy {accuracy:.0%} and overlap {overlap:.0%}.")
claim("DAISY works too", own or (accuracy > 0.7 and overlap > 0.3))

# %% [markdown]
# `save` stores no code, so it refuses a model that holds a class of your
# own. For many images, feature extraction can run on
# {ref}`a cluster <ref-cluster>`.
#
# ## Exercises
#
# ```{exercise} How sure is that accuracy? (easy)
# :label: own-noise
# A classifier gets 36 of 40 images right. Give a rough 95% interval for
# its accuracy. How many images would narrow it to 2 points either way?
# ```
#
# ```{solution-start} own-noise
# :class: dropdown
# ```
# The standard error is $\sqrt{0.9 \cdot 0.1 / 40}$, and twice that is 9
# points. It falls as $1/\sqrt n$, so 2 points need 900 images.

# %%
errors = 2 * np.sqrt(0.9 * 0.1 / np.array([40, 900]))
assert np.array_equal(errors.round(2), [0.09, 0.02])

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Bursts (medium)
# :label: own-bursts
# Take 20 tiles with *random* labels, and three noisy copies of each. What
# does cross-validation report, and how do you get the truth?
# ```
#
# ```{solution-start} own-bursts
# :class: dropdown
# ```
# It reports far more than 50%, by recognising copies. `GroupKFold` keeps
# each burst on one side of every split.

# %%
rng = np.random.default_rng(0)
tiles, _ = make_tiles(
    ["astronaut", "camera", "coffee", "rocket"], 5, 64
)
burst = np.repeat(np.arange(20), 3)
noise = rng.normal(0, 0.005, (60, 64, 64))
copies = DenseSIFT(100).transform(
    (np.array(tiles)[burst] + noise).clip(0, 1)
)
coin = rng.permutation(np.arange(20) % 2)[burst]
steps = make_pipeline(
    KMeansVocabulary(60, random_state=0), Normalizer(), LinearSVC(C=10)
)
leaky = cross_val_score(steps, copies, coin, cv=folds)
fair = cross_val_score(
    steps, copies, coin, groups=burst, cv=GroupKFold(3)
)
claim("groups stop the leak", leaky.mean() > 0.8, fair.mean() < 0.7)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} No outlines at all (hard)
# :label: own-labels
# Train a `Segmenter` on collages from the label "present" alone. What else
# must you give it, and why?
# ```
#
# ```{solution-start} own-labels
# :class: dropdown
# ```
# Images without the object. If every patch is free, the two topics can be
# swapped without changing any probability, so nothing says which is the
# figure. Tiles of bare gravel fix the ground, and the figure takes what
# they cannot explain.

# %%
horses = [make_collage(seed)[0] for seed in range(4)]
bare, _ = make_tiles(["gravel"], 4, 240)
small = DenseSIFT(2000, sizes=(9, 13))
weak = Segmenter(30, features=small, random_state=0)
weak.fit(horses + bare, labels=[True] * 4 + [False] * 4)

image, mask = make_collage(0, "test")
[p] = weak.predict_proba([image])
claim("the horse stands out", p[mask].mean() > p[~mask].mean() + 0.25)

# %% [markdown]
# ```{solution-end}
# ```
