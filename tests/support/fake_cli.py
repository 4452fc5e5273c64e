"""The command line with the stand-in encoder, for tests that need a process of its own."""

from demo.cli import main
from tests.support import fakes

fakes.register()
main()
