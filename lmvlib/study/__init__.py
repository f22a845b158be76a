"""What the chapters share: records, metrics, plots and generated prose.

These modules need the `book` extra. The rest of the library does not use them.
"""
