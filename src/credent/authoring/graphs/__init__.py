"""The inference network: `network` finds it, `layout` places it, and the others write it."""

from credent.authoring.graphs.network import Graph, graph

__all__ = ["Graph", "graph"]
