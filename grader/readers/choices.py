"""A decision model such as Jev as the reader: it chooses each claim's kind, measures and rows, all in one request.

Code assembles the formulas and multiplies the probabilities. The model sees labels, and none of the rows' values.
"""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

import numpy as np

from groundrule import specs
from groundrule.calibration import temperature_for, tempered
from groundrule.grader.candidates.grid import Grid
from groundrule.grader.candidates.options import measure_options, row_options
from groundrule.grader.candidates.shortlist import shortlist, statement_formulas
from groundrule.grader.candidates.templates import templates
from groundrule.grader.candidates.windows import windows
from groundrule.grader.claims.reading import Reading, Readings, Statement
from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.readers.learned.reader import find_statements
from groundrule.grader.readers.masking import MaskedAnswer
from groundrule.judge import NONE, Answers, Choice
from groundrule.judge.steps import Ask

MAX_CLAIMS = 60
_MAX_QUESTION_CHARACTERS = 2000
_MAX_SQL_CHARACTERS = 1000
_MAX_SENTENCE_CHARACTERS = 500
_LEAST = 0.005
_MAX_CHOICES = 4
_SLOTS = ("kind", "measure", "rows", "base_measure", "base_rows")
_WORDING = specs.wording("grader/claims").questions["choices"]


@dataclass(frozen=True)
class _Asked:
    grid: Grid
    claim: PlacedFigure | Statement
    measures: Mapping[str, int]
    rows: Mapping[str, int]
    """Each option's place in the grid."""


def read_by_choices(answer: ParsedAnswer, evaluate: Evaluator) -> Generator[Ask, Answers | None, Readings | None]:
    masked, claims = MaskedAnswer(answer), list(islice(_claims(answer, evaluate), MAX_CLAIMS + 1))
    asked = claims[:MAX_CLAIMS]
    if not asked:
        return Readings()
    state = {
        "claims_question": (answer.case.question or "")[:_MAX_QUESTION_CHARACTERS],
        "claims_queries": [(table.result.sql or "")[:_MAX_SQL_CHARACTERS] for table in answer.tables],
        "claims_answer": masked.between(0, asked[-1].grid.window.words[-1].end),
        "claims": [_shown(each.claim, answer, masked) for each in asked],
    }
    answers = yield Ask(
        state, {name: question for n, each in enumerate(asked) for name, question in _questions(n, each)}
    )
    read = [reading for n, each in enumerate(asked) if answers and (reading := _reading(n, each, answers))]
    notes = [f"The judge read the first {MAX_CLAIMS} claims, and the built-in reader the rest."] * (claims != asked)
    return Readings(read, notes=notes) if answers else None


def _claims(answer: ParsedAnswer, evaluate: Evaluator) -> Iterator[_Asked]:
    for window in windows(answer):
        grid = Grid(answer, window, evaluate)
        measures, rows = measure_options(grid), row_options(grid)
        for n in sorted([*window.figures, *find_statements(grid)]):
            word = window.words[n]
            others = {
                name: s for name, s in rows.items() if not word.figure or grid.row_sets[s].figure is not word.figure
            }
            yield _Asked(grid, word.figure or Statement(word.start, word.end), measures, others)


def _shown(claim: PlacedFigure | Statement, answer: ParsedAnswer, masked: MaskedAnswer) -> dict[str, Any]:
    where = claim if isinstance(claim, Statement) else claim.figure
    sentence = answer.passages_in(where.start, where.end)[0].sentence
    is_a_cell = sentence.kind == "cell"
    start = max(sentence.line if is_a_cell else sentence.start, where.start - _MAX_SENTENCE_CHARACTERS // 2)
    end = min(sentence.end, where.end + _MAX_SENTENCE_CHARACTERS // 2)
    pieces = masked.between(start, where.start), masked.between(where.start, where.end), masked.between(where.end, end)
    heading = {"column_heading": masked.between(sentence.header.start, sentence.header.end)} if sentence.header else {}
    return {"sentence": "{}«{}»{}".format(*pieces)} | heading


def _questions(number: int, asked: _Asked) -> Iterator[tuple[str, Choice]]:
    is_a_statement = isinstance(asked.claim, Statement)
    wording = _WORDING["statement" if is_a_statement else "figure"]
    kinds = dict(t.meaning.split(": ", 1) for t in templates() if t.meaning and t.is_a_statement == is_a_statement)
    for slot in _SLOTS:
        listed = kinds if slot == "kind" else dict.fromkeys(asked.rows if slot.endswith("rows") else asked.measures)
        instructions = wording[slot].format(path=f"claims[{number}]")
        yield (
            f"claims.{number}.{slot}",
            Choice(
                instructions,
                listed
                | _WORDING["ways_out"][
                    slot if slot != "kind" else f"{'statement' if is_a_statement else 'figure'}_kind"
                ],
            ),
        )


def _reading(number: int, asked: _Asked, answers: Answers) -> Reading | None:
    grid, claim = asked.grid, asked.claim
    temperature = temperature_for("claims", grid.answer.case.thresholds)
    given = [answers.choice(f"claims.{number}.{slot}") for slot in _SLOTS]
    kinds, *slots = (tempered(each.probabilities, temperature) if each else {NONE: 1.0} for each in given)
    if given[0] is None:
        return None
    found = list(_candidates(asked, kinds, slots))
    picks = np.array([pick for pick, _ in found], np.intp).reshape(-1, 5)
    # Probabilities are rounded, so they may add up to more than 1.
    probabilities = np.array([p for _, p in found]) / max(1, sum(p for _, p in found) + kinds.get("no_claim", 0))
    if isinstance(claim, Statement):
        order = np.argsort(-probabilities)
        return Reading(
            claim,
            statement_formulas(map(grid.candidate, picks[order]), probabilities[order].tolist()),
            kinds.get("no_claim", 0),
        )
    scaled = [(n, *each) for n, pick in enumerate(picks) for each in grid.candidate(pick).likely_factors(claim.figure)]
    of, factors, shares = np.array(scaled).reshape(-1, 3).T
    of = of.astype(np.intp)
    values = grid.values(picks)[of]
    # The word that gives the direction is a claim of its own.
    factors = factors if claim.figure.signed else np.where(values < 0, -factors, factors)
    formulas, elsewhere = shortlist(grid, claim.figure, picks[of], values, factors, probabilities[of] * shares)
    return Reading(claim, formulas, kinds.get("no_claim", 0), kinds.get("not_in_the_rows", 0), elsewhere)


def _candidates(
    asked: _Asked, kinds: Mapping[str, float], slots: list[Mapping[str, float]]
) -> Iterator[tuple[tuple[int, ...], float]]:
    """Each likely combination of choices, as a pick and its probability."""
    grid = asked.grid
    measures, rows, base_measures, base_rows = (
        sorted(
            ((places.get(name, -1), p) for name, p in chosen.items() if p >= _LEAST and name != NONE),
            key=lambda each: -each[1],
        )[:_MAX_CHOICES]
        for chosen, places in zip(slots, (asked.measures, asked.rows) * 2, strict=True)
    )
    for t, template in enumerate(templates()):
        name = (template.meaning or "").partition(":")[0]
        if template.is_a_statement != isinstance(asked.claim, Statement) or kinds.get(name, 0) < _LEAST:
            continue
        bases = [((-1, 1.0), (-1, 1.0))] if template.second == "none" else list(product(base_measures, base_rows))
        for (m, p1), (s, p2), ((m2, p3), (s2, p4)) in product(measures, rows, bases):
            m2, s2 = m if m2 < 0 else m2, s if s2 < 0 else s2
            # A figure of the text is its own measure.
            m, m2 = (
                len(grid.measures) - 1 if grid.row_sets[at].figure else measure for measure, at in ((m, s), (m2, s2))
            )
            differs = (template.second in ("column", "both"), template.second in ("rows", "both"))
            fits = all(grid.table_of_measure[measure] == grid.table_of_set[at] for measure, at in ((m, s), (m2, s2)))
            is_one_row = template.rows != "one" or grid.is_single[s]
            if (
                fits
                and is_one_row
                and (m2 != m, s2 != s) == differs
                and not (grid.row_sets[s].figure and not any(differs))
            ):
                yield (t, m, s, m2, s2), kinds[name] * p1 * p2 * p3 * p4
