"""A loaded population's attributes.

They refuse changes, because a change that the checker never saw would look like a pass.
"""

from typing import Any, NoReturn


def _refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError("a loaded population cannot change; change its to_dict() and load that")


class _Dict(dict[str, Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies are plain."""
        return dict, (dict(self),)


class _List(list[Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies are plain."""
        return list, (list(self),)


def _freeze(value: Any) -> Any:
    if type(value) is dict:
        return _Dict({key: _freeze(item) for key, item in value.items()})
    return _List(map(_freeze, value)) if type(value) is list else value


def parts(document: dict[str, Any]) -> dict[str, Any]:
    defaults = dict.fromkeys(["model", "model_id", "source", "label"])
    found = {**defaults, "format_version": 1, "instances": {}, **document, **document["population"]}
    return {name: _freeze(part) for name, part in found.items()}
