# A short run of the default encoder, for a CPU.
model: spn
encoder: FacebookAI/roberta-base
epochs: 3
mode: strict
