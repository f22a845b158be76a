"""Commands that maintain the book."""
