"""Reduces a dataset to its statistics."""
