"""Generated scores here are the real ones' distribution, raised as a legend raises them."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

import specimen
from specimen.evaluation.report.terminal import summary
from specimen.evaluation.statistics.transfer import NoForecastError, Sampled, expected_apcer, expected_bpcer

APART, THRESHOLD = 2.5, 1.2
BPCER, APCER = norm.sf(THRESHOLD), norm.cdf(THRESHOLD - APART)


@pytest.fixture
def scores(sheet):
    def write(name, genuine, attacks, raised=0.0, apart=APART, scale=lambda s: s, kind="print", **columns):
        rng = np.random.default_rng(genuine)
        values = np.concatenate([rng.normal(raised, 1, genuine), rng.normal(raised + apart, 1, attacks)])
        return sheet(name, attack=["none"] * genuine + [kind] * attacks, score=scale(values), **columns)

    return write


@pytest.mark.parametrize(
    ("scale", "direction"), [(lambda s: s, "attack"), (expit, "attack"), (lambda s: 50 - 9 * s, "bona-fide")]
)
def test_genuine_samples_undo_a_legends_shift(scores, scale, direction):
    made, real = scores("made.csv", 400, 400, 2, scale=scale), scores("real.csv", 200, 0, scale=scale)
    result = specimen.evaluate(made, real=real, threshold=float(scale(THRESHOLD)), higher_means=direction)
    assert result.bpcer > 0.7 and result.apcer < 0.01
    forecast = result.model_dump()["forecast"]
    for name, truth in (("bpcer", BPCER), ("apcer", APCER)):
        low, high = forecast["intervals"][name]
        assert abs(forecast[name] - truth) < 0.05 and low < truth < high


def test_real_attacks_overrule_generated_ones_that_are_too_easy(scores):
    made = scores("made.csv", 300, 300)
    few = specimen.evaluate(made, real=scores("a.csv", 30, 0), threshold=THRESHOLD).forecast
    told = scores("b.csv", 30, 80, apart=1, kind="", label=["bona_fide"] * 30 + ["attack"] * 80)
    many = specimen.evaluate(made, real=told, threshold=THRESHOLD).forecast
    assert few.apcer < 0.25 and abs(many.apcer - norm.cdf(THRESHOLD - 1)) < 0.12
    assert np.ptp(many.intervals["apcer"]) < np.ptp(few.intervals["apcer"]) and many.real_attacks == 80


def test_intervals_hold_although_real_forgers_differ():
    rng, held = np.random.default_rng(0), []
    for seed in range(100):
        shift, apart = rng.normal(0, 1.5), APART + rng.normal(0, 0.4)
        genuine, attacks, real, none = (
            Sampled.of_strangers(rng.normal(mean, 1, count))
            for mean, count in ((shift, 150), (shift + APART, 150), (0, 20), (0, 0))
        )
        try:
            apcer = expected_apcer(genuine, attacks, real, none, THRESHOLD, seed)
        except NoForecastError:
            continue
        found = apcer, expected_bpcer(real, THRESHOLD)
        truths = norm.cdf(THRESHOLD - apart), BPCER
        held.append(
            [one.interval[0] <= rate <= one.interval[1] for one, rate in zip(found, truths, strict=True)]
        )
    assert len(held) > 90 and np.mean(held, axis=0).min() >= 0.9


def test_it_says_when_it_cannot(scores):
    made = scores("made.csv", 100, 100)
    assert specimen.evaluate(made).forecast is None
    for real in (scores("few.csv", 4, 0), scores("alike.csv", 40, 0, subject=["a", "b"] * 20)):
        result = specimen.evaluate(made, real=real)
        assert result.forecast is None and "real bona fide scores of 10 people" in summary(result)
    flat = scores("flat.csv", 100, 100, scale=lambda s: s.clip(max=-1))
    forecast = specimen.evaluate(flat, real=scores("real.csv", 30, 0), threshold=-1.5).forecast
    assert forecast.bpcer > 0.8 and forecast.apcer is forecast.intervals["apcer"] is None
    assert "cannot be lined up" in forecast.reasons[0]


def test_real_scores_go_with_their_own_detector(scores, sheet):
    made = {name: scores(f"{name}.csv", 100, 100) for name in "ab"}
    real = scores("real.csv", 30, 0, detector=["b"] * 30)
    first, second = specimen.evaluate(made, real=real).detectors
    assert second.forecast and not first.forecast and "none of the real scores" in first.no_forecast
    with pytest.raises(specimen.InputError, match="not evaluated here"):
        specimen.evaluate(made, real=scores("whose.csv", 30, 0))
    with pytest.raises(specimen.InputError, match="no column label"):
        specimen.evaluate(made["a"], real=sheet("bare.csv", score=[0.1, 0.2]))


def test_every_report_leads_with_the_forecast(scores, tmp_path):
    files = {"report": tmp_path / "r.html", "markdown": tmp_path / "r.md"}
    result = specimen.evaluate(scores("made.csv", 100, 100), real=scores("real.csv", 30, 0), **files)
    for text in (summary(result), *(path.read_text("utf-8") for path in files.values())):
        assert 0 <= text.index("Forecast for real documents") < text.index("How sure")


def test_samples_are_scored_once_for_the_forecast(small_batch, private_cards, sheet):
    seen = []
    detector = specimen.from_callable(
        lambda pixels: seen.append(pixels.tobytes()) or float(pixels.mean()),
        name="tone",
        higher_means="attack",
        threshold=150,
    )
    rows = {"file_name": [item.file_name for item in small_batch.items], "score": np.arange(24) + 140.0}
    result = specimen.evaluate(
        sheet("tone.csv", **rows), key=small_batch, samples=private_cards, detectors=[detector], threshold=150
    )
    assert (result.forecast.real_bona_fide, result.forecast.real_attacks) == (12, 12)
    assert result.forecast.bpcer < 0.05 and len(seen) == len(set(seen))
