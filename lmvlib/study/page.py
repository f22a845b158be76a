"""What a chapter puts on the page: figures, tables, prose and published values."""

import base64
import html
import inspect
import io
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from string import Template
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import HTML, Markdown, display
from matplotlib.figure import Figure
from PIL import Image

from lmvlib.study.photos import make_room, paste_photos
from lmvlib.study.storage import BOOK

# Okabe and Ito's palette, which is safe for colour-blind readers.
COLORS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")

STYLE = {
    "figure.figsize": (7, 3.2),
    "figure.dpi": 130,
    "figure.constrained_layout.use": True,
    "font.size": 10.5,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": plt.cycler(color=COLORS),
    "legend.frameon": False,
    "image.cmap": "gray",
}

_said: set[tuple[str, str | None]] = set()


def subplots(*grid: int, **options: Any) -> tuple[Figure, Any]:
    """`plt.subplots` in the book's style. The page is 7 inches wide."""
    plt.get_backend()  # choosing a notebook's backend resets the style
    plt.style.use(STYLE)
    return plt.subplots(*grid, **options)


def show(
    figure: Figure, caption: str, *, alt: str, photo: bool = False, explorable: str = ""
) -> None:
    """Display a figure with a Markdown caption and alt text.

    `photo` stores it as a JPEG, which is much smaller for photographs. For those of
    the data sets, see `offer_photo`. With `explorable="bars"`, the site offers the
    interactive figure of book/_static/explore-bars.js under this one.
    """
    display(HTML(_image(figure, "jpeg" if photo else "png", alt, explorable)))
    say(caption)


def play(
    draw: Callable[[Any], Figure],
    values: Sequence[Any],
    label: str,
    caption: str,
    *,
    alt: str,
) -> None:
    """Display `draw(value)` for the one of `values` that a slider picks.

    Every picture is drawn now and kept in the page, which needs no kernel or network.
    """
    pictures = [
        f'<div data-label="{html.escape(f"{label} {value}")}"{" hidden" * (k > 0)}>'
        f"{_image(draw(value), 'webp', alt)}</div>"
        for k, value in enumerate(values)
    ]
    template = Template(Path(__file__).with_name("player.html").read_text())
    name, first = html.escape(label), html.escape(f"{label} {values[0]}")
    text = template.substitute(
        pictures="".join(pictures), last=len(values) - 1, name=name, first=first
    )
    display(HTML(text))
    say(caption)


def _image(figure: Figure, kind: str, alt: str, explorable: str = "") -> str:
    figure.savefig(buffer := io.BytesIO(), format="png", facecolor="white")
    picture: Image.Image = Image.open(buffer)
    slots, overlay = make_room(figure)
    plt.close(figure)
    more = {"data-photos": json.dumps(slots)} if slots else {}
    if explorable:
        more["data-explorable"] = explorable
    if overlay and (pasted := paste_photos(slots, overlay)):
        picture, kind = pasted, "jpeg"
    elif overlay:
        more["data-overlay"] = _address(overlay, "webp")
    source = _address(picture.convert("RGB"), kind)
    values = {"alt": " ".join(alt.split()), "src": source} | more
    attributes = "".join(f' {k}="{html.escape(v)}"' for k, v in values.items())
    return f'<img class="book-figure"{attributes}>'


def _address(picture: Image.Image, kind: str) -> str:
    picture.save(buffer := io.BytesIO(), kind, optimize=True, quality=85)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def say(text: str) -> None:
    """Display one paragraph of Markdown, typically an f-string of results."""
    display(Markdown(" ".join(text.split())))


def say_once(text: str, in_each_cell: bool = False) -> None:
    """`say` what has not been said yet. A script prints it."""
    shell = get_ipython()
    cell = getattr(shell, "parent_header", {}).get("msg_id")  # of this run of a cell
    occasion = text, cell if in_each_cell else None
    if occasion not in _said:
        _said.add(occasion)
        (say if shell else print)(" ".join(text.split()))


def live(text: str) -> None:
    """`say`, for numbers that vary between processors: the tests do not compare it."""
    say(f"**Live.** {text}")


def listing(function: Callable[..., Any]) -> None:
    """Display the code of a function that several chapters import."""
    display(Markdown(f"```python\n{inspect.getsource(function)}```"))


def table(rows: pd.DataFrame | Iterable[dict[str, Any]], caption: str = "") -> None:
    """Display rows of already formatted values. A frame's index is not shown.

    The site numbers a table that has a `caption`, which stands above it.
    """
    if caption:
        say(f"**Table.** {caption}")
    frame = pd.DataFrame(rows)
    cells = np.where(frame.isna(), "", frame.astype(object))
    lines = [frame.columns, ["---"] * frame.shape[1], *cells]
    display(Markdown("\n".join(f"| {' | '.join(map(str, r))} |" for r in lines)))


def spread(values: Any, digits: int = 1) -> str:
    """Mean ± sample standard deviation, or the value itself if there is only one."""
    values = np.atleast_1d(np.asarray(values, float))
    text = f"{values.mean():.{digits}f}"
    return text if len(values) == 1 else f"{text} ± {values.std(ddof=1):.{digits}f}"


def interval(mean: float, low: float, high: float) -> str:
    """A signed difference and its interval, as `paired_interval` returns them."""
    return f"{mean:+.1f} [{low:+.1f}, {high:+.1f}]"


def published(key: str) -> float:
    """A value from book/published.csv, the one table of published numbers."""
    return float(pd.read_csv(BOOK / "published.csv", index_col="key").value[key])
