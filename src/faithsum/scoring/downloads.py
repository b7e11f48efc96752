"""Download of the resources that scoring needs."""

from faithsum.scoring.plan import build_scoring_plan
from faithsum.scoring.settings import ScoreSettings
from faithsum.scoring.splitting import load_sentence_splitter


def fetch_scoring_resources(settings: ScoreSettings) -> None:
    """Download the NLI model, the Conv weights, NLTK's data and the summac package.

    Args:
        settings: The scoring settings. Only the resources that they use are downloaded.

    Raises:
        FaithsumError: If a resource cannot be downloaded or loaded.
    """
    plan = build_scoring_plan(settings)
    load_sentence_splitter(plan.settings.sentence_splitter)
    if plan.checkpoint is None:
        return
    from faithsum.models.nli.classifier import load_classifier
    from faithsum.scoring.summac.package import prepare_package_python

    load_classifier(plan.checkpoint, "fp32")
    if settings.backend == "summac":
        prepare_package_python(settings)
