# Tercet's SPN on a base-size encoder, in few enough epochs for a CPU with bf16.
model: spn
encoder: google-bert/bert-base-cased
epochs: 8
learning_rate: 1.0e-4
