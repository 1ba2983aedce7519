"""`python -m clusterboard`."""

from clusterboard.harness.cli import main

raise SystemExit(main())
