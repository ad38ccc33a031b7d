"""A model behind a URL: where it is, what may be sent to it, and how its failures are put to the user."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from experience_engine.core.redact import redact
from experience_engine.core.secret_rules import REDACTED
from experience_engine.core.words import shorten
from experience_engine.environment.extras import explain_missing
from experience_engine.providers.base import ProviderError
from experience_engine.providers.endpoints import Endpoint, read_endpoint
from experience_engine.providers.presets import Preset

if TYPE_CHECKING:
    from experience_engine.settings import Settings

Role = Literal["embed", "brain"]

EMBED_TIMEOUT = 60.0
_HEADERS = {
    "accept",
    "accept-encoding",
    "anthropic-version",
    "content-length",
    "content-type",
    "host",
    "user-agent",
}


@dataclass(frozen=True)
class Service:
    role: Role
    """Also how the names of its settings begin."""
    provider: str
    preset: Preset
    model: str
    url: str = field(repr=False)
    url_setting: str
    key: str = field(default="", repr=False)
    timeout: float = EMBED_TIMEOUT
    """Seconds of silence."""

    @classmethod
    def chosen(cls, role: Role, presets: Mapping[str, Preset], settings: Settings) -> Service:
        provider, model, url, key = (
            getattr(settings, f"{role}_{name}").strip() for name in ("provider", "model", "endpoint", "key")
        )
        preset, url_setting = presets[provider], f"{role}_endpoint"
        if provider == "ollama" and not url:
            url, url_setting = settings.ollama_url, "ollama_url"
        return cls(
            role=role,
            provider=provider,
            preset=preset,
            model=model or preset.model,
            url=url or preset.url,
            url_setting=url_setting,
            key=key,
            timeout=settings.brain_timeout if role == "brain" else EMBED_TIMEOUT,
        )

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model}"

    @property
    def endpoint(self) -> Endpoint:
        try:
            return read_endpoint(self.url, self.preset.api)
        except ValueError:
            raise ProviderError(
                f"{self.preset.title} has no usable address. "
                f"Set {self.url_setting} to a URL that starts with http:// or https://."
            ) from None

    def http_options(self) -> dict[str, Any]:
        """For the HTTP client inside a maker's client. Text goes to the chosen server and no other."""
        return {
            "event_hooks": {"request": [self._own_headers_only]},
            "follow_redirects": False,
            "trust_env": not self.endpoint.local,  # a proxy is for other machines
        }

    def _own_headers_only(self, request: Any) -> None:
        """The makers' clients add keys, accounts and headers that they find in the environment."""
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self.key:
            request.headers["authorization"] = f"Bearer {self.key}"

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Checks the settings, and turns whatever goes wrong inside into a `ProviderError`."""
        self._check()
        try:
            yield
        except ProviderError:
            raise
        except Exception as error:  # the clients trust a reply's shape, so a bad one can raise anything
            # The cause is left out of tracebacks: it may quote the key.
            raise self._explain(error) from None

    def failure(self, what: str) -> ProviderError:
        return ProviderError(f"{self.preset.title} at {self.endpoint.host} {what}")

    def _check(self) -> None:
        title, role = self.preset.title, self.role
        if not self.model:
            raise ProviderError(f"{title} has no default model. Set {role}_model.")
        if self.preset.needs_key and not self.key:
            raise ProviderError(f"{title} needs a key. Set {role}_key or EXPERIENCE_{role.upper()}_KEY.")
        if not re.fullmatch(r"[!-~]*", self.key):
            raise ProviderError(f"{role}_key holds a space or a character that no key has. Copy it again.")

    def _explain(self, error: Exception) -> ProviderError:
        if isinstance(error, ImportError) and (extra := self.preset.extra):
            return ProviderError(explain_missing(self.preset.title, extra))
        if status := getattr(error, "status_code", None):
            return self.failure(self._refusal(status, str(getattr(error, "body", None) or error)))
        # Three clients on two HTTP libraries have no classes in common, but they name them alike.
        kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
        if "Timeout" in kinds:
            return self.failure(
                f"did not answer within {self.timeout:g} seconds. "
                f"Try again later, or choose a faster {self.role}_model."
            )
        if "Connect" in kinds or "Transport" in kinds:
            return self.failure(f"cannot be reached. Check that it is running, and {self.url_setting}.")
        return self.failure(f"sent a malformed reply. Check {self.url_setting} and {self.role}_model.")

    def _refusal(self, status: int, said: str) -> str:
        if status in (401, 403):  # these replies often quote part of the key
            return f"refused the key (HTTP {status}). Check {self.role}_key."
        if status == 429:
            return "is at its rate limit or quota (HTTP 429). Try again later, or check the account's plan."
        for secret in filter(None, (self.key, *self.endpoint.query.values())):
            said = said.replace(secret, REDACTED)
        if status == 404 and self.provider == "ollama":
            remedy = f"Run `ollama pull {self.model}`, and check {self.url_setting}."
        elif status >= 500:
            remedy = "Try again later."
        else:
            remedy = f"Check {self.role}_model and {self.url_setting}."
        return f'answered HTTP {status}: "{shorten(redact(said), 200)}". {remedy}'
