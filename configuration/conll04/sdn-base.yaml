# Tercet's SDN on a base-size encoder.
model: sdn
encoder: FacebookAI/roberta-base
epochs: 10
mode: strict
