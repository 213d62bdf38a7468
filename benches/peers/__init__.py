"""Our learners' updates in eager PyTorch, with the sizes that the benchmark `speed` reports."""
