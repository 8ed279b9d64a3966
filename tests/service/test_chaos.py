import json
import shutil
import subprocess
import sys

import pytest

from tests.support.corpora import ROOT


def can_create_namespaces():
    has_tools = shutil.which("ip") and shutil.which("unshare")
    return has_tools and not subprocess.call(
        ["unshare", "--net", "true"], stderr=subprocess.DEVNULL
    )


@pytest.mark.timeout(600)
def test_results_are_identical_with_one_fault_of_each_type():
    """Network partitions are included if the test can create network namespaces."""
    namespace_arguments, fault_type_count = (
        (["--namespaces"], 12) if can_create_namespaces() else ([], 11)
    )
    command = [
        sys.executable,
        "-m",
        "tests.service.chaos",
        "--documents=100",
        "--interval=1",
        f"--faults={fault_type_count}",
    ]
    report = json.loads(subprocess.check_output([*command, *namespace_arguments], cwd=ROOT))
    assert report["identical"] >= 100
    assert report["versions"] == 2
    assert len(report["faults"]) == fault_type_count
