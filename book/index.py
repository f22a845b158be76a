# %% [markdown]
# (ch-index)=
# # Topic models for images
#
# {.how-to-run}
# To run this notebook on its own, get {download}`the library </dist/lmvlib-0.1.0-py3-none-any.whl>`
# and `pip install "lmvlib-0.1.0-py3-none-any.whl[notebook]"`.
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
# **Learnt words beat k-means words**, as Larlus and Jurie claim. These
# are test accuracies (%) with 1,000 words: the mean ± standard deviation
# of five runs, with the *published* value in brackets. {ref}`ch-words`
# has the method and the other vocabulary sizes. Most of the gain comes
# from {ref}`the words' covariances <ch-why>`, and less from the labels.

# %% tags=["remove-input"]
from lmvlib.study import records
from lmvlib.study.page import published, spread, table

words = records.load("words_accuracy").query("n_words == 1000")
words = words.query("n_sweeps == 50 and every == 1")
by = words.groupby(["data", "method"]).accuracy
assert set(by.size()) == {5}
assert all(by.mean()[:, "LDA-VOC-BOF"] > by.mean()[:, "KMEANS-BOF"])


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
# **The theme model comes within 3 points of its published accuracy, or
# above it.** That takes one choice which the paper leaves open, and which
# we made on validation images: a single pass in each E-step. These are
# accuracies (%) on 13 kinds of scene, over five splits. {ref}`ch-scenes`
# has the method, and {ref}`ch-what-matters` the explanation.

# %% tags=["remove-input"]
scenes = records.load("scenes_accuracy").query("n_train == 100")
by = scenes.groupby(["descriptor", "method"]).accuracy
assert set(by.size()) == {5}
rows = []
for descriptor, name in {"pixels": "pixels", "sift": "SIFT"}.items():
    key = f"fp/accuracy/grid/{descriptor}"
    one, many, fixed = (
        by.get_group((descriptor, f"Model 1, {fit}"))
        for fit in ("ML", "ML, 20 passes", "fixed")
    )
    assert many.mean() < published(key) - 3 <= one.mean()
    rows.append(
        {
            "descriptor": name,
            "the paper's model": beside(one, key),
            "with 20 passes": spread(many),
            "with our fixed precision": spread(fixed),
        }
    )
table(rows)

# %% [markdown]
# **Segmentation is better than published, but not for the published
# reason.** These are true-positive rates at equal error (%) on Graz-02,
# over three runs. Overlapping documents do not beat single patches once
# both are tuned, and {ref}`ch-supervision` finds out why.

# %% tags=["remove-input"]
graz = records.load("segment_masks").sort_values("seed")
graz = graz.query("held_out == 'test'")
graz = graz[graz.model.str["words"].str[0] == "learnt"]
rows = []
for name, runs in graz.groupby("name"):
    small = runs.model.str["sizes"].str[0] == 12
    documents, pulled = (
        100 * runs[small]["mean"].str[k] for k in (0, 1)
    )
    patches = 100 * runs[~small]["mean"].str[0]
    assert len(documents) == len(patches) == 3
    assert (
        published("lj/segment/sup1") < documents.mean() < patches.mean()
    )
    rows.append(
        {
            "object": name,
            "single patches": spread(patches),
            "the paper's model": beside(documents, "lj/segment/sup1")
            if name == "bikes"
            else spread(documents),
            "with our pull": spread(pulled),
        }
    )
table(rows)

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
# {ref}`The scorecard <ch-scorecard>` has a verdict for every published
# result.
#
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
#   {ref}`its sampler <ch-gibbs>`, {ref}`makes it fast <ch-fast>`, and
#   classifies objects by {ref}`topics <ch-topics>`, by {ref}`words
#   <ch-words>` and with {ref}`boxes <ch-boxes>`. It then tests
#   {ref}`four remarks <ch-remarks>`, and asks {ref}`why the words are
#   better <ch-why>`.
# - **Segmentation** goes on from there to {ref}`overlapping documents
#   <ch-documents>`, and finds {ref}`bicycles <ch-supervision>` and
#   {ref}`animals <ch-animals>`.
# - **Beyond the papers** {ref}`joins the two models <ch-together>`, runs
#   on {ref}`your own images <ch-own>`, and {ref}`times the library
#   <ch-speed>` beside others.
# - **Reference** has {ref}`the notation <ref-notation>`, {ref}`a map of
#   the papers <ref-map>`, {ref}`their errata <ref-errata>` and {ref}`the
#   library's interface <ref-api>`.
#
# Every chapter is a notebook, and runs in seconds with no download. Its
# small examples use samples from the models and the photographs that
# come with scikit-image. An `assert` in the code is a claim of the text,
# checked each time the book is built.
#
# Results on the papers' {ref}`data sets <ref-data>` take longer, so they
# are read from *records*: stored outputs of the very functions that the
# chapter shows. With the data you can compute them again, or change a
# setting and see what happens. {ref}`ref-rerun` says how.
