"""The papers' tables, built from the metrics files."""
