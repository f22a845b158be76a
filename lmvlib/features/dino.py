"""The patch tokens of DINOv2 (Oquab et al. 2024), a network trained without labels.

torch and transformers are imported only when the first image is described.
"""

import threading
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from lmvlib._support.checks import check_integer, check_positive
from lmvlib._support.progress import tqdm
from lmvlib._support.threads import blocks
from lmvlib.features.detectors import full_range
from lmvlib.features.extractor import Extractor, Patches
from lmvlib.io.images import ImageLike, list_images, map_images

_CELL = 14  # the network cuts its input into squares of this side
_MEAN, _STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
_one_at_a_time = threading.Lock()  # torch fills the cores by itself


class DinoPatches(Extractor):
    """Turn images into bags of DINOv2's patch tokens. There is nothing to fit.

    It needs torch and transformers, and its first use downloads 88 MB of weights. A
    saved or pickled model names them and does not hold them.

    The whole image is resized to a grid of cells, with no crop. Each cell gives one
    descriptor, which depends on all the image. Colour is used if there is any.

    Parameters
    ----------
    n_patches
        About this many patches an image, and at most 10,000. Time grows a little
        faster than their number.
    extent
        The side of a frame, in cells. It changes no descriptor. With 1 the frames
        tile the image; with 2 they overlap, and a Segmenter's maps are smooth.
    normalize
        Scale each token to unit length.
    stretch
        Stretch data of 8 to 14 bits in a 16-bit image to the full range before it is
        described. Otherwise it is nearly black.
    weights, revision
        A DINOv2 model without registers on the Hugging Face Hub, and its commit:
        change both or neither. `weights` may also be a folder, which holds
        config.json and model.safetensors.
    batch_size
        `transform` holds this many images at a time, and those of one shape go
        through the network together. It changes results by rounding only.
    device
        A torch device, such as "cpu". None takes a GPU if torch sees one.
    verbose
        Show a progress bar.
    """

    _older_files_imply = {"stretch": False}

    def __init__(
        self,
        n_patches: int = 256,
        *,
        extent: float = 1.0,
        normalize: bool = True,
        stretch: bool = True,
        weights: str = "facebook/dinov2-small",
        revision: str = "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        batch_size: int = 8,
        device: str | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_patches = n_patches
        self.extent = extent
        self.normalize = normalize
        self.stretch = stretch
        self.weights = weights
        self.revision = revision
        self.batch_size = batch_size
        self.device = device
        self.verbose = verbose

    @property
    def needs_color(self) -> bool:
        """Always true, since the network takes red, green and blue."""
        return True

    def grid(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """The rows and columns of nearly square cells for an image of `shape`."""
        # Every patch attends to every other.
        check_integer("n_patches", self.n_patches, most=10_000)
        height, width = shape[:2]
        aspect = max(height, width) / min(height, width)
        few = max(round((self.n_patches / aspect) ** 0.5), 1)
        many = min(round(few * aspect), self.n_patches)
        return (few, many) if height <= width else (many, few)

    def frames(self, shape: tuple[int, ...]) -> np.ndarray:
        """The (n, 3) x, y and size of the cells, row by row, in the image's pixels."""
        check_positive("extent", self.extent)
        rows, columns = self.grid(shape)
        down, across = shape[0] / rows, shape[1] / columns
        x, y = across * (np.arange(columns) + 0.5), down * (np.arange(rows) + 0.5)
        size = self.extent * max(down, across)  # the larger leaves no pixel out
        return np.stack(np.meshgrid(x, y, size), axis=-1).reshape(-1, 3)

    def find_patches(self, image: np.ndarray) -> Patches:
        """(n, 384) float32 tokens on the grid of `frames`."""
        frames = self.frames(image.shape)
        return Patches(self._tokens([self._input(image)])[0], frames)

    def transform(self, images: Iterable[ImageLike]) -> list[np.ndarray]:
        """A bag for each path or array, computed `batch_size` images at a time."""
        check_integer("batch_size", self.batch_size)
        images = list_images(images)
        bags: dict[int, np.ndarray] = {}
        with tqdm(total=len(images), disable=not self.verbose, unit="image") as bar:
            for rows in blocks(len(images), self.batch_size):
                inputs = map_images(
                    self._input,
                    images[rows],
                    numbers=range(len(images))[rows],
                    color=True,
                )
                # Padding to a common shape would change the tokens.
                alike: dict[Any, dict[int, np.ndarray]] = defaultdict(dict)
                for m, pixels in enumerate(inputs, rows.start):
                    alike[pixels.shape][m] = pixels
                for group in alike.values():
                    bags.update(zip(group, self._tokens(list(group.values()))))
                bar.update(len(inputs))
        return [bags[m] for m in range(len(images))]

    def _input(self, image: np.ndarray) -> np.ndarray:
        """(3, 14 rows, 14 columns) pixels, standardised as in DINOv2's training."""
        if self.stretch:
            image = full_range(image, color=True)
        rows, columns = self.grid(image.shape)
        size, bicubic = (_CELL * columns, _CELL * rows), Image.Resampling.BICUBIC
        planes = [
            np.asarray(Image.fromarray(image[..., c]).resize(size, bicubic))
            for c in range(3)
        ]
        return ((np.dstack(planes).clip(0, 1) - _MEAN) / _STD).transpose(2, 0, 1)

    def _tokens(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        """The last layer's patch tokens for inputs of one shape."""
        with _one_at_a_time:
            network = _network(str(self.weights), self.revision, self.device)
            import torch

            pixels = torch.from_numpy(np.ascontiguousarray(inputs)).to(network.device)
            with torch.inference_mode():
                states = network(pixel_values=pixels).last_hidden_state
            tokens = states[:, 1:].cpu().numpy()  # the first stands for the whole image
        if self.normalize:
            tokens = tokens / np.linalg.norm(tokens, axis=2, keepdims=True)
        return [bag.copy() for bag in tokens]


@lru_cache(maxsize=1)
def _network(weights: str, revision: str, device: str | None) -> Any:
    """The network, kept here so that no copy or pickle of an extractor carries it."""
    try:
        import torch
        from transformers import Dinov2Model
    except ImportError as error:
        raise ImportError(
            f"DinoPatches needs torch and transformers ({error}). Run: pip install "
            '"torch>=2.7" "transformers>=5". Without a GPU, first install the CPU '
            "build of torch, which is far smaller."
        ) from error
    try:
        # Neither a pickle nor code is fetched, whatever a saved model names.
        network, report = Dinov2Model.from_pretrained(
            weights,
            revision=revision,
            dtype=torch.float32,
            use_safetensors=True,
            attn_implementation="sdpa",
            output_loading_info=True,
        )
    except OSError as error:
        raise OSError(
            f"DinoPatches cannot load the weights {weights!r}. With a network "
            f"connection, fetch them once: hf download {weights} config.json "
            f"model.safetensors --revision {revision}. Or set `weights` to a folder "
            f"that holds those two files. The cause: {error}"
        ) from error
    # transformers only warns, and leaves what it did not find random.
    strange = report["missing_keys"] or network.config.model_type != "dinov2"
    if strange or network.config.patch_size != _CELL:
        raise ValueError(
            f"weights must name a DINOv2 model with cells of {_CELL} pixels and no "
            f"registers, got {weights!r}"
        )
    gpu = torch.accelerator.current_accelerator(check_available=True)
    return network.to(device or gpu or "cpu").eval()
