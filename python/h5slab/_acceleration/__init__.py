"""Serves the calls that other libraries in this process make to libhdf5."""
