"""`bayeslaw inspect`"""

import argparse
from concurrent.futures import Executor

from bayeslaw.cli import common

add_arguments = common.add_results


def run(args: argparse.Namespace, executor: Executor | None) -> int:
    from bayeslaw.data.audit import audit

    print(audit(common.read_results(args)))
    return 0
