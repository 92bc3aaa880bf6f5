"""Sign-in through an OpenID Connect provider, for a backend that has no accounts."""

import logging
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth

from chat_app.backends.accounts import Refused
from chat_app.settings import Settings

logger = logging.getLogger(__name__)


class Oidc:
    def __init__(self, settings: Settings) -> None:
        self._allowed = settings.oidc_allowed
        self._client: Any = OAuth().register(
            "provider",
            client_id=settings.oidc_client_id,
            client_secret=settings.oidc_client_secret and settings.oidc_client_secret.get_secret_value(),
            server_metadata_url=f"{settings.oidc_issuer}/.well-known/openid-configuration",
            client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256", "timeout": 10},
        )

    async def begin(self, callback: str) -> tuple[str, dict[str, str]]:
        """Where to send the browser, and what it must bring back to `finish`."""
        with _refusing():
            flow = await self._client.create_authorization_url(callback)
        return flow.pop("url"), flow

    async def finish(self, callback: str, query: Mapping[str, str], flow: Mapping[str, str]) -> tuple[str, str]:
        """The user's id and name."""
        with _refusing():
            if not secrets.compare_digest(query["state"].encode(), flow["state"].encode()):
                raise Refused("sso_failed")
            client = self._client
            token = await client.fetch_access_token(callback, code=query["code"], code_verifier=flow["code_verifier"])
            claims = await client.parse_id_token(token, nonce=flow["nonce"])
            if claims is None:
                raise Refused("sso_failed")
            if "email" not in claims and "userinfo_endpoint" in client.server_metadata:
                claims = {**await client.userinfo(token={**token, "userinfo": claims}), **claims}
        email = str(claims.get("email") or "")
        verified = claims.get("email_verified") in (True, "true")
        if self._allowed and not (verified and self._is_listed(email.lower())):
            raise Refused("sso_not_allowed")
        return f"oidc:{claims['iss']}#{claims['sub']}", email or str(claims.get("name") or claims["sub"])

    def _is_listed(self, email: str) -> bool:
        return email in self._allowed or f"@{email.rpartition('@')[2]}" in self._allowed


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, httpx2.HTTPError, KeyError, ValueError) as error:
        logger.warning("OIDC sign-in failed: %s %s", type(error).__name__, getattr(error, "error", ""))
        raise Refused("sso_failed") from error
