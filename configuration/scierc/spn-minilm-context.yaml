# SPN that reads each sentence with its neighbours, for a CPU. Use it with --format dygie-documents.
model: spn
encoder: sentence-transformers/all-MiniLM-L6-v2
epochs: 15
mode: boundaries
config:
  context_tokens: 24
  split_sentences: true
