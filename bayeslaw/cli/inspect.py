"""`bayeslaw inspect`"""

import argparse
from concurrent.futures import Executor

from bayeslaw.cli import inputs

add_arguments = inputs.add_results


def run(args: argparse.Namespace, executor: Executor | None) -> int:
    from bayeslaw.design.audit import audit

    print(audit(inputs.read_results(args)))
    return 0
