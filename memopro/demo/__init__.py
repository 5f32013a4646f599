"""A short film and a diary, made on the spot from photographs that scikit-image ships."""
