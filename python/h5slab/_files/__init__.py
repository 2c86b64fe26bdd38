"""Keeps the state that all the objects of an open file share."""
