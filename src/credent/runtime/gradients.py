"""Many cases through a ruleset of plain sentences, and back again. It needs NumPy."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from credent.compiler.emit.arrays import Floats
from credent.compiler.emit.backward import BackwardDialect
from credent.compiler.one_line import one_line
from credent.compiler.program import Program
from credent.model.patterns import Pattern
from credent.values.thresholds import least_for

#: Takes the goals' certainties, with a row for each, and gives a loss's derivatives by them.
Loss = Callable[[Floats], Floats]


class Gradients:
    def __init__(self, program: Program, told: Sequence[Pattern], goals: Sequence[Pattern]) -> None:
        whole = one_line(program)
        assert whole is not None
        self._line, self._least = whole.line, least_for(program.ruleset.threshold)
        self._run = BackwardDialect(whole.line, program.convention).function()
        self._told, self._goals = (
            [whole.by_text[str(each)] for each in sentences] for sentences in (told, goals)
        )
        places = {id(rule): at for at, rule in enumerate(program.ruleset.inferences)}
        self._order = np.array([places[id(rule.rule)] for rule in whole.line.rules])

    def of(
        self, cfs: Floats, told: Floats, loss: Loss, softness: float = 0.0, squared: bool = False
    ) -> Floats:
        """The loss's derivative by the size of each inference's cf, summed over the cases.

        `told` has a row for each told sentence. With `squared`, each case adds its square instead.
        """
        line, found = self._line, np.zeros(len(cfs))
        slots = [*np.zeros((len(line.runs), told.shape[1]))]
        slots += [np.zeros(told.shape[1])] * (len(line.slots) - len(slots))
        for slot, certainties in zip(self._told, told):
            slots[slot] = certainties

        def of_goals() -> dict[int, Floats]:
            return dict(zip(self._goals, loss(np.array([slots[each] for each in self._goals]))))

        def tally(rule: int, pull: Floats, premise: Floats) -> None:
            if squared:
                pull = premise = pull * premise
            # `dot` would wake the threads of BLAS for each rule.
            found[self._order[rule]] = np.einsum("i,i", pull, premise)

        own = cfs[self._order].tolist()
        self._run(slots, [0] * len(slots), self._least, own, of_goals, tally, softness)
        return found
