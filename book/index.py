# %% [markdown]
# (ch-index)=
# # Topic models for images
#
# This book derives two classic papers on topic models for images, and runs their experiments again.
# It is written for a graduate student who knows NumPy and basic probability: Bayes' rule,
# expectations and the Gaussian distribution.
#
# A *topic model* explains a text as a mixture of a few subjects, each with its own typical words.
# If we cut a photograph into small patches, and treat each kind of patch as a word, then the same
# model explains an image as a mixture of floor, wall and machine.

# %% tags=["remove-input"]
import numpy as np
import skimage.data
from skimage.transform import resize
from skimage.util import montage

from lmvlib.study import records
from lmvlib.study.page import published, show, subplots, table
from lmvlib.study.plots import draw_frames

photo = skimage.data.stereo_motorcycle()[0] / 255
[kinds] = records.load("first_topics").patches
found = records.load("segment_motorcycle")
[p] = found.query("given == 'masks'")["map"]
p = resize(np.divide(p, 100), photo.shape[:2])[..., None]
pictures = {
    "1. Cut out patches": photo,
    "2. Name each kind": montage(
        np.divide(kinds[:25], 255), fill=1, padding_width=1
    ),
    "3. Find the topic": p * photo + (1 - p),
}
fig, axes = subplots(1, 3, figsize=(7, 2), width_ratios=(1.48, 1, 1.48))
for ax, (title, picture) in zip(axes, pictures.items()):
    ax.imshow(picture)
    ax.set_title(title)
    ax.set_axis_off()
rng = np.random.default_rng(0)
places = rng.integers(45, [696, 455], (20, 2))
draw_frames(axes[0], np.c_[places, rng.choice([40, 80], 20)], "white")
show(
    fig,
    """**From a photograph to its subject.** The middle shows 25 kinds of
    patch that are common in photographs. On the right, a model that learnt
    the topic "bicycle" from outlined examples fades what it takes for
    background. It was not trained on motorcycles. (The photograph is from the
    Middlebury stereo benchmark.)""",
    alt="""A motorcycle in a garage with squares on it; a grid of edges
    and spots; the motorcycle with most of the garage faded to white.""",
    photo=True,
)

# %% [markdown]
# The two papers build on this idea in different ways.
#
# - {cite:t}`feifei2005` recognise **scenes**, and call their topics *themes*. A coast and a kitchen
#   mix the same themes in different proportions, and nobody has to mark the themes in the images.
# - {cite:t}`larlus2009` recognise **objects**. The kinds of patch, or *visual words*, are usually
#   fixed beforehand by k-means clustering, but these authors learn the words together with the
#   topics. To *segment* an image, as above, they give each region a mixture of its own.
#
# We derive each method, write it in a few plain lines of Python, and run the experiments with
# `lmvlib`, the book's fast library.
#
# ## What we found
#
# Of 59 published accuracies, 21 match ours within 3 points; ours is higher
# for 33 and lower for 5. Of 18 claims, 10 hold, 5 are inconclusive and 3 fail.
#
# 1. **Learnt words classify better than k-means words**, on all three data sets and at every size
#    that we tried. On Birds and Butterflies, with 200 or 1,000 words, most of the gain comes from
#    giving each word a covariance matrix, and less from the class labels. Both results use SIFT
#    descriptors without vector quantisation, and Gaussians in 48 dimensions where Larlus and Jurie
#    have 128.
# 2. **The theme model matches its published accuracy, but does not beat a model without themes**
#    when it is fitted by maximum likelihood to 100 images per category. The match needs one pass
#    per E-step of the fitting algorithm. Regularised themes do gain a few points with pixel
#    descriptors, with few training images, or when each category has its own themes.
# 3. **With our learnt words, overlapping regions segment bicycles better than single patches only
#    when the patches are very small**, and even then, blurring the single patches' result does as
#    well. With larger patches they gain nothing, whether they learn from masks or from boxes.
# 4. **Larlus and Jurie's sampler has not converged after their 50 sweeps**, in our test with 200
#    words on Birds. On ETH-80, with only 8 labelled images and our 48 dimensions, it can also stay
#    in a poor local mode, although more probable and more accurate states exist.
# 5. **With descriptors from the neural network DINOv2, Larlus and Jurie's models have little or no
#    advantage over simple baselines.** On Birds, k-means words do as well as learnt words. On
#    bicycles, a logistic regression is best when trained from masks, and at most about a point
#    behind when trained from boxes. Every method becomes much more accurate, although the network
#    may have seen some of these photographs in its training.
#
# The chapters explain all of these terms. {ref}`ch-summary` gives the evidence in two pages, and
# {ref}`the scorecard <ch-scorecard>` has a verdict for every published result.
#
# **The library is fast enough to experiment with.** Here it learns 1,000
# words from the Birds training images, on two cores. {ref}`ch-speed` has
# the method, and more comparisons.

# %% tags=["remove-input"]
fit = records.load("bench_fit")
faiss = fit.faiss.astype(float).median()  # NaN if it was missing
table(
    {"job": job, "time": time}
    for job, time in {
        "`lmvlib`, as in the paper: 50 sweeps": f"{fit.lmvlib.median():.0f} s",
        "`lmvlib`, with its defaults": f"{fit.default.median():.0f} s",
        "the faiss library: k-means, 50 iterations": f"{faiss:.0f} s",
        "*published*, on the hardware of its day": (
            f"*{published('lj/fit_hours'):.0f} hours*"
        ),
    }.items()
)

# %% [markdown]
# ## How to read it
#
# The main text has 16 chapters. Each assumes only the earlier ones, so they are best read in order.
#
# - **Chapters 1 and 2** lay the foundations. They turn an image into {ref}`counts of visual words
#   <ch-patches>`, and find {ref}`topics <ch-lda>` in those counts by Gibbs sampling.
# - **Chapters 3 to 6** cover Fei-Fei and Perona. They build {ref}`the theme models
#   <ch-theme-models>`, fit them by {ref}`variational inference <ch-vmp>`, and test them on
#   {ref}`scenes <ch-scenes>`.
# - **Chapters 7 to 12** cover Larlus and Jurie's vocabularies. They derive {ref}`the model
#   <ch-generative>` and {ref}`its sampler <ch-gibbs>`, and classify objects by {ref}`topics
#   <ch-topics>` and by {ref}`words <ch-words>`.
# - **Chapters 13 and 14** extend that model to {ref}`segmentation <ch-documents>`.
# - **Chapters 15 and 16** compare the papers with {ref}`later methods <ch-next>`, and apply the
#   library to {ref}`your own images <ch-own>`.
#
# Four labs let you program the central steps yourself: {ref}`Gibbs sampling <lab-gibbs>`,
# {ref}`the E-step <lab-e-step>`, {ref}`Gaussian words <lab-words>` and {ref}`overlapping documents
# <lab-documents>`. On the web, chapters 2, 4 and 7 each have an interactive figure.
# {ref}`The glossary <ref-glossary>` defines the terms, and {ref}`ref-notation` lists the symbols.
#
# You can follow the main text without the lettered appendices. They show how we chose our settings,
# examine {ref}`why our results differ <gap-birds>` from the published ones, and present {ref}`the
# library's source <lib-features>` beside its equations. The reference pages include {ref}`a map of
# the papers <ref-map>`, {ref}`their errata <ref-errata>` and {ref}`plans for teaching
# <ref-teaching>`.
#
# ## Running the code
#
# Every chapter is a notebook that runs without any download. We may not redistribute the papers'
# {ref}`data sets <ref-data>`, so the figures show what we computed from them, and on the web a
# button loads the photographs. The large experiments are slow, so their results are read from
# *records*, the stored outputs of the functions that the chapter shows. If you fetch the data and
# {ref}`change a line <ref-records>`, they are computed again.
#
# You will see calls to `claim` in the code. A `claim` is a regression check, which we wrote after
# seeing the result. It warns us if a later run contradicts the text, but it is not a prediction,
# and it adds no evidence for the statement that it checks.
