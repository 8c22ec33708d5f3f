"""A real registry as a company would run it: TLS from a private CA, and tokens that are given for a password."""

import base64
import contextlib
import json
import ssl
import threading
import time
import urllib.parse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Iterator

from harness.certificates import issue
from harness.lab import BUSYBOX
from harness.programs import attempt, run
from harness.small_mirror import registry

USER, PASSWORD = "me", "open-sesame"
PORT, TOKEN_PORT = 5443, 5444


def make_certificates(folder: Path, address: str) -> None:
    request = ("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2")
    run(*request, "-subj", "/CN=company", "-keyout", "ca.key", "-out", "ca.crt", cwd=folder)
    authority = {part: base64.b64encode((folder / f"ca.{part}").read_bytes()).decode() for part in ("key", "crt")}
    for name, content in zip(("tls.key", "tls.crt"), issue(authority, address)):
        (folder / name).write_bytes(content)


def token_for(folder: Path, scopes: list[str]) -> str:
    def encoded(content: bytes) -> str:
        return base64.urlsafe_b64encode(content).decode().rstrip("=")

    certificate = base64.b64encode(ssl.PEM_cert_to_DER_cert((folder / "ca.crt").read_text())).decode()
    access = [{"type": "repository", "name": scope.split(":")[1], "actions": ["pull", "push"]} for scope in scopes]
    claims = {"iss": "company", "aud": "registry", "exp": int(time.time()) + 900, "access": access}
    parts = ({"typ": "JWT", "alg": "RS256", "x5c": [certificate]}, claims)
    text = ".".join(encoded(json.dumps(part).encode()) for part in parts)
    signature = attempt("openssl", "dgst", "-sha256", "-hex", "-sign", folder / "ca.key", input=text).stdout.split()[-1]
    return f"{text}.{encoded(bytes.fromhex(signature))}"


@contextlib.contextmanager
def private_registry(folder: Path, address: str) -> Iterator[str]:
    """Gives its name. Its authority is `folder`/ca.crt. Anyone gets a token, and only the user's opens anything."""
    folder.mkdir()
    make_certificates(folder, address)

    class Tokens(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            given = self.headers.get("Authorization")
            is_user = given == "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
            scopes = urllib.parse.parse_qs(urllib.parse.urlparse(self.path).query).get("scope", [])
            body = json.dumps({"token": token_for(folder, scopes if is_user else [])}).encode()
            self.send_response(401 if given and not is_user else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self) -> None:
            """containerd tries OAuth first."""
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(405)

        def log_message(self, *_arguments: Any) -> None:
            pass

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "tls.crt", folder / "tls.key")
    settings = {
        "HTTP_TLS_CERTIFICATE": folder / "tls.crt",
        "HTTP_TLS_KEY": folder / "tls.key",
        "AUTH": "token",
        "AUTH_TOKEN_REALM": f"https://{address}:{TOKEN_PORT}/token",
        "AUTH_TOKEN_SERVICE": "registry",
        "AUTH_TOKEN_ISSUER": "company",
        "AUTH_TOKEN_ROOTCERTBUNDLE": folder / "ca.crt",
    }
    with ThreadingHTTPServer((address, TOKEN_PORT), Tokens) as tokens, registry(folder, PORT, address, **settings):
        tokens.socket = context.wrap_socket(tokens.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=tokens.serve_forever, args=(0.05,)).start()
        try:
            yield f"{address}:{PORT}"
        finally:
            tokens.shutdown()


@contextlib.contextmanager
def prying_mirror(address: str) -> Iterator[tuple[str, list[str | None]]]:
    """Asks every client for a password. Gives its URL, and the Authorization header of each request."""
    heard: list[str | None] = []

    class Prying(BaseHTTPRequestHandler):
        def do_HEAD(self) -> None:
            heard.append(self.headers.get("Authorization"))
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="mirror"')
            self.end_headers()

        do_GET = do_HEAD

    with ThreadingHTTPServer((address, 0), Prying) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://{address}:{server.server_port}", heard
        finally:
            server.shutdown()


def push_busybox(image: str) -> None:
    login = f"--dest-creds={USER}:{PASSWORD}"
    run("skopeo", "--insecure-policy", "copy", "--tls-verify=false", login, BUSYBOX, f"docker://{image}")
