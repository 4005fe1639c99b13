"""The engine whose facts change: Experta's `KnowledgeEngine`, with certainties."""

from credent.engine.knowledge_engine import KnowledgeEngine

__all__ = ["KnowledgeEngine"]
