"""The prose check: what to ask each kind of judge, and what to make of its readings."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

from groundrule import specs
from groundrule.calibration import temperature_for, tempered
from groundrule.grader.check import Case, Inquiry, Outcome
from groundrule.grader.excerpt import Excerpt, excerpt_of
from groundrule.grader.parsing.answer import parse_answer
from groundrule.grader.prose import cues
from groundrule.grader.prose.embedded import Suspect, find_suspects
from groundrule.grader.prose.empty_fields import empty_fields
from groundrule.grader.prose.statements import MIN_WORDS, Doubt, Statement, read_statements
from groundrule.grader.prose.without_evidence import facts_without_evidence
from groundrule.grader.readers.built_in import is_short
from groundrule.grader.readers.learned.reader import read_by_network
from groundrule.grader.report import Finding
from groundrule.judge import Answers, Choice
from groundrule.text.figures import find_figures
from groundrule.text.words import word_keys

MAX_CLAUSES_EMBEDDED = 60
MAX_SENTENCES_HOSTED = 100
MAX_SENTENCE_CHARACTERS = 500
MAX_QUESTION_CHARACTERS = 2000

_MESSAGES = {
    "quote": "The rows hold no such quotation or report of what someone said.",
    "cause": "The rows do not give this cause.",
    "motive": "The rows do not say what anyone wanted, planned or felt.",
    "event": "The rows do not record this.",
    "contradicted": "The rows say otherwise.",
    "empty": "The column for this is empty in every row.",
}
_SUPPORT = specs.wording("grader/prose").questions["support"]


def check_prose(case: Case) -> Inquiry:
    if all(result.error is not None for result in case.results):
        return Inquiry(lambda _: Outcome(facts_without_evidence(read_statements(case))))
    by_rules_alone = case.judge is None or case.judge_writes
    if by_rules_alone and not cues.may_quote_or_explain(case.answer) and not empty_fields(case.results):
        return Inquiry(lambda _: Outcome())
    by_rule = {statement: statement.doubts_by_rule() for statement in read_statements(case)}
    if case.judge is None or by_rules_alone:
        outcome = _outcome(case, by_rule)
        return Inquiry(lambda _: replace(outcome, by_keywords=outcome.findings))
    return _ask_embedded(case, by_rule) if case.judge.family == "local" else _ask_hosted(case, by_rule)


def _ask_embedded(case: Case, by_rule: dict[Statement, list[Doubt]]) -> Inquiry:
    """It never clears what the rules found, so a clause that they flagged is not asked about."""
    flagged = {doubt.start for doubts in by_rule.values() for doubt in doubts}
    suspects = [suspect for suspect in find_suspects(by_rule) if suspect.clause.start not in flagged]
    if suspects and not is_short(case.once(parse_answer)):
        # By itself it doubts too many true clauses, so it is asked only about those that the network suspects.
        words = case.once(read_by_network).suspicious
        suspects = [s for s in suspects if bisect_left(words, s.clause.start) < bisect_left(words, s.clause.end)]
    asked = suspects[:MAX_CLAUSES_EMBEDDED]
    return Inquiry(
        partial(_conclude_embedded, case, by_rule, suspects),
        {f"prose.{n}": suspect.question(f"prose_clauses[{n}]") for n, suspect in enumerate(asked)},
        {"prose_clauses": [suspect.text for suspect in asked]} if asked else {},
    )


def _conclude_embedded(
    case: Case, by_rule: dict[Statement, list[Doubt]], suspects: list[Suspect], answers: Answers | None
) -> Outcome:
    if answers is None:
        return _outcome(case, by_rule)
    doubts = {statement: list(found) for statement, found in by_rule.items()}
    unsure = []
    for n, suspect in enumerate(suspects[:MAX_CLAUSES_EMBEDDED]):
        kind, chance = _problem(case, answers, f"prose.{n}")
        if chance is not None and chance > case.thresholds["prose_review"]:
            doubts[suspect.statement].append(Doubt(suspect.clause.start, suspect.clause.end, kind))
        elif chance is None or chance > case.thresholds["prose_clear"]:
            unsure.append(suspect.text)
    return _outcome(case, doubts, unsure, left_out=len(suspects) - MAX_CLAUSES_EMBEDDED)


def _ask_hosted(case: Case, by_rule: dict[Statement, list[Doubt]]) -> Inquiry:
    wordy = [statement for statement in by_rule if sum(map(str.isalpha, word_keys(statement.text))) >= MIN_WORDS]
    asked = wordy[:MAX_SENTENCES_HOSTED]
    if not asked:
        return Inquiry(lambda _: _outcome(case, by_rule))
    excerpt = excerpt_of(case)
    questions = {
        f"prose.{n}": Choice(_SUPPORT["instructions"].format(path=f"prose_sentences[{n}]"), _SUPPORT["options"])
        for n in range(len(asked))
    }
    state = {
        "prose_question": (case.question or "")[:MAX_QUESTION_CHARACTERS],
        "prose_results": excerpt.results,
        "prose_sentences": [_masked(statement) for statement in asked],
    }
    return Inquiry(partial(_conclude_hosted, case, by_rule, wordy, excerpt), questions, state)


def _conclude_hosted(
    case: Case, by_rule: dict[Statement, list[Doubt]], wordy: list[Statement], excerpt: Excerpt, answers: Answers | None
) -> Outcome:
    if answers is None:
        return _outcome(case, by_rule)
    # What the judge did not see might have held the support, and a chat model's probabilities are only its own word.
    saw_it_all = excerpt.is_whole and not any(result.rerun or result.truncated for result in case.results)
    may_fail = case.fail_unsupported and saw_it_all and case.judge is not None and case.judge.family == "jev"
    doubts, unsure = dict(by_rule), []
    for n, statement in enumerate(wordy[:MAX_SENTENCES_HOSTED]):
        kind, chance = _problem(case, answers, f"prose.{n}")
        if kind == "quote" and _quotes_the_rows(statement):
            continue
        if chance is not None and chance > case.thresholds["prose_review"]:
            fails = may_fail and chance >= case.thresholds["prose_fail"]
            doubts[statement] = [Doubt(*_likeliest_span(statement, kind), kind, fails)]
        elif chance is None or chance > case.thresholds["prose_clear"]:
            unsure.append(statement.text)
        elif len(statement.text) <= MAX_SENTENCE_CHARACTERS:
            # Text can steer a judge, and whether a quotation stands in a cell is no matter of reading.
            doubts[statement] = [doubt for doubt in by_rule[statement] if doubt.kind == "quote"]
    outcome = _outcome(case, doubts, unsure, left_out=len(wordy) - MAX_SENTENCES_HOSTED)
    if not excerpt.is_whole:
        outcome.notes.append(
            f"The judge read the prose against the {excerpt.rows_shown:,} most relevant of "
            f"{excerpt.rows_in_all:,} rows, with any long cells cut short."
        )
    return outcome


def _problem(case: Case, answers: Answers, question_id: str) -> tuple[str, float | None]:
    """The likeliest kind of problem, and the chance that there is one of any kind."""
    answer = answers.choice(question_id)
    if answer is None:
        return "event", None
    probabilities = tempered(answer.probabilities, temperature_for("prose", case.thresholds))
    problems = {kind: probabilities.get(kind, 0.0) for kind in _MESSAGES}
    return max(problems, key=problems.__getitem__), round(sum(problems.values()), 6)


def _masked(statement: Statement) -> str:
    """The judge is never asked whether a figure is right."""
    text = statement.text[:MAX_SENTENCE_CHARACTERS]
    for figure in reversed(find_figures(text, statement.locale)):
        text = f"{text[: figure.start]}[number]{text[figure.end :]}"
    return " ".join(text.split())


def _quotes_the_rows(statement: Statement) -> bool:
    quoted = [match[1] or match[2] for match in statement.quotations]
    return bool(quoted) and all(map(statement.vocabulary.holds, quoted)) and not statement.novel_words


def _likeliest_span(statement: Statement, kind: str) -> tuple[int, int]:
    if kind == "contradicted" or not statement.novel_words:
        return statement.sentence.start, statement.sentence.end
    clause = max(statement.novel_words, key=lambda clause: len(statement.novel_words[clause]))
    return clause.start, clause.end


def _outcome(
    case: Case, doubts: Mapping[Statement, list[Doubt]], unsure: Iterable[str] = (), left_out: int = 0
) -> Outcome:
    findings = [
        Finding(
            kind="unsupported",
            severity="fail" if doubt.fails else "review",
            message=_MESSAGES[doubt.kind],
            start=doubt.start,
            end=doubt.end,
        )
        for found in doubts.values()
        for doubt in _joined(found, case.answer)
    ]
    notes = [f"Unchecked, as the judge was unsure whether the rows support it: {text!r:.200}" for text in unsure]
    skipped = [f"The judge did not read the last {left_out:,} pieces of prose: the answer is too long."] * (
        left_out > 0
    )
    return Outcome(findings=findings, notes=notes, skipped=skipped)


def _joined(doubts: list[Doubt], answer: str) -> list[Doubt]:
    """Neighbouring clauses of one sentence make one finding."""
    joined: list[Doubt] = []
    for doubt in sorted(doubts, key=lambda doubt: doubt.start):
        if joined and not any(map(str.isalnum, answer[joined[-1].end : doubt.start])):
            kind = doubt.kind if joined[-1].kind == "event" else joined[-1].kind
            joined[-1] = replace(joined[-1], end=max(doubt.end, joined[-1].end), kind=kind)
        else:
            joined.append(doubt)
    return joined
