"""The memory as its owner reads it: Markdown under Git, and what keeps that tidy."""
