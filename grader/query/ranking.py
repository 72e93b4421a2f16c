"""Does the query take as many rows as were asked for, and from the right end?"""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from groundrule.grader.query.directions import Cue, end_asked_for, is_a_measure, is_a_name
from groundrule.grader.query.issues import Fit, Issue, Judgement, JudgeQuestion, unless_one_fits
from groundrule.grader.query.queries import Query
from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.query.sql.plan import Sort, TopN
from groundrule.grader.query.vocabulary import LISTS, any_listed, listed

_CUES = {word: sense for sense in LISTS["directions"] for word in listed("directions", sense)}
_ADJECTIVE = re.compile(r"\w{3,}(?:able|ible|ent|ive|ate|ful|ous|ed|ly|al|ic)")
_BY_PLACE = {"last": "new", "first": "old"}


def check_ranking(question: ParsedQuestion, queries: Sequence[Query]) -> Iterator[Issue]:
    cues = _cues(question)
    for count, words in _counts(question, cues):
        yield from unless_one_fits(queries, partial(_examine_count, count, words))
    for sense, phrases in LISTS["sort_orders"].items():
        if phrase := question.says(phrases):
            yield from unless_one_fits(queries, partial(_examine_order, Cue(phrase, sense)))
            return
    # "Top" only asks for a list when another word gives its direction: "top 5 cheapest".
    distinctive = [cue for cue in cues if cue.sense != "top"] or cues or _places_in_time(question)
    if len({cue.sense for cue in distinctive}) == 1:
        yield from unless_one_fits(queries, partial(_examine_direction, question, distinctive[0]))


def _cues(question: ParsedQuestion) -> list[Cue]:
    cues = []
    for at, token in enumerate(question.tokens):
        before, after = question.keys[at - 1] if at else "", "".join(question.keys[at + 1 : at + 2])
        sense = _CUES.get(token.key)
        if token.key in _BY_PLACE and any(0 <= figure.start - token.end <= 1 for figure in question.figures):
            sense = _BY_PLACE[token.key]
        if sense is None or before == "at" or question.in_period(token.start) or question.is_background(token.start):
            continue
        text = token.text
        if token.key in ("most", "least") and after.startswith("recent"):
            text, sense = f"{text} {after}", "new" if sense == "high" else "old"
        elif token.key in ("most", "least") and _ADJECTIVE.fullmatch(after):
            text, sense = f"{text} {after}", sense if after in listed("more_is_more") else "unsure"
        cues.append(Cue(text, sense))
    return cues


def _places_in_time(question: ParsedQuestion) -> list[Cue]:
    """ "The last flight", "her first order"."""
    tokens = [token for token in question.tokens if token.key in _BY_PLACE and not question.in_period(token.start)]
    return [
        Cue(token.text, token.key) for token in tokens if question.after(token.end, 1) not in ([], ["name"], ["names"])
    ]


def _counts(question: ParsedQuestion, cues: list[Cue]) -> Iterator[tuple[int, str]]:
    """How many rows are asked for: a figure beside a ranking word, or after "which"."""
    for figure in question.figures if cues else ():
        if figure.kind != "plain" or figure.hedge or figure.link or not 1 < figure.value <= 1000:
            continue
        before, after = "".join(question.before(figure.start, 1)), "".join(question.after(figure.end, 1))
        if figure.unit and before not in ("which", "top"):
            continue
        amount = question.text[figure.start : figure.end]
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
        return Issue(f"{asks}, but the query skips the first {exact.offset}.", "review")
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
        return Issue(f"{asks}, but the query takes {cut.limit}.", "fail" if cut.limit > 1 else "review")
    return Fit.FITS


def _examine_order(cue: Cue, query: Query) -> Judgement:
    sort = next((cut.sort for cut in query.plan.cuts if cut.outermost), None)
    if sort is None or sort.descending == (cue.sense == "high") or not is_a_measure(sort.term, query):
        return Fit.UNKNOWN
    if any_listed(query.words_for(sort.term), "measures", "rank"):
        return Fit.UNKNOWN
    return Issue(f"The question says “{cue.text}”, but the query sorts {_spelled(sort)}.", "review")


def _examine_direction(question: ParsedQuestion, cue: Cue, query: Query) -> Judgement:
    cuts = [cut for cut in query.plan.cuts if query.drops_rows(cut)]
    if not cuts:
        return Fit.FITS if len(query.result.rows) > 1 or query.plan.aggregates & {"maximum", "minimum"} else Fit.SILENT
    verdicts = [_examine_cut(question, cue, cut, query) for cut in cuts]
    return next((verdict for verdict in verdicts if isinstance(verdict, Fit)), verdicts[0])


def _examine_cut(question: ParsedQuestion, cue: Cue, cut: TopN, query: Query) -> Judgement:
    asks, sort = f"The question asks for the “{cue.text}”", cut.sort
    if cue.sense in _BY_PLACE and (sort is None or end_asked_for(question, cue, sort.term, query).high is None):
        return Fit.UNKNOWN
    narrowed = len(query.plan.cuts) > 1 or any("lookup" in test.term.aggregates for test in query.plan.tests)
    if sort is None or is_a_name(sort.term, query):
        if narrowed or all(term.aggregates for term in query.plan.outputs):
            return Fit.UNKNOWN
        order = f"by `{sort.term.label}`" if sort else "in no order"
        return Issue(f"{asks}, but the query takes {cut.limit} rows {order}.", "review")
    descending, sure = end_asked_for(question, cue, sort.term, query)
    message = f"{asks}, but the query sorts {_spelled(sort)} and takes {cut.limit}."
    if descending == sort.descending:
        return Fit.FITS
    if descending is not None and sure:
        return Issue(message, "fail")
    if descending is None and not is_a_measure(sort.term, query):
        return Fit.UNKNOWN
    measure = " ".join(sorted(query.words_for(sort.term))) or f"number of {' '.join(query.plan.tables[:1])}"
    problem = "lowest" if sort.descending else "highest"
    for_judge = JudgeQuestion("direction", problem, {"measure": measure}, can_fail=sort.term.scale is not None)
    return Issue(message, None if descending is None else "review", for_judge)


def _spelled(sort: Sort) -> str:
    return f"by `{sort.term.label}` {'descending' if sort.descending else 'ascending'}"
