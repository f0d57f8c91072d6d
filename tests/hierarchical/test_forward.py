import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pymc as pm
import pytest
import xarray as xr
from scipy.special import expit, logit
from scipy.stats import ks_2samp

import bayeslaw as bl
from bayeslaw.hierarchical import forward
from bayeslaw.simulation import designs

# PyTensor's Python backend: compiling takes longer than these small graphs take to run.
QUICK = {"compile_kwargs": {"mode": "FAST_COMPILE"}}


@pytest.fixture(scope="module", params=[1, 3], ids=["single answers", "three trials"])
def fit(request):
    design = designs.river(6).query("budget in (0.05, 0.2, 0.9)").assign(trials=request.param)
    spec = bl.Spec(curved=request.param > 1)
    return bl.fit(bl.simulate(design=design).results, spec=spec, chains=2, progress=False)["simulated"]


def flat(variable):
    return variable.values.reshape(-1, *variable.shape[2:])


def assert_same_distribution(fit, ours, theirs):
    """By rows' means, and by summaries that depend on which rows share an effect."""
    error = np.sqrt(ours.var(axis=0) / len(ours) + theirs.var(axis=0) / len(theirs))
    assert (np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) <= 4.5 * error).all()
    for group in fit.structure.groups.values():
        member = np.eye(group.max() + 1)[group]
        spreads = [(answers @ member / member.sum(axis=0)).std(axis=1) for answers in (ours, theirs)]
        assert ks_2samp(*spreads).pvalue > 0.001


def test_log_likelihood_matches_pymc(fit):
    ours = fit.log_likelihood(draws=40)
    given = xr.DataTree.from_dict({"posterior": ours["posterior"].to_dataset().astype(float)})
    theirs = pm.compute_log_likelihood(given, model=fit.model, progressbar=False, **QUICK)
    np.testing.assert_allclose(ours["log_likelihood/correct"], theirs["log_likelihood/correct"], atol=1e-6)


@pytest.mark.parametrize("new_videos", [False, True])
def test_posterior_predictive_matches_pymc(fit, new_videos):
    ours = fit.posterior_predictive(new_videos, draws=None)
    names = [name for name in fit.structure.dims if not (new_videos and name.startswith("z_"))]
    given = ours["posterior"].to_dataset()[names].astype(float)
    theirs = pm.sample_posterior_predictive(given, model=fit.model, random_seed=0, progressbar=False, **QUICK)
    assert_same_distribution(fit, *(flat(tree["posterior_predictive/correct"]) for tree in (ours, theirs)))


def test_prior_predictive_matches_pymc(fit):
    ours = fit.prior_predictive(1000)
    theirs = pm.sample_prior_predictive(1000, model=fit.model, random_seed=0, **QUICK)
    for name in ours["prior"].data_vars:
        assert ks_2samp(*(tree["prior"][name].values.ravel() for tree in (ours, theirs))).pvalue > 0.001
    assert_same_distribution(fit, *(flat(tree["prior_predictive/correct"]) for tree in (ours, theirs)))


def test_quick_chances_match_the_structures_logits(fit):
    variables = dict(fit.posterior.variables)
    found = np.hstack(list(forward.chances(fit.structure, variables)))
    np.testing.assert_allclose(found.T, expit(fit.structure.logits(variables)), atol=1e-5)


def test_a_new_video_has_one_new_effect_for_all_of_its_rows(fit):
    variables = dict(fit.posterior.variables)
    variables |= {name: np.zeros_like(variables[name]) for name in ("conditional", "sd_video", "sd_question")}
    variables["sd_video"][:, 0] = 0.7
    logits = logit(np.hstack(list(forward.chances(fit.structure, variables, new=np.random.default_rng(0)))))
    effects = logits[np.unique(fit.sample.video, return_index=True)[1]]
    np.testing.assert_array_equal(logits, effects[fit.sample.video])
    np.testing.assert_allclose(np.cov(effects), 0.7**2 * np.eye(6), atol=0.09)
    assert abs(np.corrcoef(effects.ravel(), variables["z_video"][..., 0].T.ravel())[0, 1]) < 0.05


def test_the_same_seed_gives_the_same_replicates(fit):
    xr.testing.assert_identical(fit.posterior_predictive(True), fit.posterior_predictive(True))
    xr.testing.assert_identical(fit.prior_predictive(), fit.prior_predictive())


@pytest.mark.parametrize("fit", [1], indirect=True)
@pytest.mark.filterwarnings("ignore:Estimated shape parameter of Pareto")
@pytest.mark.filterwarnings("ignore:.*look binary", "ignore:This plot always uses the `observed_data`")
@pytest.mark.filterwarnings("ignore:DataTree.ds is deprecated")  # raised inside az.psense
def test_arviz_accepts_them(fit):
    plt.switch_backend("agg")
    for tree, group in [(fit.posterior_predictive(), "posterior"), (fit.prior_predictive(), "prior")]:
        for plot in (az.plot_ppc_pava, az.plot_ppc_tstat):
            figure = plot(tree, group=f"{group}_predictive", backend="matplotlib").viz["figure"].item()
            assert figure.axes[0].has_data()
            plt.close(figure)

    tree = fit.log_likelihood()
    in_sample = np.log(np.exp(tree["log_likelihood/correct"]).mean(["chain", "draw"])).sum()
    assert -len(fit.sample.rows) < az.loo(tree).elpd < in_sample
