"""The `ctckit` command: running it, and turning whatever goes wrong into one line."""

import errno
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence

from tqdm import tqdm

from ._cli.errors import cause
from ._cli.options import parser
from ._text.files import write_whole

# As a shell reports a program that SIGINT or SIGPIPE ended.
INTERRUPTED, PIPE_CLOSED = 130, 141

# Not a part of a path, as in kind=clean/talk.npy.
_ARGUMENT = re.compile(r'\b(blank|byte_level|kind|lm_unit|unit)=(?:"(\w+)"|(-?\d)(?= ))')
_OTHER_ADVICE = {
    "check_lm=False": "--no-check-lm",
    "as lm, or pass lm=None": "as --lm, or pass --no-lm",
    "as unigrams or a lexicon": "as --unigrams or a --lexicon",
    "`language`": "--language",
    'format="lines"': "--vocab-format lines",
    'format="flashlight"': "--vocab-format flashlight",
}


def _tell(what: str, message: object) -> None:
    """Where the library advises an argument, as in kind="probs", advise the option."""
    line = " ".join(f"ctckit: {what}: {message}".splitlines())
    line = _ARGUMENT.sub(lambda it: f"--{it[1].replace('_', '-')} {it[2] or it[3]}", line)
    for argument, option in _OTHER_ADVICE.items():
        line = line.replace(argument, option)
    if sys.stderr is not None:
        tqdm.write(line, sys.stderr)


def _print(text: str) -> None:
    try:
        with tqdm.external_write_mode():
            print(text, end="", flush=True)
    except OSError as error:
        # Python would try the rest of the buffer again at its exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # Its code for a closed pipe.
            raise BrokenPipeError from None
        raise


def _run(argv: Sequence[str] | None) -> None:
    options = vars(parser().parse_args(argv))
    command, output = options.pop("command"), options.pop("output", None)
    if output is not None:
        if not os.path.isdir(os.path.dirname(output) or "."):  # Before the work, not after it.
            raise ValueError(f"{output}: there is no such folder")
        write_whole(output, "".join(command(**options)).encode(errors="backslashreplace"))
        return
    if sys.stdout is None:
        raise ValueError("standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    for text in command(**options):
        _print(text)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    told = set()

    def warn(message: Warning | str, *_: object, **__: object) -> None:
        gist = re.sub(r"\d+", "", str(message))  # Each file would give its own figures.
        if gist not in told:
            told.add(gist)
            _tell("warning", message)

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = warn
            _run(argv)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except (OSError, ValueError, TypeError, MemoryError, ImportError) as error:
        _tell("error", cause(error))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
