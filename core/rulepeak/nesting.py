"""Refuses deep nesting in JSON or TOML before a parser, which would crawl or overflow, sees it."""

import re
from itertools import accumulate

from rulepeak import limits

#: Strings and comments. One that is never closed still matches, which keeps the search linear.
_OPAQUE = re.compile(
    r'"""(?:[^"\\]++|\\.?|""?(?!"))*+"{0,5}'
    r"|'''(?:[^']++|''?(?!'))*+'{0,5}"
    r'|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'[^'\n]*+'?|#[^\n]*+",
    re.DOTALL,
)
_STEPS = {"[": 1, "{": 1, "]": -1, "}": -1}


def require_shallow(text: str, what: str) -> None:
    bare = _OPAQUE.sub("", text)
    brackets = re.sub(r"[^][{}]+", "", bare)
    depth = max(accumulate(map(_STEPS.__getitem__, brackets)), default=0)
    dotted = max(map(len, re.findall(r"\.{2,}", re.sub(r"[^.,=\n]+", "", bare))), default=0)
    limits.require_at_most(max(depth, dotted), limits.MAX_NESTING, f"levels of nesting in {what}")
