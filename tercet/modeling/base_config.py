"""What the configuration of every Tercet model holds."""

from collections.abc import Iterable
from dataclasses import field, fields
from pathlib import Path
from typing import Any, ClassVar, Literal, get_args, get_origin

from transformers import MODEL_MAPPING, AutoConfig, PreTrainedConfig

from tercet.modeling.bundle import write_bundle
from tercet.modeling.internals import InstalledPipelines

FORMAT_VERSION = 3
TASK = "triple-extraction"
MIN_WINDOW_SIZE = 16
# False in the copy that a model folder holds.
_INSTALLED = __name__.startswith("tercet.")


def _pipelines() -> dict[str, Any]:
    """A new dict each time, because transformers changes the one that it is given."""
    return {TASK: {"impl": "pipeline.TripleExtractionPipeline", "pt": ["AutoModel"]}}


class TripleConfig(PreTrainedConfig):
    """
    - `encoder_config`: the configuration of any `AutoModel` encoder.
    - `relations`, `entity_types`: label names. Untyped data has no entity types.
    - `type_pairs`: for each relation, the [subject type, object type] pairs seen in training.
    - `doubt_unseen_types`: a triple whose pair of types is not among those gets its score cubed.
    - `threshold`: the least score of a triple that the pipeline returns.
    - `calibration`: rows of [threshold, precision, recall], as measured in validation.
    - `window_size`: tokens in a window, special ones included.
    - `fine_tokens`: give punctuation, and each character of scripts that attach words to one
      another, a token of its own.
    - `split_sentences`: start a new window at each sentence, for a model trained on sentences.
    - `split_blocks`: start a new window at each paragraph, list item, heading and table row.
    - `context_tokens`: how much of the text on each side of a sentence the encoder also reads.
    - `coreference`: cluster the mentions, and give each fact between two clusters once.
    - `link_margin`: how much better, in logits, a new spelling must fit a cluster to join it.
      Validation chooses it.
    - `read_layout`: read wraps, Markdown and curly quotes as plain text, and break at list items,
      headings and table rows. `from_encoder` turns it on; models of format version 1 lack it.
    - `clean_names`: trim the punctuation beside a name. `from_encoder` turns it on too.
    - `whole_tokens`: but in tokenised text, take in an attached stop, as the training data did.
    - `abbreviations`: the shapes of training's words whose stop ends no sentence, such as "Bbb".
    - `marked_words`: the shapes of words that its names write with a mark, such as "Aaaaa!".
    - `word_cuts`: how its names cut words, such as "0a" for a name that ends in "5|mg".
    - `shape_embeddings`: tell the encoder each token's letter case and place in its word.
    - `head_dropout`: dropout outside the encoder.
    """

    sub_configs: ClassVar[dict[str, Any]] = {"encoder_config": AutoConfig}
    # The counts that may be 0.
    optional_counts: ClassVar[tuple[str, ...]] = ("context_tokens",)
    # Off in a stored model that does not name them, and on in one made from an encoder.
    on_when_new: ClassVar[tuple[str, ...]] = ("read_layout", "clean_names")

    encoder_config: Any = None
    relations: list[str] = field(default_factory=lambda: ["related_to"])
    entity_types: list[str] = field(default_factory=list)
    type_pairs: dict[str, list[list[str | None]]] = field(default_factory=dict)
    doubt_unseen_types: bool = False
    threshold: float = 0.5
    calibration: list[list[float]] = field(default_factory=list)
    window_size: int = 128
    fine_tokens: bool = False
    split_sentences: bool = False
    split_blocks: bool = False
    context_tokens: int = 0
    coreference: bool = False
    link_margin: float = 0.0
    read_layout: bool = False
    clean_names: bool = False
    whole_tokens: bool = False
    abbreviations: list[str] = field(default_factory=list)
    marked_words: list[str] = field(default_factory=list)
    word_cuts: list[str] | None = None
    shape_embeddings: bool = True
    head_dropout: float = 0.1
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"this model has format version {self.format_version}; "
                f"upgrade Tercet, which reads up to {FORMAT_VERSION}"
            )
        if not isinstance(self.encoder_config, PreTrainedConfig):
            settings = {"model_type": "bert"} | (self.encoder_config or {})
            self.encoder_config = AutoConfig.for_model(**settings)
        self.relations, self.entity_types = list(self.relations), list(self.entity_types)
        self._check()
        super().__post_init__(**kwargs)

    @classmethod
    def option_types(cls) -> dict[str, Any]:
        """The settings that a user may choose, with their types."""
        given = {"encoder_config", "relations", "entity_types", "type_pairs", "format_version"}
        given |= {"calibration", "link_margin", "abbreviations", "marked_words", "word_cuts"}
        given |= {inherited.name for inherited in fields(PreTrainedConfig)}
        return {f.name: f.type for f in fields(cls) if f.name not in given}

    @classmethod
    def check_option_names(cls, names: Iterable[str]) -> None:
        """transformers would keep a mistyped option without a word."""
        if unknown := sorted(map(str, set(names) - cls.option_types().keys())):
            raise ValueError(
                f"{cls.__name__} has no option {', '.join(unknown)}; "
                f"choose from {', '.join(cls.option_types())}"
            )

    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.option_types()}

    @classmethod
    def sized_for(cls, most_triples: int) -> dict[str, Any]:
        """Options that suit data with up to `most_triples` triples in a window."""
        return {}

    def _check(self) -> None:
        for name, kind in self.option_types().items():
            value = getattr(self, name)
            if get_origin(kind) is Literal:
                valid, wanted = value in get_args(kind), f"one of {get_args(kind)}"
            elif kind is bool:
                valid, wanted = isinstance(value, bool), "true or false"
            elif kind is int:
                least = int(name not in self.optional_counts)
                valid = type(value) is int and value >= least
                wanted = "a whole number above 0" if least else "a whole number from 0 up"
            else:
                valid, wanted = isinstance(value, int | float) and value >= 0, "a number from 0 up"
            if not valid:
                raise ValueError(f"{name} must be {wanted}, not {value!r}")
        if self.window_size < MIN_WINDOW_SIZE:
            raise ValueError(f"window_size must be at least {MIN_WINDOW_SIZE}")
        if max(self.threshold, self.head_dropout) > 1:
            raise ValueError("threshold and head_dropout must be at most 1")
        if not self.relations:
            raise ValueError("a model needs at least one relation")
        for names in (self.relations, self.entity_types):
            if len(set(names)) < len(names):
                raise ValueError(f"a label is listed twice in {names}")

    def get_text_config(self, *args: Any, **kwargs: Any) -> PreTrainedConfig:
        return self.encoder_config

    @property
    def custom_pipelines(self) -> dict[str, Any]:
        return InstalledPipelines(_pipelines()) if _INSTALLED else _pipelines()

    @custom_pipelines.setter
    def custom_pipelines(self, _: Any) -> None:
        """Loading and `Pipeline.save_pretrained` assign this; the value never differs."""

    def to_dict(self) -> dict[str, Any]:
        # An older model too may be saved with shapes, which its own release would take for words.
        own = {"custom_pipelines": _pipelines(), "format_version": FORMAT_VERSION}
        return super().to_dict() | own

    def save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> None:
        """Also writes the model's code. transformers does that for code that came with a model."""
        if _INSTALLED and not Path(save_directory).is_file():
            model_class: Any = MODEL_MAPPING[type(self)]
            classes = {"AutoConfig": type(self), "AutoModel": model_class}
            self.auto_map = {
                auto: f"{own.__module__.rpartition('.')[2]}.{own.__name__}"
                for auto, own in classes.items()
            }
            Path(save_directory).mkdir(parents=True, exist_ok=True)
            write_bundle([own.__module__ for own in classes.values()], Path(save_directory))
        super().save_pretrained(save_directory, *args, **kwargs)
