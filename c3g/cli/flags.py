"""The library names its keyword arguments, where the command line must name its flags."""

import re

FLAGS = {"n_jobs": "--jobs", "ranges": "--range", "weights": "--weight"} | {
    name: f"--{name.replace('_', '-')}"
    for name in (
        *("data", "target", "immutable", "actionable", "features", "maximize", "minimize", "otherwise"),
        *("time_limit", "max_changes"),
    )
}
_KEYWORD = re.compile(r"^    .*|`(\w+)=?`", re.MULTILINE)  # excerpts of rule files are indented, and stay
_CITATION = re.compile(rf"\(({'|'.join(FLAGS)})=\)")


def in_error(message: str) -> str:
    return _KEYWORD.sub(lambda found: FLAGS.get(found[1], found[0]), message)


def in_answer(text: str) -> str:
    return _CITATION.sub(lambda found: f"({FLAGS[found[1]]})", text)
