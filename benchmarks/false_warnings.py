"""How often each check warns on simulated answers from the hierarchical model itself.

python benchmarks/false_warnings.py lvomnibench:100 mlvu:100 river:60:20

Each argument is design:runs, or design:runs:videos. `--process memory` shows the checks' power instead.
"""

import argparse

import pandas as pd

import bayeslaw as bl
from bayeslaw.simulation.designs import BUILT_IN

PROCESSES = {"logit": bl.Logit, "memory": bl.Memory}


def warning_rates(setting: str, process: str, tasks: int) -> pd.Series:
    """The share of runs in which each check warned or failed, among those in which it applied."""
    name, runs, *videos = setting.split(":")
    design = BUILT_IN[name](*map(int, videos))
    tables = []
    for seed in range(int(runs)):
        results = bl.simulate({"simulated": PROCESSES[process]()}, design, seed=seed).results
        if tasks:
            rows = results.to_frame()
            results = bl.read(rows.assign(task=pd.factorize(rows["video"])[0] % tasks))
        tables.append(bl.fit(results, seed=seed, progress=False).check())
    table = pd.concat(tables)
    return (table["status"] != "pass").groupby(table["check"], sort=False).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("settings", nargs="+", metavar="design:runs[:videos]")
    parser.add_argument("--process", choices=PROCESSES, default="logit")
    parser.add_argument("--tasks", type=int, default=0, help="deal the videos into this many alike tasks")
    given = parser.parse_args()
    rates = {setting: warning_rates(setting, given.process, given.tasks) for setting in given.settings}
    print(f"Share of simulated runs with a warning ({given.process} process)")
    print(pd.DataFrame(rates).to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
