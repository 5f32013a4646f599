"""The checks that stand between a draft and the wearer, and the inbox of what passed them."""
