"""Transfers a dataset's elements through GPU memory."""
