"""A trail as one HTML page."""
