"""The definitions of the systems and terms on the report page."""

from faithsum.reporting.titles import get_system_title

_BUILT_IN_DEFINITIONS = {
    "baseline": "{model}, fine-tuned on the corpus with the usual generation loss.",
    "e_sent": "The baseline's training with an alignment method (AM): an additional loss that aligns each entity with "
    "the sentences that mention it.",
    "e_ref": "The baseline's training with an alignment method (AM): an additional loss that aligns each entity with "
    "its references, such as pronouns.",
    "dual": "The baseline's training with both alignment methods (AMs): additional losses that align each entity with "
    "the sentences that mention it (E-Sent) and with its references, such as pronouns (E-Ref).",
    "dual_plus": "The baseline's training, without the names and numbers of a reference that its article lacks.",
    "s2s_att": "The baseline for headlines: a GRU encoder-decoder with attention, trained from scratch.",
    "ftsum_c": "s2s-att with a second encoder for the sentence's facts. Both contexts are concatenated.",
    "ftsum_g": "s2s-att with a second encoder for the sentence's facts. A gate weights both contexts.",
    "ftsum_copy": "The gated FTSum model, which can also copy words from the sentence and its facts.",
    "lead": "The first words of the sentence, without a model.",
    "reference": "The corpus's own summaries, with which ROUGE compares the others.",
}
_GUARD_DEFINITION = "The guard checks each sentence against the article, and corrects or replaces those that it flags."

TERM_DEFINITIONS = {
    "Intrinsic error": "A name or pronoun that refers to the wrong entity of the article. The main result counts it.",
    "Extrinsic error": "A name that the article does not contain.",
    "Per 100": "Errors per 100 checked summaries. A summary can have several, so the rate can exceed 100.",
    "Not checked": "A summary that is empty or not in English, or whose article is. Error rates and risks exclude it.",
    "Entity risk": "The checker's estimate of the probability that a summary has an entity error.",
    "95% interval": "The range of values that the test articles support, from a bootstrap over the articles.",
    "Significant": "A t-test, paired by article, gives a p below report.alpha after Holm's correction for the number "
    "of systems. “Not significant” does not show that two systems are equal.",
    "Inconclusive": "The baseline has so few errors that even a system without errors would not differ significantly.",
    "ROUGE": "Overlap with the reference, from 0 to 100: of words (R-1), word pairs (R-2) or the longest common "
    "subsequence (R-L, and R-Lsum by sentence). Higher is better.",
    "SummaC": "How well the article entails the summary, according to an inference model. ZS and Conv are two ways "
    "to aggregate its scores; μ is the mean and σ the standard deviation. Higher is better.",
    "Trigram": "Three consecutive words. A system that copies more of them from the article makes fewer errors.",
    "Seeded sample": "A fixed random subset of the test articles, which the review page also shows.",
}


def define_built_in_system(system: str, model_name: str | None) -> str:
    """Define a system that the pipeline provides.

    Args:
        system: The system's name, with "_guard" appended if it is guarded.
        model_name: The pretrained model that is fine-tuned, or None for a headline corpus.

    Returns:
        One or two sentences.
    """
    if system.endswith("_guard"):
        return f"{get_system_title(system.removesuffix('_guard'))} with the guard. {_GUARD_DEFINITION}"
    return _BUILT_IN_DEFINITIONS[system].format(model=model_name)


def define_checkpoint_system(model_name: str, *, is_base_model: bool, is_guarded: bool) -> str:
    """Define an entry of `checkpoint_systems`.

    Args:
        model_name: The entry's `model`.
        is_base_model: Whether the baseline is fine-tuned from the same model.
        is_guarded: The entry's `guard`.

    Returns:
        One or two sentences.
    """
    origin = "before fine-tuning: the baseline's starting point" if is_base_model else "which was not trained here"
    return f"{model_name}, {origin}." + (f" {_GUARD_DEFINITION}" if is_guarded else "")


def define_file_system(file_name: str) -> str:
    """Define an entry of `file_systems`.

    Args:
        file_name: The name of the entry's file.

    Returns:
        One sentence.
    """
    return f"Summaries read from {file_name}."
