"""An application that embeds the engine: a loan desk that revises its view as papers arrive.

Run it with `python examples/loan_desk.py [TRAIL]`.
"""

from __future__ import annotations

import sys

import credent

RULES = credent.parse("""
steady:   IF ?who has a steady income THEN ?who is creditworthy {cf 0.7}
repaid:   IF ?who repaid an earlier loan THEN ?who is creditworthy {cf 0.5}
indebted: IF ?who spends ?share percent on debts AND ?share > 40
          THEN ?who is creditworthy {cf -0.8}

approve:  IF ?who is creditworthy AND ?who has applied {threshold 0.75}
          THEN RETRACT ?who has applied; CALL approve(?who)
""")


class LoanDesk:
    """Keeps one engine for as long as the desk is open. The rules decide, and the desk acts."""

    def __init__(self, trail: str | None = None) -> None:
        self.approved: list[str] = []
        functions = {"approve": self.approved.append}
        self._engine = credent.KnowledgeEngine(RULES, functions=functions, audit=trail)
        self._engine.reset()

    def learn(self, sentence: str, cf: float | str = 1, **data: object) -> None:
        # Names go in as parameters, which are never parsed, so any name is safe.
        self._engine.tell(sentence, cf, **data)
        self._engine.run()

    def standing(self, applicant: str) -> float:
        return self._engine.certainty("?who is creditworthy", who=applicant)

    def settle_debts(self, applicant: str, share: int) -> None:
        self._engine.forget("?who spends ?share percent on debts", who=applicant, share=share)
        self._engine.run()

    def close(self) -> None:
        self._engine.close()


def main(trail: str | None = None) -> None:
    desk, applicant = LoanDesk(trail), "Mary Ann"

    def report(news: str) -> None:
        decision = "approved" if applicant in desk.approved else "waiting"
        print(f"{news:<28}{desk.standing(applicant):6.3f}  {decision}")

    desk.learn("?who has applied", who=applicant)
    desk.learn("?who has a steady income", 0.9, who=applicant)
    report("A payslip arrives")
    desk.learn("?who spends ?share percent on debts", who=applicant, share=45)
    report("The bank reports debts")
    desk.learn("?who repaid an earlier loan", "definitely", who=applicant)
    report("An old loan was repaid")
    desk.settle_debts(applicant, 45)
    report("The debts are settled")
    desk.close()


if __name__ == "__main__":
    main(*sys.argv[1:2])
