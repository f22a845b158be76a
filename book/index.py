# %% [markdown]
# (ch-index)=
# # Topic models for images
#
# A *topic model* explains a text as a mixture of a few subjects, each with
# its own favourite words. Cut a photograph into small patches, treat each
# kind of patch as a word, and the same model explains an image: so much
# floor, so much wall, so much machine.

# %% tags=["remove-input"]
import numpy as np
import skimage.data
from skimage.transform import resize
from skimage.util import montage

from lmvlib.study import records
from lmvlib.study.claims import claim
from lmvlib.study.page import published, show, spread, subplots, table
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
# This book derives two papers that built on that idea, and runs their
# experiments again.
#
# - {cite:t}`feifei2005` recognise **scenes**. They call their topics
#   *themes*. A coast and a kitchen mix the same themes in different
#   proportions, and nobody has to mark them in the images.
# - {cite:t}`larlus2009` recognise **objects**. The kinds of patch, or
#   *visual words*, are usually fixed beforehand by *k-means* clustering.
#   They learn the words together with the topics instead. To *segment* an
#   image, as above, they give each region a mixture of its own.
#
# You need NumPy and basic probability: Bayes' rule, expectations and the
# Gaussian. Each method is derived, written in a few plain lines, and
# checked against `lmvlib`, the fast library that runs the experiments.
#
# ## What we found
#
# Of 63 published accuracies, 22 match ours within 3 points; ours is higher
# for 33 and lower for 8. Of 21 claims, 13 hold, 5 are inconclusive and 3 fail.
#
# 1. **Learnt words beat k-means words**, mostly because each has its own
#    shape (a covariance), and less because class labels guide them. The paper
#    first rounded its patches to a fixed set; with our guess at how, that
#    lead is gone.
# 2. **The theme model matches its published accuracy, but does not beat a
#    model with no themes.**
# 3. **Regions segment better than single patches only when the patches are
#    small.**
# 4. **With few labelled images, the fit gets stuck.** Likelier and more
#    accurate fits exist than those that it finds, so try several starts.
# 5. **With a modern neural network's patches, accuracy jumps**, and
#    simple baselines match or beat the papers' models.
#
# {ref}`ch-summary` gives the evidence in one page, and {ref}`the scorecard
# <ch-scorecard>` a verdict for every published result.
#
# Here is the first finding, as test accuracy (%) with 1,000 words: the
# mean ± standard deviation of five runs, with the *published* value in
# brackets. The task is to name the species in a photograph. The last column
# is our variant, whose fit starts from k-means words found in each class
# apart. {ref}`ch-words` has the method, and these are its
# {ref}`recorded results <ref-records>`.

# %% tags=["remove-input"]
words = records.load("words_accuracy").query("n_words == 1000")
by = words.groupby(["data", "method"]).accuracy
lead = by.mean()[:, "LDA-VOC-BOF"] - by.mean()[:, "KMEANS-BOF"]
claim(
    "learnt words lead over five runs", *(lead > 0), *(by.size() == 5)
)


def beside(values, key):
    return f"{spread(values)} (*{published(key):.1f}*)"


def paper(data, method):
    key = f"lj/words/{data}/1000/{method.lower()}"
    return beside(by.get_group((data, method)), key)


table(
    {
        "data": data.title(),
        "k-means": paper(data, "KMEANS-BOF"),
        "the paper's model": paper(data, "LDA-VOC-BOF"),
        "our variant": spread(by.get_group((data, "per-class start"))),
    }
    for data in ("birds", "butterflies")
)

# %% [markdown]
# **The library is fast enough to experiment with.** Here it learns 1,000
# words from the Birds training images, on two cores. {ref}`ch-speed` has
# the method, and more comparisons.

# %% tags=["remove-input"]
fit = records.load("bench_fit")
faiss = fit.faiss.astype(float).median()  # NaN if it was missing
table(
    {"job": job, "time": time}
    for job, time in {
        "`lmvlib`: the paper's model, 50 passes": f"{fit.lmvlib.median():.0f} s",
        "the faiss library: k-means, 50 passes": f"{faiss:.0f} s",
        "*published*, on the hardware of its day": (
            f"*{published('lj/fit_hours'):.0f} hours*"
        ),
    }.items()
)

# %% [markdown]
# ## How to read it
#
# Read the foundations first. The two papers' parts then stand alone.
#
# - **Foundations** turns an image into {ref}`descriptors <ch-patches>`,
#   then {ref}`word counts <ch-bof>`, then {ref}`topics <ch-lda>`.
# - **Fei-Fei and Perona** builds {ref}`the theme models
#   <ch-theme-models>`, fits them by {ref}`variational inference <ch-vmp>`
#   and tries them on {ref}`scenes <ch-scenes>`.
# - **Larlus and Jurie** builds {ref}`their model <ch-generative>` and
#   {ref}`its sampler <ch-gibbs>`, asks {ref}`whether that has converged
#   <ch-convergence>`, {ref}`makes it fast <ch-fast>`, and
#   classifies objects by {ref}`topics <ch-topics>`, by {ref}`words
#   <ch-words>` and with {ref}`boxes <ch-boxes>`. It then tests
#   {ref}`four remarks <ch-remarks>`, and asks {ref}`why the words are
#   better <ch-why>` and {ref}`why we are above the paper <gap-birds>`.
# - **Segmentation** goes on from there to {ref}`overlapping documents
#   <ch-documents>`, and finds {ref}`bicycles <ch-supervision>` and
#   {ref}`animals <ch-animals>`.
# - **Beyond the papers** makes {ref}`a clean test <ch-clean>`,
#   {ref}`joins the two models <ch-together>`, tries {ref}`what came next
#   <ch-next>` and {ref}`a neural network's features <ch-learnt>`, runs
#   on {ref}`your own images <ch-own>`, and {ref}`times the library
#   <ch-speed>` beside others.
# - **Inside the library** shows {ref}`the real source <lib-features>`
#   beside its equations.
# - **Reference** has {ref}`the notation <ref-notation>`, {ref}`a map of
#   the papers <ref-map>`, {ref}`their errata <ref-errata>`, {ref}`the
#   library's interface <ref-api>` and {ref}`plans for teaching <ref-teaching>`.
#
# Every chapter is a notebook, and runs in seconds with no download. Its
# small examples use samples from the models and the photographs that
# come with scikit-image. A `claim` or an `assert` in the code checks a
# statement of the text.
#
# We may not copy the papers' {ref}`data sets <ref-data>`, so figures show what
# we computed from them. A button under such a figure loads the photographs
# from their public mirror. Results on those sets take long to compute, so they
# are read from *records*: stored outputs of the very functions that the
# chapter shows. With the data, {ref}`change a line <ref-records>` and they
# are computed again. Without it, you can still fit the models to real word
# counts: try {ref}`the scenes <scenes-live>`.
