import subprocess
import sys

import pytest

from tests.support.servers import ROOT


@pytest.mark.slow
def test_the_packages_import_without_torch():
    program = (
        "import sys, cirplant_core.composers, cirplant_core.training;"
        "sys.exit(any(name in sys.modules for name in ('torch', 'matplotlib', 'scipy')))"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT).returncode == 0
