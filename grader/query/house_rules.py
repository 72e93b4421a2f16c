"""Does the query keep to the house rules: their codes, required filters and default minimums?"""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import Any

from groundrule.grader.house_rules import ColumnRule, DefaultMinimum, RequiredFilter
from groundrule.grader.query.bounds import find_bounds
from groundrule.grader.query.issues import Fit, Issue, Judgement, JudgeQuestion, unless_one_fits
from groundrule.grader.query.queries import Query, quoted
from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.query.sql.plan import Predicate, Term
from groundrule.grader.query.threshold import numeric_tests
from groundrule.grader.query.vocabulary import any_listed, any_same_word, words_in
from groundrule.text.words import stem, word_keys


def check_house_rules(question: ParsedQuestion, queries: Sequence[Query]) -> Iterator[Issue]:
    rules = question.case.rules
    for name, column in rules.columns.items():
        if column.codes:
            yield from unless_one_fits(queries, partial(_examine_codes, question, name.lower(), column))
    for required in rules.required_filters:
        may_be_lifted = _says(question, required.unless) or (required.unless and not question.text)
        if (not required.when or _says(question, required.when)) and not may_be_lifted:
            yield from unless_one_fits(queries, partial(_examine_filter, question, required))
    for minimum in rules.minimums:
        if _says(question, minimum.when) and not find_bounds(question):
            yield from unless_one_fits(queries, partial(_examine_minimum, question, minimum))


def _says(question: ParsedQuestion, phrases: Iterable[str]) -> str | None:
    """Whatever the words' endings."""
    line = f" {' '.join(map(stem, question.keys))} "
    return next((phrase for phrase in phrases if f" {' '.join(map(stem, word_keys(phrase)))} " in line), None)


def _plain(value: Any) -> Any:
    """So that 1, '1', 1.0 and true are one code, and case does not count."""
    try:
        number = Decimal(int(value) if isinstance(value, bool) else str(value))
    except InvalidOperation:
        return str(value).casefold()
    return number if number.is_finite() else str(value).casefold()


def _tests_on(column: str, query: Query) -> list[Predicate]:
    return [test for test in query.plan.tests if test.term.names == (column,) and not test.term.aggregates]


def _examine_codes(question: ParsedQuestion, column: str, rule: ColumnRule, query: Query) -> Judgement:
    table, _, column = column.rpartition(".")
    tests = [test for test in _tests_on(column, query) if test.operator in ("in", "not in")]
    if not tests or (table and table not in query.plan.tables):
        return Fit.SILENT
    meanings = {_plain(code): words or (code,) for code, words in rule.codes.items()}
    if unknown := [value for test in tests for value in test.values if _plain(value) not in meanings]:
        return Issue(
            f"The query tests `{column}` for {quoted(unknown)}, but its codes are {quoted(rule.codes)}.", "fail"
        )
    named = {code: said for code, words in meanings.items() if (said := _says(question, words)) and not said.isdigit()}
    kept = {_plain(value) for test in tests if test.operator == "in" for value in test.values}
    if not named or not kept or kept & named.keys() or question.negates:
        return Fit.FITS
    code, said = next(iter(named.items()))
    asks = f"The question asks about “{said}”, which is `{column}` {quoted([code])}"
    message = f"{asks}, but the query keeps {quoted(sorted(kept, key=str))}."
    return Issue(message, "fail" if all(test.place == "filter" for test in tests) else "review")


def _examine_filter(question: ParsedQuestion, rule: RequiredFilter, query: Query) -> Judgement:
    column = rule.column.lower()
    if rule.table.lower().rpartition(".")[2] not in query.plan.tables:
        return Fit.SILENT
    tests = _tests_on(column, query)
    if query.position_of(Term((column,))) is not None or any(_meets(test, rule) for test in tests):
        return Fit.FITS
    # A question about refunds sets aside a rule that keeps completed orders alone.
    if any_same_word(
        words_in(value for test in tests for value in test.values if isinstance(value, str)), question.words
    ):
        return Fit.FITS
    needs = f"a filter on `{column}`"
    if rule.values or rule.is_null is not None:
        needs = f"`{column}` to be {quoted(rule.values) or ('null' if rule.is_null else 'not null')}"
    unsure = (
        query.plan.opaque or not question.text or any(test.operator != "in" or test.place != "filter" for test in tests)
    )
    return Issue(
        f"The house rules require {needs} on `{rule.table}`, and the query lacks it.", "review" if unsure else "fail"
    )


def _meets(test: Predicate, rule: RequiredFilter) -> bool:
    if rule.is_null is not None:
        return test.operator == ("null" if rule.is_null else "not null")
    if not rule.values:
        return test.operator != "join"
    allowed, tested = set(map(_plain, rule.values)), set(map(_plain, test.values))
    if test.operator == "not in":
        return allowed | tested == {0, 1} and allowed != tested
    return test.operator in ("in", "like") and tested <= allowed


def _examine_minimum(question: ParsedQuestion, rule: DefaultMinimum, query: Query) -> Judgement:
    if all(term.aggregates for term in query.plan.outputs) and not query.plan.star:
        return Fit.SILENT
    if not query.plan.cuts and len(query.result.rows) < 2:
        return Fit.SILENT
    least, counted = Decimal(str(rule.at_least)), words_in([rule.of])
    floors = [
        test.values[0] + (test.operator == ">")
        for test in numeric_tests(query)
        if test.operator[0] == ">"
        and (any_same_word(counted, query.words_for(test.term)) or "count" in test.term.aggregates)
    ]
    if floors and max(floors) >= least:
        return Fit.FITS
    for position, name in enumerate(query.result.columns):
        sizes = [row[position] for row in query.result.rows if isinstance(row[position], int | float | Decimal)]
        if sizes and any_same_word(counted, words_in([name])) and all(float(size) >= least for size in sizes):
            return Fit.FITS
    has = f"asks for only {max(floors)}" if floors else "has no such minimum"
    needs = f"The house rules need at least {rule.at_least:g} {rule.of} when the asker names no minimum"
    message = f"{needs}, but the query {has}."
    loose_figures = [figure for figure in question.figures if any_same_word(question.after(figure.end, 2), counted)]
    if loose_figures or any_listed(question.keys, "vague_minimums"):
        return Issue(message, None, JudgeQuestion("minimum", "silent", {"counted": rule.of}))
    return Issue(message, "fail")
