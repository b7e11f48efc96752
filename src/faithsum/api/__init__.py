"""The Python functions that summarize documents and extract facts."""
