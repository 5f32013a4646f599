"""Runs the agent over a data set in the MemoProBench layout."""
