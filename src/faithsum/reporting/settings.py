"""The `report` section of params.yaml."""

from pydantic import Field, NonNegativeInt, PositiveInt

from faithsum.settings import Settings


class ReportSettings(Settings):
    """Settings of the metrics file, the report page and the review page.

    Attributes:
        sample_size: Articles in the seeded sample, which is reported separately and shown to reviewers. The paper
            uses 100.
        seed: The seed of the sample, the review page's order and the bootstrap.
        alpha: The significance level for Holm-corrected p-values.
        browser_articles: Test articles of each corpus in the report's browser, or None for as many as fit in the page.
    """

    sample_size: PositiveInt = 100
    seed: NonNegativeInt = 0
    alpha: float = Field(default=0.05, gt=0, lt=1)
    browser_articles: PositiveInt | None = None
