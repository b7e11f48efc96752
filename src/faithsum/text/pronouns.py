"""English pronouns of the opposite gender."""

# "her" is absent, because only its grammatical role decides between "his" and "him".
_OPPOSITE_PRONOUNS = {
    "he": "she",
    "she": "he",
    "him": "her",
    "his": "her",
    "hers": "his",
    "himself": "herself",
    "herself": "himself",
}


def swap_pronoun_gender(pronoun: str) -> str:
    """Return the pronoun of the opposite gender.

    Args:
        pronoun: A gendered third-person pronoun other than "her", in any case.

    Returns:
        The opposite pronoun, in title case if `pronoun` is, and otherwise in lower case.

    Raises:
        KeyError: For any other word.
    """
    opposite = _OPPOSITE_PRONOUNS[pronoun.casefold()]
    return opposite.title() if pronoun.istitle() else opposite
