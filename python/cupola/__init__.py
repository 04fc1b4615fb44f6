"""Published GPU methods under one roof."""

from cupola import _native

__version__ = _native.version
