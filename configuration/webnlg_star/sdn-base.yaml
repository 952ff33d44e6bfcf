# Tercet's SDN on a base-size encoder, for a GPU.
model: sdn
encoder: google-bert/bert-base-cased
epochs: 30
batch_size: 32
