"""Tiny random encoders and a few annotated sentences, so that most tests need no download."""

import string

SENTENCE = "Norvane bought Teltrix."


def record(text, *triples, types=None):
    def entity(name):
        start = text.index(name)
        kind = {"type": types[name]} if types else {}
        return {"text": name, "start": start, "end": start + len(name), **kind}

    rows = [{"subject": entity(s), "relation": r, "object": entity(o)} for s, r, o in triples]
    return {"text": text, "triples": rows}


_TYPES = dict.fromkeys(["Norvane", "Teltrix", "Orbis", "Marlowe Bank"], "ORG")
_TYPES |= {"Aldport": "PLACE", "Marlow": "PLACE"}
RECORDS = [
    record(SENTENCE, ("Norvane", "acquired", "Teltrix"), types=_TYPES),
    record(
        "Orbis was bought by Marlowe Bank.", ("Marlowe Bank", "acquired", "Orbis"), types=_TYPES
    ),
    record("Teltrix is based in Aldport.", ("Teltrix", "based_in", "Aldport"), types=_TYPES),
    record(
        "Orbis, based in Marlow, bought Norvane.",
        ("Orbis", "based_in", "Marlow"),
        ("Orbis", "acquired", "Norvane"),
        types=_TYPES,
    ),
    record("Markets were calm."),
]

_WORDS = "Norvane Tel ##trix Orbis Marlow Bank Aldport bought was by is based in Markets were calm"


def tiny_tokenizer():
    from transformers import BertTokenizer  # Imported late, as many tests need no torch.

    characters = string.ascii_letters + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *_WORDS.split(), *string.punctuation]
    tokens += [*characters, *(f"##{character}" for character in characters)]
    return BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}, do_lower_case=False)


_RELATIVE_POSITIONS = {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]}
_FAMILY_SIZES = {
    "deberta": _RELATIVE_POSITIONS,
    "deberta-v2": _RELATIVE_POSITIONS | {"share_att_key": True, "position_buckets": 16},
    "longformer": {"attention_window": 8},
    "luke": {"entity_vocab_size": 4, "entity_emb_size": 8},
}


def tiny_config(model_type="bert", dropout=0.0):
    from transformers import AutoConfig

    sizes = {"vocab_size": len(tiny_tokenizer()), "pad_token_id": 0, "max_position_embeddings": 512}
    if model_type == "distilbert":
        sizes |= {"dim": 32, "hidden_dim": 64, "n_layers": 2, "n_heads": 2}
        return AutoConfig.for_model(model_type, dropout=dropout, attention_dropout=0, **sizes)
    sizes |= {"hidden_size": 32, "intermediate_size": 64}
    sizes |= {"num_hidden_layers": 2, "num_attention_heads": 2}
    if model_type == "modernbert":
        special = dict.fromkeys(["bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 2)
        return AutoConfig.for_model(model_type, **special, **sizes)
    sizes |= _FAMILY_SIZES.get(model_type, {})
    return AutoConfig.for_model(
        model_type, hidden_dropout_prob=dropout, attention_probs_dropout_prob=0, **sizes
    )


def save_tiny_encoder(folder, model_type="bert", dropout=0.0):
    import torch
    from transformers import AutoModel

    torch.manual_seed(0)
    AutoModel.from_config(tiny_config(model_type, dropout)).save_pretrained(folder)
    tiny_tokenizer().save_pretrained(folder)
    return folder


SMALL_HEADS = {
    "spn": {"decoder_size": 32, "decoder_ffn_size": 64, "decoder_layers": 1, "head_dropout": 0.0},
    "sdn": {"lstm_size": 8, "pair_size": 32, "head_dropout": 0.0},
}


def quick_settings(encoder, model="sdn", **changes):
    """Settings for `tercet.train` that learn RECORDS in seconds."""
    settings = {"model": model, "encoder": encoder, "config": SMALL_HEADS[model], "epochs": 2}
    settings |= {"learning_rate": 5e-3, "head_learning_rate": 1e-2}
    return settings | changes


def plain(triples):
    return {(t["subject"]["text"], t["relation"], t["object"]["text"]) for t in triples}
