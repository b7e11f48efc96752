"""Table 7: the paper's symbols, and their locations in the code."""

from faithsum.reporting.tables.table import Column, Table

# Symbol, meaning, and a dotted name inside the faithsum package.
SYMBOLS = (
    ("⟨t_p, t_q⟩", "A sentence's bounds, kept in words", "preprocessing.records.MappedPair.sentence_end_words"),
    ("|S|", "The number of sentences, one for each bound", "preprocessing.records.MappedPair.sentence_end_words"),
    ("e_i", "Entity i", "alignment.batch.Triplets.entities"),
    ("s⁺_ij", "A sentence that names or refers to entity i", "alignment.batch.Triplets.positives"),
    ("s⁻_ij′", "Another entity's sentence, without entity i", "alignment.batch.Triplets.negatives"),
    ("r⁺_ij", "A reference to entity i", "alignment.batch.Triplets.positives"),
    ("r⁻_ij′", "A reference to another entity", "alignment.batch.Triplets.negatives"),
    ("Cˢ, Cˢ(i)", "All sentence clusters, and entity i's", "alignment.sampling.build_sentence_clusters"),
    ("Cʳ, Cʳ(i)", "All reference clusters, and entity i's", "alignment.sampling.build_reference_clusters"),
    ("h_e, h_r", "The state of a referent or a reference", "alignment.heads.AlignmentHeads.mentions"),
    ("h_s", "The state of a sentence", "alignment.heads.SentenceAlignment.sentences"),
    ("hᶜ_e", "The state of an entity's context", "alignment.heads.AlignmentHeads.context"),
    ("sc⁺", "A positive's score", "alignment.heads.TripletScores.positive"),
    ("sc⁻", "A negative's score", "alignment.heads.TripletScores.negative"),
    ("λ_ij", "The scale of a triplet's margin", "alignment.spans.compute_margin_scale"),
    ("m", "The base margin", "alignment.settings.LossSettings.base_margin"),
    ("L_mr", "The adaptive margin ranking loss", "alignment.ranking.compute_adaptive_margin_loss"),
    ("L_gen", "The generation loss", "training.tasks.seq2seq.Seq2SeqTask.compute_generation_loss"),
    ("L_es-am, L_er-am", "The two alignment losses", "alignment.objective.compute_alignment_losses"),
)


def build_notation_table() -> Table:
    """Return Table 7, with one row per entry of `SYMBOLS`."""
    meanings = Column("Meaning", "", {symbol: meaning for symbol, meaning, _ in SYMBOLS})
    code_paths = Column("In faithsum", "", {symbol: code_path for symbol, _, code_path in SYMBOLS})
    note = "Elsewhere |·| is a count, {·} an ordered set, ⟨·, ·⟩ a pair or sequence, and [·, ·] concatenation."
    row_titles = {symbol: symbol for symbol, _, _ in SYMBOLS}
    return Table("Entity alignment", "Symbol", row_titles, [meanings, code_paths], [note])
