# Tercet's SDN on a small encoder with every default, which gives this data 20 epochs.
model: sdn
encoder: sentence-transformers/all-MiniLM-L6-v2
