"""Inference and training code imports under the Python that Triton embeds."""

import subprocess
import tomllib

from tests.support.corpora import ROOT

# Triton's environment has no training libraries, so placeholders stand in for absent modules.
IMPORT_SCRIPT = """
import importlib, importlib.abc, importlib.util, sys, types

class Placeholder(type):
    def __getattr__(cls, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return Placeholder(name, (), {})
    def __call__(cls, *arguments, **options):
        return arguments[0] if arguments and isinstance(arguments[0], types.FunctionType) else cls
    def __getitem__(cls, key):
        return cls

class PlaceholderFinder(importlib.abc.Loader):
    def find_spec(self, name, path, target=None):
        if name.partition(".")[0] in sys.argv[2].split():
            return importlib.util.spec_from_loader(name, self, is_package=True)
    def exec_module(self, module):
        module.__getattr__ = lambda name: Placeholder.__getattr__(None, name)

sys.path.insert(0, sys.argv[1])
sys.meta_path.append(PlaceholderFinder())
for name in sys.argv[3:]:
    print(importlib.import_module(name).__name__)
"""
PLACEHOLDER_MODULES = (
    "bs4 huggingface_hub nervaluate rich scipy sklearn torch torchcrf transformers "
    "triton_python_backend_utils"
)


def list_python_312_modules():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["ruff"]
    paths = [
        path.relative_to(ROOT / "lib")
        for templates in settings["per-file-target-version"]
        if templates.startswith("lib/")
        for path in ROOT.glob(templates)
        if path.suffix == ".py"
    ]
    return [".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in paths]


def test_inference_and_training_modules_import_under_triton_interpreter(installation):
    modules = list_python_312_modules()
    assert {"peshkar.models", "peshkar.training", "peshkar.triton.backend"} <= set(modules)
    python = installation.interpreter.executable
    command = [python, "-IBc", IMPORT_SCRIPT, ROOT / "lib", PLACEHOLDER_MODULES, *modules]
    assert subprocess.check_output(command, text=True).split() == modules
