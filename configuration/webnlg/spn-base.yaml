# Tercet's SPN on a base-size encoder, for a GPU.
model: spn
encoder: google-bert/bert-base-cased
epochs: 30
batch_size: 32
