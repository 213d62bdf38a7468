"""Our learners' updates in eager PyTorch, built from the sizes that the benchmark `speed` reports."""
