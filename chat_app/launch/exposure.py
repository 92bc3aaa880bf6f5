"""Refuses to listen beyond loopback when nobody would have to sign in."""

import asyncio

from chat_app.settings import ENV_PREFIX, NEEDS_SIGN_IN, Settings, SettingsError, is_loopback


def check_exposure(settings: Settings) -> None:
    if settings.replay_file and not is_loopback(settings.host):
        raise SettingsError(f"{ENV_PREFIX}HOST: a replay has no sign-in, so it is served only on loopback.")
    if is_loopback(settings.host) or settings.oidc_issuer or settings.user_header:
        return
    if settings.backend is None or asyncio.run(_lacks_accounts(settings)):
        raise SettingsError(f"{ENV_PREFIX}HOST: {NEEDS_SIGN_IN}.")


async def _lacks_accounts(settings: Settings) -> bool:
    # Slow to import, and the built-in backend should be started before that.
    from chat_app.backends.errors import BackendError
    from chat_app.services import connect

    connection = connect(settings)
    async with connection.client:
        try:
            return not await connection.accounts.exist()
        except BackendError:
            return False  # it may start later than we do, and nobody is let in until it has answered
