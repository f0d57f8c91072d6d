"""A methods paragraph that says what was done to these data, ready to paste."""

import json

import numpy as np

from bayeslaw.core import wording
from bayeslaw.core.key import BENCHMARK
from bayeslaw.core.resampling import RESAMPLES
from bayeslaw.core.wording import count
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View
from bayeslaw.hierarchical.terms import FIXED
from bayeslaw.least_squares.cells import CLIP, MIN_ANSWERS
from bayeslaw.report import selection, terms
from bayeslaw.report.cells import why_plain
from bayeslaw.report.terms import extent

_SLOPES = {"intercept": "intercept", "budget": "budget slope", "distance": "distance slope"}


def paragraph(study: Fitted) -> str:
    fits = list(study.fits.values())
    sampled = [fit for fit in fits if fit.posterior]
    posteriors = [fit.posterior.trace["posterior"] for fit in fits if fit.posterior]
    build, libraries = json.loads(fits[0].build), ["NumPy"]  # a saved study knows the versions that fitted it
    if samplers := {draws.attrs.get("inference_library") for draws in posteriors}:
        libraries += ["Numba"] if samplers == {"bayeslaw"} else ["nutpie", "Numba"]
    versions = wording.listing([f"{name} {build[name]}" for name in libraries if name in build])
    parts = ["All answers were simulated." if study.results.simulated else "", _data(study), _curves(study)]
    parts += [_laws(study)] if sampled or selection.swept(study) else []
    parts += [_model(study, sampled), _sampling(study, sampled), _intervals(sampled)] if sampled else []
    parts.append(_least_squares(study, "For comparison, we also fitted" if sampled else "We fitted"))
    if selection.comparable(study) and not selection.many_sweeps(study):
        parts.append("We compared α on the questions and budgets that each pair shares.")
    parts += ["Means over benchmarks weigh them equally."] if BENCHMARK in study.splits else []
    parts.append(f"Intervals are equal-tailed, at {terms.LEVEL:.0%}.")
    parts.append(f"We used bayeslaw {build['bayeslaw']} with {versions}, and seed {study.settings.seed}.")
    return " ".join(filter(None, parts))


def _data(study: Fitted) -> str:
    budgets = []
    for unit, fits in selection.grouped_by(study.fits.values(), lambda fit: fit.form.unit).items():
        run = [fit.runs.budgets if len(fit.runs.budgets) else fit.answers["budget"] for fit in fits]
        budgets.append(wording.budgets(np.concatenate(run), unit))
    return f"We analysed {terms.contents(study)}, at {' or '.join(budgets)}."


def _curves(study: Fitted) -> str:
    runs = [row for curve in selection.curves(study).values() for row in curve]
    text = f"A run's {study.measure} is its mean over the questions."
    if why_plain(study, runs):
        text = (
            f"Runs had different questions, so a run's {study.measure} is its term in a least-squares fit of "
            "answer = run + question over all runs of the benchmark, plus the questions' mean term."
        )
    text += " Its interval is the answers' own, and uses no model: "
    if {terms.independent(row) for row in runs if not np.isnan(row["lower"])} == {True}:
        text += "with no ids or too few videos, it takes the answers as independent."
    else:
        text += "it is clustered by video, with the jackknife's correction and Student's t tails."
        text += " Runs with no ids or too few videos are not clustered." * any(map(terms.independent, runs))
    return text + (" Curves join the runs by straight lines in log budget." if selection.swept(study) else "")


def _laws(study: Fitted) -> str:
    fits = [fit for fit in study.fits.values() if not fit.sample.unfit]
    said = [f"We summarised the answers by {terms.laws(study, fits)}"] if fits else []
    if "a" in (present := {term for fit in fits for term in fit.form.terms}):
        slope = "α(D) = a + e·log D" if "e" in present else "α = a"
        said.append(f"{slope} is the gain in log-odds from ten times the {terms.spent(fits)}.")
    if aside := sum(note.rows for note in study.findings if note.kind == "budget range"):
        said.append(f"For this law, we set aside {count(aside, 'row')} with budgets outside 0.03 ≤ B < 1.")
    if unfit := [name for name, fit in study.fits.items() if fit.sample.unfit]:
        said.append(f"No law could be estimated for {wording.some(unfit)}.")
    return " ".join(said)


def _model(study: Fitted, fits: list[Fit]) -> str:
    opening = "Each configuration got its own" if len(fits) > 1 else "We used a"
    if study.own_model:
        return f"{opening} Bayesian model, which we wrote in PyMC [describe it and its priors here]."
    spec, effects = study.settings.spec, _effects(fits)
    parts = ["the terms of that law", *_added(study, fits)]
    parts.append(f"normal varying effects ({effects})" if effects else "no varying effects")
    priors = f"Priors were Normal(0, {spec.coefficient_sd:g}) on the centred coefficients"
    if effects:
        sds = [term.sd for fit in fits for term in fit.structure.all_terms if term.level != FIXED]
        priors += f" and HalfNormal({extent(sds, '{:g}'.format)}) on the scales"
    if stated := [f"{name} (mean {mean:g}, sd {sd:g})" for name, mean, sd in spec.priors]:
        priors += f", except for {wording.listing(stated)}"
    for name, mean, sd, at in spec.population:
        where = wording.at_distance(at) if at else ""
        priors += f", with Normal({mean:g}, {sd:g}) on the population {wording.symbol(name)}{where}"
    return f"{opening} Bayesian logistic regression with {'; '.join(parts[:-1])}; and {parts[-1]}. {priors}."


def _added(study: Fitted, fits: list[Fit]) -> list[str]:
    """The fixed terms beyond the law's that the data supported."""
    spec, sources = study.settings.spec, {term.source for fit in fits for term in fit.structure.at(FIXED)}
    added = []
    if "bend" in sources:
        slope = f" and a slope in {terms.axis(study)}" if "bend:distance" in sources else ""
        added.append(f"a level{slope} for each budget")
    if "budget:budget" in sources:
        added.append("a quadratic term in log B")
    for name in (name for name in spec.covariates if name in sources):
        slope = " and a budget slope" if f"{name}:budget" in sources else ""
        added.append(f"an intercept{slope} by {name}")
    return added + [f"the product {name}" for name in spec.fixed if name in sources]


def _effects(fits: list[Fit]) -> str:
    varying: dict[str, dict[str, None]] = {}
    for effects in (designs := [fit.structure.effects for fit in fits]):
        for level, slopes in effects.items():
            varying.setdefault(level, {}).update(dict.fromkeys(_SLOPES.get(t, "interaction") for t in slopes))
    levels: dict[str, list[str]] = {}
    for level, names in varying.items():
        levels.setdefault(wording.listing(list(names)), []).append(f"by {level}")
    said = "; ".join(f"{names} {wording.listing(by)}" for names, by in levels.items())
    return said if all(effects == designs[0] for effects in designs) else f"{said}, where the design allowed"


def _sampling(study: Fitted, fits: list[Fit]) -> str:
    posteriors = [fit.posterior.trace["posterior"] for fit in fits if fit.posterior]
    diagnoses = [fit.convergence for fit in fits if fit.convergence]
    text = f"We ran Hamiltonian Monte Carlo for {count(study.settings.chains, 'chain')} of "
    text += f"{extent(draws.sizes['draw'] for draws in posteriors)} draws"
    if (thinning := max(int(draws.attrs["thinning"]) for draws in posteriors)) > 1:
        text += f" (thinned by up to {thinning})"
    divergent = max(one.divergent for one in diagnoses)
    return (
        f"{text} after {extent(int(draws.attrs['tuning_steps']) for draws in posteriors)} warm-up steps. "
        f"For the law's coefficients, R-hat was at most {max(one.rhat for one in diagnoses):.3f} and the "
        f"bulk effective sample size at least {min(one.ess for one in diagnoses):,.0f}; "
        + (f"at most {divergent:.2%} of a fit's draws diverged." if divergent else "no draw diverged.")
    )


def _intervals(fits: list[Fit]) -> str:
    weight = extent((fit.posterior.weight for fit in fits if fit.posterior), "{:.1%}".format)
    return (
        "The law's coefficients are averages over questions. The “posterior” interval is the model's own "
        "credible interval, with new videos and questions integrated out. The one that we quote, "
        "“hierarchical”, is the posterior recentred on these videos and adjusted to the spread between "
        f"them, with Student's t tails. For these data the model has {weight} of the weight in its "
        "variance, and the answers' clustered variance has the rest."
    )


def _least_squares(study: Fitted, opening: str) -> str:
    fits = [study[name] for name in selection.swept(study) if study[name].laws["wls-cell"].estimable]
    if not fits:
        return ""
    cells = f"{extent(View.of(fit).cells.table()['used'].sum() for fit in fits)} cells"
    cells += " per configuration" if len(fits) > 1 else ""
    if any(note.kind == "incomplete grid" for note in study.findings):
        cells += ", of the questions that have every budget"
    videos = " and of whole videos" if any(len(fit.laws["wls-video"].values) for fit in fits) else ""
    return (
        f"{opening} the law by weighted least squares to the logits of {cells} "
        f"(at least {MIN_ANSWERS} answers each, means clipped to [{CLIP:g}, {1 - CLIP:g}]), "
        f"with percentile intervals from {RESAMPLES:,} resamples of cells{videos}."
    )
