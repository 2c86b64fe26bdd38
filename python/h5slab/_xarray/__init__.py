"""Joins xarray to netCDF-4 files."""
