"""The parts of Experta that the rest of Credent derives from, or must recognise."""

from credent.experta_compat.stock import experta

BaseEngine, BaseMatcher = experta.KnowledgeEngine, experta.abstract.Matcher
BaseFact, BaseFactList = experta.Fact, experta.factlist.FactList
BaseRule, BaseDefFacts = experta.Rule, experta.DefFacts
BaseAgenda, BaseActivation = experta.agenda.Agenda, experta.activation.Activation
BaseStrategy, DepthStrategy = experta.abstract.Strategy, experta.strategies.DepthStrategy
