"""Resampling and experiments."""
