"""Rows that filled their LIMIT prove nothing about the whole: no total, no count, no "all" and no "only"."""

from collections.abc import Iterator

from groundrule.grader.arithmetic.binding.groups import selection
from groundrule.grader.arithmetic.comparisons.subjects import Settled, span_of
from groundrule.grader.arithmetic.data.tables import Table
from groundrule.grader.arithmetic.figures.exemptions import is_speculative
from groundrule.grader.arithmetic.figures.quantities import Quantity
from groundrule.grader.arithmetic.lexicon import listed
from groundrule.grader.arithmetic.reading.passages import Passage, Stated
from groundrule.grader.arithmetic.reading.scene import Scene
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.text.words import stem

_OF_THESE, _OF_EVERYTHING = listed("about_the_rows_shown"), listed("about_everything")


def check_truncation(scene: Scene, passage: Passage, settled: Settled) -> Iterator[Ruling]:
    for table in scene.filled:
        if table.capped and (position := _reaches_past(scene, passage, table, settled)) is not None:
            clause = passage.clause(position)
            figures = [stated.last for stated in passage.figures if stated.first in clause]
            start, end = span_of(passage, clause.start, max([clause.stop - 1, *figures]))
            cut = "were cut short" if table.result.truncated else f"filled the query's LIMIT {len(table.rows)}"
            yield Ruling(
                start,
                end,
                "review",
                kind="truncated",
                message=f"The rows {cut}, so they do not prove this of the whole.",
            )
            return


def _reaches_past(scene: Scene, passage: Passage, table: Table, settled: Settled) -> int | None:
    """The position of a claim that needs rows which may have been left out."""
    words = [token.key for token in passage.tokens]
    labels = [word for place in (passage.header, *passage.beside[:1]) if place for word in place.words]
    of_everything = not _OF_EVERYTHING.isdisjoint(words)
    of_these = not _OF_THESE.isdisjoint([*words, *labels]) or any(selection(stated) for stated in passage.figures)
    for stated in passage.figures:
        ruling = settled.get(stated)
        if ruling and ruling.holds and ruling.quantity and _spans(ruling.quantity, table):
            is_share = ruling.quantity.form == "ratio"
            bare = not of_these and (of_everything or _is_stated_as_whole(stated, ruling.quantity, scene))
            if (
                bare or (is_share and of_everything and not _OF_THESE & set(words[stated.last :]))
            ) and not _proved_elsewhere(ruling, scene, table):
                return stated.first
    if of_these or len(scene.filled) > 1:
        return None
    return next(
        (n for n in range(len(words)) if _is_universal(passage, n, table) and not is_speculative(passage, n, scene)),
        None,
    )


def _spans(quantity: Quantity, table: Table) -> bool:
    return any(
        leaf.rows is not None
        and leaf.rows.table is table
        and leaf.rows.is_whole
        and leaf.operation not in ("max", "min", "each")
        and (len(table.rows) > 1 or leaf.form == "count")
        for leaf in quantity.leaves()
    ) and not (quantity.form == "count" and quantity.value != len(table.whole) and not quantity.operation)


def _is_stated_as_whole(stated: Stated, quantity: Quantity, scene: Scene) -> bool:
    """Where the asker wanted a top few, a plain total is of those. Otherwise it reads as the total of all."""
    passage, question = stated.passage, scene.question
    if stated.figure.hedge in ("over", "at_least") or stated.linked_from == "of" or stated.before in ("all", "the"):
        return False
    if quantity.form == "count":
        return (
            stated.before in ("are", "were", "have", "has", "only", "just", "of")
            or "total" in passage.all_cues
            or not _asks_for_a_few(question)
        )
    return (
        not _asks_for_a_few(question)
        and passage.sentence.kind != "cell"
        or "total" in passage.cues_in(range(stated.first))
        and passage.key(0) == "total"
        and passage.sentence.kind == "prose"
    )


def _asks_for_a_few(question: Passage | None) -> bool:
    return question is not None and bool(
        question.figures
        or question.all_cues & {"high", "low", "extreme"}
        or listed("selects_from_the_bottom") & set(question.words)
    )


def _proved_elsewhere(ruling: Ruling, scene: Scene, capped: Table) -> bool:
    assert ruling.quantity is not None
    totals = (table for table in scene.filled if table is not capped and len(table.rows) == 1)
    return any(column.value(0) == ruling.quantity.value for table in totals for column in table.measures)


def _is_universal(passage: Passage, position: int, table: Table) -> bool:
    word, before, after = passage.key(position), passage.key(position - 1), passage.key(position + 1)
    if "_".join((word, after)) in listed("claims_completeness"):
        return True
    if (
        word not in ("every", "all")
        or before in ("of", "across", "among", "than", "not", "in", "at", "for")
        or position + 1 in passage.figure_at
    ):
        return False
    nouns = {stem(noun) for noun in (*table.nouns, *(table.outline.tables if table.outline else ()))}
    return any(
        stem(passage.key(n)) in nouns
        for n in range(position + 1, min(position + 4, len(passage.tokens)))
        if passage.tokens[n].is_word
    )
