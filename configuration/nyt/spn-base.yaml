# Tercet's SPN on a base-size encoder, for a GPU.
# Not run: NYT's training split is not among the downloads. Put yours in data/nyt.
model: spn
encoder: google-bert/bert-base-cased
epochs: 20
batch_size: 32
