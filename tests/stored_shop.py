"""The Python rules that wrote `cases/trails/python.jsonl`, which names this module."""

from credent import AS, MATCH, NOT, TEST, Belief, Fact, Infer, KnowledgeEngine, Rule


class Parcel(Fact):
    pass


class Risky(Belief):
    pass


class Depot(KnowledgeEngine):
    heavy = Infer(
        Parcel(id=MATCH.id, kg=MATCH.kg), TEST(lambda kg: kg > 20), then=Risky(id=MATCH.id), cf=0.6
    )
    fragile = Infer(Parcel(id=MATCH.id, fragile=True), then=Risky(id=MATCH.id), cf=0.5)

    @Rule(AS.parcel << Parcel(id=MATCH.id, sent=False), NOT(Fact("closed")))
    def send(self, parcel, id):
        self.modify(parcel, sent=True)
        self.declare(Fact(receipt=id))
