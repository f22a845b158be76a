# %% [markdown]
# (ch-generative)=
# # The generative process
#
# ```{admonition} What you will learn
# - Why a vocabulary made by k-means can lose the information that separates the classes.
# - How Larlus and Jurie extend LDA so that the visual words become part of the model.
# - How to write down the probability of an image, and what class labels do to it.
# ```
#
# So far we have built the vocabulary first, with {ref}`k-means <def-k-means>`, and modelled the
# counts of its words afterwards. But k-means does not know what an image shows. If it puts a piece
# of an owl and a piece of a duck into the same word, no later stage can tell them apart. The figure
# shows the problem with artificial descriptors, which have only two coordinates so that we can
# plot them.

# %% tags=["hide-input"]
import itertools

import numpy as np
from scipy import stats
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import confusion_matrix

from lmvlib import KMeansVocabulary, LatentMixtureVocabulary
from lmvlib.datasets import make_bags
from lmvlib.study.claims import claim
from lmvlib.study.page import COLORS, live, show, spread, subplots
from lmvlib.study.plots import draw_gaussian, draw_graph
from lmvlib.study.settings import VOCABULARY
from lmvlib.study.steps import hellinger_svm

rising = [[4, 1.4], [1.4, 0.55]]
falling = [[4, -1.4], [-1.4, 0.55]]
covariances = np.array([rising, falling, 0.4 * np.eye(2)])
means = np.array([[0, 0], [0, 0], [0, 4.0]])
phi = np.array([[0.5, 0, 0.5], [0, 0.5, 0.5]])
T, W = phi.shape


def draw_descriptors(ax, bags, colors, title):
    X = np.vstack(bags)
    ax.scatter(X[:, 0], X[:, 1], c=colors, s=4, lw=0)
    ax.set(xlim=(-6, 6), ylim=(-3, 6.5), aspect="equal")
    ax.set(title=title, xlabel="first coordinate")


pair = make_bags(np.eye(T), phi, means, covariances, 500, seed=0).bags
clusters = KMeansVocabulary(W, random_state=0).fit(pair).assign(pair)
fig, axes = subplots(1, 3, figsize=(7, 2.3), sharey=True)
draw_descriptors(axes[0], pair[:1], "0.3", "an image of class A")
draw_descriptors(axes[1], pair[1:], "0.3", "an image of class B")
colors = np.take(COLORS, np.concatenate(clusters))
draw_descriptors(axes[2], pair, colors, "k-means on both")
axes[0].set_ylabel("second coordinate")
show(
    fig,
    """**k-means ignores the difference between two classes.** Each dot
    is a descriptor. The long cloud rises in class A and falls in class
    B, but k-means cuts the two clouds into a left and a right word.""",
    alt="""Three scatter plots: a rising cloud, a falling cloud, and the
    cross that they form, coloured as a left and a right half.""",
)

# %% [markdown]
# The remedy of {cite:t}`larlus2009` is to make each word a Gaussian distribution over descriptors,
# and to learn these Gaussians inside the topic model, so that the words suit the topics. This
# chapter builds their model, which is in sections 1.2 and 2.1 of their paper. We leave the symbols
# of the theme models behind, and return to those of {ref}`ch-lda`.
#
# (generative-layers)=
# ## A model with three layers
#
# We represent image $m$ by the set $X_m$ of its $n_m$ {ref}`descriptors <def-descriptor>`. Each
# descriptor $x_i$ is a vector of $D$ numbers, and for SIFT $D = 128$. The model has three layers:
#
# - an image is a distribution $\theta_m$ over $T$ topics;
# - a topic is a distribution $\phi_t$ over $W$ words;
# - a word is a Gaussian over descriptors, with mean $\mu_w$ and covariance matrix $\Sigma_w$.
#
# (def-latent-mixture-vocabulary)=
# The first two layers are {ref}`LDA <def-lda>`. The third changes what we observe. In LDA the word
# of each patch was given, whereas now we see only the descriptor, and the word is a latent
# variable, just like the topic. For this reason Larlus and Jurie call the model a **latent mixture
# vocabulary**, which their tables call LDA-VOC (VOC stands for vocabulary). They present it as a
# simplified form of Gaussian-multinomial LDA, a model of images and their captions
# {cite:p}`blei2003annotated`.

# %% tags=["hide-input"]
fig, ax = subplots(figsize=(7, 2.6))
chain = [r"\alpha", r"\theta_m", "z_i", "w_i", "x_i"]
nodes = {name: (1.2 * k, 0) for k, name in enumerate(chain)}
nodes |= {r"\beta": (2.4, 1.4), r"\phi_t": (3.6, 1.4)}
nodes |= {r"\mu_w": (4.9, 1.4), r"\Sigma_w": (5.6, 1.4)}
edges = list(itertools.pairwise(chain))
edges += [(r"\beta", r"\phi_t"), (r"\phi_t", "w_i")]
edges += [(r"\mu_w", "x_i"), (r"\Sigma_w", "x_i")]
plates = {
    "$M$ images": (0.7, -0.95, 6.2, 0.6),
    "$n_m$ patches": (1.9, -0.62, 6.0, 0.42),
    "$T$ topics": (3.1, 0.8, 4.4, 1.8),
    "$W$ words": (4.5, 0.8, 6.2, 1.8),
}
draw_graph(ax, nodes, edges, observed=["x_i"], plates=plates)
show(
    fig,
    r"""**The graphical model: Figure 1 of Larlus and Jurie,** redrawn from
    their text. It is the graph of LDA with the descriptors $x_i$ and a
    plate of Gaussians added. Only the shaded node is observed.""",
    alt="""Arrows run from alpha to theta, z, w and the shaded x. Beta
    points to phi, which points to w. Mu and Sigma point to x.""",
)

# %% [markdown]
# ```{prf:algorithm} The generative process
# :label: generative-process
#
# 1. For each topic $t$, draw $\phi_t \sim \operatorname{Dir}(\beta)$.
# 2. For each image $m$, draw $\theta_m \sim \operatorname{Dir}(\alpha)$. Then, for each of its
#    patches $i$, draw a topic $z_i$ from $\theta_m$, a word $w_i$ from $\phi_{z_i}$, and finally a
#    descriptor $x_i \sim \mathcal N(\mu_{w_i}, \Sigma_{w_i})$.
# ```
#
# Notice that a descriptor depends only on its word, and a word only on its topic. All images
# therefore share the same topics, and all topics share the same Gaussians. In this chapter we
# treat the Gaussians as given parameters; {ref}`the next chapter <ch-gibbs>` gives them a prior.
#
# The opening figure was drawn by this process. It has three words, a rising cloud, a falling cloud
# and a round cloud, whose parameters are in the arrays `means` and `covariances`. The topic of
# class A uses the rising and the round word equally often, so its row of `phi` is $(0.5, 0, 0.5)$,
# and the topic of class B has $(0, 0.5, 0.5)$. The round word is common to both classes, as the sky
# might be common to two kinds of bird. The following function is step 2 of the algorithm. The
# library's `make_bags` does the same for many images, whose proportions $\theta_m$ we supply.


# %%
def draw_image(n_patches, alpha, rng):
    theta = rng.dirichlet([alpha] * T)
    bag = []
    for _ in range(n_patches):
        z = rng.choice(T, p=theta)
        w = rng.choice(W, p=phi[z])
        bag.append(rng.multivariate_normal(means[w], covariances[w]))
    return np.array(bag)


print(draw_image(3, alpha=0.5, rng=np.random.default_rng(0)).round(1))

# %% [markdown]
# ## The probability of an image
#
# To learn the model, we need the probability that it gives to what we observe. We build this up
# from a single patch, holding $\phi$ and the Gaussians fixed. Write $\mathcal N_w(x)$ for the
# density of word $w$, that is, for $\mathcal N(x \mid \mu_w, \Sigma_w)$. By the product rule, the
# probability that patch $i$ has topic $t$, word $w$ and descriptor $x_i$ is the product of the
# probabilities of the three draws:
#
# $$
# p(t, w, x_i \mid \theta_m) = \theta_{mt}\, \phi_{tw}\, \mathcal N_w(x_i).
# $$ (generative-patch)
#
# We observe neither the topic nor the word, so we use the sum rule to remove both:
#
# $$
# p(x_i \mid \theta_m) = \sum_w
# \Big( \sum_t \theta_{mt}\, \phi_{tw} \Big) \mathcal N_w(x_i).
# $$ (generative-mixture)
#
# (def-gaussian-mixture)=
# A sum of Gaussian densities whose weights are non-negative and add up to one is called a
# **Gaussian mixture**, and the Gaussians are its *components*. Every image is thus a mixture of
# the same $W$ components. What distinguishes one image from another is its weights, which are the
# sums in parentheses.
#
# Given $\theta_m$, the patches of an image are drawn independently, so their densities multiply.
# We do not observe $\theta_m$ either, so we average this product over the Dirichlet prior
# $p(\theta \mid \alpha)$. The result is equation 1 of Larlus and Jurie:
#
# $$
# \begin{aligned}
# &p(X_m) = \int p(\theta \mid \alpha) \\
# &\quad \times \prod_{i \in m} \sum_w \sum_t
# \mathcal N_w(x_i)\, \phi_{tw}\, \theta_t \; d\theta .
# \end{aligned}
# $$ (generative-image)
#
# Here $i \in m$ runs over the patches of image $m$. Larlus and Jurie print $p(\theta \mid \alpha)$
# at the far right, after the sums, but it belongs outside the product, because $\theta$ is drawn
# once for the whole image. {ref}`ref-notation` translates their symbols into ours.
#
# With only two topics, we can evaluate the integral numerically. We write $\theta = (s, 1 - s)$, so
# that $s$ has a beta distribution, and average the product over 2,000 evenly spaced quantiles of
# that distribution, which stand in for random draws of $s$. Let us compare two tiny images. One has
# two patches on the rising word, both at $(2, 0.7)$. The other has one patch at that point and one
# at $(2, -0.7)$, on the falling word.


# %%
def image_probability(bag, alpha):
    density = [  # (words, patches)
        stats.multivariate_normal(mean, covariance).pdf(bag)
        for mean, covariance in zip(means, covariances)
    ]
    s = stats.beta(alpha, alpha).ppf((np.arange(2000) + 0.5) / 2000)
    theta = np.column_stack([s, 1 - s])
    p_patches = theta @ phi @ density  # (values of theta, patches)
    return p_patches.prod(axis=1).mean()


alike = image_probability([[2, 0.7], [2, 0.7]], alpha=0.5)
unlike = image_probability([[2, 0.7], [2, -0.7]], alpha=0.5)
print(f"The first image is {alike / unlike:.1f} times as probable.")

# %% [markdown]
# Taken one at a time, all four patches are equally probable. The two images differ because the
# shared $\theta$ ties the patches of an image together: having seen one patch from the rising word,
# we expect more of them. This is the information that k-means discards when it pools the patches of
# all images. It is also what makes learning hard. The integral does not split into one factor per
# patch, and multiplying out the sums would give $(WT)^{n_m}$ terms. Larlus and Jurie therefore do
# not maximise {eq}`generative-image` directly, but sample the latent words and topics.
#
# (generative-labels)=
# ## What class labels do
#
# The model can be fitted without any labels. However, Larlus and Jurie report in their section 2.2
# that in cluttered images the topics then fail to correspond to the classes. They therefore treat
# the topics of labelled images as known. With one topic per class, every patch in an image of
# class $c$ is given the topic $z_i = c$.
#
# It is instructive to see what remains of the model when every training image has a label. For an
# image of class $c$, the sum over topics in {eq}`generative-image` keeps only the term $t = c$.
# Each patch then contributes one factor $\theta_c$, the proportion of topic $c$, and everything
# else can be moved outside the integral:
#
# $$
# \begin{aligned}
# &p(X_m, \text{all } z_i = c) \\
# &\quad = \int p(\theta \mid \alpha)\, \theta_c^{\,n_m}\, d\theta \\
# &\qquad \times \prod_{i \in m} \sum_w \phi_{cw}\, \mathcal N_w(x_i).
# \end{aligned}
# $$ (generative-labelled)
#
# The last line says that each class is a Gaussian mixture with its own weights $\phi_c$, over
# components that all classes share. The integral involves neither $\phi$ nor the Gaussians, so it
# is a constant that cancels when we find their posterior by Bayes' rule. In a fully labelled fit,
# therefore, the hyperparameter $\alpha$ has no effect on the vocabulary.
#
# The value of $\alpha$ matters again when some images are unlabelled, or when there are more topics
# than classes. Larlus and Jurie do not say what a label means in the second case. We give each
# class several topics, and let a labelled image mix freely among the topics of its own class.
#
# ## Learnt words against k-means words
#
# We can now return to the crossing clouds, an example that we built to favour the model. We draw
# 40 training images and 400 test images of 60 patches each, and ask both k-means and the model for
# three words. The model is fitted to the labelled training images by the sampler of the next
# chapter. That chapter also explains the settings, whose usual values are in the dictionary
# `VOCABULARY`. To judge a vocabulary, we count its words in each image, and
# {ref}`train an SVM on the counts <ch-bof>`. When the model counts the words of an image, it uses
# no label: each patch goes to the word with the largest $p(w)\, \mathcal N_w(x_i)$, where $p(w)$ is
# that word's share of the training patches.

# %%
y, y_test = np.arange(40) % 2, np.arange(400) % 2
theta, theta_test = np.eye(T)[y], np.eye(T)[y_test]  # one topic each
train = make_bags(theta, phi, means, covariances, 60, seed=0)
test = make_bags(theta_test, phi, means, covariances, 60, seed=1)


def accuracy_with(vocabulary):
    svm = hellinger_svm().fit(vocabulary.transform(train.bags), y)
    return svm.score(vocabulary.transform(test.bags), y_test)


kmeans = KMeansVocabulary(W, random_state=0).fit(train.bags)
settings = VOCABULARY | {"prior_strength": 2, "n_sweeps": 300}
model = LatentMixtureVocabulary(W, random_state=0, **settings)
model.fit(train.bags, y)
claim("k-means words score under 60%", accuracy_with(kmeans) < 0.6)
claim("the model's words score over 98%", accuracy_with(model) > 0.98)

# %% tags=["hide-input"]
fig, axes = subplots(2, 2, figsize=(7, 3.3), height_ratios=(3, 2))
panels = {"k-means words": kmeans, "learnt words": model}
for (top, bottom), (title, vocabulary) in zip(axes.T, panels.items()):
    w = np.concatenate(vocabulary.assign(train.bags))
    # Give each word the colour of the true word that it most resembles.
    agreement = confusion_matrix(w, train.words.ravel())
    w = linear_sum_assignment(agreement, maximize=True)[1][w]
    draw_descriptors(top, train.bags, np.take(COLORS, w), title)
    top.set_ylabel("second coordinate")
    for c in range(T):
        own = w[train.topics.ravel() == c]
        shares = np.bincount(own, minlength=W) / len(own)
        places = c + 0.25 * np.arange(-1, 2)
        bottom.bar(places, shares, width=0.23, color=COLORS[:W])
    bottom.set_xticks([0, 1], ["class A", "class B"])
    bottom.set(ylim=(0, 0.6), ylabel="share of\npatches")
for mean, covariance in zip(model.means_, model.covariances_):
    draw_gaussian(axes[0, 1], mean, covariance, color="0.2", lw=1)
show(
    fig,
    """**The model separates what k-means merges.** Above are the training
    descriptors, coloured by word, with the learnt Gaussians outlined at
    two standard deviations. Below is how often each class uses each
    word. Only the learnt words give the classes different counts.""",
    alt="""Scatter plots and bar charts for k-means and for the model.
    Only k-means gives both classes the same bars.""",
    explorable="words",
)

one_topic = LatentMixtureVocabulary(W, random_state=0, **settings)
one_topic.set_params(n_topics=1).fit(train.bags)
claim("one topic scores over 98%", accuracy_with(one_topic) > 0.98)
twelve = [
    accuracy_with(
        KMeansVocabulary(12, random_state=seed).fit(train.bags)
    )
    for seed in range(5)
]
claim("twelve k-means words usually suffice", np.median(twelve) > 0.98)

# %% [markdown]
# With the k-means words, the SVM classifies fewer than 60% of the test images correctly, where
# guessing would give 50%. With the learnt words it classifies more than 98% correctly. Given twelve
# centres instead of three, k-means usually does as well as the model. Adding centres is less of a
# remedy for real descriptors, where a thousand or so words must cover 128 dimensions.
#
# The model differs from k-means in two ways: its words have covariances, and its topics, guided by
# the labels, influence which word each patch receives. Which of the two separated the cross? If we
# fit the model with a single topic and no labels, it becomes an ordinary Gaussian mixture. With the
# one seed that we run here, that mixture also scores more than 98%, so the covariances were enough
# in this run, although they need not be with another seed. A mixture can succeed without labels
# because the cross is still visible when the descriptors of all the images are pooled.
#
# Labels can help when the pooled descriptors hide the words. Suppose that each class has one wide,
# horizontal word, and that the two words overlap heavily, with their means at the heights $-0.5$
# and $+0.5$. A mixture of the two looks very like a single Gaussian. We fit two words with and
# without the labels, and measure the error in the vector from one mean to the other, whose true
# value is $(0, 1)$.

# %%
close, wide = [[0, -0.5], [0, 0.5]], [np.diag([4, 1])] * 2
bags = make_bags(theta, np.eye(2), close, wide, 60, seed=0).bags


def error_of_fit(n_topics, labels, seed):
    model = LatentMixtureVocabulary(2, random_state=seed, **settings)
    model.set_params(n_topics=n_topics).fit(bags, labels)
    difference = np.abs(model.means_[0] - model.means_[1])
    return np.linalg.norm(difference - [0, 1])


without_labels = [error_of_fit(1, None, seed) for seed in range(5)]
with_labels = [error_of_fit(2, y, seed) for seed in range(5)]

# %% tags=["remove-input"]
live(f"""The error is {spread(without_labels)} for the plain mixture, and
{spread(with_labels)} for the labelled model (mean ± standard deviation over
five seeds).""")
claim(
    "only the labelled model finds the two words reliably",
    np.mean(with_labels) < 0.4 and np.mean(without_labels) > 0.6,
)

# %% [markdown]
# Only the labelled model finds the two words reliably, because it is rewarded for placing words
# where the classes differ. Larlus and Jurie do not separate the effect of the covariances from that
# of the labels, and {ref}`ch-why` does so on photographs.
#
# On the book's site, *Try it* under the last figure lets you compare the two effects yourself.
# Switch on the labels alone, and then the covariances alone, and see which of them moves the
# borders between the words. Then choose the overlapping clouds, and try both switches again.
#
# ## Summary
#
# - A latent mixture vocabulary is LDA with latent words, each a Gaussian over descriptors.
# - The probability of an image is an integral that we cannot maximise directly, so we shall sample.
# - When every image is labelled, the model is one Gaussian mixture per class, with shared
#   components.
#
# ## Further reading
#
# {cite:t}`bishop2006` covers Gaussian mixtures and their relation to k-means in chapter 9.
# {cite:t}`blei2003annotated` introduce Gaussian-multinomial LDA.
#
# ## Exercises
#
# ```{exercise} Two patches of one image (easy)
# :label: generative-pair
# In the example of the crossing clouds, let $\theta_m$ be drawn from a Dirichlet with
# $\alpha = 0.5$. The first patch of an image comes from the rising word. How many times more
# probable is it that the second patch comes from the rising word than from the falling one? Compare
# your answer with the ratio that `image_probability` gave.
# ```
#
# ```{solution} generative-pair
# :class: dropdown
# Only the topic of class A uses the rising word, so the first patch has that topic. By
# {eq}`lda-predictive`, the second patch has the same topic with probability
# $(1 + \alpha)/(1 + 2\alpha)$, and the other topic with probability $\alpha/(1 + 2\alpha)$. The
# first topic picks the rising word half of the time, as the second does the falling word, so the
# ratio is $(1 + \alpha)/\alpha = 3$.
# ```
#
# ```{exercise} k-means as a limit (medium)
# :label: generative-limit
# Let every word have the covariance $\sigma^2 I$, and let every $\phi_{tw}$ be positive. Show that
# as $\sigma \to 0$, the most probable word of a patch is the one with the nearest mean, whatever
# the topic of the patch. When, then, can the topics influence a vocabulary?
# ```
#
# ```{solution} generative-limit
# :class: dropdown
# By {eq}`generative-patch`, the log odds of word $w$ against word $v$, given $x_i$ and the topic
# $t$, are
#
# $$
# \log \frac{\phi_{tw}}{\phi_{tv}}
# + \frac{\|x_i - \mu_v\|^2 - \|x_i - \mu_w\|^2}{2\sigma^2}.
# $$
#
# Unless the two distances are equal, the second term grows without bound while the first stays
# fixed, so the nearer mean wins, as in k-means. A topic can change the word of a patch only if
# several words give the patch comparable densities, that is, only where words overlap.
# ```
