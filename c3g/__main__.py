"""`python -m c3g`."""

import sys

from c3g.cli import main

if __name__ == "__main__":
    sys.exit(main())
