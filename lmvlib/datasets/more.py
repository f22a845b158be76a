"""The images on which no setting was chosen: more ETH-80 objects, and more scenes."""

import numpy as np

from lmvlib.datasets.eth80 import load_eth80, load_views
from lmvlib.datasets.location import load_set
from lmvlib.datasets.scenes import split_scenes
from lmvlib.io.folders import Dataset


def load_eth80_more() -> Dataset:
    """820 images, as `load_eth80` gives them, of each class's other five objects."""
    return load_views("eth80_more")


def load_eth80_ten(seed: int = 0) -> Dataset:
    """820 images of all ten objects a class: 20 or 21 random views of each."""
    old, new = load_eth80(), load_eth80_more()
    paths = old.paths + new.paths
    both = Dataset(paths, np.r_[old.target, new.target], old.target_names)
    names, objects = np.unique([p.parent.name for p in paths], return_inverse=True)
    views = Dataset(paths, objects, names.tolist()).ranks(seed)
    # Half of 41: of a class's ten objects, every other one gives the odd view.
    chosen = np.flatnonzero(views < 20 + objects % 2)
    return both.subset(chosen[np.argsort(objects[chosen], kind="stable")])


def load_scenes_more() -> Dataset:
    """626 images of the two categories that Lazebnik, Schmid and Ponce added."""
    return load_set("scenes_more", 626)


def split_scenes15(seed: int = 0, n_train: int = 100) -> tuple[Dataset, Dataset]:
    """`split_scenes`, followed by "industrial" and "store" as classes 13 and 14."""
    train, test = split_scenes(seed, n_train)
    more = load_scenes_more()
    is_train = more.ranks(seed) < n_train  # none of these files has a twin

    def join(old: Dataset, new: Dataset) -> Dataset:
        target = np.r_[old.target, new.target + len(old.target_names)]
        names = old.target_names + new.target_names
        return Dataset(old.paths + new.paths, target, names)

    return join(train, more.subset(is_train)), join(test, more.subset(~is_train))
