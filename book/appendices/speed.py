# %% [markdown]
# (ch-speed)=
# # Speed beside other libraries
#
# Is `lmvlib` worth using, when good libraries exist for SIFT, k-means,
# Gaussian mixtures and LDA? This page times it against the fastest that
# we could find for each job.
#
# Both sides get the same input and the same number of threads, in one
# process on an otherwise idle virtual machine, and we compare the quality of
# their results too. Trust the ratios more than the seconds, though both depend
# on the processor, and vary from run to run. `make bench` measures everything again on yours, with
# the code in `benchmarks/`. It needs {ref}`Birds, Butterflies, the scenes and VOC
# <ref-data>`, and VLFeat comes from your system (`libvlfeat-dev` on
# Debian). A peer that is not installed is reported as missing.

# %% tags=["remove-input"]
import numpy as np
import pandas as pd

from lmvlib.study import records
from lmvlib.study.claims import claim
from lmvlib.study.page import published, say, spread
from lmvlib.study.record_files import read
from lmvlib.study.tables import listed, pick


def rows(name, order="threads"):
    return records.load(name).sort_values(order).to_dict("records")


m = rows("bench_fit")[0]["machine"]
versions = ", ".join(f"{k} {v}" for k, v in m["packages"].items() if v)
say(f"""**The machine:** {m["cores"]} cores of an {m["processor"]}
(vector instructions: {m["vectors"]}), {m["system"]}, Python
{m["python"]}, {versions}.""")

# %% [markdown]
# ## The comparisons


# %% tags=["remove-input"]
def duration(s):
    return f"{1000 * s:.3g}&nbsp;ms" if s < 1 else f"{s:.3g}&nbsp;s"


def part(pairs, k):
    """Entry k of one or more pairs, or NaN for a missing peer."""
    pairs = np.array(pairs, float)
    return np.nan if np.isnan(pairs).any() else pairs[..., k]


def compare(job, threads, ours, peer, theirs, target=None):
    ours, theirs = np.median(ours), np.median(np.array(theirs, float))
    line = [job, int(threads), duration(ours)]
    if np.isnan(theirs):
        return [*line, f"{peer}: missing", "", ""]
    ratio = theirs / ours
    met = "met" if target and ratio >= target else "**missed**"
    line += [f"{peer}: {duration(theirs)}"]
    line += [f"{ratio:.1f}" if ratio < 10 else f"{ratio:.0f}"]
    return [*line, target and f"{target:.3g}, {met}"]


fit, kmeans = records.load("bench_fit"), records.load("bench_kmeans")
[sweep], sift = rows("bench_sweep"), rows("bench_sift", "pixels")
lda, themes = rows("bench_lda"), rows("bench_themes")
a, b = sweep["sweep"] + sweep["refresh"] / 10, sweep["scikit-learn"]
lines = [
    (
        "vocabulary",
        fit.threads[0],
        fit.lmvlib,
        "faiss",
        fit.faiss,
        3.33,
    ),
    ("one sweep", sweep["threads"], a, "scikit-learn", b, 100),
]
for peer, target in ("VLFeat", 1), ("OpenCV", 15):
    for r in sift:
        size = f"{min(r['pixels']):.0f} to {max(r['pixels']):.0f} px"
        a = 10_000 * part(r["lmvlib"], 0) / part(r["lmvlib"], 1)
        b = 10_000 * part(r[peer], 0) / part(r[peer], 1)
        lines += [(f"SIFT, {size}", 1, a, peer, b, target)]
for r, peer in [*((r, "tomotopy") for r in lda), (lda[0], "lda")]:
    a, b = part(r["lmvlib"], 0), part(r[peer], 0)
    target = 3 if peer == "tomotopy" else None
    lines += [("Gibbs LDA", r["threads"], a, peer, b, target)]
for r in themes:
    a = r["lmvlib_seconds_per_iteration"]
    b = r["sklearn_seconds_per_iteration"]
    lines += [("EM iteration", r["threads"], a, "scikit-learn", b, 20)]
a, b = part(list(kmeans.lmvlib), 0), part(list(kmeans.faiss), 0)
lines += [("k-means", kmeans.threads[0], a, "faiss", b, 0.67)]
heads = "job", "threads", "ours", "peer", "ratio", "target"
listed(
    heads,
    (compare(*line) for line in lines),
    caption="""The ratio is the peer's time divided by ours, so above 1 we
    are faster. The target is the ratio that we set out to reach.""",
)

# %% [markdown]
# ### What each line measures
#
# A time is the median over seeds, or for SIFT the best of several runs.
#
# - **Vocabulary.** `LatentMixtureVocabulary.fit` on the training descriptors of Birds, with 1,000
#   words and 50 sweeps, PCA and the k-means start included. faiss runs 50 iterations of plain
#   k-means on the same 128-dimensional descriptors.
# - **One sweep**, with its share of the shortlists, against one EM iteration of `GaussianMixture`
#   with full covariances. Both start from the same 1,000 words in 48 dimensions, on about a tenth
#   of the descriptors, because scikit-learn stores a number for every pair of descriptor and word.
#   {ref}`ch-fast` shows what the shortlist costs in accuracy.
# - **SIFT.** `DenseSIFT` on a 640 × 480 photograph, for 10,000 patches. The larger sizes are our
#   default. OpenCV describes the very same frames. VLFeat, with its fast flat window, takes the
#   nearest grid that it can, and its time is scaled to 10,000 patches.
# - **Gibbs LDA.** `GibbsLDA.fit` on the words of 1,300 scenes, with 40 topics and 50 sweeps; `lda`
#   runs once. On two threads ours stays exact, as {ref}`ch-fast` explains, and tomotopy's threads
#   work from stale counts.
# - **EM iteration.** `ThemeModel` with one category against scikit-learn's batch
#   `LatentDirichletAllocation`, with 40 themes on four fifths of the same counts.
# - **k-means.** `KMeansVocabulary.fit` against faiss, each with its defaults, for 1,000 words on
#   Birds.
#
# ### The missed targets
#
# Most of the vocabulary's time goes to densities, and {ref}`little is left to gain there
# <fast-left>` without a shorter list or fewer dimensions. Gibbs LDA spends most of its time on
# each patch's counts, however few the topics, so wider vectors do not help it.
#
# ### Are the results as good?


# %% tags=["remove-input"]
def quality(pairs, digits=3):
    value = np.mean(part(pairs, 1))
    return "missing" if np.isnan(value) else f"{value:.{digits}f}"


say(f"""**Gibbs LDA.** One function scores all the final states, in nats
a patch: {quality(lda[0]["lmvlib"])} for ours,
{" and ".join(quality(r["tomotopy"]) for r in lda)} for tomotopy, in the
table's order, and {quality(lda[0]["lda"])} for `lda`. Our own seeds
span {np.ptp(part(lda[0]["lmvlib"], 1)):.3f}.""")
r = themes[-1]
say(f"""**EM.** Ours does less in an iteration, so it runs until it
matches the peer's likelihood on the other fifth. That takes
{r["lmvlib_iterations"]:.0f} iterations, where the peer ran
{r["sklearn_iterations"]:.0f}. The whole fits give fairer ratios:
{" and ".join(f"{r['speedup_to_match']:.0f}" for r in themes)}.""")
claim("our EM matches its peer", *(r["matched"] for r in themes))
say(f"""**k-means.** The mean squared distance to the nearest word is
{quality(list(kmeans.lmvlib), 4)} for ours and
{quality(list(kmeans.faiss), 4)} for faiss.""")

# %% [markdown]
# ## As the input grows
#
# To get more descriptors from the same images, we sample Birds more
# densely. Each size fits the vocabulary in a process of its own.

# %% tags=["remove-input"]
grown = records.load("bench_scaling").sort_values("times")
listed(
    ["descriptors", "time to fit (s)", "peak memory (GB)"],
    zip(
        grown.descriptors.map("{:,}".format), grown.fit, grown.gigabytes
    ),
    caption="Fitting the vocabulary to ever more descriptors.",
)
few, many = rows("bench_streaming", "n_images")
say(f"""The first row is the fit timed above. For it,
{{cite:t}}`larlus2009` report about {published("lj/fit_hours"):.0f}
hours, on the hardware of their day and in all 128 dimensions, so that
is context and not a fair race.""")
say(f"""`transform` takes a generator of bags, and holds only a few at a
time. {few["n_images"]:,} images take {few["transform"]:.1f} s and
{few["gigabytes"]:.2f} GB. {many["n_images"]:,} images, with
{many["input_gigabytes"]:.1f} GB of descriptors, take
{many["transform"]:.1f} s and {many["gigabytes"]:.2f} GB.""")

# %% [markdown]
# (speed-growth)=
# ### Ten times the input
#
# Does a trial on a few images tell you what the whole collection will
# cost? Each estimator runs here on random input of a usual size, and then
# on ten times as much, with one thread. The sparse counts grow from
# 2,000 × 5,000 to 20,000 × 50,000, with 50 patches a row. The last line
# segments one ever larger image with `PatchFeatures`. Memory is the peak
# that `tracemalloc` sees, without the input.

# %% tags=["remove-input"]
[growth] = rows("bench_growth")
names = [f"`{name}`" for name in growth["estimators"]]
seconds, memory = (
    np.array(growth[k]) for k in ("durations", "megabytes")
)
slower, larger = (a[:, 1] / a[:, 0] for a in (seconds, memory))
listed(
    ["estimator", "usual input", "time", "grows by", "MB", "grows by "],
    zip(
        names,
        growth["inputs"],
        map(duration, seconds[:, 0]),
        slower,
        memory[:, 0],
        larger,
    ),
    caption="Time and memory, and their factors for ten times the input.",
)
claim(
    "only two times and LDA's memory grow over twelvefold",
    np.flatnonzero(slower > 12).tolist() == [0, 6],
    np.flatnonzero(larger > 12).tolist() == [4],
)

# %% [markdown]
# Most costs grow tenfold, or less where part of the cost is fixed. Three grow
# more, though far from the 100 of a quadratic cost. `DenseSIFT` does the same
# work for every image. Its excess is the system's time in handing it fresh
# memory, and goes if the allocator is told to keep what is freed. The large sparse fit
# spends most of its time moving columns of its themes, probably because they
# no longer fit the processor's cache. And from a few hundred images
# `GibbsLDA` keeps a second copy of the patches, to sweep them
# {ref}`on several cores <lib-cores>`. {ref}`ref-limits` lists the sizes that
# the library refuses.
#
# (speed-classifier)=
# ## Classifying photographs
#
# `ImageClassifier` runs here from the files, with its defaults. Those start from the book's
# findings, and were chosen within the training images of Birds and of one more split of
# Butterflies, as in {ref}`words-settings`. The splits are those of {ref}`Table 2
# <words-table-2>`. An image's *confidence* is its largest probability, and if the probabilities
# are calibrated, its mean equals the accuracy.

# %% tags=["remove-input"]
table_2, lines = records.load("words_accuracy"), []
for job in "bench_birds", "bench_butterflies", "bench_dino":
    runs = records.load(job)
    run = runs.iloc[0]
    rivals = pick(table_2, data=run.data, n_words=run.n_words)
    best = rivals.groupby("method").accuracy.mean().max()
    lines.append([f"{run.data.title()}, {run.features}", len(runs)])
    lines[-1] += [spread(runs.accuracy), spread(runs.confidence), best]
    claim("it is as accurate as Table 2", runs.accuracy.mean() >= best)
    gap = runs.confidence.mean() - runs.accuracy.mean()
    claim("confidence is within 5 points of accuracy", abs(gap) < 5)
listed(
    ["data", "seeds", "accuracy", "confidence", "best of Table 2"],
    lines,
    caption=f"""Test accuracy and confidence (%), as the mean ± standard
    deviation over seeds. The last column has grey SIFT, and the same
    {run.n_words} words. DINOv2 is `features=DinoPatches()`, which needs
    `make deep`.""",
)
[many] = rows("bench_photographs")
animals = pd.concat(
    map(records.load, ["bench_birds", "bench_butterflies"])
)
colour = animals[animals.color]
say(f"""SIFT was in colour in {len(colour)} of its {len(animals)} runs. The
others have a grey photograph among their training images.""")
claim("10,000 photographs take under 2 GB", many["gigabytes"] < 2)
say(f"""Fitting and predicting {many["n_images"]:,} photographs peaks at
{many["gigabytes"]:.1f} GB for the whole process. They are the grey scenes,
each used two or three times. In colour, Butterflies peaks at
{colour.gigabytes.max():.1f} GB. The descriptors that are held have a fixed limit, and
each further image adds only its row of counts.""")

# %% [markdown]
# (speed-segment)=
# ## Segmenting an image
#
# A `Segmenter` with its defaults, trained on the Graz bicycles, makes the
# map of one 640 × 480 file, from about 10,000 patches.
# Each time is the best of several. The target
# is one second, and the paper reports a few minutes. Several images go to
# the cores side by side.

# %% tags=["remove-input"]
steps = "sift", "words", "sampler", "pixels", "whole"
listed(
    [
        "threads",
        "SIFT",
        "words",
        "30 sweeps",
        "to pixels",
        "file to map",
    ],
    (
        [r["threads"], *(duration(r[step]) for step in steps)]
        for r in rows("bench_segment")
    ),
    caption="The time of each step of one image's segmentation.",
)

# %% [markdown]
# ## Cores, and starting up
#
# The library runs its own threads, one task to an image or a block of
# patches, and holds BLAS to one thread meanwhile. It takes their number
# from Numba: set `NUMBA_NUM_THREADS` to use fewer. joblib sets that
# variable in its workers, so fits side by side do not crowd the cores.
#
# If a share $s$ of a job is serial and the rest divides evenly, $n$ cores take $s + (1 - s)/n$ of
# one core's time. This is Amdahl's law, and the table solves it for $s$.

# %% tags=["remove-input"]
[cores], [cluster] = rows("bench_cores"), rows("bench_cluster")
[steps], n = rows("bench_steps", "W"), cores["threads"]
words = "LatentMixtureVocabulary"
scaled = {
    "SIFT of 300 images": cores["DenseSIFT.transform"],
    "finding their words": cores[f"{words}.transform"],
    "a fit of 500 words, 10 sweeps": cores[f"{words}.fit"],
    "one sweep of 1,000 words": (steps["one core"], steps["all cores"]),
    "Gibbs LDA": [np.median(part(r["lmvlib"], 0)) for r in lda],
    f"{cluster['records']} small records on Dask": cluster["durations"],
}
listed(
    ["job", "one core", f"{n} cores", "speed-up", "serial share"],
    (
        [job, duration(one), duration(many), f"{one / many:.2f}"]
        + [f"{max(n * many / one - 1, 0) / (n - 1):.0%}"]
        for job, (one, many) in scaled.items()
    ),
    caption="""Threads within one job, and in the last row Dask's workers,
    a core each. Cores that compete for memory count as serial too, so a
    share is rough, and may not hold for many more cores.""",
)
in_turn, abreast = cores["joblib"]
say(f"""With joblib, {n} fits of 500 words take {abreast:.1f} s side by side.
In turn, each on all the cores, they take {in_turn:.1f} s.""")
[start], [scenes] = rows("bench_startup"), rows("bench_scenes")
say(f"""Numba compiles each kernel on its first use, and keeps the result
on disk. After {np.median(start["imports"]):.1f} s of imports, going from a
few images through SIFT and a small fit to predictions takes
{np.median(start["compiling"]):.0f} s the first time, and
{np.median(start["results"]):.1f} s in any later process.""")
say(f"""On the scenes, fitting Theme Model 1 to 1,300 images takes
{scenes["fit"]:.1f} s, where {{cite:t}}`feifei2005` report under
{published("fp/fit_minutes"):.0f} minutes. The Kadir-Brady detector takes
{scenes["saliency"]:.2f} s an image.""")

# %% [markdown]
# (speed-reproduce)=
# ## Computing every record again
#
# Each record names the commit that computed it, and holds the time of its run on one core.

# %% tags=["remove-input"]
paths = sorted(records.RESULTS.glob("*/*.json"))
every = pd.DataFrame(map(read, paths))
timing = every.code.isna()
bench, runs = every[timing], every[~timing]
commits = ", ".join(
    f"{n:,} from commit `{commit}`"
    for commit, n in every.commit.value_counts().items()
)
say(f"""The book has {len(every):,} records: {commits}. The
{len(runs):,} runs of experiments add up to
{runs.seconds.sum() / 3600:.1f} core-hours on AMD EPYC and Intel Xeon
processors, and the {len(bench)} benchmarks to
{bench.seconds.sum() / 60:.0f} minutes. That overstates `make bench`,
since the jobs of `ImageClassifier`, which time nothing, shared their
cores with other work.""")
say(f"""So on two cores `make reproduce ALL=1` should take **about
{runs.seconds.sum() / 7200:.1f} hours**. Experiments that need
the same features or the same fit share them, through `.cache/work`.
`make reproduce CHAPTER=...` does one chapter, and
{{ref}}`a cluster <ref-cluster>` divides the time.""")

# %% [markdown]
# ## Summary
#
# - Compare at equal threads and equal quality, and within one run.
# - Most costs grow in step with the input, so a small trial predicts a large job.
# - The first use compiles the kernels. Time the second.
#
# ## Further reading
#
# - {ref}`ch-fast` derives the savings that the vocabulary's time rests on.
# - {cite:t}`yao2009` speed up LDA's sampler through the sparsity of its counts.
