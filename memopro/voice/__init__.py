"""Hearing: sound in, turns out, and the memory's work inside a turn."""
