"""The models and their pipeline: one flat folder, because it is copied into each saved model."""
