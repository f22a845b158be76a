# %% [markdown]
# (ch-own)=
# # Your own images
#
# Will these models work on your photographs? Name a folder below, and find out. This template
# **classifies** photographs that you have sorted, **groups** those that you have not, and
# **segments** from a few masks. Run the cells above "Classify", and then the part that you want.
# A part without a folder runs on a demo, made from the photographs that come with scikit-image.

# %%
PHOTOS = None  # sorted by class, for example "~/Pictures/trees"
EXTRA = None  # optional: more of those classes, with no labels
UNSORTED = None  # any folder of images, to be grouped
OUTLINES = None  # images and masks, for example "~/Pictures/my cat"
FEATURES = "grey"  # or "colour", or "DINOv2"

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
# `PHOTOS` has a subfolder for each class, with at least 5 images and better 30. `OUTLINES` has at
# least 3 masks, each with its image's name and size, black where the object is not.
# {ref}`ref-files` has the other layouts and formats.
#
# `FEATURES` chooses how a patch is described. Grey SIFT is the papers' choice, and the quickest.
# Colour SIFT takes about three times as long, and is for classes that differ in colour.
# {ref}`DINOv2 <ch-learnt>` is a neural network, and the best on the book's birds and
# bicycles. It needs `make deep`, and downloads {ref}`its weights <ref-weights>` once.

# %% tags=["hide-input"]
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from skimage.feature import daisy
from skimage.transform import rescale
from sklearn import model_selection as ms
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import LinearSVC

from lmvlib import (
    DenseSIFT,
    DinoPatches,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    Segmenter,
    load,
    read_image,
    save,
)
from lmvlib.datasets import (
    as_mask,
    image_files,
    load_folder,
    load_masks,
    make_collage,
    make_tiles,
)
from lmvlib.features.maps import pixel_map
from lmvlib.study.bags import crop
from lmvlib.study.claims import claim
from lmvlib.study.page import live, show, subplots
from lmvlib.study.plots import draw_confusion, draw_map, gallery

if FEATURES not in ("grey", "colour", "DINOv2"):
    raise ValueError('FEATURES must be "grey", "colour" or "DINOv2"')
scratch = TemporaryDirectory()
demo = Path(scratch.name)


def whose(folder):
    return "Your images" if folder else "Demo"


# %%
def extractor(n_patches, verbose=False, **sift):
    if FEATURES == "DINOv2":  # its patches are dearer, and say more
        n = min(max(n_patches // 6, 36), 784)
        return DinoPatches(n, extent=2, verbose=verbose)
    color = {"grey": None, "colour": "opponent"}[FEATURES]
    return DenseSIFT(n_patches, color=color, verbose=verbose, **sift)


def keep(model, name, own):
    """Save under a free name: here, or the demo's in its folder."""
    folder = Path.cwd() if own else demo
    path, n = folder / f"{name}.npz", 1
    while path.exists():
        n += 1
        path = folder / f"{name}-{n}.npz"
    save(model, path)
    print(f"Saved {path}" if own else "The demo's model is not kept.")
    return path


# %% [markdown]
# `keep` never replaces a file: a second run saves `classifier-2.npz`. The next cell
# writes the demo's images, and defines a figure.


# %% tags=["hide-input"]
def write(pixels, name):
    (demo / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.uint8(255 * pixels)).save(demo / name)


kinds = ["brick", "chelsea", "grass", "gravel"]
for m, (tile, c) in enumerate(zip(*make_tiles(kinds, 12, 64))):
    write(tile, f"photos/{kinds[c]}/{m:02}.png")
for m, tile in enumerate(make_tiles(kinds, 6, 64, "test")[0]):
    write(tile, f"unsorted/{m:02}.png")
for m in range(5):
    pair = make_collage(m, "train" if m < 4 else "test")
    for pixels, part in zip(pair, ["images", "masks"]):
        write(pixels, f"outlines/{part}/{m}.png")


def picture(path):
    return np.uint8(255 * read_image(path, color=FEATURES != "grey"))


def draw_topics(features, vocabulary, paths, bags, names):
    """Each topic's most telling word: its patches, and its map."""
    n = vocabulary.word_counts_ + 5  # so that rare words cannot win
    telling = (n / n.sum(axis=1, keepdims=True)).argmax(axis=0)
    words, T = vocabulary.assign(bags), len(telling)
    fig, axes = subplots(T, 8, figsize=(7, 0.85 * T), squeeze=False)
    for ax in axes.flat:
        ax.set(xticks=[], yticks=[], frame_on=False)
    for row, word, name in zip(axes, telling, names):
        row[0].set_ylabel(name, rotation=0, ha="right", va="center")
        uses = np.array([np.sum(w == word) for w in words])
        best = np.argsort(-uses, kind="stable")[:6]
        for k, m in enumerate(best[uses[best] > 0]):
            image, here = picture(paths[m]), words[m] == word
            frames = features.frames(image.shape[:2])
            row[k].imshow(crop(image, frames[here][uses[m] // 2], 32))
            if k == 0:
                step = max(image.shape) // 200 + 1
                p = pixel_map(frames, here, image.shape, spread=1)
                row[6].imshow(image[::step, ::step], vmin=0, vmax=255)
                draw_map(row[7], p[::step, ::step] / p.max())
    for k, title in (0, "patches"), (6, "image"), (7, "map"):
        axes[0, k].set_title(title)
    return fig


# %% [markdown]
# ## Classify
#
# We put a fifth of the images aside, to play the part of new ones.

# %%
data = load_folder(PHOTOS or demo / "photos")
names = np.array(data.target_names)[data.target]
paths, new_paths, y, new_y = ms.train_test_split(
    data.paths, names, test_size=0.2, stratify=names, random_state=0
)
print(f"{whose(PHOTOS)}: {len(paths)} training images of")
print(", ".join(data.target_names))

# %% [markdown]
# The classifier is that of {ref}`ch-words`, as a scikit-learn `Pipeline`:
# descriptors, word counts, the square roots of their frequencies, and a linear SVM (here one for
# each class, not each pair). More patches and words are slower and usually better. The book's
# results with SIFT use 1,500 and 1,000. The first step learns nothing, so we run it once and fit
# the rest, `model[1:]`. The whole pipeline is saved to {ref}`one file <ref-saving>`.

# %%
N_PATCHES, N_WORDS = (1500, 200) if PHOTOS else (100, 20)


def pipeline(vocabulary):
    return make_pipeline(
        extractor(N_PATCHES, bool(PHOTOS)),
        vocabulary(N_WORDS, random_state=0, verbose=bool(PHOTOS)),
        Normalizer("l1"),
        FunctionTransformer(np.sqrt),
        LinearSVC(C=10, random_state=0),
    )


model = pipeline(LatentMixtureVocabulary)
bags = model[0].transform(paths)
model[1:].fit(bags, y)
classifier_file = keep(model, "classifier", PHOTOS)

# %% [markdown]
# ### Is it better than k-means?
#
# Cross-validation predicts each third of the images from the other two.
# The vocabulary must be inside it: the words are learnt *from the labels*,
# so words fitted to all the images would leak the answers.

# %%
folds = ms.StratifiedKFold(3, shuffle=True, random_state=0)
guesses = {
    name: ms.cross_val_predict(steps[1:], bags, y, cv=folds)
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
    f"""**{whose(PHOTOS)}: cross-validated confusion matrices.** Entries
    off the diagonal show which classes are mistaken for which. With a
    few dozen images, a gap of two or three images is noise.""",
    alt="Two confusion matrices, with most images on the diagonal.",
)

# %% [markdown]
# Near copies on both sides of a split flatter any method. Our tiles
# overlap, and so do bursts of photographs: see the second exercise.
#
# ### What has it learnt?
#
# Each class has a topic, and `word_counts_` holds how often each word
# occurs in each topic. We show the word that is most a topic's own.

# %% tags=["hide-input"]
show(
    draw_topics(model[0], model[1], paths, bags, model[1].classes_),
    f"""**{whose(PHOTOS)}: each class's most telling word.** Six of its
    patches, the image that uses it most, and its map on that image,
    yellow where it is densest. If a row shows a background or a
    watermark, the classifier has found a short cut.""",
    alt="For each class, six patches, an image and a map.",
    photo=True,
)

# %% [markdown]
# ### Use it elsewhere
#
# A new Python process loads the file, and labels the images that we put aside.

# %%
LABEL = """
import sys
from lmvlib import load
for label in load(sys.argv[1]).predict(sys.argv[2:]):
    print(label)
"""
command = [sys.executable, "-Xutf8", "-c", LABEL, classifier_file]
labels = subprocess.check_output(
    [*command, *new_paths[:50]], encoding="utf-8"
).splitlines()

assert labels == model.predict(new_paths[:50]).tolist()

# %% tags=["hide-input"]
fig, axes = subplots(1, 5, figsize=(7, 1.8))
for ax in axes:
    ax.set_axis_off()
for ax, path, a, b in zip(axes, new_paths, labels, new_y):
    ax.imshow(picture(path), vmin=0, vmax=255)
    ax.set_title(a if a == b else f"{a}\n(is {b})")
show(
    fig,
    f"""**{whose(PHOTOS)}: new images**, as the saved model labels them.
    Under a wrong label, the right one follows in brackets.""",
    alt="Up to five images, each under its predicted class.",
    photo=True,
)

# %% [markdown]
# ### Add images without labels
#
# Give each image of `EXTRA` the label `None`. Such images can make the
# topics worse as well as better, so `unlabelled_weight="auto"` chooses by
# cross-validation what share of their patches to fit. That costs nine more
# fits. Here the topics themselves classify, as in {ref}`ch-topics`.

# %%
if EXTRA and not PHOTOS:
    raise ValueError("EXTRA needs PHOTOS; without labels, set UNSORTED")
if EXTRA or not PHOTOS:
    extra = model[0].transform(image_files(EXTRA or demo / "unsorted"))
    both = LatentMixtureVocabulary(
        N_WORDS, unlabelled_weight="auto", random_state=0
    ).fit(bags + extra, [*y, *[None] * len(extra)])
    keep(make_pipeline(model[0], both), "classifier-extra", PHOTOS)

    new_bags = model[0].transform(new_paths)
    before, after = (m.score(new_bags, new_y) for m in (model[1], both))
    live(f"""{whose(PHOTOS)}: the topics get {before:.0%} of the new
        images right without the extra ones, and {after:.0%} with them
        at a weight of {both.unlabelled_weight_:g}.""")

# %% [markdown]
# ## Group a folder with no labels
#
# With no labels, each topic becomes a group of images that look alike.
# `topic_init="images"` starts each whole image in one topic, which helps
# on plain backgrounds and {ref}`not on cluttered ones <ch-convergence>`.
# Choose `N_GROUPS` yourself.

# %%
N_GROUPS = 4

files = image_files(UNSORTED or demo / "unsorted")
features = extractor(1500 if UNSORTED else 100, bool(UNSORTED))
topics = LatentMixtureVocabulary(
    200 if UNSORTED else 20,
    n_topics=N_GROUPS,
    topic_init="images",
    random_state=0,
    verbose=bool(UNSORTED),
)
described = features.transform(files)
topics.fit(described)
keep(make_pipeline(features, topics), "groups", UNSORTED)
group = topics.theta_.argmax(axis=1)  # of each of the files

# %% tags=["hide-input"]
sizes = np.bincount(group, minlength=N_GROUPS)
headings = [f"group {t}\n{n} images" for t, n in enumerate(sizes)]
show(
    draw_topics(features, topics, files, described, headings),
    f"""**{whose(UNSORTED)}: each topic's most telling word**, with
    an image and the word's map on it. A group follows what the patches look like,
    which need not be what you would call a class.""",
    alt="For each group, six patches, an image and a map.",
    photo=True,
)

# %% [markdown]
# ## Segment
#
# `load_masks` pairs each image with its mask, and
# {ref}`Segmenter <ch-documents>` learns from the pairs. The last is kept
# for testing. If a mask's values leave the object in doubt, the error names
# them: set `FIGURE` to the object's. For boxes instead of masks, see
# {ref}`ch-supervision`.

# %%
FIGURE = None  # for example 1, (1, 3) or "#ff0000"

outlines = load_masks(OUTLINES or demo / "outlines", figure=FIGURE)
*images, new_image = outlines.paths
*masks, new_mask = outlines.masks

# The demo's collages are fine textures, and need little.
segmenter = Segmenter(30, features=extractor(2000, sizes=(9, 13)))
if OUTLINES:
    dense = extractor(10_000, sizes=(12, 17, 24, 34))
    n_words = 30 if FEATURES == "DINOv2" else 200
    segmenter = Segmenter(n_words, features=dense, verbose=True)
segmenter.set_params(random_state=0).fit(images, masks)

segmenter_file = keep(segmenter, "segmenter", OUTLINES)
[p] = load(segmenter_file).predict_proba([new_image])
overlap = segmenter.score([new_image], [new_mask])
live(f"{whose(OUTLINES)}: the overlap with the mask is {overlap:.0%}.")

# %% tags=["hide-input"]
shown = [read_image(new_image), as_mask(new_mask)]
fig, axes = gallery(shown, ["new image", "its mask"], 3, 2.3)
fig.colorbar(draw_map(axes[2], p, "found"), label="p(figure)")
claim("the map resembles the mask", OUTLINES or overlap > 0.4)
show(
    fig,
    f"""**{whose(OUTLINES)}: the probability map** of an image that
    training never saw. `predict` cuts it at `threshold`.""",
    alt="An image, its true mask, and a map that resembles the mask.",
    photo=True,
)

# %% [markdown]
# ## Optional: descriptors of your own
#
# The models never see SIFT as such. A *bag* is any array with a row for
# each patch, of any width: colour histograms, or even frames of sound.
# `Segmenter` also needs to know where each patch is,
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


collages, truths = zip(*map(make_collage, range(4)))
other = Segmenter(30, features=Daisy(), random_state=0)
image, mask = make_collage(4, "test")
iou = other.fit(collages, truths).score([image], [mask])
live(f"Demo: with DAISY the overlap is {iou:.0%}.")
claim("DAISY works too", iou > 0.3)

# %% [markdown]
# `save` stores no code, so it refuses a model that holds a class of your
# own. For many images, feature extraction can run on
# {ref}`a cluster <ref-cluster>`.
#
# ## Summary
#
# - One switch changes the descriptors. Everything after them stays the same.
# - The words are learnt from the labels, so cross-validate the vocabulary with the classifier.
# - Look at the telling words before you trust an accuracy: they may show the background.
#
# ## Further reading
#
# - {cite:t}`chatfield2011` measure how much each detail of such a pipeline matters.
# - {cite:t}`vandesande2010` compare colour descriptors, and the changes of light that each ignores.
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
print("With 40 and 900 images: ±", (100 * errors).round(), "points")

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
shuffled = ms.StratifiedKFold(3, shuffle=True, random_state=0)
leaky = ms.cross_val_score(steps, copies, coin, cv=shuffled)
fair = ms.cross_val_score(
    steps, copies, coin, groups=burst, cv=ms.GroupKFold(3)
)
claim("groups stop the leak", leaky.mean() > 0.8, fair.mean() < 0.7)
live(f"Shuffled: {leaky.mean():.0%}. By bursts: {fair.mean():.0%}.")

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
on, off = p[mask].mean(), p[~mask].mean()
claim("the horse stands out", on > off + 0.25)
live(f"p(figure) averages {on:.2f} on the horse, and {off:.2f} off it.")

# %% [markdown]
# ```{solution-end}
# ```
