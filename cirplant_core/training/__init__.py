"""Fitting a composer to pairs. Nothing is imported here, since most of it loads torch."""
