"""Checks that imports run one way: down the layers, and never in a circle between files."""

import graphlib
import re
import sys
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "src"

# From the top. A module may import from its own layer and from those below.
LAYERS = [
    {"lib", "main", "fuzz"},
    {"cli", "tui", "api"},
    {"runner"},
    {"report", "heatmap"},
    {"suite"},
    {"store"},
    {"engine"},
    {"analysis"},
    {"check"},
    {"scan"},
    {"load", "spec"},
    {"rule", "format", "tensor"},
    {"choice", "error", "parallel", "progress", "simd", "sort", "text"},
]

Module = tuple[str, ...]


def module_of(file: Path) -> Module:
    parts = file.relative_to(SOURCE).with_suffix("").parts
    return parts[:-1] if parts[-1] == "mod" else parts


def code_of(file: Path) -> str:
    """Without comments and without the tests at its end, which may import anything."""
    code = re.split(r"#\[cfg\(test\)\]\s*(?:pub\S* )?mod \w+ \{", file.read_text())[0]
    return re.sub(r"//.*", "", code)


def expand(tree: str) -> list[list[str]]:
    """Each path in a `use` tree such as `a::{b, c::{d, e}}`."""
    innermost = re.compile(r"([\w:]*)\{([^{}]*)\}")
    while group := innermost.search(tree):
        items = [group[1] + item.strip() for item in group[2].split(",") if item.strip()]
        tree = tree[: group.start()] + ",".join(items) + tree[group.end() :]
    return [path.strip().split("::") for path in tree.split(",")]


class Crate:
    def __init__(self) -> None:
        files = [file for file in SOURCE.rglob("*.rs") if "tests" not in "/".join(module_of(file))]
        self.code = {module_of(file): code_of(file) for file in files}

    def uses(self, module: Module) -> list[list[str]]:
        trees = re.findall(r"\buse ([^;]+);", self.code[module])
        inline = re.findall(r"(?<!use )(?<!\(in )\b((?:crate|super)(?:::\w+)+)", self.code[module])
        return [path for tree in trees + inline for path in expand(tree)]

    def exports(self, module: Module) -> list[list[str]]:
        trees = re.findall(r"\bpub(?:\([^)]*\))? use ([^;]+);", self.code.get(module or ("lib",), ""))
        return [path for tree in trees for path in expand(tree)]

    def home(self, module: Module, path: list[str]) -> Module | None:
        """The file that defines what `path` names, through any re-exports."""
        if path[0] not in ("crate", "super") and (*module, path[0]) not in self.code:
            return None
        place = module
        for word in path:
            name = word.split(" as ")[0]
            if name == "crate":
                place = ()
            elif name == "super":
                place = place[:-1]
            elif (*place, name) in self.code:
                place = (*place, name)
            else:
                passed_on = [use for use in self.exports(place) if use[-1].split(" as ")[-1] == name]
                return (self.home(place, passed_on[0]) if passed_on else None) or place
        return place

    def imports(self, module: Module) -> set[Module]:
        homes = {self.home(module, path) for path in self.uses(module)}
        return {home for home in homes if home and home != module}


def depth(module: Module) -> int:
    return next(depth for depth, layer in enumerate(LAYERS) if module[0] in layer)


def main() -> None:
    crate = Crate()
    graph = {module: crate.imports(module) for module in crate.code}
    faults = [
        f"{'/'.join(module)} imports {'/'.join(other)}, which is above it"
        for module, others in graph.items()
        for other in others
        if depth(other) < depth(module)
    ]
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            break
        except graphlib.CycleError as error:
            circle = error.args[1]
            faults.append("a circle: " + " <- ".join("/".join(module) for module in circle))
            graph[circle[1]].discard(circle[0])
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
