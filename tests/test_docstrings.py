"""Everything public has a numpydoc docstring, and its examples run."""

import doctest
import inspect
import re
from functools import cached_property

import numpy as np
import pytest

import oddrows
from oddrows.api import extending

pytestmark = pytest.mark.slow

PUBLIC = {name: getattr(oddrows, name) for name in oddrows.__all__}
# Of what a plug-in is handed, only the members that the class's docstring lists are public.
FOR_PLUGINS = [name for name in extending.__all__ if inspect.isclass(PUBLIC[name])]
CLASSES = {
    name: one for name, one in PUBLIC.items() if inspect.isclass(one) and name not in FOR_PLUGINS
}
ESTIMATORS = {name: one for name, one in CLASSES.items() if hasattr(one, "fit")}


def members(*kinds):
    """Those that oddrows defines, and not those that scikit-learn adds."""
    return {
        f"{owner.__name__}.{name}": getattr(owner, name)
        for one in CLASSES.values()
        for owner in one.__mro__
        if owner.__module__.startswith("oddrows")
        for name in vars(owner)
        if not name.startswith("_") and isinstance(getattr(owner, name), kinds)
    }


METHODS = members(type(members))
PROPERTIES = members(property, cached_property)
FUNCTIONS = {name: one for name, one in PUBLIC.items() if not inspect.isclass(one)} | METHODS


def entries(documented, title):
    """The names that one section of a docstring describes."""
    text = inspect.cleandoc(documented.__doc__)
    section = re.search(rf"^{title}\n-+\n(.*?)(\n\n|\Z)", text, re.MULTILINE | re.DOTALL)
    heads = re.findall(r"^(\w[^:\n]*?)(?: : .*)?\n    \S", section[1] if section else "", re.M)
    return [name for head in heads for name in head.split(", ")]


@pytest.mark.parametrize("name", PUBLIC | METHODS)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (PUBLIC | METHODS)[name].__doc__
    assert not re.search(r"^ *\{[\w, ]+\}$", text, re.MULTILINE), "a passage was not filled in"
    outcome = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, {}, name, "", 0)
    )
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("name", FUNCTIONS | ESTIMATORS)
def test_every_parameter_is_described_in_order(name):
    documented = (FUNCTIONS | ESTIMATORS)[name]
    parameters = [one for one in inspect.signature(documented).parameters if one != "self"]
    assert entries(documented, "Parameters") == parameters


@pytest.mark.parametrize("name", FUNCTIONS)
def test_what_is_returned_is_described(name):
    returns = inspect.signature(FUNCTIONS[name]).return_annotation is not None
    described = entries(FUNCTIONS[name], "Returns") + entries(FUNCTIONS[name], "Yields")
    assert bool(described) == returns


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_fitted_attribute_is_described(name):
    fitted = ESTIMATORS[name]().fit(np.random.default_rng(0).normal(size=(40, 2)))
    attributes = {one for one in vars(fitted) if one.endswith("_")} | {"feature_names_in_"}
    assert set(entries(ESTIMATORS[name], "Attributes")) == attributes


@pytest.mark.parametrize("name", FOR_PLUGINS)
def test_the_members_that_are_offered_to_plugins_exist(name):
    owner = PUBLIC[name]
    assert set(entries(owner, "Attributes")) <= {*dir(owner), *inspect.get_annotations(owner)}
    text = inspect.cleandoc(owner.__doc__).partition("Examples")[0]
    for method, listed in re.findall(r"^(\w+)\((.*)\)$", text, re.MULTILINE):
        parameters = inspect.signature(getattr(owner, method)).parameters
        assert re.findall(r"(?:^|, )\*?(\w+)", listed) == [p for p in parameters if p != "self"]


def test_every_property_is_described():
    assert "Result.scores" in PROPERTIES
    assert [name for name, one in PROPERTIES.items() if not one.__doc__] == []
