# Tercet's SPN on a small encoder, for a CPU.
model: spn
encoder: sentence-transformers/all-MiniLM-L6-v2
epochs: 14
