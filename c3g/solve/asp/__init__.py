"""Answer set programming: clingo solves rule models, on the encodings in `asp/`."""
