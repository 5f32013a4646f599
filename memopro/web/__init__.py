"""The page and the HTTP API: thin shells over the library."""
