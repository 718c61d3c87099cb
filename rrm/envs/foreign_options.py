"""Options for another package's task, from the defaults that the package gives it."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

from pydantic import create_model, model_serializer, model_validator

from rrm.config.schemas.base import Count, EnvOptions

COUNTS = ("max_steps_in_episode", "max_steps", "size", "height", "width", "view_size")


class GymnaxOptions(EnvOptions):
    discrete_as: Literal["one-hot", "number"] = "one-hot"
    """How a Discrete observation is read. A task without one ignores this."""

    @model_serializer(mode="wrap")
    def _only_where_it_applies(self, dump: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        applies = "discrete_as" in self.model_fields_set  # as `defaults` has decided
        return {name: x for name, x in dump(self).items() if applies or name != "discrete_as"}


def scalars(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those that can be options."""
    taken = {"name", *GymnaxOptions.model_fields}
    return {
        k: x for k, x in values.items() if type(x) in (bool, int, float, str) and k not in taken
    }


def options_class(
    defaults: Callable[[dict[str, Any]], dict[str, Any]], base: type[EnvOptions] = EnvOptions
) -> type[EnvOptions]:
    """`defaults` gets the options that were given, since a size may decide a time limit."""

    def complete(cls: type, given: Any, validate: Callable[[Any], EnvOptions]) -> EnvOptions:
        written = validate(given).model_dump(exclude_unset=True)
        try:
            rest = defaults(written)
        except Exception as error:  # another package's code may raise anything
            cause = f"{type(error).__name__}: {error}".partition("\n")[0].rstrip(": ")
            raise ValueError(f"the task refuses {written} ({cause})") from None
        known = {*fields, *base.model_fields}
        return validate({name: x for name, x in rest.items() if name in known} | written)

    fields: dict[str, Any] = {
        name: (Count if name in COUNTS and type(x) is int else type(x), x)
        for name, x in defaults({}).items()
        if name not in base.model_fields
    }
    method: Any = classmethod(complete)
    validators: dict[str, Any] = {"complete": model_validator(mode="wrap")(method)}
    return create_model("OutsideOptions", __base__=base, __validators__=validators, **fields)
