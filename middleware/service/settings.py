"""What the operator sets. Each can be passed by name, or set as `GROUNDRULE_<NAME>`."""

import re
from ipaddress import ip_address

from pydantic import Field, SecretStr

from groundrule.errors import UsageError
from groundrule.middleware.upstream import ModelSettings


class ServiceSettings(ModelSettings):
    api_key: SecretStr | None = None
    """The operator's key, which may name any scope."""
    api_keys: SecretStr | None = None
    """Keys that each own a scope, as "acme=key1,globex=key2"."""
    scope: str | None = None
    """The scope of chat and ask requests whose key owns none. Left out, they are not cached."""
    answer_tools: str = ""
    """More tools whose arguments are the answer, with commas between. `*` stands for anything."""
    max_body_bytes: int = Field(default=16 * 2**20, ge=1)
    body_timeout: float = Field(default=30, gt=0)
    """Seconds that a client has to send its body."""
    max_concurrent: int = Field(default=64, ge=1)

    def keys(self) -> dict[bytes, str | None]:
        """Each key, with the scope that it owns."""
        owners: list[tuple[str | None, str]] = [(None, self.api_key.get_secret_value().strip())] if self.api_key else []
        listed = self.api_keys.get_secret_value().strip() if self.api_keys else ""
        for number, pair in enumerate(filter(str.strip, re.split(r"[,\n]", listed)), 1):
            scope, _, key = (part.strip() for part in pair.partition("="))
            if not scope or not key.strip("="):
                raise UsageError(
                    f"GROUNDRULE_API_KEYS lists `scope=key` pairs with commas between; item {number} is not one."
                )
            owners.append((scope, key))
        if not all(key.isascii() and key.isprintable() and key for _, key in owners):
            raise UsageError("A key must be printable ASCII, and not blank.")
        keys = {key.encode(): scope for scope, key in owners}
        if len(keys) < len(owners):
            raise UsageError("One key is listed twice, so its scope is unclear. Give each scope a key of its own.")
        return keys

    def require_key_for(self, host: str) -> None:
        if not is_loopback(host) and not self.keys():
            raise UsageError(
                f"Other machines could reach {host or 'that address'}. Set GROUNDRULE_API_KEY to serve there."
            )


def is_loopback(host: str | None) -> bool:
    try:
        address = ip_address(host or "")
    except ValueError:
        return host == "localhost"
    return bool((getattr(address, "ipv4_mapped", None) or address).is_loopback)
