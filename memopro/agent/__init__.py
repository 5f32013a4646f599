"""The perceiver, gate and generator, and the one step that joins them."""
