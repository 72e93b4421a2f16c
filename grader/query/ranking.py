"""Does the query take as many rows as were asked for, and from the right end?"""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from groundrule.grader.query.asked import Asked
from groundrule.grader.query.doubts import Doubt, Fit, Judgement, Referral, unless_one_fits
from groundrule.grader.query.ends import Cue, end_asked_for, is_a_measure, is_a_name
from groundrule.grader.query.queries import Query
from groundrule.grader.query.sql.plan import Cut, Sort
from groundrule.grader.query.vocabulary import LISTS, any_listed, listed

_CUES = {word: sense for sense in LISTS["directions"] for word in listed("directions", sense)}
_ADJECTIVE = re.compile(r"\w{3,}(?:able|ible|ent|ive|ate|ful|ous|ed|ly|al|ic)")
_BY_PLACE = {"last": "new", "first": "old"}


def check_ranking(asked: Asked, queries: Sequence[Query]) -> Iterator[Doubt]:
    cues = _cues(asked)
    for count, words in _counts(asked, cues):
        yield from unless_one_fits(queries, partial(_examine_count, count, words))
    for sense, phrases in LISTS["sort_orders"].items():
        if phrase := asked.says(phrases):
            yield from unless_one_fits(queries, partial(_examine_order, Cue(phrase, sense)))
            return
    # "Top" only asks for a list when another word gives its direction: "top 5 cheapest".
    telling = [cue for cue in cues if cue.sense != "top"] or cues or _places_in_time(asked)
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


def _places_in_time(asked: Asked) -> list[Cue]:
    """ "The last flight", "her first order"."""
    tokens = [token for token in asked.tokens if token.key in _BY_PLACE and not asked.in_period(token.start)]
    return [
        Cue(token.text, token.key) for token in tokens if asked.after(token.end, 1) not in ([], ["name"], ["names"])
    ]


def _counts(asked: Asked, cues: list[Cue]) -> Iterator[tuple[int, str]]:
    """ "Top 5", "the three largest", "which 3 products"."""
    for figure in asked.figures if cues else ():
        if figure.kind != "plain" or figure.hedge or figure.link or not 1 < figure.value <= 1000:
            continue
        before, after = "".join(asked.before(figure.start, 1)), "".join(asked.after(figure.end, 1))
        if figure.unit and before not in ("which", "top"):
            continue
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
    if len(cuts) != 1:
        return Fit.SILENT if query.is_one_total else Fit.UNKNOWN
    cut = cuts[0]
    assert cut.limit is not None
    if (cut.limit < count and query.drops_rows(cut)) or (query.is_one_total and not cut.outermost):
        # "Which of the top 10 grew most?" rightly ends in LIMIT 1.
        return Doubt(f"{asks}, but the query takes {cut.limit}.", "fail" if cut.limit > 1 else "review")
    return Fit.FITS


def _examine_order(cue: Cue, query: Query) -> Judgement:
    sort = next((cut.sort for cut in query.plan.cuts if cut.outermost), None)
    if sort is None or sort.descending == (cue.sense == "high") or not is_a_measure(sort.term, query):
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
    if cue.sense in _BY_PLACE and (sort is None or end_asked_for(asked, cue, sort.term, query).high is None):
        return Fit.UNKNOWN
    narrowed = len(query.plan.cuts) > 1 or any("lookup" in test.term.aggregates for test in query.plan.tests)
    if sort is None or is_a_name(sort.term, query):
        if narrowed or all(term.aggregates for term in query.plan.outputs):
            return Fit.UNKNOWN
        order = f"by `{sort.term.label}`" if sort else "in no order"
        return Doubt(f"{asks}, but the query takes {cut.limit} rows {order}.", "review")
    descending, sure = end_asked_for(asked, cue, sort.term, query)
    message = f"{asks}, but the query sorts {_spelled(sort)} and takes {cut.limit}."
    if descending == sort.descending:
        return Fit.FITS
    if descending is not None and sure:
        return Doubt(message, "fail")
    if descending is None and not is_a_measure(sort.term, query):
        return Fit.UNKNOWN
    measure = " ".join(sorted(query.words_for(sort.term))) or f"number of {' '.join(query.plan.tables[:1])}"
    problem = "lowest" if sort.descending else "highest"
    referral = Referral("direction", problem, {"measure": measure}, can_fail=sort.term.scale is not None)
    return Doubt(message, None if descending is None else "review", referral)


def _spelled(sort: Sort) -> str:
    return f"by `{sort.term.label}` {'descending' if sort.descending else 'ascending'}"
