"""Editors and newcomers can find every public name, and how to use it."""

import inspect
import subprocess
import sys

import pytest

import bayeslaw as bl


def public():
    found = {name: getattr(bl, name) for name in bl.__all__ if name != "__version__"}
    for module in (bl.datasets, bl.plots, bl.tables):
        own = getattr(module, "__all__", None) or [
            name
            for name, value in vars(module).items()
            if getattr(value, "__module__", "") == module.__name__
        ]
        found |= {f"{module.__name__}.{name}": getattr(module, name) for name in own if name[0] != "_"}
    for kind in (bl.Study, bl.Fit, bl.Results, bl.Spec, bl.Plan, bl.Parts):
        found |= {f"{kind.__name__}.{name}": value for name, value in vars(kind).items() if name[0] != "_"}
    return {name: value for name, value in found.items() if inspect.isfunction(value)}


@pytest.mark.parametrize("name", public())
def test_every_public_function_has_arguments_a_result_and_an_example(name):
    function = public()[name]
    text, signature = inspect.getdoc(function), inspect.signature(function)
    assert ">>>" in text
    assert "Returns:" in text or signature.return_annotation in (None, "None")
    assert "Args:" in text or not set(signature.parameters) - {"self", "study"}


@pytest.mark.slow
def test_a_type_checker_sees_the_public_names(tmp_path):
    (tmp_path / "user.py").write_text(
        "import bayeslaw as bl\nreveal_type(bl.load('x')['A'])\nbl.load('x').bset()\n"
    )
    root = inspect.getfile(bl).removesuffix("bayeslaw/__init__.py")
    said = subprocess.run(
        [sys.executable, "-m", "mypy", tmp_path / "user.py"], cwd=root, capture_output=True, text=True
    ).stdout
    assert "bayeslaw.fits.fit.Fit" in said
    assert 'has no attribute "bset"' in said
