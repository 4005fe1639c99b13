"""Readers turn what users write into the model."""
