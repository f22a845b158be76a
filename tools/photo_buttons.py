"""Credit the photographs under each figure, and offer those that the build lacks.

The button carries their addresses on the mirror, for book/_static/photos.js.
"""

import json
import re
from html import escape, unescape
from typing import Any
from urllib.parse import urlsplit

from docutils import nodes

from data_scripts.photos import locate


def photo_names(html: str) -> list[str]:
    """The photographs that the figures in an output of `show` or `play` name."""
    lists = re.findall(r' data-photos="([^"]*)"', html)
    names = (slot["name"] for slots in lists for slot in json.loads(unescape(slots)))
    return list(dict.fromkeys(names))


def offer(html: str) -> str:
    """What stands under an output that names photographs."""
    found = {name: locate(name) for name in photo_names(html)}
    credits = "; ".join(dict.fromkeys(data.credit for data, _ in found.values()))
    credit = f'<span class="credit">Photographs: {escape(credits)}.</span>'
    if ' data-overlay="' not in html:
        return f'<p class="photos">{credit}</p>'
    urls = {name: data.mirror(path) for name, (data, path) in found.items()}
    host = " and ".join(sorted({urlsplit(url).netloc for url in urls.values()}))
    return (
        f'<p class="photos" data-urls="{escape(json.dumps(urls))}" data-host="{host}">'
        f'<button type="button">Show the photographs from {host}</button> {credit} '
        '<span role="status"></span></p>'
    )


def add_offers(app: Any, tree: nodes.document, page: str) -> None:
    for node in list(tree.findall(nodes.raw)):
        if photo_names(node.astext()):
            try:
                line = nodes.raw("", offer(node.astext()), format="html")
            except ValueError as error:
                raise ValueError(f"{page}: {error}") from error
            node.parent.insert(node.parent.index(node) + 1, line)


def setup(app: Any) -> None:
    # After the numbering, which expects a figure's caption to follow it.
    app.connect("doctree-resolved", add_offers, priority=600)
