"""Rows that filled their LIMIT prove nothing about the whole: no total, no count, no "all" and no "only"."""

from collections.abc import Iterator

from groundrule.grader.arithmetic.binding.groups import selection
from groundrule.grader.arithmetic.comparisons.subjects import Settled, span_of
from groundrule.grader.arithmetic.figures.exemptions import is_speculative
from groundrule.grader.arithmetic.figures.quantities import Quantity
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import Passage, PlacedFigure
from groundrule.grader.tables.table import Table
from groundrule.text.words import stem

_OF_THESE, _OF_EVERYTHING = listed("about_the_rows_shown"), listed("about_everything")


def check_truncation(scene: ParsedAnswer, passage: Passage, settled: Settled) -> Iterator[Ruling]:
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


def _reaches_past(scene: ParsedAnswer, passage: Passage, table: Table, settled: Settled) -> int | None:
    """The position of a claim that needs rows which may have been left out."""
    for stated in passage.figures:
        ruling = settled.get(stated)
        quantity = ruling.quantity if ruling and ruling.holds else None
        is_of_all = quantity and _spans(quantity, table) and _is_said_of_everything(stated, quantity, scene)
        if quantity and is_of_all and not _proved_elsewhere(quantity, scene, table):
            return stated.first
    if len(scene.filled) > 1:
        return None
    of_all = not _is_about_these(passage, len(passage.tokens))
    universal = (
        n
        for n in range(len(passage.tokens))
        if _rules_out_the_rest(passage, n, table, of_all)
        or (of_all and (_is_universal(passage, n, table) or _is_an_extreme_of_all(passage, n, table)))
    )
    return next((n for n in universal if not is_speculative(passage, n, scene)), None)


def _is_about_these(passage: Passage, stop: int) -> bool:
    labels = [word for place in (passage.header, *passage.beside[:1]) if place for word in place.words]
    # Neither "this year" nor "above 50" points at the rows.
    pointing = (n for n in range(stop) if passage.key(n + 1) not in listed("period_words"))
    words = [*(passage.key(n) for n in pointing if n not in passage.figure_at), *labels]
    return not _OF_THESE.isdisjoint(words) or any(selection(s) for s in passage.figures if s.first < stop)


def _is_said_of_everything(stated: PlacedFigure, quantity: Quantity, scene: ParsedAnswer) -> bool:
    passage = stated.passage
    stop = passage.clause(stated.first).stop
    sweeping = [n for n in range(stop) if passage.key(n) in _OF_EVERYTHING and n + 1 not in passage.figure_at]
    if not sweeping:
        return not _is_about_these(passage, len(passage.tokens)) and _is_stated_as_whole(stated, quantity, scene)
    if quantity.form == "ratio" and sweeping[-1] > stated.last:
        return _OF_THESE.isdisjoint(passage.key(n) for n in range(stated.last, stop))
    return not _is_about_these(passage, min(stop, max(sweeping[-1] + 3, stated.last + 3)))


def _spans(quantity: Quantity, table: Table) -> bool:
    return any(
        leaf.rows is not None
        and leaf.rows.table is table
        and leaf.rows.is_whole
        and not (leaf.column and leaf.column.kind == "rate" and leaf.operation == "sum")
        and leaf.operation not in ("max", "min", "each")
        and (len(table.rows) > 1 or leaf.form == "count")
        for leaf in quantity.leaves()
    ) and not (quantity.form == "count" and quantity.value != len(table.whole) and not quantity.operation)


def _is_stated_as_whole(stated: PlacedFigure, quantity: Quantity, scene: ParsedAnswer) -> bool:
    """Where the asker wanted a top few, a plain total is of those. Otherwise it reads as the total of all."""
    passage, question = stated.passage, scene.question
    if stated.figure.is_lower_bound or stated.linked_from == "of" or stated.before in ("all", "the"):
        return False
    if any(other.before == "all" and other.figure.step == 1 for other in passage.figures):
        return False
    if quantity.form == "count":
        return (
            stated.before in ("are", "were", "have", "has", "only", "just", "of")
            or "total" in passage.all_cues
            or not _asks_for_a_few(question)
        )
    is_called_a_total = "total" in passage.words and passage.key(0) not in ("that", "this", "which")
    return passage.sentence.kind != "cell" and (
        not _asks_for_a_few(question) or (is_called_a_total and passage.sentence.kind == "prose")
    )


def _asks_for_a_few(question: Passage | None) -> bool:
    return question is not None and bool(
        question.figures
        or question.all_cues & {"high", "low", "extreme"}
        or listed("selects_from_the_bottom") & set(question.words)
    )


def _proved_elsewhere(quantity: Quantity, scene: ParsedAnswer, capped: Table) -> bool:
    """Another result gives the whole."""
    others = [table for table in scene.filled if table is not capped]
    if any(leaf.rows and leaf.rows.table in others for leaf in quantity.leaves()):
        return True
    return any(
        column.value(0) == quantity.value for table in others if len(table.rows) == 1 for column in table.measures
    )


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


def _rules_out_the_rest(passage: Passage, position: int, table: Table, of_all: bool) -> bool:
    """ "The only two farms", or "no month fell below 167" of rows that were cut from below."""
    word, noun = passage.key(position), position + 1 + (position + 1 in passage.figure_at)
    if word not in ("only", "no") or stem(passage.key(noun)) not in map(stem, table.nouns):
        return False
    if word == "only":
        counted = passage.figure_at.get(position + 1)
        return passage.key(position - 1) == "the" and counted is not None and counted.figure.value == len(table.rows)
    cut_from_below = any(column.numbers == sorted(column.numbers, reverse=True) for column in table.measures)
    beyond = "under" if cut_from_below else "over"
    return of_all and any(s.figure.hedge == beyond and s.first in passage.clause(position) for s in passage.figures)


def _is_an_extreme_of_all(passage: Passage, position: int, table: Table) -> bool:
    """The top few prove the highest of what they are sorted by. They prove no lowest, and nothing else's highest."""
    cues, rest = passage.cues[position], {passage.key(n) for n in range(position, passage.clause(position).stop)}
    before = passage.key(position - 1)
    if cues.isdisjoint(("high", "low")) or before not in ("the", "our", "your") or len(table.rows) < 2:
        return False
    names_the_whole = not rest.isdisjoint(_OF_EVERYTHING) or (
        "the" in rest and bool(rest & {"on", "in"}) and "low" in cues
    )
    names_the_whole |= before != "the"
    in_that_order = (column.numbers == sorted(column.numbers, reverse="high" in cues) for column in table.measures)
    return names_the_whole and rest.isdisjoint(("list", "table", "group", "set")) and not any(in_that_order)
