"""The `tercet` command: argument handling only."""
