"""Word tokenization for FTSum. Text that is already tokenized, as Gigaword is, is unchanged."""

import re

UNKNOWN_TOKEN = "<unk>"
_STRAIGHT_QUOTES = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"'})
_INDIVISIBLE_TOKEN = re.compile(r"\W+|<unk>|&\w+;|-[lr][rsc]b-|'(?:s|m|d|ll|re|ve|em|n'?|#+s?)|n't", re.IGNORECASE)
_OPENING_PUNCTUATION = "\"'([$£€"
_CLOSING_PUNCTUATION = "\"')],;:!?%"
_CLITIC = re.compile(r"(?:n't|'(?:s|m|d|ll|re|ve))?$", re.IGNORECASE)


def _split_chunk(chunk: str) -> list[str]:
    if chunk == "UNK":
        return [UNKNOWN_TOKEN]
    if _INDIVISIBLE_TOKEN.fullmatch(chunk):
        return [chunk]
    start = len(chunk) - len(chunk.lstrip(_OPENING_PUNCTUATION))
    end = len(chunk.rstrip(_CLOSING_PUNCTUATION))
    if chunk.startswith(('."', ".'", ".)", ".]"), end - 1):
        end -= 1
    clitic_start = next(_CLITIC.finditer(chunk, max(start, end - 3), end)).start()
    tokens = (*chunk[:start], chunk[start:clitic_start], chunk[clitic_start:end], *chunk[end:])
    return [token for token in tokens if token]


def split_words(sentence: str) -> list[str]:
    """Split a sentence at whitespace, and separate punctuation and clitics from words.

    Args:
        sentence: One sentence. Only its final period is separated, so abbreviations stay intact.

    Returns:
        The tokens, with straight quotation marks, and with `UNKNOWN_TOKEN` for "UNK".
    """
    *chunks, last_chunk = sentence.translate(_STRAIGHT_QUOTES).split() or [""]
    has_final_period = (
        last_chunk.endswith(".")
        and not _INDIVISIBLE_TOKEN.fullmatch(last_chunk)
        and not re.fullmatch(r"(\w\.){2,}", last_chunk)
    )
    final_chunks = [last_chunk[:-1], "."] if has_final_period else [last_chunk]
    return [token for chunk in (*chunks, *final_chunks) if chunk for token in _split_chunk(chunk)]
