"""From a corpus to predictions, a graph and a report."""
