"""The words that meant something and went nowhere, and what they do to a call's confidence."""

from collections.abc import Iterable
from dataclasses import replace

from groundrule.dispatcher.call import WHOLE, Call, leaves_of
from groundrule.dispatcher.embedded.arguments import ArgumentHints
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.tools import Kind, Tool
from groundrule.dispatcher.wording import WORDING
from groundrule.judge import Answers, Noul, Question
from groundrule.text.words import word_keys

Place = tuple[int, int]

_WITH_WORDS_UNREAD = 0.75
"""The most that a call's confidence can be, once for each phrase that is unread."""


def questions_on_the_whole(tool: Tool, request: Request, route: float) -> dict[str, Question]:
    """For the embedded judge, which knows where each option was stated."""
    hints, text = ArgumentHints(tool, request), WORDING.questions
    questions: dict[str, Question] = {
        f"{tool.name}[].{at}": Noul(text["unread"].format(word=word.key), hint=hints.unread(at))
        for at, word in enumerate(request.words)
        if word.is_content
    }
    questions[f"{tool.name}[].{WHOLE}"] = Noul(text["whole"], hint=hints.whole(route))
    return questions


def accounted(call: Call, tool: Tool, request: Request, answers: Answers) -> Call:
    """With another judge, code can vouch only for numbers, dates and codes, and for values that were refused."""
    arguments = [argument for _, argument in leaves_of(call.arguments)]
    places = [place for argument in arguments if argument.omitted for place in argument.places]
    taken = [place for argument in arguments if not argument.omitted for place in argument.places]
    whole = answers.noul(f"{tool.name}[].{WHOLE}")
    has_the_text = any(each.kind is Kind.REQUEST for each in tool.leaves)
    closed = [call.stated.get(each.path) for each in tool.leaves if each.options]
    spelled = set(word_keys(f"{closed} {tool.summary}"))
    for at, word in enumerate(request.words):
        is_loose = word.span.kind != "word" and not (spelled & {word.span.key, *word_keys(word.key)})
        if whole is not None:
            is_loose = (answers.noul(f"{tool.name}[].{at}") or 0) > 0.5
        # A function that gets the whole text searches by its words.
        if (
            is_loose
            and not (has_the_text and word.span.kind in ("word", "code"))
            and not any(word.span.overlaps(*place) for place in taken)
        ):
            places.append((request.words[at - request.negation_of(at)].start, word.end))
    return with_unread(replace(call, _whole=whole), request, places)


def with_unread(call: Call, request: Request, places: Iterable[Place], lost: int = 0) -> Call:
    """`lost` counts the values that a judge wrote and the request does not bear out."""
    joined: list[Place] = []
    for start, end in sorted(places):
        if joined and not request.text[joined[-1][1] : start].strip(" -"):
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    if not (faults := max(len(joined), lost)):
        return call
    whole = min(call.confidence, 1.0) * _WITH_WORDS_UNREAD**faults if call._whole is None else call._whole
    unread = [request.text[start:end] for start, end in joined]
    return replace(call, unread=unread, _whole=min(whole, _WITH_WORDS_UNREAD**faults))
