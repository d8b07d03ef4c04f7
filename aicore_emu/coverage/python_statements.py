"""The statements of Python functions, as the report counts them."""

import ast
from collections.abc import Collection, Iterator


def has_code(statement: ast.stmt) -> bool:
    """Whether it does anything of its own when it is reached."""
    match statement:
        case ast.Expr(ast.Constant()) | ast.While(ast.Constant()) | ast.If(ast.Constant()):
            return False
        case ast.AnnAssign(value=None) | ast.ImportFrom("__future__"):
            return False
    silent = ast.Pass | ast.Global | ast.Nonlocal | ast.Try | ast.FunctionDef | ast.Delete
    return not isinstance(statement, silent)


def statements(text: str, functions: Collection[int]) -> Iterator[range]:
    """The lines of each statement, less its body, in the functions that start on these lines."""
    for function in ast.walk(ast.parse(text)):
        if not isinstance(function, ast.FunctionDef):
            continue
        decorators = function.decorator_list
        if (decorators[0].lineno if decorators else function.lineno) in functions:
            for node in ast.walk(function):
                if isinstance(node, ast.stmt) and has_code(node):
                    inner = (n.lineno for n in ast.walk(node) if isinstance(n, ast.stmt))
                    after = [line for line in inner if line > node.lineno]
                    yield range(node.lineno, min(after, default=(node.end_lineno or 0) + 1))
