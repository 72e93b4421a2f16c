"""Settings that all parts share. Each can be passed by name, or set as `GROUNDRULE_<NAME>`."""

from pathlib import Path
from typing import Any, Literal, get_args
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from groundrule.calendar import Calendar
from groundrule.errors import UsageError, describe_invalid

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
DateOrder = Literal["dmy", "mdy", "ymd"]

_DIALECT_ALIASES = {"postgresql": "postgres", "mssql": "tsql", "sqlserver": "tsql", "t-sql": "tsql", "mariadb": "mysql"}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GROUNDRULE_", env_ignore_empty=True, frozen=True)

    judge: str | None = None
    """The judge to use where a caller names none."""
    judge_api_base: str | None = None
    """The address of a Jev-compatible server."""
    judge_timeout: float = Field(default=10, gt=0)
    """Seconds allowed for one try at a hosted judge."""
    judge_deadline: float = Field(default=30, gt=0)
    """Seconds allowed for one call to a judge, retries included."""
    models_dir: Path | None = None
    """A folder that holds the embedded judge's models, in place of the download."""
    model_threads: int = Field(default=1, ge=1)
    """Threads that the embedded judge uses for one question."""
    locale: str = "en_US"
    """Which marks group digits and start decimals in an answer's figures."""
    date_order: DateOrder | None = None
    """How the sandbox reads a CSV file's dates, such as 2/1/2031, if the file itself does not show it."""
    time_zone: str = "UTC"
    week_start: Weekday = "monday"
    fiscal_year_start: int = Field(default=1, ge=1, le=12)
    dialect: str = "duckdb"
    """Of the queries: any that sqlglot has."""

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise UsageError(f"Bad setting: {describe_invalid(error)}") from None

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, OSError):
            raise ValueError(f"{name!r} is not a time zone; use a name such as 'Europe/Paris'") from None
        return name

    @field_validator("dialect")
    @classmethod
    def _known_dialect(cls, given: str) -> str:
        name = _DIALECT_ALIASES.get(given.lower(), given.lower())
        if name != "duckdb":  # The default need not wait for sqlglot to load.
            from sqlglot.dialects import DIALECT_MODULE_NAMES

            if name not in DIALECT_MODULE_NAMES:
                raise ValueError(f"{given!r} is not a dialect; use one of {', '.join(sorted(DIALECT_MODULE_NAMES))}")
        return name

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.time_zone, get_args(Weekday).index(self.week_start), self.fiscal_year_start)
