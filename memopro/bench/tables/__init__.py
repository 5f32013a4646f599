"""Runs, scores and prints whole tables of conditions."""
