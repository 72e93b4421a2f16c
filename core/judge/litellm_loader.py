"""litellm, imported only when a hosted model is first needed: the import takes seconds."""

import os
from functools import cache
from importlib import import_module
from typing import Any

# Left alone, litellm downloads price tables and tokenizers, and reads a .env file into the environment.
_QUIET_IMPORT = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_OFFLINE_MODE": "true", "LITELLM_MODE": "PRODUCTION"}


@cache
def load_litellm() -> Any:
    """The litellm module. Async code calls this in a thread the first time."""
    for name, value in _QUIET_IMPORT.items():
        os.environ.setdefault(name, value)
    litellm: Any = import_module("litellm")
    litellm.suppress_debug_info = True  # Errors would print a banner to stdout, in the middle of our JSON.
    return litellm
