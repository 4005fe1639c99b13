"""Dask frames and --scheduler, on a cluster of worker processes on loopback."""

import os
import random
import socket
from pathlib import Path

import dask.dataframe
import pandas
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster
from random_tables import assert_scores, columns_of, consulted, random_cases, random_rules

import credent
from credent import CredentError
from credent.batch import cluster, scoring
from credent.batch.contradictions import ContradictionWarning
from credent.batch.scores import ScoreOptions
from credent.batch.streaming import score_file
from credent.cli import main
from credent.tabular.arrow.case_files import open_cases

HEAT = "IF heat is ?h AND ?h > 30 THEN fan runs {cf 0.5}\nIF heat is ?h THEN CALL watch(?h)"


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    # The scheduler's own HTTP server would otherwise take port 8787.
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, processes=True, **options) as local, Client(local) as client:
        yield client


def lazy(columns, partitions=3):
    return dask.dataframe.from_pandas(pandas.DataFrame(columns), npartitions=partitions)


def killer(mark: Path):
    """A function that ends the worker which first meets a heat of 45."""

    def watch(heat):
        if heat == 45 and not mark.exists():
            mark.write_text(str(os.getpid()))
            os._exit(1)

    return {"watch": watch}


def score(client, *arguments):
    address = ("--scheduler", client.scheduler.address)
    return CliRunner().invoke(main, ["score", *map(str, arguments), *address])


def test_each_row_is_what_consult_gives_for_random_rulesets(client):
    for seed in range(5):
        rng = random.Random(seed)
        rules, cases = credent.parse(random_rules(rng)), random_cases(rng, 30)
        threshold = rng.choice([None, 0.2])
        scores = credent.score(rules, lazy(cases), threshold=threshold, contradictions=True)
        assert isinstance(scores, dask.dataframe.DataFrame)
        assert_scores(columns_of(scores.compute()), consulted(rules, cases, threshold=threshold))


def test_nothing_is_scored_until_it_is_computed(client):
    scores = credent.score(credent.parse("IF a THEN b"), lazy({"a": [0.5, 0.5, 7.0]}), top=1)
    assert list(scores.columns) == ["top 1", "top 1 score"]
    assert scores.partitions[0].compute().values.tolist() == [["b", 0.5]]
    with pytest.raises(CredentError, match='partition 2, row 0: column "a"'):
        scores.compute()


def test_conclusions_that_repeat_a_cell_have_their_columns_in_every_partition(client):
    rules = credent.parse("IF colour is ?c THEN buy ?c")
    scores = credent.score(rules, lazy({"colour": ["red", "blue", "red"]})).compute()
    assert scores.to_dict("list") == {"buy blue": [0, 1, 0], "buy red": [1, 0, 1]}


def test_a_contradiction_on_a_worker_warns_the_client(client):
    scores = credent.score(credent.parse("IF a THEN b\nIF a THEN b {cf -1}"), lazy({"a": [1.0]}, 1))
    with pytest.warns(ContradictionWarning, match='partition 0, row 0: "b"'):
        scores.compute()
        client.run(lambda: None)


def test_a_dask_frame_has_no_trail(tmp_path):
    with pytest.raises(CredentError, match="--scheduler"):
        credent.score(credent.parse("IF a THEN b"), lazy({"a": [1]}), audit=tmp_path / "trail")


def test_the_command_writes_the_same_file_on_a_cluster(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scoring, "_BATCH_NUMBERS", 200)
    rng = random.Random(1)
    Path("r.rules").write_text(random_rules(rng))
    pandas.DataFrame(random_cases(rng, 200)).to_csv("cases.csv", index=False)
    here = CliRunner().invoke(main, ["score", "r.rules", "cases.csv", "-o", "here.csv"])
    there = score(client, "r.rules", "cases.csv", "-o", "there.csv", "--audit", "trail.jsonl")
    assert (there.exit_code, there.stderr) == (here.exit_code, here.stderr)
    assert Path("there.csv").read_text() == Path("here.csv").read_text()
    assert Path("trail.jsonl").read_text().count('"event":"case.scored"') == 200


def test_a_bad_cell_on_a_worker_is_named(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("r.rules").write_text("IF a THEN b")
    Path("cases.csv").write_text("id,a\nx,1\ny,7\n")
    done = score(client, "r.rules", "cases.csv", "-o", "out.csv")
    assert done.exit_code == 2
    assert done.stderr.startswith('cases.csv:3: column B ("a"): a certainty lies')
    assert not Path("out.csv").exists()


def test_a_scheduler_that_does_not_answer_gets_a_message(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECTION_TIMEOUT", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(CredentError, match="cannot connect"), cluster.connected(address):
            pass


def test_a_frames_answers_survive_a_worker_that_is_killed(client, tmp_path):
    functions = killer(mark := tmp_path / "killed")
    scores = credent.score(credent.parse(HEAT), lazy({"heat": range(60)}, 6), functions=functions)
    assert scores.compute()["fan runs"].tolist() == [0] * 31 + [0.5] * 29
    assert int(mark.read_text()) != os.getpid()


def test_a_files_answers_survive_a_worker_that_is_killed(client, tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "_SLOW_BATCH", 5)
    pandas.DataFrame({"heat": range(60)}).to_parquet(cases := str(tmp_path / "cases.parquet"))
    score_file(
        credent.parse(HEAT),
        open_cases(cases, None, None),
        output := str(tmp_path / "out.csv"),
        ScoreOptions(functions=killer(mark := tmp_path / "killed")),
        scheduler=client.scheduler.address,
    )
    assert pandas.read_csv(output)["fan runs"].tolist() == [0] * 31 + [0.5] * 29
    assert int(mark.read_text()) != os.getpid()


def test_workers_give_the_outputs_and_columns_that_were_found_beforehand(client, tmp_path):
    rules, cases, out = tmp_path / "r.rules", tmp_path / "in.jsonl", tmp_path / "out.csv"
    rules.write_text(
        "INPUT a.n: number\nINPUT a.at: time\nIF ?m = a.n + 1 THEN next is ?m\nLET t = a.at + 1"
    )
    cases.write_text(
        "".join(f'{{"a": {{"n": {n}, "at": "2026-01-0{n}T09:00Z"}}}}\n' for n in (1, 2))
    )
    assert score(client, rules, cases, "-o", out).exit_code == 0
    assert out.read_text().splitlines() == [
        "t,next is 2,next is 3",
        "2026-01-02T09:00:00+00:00,1,0",
        "2026-01-03T09:00:00+00:00,0,1",
    ]
    frame = lazy({"a.n": [1, 2], "a.at": ["2026-01-01T09:00"] * 2}, 2)
    assert credent.score(credent.load(rules), frame).compute()["next is 3"].tolist() == [0, 1]
