"""The only place that runs a model. Heavy libraries are imported when a model is first used."""
