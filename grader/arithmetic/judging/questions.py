"""The questions about a figure, and what their answers tell. The judge sees labels, and never a value."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from groundrule import specs
from groundrule.calibration import temperature_for, tempered
from groundrule.grader.arithmetic.figures.told import Told
from groundrule.grader.arithmetic.judging import hints
from groundrule.grader.arithmetic.judging.doubts import Doubt
from groundrule.grader.parsing.passages import Passage, PlacedFigure
from groundrule.judge import NONE, Answers, Choice

MAX_SENTENCE_CHARACTERS = 600

_WORDING = specs.wording("grader/figures").questions


def questions_about(doubt: Doubt, number: int) -> Iterator[tuple[str, Choice]]:
    """Options are numbered, so that no name in a cell can pass for "none"."""

    def choice(kind: str, options: Mapping[str, str], hint: Any) -> tuple[str, Choice]:
        wording = _WORDING[kind]
        instructions = wording["instructions"].format(path=f"figure_sentences[{number}]")
        return f"figure.{number}.{kind}", Choice(instructions, {**options, **wording["options"]}, partial(hint, doubt))

    if doubt.role:
        yield choice("role", {}, hints.role)
    if doubt.rows:
        yield choice("row", {f"row_{n}": name for n, name in enumerate(doubt.rows)}, hints.row)
    if doubt.columns:
        described = (f"{name}: {column.meaning}" for name, column in doubt.columns.items())
        yield choice("column", {f"column_{n}": text for n, text in enumerate(described)}, hints.column)
    if doubt.operation:
        yield choice("operation", {}, hints.abstain)


def masked_sentence(doubt: Doubt) -> str:
    """With what it leans on: the sentence before it, or a cell's heading and row."""
    stated, text = doubt.stated, doubt.binding.scene.text
    passage = stated.passage
    context = (
        [passage.header, *passage.beside[:1]]
        if passage.header
        else [passage.previous or next(iter(passage.above), None)]
    )
    parts = [_masked(part, stated, text) for part in context if part and part is not passage]
    own = _masked(passage, stated, text)
    end = max(MAX_SENTENCE_CHARACTERS, own.find("[FIGURE]") + MAX_SENTENCE_CHARACTERS // 2)
    return " | ".join(
        [*(part[-MAX_SENTENCE_CHARACTERS // 2 :] for part in parts), own[:end][-MAX_SENTENCE_CHARACTERS:]]
    )


def _masked(passage: Passage, asked: PlacedFigure, text: str) -> str:
    pieces, done = [], passage.tokens[0].start
    for stated in passage.figures:
        figure = stated.figure
        unit = {"percent": "%", "points": " points", "multiple": " times"}.get(figure.kind, "")
        pieces += [
            text[done : figure.start],
            figure.currency or "",
            "[FIGURE]" if stated is asked else "[number]",
            unit,
        ]
        done = figure.end
    return " ".join("".join([*pieces, text[done : passage.tokens[-1].end]]).split())


def told_of(doubt: Doubt, number: int, answers: Answers, thresholds: Mapping[str, float]) -> Told | None:
    """The readings that the judge is sure of. An unsure one leaves the rules' own standing."""
    sure: dict[str, tuple[str, float]] = {}
    for kind in _WORDING:
        if answer := answers.choice(f"figure.{number}.{kind}"):
            probability = tempered(answer.probabilities, temperature_for("figures", thresholds))[answer.choice]
            if answer.choice != NONE and probability >= thresholds["figure_sure"]:
                sure[kind] = answer.choice, probability
    if not sure:
        return None
    picked = {kind: option for kind, (option, _) in sure.items()}
    return Told(
        role=picked.get("role"),
        rows={f"row_{n}": rows for n, rows in enumerate(doubt.rows.values())}.get(picked.get("row", "")),
        column={f"column_{n}": column for n, column in enumerate(doubt.columns.values())}.get(picked.get("column", "")),
        operation=picked.get("operation"),
        probability=min(probability for _, probability in sure.values()),
    )
