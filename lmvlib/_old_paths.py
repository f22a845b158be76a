"""Keep the import paths of release 0.1.0 working, for programs and for pickles."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec

# An old module, and the modules that hold its names now.
MOVED = {
    "_checks": ["_support.checks"],
    "_files": ["io.atomic"],
    "_simd": ["_support.simd"],
    "_threads": ["_support.threads"],
    "datasets.folder": ["io.folders", "datasets.location"],
    "datasets.images": ["io.images"],
    "datasets.masks": ["io.masks", "io.regions"],
    "models.bags": ["models.words.bags"],
    "models.blocked": ["models.lda.parallel_sweep"],
    "models.diagonal": ["models.mixture.diagonal_covariance"],
    "models.dirichlet": ["models.themes.dirichlet"],
    "models.documents": ["models.documents.sampler"],
    "models.gaussians": ["models.mixture.gaussians"],
    "models.kmeans": ["models.words.kmeans"],
    "models.lda": ["models.lda.estimator", "models.lda.sampler"],
    "models.mixture": ["models.mixture.estimator", "models.mixture.sampler"],
    "models.nearest": ["models.words.nearest_centers"],
    "models.sampler": ["models.mixture.sampler"],
    "models.start": ["models.mixture.starting_words"],
    "models.themes": ["models.themes.estimator", "models.themes.em"],
    "models.topic_step": ["models.chain.topic_step"],
    "models.topics": ["models.chain.assignments", "models.chain.fold_in"],
    "models.variational": ["models.themes.e_step"],
    "models.wishart": ["models.mixture.full_covariance"],
    "saving": ["io.archive"],
    "segmenter": ["models.documents.estimator"],
}


def _restore(old: str, new: list[str]) -> None:
    """Make the module `old` importable, with the public names of the modules `new`."""
    homes = [import_module(f"lmvlib.{name}") for name in new]
    if find_spec(old):  # the path is still in use, but some names have left it
        module = import_module(old)
    elif len(homes) == 1:  # the very module, so that setting a constant has its effect
        module = homes[0]
    else:
        module = module_from_spec(ModuleSpec(old, None))
    for home in homes:
        for name in vars(home).keys() - vars(module).keys():
            if not name.startswith("_"):
                setattr(module, name, getattr(home, name))
    parent, _, child = old.rpartition(".")
    sys.modules[old] = module
    setattr(sys.modules[parent], child, module)


for _old, _new in MOVED.items():
    _restore(f"lmvlib.{_old}", _new)
