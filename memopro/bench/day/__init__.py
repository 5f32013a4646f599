"""Long recordings against one memory of many matters: what is found, and how often it is wrong. See docs/day.md."""
