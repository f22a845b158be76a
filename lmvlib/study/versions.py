"""The numbers by which records of format 1 name their algorithms.

They no longer change: a record now holds a fingerprint of its code instead.
"""

VERSIONS = dict.fromkeys(
    (
        *("sift", "dense", "kmeans", "lda", "mixture"),
        *("themes", "segmenter", "patches", "scenes"),
    ),
    1,
)
