"""What a pickle holds, told from its opcodes. Loading one can run code; here nothing is called."""

import pickletools
from typing import Any

_CONSTANTS = {"NEWTRUE": True, "NEWFALSE": False, "NONE": None}


def scan(pickled: bytes) -> Any:
    """Numbers and text are themselves, and all else is a list of its parts. Raises `ValueError`.

    So a dictionary is its keys and values in turn, and an object is its class's name and its arguments.
    """
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}
    try:
        for code, value, _ in pickletools.genops(pickled):
            name, before = code.name, code.stack_before
            if name == "MARK":
                marks.append(len(stack))
            elif name.endswith(("PUT", "MEMOIZE")):
                memo[len(memo) if value is None else value] = stack[-1]
            elif name.endswith("GET"):
                stack.append(memo[value])
            elif name != "STOP":
                is_marked = pickletools.markobject in before
                start = marks.pop() - before.index(pickletools.markobject) if is_marked else -len(before)
                parts = stack[start:] if before else []
                del stack[len(stack) - len(parts) :]
                stack += [_result(name, value, parts)] if code.stack_after else []
        return stack[-1]
    except (LookupError, AttributeError) as error:
        raise ValueError("its pickle is not whole") from error


def _result(name: str, value: object, parts: list[Any]) -> Any:
    if name.startswith(("APPEND", "SETITEM", "ADDITEMS", "BUILD")):
        parts[0].extend(parts[1:])
        return parts[0]
    return _CONSTANTS.get(name, parts) if value is None else value


def entry(scanned: object, key: str) -> Any:
    """Of a dictionary. None if it has no such key."""
    parts = scanned if isinstance(scanned, list) else []
    return parts[parts.index(key) + 1] if key in parts[:-1] else None
