"""Bayes' rule over probability rulesets. `learning` makes such rulesets from tables."""

from credent.bayes.hypotheses import bayes_model
from credent.bayes.updating import Updater
from credent.bayes.weighing import Posteriors, posterior

__all__ = ["Posteriors", "Updater", "bayes_model", "posterior"]
