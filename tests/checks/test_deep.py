"""DinoPatches with the real network, which is downloaded once: `make test-deep`."""

import json
import pickle
import re
import tracemalloc

import numpy as np
import pytest
import skimage.data
import torch
from PIL import Image
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import LinearSVC
from transformers import AutoModel, Dinov2Config, Dinov2Model

from lmvlib import (
    DinoPatches,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    Segmenter,
    SpatialPyramid,
    load,
    plot,
    save,
)
from lmvlib.datasets import has_data, make_collage, make_tiles
from tools.chapters import chapters, execute, experiments

CAT = skimage.data.chelsea()
NAME, REVISION = DinoPatches().weights, DinoPatches().revision


@pytest.fixture(scope="module")
def network():
    return AutoModel.from_pretrained(NAME, revision=REVISION)


def wide(x, y):
    """Gravel of 112 x 336, with a cat's face of 42 x 42 about (x, y)."""
    image = np.dstack(3 * [skimage.data.gravel()[:112, :336]])
    face = Image.fromarray(CAT[20:290, 100:370]).resize((42, 42))
    image[y - 21 : y + 21, x - 21 : x + 21] = face
    return image


def test_the_tokens_are_those_of_transformers(network):
    image = CAT[80:164, 120:246]  # 6 x 9 cells, so that nothing is resized
    pixels = (image / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    pixels = torch.tensor(pixels, dtype=torch.float32).permute(2, 0, 1)
    expected = network(pixels[None]).last_hidden_state[0, 1:].detach().numpy()
    raw, unit = (DinoPatches(54, normalize=n).extract(image)[0] for n in (False, True))
    assert raw.shape == (54, 384) and raw.dtype == unit.dtype == np.float32
    np.testing.assert_allclose(raw, expected, atol=5e-3)
    np.testing.assert_allclose(unit, Normalizer().transform(expected), atol=1e-4)


def test_the_picture_of_a_topic_peaks_on_its_planted_object():
    images, _ = make_tiles(["gravel"], 8, 160)
    for image, brick in zip(images[4:], make_tiles(["brick"], 4, 52)[0]):
        image[14:66, 94:146] = brick
    words = LatentMixtureVocabulary(12, n_sweeps=5, n_components=8, random_state=0)
    model = make_pipeline(DinoPatches(100), words).fit(images, [0] * 4 + [1] * 4)
    p = plot.topics(model, images, [1], n_images=1).axes[0].images[-1].get_array()
    y, x = np.array(np.unravel_index(p.argmax(), p.shape)) * 160 / len(p)
    assert 14 < y < 66 and 94 < x < 146


def test_a_bag_does_not_depend_on_its_batch_or_its_file(tmp_path):
    grey = CAT[..., 1]
    Image.fromarray(grey).save(tmp_path / "grey.png")
    images = [CAT, CAT[:, :200], tmp_path / "grey.png", CAT[:1, :1], CAT[::-1]]
    dino = DinoPatches(24, batch_size=3)
    bags = dino.transform(images)
    for image, bag in zip(images, bags, strict=True):
        np.testing.assert_allclose(bag, dino.extract(image).descriptors, atol=1e-4)
    as_colour = dino.extract(np.dstack(3 * [grey])).descriptors
    np.testing.assert_allclose(bags[2], as_colour, atol=1e-4)
    assert np.abs(bags[2] - bags[0]).max() > 0.01  # colour is used


@pytest.mark.parametrize("zoom", [1, 3])
@pytest.mark.parametrize("place", [(273, 35), (63, 77)])
def test_a_small_object_in_a_wide_image_is_found_at_its_frames(place, zoom):
    dino = DinoPatches(192)
    cat = DinoPatches(36).extract(CAT[20:290, 100:370]).descriptors.mean(axis=0)
    bag, frames = dino.extract(wide(*place).repeat(zoom, 0).repeat(zoom, 1))
    likest = frames[np.argsort(bag @ cat)[-9:], :2] / zoom  # it covers nine cells
    assert np.abs(np.median(likest, axis=0) - place).max() < 7
    assert np.mean(np.abs(likest - place).max(axis=1) < 21) > 0.75


def reopened(model, folder):
    """The model through a file, which names the weights and does not hold them."""
    save(model, path := folder / "model.npz")
    with np.load(path) as file:
        header = str(file["header"][()])
    assert NAME in header and REVISION in header
    assert (
        max(path.stat().st_size, len(pickle.dumps(model))) < 10**6
    )  # the network has 88 MB
    return load(path)


def test_a_pipeline_classifies(tmp_path):
    train, test = (make_tiles(n_per_class=3, part=part) for part in ("train", "test"))
    words = KMeansVocabulary(6, random_state=0)
    model = make_pipeline(DinoPatches(25), words, Normalizer(), LinearSVC())
    assert reopened(model.fit(*train), tmp_path).score(*test) > 0.85


def test_a_segmenter_finds_the_horse(tmp_path):
    images, masks = zip(*map(make_collage, range(2)))
    model = Segmenter(10, features=DinoPatches(196, extent=2.0), random_state=0)
    image, mask = make_collage(0, "test")
    assert reopened(model.fit(images, masks), tmp_path).score([image], [mask]) > 0.5


def test_a_pyramid_tells_left_from_right(tmp_path):
    images = [wide(x, 35) for x in (49, 287, 77, 259)]
    new = [wide(x, 35) for x in (105, 231)]
    words = KMeansVocabulary(4, random_state=0)
    pyramid = SpatialPyramid(DinoPatches(108), words, 2, random_state=0)
    model = make_pipeline(pyramid, LinearSVC(C=100, dual=False)).fit(
        images, [0, 1, 0, 1]
    )
    assert reopened(model, tmp_path).predict(new).tolist() == [0, 1]


def test_memory_follows_the_batch_and_not_the_images(tmp_path, monkeypatch):
    # Two threads double the peak only if their reads happen to overlap.
    monkeypatch.setattr("lmvlib._support.threads.thread_count", lambda: 1)
    Image.fromarray(CAT).save(path := tmp_path / "cat.png")
    dino = DinoPatches(24, batch_size=2)
    dino.transform([path])  # loads the network

    def peak(n):
        """NumPy's memory beyond the bags. torch's follows the batches it gets."""
        tracemalloc.start()
        bags = dino.transform(n * [path])
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most - sum(bag.nbytes for bag in bags)

    seen = []
    hook = torch.nn.modules.module.register_module_forward_hook(
        lambda module, _, out: (
            seen.append(out.last_hidden_state)
            if isinstance(module, Dinov2Model)
            else None
        )
    )
    with hook:
        dino.transform(5 * [path])
    assert [(len(s), s.requires_grad) for s in seen] == [(n, False) for n in (2, 2, 1)]
    assert peak(60) < 2 * peak(2)


def test_weights_may_lie_in_a_folder(network, tmp_path):
    network.save_pretrained(tmp_path)
    there = DinoPatches(6, weights=str(tmp_path)).extract(CAT).descriptors
    np.testing.assert_allclose(there, DinoPatches(6).extract(CAT)[0], atol=1e-5)


def test_missing_weights_say_what_to_fetch(tmp_path):
    with pytest.raises(OSError, match=f"hf download .* --revision {REVISION}"):
        DinoPatches(weights=str(tmp_path)).extract(CAT)


@pytest.mark.parametrize(("cell", "layers"), [(16, 1), (14, 2)])
def test_another_network_or_half_of_one_is_refused(tmp_path, cell, layers):
    sizes = dict(hidden_size=12, num_hidden_layers=1, patch_size=cell)
    Dinov2Model(Dinov2Config(**sizes)).save_pretrained(tmp_path)
    config = json.loads((path := tmp_path / "config.json").read_text())
    for key in "out_features", "out_indices", "stage_names":
        config.pop(key, None)
    path.write_text(json.dumps(config | {"num_hidden_layers": layers}))
    with pytest.raises(ValueError, match="weights must name a DINOv2 model"):
        DinoPatches(weights=str(tmp_path)).extract(CAT)


@pytest.mark.skipif(not (has_data("birds") and has_data("voc2005")), reason="no data")
def test_the_chapters_checks_come_out_again(capfd):
    [chapter] = chapters(["learnt_features"])
    assert execute(chapter, "check") == 0
    checked = re.findall(r"Checked (\w+)", capfd.readouterr().out)
    assert set(checked) == experiments(chapter)
