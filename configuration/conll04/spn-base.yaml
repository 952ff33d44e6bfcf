# Tercet's SPN on a base-size encoder.
model: spn
encoder: FacebookAI/roberta-base
epochs: 8
mode: strict
