"""Every way that a run of words could fill a parameter, each with the features that only code can know."""

import heapq
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from groundrule.dispatcher.embedded import value_types
from groundrule.dispatcher.embedded.encoding import Encoding, Run, signature_of, unit
from groundrule.dispatcher.embedded.scoring import Features
from groundrule.dispatcher.embedded.value_types import Vectors
from groundrule.dispatcher.tools import Kind, Parameter, Tool
from groundrule.dispatcher.values import Value
from groundrule.dispatcher.vocabulary import CUES, is_negation, similarity
from groundrule.text.words import stem, word_keys

_MOST_SPELLED = 16
_MOST_BY_MEANING = 8
_ANTONYM = re.compile(r"(?:un|non|in)(\w{3,})|(\w{3,})less")
_TENSES = {tense: set(map(stem, CUES[tense])) for tense in ("past", "future")}


@dataclass(eq=False)
class Candidate:
    parameter: Parameter
    label: str
    """The option of the judge's question that it stands for."""
    value: Any
    run: Run
    features: Features
    part: str | None = None
    """Which of a span's two values it is: the "first" or the "last"."""


class Candidates:
    def __init__(self, tool: Tool, encoding: Encoding) -> None:
        self.tool, self.encoding, self.signature = tool, encoding, signature_of(tool, encoding.models)
        self._fits: dict[Run, dict[Parameter, Features]] = {}
        self.all = [each for parameter in self.signature.slots if encoding.words for each in self._of(parameter)]

    def _of(self, parameter: Parameter) -> Iterator[Candidate]:
        if parameter.kind is Kind.FLAG:
            return self._flags(parameter)
        return self._options(parameter) if parameter.options and not parameter.is_numbered else self._values(parameter)

    def _values(self, parameter: Parameter) -> Iterator[Candidate]:
        side = self.tool.side_of(parameter)
        for label, value in self.encoding.request.spans_for(parameter).items():
            run, span = self.encoding.run_at(value.start, value.end), value.span
            is_pair = bool(span and span.kind == "pair" and parameter.is_number)
            if run is None or (value.form in ("first", "last") and not is_pair and side not in (None, value.form)):
                continue
            if parameter.options and (label := str(value.value)) not in parameter.options:
                continue
            features = {f"form {value.form}": 1.0, "pair": is_pair}
            if parameter.kind is Kind.DATE:
                features |= self._of_day(value)
            elif parameter.is_number:
                features |= self._of_number(parameter, value, run)
            else:
                features |= self._of_phrase(parameter, value, run)
            meant = parameter.options[label].value if parameter.options else value.value
            part = value.form if value.form in ("first", "last") else side
            yield Candidate(parameter, label, meant, run, features, None if parameter.kind is Kind.PHRASE else part)

    def _of_phrase(self, parameter: Parameter, value: Value, run: Run) -> Features:
        words = self.encoding.words[slice(*run)]
        if run not in self._fits:
            self._fits[run] = self._fits_of(run)
        return self._fits[run][parameter] | {
            "invalid": not parameter.accepts(value.value),
            "denial fits": parameter.excludes * (1 if any(self.encoding.negations[: run[0] + 1]) else -1),
            "one word": len(words) == 1,
            "words": len(words) / 3,
            "filler": sum(not word.is_content for word in words),
            "comma inside": "," in value.label,
            "possessive": value.label.endswith(("'s", "’s")),
            "part of a word": value.start > words[0].start or value.end < words[-1].end,
        }

    def _fits_of(self, run: Run) -> dict[Parameter, Features]:
        """Whether the words make one value, and how it suits each parameter that takes text, beside the others."""
        encoding, vector = self.encoding, self.encoding.vector_of(run)
        slots = {each: slot for each, slot in self.signature.slots.items() if each.kind is Kind.PHRASE}
        *held, mixed = value_types.shipped().held_by(vector).tolist()
        shared = {
            "mixed": 2 * mixed,
            "one type": 2 * max(held),
            "embedded whole": run in encoding.short_runs,
            "sum of its words": 5 * (1 - float(vector @ unit(encoding.vectors[slice(*run)].sum(axis=0)))),
            "as in context": 2 * float(vector @ unit(encoding.last[slice(*run)].sum(axis=0))),
        }
        fits = np.vstack([slot.fits(vector[None]) for slot in slots.values()])
        rows = np.hstack([fits, fits - fits.max(axis=0)]).tolist()
        return {
            each: shared | {f"fit {at}": fit for at, fit in enumerate(row)}
            for each, row in zip(slots, rows, strict=True)
        }

    def _of_day(self, value: Value) -> Features:
        request, period = self.encoding.request, value.span and value.span.period
        ahead = value.value.toordinal() - request.today.toordinal()
        dated = (slot.keys for each, slot in self.signature.slots.items() if each.kind is Kind.DATE)
        described = set(map(stem, self.signature.function.keys.union(*dated)))
        said = set(map(stem, self.encoding.keys))
        sign = {"past": -1, "future": 1}.get(value.tense or "", 0)
        return {
            "ahead": np.sign(ahead),
            "days away": math.log1p(abs(ahead)) / 3,
            "tense": sign,
            "ambiguous": value.tense == "ambiguous",
            "tense meant": -sign * self.signature.looks_back * 5,
            "tense described": sign * math.tanh(_lean_ahead(described) + self.tool.writes),
            "tense said": sign * math.tanh(_lean_ahead(said)),
            "open ended": bool(period and None in (period.first, period.last)),
            "doubtful": bool(period and period.doubtful),
            "counted on": period is None,
        }

    def _of_number(self, parameter: Parameter, value: Value, run: Run) -> Features:
        span, side = value.span, self.tool.side_of(parameter)
        assert span is not None
        bound = {"min": "first", "max": "last", None: None}[span.bound]
        lead, trail = self.encoding.keys[max(0, run[0] - 3) : run[0]], self.encoding.keys[run[1] : run[1] + 3]
        led = [s for key in (*reversed(lead), *trail) for s in ("first", "last") if key in CUES[f"leads_{s}"]]
        denied = -1 if any(map(is_negation, lead)) and bound else 1
        plus = self.encoding.request.text.startswith("+", span.end)
        return {
            "size": min(math.log10(abs(value.value) + 1), 9) / 2,
            "fraction": not isinstance(value.value, int),
            "invalid": not (parameter.options or parameter.accepts(value.value)),
            "year fits": parameter.is_year and 1800 <= value.value <= 2100,
            "unit fits": bool(span.unit and parameter.unit),
            "bound fits": 0 if not (side and (bound or plus)) else denied * (1 if (bound or "first") == side else -1),
            "lead fits": 0 if not (side and led) else 1 if led[0] == side else -1,
        }

    def _options(self, parameter: Parameter) -> Iterator[Candidate]:
        encoding, slot, labels = self.encoding, self.signature.slots[parameter], list(parameter.options)
        spelled: dict[tuple[str, Run], float] = {}
        for label, spellings in slot.spellings.items():
            for nearly, run in (each for keys in spellings for each in encoding.find(keys)):
                spelled[label, run] = max(nearly, spelled.get((label, run), 0))
        places = dict.fromkeys(heapq.nlargest(_MOST_SPELLED, spelled, key=spelled.__getitem__))
        rows = {label: row for row, label in enumerate(labels[: len(slot.options)])}
        runs = list(encoding.short_runs)
        if rows:
            cosines = np.array([*encoding.short_runs.values()]) @ (slot.options + slot.named_options).T / 2
            cosines[[not encoding.words[at].is_content for at, _ in runs]] -= 0.2
            for flat in np.argsort(-cosines, axis=None)[:_MOST_BY_MEANING].tolist():
                places[labels[flat % len(rows)], runs[flat // len(rows)]] = None
            for row in np.argsort(-(slot.named_options @ encoding.vector))[:_MOST_BY_MEANING].tolist():
                places[labels[row], runs[int(cosines[:, row].argmax())]] = None
        implied = _against_the_rest("implied", slot.named_options @ encoding.vector)
        by_run = {run: self._meanings(parameter, run) for _, run in places} if rows else {}
        for label, run in places:
            said, keys = encoding.keys[slice(*run)], next(iter(slot.spellings[label][1:2]), [label])
            known = {key for spelling in slot.spellings[label] for key in spelling}
            rivals = [(nearly, at) for (other, at), nearly in spelled.items() if other != label]
            features = {
                "spelled": spelled.get((label, run), 0),
                "spelled anywhere": max((n for (other, _), n in spelled.items() if other == label), default=0),
                "another spelled": max((nearly for nearly, _ in rivals), default=0),
                "another here": max((n for n, at in rivals if at[0] <= run[0] and run[1] <= at[1]), default=0),
                "another longer": any(at != run and at[0] <= run[0] and run[1] <= at[1] for _, at in rivals),
                "partly spelled": sum(max(similarity(one, key) for one in said) for key in keys) / len(keys),
                "all described": min(max((similarity(one, key) for key in known), default=0) for one in said),
                "words": len(said) / 3,
            }
            if rows:
                features |= {name: each[rows[label]] for name, each in (by_run[run] | implied).items()}
                features["restates function"] = 2 * float(slot.options[rows[label]] @ self.signature.function.vector)
            yield Candidate(parameter, label, parameter.options[label].value, run, features)

    def _meanings(self, parameter: Parameter, run: Run) -> dict[str, list[float]]:
        slot, vector = self.signature.slots[parameter], self.encoding.vector_of(run)
        return (
            _against_the_rest("option", slot.options @ vector)
            | _against_the_rest("named option", slot.named_options @ vector)
            | _against_the_rest("option in context", slot.options @ self.encoding.last[slice(*run)].mean(axis=0))
        )

    def _flags(self, parameter: Parameter) -> Iterator[Candidate]:
        encoding, slot = self.encoding, self.signature.slots[parameter]
        terms = {stem(word) for word in (*slot.name_terms, *slot.description_terms)}
        antonyms = [_ANTONYM.fullmatch(key) if stem(key) not in terms else None for key in encoding.keys]
        opposed = [bool(match and stem(match[1] or match[2]) in terms) for match in antonyms]
        name = slot.name_vectors.mean(axis=0)
        runs = heapq.nlargest(3, encoding.short_runs, key=lambda run: encoding.short_runs[run] @ (slot.vector + name))
        runs += [
            run for keys in (slot.name_terms, word_keys(parameter.words) or ["_"]) for _, run in encoding.find(keys)
        ]
        runs += [(at, at + 1) for at, said in enumerate(encoding.spelled(slot.name_terms)) if said or opposed[at]]

        def share_spelled(keys: list[str]) -> float:
            return sum(max(similarity(key, term) for key in keys) for term in slot.name_terms) / len(slot.name_terms)

        for run in dict.fromkeys(runs):
            said = encoding.keys[slice(*run)]
            off = not CUES["off"].isdisjoint(encoding.keys[run[1] : run[1] + 2])
            denials = [0 < encoding.negations[run[0]] < 3 or is_negation(said[0]), any(opposed[slice(*run)]), off]
            is_denied = any(denials) and not any(map(is_negation, word_keys(parameter.words)))
            features = {
                "partly spelled": max(share_spelled(said), denials[1]),
                "spelled anywhere": max(share_spelled(encoding.keys), denials[1]),
                "option": 2 * float(encoding.vector_of(run) @ name),
                "implied": 2 * float(encoding.vector @ slot.vector),
                "described negated": any(map(is_negation, slot.keys)),
                "words": len(said) / 3,
            }
            for value in (True, False):
                stance = {"true": 1 if value else -1, "as said": 1 if value != is_denied else -1}
                yield Candidate(parameter, str(value).lower(), value, run, features | stance)


def _lean_ahead(stems: set[str]) -> int:
    return len(stems & _TENSES["future"]) - len(stems & _TENSES["past"])


def _against_the_rest(name: str, cosines: Vectors) -> dict[str, list[float]]:
    """For each option. The factors bring the figures to about the size of the other features."""
    second, best = np.sort(np.append(cosines, [0, 0]))[-2:]
    lead, above = cosines - np.where(cosines == best, second, best), cosines - cosines.sum() / max(len(cosines), 1)
    return {name: (2 * cosines).tolist(), f"{name} lead": (5 * lead).tolist(), f"{name} above": (5 * above).tolist()}
