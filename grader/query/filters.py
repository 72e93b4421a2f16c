"""From the query's side: does a filter keep something other than what the question spoke of?"""

import re
from decimal import Decimal

from groundrule.grader.query.filter_values import (
    FilterValue,
    filter_values,
    is_among,
    same_thing,
)
from groundrule.grader.query.issues import Fit, Issue, Judgement
from groundrule.grader.query.mentions import phrase_of, relation
from groundrule.grader.query.queries import Query
from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.query.sql.days import is_about_time
from groundrule.grader.query.vocabulary import LISTS, any_listed, any_same_word, words_in


def examine_unmentioned(question: ParsedQuestion, query: Query, unmentioned: list[FilterValue]) -> Judgement:
    """A value that the query keeps and nobody spoke of, beside a word of the question that the query has no use for."""
    kept = [label for label in unmentioned if label.kept and label.test.place == "filter" and not label.is_routine]
    kept = [label for label in kept if label.may_be_a_word and len(label.test.values) == 1]
    kept = [label for label in kept if not all(is_among(word, question.answer_words) for word in label.distinctive)]
    if not kept:
        return Fit.FITS
    label = max(kept, key=lambda label: not label.value.islower())
    column, tables = words_in(label.test.term.names), words_in(query.plan.tables)
    if any(
        word in ("all", "every") and any_same_word(question.keys[at + 1 : at + 2], column)
        for at, word in enumerate(question.keys)
    ):
        return Issue(f"The question asks about every `{label.test.term.label}`, but the query keeps {label}.", "review")
    known = query.stored_words | {word for other in filter_values(query) for word in other.words}
    spare = [
        token
        for token in question.tokens
        if token.key in question.words and token.key.isalpha() and not any_listed([token.key], "everyday_words")
        if not is_among(token.key, known)
        and not question.in_period(token.start)
        and not is_among(token.key, query.cell_words)
    ]
    if not spare or any(relation(phrase_of(token.key), label.words) == "same" for token in spare):
        return Fit.UNKNOWN
    # A code may stand for the name, as LHR does for Heathrow.
    if any(token.text.isupper() and label.words[0][0] in token.key for token in spare):
        return Fit.UNKNOWN
    beside = [token for token in spare if any_same_word(question.after(token.end, 1), column | tables)]
    # A category may be two words long, so the word before is taken too.
    before = [token for token in spare if beside and token.end + 1 == beside[-1].start and token.text.islower()]
    words = [" ".join(token.text for token in (*before, beside[-1]))] if beside else [token.text for token in spare[:4]]
    says = f"The question says “{', '.join(words)}”"
    message = f"{says}, but the query keeps {label}, which neither it nor the answer mentions."
    likely = beside and not label.is_code
    return Issue(message, "review" if likely else None, same_thing(words, label))


def examine_sides(question: ParsedQuestion, query: Query, labels: list[FilterValue]) -> Judgement:
    """A value that both speak of, which one keeps and the other leaves out."""
    for label in labels:
        spoken = [token for token in question.tokens if phrase_of(token.key) == (label.distinctive[0],)]
        if len(spoken) != 1 or not all(is_among(word, question.keys) for word in label.distinctive):
            continue
        if any(
            other.words == label.words and (other.kept != label.kept or other.test.place != "filter")
            for other in labels
        ):
            continue
        by_absence = any(test.operator == "null" or test.place == "absence" for test in query.plan.tests)
        if label.kept and not by_absence and question.follows(spoken[0].start, LISTS["exclusions"]):
            return Issue(f"The question leaves out “{label.value}”, but the query keeps only {label}.", "fail")
        if not label.kept and not question.negates and not question.compares:
            sure = not spoken[0].text.islower() or any_same_word(
                question.after(spoken[0].end, 1), words_in(query.plan.tables)
            )
            message = f"The question asks about “{label.value}”, but the query leaves out {label}."
            return Issue(message, "review" if sure else None)
    return Fit.FITS


def examine_numbers(question: ParsedQuestion, query: Query) -> Judgement:
    """Numbers that serve as names: "depot 12", "grade 9", "500 errors"."""
    tests = [test for test in query.filters if test.operator == "in" and not is_about_time(test.term)]
    tests = [test for test in tests if len(test.values) == 1 and isinstance(test.values[0], Decimal)]
    if not tests:
        return Fit.FITS
    written = {Decimal(number) for number in re.findall(r"\d{1,30}", query.text)}
    spoken = {Decimal(key) for key in question.keys if key.isascii() and key.isdigit()}
    for token in question.tokens:
        if not (token.key.isascii() and token.key.isdigit()) or Decimal(token.key) in written:
            continue
        for test in tests:
            if test.values[0] in spoken or question.in_period(token.start):
                continue
            noun, message = (
                question.before(token.start, 1),
                f"but the query keeps `{test.term.label}` {test.values[0]}.",
            )
            if any_same_word(noun, query.words_for(test.term)):
                # The number on a door need not be the row's key.
                sure = "id" not in words_in(test.term.names)
                return Issue(
                    f"The question asks about “{noun[0]} {token.text}”, {message}", "fail" if sure else "review"
                )
    return Fit.FITS


def examine_numbers_left_out(question: ParsedQuestion, query: Query) -> Judgement:
    """ "Excluding depot 12", where the query has no condition that could do so."""
    tests = [test for test in query.plan.tests if test.operator != "join" and not is_about_time(test.term)]
    for token in question.tokens if not tests and not query.plan.opaque else ():
        if token.key.isdecimal() and not question.in_period(token.start):
            noun = question.before(token.start, 1)
            if question.follows(token.start, LISTS["exclusions"], skipping=1) and any_same_word(
                noun, query.stored_words
            ):
                return Issue(f"The question leaves out “{noun[0]} {token.text}”, but the query does not.", "review")
    return Fit.FITS


def examine_flags(question: ParsedQuestion, query: Query) -> Judgement:
    """`NOT cancelled`, where the question asks about what was cancelled."""
    flags = [test for test in query.plan.tests if len(test.values) == 1 and isinstance(test.values[0], bool)]
    if not flags or question.negates or question.compares:
        return Fit.FITS
    for test in flags:
        is_off = test.values[0] == (test.operator == "not in")
        alone = sum(other.term.names == test.term.names for other in query.plan.tests) == 1
        words = words_in(test.term.names)
        said = [token for token in question.tokens if token.key in words]
        aside = said and any_listed(question.before(said[0].start, 2), "deductions")
        if is_off and alone and test.place == "filter" and len(said) == len(words) > 0 and not aside:
            message = (
                f"The question says “{said[0].text}”, but the query keeps only rows where `{test.term.label}` is false."
            )
            return Issue(message, "review")
    return Fit.FITS
