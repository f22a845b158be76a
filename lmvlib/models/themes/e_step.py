"""The variational E-step of the theme models: Fei-Fei and Perona's equations 9 to 11.

An image's posterior is replaced by q = Dir(pi | gamma) prod Mult(z[n] | phi[n]). Then

    log p(x | c) = L(gamma, phi) + KL(q || posterior),                   equation 9

so L is a lower bound. Each of two updates maximises it with the other part fixed:

    gamma[k]  = theta[k] + sum over n of phi[n, k]                       equation 10
    phi[n, k] is proportional to beta[k, x[n]] exp(E[log pi[k]])         equation 11

Patches with the same word t share a row of phi. `plain_e_step` alternates the two
for one image. `e_step` does the same for many, and is the one that the model calls.
"""

import math

import numpy as np
from numba import njit
from scipy import sparse
from scipy.special import softmax, xlogy

from lmvlib._support.simd import LANES, load, splat, store, total
from lmvlib.models.themes.dirichlet import expected_log, log_density

FLOOR = 1e-15  # a product of two such numbers is still a normal float32
# These flags let the compiler choose how to round, so each kernel that has them is
# inlined. Otherwise Numba would compile it twice, alone and within its caller, and
# run the first copy in the process that compiles it and the second from its cache.
_FAST = {"contract", "reassoc", "nsz"}


def update_gamma(counts: np.ndarray, theta: np.ndarray, phi: np.ndarray) -> np.ndarray:
    """Equation 10: (K,) gamma, from (T,) counts, (K,) theta and (T, K) phi."""
    return theta + counts @ phi


def update_phi(beta: np.ndarray, gamma: np.ndarray) -> np.ndarray:
    """Equation 11: (T, K) phi, from (K, T) positive beta and (K,) gamma."""
    return softmax(np.log(beta.T) + expected_log(gamma), axis=1)


def lower_bound(
    counts: np.ndarray,
    beta: np.ndarray,
    theta: np.ndarray,
    gamma: np.ndarray,
    phi: np.ndarray,
) -> float:
    """L of equation 9: the mean under q of log p(pi, z, x) - log q(pi, z)."""
    log_pi = expected_log(gamma)
    of_pi = log_density(theta, log_pi) - log_density(gamma, log_pi)
    of_words = (phi * (log_pi + np.log(beta.T)) - xlogy(phi, phi)).sum(axis=1)
    return float(of_pi + counts @ of_words)


def plain_e_step(
    counts: np.ndarray, beta: np.ndarray, theta: np.ndarray, n_steps: int
) -> tuple[float, np.ndarray]:
    """One image's bound and (K,) gamma, after `n_steps` of equations 11 and 10."""
    gamma = theta + counts.sum() / len(theta)  # the patches start evenly shared
    for _ in range(n_steps):
        phi = update_phi(beta, gamma)
        gamma = update_gamma(counts, theta, phi)
    return lower_bound(counts, beta, theta, gamma, phi), gamma


def e_step(
    counts: sparse.csr_array,
    beta: np.ndarray,
    theta: np.ndarray,
    theme_counts: np.ndarray,
    max_steps: int,
    tol: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit q to each of I images under each of R Dirichlet priors.

    Equation 11 gives phi[t, k] = beta[k, t] * weight[k] / norm[t], with weight =
    exp(digamma(gamma)). So phi is never stored, and a step is two products of a
    matrix and a vector. All steps but the last run in float32. The last runs in
    float64 and gives the bound, which is exact for whatever weights it is handed:
    rounding can loosen the bound a little, but cannot break it.

    `counts` is (I, T), `beta` (K, T) and positive, `theta` (R, K). `theme_counts`,
    (I, R, K), is gamma - theta: it holds the start and receives the result. Steps
    end when less than `tol` of an image's patches change theme.

    Returns the bounds, (I, R), and each theme's expected word counts, (K, T).
    """
    (n_images, n_words), (_, n_themes) = counts.shape, theta.shape
    expected = (n_themes, n_words), (n_images, *theta.shape)
    if (beta.shape, theme_counts.shape) != expected:
        raise ValueError(
            f"counts {counts.shape}, beta {beta.shape}, theta {theta.shape} and "
            f"theme_counts {theme_counts.shape} do not fit together"
        )
    bounds, word_counts = _e_step(
        counts.indptr.astype(np.intp),
        counts.indices.astype(np.intp),
        counts.data,
        np.ascontiguousarray(beta.T, dtype=np.float64),
        np.ascontiguousarray(theta, dtype=np.float64),
        theme_counts,
        max_steps,
        float(tol),
    )
    return bounds, word_counts.T * beta


@njit(cache=True, nogil=True, error_model="numpy")
def _e_step(
    starts: np.ndarray,
    all_words: np.ndarray,
    all_counts: np.ndarray,
    beta: np.ndarray,
    theta: np.ndarray,
    theme_counts: np.ndarray,
    max_steps: int,
    tol: float,
) -> tuple[np.ndarray, np.ndarray]:
    """`e_step` on the arrays of a CSR matrix, with `beta` transposed to (T, K)."""
    n_images, n_priors, n_themes = theme_counts.shape
    bounds = np.zeros((n_images, n_priors))
    word_counts = np.zeros_like(beta)
    # phi ignores a factor common to a word, so put each word in float32's range.
    scaled = np.empty(beta.shape, np.float32)
    if max_steps > 1:  # the last step does not use it
        for t in range(len(beta)):
            scaled[t] = np.maximum(beta[t] / beta[t].max(), FLOOR)
    log_normaliser = np.array([_log_beta(row) for row in theta])
    weight = np.empty(n_themes)

    for i in range(n_images):
        words = all_words[starts[i] : starts[i + 1]]
        counts = all_counts[starts[i] : starts[i + 1]]
        if len(words) == 0:  # an image without patches has probability 1
            theme_counts[i] = 0
            continue
        block = _gather(scaled, words if max_steps > 1 else words[:0])
        for r in range(n_priors):
            m = theme_counts[i, r]
            if max_steps > 1:
                _ascend(block, counts, theta[r], m, max_steps - 1, tol)
            exp_digamma(theta[r] + m, weight)
            bound = _last_step(beta, words, counts, weight, m, word_counts)
            # L of equation 9. After equation 10 its terms in E[log pi] cancel.
            bounds[i, r] = bound + _log_beta(theta[r] + m) - log_normaliser[r]
    return bounds, word_counts


@njit(cache=True)
def _log_beta(gamma: np.ndarray) -> float:
    """Logarithm of the multivariate beta function."""
    result = -math.lgamma(gamma.sum())
    for value in gamma:
        result += math.lgamma(value)
    return result


@njit(cache=True)
def _gather(scaled: np.ndarray, words: np.ndarray) -> np.ndarray:
    """One image's part of beta, (K, distinct words), padded with ones."""
    width = -(-len(words) // (2 * LANES)) * 2 * LANES
    block = np.ones((scaled.shape[1], width), np.float32)
    for j, t in enumerate(words):
        row = scaled[t]
        for k in range(len(row)):
            block[k, j] = row[k]
    return block


@njit(cache=True, error_model="numpy", fastmath=_FAST, forceinline=True)
def _ascend(
    block: np.ndarray,
    counts: np.ndarray,
    theta: np.ndarray,
    m: np.ndarray,
    max_steps: int,
    tol: float,
) -> None:
    """Alternate equations 11 and 10 in float32, updating the theme counts `m`."""
    n_themes, width = block.shape
    n_patches = counts.sum()
    share, ratio = np.zeros(width, np.float32), np.empty(width, np.float32)
    for j in range(len(counts)):
        share[j] = counts[j] / n_patches
    gamma, weight = theta + m, np.empty(n_themes)
    short = np.empty(n_themes, np.float32)

    for _ in range(max_steps):
        exp_digamma(gamma, weight)
        for k in range(n_themes):
            short[k] = max(weight[k], FLOOR)
        # Equation 11: each word's norm, and then its share of the patches over that.
        for j in range(0, width, 2 * LANES):  # two sums at once hide the latency
            left = right = splat(0)
            for k in range(n_themes):
                w = splat(short[k])
                left += w * load(block, k * width + j)
                right += w * load(block, k * width + j + LANES)
            store(ratio, j, left)
            store(ratio, j + LANES, right)
        for j in range(width):
            ratio[j] = share[j] / ratio[j]
        # Equation 10: each theme's expected number of patches.
        moved = 0.0
        for k in range(n_themes):
            left = right = splat(0)
            for j in range(0, width, 2 * LANES):
                left += load(ratio, j) * load(block, k * width + j)
                right += load(ratio, j + LANES) * load(block, k * width + j + LANES)
            new = n_patches * short[k] * total(left + right)
            moved += abs(new - m[k]) / 2
            m[k], gamma[k] = new, theta[k] + new
        if moved < tol * n_patches:
            break


@njit(cache=True, error_model="numpy", fastmath=_FAST, forceinline=True)
def _last_step(
    beta: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    weight: np.ndarray,
    m: np.ndarray,
    word_counts: np.ndarray,
) -> float:
    """One step in float64. Returns the sum over patches of phi * log(beta / phi)."""
    m[:] = 0
    bound = 0.0
    for j, t in enumerate(words):
        norm = 0.0
        for k in range(len(m)):
            norm += beta[t, k] * weight[k]
        bound += counts[j] * math.log(norm)
        ratio = counts[j] / norm
        for k in range(len(m)):
            word_counts[t, k] += ratio * weight[k]  # `e_step` multiplies by beta
            m[k] += ratio * weight[k] * beta[t, k]
    for k in range(len(m)):
        if weight[k] > 0:
            bound -= m[k] * math.log(weight[k])
    return bound


@njit(cache=True, inline="always")
def _split(x: float) -> tuple[float, float]:
    """Return a, s with exp(digamma(x)) = a * exp(-s), to about 1e-7."""
    y = x + 3.5  # digamma(x) = digamma(x + 4) - s, and a is an asymptotic series
    inverse = 1 / y
    u = inverse * inverse
    series = 1 / 24 - u * (37 / 5760 - u * (10313 / 2903040 - u * 5509121 / 1393459200))
    p = x * (x + 3)
    return y + inverse * series, (2 * x + 3) * (2 * p + 2) / (p * (p + 2))


@njit(cache=True, error_model="numpy", fastmath={"contract"}, forceinline=True)
def exp_digamma(gamma: np.ndarray, out: np.ndarray) -> None:
    """Set `out` to exp(digamma(gamma)), scaled so that its largest entry is 1.

    The loop holds only arithmetic, so it is vectorised. Entries under 1e-26 may be 0.
    """
    largest = 0.0
    for k in range(len(gamma)):
        largest = max(largest, gamma[k])
    top, least = _split(largest)
    scale = 1 / top
    for k in range(len(gamma)):
        a, s = _split(gamma[k])
        x = max(least - s, -64.0) / 512  # exp(512 x), by a series and nine squarings
        e = 1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040)))
        e = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * e)))
        for _ in range(9):
            e *= e
        out[k] = a * scale * e if s - least < 64 else 0.0
