"""Rewrites common TeX that latex2mathml would misread, or lose part of, into TeX that it reads."""

import re

# The converter forgets where an array's rules are, so they pass through it as text that starts with this.
RULE = "\0"
ENVIRONMENT = (
    r"(?:(?:fl)?align|align(?:ed|at|edat)|gather(?:ed)?|multline|eqnarray|equation|split|array|[dr]?cases|\w?matrix)\*?"
)

_GROUP = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<!\\)%", r"\\%"),  # A model means per cent, and a comment would hide the rest of the line.
        (r"\\label\{[^{}]*\}|\\(?:begin|end)\{equation\*?\}", ""),
        (r"\\\\\[-?[\d.]+ ?(?:pt|em|ex|mm|cm)\]", r"\\\\ "),
        (r"\\begin\{align(?:ed)?at\*?\}\{\d+\}", r"\\begin{aligned}"),
        (r"(\\(?:begin|end))\{(?:aligned|align(?:ed)?at\*?|flalign\*?|eqnarray\*?)\}", r"\1{align*}"),
        (r"\\begin\{(?:gather|gathered|multline)\*?\}", r"\\begin{displaylines}"),
        (r"\\end\{(?:gather|gathered|multline)\*?\}", r"\\end{displaylines}"),
        (r"(\\(?:begin|end))\{dcases\}", r"\1{cases}"),
        (r"\\begin\{rcases\}", r"\\left.\\begin{array}{l}"),
        (r"\\end\{rcases\}", r"\\end{array}\\right\\}"),
        (r"\\begin\{vmatrix\}", r"\\left|\\begin{matrix}"),  # Its own bars would not stretch.
        (r"\\end\{vmatrix\}", r"\\end{matrix}\\right|"),
        (r"\\h(dash)?line(?![a-zA-Z])", rf"\\text{{{RULE}-\1}}"),
        (r"\\cancelto(" + _GROUP + ")", r"\\overset\1\\cancel"),
        (r"\\(?:fcolorbox\{[^{}]*\}|colorbox)\{[^{}]*\}", r"\\fbox"),
        (r"\\fbox\{\$([^$]*)\$\}", r"\\boxed{\1}"),
        # A colour would run on over the cells of a matrix.
        (r"\\color(\{[^{}]*\})(?=\{)", r"\\textcolor\1"),
        (r"\\color(\{[^{}]*\})((?:[^{}&\\]|\\[a-zA-Z]+|" + _GROUP + r")*+)(?=&|\\\\)", r"\\textcolor\1{\2}"),
        (r"\\mathrm\{(\w)\}", r"\\mathrm{{\1}}"),  # A lone letter would stay italic.
        (r"\\tag(?![a-zA-Z])", r"\\qquad\\tag"),  # or it would read as a factor
        (r"\\text(?=\{[^{}$]*(?<!\\)\$[^{}$]+\$[^{}$]*\})", r"\\hbox"),  # Only this may hold math.
        (r"\\not\s*=", r"\\neq "),
        (r"\\arg(?![a-zA-Z])", r"\\operatorname{arg}"),
    )
]
_ARRAY = re.compile(r"\\begin\{array\}\s*\{([lcr|: ]+)\}")


def prepared(tex: str) -> str:
    for pattern, replacement in _REWRITES:
        tex = pattern.sub(replacement, tex)
    if r"\tag" in tex:  # or the line would have two numbers
        tex = tex.replace("{align}", "{align*}")
    return _ARRAY.sub(_array, tex)


def _array(match: re.Match[str]) -> str:
    columns = match[1].replace(" ", "")
    return rf"\begin{{array}}{{{re.sub('[|:]', '', columns)}}}\text{{{RULE}{columns}}}"
