"""The source spells a condition as a condition."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]


def is_sequence(node):
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str | bytes)
    return isinstance(node, ast.List | ast.Tuple | ast.JoinedStr)


def is_flag(node):
    match node:
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.Call(func=function):
            return is_flag(function)
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name == "bool" or name.lstrip("_").startswith(("is_", "has_"))
    return False


def lines_that_repeat_by_a_flag(source):
    return [
        node.lineno
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Mult)
        and any(map(is_sequence, (node.left, node.right)))
        and any(map(is_flag, (node.left, node.right)))
    ]


def test_no_sequence_is_multiplied_by_a_flag():
    """With a NumPy bool for the flag, that fails or gives an array."""
    assert lines_that_repeat_by_a_flag("[a] * (x > 0)\n[a] * len(x)\nx.is_so * 's'") == [1, 3]
    paths = [*ROOT.glob("src/**/*.py"), *ROOT.glob("benchmarks/**/*.py")]
    assert paths
    found = [
        f"{path.relative_to(ROOT)}:{line}"
        for path in paths
        for line in lines_that_repeat_by_a_flag(path.read_bytes())
    ]
    assert not found, "write an `if` or a conditional expression"
