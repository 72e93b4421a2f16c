"""Does the query keep the categories and named entities that were asked about?"""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from groundrule.grader.query.filter_values import (
    FilterValue,
    distinctive_words,
    filter_values,
    is_mentioned,
    is_sibling,
    same_thing,
)
from groundrule.grader.query.filters import (
    examine_flags,
    examine_numbers,
    examine_numbers_left_out,
    examine_sides,
    examine_unmentioned,
)
from groundrule.grader.query.issues import Fit, Issue, Judgement, unless_one_fits
from groundrule.grader.query.mentions import Mention, find_mentions, relation
from groundrule.grader.query.missing import (
    describes_the_rows,
    examine_missing,
    is_found,
    is_glossed,
    only_counts,
)
from groundrule.grader.query.queries import Query
from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.query.vocabulary import LISTS, any_listed, any_negation, words_in

ByQuery = dict[int, list[FilterValue]]

MAX_LABELS = 200
"""A query that spells out more values than this is not compared with the question's names."""


def check_categories(question: ParsedQuestion, queries: Sequence[Query]) -> Iterator[Issue]:
    labels = {id(query): filter_values(query) for query in queries}
    if any(len(found) > MAX_LABELS for found in labels.values()):
        return
    mentions = find_mentions(question)
    unmentioned = {
        key: [label for label in found if not is_mentioned(label, question, mentions)] for key, found in labels.items()
    }
    issues = [
        issue
        for mention in mentions
        for issue in unless_one_fits(queries, partial(_examine, question, mention, labels, unmentioned))
    ]
    yield from issues
    if not any(issue.severity for issue in issues):
        yield from unless_one_fits(queries, lambda query: examine_unmentioned(question, query, unmentioned[id(query)]))
    yield from unless_one_fits(queries, lambda query: examine_sides(question, query, labels[id(query)]))
    for examine in (examine_numbers, examine_numbers_left_out, examine_flags):
        yield from unless_one_fits(queries, partial(examine, question))


def _examine(
    question: ParsedQuestion, mention: Mention, labels_by_query: ByQuery, unmentioned_by_query: ByQuery, query: Query
) -> Judgement:
    labels, unmentioned = labels_by_query[id(query)], unmentioned_by_query[id(query)]
    if is_found(mention, query, labels) or is_glossed(question, mention, query, labels):
        return Fit.FITS
    if any(relation(mention.words, (word,)) == "same" for word in query.stored_words):
        return Fit.UNKNOWN
    excluded = question.follows(mention.start, LISTS["exclusions"], skipping=1)
    negated = excluded or any_negation(question.before(mention.start, 4))
    for label in unmentioned:
        if is_sibling(mention, label):
            return _sibling_kept(question, mention, label, query, negated)
    if mention.kind == "acronym" and _may_be_spelled_out(mention, query, unmentioned):
        return Fit.UNKNOWN
    if mention.kind != "category":
        others = [label for label in unmentioned if not label.is_routine and label.kept != excluded]
        if negated and any(label.kept and not label.is_routine for label in unmentioned):
            return Fit.UNKNOWN
        if others:
            return _other_name(question, mention, others, labels)
    return examine_missing(question, mention, query, unmentioned, excluded)


def _may_be_spelled_out(acronym: Mention, query: Query, unmentioned: list[FilterValue]) -> bool:
    """ "ER" for Emergency, or "AOV" for the column that works it out. A count is no such column, whatever its name."""
    letters = acronym.words[0]
    if any(label.words[0][0] == letters[0] and len(label.words[0]) > len(letters) for label in unmentioned):
        return True
    in_order = re.compile(".*".join(map(re.escape, letters)))
    names = [*query.plan.tables, *query.plan.columns, *(() if only_counts(query) else query.result.columns)]
    return any(in_order.match(name.lower()) for name in names) or (
        not only_counts(query) and letters in words_in(query.result.columns)
    )


def _sibling_kept(
    question: ParsedQuestion, mention: Mention, label: FilterValue, query: Query, negated: bool
) -> Judgement:
    # A failure rate may be one less the success rate.
    by_subtraction = label.test.place != "filter" and re.search(r"\b(1|100)(\.0)?\s*-|\)\s*-\s*\w+\(", query.text)
    if negated or not label.kept or by_subtraction or label.test.place == "absence":
        return Fit.UNKNOWN
    ordinary = mention.kind == "category" and any_listed(mention.words, "also_ordinary_words")
    if ordinary and label.is_routine and not describes_the_rows(question, mention, query):
        return Fit.UNKNOWN
    message = f"The question asks about “{mention.text}”, but the query keeps {label}."
    if label.test.place == "filter" and not question.negates and not question.is_background(mention.start):
        return Issue(message, "fail")
    return Issue(message, "review", same_thing([mention.text], label))


def _other_name(
    question: ParsedQuestion, mention: Mention, others: list[FilterValue], labels: list[FilterValue]
) -> Judgement:
    """A name that the query lacks, beside a value that the question lacks."""
    lone = [label for label in others if sum(other.test is label.test for other in others) == 1]
    # A code may stand for any name, unless the question speaks in codes too, or names the code's neighbour.
    spelled_out = [
        label
        for label in lone
        if label.is_code == (mention.kind == "acronym") or sum(other.test is label.test for other in labels) > 1
        if "currency" not in label.test.term.names
    ]
    if not spelled_out or question.is_background(mention.start):
        return Fit.UNKNOWN
    label = min(spelled_out, key=lambda label: (label.value.islower(), label.test.place != "filter"))
    glossed = all(word in question.answer_words for word in (*label.distinctive, *distinctive_words(mention.words)))
    verb = "keeps" if label.kept else "leaves out"
    message = f"The question asks about “{mention.text}”, but the query {verb} {label}."
    # A word in common suggests another spelling, and a value that is only counted takes no name's place.
    is_sibling_name = label.test.place == "filter" and set(label.distinctive).isdisjoint(mention.words)
    return Issue(message, "review" if is_sibling_name and not glossed else None, same_thing([mention.text], label))
