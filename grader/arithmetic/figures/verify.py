"""Ruling on every figure of an answer."""

from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from groundrule.deadline import checkpoint
from groundrule.grader.arithmetic.binding.groups import selection
from groundrule.grader.arithmetic.binding.phrasing import phrasing_of
from groundrule.grader.arithmetic.comparisons.quantifiers import quantified_threshold
from groundrule.grader.arithmetic.figures import couples
from groundrule.grader.arithmetic.figures.agreement import ONE, Target
from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.blame import accuse, is_mixed_up
from groundrule.grader.arithmetic.figures.bounds import holds_from_afar, just_across
from groundrule.grader.arithmetic.figures.conditions import is_range
from groundrule.grader.arithmetic.figures.doubt import is_a_slip, may_be_misread, weigh
from groundrule.grader.arithmetic.figures.each_owner import check_each_owner
from groundrule.grader.arithmetic.figures.exemptions import SPECULATIVE, Excuses, is_speculative, never_a_claim
from groundrule.grader.arithmetic.figures.firmness import is_firm
from groundrule.grader.arithmetic.figures.in_text import in_a_text_cell, in_two_cells
from groundrule.grader.arithmetic.figures.last_resort import last_resort
from groundrule.grader.arithmetic.figures.neighbours import from_neighbours
from groundrule.grader.arithmetic.figures.parallels import as_their_fellows
from groundrule.grader.arithmetic.figures.quantities import COUNT, Quantity, measured
from groundrule.grader.arithmetic.figures.readings import Reading, bind
from groundrule.grader.arithmetic.figures.search import Search
from groundrule.grader.arithmetic.figures.signs import check_sign
from groundrule.grader.arithmetic.figures.strangers import check_owner, check_period
from groundrule.grader.arithmetic.figures.units import check_scales, check_unit
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.report import Status

_MAX_RECENT = 12


@dataclass
class FigureChecker:
    scene: ParsedAnswer
    rulings: dict[PlacedFigure, Ruling] = field(default_factory=dict)
    searches: dict[PlacedFigure, Search] = field(default_factory=dict)
    _from_afar: dict[PlacedFigure, Reading] = field(default_factory=dict)

    def run(self) -> "FigureChecker":
        """The plain figures go first, since the others may be worked out from them."""
        self._excuses = Excuses(self.scene)
        figures = [stated for passage in self.scene.passages for stated in passage.figures]
        for stated in figures:
            checkpoint()
            self._rule_on_the_plain_reading(stated)
        for stated in figures:
            if stated.following and (stated.figure.link in ("dash", "between") or couples.is_a_score(stated)):
                self._rule_on_a_couple(stated, stated.following)
        open_ones = [stated for stated in figures if stated not in self.rulings]
        for stated in sorted(open_ones, key=self._turn):
            checkpoint()
            self.rulings[stated] = self._rule_on_wider_readings(stated)
        for stated, reading in list(as_their_fellows(self.searches, self.rulings)):
            target = self.searches[stated].target
            agrees = target.agrees(reading.quantity, reading.factor)
            self.rulings[stated] = (
                self._uphold(stated, reading) if agrees else accuse(self.scene, target, reading, sure=True)
            )
        self._excuse_conditions()
        check_scales(self.scene, self.rulings)
        for stated, search in self.searches.items():
            self.rulings[stated].direction_at = search.target.phrasing.direction_at
        return self

    def _excuse_conditions(self) -> None:
        """A figure that picked out the rows of another is no claim of its own."""
        quantities = [
            ruling.quantity for ruling in self.rulings.values() if ruling.quantity and ruling.status != "review"
        ]
        leaves = (leaf for quantity in quantities for leaf in quantity.leaves())
        for condition, measure in {(leaf.rows.condition, leaf.measure) for leaf in leaves if leaf.rows}:
            if isinstance(condition, PlacedFigure) and (measure == COUNT or not self._is_anothers(condition)):
                for stated in filter(None, (condition, condition.following if is_range(condition) else None)):
                    if self.rulings[stated].is_flagged:
                        self.rulings[stated] = _set_aside(stated, "exempt", "a condition, which picks out rows")

    def _is_anothers(self, stated: PlacedFigure) -> bool:
        """A value that was given to the wrong row is not excused by having found the right one."""
        return self.rulings[stated].kind == "entity" and not stated.figure.is_bound

    def _turn(self, stated: PlacedFigure) -> int:
        phrasing = self.searches[stated].target.phrasing
        if stated.figure.is_bound or "threshold" in phrasing.cues:
            return 0
        return 1 + bool(phrasing.is_gap or phrasing.per or stated.figure.kind not in ("plain", "money"))

    def _rule_on_the_plain_reading(self, stated: PlacedFigure) -> None:
        if reason := never_a_claim(stated):
            self.rulings[stated] = _set_aside(stated, "exempt", reason)
            return
        phrasing = phrasing_of(stated)
        target = Target(stated, phrasing)
        search = self.searches[stated] = Search(target, bind(self.scene, stated, phrasing))
        if _only_selects(stated, search.bindings):
            self.rulings[stated] = _set_aside(stated, "exempt", "says how many rows are meant")
        elif (reading := search.plain_match()) and not _is_said_of_each(stated, reading):
            if holds_from_afar(target, reading):
                self._from_afar[stated] = reading
            else:
                self.rulings[stated] = self._uphold(stated, reading)

    def _rule_on_a_couple(self, first: PlacedFigure, second: PlacedFigure) -> None:
        halves = (first, second)
        if any(stated not in self.searches for stated in halves) or self._is_speculative(first):
            return
        if all(stated in self.rulings and self.rulings[stated].status == "verified" for stated in halves):
            return
        searches = self.searches[first], self.searches[second]
        couple = couples.nearest_couple(*searches) if couples.is_a_score(first) else None
        readings = [Reading(half, ONE, 1, None) for half in couple.halves] if couple else []
        agree = [search.target.agrees(r.quantity, ONE) for search, r in zip(searches, readings, strict=False)]
        if sum(agree) < 2 and is_range(first) and (inside := couples.covers_most(*searches)):
            for stated in halves:
                self.rulings.setdefault(
                    stated, _set_aside(stated, "loose", "most of the rows lie in this range", inside)
                )
            return
        for stated, reading, agrees in zip(halves, readings, agree, strict=False):
            if agrees:
                self.rulings[stated] = self._uphold(stated, reading)
            else:
                excused = self._without_arithmetic(stated, sure=False)
                self.rulings[stated] = excused or accuse(self.scene, self.searches[stated].target, reading, sure=False)

    def _rule_on_wider_readings(self, stated: PlacedFigure) -> Ruling:
        search = self.searches[stated]
        if self._is_speculative(stated):
            return _set_aside(stated, "exempt", SPECULATIVE)
        if quantified_threshold(stated):
            return _set_aside(stated, "exempt", 'a condition, which is checked with its "all", "none" or "only"')
        if halves := in_two_cells(stated, search.bindings):
            return _set_aside(stated, "loose", "one row holds both of its parts", halves)
        if afar := self._from_afar.get(stated):
            return self._rule_on_a_far_bound(search, afar)
        search.loosen(self._settled_beside(stated))
        sure = search.sure_reading
        if stated.figure.is_bound and (excuse := self._excuses.for_figure(stated, search.target.phrasing, bool(sure))):
            return _set_aside(stated, "exempt", excuse)
        is_a_mix_up = sure is not None and is_mixed_up(search.target, sure)
        reading = None if is_a_mix_up else self._search_on(search, sure)
        if reading:
            return self._uphold(stated, reading)
        if ruling := self._without_arithmetic(stated, sure is not None):
            return ruling
        if (
            not is_a_mix_up
            and may_be_misread(search)
            and (reading := last_resort(search, self.rulings, is_a_slip(search)))
        ):
            return self._uphold(stated, reading)
        return weigh(self.scene, search, self.rulings)

    def _rule_on_a_far_bound(self, search: Search, afar: Reading) -> Ruling:
        target = search.target
        nearer = self._search_on(search, None)
        is_plainer = nearer is not None and (nearer.binding is None or nearer.quantity.measure == afar.quantity.measure)
        misses = [] if is_plainer else [*search.plainest, None if nearer else search.closest]
        if across := just_across(target, misses):
            return accuse(self.scene, target, across, sure=False)
        return self._uphold(target.stated, nearer or afar)

    def _settled_beside(self, stated: PlacedFigure) -> dict[PlacedFigure, Quantity]:
        beside = (other for cell in stated.passage.beside or [stated.passage] for other in cell.figures)
        rulings = ((other, self.rulings.get(other)) for other in beside if not other.figure.is_bound)
        return {other: ruling.quantity for other, ruling in rulings if ruling and ruling.holds and ruling.quantity}

    def _search_on(self, search: Search, sure: Reading | None) -> Reading | None:
        _borrow(search, self.rulings)
        if sure and search.bindings[0].is_plain:
            return search.wider_match(lambda _: ())
        return search.wider_match(partial(from_neighbours, search.target, self.rulings))

    def _is_speculative(self, stated: PlacedFigure) -> bool:
        return is_speculative(stated.passage, stated.first, self.scene)

    def _without_arithmetic(self, stated: PlacedFigure, sure: bool) -> Ruling | None:
        search, figure = self.searches[stated], stated.figure
        if self._is_speculative(stated):
            return _set_aside(stated, "exempt", SPECULATIVE)
        if excuse := self._excuses.for_figure(stated, search.target.phrasing, sure):
            return _set_aside(stated, "exempt", excuse)
        tight = sure and search.bindings[0].naming.tight
        if not tight and (found := in_a_text_cell(figure, self.scene.text[figure.start : figure.end], search.bindings)):
            return _set_aside(stated, "loose", "it stands in a text cell", found)
        empty = next((table for table in self.scene.tables if not table.rows), None)
        if empty and figure.value == 0:
            return _set_aside(stated, "verified", None, measured(COUNT, empty.whole))
        return None

    def _uphold(self, stated: PlacedFigure, reading: Reading) -> Ruling:
        figure, target, binding = stated.figure, self.searches[stated].target, reading.binding
        firm = reading.slack == 0 and (is_firm(reading) or _is_named_outright(reading))
        ruling = Ruling(figure.start, figure.end, "verified" if firm else "loose", reading.quantity, reading.factor)
        if binding and binding.owners.candidates:
            ruling.status, ruling.candidates = "loose", binding.owners.candidates
            ruling.reason = "the name fits more than one row"
        elif not firm:
            ruling.reason = "the words allow this reading, but do not single it out"
        check_period(reading, ruling)
        check_owner(reading, ruling)
        check_each_owner(target, reading, ruling)
        check_unit(target, reading, ruling)
        check_sign(self.scene, target, reading, ruling)
        return ruling


def _is_said_of_each(stated: PlacedFigure, reading: Reading) -> bool:
    """A sum that clears the bar of "all are above 500", or of "263 have 15 or more", proves nothing."""
    if reading.quantity.operation != "sum" or not stated.figure.is_bound:
        return False
    return quantified_threshold(stated) or (
        abs(reading.quantity.value * reading.factor) > 2 * abs(stated.figure.value) > 0 and stated.previous is not None
    )


def _is_named_outright(reading: Reading) -> bool:
    binding = reading.binding
    return binding is not None and binding.naming.named and not binding.owners.hinted and not binding.owners.missing


def _set_aside(stated: PlacedFigure, status: Status, reason: str | None, quantity: Quantity | None = None) -> Ruling:
    return Ruling(stated.figure.start, stated.figure.end, status, quantity, reason=reason)


def _only_selects(stated: PlacedFigure, bindings: list[Binding]) -> bool:
    """ "The top three" does. "The other 955" may be a cell, and "the six depots" a count of all the rows."""
    value = stated.figure.value
    if not selection(stated) or any(b.counts_rows and value == len(b.table.whole) for b in bindings):
        return False
    if not bindings:
        return True
    return (not bindings[0].naming.tight or bindings[0].counts_rows) and any(
        value < len(b.table.rows) for b in bindings
    )


def _borrow(search: Search, settled: dict[PlacedFigure, Ruling]) -> None:
    """A figure may be worked out from the one beside it, or by a formula that the answer has used for other rows."""
    stated = search.target.stated
    beside = [stated.previous, stated.following, *(other for cell in stated.passage.beside for other in cell.figures)]
    recent = list(islice(reversed(settled), _MAX_RECENT))
    for other in dict.fromkeys((*beside, *recent)):
        ruling = settled.get(other) if other else None
        leaf = next(ruling.quantity.leaves(), None) if ruling and ruling.holds and ruling.quantity else None
        if leaf is None or leaf.rows is None or leaf.measure is None or leaf.form == "written":
            continue
        for binding in (binding for binding in search.bindings if binding.table is leaf.rows.table):
            sets = [leaf.rows] if other in beside and leaf.measure.recipe in ("column", "count") else []
            is_a_formula = len(leaf.measure.columns) > 1
            sets += [leaf.rows] if other in beside and is_a_formula else []
            sets += (
                binding.owners.readings[:1]
                if is_a_formula and not (binding.naming.tight and binding.phrasing.noun)
                else []
            )
            few = (
                (binding.free_rows or not binding.owners.named)
                and other is stated.previous
                and len(binding.table.rows) <= _MAX_RECENT
            )
            sets += map(binding.table.row, binding.table.whole.indexes) if few and is_a_formula else []
            found = (measured(leaf.measure, rows) for rows in sets)
            binding.borrowed += [quantity for quantity in found if quantity and quantity not in binding.borrowed]
