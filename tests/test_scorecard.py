"""The scorecard and the reference pages: nothing is left out, and no link dangles."""

import re
import runpy

import matplotlib
import nbformat
import pandas as pd
import pytest

from lmvlib.study import page
from lmvlib.study.storage import BOOK
from tools.chapters import chapters

SCORECARD = BOOK / "start" / "scorecard.py"
PAGES = [BOOK / "reference" / f"{n}.md" for n in ("errata",)]
CONTENTS = {
    "Fei-Fei and Perona": {
        "Table": range(1, 3),
        "Figure": range(1, 12),
    },
    "Larlus and Jurie": {
        "Table": range(1, 5),
        "Figure": range(1, 13),
    },
}
LINK = re.compile(r"\{(ref|eq|prf:ref)\}`(?:[^`<]*<)?([\w-]+)>?`")
each_paper = pytest.mark.parametrize("paper", CONTENTS)


def read(path):
    """A page's Markdown, with that of a chapter's outputs."""
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    parts = []
    for cell in nbformat.read(path.with_suffix(".ipynb"), 4).cells:
        parts += [cell.source] * (cell.cell_type == "markdown")
        for output in cell.get("outputs", []):
            parts.append(output.get("data", {}).get("text/markdown", ""))
    return "\n".join(parts)


def rows(path, paper, kind):
    """The number and the text of each table row of this kind, under a paper."""
    part = read(path).split(f"\n## {paper}\n")[1].split("\n## ")[0]
    return re.findall(rf"^\| (?:\*\*|\{{ref\}}`){kind} ([\d.]+)(.*)", part, re.M)


def expected(paper, kind):
    numbers = CONTENTS[paper][kind]
    return numbers.split() if isinstance(numbers, str) else list(map(str, numbers))


def run_scorecard():
    matplotlib.use("agg")
    return runpy.run_path(str(SCORECARD))


@pytest.fixture(scope="module")
def card():
    return run_scorecard()


@each_paper
@pytest.mark.parametrize("kind", ["Table", "Figure"])
def test_every_table_and_figure_has_a_verdict(paper, kind):
    found = rows(SCORECARD, paper, kind)
    assert {number for number, _ in found} == set(expected(paper, kind))
    verdict = r"\*\*(reproduced|same trend|not reproduced|illustration)"
    assert all(re.search(verdict, text) for _, text in found)


@pytest.mark.parametrize("path", [SCORECARD, *PAGES], ids=lambda p: p.stem)
def test_every_link_has_a_target(path):
    pages = [*chapters(), *BOOK.rglob("*.md")]
    book = "\n".join(p.read_text(encoding="utf-8") for p in pages)
    blocks = re.findall(r":label: ([\w-]+)", book)
    targets = {
        "ref": re.findall(r"^(?:# )?\(([\w-]+)\)=$", book, re.M) + blocks,
        "eq": re.findall(r"\$\$ \(([\w-]+)\)", book),
        "prf:ref": blocks,
    }
    links = LINK.findall(read(path))
    assert len(links) == len(re.findall(r"\{(?:ref|eq|prf:ref)\}", read(path))) > 0
    assert {label for role, label in links if label not in targets[role]} == set()


def test_the_errata_agree_with_the_published_tables():
    value = pd.read_csv(BOOK / "published.csv", index_col="key").value

    def gains(keys, method, baseline):
        ours = value.filter(regex=keys).filter(like=method)
        gain = ours - value[ours.index.str.replace(method, baseline)].to_numpy()
        return f"{gain.min():.1f} to {gain.max():.1f} points"

    text = " ".join(read(PAGES[0]).split())
    assert gains(r"topics/eth80/[1-9].*mean", "lda-voc", "std-lda") in text
    assert gains(r"lj/words/b", "lda-voc", "kmeans") in text
    words = value["lj/words/birds/1000/lda-voc-bof"]
    topics = value["lj/topics/birds/300/bayes/lda-voc/mean"]
    assert f"{words - topics:.1f} points" in text


def test_every_published_accuracy_is_plotted_or_excused(card):
    values = pd.read_csv(BOOK / "published.csv", index_col="key")
    percentages = values.index[values.unit == "%"]
    excused = percentages.str.contains(r"vogel|oliva|voc2005/.*/\d$")
    plotted = {n.key for part in card["SERIES"] for n in card["NUMBERS"][part]}
    assert plotted == set(percentages[~excused])


def test_the_page_shows_every_row_that_the_summary_counts(card):
    for paper in CONTENTS:
        shown = rows(SCORECARD, paper, "(?:Table|Figure|Sections?)")
        for name in ("YES", "ABOVE", "TREND", "NO", "PICTURE"):
            n = sum(f"**{card[name]}**" in text for _, text in shown)
            assert n == card["count"](paper, card[name])


@pytest.mark.parametrize(
    ("trend", "in_full", "gaps", "verdict"),
    [
        (None, True, [-2.9, 2.9], "reproduced"),
        (None, True, [0, 3.1], "reproduced or exceeded"),
        (None, True, [20, -3.1], "not reproduced"),
        (None, False, [], "not reproduced"),
        (True, True, [20, -3.1], "same trend"),
        (True, False, [0], "same trend"),
        (False, True, [0], "not reproduced"),
    ],
)
def test_the_rule(card, trend, in_full, gaps, verdict):
    key = "fp/top_two"
    numbers = [card["Number"]("", key, [page.published(key) + gap]) for gap in gaps]
    assert card["judge"](trend, in_full, numbers) == verdict


@pytest.mark.parametrize(
    ("better", "verdict"),
    [
        ([5, 6, 7], "reproduced"),
        ([-1, 1, 3], "same trend"),
        ([-3, 0, 1], "not reproduced"),
    ],
)
def test_a_comparison_is_judged_by_its_worst_case(card, better, verdict):
    found = card["gains"]([([9, 10, 11], [0, 0, 0]), (better, [0, 0, 0])])
    assert card["judge_gains"](found) == verdict


def test_a_verdict_follows_the_published_value(card, monkeypatch):
    def verdict(card):
        return {r.item: r.verdict for r in card["ROWS"]["words"]}["Table 3"]

    real = page.published
    monkeypatch.setattr(page, "published", lambda k: real(k) + 7 * ("best_run" in k))
    assert (verdict(card), verdict(run_scorecard())) == ("reproduced", "not reproduced")
