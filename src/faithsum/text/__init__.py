"""Sentences, words, names and quantities, without any model."""
