"""Telling the two ends of a range, a journey or a conversion apart."""

from groundrule.dispatcher.embedded.scoring import CUES, Evidence
from groundrule.dispatcher.tools import Parameter
from groundrule.text.words import word_keys


def side_evidence(parameter: Parameter, before: list[str]) -> Evidence:
    """`before` holds the words that lead up to a value, nearest first."""
    side, led = side_of(parameter), _side_led(before)
    return {"side_fits": side is not None and side == led, "side_clashes": None not in (side, led) and side != led}


def side_of(parameter: Parameter) -> str | None:
    """Which end of a range or a journey the parameter is: `from_city` and `min_price` are the "first"."""
    keys = word_keys(parameter.words)
    return next((side for key in keys for side in ("first", "last") if key in CUES[f"{side}_parameter"]), None)


def _side_led(before: list[str]) -> str | None:
    """The same, by the words that lead up to a span: "from", "under", "no more than"."""
    for length in (3, 2, 1):
        for skipped in (0, 1) if before[:1] in (["the"], ["than"], ["on"]) else (0,):
            lead = "_".join(reversed(before[skipped : skipped + length]))
            if side := next((side for side in ("first", "last") if lead in CUES[f"leads_{side}"]), None):
                return side
    return None
