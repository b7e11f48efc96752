import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest
import requests

from faithsum import FaithsumError
from faithsum.annotation import corenlp as corenlp_module
from faithsum.annotation.corenlp import AnnotationFailure, CoreNLP
from faithsum.annotation.server import NO_PROXY
from faithsum.annotation.settings import ServerSettings

TOKENIZE_PROPERTIES = {"annotators": "tokenize"}


def test_server_rejects_request_without_credentials(corenlp):
    corenlp.annotate_texts(["Hello."], TOKENIZE_PROPERTIES)
    server = corenlp.server
    assert requests.post(server.url, data="Hello.", timeout=30, proxies=NO_PROXY).status_code == 401
    assert server.credentials[1] not in " ".join(psutil.Process(server.process.pid).cmdline())


def test_java_uses_only_the_reserved_cores(monkeypatch):
    monkeypatch.setattr(corenlp_module, "get_worker_core_count", lambda: 1)
    with CoreNLP(ServerSettings()) as client:
        client.annotate_texts(["Hello."], TOKENIZE_PROPERTIES)
        arguments = Path(psutil.Process(client.server.process.pid).cmdline()[1].removeprefix("@")).read_text()
    assert '"-XX:ActiveProcessorCount=1"' in arguments
    assert '"-threads"\n"1"' in arguments


def test_server_exits_when_parent_is_killed():
    script = (
        "from faithsum.annotation.server import CoreNLPServer, ServerSettings\n"
        "server = CoreNLPServer(ServerSettings(), 1, caseless=False)\n"
        "print(server.process.pid, flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        java = psutil.Process(int(parent.stdout.readline()))
        assert java.name() == "java"
        parent.kill()
    psutil.wait_procs([java], timeout=5)
    assert not java.is_running() or java.status() == psutil.STATUS_ZOMBIE


def test_client_retries_all_texts_after_server_crash():
    with CoreNLP(ServerSettings()) as client:
        client.annotate_texts(["Hello."], TOKENIZE_PROPERTIES)
        killed_process = client.server.process
        threading.Timer(0.05, killed_process.kill).start()
        results = client.annotate_texts([f"Text {index} is here. " * 200 for index in range(60)], TOKENIZE_PROPERTIES)
        assert client.server.process is not killed_process
    assert [result.sentence[0].token[1].word for result in results] == [str(index) for index in range(60)]


def test_timeout_does_not_fail_other_texts():
    with CoreNLP(ServerSettings(timeout_seconds=2)) as client:
        slow_result, fast_result = client.annotate_texts(
            ["The dog saw a cat and " * 100, "Hello."], {"annotators": "tokenize,pos,parse"}
        )
    assert isinstance(slow_result, AnnotationFailure) and slow_result.reason == "timeout"
    assert fast_result.sentence[0].token[0].word == "Hello"


def test_client_uses_external_server_without_stopping_it(corenlp):
    corenlp.annotate_texts(["Hello."], TOKENIZE_PROPERTIES)
    url = corenlp.server.url.replace("//", "//{}:{}@".format(*corenlp.server.credentials))
    with CoreNLP(ServerSettings(), url) as client:
        assert len(client.annotate_texts(["One two"], TOKENIZE_PROPERTIES)[0].sentence[0].token) == 2
        assert client.server is None
    assert corenlp.server.process.poll() is None


def test_missing_java_error_names_required_version(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with pytest.raises(FaithsumError, match="needs Java 11 or later"):
        CoreNLP(ServerSettings()).annotate_texts(["Hello."], TOKENIZE_PROPERTIES)
