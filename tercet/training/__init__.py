"""Training: recipe, examples, loop, checkpoints, model card and upload."""
