"""What an answer says about itself: which period it is about, and how many it lists."""

from collections.abc import Iterator
from datetime import date

from groundrule.grader.arithmetic.binding.groups import selection
from groundrule.grader.arithmetic.binding.phrasing import phrasing_of
from groundrule.grader.arithmetic.comparisons.subjects import Settled
from groundrule.grader.arithmetic.figures.exemptions import is_speculative
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import Passage, PlacedFigure
from groundrule.text.periods import Period, find_periods

_OPENING_SENTENCES = 2
_LOOKS_ELSEWHERE = frozenset(["more", "less", "up", "down", "versus", "gap", "differs", "will", "forecast", "not"])


def check_stated_period(scene: ParsedAnswer, passage: Passage, settled: Settled) -> Iterator[Ruling]:
    """Asked about September, it opens with "August had...", and the rows' dates do not tell."""
    case = scene.case
    if (
        passage.position >= _OPENING_SENTENCES
        or not case.question
        or not case.today
        or not passage.all_cues.isdisjoint(_LOOKS_ELSEWHERE)
    ):
        return
    if not _speaks_of_time(passage) or any(
        mention.date and (mention.rows or mention.columns) for mention in passage.mentions
    ):
        return
    calendar, start = case.settings.calendar, passage.tokens[0].start
    asked, said = (
        [period for period in find_periods(text, case.today, calendar) if period.first and not period.doubtful]
        for text in (case.question, scene.text[start : passage.tokens[-1].end])
    )
    if len(asked) == len(said) == 1 and not _overlap(asked[0], said[0]) and not _is_in_the_query(scene, said[0]):
        quoted = scene.text[start + said[0].start : start + said[0].end]
        message = (
            f'The question is about {case.question[asked[0].start : asked[0].end]}, and the answer says "{quoted}".'
        )
        yield Ruling(start + said[0].start, start + said[0].end, "review", kind="entity", message=message)


def _speaks_of_time(passage: Passage) -> bool:
    return any(mention.date for mention in passage.mentions) or not listed("period_words").isdisjoint(passage.words)


def _overlap(one: Period, other: Period) -> bool:
    return any(
        (a.first or date.min) <= (b.last or date.max) and (b.first or date.min) <= (a.last or date.max)
        for a in one.readings
        for b in other.readings
    )


def _is_in_the_query(scene: ParsedAnswer, period: Period) -> bool:
    """Then it is the query that strays, and the query's own check says so."""
    month = f"{period.first:%Y-%m}"
    return any(
        month in (table.result.sql or "") and f"< '{month}" not in (table.result.sql or "") for table in scene.tables
    )


def check_stated_bound(scene: ParsedAnswer, passage: Passage, settled: Settled) -> Iterator[Ruling]:
    """Asked for those under 10, it opens with "four are over 10", where four is all that the query found."""
    bounds = _bounds(passage) if passage.position < _OPENING_SENTENCES else []
    if len(bounds) != 1 or passage.all_cues & {"not", "rest"} or len(asked := _bounds(scene.question)) != 1:
        return
    said, given = bounds[0].figure, asked[0].figure
    is_turned = said.value == given.value and said.is_lower_bound != given.is_lower_bound
    if is_turned and _counts_all_found(bounds[0].previous, settled):
        wanted = (scene.case.question or "")[given.lead : given.end]
        message = f'The question asks for {wanted}, and the answer says "{scene.quote(bounds[0])}".'
        yield Ruling(said.lead, said.end, "review", kind="comparison", message=message)


def _bounds(passage: Passage | None) -> list[PlacedFigure]:
    return [stated for stated in passage.figures if stated.figure.is_bound] if passage else []


def _counts_all_found(stated: PlacedFigure | None, settled: Settled) -> bool:
    """With several columns, another one may count those on the other side."""
    count = settled[stated].quantity if stated and stated.linked_from != "of" and settled[stated].holds else None
    if count is None or count.rows is None or count.operands:
        return False
    return count.rows.is_whole and (count.form == "count" or len(count.rows.table.measures) == 1)


def check_list_length(scene: ParsedAnswer, passage: Passage, settled: Settled) -> Iterator[Ruling]:
    """ "Here are the top five:" above a list of four."""
    counts = [stated for stated in passage.figures if selection(stated) in ("top", "bottom") and not stated.figure.unit]
    if (
        len(counts) != 1
        or passage.key(len(passage.tokens) - 1) != ":"
        or passage.clause(counts[0].first).stop < len(passage.tokens) - 1
    ):
        return
    stated, following = counts[0], scene.passages[passage.position + 1 :][:5_000]
    items = [other for other in following if passage in other.above[:1] and other.sentence.kind in ("item", "cell")]
    lines = {item.sentence.line for item in items if any(mention.firm for mention in item.mentions)}
    sizes = {len(table.whole) for table in scene.filled}
    is_whole = len(lines) in sizes and len(lines) == len({item.sentence.line for item in items})
    if (
        is_whole
        and stated.figure.value != len(lines)
        and not is_speculative(passage, stated.first, scene)
        and _counts_rows(scene, stated)
    ):
        message = f"The list has {len(lines)}, not {scene.quote(stated)}."
        yield Ruling(stated.figure.start, stated.figure.end, "review", message=message)


def _counts_rows(scene: ParsedAnswer, stated: PlacedFigure) -> bool:
    noun = phrasing_of(stated).noun
    return listed("period_words").isdisjoint(noun) and not any(map(scene.vocabulary.knows, noun[-1:]))
