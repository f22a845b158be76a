"""Find the browser that prints and tests the book."""

import os
import shutil
import sys


def find_chromium() -> str:
    """The path of `chromium`, or of the program that CHROMIUM names."""
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    return program or sys.exit("install Chromium, or set CHROMIUM to one of its family")
