# No option at all. On a CPU, that is DeBERTa-v3-xsmall for 12 epochs.
model: spn
