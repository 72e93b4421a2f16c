"""The phrases that signal a cause, a quotation, a hedge or advice, as patterns."""

import re

from groundrule import specs
from groundrule.text.words import any_of


def _phrases(*lists: str) -> set[str]:
    return {phrase for name in lists for line in specs.words("prose")["phrases"][name] for phrase in line.split(", ")}


def _pattern(*lists: str) -> re.Pattern[str]:
    """ "May" with a capital is the month."""
    spellings = any_of(_phrases(*lists), space=" +").replace("'", "['’]")
    return re.compile(rf"(?<![\w-])(?!(?-i:May)\b)(?:{spellings})(?![\w-]|['’]t)", re.IGNORECASE)


GIVES_A_CAUSE = _pattern("gives_a_cause")
OPENS_A_CLAUSE = _pattern("gives_a_cause", "may_give_a_cause", "starts_a_clause")
MAY_GIVE_A_CAUSE = _pattern("may_give_a_cause")
CAUSES = _pattern("causes")
REPORTS_SPEECH = _pattern("reports_speech")
TELLS_A_MOTIVE = _pattern("tells_a_motive")
HEDGES = _pattern("hedges")
ADVISES = _pattern("advises")
HEADS_ADVICE = _pattern("advises", "heads_advice")
ORDERS = _pattern("orders")
ABOUT_THE_WORK = _pattern("about_the_work")
CANNOT_ANSWER = _pattern("cannot_answer")
CITES_THE_DATA = _pattern("cites_the_data")
ABOUT_THE_SYSTEM = _pattern("about_the_system")
COURTESY = _pattern("courtesies")
COMPARES = _pattern("compares")
TELLS_OF_ABSENCE = re.compile(_pattern("tells_of_absence", "cannot_answer").pattern + r"|n['’]t\b", re.IGNORECASE)
IDIOMS = _pattern("idioms")
SPEAKER = _pattern("speaker")
QUOTATION = re.compile(r"[\"“]([^\"“”\n]{1,600})[\"”]|(?<![\w'’])['‘]((?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,600})['’](?!\w)")

_OPENING_QUOTE = re.compile(r"[\"“‘'](?<![^\W_]')")
_LETTERS = re.compile(r"[a-z]+")
_WORDS_OF_CAUSES = [frozenset(phrase.split()) for phrase in _phrases("gives_a_cause")]


def may_quote_or_explain(text: str) -> bool:
    """False for most answers, and then the rules need not read them."""
    return bool(_OPENING_QUOTE.search(text)) or any(
        map(set(_LETTERS.findall(text.lower())).issuperset, _WORDS_OF_CAUSES)
    )
