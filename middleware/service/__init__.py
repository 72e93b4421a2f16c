"""The HTTP service behind `groundrule serve`."""

from groundrule.middleware.service.app import create_app
from groundrule.middleware.service.settings import ServiceSettings
from groundrule.middleware.service.upstream_judge import UpstreamJudge

__all__ = ["ServiceSettings", "UpstreamJudge", "create_app"]
