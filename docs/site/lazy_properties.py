"""A Griffe extension that shows the package's `@lazy` methods as the properties that they are."""

from typing import Any

import griffe


class LazyProperties(griffe.Extension):
    def on_class_members(self, *, cls: griffe.Class, **_: Any) -> None:
        for name, member in list(cls.members.items()):
            if isinstance(member, griffe.Function) and _is_lazy(member):
                shown = griffe.Attribute(
                    name,
                    lineno=member.lineno,
                    docstring=member.docstring,
                    annotation=member.returns,
                )
                shown.labels.add("property")
                cls.set_member(name, shown)


def _is_lazy(function: griffe.Function) -> bool:
    return any(str(decorator.value) == "lazy" for decorator in function.decorators)
