"""Decode a folder of score files, through `ctckit decode --manifest`. It needs ctckit[dask].

    python examples/dask_decode.py FOLDER --vocab vocab.json --lm english.arpa > transcripts.jsonl

The options are that command's. The cluster is local unless --scheduler names one.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("folder", type=Path, help="holds .npy files of [T,C] logits")
for name in ("--vocab", "--blank", "--lm", "--frame-seconds", "--workers", "--scheduler"):
    parser.add_argument(name, default=argparse.SUPPRESS)
given = vars(parser.parse_args())
if not (files := sorted(given.pop("folder").resolve().glob("*.npy"))):
    parser.error("the folder holds no .npy file")
workers = given.pop("workers", os.cpu_count())
given |= {} if "scheduler" in given else {"workers": workers}

with tempfile.TemporaryDirectory() as folder:
    manifest = Path(folder, "manifest.jsonl")
    manifest.write_text("".join(json.dumps({"scores_filepath": str(it)}) + "\n" for it in files))
    options = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
    command = [sys.executable, "-m", "ctckit", "decode", "--manifest", str(manifest), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        for item in map(json.loads, process.stdout or ()):
            if "error" in item:
                print(f"{item['scores_filepath']}: {item['error']}", file=sys.stderr)
            else:
                print(json.dumps(item["result"]))
sys.exit(process.returncode)
