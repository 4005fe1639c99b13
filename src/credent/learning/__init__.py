"""Rules from a table of examples.

`features` decides what each column is, and `counting` counts its values in folds. `estimates`
turns the counts into probabilities and measures, and `writing` writes the rules.
"""

from credent.learning.learner import Learned, learn

__all__ = ["Learned", "learn"]
