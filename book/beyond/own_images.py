# %% [markdown]
# (ch-own)=
# # Your own images
#
# ```{admonition} What you will learn
# - How to classify your own photographs, to group them without labels, and to segment an object.
# - How to check what a model has learnt before you trust its accuracy.
# ```
#
# To try the models on your photographs, you need only write the path of a folder in the cell below.
# Run the cells above the section "Classify", and then whichever of the three sections you want. A
# section for which you give no folder runs on a demonstration, made from the photographs that come
# with scikit-image.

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
# `PHOTOS` (on the left above) needs a subfolder for each class, with at least 5 images and
# preferably 30. `OUTLINES` (on the right) needs at least 3 masks. Each mask has the name and size
# of its image, and is black outside the object. {ref}`ref-files` describes the other layouts and
# formats.
#
# Setting `FEATURES` to `DinoPatches` replaces SIFT by {ref}`DINOv2 <next-dino>`, and changes
# nothing else. With `extent=2`, each token's frame is two cells wide, so that the frames overlap
# and the probability maps are smooth. DINOv2 needs `pip install "torch>=2.7" "transformers>=5"`,
# and downloads {ref}`the network's weights <ref-weights>` once. The next cell writes the
# demonstration's images, and sets `photos`, `unsorted` and `outlines` to your folders or to the
# demonstration's.

# %% tags=["hide-input"]
from tempfile import TemporaryDirectory

from PIL import Image

from lmvlib.study.claims import claim
from lmvlib.study.page import live, show, subplots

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
# `ImageClassifier` is the whole method of {ref}`ch-words` in one object: it describes the patches,
# learns the words, and trains a linear classifier on their counts. We put the images of each class
# in a random order, and hold out every fourth one, beginning with the first, as a test image.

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
# A high accuracy can mislead, because the classifier may have learnt the background against which
# you photographed each class. The call `plot.topics(classifier, paths[new])` shows what the
# classifier relies on, and returns a matplotlib figure, which a script can keep with `savefig`.

# %% tags=["hide-input"]
show(
    plot.topics(classifier, paths[new]),
    """**What each class is recognised by:** patches of its most
    distinctive words, some of its images, and where those words lie in
    the first image. Beware of a row that shows a background or a
    watermark.""",
    alt="For each class, four patches, some images and a map.",
    photo=True,
)

# %% [markdown]
# The method `predict` names the class of each image in a list, and `predict_proba` gives the
# classes' probabilities. `lmvlib.save(classifier, "trees.npz")` keeps this model, or either of
# those below, in {ref}`one file <ref-saving>`.
#
# ## Group a folder with no labels
#
# Without labels, we fit the model of {ref}`ch-generative` with one topic per group, and assign each
# image to its largest topic. You choose the number of groups. The setting `topic_init="images"`
# selects {ref}`whole-image initialisation <def-whole-image-initialisation>`. The fit holds all the
# descriptors in memory, at under a megabyte per image, so fit a large folder on a sample such as
# `files[::10]`.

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

# %% tags=["hide-input"]
show(
    plot.topics(grouper, files),
    """**The groups, drawn by `plot.topics(grouper, files)`.** A group
    follows what the patches look like, which need not be what you would
    call a class.""",
    alt="For each group, four patches, three images and a map.",
    photo=True,
)

# %% tags=["remove-input"]
bricks = {g for g, file in zip(groups, files) if "brick" in file.name}
claim("the demo's bricks share a group", UNSORTED or len(bricks) == 1)

# %% [markdown]
# ## Segment
#
# `load_masks` pairs each image with its mask, and the `Segmenter` of {ref}`ch-documents` learns
# from the pairs. We hold out the last pair, and compare the predicted mask with the true one by
# their {ref}`intersection over union <def-iou>`. If you have bounding boxes instead of masks, pass
# them to `fit` as `boxes=`.

# %% tags=["nbval-ignore-output"]
pairs = datasets.load_masks(outlines)
if len(pairs.paths) < 3:
    raise ValueError("OUTLINES needs at least 3 images with masks")
images, new_image = pairs.paths[:-1], pairs.paths[-1]
masks, new_mask = pairs.masks[:-1], pairs.masks[-1]

segmenter = lmvlib.Segmenter(features=FEATURES, random_state=0)
segmenter.fit(images, masks)
[p] = segmenter.predict_proba([new_image])
iou = segmenter.score([new_image], [new_mask])
print(f"The intersection over union is {iou:.2f}")

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(3.2, 2.2))
plot.overlay(new_image, p, threshold=segmenter.threshold_, ax=ax)
fig.colorbar(ax.images[-1], label="p(figure)")
show(
    fig,
    """**The probability that each pixel is the object,** drawn by
    `plot.overlay(new_image, p)`. The line is the outline of the mask
    that `predict` returns.""",
    alt="An image under a map that is yellow on the object.",
    photo=True,
)

# %% tags=["remove-input"]
claim("the demo's horse is found", OUTLINES or iou > 0.5)

# %% [markdown]
# ## Summary
#
# - Each method needs only the path of a folder, and the setting `FEATURES` changes the descriptors.
# - Look at the topics before you trust an accuracy, since they may show only the background.
# - Nearly identical images in the training and test sets flatter any method, as the demonstration's
#   overlapping tiles do. Keep photographs that were taken in quick succession on the same side of
#   the split.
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
# The standard error of the accuracy is $\sqrt{0.9 \cdot 0.1 / 40} = 0.047$, and the interval
# extends about twice that, or 9 points, either way. The error falls as $1/\sqrt n$, so an interval
# of 2 points either way needs 900 images.
#
# ```{solution-end}
# ```
#
# ```{exercise} No outlines at all (hard)
# :label: own-labels
# Train the model of {ref}`ch-documents`, `Segmenter(refine=False)`, on collages that have only the
# label "present". What else must you give it, and why?
# ```
#
# ```{solution-start} own-labels
# :class: dropdown
# ```
# It needs images without the object. If no patch has a known topic, the two topics can be swapped
# without changing any probability, so nothing says which is the figure. Tiles of bare gravel fix
# the ground, and the figure topic takes whatever they cannot explain. In real photographs that
# includes the object's usual surroundings, which is why the default `Segmenter` asks for masks or
# boxes.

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

# %% tags=["remove-input"]
claim("the horse stands out", on > off + 0.25)
live(f"p(figure) averages {on:.2f} on the horse, and {off:.2f} off it.")

# %% [markdown]
# ```{solution-end}
# ```
