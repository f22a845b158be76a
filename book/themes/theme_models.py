# %% [markdown]
# (ch-theme-models)=
# # The theme models
#
# ```{admonition} What you will learn
# - How a category label turns latent Dirichlet allocation (LDA) into a classifier of scenes.
# - How the two theme models of Fei-Fei and Perona differ from each other, and from the older texton
#   model.
# - Why the likelihood of an image cannot be computed exactly.
# - How one number, the concentration, sets both the variety within a category and the confidence
#   of a decision.
# ```
#
# One photograph of a coast is nearly all water, and the next is mostly rock. A classifier that
# stores a single histogram of visual words for "coast" expects an even blend of the two, and is
# surprised by both photographs. We would rather have a model which says that coasts are made of
# water and rock *in proportions that vary from image to image*.
#
# {cite:t}`feifei2005` build such a model with one change to {ref}`LDA <def-lda>`. They call a class
# of scenes a *category*, and **each category gets its own Dirichlet distribution over the topic
# proportions.** This chapter develops the model, following their section 2 up to equation 8.
#
# (theme-models-figure-2)=
# The method begins as a {ref}`bag of features <def-bag-of-features>` does. It cuts the training
# images into patches, clusters their descriptors by k-means, and describes each image by how often
# each visual word occurs in it. Fei-Fei and Perona call a visual word a *codeword* and the
# vocabulary a *codebook*, and so shall we in this part of the book. The new step comes last. A
# probabilistic model of the counts is fitted for every category, and an unknown image is given to
# the category whose model explains its counts best.

# %% tags=["hide-input"]
import itertools

import numpy as np
from matplotlib.colors import to_rgb
from scipy.special import gammaln, logsumexp
from skimage.util import montage

from lmvlib.study.claims import claim
from lmvlib.study.page import COLORS, show, subplots
from lmvlib.study.plots import draw_graph

rows = [
    ["unknown\nimage", "patches", "codeword\ncounts", "best\ncategory"],
    ["", "", "codebook\n(k-means)", "a model of\neach category"],
    [
        "training\nimages",
        "patches",
        "codeword\ncounts",
        "fit the\nmodel",
    ],
]
fig, ax = subplots(figsize=(7, 2.7))
boxes = []
for (row, left), text in np.ndenumerate(rows):
    face = ["#fbe8bf", "0.92", "#cfe6f5"][row]
    style = {"boxstyle": "round,pad=0.45", "fc": face, "ec": "0.4"}
    box = ax.text(left, row, text, ha="center", va="center", bbox=style)
    boxes.append(box)
for route in [0, 1, 2, 3], [8, 9, 10, 11, 7, 3], [9, 6, 10], [6, 2]:
    for tail, head in itertools.pairwise(boxes[k] for k in route):
        arrow = {"arrowstyle": "-|>", "color": "black"}
        arrow["patchA"] = tail.get_bbox_patch()
        arrow["patchB"] = head.get_bbox_patch()
        start, end = tail.get_position(), head.get_position()
        ax.annotate("", xy=end, xytext=start, arrowprops=arrow)
ax.text(-0.3, 2.42, "Learning", weight="bold")
ax.text(-0.3, 0.42, "Recognition", weight="bold")
ax.set(xlim=(-0.4, 3.45), ylim=(-0.35, 2.6))
ax.set_axis_off()
show(
    fig,
    """**Figure 2 of Fei-Fei and Perona, redrawn from their text.**
    Learning and recognition share one codebook. The only labels are the
    training images' categories, which are used in fitting the model.""",
    alt="""Flow chart. Training images become patches, a codebook,
    counts and a model of each category. An unknown image becomes
    patches, counts and the best category.""",
)

# %% [markdown]
# (def-theme)=
# A **theme** is Fei-Fei and Perona's name for a {ref}`topic <def-topic>`: a probability
# distribution over the codewords. We hope that one theme will come to stand for something like
# water and another for foliage. Nobody labels the themes, however. They are learnt from which
# codewords tend to occur in the same images.
#
# We adopt the paper's symbols, so that you can read it beside this chapter. Take care with $N$,
# $T$, $\theta$ and $\beta$, which had other meanings in {ref}`the chapter on LDA <ch-lda>`.
#
# **Table.** The symbols of the theme models, and their counterparts in LDA.
#
# | meaning | here | in the chapter on LDA |
# |---|---|---|
# | categories | $c = 1, \dots, C$ | none |
# | the number of images | $I$ (in the figure below) | $M$ |
# | patches | $n = 1, \dots, N$, in one image | $i = 1, \dots, N$, in all the images |
# | themes, or topics | $k = 1, \dots, K$ | $t = 1, \dots, T$ |
# | codewords | $t = 1, \dots, T$ | $w = 1, \dots, W$ |
# | a patch's codeword and theme | $x_n$, $z_n$ | $w_i$, $z_i$ |
# | an image's theme proportions | $\pi$ | $\theta_m$ |
# | their Dirichlet parameters | $\theta_c$, row $c$ of a $C \times K$ matrix | $\alpha$ |
# | a theme's codeword probabilities | $\beta_k$, row $k$ of a $K \times T$ matrix | $\phi_t$ |
#
# The paper writes a choice as a *one-hot* vector, so that $z_n^k$ is 1 if patch $n$ has theme $k$
# and 0 otherwise. Where it is simpler, we use $z_n$ and $x_n$ as ordinary indices, as in
# $\beta_{z_n x_n}$. Without a subscript, $x$ and $z$ stand for all $N$ patches of one image.
#
# (theme-models-figure-3)=
# ## Three models of an image

# %% tags=["hide-input"]
chain = {"c": (0, 3), r"\pi": (0, 2), "z": (0, 1), "x": (0, 0)}
nodes = chain | {r"\eta": (-1.3, 3), r"\theta": (-1.3, 2)}
nodes[r"\beta"] = (-1.3, 0)
edges = list(itertools.pairwise(chain))
edges += [(r"\eta", "c"), (r"\theta", r"\pi"), (r"\beta", "x")]
plates = {"$I$": (-0.7, -0.85, 0.95, 3.45)}
plates["$N$"] = (-0.5, -0.5, 0.6, 1.45)
around_beta = {"$C$": (-1.75, -0.55, -0.85, 0.42)}
themed = plates | {"$C$ ": (-1.75, 1.45, -0.85, 2.42)}

fig, axes = subplots(1, 3, figsize=(7, 3.3))
draw_graph(axes[0], nodes, edges, ["x"], themed)
draw_graph(axes[1], nodes, edges, ["x"], themed | around_beta)
arc = {"arrowstyle": "-|>", "color": COLORS[3], "lw": 1.5}
arc["connectionstyle"] = "arc3,rad=-0.36"
axes[1].annotate("", (0.2, 0.2), (0.2, 2.8), arrowprops=arc)
kept = {name: nodes[name] for name in ("c", "x", r"\eta", r"\beta")}
edges = [("c", "x"), (r"\eta", "c"), (r"\beta", "x")]
plates["$N$"] = (-0.5, -0.5, 0.6, 0.5)
draw_graph(axes[2], kept, edges, ["x"], plates | around_beta)
titles = "(a) Theme Model 1", "(b) Theme Model 2", "(c) texton model"
for ax, title in zip(axes, titles):
    ax.set_title(title)
show(
    fig,
    r"""**Figure 3 of Fei-Fei and Perona, redrawn from their text.** A
    plate repeats its contents, and the shaded codewords $x$ are observed
    (as is $c$, in training). Model 2 adds one arrow, by which the
    category selects its own copy of $\beta$. The texton model keeps that
    arrow and drops the themes.""",
    alt="""Three graphical models. In the first, c points to pi, pi to
    z and z to x. The second adds an arrow from c to x. In the third,
    c points straight to x.""",
)

# %% [markdown]
# ### Theme Model 1
#
# Like LDA, the model is a story of how an image's codewords might have been generated.
#
# 1. Draw a category $c$, with probabilities $\eta = (\eta_1, \dots, \eta_C)$.
# 2. Draw the image's theme proportions $\pi$ from that category's Dirichlet distribution.
# 3. For each of the $N$ patches, draw a theme $z_n$ with probabilities $\pi$, and then a codeword
#    $x_n$ with that theme's probabilities $\beta_{z_n}$.
#
# The {ref}`Dirichlet <def-dirichlet>` density of step 2 is equation 1 of the paper. As before, we
# write $B$ for its normalising constant:
#
# $$
# \begin{aligned}
# \operatorname{Dir}(\pi \mid \theta_c)
#   &= \frac{1}{B(\theta_c)} \prod_{k=1}^K \pi_k^{\theta_{ck} - 1}, \\
# B(\theta_c) &= \frac{\prod_k \Gamma(\theta_{ck})}{\Gamma(\sum_k \theta_{ck})}.
# \end{aligned}
# $$ (theme-models-dirichlet)
#
# The parameters $\theta_c$ are easier to interpret if we split them in two. Their sum
# $s_c = \sum_k \theta_{ck}$ is the {ref}`concentration <def-concentration>`, and
# $\bar\pi_c = \theta_c / s_c$ is the mean of $\pi$. The mean says what a typical image of the
# category contains, and the concentration says how closely individual images keep to it.
#
# Each draw depends only on its *parents*, the variables whose arrows point to it in the figure. The
# joint probability of all the draws is therefore a product with one factor for each draw, which is
# equation 2 of the paper:
#
# $$
# \begin{aligned}
# & p(x, z, \pi, c \mid \theta, \eta, \beta) \\
# &\quad = p(c \mid \eta)\, p(\pi \mid c, \theta) \\
# &\qquad \times \prod_{n=1}^N p(z_n \mid \pi)\, p(x_n \mid z_n, \beta).
# \end{aligned}
# $$ (theme-models-joint)
#
# The four kinds of factor are the paper's equations 3 to 6. In them, $\operatorname{Mult}$ denotes
# a single draw from a list of probabilities, and $\delta(a, b)$ is 1 if $a = b$ and 0 otherwise:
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
# The products over $j$ and $k$ merely select one of their factors, because all the others are
# raised to the power zero. They are worth writing out because their logarithms are linear in
# $z_n^k$, which will make expectations easy to take in the next chapter.
#
# Notice that neither $\theta$ nor $\beta$ has a prior. The paper speaks of $\theta$ as "sampled"
# once per category, but it treats both $\theta$ and $\beta$ as parameters and estimates them by
# maximum likelihood. This differs from our treatment of LDA, where the topics had a prior and were
# integrated out.
#
# ### Theme Model 2 and the texton model
#
# In Model 1 all the categories share the same themes, so that rock looks the same on a coast as in
# a forest. In **Theme Model 2** each category has $K$ themes of its own, which form a matrix
# $\beta^c$. Only the last factor of the joint probability changes:
#
# $$ p(x_n \mid z_n, c, \beta) = \beta^c_{z_n x_n}. $$ (theme-models-two)
#
# (def-texton)=
# A **texton** is the name for a codeword in the study of textures, and the **texton model** is the
# classifier that was traditional there. It has no themes. Every patch of every image in category
# $c$ is drawn independently from one distribution $\beta^c$ over the codewords:
#
# $$ p(x \mid c, \beta) = \prod_{n=1}^N \beta^c_{x_n}. $$ (theme-models-texton)
#
# You may know this model as multinomial naive Bayes. To fit it, we count the codewords in each
# category's training images, add a small constant so that no probability is zero, and normalise.
#
# ### Sampling from the models
#
# A good way to understand a generative model is to draw from it. This function follows steps 2 and
# 3, given one category's Dirichlet parameters and themes.


# %%
def draw_image(theta_c, beta_c, N, rng):
    """The themes z and codewords x of one image's N patches."""
    K, T = beta_c.shape
    pi = rng.dirichlet(theta_c)  # equation 4 of the paper
    z = rng.choice(K, size=N, p=pi)  # equation 5
    x = [rng.choice(T, p=beta_c[k]) for k in z]  # equation 6
    return z, np.array(x)


# %% [markdown]
# We try it in an invented world with two categories, three themes and twelve striped codewords.
# *Water* favours the four horizontal codewords, *trees* the four vertical ones and *rock* the four
# slanted ones. For Model 2, coasts also prefer broad stripes within every theme, and forests fine
# ones. The texton model receives the average codeword frequencies of Model 1.


# %%
def normalise(weights):
    return weights / weights.sum(axis=-1, keepdims=True)


categories = ["coast", "forest"]  # the themes: water, trees, rock
theta = np.array([[1.8, 0.3, 0.9], [0.3, 2.1, 0.6]])
# Each theme puts nearly all its weight on its own four codewords.
beta = normalise(np.repeat(np.eye(3), 4, axis=1) + 0.02)
# Of each four, two are broad and two fine. In Model 2, coasts (row 0)
# give nine times the weight to the broad, and forests to the fine.
taste = np.array([[9, 9, 1, 1] * 3, [1, 1, 9, 9] * 3])

models = {  # for each category, (theta_c, beta_c)
    "Model 1": [(theta[c], beta) for c in (0, 1)],
    "Model 2": [(theta[c], normalise(beta * taste[c])) for c in (0, 1)],
    # A single theme, which is the category's mean mixture of the three.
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
layout = {"grid_shape": (6, 6), "padding_width": 2, "channel_axis": -1}
rng = np.random.default_rng(0)
fig, axes = subplots(3, 6, figsize=(7, 3.7))
for row, (name, model) in zip(axes, models.items()):
    for ax, c in zip(row, [0, 0, 0, 1, 1, 1]):
        theta_c, beta_c = model[c]
        z, x = draw_image(theta_c, beta_c, 36, rng)
        grey = np.array(codebook)[x][..., None]
        colours = tints[z][:, None, None] * (name != "texton")
        tiles = (grey + (1 - grey) * colours)[np.lexsort((x // 4, z))]
        ax.imshow(montage(tiles, [1] * 3, **layout))
        ax.set(xticks=[], yticks=[], frame_on=False)
        ax.set_title(categories[c] if name == "Model 1" else "")
    row[0].set_ylabel(name)
show(
    fig,
    """**Six images of 36 patches from each model.** Colour shows the
    hidden theme: blue for water, green for trees and orange for rock. The
    models say nothing about position, so we have sorted the patches.
    Under the theme models the proportions vary widely within a category,
    whereas the texton model's images are all much alike.""",
    alt="""Eighteen mosaics of striped patches, in a row for each of
    the three models, with coasts on the left and forests on the
    right.""",
)

# %% [markdown]
# (theme-models-deciding)=
# ## Classifying an image
#
# Suppose for now that the parameters are known. To classify an image we apply Bayes' rule. Fei-Fei
# and Perona take all categories to be equally probable beforehand, $\eta_c = 1/C$, so the prior is
# a constant and can be dropped. This is their equation 7:
#
# $$
# \begin{aligned}
# & p(c \mid x, \theta, \beta, \eta) \\
# &\quad \propto p(x \mid c, \theta, \beta)\, p(c \mid \eta) \\
# &\quad \propto p(x \mid c, \theta, \beta).
# \end{aligned}
# $$ (theme-models-decision)
#
# We therefore choose the category with the largest $p(x \mid c, \theta, \beta)$. This is a
# {ref}`marginal likelihood <def-marginal-likelihood>`, because we observe neither the themes $z$
# nor the proportions $\pi$. To obtain it, divide the joint probability {eq}`theme-models-joint` by
# $p(c \mid \eta)$, sum over $z$ and integrate over $\pi$. Each $z_n$ occurs in only one factor of
# the product over patches, so its sum can move inside the product, just as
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
# In words, we ask how well every possible mixture $\pi$ explains the patches, and average the
# answers with the category's Dirichlet as the weight. Reordering the patches leaves the product
# unchanged, so the patches are {ref}`exchangeable <def-exchangeability>`, and an image's codeword
# counts are all that we need to keep.
#
# ### Why the likelihood is intractable
#
# The integral has $K - 1$ dimensions and no closed form. We might hope to do better by integrating
# first and summing afterwards. Fix the themes $z$, and let $m_k$ be the number of patches with
# theme $k$, so that $m$ is here a vector of counts and not the index of an image. The part of the
# integrand that depends on $\pi$ is then $\prod_k \pi_k^{\theta_{ck} + m_k - 1}$. This is a
# Dirichlet density without its normalising constant, so it integrates to that constant,
# $B(\theta_c + m)$, and we are left with
#
# $$
# \begin{aligned}
# & p(x \mid c, \theta, \beta) \\
# &\quad = \sum_z \frac{B(\theta_c + m)}{B(\theta_c)} \prod_{n=1}^N \beta_{z_n x_n}.
# \end{aligned}
# $$ (theme-models-sum)
#
# Unfortunately $B(\theta_c + m)$ depends on all the $z_n$ together, so the sum can no longer move
# inside the product. It has $K^N$ terms, where the paper's model has $K = 40$ themes and a real
# image has hundreds of patches. The next chapter finds an approximation. In our invented world,
# though, we can afford the exact sum for an image of seven patches, four of them horizontal.


# %%
def log_B(a):
    return gammaln(a).sum(axis=-1) - gammaln(a.sum(axis=-1))


def exact_log_likelihood(x, theta_c, beta_c):
    """log p(x | c), summed over all K**N assignments z."""
    K, N = len(theta_c), len(x)
    z = np.array(list(itertools.product(range(K), repeat=N)))
    m = np.eye(K)[z].sum(axis=1)  # patches per theme, for each z
    log_p_z = log_B(theta_c + m) - log_B(theta_c)
    # Row j of beta_c[z, x] holds beta_c[z[j, n], x[n]] for all n.
    log_p_x_given_z = np.log(beta_c[z, x]).sum(axis=1)
    return logsumexp(log_p_z + log_p_x_given_z)


x = np.array([0, 1, 1, 3, 5, 8, 10])
for c, name in enumerate(categories):
    log_p = exact_log_likelihood(x, theta[c], beta)
    print(f"log p(x | {name}) = {log_p:.2f}")

# %% [markdown]
# (theme-models-related)=
# ## How the models are related
#
# With a single category, steps 2 and 3 of Model 1 are exactly the generative process of LDA, with
# $\theta_1$ in the place of $\alpha$. In Model 2 the categories have no parameter in common, so it
# amounts to $C$ separate LDA models. If each of those has only one theme, then $\pi = 1$ with
# certainty and Model 2 becomes the texton model. The library's `ThemeModel` therefore covers all
# three models, through its arguments `share_themes` and `n_themes`.
#
# Model 1 also becomes a texton model, but only in a limit. To see this we need the covariance of
# the Dirichlet distribution, which is a standard result {cite:p}`bishop2006`:
#
# $$
# \operatorname{Cov}(\pi_j, \pi_k)
# = \frac{\bar\pi_{cj} \, \delta(j, k) - \bar\pi_{cj} \bar\pi_{ck}}{s_c + 1}.
# $$ (theme-models-covariance)
#
# If the concentration $s_c$ grows while the mean stays fixed, all the variances go to zero. Every
# image then has the same proportions $\bar\pi_c$, and the integral in
# {eq}`theme-models-likelihood` is replaced by the value at that one point:
#
# $$
# p(x \mid c, \theta, \beta) \to \prod_{n=1}^N \sum_{k=1}^K \bar\pi_{ck} \beta_{k x_n}.
# $$ (theme-models-limit)
#
# This is a texton model whose distribution over codewords, $\beta^c = \bar\pi_c \beta$, is a
# mixture of the $K$ themes. With $K \ge C$ we can obtain any texton model in this way, by giving
# each category a theme of its own. Any behaviour that a texton model cannot imitate must therefore
# come from a *finite* concentration, which has two effects.
#
# **Images may differ from their category's average.** Let $R$ count an image's patches in some set
# of codewords, say the horizontal ones, and let $b_k$ be the probability of that set under theme
# $k$. Given $\pi$, the count is binomial with probability $r = \sum_k \pi_k b_k$, whose mean we
# call $\bar r$. The variance of the count is the mean of its variance given $\pi$, plus the
# variance of its mean given $\pi$ (the *law of total variance*), so
# $\operatorname{Var} R = \mathrm{E}[N r (1 - r)] + \operatorname{Var}(N r)$. Substituting
# $\mathrm{E}[r^2] = \bar r^2 + \operatorname{Var} r$ gives the first line below. The second line is
# {eq}`theme-models-covariance`, multiplied by $b_j b_k$ and summed over $j$ and $k$:
#
# $$
# \begin{aligned}
# \operatorname{Var} R &= N \bar r (1 - \bar r) + N (N - 1) \operatorname{Var} r, \\
# \operatorname{Var} r &= \frac{\sum_k \bar\pi_{ck} b_k^2 - \bar r^2}{s_c + 1}.
# \end{aligned}
# $$ (theme-models-variance)
#
# The texton model has only the binomial term, which grows as $N$. The themes add a term that grows
# as $N^2 / (s_c + 1)$, and which matters unless the concentration is much larger than $N$.
#
# **An image can give only limited evidence for its category.** The texton model treats every patch
# as fresh evidence, so its log likelihood ratio between two categories grows in proportion to $N$.
# In Model 1 the category affects the patches only through $\pi$. Many patches may reveal $\pi$
# exactly, but $\pi$ is still just one draw from the category's Dirichlet. As $N$ grows, the product
# in {eq}`theme-models-likelihood` becomes a narrow spike at the image's true $\pi$, provided that
# no other mixture gives the same codeword frequencies. The spike is the same for every category,
# so it cancels when we compare two categories $c$ and $c'$:
#
# $$
# \frac{p(x \mid c, \theta, \beta)}{p(x \mid c', \theta, \beta)} \to
# \frac{\operatorname{Dir}(\pi \mid \theta_c)}{\operatorname{Dir}(\pi \mid \theta_{c'})}.
# $$ (theme-models-ceiling)
#
# Such a limit on the evidence is sensible, because an unusual coast should not be called a forest
# with certainty. It also has a price. At a low concentration every category can explain almost any
# proportions, so the evidence is weak. Moreover, at any concentration, Model 1 cannot use a
# difference between categories that the $K$ proportions do not express. A better description of
# scenes need not be a better classifier, and {ref}`a later chapter <ch-what-matters>` measures
# whether it is.
#
# ## Summary
#
# - In Theme Model 1, a category is a Dirichlet distribution over mixtures of shared themes. Model 2
#   gives each category its own themes, and the texton model has none.
# - An image goes to the category with the highest marginal likelihood, which is intractable.
# - A low concentration lets the images of a category vary, and limits the evidence that one image
#   can give. At an infinite concentration, Model 1 becomes a texton model.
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
# How many free parameters does each model have at the paper's size, $C = 13$, $K = 40$ and
# $T = 174$? How many of them belong to a single category?
# ```
#
# ```{solution} theme-models-count
# :class: dropdown
# A distribution over the codewords has $T - 1 = 173$ free parameters, and a Dirichlet has $K = 40$.
# The texton model has 173 per category, or 2,249 in all. Model 2 has $40 + 40 \times 173 = 6{,}960$
# per category, or 90,480 in all. Model 1 has 6,920 shared parameters and only 40 per category, or
# 7,440 in all. A new category thus costs Model 1 fewer parameters than it costs the texton model.
# ```
#
# ```{exercise} Where the texton model must fail (medium)
# :label: theme-models-fail
# Invent two categories that Model 1 can tell apart and the texton model cannot. Draw images of
# seven patches from both, and classify them with `exact_log_likelihood`.
# ```
#
# ```{solution-start} theme-models-fail
# :class: dropdown
# ```
# Give the categories the same mean and different concentrations. Every image of the first is then
# an even blend, while most images of the second are dominated by one theme. Their average
# histograms are equal, so the texton model can only guess, and is right half of the time.

# %%
rng = np.random.default_rng(0)
pair = np.array([[30, 30, 30], [0.1, 0.1, 0.1]])
correct = []
for c in [0, 1] * 100:
    _, x = draw_image(pair[c], beta, 7, rng)
    log_p = [exact_log_likelihood(x, theta_c, beta) for theta_c in pair]
    correct.append(np.argmax(log_p) == c)
print(f"Model 1 is right for {np.mean(correct):.0%} of the images.")
claim("Model 1 tells the two apart", np.mean(correct) > 0.7)

# %% [markdown]
# ```{solution-end}
# ```
