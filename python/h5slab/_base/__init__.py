"""Small helpers that need no open file."""
