#!python
"""Becomes the `h5slab` command, which lies inside the package, without importing that."""

import importlib.util
import os
import signal
import sys

package = importlib.util.find_spec("h5slab")
if package is None or package.origin is None:
    sys.exit("h5slab: this Python has no h5slab package")

# Python ignores these, and the command would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
command = os.path.join(os.path.dirname(package.origin), "bin", "h5slab")
os.execv(command, [command, *sys.argv[1:]])
