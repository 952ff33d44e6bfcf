# spn-minilm with the adversarial pass, which data of this size does not get by default.
model: spn
encoder: sentence-transformers/all-MiniLM-L6-v2
epochs: 12
adversarial: 0.05
