"""A methods paragraph that says what was done to these data, ready to paste."""

import json
from collections.abc import Iterable

from bayeslaw.core import wording
from bayeslaw.core.resampling import RESAMPLES
from bayeslaw.fits import cache
from bayeslaw.fits.fit import Fit
from bayeslaw.least_squares.cells import CLIP, MIN_ANSWERS
from bayeslaw.reading.raw import count
from bayeslaw.report import shown
from bayeslaw.study import Study

_SLOPES = {"intercept": "intercept", "budget": "budget slope", "distance": "distance slope"}


def paragraph(study: Study) -> str:
    fits = list(study.fits.values())
    sampled = [fit for fit in fits if fit.trace is not None]
    # A saved study knows the versions that fitted it.
    build = json.loads(study.builds.get(fits[0].config, cache.build()))
    versions = [f"{name} {build[name]}" for name in ["NumPy", *["nutpie", "Numba"] * bool(sampled)]]
    parts = [
        "All answers were simulated." * study.results.simulated,
        _data(study),
        _laws(fits),
        _model(study, sampled) if sampled else "",
        _least_squares(fits, bool(sampled)),
        "Configurations were compared on their shared budgets and, where they had any, shared questions."
        * bool(shown.pairs(study, study.distance)["estimate"].notna().any() if len(study) > 1 else False),
        f"Intervals are equal-tailed, at {shown.LEVEL:.0%}.",
        f"We used bayeslaw {build['bayeslaw']} with {wording.listing(versions)}, "
        f"and seed {study.settings.seed}.",
    ]
    return " ".join(filter(None, parts))


def _range(values: Iterable[int]) -> str:
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(f"{value:,}" for value in (ordered[0], ordered[-1])))


def _data(study: Study) -> str:
    table, fits = study.results.table, study.fits.values()
    read, fitted = int(table["trials"].sum()), sum(int(fit.sample.trials.sum()) for fit in fits)
    named = table[table["video"] != ""]
    text = f"We analysed {count(read, 'answer')} from {count(len(study), 'configuration')}"
    text += f" (each {study.by} apart)" * bool(study.by)
    text += f" to {wording.questions(named)}" if len(named) else ""
    budgets = [wording.budgets(rows["budget"], str(unit)) for unit, rows in table.groupby("unit")]
    text += f", at {' or '.join(budgets)}"
    kinds = {finding.kind for fit in fits for finding in fit.sample.findings}
    reasons = ["budgets outside 0.03 ≤ B < 1"] * ("budget range" in kinds)
    reasons += ["questions or budgets missing from the full grid"] * ("incomplete grid" in kinds)
    return f"{text}." + f" We set aside {read - fitted:,} of them ({wording.listing(reasons)})." * (
        fitted < read
    )


def _laws(fits: list[Fit]) -> str:
    forms: dict[str, list[str]] = {}
    for fit in fits:
        if not fit.sample.unfit:
            forms.setdefault(fit.form.describe(), []).append(fit.config)
    unfit = [fit.config for fit in fits if fit.sample.unfit]
    left = f" No law could be estimated for {shown.some(unfit)}." * bool(unfit)
    if not forms:
        return left.strip()
    laws = [form + f" for {shown.some(names)}" * (len(forms) > 1) for form, names in forms.items()]
    terms = {term for fit in fits for term in fit.form.terms}
    symbols = ["P is the chance of a right answer", *["B the frame budget"] * ("a" in terms)]
    if any("beta" in fit.form.terms and not fit.form.distance_is_length for fit in fits):
        symbols.append("D the seconds from the evidence to the question")
    symbols += ["T the video's length"] * ("delta" in terms)
    slope = "α(D) = a + e·log D" if "e" in terms else "α = a"
    text = f"We fitted {'; '.join(laws)}, where {wording.listing(symbols)}."
    text += " Logarithms are to base 10." * (len(terms) > 1)
    return text + f" {slope} is the gain in log-odds from ten times the frames." * ("a" in terms) + left


def _model(study: Study, fits: list[Fit]) -> str:
    spec, settings = study.settings.spec, study.settings
    varying: dict[str, dict[str, None]] = {}
    for fit in fits:
        for level, terms in fit.structure.effects.items():
            varying.setdefault(level, {}).update(dict.fromkeys(_SLOPES.get(t, "interaction") for t in terms))
    levels: dict[str, list[str]] = {}
    for level, names in varying.items():
        levels.setdefault(wording.listing(list(names)), []).append(f"by {level}")
    effects = "; ".join(f"{names} {wording.listing(by)}" for names, by in levels.items())
    differ = ", where the design allowed" * (len({str(fit.structure.effects) for fit in fits}) > 1)
    attrs = [fit.idata["posterior"].attrs for fit in fits]
    found = [fit.convergence for fit in fits if fit.convergence]
    thinning, draws = max(int(own["thinning"]) for own in attrs), settings.total_draws // settings.chains
    divergent = max(own.divergent for own in found)
    return (
        f"{'Each configuration got its own' if len(fits) > 1 else 'We used a'} Bayesian logistic regression "
        + (f"with normal varying effects ({effects}{differ})" if effects else "with no varying effects")
        + ", and a quadratic term in log B" * any("budget:budget" in fit.structure.terms for fit in fits)
        + f". Priors were Normal(0, {spec.coefficient_sd:g}) on the centred coefficients"
        + f" and HalfNormal({spec.scale_sd:g}) on the scales" * bool(effects)
        + f". We ran Hamiltonian Monte Carlo for {count(settings.chains, 'chain')} of {draws:,} draws"
        + f" (thinned by up to {thinning})" * (thinning > 1)
        + f" after {_range(int(own['tuning_steps']) for own in attrs)} warm-up steps. "
        "Reported coefficients are "
        "posterior medians of population values: for each draw, the law that best fits that draw's "
        "probabilities, with Bayesian-bootstrap weights on videos. Before weighting, their R-hat was at most "
        f"{max(own.rhat for own in found):.3f} and their bulk effective sample size at least "
        f"{min(own.ess for own in found):,.0f}; "
        + (f"at most {divergent:.2%} of a fit's draws diverged." if divergent else "no draw diverged.")
    )


def _least_squares(fits: list[Fit], also: bool) -> str:
    able = [fit for fit in fits if fit.laws["wls-cell"].estimable]
    if not able:
        return ""
    cells = _range(int(fit.cells.table()["used"].sum()) for fit in able)
    videos = " and of whole videos" * any(len(fit.laws["wls-video"].values) > 0 for fit in able)
    return (
        f"{'For comparison, we also fitted' if also else 'We fitted'} the law by weighted least squares "
        f"to the logits of {cells} cells{' per configuration' * (len(able) > 1)} "
        f"(at least {MIN_ANSWERS} answers each, accuracy clipped to [{CLIP:g}, {1 - CLIP:g}]), "
        f"with percentile intervals from {RESAMPLES:,} resamples of cells{videos}."
    )
