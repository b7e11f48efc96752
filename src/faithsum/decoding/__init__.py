"""Summary generation: beam search, sampling and chunking, for every model family."""
