"""The arguments and options that several commands share."""

from tercet.cli.options import Declared, argument, option, panel, switch
from tercet.data import FORMATS
from tercet.data.corpus.reading import InputFormat
from tercet.metric.triple_f1.matching import Mode

# 1 is a job that stopped and 2 a mistake in the command line.
FINISHED_WITH_BAD_DOCUMENTS = 3

MODEL = argument("MODEL", "A model or an export, by folder or Hub id, or a schema file.")
CORPUS = argument(
    "CORPUS",
    "A file of texts, rows or annotated data, a document or a folder of them, a Hub dataset "
    "(owner/name or owner/name:split), or - for standard input.",
)
OVERWRITE = switch("Also replace files that Tercet did not write, or that have changed since.")
JSON = switch("Print one JSON object, not tables.", flags=["--json"])
MODE = option(
    Mode,
    "What a subject or object must share with the gold: its whole text (exact), its offsets "
    "(boundaries), its offsets and type (strict), its first-word or last-word, or its cluster "
    "(entity). Default: exact, or entity for gold with clusters across sentences.",
    metavar="MODE",
    case_sensitive=False,
)

READING_ANNOTATIONS = panel(
    "Reading annotations",
    format=option(
        str,
        f"The data's format, if it is not to be recognised: {', '.join(FORMATS)}.",
        metavar="NAME",
    ),
    skip_invalid=switch("Leave out malformed rows and count them; do not stop."),
    no_relation=option(
        list[str],
        "A further label that means no relation, as NA and Other do. Repeatable.",
        metavar="LABEL",
    ),
    keep_relation=option(
        list[str],
        "A label such as Other that is a relation after all. Repeatable.",
        metavar="LABEL",
    ),
    fields=option(
        list[str],
        "Where data in a layout of your own keeps its text, subject, relation, object and so on, "
        "as in subject=head.name. Repeatable.",
        metavar="ROLE=NAME",
        flags=["--field"],
    ),
)

_READING_CORPUS = panel(
    "Reading the corpus",
    text_field=option(str, "The field or column with the text. Default: text."),
    id_field=option(str, "The field or column with the id. Default: id, or else the position."),
    keep_field=option(
        list[str], "Copy this field or column into the records. Repeatable.", metavar="NAME"
    ),
    document=switch("Read a text file as one document."),
    lines=switch("Read each line of a text file as a document."),
    input_format=option(InputFormat, "Default: by the file's extension."),
    encoding=option(str, "The input's character encoding.", "utf-8"),
)


def reading_corpus(*, without: tuple[str, ...] = ()) -> dict[str, Declared]:
    return {name: each for name, each in _READING_CORPUS.items() if name not in without}


THRESHOLDS = panel(
    "What to keep",
    threshold=option(float, "The lowest score. Default: the model's own.", min=0, max=1),
    precision=option(float, "Use the threshold that gave this in validation.", min=0, max=1),
)
RUNNING = panel(
    "Running the model",
    device=option(str, "Such as cpu or cuda:1. Default: a GPU if there is one."),
    dtype=option(str, "float32, bfloat16 or float16. Default: float32 for a trained model."),
    int8=switch("Use 8-bit weights, on a CPU."),
)
BATCHING = panel("Running the model", batch_size=option(int, "Windows of text in a batch.", min=1))
VISIBILITY = panel(
    "Publishing",
    public=switch("Make a new repository public. Default: private."),
    private=switch("Refuse a repository that is public already."),
)
