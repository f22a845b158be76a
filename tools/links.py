"""The site's address, and Markdown links to it that read as they do on the site.

LMV_REPOSITORY is the repository's address on GitHub. LMV_SITE is the site's, where
that is not the repository's own Pages.
"""

import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urldefrag, urljoin

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.errors import ConfigError
from sphinx.util.docutils import new_document

from tools.excerpts import lookup
from tools.source_pages import page_name

REDIRECT = "link.html"
MARKS = {nodes.emphasis: "*", nodes.strong: "**", nodes.literal: "`", nodes.math: "$"}


def addresses(student: bool) -> tuple[str, str]:
    """The site's address and the repository's "owner/name". Either may be ""."""
    site, repository = os.environ.get("LMV_SITE"), os.environ.get("LMV_REPOSITORY")
    if site and not re.fullmatch(r"https?://[\w.~:/%+-]+", site):
        raise ConfigError(f"LMV_SITE must be like https://host/folder, not {site!r}")
    # What the repository publishes has the solutions.
    if not repository or student:
        return site.rstrip("/") + "/" if site else "", ""
    pattern = r"https://github\.com/([\w-]+)/([\w.-]+?)(\.git)?/?"
    if not (found := re.fullmatch(pattern, repository)):
        raise ConfigError(
            "LMV_REPOSITORY must be like https://github.com/owner/name, "
            f"not {repository!r}"
        )
    host, name = f"{found[1].lower()}.github.io", found[2]
    pages = f"https://{host}/{name * (name.lower() != host)}"
    return (site or pages).rstrip("/") + "/", f"{found[1]}/{name}"


def link(app: Any, page: str, role: str, target: str, title: str = "") -> str:
    """What a role on `page` becomes in its notebook, as Markdown.

    A link within the page stays within the notebook. One to another page leads to
    the site, or keeps only its words if the site has no address.
    """
    site = app.config.site
    if "{" in target:  # a field of an f-string, so the browser must look it up
        return _to_site(title or target, site, f"{REDIRECT}#{target}")
    if role == "source":
        one = lookup(target)
        return _to_site(f"`{one.name}`", site, f"{page_name(one)}.html#{one.name}")
    domain, _, kind = {"eq": "math:eq", "cite": "cite:p"}.get(role, role).rpartition(
        ":"
    )
    words = nodes.inline(text=title or target)
    pending = pending_xref("", words, refdomain=domain or "std", reftype=kind)
    pending.attributes |= {"reftarget": target, "refexplicit": bool(title)}
    tree = new_document(page)
    tree.settings.env = app.env
    tree += nodes.paragraph("", "", pending)
    app.env.resolve_references(tree, page, app.builder)
    return _markdown(tree[0], site, f"{page}.html")


def _to_site(words: str, site: str, path: str) -> str:
    return f"[{words}]({site}{path})" if site else words


def _markdown(node: nodes.Node, site: str, page: str) -> str:
    if not isinstance(node, nodes.Element):
        return node.astext()
    text = "".join(_markdown(child, site, page) for child in node.children)
    if isinstance(node, nodes.reference):
        address = f"#{node['refid']}" if "refid" in node else node["refuri"]
        path, anchor = urldefrag(urljoin(page, address))
        if path == page:
            return f"[{text}](#{anchor})"
        return _to_site(text, site, urljoin(page, address))
    mark = "" if "xref" in node["classes"] else MARKS.get(type(node), "")
    return f"{mark}{text}{mark}"


def _write_redirect(app: Any, error: Exception | None) -> None:
    """Write the page that sends link.html#label on to wherever that label is."""
    if error:
        return
    places = dict(app.env.domains["std"].anonlabels)
    for label, (page, _) in app.env.domains["math"].equations.items():
        places[label] = page, nodes.make_id(f"equation-{label}")
    table = {label: f"{page}.html#{anchor}" for label, (page, anchor) in places.items()}
    script = f"location.replace({json.dumps(table)}[location.hash.slice(1)] ?? './')"
    text = f"<!doctype html><title>Link</title><script>{script}</script>"
    Path(app.outdir, REDIRECT).write_text(text, encoding="utf-8")


def _configure(app: Any, config: Any) -> None:
    config.site, config.repository = addresses(config.student)


def setup(app: Any) -> None:
    app.setup_extension("tools.solutions")
    app.add_config_value("site", "", "html")
    app.add_config_value("repository", "", "html")
    app.connect("config-inited", _configure)
    app.connect("build-finished", _write_redirect)
