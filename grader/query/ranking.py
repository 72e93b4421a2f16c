"""Does the query take as many rows as were asked for, and from the right end?"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from groundrule.grader.query.asked import Asked
from groundrule.grader.query.doubts import Doubt, Fit, Judgement, Referral, unless_one_fits
from groundrule.grader.query.queries import Query
from groundrule.grader.query.sql.days import is_about_time
from groundrule.grader.query.sql.plan import Cut, Sort, Term
from groundrule.grader.query.vocabulary import LISTS, any_akin, any_listed, listed, words_in
from groundrule.text.dates import as_date
from groundrule.text.words import FUNCTION_WORDS

_CUES = {word: sense for sense in LISTS["directions"] for word in listed("directions", sense)}
_ADJECTIVE = re.compile(r"\w{3,}(?:able|ible|ent|ive|ate|ful|ous|ed|ly|al|ic)")
_BY_PLACE = {"last": "new", "first": "old"}


@dataclass(frozen=True)
class Cue:
    """A word such as "fewest", and its sense: a key of the list of directions, or "unsure"."""

    text: str
    sense: str


class End(NamedTuple):
    """Whether a cue means the high end of a measure. None if we cannot tell."""

    high: bool | None = None
    sure: bool = False


def check_ranking(asked: Asked, queries: Sequence[Query]) -> Iterator[Doubt]:
    cues = _cues(asked)
    for count, words in _counts(asked, cues):
        yield from unless_one_fits(queries, partial(_examine_count, count, words))
    for sense, phrases in LISTS["sort_orders"].items():
        if phrase := asked.says(phrases):
            yield from unless_one_fits(queries, partial(_examine_order, Cue(phrase, sense)))
            return
    # "Top" only asks for a list when another word gives its direction: "top 5 cheapest".
    telling = [cue for cue in cues if cue.sense != "top"] or cues
    if len({cue.sense for cue in telling}) == 1:
        yield from unless_one_fits(queries, partial(_examine_direction, asked, telling[0]))


def _cues(asked: Asked) -> list[Cue]:
    cues = []
    for at, token in enumerate(asked.tokens):
        before, after = asked.keys[at - 1] if at else "", "".join(asked.keys[at + 1 : at + 2])
        sense = _CUES.get(token.key)
        if token.key in _BY_PLACE and any(0 <= figure.start - token.end <= 1 for figure in asked.figures):
            sense = _BY_PLACE[token.key]
        if sense is None or before == "at" or asked.in_period(token.start) or asked.is_background(token.start):
            continue
        text = token.text
        if token.key in ("most", "least") and after.startswith("recent"):
            text, sense = f"{text} {after}", "new" if sense == "high" else "old"
        elif token.key in ("most", "least") and _ADJECTIVE.fullmatch(after):
            text, sense = f"{text} {after}", sense if after in listed("more_is_more") else "unsure"
        cues.append(Cue(text, sense))
    return cues


def _counts(asked: Asked, cues: list[Cue]) -> Iterator[tuple[int, str]]:
    """ "Top 5", "the three largest", "which 3 products"."""
    for figure in asked.figures if cues else ():
        if figure.kind != "plain" or figure.hedge or figure.unit or figure.link or not 1 < figure.value <= 1000:
            continue
        before, after = "".join(asked.before(figure.start, 1)), "".join(asked.after(figure.end, 1))
        amount = asked.text[figure.start : figure.end]
        ranks = before in _CUES and before not in ("most", "least")
        if ranks or before in ("which", "what") or (before in _BY_PLACE and len(cues) == 1):
            yield int(figure.value), f"{before} {amount}"
        elif after in _CUES or before in ("the", "our", "me", "list", "name", "show"):
            yield int(figure.value), f"{amount} {after}"


def _examine_count(count: int, words: str, query: Query) -> Judgement:
    cuts = [cut for cut in query.plan.cuts if cut.limit is not None]
    asks = f"The question asks for “{words}”"
    exact = next((cut for cut in cuts if cut.limit == count), None)
    if exact and exact.offset and not re.match("next|second", words):
        return Doubt(f"{asks}, but the query skips the first {exact.offset}.", "review")
    if exact or re.search(
        rf"(?<![\w'.-]){count}(?![\w'-])", re.sub(r"(?i)(group|order) by [\d, ]+|, ?\d\)", "", query.text)
    ):
        return Fit.FITS
    rows = len(query.result.rows)
    one_total = rows == 1 and not query.plan.star and all(term.aggregates for term in query.plan.outputs)
    if len(cuts) != 1:
        return Fit.SILENT if one_total else Fit.UNKNOWN
    cut = cuts[0]
    assert cut.limit is not None
    if (cut.limit < count and query.drops_rows(cut)) or (one_total and not cut.outermost):
        # "Which of the top 10 grew most?" rightly ends in LIMIT 1.
        return Doubt(f"{asks}, but the query takes {cut.limit}.", "fail" if cut.limit > 1 else "review")
    return Fit.FITS


def _examine_order(cue: Cue, query: Query) -> Judgement:
    sort = next((cut.sort for cut in query.plan.cuts if cut.outermost), None)
    if sort is None or sort.descending == (cue.sense == "high") or not _is_a_measure(sort.term, query):
        return Fit.UNKNOWN
    if any_listed(query.words_for(sort.term), "measures", "rank"):
        return Fit.UNKNOWN
    return Doubt(f"The question says “{cue.text}”, but the query sorts {_spelled(sort)}.", "review")


def _examine_direction(asked: Asked, cue: Cue, query: Query) -> Judgement:
    cuts = [cut for cut in query.plan.cuts if query.drops_rows(cut)]
    if not cuts:
        return Fit.FITS if len(query.result.rows) > 1 or query.plan.aggregates & {"maximum", "minimum"} else Fit.SILENT
    verdicts = [_examine_cut(asked, cue, cut, query) for cut in cuts]
    return next((verdict for verdict in verdicts if isinstance(verdict, Fit)), verdicts[0])


def _examine_cut(asked: Asked, cue: Cue, cut: Cut, query: Query) -> Judgement:
    asks, sort = f"The question asks for the “{cue.text}”", cut.sort
    narrowed = len(query.plan.cuts) > 1 or any("lookup" in test.term.aggregates for test in query.plan.tests)
    if sort is None or _is_a_name(sort.term, query):
        if narrowed or all(term.aggregates for term in query.plan.outputs):
            return Fit.UNKNOWN
        order = f"by `{sort.term.label}`" if sort else "in no order"
        return Doubt(f"{asks}, but the query takes {cut.limit} rows {order}.", "review")
    descending, sure = _end_asked_for(asked, cue, sort.term, query)
    message = f"{asks}, but the query sorts {_spelled(sort)} and takes {cut.limit}."
    if descending == sort.descending:
        return _examine_measure(asked, sort, query)
    if descending is not None and sure:
        return Doubt(message, "fail")
    if descending is None and not _is_a_measure(sort.term, query):
        return Fit.UNKNOWN
    measure = " ".join(sorted(query.words_for(sort.term))) or f"number of {' '.join(query.plan.tables[:1])}"
    problem = "lowest" if sort.descending else "highest"
    referral = Referral("direction", problem, {"measure": measure}, can_fail=sort.term.scale is not None)
    return Doubt(message, None if descending is None else "review", referral)


def _end_asked_for(asked: Asked, cue: Cue, term: Term, query: Query) -> End:
    words = query.words_for(term) or words_in(query.plan.tables)
    kinds = {kind for kind in LISTS["measures"] if any_listed(words, "measures", kind)}
    if cue.sense in ("new", "old"):
        if _is_a_date(term, query):
            return End(cue.sense == "new", sure=True)
        return End(cue.sense == "old", sure=True) if {"age", "tenure"} & words else End()
    signed = term.scale is None or "signed" in kinds or any_listed(asked.keys, "measures", "signed")
    if cue.sense == "unsure" or signed or "rank" in kinds or _is_a_date(term, query) or asked.negates:
        return End()
    spoken_of = any_akin(words, asked.words)
    if cue.sense not in ("high", "low"):
        return _end_by_merit(cue.sense, term, kinds, spoken_of)
    # The fewest absences may be found as the highest attendance.
    inverse = ("lower_is_better" in kinds) != any_listed(asked.keys, "measures", "lower_is_better")
    if inverse and not spoken_of and not any_listed(words, "money_columns"):
        return End()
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


def _examine_measure(asked: Asked, sort: Sort, query: Query) -> Judgement:
    """ "By revenue", where the rows have revenue and are sorted by something else."""
    named = [word for at, key in enumerate(asked.keys) if key == "by" for word in asked.keys[at + 1 : at + 3]]
    named = [word for word in named if word not in FUNCTION_WORDS]
    if not named or any_akin(named, query.words_for(sort.term)) or not _is_a_measure(sort.term, query):
        return Fit.FITS
    for term in query.plan.outputs:
        if term.aggregates and any_akin(named, query.words_for(term)):
            by = f"“by {' '.join(named[:2])}”, but the query ranks by `{sort.term.label}`, not `{term.label}`"
            return Doubt(f"The question ranks {by}.", "review")
    return Fit.FITS


def _shown(term: Term, query: Query) -> object:
    position = query.position_of(term)
    return None if position is None else query.sample(position)


def _is_a_date(term: Term, query: Query) -> bool:
    shown = _shown(term, query)
    if shown is not None and as_date(shown):
        return True
    elapsed = isinstance(shown, int | float) or any_listed(query.words_for(term), "measures", "duration")
    return is_about_time(term) and term.clock is not None and not elapsed


def _is_a_name(term: Term, query: Query) -> bool:
    shown = _shown(term, query)
    graded = any_listed(query.words_for(term), "measures", "rank")
    return isinstance(shown, str) and not any(map(str.isdigit, shown)) and not graded and not term.aggregates


def _is_a_measure(term: Term, query: Query) -> bool:
    return not (_is_a_date(term, query) or _is_a_name(term, query) or "id" in query.words_for(term))


def _spelled(sort: Sort) -> str:
    return f"by `{sort.term.label}` {'descending' if sort.descending else 'ascending'}"
