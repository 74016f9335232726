"""`python -m flightdeck`."""

import sys

from flightdeck.cli import main

if __name__ == "__main__":
    sys.exit(main())
