"""A failed request as the error that the user is shown."""

import httpx
import msgspec

from chat_app.backends.errors import BackendError, Conflict, NotFound, SignedOut, Unavailable, Unreachable
from chat_app.backends.http.decoding import decode


def from_transport(error: Exception) -> BackendError:
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        if "CERTIFICATE" in str(error):
            return Unreachable(
                "Cannot connect to the backend: its TLS certificate was refused, or its address may be wrong."
            )
        return Unreachable("Cannot connect to the backend: it may be down, or its address may be wrong.")
    if isinstance(error, httpx.TimeoutException):
        return Unavailable("The backend took too long to answer.")
    return Unavailable("The connection to the backend broke.")


def from_response(response: httpx.Response) -> BackendError:
    status, detail = response.status_code, _detail(response)
    if status == 401:
        return SignedOut("The backend did not accept the sign-in or API key.", status)
    if status >= 500:
        if detail:
            return Unavailable(f"The backend failed with HTTP {status}: {detail}", status)
        return Unavailable(f"The backend failed with HTTP {status}.", status)
    if status == 413 and not detail:
        return BackendError("This is larger than the proxy in front of the backend accepts (HTTP 413).", status)
    kind = {404: NotFound, 409: Conflict}.get(status, BackendError)
    if detail:
        return kind(f"The backend refused with HTTP {status}: {detail}", status)
    return kind(f"The backend refused with HTTP {status}.", status)


def unexpected(response: httpx.Response) -> BackendError:
    if "html" in response.headers.get("content-type", ""):
        return Unavailable("The backend answered with a web page instead of data. Check its address.")
    return Unavailable("The backend answered with something unreadable instead of data. Check its address.")


def _detail(response: httpx.Response) -> str:
    try:
        body = decode(response.content)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return ""
    match body:
        case {"detail": str(text) | {"message": str(text)} | [{"msg": str(text)}, *_]} | {"message": str(text)}:
            return text[:300]
    return ""
