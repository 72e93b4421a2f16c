"""A request that follows a call: it answers that call's question, refines it, or starts afresh."""

from collections.abc import Mapping
from dataclasses import replace

from groundrule.dispatcher import mood
from groundrule.dispatcher.arguments import assemble, filled
from groundrule.dispatcher.call import ROUTE, Argument, Call, lacking, leaves_of
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.routing import Router
from groundrule.dispatcher.tools import OPEN, Kind, Parameter, Tool, in_words
from groundrule.dispatcher.values import MAX_PHRASE_WORDS
from groundrule.dispatcher.vocabulary import CUES, FILLER, similarity, stems
from groundrule.errors import UsageError
from groundrule.judge import Usage
from groundrule.judge.steps import Steps
from groundrule.text.words import word_keys

_A_NEW_REQUEST = 0.8
"""How sure the judge must be of another function, for the words not to be about the last call."""
_SHORTENED = 0.6


def follow(router: Router, request: Request, previous: Call) -> Steps[Call]:
    if previous.name is None:
        return (yield from _choose(router, request, previous))
    if (tool := router.tools.get(previous.name)) is None:
        raise UsageError(f"`previous` is a call of `{previous.name}`, which this dispatcher does not have.")
    previous = replace(previous, unread=[], others=(), usage=Usage())
    if settled := _without_the_judge(tool, request, previous):
        return settled
    routed = yield from router.route(request)
    if routed.name not in (None, tool.name) and routed.confidence >= _A_NEW_REQUEST:
        return routed
    if mood.is_refused(tool, request.text):
        return routed
    start = replace(previous, usage=routed.usage, _whole=None)
    if wanted := list(lacking(tool.parameters, previous.arguments)):
        asked = replace(tool, parameters=tuple(p for p in tool.parameters if any(_holds(p, w) for w in wanted)))
        read = yield from router.fill(start, asked, request, refining=True)
        if answer := _stated(read, tool):
            return _changed(replace(read, _target=tool), previous, answer, previous.request)
        if answer := _bare_answer(wanted[0], request):
            return _changed(start, previous, answer, previous.request)
    read = yield from router.fill(start, tool, request, refining=True)
    if not (changes := _stated(read, tool)) or (read.unread and routed.name != tool.name):
        return routed
    # What was confirmed, or needed no confirmation, was another call.
    read = replace(read, _confirm=tool.writes or None)
    return _changed(read, previous, changes, f"{previous.request} {request.text}")


def _choose(router: Router, request: Request, previous: Call) -> Steps[Call]:
    """The reply to "which do you mean?" names a function, and the first request still gives its arguments."""
    offered = previous._offered if previous.reason in ("two_fit", "under_floor") else ()
    said = [len(stems(request.text) & stems(f"{in_words(each.name)} {each.summary}")) for each in offered]
    named = [each for each, shared in zip(offered, said, strict=True) if shared == max(said) > 0]
    if len(offered) == 1:
        named = list(offered) if _says_yes(request) else []
    routed = None if len(offered) == len(named) == 1 else (yield from router.route(request))
    if routed and routed.name and not (routed.stated or routed.unread):
        named = [each for each in offered if each.name == routed.name]
    if routed and (len(named) != 1 or routed.stated or mood.is_refused(named[0], request.text)):
        return routed
    first = Request(previous.request, previous._today or request.today, request.settings)
    route = Argument(ROUTE, distribution=previous.tool.distribution, decisions={ROUTE: 1.0})
    call = replace(previous, tool=route, _confirm=mood.is_doubted(named[0], first.text) or None)
    return (yield from router.fill(call, named[0], first))


def _without_the_judge(tool: Tool, request: Request, previous: Call) -> Call | None:
    """A yes, a no, or "drop the pool"."""
    wanted = list(lacking(tool.parameters, previous.arguments))
    yes, no = _says_yes(request), _says_no(request)
    if wanted and wanted[0].kind is Kind.FLAG and (yes or no):
        return _changed(previous, previous, {wanted[0].path: filled(wanted[0], yes)}, previous.request)
    if previous.question and no:
        return Call(request.text, Argument(ROUTE), (), reason="declined")
    if previous.needs_confirmation and not wanted and yes:
        return replace(previous, _confirm=False)
    if removed := _removals(tool, request, previous):
        call = replace(previous, _confirm=tool.writes or None)
        return _changed(call, previous, removed, previous.request)
    return None


def _says_yes(request: Request) -> bool:
    keys = word_keys(request.text)
    return bool(keys) and keys[0] in CUES["agreeing"] and set(keys) <= CUES["agreeing"] | CUES["agreeing_too"]


def _says_no(request: Request) -> bool:
    keys = word_keys(request.text)
    return bool(keys) and keys[0] in CUES["declining"] and set(keys) <= CUES["declining"] | FILLER | {"mind"}


def _removals(tool: Tool, request: Request, previous: Call) -> dict[str, Argument]:
    """Every other word must name an optional argument or its value, or the request is more than a removal."""
    keys = word_keys(request.text)
    named = {key for key in keys if key not in FILLER | CUES["removing"] | CUES["refining"] | CUES["a_filter"]}
    if CUES["removing"].isdisjoint(keys) or any(map(request.negation_of, range(len(request.words)))):
        return {}
    held, removed, matched = dict(leaves_of(previous.arguments)), {}, set()

    def naming(text: object) -> set[str]:
        return {key for key in named if any(similarity(key, word) >= _SHORTENED for word in word_keys(str(text)))}

    for parameter in tool.leaves:
        argument = held.get(parameter.path, Argument(parameter.name))
        if argument.omitted or parameter.required or parameter.kind is Kind.REQUEST:
            continue
        members = list(argument.value) if parameter.takes_several else [argument.value]
        by_name, kept = naming(f"{parameter.words} {parameter.description}"), [m for m in members if not naming(m)]
        if by_name or len(kept) < len(members):
            matched |= by_name | naming(members)
            is_partial = 0 < len(kept) < len(members)
            removed[parameter.path] = filled(parameter, kept) if is_partial else Argument(parameter.name)
    return removed if matched == named else {}


def _bare_answer(parameter: Parameter, request: Request) -> dict[str, Argument]:
    """A reply that is one value and no more."""
    words = request.words
    if parameter.kind not in OPEN or not 0 < len(words) <= MAX_PHRASE_WORDS or "?" in request.text:
        return {}
    whole = [v for v in request.spans_for(parameter).values() if v.start <= words[0].start and v.end >= words[-1].end]
    for value in [each for each in whole if each.tense != "past"] if len(whole) > 1 else whole:
        argument = filled(parameter, [value.value] if parameter.many else value.value)
        return {} if argument.omitted or value.form in ("first", "last") else {parameter.path: argument}
    return {}


def _holds(parameter: Parameter, leaf: Parameter) -> bool:
    return leaf is parameter or leaf.path.startswith(f"{parameter.path}.")


def _stated(call: Call, tool: Tool) -> dict[str, Argument]:
    own = {each.path for each in tool.leaves if each.kind is Kind.REQUEST}
    return {path: each for path, each in leaves_of(call.arguments) if not each.omitted and path not in own}


def _changed(call: Call, previous: Call, changes: Mapping[str, Argument], text: str) -> Call:
    """`text` is what a `RequestText` parameter gets."""
    tool, held = call._chosen(), {**dict(leaves_of(previous.arguments)), **changes}
    arguments = assemble(tool.parameters, text, lambda each: held.get(each.path, Argument(each.name)))
    # The application's own values, from `with_arguments`, stay.
    given = {name: each for name, each in previous.arguments.items() if not (each.omitted or each.fields)}
    kept = {name: each for name, each in given.items() if name not in arguments or arguments[name].fields}
    return replace(call, request=text, arguments=arguments | kept)
