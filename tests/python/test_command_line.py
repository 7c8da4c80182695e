import contextlib
import inspect
import io
import json
import os
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import ctckit
import numpy as np
import pytest
from ctckit.__main__ import main
from spoken import AWKWARD, EXAMPLES, LETTERS, peaks

MODEL = "\\data\\\nngram 1=4\n\n\\1-grams:\n-7 <unk>\n-9 <s>\n-0.3 </s>\n-0.3 cat\n\n\\end\\\n"
COMMAND = [sys.executable, "-m", "ctckit"]
PLAN = "plan --batch 4 --time 2000 --label 300 --classes 32"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("v.json").write_text(json.dumps(LETTERS))
    Path("lm.arpa").write_text(MODEL)
    Path("t.txt").write_bytes("\ufeffHi,\r\nyou!\r\n\r\n".encode())
    np.save("hi.npy", peaks("_HII_|_YOU|___"))
    unsure = peaks("KAT__")
    unsure[0, LETTERS.index("C")] = 11.5
    np.save("kat.npy", unsure)


@pytest.fixture
def run(capsys):
    def run(line, *more, status=0, warnings=0):
        """Return the output, or the one line of an error."""
        try:
            code = main([*line.split(), *more])
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        assert (code, len(err.splitlines())) == (status, int(status != 0) + warnings), err
        return err if status else out

    return run


def test_short_forms_of_the_first_options_stay(run):
    short = run("decode kat.npy --vocab v.json --lm lm.arpa --unk=-3")
    assert short == run("decode kat.npy --vocab v.json --lm lm.arpa --unknown-penalty -3")
    assert run("decode hi.npy --vocab v.json --no --word-b 1") == run(
        "decode hi.npy --vocab v.json --no-merge-repeats --word-bonus 1"
    )
    assert "ambiguous" in run("decode hi.npy --vocab v.json --beam 3", status=2)


def test_decode_prints_a_line_for_each_item(run):
    batch = np.stack([peaks("A|B_"), peaks("____"), peaks("C___")]).astype(np.float16)
    batch[2, 2:] = -100
    np.save("batch.npy", np.asfortranarray(batch))
    np.save("no frames.npy", peaks(""))
    assert run("decode --vocab v.json hi.npy batch.npy", "no frames.npy") == "HI YOU\nA B\n\nC\n\n"
    lines = run("decode --vocab v.json --format json --threads 1" + " batch.npy" * 7).splitlines()
    assert [json.loads(line)["name"] for line in lines] == ["batch-0", "batch-1", "batch-2"] * 7


def test_decode_options_reach_the_decoder(run):
    Path("words").write_bytes(b"\xef\xbb\xbfcat\r\n\r\n")
    line = "decode kat.npy --vocab v.json "
    for options in (
        "--lm lm.arpa",
        "--lexicon words",
        "--hotwords at cat",
        "--hotwords-file words",
    ):
        assert run(line + options) == "CAT\n"
    for options in (
        "",
        "--lm lm.arpa --lm-weight 0 --unknown-penalty 0 --word-bonus 0",
        "--hotwords cat --hotword-weight 0.1",
    ):
        assert run(line + options) == "KAT\n"
    assert run(line + "--top-paths 2") == "KAT\nCAT\n"
    assert run("decode hi.npy --vocab v.json --no-merge-repeats") == "HII YOU\n"
    assert run("decode hi.npy --vocab v.json --word-delimiter", "Y") == "HI| OU|\n"


def test_the_beams_confidence(run):
    scores = peaks("A_")
    scores[0, LETTERS.index("B")] = 12
    np.save("tie.npy", scores)
    line = "decode tie.npy --vocab v.json --beam-width 2 --format ctm"
    confidences = [float(run(line + it).split()[-1]) for it in ("", " --confidence beam")]
    assert confidences == pytest.approx([0.5, 0.25], abs=0.01)


def test_vocabulary_options(run):
    Path("letters").write_text("\n".join(LETTERS[1:]))
    np.save("last.npy", np.roll(peaks("A|B___"), -1, axis=1))
    assert "--blank prepend" in run("decode hi.npy --vocab letters", status=1)
    assert run("decode hi.npy --vocab letters --blank prepend") == "HI YOU\n"
    assert run("decode hi.npy --vocab letters --vocab-format paddleocr") == "HI|YOU|\n"
    assert run("decode last.npy --vocab letters --vocab-format deepspeech") == "A B\n"
    assert run("decode hi.npy --vocab v.json --blank -29") == "HI YOU\n"


def test_align_and_loss(run):
    line = "align hi.npy --vocab v.json --text-file t.txt"
    words = json.loads(run(line))["words"]
    assert [(w["text"], w["start"], w["end"]) for w in words] == [
        ("Hi,", 0.02, 0.08),
        ("you!", 0.14, 0.2),
    ]
    assert run(line + " --format ctm --frame-seconds 1").startswith("hi 1 1.00 3.00 Hi, 1.000\n")
    assert "\nxmax = 0.28\n" in run(line + " --format TextGrid")
    assert run(line + " --format srt -o out.srt") == ""
    assert Path("out.srt").read_text() == "1\n00:00:00,020 --> 00:00:00,200\nHi, you!\n\n"
    assert 0 < float(run("loss hi.npy --vocab v.json --text-file t.txt")) < 0.01
    assert run("loss kat.npy --vocab v.json --text-file t.txt") == "inf\n"


def test_align_with_gaps(run):
    Path("long.txt").write_text("A preface that nobody reads aloud.\n" + "Hi, you! " * 8)
    np.save("long.npy", np.tile(np.load("hi.npy"), (8, 1)))
    found = json.loads(run("align long.npy --vocab v.json --text-file long.txt --gaps"))
    assert [line["spoken"] for line in found["lines"]] == [False, True]


def test_plan_and_info(run):
    limits = {"memory_limit": 2**20 * 1.5, "threads": 2, "constraints": {"parallel": {"label": 2}}}
    expected = ctckit.plan_ctc_loss(4, 2000, 300, 32, **limits)
    line = PLAN + ' --memory-limit 1.5MiB --threads 2 --constraints \ufeff{"parallel":{"label":2}}'
    assert run(line).strip() == str(expected).strip()
    assert ctckit.LossPlan.from_json(run(line + " --format json")) == expected
    assert json.loads(run("info --format json")) == ctckit.info()
    assert f"version: {ctckit.__version__}\n" in run("info")
    for command in ("", "decode", "align", "loss", "plan", "info"):
        assert run(command + " --help").startswith("usage: ctckit")


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("", 2, "COMMAND"),
        ("decode hi.npy", 2, "--vocab"),
        ("decode hi.npy --vocab v.json --blank last", 2, "'last' is not a class number"),
        ("decode hi.npy --vocab v.json --frame-seconds 0", 2, "frame_seconds is 0"),
        ("decode gone.npy --vocab v.json", 1, "gone.npy: No such file"),
        ("decode kind=a/blank=0.npy --vocab v.json", 1, "kind=a/blank=0.npy: No such file"),
        ("decode hi.npy --vocab t.txt", 1, "(--blank 0 and --blank -1 are common)"),
        ("decode hi.npy --vocab .", 1, "folder .: it has none of"),
        ("decode hi.npy --vocab hi.npy", 1, "hi.npy has a zero byte, so it is not UTF-8"),
        ("decode . --vocab v.json", 1, ".: Is a directory"),
        ("decode t.txt --vocab v.json", 1, "t.txt is not a whole .npy file"),
        ("decode cut.npy --vocab v.json", 1, "cut.npy is not a whole .npy file"),
        ("decode empty.npy --vocab v.json", 1, "empty.npy is not a whole .npy file"),
        ("decode objects.npy --vocab v.json", 1, "objects.npy is not a whole .npy file"),
        ("decode integers.npy --vocab v.json", 1, "integers.npy: scores has type int"),
        ("decode hi.npy narrow.npy --vocab v.json", 1, "narrow.npy: "),
        ("decode hi.npy nan.npy --vocab v.json", 1, "nan.npy: "),
        ("decode hi.npy kat.npy --vocab v.json --format srt", 1, "one recording"),
        ("decode hi.npy --vocab v.json --lm gone.arpa", 1, "gone.arpa"),
        ("decode hi.npy --vocab v.json --lm t.txt", 1, "t.txt"),
        ("decode hi.npy --vocab v.json --lm lm.arpa --lm-unit token", 1, "(--no-check-lm takes"),
        ("decode hi.npy --vocab mms.json", 1, "pass --language"),
        ("decode hi.npy --vocab v.json --beam-width 0", 1, "beam_width"),
        ("decode hi.npy --vocab v.json --top-paths 2 --format ctm", 1, "text or json"),
        ("decode hi.npy --vocab v.json --top-paths 0", 1, "top_paths"),
        ("decode hi.npy --vocab v.json --threads 0", 1, "threads is 0"),
        ("decode hi.npy --vocab v.json -o gone/out", 1, "gone/out: there is no such folder"),
        ("align kat.npy --vocab v.json --text-file t.txt", 1, "needs 6 frames"),
        ("align hi.npy --vocab v.json --text-file t.txt --plot p.bmp", 1, "must end in .png"),
        ("loss nan.npy --vocab v.json --text-file t.txt", 1, "frame 0"),
        (PLAN + " --memory-limit lots", 2, "'lots' is not a size"),
        (PLAN + " --memory-limit 1kB", 1, "least workspace"),
        (PLAN + " --constraints {", 1, "not valid JSON"),
    ],
)
def test_a_mistake_gets_one_line(run, line, status, cause):
    Path("cut.npy").write_bytes(Path("hi.npy").read_bytes()[:-1])
    Path("empty.npy").touch()
    Path("mms.json").write_text('{"eng": {"<pad>": 0}}')
    np.save("objects.npy", np.array([[None]]))
    np.save("integers.npy", peaks("A").astype(int))
    np.save("narrow.npy", peaks("A")[:, :9])
    np.save("nan.npy", peaks("A") * np.nan)
    assert cause in run(line, status=status)


@pytest.mark.posix("mkfifo")
def test_scores_in_a_pipe_are_refused(run):
    os.mkfifo("pipe")
    assert "pipe is a pipe" in run("decode pipe --vocab v.json", status=1)


def test_wildcards_are_expanded_where_no_shell_does_it(run, monkeypatch):
    os.rename("kat.npy", "[a].npy")
    monkeypatch.setattr("ctckit._cli.combinations.sys", SimpleNamespace(platform="win32"))
    assert run("decode --vocab v.json *.npy [a].npy h?.npy") == "KAT\nHI YOU\n" * 2
    assert "*.wav: " in run("decode --vocab v.json *.wav", status=1)


def test_a_failure_leaves_the_output_untouched(run):
    Path("out").write_text("old")
    before = sorted(Path().iterdir())
    run("decode --vocab v.json --threads 1 -o out" + " hi.npy" * 20 + " gone.npy", status=1)
    assert (Path("out").read_text(), sorted(Path().iterdir())) == ("old", before)


def test_a_warning_is_one_line_once(capsys):
    np.save("probs.npy", peaks("A__") / 12)
    assert main(["decode", *["probs.npy"] * 20, "--vocab", "v.json", "--threads", "1"]) == 0
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("ctckit: warning: scores look like probabilities")
    assert line.endswith("pass --kind probs")


def test_an_empty_text_gets_a_warning(capsys):
    Path("t.txt").write_text("\n")
    assert main(["align", "hi.npy", "--vocab", "v.json", "--text-file", "t.txt"]) == 0
    assert capsys.readouterr().err == "ctckit: warning: t.txt holds no text\n"


@pytest.mark.parametrize("command", ["loss", "align --format textgrid"])
def test_padding_changes_nothing(run, command):
    scores = np.load("hi.npy")
    np.save("padded.npy", np.concatenate([scores, np.full_like(scores, -100)])[None])
    line = f"{command} --vocab v.json --text-file t.txt"
    assert run(line, "padded.npy") == run(line, "hi.npy")


def test_the_files_before_a_bad_one_are_decoded(capsys):
    assert main(["decode", "--vocab", "v.json", "hi.npy", "absent.npy", "kat.npy"]) == 1
    out, err = capsys.readouterr()
    assert (out, "absent.npy" in err) == ("HI YOU\n", True)


def test_a_plot_of_scores_that_omit_the_delimiter(run):
    Path("keys.txt").write_text("\n".join(LETTERS[1:]))
    run("align hi.npy --vocab keys.txt --vocab-format paddleocr --text-file t.txt --plot p.svg")
    assert "you!" in Path("p.svg").read_text("utf-8")


def test_the_plot_shows_text_as_it_is(run):
    Path("odd.txt").write_text(" ".join(AWKWARD), "utf-8")
    data = EXAMPLES / "data"
    files = str(data / "utterance.npy"), "--vocab", str(data / "vocab.json")
    run("align --text-file odd.txt --plot p.svg", *files, warnings=1)  # It fits badly.
    texts = ElementTree.parse("p.svg").iter("{http://www.w3.org/2000/svg}text")
    assert {*AWKWARD, "blank", "|"} <= {text.text for text in texts}
    run("align hi.npy --vocab v.json --plot P.PNG --text-file t.txt")
    assert Path("P.PNG").read_bytes().startswith(b"\x89PNG")


def test_a_plot_without_matplotlib(run, monkeypatch):
    monkeypatch.delitem(sys.modules, "ctckit._cli.plot", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "ctckit[plot]" in run(
        "align hi.npy --vocab v.json --text-file t.txt --plot p.png", status=1
    )


def test_the_installed_command_writes_utf8_in_any_locale():
    tokens = ["<blk>", " ", "é", "好"]
    Path("v.json").write_text(json.dumps(tokens, ensure_ascii=False), "utf-8")
    np.save("好.npy", peaks("é_ 好__", tokens))
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    program = Path(sysconfig.get_path("scripts")) / "ctckit"
    line = "decode 好.npy --vocab v.json --format json --hotwords é"
    found = json.loads(subprocess.check_output([program, *line.split()], env=ascii_only).decode())
    assert (found["name"], [word["text"] for word in found["words"]]) == ("好", ["é", "好"])


def test_standard_output_gets_the_bytes_that_a_file_gets(monkeypatch):
    Path("t.txt").write_text("Hi — you!", "utf-8")
    line = "align hi.npy --vocab v.json --text-file t.txt --format srt"
    as_on_windows = io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n")
    monkeypatch.setattr(sys, "stdout", as_on_windows)
    assert main(line.split()) == main([*line.split(), "-o", "out"]) == 0
    assert as_on_windows.buffer.getvalue() == Path("out").read_bytes()
    assert Path("out").read_bytes().endswith("\nHi — you!\n\n".encode())


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "info"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.posix("pseudo-terminal")
def test_a_terminal_sees_progress_and_ctrl_c_is_quiet():
    import termios

    terminal, screen = os.openpty()
    termios.tcsetwinsize(screen, (24, 80))
    np.save("long.npy", np.tile(peaks("A|___"), (4000, 1)))
    line = "decode --vocab v.json --threads 1 -o out" + " long.npy" * 3000
    with subprocess.Popen(
        [*COMMAND, *line.split()],
        stderr=screen,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(screen)
        shown = os.read(terminal, 4096)
        process.send_signal(signal.SIGINT)
    with contextlib.suppress(OSError):  # Nothing more was written.
        shown += os.read(terminal, 4096)
    os.close(terminal)
    assert (process.returncode, Path("out").exists()) == (130, False)
    assert b"/3000" in shown
    assert b"Traceback" not in shown


def test_subtitle_options(run):
    align = "align hi.npy --vocab v.json --text-file t.txt"
    assert run(f"{align} --format srt --cues lines --min-seconds 1").splitlines() == [
        *("1", "00:00:00,020 --> 00:00:00,140", "Hi,", ""),
        *("2", "00:00:00,140 --> 00:00:00,280", "you!", ""),
    ]
    assert [it["text"] for it in json.loads(run(f"{align} --cues lines"))["lines"]] == [
        "Hi,",
        "you!",
    ]
    decode = "decode hi.npy --vocab v.json --format vtt"
    two_lines = f"{decode} --max-columns 3 --max-lines 2"
    assert run(f"{two_lines} --word-times").splitlines()[3:5] == ["HI", "<00:00:00.140>YOU"]
    assert run(f"{two_lines} --max-seconds 0.1") == run(f"{decode} --cues words") != run(decode)

    assert "invalid choice" in run(f"{decode} --cues lines", status=2)
    assert "max_seconds is 0.0" in run(f"{decode} --max-seconds 0", status=2)
    assert "--word-times needs --format vtt" in run(f"{align} --format srt --word-times", status=2)
    assert "--max-lines needs --format srt or vtt" in run(f"{align} --max-lines 2", status=2)


def test_decode_has_an_option_for_each_argument_of_a_decoder(run):
    options = run("decode --help").replace("--no-", "--").split()
    for name in inspect.signature(ctckit.Decoder).parameters.keys() - {"vocabulary"}:
        assert f"--{name.replace('_', '-')}" in options
