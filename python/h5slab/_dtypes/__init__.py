"""Gives HDF5's elements their form in NumPy."""
