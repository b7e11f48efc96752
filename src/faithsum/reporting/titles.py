"""Display names of corpora, systems, measures and kinds of finding."""

_CORPUS_TITLES = {"cnndm": "CNN/DailyMail", "xsum": "XSum", "gigaword": "Gigaword"}
_SYSTEM_TITLES = {
    "baseline": "Baseline",
    "e_sent": "E-Sent AM",
    "e_ref": "E-Ref AM",
    "dual": "Dual AMs",
    "dual_plus": "Dual+",
    "qa_span": "QA-Span",
    "erpgn": "ERPGN",
    "factpegasus": "FactPEGASUS",
    "s2s_att": "s2s-att",
    "ftsum_c": "FTSum-c",
    "ftsum_g": "FTSum-g",
    "ftsum_copy": "FTSum-copy",
    "lead": "First words",
    "abs": "ABS",
    "abs_plus": "ABS+",
    "feats2s": "Feats2s",
    "ras_elman": "RAS-Elman",
    "luong_nmt": "Luong-NMT",
    "untuned": "Untuned model",
    "reference": "Reference",
}
MEASURE_TITLES = {
    "summac_zs_entailment": "SummaC-ZS, entailment (%)",
    "summac_conv": "SummaC-Conv (%)",
    "summac_zs": "SummaC-ZS, less contradiction (%)",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "rougeLsum": "ROUGE-Lsum",
    "intrinsic_per_100": "Intrinsic entity errors per 100 (automatic)",
    "entity_errors_per_100": "All entity errors per 100 (automatic)",
    "entity_risk": "Entity risk (%, automatic)",
}
FINDING_TITLES = {
    "wrong_entity": "Wrong entity",
    "wrong_pronoun": "Wrong pronoun",
    "extrinsic_entity": "Entity not in the article",
    "misspelling": "Misspelt name",
    "wrong_number": "Wrong number",
    "wrong_time": "Wrong time",
    "wrong_place": "Wrong place",
}
SAMPLE_CAVEAT = (
    "These articles are model-written. A run this small shows the pipeline working and is no evidence about the method."
)


def get_corpus_title(corpus: str) -> str:
    """Look up a corpus's display name.

    Args:
        corpus: The corpus's name in params.yaml.

    Returns:
        The title, or `corpus` itself if it has none.
    """
    return _CORPUS_TITLES.get(corpus, corpus)


def get_system_title(system: str) -> str:
    """Look up a system's display name.

    Args:
        system: The name of a system, with "_guard" appended if it is guarded.

    Returns:
        The title, or `system` itself if it has none.
    """
    if (unguarded_system := system.removesuffix("_guard")) != system and unguarded_system in _SYSTEM_TITLES:
        return f"{_SYSTEM_TITLES[unguarded_system]}, guarded"
    return _SYSTEM_TITLES.get(system, system)
