"""Does the query keep the categories and named entities that were asked about?"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

from rapidfuzz.distance import OSA

from groundrule.grader.query.asked import Asked
from groundrule.grader.query.doubts import Doubt, Fit, Judgement, Referral, unless_one_fits
from groundrule.grader.query.mentions import Mention, Phrase, find_mentions, kinship, phrase_of
from groundrule.grader.query.queries import MAX_ROWS_READ, Query, quoted
from groundrule.grader.query.sql.days import is_about_time
from groundrule.grader.query.sql.plan import Test
from groundrule.grader.query.vocabulary import LISTS, akin, any_akin, any_listed, listed, words_in
from groundrule.text.dates import as_date
from groundrule.text.names import spoken_words
from groundrule.text.words import FUNCTION_WORDS, stem

MAX_LABELS = 200
"""A query that spells out more values than this is not compared with the question's names."""


@dataclass(frozen=True)
class Label:
    """A text value that the query keeps or leaves out."""

    test: Test
    value: str
    words: Phrase

    @property
    def kept(self) -> bool:
        return not self.test.operator.startswith("not")

    @property
    def telling(self) -> list[str]:
        """Its words, less those that many names share."""
        return _telling(self.words)

    @property
    def is_code(self) -> bool:
        return (
            len(self.value) <= 3 or (self.value.isupper() and len(self.value) < 6) or any(map(str.isdigit, self.value))
        )

    @property
    def is_routine(self) -> bool:
        """As `status = 'completed'` is, which a query may add unasked."""
        return all(word in listed("usual_filters") for word in self.words) and not self.names_a_group

    @property
    def names_a_group(self) -> bool:
        return self.value.istitle() and any_listed(words_in(self.test.term.names), "titles")

    def __str__(self) -> str:
        return f"`{self.test.term.label}` {quoted([self.value])}"


def _telling(words: Phrase) -> list[str]:
    return [word for word in words if word not in listed("titles") and word not in FUNCTION_WORDS] or list(words)


def _labels(query: Query) -> list[Label]:
    return [
        Label(test, value.strip("%"), words)
        for test in query.plan.tests
        for value in test.values
        if isinstance(value, str) and not test.term.dated and (words := phrase_of(value))
        if not (value[0].isdigit() and (is_about_time(test.term) or as_date(value[:10])))
    ]


def check_categories(asked: Asked, queries: Sequence[Query]) -> Iterator[Doubt]:
    labels = {id(query): _labels(query) for query in queries}
    if any(len(found) > MAX_LABELS for found in labels.values()):
        return
    mentions = find_mentions(asked)
    strays = {key: [label for label in found if not _is_said(label, asked, mentions)] for key, found in labels.items()}
    doubts = [
        doubt
        for mention in mentions
        for doubt in unless_one_fits(
            queries, partial(lambda said, q: _examine(asked, said, q, labels[id(q)], strays[id(q)]), mention)
        )
    ]
    yield from doubts
    if not any(doubt.severity for doubt in doubts):
        yield from unless_one_fits(queries, lambda query: _examine_strays(asked, query, strays[id(query)]))
    yield from unless_one_fits(queries, lambda query: _examine_sides(asked, query, labels[id(query)]))
    yield from unless_one_fits(queries, partial(_examine_numbers, asked))


def _found(word: str, among: Iterable[str]) -> bool:
    """Allowing for endings, short forms, nicknames and a slip of the keys."""
    known = list(among)
    if any(akin(word, other) for other in known):
        return True
    if not word.isalpha():
        return False
    alike = [other for other in known if other.isalpha()]
    if any(min(len(word), len(other)) > 5 and _is_slip(word, other) for other in alike):
        return True
    return not spoken_words([word]).isdisjoint(alike) or stem(word) in alike


def _is_slip(word: str, other: str) -> bool:
    return word[:2] == other[:2] and (word[:6] == other[:6] or OSA.distance(word, other, score_cutoff=1) <= 1)


def _means(mention: Mention, label: Label) -> bool:
    said, stored = _telling(mention.words), label.telling
    if all(_found(word, label.words) for word in said):
        return True
    if all(any(_found(word, [part]) for word in mention.words) for part in stored):
        return True
    one, other = "".join(mention.words), "".join(label.words)
    if one == other or _are_initials(one, label.words) or _are_initials(other, mention.words):
        return True
    return _kinship(mention, label) == "same"


def _are_initials(short: str, words: Phrase) -> bool:
    initials = "".join(word[0] for word in words if word not in FUNCTION_WORDS)
    return len(initials) > 1 and short.startswith(initials) and len(short) <= len(initials) + 1


def _kinship(mention: Mention, label: Label) -> str | None:
    of_countries = mention.kind != "kin" and any_akin(words_in(label.test.term.names), ("country", "nation", "market"))
    return kinship(mention.words, label.words, of_countries)


def _is_said(label: Label, asked: Asked, mentions: list[Mention]) -> bool:
    if all(_found(word, asked.keys) for word in label.telling) or any(_means(said, label) for said in mentions):
        return True
    # Part of a name will do ("the tent"), unless the question gives the name another way ("Robert Chen").
    named = {word for mention in mentions for word in mention.words}
    return any(len(word) > 3 and word not in named and _found(word, asked.words) for word in label.telling) and not any(
        kinship(said.words, label.words) or kinship(said.words, (word,)) for said in mentions for word in label.words
    )


def _examine(asked: Asked, mention: Mention, query: Query, labels: list[Label], strays: list[Label]) -> Judgement:
    if any(_means(mention, label) for label in labels):
        return Fit.FITS
    known = query.stored_words | {word for label in labels for word in label.words}
    said = [word for word in _telling(mention.words) if not _found(word, known)]
    if not said or "".join(mention.words) in known or _is_in_rows(mention, said, query):
        return Fit.FITS
    if any(kinship(mention.words, (word,)) == "same" for word in query.stored_words):
        return Fit.UNKNOWN
    excluded = asked.follows(mention.start, LISTS["exclusions"], skipping=1)
    negated = excluded or any_listed(asked.before(mention.start, 4), "negations")
    for label in strays:
        if _is_rival(mention, label):
            return _rivalry(asked, mention, label, query, negated)
    if mention.kind == "acronym" and any(_may_stand_for(mention, word) for word in _spare_words(query, strays)):
        return Fit.UNKNOWN
    if mention.kind != "kin":
        others = [label for label in strays if not label.is_routine and label.kept != excluded]
        if negated and any(label.kept and not label.is_routine for label in strays):
            return Fit.UNKNOWN
        if others:
            return _other_name(asked, mention, others, labels)
    return _missing(asked, mention, query, strays, excluded)


def _spare_words(query: Query, strays: list[Label]) -> set[str]:
    return {label.words[0] for label in strays} | words_in(query.result.columns)


def _may_stand_for(acronym: Mention, word: str) -> bool:
    """ "ER" for Emergency, or "AOV" for the column that works it out."""
    return acronym.words[0][0] == word[0] and (len(word) > len(acronym.words[0]) or word == acronym.words[0])


def _is_in_rows(mention: Mention, said: list[str], query: Query) -> bool:
    if len(query.result.rows) > MAX_ROWS_READ:
        return True
    cells = query.cell_words
    versions = tuple(f"{word[1:]}." for word in said if re.fullmatch(r"v[\d.]+", word))
    if any(f"{cell}.".removeprefix("v").startswith(versions) for cell in cells):
        return True
    if any(_found(word, cells) for word in said) or "".join(word[0] for word in mention.words) in cells:
        return True
    return any(kinship(mention.words, (word,), len(word) == 2 and mention.kind != "kin") for word in cells) or (
        mention.kind == "kin" and any(kinship(mention.words, phrase_of(cell)) for cell in query.short_cells)
    )


def _is_rival(mention: Mention, label: Label) -> bool:
    """Of one known set, or alike but for a number or a letter: P1 and P2, Ward A and Ward B."""
    if len(label.value) == 1 and not label.value.isupper():
        return False
    if _kinship(mention, label) == "rival":
        return True
    if len(mention.words) != len(label.words):
        return False
    differing = [(one, other) for one, other in zip(mention.words, label.words, strict=True) if one != other]
    if len(differing) != 1:
        return False
    one, other = differing[0]
    numbered = not one.isalpha() and re.sub(r"[\d.]+", "0", one) == re.sub(r"[\d.]+", "0", other)
    return numbered or (
        len(mention.words) > 1 and (len(one) == len(other) == 1 or kinship((one,), (other,)) == "rival")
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
    return Doubt(message, "review", _same_thing(mention.text, label))


def _same_thing(words: str, label: Label) -> Referral:
    column = " ".join(words_in(label.test.term.names)) or "value"
    return Referral("same", "different", {"words": words, "column": column, "value": label.value[:100]})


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
    glossed = all(word in asked.answer_words for word in (*label.telling, *_telling(mention.words)))
    verb = "keeps" if label.kept else "leaves out"
    message = f"The question asks about “{mention.text}”, but the query {verb} {label}."
    return Doubt(message, None if glossed else "review", _same_thing(mention.text, label))


def _describes_the_rows(asked: Asked, mention: Mention, query: Query) -> bool:
    """As in "open tickets" and "tickets that are open", where the table is `tickets`."""
    before = asked.before(mention.start, 4)
    said_of = before if {"is", "are", "was", "were", "got"} & set(before[-2:]) else []
    return any_akin([*asked.after(mention.end, 2), *said_of], words_in(query.plan.tables))


def _missing(asked: Asked, mention: Mention, query: Query, strays: list[Label], excluded: bool) -> Judgement:
    if mention.kind == "acronym" or query.plan.opaque or asked.is_background(mention.start):
        return Fit.UNKNOWN
    if any(not label.is_routine for label in strays) or _has_unexplained_test(asked, mention, query):
        return Fit.UNKNOWN
    if asked.follows(mention.start, listed("asides"), skipping=1) and asked.before(mention.start, 1) != ["our"]:
        return Fit.UNKNOWN
    if mention.kind == "kin" and any_listed(mention.words, "also_ordinary_words"):
        if strays or not _describes_the_rows(asked, mention, query) or mention.words == ("new",):
            return Fit.UNKNOWN
        reported = True
    else:
        labelled = any(isinstance(query.sample(column), str) for column in range(len(query.result.columns)))
        reported = not labelled or any_akin(_telling(mention.words), asked.answer_words)
    does = "leaves out" if excluded else "asks about"
    message = f"The question {does} “{mention.text}”, but the query has no filter for it, and its rows do not show it."
    return Doubt(message, "review" if reported else None, Referral("limits", "limits", {"words": mention.text}, False))


def _has_unexplained_test(asked: Asked, mention: Mention, query: Query) -> bool:
    """An id may stand for a name, and `closed_at IS NULL` or `days > 7` for a state."""
    numbers = {figure.value for figure in asked.figures}
    for test in query.plan.tests:
        if test.operator == "join" or any(isinstance(value, str) or value in numbers for value in test.values):
            continue
        by_id = test.operator in ("in", "not in", "unknown") and not is_about_time(test.term)
        by_date = is_about_time(test.term) and "null" not in test.operator and asked.periods
        if by_id or (mention.kind == "kin" and not by_date):
            return True
    return False


def _examine_strays(asked: Asked, query: Query, strays: list[Label]) -> Judgement:
    """A value that the query keeps and nobody spoke of, beside a word of the question that the query has no use for."""
    kept = [label for label in strays if label.kept and label.test.place == "filter" and not label.is_routine]
    kept = [label for label in kept if not label.is_code and len(label.test.values) == 1]
    kept = [label for label in kept if not all(_found(word, asked.answer_words) for word in label.telling)]
    if not kept:
        return Fit.FITS
    label = max(kept, key=lambda label: not label.value.islower())
    column, tables = words_in(label.test.term.names), words_in(query.plan.tables)
    if any(
        word in ("all", "every") and any_akin(asked.keys[at + 1 : at + 2], column) for at, word in enumerate(asked.keys)
    ):
        return Doubt(f"The question asks about every `{label.test.term.label}`, but the query keeps {label}.", "review")
    known = query.stored_words | {word for other in _labels(query) for word in other.words}
    spare = [
        token
        for token in asked.tokens
        if token.key in asked.words and token.key.isalpha() and not any_listed([token.key], "everyday_words")
        if not _found(token.key, known) and not asked.in_period(token.start) and not _found(token.key, query.cell_words)
    ]
    if not spare or any(kinship(phrase_of(token.key), label.words) == "same" for token in spare):
        return Fit.UNKNOWN
    if any(token.text.isupper() and token.key[0] == label.words[0][0] for token in spare):
        return Fit.UNKNOWN
    beside = [token for token in spare if any_akin(asked.after(token.end, 1), column | tables)]
    words = beside[-1].text if beside else " ".join(token.text for token in spare[:4])
    message = f"The question says “{words}”, but the query keeps {label}, which neither it nor the answer mentions."
    return Doubt(message, "review" if beside or not label.value.islower() else None, _same_thing(words, label))


def _examine_sides(asked: Asked, query: Query, labels: list[Label]) -> Judgement:
    """A value that both speak of, which one keeps and the other leaves out."""
    for label in labels:
        spoken = [token for token in asked.tokens if phrase_of(token.key) == (label.telling[0],)]
        if len(spoken) != 1 or not all(_found(word, asked.keys) for word in label.telling):
            continue
        if any(
            other.words == label.words and (other.kept != label.kept or other.test.place != "filter")
            for other in labels
        ):
            continue
        by_absence = any(test.operator == "null" or test.place == "absence" for test in query.plan.tests)
        if label.kept and not by_absence and asked.follows(spoken[0].start, LISTS["exclusions"]):
            return Doubt(f"The question leaves out “{label.value}”, but the query keeps only {label}.", "fail")
        if not label.kept and not asked.negates and not asked.compares:
            sure = not spoken[0].text.islower() or any_akin(asked.after(spoken[0].end, 1), words_in(query.plan.tables))
            message = f"The question asks about “{label.value}”, but the query leaves out {label}."
            return Doubt(message, "fail" if sure else "review")
    return Fit.FITS


def _examine_numbers(asked: Asked, query: Query) -> Judgement:
    """Numbers that serve as names: "depot 12", "grade 9", "500 errors"."""
    tests = [test for test in query.filters if test.operator == "in" and not is_about_time(test.term)]
    tests = [test for test in tests if len(test.values) == 1 and isinstance(test.values[0], Decimal)]
    if not tests:
        return Fit.FITS
    written = {Decimal(number) for number in re.findall(r"\d{1,30}", query.text)}
    spoken = {Decimal(key) for key in asked.keys if key.isascii() and key.isdigit()}
    for token in asked.tokens:
        if not (token.key.isascii() and token.key.isdigit()) or Decimal(token.key) in written:
            continue
        for test in tests:
            if test.values[0] in spoken or asked.in_period(token.start):
                continue
            noun, message = asked.before(token.start, 1), f"but the query keeps `{test.term.label}` {test.values[0]}."
            if any_akin(noun, query.words_for(test.term)):
                # The number on a door need not be the row's key.
                sure = "id" not in words_in(test.term.names)
                return Doubt(
                    f"The question asks about “{noun[0]} {token.text}”, {message}", "fail" if sure else "review"
                )
            if len(token.key) == len(str(test.values[0])) > 2:
                return Doubt(f"The question asks about “{token.text}”, {message}", "review")
    return Fit.FITS
