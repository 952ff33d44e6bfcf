# A small multilingual encoder, for a CPU.
model: spn
encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
epochs: 8
