"""From typed functions to a routed call: the judge picks among options that code built from the signatures."""

from groundrule.dispatcher.call import Argument, Call, Candidate
from groundrule.dispatcher.dispatcher import Dispatcher
from groundrule.dispatcher.parameters import RequestText

__all__ = ["Argument", "Call", "Candidate", "Dispatcher", "RequestText"]
