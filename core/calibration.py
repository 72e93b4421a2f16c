"""Thresholds: the shipped ones, and those that `groundrule calibrate` fitted to a user's own cases."""

import re
import warnings
from collections.abc import Mapping
from os import PathLike
from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError

from groundrule.errors import UsageError, describe_invalid
from groundrule.files import read_document
from groundrule.judge import Judge
from groundrule.specs import Wording


class Calibration(BaseModel):
    """Thresholds fitted for one part. They hold only for the judge and the questions they were fitted on."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[1] = 1
    part: str
    judge: str
    question_version: str
    thresholds: dict[str, Annotated[float, Field(ge=0, le=1)]]
    temperature: FiniteFloat = Field(default=1.0, gt=0)
    note: str = ""
    made_from: dict[str, str] = {}
    """The exact model, and hashes of the inputs and labels. For people: nothing is checked against it."""


CalibrationLike: TypeAlias = Calibration | str | PathLike[str] | None


def load_calibration(source: CalibrationLike) -> Calibration | None:
    if source is None or isinstance(source, Calibration):
        return source
    try:
        return Calibration.model_validate(read_document(source))
    except ValidationError as error:
        raise UsageError(f"{source}: {describe_invalid(error)}") from None


def thresholds_for(wording: Wording, judge: Judge | None, source: CalibrationLike = None) -> dict[str, float]:
    """The shipped thresholds for this judge, overlaid with a calibration's. "temperature" is always among them."""
    name, family = (judge.name, judge.family) if judge else ("none", "none")
    shipped = {"temperature": 1.0, **wording.thresholds.get(family, {})}
    calibration = load_calibration(source)
    if calibration is None:
        return shipped
    if judge is None and calibration.judge != name:
        return shipped  # Switching the judge off must not need the calibration taken away too.
    if (calibration.part, calibration.judge) != (wording.part, name):
        raise UsageError(
            f"This calibration is for the {calibration.part} with judge `{calibration.judge}`, "
            f"not the {wording.part} with `{name}`. Run `groundrule calibrate` again."
        )
    if calibration.question_version != wording.version:
        return shipped | _still_applying(calibration, wording, family)
    if unknown := calibration.thresholds.keys() - shipped.keys():
        raise UsageError(f"The {wording.part} has no threshold named {', '.join(sorted(unknown))}.")
    return shipped | calibration.thresholds | {"temperature": calibration.temperature}


def _still_applying(calibration: Calibration, wording: Wording, family: str) -> dict[str, float]:
    """What was fitted for the checks whose questions are the same. The rest is named in a warning."""
    fitted_on = _versions_by_check(calibration.question_version)
    same = [check for check in wording.checks if fitted_on.get(check.name) == check.version]
    theirs = {name for check in same for name in check.thresholds.get(family, {})}
    kept = {name: value for name, value in calibration.thresholds.items() if name in theirs}
    dropped = sorted(calibration.thresholds.keys() - kept.keys())
    changed = [check.name for check in wording.checks if check not in same and check.thresholds.get(family, {})]
    if calibration.temperature != 1 and (changed or not same):
        dropped.append(f"the temperature (for {' and '.join(changed)})" if same else "the temperature")
    if dropped or changed:
        faults = [f"These no longer apply, and the shipped values are used: {', '.join(dropped)}."] * bool(dropped)
        faults += [f"It was not fitted on today's questions for {' and '.join(changed)}."] * bool(changed)
        faults += [f"These still apply: {', '.join(sorted(kept))}."] * bool(kept)
        warnings.warn(
            f"This calibration is for version {calibration.question_version} of the {wording.part}'s questions, "
            f"which are now {wording.version}. {' '.join(faults)} Run `groundrule calibrate` again.",
            stacklevel=4,
        )
    # A threshold holds only at the temperature that it was fitted with.
    return kept | {f"{check.name}_temperature": calibration.temperature for check in same}


def _versions_by_check(version: str) -> dict[str, str]:
    if re.fullmatch(r"\d+\.\d+\.\d+", version):  # As groundrule 0.1.0 wrote the grader's.
        return dict(zip(("figures", "prose", "query"), version.split("."), strict=True))
    return dict(each.partition(".")[::2] for each in version.split("+"))


def temperature_for(check: str, thresholds: Mapping[str, float]) -> float:
    """A check has its own where a calibration still holds for it, and not for the whole grader."""
    return thresholds.get(f"{check}_temperature", thresholds.get("temperature", 1.0))


def tempered(probabilities: Mapping[str, float], temperature: float) -> Mapping[str, float]:
    """Flatter for a temperature above 1, and sharper below it."""
    if temperature == 1:
        return probabilities
    top = max(probabilities.values()) or 1.0
    weights = {option: (p / top) ** (1 / temperature) for option, p in probabilities.items()}
    total = sum(weights.values()) or 1.0
    return {option: weight / total for option, weight in weights.items()}
