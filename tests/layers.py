"""Holds the C and CUDA source to the rules under "Folders" in docs/architecture.md."""

import graphlib
import re
import sys
from pathlib import Path

# Of ISO C, all but the clock, signals, threads and locales; and the compiler's vector headers.
PORTABLE_HEADER = re.compile(
    r"(assert|errno|fenv|float|inttypes|limits|math|std\w+|string|\w*intrin|arm_neon|cpuid)\.h"
)
# What those headers also declare, though it asks the system.
SYSTEM_CALL = re.compile(r"\b((?:secure_)?getenv|setenv|system|popen|fileno|fdopen|realpath)\(")
FOUNDATION = ["base", "simd", "os"]


def includes(root, path):
    """The project's files that one includes, looked up as the compiler does."""
    for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', read(root, path), re.MULTILINE):
        for folder in (path.parent, "include", "src", "cuda"):
            if (found := (root / folder / name).resolve()).is_file():
                yield found.relative_to(root)
                break


def read(root, path):
    return re.sub(r"/\*.*?\*/", "", (root / path).read_text("utf-8"), flags=re.DOTALL)


def wrong_directions(root, graph):
    table = (root / "docs" / "architecture.md").read_text("utf-8")
    layers = re.findall(r"^\| `src/([\w/]+)/`", table, re.MULTILINE)

    def layer_of(path):
        return next((it for it in layers if path.is_relative_to(f"src/{it}")), None)

    for path, included in graph.items():
        private = [it for it in included if it.is_relative_to("src")]
        if path.is_relative_to("python"):
            yield from (f"{path} includes {it}, which is not public" for it in private)
        elif own := layer_of(path):
            allowed = FOUNDATION + layers[: layers.index(own) + 1]
            wrong = (it for it in private if layer_of(it) not in allowed)
            yield from (f"{path} includes {it}, of a later folder" for it in wrong)
        elif path.is_relative_to("src") and path.parent != Path("src"):
            yield f"{path} lies in a folder that the table lacks"


def circles(graph):
    """A source file and its header count as one."""
    units = {}
    for path, included in graph.items():
        unit = path.with_suffix("")
        units.setdefault(unit, set()).update({it.with_suffix("") for it in included} - {unit})
    while True:
        try:
            return graphlib.TopologicalSorter(units).prepare()
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield "a circle of includes: " + " -> ".join(map(str, circle))
            units[circle[0]].remove(circle[1])


def system_calls(root, graph):
    for path in graph:
        if path.is_relative_to("src") and not path.is_relative_to("src/os"):
            text = read(root, path)
            headers = re.findall(r"#\s*include\s*<(.+?)>", text)
            names = [it for it in headers if not PORTABLE_HEADER.fullmatch(it)]
            for name in names + SYSTEM_CALL.findall(text):
                yield f"{path} uses {name}, but only src/os may call the system"


def faults(root):
    graph = {
        path: sorted(includes(root, path))
        for folder in ("src", "cuda", "python/ext")
        for path in sorted(it.relative_to(root) for it in (root / folder).rglob("*"))
        if path.suffix in (".c", ".h", ".cu")
    }
    return [*wrong_directions(root, graph), *circles(graph), *system_calls(root, graph)]


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).resolve().parents[1])) or None)
