"""The CoreNLP client and the jar lookup, with loopback stubs in place of Java."""

import ast
import os
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit
from zipfile import ZipFile

import pytest

from faithsum import FaithsumError
from faithsum.annotation import corenlp as corenlp_module
from faithsum.annotation.corenlp import CoreNLP
from faithsum.annotation.jars import CASELESS_TAGGER, fetch_corenlp_jars
from faithsum.annotation.settings import ServerSettings

PROPERTIES = {"annotators": "tokenize"}


@contextmanager
def open_stub_server():
    """Yield a loopback server's URL, and a list that records the target and body of each request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.path, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"\x02\x0a\x00")  # A length-delimited protobuf document with an empty text.

        do_CONNECT = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


@pytest.fixture
def proxy_requests(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with open_stub_server() as (url, requests):
        for name in ("http_proxy", "HTTPS_PROXY", "all_proxy"):
            monkeypatch.setenv(name, url)
        yield requests


@pytest.mark.parametrize(("timeout_seconds", "expected"), [(45, "45000"), (2.5004, "2501"), (1e9, "2147483647")])
def test_external_server_gets_the_text_directly_with_the_timeout(proxy_requests, timeout_seconds, expected):
    with open_stub_server() as (url, requests), CoreNLP(ServerSettings(timeout_seconds=timeout_seconds), url) as client:
        client.annotate_texts(["Private text."], PROPERTIES)
    assert proxy_requests == []
    target, body = requests[-1]
    properties = ast.literal_eval(parse_qs(urlsplit(target).query)["properties"][0])
    assert (body, properties["timeout"]) == (b"Private text.", expected)


def test_https_url_does_not_use_the_proxy(proxy_requests):
    # The stub has no TLS, so a direct connection fails.
    with open_stub_server() as (url, _), pytest.raises(FaithsumError, match="cannot annotate"):
        CoreNLP(ServerSettings(), url.replace("http", "https")).annotate_texts(["Private text."], PROPERTIES)
    assert proxy_requests == []


def test_caseless_models_are_loaded_at_the_first_request_that_names_them(monkeypatch):
    events = []

    def start_server(*_, caseless):
        events.append("caseless" if caseless else "cased")
        return SimpleNamespace(url=url, credentials=None, stop_process=lambda: events.append("stop"))

    monkeypatch.setattr(corenlp_module, "CoreNLPServer", start_server)
    with open_stub_server() as (url, _), CoreNLP(ServerSettings()) as client:
        for properties in [PROPERTIES, PROPERTIES | {"pos.model": CASELESS_TAGGER}] * 2:
            client.annotate_texts(["Text."], properties)
    assert events == ["cased", "stop", "caseless", "stop"]


def test_corenlp_home_needs_the_caseless_tagger_only_on_request(tmp_path, monkeypatch):
    monkeypatch.setenv("CORENLP_HOME", str(tmp_path))
    ZipFile(tmp_path / "stanford-corenlp-4.5.7.jar", "w").close()
    assert len(fetch_corenlp_jars(caseless=False)) == 1
    with pytest.raises(FaithsumError, match=r"lack the caseless tagger.*4\.5\.7-models-english\.jar"):
        fetch_corenlp_jars(caseless=True)
    (tmp_path / "renamed.jar").write_text("truncated")
    with pytest.raises(FaithsumError, match=r"renamed\.jar in CORENLP_HOME is not a valid jar"):
        fetch_corenlp_jars(caseless=True)
    with ZipFile(tmp_path / "renamed.jar", "w") as archive:
        archive.writestr(CASELESS_TAGGER, "")
    assert len(fetch_corenlp_jars(caseless=True)) == 2
