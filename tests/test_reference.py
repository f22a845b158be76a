"""The reference pages: nothing is left out, and no link dangles."""

import re

import pytest

from lmvlib.study import records
from lmvlib.study.storage import BOOK, ROOT
from tools.chapters import chapters

MAP, NOTATION = (BOOK / "reference" / f"{n}.md" for n in ("paper_map", "notation"))
PAGES = [MAP, NOTATION, BOOK / "reference" / "api.md", *sorted(BOOK.glob("library/*"))]
EQUATIONS = {"Fei-Fei and Perona": 11, "Larlus and Jurie": 4}
SECTIONS = {
    "Fei-Fei and Perona": "1 2 2.1 2.1.1 2.1.2 2.1.3 2.1.4 2.2 2.2.1 2.2.2 3 4 5",
    "Larlus and Jurie": "1 1.1 1.2 2 2.1 2.2 2.3 2.3.1 2.3.2 2.3.3 3 3.1 4 4.1 4.2 "
    "4.3 5 5.1 5.2 5.3 5.3.1 5.3.2 5.4 5.5 5.5.1 5.5.2 6",
}
LINK = re.compile(r"\{(ref|eq|prf:ref)\}`(?:[^`<]*<)?([\w-]+)>?`")
each_paper = pytest.mark.parametrize("paper", SECTIONS)


def read(*paths):
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def rows(paper, kind):
    """The number and the text of each of the map's rows of this kind."""
    part = read(MAP).split(f"\n## {paper}\n")[1].split("\n## ")[0]
    return re.findall(rf"^\| \*\*{kind} ([\d.]+)(.*)", part, re.M)


@each_paper
def test_every_section_has_a_place(paper):
    found = rows(paper, "Section")
    assert [number for number, _ in found] == SECTIONS[paper].split()
    assert all(LINK.search(text) for _, text in found)


@each_paper
def test_every_equation_leads_to_its_derivation_and_its_marked_lines(paper):
    labelled = r"^\(([\w-]+)\)=\n```\{excerpt\}(.*?)^```"
    excerpts = dict(re.findall(labelled, read(*PAGES), re.M | re.S))
    found = rows(paper, "Equation")
    assert [int(number) for number, _ in found] == [*range(1, EQUATIONS[paper] + 1)]
    for number, text in found:
        assert "{eq}" in text
        excerpt = excerpts[re.search(r"<(code-[\w-]+)>", text)[1]]
        assert "\n:mark: " in excerpt
        assert re.search(rf"[Ee]quations? (\d+ and )?{number}\b", excerpt)
        admitted = "No code computes" in " ".join(excerpt.split())
        assert admitted == ("Not computed directly" in text)


@pytest.mark.parametrize("path", sorted(BOOK.glob("*/*.md")), ids=lambda p: p.stem)
def test_every_link_has_a_target(path):
    book = read(*chapters(), *BOOK.rglob("*.md"))
    blocks = re.findall(r":label: ([\w-]+)", book)
    targets = {
        "ref": re.findall(r"^(?:# )?\(([\w-]+)\)=$", book, re.M) + blocks,
        "eq": re.findall(r"\$\$ \(([\w-]+)\)", book),
        "prf:ref": blocks,
    }
    links = LINK.findall(read(path))
    assert len(links) == len(re.findall(r"\{(?:ref|eq|prf:ref)\}", read(path)))
    assert {label for role, label in links if label not in targets[role]} == set()


def test_every_name_in_the_notation_is_in_the_library():
    words = set(re.findall(r"\w+", read(*(ROOT / "lmvlib").rglob("*.py"))))
    names = set(re.findall(r"(?<!\})`(\w{2,})`", read(NOTATION)))
    assert names and names - words == set()


def test_the_projects_running_times_are_those_of_the_records():
    text = read(BOOK / "reference" / "teaching.md")
    times = re.findall(r"`(\w+)` \| (\d+) s \| (\d+) min", text)
    assert len(times) == 3
    for name, run, study in times:
        seconds = records.load(name).seconds.median()
        assert (int(run), int(study)) == (round(seconds), round(50 * seconds / 60))
