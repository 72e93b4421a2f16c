"""The HTTP service behind `groundrule serve`."""

from groundrule.middleware.service.app import create_app
from groundrule.middleware.service.settings import ServiceSettings

__all__ = ["ServiceSettings", "create_app"]
