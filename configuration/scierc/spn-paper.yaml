# SPN as in Sui et al., with the authors' WebNLG* settings.
model: spn
encoder: google-bert/bert-base-cased
epochs: 100
batch_size: 4
learning_rate: 2.0e-5
head_learning_rate: 5.0e-5
warmup: 0
epoch_decay: 0.02
weight_decay: 1.0e-5
label_rate_factor: 1
max_grad_norm: 20
augment: false
adversarial: 0
config:
  queries: learned
  pointers: additive
  decoder_layers: 4
  decoder_size: 768
  decoder_heads: 12
  decoder_ffn_size: 3072
  none_weight: 0.25
  set_loss: mean
  query_norm: true
  drop_none: true
  entity_head: false
  shape_embeddings: false
