"""Makes model-labelled data sets from a user's own videos."""
