"""Entries, and all that is derived from them: the graph, the search index and the ledger of loops."""

FILE_NAME = "memory.sqlite"
