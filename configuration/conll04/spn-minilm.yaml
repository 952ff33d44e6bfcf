# Tercet's SPN on a small encoder, in a quarter of the time that the defaults take.
model: spn
encoder: sentence-transformers/all-MiniLM-L6-v2
epochs: 10
adversarial: 0
