"""A model of your own in a full study: python examples/heavy_tails.py RESULTS

Real questions are often far easier or harder than a normal distribution allows. This gives their effects
Student's tails, and keeps the rest of the default model. PyMC samples it, which takes about half a minute
for each configuration of MLVU's size. That settles α; to quote the scales, ask for several times the draws.
"""

import sys

import pymc as pm

import bayeslaw as bl


def heavy_tails(parts: bl.Parts) -> pm.Model:
    # With one question a video there is one level of effects, and it is the video's.
    level = "question" if "question_term" in parts.coords else "video"
    with pm.Model(coords=parts.coords) as model:
        scale = pm.HalfNormal(f"sd_{level}", 5, dims=f"{level}_term")
        unit = pm.StudentT(f"z_{level}", nu=4, dims=(level, f"{level}_term"))
        logits = parts.fixed() + parts.varying(level, unit * scale)
        if level == "question":
            logits += parts.varying("video")
        parts.observe(logits)
    return model


if __name__ == "__main__":
    study = bl.fit(sys.argv[1], model=heavy_tails)
    print(study.summary().query("quantity == 'alpha'").drop(columns=["note", "law"]).to_string(index=False))
    print(study.check()[["config", "check", "status"]].to_string(index=False))
