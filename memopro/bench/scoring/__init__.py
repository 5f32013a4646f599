"""Judges and scores a run, apart from making it."""
