"""A conversation with the memory, with tools."""
