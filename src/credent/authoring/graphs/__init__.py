"""The inference network: `network` finds it, `layout` places it, and the others write it."""

from credent.authoring.graphs.network import graph

__all__ = ["graph"]
