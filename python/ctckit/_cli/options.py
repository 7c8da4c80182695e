"""The command line's options. One that is not given is left to the library's default."""

import argparse
import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, get_args

from .. import _core
from .._interop.arguments import KINDS
from .._interop.types import FLOAT_NAMES
from .._text.decoder import Decoder
from .._text.decoder_arguments import Confidence, LmUnit, UnknownUnit
from .._text.error_rate import Unit
from .._text.find import find
from .._text.formats import check_frame_seconds, format_transcript
from .._text.vocabulary import BYTE_LEVELS
from .._text.vocabulary_files import FORMATS
from . import commands
from .combinations import settle

_SIZE = re.compile(r"([0-9]+\.?[0-9]*(?:e\+?[0-9]{1,2})?) *(?:([kmgt])(i?))?b?")

# A short form that named one of these in version 0.1.0 still does, whatever options came later.
_FIRST_OPTIONS = """--beam-threshold --beam-width --blank --format --frame-seconds --help
    --hotword-weight --hotwords --hotwords-file --kind --lexicon --lm --lm-unit --lm-weight
    --no-merge-repeats --out-dtype --output --plot --text-file --threads --time --top-paths
    --unknown-penalty --vocab --vocab-format --word-bonus --word-delimiter"""


class _Parser(argparse.ArgumentParser):
    def _spelled_out(self, argument: str) -> str:
        name, equals, value = argument.partition("=")
        own = {option for action in self._actions for option in action.option_strings}
        meant = [it for it in own.intersection(_FIRST_OPTIONS.split()) if it.startswith(name)]
        is_short = name.startswith("--") and name not in own and len(meant) == 1
        return meant[0] + equals + value if is_short else argument

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self.get_default("command"):
            end = args.index("--") if "--" in args else len(args)
            args = [*map(self._spelled_out, args[:end]), *args[end:]]
        found, rest = super().parse_known_args(args, namespace)
        if self.get_default("command") and not rest:
            paths = {it.dest for it in self._actions if it.metavar in ("FILE", "PATH")}
            try:
                settle(vars(found), paths)
            except ValueError as error:
                self.error(str(error))
        return found, rest

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"ctckit: error: {' '.join(message.splitlines())}; see {self.prog} --help\n")


def _size(text: str) -> float:
    if not (size := _SIZE.fullmatch(text.strip().lower())):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size, such as 500000, 2GB or 64MiB")
    power = "kmgt".index(size[2]) + 1 if size[2] else 0
    return float(size[1]) * float((1024 if size[3] else 1000) ** power)


def _blank(text: str) -> int | str:
    if text in ("prepend", "append"):
        return text
    try:
        return int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a class number, prepend or append"
        ) from None


def _seconds(text: str) -> float:
    try:
        return check_frame_seconds(float(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of at least 1")
    return int(text)


def _utf8(text: str) -> str:
    """In an ASCII locale, Python keeps the other bytes of an argument as surrogates."""
    return text.encode(errors="surrogateescape").decode()


def _add_input(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    one = command.add_mutually_exclusive_group(required=True).add_argument
    one("--vocab", metavar="PATH", help="for scores: the tokens' file, or the model's folder")
    one("--model", metavar="NAME", help="for recordings: a Hugging Face model's name or folder")
    add("--device", metavar="NAME", help="where the model runs (default: cuda if there is one)")
    add("--vocab-format", choices=FORMATS, help="default: told from the content")
    add("--blank", type=_blank, metavar="N", help="the blank's class, or prepend or append")
    add("--word-delimiter", type=_utf8, metavar="TOKEN", help="what parts words; '' for nothing")
    add("--language", type=_utf8, metavar="NAME", help="for a file with several vocabularies")
    add("--separator", type=_utf8, metavar="TEXT", help="written between tokens, as for phones")
    add("--byte-level", choices=BYTE_LEVELS, help="the tokens stand for bytes, by this table")
    add("--kind", choices=KINDS, help="what the scores are (default: logits)")
    add("--threads", type=int, metavar="N", help="default: as in `ctckit info`")


def _add_formats(command: argparse.ArgumentParser, *formats: str) -> None:
    add = command.add_argument
    add("--format", type=str.lower, choices=formats, help=f"default: {formats[0]}")
    add("--frame-seconds", type=_seconds, metavar="S", help="default: the model's, or 0.02")
    command.set_defaults(usual_format=formats[0])


def _add_subtitles(command: argparse.ArgumentParser, *cues: str) -> None:
    add = command.add_argument_group("subtitles").add_argument
    add("--cues", type=str.lower, choices=cues, help="what a cue holds (default: sentences)")
    defaults = inspect.signature(format_transcript).parameters
    for name, kind, metavar, meaning in (
        ("max_columns", _count, "N", "the width of a line"),
        ("max_lines", _count, "N", "the most lines in a cue"),
        ("max_seconds", float, "S", "the longest that a cue lasts"),
        ("min_seconds", float, "S", "stretch a shorter cue into the silence after it"),
    ):
        shown = f"{meaning} (default: {defaults[name].default})"
        add(f"--{name.replace('_', '-')}", type=kind, metavar=metavar, help=shown)
    add("--word-times", action="store_true", help="with --format vtt, a time tag for each word")


def _add_corpus(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("a corpus")
    group.add_argument("--manifest", metavar="FILE", help="a JSON object a line, as NeMo's")
    one = group.add_mutually_exclusive_group().add_argument
    one("--workers", type=_count, metavar="N", help="share it among N processes, with Dask")
    one("--scheduler", metavar="ADDRESS", help="or among the workers of a Dask cluster")


def _add_text(command: argparse.ArgumentParser, required: bool = True) -> None:
    add = command.add_argument
    file = add("file", metavar="INPUT", help="a recording, or [T,C] scores in a .npy file")
    file.required = required  # With nargs="?", a file that follows an option would be lost.
    add("--text-file", required=required, metavar="FILE", help="the text, in UTF-8")
    _add_input(command)


def _add_decode(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    files = add("files", nargs="+", metavar="INPUT", help="recordings, or [T,C] or [B,T,C] .npy")
    files.required = False
    _add_corpus(command)
    _add_input(command)
    _add_formats(command, "text", "json", "ctm", "srt", "vtt", "textgrid")
    _add_subtitles(command, "sentences", "words")
    add(
        "--confidence",
        choices=get_args(Confidence),
        help="beam also weighs a word's by the hypotheses that have it (default: labels)",
    )
    add("--top-paths", type=int, metavar="N", help="print up to N lines for each item, best first")
    _add_decoder(command)


def _add_tune(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--manifest", required=True, metavar="FILE", help="a JSON object a line, with its text")
    add("--unit", choices=get_args(Unit), help="what the errors are counted in (default: word)")
    _add_input(command)
    _add_decoder(command)


def _add_decoder(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--lm", metavar="FILE", help="an n-gram model: ARPA, a KenLM binary or a .scorer")
    add("--no-lm", dest="lm", action="store_const", const=None, help="not the folder's own either")
    add("--lm-unit", choices=get_args(LmUnit), help="what the model is over (default: word)")
    add("--no-check-lm", dest="check_lm", action="store_false", help="take one that seems unfit")
    add("--unigrams", metavar="FILE", help="only these words count as known to the model")
    add(
        "--unknown-unit",
        choices=get_args(UnknownUnit),
        help="what pays the unknown penalty (default: character)",
    )
    add(
        "--no-sentence-boundaries",
        dest="sentence_boundaries",
        action="store_false",
        help="show the model neither <s> nor </s>",
    )
    add("--lexicon", metavar="FILE", help="allow only the words that start its lines")
    add("--hotwords", nargs="+", action="extend", type=_utf8, metavar="PHRASE", help="favour these")
    add("--hotwords-file", metavar="FILE", help="a phrase a line, which may end in ' :WEIGHT'")
    add("--extra-words", metavar="FILE", help="names and terms that pay no unknown penalty")
    defaults = inspect.signature(Decoder).parameters
    for name, kind, meaning in (
        ("lm_weight", float, "multiplies the model's score"),
        ("word_bonus", float, "added for each word, with a model"),
        ("unknown_penalty", float, "added for each unit of a word that the model lacks"),
        ("partial_word_penalty", float, "ranks a begun word that starts no known one"),
        ("blank_penalty", float, "taken from the blank on every frame"),
        ("hotword_weight", float, "added for each whole hotword"),
        ("beam_width", int, "the hypotheses to keep"),
        ("beam_threshold", float, "drop what is this many nats behind the best"),
        ("min_log_prob", float, "leave out a frame's classes below this, but for its best"),
    ):
        shown = f"{meaning} (default: {defaults[name].default})"
        add(f"--{name.replace('_', '-')}", type=kind, metavar="N", help=shown)
    add(
        "--no-merge-repeats",
        dest="merge_repeats",
        action="store_false",
        help="every frame that is not blank emits a label",
    )


def _add_align(command: argparse.ArgumentParser) -> None:
    _add_text(command, required=False)
    _add_corpus(command)
    _add_formats(command, "json", "ctm", "srt", "vtt", "textgrid")
    _add_subtitles(command, "sentences", "lines", "words")
    command.add_argument(
        "--gaps", action="store_true", help="pass over speech and words that do not match"
    )
    command.add_argument("--plot", metavar="OUT.png", help="also draw it, as PNG, SVG or PDF")


def _add_find(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("files", nargs="+", metavar="INPUT", help="recordings, or [T,C] or [B,T,C] .npy")
    add("--phrases", nargs="+", action="extend", type=_utf8, metavar="PHRASE", help="find these")
    add("--phrases-file", metavar="FILE", help="or these, a phrase a line")
    least = inspect.signature(find).parameters["threshold"].default
    add("--threshold", type=float, metavar="P", help=f"the least confidence (default: {least})")
    _add_input(command)
    _add_formats(command, "text", "json")


def _add_plan(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--batch", type=int, required=True, metavar="B", help="the most items")
    add("--time", dest="max_time", type=int, required=True, metavar="T", help="the most frames")
    add("--label", dest="max_label", type=int, required=True, metavar="L", help="the most labels")
    add("--classes", type=int, required=True, metavar="C", help="with the blank")
    add("--dtype", choices=FLOAT_NAMES, help="the scores' type (default: float32)")
    add("--out-dtype", choices=FLOAT_NAMES, help="the gradient's type (default: the scores')")
    add("--kind", choices=KINDS, help="what the scores are (default: logits)")
    add("--no-grad", dest="grad", action="store_false", help="plan the loss alone")
    add("--partials", choices=("float16", "float32", "float64"), help="the stored lattice's type")
    add("--threads", type=int, metavar="N", help="default: as in `ctckit info`")
    add("--memory-limit", type=_size, metavar="SIZE", help="the most workspace, such as 64MiB")
    add("--memory-proportion", type=float, metavar="P", help="or this share of the memory")
    add("--constraints", type=_utf8, metavar="JSON", help='such as {"serial": {"time": 8}}')
    add("--measure", action="store_true", help="time the best few plans")
    add("--device", choices=("cpu", "cuda"), help="default: cpu")
    add("--format", choices=("text", "json"), help="default: text")


def _add_info(command: argparse.ArgumentParser) -> None:
    command.add_argument("--format", choices=("text", "json"), help="default: text")


def parser() -> argparse.ArgumentParser:
    """Return a parser whose result holds a `command`, its arguments, and perhaps an `output`."""
    root = _Parser("ctckit", description="Decode, align and score a CTC model's output.")
    root.add_argument("--version", action="version", version=f"ctckit {_core.VERSION}")
    subparsers = root.add_subparsers(required=True, metavar="COMMAND")
    table: dict[Callable[..., Iterator[str]], Callable[[Any], None]] = {
        commands.decode: _add_decode,
        commands.align: _add_align,
        commands.find: _add_find,
        commands.loss: _add_text,
        commands.tune: _add_tune,
        commands.plan: _add_plan,
        commands.info: _add_info,
    }
    for run, add_options in table.items():
        command = subparsers.add_parser(
            run.__name__,
            help=run.__doc__,
            description=run.__doc__,
            argument_default=argparse.SUPPRESS,
        )
        add_options(command)
        command.add_argument("-o", "--output", metavar="FILE", help="write the result here")
        command.set_defaults(command=run)
    return root
