"""Fitting the risk weights to labelled summaries, and measuring the checker on them."""
