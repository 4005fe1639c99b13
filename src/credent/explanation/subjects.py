"""What can be explained: a result or an engine, which is read and never changed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from credent.compiler.schemas import Location
from credent.compiler.splitting import Reading
from credent.consultation import Result
from credent.engine.knowledge_engine import KnowledgeEngine, session_of
from credent.errors import CredentError, UnknownStatement
from credent.model.statements import with_not
from credent.runtime import Inspector, Session
from credent.values.near_misses import did_you_mean, nearest

Subject = Result | KnowledgeEngine


def session_in(subject: Subject) -> Session:
    if isinstance(subject, Result):
        return subject.session
    if isinstance(subject, KnowledgeEngine):
        return session_of(subject)
    cause = f"a result or an engine is needed, not {type(subject).__name__}"
    raise CredentError(cause, hint="credent.consult(rules, facts) gives a result")


def is_output(session: Session, goal: object) -> bool:
    return isinstance(goal, str) and goal in session.program.decisions


def locate_goal(
    session: Session, goal: Any, parameters: Mapping[str, Any] | None = None
) -> Location:
    """Where a statement is kept. What is none may have been meant as the name of a LET."""
    try:
        return session.locate(goal, parameters)
    except UnknownStatement as error:
        program = session.program
        hint = did_you_mean(str(goal), program.decisions) or error.hint
        if is_output(session, goal) or str(goal) in program.inputs.declared:
            kind = "a LET" if is_output(session, goal) else "an input"
            cause = f"{goal} is {kind}, so it has a value and no certainty"
            raise UnknownStatement(cause, hint="name a statement") from None
        raise UnknownStatement(error.cause, hint=hint) from None


def worded(session: Session, reading: Reading) -> str:
    """A statement as results spell it, with its `is not` if it was asked for so."""
    table, key, sign = reading
    statement = session.program.vocabulary.statement(table, key)
    denial = with_not(statement.values) if sign < 0 else None
    return str(statement._replace(values=denial) if denial else statement)


def misspelling_in(session: Session, goal: str) -> tuple[str, str] | None:
    """A value of the goal that no fact has, and the one that it nearly spells."""
    if is_output(session, goal):
        return None
    (table, key), facts = session.locate(goal), Inspector(session)
    vocabulary = session.program.vocabulary
    if table not in vocabulary.sentences or facts.certainty((table, key)):
        return None
    values = vocabulary.statement(table, key).values
    told = (vocabulary.statement(*change.location).values for change in facts.all_told())
    words = dict.fromkeys(word for each in told for word in each if isinstance(word, str))
    for value in (values[at] for at in vocabulary.sentences[table].places):
        if isinstance(value, str) and value not in words and (meant := nearest(value, words)):
            return value, meant
    return None
