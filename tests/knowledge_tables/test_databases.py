"""Knowledge from SQL dumps, SQLite and JSON."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner
from tables import CASES, brief, save

import credent
from credent import CredentError
from credent.cli import main
from credent.tabular.markup import plain_text

DUMPS = CASES.parent / "databases"
NAMES = "mariadb", "pg_copy", "pg_inserts", "pg_data_only", "sqlite"

#: Read off `source.sql`. Its last two rules are for a disease and a symptom that have gone.
KEBUN = [
    "daun kuning -> busuk akar 0.6",
    "batang d'arc lunak -> busuk akar 0.8",
    "daun kuning -> layu 0.3",
    "suhu 30° ke atas -> layu -0.5",
]
LISTS = """
CREATE TABLE symptoms (id int, name text);
CREATE TABLE diseases (id int, name text);
INSERT INTO symptoms VALUES (1, 'wilt'), (2, 'spots');
INSERT INTO diseases VALUES (1, 'rot'), (2, 'blight');
"""
RULES = "CREATE TABLE rules (id int, symptom_id int, disease_id int, cf float);\n"


def sqlite_file(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


@pytest.fixture(params=[*NAMES, "file", "windows"])
def kebun(request, tmp_path):
    if request.param == "file":
        script = (DUMPS / "source.sql").read_text(encoding="utf-8")
        return sqlite_file(tmp_path / "kebun #1?.sqlite3", script)
    if request.param == "windows":
        content = (DUMPS / "pg_copy.sql").read_bytes().replace(b"\n", b"\r\n")
        (path := tmp_path / "KEBUN.SQL").write_bytes(b"\xef\xbb\xbf" + content)
        return path
    return DUMPS / f"{request.param}.sql"


@pytest.fixture
def dump(tmp_path):
    def load(text, **options):
        (path := tmp_path / "db.sql").write_text(text, encoding="utf-8")
        return credent.load(path, **options)

    return load


def test_each_export_of_one_database_gives_its_rules_terms_questions_and_advice(kebun):
    rules = credent.load(kebun)
    assert brief(rules) == KEBUN
    assert dict(rules.terms) == {"tidak": 0, "cukup yakin": 0.6, "sangat yakin": 1}
    assert {each.subject: each.text for each in rules.questions} == {
        "daun kuning": 'Apakah daunnya "kuning"; atau pucat?',
        "suhu 30° ke atas": "C:\\baru?",
    }
    result = credent.consult(rules, {"G1": "cukup yakin"})
    assert result["P1"] == pytest.approx(0.36)
    assert result.advice("busuk akar") == "Kurangi air & pupuk.\n1. Cabut\n2. Tanam ulang"


def test_nothing_about_people_reaches_a_message_or_the_trail(kebun, log):
    commands = ["convert"], ["check"], ["run", "--fact", "G1", "--audit", str(log)]
    shown = [CliRunner().invoke(main, [name, str(kebun), *more]).output for name, *more in commands]
    assert "the tables of accounts, people and past results" in shown[0]
    for text in (*shown, log.read_text(encoding="utf-8")):
        assert not [w for w in ("SECRET", "pasien", "[users]", "diagnosa", "0.77 ") if w in text]


def test_what_convert_writes_reads_as_the_same_rules(kebun):
    rules = credent.load(kebun)
    again = credent.parse(CliRunner().invoke(main, ["convert", str(kebun)]).output)
    assert (brief(again), [e[:2] for e in again.captions]) == (
        KEBUN,
        [e[:2] for e in rules.captions],
    )


def test_a_sqlite_file_is_left_as_it_was(tmp_path):
    script = f"PRAGMA journal_mode=WAL; {LISTS} {RULES} INSERT INTO rules VALUES (1, 2, 1, 0.5);"
    path = sqlite_file(tmp_path / "kb.db", script)
    before = path.read_bytes()
    assert brief(credent.load(path)) == ["spots -> rot 0.5"]
    assert ([*tmp_path.iterdir()], path.read_bytes()) == ([path], before)


def test_rows_that_a_running_program_has_committed_are_read(tmp_path):
    with closing(sqlite3.connect(tmp_path / "kb.db")) as writer:
        writer.executescript(f"PRAGMA journal_mode=WAL; {LISTS} {RULES}")
        writer.executescript("INSERT INTO rules VALUES (1, 2, 1, 0.5)")
        assert brief(credent.load(tmp_path / "kb.db")) == ["spots -> rot 0.5"]


@pytest.mark.parametrize(
    "rows",
    [
        "REPLACE INTO `db`.`rules` VALUE (1, '1', 2, -.5)",
        "insert ignore into rules(cf,disease_id,symptom_id) values(-0.5,2,1);",
        "INSERT INTO rules VALUES (9, 2, 2, 1); DELETE FROM `rules`; # no; not 'this\n"
        "INSERT INTO rules VALUES /* ( */ (1, 1, 2, _utf8'-0.5');",
        "INSERT INTO rules VALUES (1, 1, 2, CAST('-0,5' AS CHAR)) ON DUPLICATE KEY UPDATE id=id;",
        "DROP TABLE rules; CREATE TABLE rules (id SERIAL, symptom_id int, disease_id int,"
        "made date, cf numeric(3, 2) DEFAULT -0.5, PRIMARY KEY (id), KEY k (cf));"
        "INSERT INTO rules (symptom_id, disease_id, made) VALUES (1, 2, NOW());",
    ],
)
def test_rows_as_programs_and_people_write_them(dump, rows):
    assert brief(dump(LISTS + RULES + rows)) == ["wilt -> blight -0.5"]


def test_rows_that_leave_out_their_ids_are_numbered(dump):
    text = LISTS.replace("id int", "id int AUTO_INCREMENT").replace(
        "symptoms VALUES (1, 'wilt'), (2, 'spots')", "symptoms (name) VALUES ('wilt'), ('spots')"
    )
    assert brief(dump(f"{text}{RULES}INSERT INTO rules VALUES (1, 2, 1, 1)")) == ["spots -> rot 1"]


def test_a_key_is_followed_to_the_column_that_it_names(dump):
    rules = dump(f"""
        CREATE TABLE symptoms (code int, id int, name text);
        CREATE TABLE diseases (id int, name text);
        INSERT INTO symptoms VALUES (2, 1, 'wilt'), (1, 2, 'spots');
        INSERT INTO diseases VALUES (1, 'rot');
        {RULES} INSERT INTO rules VALUES (1, 1, 1, 0.5);
    """)
    assert brief(rules) == ["wilt -> rot 0.5"]


def test_two_knowledge_bases_keep_their_own_numbers(dump):
    text = "".join(
        f"""CREATE TABLE {kind} (id int, name text, det_{kind} text);
        CREATE TABLE gejala_{kind} (kode_g{kind} int, nama_g{kind} text);
        CREATE TABLE aturan_{kind} ({kind}_id int, kode_g{kind} int, mb float, md float);
        INSERT INTO {kind} VALUES (1, '{name}', 'All about {name}.');
        INSERT INTO gejala_{kind} VALUES (1, '{sign}');
        INSERT INTO aturan_{kind} VALUES (1, 1, 0.8, 0.2);"""
        for kind, name, sign in [("hama", "ulat", "bolong"), ("penyakit", "karat", "bercak")]
    )
    rules = dump(text, measures="difference")
    assert brief(rules) == ["bolong -> ulat 0.6", "bercak -> karat 0.6"]
    assert [each.text for each in rules.advice] == ["All about ulat.", "All about karat."]


def test_each_row_is_a_rule_even_if_another_has_the_same_sides(dump):
    rules = dump(f"{LISTS}{RULES}INSERT INTO rules VALUES (1, 1, 1, 0.5), (2, 1, 1, 0.2)")
    assert credent.consult(rules, {"wilt": 1})["rot"] == pytest.approx(0.6)


def test_a_list_of_any_name_holds_the_conclusions_beside_symptoms_and_weights(dump):
    rules = dump(f"""{LISTS} DROP TABLE diseases;
        CREATE TABLE careers (id int, name text); INSERT INTO careers VALUES (4, 'gardener');
        CREATE TABLE links (symptom_id int, career_id int, cf float);
        INSERT INTO links VALUES (2, 4, 0.5);
    """)
    assert brief(rules) == ["spots -> gardener 0.5"]


def test_questions_and_advice_in_tables_of_their_own(dump):
    rules = dump(f"""{LISTS}{RULES} INSERT INTO rules VALUES (1, 1, 1, 0.5);
        CREATE TABLE questions (question_id int, symptom_id int, question text);
        INSERT INTO questions VALUES (1, 1, 'Does it wilt?');
        CREATE TABLE solutions (id int, text text);
        INSERT INTO solutions VALUES (5, 'Dry'), (6, 'Cut');
        CREATE TABLE cures_for (disease_id int, solution_id int);
        INSERT INTO cures_for VALUES (1, 6), (1, 5), (2, 5);
    """)
    assert [each[:2] for each in rules.captions] == [
        ("wilt", "Does it wilt?"),
        ("rot", "Cut"),
        ("rot", "Dry"),
    ]


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("datapasien", "nama text"),
        ("diagnosa", "user_id int"),
        ("diagnoses", "tanggal date"),
        ("checks", "umur int"),
        ("details", "konsultasi_id int"),
        ("entries", "cf_user float"),
        ("analyses", "name text"),
        ("diagnoses", "owner_name text"),
    ],
)
def test_past_results_are_never_taken_for_rules(dump, table, columns):
    text = f"""{LISTS} CREATE TABLE {table} (symptom_id int, disease_id int, cf float, {columns});
        INSERT INTO {table} VALUES (1, 1, 0.5, 1);"""
    with pytest.raises(CredentError, match="no table in it has rows that link") as caught:
        dump(text)
    assert table not in str(caught.value)
    assert brief(dump(f"{text}{RULES}INSERT INTO rules VALUES (1, 2, 2, 1)")) == [
        "spots -> blight 1"
    ]


def table(name, columns, *rows):
    values = ", ".join(f"({row})" for row in rows)
    return f"INSERT INTO {name} ({columns}) VALUES {values};\n"


WEIGHTED = table("rules", "symptom_id, disease_id, cf", "1, 1, 0.5")


@pytest.mark.parametrize(
    "cases",
    [
        table("results", "patient_name, verdict, cf", "'x', 'SECRET maybe', 0.5", "'y', 'no', 0"),
        table("diagnoses", "disease_id, advice", "1, 'SECRET'"),
        table("trials", "symptom, disease, cf", "'wilt', 'SECRET', 0.9"),
    ],
)
def test_cases_give_no_terms_advice_or_further_rules(dump, cases):
    assert "SECRET" not in dump(LISTS + WEIGHTED + cases).text.upper()


@pytest.mark.parametrize(
    ("column", "off", "on"),
    [("is_active", "'f'", "'t'"), ("aktif", 0, 1), ("is_deleted", "0x01", "0x00")],
)
def test_what_is_switched_off_is_left_out(dump, column, off, on):
    rows = f"1, 1, 0.5, {on}", f"2, 1, 0.5, {off}", f"1, 2, 0.5, {on}"
    rules = dump(
        table("symptoms", "id, name", "1, 'wilt'", "2, 'spots'")
        + table("diseases", f"id, name, {column}", f"1, 'rot', {on}", f"2, 'blight', {off}")
        + table("rules", f"symptom_id, disease_id, cf, {column}", *rows)
    )
    assert brief(rules) == ["wilt -> rot 0.5"]


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (
            LISTS
            + table("levels", "id, label, value", "1, 'Sure', 1", "2, 'Maybe', 0.4")
            + table("rules", "symptom_id, disease_id, level_id", "1, 1, 2"),
            ["wilt -> rot 0.4"],
        ),
        (
            LISTS + table("rules", "symptom_id, disease_id, cf", "'1,2', 1, 0.5", "2, 2, 1"),
            ["wilt AND spots -> rot 0.5", "spots -> blight 1"],
        ),
        (
            LISTS
            + table("rules", "id, disease_id, cf, deleted_at", "7, 1, 0.5, NULL", "8, 2, 1, '2025'")
            + table("rule_symptom", "id, rule_id, symptom_id", "1, 7, 1", "2, 7, 2", "3, 8, 1"),
            ["wilt AND spots -> rot 0.5"],
        ),
        (
            LISTS
            + table("pests", "id, name", "1, 'mites'")
            + table(
                "rules", "symptom_id, disease_id, pest_id, cf", "1, 1, NULL, 1", "2, NULL, 1, 1"
            ),
            ["wilt -> rot 1", "spots -> mites 1"],
        ),
        (
            table("diseases", "id, name", "1, 'rot'", "2, 'blight'")
            + table(
                "symptoms", "symptom_id, symptom, disease_id, cf", "1, 'a', 1, 1", "2, 'a', 2, 1"
            ),
            ["a -> rot 1", "a -> blight 1"],
        ),
        (
            table("consult_symptom", "id, name", "1, 'wilt'")
            + table("consult_disease", "id, name", "1, 'rot'")
            + table("consult_rule", "symptom_id, disease_id, cf", "1, 1, 0.5"),
            ["wilt -> rot 0.5"],
        ),
        (
            table("tgejala", "idg, nama", "'G1', 'wilt'")
            + table("penyakit_solusi", "kd_penyakit, nama_penyakit", "'P1', 'rot'")
            + table("pg", "idpg, g, kd_penyakit, cf, mb, md", "1, 'G1', 'P1', 0.5, 0, 0"),
            ["wilt -> rot 0.5"],
        ),
    ],
)
def test_schemas_as_projects_have_them(dump, text, rules):
    assert brief(dump(text, measures="difference")) == rules


def test_rival_tables_of_rules_are_refused_until_one_is_named(dump):
    text = LISTS + "".join(
        f"{RULES.replace('rules', name)} INSERT INTO {name} VALUES (1, 1, 1, {cf});"
        for name, cf in (("links", 0.5), ("results", 0.6), ("weights", 0.7))
    )
    with pytest.raises(CredentError, match="links and weights could each hold the rules"):
        dump(text)
    assert brief(dump(text, rule_table="results")) == ["wilt -> rot 0.6"]


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("INSERT INTO rules VALUES (1, 1, 1, 0.5), (2, 'SECRET", "db.sql:7: the ' that"),
        ("INSERT INTO rules VALUES (1, 1, 1, 0.5), (2, 'SECRET'", "db.sql:7: .* cut short"),
        ("INSERT INTO rules VALUES (1, 1, 1, 0.5),", "db.sql:7: .* cut short"),
        ("INSERT INTO rules VALUES (1, (SELECT 'SECRET'), 1, 0.5)", "not a plain number"),
        ("INSERT INTO rules SELECT 'SECRET'", "not a plain number"),
        ("INSERT INTO rules VALUES (1, 1, 'SECRET')", "too few values"),
        (
            "INSERT INTO rules VALUES (1, 1, 1, 1);\nUPDATE rules SET cf = 0",
            "db.sql:8: .* is ever run",
        ),
        ("INSERT INTO rules VALUES (1, 1, 1, 1); DELETE FROM rules LIMIT 1", "is ever run"),
        ("INSERT INTO rules VALUES (1, 1, 1, 1); ALTER TABLE rules CHANGE cf md int", "ever run"),
        ("REPLACE INTO rules VALUES (1, 1, 1, 1), (1, 1, 1, 0.5)", "have one id"),
        ("INSERT INTO rules VALUES (1, 1, 1, 1), (2, '1-2', 1, 1)", 'the symptom "1-2"'),
        ("COPY rules (id) FROM stdin;\nSECRET\n", "have no end"),
        ("INSERT INTO rules VALUES (1, 1, 1, 7)", r'db.sql\[rules\]:1: column D \("cf"\)'),
        ("INSERT INTO a.t VALUES (1); INSERT INTO b.symptoms VALUES (3, 'x');", "no table in it"),
    ],
)
def test_a_faulty_dump_is_refused_with_its_place_and_without_its_text(dump, rest, message, caplog):
    with pytest.raises(CredentError, match=message) as caught:
        dump(LISTS + RULES + rest)
    assert "SECRET" not in str(caught.value) + caplog.text


def test_a_table_that_is_passed_over_need_not_be_readable(dump):
    rest = "INSERT INTO users VALUES (MD5('x')); INSERT INTO menu VALUES (MD5('x'));"
    assert brief(dump(f"{LISTS}{RULES}INSERT INTO rules VALUES (1, 1, 1, 1); {rest}")) == [
        "wilt -> rot 1"
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.db", "cannot be read as SQLite"), ("a.sql", "has no rows"), ("a.json", "not JSON")],
)
def test_a_file_of_another_kind_is_refused(tmp_path, name, message):
    (tmp_path / name).write_text("IF a THEN b, and much more text than a header has room for\n" * 9)
    with pytest.raises(CredentError, match=message):
        credent.load(tmp_path / name)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlglot", None)
    monkeypatch.delitem(sys.modules, "credent.tabular.databases.dumps", raising=False)
    with pytest.raises(CredentError, match="needs the sql extra"):
        credent.load(DUMPS / "mariadb.sql")


SYMPTOMS = {"G1": "wilt", "G2": "spots"}
ROWS = [
    {"symptom": "wilt", "disease": "rot", "cf": 0.5},
    {"symptom": "spots", "disease": "rot", "cf": 1},
]


@pytest.mark.parametrize(
    "document",
    [
        ROWS,
        {"title": "Plants", "knowledge": {"rules": ROWS}},
        [{"type": "header"}, {"type": "table", "name": "rules", "data": ROWS}],
        {
            "symptoms": SYMPTOMS,
            "diseases": [{"code": "P1", "name": "rot", "symptoms": {"G1": 0.5, "G2": 1}}],
        },
        {
            "diseases": [
                {
                    "name": "rot",
                    "symptoms": [{"name": "wilt", "cf": 0.5}, {"name": "spots", "cf": 1}],
                }
            ]
        },
        {
            "symptoms": SYMPTOMS,
            "rules": {
                "R1": {"if": ["G1"], "then": "rot", "cf": 0.5},
                "R2": {"if": ["G2"], "then": "rot", "cf": 1},
            },
        },
        [{"if": ["wilt", "spots"], "then": "rot", "cf_of": {"wilt": 0.5, "spots": 1}}],
        {"symptoms": SYMPTOMS, "diseases": {"rot": {"G1": 0.5, "G2": 1}}},
    ],
)
def test_json_in_the_shapes_that_programs_keep(tmp_path, document):
    (tmp_path / "kb.json").write_text(json.dumps(document))
    assert brief(credent.load(tmp_path / "kb.json")) == ["wilt -> rot 0.5", "spots -> rot 1"]


def test_nested_weights_may_all_be_whole_numbers_or_be_measures(tmp_path):
    diseases = [
        {"name": "rot", "symptoms": {"wilt": {"mb": 0.8, "md": 0.2}}},
        {"name": "blight", "symptoms": {"spots": {"mb": 1, "md": 0}}},
    ]
    (tmp_path / "diseases.json").write_text(json.dumps(diseases))
    assert brief(credent.load(tmp_path, measures="difference")) == [
        "wilt -> rot 0.6",
        "spots -> blight 1",
    ]
    (tmp_path / "diseases.json").write_text(
        '[{"name": "rot", "symptoms": [{"name": "a", "cf": 1}]}]'
    )
    assert brief(credent.load(tmp_path)) == ["a -> rot 1"]


def test_a_folder_of_json_files_is_one_database(tmp_path):
    (tmp_path / "symptoms.json").write_text(json.dumps(SYMPTOMS))
    (tmp_path / "rules.json").write_text('[{"if": ["G1", "G2"], "then": "rot", "cf": 0.5}]')
    assert brief(credent.load(tmp_path)) == ["wilt AND spots -> rot 0.5"]
    # Beside a CSV file, JSON is facts.
    assert brief(credent.load(save(tmp_path, kb="if,then / a,b"))) == ["a -> b 1"]


def test_a_decision_table_may_be_kept_in_a_database(tmp_path):
    rows = [{"IF age": "< 18", "LET fee": 0}, {"IF age": "-", "LET fee": 5}]
    (tmp_path / "fees.json").write_text(json.dumps(rows))
    assert credent.consult(credent.load(tmp_path / "fees.json"), data={"age": 30}).outputs == {
        "fee": 5
    }


def test_advice_in_a_table_of_rules_is_read_only_if_it_goes_with_the_conclusion(tmp_path):
    save(tmp_path, kb="symptom,disease,cf,advice / a,rot,0.5,Repot / b,rot,0.5,")
    assert [each[:2] for each in credent.load(tmp_path).advice] == [("rot", "Repot")]
    save(tmp_path, kb="symptom,disease,cf,advice / a,rot,0.5,Repot / b,rot,0.5,Wait")
    assert credent.load(tmp_path).advice == ()


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("below <38 and >36, R&D", "below <38 and >36, R&D"),
        ("<p>One&nbsp;two</p><ul><li><p>a</p></li></ul>", "One two\n- a"),
        ("&lt;p&gt;One&lt;br&gt;two&lt;/p&gt;", "One\ntwo"),
        ("<style>p {}</style><script>alert(1)</script>Hi <img src=x onerror=y>there", "Hi there"),
        ("if <five kg.<br>Not more", "if <five kg.\nNot more"),
        ("<p>Use &lt;b&gt;</p><![if x", "Use <b>\n<![if x"),
    ],
)
def test_html_is_reduced_to_text(cell, text):
    assert plain_text(cell) == text


@pytest.mark.parametrize(
    "text",
    [
        "PRAGMA foreign_keys=OFF;\nCREATE TABLE rules (`symptom` TEXT, [disease] TEXT,"
        ' cf REAL DEFAULT (0.5), note TEXT DEFAULT "");\n'
        "INSERT INTO rules (symptom, disease, note) VALUES ('wilt', 'rot', unistr('a\\u000ab'));",
        "CREATE TABLE public.rules (key text, symptom text, disease text, cf real DEFAULT .5,"
        " made date);\nINSERT INTO public.rules VALUES ('', 'wilt', 'rot', DEFAULT, now());",
        "CREATE TABLE rules (symptom text, disease text, cf float, is_active bit(1) DEFAULT b'0');"
        + table("rules", "symptom, disease, cf", "'spots', 'rot', 0.1")
        + "INSERT INTO rules VALUES ('wilt', 'rot', 0.5, b'1'), ('x', 'rot', 0.2, _binary '\\0');",
        table("rules", "symptom, disease, cf", "'spots', 'rot', 0.1")
        + "TRUNCATE users, rules;"
        + table("rules", "symptom, disease, cf", "'wilt', 'rot', 0.5"),
    ],
)
def test_names_defaults_and_flags_as_each_database_writes_them(dump, text):
    assert brief(dump(text)) == ["wilt -> rot 0.5"]


def test_a_function_that_gives_a_number_is_refused(dump):
    with pytest.raises(credent.CredentError, match="not a plain number"):
        dump(table("rules", "symptom, disease, cf", "'wilt', 'rot', pi()"))


def test_a_database_in_use_is_read_as_committed_through_a_link(tmp_path):
    with closing(sqlite3.connect(tmp_path / "real.db")) as database:
        database.executescript(
            "PRAGMA journal_mode=WAL; CREATE TABLE rules (symptom, disease, cf);"
            "INSERT INTO rules VALUES ('wilt', 'rot', 0.5);"
        )
        (tmp_path / "link.db").symlink_to(tmp_path / "real.db")
        assert brief(credent.load(tmp_path / "link.db")) == ["wilt -> rot 0.5"]


def test_weights_in_json_may_be_text_and_a_missing_one_drops_nothing_in_silence(tmp_path):
    def load(weights):
        diseases = [
            {"name": "rot", "symptoms": weights},
            {"name": "rust", "symptoms": {"wilt": 0.2}},
        ]
        (tmp_path / "db.json").write_text(json.dumps({"diseases": diseases}))
        return credent.load(tmp_path / "db.json")

    assert brief(load({"wilt": "0,5"})) == ["wilt -> rot 0.5", "wilt -> rust 0.2"]
    with pytest.raises(credent.CredentError, match="no weight"):
        load({"wilt": None, "spots": 0.8})
