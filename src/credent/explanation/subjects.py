"""What can be explained: a result or an engine, which is read and never changed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from credent.compiler.schemas import LOOSE
from credent.compiler.vocabulary import Reading
from credent.consultation import Result
from credent.engine.knowledge_engine import KnowledgeEngine, session_of
from credent.errors import CredentError
from credent.model.statements import with_not
from credent.runtime.beliefs.store import Beliefs
from credent.runtime.session import Session
from credent.values.near_misses import nearest

Subject = Result | KnowledgeEngine


def session_in(subject: Subject) -> Session:
    if isinstance(subject, Result):
        return subject.session
    if isinstance(subject, KnowledgeEngine):
        return session_of(subject)
    cause = f"a result or an engine is needed, not {type(subject).__name__}"
    raise CredentError(cause, hint="credent.consult(rules, facts) gives a result")


def read_goal(session: Session, what: Any, parameters: Mapping[str, Any] | None = None) -> Reading:
    """Where a statement is kept. One that was not told and that no rule mentions is refused."""
    shape, key, sign = session.read(what, parameters)
    if shape == LOOSE and not key.kind and not session.beliefs.told(shape, key):
        raise session.program.vocabulary.stray(key)
    return shape, key, sign


def readable(session: Session) -> Beliefs:
    """The session's beliefs, or a copy where settling them would write to its trail."""
    beliefs = session.beliefs
    return copied(beliefs) if beliefs.unsettled and beliefs.listener is not None else beliefs


def copied(beliefs: Beliefs) -> Beliefs:
    """Beliefs that were told the same, and that nobody listens to."""
    copy = Beliefs(beliefs.program, beliefs.threshold, None)
    for entry in beliefs.all_told():
        copy.tell(*entry)
    return copy


def worded(session: Session, reading: Reading) -> str:
    """A statement as results spell it, with its `is not` if it was asked for so."""
    shape, key, sign = reading
    statement = session.program.vocabulary.statement(shape, key)
    denial = with_not(statement.values) if sign < 0 else None
    return str(statement._replace(values=denial) if denial else statement)


def slip_in(session: Session, goal: str) -> tuple[str, str] | None:
    """A value of the goal that no fact has, and the one that it nearly spells."""
    shape, key, _ = read_goal(session, goal)
    vocabulary, beliefs = session.program.vocabulary, session.beliefs
    if shape not in vocabulary.shapes or beliefs.certainty(shape, key):
        return None
    values = vocabulary.statement(shape, key).values
    told = (vocabulary.statement(*entry[:2]).values for entry in beliefs.all_told())
    words = dict.fromkeys(word for each in told for word in each if isinstance(word, str))
    for value in (values[at] for at in vocabulary.shapes[shape].places):
        if isinstance(value, str) and value not in words and (meant := nearest(value, words)):
            return value, meant
    return None
