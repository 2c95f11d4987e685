"""``python -m tsdiscrim``."""

import sys

from tsdiscrim.cli import main

if __name__ == "__main__":
    sys.exit(main())
