"""The Makefile, in a folder of its own. Nothing here installs anything."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    os.name == "nt" or not shutil.which("make"), reason="needs make and a POSIX shell"
)


@pytest.fixture
def make(tmp_path):
    for name in "Makefile", "pyproject.toml", "constraints.txt":
        shutil.copy(Path(__file__).parents[1] / name, tmp_path)
    with open(tmp_path / "Makefile", "a") as file:
        file.write("\nshow:\n\t@printenv LMV_DATA\n")

    def run(*arguments, **variables):
        env = {"PATH": os.environ["PATH"]} | variables
        options = {"cwd": tmp_path, "env": env, "capture_output": True, "text": True}
        return subprocess.run(["make", *arguments], **options)

    return run


@pytest.mark.parametrize("path", ["/my  data/a b", "~/my data", "my /$data", ""])
def test_the_data_folder_arrives_whole(make, tmp_path, path):
    expected = f"{tmp_path.resolve()}/{path}" if path.startswith("my") else path
    for done in make("show", LMV_DATA=path), make("show", f"LMV_DATA={path}"):
        assert done.stdout == expected + "\n"


@pytest.mark.parametrize(
    ("pretence", "message"),
    [
        ("sys.version_info = (3, 10)", "3.11 to 3.14"),
        ("sys.version_info = (3, 15)", "3.11 to 3.14"),
        ("sys.platform, platform.machine = 'darwin', lambda: 'x86_64'", "Intel Macs"),
    ],
)
def test_an_unsupported_python_leaves_no_venv(make, tmp_path, pretence, message):
    (tmp_path / "other.py").write_text(
        f"import platform, sys\n{pretence}\nassert sys.argv[1] == '-c'\n"
        "exec(sys.argv[2])"
    )
    done = make("book", f"PYTHON='{sys.executable}' other.py")
    assert done.returncode and message in done.stderr
    assert not (tmp_path / ".venv").exists()


def test_only_the_tests_install_the_test_tools(make):
    assert "[book]" in (book := make("-n", "book").stdout) and "test]" not in book
    assert "test]" in make("-n", "test").stdout
