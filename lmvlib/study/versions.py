"""A version number for each algorithm that a record can depend on.

Raise one when a change to the code, or to a default, alters its results. The
records that used it are then stale until `make reproduce` computes them again.
"""

VERSIONS = {
    "sift": 1,
    "dense": 1,
    "kmeans": 1,
    "lda": 1,
    "mixture": 1,
    "themes": 1,
    "segmenter": 1,  # with the multi-document sampler and equation 4
    "patches": 1,  # the four detectors and the pixel descriptor
    "scenes": 1,  # the split
}
