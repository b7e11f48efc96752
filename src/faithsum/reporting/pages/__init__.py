"""The report page and the review page."""
