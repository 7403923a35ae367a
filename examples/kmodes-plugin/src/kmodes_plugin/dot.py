"""The rules as a Graphviz graph."""

from typing import Literal

from rulepeak.errors import ExportError
from rulepeak.parameters import parameter, parametrized
from rulepeak.rules import RuleBase
from rulepeak.rules.phrases import Phrases


@parametrized
class DotExporter:
    """An arrow from each condition to the THEN of each rule that has it."""

    direction: Literal["LR", "TB"] = parameter("LR", "Left to right, or top to bottom.")

    def render(self, rule_base: RuleBase, /) -> str:
        if rule_base.order:
            raise ExportError("A linear THEN is too long for a picture. Use `text`.")
        words = Phrases(rule_base)
        lines = [f"rankdir={self.direction}", f"label={_quoted(rule_base.fingerprint)}"]
        for number, rule in enumerate(rule_base.rules, 1):
            then = _quoted(f"Rule {number}: {'; '.join(words.then(rule))}")
            lines.append(f"{then} [shape=box]")
            lines += [f"{_quoted(condition)} -> {then}" for condition in words.conditions(rule)]
        return "digraph rules {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
