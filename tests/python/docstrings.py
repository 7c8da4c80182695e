"""Finds the public names that lack a docstring."""

import inspect


def missing(module):
    for name in module.__all__:
        value = getattr(module, name)
        # A dataclass without one gets its signature.
        if callable(value) and (not value.__doc__ or value.__doc__.startswith(f"{name}(")):
            yield name
        for key, member in vars(value).items() if inspect.isclass(value) else ():
            is_code = isinstance(member, property) or inspect.isroutine(getattr(value, key, None))
            if is_code and not key.startswith("_") and not getattr(value, key).__doc__:
                yield f"{name}.{key}"
