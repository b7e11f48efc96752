"""CoreNLP annotation: the server, its client and cache, entities and facts."""
