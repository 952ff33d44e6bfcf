# The default encoder on a GPU, with half the epochs, so that a CPU can train it.
model: spn
encoder: cross-encoder/nli-deberta-v3-base
epochs: 10
