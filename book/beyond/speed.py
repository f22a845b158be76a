# %% [markdown]
# (ch-speed)=
# # Speed beside other libraries
#
# {.how-to-run}
# To run this notebook on its own, get {download}`the library </dist/lmvlib-0.1.0-py3-none-any.whl>`
# and `pip install "lmvlib-0.1.0-py3-none-any.whl[notebook]"`.
#
# Is `lmvlib` worth using, when good libraries exist for SIFT, k-means,
# Gaussian mixtures and LDA? This page times it against the fastest that
# we could find for each job.
#
# Both sides get the same input and the same number of threads, in one
# process on an otherwise idle machine, and we compare the quality of
# their results too. Trust the ratios more than the seconds, which depend
# on the processor. `make bench` measures everything again on yours, with
# the code in `benchmarks/`. It needs {ref}`Birds, the scenes and VOC
# <ref-data>`, and VLFeat comes from your system (`libvlfeat-dev` on
# Debian). A peer that is not installed is reported as missing.

# %% tags=["remove-input"]
import numpy as np

from lmvlib.study import records
from lmvlib.study.page import published, say, show, subplots, table


def rows(name, *order):
    found = records.load(name)
    found = found.sort_values(list(order)) if order else found
    # pandas turns a missing peer's None into NaN.
    found = found.astype(object).where(found.notna(), None)
    return found.to_dict("records")


fit = rows("bench_fit", "seed")
[sweep] = rows("bench_sweep")
sift = sorted(rows("bench_sift"), key=lambda r: r["pixels"])
lda = rows("bench_lda", "threads")
themes = rows("bench_themes", "threads")
kmeans = rows("bench_kmeans", "seed")
machine = fit[0]["machine"]
versions = [f"{k} {v}" for k, v in machine["packages"].items() if v]
vectors = {
    "avx512f": "AVX-512",
    "avx2": "AVX2",
    None: "neither AVX2 nor AVX-512",
}
say(f"""**The machine:** {machine["cores"]} cores of an
{machine["processor"]} with {vectors[machine["vectors"]]},
{machine["system"]}, Python {machine["python"]}, {", ".join(versions)}.""")

# %% [markdown]
# ## The comparisons
#
# The ratio is the peer's time divided by ours, so above 1 we are faster.
# The target is the ratio that we set out to reach.

# %% tags=["remove-input"]
lines = []


def duration(seconds):
    if seconds < 1:
        return f"{1000 * seconds:.3g}&nbsp;ms"
    return f"{seconds:.3g}&nbsp;s"


def compare(job, threads, ours, peer, theirs, target):
    """One line of the table, from one or more times for each side."""
    ours, name = np.median(ours), peer
    line = {"job": job, "threads": threads, "ours": duration(ours)}
    if theirs is None or None in np.ravel(theirs):
        lines.append(line | {"peer": f"{name}: missing"})
        return
    ratio = np.median(theirs) / ours
    met = "met" if target and ratio >= target else "**missed**"
    line["peer"] = f"{name}: {duration(np.median(theirs))}"
    line["ratio"] = f"{ratio:.{1 if ratio < 10 else 0}f}"
    lines.append(
        line | {"target": target and f"{round(target, 2)}, {met}"}
    )


def column(pairs, k):
    """The k-th of each run's (seconds, quality), unless one is missing."""
    if pairs is None or None in pairs:
        return None
    return [pair[k] for pair in pairs]


fit_seconds = [r["lmvlib"] for r in fit]
faiss = [r["faiss"] for r in fit]
compare("vocabulary", fit[0]["threads"], fit_seconds, "faiss", faiss, 1)
one_sweep = sweep["sweep"] + sweep["refresh"] / 10
peer = "scikit-learn", sweep["scikit-learn"]
compare("one sweep", sweep["threads"], one_sweep, *peer, 100)
for name, target in ("VLFeat", 1), ("OpenCV", 15):
    for r, size in zip(sift, ("small", "large")):
        # VLFeat's whole-pixel steps give another number of patches.
        ours, theirs = (
            r[k] and 10_000 * r[k][0] / r[k][1]
            for k in ("lmvlib", name)
        )
        compare(f"SIFT, {size}", 1, ours, name, theirs, target)
for name, target, runs in (
    ("tomotopy", 1.5, lda),
    ("lda", None, lda[:1]),
):
    for r in runs:
        ours, theirs = column(r["lmvlib"], 0), column(r[name], 0)
        compare("Gibbs LDA", r["threads"], ours, name, theirs, target)
for r in themes:
    ours, theirs = (
        r[f"{k}_seconds_per_iteration"] for k in ("lmvlib", "sklearn")
    )
    threads = int(r["threads"])
    compare("EM iteration", threads, ours, "scikit-learn", theirs, 20)
pairs = {k: [r[k] for r in kmeans] for k in ("lmvlib", "faiss")}
ours, theirs = (column(p, 0) for p in pairs.values())
compare("k-means", kmeans[0]["threads"], ours, "faiss", theirs, 1 / 1.5)
table(lines)

# %% [markdown]
# ### What each line measures


# %% tags=["remove-input"]
def quality(pairs, digits):
    values = column(pairs, 1)
    return f"{np.mean(values):.{digits}f}" if values else "missing"


def pixels(r):
    return f"{min(r['pixels']):.0f} to {max(r['pixels']):.0f} pixels"


say(f"""**Vocabulary.** `LatentMixtureVocabulary.fit` on the
{fit[0]["descriptors"]:,} training descriptors of Birds, with 1,000 words
and 50 sweeps, PCA and the k-means start included. faiss runs 50
iterations of plain k-means on the same 128-dimensional descriptors. The
median of {len(fit)} seeds is shown; ours range from
{min(fit_seconds):.1f} to {max(fit_seconds):.1f} s. The process peaks at
{max(r["gigabytes"] for r in fit):.1f} GB. {{cite:t}}`larlus2009` report
about {published("lj/fit_hours"):.0f} hours for a fit, on the hardware of
their day and in all 128 dimensions, so that figure is context and not a
fair race.""")
say(f"""**One sweep**, with its share of the shortlists, against one EM
iteration of `GaussianMixture` with full covariances. Both start from the
same 1,000 words in 48 dimensions, on {sweep["descriptors"]:,}
descriptors, because scikit-learn stores a number for every pair of
descriptor and word. {{ref}}`ch-fast` shows what the shortlist costs in
accuracy.""")
say(f"""**SIFT.** `DenseSIFT` on a 640 × 480 photograph, for 10,000
patches of {pixels(sift[0])} (small) or of {pixels(sift[1])} (large, our
default). OpenCV describes the very same frames. VLFeat, with its fast
flat window, takes the nearest grid that it can, and its time is scaled
to 10,000 patches. Each time is the best of several.""")
say(f"""**Gibbs LDA.** `GibbsLDA.fit` on the {lda[0]["patches"]:,} words
of 1,300 scenes, with 40 topics and 50 sweeps: the median of
{len(lda[0]["lmvlib"])} seeds, and one run of `lda`. On two threads ours
stays exact, as {{ref}}`ch-fast` explains, and tomotopy's threads work
from stale counts. One function scores all the final
states, in nats a patch: {quality(lda[0]["lmvlib"], 3)} for ours,
{" and ".join(quality(r["tomotopy"], 3) for r in lda)} for tomotopy, in the
table's order, and {quality(lda[0]["lda"], 3)} for `lda`. Our own seeds
span {np.ptp(column(lda[0]["lmvlib"], 1)):.3f}.""")
r = themes[-1]
say(f"""**EM iteration.** `ThemeModel` with one category against
scikit-learn's batch `LatentDirichletAllocation`, with 40 themes on four
fifths of the same counts. Ours does less in an iteration, so it runs
until it matches the peer on the other fifth:
{r["lmvlib_iterations"]:.0f} iterations reach {r["lmvlib_held_out"]:.4f}
nats a patch, where scikit-learn's {r["sklearn_iterations"]:.0f} reach
{r["sklearn_held_out"]:.4f}. The fairer ratio is that of the whole fits:
{" and ".join(f"{r['speedup_to_match']:.0f}" for r in themes)}, in the
table's order.""")
assert all(r["matched"] for r in themes)
say(f"""**k-means.** `KMeansVocabulary.fit` against faiss, each with its
defaults, for 1,000 words on Birds: the median of {len(kmeans)} seeds. The
mean squared distance to the nearest word is
{quality(pairs["lmvlib"], 4)} for ours and {quality(pairs["faiss"], 4)}
for faiss.""")

# %% [markdown]
# ## As the input grows
#
# To get more descriptors from the same images, we sample Birds more
# densely. Each size runs in a process of its own.

# %% tags=["remove-input"]
grown = records.load("bench_scaling").sort_values("times")
millions = grown.descriptors / 1e6
fig, axes = subplots(1, 2, figsize=(7, 2.9))
labels = {"fit": "time to fit (s)", "gigabytes": "peak memory (GB)"}
for ax, (key, label) in zip(axes, labels.items()):
    ends = np.array([0, millions.max()])
    line = np.polyval(np.polyfit(millions, grown[key], 1), ends)
    ax.plot(ends, line, ":", color="0.4")
    ax.plot(millions, grown[key], "o")
    ax.set(xlabel="descriptors (millions)", ylabel=label)
    ax.set(xlim=0, ylim=0)
first, last = grown.iloc[0], grown.iloc[-1]
show(
    fig,
    f"""**Time and memory of the vocabulary's fit**, with a straight line
    for comparison. {last.times} times the descriptors take
    {last.fit / first.fit:.1f} times as long, and {last.gigabytes:.1f} GB
    in place of {first.gigabytes:.1f}. The descriptors themselves are
    {last.descriptors * 128 * 4 / 1e9:.1f} GB of that.""",
    alt="Time and memory against size: three points near a line in each.",
)
few, many = rows("bench_streaming", "n_images")
say(f"""`transform` takes a generator of bags, and holds only a few at a
time. {few["n_images"]:,} images take {few["transform"]:.1f} s and
{few["gigabytes"]:.2f} GB. {many["n_images"]:,} images, with
{many["input_gigabytes"]:.1f} GB of descriptors, take
{many["transform"]:.1f} s and {many["gigabytes"]:.2f} GB.""")

# %% [markdown]
# (speed-segment)=
# ## Segmenting an image
#
# A `Segmenter` with its defaults, trained on the Graz bicycles, makes the
# map of one 640 × 480 file. Its steps are timed apart too, and each time
# is the best of several.

# %% tags=["remove-input"]
segment = rows("bench_segment", "threads")
STEPS = {
    "sift": "one SIFT extraction",
    "words": "its words",
    "sampler": "30 sweeps",
    "pixels": "patches to pixels",
    "whole": "**from the file to the map**",
}
table(
    {"step": step}
    | {f"threads: {r['threads']}": duration(r[key]) for r in segment}
    for key, step in STEPS.items()
)
r = segment[0]
met = "met" if r["whole"] < 1 else "**missed**"
say(f"""With {r["patches"]:,} patches, the whole job costs as much as
{r["whole"] / r["sift"]:.1f} SIFT extractions on one thread. The target of
one second is {met}. The paper reports a few minutes an image. Several
images go to the cores side by side.""")

# %% [markdown]
# ## Cores, and starting up
#
# The library runs its own threads, one task to an image or a block of
# patches, and holds BLAS to one thread meanwhile. It takes their number
# from Numba: set `NUMBA_NUM_THREADS` to use fewer. joblib sets that
# variable in its workers, so fits side by side do not crowd the cores.

# %% tags=["remove-input"]
[cores] = rows("bench_cores")
jobs = {
    "DenseSIFT.transform": "SIFT of 300 images",
    "LatentMixtureVocabulary.transform": "their words",
}
table(
    {
        "job": job,
        "one thread": duration(cores[key][0]),
        f"{cores['threads']} threads": duration(cores[key][1]),
        "ratio": f"{np.divide(*cores[key]):.1f}",
    }
    for key, job in jobs.items()
)
in_turn, at_once = cores["joblib"]
[start], [scenes] = rows("bench_startup"), rows("bench_scenes")
say(f"""{cores["threads"]} small fits take {in_turn:.1f} s one after the
other, each on all threads, and {at_once:.1f} s side by side in joblib's
workers.""")
say(f"""Numba compiles each kernel on its first use, and keeps the result
on disk. In a later process the imports take
{np.median(start["imports"]):.1f} s. Going from a few images through SIFT
and a small fit to predictions then takes
{np.median(start["results"]):.1f} s.""")
say(f"""On the scenes, fitting Theme Model 1 to 1,300 images takes
{scenes["fit"]:.1f} s, where {{cite:t}}`feifei2005` report under
{published("fp/fit_minutes"):.0f} minutes. The Kadir-Brady detector takes
{scenes["saliency"]:.2f} s an image.""")

# %% [markdown]
# (speed-reproduce)=
# ## Computing every record again

# %% tags=["remove-input"]
hours = {
    folder.name: records.load(folder.name).seconds.sum() / 3600
    for folder in records.RESULTS.iterdir()
}
bench = sum(h for name, h in hours.items() if name.startswith("bench"))
total = sum(hours.values()) - bench
assert bench < 1
say(f"""Each record holds the time of its run. Those of the experiments
add up to {total:.1f} hours. Two run at a time on two cores, so
`make reproduce ALL=1` should take **about {total / 2:.1f} hours**, where
our target was 4. That is an estimate, and probably a high one, since many
runs shared their core with another. `make reproduce CHAPTER=...` does one
chapter, and {{ref}}`a cluster <ref-cluster>` divides the time. The
benchmarks take a further {60 * bench:.0f} minutes.""")
