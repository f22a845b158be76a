"""Write again only the pages that an edit can have changed.

Sphinx writes the pages that were edited, but not those that quote an edited page's
titles and numbers. So all are written when any title or number has changed.
"""

from pathlib import Path
from typing import Any


def quoted(env: Any) -> dict[str, Any]:
    """Everything of one page that another can show."""
    citations = env.domaindata.get("cite", {}).get("citations", [])
    proofs = getattr(env, "proof_list", {})
    return {
        "titles": {page: title.astext() for page, title in env.titles.items()},
        "chapters": {page: found[""] for page, found in env.toc_secnumbers.items()},
        "order": {page: list(pages) for page, pages in env.toctree_includes.items()},
        "labels": dict(env.domaindata["std"]["labels"]),
        "anchors": dict(env.domaindata["std"]["anonlabels"]),
        "terms": dict(env.domaindata["std"]["objects"]),
        "equations": dict(env.domaindata["math"]["objects"]),
        "numbers": dict(env.toc_fignumbers),
        "proofs": {label: proof["docname"] for label, proof in proofs.items()},
        "citations": {citation.key: citation.citation_id for citation in citations},
    }


def pages_that_quote(app: Any, env: Any) -> list[str]:
    """Every page if something quoted has changed, and otherwise none."""
    before, env.quoted = getattr(env, "quoted", None), quoted(env)
    env.everything_moved = env.quoted != before
    return sorted(env.found_docs) if env.everything_moved else []


def undo_letters(app: Any, env: Any) -> list[str]:
    """Give each appendix back the number that its letter replaced.

    Sphinx is about to number the pages, and would take each letter for a change.
    """
    numbered = getattr(env, "quoted", {}).get("chapters", {})
    for number, page in enumerate(numbered, 1):
        if page in env.toc_secnumbers:  # an edited page has lost its numbers
            env.toc_secnumbers[page][""] = (number,)
    return []


def keep_search_entries(app: Any) -> list[Any]:
    """Keep the search's index entries for the pages that were not written again.

    Sphinx reloads the words of the last build's search index, but not its entries.
    """
    builder = app.builder
    path = Path(builder.outdir) / builder.searchindex_filename
    if path.exists():
        old = builder.indexer_format.loads(path.read_text(encoding="utf-8"))
        entries = builder.indexer._index_entries
        kept = app.env.found_docs - set(entries)
        for name, places in old["indexentries"].items():
            for number, anchor, is_main in places:
                if (page := old["docnames"][number]) in kept:
                    rank = "main" if is_main else ""
                    entries.setdefault(page, []).append((name, anchor, rank))
    return []


def setup(app: Any) -> None:
    app.connect("env-get-updated", undo_letters, priority=400)
    app.connect("env-get-updated", pages_that_quote, priority=600)
    app.connect("html-collect-pages", keep_search_entries)
