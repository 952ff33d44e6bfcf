# A teacher to go on from, built by scripts/build_starter.py. For a CPU with bf16.
model: spn
encoder: FacebookAI/roberta-base
epochs: 1
validation_share: 0.02
