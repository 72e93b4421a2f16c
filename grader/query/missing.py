"""From the question's side: does it name something for which the query has no filter?"""

import re
from decimal import Decimal
from itertools import pairwise

from groundrule.grader.query.asked import Asked
from groundrule.grader.query.bounds import find_bounds
from groundrule.grader.query.doubts import Doubt, Fit, Judgement, Referral
from groundrule.grader.query.labels import (
    Label,
    is_among,
    means,
    telling_words,
)
from groundrule.grader.query.mentions import CODED_PLACES, Mention, kinship, phrase_of
from groundrule.grader.query.queries import MAX_ROWS_READ, Query
from groundrule.grader.query.sql.days import is_about_time
from groundrule.grader.query.vocabulary import LISTS, any_akin, any_listed, listed, words_in
from groundrule.text.words import FUNCTION_WORDS, singular

_GLOSS_AFTER = re.compile(r"(?:['’]s?)?(?: [\w-]+){0,2} ?\(([^()]{1,60})\)")
_GLOSS_OF = re.compile(r"((?:[\w-]+ ){1,2})\([^()]{0,40}$")


def examine_missing(asked: Asked, mention: Mention, query: Query, strays: list[Label], excluded: bool) -> Judgement:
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
        if strays or not describes_the_rows(asked, mention, query) or any_listed(mention.words, "says_when"):
            return Fit.UNKNOWN
        reported = True
    else:
        labelled = any(isinstance(query.sample(column), str) for column in range(len(query.result.columns)))
        # A row may hold the name under another spelling, but the top few rows are no way to pick one out.
        is_ranked = any(cut.outermost and query.drops_rows(cut) for cut in query.plan.cuts)
        is_a_filter = is_ranked and mention.kind != "kin" and asked.follows(mention.start, listed("before_a_place"))
        reported = not labelled or is_a_filter or any_akin(telling_words(mention.words), asked.answer_words)
    does = "leaves out" if excluded else "asks about"
    message = f"The question {does} “{mention.text}”, but the query has no filter for it, and its rows do not show it."
    return Doubt(message, "review" if reported else None, Referral("limits", "limits", {"words": mention.text}, False))


def examine_tally(
    asked: Asked, mentions: list[Mention], query: Query, labels: list[Label], strays: list[Label]
) -> Judgement:
    """A code may stand for any name, but one code cannot stand for two."""
    names = [
        mention
        for mention in mentions
        if mention.kind == "name" or (mention.kind == "acronym" and _picks_rows(asked, mention, query))
        if not asked.is_background(mention.start) and not is_found(mention, query, labels)
        if not is_glossed(asked, mention, query, labels)
    ]
    # "Springfield, Illinois" and "Alder's Leeds depot" may be one thing each.
    apart = [*names[:1], *(one for before, one in pairwise(names) if one.start - before.end > 3)]
    codes = [label for label in strays if not label.is_routine]
    if not codes or len(apart) <= len(codes) or query.plan.opaque or _has_unexplained_test(asked, apart[0], query):
        return Fit.FITS
    said = " and ".join(f"“{name.text}”" for name in apart[:4])
    kept = ", ".join(map(str, codes[:3]))
    return Doubt(f"The question names {said}, but for them the query tests only {kept}.", "review")


def examine_modifiers(
    asked: Asked, mentions: list[Mention], query: Query, labels: list[Label], strays: list[Label]
) -> Judgement:
    """A plain word before a table's noun, as in "how many jazz tracks", that nothing in the query answers to."""
    tables = words_in(query.plan.tables)
    if strays or query.plan.opaque:
        return Fit.UNKNOWN
    for before, word, noun in zip(asked.tokens, asked.tokens[1:], asked.tokens[2:], strict=False):
        is_plain = (
            word.text.islower()
            and word.key.isalpha()
            and word.key == singular(word.key)
            and word.key not in FUNCTION_WORDS
        )
        is_placed = (
            before.key in listed("before_a_modifier")
            and noun.key != singular(noun.key)
            and any_akin([noun.key], tables)
        )
        if (
            not (is_plain and is_placed)
            or any_listed([word.key], "everyday_words")
            or any_listed([word.key], "no_modifiers")
        ):
            continue
        mention = Mention(word.start, word.end, word.text, (word.key,), "kin")
        spans = [(each.start, each.end) for each in mentions] + [(each.start, each.end) for each in asked.figures]
        is_taken = asked.in_period(word.start) or any(start <= word.start < end for start, end in spans)
        is_a_cue = any(any_listed([word.key], "directions", sense) for sense in LISTS["directions"])
        if (
            is_taken
            or is_a_cue
            or asked.is_background(word.start)
            or is_found(mention, query, labels)
            or _has_unexplained_test(asked, mention, query)
        ):
            continue
        message = f"The question asks about “{word.text} {noun.text}”, but the query has no filter for “{word.text}”."
        return Doubt(message, "review", Referral("limits", "limits", {"words": word.text}, False))
    return Fit.FITS


def is_glossed(asked: Asked, mention: Mention, query: Query, labels: list[Label]) -> bool:
    """In "Delta (DL)" and "DL (Delta)", the query needs only one of the two."""
    after = _GLOSS_AFTER.match(asked.text, mention.end)
    opening = _GLOSS_OF.search(asked.text[: mention.start])
    for other in filter(None, (after, opening)):
        words = set(phrase_of(other[1]))
        values = {str(value).lower() for test in query.plan.tests for value in test.values}
        if any(set(label.words) <= words for label in labels) or words & (values | query.cell_words):
            return True
    return False


def is_found(mention: Mention, query: Query, labels: list[Label]) -> bool:
    """In a filter, in the name of a table or a column, or in the rows."""
    if any(means(mention, label) for label in labels):
        return True
    known = query.stored_words | {word for label in labels for word in label.words}
    said = [word for word in telling_words(mention.words) if not is_among(word, known)]
    # Names such as `allstars` run their words together.
    said = [word for word in said if len(word) < 4 or not any(word in name for name in query.plan.tables)]
    return not said or "".join(mention.words) in known or _is_in_rows(mention, said, query)


def only_counts(query: Query) -> bool:
    return bool(query.plan.aggregates) and query.plan.aggregates <= {"count", "distinct"}


def _picks_rows(asked: Asked, acronym: Mention, query: Query) -> bool:
    """It may name a measure or the things counted. After "from" or before a plural noun, it is a value."""
    before = asked.before(acronym.start, 2)
    if acronym.text.endswith("s") or any_listed(before[-1:], "before_a_unit") or before[-1:] == ["by"]:
        return False
    following = "".join(asked.after(acronym.end, 1))
    qualifies = asked.text[acronym.end : acronym.end + 2] in ("'s", "’s") or singular(following) != following
    return (
        qualifies or only_counts(query) or any_listed([word for word in before if word != "the"][-1:], "before_a_place")
    )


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


def describes_the_rows(asked: Asked, mention: Mention, query: Query) -> bool:
    """As in "open tickets" and "tickets that are open", where the table is `tickets`."""
    before = asked.before(mention.start, 4)
    is_a_noun = mention.text.lower() == f"{mention.words[-1]}s"
    only_stresses = mention.words == ("single",) and any(
        word in ("any", "every") or word.endswith("est") for word in before[-1:]
    )
    if is_a_noun or only_stresses:
        return False
    # "Win an award" is a verb, and so is "paid" in "how much was paid".
    if asked.after(mention.end, 1) in (["a"], ["an"], ["the"]) or (asked.says(["how much"]) and "was" in before[-1:]):
        return False
    said_of = before if {"is", "are", "was", "were", "got"} & set(before[-2:]) else []
    return any_akin([*asked.after(mention.end, 2), *said_of], words_in(query.plan.tables))


def _is_worked_out(mention: Mention, query: Query) -> bool:
    """ "Churn" may be a measure that the query makes from its columns, where "churned" picks rows."""
    by_formula = any(len(term.names) > 1 or (term.names and "/" in query.text) for term in query.plan.outputs)
    return by_formula and not mention.words[-1].endswith("ed")


def _names_a_rate(asked: Asked, mention: Mention, query: Query) -> bool:
    """The answer may divide two of the query's columns to get an "approval rate"."""
    return asked.after(mention.end, 1) == ["rate"] and len(query.plan.outputs) > 1


def _has_unexplained_test(asked: Asked, mention: Mention, query: Query) -> bool:
    """An id may stand for a name, and `closed_at IS NULL` or `days > 7` for a state."""
    numbers = {figure.value for figure in asked.figures} | {Decimal(key) for key in asked.keys if key.isdecimal()}
    if mention.kind == "kin" and any(
        test.place == "branch" and test.operator != "in" for test in query.plan.tests if not is_about_time(test.term)
    ):
        return True
    timed = [term for term in query.terms if is_about_time(term)]
    if any_listed(mention.words, "parts_of_a_week"):  # A range of months picks out no day of the week.
        timed = [term for term in timed if not (term.clock and term.clock.grain in ("month", "quarter", "year"))]
    if any_listed(mention.words, "times_by_name") and timed:
        return True
    for test in query.plan.tests:
        if test.operator == "join" or any(isinstance(value, str) or value in numbers for value in test.values):
            continue
        if test.operator[0] in "<>" and not is_about_time(test.term) and find_bounds(asked):
            continue  # The question's own bound, in the column's unit.
        by_id = test.operator in ("in", "not in", "unknown") and not is_about_time(test.term)
        by_date = is_about_time(test.term) and "null" not in test.operator and asked.periods
        if by_id or (mention.kind == "kin" and not by_date):
            return True
    return False
