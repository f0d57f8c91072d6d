"""The same model in Bambi and NumPyro, where they are installed: python benchmarks/peers.py DATA [SECONDS]

Each gets 2 chains of 400 warm-up steps and 1,000 draws, in its own process, and is stopped at the limit.
Bambi samples with nutpie. Times include compiling, which neither library reports apart.
"""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import arviz as az
import pandas as pd
from common import least_ess, machine, mlvu, river, show, timed

import bayeslaw as bl
from bayeslaw.hierarchical.structure import Structure

INPUTS = {"MLVU": mlvu, "RIVER's design": river}


def with_bambi(structure: Structure) -> float:
    import bambi

    fixed = {f"x{k}": column for k, column in enumerate(structure.x.T[1:])}
    slopes = {name: structure.factors[name] for name in ("budget", "distance")}
    rows = pd.DataFrame({**fixed, **slopes, **structure.groups, "correct": structure.sample.correct})
    formula = "correct ~ " + " + ".join(fixed)
    for level, terms in structure.effects.items():
        formula += f" + ({' + '.join(['1', *terms[1:]])} | {level})"
    normal = bambi.Prior("Normal", mu=0, sigma=structure.spec.coefficient_sd)
    varying = bambi.Prior("Normal", mu=0, sigma=bambi.Prior("HalfNormal", sigma=structure.spec.scale_sd))
    priors = {"Intercept": normal, "common": normal, "group_specific": varying}
    model = bambi.Model(formula, rows, "bernoulli", priors, categorical=list(structure.groups))
    options = {"chains": 2, "cores": 2, "random_seed": 1, "progressbar": False}
    idata = model.fit(draws=1000, tune=400, inference_method="nutpie", **options)
    names = [str(name) for name in idata["posterior"].data_vars]
    return least_ess(idata, [name for name in names if "|" not in name or name.endswith("_sigma")])


def with_numpyro(structure: Structure) -> float:
    import jax
    import numpyro
    from numpyro import distributions as dist

    numpyro.set_host_device_count(2)
    spec = structure.spec

    def model() -> None:
        theta = numpyro.sample(
            "conditional", dist.Normal(0, spec.coefficient_sd).expand([len(structure.terms)])
        )
        logits = structure.x @ theta
        for level, terms in structure.effects.items():
            group = structure.groups[level]
            scale = numpyro.sample(f"sd_{level}", dist.HalfNormal(spec.scale_sd).expand([len(terms)]))
            unit = numpyro.sample(f"z_{level}", dist.Normal().expand([int(group.max()) + 1, len(terms)]))
            logits += ((unit * scale)[group] * structure.matrix(terms)).sum(axis=1)
        numpyro.sample("correct", dist.Bernoulli(logits=logits), obs=structure.sample.correct)

    mcmc = numpyro.infer.MCMC(
        numpyro.infer.NUTS(model), num_warmup=400, num_samples=1000, num_chains=2, progress_bar=False
    )
    mcmc.run(jax.random.PRNGKey(1))
    return least_ess(az.from_dict({"posterior": jax.device_get(mcmc.get_samples(group_by_chain=True))}))


PEERS = {"bambi": with_bambi, "numpyro": with_numpyro}


def main(data: str, limit: str = "300") -> None:
    if job := os.environ.get("BAYESLAW_PEER"):
        peer, label = job.split(":")
        (fit,) = bl.wls(INPUTS[label](Path(data))).fits.values()
        seconds, ess = timed(lambda: PEERS[peer](fit.structure))
        print(f"{ess:.0f} in {seconds:.0f} s")
        return
    print(machine(), "\n")
    show("Least ESS", *INPUTS)
    show(*["---"] * 3)
    for peer in PEERS:
        show(
            peer,
            *(
                _run(peer, label, data, int(limit)) if find_spec(peer) else "not installed"
                for label in INPUTS
            ),
        )


def _run(peer: str, label: str, data: str, limit: int) -> str:
    environment = {**os.environ, "BAYESLAW_PEER": f"{peer}:{label}"}
    try:
        output = subprocess.check_output(
            [sys.executable, __file__, data], env=environment, text=True, timeout=limit
        )
    except subprocess.TimeoutExpired:
        return f"unfinished at {limit} s"
    return output.splitlines()[-1]


if __name__ == "__main__":
    main(*sys.argv[1:])
