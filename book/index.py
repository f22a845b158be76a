# %% [markdown]
# (ch-index)=
# # Topic models for images
#
# A topic model explains a text as a mixture of a few subjects, each with
# its own favourite words. Cut a photograph into small patches, give each
# kind of patch a name, and the same model explains an image: so much
# sky, so much foliage, so much feather.
#
# This book derives two papers that built on that idea, and runs their
# experiments again.
#
# - {cite:t}`feifei2005` recognise **scenes**. A coast and a kitchen mix
#   the same visual *themes* in different proportions, and the themes are
#   learnt without anyone marking them. Inference is variational.
# - {cite:t}`larlus2009` recognise **objects**. They notice that the
#   visual words are usually fixed by k-means before any label is seen,
#   and learn them together with the topics instead. Inference is by Gibbs
#   sampling.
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
# 1. **Learnt words beat k-means words**, mostly because each has a
#    covariance, and less because of the labels. The paper quantised its
#    descriptors; with our guess at how, that lead is gone.
# 2. **The theme model matches its published accuracy, but does not beat a
#    model with no themes.**
# 3. **Overlapping documents segment better than single patches only when
#    the patches are small.**
# 4. **With few labels, the sampler gets stuck.** Likelier and more accurate
#    states exist than those that it finds, so run several chains.
#
# {ref}`ch-summary` gives the evidence in one page, and {ref}`the scorecard
# <ch-scorecard>` a verdict for every published result.
#
# Here is the first finding, as test accuracy (%) with 1,000 words: the
# mean ± standard deviation of five seeds, with the *published* value in
# brackets. On Butterflies the seed also draws the split. The last column
# is our variant, which starts from each class's own k-means words.
# {ref}`ch-words` has the method.

# %% tags=["remove-input"]
from lmvlib.study import records
from lmvlib.study.claims import claim
from lmvlib.study.page import published, spread, table

words = records.load("words_accuracy").query("n_words == 1000")
words = words.query("n_sweeps == 50 and every == 1")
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
        "with our per-class start": spread(
            by.get_group((data, "per-class start"))
        ),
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
        "`lmvlib`: the paper's model, 50 sweeps": f"{fit.lmvlib.median():.0f} s",
        "faiss: plain k-means, 50 iterations": f"{faiss:.0f} s",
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
#   {ref}`joins the two models <ch-together>`, runs
#   on {ref}`your own images <ch-own>`, and {ref}`times the library
#   <ch-speed>` beside others.
# - **Inside the library** shows {ref}`the real source <lib-features>`
#   beside its equations.
# - **Reference** has {ref}`the notation <ref-notation>`, {ref}`a map of
#   the papers <ref-map>`, {ref}`their errata <ref-errata>` and {ref}`the
#   library's interface <ref-api>`.
#
# Every chapter is a notebook, and runs in seconds with no download. Its
# small examples use samples from the models and the photographs that
# come with scikit-image. A `claim` or an `assert` in the code checks a
# statement of the text.
#
# Results on the papers' {ref}`data sets <ref-data>` take longer, so they
# are read from *records*: stored outputs of the very functions that the
# chapter shows. With the data, {ref}`change a line <ref-records>` and they
# are computed again. Without it, you can still fit the models to real word
# counts: try {ref}`the scenes <scenes-live>`.
