"""A multithreaded CoreNLP client, based on stanza's, that isolates each failure to its text."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

import requests

from faithsum.annotation.jars import CASELESS_TAGGER
from faithsum.annotation.server import NO_PROXY, CoreNLPServer
from faithsum.annotation.settings import ServerSettings
from faithsum.errors import FaithsumError
from faithsum.runtime.cluster import get_worker_core_count

_MODEL_LOAD_TIMEOUT_SECONDS = 600
# The server parses a timeout as a Java int.
_MAX_TIMEOUT_MILLISECONDS = 2**31 - 1
Properties = Mapping[str, str]


@dataclass(frozen=True, slots=True)
class AnnotationFailure:
    """The result for a text that CoreNLP did not annotate.

    Attributes:
        reason: "timeout", "crash", "error", or "long_sentence" for a text that was not sent.
        detail: The error message.
    """

    reason: str
    detail: str


class CoreNLP:
    """A CoreNLP client. As a context manager, it stops on exit the server that it started.

    Args:
        settings: The server's limits.
        url: A server that the user runs, or None to start one at the first request.
        caseless: Whether a started server has the caseless models before a request names them.

    Attributes:
        server: The server that this client started, or None.
    """

    def __init__(self, settings: ServerSettings, url: str | None = None, *, caseless: bool = False) -> None:
        self._settings, self._url, self._caseless = settings, url, caseless
        self._thread_count = get_worker_core_count()
        self._loaded_properties: Properties | None = None
        self.server: CoreNLPServer | None = None
        self._client: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_server()

    def annotate_texts(self, texts: Sequence[str], properties: Properties, *, retry: bool = True) -> list[Any]:
        """Annotate texts concurrently, with one thread per core.

        Args:
            texts: The texts, each sent as one request.
            properties: CoreNLP's pipeline properties.
            retry: Whether to retry a text once after a timeout or a server crash.

        Returns:
            A protobuf document or an `AnnotationFailure` for each text.

        Raises:
            FaithsumError: If the server cannot start or cannot load its models.
        """
        if not texts:
            return []
        self._load_models(properties)
        timeout_seconds = self._settings.timeout_seconds
        # The longest texts start first, so that no core is idle at the end.
        order = sorted(range(len(texts)), key=lambda index: -len(texts[index]))
        with ThreadPoolExecutor(self._thread_count) as pool:
            responses = pool.map(lambda index: self._send_request(texts[index], properties, timeout_seconds), order)
            results_by_index = dict(zip(order, responses, strict=True))
        results = [results_by_index[index] for index in range(len(texts))]
        # A crash fails all concurrent requests, and a timed-out request still occupies a server thread.
        # Both therefore need a server restart, after which each affected text is retried alone.
        retry_indices = [
            index
            for index, result in enumerate(results)
            if isinstance(result, AnnotationFailure) and result.reason != "error"
        ]
        if retry_indices:
            self._stop_server()
        for index in retry_indices if retry else []:
            (results[index],) = self.annotate_texts([texts[index]], properties, retry=False)
        return results

    def _load_models(self, properties: Properties) -> None:
        """Send a warm-up request, so that model loading does not count against a document's timeout."""
        if self._loaded_properties == properties:
            return
        if properties.get("pos.model") == CASELESS_TAGGER and not self._caseless:
            # The class path is fixed at startup. The jar is a 470 MB download, so it is added only on demand.
            self._stop_server()
            self._caseless = True
        if self._url is None and self.server is None:
            self.server = CoreNLPServer(self._settings, self._thread_count, caseless=self._caseless)
        result = self._send_request("It works .", properties, _MODEL_LOAD_TIMEOUT_SECONDS)
        if isinstance(result, AnnotationFailure):
            server_description = f"at {self._url} (cluster.corenlp_url)" if self._url else "that faithsum started"
            raise FaithsumError(
                f"The CoreNLP server {server_description} cannot annotate: {result.detail}. "
                "Check that it is running, and has its model jars and enough memory (`heap_gigabytes`)."
            )
        self._loaded_properties = properties

    def _send_request(self, text: str, properties: Properties, timeout_seconds: float) -> Any:
        from stanza.server import AnnotationException, CoreNLPClient, StartServer, TimeoutException

        url = self.server.url if self.server else str(self._url)
        options = {"auth": self.server.credentials if self.server else None, "proxies": dict(NO_PROXY)}
        if self._client is None or self._client.endpoint != url:
            self._client = CoreNLPClient(start_server=StartServer.DONT_START, endpoint=url)
        self._client.timeout = min(math.ceil(1000 * timeout_seconds), _MAX_TIMEOUT_MILLISECONDS)
        # Without this property, an external server applies its own timeout, by default 15 seconds.
        properties = {**properties, "timeout": str(self._client.timeout)}
        try:
            return self._client.annotate(text, properties=properties, reset_default=True, **options)
        except TimeoutException as error:
            return AnnotationFailure("timeout", str(error))
        except AnnotationException as error:
            if isinstance(error.__cause__, requests.HTTPError):
                return AnnotationFailure("timeout" if "timed out" in str(error) else "error", str(error))
            return AnnotationFailure("crash", "the connection was refused or lost")

    def _stop_server(self) -> None:
        if self.server:
            self.server.stop_process()
        self.server = self._loaded_properties = None


def validate_failure_rate(failure_counts: Counter[str], text_count: int, settings: ServerSettings) -> None:
    """Validate that few enough texts failed for a stage's output to be representative.

    Args:
        failure_counts: The number of failed texts by reason.
        text_count: The number of texts, including the failed ones.
        settings: The failure limit.

    Raises:
        FaithsumError: If the failed fraction exceeds `settings.max_failed_share`.
    """
    if failure_counts.total() > settings.max_failed_share * text_count:
        raise FaithsumError(
            f"CoreNLP failed on {failure_counts.total()} of {text_count} texts ({dict(failure_counts)}), "
            f"which exceeds `max_failed_share` ({settings.max_failed_share}). "
            "Increase `timeout_seconds`, `heap_gigabytes` or `max_failed_share`. "
            "The next run retries only the failed texts."
        )
