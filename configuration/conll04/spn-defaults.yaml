# No option at all. On a CPU, that is DeBERTa-v3-base for 10 epochs.
model: spn
