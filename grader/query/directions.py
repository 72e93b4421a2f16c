"""Which end of a measure a word such as "best" or "fewest" asks for."""

from dataclasses import dataclass
from typing import NamedTuple

from groundrule.grader.query.queries import Query
from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.query.sql.days import is_about_time
from groundrule.grader.query.sql.plan import Term
from groundrule.grader.query.vocabulary import LISTS, any_listed, any_same_word, words_in
from groundrule.text.dates import as_date


@dataclass(frozen=True)
class Cue:
    """A word such as "fewest", and its sense: a key of the list of directions, or "unsure"."""

    text: str
    sense: str


class End(NamedTuple):
    """Whether a cue means the high end of a measure. None if we cannot tell."""

    high: bool | None = None
    sure: bool = False


def end_asked_for(question: ParsedQuestion, cue: Cue, term: Term, query: Query) -> End:
    words = query.words_for(term) or words_in(query.plan.tables)
    kinds = {kind for kind in LISTS["measures"] if any_listed(words, "measures", kind)}
    if cue.sense in ("last", "first"):
        return End(cue.sense == "last") if _is_a_date(term, query) else End()
    if cue.sense in ("new", "old"):
        if _is_a_date(term, query):
            return End(cue.sense == "new", sure=True)
        return End(cue.sense == "old", sure=True) if {"age", "tenure"} & words else End()
    signed = term.scale is None or "signed" in kinds or any_listed(question.keys, "measures", "signed")
    if cue.sense == "unsure" or signed or "rank" in kinds or _is_a_date(term, query) or question.negates:
        return End()
    spoken_of = any_same_word(words, question.words)
    if cue.sense not in ("high", "low"):
        return _end_by_merit(cue.sense, term, kinds, spoken_of)
    # The fewest absences may be found as the highest attendance.
    inverse = ("lower_is_better" in kinds) != any_listed(question.keys, "measures", "lower_is_better")
    if inverse and not spoken_of and not any_listed(words, "money_columns"):
        is_a_plain_total = term.aggregates == {"sum"} and kinds <= {"duration"}
        return End(cue.sense == "high") if is_a_plain_total else End()
    return End(cue.sense == "high", spoken_of or "higher_is_better" in kinds or term.aggregates <= {"sum", "count"})


def _end_by_merit(sense: str, term: Term, kinds: set[str], spoken_of: bool) -> End:
    """For "best", "top" and "fastest", whose end depends on what is measured."""
    wanted, unwanted = "higher_is_better" in kinds, bool(kinds & {"lower_is_better", "duration"})
    if sense in ("fast", "slow"):
        if "duration" in kinds and "per" not in " ".join(term.aliases + term.names):
            return End(sense == "slow", sure=True)
        return End(sense == "fast", sure=True) if wanted else End()
    favoured = sense in ("top", "good")
    if sense in ("top", "bottom"):
        if unwanted and not term.aggregates & {"sum", "count"}:
            return End()
        return End(favoured, not unwanted and (spoken_of or wanted or "sum" in term.aggregates))
    if unwanted:
        return End() if wanted else End(not favoured)
    return End(favoured, wanted) if wanted or "usually_higher_is_better" in kinds else End()


def _is_a_date(term: Term, query: Query) -> bool:
    shown = query.shown(term)
    if shown is not None and as_date(shown):
        return True
    elapsed = isinstance(shown, int | float) or any_listed(query.words_for(term), "measures", "duration")
    return is_about_time(term) and term.time_expr is not None and not elapsed


def is_a_name(term: Term, query: Query) -> bool:
    shown = query.shown(term)
    graded = any_listed(query.words_for(term), "measures", "rank")
    return isinstance(shown, str) and not any(map(str.isdigit, shown)) and not graded and not term.aggregates


def is_a_measure(term: Term, query: Query) -> bool:
    return not (_is_a_date(term, query) or is_a_name(term, query) or "id" in query.words_for(term))
