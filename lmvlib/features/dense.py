"""SIFT on a regular grid at several scales."""

from collections.abc import Sequence

import numpy as np

from lmvlib._support.checks import check_integer, check_positive
from lmvlib.features.extractor import Extractor, Patches
from lmvlib.features.sift import sift_descriptors


class DenseSIFT(Extractor):
    """Turn images into bags of SIFT descriptors. There is nothing to fit.

    With the default sizes, an image takes under 10 bytes a pixel while it is
    described: 480 MB for 48 megapixels; see also `read_image`. However many cores
    there are, `transform` works on at most 100 megapixels at once: a batch of such
    photographs peaks at about 1.2 GB.

    Parameters
    ----------
    n_patches
        About this many patches an image, shared equally between the sizes. At
        most 1,000,000.
    sizes
        Sides of the square patches.
    reference
        `sizes` refer to an image with the area of a square of this side, and
        grow and shrink with the image. With None they are in pixels. Sizes that
        do not fit in an image are left out, and if none fits its bag is empty.
    resolution, blur, contrast, root
        See `sift_descriptors`. `blur` is at most 100, and `resolution` and
        `contrast` at most 1e12.
    color, color_weight
        None describes the grey image by 128 numbers a patch. "opponent" adds two
        colour channels, multiplied by `color_weight`: 384 numbers, for about three
        times the time and memory. Grey files may be among the images. The weight is at
        most 1,000.
    verbose
        Show a progress bar.
    """

    _older_files_imply = {"color": None, "color_weight": 1.0}

    def __init__(
        self,
        n_patches: int = 1500,
        *,
        sizes: Sequence[float] = (24, 34, 48, 68, 96),
        reference: float | None = 200,
        resolution: float = 11.0,
        blur: float = 0.5,
        contrast: float = 0.0,
        root: bool = True,
        color: str | None = None,
        color_weight: float = 1.0,
        verbose: bool = False,
    ) -> None:
        self.n_patches = n_patches
        self.sizes = sizes
        self.reference = reference
        self.resolution = resolution
        self.blur = blur
        self.contrast = contrast
        self.root = root
        self.color = color
        self.color_weight = color_weight
        self.verbose = verbose

    @property
    def needs_color(self) -> bool:
        """Whether `color` is set."""
        return self.color is not None

    def frames(self, shape: tuple[int, ...]) -> np.ndarray:
        """The (n, 3) grid of x, y and size for an image of (height, width)."""
        check_integer("n_patches", self.n_patches, most=10**6)
        if np.ndim(self.sizes) != 1 or len(self.sizes) == 0:
            raise ValueError(f"sizes must be a list of numbers, got {self.sizes!r}")
        for size in self.sizes:
            check_positive("each of sizes", size)
        height, width = shape[:2]
        sizes = np.array(self.sizes, float)
        if self.reference is not None:
            check_positive("reference", self.reference)
            sizes *= np.sqrt(height * width) / self.reference
        sizes = sizes[sizes <= min(height, width)]

        grids = [np.empty((0, 3))]
        for size in sizes:
            n = max(self.n_patches / len(sizes), 1)
            room_x, room_y = width - size + 1, height - size + 1
            rows = int(min(max(np.rint(np.sqrt(n * room_y / room_x)), 1), n, room_y))
            columns = int(min(max(np.rint(n / rows), 1), room_x))
            x = (size - 1) / 2 + room_x * (np.arange(columns) + 0.5) / columns
            y = (size - 1) / 2 + room_y * (np.arange(rows) + 0.5) / rows
            grid = np.empty((rows, columns, 3))
            grid[..., 0], grid[..., 1], grid[..., 2] = x, y[:, None], size
            grids.append(grid.reshape(-1, 3))
        return np.concatenate(grids)

    def find_patches(self, image: np.ndarray) -> Patches:
        """(n, 128) or (n, 384) float32 SIFT descriptors on the grid of `frames`."""
        frames = self.frames(image.shape)
        descriptors = sift_descriptors(
            image,
            frames,
            resolution=self.resolution,
            blur=self.blur,
            contrast=self.contrast,
            root=self.root,
            color=self.color,
            color_weight=self.color_weight,
        )
        return Patches(descriptors, frames)
