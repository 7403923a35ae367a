"""Fuzzy Control Language, as fuzzylite reads it."""

from typing import Any

from rulepeak_exporters.base import TemplateExporter
from rulepeak_exporters.prepared import Prepared, Sum, Test
from rulepeak_exporters.syntax import number, positional

#: The keywords, hedges and functions of IEC 61131-7, fuzzylite and jFuzzyLogic.
_RESERVED = """
    abs accu acos acosh act and any asin asinh asum atan atan2 atanh bdif bsum ceil coa cog cogf
    cogs cos cosh cosine default defuzzify dmax dmin dsigm einstein enabled end_defuzzify
    end_function_block end_fuzzify end_option end_options end_ruleblock end_var eq exp extremely
    fabs false floor fmod function function_block fuzzify gauss gauss2 gbell ge gt hamacher if inf
    is le lm ln lock log log10 log1p lt max method min mm model nan nc neq nipmax nipmin not nsum
    option options or pow probor prod range real rm round rule ruleblock rules seldom sigm sin
    singletons sinh somewhat sqrt sum tan tanh term then trape trian true var var_input var_output
    very with x
"""
#: fuzzylite takes a value within 1e-6 of a half Gaussian's centre for the centre. From this width
#: on, that moves a membership by less than 1e-12.
_WIDE = 1.0


class Fuzzylite(TemplateExporter):
    """One function block, exact in fuzzylite on the rows that `rulepeak encode` accepts."""

    builtin_template = "fcl.jinja"
    reserved = frozenset(_RESERVED.split())

    def context(self, prepared: Prepared) -> dict[str, Any]:
        return {"membership": self.membership, "consequent": self.consequent}

    def membership(self, test: Test) -> str:
        if test.term == "levels":
            return " ".join(f"({code}, {number(d)})" for code, d in enumerate(test.degrees))
        curve = f"{number(test.center)} {number(test.width)}"
        if test.term == "about":
            return f"Gaussian {curve}"
        if test.width >= _WIDE:
            sides = f"{curve} 1e300 1" if test.term == "high" else f"-1e300 1 {curve}"
            return f"GaussianProduct {sides}"
        side = "min" if test.term == "high" else "max"
        z = f"{side}(x{_plus(-test.center)}, 0) / {positional(test.width)}"
        return f"Function exp(~0.5 * ({z})^2)"

    def consequent(self, *parts: Sum) -> str:
        """The sum of a rule's own THEN value and the shared part."""
        if len(parts) == 1 and not parts[0].terms:
            return number(parts[0].constant)
        text = ""
        for part in parts:
            text += _plus(part.constant)
            for term in part.terms:
                name = term.input.identifier
                factor = name if term.level is None else f"eq({name}, {term.level})"
                text += f"{_plus(term.coefficient)} * {factor}"
        return f"Function {'~' if text[1] == '-' else ''}{text[3:]}"


def _plus(value: float) -> str:
    return f" {'-' if value < 0 else '+'} {positional(abs(value))}"
