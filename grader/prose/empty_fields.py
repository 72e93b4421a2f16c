"""Columns that hold nothing but NULL. The rows bear out no statement of what such a field holds."""

from collections.abc import Sequence

from groundrule.grader.evidence import Result
from groundrule.text.words import identifier_words, singular, word_keys

_MOST_WORDS = 3


def empty_fields(results: Sequence[Result]) -> set[str]:
    """Their names, run together. A row of NULLs alone is an aggregate over nothing, and a capped result is partial."""
    empty: set[str] = set()
    filled: set[str] = set()
    for result in results:
        if result.rows and None in result.rows[0] and any(cell is not None for cell in result.rows[0]):
            blank = (at for at in range(len(result.columns)) if all(row[at] is None for row in result.rows))
            empty.update(() if result.truncated or result.rerun else (_name(result, at) for at in blank))
    for result in results if empty else ():
        used = (at for at in range(len(result.columns)) if any(row[at] is not None for row in result.rows))
        filled.update(_name(result, at) for at in used)
    return empty - filled


def field_named(text: str, fields: set[str]) -> str | None:
    """The words with which the text names one of the fields, as "lead time" names `leadtime`."""
    keys = word_keys(text)
    runs = (keys[at : at + count] for count in range(_MOST_WORDS, 0, -1) for at in range(len(keys) - count + 1))
    return next((" ".join(run) for run in runs if _run_together(run) in fields), None)


def _name(result: Result, column: int) -> str:
    return _run_together(identifier_words(result.columns[column]))


def _run_together(words: Sequence[str]) -> str:
    return singular("".join(words))
