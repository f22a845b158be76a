"""The state of the library that is running: its text, its commit, and any edits."""

import hashlib
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE.parent
_HELP_EXPERIMENTS = "bags", "metrics", "steps"  # how those modules of `study` end


def hash_of_files() -> str:
    """A hash of all the library's source, as it is on disk now."""
    source = b"".join(path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")))
    return hashlib.sha256(source).hexdigest()[:16]


def git(*arguments: str) -> str:
    """What git prints, or nothing outside a repository."""
    if not (ROOT / ".git").exists():
        return ""
    done = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True)
    return done.stdout.decode().strip()


def is_edited() -> bool:
    """Whether the library's source differs from the last commit."""
    return bool(git("status", "--porcelain", "--", "lmvlib/*.py"))


def members() -> Iterator[tuple[str, Any]]:
    """The functions, methods and constants of the modules that compute results."""
    for path, module in list(sys.modules.items()):
        if path.startswith("lmvlib.study") and not path.endswith(_HELP_EXPERIMENTS):
            continue
        for name, value in vars(module).items() if path.startswith("lmvlib") else ():
            if callable(value) or name.isupper():
                yield f"{path}.{name}", value
            if isinstance(value, type) and value.__module__ == path:
                for attribute, member in vars(value).items():
                    if callable(member) or not attribute.startswith("_"):
                        yield f"{name}.{attribute}", member


# A running Python goes on using the code that it imported.
HASH = hash_of_files()
AS_IMPORTED = dict(members())
