"""`python -m nonsep`."""

from nonsep.cli import main

main()
