"""The evidence that a request states an option or a flag."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from rapidfuzz import fuzz, process

from groundrule.dispatcher import wording
from groundrule.dispatcher.embedded.reading import Reading
from groundrule.dispatcher.embedded.scoring import CUES, Evidence, content_words, hypothesis, score, stems
from groundrule.dispatcher.embedded.sides import side_evidence
from groundrule.dispatcher.tools import Kind, Parameter, first_sentence, in_words
from groundrule.text.words import FUNCTION_WORDS, Token, abbreviates, fold, stem, word_keys

OPTIONS_READ = 3
"""By the slow model, besides those that the request spells out."""
MAX_OPTIONS_READ = 12
MAX_OPTIONS_EMBEDDED = 300
"""Of a longer list, only those spelled most like the request's words are candidates."""
MAX_OPTIONS_IMPLIED = 24
"""In a longer list, some option always leads the rest by chance."""
MAX_WORDS_DESCRIBING = 6

_SAME_THING = 0.6
"""The cosine from which a word stands for another."""
_TURNED = re.compile(r"(?:un|non)(\w{3,})|(\w{3,})less")
_UP_TO_WHETHER = re.compile(r"^.*?\b(?:whether(?: or not)?|if)\b[ ,]*(?:true,? )?(?:to )?", re.IGNORECASE)


def option_evidence(reading: Reading, parameter: Parameter) -> dict[str, Evidence]:
    """For the few options that stand a chance."""
    labels = list(parameter.options)
    if len(labels) > MAX_OPTIONS_EMBEDDED:
        said = " ".join(word.key for word in reading.compared)
        told = {label: _told(parameter, label) for label in labels}
        labels = [label for *_, label in process.extract(said, told, scorer=fuzz.WRatio, limit=MAX_OPTIONS_EMBEDDED)]
    places = {label: _place(reading, parameter, label) for label in labels}
    spread = Counter(each for label in labels for each in stems(_told(parameter, label)))
    evidence = {label: _quick_evidence(reading, parameter, label, places, spread) for label in labels}
    if len(labels) <= MAX_OPTIONS_IMPLIED:
        for label, lead in _leads(reading, parameter, labels).items():
            evidence[label]["implied"] = 0 if places[label] else lead
    spelled = sum(bool(each["spelled"]) for each in evidence.values())
    count = min(OPTIONS_READ * (2 if parameter.kind is Kind.SET else 1) + max(spelled - 1, 0), MAX_OPTIONS_READ)
    kept = heapq.nlargest(max(count, spelled), labels, key=lambda label: score("option", evidence[label]))
    for label in kept[:count]:
        evidence[label]["entailed"] = reading.entail(_claim(parameter, label))
    return {label: evidence[label] for label in kept}


def flag_evidence(reading: Reading, parameter: Parameter) -> tuple[Evidence, bool]:
    """The evidence that the request speaks of the flag at all, and whether it then says yes."""
    named = [word for word in content_words(parameter.words) if word not in CUES["flag_filler"]]
    words = [word for word in named if stem(word) not in reading.own_stems] or named or [parameter.words]
    meant = _UP_TO_WHETHER.sub("", first_sentence(parameter.description))
    describing = [w for w in content_words(meant) if w not in CUES["flag_filler"] and stem(w) not in reading.own_stems]
    described, taken = set(map(stem, describing)), _spelling_others(reading, parameter)
    by_name = [
        (1.0, found[0]) if (found := reading.having({stem(word)})) else reading.nearest(word, taken) for word in words
    ]
    by_description = [reading.nearest(word, taken) for word in describing[:MAX_WORDS_DESCRIBING]]
    all_near = sum(cosine for cosine, _ in by_name) / len(by_name)
    wanted = reading.entail(parameter.hypothesis or hypothesis("flag", name=parameter.words))
    as_described = reading.entail(hypothesis("flag", name=meant)) if meant else wanted
    is_named = max(cosine for cosine, _ in by_name) >= _SAME_THING
    _, mention = max(by_name if is_named else by_name + by_description, key=lambda each: each[0])
    name_opposed = _has_opposite(reading, set(map(stem, words)))
    opposed = name_opposed or _has_opposite(reading, _affirmed(meant, described) - set(map(stem, named)))
    denied = opposed or (mention is not None and _is_denied(reading, mention, parameter))
    refused = reading.entail(hypothesis("flag_refused", name=parameter.words)) if denied else -math.inf
    evidence = {
        "always": 1.0,
        "all_near": all_near,
        "name_opposed": name_opposed,
        "any_near": max([all_near, *(cosine for cosine, _ in by_description)]),
        "request_near": reading.cosine(reading.request.text, f"{parameter.words}: {parameter.description}"),
        "described": len(described & set(reading.stems)) / (1 + len(described)),
        "entailed": max(wanted, refused),
        "entailed_as_described": max(as_described, refused),
    }
    # "Without an entry fee" denies one word of `free_entry` and still wants it, so there the model has to agree.
    is_spelled = opposed or all(reading.having({stem(word)}) for word in words)
    return evidence, not denied or (not is_spelled and wanted >= refused)


def _spelling_others(reading: Reading, parameter: Parameter) -> set[Token]:
    """A word that spells another argument is no hint of this one, however alike the two are."""
    others = [each for each in reading.tool.leaves if each is not parameter]
    labels = [each.words for each in others if each.kind is Kind.FLAG]
    labels += [label for each in others if len(each.options) <= MAX_OPTIONS_IMPLIED for label in each.options]
    return {word for label in labels for word in reading.find(in_words(label))}


def _affirmed(description: str, its_stems: set[str]) -> set[str]:
    """No stems, if it holds a negation: "unleaded" agrees with "has no lead"."""
    return its_stems if CUES["negation"].isdisjoint(word_keys(description)) else set()


def _has_opposite(reading: Reading, own: Collection[str]) -> bool:
    """Whether a word is one of the flag's own turned round: "unheated", "nonrefundable", "wireless"."""
    turned = [_TURNED.fullmatch(word.key) for word in reading.words if stem(word.key) not in own]
    return any(stem(match[1] or match[2]) in own for match in turned if match)


def _is_denied(reading: Reading, mention: Token, parameter: Parameter) -> bool:
    negated = reading.is_negated(mention) or not CUES["off"].isdisjoint(reading.after(mention.end, 3))
    if not CUES["negation"].isdisjoint(word_keys(parameter.words)):  # `no_cache` is stated by a negation.
        return False
    return negated


def _leads(reading: Reading, parameter: Parameter, labels: Sequence[str]) -> dict[str, float]:
    """How much nearer the whole request is to the function with each option than with the others."""
    told = [f"{_told(parameter, label).strip()} {in_words(reading.tool.name)}" for label in labels]
    cosines = reading.models.embed(told) @ reading.models.embed([reading.request.text])[0]
    leads = (cosines - cosines.mean()) * len(labels) / max(len(labels) - 1, 1)
    return dict(zip(labels, leads.tolist(), strict=True))


def _told(parameter: Parameter, label: str) -> str:
    return f"{in_words(label)} {parameter.options[label].description or ''}"


def _mention(reading: Reading, parameter: Parameter, label: str) -> tuple[float, list[Token]]:
    """The request's word that comes nearest to the option or to a word of its description, with their cosine."""
    described = content_words(parameter.options[label].description or "")
    names = [in_words(label), *described[:MAX_WORDS_DESCRIBING]]
    cosine, word = max(map(reading.nearest, names), key=lambda each: each[0])
    return cosine, [word] if word else []


def _place(reading: Reading, parameter: Parameter, label: str) -> list[Token]:
    description = parameter.options[label].description
    return reading.find(label) or reading.find(in_words(label)) or (reading.find(description) if description else [])


def _claim(parameter: Parameter, label: str) -> str:
    value = wording.meaning(label, parameter.options[label])
    if parameter.hypothesis:
        return parameter.hypothesis.replace("{}", value)
    return hypothesis("option", name=parameter.words, value=value)


def _quick_evidence(
    reading: Reading, parameter: Parameter, label: str, places: Mapping[str, list[Token]], spread: Mapping[str, int]
) -> Evidence:
    place = places[label]
    telling = stems(in_words(label)) - reading.own_stems - stems(parameter.words)
    described = stems(parameter.options[label].description or "") - reading.own_stems - stems(parameter.words)
    found = reading.having(telling | described)
    said = {stem(word.key) for word in found}
    nearness, near_words = _mention(reading, parameter, label)
    key = fold(label)
    mention = next(iter(place or found or near_words), None)
    is_spelled = bool(place) and not any(set(place) < set(other) for other in places.values() if other)
    is_negated = mention is not None and reading.is_negated(mention)
    return side_evidence(parameter, reading.before(place[0].start, 4) if place else []) | {
        "always": 1.0,
        "spelled": is_spelled,
        "inside_another": bool(place) and not is_spelled,
        "another_spelled": parameter.kind is Kind.CHOICE and not place and any(places.values()),
        "own_word": bool(place) and all(stem(word.key) in reading.own_stems for word in place),
        "restates_function": not place and not stems(in_words(label)).isdisjoint(reading.own_stems),
        "common_word": bool(place) and all(word.key in FUNCTION_WORDS for word in place),
        "partly_spelled": 0 if place else sum(1 / spread[each] for each in telling & said) / max(len(telling), 1),
        "described": 0 if place else max((1 / spread[each] for each in (described - telling) & said), default=0),
        "shortened": not place and any(abbreviates(w.key, key) or abbreviates(key, w.key) for w in reading.compared),
        "misspelled": not place and reading.has_a_slip_for(key),
        "near": 0 if place else nearness,
        "negated": is_negated,
        "ruled_out": is_negated and bool(place),
        "required": parameter.required,
    }
