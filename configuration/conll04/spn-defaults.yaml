# No option at all. On a CPU, that is DeBERTa-v3-xsmall for 20 epochs.
model: spn
