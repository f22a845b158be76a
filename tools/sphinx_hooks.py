"""Our steps of the book's build: the API's docstrings and its scripts."""

import re
from typing import Any


def tidy(app: Any, what: str, name: str, obj: Any, options: Any, lines: Any) -> None:
    """Make our compact docstrings valid NumPy style."""
    text = re.sub(r"(?<=\w)_(?!\w)(?![^`\n]*`(?!\w))", r"\\_", "\n".join(lines))
    head, title, rest = text.partition("Attributes\n----------")
    rest = re.sub(r"(?m)^(\S.*?) : ", lambda m: m[1].replace("\\", "") + "\n    ", rest)
    lines[:] = (head + title + rest).split("\n")


def skip(app: Any, what: str, name: str, obj: Any, *rest: Any) -> bool | None:
    """Leave out the methods that scikit-learn adds to every estimator."""
    return True if re.fullmatch(r"set_\w+_request", name) else None


def drop_thebe(app: Any, name: str, template: str, context: Any, tree: Any) -> None:
    """Remove the unused scripts of Thebe: one is added twice, and fails."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes}"
    ]


def setup(app: Any) -> None:
    app.connect("html-page-context", drop_thebe)
    app.connect("autodoc-skip-member", skip)
    app.connect("autodoc-process-docstring", tidy, priority=400)  # before napoleon
