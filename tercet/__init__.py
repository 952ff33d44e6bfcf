"""Tercet: train a model that turns text into (subject, relation, object) triples."""
