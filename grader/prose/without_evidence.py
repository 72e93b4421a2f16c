"""With no successful query, any statement of fact is unsupported. Saying that it cannot be answered is not one."""

import re
from collections.abc import Iterator

from groundrule.grader.prose import cues
from groundrule.grader.prose.clauses import Clause, labels_above
from groundrule.grader.prose.statements import MIN_WORDS, Statement
from groundrule.grader.report import Finding
from groundrule.text.figures import find_figures

_MESSAGE = "This is stated as a fact, but no query succeeded."
_YES_OR_NO = re.compile(r"(?:yes|no|nope|not really)\W*", re.IGNORECASE)
_SIZE_OF_A_LIST = re.compile(r"\b(?:top|bottom|first|last|past) +$", re.IGNORECASE)


def facts_without_evidence(statements: list[Statement]) -> list[Finding]:
    findings = []
    tables_seen = set()
    for statement in statements:
        sentence = statement.sentence
        if _only_introduces(statement) or (len(statements) > 1 and _YES_OR_NO.fullmatch(statement.text)):
            continue
        for part in _parts(statement.clauses):
            if _states_a_fact(statement, part) and sentence.block not in tables_seen:
                span = {"start": part[0].start, "end": part[-1].end}
                findings.append(Finding(kind="unsupported", severity="review", message=_MESSAGE, **span))
                if sentence.kind == "cell":  # One finding does for a whole table.
                    tables_seen.add(sentence.block)
    return findings


def _only_introduces(statement: Statement) -> bool:
    """A heading, a lead-in, or an item in a list of tables or of things to ask."""
    if statement.sentence.kind == "heading" or statement.text.endswith(":"):
        return True
    labels = labels_above(statement.document, statement.sentence)
    return any(_is_about_the_system(cues.CITES_THE_DATA.sub("", label)) for label in labels if label.endswith(":"))


def _parts(clauses: list[Clause]) -> Iterator[list[Clause]]:
    """In "I could not check, but Alder leads", each side of the "but" speaks for itself."""
    part: list[Clause] = []
    for clause in clauses:
        if clause.turns and part:
            yield part
            part = []
        part.append(clause)
    if part:
        yield part


def _states_a_fact(statement: Statement, part: list[Clause]) -> bool:
    text = cues.CITES_THE_DATA.sub("", statement.document[part[0].start : part[-1].end])
    # What matters in "Unfortunately, I have nothing" or "No, I can't" is what follows the opening word.
    lead = part[1] if len(part) > 1 and len(part[0].text.split()) < MIN_WORDS else part[0]
    if _is_about_the_system(text) or (lead.stance != "asserted" and part[-1].stance != "asserted"):
        return False
    said = [clause.text for clause in part if clause.stance == "asserted" and not cues.COURTESY.fullmatch(clause.text)]
    return any(letter.isalpha() for words in said for letter in words) and not _has_a_figure(text, statement.locale)


def _is_about_the_system(text: str) -> bool:
    return bool(cues.CANNOT_ANSWER.search(text) or cues.ABOUT_THE_SYSTEM.search(text))


def _has_a_figure(text: str, locale: str) -> bool:
    """The arithmetic check reports those. The 3 of "the top 3" is no claim to it."""
    return any(
        not figure.spelled
        and figure.kind != "ordinal"
        and not _SIZE_OF_A_LIST.search(text, max(0, figure.start - 12), figure.start)
        for figure in find_figures(text, locale)
    )
