"""Any of Fei-Fei and Perona's detectors, joined to either of their descriptors."""

import zlib
from collections.abc import Callable

import numpy as np

from lmvlib._support.checks import check_choice, check_integer, check_positive
from lmvlib.features.detectors import dog_frames, full_range, grid_frames, random_frames
from lmvlib.features.extractor import Extractor, Patches
from lmvlib.features.pixels import pixel_descriptors
from lmvlib.features.saliency import saliency_frames
from lmvlib.features.sift import sift_descriptors
from lmvlib.io.images import ImageLike, as_image

DETECTORS = ("grid", "random", "saliency", "dog")
DESCRIPTORS = ("pixels", "sift")


class PatchFeatures(Extractor):
    """Turn images into bags as Fei-Fei and Perona do. There is nothing to fit.

    Their patch sizes are in pixels and suit images about 250 pixels high: reduce
    larger photographs first, or use `DenseSIFT`, which scales with the image.

    Parameters
    ----------
    detector : "grid", "random", "saliency", "dog" or a function
        One of the paper's four, with its sizes and counts, or any function from an
        image to (n, 3) frames, such as `partial(dog_frames, n_patches=50)`.
    descriptor : "pixels" or "sift"
        121 normalised grey values, or Lowe's 128 gradient bins.
    damping : float
        Patches with less contrast than this fade to zero instead of being
        normalised: `damping` of `pixel_descriptors`, `contrast` of `sift_descriptors`.
        At most 1e12.
    stretch : bool
        Stretch data of 8 to 14 bits in a 16-bit image to the full range before it is
        described. Otherwise it is nearly black.
    random_state : int
        Seeds "grid" and "random" together with the image's own pixels, so that an
        image gets the same patches in any batch.
    verbose : bool
        Show a progress bar.
    """

    _older_files_imply = {"stretch": False}

    def __init__(
        self,
        detector: str | Callable[[np.ndarray], np.ndarray] = "grid",
        descriptor: str = "pixels",
        *,
        damping: float = 0.03,
        stretch: bool = True,
        random_state: int = 0,
        verbose: bool = False,
    ) -> None:
        self.detector = detector
        self.descriptor = descriptor
        self.damping = damping
        self.stretch = stretch
        self.random_state = random_state
        self.verbose = verbose

    def detect(self, image: ImageLike) -> np.ndarray:
        """One image's (n, 3) frames: x, y and size."""
        image = as_image(image)
        if callable(self.detector):
            return self.detector(image)
        check_choice("detector", self.detector, DETECTORS)
        check_integer("random_state", self.random_state, least=0)
        if self.detector == "saliency":
            return saliency_frames(image)
        if self.detector == "dog":
            return dog_frames(image)
        grey_levels = np.rint(255 * image).astype(np.uint8)
        seed = [self.random_state, zlib.crc32(grey_levels.tobytes())]
        draw = grid_frames if self.detector == "grid" else random_frames
        return draw(image, random_state=seed)

    def describe(self, image: ImageLike, frames: np.ndarray) -> np.ndarray:
        """The (n, 121) or (n, 128) float32 descriptors of one image's `frames`."""
        check_choice("descriptor", self.descriptor, DESCRIPTORS)
        check_positive("damping", self.damping, or_zero=True, most=10**12)
        if self.stretch:
            image = full_range(image)
        if self.descriptor == "pixels":
            return pixel_descriptors(image, frames, damping=self.damping)
        return sift_descriptors(
            image, frames, resolution=4, blur=0.5, contrast=self.damping, root=False
        )

    def find_patches(self, image: np.ndarray) -> Patches:
        """`detect`, and then `describe`."""
        frames = self.detect(image)
        return Patches(self.describe(image, frames), frames)
