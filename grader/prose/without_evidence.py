"""With no successful query, any statement of fact is unsupported. Saying that it cannot be answered is not one."""

import re
from collections.abc import Iterator

from groundrule.grader.prose import cues
from groundrule.grader.prose.clauses import Clause
from groundrule.grader.prose.statements import Statement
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
    lead_ins = (statement.document[above.start : above.end] for above in statement.sentence.above[:1])
    return any(_is_about_the_system(cues.CITES_THE_DATA.sub("", text)) for text in lead_ins if text.endswith(":"))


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
    if part[-1].stance != "asserted" and part[0].stance != "asserted":
        return False
    if _is_about_the_system(text) or (len(part) > 1 and len(part[0].text.split()) < 3 and part[1].stance != "asserted"):
        return False
    said = [clause.text for clause in part if clause.stance == "asserted" and not cues.COURTESY.fullmatch(clause.text)]
    return any(letter.isalpha() for words in said for letter in words) and not _has_a_figure(text, statement.locale)


def _is_about_the_system(text: str) -> bool:
    return bool(cues.CANNOT_ANSWER.search(text) or cues.ABOUT_THE_SYSTEM.search(text))


def _has_a_figure(text: str, locale: str) -> bool:
    """The arithmetic check reports those. The 3 of "the top 3" is no claim to it."""
    return any(
        not figure.spelled and figure.kind != "ordinal" and not _SIZE_OF_A_LIST.search(text[: figure.start][-12:])
        for figure in find_figures(text, locale)
    )
