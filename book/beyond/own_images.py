# %% [markdown]
# (ch-own)=
# # Your own images
#
# Will these models work on your photographs? Name a folder below, and find out. This chapter
# **classifies** photographs that you have sorted, **groups** those that you have not, and
# **segments** from a few masks. Run the cells above "Classify", and then the part that you want.
# A part without a folder runs on a demo, made from the photographs that come with scikit-image.

# %%
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline

import lmvlib
from lmvlib import datasets, plot

PHOTOS = None  # sorted by class, for example "~/Pictures/trees"
UNSORTED = None  # any folder of images, to be grouped
OUTLINES = None  # images and masks, for example "~/Pictures/my cat"
FEATURES = None  # SIFT; or lmvlib.DinoPatches(extent=2)

# %% [markdown]
# ```text
# trees/                my cat/
#   oak/                  images/
#     IMG_0001.jpg          sofa.jpg
#   silver birch/         masks/
#     IMG_0002.jpg          sofa.png
# ```
#
# `PHOTOS` has a subfolder for each class, with at least 5 images and better 30. `OUTLINES` has at
# least 3 masks, each with its image's name and size, black where the object is not.
# {ref}`ref-files` has the other layouts and formats.
#
# `DinoPatches` describes patches with {ref}`DINOv2 <ch-learnt>`, a neural network that does better
# than SIFT on the book's birds and bicycles. It downloads {ref}`its weights <ref-weights>` once,
# and needs `pip install "torch>=2.7" "transformers>=5"`.
#
# The next cell writes the demo's images, and sets `photos`, `unsorted` and `outlines` to your
# folders or to the demo's.

# %% tags=["hide-input"]
from tempfile import TemporaryDirectory

from PIL import Image

from lmvlib.study.claims import claim
from lmvlib.study.page import live, show

scratch = TemporaryDirectory()
demo = Path(scratch.name)
photos = Path(PHOTOS or demo / "photos").expanduser()
unsorted = Path(UNSORTED or demo / "unsorted").expanduser()
outlines = Path(OUTLINES or demo / "outlines").expanduser()


def write(pixels, name):
    (demo / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.uint8(255 * pixels)).save(demo / name)


for kind in "brick", "grass", "gravel":
    for m, tile in enumerate(datasets.make_tiles([kind], 9)[0]):
        write(tile, f"photos/{kind}/{m}.png")
    for m, tile in enumerate(datasets.make_tiles([kind], 4, seed=1)[0]):
        write(tile, f"unsorted/{kind}{m}.png")
for m in range(5):
    image, mask = datasets.make_collage(m, "train" if m < 4 else "test")
    write(image, f"outlines/images/{m}.png")
    write(mask, f"outlines/masks/{m}.png")

# %% [markdown]
# ## Classify
#
# `ImageClassifier` is the method of {ref}`ch-words` in one object. We put a quarter of each class
# aside, to play the part of new images.

# %%
data = datasets.load_folder(photos)
if np.bincount(data.target).min() < 5:
    raise ValueError("PHOTOS needs at least 5 images of each class")
paths = np.array(data.paths)
names = np.array(data.target_names)[data.target]
new = data.ranks(seed=0) % 4 == 0

classifier = lmvlib.ImageClassifier(features=FEATURES, random_state=0)
classifier.fit(paths[~new], names[~new])
accuracy = classifier.score(paths[new], names[new])
print(f"{accuracy:.0%} of {new.sum()} new images are right")

# %% [markdown]
# Look at what it has learnt before you trust that number. `plot.topics` returns a matplotlib
# figure, and `show` only adds the book's caption. In a script, call the figure's `savefig`.

# %%
show(
    plot.topics(classifier, paths[new]),
    """**What each class is known by:** patches of its most telling
    words, its images, and where its words lie in the first of them. If
    a row shows a background or a watermark, the classifier has found a
    short cut.""",
    alt="For each class, four patches, some images and a map.",
    photo=True,
)

# %% [markdown]
# `predict` names the class of each image in a list, and `predict_proba` says how sure it is.
# `lmvlib.save(classifier, "trees.npz")` keeps the model in {ref}`one file <ref-saving>`, as it
# does those below.
#
# ## Group a folder with no labels
#
# With no labels, each topic becomes a group of images that look alike. Choose their number
# yourself. This holds all the descriptors in memory, under a megabyte an image, so fit a large
# folder on a sample such as `files[::10]`.

# %% tags=["nbval-ignore-output"]
N_GROUPS = 3

files = datasets.image_files(unsorted)
if len(files) < 2 * N_GROUPS:
    raise ValueError("UNSORTED needs at least 2 images for each group")
vocabulary = lmvlib.LatentMixtureVocabulary(
    100, n_topics=N_GROUPS, topic_init="images", random_state=0
)
grouper = make_pipeline(FEATURES or lmvlib.DenseSIFT(), vocabulary)
groups = grouper.fit(files).predict(files)

print("topic  file")
for group, file in sorted(zip(groups, files)):
    print(f"{group:5}  {file.relative_to(unsorted).as_posix()}")

# %%
show(
    plot.topics(grouper, files),
    """**Each group's patches and images.** A group follows what the
    patches look like, which need not be what you would call a class.""",
    alt="For each group, four patches, three images and a map.",
    photo=True,
)

# %% tags=["remove-input"]
bricks = {g for g, file in zip(groups, files) if "brick" in file.name}
claim("the demo's bricks share a group", UNSORTED or len(bricks) == 1)

# %% [markdown]
# ## Segment
#
# `load_masks` pairs each image with its mask, and {ref}`Segmenter <ch-documents>` learns from the
# pairs. The last is kept for testing. For boxes instead of masks, see {ref}`ch-supervision`.

# %% tags=["nbval-ignore-output"]
pairs = datasets.load_masks(outlines)
if len(pairs.paths) < 3:
    raise ValueError("OUTLINES needs at least 3 images with masks")
*images, new_image = pairs.paths
*masks, new_mask = pairs.masks

segmenter = lmvlib.Segmenter(features=FEATURES, random_state=0)
segmenter.fit(images, masks)
[p] = segmenter.predict_proba([new_image])
iou = segmenter.score([new_image], [new_mask])
print(f"The intersection over union is {iou:.2f}")

# %%
show(
    plot.overlay(new_image, p, threshold=segmenter.threshold_),
    """**The probability that each pixel is the object,** in an image
    that training never saw. The line is the mask that `predict`
    returns.""",
    alt="An image under a map that is yellow on the object.",
    photo=True,
)

# %% tags=["remove-input"]
claim("the demo's horse is found", OUTLINES or iou > 0.5)

# %% [markdown]
# ## Summary
#
# - One setting changes the descriptors. Everything after them stays the same.
# - Near copies on both sides of a split flatter any method. The demo's tiles overlap, and so do
#   bursts of photographs: keep each burst on one side.
# - Look at the topics before you trust an accuracy: they may show the background.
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
# ```{exercise} No outlines at all (hard)
# :label: own-labels
# Train the paper's plain model, `Segmenter(refine=False)`, on collages from
# the label "present" alone. What else must you give it, and why?
# ```
#
# ```{solution-start} own-labels
# :class: dropdown
# ```
# Images without the object. If every patch is free, the two topics can be
# swapped without changing any probability, so nothing says which is the
# figure. Tiles of bare gravel fix the ground, and the figure takes what
# they cannot explain. In photographs that includes the object's usual
# surroundings, which is why the default `Segmenter` asks for outlines.

# %%
horses = [datasets.make_collage(seed)[0] for seed in range(4)]
bare, _ = datasets.make_tiles(["gravel"], 4, 240)
small = lmvlib.DenseSIFT(2000, sizes=(9, 13))
weak = lmvlib.Segmenter(
    30, features=small, refine=False, random_state=0
)
weak.fit(horses + bare, labels=[True] * 4 + [False] * 4)

image, mask = datasets.make_collage(0, "test")
[p] = weak.predict_proba([image])
on, off = p[mask].mean(), p[~mask].mean()
claim("the horse stands out", on > off + 0.25)
live(f"p(figure) averages {on:.2f} on the horse, and {off:.2f} off it.")

# %% [markdown]
# ```{solution-end}
# ```
