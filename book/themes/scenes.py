# %% [markdown]
# (ch-scenes)=
# # 13 scene categories

# %%
QUICK = False

# %%
import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score
from lmvlib.study import records
from lmvlib.study.scene_words import USES, classifier, encode


def validate(data, method, options, **setting):
    _, (counts, y), _ = encode(seed=1000, n_test=0, **setting)
    # Identical files have identical counts: keep them in one fold.
    groups = np.unique(counts, axis=0, return_inverse=True)[1]
    scores = cross_val_score(
        classifier(method, options, seed=1000),
        counts,
        y,
        groups=groups,
        cv=StratifiedGroupKFold(4, shuffle=True, random_state=0),
        scoring="balanced_accuracy",
    )
    return {"accuracy": round(100 * scores.mean(), 2)}


EM = dict(
    n_themes=40,
    smoothing=0.1,
    init="images",
    max_iter=100,
    n_steps=1,
    tol=1e-5,
)
START = {
    "Model 1, ML": EM | dict(precision=None),
    "Model 1, fixed": EM | dict(precision=300),
    "Model 2, ML": EM | dict(precision=None, share_themes=False),
    "Model 2, fixed": EM | dict(precision=300, share_themes=False),
    "texton": dict(n_themes=1, share_themes=False, smoothing=0.1),
    "SVM": dict(power=0.5, C=3),
}
damped = records.run(
    "scenes_search_features",
    validate,
    [
        setting
        for method in ("texton", "SVM", "Model 1, ML", "Model 1, fixed")
        for setting in records.grid(
            data="scenes",
            method=method,
            options=START[method],
            descriptor=["pixels", "sift"],
            damping=[0, 0.01, 0.03, 0.1, 0.3],
        )
    ],
    uses=USES,
)

by_damping = damped.groupby(["descriptor", "damping"]).accuracy.mean()
best_damping = dict(by_damping.groupby("descriptor").idxmax().values)
print(
    damped.pivot(
        index=["descriptor", "damping"],
        columns="method",
        values="accuracy",
    ),
    best_damping,
)

MODEL_1 = dict(max_iter=[30, 100, 300], n_steps=[1, 20], smoothing=[0.01, 0.1, 1, 10], init=["images", "random"])
MODEL_2 = dict(smoothing=[0.1, 1, 10], max_iter=[30, 100])
AXES = {
    "Model 1, ML": MODEL_1,
    "Model 1, fixed": dict(precision=[100, 300, 1000, 3000]) | MODEL_1,
    "Model 2, ML": MODEL_2,
    "Model 2, fixed": dict(precision=[100, 300, 1000]) | MODEL_2,
    "texton": dict(smoothing=[0.01, 0.1, 1, 10, 100]),
    "SVM": dict(power=[0.25, 0.5, 0.75, 1], C=[0.3, 1, 3, 10, 30]),
}


def search(method):
    """Try each option in turn. Move only for a gain of half a point."""
    best, tried = START[method], {}
    for name in AXES[method]:
        runs = records.run(
            "scenes_search_models",
            validate,
            [
                dict(
                    data="scenes",
                    method=method,
                    descriptor=d,
                    damping=best_damping[d],
                    options=best | {name: value},
                )
                for value in AXES[method][name]
                for d in ("pixels", "sift")
            ],
            uses=USES,
        )
        values = runs.options.str[name]
        tried[name] = scores = runs.groupby(values).accuracy.mean()
        print(
            method,
            name,
            runs.groupby([values, "descriptor"])
            .accuracy.mean()
            .unstack(),
            flush=True,
        )
        if scores.max() >= scores[best[name]] + 0.5:
            best = best | {
                name: AXES[method][name][scores[AXES[method][name]].argmax()]
            }
    return best, tried


found = {method: search(method) for method in START}
print({m: f[0] for m, f in found.items()})
