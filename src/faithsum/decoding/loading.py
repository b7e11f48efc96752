"""Selection of the summarizer class for a model. No other module selects one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from faithsum.decoding.summarizer import Summarizer
from faithsum.runtime.hardware import InferenceChoice


@contextmanager
def load_summarizer(
    model: str, precision: InferenceChoice, *, cache_encodings: bool = False, whole_sentences: bool = False
) -> Iterator[Summarizer]:
    """Load a model of any family. The summarizer serves any number of requests until the block ends.

    Args:
        model: A hub name or a directory.
        precision: The precision of a `transformers` model. FTSum always runs in fp32.
        cache_encodings: Whether `generate_samples` may reuse the work of the preceding `generate_candidates`.
        whole_sentences: Whether a `transformers` model's summary that reaches the maximum length is made to end with a
            sentence. The evaluation stages keep the cut, as the papers do.

    Yields:
        The summarizer, on the selected device.

    Raises:
        FaithsumError: If the model cannot be loaded.
    """
    from faithsum.models.ftsum.checkpoint import CONFIG_FILE, FTSumCheckpoint

    if Path(model, CONFIG_FILE).is_file():
        from faithsum.annotation.facts import open_fact_extractor
        from faithsum.decoding.ftsum import FTSumSummarizer

        checkpoint = FTSumCheckpoint.load_checkpoint(Path(model))
        with open_fact_extractor(checkpoint.config.facts) as extract_facts:
            yield FTSumSummarizer(checkpoint, extract_facts)
    else:
        from faithsum.decoding.seq2seq import Seq2SeqSummarizer

        yield Seq2SeqSummarizer(model, precision, cache_encodings=cache_encodings, whole_sentences=whole_sentences)
