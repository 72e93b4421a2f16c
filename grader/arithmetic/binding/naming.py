"""Which column a claim is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from groundrule.grader.arithmetic.binding.phrasing import Phrasing
from groundrule.grader.arithmetic.binding.picks import Spot, pick_owner
from groundrule.grader.lexicon import CUES, listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.mentions import Mention
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.vocabulary import NAMING
from groundrule.text.figures import Figure
from groundrule.text.words import FUNCTION_WORDS, identifier_words, singular

_LIGHT = listed("light_words") | listed("degree_adverbs") | listed("generic_column_words") | FUNCTION_WORDS
_LIGHT |= listed("adjectives_of_amount")
_TIE = 0.1
_LONGEST_LABEL = 6
_BY_ITS_SQL = 0.75
_TIE_ACROSS_RESULTS = 0.3


@dataclass
class Naming:
    """Columns of every table, likeliest first."""

    best: list[Column] = field(default_factory=list)
    """Those that the claim's own words name; failing that, all that its unit allows."""
    others: list[Column] = field(default_factory=list)
    named: bool = False
    tight: bool = False
    """The words stand against the figure, so no column that they do not name will do."""
    modified: bool = False
    """The column's word only qualifies another noun: "silver medals" are silvers, but "goal involvements" no goals."""
    strange_noun: bool = False
    """The figure counts something that no column is called."""
    possible: list[Column] = field(default_factory=list)
    """All that its unit and its noun allow."""
    periods: list[list[Column]] = field(default_factory=list)
    """The columns of each period named, where periods run across the table."""


def can_hold(column: Column, figure: Figure) -> bool:
    """Whether the figure could be worked out from this column, going by its unit alone."""
    if figure.kind == "money":
        is_a_price = "rate" in column.words and not column.in_hundredths
        return (column.kind in (None, "money") or is_a_price) and (
            column.unit is None or column.unit.dimension == "money"
        )
    if figure.kind == "points":
        return column.kind != "money"
    if figure.unit:
        same_dimension = column.unit is None or column.unit.dimension == figure.unit.dimension
        return same_dimension and column.kind != "rate" and (column.kind != "money" or figure.unit.dimension == "money")
    return True


def naming_of(scene: ParsedAnswer, spot: Spot, phrasing: Phrasing, allowed: Callable[[Column], bool]) -> Naming:
    naming, vocabulary = Naming(), scene.vocabulary
    noun = [word for word in phrasing.noun if word not in phrasing.per]
    naming.possible = [column for table in scene.filled for column in table.measures if allowed(column)]
    if _counts_things(scene, spot, noun):
        naming.possible = [column for column in naming.possible if column.kind not in ("money", "rate")]
        if spot.stated and counted_kind(spot.stated):
            naming.possible = [column for column in naming.possible if not column.unit]
        naming.possible = [column for column in naming.possible if spot.stated or column.additive]
    columns = _in_the_named_period(spot, naming.possible, naming) if scene.has_dated_measures else naming.possible
    anchored = _by_the_noun(scene, noun, columns, naming, phrasing)
    if _is_a_whole_count(spot, noun) and (tallies := [column for column in anchored if column.kind != "rate"]):
        anchored = tallies  # "Six failures" is `failed`, and not `fail_pct`.
    lead = [word for word in phrasing.lead if word not in phrasing.per or len(phrasing.lead) > 2]
    by_complement = [] if naming.tight else _named_by(vocabulary.scores(phrasing.complement), columns)
    if not naming.tight and (by_lead := _named_by(vocabulary.scores(lead), columns)):
        anchored = [*by_lead, *(column for column in anchored if column not in by_lead)]
        bare_rate = spot.stated and spot.stated.figure.kind == "plain" and all(c.kind == "rate" for c in by_lead)
        counts_others = naming.strange_noun and spot.stated and spot.stated.figure.spelled
        opens_a_list = spot.passage.key(spot.first - 1) == ":" and len(lead) > _LONGEST_LABEL
        is_apart = phrasing.noun_is_base or bare_rate or counts_others or opens_a_list
        naming.tight = not is_apart and _leads_straight_to_it(scene, lead)
    if naming.tight and noun:
        general = [column for column in anchored if vocabulary.scores(noun).get(column, 0) > _BY_ITS_SQL]
        if len(general) == 1 and (specific := _narrowed(scene, phrasing, general[0], columns)):
            naming.best, naming.named = [specific, *general], True
            return naming
    if stored := _stored_as_said(spot, phrasing, columns, anchored):
        naming.best, naming.named = stored, True
        naming.others = [column for column in anchored if column not in stored]
        return naming
    if by_complement and set(by_complement).isdisjoint(anchored):
        anchored, naming.tight = [*by_complement, *anchored], False
    its_own = [*lead, *noun, *phrasing.complement] if naming.tight and noun else phrasing.clause
    scores = vocabulary.scores(its_own if len(its_own) > len(noun) else noun)
    anchored = anchored or _named_by(scores, columns)
    if not anchored:
        naming.best = _by_context(scene, spot, columns, scores)
        return naming
    top = {column.table: 0.0 for column in anchored}
    for column in anchored:
        top[column.table] = max(top[column.table], scores.get(column, 0))
    floor = max(top.values()) - _TIE_ACROSS_RESULTS
    tie = _TIE if max(top.values()) > _BY_ITS_SQL else _TIE_ACROSS_RESULTS
    naming.best = [column for column in anchored if scores.get(column, 0) >= max(top[column.table] - tie, floor)]
    nearest = _named_by(vocabulary.scores(_last_known(scene, lead)), anchored) if not noun else []
    if nearest and set(nearest).isdisjoint(naming.best):  # In "these samples fail twice as often", the verb says what.
        naming.best += nearest
    naming.others = [
        column for column in (anchored if naming.tight else [*anchored, *columns]) if column not in naming.best
    ]
    naming.named = True
    return naming


def _narrowed(scene: ParsedAnswer, phrasing: Phrasing, general: Column, columns: list[Column]) -> Column | None:
    """The noun says what is counted, and other words which of them: "scrap was 798 units", "89 hires came late"."""
    words = _last_known(scene, phrasing.lead) if _leads_straight_to_it(scene, phrasing.lead) else []
    if not words and general.kind == "count" and not phrasing.is_whole:
        words = [word for word in phrasing.clause if word not in (*phrasing.lead, *phrasing.noun, *phrasing.per)]
        columns = [column for column in columns if column.kind == "count"]
    others = [column for column in _named_by(scene.vocabulary.scores(words), columns) if column is not general]
    return others[0] if len(others) == 1 and others[0].is_like(general) and others[0].additive else None


def _stored_as_said(spot: Spot, phrasing: Phrasing, columns: list[Column], anchored: list[Column]) -> list[Column]:
    """Columns that hold the very thing: `usd_per_hour` for "$730 an hour", `under_20` for "13 shows sold under 20"."""
    if phrasing.per and not phrasing.is_gap:
        divisor = singular(phrasing.per[-1])
        rates = [column for column in columns if column.name.lower().endswith(f"per_{divisor}")]
        return rates if len(rates) == 1 and (not phrasing.noun or rates[0] in anchored) else []
    if spot.stated and len(anchored) == 1 and anchored[0].kind == "count":
        clause = {spot.passage.key(n) for n in spot.passage.clause(spot.first) if n > spot.last}
        counts = (column for column in columns if column.kind == "count" and column.table is anchored[0].table)
        return [c for c in counts if any(map(str.isdigit, c.name)) and clause.issuperset(identifier_words(c.name))]
    return []


def _counts_things(scene: ParsedAnswer, spot: Spot, noun: list[str]) -> bool:
    """ "88 times" is no price, and "9 of 14" is no rate."""
    stated = spot.stated
    if stated is None:
        return spot.passage.key(spot.first) in listed("words_of_number") and bool(noun) and _is_plural(noun[-1])
    if stated.figure.kind != "plain" or stated.figure.unit:
        return False
    is_a_tally = stated.figure.step == 1 and {stated.figure.link, stated.linked_from} & {"of", "dash"}
    if (is_a_tally and stated.after != "/" and stated.before != "/") or (counted_kind(stated) and not noun):
        return True
    return (
        bool(noun)
        and _is_plural(noun[-1])
        and not _is_a_columns_own(scene, noun, stated.figure)
        and noun[-1] not in listed("point_words")
    )


def counted_kind(stated: PlacedFigure) -> Mention | None:
    """The value of a label that a whole number counts: the Refund of "three refunds"."""
    figure, passage = stated.figure, stated.passage
    mention = passage.mention_at.get(stated.last + 1)
    if mention is None or mention.date or figure.kind != "plain" or figure.step != 1 or figure.unit:
        return None
    is_plural = _is_plural(passage.key(mention.last)) or figure.value == 1
    return mention if is_plural and passage.tokens[mention.last].text.islower() else None


def _is_a_whole_count(spot: Spot, noun: list[str]) -> bool:
    figure = spot.stated.figure if spot.stated else None
    return figure is not None and figure.kind == "plain" and figure.step >= 1 and bool(noun) and _is_plural(noun[-1])


def _is_a_columns_own(scene: ParsedAnswer, noun: list[str], figure: Figure) -> bool:
    """ "201 awards" counts them, though the SQL for an amount of money says "awarded"."""
    known = any(map(scene.vocabulary.knows, noun))
    scores = scene.vocabulary.scores(noun) if known and figure.step == 1 else {}
    return known and not (scores and all(c.kind == "money" and score < _BY_ITS_SQL for c, score in scores.items()))


def _is_plural(word: str) -> bool:
    return singular(word) != word


def _by_the_noun(
    scene: ParsedAnswer, noun: list[str], columns: list[Column], naming: Naming, phrasing: Phrasing
) -> list[Column]:
    anchored = _named_by(scene.vocabulary.scores(noun), columns)
    naming.tight = bool(anchored) and not phrasing.noun_is_base
    naming.strange_noun = not anchored and any(word not in _LIGHT and word not in CUES for word in noun)
    only_modifies = len(noun) > 1 and _is_plural(noun[-1]) and not scene.vocabulary.knows(noun[-1])
    if naming.tight and only_modifies and len(columns) > 1 and noun[-1] not in listed("plain_plurals"):
        naming.modified = True
    return anchored


def _named_by(scores: dict[Column, float], columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if scores.get(column, 0) >= NAMING] if scores else []


def _leads_straight_to_it(scene: ParsedAnswer, lead: list[str]) -> bool:
    """ "Revenue came in at $500" does; "revenue came from a basket of $45" does not."""
    for word in reversed(lead):
        if scene.vocabulary.knows(word):
            return True
        if word not in _LIGHT and word not in CUES and not word[0].isdigit() and not word.endswith("ly"):
            return False
    return False


def _by_context(scene: ParsedAnswer, spot: Spot, columns: list[Column], scores: dict[Column, float]) -> list[Column]:
    """Order the columns by the rest of the sentence, the headings above it and the question."""
    if len(columns) < 2:
        return columns
    passage = spot.passage
    ranks = {column: [scores.get(column, 0)] for column in columns}
    for source in (passage, *passage.above[:1], passage.previous, spot.question):
        said = scene.scores_of(source) if source else {}
        for column in columns:
            ranks[column].append(said.get(column, 0))
    return sorted(columns, key=ranks.__getitem__, reverse=True)


def _in_the_named_period(spot: Spot, columns: list[Column], naming: Naming) -> list[Column]:
    pick = pick_owner(spot, lambda mention: bool(mention.columns))
    if pick is None:
        return columns
    naming.periods = [[c for mention in choice for c in mention.columns if c in columns] for choice in pick.choices]
    naming.periods = [period for period in naming.periods if period]
    chosen = [column for period in naming.periods for column in period]
    if not chosen or not pick.firm:
        naming.periods = []
        return sorted(columns, key=lambda column: column not in chosen)
    return [column for column in columns if column in chosen or not column.heading_date]


def is_strange(scene: ParsedAnswer, word: str) -> bool:
    """It has a meaning of its own, and we do not know it."""
    return word not in _LIGHT and word not in CUES and not scene.vocabulary.knows(word)


def _last_known(scene: ParsedAnswer, words: list[str]) -> list[str]:
    return [word for word in words if scene.vocabulary.knows(word)][-1:]
