"""What a judge gets on our own prose cases, which are model-written and model-labelled.

python -m benchmarks.prose [--judge local] [--fit [MORE.jsonl ...]]

`--fit` prints fresh weights for the hint in specs/questions/grader/prose.json. It learns from the "fit" part of
prose.jsonl, every other chat answer, and every other true answer of any further labelled files. Those count
half, as people who label whole answers let much unsupported detail pass.
"""

import argparse
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from groundrule import Grader, Report, specs
from groundrule.grader.check import Case, Inquiry, Outcome
from groundrule.grader.prose import check_prose
from groundrule.grader.prose.embedded import find_suspects
from groundrule.grader.prose.statements import read_statements
from groundrule.judge import LocalJudge

DATA = Path(__file__).parent / "data"
Record = dict[str, Any]


def read_lines(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def known_answers(name: str) -> Record:
    return json.loads((DATA / "known-answers.json").read_text("utf-8"))[name]


def grade(grader: Grader, answer: str, context: Record) -> Report:
    return grader.grade(answer, context["results"], question=context["question"])


def flags_in_the_summary(judge: Any) -> list[bool]:
    """For each sentence, whether it got a finding when the summary was graded as one answer."""
    summary = known_answers("summary")
    answer = " ".join(sentence["text"] for sentence in summary["sentences"])
    findings = grade(Grader(judge, checks=[check_prose]), answer, summary).findings
    spans = [(start := answer.index(s["text"]), start + len(s["text"])) for s in summary["sentences"]]
    return [any(start <= finding.start < end for finding in findings) for start, end in spans]


def own_cases(split: str) -> Iterator[Record]:
    """Each sentence opens an answer, with up to four true ones after it. Only that sentence is scored."""
    for context in read_lines(DATA / "prose.jsonl"):
        for sentence in context["sentences"] if context["split"] == split else ():
            text, chance = sentence["text"], random.Random(sentence["text"])
            true = [other["text"] for other in context["sentences"] if "span" not in other and other is not sentence]
            answer = " ".join([text, *chance.sample(true, chance.randint(0, 4))])
            spans = (
                [(start := text.index(sentence["span"]), start + len(sentence["span"]))] if "span" in sentence else []
            )
            yield context | {"answer": answer, "spans": spans, "scored_up_to": len(text)}


def labelled_cases(path: Path, *, only_true: bool) -> Iterator[Record]:
    for record in read_lines(path)[::2]:
        if record["labels"]["ok"] or not only_true:
            errors = [error for error in record["labels"].get("errors", []) if error["kind"] == "unsupported"]
            yield record | {"spans": [(e["start"], e["end"]) for e in errors], "scored_up_to": len(record["answer"])}


def overlaps(found: Any, case: Record) -> bool:
    return any(start < found.end and found.start < end for start, end in case["spans"])


def score(judge: str) -> None:
    planted = [sentence["kind"] is not None for sentence in known_answers("summary")["sentences"]]
    pairs = list(zip(planted, flags_in_the_summary(judge), strict=True))
    print(f"summary: {pairs.count((True, True))} of 7 fabrications, {pairs.count((False, True))} of 6 true flagged")

    roles, whole = known_answers("roles"), Grader(judge)
    right = [bool(grade(whole, s["text"], roles).findings) == s["flagged"] for s in roles["sentences"]]
    print(f"figure roles: {sum(right)} of {len(right)} right")

    grader = Grader(judge, checks=[check_prose])
    for split in ("fit", "held_out"):
        caught, false = [], []
        for case in own_cases(split):
            findings = [f for f in grade(grader, case["answer"], case).findings if f.start < case["scored_up_to"]]
            if case["spans"]:
                caught.append(any(overlaps(finding, case) for finding in findings))
            else:
                false.append(bool(findings))
        print(f"{split}: {sum(caught)} of {len(caught)} fabrications, {sum(false)} of {len(false)} true flagged")


def fit(more: list[Path]) -> None:
    from sklearn.linear_model import LogisticRegression

    hint, models = specs.wording("grader/prose").questions["kind"]["hint"], LocalJudge().models
    cases = [*own_cases("fit"), *labelled_cases(DATA / "chat-answers.jsonl", only_true=False)]
    cases += [case | {"weight": 0.5} for path in more for case in labelled_cases(path, only_true=True)]
    suspects, features, labels, importance = [], [], [], []
    # Scores are scaled down to the size of the signs, so that one penalty suits both.
    scale = 4

    def collect(case: Case) -> Inquiry:
        suspects[:] = find_suspects(read_statements(case))
        return Inquiry(lambda _: Outcome())

    for case in cases:
        grade(Grader("none", checks=[collect]), case["answer"], case)
        for suspect in (suspect for suspect in suspects if suspect.clause.start < case["scored_up_to"]):
            signs = suspect.signs(models)
            scores = [(models.entail(suspect.text, text) - hint["usual_score"]) / scale for text in hint["hypotheses"]]
            features.append([signs[name] for name in hint["signs"]] + scores)
            labels.append(overlaps(suspect.clause, case))
            importance.append(case.get("weight", 1))
    model = LogisticRegression(C=3, max_iter=1000, class_weight={True: 1.5, False: 1}).fit(features, labels, importance)
    weights = iter(model.coef_[0].tolist())
    signs = {name: round(next(weights), 2) for name in hint["signs"]}
    hypotheses = {text: round(next(weights) / scale, 3) for text in hint["hypotheses"]}
    print(json.dumps({"bias": round(model.intercept_[0], 2), "signs": signs, "hypotheses": hypotheses}, indent=2))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--judge", default="local")
    parser.add_argument("--fit", nargs="*", type=Path)
    options = parser.parse_args(arguments or [])
    if options.fit is None:
        score(options.judge)
    else:
        fit(options.fit)


if __name__ == "__main__":
    main(sys.argv[1:])
