# %% [markdown]
# (ch-speed)=
# # Speed beside other libraries
#
# Is `lmvlib` worth using, when good libraries exist for SIFT, k-means and
# LDA? This page times it against the fastest *peer* that we could find for
# each job.
#
# Both sides get the same input and the same number of threads, on an
# otherwise idle virtual machine. Trust the ratios more than the seconds,
# though both depend on the processor and vary from run to run. The book's
# repository has the code in `benchmarks/`, and {ref}`a command <ref-rerun>`
# that measures everything again on your machine. It needs
# {ref}`Birds, Butterflies, the scenes and VOC <ref-data>`, and VLFeat comes
# from your system (`libvlfeat-dev` on Debian).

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


def duration(s):
    return f"{1000 * s:.3g}&nbsp;ms" if s < 1 else f"{s:.3g}&nbsp;s"


[fit] = rows("bench_fit")
m = fit["machine"]
versions = ", ".join(f"{k} {v}" for k, v in m["packages"].items() if v)
say(f"""**The machine** has {m["cores"]} cores of an {m["processor"]}
({m["vectors"]}). It runs {m["system"]}, Python {m["python"]},
{versions}.""")

# %% [markdown]
# ## From images to words
#
# - **The vocabulary** is `LatentMixtureVocabulary.fit` with 1,000 words, on the
#   training descriptors of Birds, PCA and the k-means start included. faiss runs
#   50 iterations of plain k-means on all the same descriptors. Each is timed once.
# - **k-means** is `KMeansVocabulary.fit` against faiss, each with its defaults,
#   on the same task. The time is the mean of three seeds.
# - **SIFT** describes 10,000 patches of a 640 × 480 photograph on one thread,
#   and the time is the best of several runs. The larger sizes are our default.
#   OpenCV gets the very same frames. VLFeat uses its fast flat window and the
#   nearest grid that it can, and its time is scaled to 10,000 patches. Only
#   `DenseSIFT` shrinks the image for large patches here; the next section lets
#   VLFeat do so too.

# %% tags=["remove-input"]
kmeans = records.load("bench_kmeans")
our_time, our_error = np.mean(list(kmeans.lmvlib), axis=0)
peer_time, peer_error = np.mean(list(kmeans.faiss), axis=0)
races = [
    ("vocabulary, default", fit["default"], "faiss", fit["faiss"]),
    ("vocabulary, the paper's", fit["lmvlib"], "faiss", fit["faiss"]),
    ("k-means", our_time, "faiss", peer_time),
]
for r in rows("bench_sift", "pixels"):
    job = f"SIFT, {min(r['pixels']):.0f} to {max(r['pixels']):.0f} px"
    for peer in "VLFeat", "OpenCV":
        a, b = (10_000 * s / n for s, n in (r["lmvlib"], r[peer]))
        races.append((job, a, peer, b))
listed(
    ["job", "our time", "peer", "its time", "ratio"],
    [(j, duration(a), p, duration(b), b / a) for j, a, p, b in races],
    caption="""The ratio is the peer's time divided by ours, so above 1
    we are faster.""",
)
sweeps = records.load("bench_sweeps")
short, long = (
    np.array(list(sweeps[k])).T for k in ("default", "fifty")
)
claim("they are within a point", np.all((long - short).mean(1) < 1))
say(f"""The paper's fit starts from k-means on all classes and runs 50
sweeps, for which {{cite:t}}`larlus2009` report about
{published("lj/fit_hours"):.0f} hours, in 128 dimensions and on the hardware
of their day. When every image has a label, the default fit starts from each
class's own words and stops after 20 sweeps. Over {len(sweeps)} seeds, an SVM
on its words classifies {spread(short[0])}% of Birds' validation images
correctly, against {spread(long[0])}% after 50 sweeps. By topics the figures
are {spread(short[1])}% and {spread(long[1])}%.""")
say(f"""The two k-means fits are as good as each other: the mean squared
distance to the nearest word is {our_error:.4f} for ours and
{peer_error:.4f} for faiss.""")
claim("as good as each other", abs(our_error / peer_error - 1) < 0.01)

# %% [markdown]
# (speed-classifier)=
# ## From files to predictions
#
# `ImageClassifier` runs with its defaults, which were chosen within the
# training images of Birds and of one more split of Butterflies. It reads the
# 300 training files of Birds, learns, and predicts the 300 test files.
#
# The peer is the usual pipeline: VLFeat's dense SIFT, ten iterations of faiss's
# k-means on 100 descriptors a word, and a linear SVM on the square roots of the
# words' frequencies. It borrows our patch sizes, RootSIFT and the shrinking of
# the image. We chose its number of words (500 to 2,000), the width of a SIFT
# cell (5 to 11 pixels) and the SVM's $C$ by cross-validation in the training
# images. The *tuned* peer has the cheapest settings that came within a point of
# the most accurate ones.

# %% tags=["remove-input"]
race, lines = records.load("bench_classifier"), []
names = "`ImageClassifier`", "peer, tuned", "peer, most accurate"
for name, key in zip(names, ["lmvlib", "tuned", "most_accurate"]):
    runs = pd.DataFrame(list(race[key]))
    lines.append([name, runs.n_words[0], runs.seconds, runs.accuracy])
listed(
    ["classifier", "words", "seconds", "test accuracy (%)"],
    lines,
    caption=f"""Birds in grey, on {race.threads[0]} cores: the mean ±
    standard deviation of {len(race)} seeds.""",
)
tried = records.load("bench_peer").accuracy
say(f"""In that search, the peer's {len(tried)} settings had cross-validated
accuracies from {tried.min():.1f}% to {tried.max():.1f}%.""")

# %% [markdown]
# Birds is described in grey because some of its training photographs are grey.
# When all have colour, `ImageClassifier` uses colour SIFT, which costs about
# three times as much; `features=DenseSIFT()` keeps it to grey.
#
# An image's *confidence* is its largest probability. If the probabilities are
# calibrated, the mean confidence equals the accuracy.

# %% tags=["remove-input"]
table_2, lines = records.load("words_accuracy"), []
for job in "bench_birds", "bench_butterflies", "bench_dino":
    runs = records.load(job)
    run = runs.iloc[0]
    rivals = pick(table_2, data=run.data, n_words=run.n_words)
    best = rivals.groupby("method").accuracy.mean().max()
    name = f"{run.data.title()}, {run.features}"
    lines.append(
        [name, len(runs), runs.accuracy, runs.confidence, best]
    )
    gap = runs.confidence.mean() - runs.accuracy.mean()
    claim("confidence is within 5 points of accuracy", abs(gap) < 5)
listed(
    ["data", "seeds", "accuracy", "confidence", "best of Table 2"],
    lines,
    caption=f"""Test accuracy and confidence (%) of `ImageClassifier`,
    which are within 5 points of each other. The last column has grey SIFT
    and the same {run.n_words} words. DINOv2 is `features=DinoPatches()`.""",
)
[many], [segment] = rows("bench_photographs"), rows("bench_segment")
say(f"""Fitting and predicting {many["n_images"]:,} grey photographs of
scenes peaks at {many["gigabytes"]:.1f} GB, since each further image adds only
its row of counts. A `Segmenter` with its defaults, trained on the Graz
bicycles, turns a 640 × 480 file into its map in
{duration(segment["whole"])}, at the best of ten runs.""")

# %% [markdown]
# (speed-counts)=
# ## From counts to topics
#
# A user waits for a good model, so each race here ends at the same held-out
# likelihood. One function scores every model: it infers an image's topic
# proportions from half of its patches, and predicts the other half.
#
# - **Scenes.** `GibbsLDA()` finds 40 topics in the SIFT words of 1,300 scenes,
#   and 650 more are held out.
# - **Text.** We draw 4,000 documents of about 120 words from LDA, with 20,000
#   words and 100 topics, and hold out 400 more. The default priors are too large
#   for such counts, so we pass `alpha=0.1` and `beta=0.03`.
# - **tomotopy** sweeps until its mean over five seeds reaches ours. We chose its
#   priors and its parallel scheme on other data. It runs with and without its
#   optimisation of $\alpha$, and the faster counts.
# - **Themes.** `ThemeModel` with one category runs until it matches 20 iterations
#   of scikit-learn's batch `LatentDirichletAllocation` on the scenes, with one seed.

# %% tags=["remove-input"]
(scenes, text), [em] = rows("bench_lda", "corpus"), rows("bench_themes")
races = []
for r in scenes, text:
    seconds, scores = np.transpose(r["lmvlib"])
    job = r["corpus"], spread(scores, 3)
    races.append((*job, seconds.mean(), "tomotopy", r["tomotopy"]))
(seconds, score, _), theirs = em["lmvlib"], em["scikit-learn"][0]
races.append(
    ("themes", f"{score:.3f}", seconds, "scikit-learn", theirs)
)
listed(
    ["job", "nats per patch", "our time", "peer", "its time", "ratio"],
    [(*r, duration(a), p, duration(b), b / a) for *r, a, p, b in races],
    caption="The time to the same held-out likelihood, on two cores.",
)
lead = text["tomotopy"] / np.mean(text["lmvlib"], axis=0)[0]
claim("on text the two are about level", 0.8 < lead < 1.25)
claim("our EM matches its peer", score >= em["scikit-learn"][1])
a, b = (
    np.array(scenes[f"{k}_200"])[:, 1] for k in ("lmvlib", "tomotopy")
)
claim("less than seeds differ", abs(a.mean() - b.mean()) < a.std())
say(f"""On text the two are about level. On the scenes most of our lead comes
from {{ref}}`the start by EM <lib-lda>`. With a random start, the same priors and
200 sweeps, ours scores {spread(a, 4)} and tomotopy {spread(b, 4)}, so the
samplers differ by less than their seeds do. With the scenes' 13 categories, a
default `ThemeModel` fit takes {em["default"]:.1f} s, or
{em["uncalibrated"]:.1f} s with `calibrate=False`; {{cite:t}}`feifei2005` report
under {published("fp/fit_minutes"):.0f} minutes.""")

# %% [markdown]
# (speed-growth)=
# ## Ten times the input
#
# Does a trial on a few images tell you what the whole collection will
# cost? Each estimator runs here on random input of a usual size, and then
# on ten times as much, with one thread. The sparse counts grow from
# 2,000 × 5,000 to 20,000 × 50,000, with 50 patches a row. The last line
# segments one ever larger image with `PatchFeatures`. Memory is the peak
# that `tracemalloc` sees, without the input. The usual size is timed at the best
# of three runs, and the larger one once.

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
claim("one grows faster", np.flatnonzero(slower > 12).tolist() == [6])
claim("memory grows in step", larger.max() < 12)

# %% [markdown]
# Memory grows in step with the input, or less where part of the cost is fixed,
# and so do most times. The sparse `ThemeModel` fit grows faster, though far from
# the 100 of a quadratic cost. Its vocabulary grows too, so each block of rows
# touches more distinct words, in a table that is ten times as large and probably
# no longer fits the processor's cache. {ref}`ref-limits` lists the sizes that the
# library refuses.

# %% [markdown]
# ## The first use
#
# Numba compiles each kernel when it is first called, and keeps the result on
# disk, so time the second run of anything. The library takes its number of
# threads from Numba: set `NUMBA_NUM_THREADS` to use fewer.

# %% tags=["remove-input"]
start = pd.Series(rows("bench_startup")[0])
start = start[["imports", "dependencies", "compiling", "results"]]
start = start.map(np.median)
say(f"""Importing `lmvlib` takes {start.imports:.1f} s, of which
{start.dependencies:.1f} s go to Numba and the core of scikit-learn. Going from
six small images through SIFT and a fit to predictions then takes
{start.compiling:.0f} s in a new installation, and {start.results:.1f} s in any
later process. These are medians of three installations.""")

# %% [markdown]
# (speed-reproduce)=
# ## Computing every record again

# %% tags=["remove-input"]
every = pd.DataFrame(map(read, records.RESULTS.glob("*/*.json")))
bench, runs = every[every.code.isna()], every[every.code.notna()]
commits = ", ".join(f"`{c}`" for c in sorted(set(bench.commit)))
say(f"""The book's experiments add up to {runs.seconds.sum() / 3600:.0f}
hours on one core, which {{ref}}`computing them again <ref-rerun>` divides
among your cores or {{ref}}`a cluster <ref-cluster>`. The benchmarks took
{bench.seconds.sum() / 60:.0f} minutes, at the commits {commits}.""")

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
