# SDN as in Wu and Shi. Their settings could not be found, so sizes and rates are Tercet's.
# Not run: NYT's training split is not among the downloads. Put yours in data/nyt.
model: sdn
encoder: google-bert/bert-base-cased
epochs: 20
batch_size: 32
label_rate_factor: 1
weight_decay: 0  # The paper has an L2 term in the loss instead.
freeze_embeddings: false
augment: false
adversarial: 0
config:
  type_cells: full
  encoder_skip: false
  pair_tokens: all
  pair_loss: 1
  scale_pair_loss: false
  l2_loss: 1.0e-5
  pair_distance: false
  entity_confidence: false
  shape_embeddings: false
  doubt_unseen_types: false
