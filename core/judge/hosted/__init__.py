"""Judges that answer over the network."""

from groundrule.judge.hosted.chat import ChatJudge
from groundrule.judge.hosted.client import ClientJudge, SystemOneClient
from groundrule.judge.hosted.jev import DEFAULT_JEV, JevJudge

__all__ = ["DEFAULT_JEV", "ChatJudge", "ClientJudge", "JevJudge", "SystemOneClient"]
