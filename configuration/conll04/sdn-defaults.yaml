# SDN with no other option. On a CPU, that is DeBERTa-v3-xsmall for 20 epochs.
model: sdn
