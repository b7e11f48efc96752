"""Downloads of the corpora, models and jars that a workspace's stages use."""

from faithsum.annotation.jars import fetch_corenlp_jars
from faithsum.checking.models import open_models
from faithsum.corpus.sources import fetch_source
from faithsum.models.ftsum.glove import fetch_glove_file
from faithsum.models.seq2seq.loading import load_seq2seq
from faithsum.models.tokenizer import Tokenizer
from faithsum.scoring.downloads import fetch_scoring_resources
from faithsum.workspace.parameters import Parameters


def fetch_resources(parameters: Parameters) -> None:
    """Download every resource into its cache, so that the pipeline can run offline.

    Models are fetched by loading them, which downloads only the files that are used and verifies them.

    Args:
        parameters: The workspace's parameters.

    Raises:
        FaithsumError: If a resource cannot be downloaded or loaded.
    """
    for corpus in (*parameters.corpora.values(), *parameters.headline_corpora.values()):
        fetch_source(corpus.data)
    summarizer_names = {system.model for system in parameters.checkpoint_systems.values()}
    if parameters.corpora:
        fetch_corenlp_jars(caseless=False)
        summarizer_names.add(parameters.model.name)
    if parameters.headline_corpora:
        fetch_corenlp_jars(caseless=True)
        if parameters.ftsum.glove:
            fetch_glove_file(parameters.ftsum.glove, parameters.ftsum.embedding_width)
    for name in sorted(summarizer_names):
        Tokenizer(name)
        load_seq2seq(name)
    fetch_scoring_resources(parameters.score)
    # The guard's models are fetched even if no stage uses them, since `faithsum summarize` does.
    for settings in (parameters.guard.build_check_settings(), *[parameters.check] * parameters.check.enabled):
        models = open_models(settings)
        models.tag_names([])
        models.classify_pairs([("It works.", "It works.")])
