"""What every folder may use: checks of arguments, vector instructions, threads."""

from lmvlib._support import cache as cache  # before any kernel is defined
