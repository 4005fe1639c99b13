"""Rules from a table of examples.

`examples` reads the table, and `features` decides what each column is. `counting` counts them in
folds, `estimates` turns counts into probabilities and measures, and `writing` spells the rules.
"""

from credent.learning.learner import Learned, learn

__all__ = ["Learned", "learn"]
