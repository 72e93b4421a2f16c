"""What the words around a figure say that it is: of what, per what, a level or a change."""

from dataclasses import dataclass, field

from groundrule.grader.lexicon import CUES, listed
from groundrule.grader.parsing.passages import Passage, PlacedFigure
from groundrule.text.words import FUNCTION_WORDS, singular

_DETERMINERS, _BEFORE_A_LEVEL, _BEFORE_A_BASELINE = (
    listed("determiners"),
    listed("before_a_level"),
    listed("before_a_baseline"),
)
_ADVERBS, _PERIODS = listed("degree_adverbs"), listed("period_words")
_MOVES = frozenset(["up", "down", "moves"])
_COMPARES = frozenset(["more", "less", "differs"])
_MAX_NOUN_WORDS = 4


@dataclass
class Phrasing:
    noun: list[str] = field(default_factory=list)
    """What follows it: the "completed orders" of "461 completed orders"."""
    noun_end: int = 0
    """The position of the last token that belongs to the figure and its noun."""
    noun_is_base: bool = False
    """The noun is what a share is of: "36% of orders"."""
    complement: list[str] = field(default_factory=list)
    """What a preposition hangs on it: the "print" of "62,700 for print"."""
    lead: list[str] = field(default_factory=list)
    """What comes before it in its clause."""
    clause: list[str] = field(default_factory=list)
    """All the words that are its own rather than another figure's."""
    per: list[str] = field(default_factory=list)
    cues: frozenset[str] = frozenset()
    far_cues: frozenset[str] = frozenset()
    is_gap: bool = False
    """It is the size of a change or a difference, not a level."""
    is_a_standing_gap: bool = False
    """It is a gap between two rows at one time, though the sentence tells how that gap moved."""
    is_baseline: bool = False
    """It is what something is compared with: "up from 66"."""
    is_whole: bool = False
    """It is the second figure of "9 of 14"."""
    direction: int = 0
    direction_at: int | None = None
    """The position of the word that says up or down."""

    def past_its_rate(self, passage: Passage, position: int) -> int:
        """Steps over the "a day" of "20 a day more", if that starts at the position."""
        return position + 2 * (bool(self.per) and passage.key(position) in ("a", "an", "per", "/"))


def phrasing_of(stated: PlacedFigure) -> Phrasing:
    if not isinstance(stated.phrasing, Phrasing):
        stated.phrasing = _read(stated)
    return stated.phrasing


def _read(stated: PlacedFigure) -> Phrasing:
    passage = stated.passage
    phrasing = Phrasing(is_whole=_is_a_whole(stated))
    phrasing.noun, phrasing.noun_end, phrasing.noun_is_base = _noun(stated)
    if stated.after in listed("attaching_prepositions") and not phrasing.noun_is_base:
        phrasing.complement = noun_after(passage, stated.last + 1)[0]
    head, tail = stated, stated
    while head.previous and _runs_on(head.previous):
        head = head.previous
    while tail.following and _runs_on(tail):
        tail = tail.following
    if not phrasing.noun and tail is not stated:
        phrasing.noun = _noun(tail)[0]
    start, stop = _segment(head, tail)
    phrasing.lead = passage.free_words(range(start, head.first))
    phrasing.clause = passage.free_words(range(start, stop))
    if shared := _shared_subject(head):
        phrasing.lead, phrasing.clause = [*shared, *phrasing.lead], [*shared, *phrasing.clause]
    after = range(stated.last + 1, max(stop, min(stated.last + 2, len(passage.tokens))))
    is_an_aside = head.previous is not None and head.before == "("
    phrasing.per = _per(passage, after) or ([] if is_an_aside else _per(passage, range(start, head.first)))
    phrasing.cues = passage.cues_in(range(start, stop))
    phrasing.far_cues = passage.all_cues
    _read_role(stated, phrasing, start)
    if passage.sentence.kind == "cell":
        _read_table_labels(passage, phrasing)
    return phrasing


def _is_a_whole(stated: PlacedFigure) -> bool:
    """ "9 of 14", "9 of the 14", "a quarter of the team's 14"."""
    passage, first = stated.passage, stated.first
    before = [passage.key(n) for n in range(first - 4, first)]
    has_an_owner = before[:2] == ["of", "the"] and before[3] == "'s" and first - 2 not in passage.mention_at
    return stated.linked_from == "of" or before[2:] == ["of", "the"] or has_an_owner


def _runs_on(stated: PlacedFigure) -> bool:
    """Whether the next figure is of the same thing, as in "from 10 to 12", and unlike "up 20% to 12"."""
    is_a_move = stated.before == "by" or bool(stated.passage.cues_at(stated.first - 1) & _MOVES)
    following = stated.following
    if (
        following
        and stated.after == "and"
        and following.first == stated.last + 2
        and following.figure.kind == stated.figure.kind
    ):
        return not _noun(following)[0]
    return stated.figure.link in ("dash", "between", "versus") or (stated.figure.link == "to" and not is_a_move)


def _noun(stated: PlacedFigure) -> tuple[list[str], int, bool]:
    passage, figure = stated.passage, stated.figure
    unit = [passage.key(stated.last)] if figure.unit and passage.key(stated.last).isalpha() else []
    if stated.after in ("of", "in") and (figure.kind != "plain" or figure.unit or figure.spelled):
        words, end = noun_after(passage, stated.last + 1)
        return (
            [*unit, *words],
            end if words else stated.last,
            stated.after == "of" and figure.kind in ("percent", "fraction"),
        )
    return (unit, stated.last, False) if figure.unit else (*noun_after(passage, stated.last), False)


def noun_after(passage: Passage, position: int) -> tuple[list[str], int]:
    """The words of the noun phrase that follows a position, and where it ends. Names in it are passed over."""
    words: list[str] = []
    end = position
    while passage.key(end) in ("of", "in", "on", "by", "for") and passage.key(position + 1) in _DETERMINERS:
        position += 1
    for n in range(position + 1, len(passage.tokens)):
        token = passage.tokens[n]
        hyphen = token.key == "-" and token.start == passage.tokens[n - 1].end
        if (
            n in passage.mention_at
            or hyphen
            or (token.key == "'s" and n - 1 in passage.mention_at)
            or passage.cues[n] & _COMPARES
        ):
            continue
        if n in passage.figure_at or not token.is_word or token.key in FUNCTION_WORDS:
            break
        words.append(token.key)
        end = n
        if singular(token.key) != token.key or len(words) == _MAX_NOUN_WORDS:
            break
    return words, end


def _segment(head: PlacedFigure, tail: PlacedFigure) -> tuple[int, int]:
    """The stretch of its clause that no other figure has taken. After a colon or bracket, the label counts too."""
    passage = head.passage
    floor = _noun(head.previous)[1] + 1 if head.previous else 0
    start = passage.clause(head.first).start
    bare = all(word in FUNCTION_WORDS for word in passage.free_words(range(start, head.first)))
    if bare and start > floor and passage.key(start) in (":", "(", "—", "–", "-", ","):
        start = passage.clause(start - 1).start
    while passage.key(start) == ")" and (opening := _opening_bracket(passage, start)) > floor:
        start = passage.clause(opening - 1).start
    stop = passage.clause(tail.last).stop
    if tail.following and tail.following.first < stop:
        stop = _joint(passage, range(_noun(tail)[1] + 1, tail.following.first), tail.following.first)
    joints = (
        n
        for n in range(_noun(tail)[1] + 1, stop)
        if passage.key(n) == "and" and passage.key(n + 1) in listed("opens_a_predicate")
    )
    stop = next(joints, stop)
    if head.previous and floor > start:
        start = _joint(passage, range(floor, head.first), floor)
    return start, stop


def _opening_bracket(passage: Passage, closing: int) -> int:
    return next((n for n in range(closing - 1, 0, -1) if passage.key(n) == "("), 0)


def _joint(passage: Passage, between: range, otherwise: int) -> int:
    """Where one figure's words end and the next one's begin: at an "and", or failing that at a preposition."""
    joints = [n for n in between if passage.key(n) in listed("between_figures")]
    return next((n for n in joints if passage.key(n) == "and"), joints[0] if joints else otherwise)


def _shared_subject(stated: PlacedFigure) -> list[str]:
    """In "revenue rose 20% to $12", the second figure is of revenue too."""
    previous, passage = stated.previous, stated.passage
    if previous is None or stated.first - previous.last > 7:
        return []
    arrives = stated.before in _BEFORE_A_LEVEL or passage.key(stated.first - 2) == "to"
    if not arrives or stated.before in ("at", "between"):
        return []
    moved = phrasing_of(previous)
    return moved.lead if moved.is_gap or previous.figure.kind == "multiple" or stated.before == "from" else []


def _per(passage: Passage, positions: range) -> list[str]:
    for position in positions:
        if _says_per(passage, position) and passage.key(position + 2) not in ("earlier", "ago", "before", "later"):
            words = passage.free_words(range(position + 1, min(position + 4, positions.stop)))[:2]
            return [word for word in words if word == words[0] or word not in CUES] or [passage.key(position + 1)]
    return []


def _says_per(passage: Passage, position: int) -> bool:
    key = passage.key(position)
    if key not in ("/", "a", "an", "each", "every"):
        return key == "per"
    before, following = passage.key(position - 1), passage.key(position + 1)
    if key == "/":
        return following.isalpha() or before.isalpha()
    if (key in ("each", "every") and before == "for") or following in _PERIODS:
        return True
    follows_a_figure = position - 1 in passage.figure_at or position - 2 in passage.figure_at
    stands_against_it = follows_a_figure and before[:1].isalnum() and before not in FUNCTION_WORDS
    return key != "each" and following.isalpha() and stands_against_it


def _read_role(stated: PlacedFigure, phrasing: Phrasing, start: int) -> None:
    passage = stated.passage
    before = stated.first - 1
    while passage.key(before) in _ADVERBS or passage.key(before) in ("a", "an"):
        before -= 1
    word = passage.key(before)
    end = phrasing.past_its_rate(passage, phrasing.noun_end + 1)
    after = [n for n in range(stated.last + 1, end + 1) if n not in passage.figure_at]
    worded_after = next(
        (n for n in after if _words_a_gap(passage, n) and not _says_what_they_are(stated, passage.key(n))), None
    )
    if worded_after is not None:
        phrasing.is_gap = True
        _read_direction(passage, phrasing, [worded_after])
    elif word == "by" or passage.cues_at(before) & _MOVES:
        compares = passage.all_cues & (_MOVES | _COMPARES | {"beats", "loses", "high"})
        is_an_amount = (stated.figure.unit or not phrasing.noun) and passage.key(before - 1) not in (
            "followed",
            "multiplied",
            "divided",
        )
        phrasing.is_gap = word != "by" or bool(compares or is_an_amount)
        _read_direction(passage, phrasing, range(before, max(start, before - 6) - 1, -1))
    elif word in _BEFORE_A_LEVEL or stated.linked_from in ("to", "of", "versus") or stated.figure.link == "to":
        pass
    elif "gap" in passage.cues_in(range(_past_a_lead_in(passage, start, stated.first), stated.first)):
        phrasing.is_gap = True
        _read_direction(passage, phrasing, range(before, max(start, before - 2) - 1, -1) if word == "of" else [])
    elif stated.figure.signed or stated.figure.kind == "points":
        phrasing.is_gap = True
    elif stated.previous and word in ("(", "or") and stated.first - stated.previous.last < 5:
        phrasing.is_gap = stated.previous.figure.kind != stated.figure.kind and phrasing_of(stated.previous).is_gap
        phrasing.direction = phrasing_of(stated.previous).direction if phrasing.is_gap else 0
    elif (previous := stated.previous) and _leaves_out_the_verb(stated, phrasing, start):
        earlier = phrasing_of(previous)
        phrasing.is_gap, phrasing.direction, phrasing.direction_at = (
            earlier.is_gap,
            earlier.direction,
            earlier.direction_at,
        )
        phrasing.cues, phrasing.per = phrasing.cues | (earlier.cues & {"mean", "each"}), phrasing.per or earlier.per
    if not phrasing.is_gap and _is_of_a_standing_gap(stated):
        phrasing.is_gap = phrasing.is_a_standing_gap = True
    if not phrasing.is_gap:
        phrasing.is_baseline = _is_a_baseline(stated, phrasing, before)


def _says_what_they_are(stated: PlacedFigure, word: str) -> bool:
    """ "37 were late" counts them, where "37 minutes late" is a gap."""
    return word.startswith("exceed") or (word in ("late", "early", "slow", "fast") and not stated.figure.unit)


def _is_of_a_standing_gap(stated: PlacedFigure) -> bool:
    """ "Their lead narrowed from 300 to 170"."""
    passage = stated.passage
    before = range(passage.clause(stated.first).start, stated.first)
    moved = (n for n in before if passage.key(n) in listed("standing_gaps") and passage.cues_at(n + 1) & _MOVES)
    return stated.before in ("from", "to") and next(moved, None) is not None


def _past_a_lead_in(passage: Passage, start: int, first: int) -> int:
    """ "Change: 20" labels its figure, and "January made the difference: its 20" does not."""
    opening = passage.clause(first).start
    return opening if passage.key(opening) == ":" and first - opening > 1 else start


def _leaves_out_the_verb(stated: PlacedFigure, phrasing: Phrasing, start: int) -> bool:
    """ "Alder fell 8%, Birch 5% and Cedar 2%"."""
    previous, passage = stated.previous, stated.passage
    if previous is None or previous.figure.kind != stated.figure.kind or passage.key(start) not in (",", "and"):
        return False
    lead = [word for word in phrasing.lead if word not in ("and", "the")]
    return (
        (start + 1 < stated.first or (stated.after == previous.after and stated.after.isalpha()))
        and len(lead) < 3
        and FUNCTION_WORDS.isdisjoint(lead)
        and not any(w.endswith("ed") for w in lead)
    )


def _words_a_gap(passage: Passage, position: int) -> bool:
    """ "20 more", "a 20-point lead", "0.3 s over."."""
    if passage.key(position) in ("over", "under") and position - 1 in passage.figure_at:
        return (passage.key(position + 1) not in _DETERMINERS and position + 1 not in passage.figure_at) or bool(
            passage.cues_at(position)
        )
    if passage.key(position) in ("up", "down"):
        return passage.key(position + 1) == "on"
    if passage.key(position) == "between":
        return passage.cues_in(range(position, position + 6)) >= {"high", "low"}
    if position - 1 in passage.figure_at and singular(passage.key(position)) != passage.key(position):
        return bool(passage.cues_at(position) & _COMPARES)  # "Five changes" counts them.
    hyphened = passage.key(position - 2) == "-" and position - 3 in passage.figure_at
    return bool(passage.cues_at(position) & (_COMPARES | {"gap"})) or (
        hyphened and passage.key(position) in listed("gap_nouns")
    )


def _is_a_baseline(stated: PlacedFigure, phrasing: Phrasing, before: int) -> bool:
    passage, word = stated.passage, stated.passage.key(before)
    if (
        word == "from"
        and stated.previous
        and stated.previous.last == before - 1
        and passage.all_cues.isdisjoint(_MOVES)
    ):
        return False  # "12 from 61 tries"
    compared = word in ("with", "to") and passage.key(before - 1) in ("compared", "relative")
    looks_back = "earlier" in phrasing.cues and ("before" not in phrasing.clause or phrasing.clause[-1] == "before")
    linked = stated.figure.link == "to" or stated.linked_from == "versus"
    return word in _BEFORE_A_BASELINE or compared or linked or looks_back


def _read_direction(passage: Passage, phrasing: Phrasing, positions: range | list[int]) -> None:
    for position in positions:
        cues = passage.cues_at(position)
        if cues & {"up", "more", "down", "less"}:
            phrasing.direction, phrasing.direction_at = (1 if cues & {"up", "more"} else -1), position
            return


def _read_table_labels(passage: Passage, phrasing: Phrasing) -> None:
    """A cell's heading, and the label of its row, speak for it."""
    labels = [label for label in (passage.header, *passage.beside[:2]) if label and not label.figures]
    if passage.header and passage.header.figures:
        labels.append(passage.header)
    for label in labels:
        phrasing.cues |= label.all_cues
        phrasing.per = phrasing.per or _per(label, range(len(label.tokens)))
        phrasing.clause += label.words
    phrasing.far_cues |= phrasing.cues
    phrasing.is_gap |= bool(phrasing.cues & {"gap", "versus"}) and not passage.figures[1:]
    if not phrasing.lead:
        phrasing.lead = [word for label in labels for word in label.words]
