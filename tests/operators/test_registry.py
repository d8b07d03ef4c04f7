import pytest

import aicore_emu as ae

DERIVED = """
import aicore_emu as ae
from aicore_kernels.dynamic_quant import operator

def few_cores(soc, params):
    return operator.strategies["vendor"](ae.soc(soc, cores={cores}), params)

mine = operator.replace(name="mine", strategies={{"few": few_cores}})
"""
SHAPE = (1000, 1001)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "my op.py"
    path.write_text(DERIVED.format(cores=3))
    return path


@pytest.mark.parametrize("name", ["dynamic_quant", "dynamic-quant", "DynamicQuant"])
def test_installed_operators_by_any_spelling(name):
    assert ae.find_operator(name).name == "dynamic_quant"


def test_a_file_gives_the_operator_that_it_derives(file):
    assert ae.tile(file, shape=SHAPE).block_dim == 3
    assert ae.tile(f"{file}:operator", shape=SHAPE).block_dim == 48


def test_a_strategy_file_is_read_again_after_an_edit(file):
    assert ae.tile("dynamic_quant", strategy=f"{file}:few_cores", shape=SHAPE).block_dim == 3
    file.write_text(DERIVED.format(cores=5))
    assert ae.tile("dynamic_quant", strategy=f"{file}:few_cores", shape=SHAPE).block_dim == 5


def test_a_strategy_by_entry_point(monkeypatch):
    from importlib.metadata import EntryPoint

    from aicore_emu.operators import registry

    point = EntryPoint("dynamic_quant.again", "aicore_tilings.dynamic_quant:vendor", "")
    monkeypatch.setitem(registry._entry_points("strategies"), point.name, point)
    assert ae.tile("dynamic_quant", strategy="again", shape=SHAPE).block_dim == 48


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1", "defines no Operator"),
        ("x = 1\ny = 1 / 0", r"ZeroDivisionError: division by zero \(bad.py, line 2\)"),
        ("def (", "SyntaxError.*line 1"),
        (DERIVED.format(cores=1) + "other = mine.replace()", "defines mine, other; pick one"),
    ],
)
def test_bad_files(tmp_path, source, message):
    (tmp_path / "bad.py").write_text(source)
    with pytest.raises(ae.EmulatorError, match=message):
        ae.find_operator(tmp_path / "bad.py")


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        ("vendr", "did you mean vendor"),
        ("file.py", "name the strategy's function"),
        (lambda soc, params: None, "must return a Tiling, not NoneType"),
        (lambda soc, params: params.nothing, r"AttributeError.*test_registry.py, line \d+"),
    ],
)
def test_bad_strategies(strategy, message):
    with pytest.raises(ae.EmulatorError, match=message):
        ae.tile("dynamic_quant", strategy=strategy, shape=SHAPE)


def test_a_definition_is_checked():
    with pytest.raises(ae.EmulatorError, match="tensor name x is taken"):
        ae.find_operator("dynamic_quant").replace(outputs=("x",))


def test_a_type_error_in_the_choice_of_a_kernel_is_shown():
    op = ae.find_operator("arange").replace(kernel=lambda soc, tiling: len(soc))
    with pytest.raises(ae.EmulatorError, match=r"has no len\(\) \(test_registry.py, line \d+"):
        ae.estimate(op, end=4)
