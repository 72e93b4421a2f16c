"""The evidence that a request states an option or a flag."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Mapping

from rapidfuzz import fuzz, process

from groundrule.dispatcher import wording
from groundrule.dispatcher.embedded.reading import Reading
from groundrule.dispatcher.embedded.scoring import CUES, Evidence, content_words, hypothesis, score, stems
from groundrule.dispatcher.tools import Kind, Parameter, first_sentence, in_words
from groundrule.text.words import FUNCTION_WORDS, Token, abbreviates, fold, stem, word_keys

OPTIONS_READ = 3
"""By the slow model, besides those that the request spells out."""
MAX_OPTIONS_READ = 12
MAX_OPTIONS_EMBEDDED = 300
"""Of a longer list, only those spelled most like the request's words are candidates."""
MAX_WORDS_DESCRIBING = 6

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
    spelled = sum(bool(each["spelled"]) for each in evidence.values())
    count = min(OPTIONS_READ * (2 if parameter.kind is Kind.SET else 1) + max(spelled - 1, 0), MAX_OPTIONS_READ)
    kept = heapq.nlargest(max(count, spelled), labels, key=lambda label: score("option", evidence[label]))
    for label in kept[:count]:
        claim = _claim(parameter, label)
        entailed = reading.entail(claim)
        mention = places[label] or _mention(reading, parameter, label)[1]
        evidence[label] |= {"entailed": entailed, "owed_to_words": reading.owed_to(mention, claim, entailed)}
    return {label: evidence[label] for label in kept}


def flag_evidence(reading: Reading, parameter: Parameter) -> tuple[Evidence, bool]:
    """The evidence that the request speaks of the flag at all, and whether it then says yes."""
    words = [word for word in content_words(parameter.words) if word not in CUES["flag_filler"]]
    words = [word for word in words if stem(word) not in reading.own_stems] or words or [parameter.words]
    nearest = [(1.0, found[0]) if (found := reading.having({stem(word)})) else reading.nearest(word) for word in words]
    meant = _UP_TO_WHETHER.sub("", first_sentence(parameter.description))
    described = stems(meant) - reading.own_stems - set(map(stem, CUES["flag_filler"]))
    wanted = reading.entail(parameter.hypothesis or hypothesis("flag", name=parameter.words))
    as_described = reading.entail(hypothesis("flag", name=meant)) if meant else wanted
    _, mention = max(nearest, key=lambda each: each[0])
    denied = mention is not None and _is_denied(reading, mention, parameter)
    refused = reading.entail(hypothesis("flag_refused", name=parameter.words)) if denied else -math.inf
    evidence = {
        "always": 1.0,
        "all_near": sum(cosine for cosine, _ in nearest) / len(nearest),
        "described": len(described & set(reading.stems)) / (1 + len(described)),
        "entailed": max(wanted, refused),
        "entailed_as_described": max(as_described, refused),
    }
    # "Without an entry fee" denies one word of `free_entry` and still wants it, so there the model has to agree.
    is_spelled = all(reading.having({stem(word)}) for word in words)
    return evidence, not denied or (not is_spelled and wanted >= refused)


def _is_denied(reading: Reading, mention: Token, parameter: Parameter) -> bool:
    negated = reading.is_negated(mention) or not CUES["off"].isdisjoint(reading.after(mention.end, 3))
    if not CUES["negation"].isdisjoint(word_keys(parameter.words)):  # `no_cache` is stated by a negation.
        return False
    return negated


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
    return {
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
        "negated": mention is not None and reading.is_negated(mention),
        "required": parameter.required,
    }
