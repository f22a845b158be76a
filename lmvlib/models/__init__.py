"""Descriptors or word counts -> fitted models."""
