"""Adapters put an agent framework on the ledger. Each is a module here, and needs its extra."""

from ._options import AdapterOptions, PausedCall

__all__ = ["AdapterOptions", "PausedCall"]
