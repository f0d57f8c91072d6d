"""A methods paragraph that says what was done to these data, ready to paste."""

import json
from collections.abc import Iterable

from bayeslaw.core import wording
from bayeslaw.core.resampling import RESAMPLES
from bayeslaw.core.wording import count
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import BENCHMARK, Fitted
from bayeslaw.fits.view import View
from bayeslaw.hierarchical.terms import FIXED
from bayeslaw.least_squares.cells import CLIP, MIN_ANSWERS
from bayeslaw.report import shown

_SLOPES = {"intercept": "intercept", "budget": "budget slope", "distance": "distance slope"}
_SET_ASIDE = {
    "budget range": "budgets outside 0.03 ≤ B < 1",
    "incomplete grid": "questions or budgets missing from the full grid",
}


def paragraph(study: Fitted) -> str:
    fits = list(study.fits.values())
    sampled = [fit for fit in fits if fit.posterior]
    # A saved study knows the versions that fitted it.
    build = json.loads(fits[0].build)
    samplers = {
        fit.posterior.trace["posterior"].attrs.get("inference_library") for fit in fits if fit.posterior
    }
    libraries = ["NumPy"]
    if sampled:
        libraries += ["Numba"] if samplers == {"bayeslaw"} else ["nutpie", "Numba"]
    versions = [f"{name} {build[name]}" for name in libraries if name in build]
    parts = [
        "All answers were simulated." if study.results.simulated else "",
        _data(study),
        _curves(study),
        _laws(study),
        _model(study, sampled) if sampled else "",
        _sampling(study, sampled) if sampled else "",
        _population() if sampled else "",
        _least_squares(fits, bool(sampled)),
        "Configurations were compared on the questions that they share, and α on their shared budgets too."
        if any(len(own) > 1 for own in shown.side_by_side(study).values())
        else "",
        "Means over benchmarks weigh them equally." if BENCHMARK in study.splits else "",
        f"Intervals are equal-tailed, at {shown.LEVEL:.0%}.",
        f"We used bayeslaw {build['bayeslaw']} with {wording.listing(versions)}, "
        f"and seed {study.settings.seed}.",
    ]
    return " ".join(filter(None, parts))


def _range(values: Iterable[int]) -> str:
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(f"{value:,}" for value in (ordered[0], ordered[-1])))


def _data(study: Fitted) -> str:
    table, fits = study.results.table, study.fits.values()
    read, fitted = int(table["trials"].sum()), sum(int(fit.sample.trials.sum()) for fit in fits)
    named = table[table["video"] != ""]
    models = {shown.bare(study, name) for name in study}
    text = f"We analysed {count(read, 'answer')} from {count(len(models), 'configuration')}"
    if study.splits:
        text += f" (each {' and '.join(study.splits)} apart)"
    if len(named):
        text += f" to {wording.questions(named)}"
    budgets = [wording.budgets(rows["budget"], str(unit)) for unit, rows in table.groupby("unit")]
    text += f", at {' or '.join(budgets)}."
    kinds = {finding.kind for fit in fits for finding in fit.sample.findings}
    if fitted < read:
        reasons = wording.listing([reason for kind, reason in _SET_ASIDE.items() if kind in kinds])
        text += f" For the law, we set aside {read - fitted:,} of them" + (
            f" ({reasons})." if reasons else "."
        )
    return text


def _curves(study: Fitted) -> str:
    if not all(View.of(fit).grid().fixed for fit in study.fits.values()):
        return "Accuracy curves join the budgets that were run by straight lines in log budget."
    return (
        "Accuracy curves use the same questions at every budget, and join the budgets that were run by "
        "straight lines in log budget."
    )


def _laws(study: Fitted) -> str:
    forms: dict[str, list[str]] = {}
    fits = [fit for fit in study.fits.values() if not fit.sample.unfit]
    for fit in fits:
        forms.setdefault(fit.form.describe(), []).append(fit.config)
    said = []
    if forms:
        laws = [
            f"{form} for {shown.some(names)}" if len(forms) > 1 else form for form, names in forms.items()
        ]
        terms = {term for fit in fits for term in fit.form.terms}
        symbols = ["P is the chance of a right answer"]
        if "a" in terms:
            symbols.append("B the budget")
        if any("beta" in fit.form.terms and not fit.form.distance_is_length for fit in fits):
            symbols.append("D the seconds from the evidence to the question")
        if "delta" in terms:
            symbols.append("T the video's length")
        said.append(f"We summarised them by {'; '.join(laws)}, where {wording.listing(symbols)}.")
        if len(terms) > 1:
            said.append("Logarithms are to base 10.")
        if "a" in terms:
            slope = "α(D) = a + e·log D" if "e" in terms else "α = a"
            said.append(f"{slope} is the gain in log-odds from ten times the {shown.spent(fits)}.")
    if unfit := [name for name, fit in study.fits.items() if fit.sample.unfit]:
        said.append(f"No law could be estimated for {shown.some(unfit)}.")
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
        sds = sorted({term.sd for fit in fits for term in fit.structure.all_terms if term.level != "fixed"})
        between = " to ".join(dict.fromkeys(f"{sd:g}" for sd in (sds[0], sds[-1])))
        priors += f" and HalfNormal({between}) on the scales"
    if stated := [f"{name} (mean {mean:g}, sd {sd:g})" for name, mean, sd in spec.priors]:
        priors += f", except for {wording.listing(stated)}"
    for name, mean, sd, at in spec.population:
        where = wording.at_distance(at) if at else ""
        priors += f", with Normal({mean:g}, {sd:g}) on the population {wording.symbol(name)}{where}"
    return f"{opening} Bayesian logistic regression with {'; '.join(parts[:-1])}; and {parts[-1]}. {priors}."


def _added(study: Fitted, fits: list[Fit]) -> list[str]:
    """The fixed terms beyond the law's that the data supported."""
    spec, sources = study.settings.spec, {term.source for fit in fits for term in fit.structure.at(FIXED)}
    found = []
    if "bend" in sources:
        slope = f" and a slope in {shown.axis(study)}" if "bend:distance" in sources else ""
        found.append(f"a level{slope} for each budget")
    if "budget:budget" in sources:
        found.append("a quadratic term in log B")
    for name in (name for name in spec.covariates if name in sources):
        slope = " and a budget slope" if f"{name}:budget" in sources else ""
        found.append(f"an intercept{slope} by {name}")
    return found + [f"the product {name}" for name in spec.fixed if name in sources]


def _effects(fits: list[Fit]) -> str:
    varying: dict[str, dict[str, None]] = {}
    for fit in fits:
        for level, terms in fit.structure.effects.items():
            varying.setdefault(level, {}).update(dict.fromkeys(_SLOPES.get(t, "interaction") for t in terms))
    levels: dict[str, list[str]] = {}
    for level, names in varying.items():
        levels.setdefault(wording.listing(list(names)), []).append(f"by {level}")
    effects = "; ".join(f"{names} {wording.listing(by)}" for names, by in levels.items())
    differ = len({str(fit.structure.effects) for fit in fits}) > 1
    return f"{effects}, where the design allowed" if differ else effects


def _sampling(study: Fitted, fits: list[Fit]) -> str:
    posteriors, found = (
        [fit.posterior.trace["posterior"] for fit in fits if fit.posterior],
        [f.convergence for f in fits if f.convergence],
    )
    text = f"We ran Hamiltonian Monte Carlo for {count(study.settings.chains, 'chain')} of "
    text += f"{_range(own.sizes['draw'] for own in posteriors)} draws"
    if (thinning := max(int(own.attrs["thinning"]) for own in posteriors)) > 1:
        text += f" (thinned by up to {thinning})"
    divergent = max(own.divergent for own in found)
    return (
        f"{text} after {_range(int(own.attrs['tuning_steps']) for own in posteriors)} warm-up steps. "
        f"For the law's coefficients, R-hat was at most {max(own.rhat for own in found):.3f} and the bulk "
        f"effective sample size at least {min(own.ess for own in found):,.0f}; "
        + (f"at most {divergent:.2%} of a fit's draws diverged." if divergent else "no draw diverged.")
    )


def _population() -> str:
    return (
        "Reported values are averages over questions, projected from the posterior. Their intervals combine "
        "its uncertainty with that from the sampling of videos, with Student's t tails."
    )


def _least_squares(fits: list[Fit], also: bool) -> str:
    able = [fit for fit in fits if fit.laws["wls-cell"].estimable]
    if not able:
        return ""
    cells = f"{_range(int(fit.cells.table()['used'].sum()) for fit in able)} cells"
    if len(able) > 1:
        cells += " per configuration"
    videos = " and of whole videos" if any(len(fit.laws["wls-video"].values) for fit in able) else ""
    return (
        f"{'For comparison, we also fitted' if also else 'We fitted'} the law by weighted least squares "
        f"to the logits of {cells} "
        f"(at least {MIN_ANSWERS} answers each, accuracy clipped to [{CLIP:g}, {1 - CLIP:g}]), "
        f"with percentile intervals from {RESAMPLES:,} resamples of cells{videos}."
    )
