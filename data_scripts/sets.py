"""Where the data sets come from."""

import gzip
from dataclasses import replace
from pathlib import Path

from data_scripts.fetch import DataSet

GITHUB = "https://raw.githubusercontent.com"
PONCE = (
    "https://web.archive.org/web/20070829035029/"
    "http://www-cvr.ai.uiuc.edu/ponce_grp/data"
)


def _checksums(name: str) -> dict[str, str]:
    """Read a list in the format of `sha256sum` as {path: SHA-256}."""
    path = Path(__file__).parent / "checksums" / f"{name}.sha256.gz"
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    return {file: sha for sha, file in map(str.split, lines)}


def _birds(path: str) -> str:
    # Later commits hold resized images.
    root = "castellwhite/BirdsClassification/351087e3ce23f0601e00ee3cda79e5fbd14098bc"
    return f"{GITHUB}/{root}/{'' if path.endswith('.txt') else 'birds/'}{path}"


def _butterflies(path: str) -> str:
    root = "DeepakPawar1/ImageDetection/0e8eba9f386307b520062fc3f8e6503bf5618efc"
    return f"{GITHUB}/{root}/training_set/{path}"


def _scenes(path: str) -> str:
    root = "Va-Ns/Spatial-Pyramid-Matching/2232509ddeee4e3a1b4d8958479f2e3270a72a66"
    return f"{GITHUB}/{root}/scene_categories/{path}"


def _eth80(path: str) -> str:
    root = "chenchkx/ETH-80/9243466b9ca5f15765c88fdaf17c4f10c15a8574"
    folder, file = path.split("/")  # the mirror has car5 in 2/5
    kind = folder.rstrip("0123456789")
    number = ("apple", "car", "cow", "cup").index(kind) + 1
    # It numbers each class's objects from 1 to 10, and there is no car 4, 8 or 10.
    moved = {"car11": "4", "car12": "8", "car14": "10"}
    place = moved.get(folder, folder.removeprefix(kind))
    return f"{GITHUB}/{root}/{number}/{place}/{file}"


def _voc2005(path: str) -> str:
    root = "Smfun12/object_detection/ad879411ff51525c8bd09de4ad19fee78b2aeba6"
    if path.startswith("imgsets/"):
        root = "pomxipum/ASL-project/93efe3f98f3e5f319e95d0fb2e6a3fc060fcbb62"
    return f"{GITHUB}/{root}/{path}"


def _mend_split_list(path: str, content: bytes) -> bytes:
    """The mirror's lists name its author's descriptor files, not the annotations."""
    if path.startswith("imgsets/"):
        return content.replace(b"/DescSIFT/", b"/Annotations/")
    return content


# "At most" is the size of the images as uncompressed RGB.
SETS = (
    DataSet(
        "birds",
        "45 MB",
        "Lazebnik, Schmid and Ponce, ICCV 2005",
        _checksums("birds"),
        _birds,  # the original archive's name is unknown
    ),
    DataSet(
        "butterflies",
        "44 MB",
        "Lazebnik, Schmid and Ponce, BMVC 2004",
        _checksums("butterflies"),
        _butterflies,
        f"{PONCE}/butterflies/butterflies.zip",
        "md5:cc9bfe5e22f9001262b785ff33221581",
    ),
    DataSet(
        "scenes",
        "55 MB",
        "Oliva and Torralba 2001; Fei-Fei and Perona 2005; "
        "distributed by Lazebnik, Schmid and Ponce 2006",
        _checksums("scenes"),
        _scenes,
        f"{PONCE}/scene_categories/scene_categories.zip",
        "md5:58828019197b2ad0a7efb472e7a85c2a",
    ),
    DataSet(
        "eth80",
        "at most 170 MB",
        "Leibe and Schiele, CVPR 2003",
        _checksums("eth80"),
        _eth80,
        "https://datasets.d2.mpi-inf.mpg.de/eth80/eth80-cropped256.tgz",
        "sha256:3552a8199bbf011bcc795364496430dbf936816f89b96ddb7a28af67cc6e6c95",
    ),
    DataSet(
        "voc2005",
        "at most 940 MB",
        "Everingham et al. 2006; Graz-02 by Opelt, Pinz, Fussenegger and Auer 2006",
        _checksums("voc2005"),
        _voc2005,
        "http://host.robots.ox.ac.uk/pascal/VOC/download/voc2005_1.tar.gz",
        "md5:6fbeaee73a81c462b190ca837b977896",
        _mend_split_list,
    ),
)


def _more(name: str, size: str, credit: str) -> DataSet:
    """Further files from the same archive and mirror as the set `name`."""
    [data] = (data for data in SETS if data.name == name)
    more = f"{name}_more"
    return replace(data, name=more, size=size, credit=credit, files=_checksums(more))


# For the chapter "A clean test". These are fetched only by name.
EXTRA_SETS = (
    _more("eth80", "at most 170 MB", "Leibe and Schiele, CVPR 2003"),
    _more("scenes", "32 MB", "Lazebnik, Schmid and Ponce, CVPR 2006"),
)
