"""SummaC-ZS and SummaC-Conv (Laban et al. 2022)."""
