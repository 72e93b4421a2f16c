"""Every way that a run of words could fill a parameter, each with the evidence that the trees weigh."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from groundrule.dispatcher.embedded.reading import TYPES, Reading, signature_of
from groundrule.dispatcher.embedded.scoring import Evidence
from groundrule.dispatcher.tools import Kind, Parameter, Tool
from groundrule.dispatcher.values import Value
from groundrule.dispatcher.vocabulary import CUES, is_negation, likeness
from groundrule.text.words import stem, word_keys

Run = tuple[int, int]

MAX_PARAMETERS = 40
"""Of one function, the required ones first. The rest keep their defaults."""
_OPTIONS_BY_MEANING = 4
_LEADS = {word: name for name, words in CUES.items() if name.startswith("lead_") for word in words}
_TURNED = re.compile(r"(?:un|non|in)(\w{3,})|(\w{3,})less")


@dataclass(eq=False)
class Candidate:
    parameter: Parameter
    label: str
    """The option of the judge's question that it stands for."""
    value: Any
    run: Run
    evidence: Evidence
    part: str | None = None
    """Which of a span's two values it is: the "first" or the "last"."""
    log_odds: float = 0.0


class Candidates:
    def __init__(self, tool: Tool, reading: Reading) -> None:
        self.tool, self.reading, self.signature = tool, reading, signature_of(tool, reading.models)
        self._slots = slots = dict(
            sorted(self.signature.slots.items(), key=lambda e: not e[0].required)[:MAX_PARAMETERS]
        )
        own = self.signature.own
        # Each of these has a figure a word.
        self.own_spelled, self.own_near = reading.spelled(own), reading.near(own.vectors)
        self.named = {each: reading.spelled(slot.name) for each, slot in slots.items()}
        self.described = {each: reading.spelled(slot.described) for each, slot in slots.items()}
        self.near = {each: reading.near(slot.name.vectors) for each, slot in slots.items()}
        self._near_told = {p: reading.near(np.vstack([s.described.vectors, s.vector])) for p, s in slots.items()}
        self._near_option = {each: reading.near(slot.options) for each, slot in slots.items()}
        self._kinds = Counter(each.kind for each in slots)
        self._placed: dict[Run, Evidence] = {}

    def __iter__(self) -> Iterator[Candidate]:
        for parameter in self._slots if self.reading.words else ():
            if parameter.kind is Kind.FLAG:
                found = self._flags(parameter)
            elif parameter.options and not parameter.is_numbered:
                found = self._options(parameter)
            else:
                found = self._values(parameter)
            about, views = self._about(parameter), self._views(parameter)
            for each in found:
                each.evidence |= about | self._place(each.run) | self._fit(parameter, each.run, views)
                yield each

    def _values(self, parameter: Parameter) -> Iterator[Candidate]:
        side = self.tool.side_of(parameter)
        for label, value in self.reading.request.spans_for(parameter).items():
            run, span = self.reading.run_at(value.start, value.end), value.span
            is_end = value.form in ("first", "last") and not (span and span.kind == "pair" and parameter.is_number)
            if run is None or (is_end and side not in (None, value.form)):
                continue
            if parameter.options and (label := str(value.value)) not in parameter.options:
                continue
            evidence = {f"form {value.form}": 1.0, "valid": parameter.accepts(value.value) or bool(parameter.options)}
            if parameter.kind is Kind.DATE:
                evidence |= self._of_day(value)
            elif parameter.is_number:
                evidence |= self._of_number(parameter, value, run)
            meant = parameter.options[label].value if parameter.options else value.value
            part = value.form if value.form in ("first", "last") else side
            yield Candidate(parameter, label, meant, run, evidence, None if parameter.kind is Kind.PHRASE else part)

    def _of_day(self, value: Value) -> Evidence:
        request, period = self.reading.request, value.span and value.span.period
        ahead = value.value.toordinal() - request.today.toordinal()
        keys = set(word_keys(f"{self.tool.name} {self.tool.description}"))
        told = {stem(key) for key in keys.union(*(s.keys for p, s in self._slots.items() if p.kind is Kind.DATE))}
        cues = {tense: set(map(stem, CUES[tense])) for tense in ("past", "future")}
        sign = {"past": -1, "future": 1}.get(value.tense or "", 0)
        return {
            "days ahead": ahead,
            "days away": abs(ahead),
            "tense": sign,
            "ambiguous": value.tense == "ambiguous",
            "tense meant": -sign * self.signature.looks_back,
            "tense told": sign * (len(told & cues["future"]) - len(told & cues["past"]) + self.tool.writes),
            "tense said": sign * sum((k in cues["future"]) - (k in cues["past"]) for k in map(stem, self.reading.keys)),
            "open ended": bool(period and None in (period.first, period.last)),
            "doubtful": bool(period and period.doubtful),
            "counted on": period is None,
        }

    def _of_number(self, parameter: Parameter, value: Value, run: Run) -> Evidence:
        span, side = value.span, self.tool.side_of(parameter)
        assert span is not None
        bound = {"min": "first", "max": "last", None: None}[span.bound]
        lead = self.reading.keys[max(0, run[0] - 3) : run[0]]
        trail = self.reading.keys[run[1] : run[1] + 3]
        led = [s for key in (*reversed(lead), *trail) for s in ("first", "last") if key in CUES[f"leads_{s}"]]
        denied = -1 if any(map(is_negation, lead)) and bound else 1
        plus = self.reading.request.text.startswith("+", span.end)
        types = dict(zip(TYPES, self._slots[parameter].types.tolist(), strict=True))
        size = math.log10(abs(value.value) + 1)
        return {
            "size": size,
            "whole": isinstance(value.value, int),
            "year": 1900 <= value.value <= 2100 and types["year"],
            "money": (span.measure == "money") and types["money"],
            "is money": span.measure == "money",
            "percent": span.measure == "percent",
            "ordinal": span.measure in ("ordinal", "fraction", "multiple"),
            "has unit": span.unit is not None,
            "unit fits": bool(span.unit and parameter.unit),
            "bound": bool(bound or plus),
            "bound fits": 0 if not (side and (bound or plus)) else denied * (1 if (bound or "first") == side else -1),
            "lead fits": 0 if not (side and led) else 1 if led[0] == side else -1,
            "spelled out": self.reading.request.text[span.start].isalpha(),
        }

    def _options(self, parameter: Parameter) -> Iterator[Candidate]:
        reading, slot, labels = self.reading, self._slots[parameter], list(parameter.options)
        spelled: dict[tuple[str, Run], float] = {}
        for label, spellings in slot.spellings.items():
            for nearly, run in (each for keys in spellings for each in reading.find(keys)):
                spelled[label, run] = max(nearly, spelled.get((label, run), 0))
        places = dict.fromkeys(heapq.nlargest(4 * _OPTIONS_BY_MEANING, spelled, key=spelled.__getitem__))
        rows = {label: row for row, label in enumerate(labels[: len(slot.options)])}
        if rows:
            cosines = (reading.run_vectors @ (slot.options + slot.named_options).T) / 2
            cosines[[not reading.words[at].is_content for at, _ in reading.runs]] -= 0.2
            for flat in np.argsort(-cosines, axis=None)[: 3 * _OPTIONS_BY_MEANING].tolist():
                places[labels[flat % len(rows)], reading.runs[flat // len(rows)]] = None
            for row in np.argsort(-(slot.named_options @ reading.vector))[:_OPTIONS_BY_MEANING].tolist():
                places[labels[row], reading.runs[int(cosines[:, row].argmax())]] = None
        for label, run in places:
            said, keys = reading.keys[run[0] : run[1]], next(iter(slot.spellings[label][1:2]), [label])
            told = {key for spelling in slot.spellings[label] for key in spelling}
            rivals = [(nearly, at) for (other, at), nearly in spelled.items() if other != label]
            evidence = {
                "spelled": spelled.get((label, run), 0),
                "spelled anywhere": max(
                    (nearly for (other, _), nearly in spelled.items() if other == label), default=0
                ),
                "another spelled": max((nearly for nearly, _ in rivals), default=0),
                "another here": max((n for n, at in rivals if at[0] <= run[0] and run[1] <= at[1]), default=0),
                "partly spelled": sum(max(likeness(one, key) for one in said) for key in keys) / len(keys),
                "all told": min(max((likeness(one, key) for key in told), default=0) for one in said),
                "options": len(labels),
            }
            if rows:
                row, vector = rows[label], reading.vector_of(run)
                evidence |= _against_the_rest("option", slot.options @ vector, row)
                evidence |= _against_the_rest("named option", slot.named_options @ vector, row)
                evidence |= _against_the_rest("implied", slot.named_options @ reading.vector, row)
                evidence["restates function"] = float(slot.options[row] @ self.signature.vector)
            yield Candidate(parameter, label, parameter.options[label].value, run, evidence)

    def _flags(self, parameter: Parameter) -> Iterator[Candidate]:
        reading, slot = self.reading, self._slots[parameter]
        terms = {stem(word) for word in (*slot.name.words, *slot.described.words)}
        turned = [_TURNED.fullmatch(key) if stem(key) not in terms else None for key in reading.keys]
        opposed = [bool(match and stem(match[1] or match[2]) in terms) for match in turned]
        whole = slot.name.vectors.mean(axis=0)
        cosines = reading.run_vectors @ (slot.vector + whole) / 2
        runs = [reading.runs[at] for at in np.argsort(-cosines)[:3].tolist()]
        runs += [run for _, run in reading.find(slot.name.words) + reading.find(word_keys(parameter.words) or ["_"])]
        runs += [(at, at + 1) for at, said in enumerate(self.named[parameter]) if said or opposed[at]]
        for run in dict.fromkeys(runs):
            said = reading.keys[run[0] : run[1]]
            off = not CUES["off"].isdisjoint(reading.keys[run[1] : run[1] + 2])
            denials = [0 < reading.negations[run[0]] < 3 or is_negation(said[0]), any(opposed[slice(*run)]), off]
            is_denied = any(denials) and not any(map(is_negation, word_keys(parameter.words)))
            evidence = {
                "partly spelled": np.mean([max(likeness(one, key) for one in said) for key in slot.name.words]).item(),
                "spelled anywhere": np.mean(
                    [max(likeness(k, w) for k in reading.keys) for w in slot.name.words]
                ).item(),
                "opposed": denials[1],
                "option": float(reading.vector_of(run) @ whole),
                "implied": float(reading.vector @ slot.vector),
                "told negated": any(map(is_negation, slot.keys)),
            }
            for value in (True, False):
                signs = {"true": value, "as said": 1 if value != is_denied else -1}
                yield Candidate(parameter, str(value).lower(), value, run, evidence | signs)

    def _about(self, parameter: Parameter) -> Evidence:
        slot, side = self._slots[parameter], self.tool.side_of(parameter)
        return {
            f"kind {Kind.NUMBER.name if parameter.is_numbered else parameter.kind.name}": 1,
            "closed": bool(parameter.options) and not parameter.is_numbered,
            "required": parameter.required,
            "several": parameter.takes_several,
            "side": {"first": -1, "last": 1, None: 0}[side],
            "has twin": parameter in self.tool.twins,
            "of its kind": self._kinds[parameter.kind],
            "place in kind": [each for each in self._slots if each.kind is parameter.kind].index(parameter),
            "parameters": len(self._slots),
            "excludes": parameter.excludes,
            "wants unit": parameter.unit is not None,
            **{f"wants {name}": cosine for name, cosine in zip(TYPES, slot.types.tolist(), strict=True)},
        }

    def _views(self, parameter: Parameter) -> dict[str, list[float]]:
        """For each word, what it has to do with this parameter, with the others and with the function."""
        others = [each for each in self._slots if each not in (parameter, self.tool.twins.get(parameter))]
        zeros = [0.0] * len(self.reading.words)

        def best(figures: dict[Parameter, list[float]]) -> list[float]:
            return list(map(max, zeros, zeros, *(figures[each] for each in others)))

        near, rival = self.near[parameter], best(self.near)
        return {
            "named": self.named[parameter],
            "described": self.described[parameter],
            "near": near,
            "near told": self._near_told[parameter],
            "names another": best(self.named),
            "nearer": [own - other for own, other in zip(near, rival, strict=True)],
            "another's option": best(self._near_option),
            "function's": self.own_spelled,
            "near function": self.own_near,
        }

    def _fit(self, parameter: Parameter, run: Run, views: dict[str, list[float]]) -> Evidence:
        reading, slot, (start, end) = self.reading, self._slots[parameter], run
        lead = next((at for at in range(start - 1, max(start - 4, -1), -1) if reading.words[at].is_content), None)
        evidence: Evidence = {}
        for name, figures in views.items():
            evidence[f"{name} inside"] = max(figures[start:end])
            evidence[f"{name} before"] = -1 if lead is None else figures[lead]
            evidence[f"{name} after"] = figures[end] if end < len(figures) else -1
        vector, types = reading.vector_of(run), reading.types_of(run)
        kin = [other for each, other in self._slots.items() if each.kind is parameter.kind and each is not parameter]
        before = reading.keys[start - 1] if start else ""
        before = reading.keys[start - 2] if start > 1 and before in ("the", "my", "a") else before
        side = self.tool.side_of(parameter) or parameter.side
        fit, typed = float(vector @ slot.vector), float(types @ slot.types)
        return evidence | {
            "like parameter": fit,
            "like it most": fit - max((float(vector @ other.vector) for other in kin), default=0),
            "like context": float(vector @ slot.in_context),
            "type fits": typed,
            "type fits most": typed - max((float(types @ other.types) for other in kin), default=0),
            "wanted type": float(types[slot.types.argmax()]),
            "lead told": before in slot.keys,
            "side led": 0
            if not side
            else sum((1 if s == side else -1) for s in ("first", "last") if before in CUES[f"leads_{s}"]),
            "named anywhere": max(views["named"]),
            "like function": float(vector @ self.signature.vector),
        }

    def _place(self, run: Run) -> Evidence:
        if run not in self._placed:
            self._placed[run] = _place(self.reading, run)
        return self._placed[run]


def _place(reading: Reading, run: Run) -> Evidence:
    """What a run is like, and what stands around it, whichever parameter asks."""
    (start, end), text = run, reading.request.text
    words = reading.words[start:end]
    before, after = (
        reading.words[start - 1] if start else None,
        reading.words[end] if end < len(reading.words) else None,
    )
    gaps = text[before.end if before else 0 : words[0].start], text[words[-1].end : after.start if after else len(text)]
    types, each_type = reading.types_of(run), np.array([reading.types_of((at, at + 1)) for at in range(start, end)])
    evidence: Evidence = {
        "words": len(words),
        "letters": words[-1].end - words[0].start,
        "words before": start,
        "words after": len(reading.words) - end,
        "request words": len(reading.words),
        "request filler": sum(not word.is_content for word in reading.words) / len(reading.words),
        "request names": sum(word.is_name for word in reading.words),
        "filler": sum(not word.is_content for word in words),
        "opens with filler": not words[0].is_content,
        "names": sum(word.is_name for word in words) / len(words),
        "capital": text[words[0].start].isupper(),
        "comma inside": "," in text[words[0].start : words[-1].end],
        "and inside": any(word.key in ("and", "or") for word in words),
        "negated": reading.negations[start],
        "negation inside": any(is_negation(word.key) for word in words),
        "hash": "#" in gaps[0],
        "mixed types": float(np.ptp(each_type, axis=0).max()),
        "hangs together": float((reading.vectors[start:end] @ reading.vector_of(run)).min()),
        "of its type": sum(word.span.kind == words[0].span.kind for word in reading.words),
        "earlier of its type": sum(word.span.kind == words[0].span.kind for word in reading.words[:start]),
        "like request": float(reading.vector_of(run) @ reading.vector),
        **{f"holds {word.span.kind}": 1 for word in words},
        **{f"is {name}": cosine for name, cosine in zip(TYPES, types.tolist(), strict=True)},
    }
    for name, at in (("first", 0), ("last", -1)):
        evidence |= {
            f"{name} is {kind}": float(each_type[at, TYPES.index(kind)]) for kind in ("place", "person", "asking")
        }
    for name, word, gap, at in (("before", before, gaps[0], start - 1), ("after", after, gaps[1], end)):
        evidence[f"mark {name}"] = bool(gap.strip())
        if word:
            beside = reading.types_of((at, at + 1))
            evidence |= {
                f"{name} is {kind}": float(beside[TYPES.index(kind)]) for kind in ("place", "person", "asking")
            }
            evidence[f"{name} {_LEADS.get(word.key, 'typed' if word.span.kind != 'word' else 'other')}"] = 1
            evidence[f"content {name}"], evidence[f"name {name}"] = word.is_content, word.is_name
            evidence[f"joined {name}"] = gap in ("", "-", "/", ".", "_")
            evidence[f"goes with {name}"] = float(reading.vectors[at] @ reading.vector_of(run))
    return evidence


def _against_the_rest(name: str, cosines: Any, row: int) -> Evidence:
    own, rest = float(cosines[row]), np.delete(cosines, row)
    mean = float(rest.mean()) if len(rest) else 0.0
    return {name: own, f"{name} lead": own - float(rest.max(initial=0)), f"{name} above mean": own - mean}
