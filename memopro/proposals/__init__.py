"""The checks that stand between a draft and the wearer."""
