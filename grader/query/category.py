"""Does the query keep the categories and named entities that were asked about?"""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from groundrule.grader.query.asked import Asked
from groundrule.grader.query.doubts import Doubt, Fit, Judgement, Referral, unless_one_fits
from groundrule.grader.query.filters import examine_flags, examine_numbers, examine_route, examine_sides, examine_strays
from groundrule.grader.query.labels import (
    Label,
    is_among,
    is_rival,
    is_said,
    labels_of,
    means,
    same_thing,
    telling_words,
)
from groundrule.grader.query.mentions import CODED_PLACES, Mention, find_mentions, kinship, phrase_of
from groundrule.grader.query.queries import MAX_ROWS_READ, Query
from groundrule.grader.query.sql.days import is_about_time
from groundrule.grader.query.vocabulary import LISTS, any_akin, any_listed, listed, words_in

MAX_LABELS = 200
"""A query that spells out more values than this is not compared with the question's names."""


def check_categories(asked: Asked, queries: Sequence[Query]) -> Iterator[Doubt]:
    labels = {id(query): labels_of(query) for query in queries}
    if any(len(found) > MAX_LABELS for found in labels.values()):
        return
    mentions = find_mentions(asked)
    strays = {key: [label for label in found if not is_said(label, asked, mentions)] for key, found in labels.items()}
    doubts = [
        doubt
        for mention in mentions
        for doubt in unless_one_fits(
            queries, partial(lambda said, q: _examine(asked, said, q, labels[id(q)], strays[id(q)]), mention)
        )
    ]
    yield from doubts
    if not any(doubt.severity for doubt in doubts):
        yield from unless_one_fits(queries, lambda query: examine_strays(asked, query, strays[id(query)]))
    yield from unless_one_fits(queries, lambda query: examine_sides(asked, query, labels[id(query)]))
    for examine in (examine_numbers, examine_flags, examine_route):
        yield from unless_one_fits(queries, partial(examine, asked))


def _examine(asked: Asked, mention: Mention, query: Query, labels: list[Label], strays: list[Label]) -> Judgement:
    if any(means(mention, label) for label in labels):
        return Fit.FITS
    known = query.stored_words | {word for label in labels for word in label.words}
    said = [word for word in telling_words(mention.words) if not is_among(word, known)]
    if not said or "".join(mention.words) in known or _is_in_rows(mention, said, query):
        return Fit.FITS
    if any(kinship(mention.words, (word,)) == "same" for word in query.stored_words):
        return Fit.UNKNOWN
    excluded = asked.follows(mention.start, LISTS["exclusions"], skipping=1)
    negated = excluded or any_listed(asked.before(mention.start, 4), "negations")
    for label in strays:
        if is_rival(mention, label):
            return _rivalry(asked, mention, label, query, negated)
    if mention.kind == "acronym" and _may_be_spelled_out(mention, query, strays):
        return Fit.UNKNOWN
    if mention.kind != "kin":
        others = [label for label in strays if not label.is_routine and label.kept != excluded]
        if negated and any(label.kept and not label.is_routine for label in strays):
            return Fit.UNKNOWN
        if others:
            return _other_name(asked, mention, others, labels)
    return _missing(asked, mention, query, strays, excluded)


def _may_be_spelled_out(acronym: Mention, query: Query, strays: list[Label]) -> bool:
    """ "ER" for Emergency, or "AOV" for the column that works it out. A count is no such column, whatever its name."""
    letters = acronym.words[0]
    if any(label.words[0][0] == letters[0] and len(label.words[0]) > len(letters) for label in strays):
        return True
    in_order = re.compile(".*".join(map(re.escape, letters)))
    names = [*query.plan.tables, *query.plan.columns, *(() if _only_counts(query) else query.result.columns)]
    return any(in_order.match(name.lower()) for name in names) or (
        not _only_counts(query) and letters in words_in(query.result.columns)
    )


def _only_counts(query: Query) -> bool:
    return bool(query.plan.aggregates) and query.plan.aggregates <= {"count", "distinct"}


def _picks_rows(asked: Asked, acronym: Mention, query: Query) -> bool:
    """It may name a measure or the things counted. After "from", or in a query that only counts, it is a value."""
    before = asked.before(acronym.start, 2)
    if acronym.text.endswith("s") or any_listed(before[-1:], "before_a_unit") or before[-1:] == ["by"]:
        return False
    return _only_counts(query) or any_listed([word for word in before if word != "the"][-1:], "before_a_place")


def _is_in_rows(mention: Mention, said: list[str], query: Query) -> bool:
    if len(query.result.rows) > MAX_ROWS_READ:
        return True
    cells, places = query.cell_words, () if mention.kind == "kin" else CODED_PLACES
    versions = tuple(f"{word[1:]}." for word in said if re.fullmatch(r"v[\d.]+", word))
    if any(f"{cell}.".removeprefix("v").startswith(versions) for cell in cells):
        return True
    if any(is_among(word, cells) for word in said) or "".join(word[0] for word in mention.words) in cells:
        return True
    return any(kinship(mention.words, (word,), places if len(word) == 2 else ()) for word in cells) or (
        mention.kind == "kin" and any(kinship(mention.words, phrase_of(cell)) for cell in query.short_cells)
    )


def _rivalry(asked: Asked, mention: Mention, label: Label, query: Query, negated: bool) -> Judgement:
    # A failure rate may be one less the success rate.
    by_subtraction = label.test.place != "filter" and re.search(r"\b(1|100)(\.0)?\s*-|\)\s*-\s*\w+\(", query.text)
    if negated or not label.kept or by_subtraction or label.test.place == "absence":
        return Fit.UNKNOWN
    ordinary = mention.kind == "kin" and any_listed(mention.words, "also_ordinary_words")
    if ordinary and label.is_routine and not _describes_the_rows(asked, mention, query):
        return Fit.UNKNOWN
    message = f"The question asks about “{mention.text}”, but the query keeps {label}."
    if label.test.place == "filter" and not asked.negates and not asked.is_background(mention.start):
        return Doubt(message, "fail")
    return Doubt(message, "review", same_thing([mention.text], label))


def _other_name(asked: Asked, mention: Mention, others: list[Label], labels: list[Label]) -> Judgement:
    """A name that the query lacks, beside a value that the question lacks."""
    lone = [label for label in others if sum(other.test is label.test for other in others) == 1]
    # A code may stand for any name, unless the question speaks in codes too, or names the code's neighbour.
    spelled_out = [
        label
        for label in lone
        if label.is_code == (mention.kind == "acronym") or sum(other.test is label.test for other in labels) > 1
        if "currency" not in label.test.term.names
    ]
    if not spelled_out or asked.is_background(mention.start):
        return Fit.UNKNOWN
    label = min(spelled_out, key=lambda label: (label.value.islower(), label.test.place != "filter"))
    glossed = all(word in asked.answer_words for word in (*label.telling, *telling_words(mention.words)))
    verb = "keeps" if label.kept else "leaves out"
    message = f"The question asks about “{mention.text}”, but the query {verb} {label}."
    return Doubt(message, None if glossed else "review", same_thing([mention.text], label))


def _describes_the_rows(asked: Asked, mention: Mention, query: Query) -> bool:
    """As in "open tickets" and "tickets that are open", where the table is `tickets`."""
    before = asked.before(mention.start, 4)
    is_a_noun = mention.text.lower() == f"{mention.words[-1]}s"
    only_stresses = mention.words == ("single",) and any(
        word in ("any", "every") or word.endswith("est") for word in before[-1:]
    )
    if is_a_noun or only_stresses:
        return False
    said_of = before if {"is", "are", "was", "were", "got"} & set(before[-2:]) else []
    return any_akin([*asked.after(mention.end, 2), *said_of], words_in(query.plan.tables))


def _missing(asked: Asked, mention: Mention, query: Query, strays: list[Label], excluded: bool) -> Judgement:
    if query.plan.opaque or asked.is_background(mention.start):
        return Fit.UNKNOWN
    if mention.kind == "acronym" and not _picks_rows(asked, mention, query):
        return Fit.UNKNOWN
    if any(not label.is_routine for label in strays) or _has_unexplained_test(asked, mention, query):
        return Fit.UNKNOWN
    if asked.follows(mention.start, listed("asides"), skipping=1) and asked.before(mention.start, 1) != ["our"]:
        return Fit.UNKNOWN
    if mention.kind == "kin" and (_is_worked_out(mention, query) or _names_a_rate(asked, mention, query)):
        return Fit.UNKNOWN
    if mention.kind == "kin" and any_listed(mention.words, "also_ordinary_words"):
        if strays or not _describes_the_rows(asked, mention, query) or any_listed(mention.words, "says_when"):
            return Fit.UNKNOWN
        reported = True
    else:
        labelled = any(isinstance(query.sample(column), str) for column in range(len(query.result.columns)))
        reported = not labelled or any_akin(telling_words(mention.words), asked.answer_words)
    does = "leaves out" if excluded else "asks about"
    message = f"The question {does} “{mention.text}”, but the query has no filter for it, and its rows do not show it."
    return Doubt(message, "review" if reported else None, Referral("limits", "limits", {"words": mention.text}, False))


def _is_worked_out(mention: Mention, query: Query) -> bool:
    """ "Churn" may be a measure that the query makes from its columns, where "churned" picks rows."""
    by_formula = any(len(term.names) > 1 or (term.names and "/" in query.text) for term in query.plan.outputs)
    return by_formula and not mention.words[-1].endswith("ed")


def _names_a_rate(asked: Asked, mention: Mention, query: Query) -> bool:
    """The answer may divide two of the query's columns to get an "approval rate"."""
    return asked.after(mention.end, 1) == ["rate"] and len(query.plan.outputs) > 1


def _has_unexplained_test(asked: Asked, mention: Mention, query: Query) -> bool:
    """An id may stand for a name, and `closed_at IS NULL` or `days > 7` for a state."""
    numbers = {figure.value for figure in asked.figures}
    if mention.kind == "kin" and any(
        test.place == "branch" and test.operator != "in" for test in query.plan.tests if not is_about_time(test.term)
    ):
        return True
    if any_listed(mention.words, "times_by_name") and any(is_about_time(term) for term in query.terms):
        return True
    for test in query.plan.tests:
        if test.operator == "join" or any(isinstance(value, str) or value in numbers for value in test.values):
            continue
        by_id = test.operator in ("in", "not in", "unknown") and not is_about_time(test.term)
        by_date = is_about_time(test.term) and "null" not in test.operator and asked.periods
        if by_id or (mention.kind == "kin" and not by_date):
            return True
    return False
