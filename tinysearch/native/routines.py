"""Routines: the annotated Python functions that kernels are made of."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast, get_args, get_origin

from tinysearch.native.memory import Vector, is_element

F = TypeVar("F", bound=Callable[..., Any])


class Routine:
    """A function that only kernels call. Its annotations are its one signature.

    The names in its body are looked up when it is compiled, so routines may call each other in any cycle.
    Across modules, import the other module rather than its names, and call `module.routine(...)`.
    """

    def __init__(self, function: Callable[..., Any], inlined: bool = False) -> None:
        self.function = function
        self.inlined = inlined
        self.name = f"{function.__module__}.{function.__name__}"
        annotations, code = inspect.get_annotations(function), function.__code__
        for name in (*code.co_varnames[: code.co_argcount], "return"):
            if name not in annotations:
                raise TypeError(f"{self.name} has no annotation for {name}.")
            if not (self.can_return if name == "return" else self.can_take)(annotations[name]):
                raise TypeError(f"{self.name} cannot have the annotation {annotations[name]!r} for {name}.")
        *self.parameters, self.result = annotations.values()

    def can_take(self, annotation: Any) -> bool:
        return is_element(annotation) or isinstance(annotation, Vector)

    def can_return(self, annotation: Any) -> bool:
        if get_origin(annotation) is tuple:
            return all(map(self.can_take, get_args(annotation)))
        return annotation is None or self.can_take(annotation)


def routine(function: F) -> F:
    """Mark a function that kernels call. It is compiled once for each kernel that reaches it."""
    return cast(F, Routine(function))


def inline(function: F) -> F:
    """Mark a small routine whose body replaces each call."""
    return cast(F, Routine(function, inlined=True))
