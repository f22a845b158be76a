"""The command that checks a folder of handed-in notebooks."""

import csv
import subprocess
import time

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from lmvlib.study.labs import marking

RIGHT = """%matplotlib inline
from lmvlib.models.themes.e_step import plain_e_step

def e_step(h, theta, beta):
    return plain_e_step(h, beta, theta, 1000)[1]
"""
STUB = "def elbo(*arguments):\n    raise NotImplementedError"


def hand_in(path, *cells):
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=list(map(new_code_cell, cells))), path)


def test_each_notebook_gets_its_own_results(tmp_path):
    folder, table = tmp_path / "in", tmp_path / "marks.csv"
    hand_in(folder / "007.ipynb", "import os; os._exit(3)")
    (folder / "1-2.ipynb").write_text("not a notebook")
    hand_in(folder / "=1+1.ipynb", "def e_step(h, theta, beta): return theta")
    hand_in(folder / "Zoë" / "lab.ipynb", "1 / 0", "input()", RIGHT, STUB)
    hand_in(folder / ".ipynb_checkpoints" / "old.ipynb", RIGHT)
    marking.main(["e_step", str(folder), str(table)])

    header, *rows = csv.reader(table.read_text("utf-8-sig").splitlines())
    assert header == list(marking.COLUMNS)
    assert [row[:3] for row in rows] == [
        ["007.ipynb", "e_step", "crashed"],
        ["007.ipynb", "elbo", "crashed"],
        ["1-2.ipynb", "e_step", "unreadable"],
        ["1-2.ipynb", "elbo", "unreadable"],
        ["'=1+1.ipynb", "e_step", "failed"],
        ["'=1+1.ipynb", "elbo", "missing"],
        ["Zoë/lab.ipynb", "e_step", "passed"],
        ["Zoë/lab.ipynb", "elbo", "not written"],
    ]
    assert rows[4][3].startswith("Your gamma is")


@pytest.mark.parametrize("hangs", [True, False])
def test_a_notebook_is_stopped_with_its_children(hangs, tmp_path, monkeypatch):
    pid, wait = tmp_path / "pid", subprocess.Popen.wait
    start = f"""import os, subprocess, sys, time
sleep = [sys.executable, "-c", "import time; time.sleep(600)"]
child = subprocess.Popen(sleep, start_new_session={hangs})
with open("pid", "w") as file:
    file.write(str(child.pid))
os.replace("pid", {str(pid)!r})"""
    hand_in(tmp_path / "lab.ipynb", start, "time.sleep(600)" if hangs else "")

    def wait_for_the_child(process, timeout=None):
        """Start the clock only when the child is there, however slow the machine."""
        while not pid.exists() and process.poll() is None:
            time.sleep(0.1)
        return wait(process, timeout)

    monkeypatch.setattr(subprocess.Popen, "wait", wait_for_the_child)
    [row] = marking.mark(tmp_path / "lab.ipynb", ["sweep"], 0.1 if hangs else 300)
    assert row[1] == ("timed out" if hangs else "missing")
    assert has_ended(int(pid.read_text()))


def has_ended(pid):
    """Whether a process is gone, or only waits to be collected, within a while."""
    for _ in range(300):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.1)
    return False


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t=", "\r\n="])
def test_no_cell_is_a_formula(start):
    assert marking.as_text(f"{start}A1").startswith("'")


def test_an_empty_folder_and_an_existing_table_are_refused(tmp_path, capsys):
    (table := tmp_path / "marks.csv").write_text("earlier marks")
    for message in "no notebook", "cannot create":
        with pytest.raises(SystemExit):
            marking.main(["gibbs", str(tmp_path), str(table)])
        assert message in capsys.readouterr().err
        hand_in(tmp_path / "lab.ipynb")
    assert table.read_text() == "earlier marks"
