"""The evidence that a number, a date or a phrase in the request is an argument's value."""

import heapq
from collections.abc import Collection, Mapping

from pydantic import ValidationError

from groundrule.dispatcher.embedded.reading import Reading
from groundrule.dispatcher.embedded.scoring import CUES, Evidence, hypothesis, score, stems
from groundrule.dispatcher.embedded.sides import side_evidence, side_of
from groundrule.dispatcher.spans import FILLER, Span
from groundrule.dispatcher.tools import Kind, Parameter, first_sentence, in_words
from groundrule.text.words import stem, word_keys

SPANS_READ = 3
"""By the slow model, for one argument."""
MAX_SPANS_WEIGHED = 16
_HOPELESS = -2.5
"""No entailment lifts a phrase from this score, so the slow model is spared it."""


def number_evidence(reading: Reading, parameter: Parameter, spans: Mapping[str, Span]) -> dict[str, Evidence]:
    about = f"{parameter.words} {first_sentence(parameter.description)}"
    evidence = {}
    for label, span in list(spans.items())[:MAX_SPANS_WEIGHED]:
        if any(span.overlaps(*phrase) for phrase in reading.set_phrases):
            continue
        following = reading.after(span.end, 3)
        counted = (
            [key for key in following if key not in FILLER][:2] if following and following[0] not in FILLER else []
        )
        unit = {"money": ["price"], "percent": ["percent"]}.get(span.form, counted)
        evidence[label] = _placed(reading, parameter, span) | {
            "unit_named": not stems(" ".join(unit)).isdisjoint(stems(about)),
            "unit_near": max((reading.cosine(key, parameter.words) for key in unit), default=0),
            "has_unit": bool(unit),
            "bare_one": span.label.lower().startswith("one") and not unit,
            "in_a_period": any(span.overlaps(period.start, period.end) for period in reading.request.periods),
            "only_one": len(spans) == 1,
        }
    return _read_closely(reading, parameter, "number", evidence, spans)


def phrase_evidence(
    reading: Reading, parameter: Parameter, spans: Mapping[str, Span], taken: Collection[tuple[int, int]]
) -> dict[str, Evidence]:
    """`taken` holds the places that state the function's other arguments."""
    own = reading.own_stems | {each for leaf in reading.tool.leaves for each in stems(leaf.words)}
    about = set(word_keys(f"{parameter.words} {first_sentence(parameter.description)}"))
    marked = [span for span in spans.values() if span.form not in ("chunk", "words")]
    evidence = {}
    for label, span in spans.items():
        keys = word_keys(label)
        if not keys or any(span.overlaps(*place) for place in taken) or not _is_valid(parameter, span):
            continue
        if span.form != "quoted" and not _stands_alone(reading, span, own, marked):
            continue
        evidence[label] = _placed(reading, parameter, span) | {
            f"is_{span.form}" if span.form != "words" else "is_chunk": 1.0,
            "time_mismatch": (span.form == "time")
            != (not CUES["time_parameter"].isdisjoint(word_keys(parameter.words))),
            "code_wanted": span.form == "code" and not CUES["code_parameter"].isdisjoint(about),
            "code_lacking": span.form in ("chunk", "words", "name") and not CUES["code_parameter"].isdisjoint(about),
            "similar": reading.cosine(label, f"{parameter.words}: {first_sentence(parameter.description)}"),
            "is_a_verb": span.form in ("chunk", "words")
            and not CUES["before_a_verb"].isdisjoint(reading.before(span.start, 1)),
            "only_phrase": sum(leaf.kind is Kind.PHRASE for leaf in reading.tool.leaves) == 1,
            "opens": not reading.before(span.start, 1),
        }
        if len(evidence) == MAX_SPANS_WEIGHED:
            break
    return _read_closely(reading, parameter, "phrase", evidence, spans)


def date_evidence(reading: Reading, parameter: Parameter, spans: Mapping[str, Span]) -> dict[str, Evidence]:
    """From the words around it alone: the embedded models cannot tell one date from another."""
    side, tense = side_of(parameter), _tense(reading, parameter)
    usable = {
        label: span for label, span in spans.items() if span.tense in (None, tense) and span.form in ("day", side)
    }
    places = sorted({span.start for span in usable.values()})
    has_rival = sum(leaf.kind is Kind.DATE for leaf in reading.tool.leaves) > 1
    return {
        label: _placed(reading, parameter, span)
        | {
            "edge_fits": span.form == side,
            "order_fits": len(places) > 1 and side is not None and span.start == places[-1 if side == "last" else 0],
            "one_of_several": len(places) > 1,
            "lone_end": has_rival and side == "last" and span.form == "day" and len(places) == 1,
            "bare_year": reading.request.text[span.start : span.end].isdigit(),
        }
        for label, span in usable.items()
    }


def _placed(reading: Reading, parameter: Parameter, span: Span) -> Evidence:
    """What the words around a span say of its role."""
    before, after = reading.before(span.start, 4), reading.after(span.end, 2)
    name = stems(parameter.words)
    others = {each for leaf in reading.tool.leaves if leaf is not parameter for each in stems(leaf.words)} - name
    beside = {stem(key) for key in [*[key for key in before if key not in FILLER][:2], *after[:1]]}
    return side_evidence(parameter, before) | {
        "always": 1.0,
        "required": parameter.required,
        "named": len(name & beside) / max(len(name), 1),
        "another_named": not others.isdisjoint(beside) and name.isdisjoint(beside),
        "negated": not CUES["negation"].isdisjoint(before[:2]),
    }


def _tense(reading: Reading, parameter: Parameter) -> str | None:
    """Whether "Friday" is the last one or the next. With no sign either way, neither is taken."""
    tool = reading.tool
    for text in (f"{in_words(tool.name)} {tool.summary} {parameter.words}", reading.request.text):
        said = set(map(stem, word_keys(text)))
        signs = [tense for tense in ("past", "future") if not said.isdisjoint(map(stem, CUES[tense]))]
        if len(signs) == 1:
            return signs[0]
    return None


def _stands_alone(reading: Reading, span: Span, own: Collection[str], marked: Collection[Span]) -> bool:
    """A value is a whole run of words, less the function's own at its ends, and no piece of a marked span."""
    if span.form not in ("chunk", "words"):
        inside = any(each.start <= span.start and span.end <= each.end and each is not span for each in marked)
        return not inside and not stems(span.label) <= set(own)
    if any(each.overlaps(span.start, span.end) for each in marked):
        return False
    keys = word_keys(span.label)
    is_plain = [key not in FILLER and stem(key) not in own and not key.isdigit() for key in keys]
    neighbours = [*reading.before(span.start, 1), *reading.after(span.end, 1)]
    return all(is_plain) and all(key in FILLER or stem(key) in own or key.isdigit() for key in neighbours)


def _is_valid(parameter: Parameter, span: Span) -> bool:
    try:
        parameter.validate(span.value)
    except ValidationError:
        return False
    return True


def _read_closely(
    reading: Reading, parameter: Parameter, head: str, evidence: Mapping[str, Evidence], spans: Mapping[str, Span]
) -> dict[str, Evidence]:
    kept = heapq.nlargest(SPANS_READ, evidence, key=lambda label: score(head, evidence[label]))
    kept = [label for label in kept if head != "phrase" or score(head, evidence[label]) > _HOPELESS]
    claim = parameter.hypothesis or hypothesis("option", name=parameter.words, value="{}")
    written = {label: reading.request.text[spans[label].start : spans[label].end] for label in kept}
    return {
        label: evidence[label] | {"entailed": reading.entail(claim.replace("{}", written[label]))} for label in kept
    }
