"""Whose figure it is: which of the mentions around a claim it is about."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.mentions import Mention
from groundrule.grader.parsing.passages import Passage, PlacedFigure
from groundrule.text.words import FUNCTION_WORDS

_ATTACHING, _SKIPPED = listed("attaching_prepositions"), listed("determiners")
_BEFORE_AN_OBJECT, _PERSONAL, _PRONOUNS = listed("before_an_object"), listed("personal_pronouns"), listed("pronouns")
_LIST_JOINTS = frozenset([",", "and", "&", "or", "the", "+", "/", "then"])
_RANGE_JOINTS = frozenset(["to", "through", "–", "-", "until", "and", "→"])


@dataclass
class Pick:
    """The mentions that may own a claim along one dimension. Each choice is one mention, or several taken together."""

    choices: list[list[Mention]]
    firm: bool = True
    """False where the claim may as well be about none of them."""
    close: bool = False
    """The words leave no room for any other owner."""
    passage: Passage | None = None


@dataclass(frozen=True)
class Spot:
    """Where a claim stands: a figure, or a word such as "highest"."""

    passage: Passage
    first: int
    last: int
    stated: PlacedFigure | None = None
    question: Passage | None = None


def pick_owner(spot: Spot, belongs: Callable[[Mention], bool]) -> Pick | None:
    """Look in the sentence, then at the table's labels, then at what came before."""
    passage = spot.passage
    own = [mention for mention in passage.mentions if belongs(mention)]
    if firm := [mention for mention in own if mention.firm]:
        pick = _pick_in_sentence(spot, firm)
        if nearer := [[mention] for mention in own if not mention.firm and _is_nearer(spot, mention, pick)]:
            return Pick([*nearer[::-1], *pick.choices], pick.firm, passage=passage)
        if not pick.firm and (context := _pick_from_context(spot, belongs)):
            # "It shipped 1,200, more than Birch": the sentence names only what its subject is compared with.
            return context if context.firm else Pick([*pick.choices, *context.choices], firm=False, passage=passage)
        return pick
    for label in [passage.header, *passage.beside]:
        if label and label is not passage and (found := [m for m in label.mentions if belongs(m)]):
            if label is not passage.header and not _labels_its_row(label, passage):
                continue
            firm_label = all(mention.firm for mention in found)
            return Pick([found] if len(found) == 1 else [found, *([m] for m in found)], firm_label, firm_label, label)
    if own:
        return Pick([[mention] for mention in reversed(own)], firm=False, passage=passage)
    return _pick_from_context(spot, belongs)


def _is_nearer(spot: Spot, weak: Mention, pick: Pick) -> bool:
    """In "Alder shipped 1,200 and the harbour one 800", ordinary words outrank a name that has its figure already."""
    stated = spot.stated
    if stated is None or weak.first == spot.last + 1:
        return stated is not None
    earlier = stated.previous
    if earlier is None or not (pick.choices and pick.choices[0]):
        return False
    return pick.choices[0][0].first < earlier.last < weak.first < spot.first


def _labels_its_row(cell: Passage, claim: Passage) -> bool:
    """A cell to the right, or one that says more than a name, is a remark."""
    return not cell.figures or cell.sentence.column < claim.sentence.column


def _pick_in_sentence(spot: Spot, mentions: list[Mention]) -> Pick:
    passage = spot.passage
    groups = coordinated(passage, mentions)
    before = [group for group in groups if group[-1].last < spot.first]
    before = _joined_across_asides(passage, before, spot)
    after = [group for group in groups if group[0].first > spot.last]
    if spot.stated and (paired := _paired_in_order(spot.stated, [*before[-1:], *after[:1]], groups)):
        in_order = "respectively" in passage.words or paired.date is None
        others = [] if in_order else [[mention] for mention in mentions if mention is not paired]
        return Pick([[paired], *others], close="respectively" in passage.words, passage=passage)
    choices: list[list[Mention]] = []
    attachment = _attachment(spot, after[0][0]) if after else None
    if attachment:
        choices += _with_members(after[0], first_alone=True)
    if before and not (attachment == "tight" and _has_its_own_figure(spot, before[-1])):
        choices += _with_members(before[-1])
        if _is_an_object(spot, before[-1]):
            choices += [choice for group in before[:-1][:2] for choice in _with_members(group)]
            if len(before) == 1:
                is_only_a_phrase = passage.key(skip_back(passage, before[0][0].first - 1)) in ("of", "to", "from")
                firm = (
                    attachment == "tight" or _is_glued(spot, before[0]) or (is_only_a_phrase and not before[0][0].date)
                )
                return Pick(choices, firm=firm, passage=passage)
    if not choices:
        return Pick([c for group in after[:2] for c in _with_members(group)], firm=False, passage=passage)
    near = attachment == "tight" or (not attachment and _is_close(spot, before[-1]))
    return Pick(choices, firm=bool(before) or attachment == "tight", close=near and len(choices) == 1, passage=passage)


def coordinated(passage: Passage, mentions: list[Mention]) -> list[list[Mention]]:
    """Mentions in a list or a range go together: "Alder, Birch and Cedar", "March to June"."""
    if len(mentions) == 1:
        return [mentions]
    groups: list[list[Mention]] = []
    for mention in mentions:
        gap = [passage.key(n) for n in range(groups[-1][-1].last + 1, mention.first)[:4]] if groups else ["."]
        is_range = mention.date is not None and len(gap) == 1 and gap[0] in _RANGE_JOINTS
        if is_range or (
            len(gap) < 4 and _LIST_JOINTS.issuperset(gap) and not _closes_a_figure(passage, groups[-1], gap)
        ):
            groups[-1].append(mention)
        else:
            groups.append([mention])
    return groups


def _joined_across_asides(passage: Passage, groups: list[list[Mention]], spot: Spot) -> list[list[Mention]]:
    """What follows "Alder (1,200) and Birch (800)" is said of both."""

    def past_its_aside(group: list[Mention]) -> int | None:
        opening = group[-1].last + 1
        within = range(opening, spot.first) if passage.key(opening) == "(" else ()
        return next((n + 1 for n in within if passage.key(n) == ")"), None)

    if len(groups) < 2 or (end := past_its_aside(groups[-1])) is None or not passage.tokens[end].is_word:
        return groups
    *groups, joined = groups
    while groups and (end := past_its_aside(groups[-1])) is not None:
        if not _LIST_JOINTS.issuperset(map(passage.key, range(end, joined[0].first))):
            break
        joined = [*groups.pop(), *joined]
    return [*groups, joined]


def _closes_a_figure(passage: Passage, group: list[Mention], gap: list[str]) -> bool:
    """In "800 for Birch, and Alder has more", Birch ends a clause and starts no list."""
    return (
        len(group) == 1
        and "," in gap
        and passage.key(skip_back(passage, group[0].first - 1)) in _BEFORE_AN_OBJECT | _ATTACHING
        and gap != [","]
    )


def _with_members(group: list[Mention], first_alone: bool = False) -> list[list[Mention]]:
    if len(group) == 1:
        return [group]
    return [[group[0]], group] if first_alone else [group, *([mention] for mention in reversed(group))]


def _paired_in_order(stated: PlacedFigure, near: list[list[Mention]], groups: list[list[Mention]]) -> Mention | None:
    """ "Alder and Birch shipped 1,200 and 800", or "Alder beat Birch (1,200 vs 800)"."""
    run = [stated]
    while run[0].previous and _listed_together(run[0].previous, run[0]):
        run.insert(0, run[0].previous)
    while run[-1].following and _listed_together(run[-1], run[-1].following):
        run.append(run[-1].following)
    before = [group[0] for group in groups if len(group) == 1 and group[0].last < run[0].first]
    contrasted = [before] if run[0].figure.link == "versus" else []
    group = next((group for group in (*near, *contrasted) if len(group) == len(run) > 1), None)
    return group[run.index(stated)] if group else None


def _listed_together(first: PlacedFigure, second: PlacedFigure) -> bool:
    if first.figure.kind != second.figure.kind:
        return False
    gap = [first.passage.key(n) for n in range(first.last + 1, second.first)]
    return first.figure.link == "versus" or (0 < len(gap) < 3 and {",", "and"}.issuperset(gap))


def _attachment(spot: Spot, mention: Mention) -> str | None:
    """How a mention after a figure hangs on it: tightly ("800 for Birch") or loosely ("800 came from Birch")."""
    passage = spot.passage
    between = range(spot.last + 1, mention.first)
    gap = [passage.key(n) for n in between if passage.key(n) not in _SKIPPED and n not in passage.mention_at]
    if any(n in passage.figure_at and passage.key(n - 1) != "(" for n in between):
        return "loose" if mention.first in passage.clause(spot.last) and gap[-1] in _ATTACHING else None
    if "(" in gap and ")" in gap[gap.index("(") :]:
        gap = [*gap[: gap.index("(")], *gap[len(gap) - gap[::-1].index(")") :]]
    if gap[-1:] == ["("] and len(gap) < 4 and passage.key(mention.last + 1) in (")", ","):
        return "tight"
    if len(gap) > 6 or any(not word[0].isalnum() and word not in ("-", "/") for word in gap):
        return None
    if not gap:
        return "tight" if spot.stated else "loose"
    if {"and", "but", "while", "than", "above", "below"} & set(gap) or (
        gap[-1] in _BEFORE_AN_OBJECT and gap[-1] != "from"
    ):
        return None
    if gap in (["from"], ["between"]) and mention.date and passage.key(mention.last + 1) in ("to", "and"):
        return "tight"
    if gap[-1] in _ATTACHING and len(gap) < 4 and spot.stated and gap[-1] not in ("from", "of"):
        return "tight"
    return "loose"


def _has_its_own_figure(spot: Spot, group: list[Mention]) -> bool:
    passage = spot.passage
    return any(stated.last < spot.first and stated.first > group[0].first - 6 for stated in passage.figures)


def _is_an_object(spot: Spot, group: list[Mention]) -> bool:
    """Whether the sentence's subject may outlive this mention, as in "Alder beat Birch with 1,200"."""
    passage = spot.passage
    opening = skip_back(passage, group[0].first - 1)
    if _is_glued(spot, group) and not passage.cues_in(range(spot.last + 1, spot.last + 3)) & {"more", "less"}:
        return False
    if passage.key(opening) in _BEFORE_AN_OBJECT or passage.cues_at(opening) & {"more", "less", "beats", "loses"}:
        return True
    described = range(max(opening - 3, passage.clause(opening).start), opening)  # "beating runner-up Birch"
    if passage.key(opening) not in FUNCTION_WORDS and any(
        passage.key(n).endswith("ing") and passage.cues[n] & {"beats", "loses"} for n in described
    ):
        return True
    if passage.key(opening) == "of" and passage.cues_at(opening - 1) & {"more", "less"}:
        return True
    bracket_closed = passage.key(opening) == "(" and any(
        passage.key(n) == ")" for n in range(group[-1].last, spot.first)
    )
    hangs_on_a_figure = passage.key(opening) in _ATTACHING and any(
        n in passage.figure_at for n in range(opening - 3, opening)
    )
    has_its_own_time = any(mention.date and mention.first > spot.last for mention in passage.mentions)
    is_left_behind = group[0].date is None or (has_its_own_time and passage.key(group[-1].last + 1) == "and")
    return bracket_closed or (hangs_on_a_figure and is_left_behind)


def _is_glued(spot: Spot, group: list[Mention]) -> bool:
    """ "Birch's 800", "Birch (800)", "Birch: 800"."""
    gap = [spot.passage.key(n) for n in range(group[-1].last + 1, spot.first)]
    signed = spot.stated is not None and spot.stated.figure.signed
    return len(group) == 1 and not signed and gap in ([], ["'s"], ["'"], ["("], [":"])


def _is_close(spot: Spot, group: list[Mention]) -> bool:
    """What holds of the first figure in a list holds of the rest, and a pronoun renews the subject."""
    passage = spot.passage
    between = [passage.key(n) for n in range(group[-1].last + 1, spot.first)]
    if not listed("new_subject").isdisjoint(between):
        return False
    if any(between[n : n + 3] in (["and", "the", "top"], ["and", "the", "bottom"]) for n in range(len(between))):
        return False
    before_a_figure = list(takewhile(lambda n: n not in passage.figure_at, range(group[-1].last + 1, spot.first)))
    return len(before_a_figure) < 12 or "the" not in between or not _PERSONAL.isdisjoint(between)


def _pick_from_context(spot: Spot, belongs: Callable[[Mention], bool]) -> Pick | None:
    passage = spot.passage
    pronouns = {passage.key(n) for n in range(spot.first)} & _PRONOUNS
    for source in [*passage.earlier(2), *passage.above, spot.question]:
        if source is None or not (found := [mention for mention in source.mentions if belongs(mention)]):
            continue
        groups = coordinated(source, found)
        choices = [choice for group in [*groups[:2], *groups[2:][-1:]] for choice in _with_members(group)]
        alone = len(found) == 1 and found[0].firm
        is_person = bool(pronouns & _PERSONAL) and all(mention.firm and not mention.date for mention in found)
        is_subject = (
            source is passage.previous and alone and not found[0].date and _opens_with_a_pronoun(passage, spot.first)
        )
        is_scope = source in passage.above and alone and source.sentence.kind != "prose"
        is_the_topic = source is spot.question and alone and not found[0].date and bool(pronouns & {"it", *_PERSONAL})
        firm = (source is not spot.question and is_person) or is_subject or is_scope or is_the_topic
        return Pick(
            choices, firm=firm, close=firm and alone and not is_scope and bool(pronouns & _PERSONAL), passage=source
        )
    return None


def skip_back(passage: Passage, position: int) -> int:
    """Past any "the" or "our"."""
    while passage.key(position) in _SKIPPED:
        position -= 1
    return position


def _opens_with_a_pronoun(passage: Passage, stop: int) -> bool:
    """Before any name: "It shipped", or "Per 100 trips it carried"."""
    first_name = min((mention.first for mention in passage.mentions if mention.firm and not mention.date), default=stop)
    clause = range(passage.clause(stop).start, min(stop, first_name))
    return passage.key(0) in _PRONOUNS or any(
        passage.key(n) == "it" and passage.key(n + 1) not in ("is", "was", "'s", "takes") for n in clause
    )
