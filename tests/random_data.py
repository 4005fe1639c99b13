"""Seeded inputs, records, expressions and LETs, for the cases of `random_cases.py`."""

from datetime import date

from reference import Input, Let

NUMBERS = [0, 1, 3, 12, 65, 100, 0.1, 0.2, 0.3, 2.675, 19.99, 100.1, -4.5]
DAYS = [date(2024, 2, 29), date(2025, 2, 28), date(2026, 1, 31), date(2026, 2, 1), date(2026, 3, 3)]
TEXTS = ["007", "Ann", "ann", "a and b"]
TIERS = ["gold", "silver", "tin"]
TIER_SENTENCES = [f"tier is {each}" for each in TIERS]
SIGNS = ["<", "<=", "=", "!=", ">=", ">"]


def random_inputs(rng):
    tier = rng.choice([{}, {}, {"optional": True}, {"default": "silver"}])
    return [
        Input("amount", "number"),
        Input("order.rate", "number", optional=True),
        Input("limit", "number", default=65),
        Input("member", "yes/no", optional=rng.random() < 0.5),
        Input("tier", f"one of {', '.join(TIERS)}", **tier),
        Input("order.due", "date"),
        Input("paid", "date", optional=True),
        Input("code", "text", optional=True),
        Input("items", "list", optional=True),
        Input("items.price", "number", optional=True),
        Input("items.kind", "text"),
    ]


def random_data(rng, inputs):
    """A value for each required input, and for most of the others."""
    values = {"number": NUMBERS, "yes/no": [True, False], "date": DAYS, "text": TEXTS}
    values["list"] = [[_item(rng) for _ in range(size)] for size in (0, 1, 3, 4)]
    return {
        each.name: rng.choice(values.get(each.type, TIERS))
        for each in inputs
        if not each.name.startswith("items.") and (each.is_required or rng.random() < 0.7)
    }


def _item(rng):
    price = {"price": rng.choice(NUMBERS)} if rng.random() < 0.8 else {}
    return {"kind": rng.choice(TEXTS), **price}


def as_record(data):
    """Nested, with dates as text, as it would come in a request."""
    record = {}
    for name, value in data.items():
        *outer, last = name.split(".")
        inner = record.setdefault(*outer, {}) if outer else record
        inner[last] = str(value) if isinstance(value, date) else value
    return record


class Expressions:
    """Well-typed expressions that cannot fail. They read the LETs below a `level`."""

    def __init__(self, rng, level, numbers=()):
        self._pick, self._rng = rng.choice, rng
        self._numbers = ["amount", "order.rate", "limit", *(f"n{at}" for at in range(1, level))]
        self._numbers += 3 * list(numbers)
        self._texts = ["code", *(f"word{at}" for at in range(1, level))]

    def condition(self):
        kind = self._pick(["truth", "truth", "truth", "ramp", "choice"])
        if kind == "choice":
            some = self._rng.sample(TIERS, 2)
            return "choice", "tier", *self._pick([("=", some[:1]), ("!=", some[:1]), ("in", some)])
        if kind == "ramp":
            return "test", f"ramp({self.number(1)}, {self._pick(['0, 100', '20, 0', '-5, 0.3'])})"
        return "test", self.truth(2)

    def number(self, depth=2):
        def part():
            return self.number(depth - 1)

        simple = [lambda: self._pick(self._numbers)] * 3 + [lambda: str(self._pick(NUMBERS))]
        compound = [
            lambda: f"({part()} {self._pick('+-*')} {part()})",
            lambda: f"({part()} {self._pick('+-')} {part()})",
            lambda: self._pick(["({} / 3 * 3)", "({} / 4)", "(({}) ^ 2)", "abs({})"]).format(
                part()
            ),
            lambda: self._pick(["round({}, 2)", "round({})", "floor({})", "ceil({})"]).format(
                part()
            ),
            lambda: f"{self._pick(['min', 'max'])}({part()}, {part()}{self._pick(['', ', 3'])})",
            lambda: f"if({self._logic(depth - 1)}, {part()}, {self._pick([part(), 'null'])})",
            lambda: f"if(limit != 0, round({part()} / limit, 2), 0)",
            lambda: f"({self._day()} - {self._day()})",
            lambda: self._pick(["years({}, order.due)", "weekday({})"]).format(self._day()),
            lambda: f"length({self.text(0)})",
            lambda: f"{self._pick(['count', 'sum', 'mean', 'min', 'max'])}(items.price)",
            lambda: f"sum(i.price * {self.number(0)} for i in items if i.kind != {self.text(0)})",
            lambda: f"count(i for i in items if i.price > {self.number(0)})",
        ]
        return self._pick(compound + simple * 2 if depth > 0 else simple)()

    def text(self, depth=1):
        simple = self._pick([*self._texts, f'"{self._pick(TEXTS)}"'])
        if depth <= 0:
            return simple
        other = self.text(0)
        chosen = f"if({self._logic(1)}, {simple}, {other})"
        return self._pick([simple, f"lower({simple})", f"{simple} + {other}", chosen])

    def truth(self, depth):
        def compared(part):
            return f"{part()} {self._pick(SIGNS)} {part()}"

        return self._pick(
            [
                *[lambda: compared(lambda: self.number(depth))] * 5,
                lambda: f"0.2 <= {self.number(depth - 1)} < {self.number(0)}",
                lambda: f"{self.number(depth - 1)} {self._pick(['in', 'not in'])} (0.3, 3, 65)",
                lambda: f"{self.number(0)} in items.price",
                lambda: compared(self._day),
                lambda: f"{self.text(depth - 1)} = {self.text(0)}",
                lambda: f"{self._pick(['contains', 'endswith'])}({self.text(0)}, {self.text(0)})",
                lambda: f"known({self.number(depth - 1)})",
                lambda: f"{self._pick(['any', 'all'])}(i.price >= {self.number(0)} for i in items)",
                lambda: "member",
            ]
        )()

    def _logic(self, depth):
        one, other = self.truth(depth), self._pick([self.truth(0), "tier = gold"])
        return self._pick([one, f"not {one}", f"{one} and {other}", f"{other} or {one}"])

    def _day(self):
        return self._pick(["order.due", "paid", "(order.due + 1)", str(self._pick(DAYS))])


def random_lets(rng, level, premise, numbers=()):
    """The rules of the LETs of one level. `premise` makes a premise from what lies below."""
    make, lets = Expressions(rng, level, numbers), []
    for output, value in ((f"n{level}", make.number), (f"word{level}", make.text)):
        for at in range(rng.randint(1, 3)):
            options = rng.choice([0, 0, 0, 5, -1]), rng.choice([None, None, 0.5])
            lets.append(Let(f"{output}_{at}", premise(), output, value(), *options))
        if rng.random() < 0.7:
            lets.append(Let(f"LET {output}", None, output, value()))
    return rng.sample(lets, len(lets))
