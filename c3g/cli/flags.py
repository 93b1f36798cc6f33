"""The library names its keyword arguments, where the command line must name its flags."""

_SPELT_ALIKE = (
    "data target immutable actionable features maximize minimize otherwise stability retrained template"
)
FLAGS = {
    **{name: f"--{name}" for name in _SPELT_ALIKE.split()},
    "max_changes": "--max-changes",
    "fields": "--field",
    "k": "-k",
    "max_cost": "--max-cost",
    "n_jobs": "--jobs",
    "record": "RECORDS.json",
    "ranges": "--range",
    "time_limit": "--time-limit",
    "weights": "--weight",
    "work_limit": "--work-limit",
}


def in_answer(text: str) -> str:
    """An answer cites a keyword where it would cite a file and line."""
    if "=)" in text:
        for keyword, flag in FLAGS.items():
            text = text.replace(f"({keyword}=)", f"({flag})")
    return text


def in_verification(text: str) -> str:
    """A verification cites a keyword where it would cite a file of rules."""
    for keyword, flag in FLAGS.items():
        text = text.replace(f"rules in {keyword}=", f"rules in {flag}")
    return text.replace("`data`", "--data").replace("made with cost=", "made with --cost ")
