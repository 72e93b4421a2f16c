"""The embedded judge: two small models that run on the CPU, with no key and no network once fetched."""

from groundrule.judge.embedded.judge import LocalJudge, local_models

__all__ = ["LocalJudge", "local_models"]
