"""Fuzzy Control Language, as fuzzylite and jFuzzyLogic read it. No one file is exact in both."""

from typing import Any, ClassVar

from rulepeak.errors import ExportError
from rulepeak_exporters.base import TemplateExporter
from rulepeak_exporters.prepared import Prepared, Sum, Test
from rulepeak_exporters.syntax import ENGINE_WORDS, UNBOUNDED, number, positional

#: fuzzylite takes a value within 1e-6 of a half Gaussian's centre for the centre. From this width
#: on, that moves a membership by less than 1e-10.
_WIDE = 0.1


class Dialect(TemplateExporter):
    """What the dialects have in common."""

    reserved = ENGINE_WORDS
    reads_encoded = True

    gaussian: ClassVar[str]
    half_gaussian: ClassVar[str]
    minus: ClassVar[str]
    #: An expression that is 1 where an input has a level, and otherwise 0.
    indicator: ClassVar[str]

    def context(self, prepared: Prepared) -> dict[str, Any]:
        return {"membership": self.membership, "consequent": self.consequent}

    def membership(self, test: Test) -> str:
        if test.degrees:
            degrees = test.degrees * 2 if len(test.degrees) == 1 else test.degrees
            return " ".join(f"({code}, {positional(d)})" for code, d in enumerate(degrees))
        curve = f"{number(test.center)} {number(test.width)}"
        return {
            "about": f"{self.gaussian} {curve}",
            "high": f"{self.half_gaussian} {curve} {UNBOUNDED} 1",
            "low": f"{self.half_gaussian} -{UNBOUNDED} 1 {curve}",
        }[test.term]

    def consequent(self, *parts: Sum) -> str:
        """The sum of a rule's own THEN value and the shared part."""
        if not any(part.terms for part in parts):
            return positional(sum(part.constant for part in parts))
        text = ""
        for part in parts:
            text += _plus(part.constant)
            for term in part.terms:
                name = term.input.identifier
                factor = name if term.level is None else self.indicator.format(name, term.level)
                text += f"{_plus(term.coefficient)} * {factor}"
        return f"Function {self.minus if text[1] == '-' else ''}{text[3:]}"


class Fuzzylite(Dialect):
    """One function block, exact in fuzzylite on the rows that `rulepeak encode` accepts."""

    builtin_template = "fcl.jinja"
    gaussian, half_gaussian, minus, indicator = "Gaussian", "GaussianProduct", "~", "eq({}, {})"

    def membership(self, test: Test) -> str:
        if test.term not in ("high", "low") or test.width >= _WIDE:
            return super().membership(test)
        side = "min" if test.term == "high" else "max"
        z = f"{side}(x{_plus(-test.center)}, 0) / {positional(test.width)}"
        return f"Function exp(~0.5 * ({z})^2)"


class JFuzzyLogic(Dialect):
    """One function block for jFuzzyLogic, which has no link function."""

    builtin_template = "fcl_jfuzzylogic.jinja"
    gaussian, half_gaussian, minus, indicator = "gauss", "gauss2", "-", "0^abs({} - {})"

    def context(self, prepared: Prepared) -> dict[str, Any]:
        if (link := prepared.model.link) != "identity":
            raise ExportError(f"jFuzzyLogic cannot express a {link} link. Use the format fcl.")
        return super().context(prepared)


def _plus(value: float) -> str:
    return f" {'-' if value < 0 else '+'} {positional(abs(value))}"
