"""`python -m kgmem`."""

import sys

from kgmem.cli.main import main

sys.exit(main())
