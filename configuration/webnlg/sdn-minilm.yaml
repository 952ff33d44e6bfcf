# Tercet's SDN on a small encoder, for a CPU.
model: sdn
encoder: sentence-transformers/all-MiniLM-L6-v2
epochs: 16
