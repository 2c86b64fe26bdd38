"""Transfers a dataset's elements through host memory."""
