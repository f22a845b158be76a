"""How a theme model makes an image: Fei-Fei and Perona's equations 2 to 6.

p(x, z, pi, c) = p(c) p(pi | c) prod over n of p(z[n] | pi) p(x[n] | z[n])   (2)

c    ~ uniform          the category                                         (3)
pi   ~ Dir(theta[c])    the image's theme proportions                        (4)
z[n] ~ pi               the theme of patch n                                 (5)
x[n] ~ beta[z[n]]       its word                                             (6)
"""

import numpy as np


def draw_image(
    theta: np.ndarray, beta: np.ndarray, n_patches: int, rng: np.random.Generator
) -> np.ndarray:
    """(T,) word counts from equation 2, for a category's (K,) theta and (K, T) beta.

    Its factors are equations 4, 5 and 6. The themes are summed out, and not drawn.
    """
    pi = rng.dirichlet(theta)  # equation 4
    words = pi @ beta  # equation 5 times equation 6, summed over the themes
    return rng.multinomial(n_patches, words / words.sum())
