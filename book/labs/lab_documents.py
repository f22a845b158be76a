# %% [markdown]
# (lab-documents)=
# # Lab: the multi-document sampler
#
# The model of {ref}`ch-documents` finds an object by covering the image with overlapping regions,
# called *documents*, each of which has topic proportions of its own. In this lab you write its
# collapsed Gibbs sampler, and use it to segment an image. It helps to have done
# {ref}`the first lab <lab-gibbs>`.
#
# Allow about 90 minutes. Download the notebook by the link under the title of the book's page: it
# has no solutions, and it needs no data set. The outputs on the page come from our solution.
#
# ## The equation
#
# There are two topics: $z = 0$ is the ground and $z = 1$ is the figure. Patch $i$ has a known word
# $w_i$, one of $W$, and lies inside $K$ documents. It *belongs* to just one of these, $d_i$, and
# each of the $K$ is equally probable beforehand. The patch takes its topic $z_i$ from the
# proportions $\theta_d$ of that document, and its word from the distribution $\phi_z$ of that
# topic.
#
# Each $\theta_d$ has a symmetric Dirichlet prior of parameter $\alpha$. The Dirichlet prior on
# $\phi_z$ has a parameter $b_{wz}$ for each word, and these carry what training has taught us about
# the words of the figure and of the ground. We integrate out $\theta$ and $\phi$, and keep two
# tables of counts. The count $n_{dz}$ is the number of patches that belong to document $d$ and have
# topic $z$, and $n_{wz}$ is the number with word $w$ and topic $z$. Their totals are
# $n_d = n_{d0} + n_{d1}$ and $n_z = \sum_w n_{wz}$.
#
# The sampler draws the document and the topic of a patch together. For each of the $K$ documents
# $d$ that hold patch $i$, and for each topic $z$,
#
# $$
# \begin{aligned}
# &p(d_i = d, z_i = z \mid \text{rest}) \\
# &\quad \propto \frac{n^{-i}_{dz} + \alpha}{n^{-i}_d + 2\alpha} \cdot
#   \frac{n^{-i}_{w_i z} + b_{w_i z}}{n^{-i}_z + \sum_w b_{wz}},
# \end{aligned}
# $$ (lab-documents-conditional)
#
# where the mark $-i$ means that patch $i$ is left out of the count. The first factor is the opinion
# of the patch's neighbours, and the second is the evidence of its own word.
#
# ```{exercise} One draw by hand (easy)
# :label: lab-documents-hand
# A patch lies in two documents. Without it, the first has 8 ground patches and no figure patch, and
# the second has no ground patch and 2 figure patches. Let $\alpha = 1$, and let the word's factor
# be the same for both topics. What is the probability that the patch is figure? What would you get
# if you dropped the first denominator, as LDA's sampler does?
# ```
#
# ```{solution-start} lab-documents-hand
# :class: dropdown
# ```
# In LDA a patch cannot change its image, so that denominator is the same for every choice. Here it
# differs between the documents. Without it, a document would attract patches merely by having many.

# %%
import numpy as np

weights = np.array([[8, 0], [0, 2]]) + 1  # by document and topic
theta = weights / weights.sum(axis=1, keepdims=True)
print(f"p(figure) = {theta[:, 1].sum() / theta.sum():.3f}")
print(f"without it: {weights[:, 1].sum() / weights.sum():.3f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ## Write the sweep
#
# ```{exercise} The sweep (medium)
# :label: lab-documents-sweep
# Fill in `document_sweep` below. For each patch, take it out of the counts, build the $K \times 2$
# table of weights in {eq}`lab-documents-conditional`, draw one entry of the table, and put the
# patch back. To draw an entry, flatten the table with `ravel`, draw an index, and let
# `divmod(index, 2)` give its row and column. The row is a position in `documents[i]`, and not yet a
# document's number.
#
# The totals are not arguments: $n_d$ is a row sum of `n_dz`, and $n_z$ is a column sum of `n_wz`.
# If `p` holds the weights divided by their sum, then `rng.choice(len(p), p=p)` draws the index.
#
# You may visit the patches in any order, or visit $N$ patches picked at random, and you may use
# `rng` as you like.
# ```

# %%
import numpy as np


def document_sweep(d, z, w, documents, n_dz, n_wz, alpha, b, rng):
    """Redraw the document and topic of every patch, one by one.

    d, z, w : (N,) integers: each patch's document, topic and word
    documents : (N, K) integers: the K different documents that hold
        each patch, so d[i] is one of the numbers in documents[i]
    n_dz : (n_documents, 2) integers: the patches by document, topic
    n_wz : (W, 2) integers: the patches by word and topic
    alpha : a positive number: the prior on each document's theta
    b : (W, 2) positive numbers: the prior on each topic's words
    rng : a numpy.random.Generator

    Change d, z, n_dz and n_wz in place, and nothing else. The counts
    agree with d and z on entry, and must agree again on return.
    """
    raise NotImplementedError("document_sweep is not written yet")


# %% [markdown]
# ```{solution-start} lab-documents-sweep
# :class: dropdown
# ```


# %%
def document_sweep(d, z, w, documents, n_dz, n_wz, alpha, b, rng):
    total = (n_wz + b).sum(axis=0)  # the word factor's denominator
    for i, own in enumerate(documents):
        # Take patch i out of the counts.
        n_dz[d[i], z[i]] -= 1
        n_wz[w[i], z[i]] -= 1
        total[z[i]] -= 1
        # Draw one entry of the (K, 2) table of weights.
        theta = n_dz[own] + alpha
        theta = theta / theta.sum(axis=1, keepdims=True)
        phi = (n_wz[w[i]] + b[w[i]]) / total
        running = (theta * phi).cumsum()
        entry = running.searchsorted(rng.random() * running[-1])
        # Put the patch back, under its new document and topic.
        d[i], z[i] = own[entry // 2], entry % 2
        n_dz[d[i], z[i]] += 1
        n_wz[w[i], z[i]] += 1
        total[z[i]] += 1


# %% [markdown]
# ```{solution-end}
# ```
#
# The check starts your sweep from exact draws of the posterior of a few tiny problems, and tests
# that the results follow that posterior too, {ref}`as in the first lab <lab-gibbs-check>`. It takes
# a few seconds, and it rejects a correct sweep at most once in 10,000 runs.

# %%
from lmvlib.study.labs import check_documents

check_documents(document_sweep)

# %% [markdown]
# ## Segment an image
#
# Our images are collages, in which a horse that is cut from a photograph of grass lies on a
# photograph of gravel. The library learns a vocabulary and the prior $b$ from four collages and
# their masks, and then prepares a chain for a fifth. The first run takes longer, since the library
# must compile its code.

# %%
from lmvlib import DenseSIFT, Segmenter, plot
from lmvlib.datasets import make_collage
from lmvlib.features.maps import pixel_map
from lmvlib.study.claims import claim
from lmvlib.study.page import live, show, subplots

images, masks = zip(*[make_collage(seed) for seed in range(4)])
model = Segmenter(
    features=DenseSIFT(1600, sizes=[16], reference=None),
    n_words=50,
    refine=False,
    random_state=0,
)
model.fit(images, masks)

image, mask = make_collage(seed=0, part="test")
[words] = model.describe([image])
chain = model.sampler(words)

# %% [markdown]
# Your sweep starts from copies of that chain's arrays. We discard the first half of the sweeps as
# burn-in, and estimate each patch's probability of being figure by how often it is figure in the
# second half. The library then does the same with its own sweep.

# %%
ALPHA, N_SWEEPS = 0.5, 60
d, z = chain.d.astype(int), chain.z.astype(int)
n_dz, n_wz = chain.n_dz.copy(), chain.n_wz.copy()
w, documents, b = chain.w, chain.documents, chain.b
rng, draws = np.random.default_rng(0), []
for _ in range(N_SWEEPS):
    document_sweep(d, z, w, documents, n_dz, n_wz, ALPHA, b, rng)
    draws.append(z.copy())
mine = np.mean(draws[N_SWEEPS // 2 :], axis=0)

chain.alpha[:] = ALPHA
library = chain.run(N_SWEEPS)
phi = b / b.sum(axis=0)
word_alone = phi[w, 1] / phi[w].sum(axis=1)

# %% tags=["hide-input"]
results = {"word alone": word_alone, "yours": mine, "library": library}
fig, axes = subplots(1, 4, figsize=(7, 2))
axes[0].imshow(image)
axes[0].contour(mask, [0.5], colors="white", linewidths=1)
axes[0].set(title="image", xticks=[], yticks=[])
right = {}
for ax, (name, p) in zip(axes[1:], results.items()):
    pixels = pixel_map(words.frames, p, image.shape)
    plot.overlay(None, pixels, title=name, ax=ax)
    right[name] = np.mean((pixels > 0.5) == mask)
fig.colorbar(ax.images[-1], label="p(figure)", shrink=0.8)
show(
    fig,
    """**Your sampler beside the library's.** A word alone is weak
    evidence, so its map is speckled. The documents pool the evidence of
    neighbours, and your map should look like the library's.""",
    alt="A horse of grass on gravel, and three maps of its probability.",
    photo=True,
)
live(f"""Your map labels {right["yours"]:.0%} of the pixels correctly,
the library's map {right["library"]:.0%}, and the words alone
{right["word alone"]:.0%}.""")
claim(
    "the two samplers agree, and do better than the words alone",
    abs(right["yours"] - right["library"]) < 0.03,
    right["yours"] > right["word alone"],
)

# %% [markdown]
# ## Go further
#
# ```{exercise} How much should neighbours agree? (medium)
# :label: lab-documents-alpha
# Predict what the map looks like when $\alpha$ is very large. Then set `ALPHA` to 1000, and run the
# cells of "Segment an image" again. Which of the maps above do you get, and why?
# ```
#
# ```{solution} lab-documents-alpha
# :class: dropdown
# When $\alpha$ is far larger than the counts, the first factor of {eq}`lab-documents-conditional`
# is $1/2$ for every document and topic. The neighbours then have no say, and only the word's factor
# is left. The result is close to the map of the words alone.
# ```
#
# ```{exercise} One variable at a time (hard)
# :label: lab-documents-apart
# Write a second sweep, under a new name, that first draws $z_i$ with $d_i$ held fixed, and then
# draws $d_i$ with the new $z_i$ held fixed. Is it a correct sampler? Ask the check. Why might it
# need more sweeps than the joint draw when $\alpha$ is small?
# ```
#
# ```{solution} lab-documents-apart
# :class: dropdown
# It is correct, because each of the two draws is from a conditional of the posterior: the first
# uses one row of the table of weights, and the second uses one column. With a small $\alpha$, most
# documents are nearly all figure or nearly all ground. A patch that is to change its topic must
# then change its document as well. The joint draw does both at once, whereas the separate draws
# must pass through an improbable state in which the patch disagrees with its document.
# ```
