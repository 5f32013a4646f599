"""Ways to look at a trace: subtitles and a page."""
