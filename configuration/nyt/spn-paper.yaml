# SPN as in Sui et al., with the authors' NYT settings.
# Not run: NYT's training split is not among the downloads. Put yours in data/nyt.
model: spn
encoder: google-bert/bert-base-cased
epochs: 100
batch_size: 8
learning_rate: 1.0e-5
head_learning_rate: 2.0e-5
warmup: 0
epoch_decay: 0.01
weight_decay: 1.0e-5
label_rate_factor: 1
max_grad_norm: 2.5
augment: false
adversarial: 0
config:
  queries: learned
  num_queries: 15
  pointers: additive
  decoder_layers: 3
  decoder_size: 768
  decoder_heads: 12
  decoder_ffn_size: 3072
  none_weight: 0.25
  set_loss: mean
  query_norm: true
  drop_none: true
  entity_head: false
  shape_embeddings: false
