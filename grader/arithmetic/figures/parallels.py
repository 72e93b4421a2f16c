"""Figures in parallel places are worked out alike: down a table's column, or through the items of a list.

Where the words alone leave a figure's column open, its fellows settle it.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping

from groundrule.grader.arithmetic.figures.readings import Reading, readings_at
from groundrule.grader.arithmetic.figures.search import Search
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.parsing.passages import PlacedFigure

_MAX_SLACK = 4


def as_their_fellows(
    searches: Mapping[PlacedFigure, Search], rulings: Mapping[PlacedFigure, Ruling]
) -> Iterator[tuple[PlacedFigure, Reading]]:
    """For each figure that is out of step with most of its fellows, the reading that theirs share."""
    places: defaultdict[Hashable, list[PlacedFigure]] = defaultdict(list)
    for stated, search in searches.items():
        if (
            search.bindings
            and search.bindings[0].owners.named
            and not search.spent
            and not stated.passage.all_cues & {"total", "whole"}
        ):
            places[_place(stated, search)].append(stated)
    for fellows in (fellows for fellows in places.values() if len(fellows) > 2):
        recipes = {s: ruling.quantity.recipe for s in fellows if (ruling := rulings[s]).holds and ruling.quantity}
        common, count = Counter(recipes.values()).most_common(1)[0] if recipes else (None, 0)
        if count * 2 <= len(fellows) or common is None or common[1] is None:
            continue
        for stated in fellows:
            status = rulings[stated].status
            if (
                recipes.get(stated) != common
                and status not in ("verified", "exempt")
                and (reading := _by(searches[stated], common))
            ):
                yield stated, reading


def _place(stated: PlacedFigure, search: Search) -> Hashable:
    passage, sentence, phrasing = stated.passage, stated.passage.sentence, search.target.phrasing
    words = (stated.figure.kind, stated.figure.unit, tuple(phrasing.noun), tuple(phrasing.per), phrasing.is_gap)
    if sentence.kind == "cell":
        return sentence.block, sentence.column, passage.figures.index(stated)
    if sentence.kind == "item":
        return sentence.block, passage.figures.index(stated), len(passage.figures), tuple(phrasing.lead), *words
    return passage, stated.before, tuple(phrasing.lead), *words


def _by(search: Search, recipe: Hashable) -> Reading | None:
    for slack in range(_MAX_SLACK):
        for quantity, binding in readings_at(search.bindings, slack):
            own_rows = any(
                leaf.rows and leaf.rows.indexes[-1] in binding.owners.readings[0].members for leaf in quantity.leaves()
            )
            if quantity.recipe == recipe and own_rows and (factors := search.target.factors(quantity)):
                agreeing = [factor for factor in factors if search.target.agrees(quantity, factor)]
                return Reading(quantity, (agreeing or factors)[0], 0, binding)
    return None
