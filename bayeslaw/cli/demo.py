"""`bayeslaw demo`"""

import argparse
from concurrent.futures import Executor

from bayeslaw.cli import common, outputs

_DISTANCES = [23.0, 1000.0]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_out(parser, "bayeslaw-demo")


def run(args: argparse.Namespace, executor: Executor | None) -> int:
    from bayeslaw.api import fit
    from bayeslaw.core import law
    from bayeslaw.core.table import wrapped
    from bayeslaw.simulation.logit import Logit
    from bayeslaw.simulation.simulator import simulate

    processes = {
        "simulated-streaming": Logit(a=1.9, e=-0.2, beta=-0.3, accuracy=0.42),
        "simulated-fading": Logit(a=1.5, e=-0.45, beta=-0.6, accuracy=0.5),
        "simulated-steady": Logit(a=0.4, e=-0.07, beta=-0.2, accuracy=0.46),
    }
    simulation = simulate(processes, seed=args.seed)
    with outputs.locked(args.out):
        study = fit(simulation.results, seed=args.seed, executor=executor)
        status = outputs.finish(study, args.out, _DISTANCES)
        simulation.results.to_csv(args.out / "simulated-results.csv")
    truths = law.alpha(simulation.truth.to_numpy(), 1000)
    known = ", ".join(f"{name} {truth:.2f}" for name, truth in zip(processes, truths, strict=True))
    print(f"\nTrue α(1000 s): {known}")
    compared = study.compare("simulated-streaming", "simulated-steady", 1000, method="trusted")
    print(wrapped(compared.query("quantity == 'ratio'")["sentence"].item()))
    return status
