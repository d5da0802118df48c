"""The order of the source folders: each includes only itself and those before it."""

import ast
import graphlib
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Each layer's folders, lowest first. "." is the layer's own folder, and "include" has its public
# headers.
LAYERS = {
    "core": (
        "include support fields ir interpreter circuit operators numpy language transforms "
        "adjoint . io/include io/base io/tables io/pictures io/hdf5 io/variables io/tiff io/vti "
        "io/zarr io/reading io/writing io"
    ),
    "optimizer": "kernel tiling passes schedule .",
    "allocation": ". partition",
    "opencl": "include device generator queue routines executor",
    "actors": "include base device host transport cluster compile supervisor gradient embedding .",
    "runner": "include .",
    "apps": "serve cli bench",
    "python": "native",
}
ORDER = [Path(layer, folder) for layer, folders in LAYERS.items() for folder in folders.split()]
JIT_FOLDERS = "core arrays interpreter passes stages .".split()
ONLY_USER = {"CL": "opencl", "caf": "actors", "nanobind": "python"}


def folder_of(file):
    return file.parent.parent if file.parent.name == "pinion" else file.parent


def read_includes():
    """Maps each source file to what it includes: paths for the project's, names for the others."""
    files = [
        path.relative_to(ROOT) for layer in LAYERS for path in (ROOT / layer).rglob("*.[ch]pp")
    ]
    public = {f"pinion/{file.name}": file for file in files if file.parent.name == "pinion"}
    return {
        file: [
            Path(name) if quote == '"' else public.get(name, name)
            for quote, name in re.findall(r'#include ([<"])(.+?)[>"]', (ROOT / file).read_text())
        ]
        for file in files
    }


def fault_in(file, included):
    """Returns the rule that one #include breaks, if any."""
    layer = file.parts[0]
    if isinstance(included, str):
        user = ONLY_USER.get(included.split("/")[0], layer)
        return None if user == layer else f"only {user}/ may use it"
    folder, other = folder_of(file), folder_of(included)
    if other not in ORDER:
        return "an include must give the path from the root"
    if ORDER.index(other) > ORDER.index(folder):
        return f"{other}/ comes after {folder}/"
    is_private = other.name != "include"
    if folder.name == "include" and is_private:
        return "a public header includes only public ones"
    if layer == "apps" and is_private and other.parts[0] != "apps" and other.name != "support":
        return "apps/ uses only public headers and core/support/"
    if layer == "python" and is_private and other.name not in ("native", "serve", "support"):
        return "python/ uses only public headers, core/support/ and apps/serve/"
    if other.is_relative_to("core/io") and layer not in ("core", "runner", "apps", "python"):
        return "core/io/ serves only runner/, apps/ and python/"
    return None


def read_imports():
    """Maps each module of the Python package to those that it imports from the package."""
    top = ROOT / "python"
    modules = {
        ".".join(path.relative_to(top).with_suffix("").parts): path
        for path in (top / "pinion").rglob("*.py")
    }
    return {
        path.relative_to(top): {
            modules[name].relative_to(top)
            for node in ast.walk(ast.parse(path.read_text()))
            if isinstance(node, ast.ImportFrom)
            for name in [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
            if name in modules
        }
        for path in modules.values()
    }


class PythonLayout(unittest.TestCase):
    imports = read_imports()

    def test_no_modules_import_each_other(self):
        self.assertTrue(list(graphlib.TopologicalSorter(self.imports).static_order()))

    def test_the_folders_of_jit_keep_their_order(self):
        ranks = {Path("pinion/_jit", name): rank for rank, name in enumerate(JIT_FOLDERS)}
        self.assertEqual({x.parent for x in self.imports if "_jit" in x.parts}, set(ranks))
        faults = [
            f"{module} imports {other}"
            for module, others in self.imports.items()
            for other in others
            if ranks.get(other.parent, -1) > ranks.get(module.parent, len(ranks))
        ]
        self.assertEqual(faults, [])


class Layout(unittest.TestCase):
    includes = read_includes()

    def test_the_order_names_exactly_the_folders_that_exist(self):
        self.assertEqual({folder_of(file) for file in self.includes}, set(ORDER))

    def test_every_include_keeps_the_order(self):
        faults = [
            f"{file} includes {included}, but {fault}"
            for file, all_included in self.includes.items()
            for included in all_included
            if (fault := fault_in(file, included))
        ]
        self.assertFalse(faults, "\n" + "\n".join(faults))

    def test_one_header_gives_the_whole_public_interface(self):
        reached, unvisited = set(), {Path("runner/include/pinion/pinion.hpp")}
        while unvisited:
            reached |= unvisited
            included = {one for file in unvisited for one in self.includes[file]}
            unvisited = {one for one in included if isinstance(one, Path)} - reached
        public = {file for file in self.includes if file.parent.name == "pinion"}
        self.assertEqual([file.name for file in public - reached], ["supervisor.hpp"])

    def test_no_modules_include_each_other(self):
        """A module is a private header together with the source file of the same name."""
        uses = {}
        for file, all_included in self.includes.items():
            module = file.with_suffix("")
            others = {one.with_suffix("") for one in all_included if isinstance(one, Path)}
            uses.setdefault(module, set()).update(others - {module})
        try:
            graphlib.TopologicalSorter(uses).prepare()
        except graphlib.CycleError as error:
            self.fail("a cycle of includes: " + ", ".join(map(str, error.args[1])))

    def test_each_rule_finds_its_fault(self):
        for file, included, fault in [
            ("optimizer/kernel/a.cpp", Path("optimizer/tiling/b.hpp"), "comes after"),
            ("core/ir/a.cpp", Path("actors/include/pinion/b.hpp"), "comes after"),
            ("core/ir/a.cpp", Path("b.hpp"), "path from the root"),
            ("runner/include/pinion/a.hpp", Path("core/ir/b.hpp"), "only public ones"),
            ("apps/cli/a.cpp", Path("runner/b.hpp"), "only public headers"),
            ("python/native/a.cpp", Path("apps/cli/b.hpp"), "only public headers"),
            ("actors/base/a.cpp", Path("core/io/include/pinion/b.hpp"), "serves only"),
            ("actors/base/a.cpp", "CL/cl.h", "only opencl/"),
            ("runner/a.cpp", "caf/actor.hpp", "only actors/"),
        ]:
            with self.subTest(file=file, included=included):
                self.assertIn(fault, fault_in(Path(file), included))
