"""Frames from files, and the samplers that turn them into what each decision sees."""
