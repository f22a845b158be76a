"""Fetch one data set, so that its folder is either complete or absent.

Files gather in a hidden store, each named by its SHA-256, where a rerun finds
them. When all are there they are laid out in a folder, which one rename publishes.
"""

import hashlib
import shutil
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import pooch
from tqdm import tqdm

from data_scripts.download import Downloader
from lmvlib.io.atomic import replacing

ORIGINAL = "original"  # the downloaded archive's name in the store
INTERRUPTED = 130  # the exit status after Ctrl-C
RETRIES = 2  # for each file of a mirror
MAX_BYTES = 50_000_000  # a larger member of an archive is none of our files


@dataclass(frozen=True)
class DataSet:
    """What a data set holds, and where to get it."""

    name: str
    size: str
    credit: str
    files: dict[str, str]  # path in the set's folder -> SHA-256
    mirror: Callable[[str], str]  # path -> address
    original: str | None = None  # an archive's address
    original_hash: str | None = None
    mend: Callable[[str, bytes], bytes] | None = None  # undoes the mirror's edits


def fetch(data: DataSet, home: Path, archive: Path | None = None) -> None:
    """Put `data` in `home`, unless it is there; raise OSError or ValueError if not.

    `archive` takes the original's place. The mirror supplies what either lacks.
    """
    folder, store = home / data.name, home / f".{data.name}.partial"
    if folder.exists():
        _check_names(data, folder)
        print(f"{data.name}: already in {folder}")
        return
    print(f"{data.name}: {len(data.files):,} files, {data.size}")
    print(f"  Credit: {data.credit}")
    store.mkdir(parents=True, exist_ok=True)

    sources = [_from_original, _from_mirror] if data.original else [_from_mirror]
    if archive:
        _unpack(data, store, archive)
        sources = [_from_mirror]
    elif not (store / ORIGINAL).exists() and _missing(data, store) != list(data.files):
        sources.reverse()  # carry on file by file before starting a whole archive
    for source in sources:
        if _missing(data, store):
            try:
                source(data, store)
            except (OSError, ValueError) as error:
                print(f"  Failed: {error}")
    if missing := _missing(data, store):
        raise OSError(
            f"{len(missing):,} of {len(data.files):,} files are missing, such as "
            f"{missing[0]}. Run the command again to resume, or use --archive"
        )

    with tempfile.TemporaryDirectory(dir=store) as temporary:
        staged = Path(temporary, data.name)
        for path, sha in data.files.items():
            (staged / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(store / sha, staged / path)
            # Another run may have been writing to the store.
            pooch.hashes.hash_matches(staged / path, sha, strict=True, source=path)
        staged.rename(folder)
    shutil.rmtree(store, ignore_errors=True)
    print(f"  Verified, and saved in {folder}")


def fetch_files(data: DataSet, home: Path) -> None:
    """Add to `home` those of a few files that it lacks, from the mirror alone.

    Unlike `fetch`, this keeps what it got before it raises OSError or ValueError.
    """
    folder, store = home / data.name, home / f".{data.name}.partial"
    lacking = {
        path: sha
        for path, sha in data.files.items()
        if not (folder / path).exists() or pooch.file_hash(folder / path) != sha
    }
    print(f"{data.name}: {len(data.files):,} files, {len(lacking):,} to fetch")
    print(f"  Credit: {data.credit}")
    if not lacking:
        return
    data = replace(data, files=lacking)
    store.mkdir(parents=True, exist_ok=True)
    try:
        _from_mirror(data, store)
    finally:
        for path in lacking.keys() - _missing(data, store):
            with replacing(folder / path) as temporary:
                shutil.copyfile(store / lacking[path], temporary)
        shutil.rmtree(store, ignore_errors=True)


def fetch_each(sets: Iterable[DataSet], one: Callable[[DataSet], None]) -> int:
    """Call `one` on every set, reporting failures, and return a command's status."""
    pooch.get_logger().setLevel("WARNING")  # it would log a line for each file
    status = 0
    for data in sets:
        try:
            one(data)
        except (OSError, ValueError) as error:
            print(f"{data.name}: {error}", file=sys.stderr)
            status = 1
        except KeyboardInterrupt:
            print("\nInterrupted. Run the command again to resume.", file=sys.stderr)
            return INTERRUPTED
    return status


def _check_names(data: DataSet, folder: Path) -> None:
    """Refuse a folder that lacks files. Matching by stem admits re-encoded copies."""
    paths = [folder / path for path in data.files]
    parents = {path.parent for path in paths}
    stems = {file.with_suffix("") for parent in parents for file in parent.glob("*")}
    if absent := [path for path in paths if path.with_suffix("") not in stems]:
        raise FileExistsError(
            f"{folder} exists but lacks {len(absent):,} of {len(paths):,} files, such "
            f"as {absent[0].relative_to(folder).as_posix()}. Move it away and run "
            "again"
        )


def _missing(data: DataSet, store: Path) -> list[str]:
    """The paths for which the store has no sound copy."""
    return [
        path
        for path, sha in data.files.items()
        if not (store / sha).exists() or pooch.file_hash(store / sha) != sha
    ]


def _from_original(data: DataSet, store: Path) -> None:
    print(f"  Downloading {data.original}", flush=True)
    with Downloader(progress=True) as get:
        known = data.original, data.original_hash
        pooch.retrieve(*known, ORIGINAL, store, downloader=get)
    _unpack(data, store, store / ORIGINAL)


def _from_mirror(data: DataSet, store: Path) -> None:
    paths = {data.files[path]: path for path in _missing(data, store)}
    urls = {sha: data.mirror(path) for sha, path in paths.items()}
    print(f"  Downloading {len(paths):,} files from the mirror", flush=True)
    registry = {sha: sha for sha in paths}
    mirror = pooch.Pooch(store, "", registry, urls, retry_if_failed=RETRIES)

    def get(sha: str) -> None:
        def download(url: str, file: str, _: pooch.Pooch) -> None:
            downloader(url, file)
            if data.mend:
                Path(file).write_bytes(data.mend(paths[sha], Path(file).read_bytes()))

        try:
            mirror.fetch(sha, downloader=download)
        except ValueError as error:  # pooch would name the file by its hash
            raise ValueError(f"{urls[sha]} does not match its checksum") from error

    # The downloader closes first, or the pool would sit out its waits.
    with ThreadPoolExecutor(4) as pool, Downloader() as downloader:
        try:
            list(tqdm(pool.map(get, paths), total=len(paths), unit=" files"))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _unpack(data: DataSet, store: Path, archive: Path) -> None:
    """Keep the members whose checksums we know.

    Their names are never used, so any layout works and none can leave the store.
    """
    print(f"  Unpacking {archive}", flush=True)
    wanted, found = set(data.files.values()), False
    for content in _members(archive):
        if (sha := hashlib.sha256(content).hexdigest()) in wanted:
            (store / sha).write_bytes(content)
            found = True
    if not found:
        raise ValueError(f"{archive} holds no original file of {data.name}")


def _members(archive: Path) -> Iterator[bytes]:
    """The contents of each regular file in a zip or tar archive."""
    try:
        if tarfile.is_tarfile(archive):
            with tarfile.open(archive) as tar:
                for member in tar:
                    if member.isfile() and member.size <= MAX_BYTES:
                        yield tar.extractfile(member).read()  # type: ignore[union-attr]
        else:
            with zipfile.ZipFile(archive) as zipped:
                for info in zipped.infolist():
                    if info.file_size <= MAX_BYTES:
                        yield zipped.read(info)
    except Exception as error:  # each format and compression has errors of its own
        raise ValueError(f"cannot read {archive} as zip or tar: {error}") from error
