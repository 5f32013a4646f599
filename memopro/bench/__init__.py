"""Data sets in the MemoProBench layout: making them, running the agent on them, and scoring it."""
