"""The settings of the book's experiments, so that a better default moves no record.

k-means is not here. It is the baseline, as the library offers it to anyone, so a
change to its defaults fails the checks.
"""

from typing import Any

# Random first topics, and every unlabelled image in the fit.
PLAIN_SAMPLER = {"topic_init": "random", "unlabelled_weight": 1.0}

# What the papers state, or their models imply.
PAPER: dict[str, dict[str, Any]] = {
    "chain": {"n_sweeps": 50, "n_init": 1} | PLAIN_SAMPLER,
    "words": {"init": "kmeans", "covariance_type": "full"},
    "sift": {"n_patches": 1500, "color": None},
    "patches": {"detector": "grid", "descriptor": "pixels", "stretch": False},
    "themes": {"n_themes": 40, "share_themes": True, "precision": None}
    | {"calibrate": False, "n_init": 1},
    "documents": {"method": "multi-document", "pull": 0.0},
    "segmenter": {"refine": False},
}

# What we chose, where they are silent or we depart from them. The errata say why.
OURS: dict[str, dict[str, Any]] = {
    "chain": {"alpha": 0.5, "beta": 0.1, "n_average": 1},
    "words": {"n_components": 48, "prior_strength": 150.0, "shortlist": 16},
    "sift": {"sizes": (24, 34, 48, 68, 96), "reference": 200, "resolution": 11.0}
    | {"blur": 0.5, "contrast": 0.0, "root": True, "color_weight": 1.0},
    "patches": {"damping": 0.03, "random_state": 0},
    "themes": {"precision": 300.0, "smoothing": 0.1, "init": "images"}
    | {"max_iter": 100, "tol": 1e-5, "n_steps": 1},
    "documents": {"document_sizes": (22, 44, 88), "overlap": 2, "n_sweeps": 30}
    | {"alpha": 0.5, "beta": 1.0, "prior_strength": 10.0},
    "segmenter": {"n_words": 500, "inside_boxes": "free", "spread": 0.25}
    | {"threshold": 0.5, "max_descriptors": 100_000},
}

# The arguments of each estimator, as in `GibbsLDA(n_topics=4, **LDA)`.
LDA: dict[str, Any] = PAPER["chain"] | OURS["chain"] | {"use_labels": True}
VOCABULARY = PAPER["chain"] | OURS["chain"] | PAPER["words"] | OURS["words"]
SIFT = PAPER["sift"] | OURS["sift"]
FINE_SIFT = SIFT | {"n_patches": 10_000, "sizes": (12, 17, 24, 34)}  # to segment
PATCHES = PAPER["patches"] | OURS["patches"]
THEMES = PAPER["themes"] | OURS["themes"]
DOCUMENTS = PAPER["documents"] | OURS["documents"]
SEGMENTER = DOCUMENTS | PAPER["segmenter"] | OURS["segmenter"]
