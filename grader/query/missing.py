"""From the question's side: does it name something for which the query has no filter?"""

import re
from decimal import Decimal

from groundrule.grader.query.bounds import find_bounds
from groundrule.grader.query.filter_values import (
    FilterValue,
    distinctive_words,
    filter_values,
    is_among,
    means,
)
from groundrule.grader.query.issues import Fit, Issue, Judgement, JudgeQuestion
from groundrule.grader.query.mentions import CODED_PLACES, Mention, phrase_of, relation
from groundrule.grader.query.queries import MAX_ROWS_READ, Query
from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.query.sql.days import is_about_time
from groundrule.grader.query.vocabulary import any_listed, any_same_word, listed, words_in
from groundrule.text.words import singular

_GLOSS_AFTER = re.compile(r"(?:['’]s?)?(?: [\w-]+){0,2} ?\(([^()]{1,60})\)")
_GLOSS_OF = re.compile(r"((?:[\w-]+ ){1,2})\([^()]{0,40}$")


def examine_missing(
    question: ParsedQuestion, mention: Mention, query: Query, unmentioned: list[FilterValue], excluded: bool
) -> Judgement:
    """A name may be what the whole table is about, so the lack of a filter is a finding only with more to go on."""
    if query.plan.opaque or question.is_background(mention.start):
        return Fit.UNKNOWN
    if any(not label.is_routine for label in unmentioned) or _has_unexplained_test(question, mention, query):
        return Fit.UNKNOWN
    if question.follows(mention.start, listed("asides"), skipping=1) and question.before(mention.start, 1) != ["our"]:
        return Fit.UNKNOWN
    if mention.kind == "name":
        reported = _stands_beside_a_value(question, mention, query)
    elif mention.kind == "acronym":
        reported = _is_a_place_code(question, mention)
    elif any_listed(mention.words, "also_ordinary_words"):
        reported = query.is_one_total and not unmentioned and describes_the_rows(question, mention, query)
        reported = reported and not any_listed(mention.words, "says_when")
    else:
        reported = _is_a_plain_total(query)
    if not (reported or excluded) and mention.kind != "name":
        return Fit.UNKNOWN
    does = "leaves out" if excluded else "asks about"
    message = f"The question {does} “{mention.text}”, but the query has no filter for it, and its rows do not show it."
    for_judge = JudgeQuestion("limits", "limits", {"words": mention.text}, False)
    return Issue(message, "review" if reported or excluded else None, for_judge)


def _stands_beside_a_value(question: ParsedQuestion, mention: Mention, query: Query) -> bool:
    """In "Alder and Birch", the column that is tested for one could carry the other."""
    before, after = question.before(mention.start, 2), question.after(mention.end, 2)
    neighbours = [pair[1] for pair in (before[::-1], after) if len(pair) == 2 and pair[0] in ("and", "or")]
    return any(singular(word) in label.words for word in neighbours for label in filter_values(query))


def _is_a_place_code(question: ParsedQuestion, acronym: Mention) -> bool:
    """As in "left LHR". Elsewhere an acronym may be a measure, and a country is often all that the data covers."""
    is_a_country = acronym.words in CODED_PLACES["countries"]()
    return question.follows(acronym.start, listed("before_a_place")) and acronym.text.isupper() and not is_a_country


def _is_a_plain_total(query: Query) -> bool:
    """Rows may show a category under another name, and a formula or a CASE may work it out."""
    is_worked_out = "/" in query.text or any(test.place == "branch" for test in query.plan.tests)
    return (
        query.is_one_total
        and len({name for term in query.plan.outputs for name in term.names}) < 2
        and not is_worked_out
    )


def is_glossed(question: ParsedQuestion, mention: Mention, query: Query, labels: list[FilterValue]) -> bool:
    """In "Delta (DL)" and "DL (Delta)", the query needs only one of the two."""
    after = _GLOSS_AFTER.match(question.text, mention.end)
    opening = _GLOSS_OF.search(question.text[: mention.start])
    for other in filter(None, (after, opening)):
        words = set(phrase_of(other[1]))
        values = {str(value).lower() for test in query.plan.tests for value in test.values}
        if any(set(label.words) <= words for label in labels) or words & (values | query.cell_words):
            return True
    return False


def is_found(mention: Mention, query: Query, labels: list[FilterValue]) -> bool:
    """In a filter, in the name of a table or a column, or in the rows."""
    if any(means(mention, label) for label in labels):
        return True
    known = query.stored_words | {word for label in labels for word in label.words}
    said = [word for word in distinctive_words(mention.words) if not is_among(word, known)]
    # Names such as `allstars` run their words together.
    said = [word for word in said if len(word) < 4 or not any(word in name for name in query.plan.tables)]
    return not said or "".join(mention.words) in known or _is_in_rows(mention, said, query)


def only_counts(query: Query) -> bool:
    return bool(query.plan.aggregates) and query.plan.aggregates <= {"count", "distinct"}


def _is_in_rows(mention: Mention, said: list[str], query: Query) -> bool:
    if len(query.result.rows) > MAX_ROWS_READ:
        return True
    cells, places = query.cell_words, () if mention.kind == "category" else CODED_PLACES
    versions = tuple(f"{word[1:]}." for word in said if re.fullmatch(r"v[\d.]+", word))
    if any(f"{cell}.".removeprefix("v").startswith(versions) for cell in cells):
        return True
    if any(is_among(word, cells) for word in said) or "".join(word[0] for word in mention.words) in cells:
        return True
    return any(relation(mention.words, (word,), places if len(word) == 2 else ()) for word in cells) or (
        mention.kind == "category" and any(relation(mention.words, phrase_of(cell)) for cell in query.short_cells)
    )


def describes_the_rows(question: ParsedQuestion, mention: Mention, query: Query) -> bool:
    """As in "open tickets" and "tickets that are open", where the table is `tickets`."""
    before = question.before(mention.start, 4)
    is_a_noun = mention.text.lower() == f"{mention.words[-1]}s"
    only_stresses = mention.words == ("single",) and any(
        word in ("any", "every") or word.endswith("est") for word in before[-1:]
    )
    if is_a_noun or only_stresses:
        return False
    # "Win an award" is a verb, and so is "paid" in "how much was paid".
    if question.after(mention.end, 1) in (["a"], ["an"], ["the"]) or (
        question.says(["how much"]) and "was" in before[-1:]
    ):
        return False
    said_of = before if {"is", "are", "was", "were", "got"} & set(before[-2:]) else []
    return any_same_word([*question.after(mention.end, 2), *said_of], words_in(query.plan.tables))


def _has_unexplained_test(question: ParsedQuestion, mention: Mention, query: Query) -> bool:
    """An id may stand for a name, and `closed_at IS NULL` or `days > 7` for a state."""
    numbers = {figure.value for figure in question.figures} | {Decimal(key) for key in question.keys if key.isdecimal()}
    if mention.kind == "category" and any(
        test.place == "branch" and test.operator != "in" for test in query.plan.tests if not is_about_time(test.term)
    ):
        return True
    timed = [term for term in query.terms if is_about_time(term)]
    if any_listed(mention.words, "parts_of_a_week"):  # A range of months picks out no day of the week.
        timed = [
            term for term in timed if not (term.time_expr and term.time_expr.grain in ("month", "quarter", "year"))
        ]
    if any_listed(mention.words, "times_by_name") and timed:
        return True
    for test in query.plan.tests:
        if test.operator == "join" or any(isinstance(value, str) or value in numbers for value in test.values):
            continue
        if test.operator[0] in "<>" and not is_about_time(test.term) and find_bounds(question):
            continue  # The question's own bound, in the column's unit.
        by_id = test.operator in ("in", "not in", "unknown") and not is_about_time(test.term)
        by_date = is_about_time(test.term) and "null" not in test.operator and question.periods
        if by_id or (mention.kind == "category" and not by_date):
            return True
    return False
