"""What only a whole process shows: start-up, a large file through the command, and memory.

python benchmarks/processes.py [--quick]
"""

import compileall
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import workloads
from reference import as_text

RULESETS = Path(__file__).parent.parent / "rulesets"
PYTHON = [sys.executable, "-c"]
COMMAND = [str(Path(sys.executable).with_name("credent")), "run"]
EXPERTA = (
    "import collections.abc as abc, collections; collections.Mapping = abc.Mapping; import experta"
)

RESIDENT = """
import resource
def resident():
    return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
"""
TOLD = """
import credent
rules = credent.parse("IF ?who has alibi AND all is lost THEN ?who is free")
engine = credent.KnowledgeEngine(rules)
engine.reset()
before = resident()
for n in range({count}):
    engine.tell(f"p{{n}} has alibi", (n + 1) / {count})
engine.run()
print(resident() - before)
"""
ASSERTED = """
import clips_peer
environment = clips_peer._environment(["(defrule r (alibi ?w ?c) (lost) => (assert (free ?w)))"])
before = resident()
for start in range(0, {count}, 1000):
    facts = (f"(alibi p{{n}} {{(n + 1) / {count}}})" for n in range(start, start + 1000))
    environment.load_facts("".join(facts))
print(resident() - before)
"""
CHURNED = """
import credent
engine = credent.KnowledgeEngine(credent.parse("IF ?who has alibi THEN ?who is free"))
engine.reset()
for n in range({count}):
    if n == 1000:
        before = resident()
    engine.tell(f"p{{n}} has alibi", 0.5)
    engine.run()
    engine.forget(f"p{{n}} has alibi")
print(resident() - before)
"""


def best(command, rounds):
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - started)
    return min(times)


def start_up(rounds):
    # An installed package has its bytecode, and a checkout may not.
    compileall.compile_dir(RULESETS.parent / "src", quiet=1)
    stock = best([*PYTHON, EXPERTA], rounds)
    print(f"import experta: {stock * 1e3:.0f} ms")
    courtroom = [*COMMAND, RULESETS / "courtroom.rules", RULESETS / "courtroom.facts"]
    for name, command in (
        ("import credent", [*PYTHON, "import credent"]),
        ("credent run", courtroom),
    ):
        took = best(command, rounds)
        print(f"{name}: {took * 1e3:.0f} ms, {took / stock:.2f} times as long")


def large_file(count):
    facts = workloads.suspects(count // 6, 1)
    with tempfile.TemporaryDirectory() as folder:
        rules, told = Path(folder, "theft.rules"), Path(folder, "theft.facts")
        rules.write_text(as_text(workloads.CAR_THEFT))
        told.write_text("".join(f"{sentence} {{cf {cf}}}\n" for sentence, cf in facts.items()))
        print(f"credent run on {len(facts):,} facts: {best([*COMMAND, rules, told], 1):.2f} s")


def memory(count):
    for name, code in (("told", TOLD), ("in CLIPS", ASSERTED), ("told and forgotten", CHURNED)):
        grown = int(subprocess.check_output([*PYTHON, RESIDENT + code.format(count=count)]))
        print(f"{count:,} facts {name}: {grown / 1e6:.0f} MB")


if __name__ == "__main__":
    quick = "--quick" in sys.argv
    start_up(1 if quick else 15)
    for size in (1_000,) if quick else (100_000, 1_000_000):
        large_file(size)
    memory(2_000 if quick else 1_000_000)
