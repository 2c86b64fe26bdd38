"""The public objects through which a program uses a file."""
