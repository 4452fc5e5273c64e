"""What a Space runs, and `python app.py [FOLDER]`: the same as `cirplant serve`."""

import sys
from pathlib import Path

from demo.cli import main
from demo.hosting.environment import prepare

if __name__ == "__main__":
    prepare(Path(__file__).parent)
    main(["serve", *sys.argv[1:]])
