"""The scorecard: nothing is left out, and every verdict follows its rule."""

import re
import runpy

import matplotlib
import nbformat
import numpy as np
import pandas as pd
import pytest

from lmvlib.study import page
from lmvlib.study.storage import BOOK, ROOT
from lmvlib.study.tables import judge_all

SCORECARD = BOOK / "start" / "scorecard.py"
ERRATA = BOOK / "reference" / "errata.md"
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
    verdict = (
        r"\*\*(holds|inconclusive|fails|matches|higher|lower|our test|illustration)"
    )
    assert all(re.search(verdict, text) for _, text in found)


def test_the_errata_agree_with_the_published_tables():
    value = pd.read_csv(BOOK / "published.csv", index_col="key").value

    def gains(keys, method, baseline):
        ours = value.filter(regex=keys).filter(like=method)
        gain = ours - value[ours.index.str.replace(method, baseline)].to_numpy()
        return f"{gain.min():.1f} to {gain.max():.1f} points"

    text = " ".join(read(ERRATA).split())
    assert gains(r"topics/eth80/[1-9].*mean", "lda-voc", "std-lda") in text
    assert gains(r"lj/words/b", "lda-voc", "kmeans") in text
    words = value["lj/words/birds/1000/lda-voc-bof"]
    topics = value["lj/topics/birds/300/bayes/lda-voc/mean"]
    assert f"{words - topics:.1f} points" in text


def test_every_published_accuracy_is_judged_or_excused(card):
    values = pd.read_csv(BOOK / "published.csv", index_col="key")
    percentages = values.index[(values.unit == "%") & values.index.str.match("lj/|fp/")]
    # The remark about 100% on ETH-80 is judged as a claim.
    excused = percentages.str.contains(
        r"vogel|oliva|eth80_bof|(?:voc2005|best_run)/.*/\d$"
    )
    assert sorted(card["numbers"].key) == sorted(percentages[~excused])


def test_no_number_matches_outside_the_margin_and_large_gaps_are_explained(card):
    shown = read(SCORECARD)
    for n in card["numbers"].itertuples():
        gap = np.mean(n.ours) - page.published(n.key)
        assert n.verdict == (
            "higher" if gap > 3 else "lower" if gap < -3 else "matches"
        )
        assert abs(gap) <= 5 or (n.why and f"the gap <{n.why}>`" in shown)


def test_the_page_shows_every_claim_that_it_counts(card):
    shown, rows = read(SCORECARD), card["rows"]
    for verdict in "holds", "inconclusive", "fails":
        assert shown.count(f"**{verdict}**<br>") == sum(rows.verdict == verdict)


def test_the_summary_lists_the_claims_that_fail(card):
    text = read(BOOK / "start" / "summary.md")
    part = text.split("## The claims that fail\n")[1].split("\n## ")[0]
    links = "".join(card["rows"].query("verdict == 'fails'").link)
    assert re.findall(r"<([\w-]+)>`", part) == re.findall(r"<([\w-]+)>`", links)


def test_the_readmes_accuracies_are_those_of_the_records(card):
    numbers = card["numbers"].set_index("key")
    for data in "birds", "butterflies":
        cells = [data.title()]
        for method in "lda-voc-bof", "kmeans-bof":
            number = numbers.loc[f"lj/words/{data}/1000/{method}"]
            cells += [page.spread(number.ours), f"*{number.theirs:.1f}*"]
        assert f"| {' | '.join(cells)} |" in read(ROOT / "README.md")


@pytest.mark.parametrize(
    ("gains", "verdict"),
    [
        ([(2, 1, 3), (5, 0.1, 9)], "holds"),
        ([(2, 1, 3), (5, -0.1, 9)], "inconclusive"),
        ([(2, 1, 3), (0, -1, 1), (-2, -3, -1)], "fails"),
    ],
)
def test_a_claim_is_judged_by_its_worst_case(gains, verdict):
    assert judge_all(gains) == verdict


@pytest.mark.parametrize(("shift", "verdict"), [(7, "lower: 2"), (-7, "higher: 2")])
def test_a_verdict_follows_the_published_value(monkeypatch, shift, verdict):
    real = page.published
    monkeypatch.setattr(page, "published", lambda k: real(k) + shift * ("best" in k))
    rows = run_scorecard()["rows"]
    assert rows[rows.link.str.contains("Table 3")].verdict.item() == verdict


@pytest.mark.parametrize(
    "path", ["README.md", "book/index.py", "book/start/summary.md"]
)
def test_the_count_is_repeated_word_for_word(path):
    count = re.search(r"Of \d+ published accuracies.*", read(SCORECARD))[0]
    text = (ROOT / path).read_text(encoding="utf-8").replace("\n# ", " ")
    assert count in " ".join(text.split())
