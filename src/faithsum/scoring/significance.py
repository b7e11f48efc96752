"""Bootstrap intervals, paired tests and Holm's correction, for the scores of single summaries."""

from faithsum.stats.bootstrap import Estimate, mean_interval
from faithsum.stats.significance import Comparison, compare, holm

__all__ = ["Comparison", "Estimate", "compare", "holm", "mean_interval"]
