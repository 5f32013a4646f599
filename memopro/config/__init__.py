"""One typed config for every part. Its values, and the reasons for them, are in the profiles."""

from memopro.config.sections import Config

__all__ = ["Config"]
