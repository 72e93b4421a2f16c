"""Thresholds: the shipped ones, and those that `groundrule calibrate` fitted to a user's own cases."""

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


def thresholds_for(wording: Wording, judge: Judge, source: CalibrationLike = None) -> dict[str, float]:
    """The shipped thresholds for this judge, overlaid with a calibration's. "temperature" is always among them."""
    shipped = {"temperature": 1.0, **wording.thresholds[judge.family]}
    calibration = load_calibration(source)
    if calibration is None:
        return shipped
    fitted_on = (calibration.part, calibration.judge, calibration.question_version)
    if fitted_on != (wording.part, judge.name, wording.version):
        raise UsageError(
            "This calibration is for the {} with judge `{}` and questions version {}, ".format(*fitted_on)
            + f"not the {wording.part} with `{judge.name}` and version {wording.version}. "
            "Run `groundrule calibrate` again."
        )
    if unknown := calibration.thresholds.keys() - shipped.keys():
        raise UsageError(f"The {wording.part} has no threshold named {', '.join(sorted(unknown))}.")
    return shipped | calibration.thresholds | {"temperature": calibration.temperature}


def tempered(probabilities: Mapping[str, float], temperature: float) -> Mapping[str, float]:
    """Flatter for a temperature above 1, and sharper below it."""
    if temperature == 1:
        return probabilities
    top = max(probabilities.values()) or 1.0
    weights = {option: (p / top) ** (1 / temperature) for option, p in probabilities.items()}
    total = sum(weights.values()) or 1.0
    return {option: weight / total for option, weight in weights.items()}
