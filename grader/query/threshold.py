"""Does the query apply the minimum or maximum that was asked for?"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial

from groundrule.grader.query.bounds import Bound, find_bounds
from groundrule.grader.query.date_filters import date_filters
from groundrule.grader.query.issues import Fit, Issue, Judgement, JudgeQuestion, unless_one_fits
from groundrule.grader.query.queries import MAX_ROWS_READ, Query
from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.query.sql.days import EARLIEST, LATEST, UnreadablePeriodError, ends, is_about_time
from groundrule.grader.query.sql.plan import COMPARE, Predicate, Term
from groundrule.grader.query.vocabulary import LISTS, any_listed, any_same_word, words_in
from groundrule.text.units import UNITS

_SECONDS_A_DAY = 86_400


def numeric_tests(query: Query) -> list[Predicate]:
    return [
        test
        for test in query.plan.tests
        if test.operator in COMPARE and isinstance(test.values[0], Decimal) and not _is_a_year(test)
    ]


def _is_a_year(test: Predicate) -> bool:
    return is_about_time(test.term) and EARLIEST.year <= test.values[0] <= LATEST.year


def check_thresholds(question: ParsedQuestion, queries: Sequence[Query]) -> Iterator[Issue]:
    for bound in find_bounds(question):
        if not question.is_background(bound.figure.start):
            yield from unless_one_fits(queries, partial(_examine, question, bound))


def _examine(question: ParsedQuestion, bound: Bound, query: Query) -> Judgement:
    tests = numeric_tests(query)
    same_size = [(test, size) for test in tests for size in _sizes(bound, test.term, query) if _is_at(test, size)]
    verdicts = [_at_the_same_size(question, bound, test, size, query) for test, size in same_size]
    if verdicts:
        return next((verdict for verdict in verdicts if isinstance(verdict, Fit)), verdicts[0])
    spoken = {size for figure in question.figures for size in (figure.value, figure.value / 100, figure.value * 100)}
    others = [test for test in tests if test.values[0] not in spoken and test.values[0] != 0]
    # The figure itself, on a column that is kept in another unit: "2 hours" as `minutes > 2`.
    unconverted = [test for test in tests if test.values[0] == bound.figure.value and bound.figure.unit]
    if unconverted and _is_about(bound, unconverted[0].term, query):
        return _issue(bound, unconverted[0], sure=False)
    related = [test for test in others if _is_about(bound, test.term, query)]
    if related or (len(others) == 1 and others[0].operator[0] == bound.operator[0] and not question.wants_yes_or_no):
        return _at_another_size(question, bound, (related or others)[0], query, sure=len(related) == 1)
    lasts = bound.figure.unit and bound.figure.unit.dimension == "time"
    verdict = _as_an_age(question, bound, query) if lasts else Fit.SILENT
    return _missing(question, bound, query) if verdict is Fit.SILENT else verdict


def _sizes(bound: Bound, term: Term, query: Query) -> list[Decimal]:
    """The figure in each unit that the column may be kept in, the likeliest first."""
    figure = bound.figure
    declared = [rule.unit for name, rule in query.rules.columns.items() if rule.unit and name.lower() in term.names]
    words = query.words_for(term) | words_in(declared)
    sizes = [figure.value * Decimal(LISTS["scaled_columns"][word]) for word in words if word in LISTS["scaled_columns"]]
    if figure.unit:
        units = {unit for unit in UNITS.values() if unit.dimension == figure.unit.dimension}
        named = {UNITS[word] for word in words if word in UNITS} & units
        sizes += [figure.value * figure.unit.size / unit.size for unit in named]
        sizes += [] if named and term.scale == 1 else [figure.value]
        sizes += [] if named else [figure.value * figure.unit.size / unit.size for unit in units]
        sizes += [figure.value * days for name, days in (("months", 30), ("years", 365)) if figure.unit.name == name]
    else:
        sizes += [figure.value, figure.value / figure.scale]
    if figure.kind == "percent":
        share = figure.value / 100
        sizes += [share, 1 + share, 1 - share, 100 - figure.value]
    return [*sizes, *(-size for size in sizes)]


def _is_at(test: Predicate, size: Decimal) -> bool:
    """`> 29` is at 30, if the values are whole."""
    value: Decimal = test.values[0]
    return value == size or (abs(value - size) == 1 and value == int(value) and value != 0)


def _at_the_same_size(
    question: ParsedQuestion, bound: Bound, test: Predicate, size: Decimal, query: Query
) -> Judgement:
    value, same_way = test.values[0], test.operator[0] == bound.operator[0]
    if size < 0 < bound.figure.value or (
        bound.figure.kind == "percent" and size not in (bound.figure.value, bound.figure.value / 100)
    ):
        return Fit.UNKNOWN
    if not same_way:
        if test.place != "filter" or question.negates or question.wants_yes_or_no:
            return Fit.UNKNOWN
        return _issue(bound, test, sure=value == size)
    wanted, kept = partial(_passes, bound.operator, size), partial(_passes, test.operator, value)
    if all(wanted(size + step) == kept(size + step) for step in (-1, 0, 1)):
        return Fit.FITS
    if value != size:
        return _at_another_size(question, bound, test, query, sure=_is_about(bound, test.term, query))
    if "=" in test.operator and (shown := _rows_pick_out(question, bound, test.term, size, query)) is not None:
        return shown
    # On money and other fine scales, next to nothing lies on the bound itself.
    if not bound.exact and (bound.figure.kind != "plain" or bound.ranged or test.place != "filter"):
        return Fit.FITS if bound.figure.kind == "percent" or "=" in bound.operator else _issue(bound, test, sure=False)
    return _issue(bound, test, sure=bound.exact)


def _passes(comparison: str, limit: Decimal, value: Decimal) -> bool:
    return bool(COMPARE[comparison](value, limit))


def _at_another_size(question: ParsedQuestion, bound: Bound, test: Predicate, query: Query, sure: bool) -> Judgement:
    size = _sizes(bound, test.term, query)[0]
    if bound.figure.kind == "percent" and abs(test.values[0]) <= 1:
        size = bound.figure.value / 100
    wider = test.operator[0] == bound.operator[0] and _passes(test.operator, test.values[0], size)
    if wider and (shown := _rows_pick_out(question, bound, test.term, size, query)) is not None:
        return shown
    # A column that does not name its unit may be kept in cents, or in thousands.
    ratio = abs(test.values[0] / size) if size else 0
    in_other_units = ratio in (100, 1000, Decimal("0.001")) and bound.figure.kind == "money"
    if in_other_units:
        return Fit.UNKNOWN
    return _issue(bound, test, sure and not question.wants_yes_or_no and test.term.scale == 1)


def _issue(bound: Bound, test: Predicate, sure: bool) -> Issue:
    kept = f"`{test.term.label}` {test.operator} {test.values[0]}"
    return Issue(f"The question asks for {bound.text}, but the query has {kept}.", "fail" if sure else "review")


def _is_about(bound: Bound, term: Term, query: Query) -> bool:
    words, figure = query.words_for(term), bound.figure
    if any_same_word(bound.nearby, words):
        return True
    if figure.kind == "money":
        return any_listed(words, "money_columns")
    if figure.unit:
        in_units = any(UNITS[word].dimension == figure.unit.dimension for word in words if word in UNITS)
        return in_units or (term.dated and figure.unit.dimension == "time")
    return figure.kind == "plain" and bool(bound.nouns) and term.aggregates in ({"count"}, {"distinct"})


def _rows_pick_out(question: ParsedQuestion, bound: Bound, term: Term, size: Decimal, query: Query) -> Judgement | None:
    """None if the rows do not show the measure. If they do, the answer must still leave out those that miss."""
    position = query.position_of(term)
    if position is None or query.is_one_total:
        return None
    rows = query.result.rows[:MAX_ROWS_READ]
    outside = [
        row
        for row in rows
        if isinstance(row[position], int | float | Decimal)
        and not isinstance(row[position], bool)
        and row[position] == row[position]
        if not _passes(bound.operator, size, Decimal(str(row[position])))
    ]
    if outside and not any_listed(question.answer_words, "sets_rows_aside") and not question.wants_yes_or_no:
        for row in outside:
            name = next((cell for cell in row if isinstance(cell, str) and cell), None)
            if name and name in question.case.answer:
                has = f"whose `{query.result.columns[position]}` is {row[position]}"
                return Issue(f"The question asks for {bound.text}, but the query lets in {name:.60}, {has}.", "review")
    return Fit.FITS


def _as_an_age(question: ParsedQuestion, bound: Bound, query: Query) -> Judgement:
    """A bound on how long ago something was is a limit on a date."""
    today, figure = question.case.today, bound.figure
    try:
        edges = [day for window in date_filters(query) if window.days for day in ends(window.days)]
    except UnreadablePeriodError:
        return Fit.UNKNOWN
    if not edges or question.periods or today is None or figure.unit is None or figure.unit.size < _SECONDS_A_DAY:
        return Fit.UNKNOWN if edges and not question.periods else Fit.SILENT
    days = figure.value * figure.unit.size / _SECONDS_A_DAY
    distances = [abs((edge - today).days) for edge in edges if edge not in (EARLIEST, LATEST)]
    if any(abs(distance - days) <= 2 + days / 30 for distance in distances):
        return Fit.FITS
    message = f"The question asks for {bound.text}, but the query's dates stop {max(distances, default=0)} days away."
    return Issue(message, "review")


def _is_a_flag(test: Predicate) -> bool:
    """`is_senior = 1` may stand for a bound, and `rank = 1` does not."""
    is_counted = any(any_listed(words_in(test.term.names), "measures", kind) for kind in ("rank", "duration"))
    return test.values == (True,) and not is_counted


def _missing(question: ParsedQuestion, bound: Bound, query: Query) -> Judgement:
    written = {Decimal(number) for number in re.findall(r"\d{1,30}(?:\.\d{1,30})?", query.text)}
    if bound.figure.value == 1 and bound.operator == ">=":  # Any join or EXISTS asks for at least one.
        return Fit.UNKNOWN
    if question.wants_yes_or_no or query.plan.opaque or not written.isdisjoint(_sizes(bound, Term(), query)[:1]):
        return Fit.UNKNOWN
    if any(
        test.operator == "unknown" or _is_a_flag(test) or _is_about(bound, test.term, query)
        for test in query.plan.tests
        if test.operator != "join" and not any(isinstance(value, str) for value in test.values)
    ):
        return Fit.UNKNOWN
    shown = [term for term in query.plan.outputs if not term.constant and _is_about(bound, term, query)]
    shown = [term for term in shown if not isinstance(query.shown(term), str)]
    if shown and not query.is_one_total:
        size = _sizes(bound, shown[0], query)[0]
        plain = bound.figure.kind != "percent" and shown[0].scale == 1 and len(shown) == 1
        return (_rows_pick_out(question, bound, shown[0], size, query) if plain else None) or Fit.FITS
    if not query.is_one_total:  # The rows may show the measure under a name that we do not know.
        return Fit.UNKNOWN
    message = f"The question asks for {bound.text}, but the query has no such limit, and its rows do not show it."
    return Issue(message, "review", JudgeQuestion("limits", "limits", {"words": bound.text}))
