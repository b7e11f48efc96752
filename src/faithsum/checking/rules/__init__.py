"""Rules that find suspected errors, and substitutions that the NLI model compares."""
