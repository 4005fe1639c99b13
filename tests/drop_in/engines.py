"""Small engines for tests. `x` is the module credent or the module experta."""


def kinds(x, names):
    return [type(name, (x.Fact,), {}) for name in names.split()]


def noting(x, *conditions, **options):
    """A rule that notes the value of its variable `v`."""
    return x.Rule(*conditions, **options)(lambda self, v="fired": self.fired.append(v))


def naming(x, name, *conditions, **options):
    """A rule that notes `name`."""
    return x.Rule(*conditions, **options)(lambda self: self.fired.append(name))


def started(engine_class, **arguments):
    engine = engine_class()
    engine.fired = []
    engine.reset(**arguments)
    return engine


def engine_of(x, **members):
    return started(type("Engine", (x.KnowledgeEngine,), members))


def one_rule(x, *conditions):
    return engine_of(x, note=noting(x, *conditions))


def firings(engine, *facts):
    """Declare the facts, run, and give what this run noted, in order."""
    engine.fired = []
    for fact in facts:
        engine.declare(fact)
    engine.run()
    return engine.fired


def contents(engine):
    """Every fact after the initial one."""
    return [fact.as_dict() for fact in engine.facts.values()][1:]


def run_by_hand(engine):
    """The loop that programs write when they want to see each step."""
    engine.running = True
    while engine.running:
        engine.strategy.update_agenda(engine.agenda, *engine.get_activations())
        if (activation := engine.agenda.get_next()) is None:
            break
        named = {name: v for name, v in activation.context.items() if not name.startswith("__")}
        activation.rule(engine, **named)
    engine.running = False
