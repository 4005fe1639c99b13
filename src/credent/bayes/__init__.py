"""Bayes' rule over probability rulesets. `learning` makes such rulesets from tables."""

from credent.bayes.columns import column_reader
from credent.bayes.updating import Updater
from credent.bayes.weighing import Posteriors, posterior
from credent.compiler.hypotheses import bayes_model

__all__ = ["Posteriors", "Updater", "bayes_model", "column_reader", "posterior"]
