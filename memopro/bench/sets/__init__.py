"""Making and checking data sets. The layout and the commands are described in docs/datasets.md."""
