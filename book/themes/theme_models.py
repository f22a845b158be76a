# %% [markdown]
# (ch-theme-models)=
# # The theme models
#
# One photograph of a coast is nearly all water, and the next is mostly rock. A classifier that
# keeps one histogram of visual words for "coast" expects neither. How can a model say that coasts
# are made of water and rock, *in proportions that vary*?

# %% tags=["hide-input"]
import itertools

import numpy as np
from matplotlib.colors import to_rgb
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import gammaln, logsumexp
from skimage.util import montage

from lmvlib import KMeansVocabulary, PatchFeatures, ThemeModel, plot
from lmvlib.datasets.scenes import CATEGORIES
from lmvlib.study import records
from lmvlib.study.claims import claim
from lmvlib.study.page import COLORS, live, show, subplots
from lmvlib.study.photos import offer_photo
from lmvlib.study.plots import draw_graph

average = records.load("scenes_means").iloc[0]
inside = records.load("scenes_inside")
inside = inside.set_index("descriptor").loc["pixels"]
squares = np.reshape(inside.centers, (-1, 11, 11))
fig, axes = subplots(3, 3, figsize=(7, 4), width_ratios=[1, 2.4, 2.8])
for (left, middle, right), c in zip(axes, (0, 1, 8)):
    picture = left.imshow(average.means[c], interpolation="bicubic")
    offer_photo(picture, f"scenes/{average.files[c]}")
    left.set(xticks=[], yticks=[], ylabel=[*CATEGORIES.values()][c])
    shares = 100 * np.array(inside.theta[c]) / sum(inside.theta[c])
    top = np.argsort(-shares)[:3]
    middle.bar(range(40), shares)
    middle.bar(top, shares[top])
    middle.set(ylim=(0, 13), ylabel="patches (%)")
    likeliest = np.argsort(-np.array(inside.log_beta)[top])[:, :7]
    themes = [f"theme {k}" for k in top]
    plot.patches(squares[likeliest], themes, ax=right)
    right.set_xticks([])
middle.set_xlabel("theme")
axes[0, 1].set_title("its mixture of 40 themes")
axes[0, 2].set_title("likeliest words of its top three")
show(
    fig,
    """**What the model learns from 1,300 photographs.** Left: a
    category's mean image, or one of its photographs if those are shown.
    A *theme* is a distribution over visual words. Coasts draw on themes
    of level edges, and tall buildings on upright ones. Both use theme 5,
    whose likeliest word is a flat patch.""",
    alt="""For coast, forest and tall building: a grey tile, a bar chart
    of 40 themes, and three rows of small patches.""",
)
flat = np.linalg.norm(inside.centers, axis=1).argmin()
claim(
    "theme 5 is flat", 5 in top, np.argmax(inside.log_beta[5]) == flat
)

# %% [markdown]
# {cite:t}`feifei2005` answer with a small change to {ref}`LDA <ch-lda>`: **each category gets its
# own Dirichlet distribution over the topics' proportions.** They call a topic a *theme*, and a
# visual word a *codeword*. This chapter follows their section 2 up to equation 8.
# {ref}`The next <ch-vmp>` learns the parameters.
#
# (theme-models-figure-2)=
# ## The whole method

# %% tags=["hide-input"]
rows = [
    ["unknown\nimage", "patches", "word\ncounts", "best\ncategory"],
    ["", "", "codebook\n(k-means)", "a model of\neach category"],
    ["training\nimages", "patches", "word\ncounts", "variational\nEM"],
]
fig, ax = subplots(figsize=(7, 2.9))
boxes = []
for (row, left), text in np.ndenumerate(rows):
    face = ["#fbe8bf", "0.92", "#cfe6f5"][row]
    style = {"boxstyle": "round,pad=0.45", "fc": face, "ec": "0.4"}
    box = ax.text(left, row, text, ha="center", va="center", bbox=style)
    boxes.append(box)
for chain in [0, 1, 2, 3], [8, 9, 10, 11, 7, 3], [9, 6, 10], [6, 2]:
    for a, b in itertools.pairwise(boxes[k] for k in chain):
        arrow = {"arrowstyle": "-|>", "color": "black"}
        arrow["patchA"] = a.get_bbox_patch()
        arrow["patchB"] = b.get_bbox_patch()
        ends = b.get_position(), a.get_position()
        ax.annotate("", *ends, arrowprops=arrow)
ax.text(-0.3, 2.42, "Learning", weight="bold")
ax.text(-0.3, 0.42, "Recognition", weight="bold")
ax.set(xlim=(-0.4, 3.45), ylim=(-0.35, 2.6))
ax.set_axis_off()
show(
    fig,
    """**The paper's Figure 2, redrawn from its text.** Learning and
    recognition share the codebook. Category labels enter at one box
    only: variational EM, the next chapter's way of fitting the model.
    Nobody labels a patch or a theme.""",
    alt="""Flow chart. Training images become patches, a codebook,
    word counts and a model of each category. An unknown image becomes
    patches, word counts and the best category.""",
)

# %% [markdown]
# Everything up to the word counts is the {ref}`bag of features <ch-bof>`. Here is the chart in
# code, on tiles of three textures. The next chapter explains the options in `PAPER`.

# %%
from sklearn.pipeline import make_pipeline

from lmvlib.datasets.bundled import make_tiles

PAPER = {"precision": None, "smoothing": 0.1, "init": "images"}
PAPER |= {"n_steps": 1, "max_iter": 5000, "tol": 1e-6}
PAPER |= {"calibrate": False}  # probabilities by Bayes' rule alone

method = make_pipeline(
    PatchFeatures("grid", "sift"),
    KMeansVocabulary(n_words=30, random_state=0),
    ThemeModel(n_themes=5, random_state=0, **PAPER),
)
method.fit(*make_tiles(part="train"))
score = method.score(*make_tiles(part="test"))  # chance is 1/3
claim("over 80% of the test tiles are right", score > 0.8)

# %% [markdown]
# ## Symbols
#
# **Table.** This part uses the paper's symbols, so that you can read the two side by side. Watch
# $T$, $\theta$, $\beta$ and $\pi$, which meant other things in {ref}`the LDA chapter <ch-lda>`.
#
# | meaning | here | in the LDA chapter |
# |---|---|---|
# | categories | $c = 1, \dots, C$ | only as labels on topics |
# | images | $i = 1, \dots, I$ | $m = 1, \dots, M$ |
# | an image's patches | $n = 1, \dots, N$ | $i$ |
# | themes, or topics | $k = 1, \dots, K$ | $t = 1, \dots, T$ |
# | codewords | $t = 1, \dots, T$ | $w = 1, \dots, W$ |
# | a patch's codeword and theme | $x_n$, $z_n$ | $w_i$, $z_i$ |
# | an image's theme proportions | $\pi$ | $\theta_m$ |
# | their Dirichlet parameters | $\theta_c$, row $c$ of a $C \times K$ matrix | $\alpha$ |
# | a theme's word probabilities | $\beta_k$, row $k$ of a $K \times T$ matrix | $\phi_t$ |
#
# The paper writes a choice as a *one-hot* vector: $z_n^k$ is 1 if patch $n$ has theme $k$, and 0
# otherwise. Where that is clumsy we use $z_n$ and $x_n$ as plain indices, as in $\beta_{z_n x_n}$.
# Without a subscript, $x$ and $z$ stand for all $N$ patches of an image.
#
# (theme-models-figure-3)=
# ## Three models

# %% tags=["hide-input"]
chain = {"c": (0, 3), r"\pi": (0, 2), "z": (0, 1), "x": (0, 0)}
nodes = chain | {r"\eta": (-1.3, 3), r"\theta": (-1.3, 2)}
nodes[r"\beta"] = (-1.3, 0)
edges = [*itertools.pairwise(chain), (r"\eta", "c")]
edges += [(r"\theta", r"\pi"), (r"\beta", "x")]
plates = {"$I$": (-0.7, -0.85, 0.95, 3.45)}
plates["$N$"] = (-0.5, -0.5, 0.6, 1.45)
per_class = {"$C$": (-1.75, -0.55, -0.85, 0.42)}
themed = plates | {"$C$ ": (-1.75, 1.45, -0.85, 2.42)}

fig, axes = subplots(1, 3, figsize=(7, 3.7))
draw_graph(axes[0], nodes, edges, ["x"], themed)
draw_graph(axes[1], nodes, edges, ["x"], themed | per_class)
arc = {"arrowstyle": "-|>", "color": COLORS[3], "lw": 1.5}
arc["connectionstyle"] = "arc3,rad=-0.36"
axes[1].annotate("", (0.2, 0.2), (0.2, 2.8), arrowprops=arc)
kept = {name: nodes[name] for name in ("c", "x", r"\eta", r"\beta")}
edges = [("c", "x"), (r"\eta", "c"), (r"\beta", "x")]
plates["$N$"] = (-0.5, -0.5, 0.6, 0.5)
draw_graph(axes[2], kept, edges, ["x"], plates | per_class)
titles = "(a) Theme Model 1", "(b) Theme Model 2", "(c) texton model"
for ax, title in zip(axes, titles):
    ax.set_title(title)
show(
    fig,
    r"""**The paper's Figure 3, redrawn from its text.** An arrow
    points from a variable to one whose distribution depends on it, a
    box repeats its contents, and a shaded node is observed ($c$ is
    too, in training). Model 2 adds one arrow, by which the category
    selects its own copy of $\beta$. The texton model keeps that arrow
    and drops the themes.""",
    alt="""Three graphical models. In the first, c points to pi, pi to
    z and z to x. The second adds an arrow from c to x. In the third,
    c points straight to x.""",
)

# %% [markdown]
# ### Theme Model 1
#
# To make an image:
#
# 1. Draw a category $c$, with probabilities $\eta$.
# 2. Draw the image's theme proportions $\pi$ from that category's Dirichlet distribution.
# 3. For each of the $N$ patches, draw a theme $z_n$ with probabilities $\pi$, and then a codeword
#    $x_n$ with that theme's probabilities $\beta_{z_n}$.
#
# The Dirichlet density of step 2 is equation 1 of the paper. We name its normaliser $B$:
#
# $$
# \begin{aligned}
# \operatorname{Dir}(\pi \mid \theta_c)
#   &= \frac{1}{B(\theta_c)} \prod_{k=1}^K \pi_k^{\theta_{ck} - 1}, \\
# B(\theta_c) &= \frac{\prod_k \Gamma(\theta_{ck})}{\Gamma(\sum_k \theta_{ck})}.
# \end{aligned}
# $$ (theme-models-dirichlet)
#
# It helps to split $\theta_c$ into two parts. Its sum $s_c = \sum_k \theta_{ck}$ is the
# *precision*, and $\bar\pi_c = \theta_c / s_c$ is the *mean* of $\pi$. The mean says what a typical
# image of the category contains. The precision says how closely every image keeps to that.
#
# Each step uses only what the arrows bring to it, so the probability of the whole story is the
# product of its steps. This is equation 2 of the paper:
#
# $$
# \begin{aligned}
# & p(x, z, \pi, c \mid \theta, \eta, \beta) \\
# &\quad = p(c \mid \eta)\, p(\pi \mid c, \theta) \\
# &\qquad \times \prod_{n=1}^N p(z_n \mid \pi)\, p(x_n \mid z_n, \beta).
# \end{aligned}
# $$ (theme-models-joint)
#
# Its four factors are the paper's equations 3 to 6, in order:
#
# $$
# \begin{aligned}
# p(c \mid \eta) &= \operatorname{Mult}(c \mid \eta) = \eta_c, \\
# p(\pi \mid c, \theta) &= \prod_{j=1}^C \operatorname{Dir}(\pi \mid \theta_j)^{\delta(c, j)} \\
#   &= \operatorname{Dir}(\pi \mid \theta_c), \\
# p(z_n \mid \pi) &= \operatorname{Mult}(z_n \mid \pi) \\
#   &= \prod_{k=1}^K \pi_k^{z_n^k} = \pi_{z_n}, \\
# p(x_n \mid z_n, \beta) &= \prod_{k=1}^K p(x_n \mid \beta_k)^{\delta(z_n^k, 1)} \\
#   &= \beta_{z_n x_n}.
# \end{aligned}
# $$ (theme-models-factors)
#
# $\operatorname{Mult}$ is a single draw from a list of probabilities, and $\delta(a, b)$ is 1 if
# $a = b$ and 0 otherwise. The products are only switches: every factor but one is raised to the
# power 0, which leaves the last form of each. The logarithm turns them into sums that are *linear*
# in $z_n^k$, and the next chapter relies on that.
#
# ```{admonition} Slips in the paper
# :class: warning
# The first factor of its equation 1 is written $\pi_i^{\theta_{ci} - 1}$, where
# $\pi_1^{\theta_{c1} - 1}$ is meant. The text also says that $\theta$ is sampled once for each
# category, but gives it no distribution. Like $\beta$, it is a parameter, estimated by maximum
# likelihood. That differs from the LDA chapter, where the topics had a prior.
# ```
#
# ### Theme Model 2 and the texton model
#
# In Model 1 all categories share the themes. In **Theme Model 2** each has $K$ themes of its own,
# $\beta^c$, and only the last factor changes:
#
# $$ p(x_n \mid z_n, c, \beta) = \beta^c_{z_n x_n}. $$ (theme-models-two)
#
# The **texton model** has no themes. (*Texton* is the texture literature's name for a codeword.)
# Every patch of every image in a category comes from one distribution:
#
# $$ p(x \mid c, \beta) = \prod_{n=1}^N \beta^c_{x_n}. $$ (theme-models-texton)
#
# ## Images sampled from each model
#
# One function serves all three, given a category's Dirichlet parameters and themes.


# %%
def draw_image(theta_c, beta_c, N, rng):
    """The themes z and codewords x of one image's N patches."""
    pi = rng.dirichlet(theta_c)  # equation 4 of the paper
    z = rng.multinomial(1, pi, size=N).argmax(axis=1)  # equation 5
    x = rng.multinomial(1, beta_c[z]).argmax(axis=1)  # equation 6
    return z, x


# %% [markdown]
# We invent a world with $T = 12$ codewords, $K = 3$ themes and $C = 2$ categories. *Water* favours
# the four horizontal codewords, *trees* the vertical ones and *rock* the slanted ones. Every theme
# can produce every codeword, so a codeword does not quite reveal its theme. For Model 2
# we let coasts prefer broad stripes and forests fine ones, within every theme. The texton model
# gets $\bar\pi_c \beta$, the average word frequencies of Model 1.


# %%
def normalise(a):
    return a / a.sum(axis=-1, keepdims=True)


categories = ["coast", "forest"]  # the themes: water, trees, rock
beta = normalise(np.repeat(np.eye(3), 4, axis=1) + 0.02)
theta = np.array([[1.8, 0.3, 0.9], [0.3, 2.1, 0.6]])
taste = np.array([[9, 9, 1, 1] * 3, [1, 1, 9, 9] * 3])

models = {  # for each category, (theta_c, beta_c)
    "Model 1": [(theta[c], beta) for c in (0, 1)],
    "Model 2": [(theta[c], normalise(beta * taste[c])) for c in (0, 1)],
    "texton": [([1], normalise(theta[[c]]) @ beta) for c in (0, 1)],
}

# %% tags=["hide-input"]
v, u = np.mgrid[-1:1:11j, -1:1:11j]
waves = [(1.6, 0), (2.6, np.pi / 2), (6, 0), (7.5, np.pi / 2)]
codebook = [
    0.5 + 0.5 * np.sin(frequency * across + phase)
    for across in (v, u, (u + v) / 2**0.5)
    for frequency, phase in waves
]
tints = np.array([to_rgb(COLORS[k]) for k in (0, 2, 3)])
layout = {"grid_shape": (9, 6), "padding_width": 2, "channel_axis": -1}
rng = np.random.default_rng(0)
fig, axes = subplots(3, 6, figsize=(7, 5.2))
for row, (name, model) in zip(axes, models.items()):
    for j, ax in enumerate(row):
        z, x = draw_image(*model[j // 3], 54, rng)
        grey = np.array(codebook)[x][..., None]
        colours = tints[z][:, None, None] * (name != "texton")
        tiles = (grey + (1 - grey) * colours)[np.lexsort((x // 4, z))]
        ax.imshow(montage(tiles, [1] * 3, **layout))
        ax.set(xticks=[], yticks=[], frame_on=False)
        ax.set_title(categories[j // 3] if name == "Model 1" else "")
    row[0].set_ylabel(name)
show(
    fig,
    """**Six images of 54 patches from each model.** Colour shows the
    hidden theme: blue water, green trees, red rock. The models say
    nothing of position, so we have sorted the patches. Under the theme
    models, proportions swing from image to image. In Model 2 a coast's
    rock also differs from a forest's. The texton model's images differ
    only by the luck of 54 draws.""",
    alt="""Eighteen mosaics of striped patches, in a row for each of
    the three models, with coasts on the left and forests on the
    right.""",
)

# %% [markdown]
# (theme-models-deciding)=
# ## The decision
#
# To classify an image, apply Bayes' rule. The paper takes all categories to be equally likely,
# $\eta_c = 1/C$, so the prior drops out along with the denominator. This is its equation 7:
#
# $$
# \begin{aligned}
# p(c \mid x, \theta, \beta, \eta) &\propto p(x \mid c, \theta, \beta)\, p(c \mid \eta) \\
# &\propto p(x \mid c, \theta, \beta).
# \end{aligned}
# $$ (theme-models-decision)
#
# We choose the category with the largest likelihood $p(x \mid c, \theta, \beta)$. To get it, divide
# {eq}`theme-models-joint` by $p(c \mid \eta)$, then sum over $z$ and integrate over $\pi$, since we
# see neither. Each $z_n$ occurs in only one factor of the product, so its sum moves inside, just as
# $\sum_{a,b} f(a) g(b) = \sum_a f(a) \sum_b g(b)$. The result is equation 8 of the paper:
#
# $$
# \begin{aligned}
# & p(x \mid c, \theta, \beta) \\
# &\quad = \int \operatorname{Dir}(\pi \mid \theta_c)
#   \prod_{n=1}^N \sum_{k=1}^K \pi_k \beta_{k x_n} \, d\pi.
# \end{aligned}
# $$ (theme-models-likelihood)
#
# In words: try every mixture $\pi$, ask how well it explains the patches, and average with the
# category's Dirichlet as the weight. The order of the patches does not matter, so the word counts
# are all that we need to keep.
#
# ### Why it is intractable
#
# The integral has $K - 1$ dimensions. We could do it first and sum afterwards. For a given $z$
# with $m_k$ patches in theme $k$, the integrand holds $\prod_k \pi_k^{\theta_{ck} + m_k - 1}$,
# which is a Dirichlet density without its normaliser and so integrates to $B(\theta_c + m)$:
#
# $$
# \begin{aligned}
# & p(x \mid c, \theta, \beta) \\
# &\quad = \sum_z \frac{B(\theta_c + m)}{B(\theta_c)} \prod_{n=1}^N \beta_{z_n x_n}.
# \end{aligned}
# $$ (theme-models-sum)
#
# But $B(\theta_c + m)$ ties all the $z_n$ together, and the sum no longer moves inside. It has
# $K^N$ terms, and the paper has 40 themes and hundreds of patches. For seven patches we can afford
# it, and can check it against {eq}`theme-models-likelihood` by averaging over random $\pi$.


# %%
def log_B(a):
    return gammaln(a).sum(axis=-1) - gammaln(a.sum(axis=-1))


def exact(x, theta_c, beta_c):
    """log p(x | c), summed over all K**N assignments z."""
    K = len(theta_c)
    z = np.array(list(itertools.product(range(K), repeat=len(x))))
    m = np.eye(K)[z].sum(axis=1)
    log_p_z = log_B(theta_c + m) - log_B(theta_c)
    return logsumexp(log_p_z + np.log(beta_c[z, x]).sum(axis=1))


x = np.array([0, 1, 1, 3, 5, 8, 10])  # mostly horizontal codewords
rng = np.random.default_rng(0)
for c, name in enumerate(categories):
    pi = rng.dirichlet(theta[c], 200_000)
    averaged = np.log((pi @ beta[:, x]).prod(axis=1).mean())
    summed = exact(x, theta[c], beta)
    assert_allclose(averaged, summed, atol=0.02)
    print(f"log p(x | {name}) = {summed:.2f}")

# %% [markdown]
# (theme-models-related)=
# ## How the models are related
#
# The paper says that it modifies LDA, and that texton models are a special case of its own.
#
# **Table.** How each model turns into another.
#
# | start from | and set | to get |
# |---|---|---|
# | Model 1 | $C = 1$ | LDA, with a learnt $\theta_1$ in place of $\alpha$ |
# | Model 2 | nothing | $C$ separate LDA models |
# | Model 2 | all $\beta^c$ equal | Model 1 |
# | Model 2 | $K = 1$ | the texton model |
# | Model 1 | $s_c \to \infty$ | the texton model with $\beta^c = \bar\pi_c \beta$ |
#
# **To LDA.** With one category, steps 2 and 3 are LDA's generative process as
# {cite:t}`blei2003` give it. In Model 2 an image of category $c$ involves only $\theta_c$ and
# $\beta^c$, so the categories have no parameter in common and each is an LDA model of its own.
#
# **To the texton model, with one theme.** If $K = 1$ then $\pi = 1$ with certainty. The integral
# and the sum in {eq}`theme-models-likelihood` vanish, and Model 2 becomes
# {eq}`theme-models-texton`, which is also known as multinomial naive Bayes. Model 1 with $K = 1$
# is useless instead: all categories get the same likelihood.
#
# **To the texton model, with infinite precision.** We need the spread of a Dirichlet. Multiplying
# its density by $\pi_j \pi_k$ raises two exponents by one, so {eq}`lda-ratio`, used twice, gives
# $\mathrm{E}[\pi_j \pi_k] = \bar\pi_{cj} \, (\theta_{ck} + \delta(j, k)) / (s_c + 1)$. Put
# $\theta_{ck} = s_c \bar\pi_{ck}$, and subtract the product of the means:
#
# $$
# \operatorname{Cov}(\pi_j, \pi_k)
# = \frac{\bar\pi_{cj} \, \delta(j, k) - \bar\pi_{cj} \bar\pi_{ck}}{s_c + 1}.
# $$ (theme-models-covariance)
#
# As $s_c$ grows with the mean held fixed, the variances vanish. The Dirichlet shrinks to the point
# $\bar\pi_c$, and the integral takes the integrand's value there:
#
# $$
# p(x \mid c, \theta, \beta) \to \prod_{n=1}^N \sum_{k=1}^K \bar\pi_{ck} \beta_{k x_n}.
# $$ (theme-models-limit)
#
# This is a texton model whose $C$ distributions are mixtures of $K$ shared ones. If $K \ge C$ that
# restricts nothing, because each category can take a theme for itself. Here are our seven patches,
# as a coast, at a rising precision.

# %%
texton = np.log(normalise(theta[0]) @ beta)[x].sum()
for s in (3, 30, 300, 30_000):
    value = exact(x, s * normalise(theta[0]), beta)
    print(f"precision {s:>6}: {value:.3f}")
print(f"    texton model: {texton:.3f}")
claim("the last two agree", abs(value - texton) < 1e-3)

# %% [markdown]
# ### The library agrees
#
# `ThemeModel` is all three models: `share_themes=True` is Model 1, `False` is Model 2, and `False`
# with one theme is the texton model. We fit each to images from `draw_image`. Given the fitted
# parameters, `draw_image` and the library's `sample` must then agree on the mean and spread of
# every codeword's count.


# %%
def draw_counts(theta_c, beta_c, n_images):
    x = [
        draw_image(theta_c, beta_c, 54, rng)[1] for _ in range(n_images)
    ]
    return np.eye(12)[x].sum(axis=1)


rng, y = np.random.default_rng(0), np.repeat([0, 1], 100)
for name, model in models.items():
    counts = np.vstack([draw_counts(*each, 100) for each in model])
    fitted = ThemeModel(
        n_themes=1 if name == "texton" else 3,
        share_themes=name == "Model 1",
        random_state=0,
        **PAPER,
    ).fit(counts, y)
    forest = fitted.beta_ if fitted.share_themes else fitted.beta_[1]
    plain = draw_counts(fitted.theta_[1], forest, 2000)
    library = fitted.sample([1] * 2000, 54, random_state=0)
    assert_allclose(library.mean(axis=0), plain.mean(axis=0), atol=0.5)
    assert_allclose(library.std(axis=0), plain.std(axis=0), atol=0.5)

# %% [markdown]
# The last of those fits, the texton model, must also match scikit-learn's naive Bayes.

# %%
from sklearn.naive_bayes import MultinomialNB

bayes = MultinomialNB(alpha=0.1, fit_prior=False).fit(counts, y)
assert_allclose(
    fitted.predict_proba(counts), bayes.predict_proba(counts)
)

# %% [markdown]
# ## What the themes add
#
# This section is ours. It prepares for the results on real scenes.
#
# ### They add spread
#
# Model 1 and its texton limit have the same average histogram. They differ in how far an image
# strays from it. Let $h$ count the patches that fall in some set of codewords, say the horizontal
# ones, and let $b_k$ be the probability of that set under theme $k$. Given $\pi$, the count is
# binomial with probability $r = \sum_k \pi_k b_k$, whose mean we call $\bar r$. A variance is
# the mean of the conditional variance plus the variance of the conditional mean, so
# $\operatorname{Var} h = \mathrm{E}[N r (1 - r)] + \operatorname{Var}(N r)$. With
# $\mathrm{E}[r^2] = \bar r^2 + \operatorname{Var} r$, this becomes
#
# $$
# \begin{aligned}
# \operatorname{Var} h &= N \bar r (1 - \bar r) + N (N - 1) \operatorname{Var} r, \\
# \operatorname{Var} r &= \frac{\sum_k \bar\pi_{ck} b_k^2 - \bar r^2}{s_c + 1}.
# \end{aligned}
# $$ (theme-models-variance)
#
# The second formula is {eq}`theme-models-covariance`, multiplied by $b_j b_k$ and summed over $j$
# and $k$. The texton model has only the first term of $\operatorname{Var} h$. Since
# $b_k^2 \le b_k$, the other term is up to $(N - 1) / (s_c + 1)$ times as large. So a precision is
# "large" only in comparison with the number of patches.
#
# ### They limit the evidence
#
# In Model 1 the category reaches the patches only through $\pi$. Many patches can reveal $\pi$
# exactly, but $\pi$ is still just *one* draw from the category's Dirichlet. As $N$ grows, the
# product in {eq}`theme-models-likelihood` becomes a spike at the image's true $\pi$ (if the themes
# are linearly independent, so that no other mixture gives the same word frequencies). The spike is
# the same for every category, so it cancels in a ratio:
#
# $$
# \frac{p(x \mid c, \theta, \beta)}{p(x \mid c', \theta, \beta)} \to
# \frac{\operatorname{Dir}(\pi \mid \theta_c)}{\operatorname{Dir}(\pi \mid \theta_{c'})}.
# $$ (theme-models-ceiling)
#
# The texton model counts every patch as fresh evidence, and its log ratio grows in proportion to
# $N$. That log ratio is the *evidence*; with natural logarithms its unit is the *nat*. To plot it
# we keep two themes, so that the integral has one dimension.

# %% tags=["hide-input"]
rng, N = np.random.default_rng(0), 500
mean, b = normalise(theta[0]), beta[:, :4].sum(axis=1)
r = mean @ b


def horizontal(s):
    """Draws of h, for coasts of precision s."""
    h = rng.binomial(N, rng.dirichlet(s * mean, 100_000) @ b)
    extra = N * (N - 1) * (mean @ b**2 - r**2) / (s + 1)
    assert_allclose(h.var(), N * r * (1 - r) + extra, rtol=0.03)
    return h


means = np.array([[0.7, 0.3], [0.3, 0.7]])  # water and trees only
image = np.array([0.6, 0.4])
frequencies = image @ beta[:2]
sizes = np.geomspace(1, 100_000, 30)


def evidence(s):
    """The log ratio of coast to forest at each size, and its limit."""
    water = np.linspace(0, 1, 20_001)[1:-1]
    fit = np.log(np.c_[water, 1 - water] @ beta[:2]) @ frequencies
    priors = [stats.beta(*s * m) for m in means]
    coast, forest = (
        logsumexp(np.outer(sizes, fit) + p.logpdf(water), axis=1)
        for p in priors
    )
    limit = priors[0].logpdf(image[0]) - priors[1].logpdf(image[0])
    return coast - forest, limit


fig, (left, right) = subplots(1, 2, figsize=(7, 3.3))
for s, colour in zip((3, 30, 300), COLORS):
    share = np.bincount(horizontal(s) // 5) / 100_000 / 5
    left.plot(np.arange(len(share)) * 5 + 2, share, label=f"{s}")
    ratio, limit = evidence(s)
    claim("the evidence levels off", abs(ratio[-1] / limit - 1) < 0.02)
    right.loglog(sizes, ratio)
    right.axhline(limit, c=colour, ls=":", lw=1)
left.plot(stats.binom.pmf(range(N + 1), N, r), "k--", label="texton")
left.set(xlabel=f"horizontal patches among {N}", ylabel="probability")
left.legend(title="precision")
coast, forest = np.log(means @ beta[:2]) @ frequencies
right.loglog(sizes, (coast - forest) * sizes, "k--")
right.set(xlabel="patches $N$", ylim=(0.08, 500))
right.set_ylabel("evidence for coast (nats)")
show(
    fig,
    """**The precision sets both the spread and the evidence.** Left:
    the number of horizontal patches in a coast. Right: the log
    likelihood ratio of coast (70% water on average) to forest (30%),
    for an image that is 60% water. Model 1 follows the texton model
    until $N$ nears the precision, then levels off at the dotted limit
    {eq}`theme-models-ceiling`. The legend serves both panels.""",
    alt="""Left, distributions of a count that narrow as the precision
    rises. Right, evidence against the number of patches: three curves
    level off, and the texton model's line keeps rising.""",
)

# %% [markdown]
# The limit is right if the model is right: an unusual coast should not be called a forest with
# certainty. It also has a price. Whatever distinguishes two categories but cannot be expressed by
# the $K$ proportions is invisible to Model 1, and at a low precision every category can explain
# almost any proportions. Model 2 has no such limit, because its categories differ in every patch.
#
# ## Summary
#
# - A category is a Dirichlet distribution over mixtures of themes. Model 1 shares the themes among
#   the categories, and Model 2 does not.
# - The paper's equations 1 to 8 define a consistent model, but its likelihood is intractable.
# - As the paper says, it contains the texton model: with one theme, or at infinite precision.
# - A low precision lets images vary, and limits the evidence that one can give. So the larger
#   family need not *classify* better. {ref}`ch-what-matters` tests whether it does.
#
# ## Further reading
#
# - {cite:t}`blei2003` define LDA, and compare it with simpler models of word counts.
# - {cite:t}`bishop2006` covers the Dirichlet in section 2.2, and graphical models in chapter 8.
# - {cite:t}`sivic2005` fit topics to images with no category labels at all.
#
# ## Exercises
#
# ```{exercise} Count the parameters (easy)
# :label: theme-models-count
# How many free parameters has each model at the paper's size, $C = 13$, $K = 40$ and $T = 174$?
# How many belong to a single category?
# ```
#
# ```{solution-start} theme-models-count
# :class: dropdown
# ```
# A distribution over the codewords has $T - 1$ free parameters, and a Dirichlet has $K$. A new
# category costs Model 1 even less than it costs the texton model.

# %%
C, K, T = 13, 40, 174
for name, shared, own in [
    ("Model 1", K * (T - 1), K),
    ("Model 2", 0, K + K * (T - 1)),
    ("texton", 0, T - 1),
]:
    total = shared + C * own
    print(f"{name:8}{total:>7,} in all,{own:>6,} a category")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} The other limit (medium)
# :label: theme-models-zero
# What does Model 1 become as $s_c \to 0$ with the mean held fixed? Check your formula with `exact`.
# ```
#
# ```{solution-start} theme-models-zero
# :class: dropdown
# ```
# By {eq}`theme-models-covariance`, the variance of $\pi_k$ tends to
# $\bar\pi_{ck} (1 - \bar\pi_{ck})$, which a variable between 0 and 1 with that mean reaches only if
# it is always 0 or 1. So each image picks a single theme, $k$
# with probability $\bar\pi_{ck}$, and the likelihood is
# $\sum_k \bar\pi_{ck} \prod_n \beta_{k x_n}$. The sum and the product of {eq}`theme-models-limit`
# have changed places: this is a mixture of texton models.

# %%
mean = normalise(theta[0])
mixture = np.log(mean @ beta[:, x].prod(axis=1))
limit = exact(x, 1e-9 * mean, beta)
assert_allclose(limit, mixture, atol=1e-4)
print(f"exact: {limit:.3f}, mixture: {mixture:.3f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Where the texton model must fail (medium)
# :label: theme-models-fail
# Invent two categories that Model 1 separates well and the texton model cannot separate at all.
# Fit both models to samples and score them on new ones.
# ```
#
# ```{solution-start} theme-models-fail
# :class: dropdown
# ```
# Give them the same mean and different precisions: every image of one holds an even blend, and
# most images of the other are dominated by one theme. Their average histograms are equal.

# %%
rng, y = np.random.default_rng(0), np.tile([0, 1], 400)
pi = [rng.dirichlet([[30, 30, 30], [0.3, 0.3, 0.3]][c]) for c in y]
counts = rng.multinomial(200, pi @ beta)


def accuracy(**model):
    fitted = ThemeModel(random_state=0, **model, **PAPER)
    return fitted.fit(counts[:400], y[:400]).score(
        counts[400:], y[400:]
    )


themed = accuracy(n_themes=3, share_themes=True)
texton = accuracy(n_themes=1, share_themes=False)
claim("only Model 1 separates them", themed > 0.9, texton < 0.6)
live(f"Model 1 scores {themed:.0%}, and the texton model {texton:.0%}.")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Model 2 inside Model 1 (hard)
# :label: theme-models-inside
# Model 1 is a special case of Model 2. Show that Model 2 is in turn a limit of Model 1 with $CK$
# themes. Why does {eq}`theme-models-ceiling` not then limit Model 2's evidence?
# ```
#
# ```{solution-start} theme-models-inside
# :class: dropdown
# ```
# Stack all the $\beta^c$ into one matrix. Let category $c$ keep its $\theta_c$ on its own $K$
# themes, and put $\varepsilon$ on the others. A term of {eq}`theme-models-sum` that gives
# $m_k \ge 1$ patches to a foreign theme contains
# $\Gamma(\varepsilon + m_k) / \Gamma(\varepsilon)$, which tends to 0 with $\varepsilon$. The other
# terms tend to Model 2's. In that limit the categories' Dirichlets have no $\pi$ in common, so the
# ratio in {eq}`theme-models-ceiling` is infinite.

# %%
(theta_0, beta_0), (_, beta_1) = models["Model 2"]
padded, stacked = np.r_[theta_0, [1e-9] * 3], np.r_[beta_0, beta_1]
one, two = exact(x[:5], padded, stacked), exact(x[:5], theta_0, beta_0)
assert_allclose(one, two)
print(f"Model 1 with six themes: {one:.3f}, Model 2: {two:.3f}")

# %% [markdown]
# ```{solution-end}
# ```
