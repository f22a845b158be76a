"""The command, on a made-up data set. The real sets are never passed to it."""

import hashlib
import io
import os
import random
import signal
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import data_scripts
from data_scripts.__main__ import main
from data_scripts.download import Downloader
from data_scripts.fetch import DataSet, fetch
from lmvlib.datasets import data_home, has_data

FILES = {
    f"{kind}/{i}.jpg": random.Random(f"{kind}{i}").randbytes(2000)
    for kind in ("cat", "dog")
    for i in range(4)
}
FILES["cat/twin.jpg"] = FILES["cat/0.jpg"]
FILES["split.txt"] = b"cat/0.jpg\r\n"


def sha(content):
    return hashlib.sha256(content).hexdigest()


def pack(files, kind="zip"):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    else:
        with tarfile.open(fileobj=buffer, mode=f"w:{kind}") as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def tree(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def assert_complete():
    assert os.listdir(data_home()) == ["pets"]
    assert tree(data_home() / "pets") == FILES


def cut_short(handler):
    handler.send(b"the start", 2000)


@pytest.fixture
def pets(server):
    original = pack({f"v1/{k}": v for k, v in FILES.items()} | {"fox/0.jpg": b"extra"})
    server.files = {f"/mirror/{k}": v for k, v in FILES.items()} | {"/all": original}
    return DataSet(
        "pets",
        "18 kB",
        "a random number generator",
        {path: sha(content) for path, content in FILES.items()},
        f"{server.url}/mirror/{{}}".format,
        f"{server.url}/all",
        f"md5:{hashlib.md5(original).hexdigest()}",
    )


def test_an_extra_set_is_fetched_only_by_name(pets, server):
    foxes = replace(pets, name="foxes", files={"fox/0.jpg": sha(b"extra")})
    assert main([], [pets], [foxes]) == 0
    assert_complete()
    assert main(["foxes"], [pets], [foxes]) == 0  # from the same archive
    assert tree(data_home() / "foxes") == {"fox/0.jpg": b"extra"}
    assert server.requests == ["/all", "/all"]


def test_the_original_is_fetched_once_with_size_credit_and_progress(
    pets, server, capsys
):
    assert main([], [pets]) == 0
    out, err = capsys.readouterr()
    assert "18 kB" in out and pets.credit in out and "100%" in err
    assert main(["pets"], [pets]) == 0
    assert "already" in capsys.readouterr().out
    assert server.requests == ["/all"]
    assert_complete()


@pytest.mark.parametrize("fault", [None, b"<html>moved</html>", cut_short])
def test_the_mirror_replaces_a_bad_original(pets, server, fault):
    server.files["/all"] = fault
    assert main([], [pets]) == 0
    assert_complete()


@pytest.mark.parametrize("fault", [None, b"another picture", cut_short])
def test_a_bad_file_leaves_no_folder_and_a_rerun_resumes(pets, server, fault, capsys):
    good = dict(server.files)
    server.files |= {"/all": None, "/mirror/split.txt": fault}
    assert main([], [pets]) == 1
    assert not has_data("pets")
    assert "1 of 10 files are missing, such as split.txt" in capsys.readouterr().err
    server.files, server.requests = good, []
    assert main([], [pets]) == 0
    assert server.requests == ["/mirror/split.txt"]
    assert_complete()


def test_a_rerun_returns_to_the_original_if_the_mirror_still_fails(pets, server):
    del server.files["/mirror/split.txt"]
    assert main([], [replace(pets, original=None)]) == 1
    assert main([], [pets]) == 0
    assert_complete()


def test_a_file_damaged_between_runs_is_fetched_again(pets, server):
    pets = replace(pets, original=None)
    server.files["/mirror/split.txt"] = None
    assert main([], [pets]) == 1
    (data_home() / ".pets.partial" / pets.files["dog/1.jpg"]).write_bytes(b"")
    server.files["/mirror/split.txt"] = FILES["split.txt"]
    assert main([], [pets]) == 0
    assert_complete()


def test_a_passing_fault_is_retried(pets, server, monkeypatch):
    def busy(handler):
        server.files[handler.path] = FILES["dog/1.jpg"]
        handler.send_error(503)

    monkeypatch.setattr("data_scripts.fetch.RETRIES", 1)
    server.files["/mirror/dog/1.jpg"] = busy
    assert main([], [replace(pets, original=None)]) == 0
    assert_complete()


def too_many(status, retry_after):
    def answer(handler):
        handler.send_response(status)
        if retry_after:
            handler.send_header("Retry-After", retry_after)
        handler.send_header("Content-Length", "0")
        handler.end_headers()

    return answer


@pytest.mark.parametrize("path", ["/all", "/mirror/dog/1.jpg"])
@pytest.mark.parametrize(
    ("status", "header", "seconds"),
    [
        (429, "7", 7),
        (503, "7", 7),
        (429, "Wed, 21 Oct 2015 07:28:00 GMT", 0),
        (429, None, 60),
        (429, "soon", 60),
    ],
)
def test_a_busy_host_is_given_the_time_it_asks_for(
    pets, server, monkeypatch, path, status, header, seconds
):
    good, waits, start = dict(server.files), [], Downloader.__init__

    def wait(seconds):
        waits.append(seconds)
        server.files = good

    def without_delay(self, **options):
        start(self, **options)
        self.closed.wait = wait

    monkeypatch.setattr(Downloader, "__init__", without_delay)
    server.files[path] = too_many(status, header)
    assert main([], [pets if path == "/all" else replace(pets, original=None)]) == 0
    assert waits == [seconds] and server.requests.count(path) == 2
    assert_complete()


@pytest.mark.parametrize(("header", "n_requests"), [("3600", 1), ("0", 6)])
def test_a_host_that_stays_busy_is_reported(pets, server, capsys, header, n_requests):
    server.files["/mirror/split.txt"] = too_many(429, header)
    assert main([], [replace(pets, original=None)]) == 1
    assert f"split.txt: the host is busy, and asks us to wait {header} s" in (
        capsys.readouterr().out
    )
    assert server.requests.count("/mirror/split.txt") == n_requests


def test_a_failure_ends_the_waits_of_other_threads(pets, server):
    server.files = dict.fromkeys(server.files, too_many(429, "600"))
    server.files["/mirror/cat/twin.jpg"] = None  # the first to be asked for
    assert main([], [replace(pets, original=None)]) == 1


def test_files_share_connections(pets, server, monkeypatch):
    monkeypatch.setattr(server.RequestHandlerClass, "protocol_version", "HTTP/1.1")
    assert main([], [replace(pets, original=None)]) == 0
    assert len(server.requests) == 9 and len(server.clients) <= 4


def test_the_mirror_adds_what_the_original_lacks_and_its_edits_are_undone(pets, server):
    original = pack({k: v for k, v in FILES.items() if k != "split.txt"}, "gz")
    server.files |= {"/all": original, "/mirror/split.txt": None}
    pets = replace(pets, original_hash=sha(original), mend=lambda _, text: text.lower())
    assert main([], [pets]) == 1
    server.files["/mirror/split.txt"] = FILES["split.txt"].upper()
    assert main([], [pets]) == 0
    assert server.requests == ["/all", "/mirror/split.txt", "/mirror/split.txt"]
    assert_complete()


def test_a_killed_run_leaves_no_folder_and_a_rerun_completes(pets, server):
    def kill(handler):
        handler.send(b"the start", 2000)
        child.kill()

    server.files["/mirror/split.txt"] = kill
    # The child imports no module that holds a real address.
    code = f"""if True:
        from data_scripts.fetch import DataSet, Path, fetch
        mirror = "{server.url}/mirror/{{}}".format
        fetch(DataSet("pets", "", "", {pets.files}, mirror), Path({str(data_home())!r}))
    """
    root = Path(data_scripts.__file__).parents[1]
    child = subprocess.Popen([sys.executable, "-c", code], cwd=root)
    assert child.wait(60) != 0
    assert "/mirror/split.txt" in server.requests and not has_data("pets")
    stored = os.listdir(data_home() / ".pets.partial")
    kept = {f"/mirror/{path}" for path in FILES if pets.files[path] in stored}
    server.files["/mirror/split.txt"], server.requests = FILES["split.txt"], []
    assert main([], [pets]) == 0
    assert kept and kept.isdisjoint(server.requests)
    assert_complete()


def test_ctrl_c_stops_every_set(pets, server, capsys):
    def interrupt(handler):
        signal.raise_signal(signal.SIGINT)

    server.files["/all"] = interrupt
    # A background job starts with SIGINT ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert main([], [pets, replace(pets, name="more")]) == 130
    finally:
        signal.signal(signal.SIGINT, previous)
    assert server.requests == ["/all"] and not has_data("pets")
    assert "resume" in capsys.readouterr().err


def test_a_full_disk_leaves_no_folder_and_loses_no_download(pets, server):
    def full(source, target):
        raise OSError("No space left on device")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("shutil.copyfile", full)
        assert main([], [pets]) == 1
    assert not has_data("pets")
    assert main([], [pets]) == 0
    assert server.requests == ["/all"]
    assert_complete()


def test_a_set_that_fails_does_not_stop_the_next(pets):
    lost = replace(pets, name="lost", files={"absent.jpg": sha(b"")}, original=None)
    assert main(["lost", "pets"], [pets, lost, replace(pets, name="unasked")]) == 1
    assert [has_data(name) for name in ("lost", "pets", "unasked")] == [
        False,
        True,
        False,
    ]


def test_an_existing_folder_is_never_changed(pets, server, capsys):
    folder = data_home() / "pets"
    main([], [pets])
    (folder / "dog/1.jpg").rename(folder / "dog/1.png")
    assert main([], [pets]) == 0
    (folder / "dog/2.jpg").unlink()
    before = tree(folder)
    assert main([], [pets]) == 1
    assert "lacks 1 of 10 files, such as dog/2.jpg" in capsys.readouterr().err
    assert tree(folder) == before and server.requests == ["/all"]


@pytest.mark.parametrize("kind", ["zip", "", "gz", "bz2"])
def test_an_archive_needs_no_network_and_its_names_are_ignored(
    pets, server, tmp_path, kind
):
    names = ["../../up", str(tmp_path / "absolute"), *map(str, range(8))]
    archive = tmp_path / "mine"
    archive.write_bytes(pack(dict(zip(names, FILES.values())) | {"../x": b"x"}, kind))
    assert main(["pets", "--archive", str(archive)], [pets]) == 0
    assert server.requests == []
    assert set(tmp_path.iterdir()) == {archive, data_home()}
    assert_complete()


def test_links_and_huge_members_are_not_read(pets, tmp_path, monkeypatch):
    monkeypatch.setattr("data_scripts.fetch.MAX_BYTES", 1999)
    (tmp_path / "huge").write_bytes(FILES["dog/1.jpg"])
    with tarfile.open(tmp_path / "mine.tar", "w") as tar:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, "nowhere"
        tar.addfile(link)
        tar.add(tmp_path / "huge")
    (tmp_path / "mine.zip").write_bytes(pack({"huge": FILES["dog/1.jpg"]}))
    for name in ("mine.tar", "mine.zip"):
        with pytest.raises(ValueError, match=f"{name} holds no original file of pets"):
            fetch(pets, data_home(), tmp_path / name)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["zip", "", "gz", "bz2"]), st.floats(0, 0.999), st.booleans())
def test_a_damaged_archive_gives_the_right_files_or_an_error_that_names_it(
    pets, tmp_path_factory, kind, where, truncate
):
    content, home = bytearray(pack(FILES, kind)), tmp_path_factory.mktemp("home")
    at = int(where * len(content))
    content[at] ^= 0xFF
    (home / "mine").write_bytes(content[:at] if truncate else content)
    try:
        fetch(pets, home, home / "mine")
    except ValueError as error:
        assert str(home / "mine") in str(error) and not (home / "pets").exists()
    else:
        assert tree(home / "pets") == FILES


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["pets", "pest"], "no data set 'pest'; choose from pets"),
        (["--archive", __file__], "exactly one data set"),
        (["pets", "--archive", "absent.zip"], "absent.zip is not a file"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(pets, server, capsys, argv, message):
    with pytest.raises(SystemExit):
        main(argv, [pets])
    assert message in capsys.readouterr().err
    assert server.requests == [] and not data_home().exists()
