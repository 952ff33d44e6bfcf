# The default encoder for a CPU, in 8 epochs of the default 14.
model: spn
encoder: cross-encoder/nli-deberta-v3-xsmall
epochs: 8
validation_share: 0.04
