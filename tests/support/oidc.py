"""An OpenID Connect provider on loopback. It signs in whoever `claims` describes, without asking."""

import base64
import hashlib
import secrets
import time
from urllib.parse import urlencode

from joserfc import jwt
from joserfc.jwk import RSAKey
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse

from tests.support.gateway import Gateway

CLIENT_ID, CLIENT_SECRET = "threadfold", "the-client-secret"


class Provider(Gateway):
    def __init__(self, port=0):
        super().__init__(port)
        self.key = self.signing_key = RSAKey.generate_key(parameters={"kid": "1"})
        self.claims = {}
        self._codes = {}

    async def __call__(self, scope, receive, send):
        await (await self._answer(Request(scope, receive)))(scope, receive, send)

    async def _answer(self, request):
        match request.url.path:
            case "/.well-known/openid-configuration":
                paths = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/keys"}
                about = {"issuer": self.url, "id_token_signing_alg_values_supported": ["RS256"]}
                return JSONResponse(about | {name: self.url + path for name, path in paths.items()})
            case "/keys":
                return JSONResponse({"keys": [self.key.as_dict(private=False)]})
            case "/authorize":
                code, asked = secrets.token_urlsafe(), request.query_params
                self._codes[code] = asked
                return RedirectResponse(f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}")
            case "/token":
                return self._token(await request.form(), request.headers.get("authorization"))
        return JSONResponse({}, 404)

    def _token(self, form, authorization):
        asked = self._codes.pop(form["code"], None)
        client = base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        given = (authorization == f"Basic {client}" or form.get("client_secret") == CLIENT_SECRET, proof)
        if not asked or given != (True, asked["code_challenge"]) or form["redirect_uri"] != asked["redirect_uri"]:
            return JSONResponse({"error": "invalid_grant"}, 400)
        now = int(time.time())
        claims = {"iss": self.url, "aud": CLIENT_ID, "iat": now, "exp": now + 300, "nonce": asked["nonce"]}
        id_token = jwt.encode({"alg": "RS256", "kid": "1"}, claims | self.claims, self.signing_key)
        return JSONResponse({"access_token": secrets.token_urlsafe(), "token_type": "Bearer", "id_token": id_token})
