"""Settings of the CoreNLP stages."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from faithsum.settings import Settings


class ServerSettings(Settings):
    """Limits that decide whether a text fails, and never change a result.

    Attributes:
        heap_gigabytes: Java's maximum heap size.
        timeout_seconds: The timeout of one request.
        max_failed_share: The maximum fraction of failed documents. Above it, the output would not be
            representative, and the stage fails.
    """

    heap_gigabytes: PositiveInt = 5
    timeout_seconds: PositiveFloat = 120
    max_failed_share: float = Field(default=0.1, ge=0, le=1)


class AnnotateSettings(ServerSettings):
    """The `annotate` section of params.yaml.

    Attributes:
        coreference: CoreNLP's coreference algorithm.
        max_mention_distance: The number of preceding mentions that each mention is compared with, in addition to
            those that have a word in common with it.
        max_characters: The maximum number of annotated characters of a text, in addition to the limit of the model's
            window. The server rejects more than 100,000.
    """

    coreference: Literal["fastneural", "statistical", "neural"] = "fastneural"
    max_mention_distance: PositiveInt = 20
    max_characters: int = Field(default=10_000, gt=0, le=100_000)


class FactSettings(ServerSettings):
    """The `facts` section of params.yaml.

    Attributes:
        drop_bare_said: Whether to discard facts that end in a reporting verb, such as "dealers said".
    """

    drop_bare_said: bool = False
