"""Sets of rows that are described, not named: "the top three", "the rest", "those under 10"."""

from collections.abc import Iterator, Sequence
from heapq import nlargest, nsmallest
from itertools import permutations

from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.passages import Passage, PlacedFigure
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Rows, Table
from groundrule.text.words import FUNCTION_WORDS, stem, word_keys

_FROM_THE_TOP, _FROM_THE_BOTTOM = listed("selects_from_the_top"), listed("selects_from_the_bottom")
_POINTING = listed("selects_those_named")
_BEFORE_THE_LAST, _PERIODS = listed("before_the_last_period"), listed("period_words")
_MAX_LIST_ITEMS = 200
_MAX_KEYS = 60
_MAX_KINDS = 6
_MAX_SORTED_ROWS = 2_000


def selection(stated: PlacedFigure) -> str | None:
    """How a small count picks rows out, if it does: from the "top" or "bottom", the "rest", or those "named"."""
    figure, passage = stated.figure, stated.passage
    if figure.kind != "plain" or figure.step != 1 or figure.hedge or figure.value < 2:
        return None
    if (figure.link == "of" and stated.after == "-") or passage.key(stated.first - 2) == "-":
        return None
    before = passage.key(stated.first - 2) if stated.before == "-" else stated.before
    if before in ("other", "remaining") or (before in _POINTING and stated.after in ("other", "remaining", "others")):
        return "rest"
    for word in (before, stated.after if before in _POINTING or stated.first == 0 else ""):
        cues = passage.cues_at(stated.last + 1) if word == stated.after else frozenset()
        if word in _FROM_THE_TOP or cues & {"high", "extreme"}:
            return "top"
        if word in _FROM_THE_BOTTOM or "low" in cues:
            return "bottom"
    return "named" if before in _POINTING and figure.value <= 25 else None


def described(claim: PlacedFigure, table: Table, columns: Sequence[Column], passages: Sequence[Passage]) -> list[Rows]:
    """The sets that the sentence's own words may mean, up to the end of the figure's clause."""
    found: list[Rows] = []
    passage = claim.passage
    for source in dict.fromkeys((passage, *passage.beside[:1])):
        stop = passage.clause(claim.last).stop if source is passage else len(source.tokens)
        for stated in source.figures:
            if stated.first < stop and (way := selection(stated)) and stated.figure.value <= len(table.whole):
                found += _selected(way, int(stated.figure.value), passage, table, columns, passages)
        found += _the_last_period(source, stop, table)
        cues = source.cues_in(range(stop)) if source.all_cues & {"rest", "those"} else ()
        if "rest" in cues:
            found += [rest_of(rows) for rows in named_around(passage, table, passages)]
        elif "those" in cues and not any(mention.firm for mention in source.mentions):
            found += named_around(passage, table, passages)
    return [rows for rows in found if rows]


def _the_last_period(passage: Passage, stop: int, table: Table) -> list[Rows]:
    """ "The latest quarter", where the sentence names no other."""
    if not table.timelines or any(mention.date for mention in passage.mentions if mention.first < stop):
        return []
    pairs = ((passage.key(n), passage.key(n + 1)) for n in range(stop))
    is_said = any(word in _BEFORE_THE_LAST and noun in _PERIODS for word, noun in pairs)
    timeline = table.timelines[0]
    last = len(timeline.periods) - 1
    return [table.overlap({timeline: timeline.rows_between(last, last)})] if is_said and last > 0 else []


def _selected(
    way: str, count: int, passage: Passage, table: Table, columns: Sequence[Column], passages: Sequence[Passage]
) -> list[Rows]:
    if count == len(table.whole):
        return [table.whole]
    named = list(named_around(passage, table, passages))
    if way == "named":
        return [rows for rows in named if len(rows) == count or len(rows) > count * 1.5] + ends(table, count, columns)[
            :1
        ]
    if way == "rest":
        others = [rest_of(rows) for rows in named]
        return [rows for rows in others if len(rows) == count] or ends(table, count, columns, top=False)
    return ends(table, count, columns, top=way == "top")


def ends(table: Table, count: int, columns: Sequence[Column], top: bool = True) -> list[Rows]:
    """The first or last rows, in the order of the table, of time, or of a measure."""
    order = table.whole.indexes
    label = f"the {'first' if top else 'last'} {count}"
    found = [table.some(order[:count] if top else order[-count:], f"{label} rows")]
    for timeline in table.timelines[:1]:
        periods = timeline.periods[:count] if top else timeline.periods[-count:]
        found.append(table.some((row for _, rows in periods for row in rows), f"{label} periods"))
    for column in columns[:2]:
        values = column.values
        known = [(value, row) for row in order if (value := values[row]) is not None]
        picked = (nlargest if top else nsmallest)(count, known)
        found.append(table.some((row for _, row in picked), f"the {'top' if top else 'bottom'} {count} by {column}"))
    return list({tuple(rows.indexes): rows for rows in reversed(found)}.values())[::-1]


def rest_of(rows: Rows) -> Rows:
    if "rest" not in rows.computed:
        others = (row for row in rows.table.whole.indexes if row not in rows.members)
        rows.computed["rest"] = rows.table.some(others, f"all but {rows.label}")
    rest: Rows = rows.computed["rest"]
    return rest


def named_around(passage: Passage, table: Table, passages: Sequence[Passage]) -> Iterator[Rows]:
    """The rows named in the sentence, in those just before it, and in the list next to it: each lot together."""
    position = passage.position
    before = passages[max(0, position - _MAX_LIST_ITEMS) : position]
    after = passages[position + 1 : position + 1 + _MAX_LIST_ITEMS]
    lots = [[passage], *([passage, *before[-n:]] for n in (1, 2) if before[-n:]), *([*before[-n:]] for n in (1, 2, 3))]
    lists = [other for other in before if other.sentence.kind in ("item", "cell")][-1:]
    lists += [other for other in after[:12] if passage in other.above][:1]
    lots += [[other for other in (*before, *after) if other.sentence.block == item.sentence.block] for item in lists]
    seen = set()
    for lot in lots:
        for rows in named_in(lot, table):
            if rows.members not in seen:
                seen.add(rows.members)
                yield rows


def named_in(passages: Sequence[Passage], table: Table) -> list[Rows]:
    """For each dimension, the rows that these passages name."""
    sets: dict[object, dict[Rows, None]] = {}
    for mention in (mention for passage in passages for mention in passage.mentions):
        for dimension, rows in mention.rows.items():
            if rows.table is table and rows and not rows.is_whole and (mention.firm or len(rows) == 1):
                sets.setdefault(dimension, {})[rows] = None
    return [
        table.some({row for rows in lot for row in rows.indexes}, " and ".join(rows.label for rows in list(lot)[:5]))
        for lot in sets.values()
    ]


def unlabelled(table: Table) -> Iterator[Rows]:
    """The rows with no label, and those with one: "orders with no coupon"."""
    for column in table.labels[:3]:
        if empty := column.rows_with(None):
            rows = table.some(empty, f"no {column}")
            yield from (rows, rest_of(rows))


def keyed(stated: PlacedFigure, table: Table) -> Iterator[Rows]:
    """The rows whose keys the sentence gives as bare figures: "most gave a 4 or 5"."""
    values = {other.figure.value for other in stated.passage.figures if other is not stated and is_bare(other)}
    for column in table.keys if values and len(table.rows) <= _MAX_KEYS else ():
        if rows := [row for row in table.whole.indexes if column.value(row) in values]:
            yield table.some(rows, f"{column} " + " or ".join(str(column.value(row)) for row in rows))


def is_bare(stated: PlacedFigure) -> bool:
    return stated.figure.kind == "plain" and stated.figure.step == 1 and not stated.figure.hedge


def by_category(words: Sequence[str], among: Rows) -> Iterator[Rows]:
    """Rows that a verb or an adjective picks out: "won" for a cell of "W 3-1", "active" for a flag called so."""
    table, roots = among.table, {stem(word) for word in words if word not in FUNCTION_WORDS}
    for column in table.labels if roots and 2 < len(among) <= _MAX_SORTED_ROWS else ():
        kinds: dict[str, list[int]] = {}
        for row in among.indexes:
            kinds.setdefault("".join(word_keys(str(table.rows[row][column.index]))[:1]), []).append(row)
        is_a_flag = listed("flag_values").issuperset(kinds) and not roots.isdisjoint(map(stem, column.words))
        for kind, rows in kinds.items() if len(kinds) <= _MAX_KINDS else ():
            if is_a_flag or stem(kind) in roots or (len(kind) == 1 and any(root[0] == kind for root in roots)):
                yield table.some(rows, f"{column} {kind}")


def by_sign(table: Table, named: Sequence[Column]) -> Iterator[Rows]:
    """Rows at zero, below it, or above another column: "out of stock", "made a loss", "beat their target"."""
    columns = table.measures[:6] if len(table.rows) <= _MAX_SORTED_ROWS else []
    for column in columns:
        cells = [(value, row) for row in table.whole.indexes if (value := column.values[row]) is not None]
        yield table.some((row for value, row in cells if value == 0), f"{column} = 0")
        if any(value < 0 for value, _ in cells):
            yield table.some((row for value, row in cells if value < 0), f"{column} < 0")
            yield table.some((row for value, row in cells if value > 0), f"{column} > 0")
    for one, other in (
        pair for pair in permutations(columns if len(columns) < 4 else named, 2) if pair[0].is_like(pair[1])
    ):
        pairs = ((one.values[row], other.values[row], row) for row in table.whole.indexes)
        above = [row for a, b, row in pairs if a is not None and b is not None and a > b]
        if len(above) < len(table.whole):
            yield table.some(above, f"{one} > {other}")
