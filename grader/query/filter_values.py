"""The text values that a query tests for, and when a question's words mean one of them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import OSA

from groundrule.grader.query.issues import JudgeQuestion
from groundrule.grader.query.mentions import Mention, Phrase, phrase_of, relation
from groundrule.grader.query.queries import Query, quoted
from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.query.sql.days import is_about_time
from groundrule.grader.query.sql.plan import Predicate
from groundrule.grader.query.vocabulary import any_listed, any_same_word, listed, same_word, words_in
from groundrule.text.dates import as_date
from groundrule.text.names import spoken_words
from groundrule.text.words import FUNCTION_WORDS, singular, stem

_SHORTEST_ROOT = 4


@dataclass(frozen=True)
class FilterValue:
    """A text value that the query keeps or leaves out."""

    test: Predicate
    value: str
    words: Phrase

    @property
    def kept(self) -> bool:
        return not self.test.operator.startswith("not")

    @property
    def distinctive(self) -> list[str]:
        """Its words, less those that many names share."""
        return distinctive_words(self.words)

    @property
    def is_code(self) -> bool:
        return (
            len(self.value) <= 3 or (self.value.isupper() and len(self.value) < 6) or any(map(str.isdigit, self.value))
        )

    @property
    def may_be_a_word(self) -> bool:
        """'cat' is as short as a code."""
        return not self.is_code or (len(self.value) == 3 and self.value.isalpha() and self.value.islower())

    @property
    def is_routine(self) -> bool:
        """As `status = 'completed'` is, which a query may add unasked."""
        return all(word in listed("usual_filters") for word in self.words) and not self.names_a_group

    @property
    def names_a_group(self) -> bool:
        return self.value.istitle() and any_listed(words_in(self.test.term.names), "titles")

    def __str__(self) -> str:
        return f"`{self.test.term.label}` {quoted([self.value])}"


def distinctive_words(words: Phrase) -> list[str]:
    distinctive = [word for word in words if word not in listed("titles") and word not in FUNCTION_WORDS]
    # The last word of "Ward A" is no article.
    return [*distinctive, "a"] if words[-1] == "a" else distinctive or list(words)


def filter_values(query: Query) -> list[FilterValue]:
    return [
        FilterValue(test, value.strip("%"), words)
        for test in query.plan.tests
        for value in test.values
        if isinstance(value, str) and not test.term.dated and (words := phrase_of(value))
        if not (value[0].isdigit() and (is_about_time(test.term) or as_date(value[:10])))
    ]


def is_among(word: str, among: Iterable[str]) -> bool:
    """Allowing for endings, short forms, nicknames and a slip of the keys."""
    known = list(among)
    if any(same_word(word, other) for other in known):
        return True
    if not word.isalpha():
        return False
    alike = [other for other in known if other.isalpha()]
    if any(min(len(word), len(other)) > 5 and _is_slip(word, other) for other in alike):
        return True
    if any(_is_adjective_of(word, other) or _is_adjective_of(other, word) for other in alike):
        return True
    return not spoken_words([word]).isdisjoint(alike) or stem(word) in alike


def _is_adjective_of(word: str, noun: str) -> bool:
    """ "Surgical" of surgery, or "Italian" of Italy: pairs that a stemmer leaves apart."""
    if word[:_SHORTEST_ROOT] != noun[:_SHORTEST_ROOT]:
        return False
    roots = (word.removesuffix(ending) for ending in listed("adjective_endings") if word.endswith(ending))
    return any(
        len(root) >= _SHORTEST_ROOT and noun.startswith(root) and noun[len(root) :] in {"", *listed("noun_endings")}
        for root in roots
    )


def _is_slip(word: str, other: str) -> bool:
    return word[:2] == other[:2] and (word[:6] == other[:6] or OSA.distance(word, other, score_cutoff=1) <= 1)


def means(mention: Mention, label: FilterValue) -> bool:
    said, stored = distinctive_words(mention.words), label.distinctive
    if all(is_among(word, label.words) for word in said):
        return True
    if all(any(is_among(word, [part]) for word in mention.words) for part in stored):
        return True
    one, other = "".join(mention.words), "".join(label.words)
    if one == other or _are_initials(one, label.words) or _are_initials(other, mention.words):
        return True
    return _relation_to(mention, label) == "same"


def _are_initials(short: str, words: Phrase) -> bool:
    initials = "".join(word[0] for word in words if word not in FUNCTION_WORDS)
    return len(initials) > 1 and short.startswith(initials) and len(short) <= len(initials) + 1


def _relation_to(mention: Mention, label: FilterValue) -> str | None:
    column = words_in(label.test.term.names) if mention.kind != "category" else set()
    places = (
        ["states"]
        if "state" in column
        else ["countries"]
        if any_same_word(column, ("country", "nation", "market"))
        else []
    )
    return relation(mention.words, label.words, places)


def is_mentioned(label: FilterValue, question: ParsedQuestion, mentions: list[Mention]) -> bool:
    if all(is_among(word, question.keys) for word in label.distinctive) or any(means(said, label) for said in mentions):
        return True
    if any(singular(compound) in label.words for compound in question.compounds if compound[:1] == label.words[0][:1]):
        return True
    # Part of a name will do ("the tent"), unless the question gives the name another way ("Robert Chen").
    named = {word for mention in mentions for word in mention.words}
    return any(
        len(word) > 3 and word not in named and is_among(word, question.words) for word in label.distinctive
    ) and not any(
        relation(said.words, label.words) or relation(said.words, (word,)) for said in mentions for word in label.words
    )


def is_sibling(mention: Mention, label: FilterValue) -> bool:
    """Of one known set, or alike but for a number or a letter: P1 and P2, Ward A and Ward B."""
    if len(label.value) == 1 and not label.value.isupper():
        return False
    if _relation_to(mention, label) == "sibling":
        return True
    if len(mention.words) != len(label.words):
        return False
    differing = [(one, other) for one, other in zip(mention.words, label.words, strict=True) if one != other]
    if len(differing) != 1:
        return False
    one, other = differing[0]
    numbered = not one.isalpha() and re.sub(r"[\d.]+", "0", one) == re.sub(r"[\d.]+", "0", other)
    return numbered or (
        len(mention.words) > 1 and (len(one) == len(other) == 1 or relation((one,), (other,)) == "sibling")
    )


def same_thing(words: Sequence[str], label: FilterValue) -> JudgeQuestion:
    column = " ".join(sorted(words_in(label.test.term.names))) or "value"
    return JudgeQuestion("same", "different", {"words": ", ".join(words), "column": column, "value": label.value[:100]})
