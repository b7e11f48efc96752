"""The FTSum models (Cao, Wei, Li and Li 2018)."""
