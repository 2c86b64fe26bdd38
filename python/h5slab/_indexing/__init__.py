"""Turns an index into a selection that the library takes."""
