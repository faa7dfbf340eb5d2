"""Says in words what a reader must know before trusting the figures."""

from collections.abc import Iterator, Sequence

from specimen.core.pages import percent
from specimen.evaluation.report.checks import FAILED
from specimen.evaluation.results import NAMES, Data, Finding, Gate, Performance
from specimen.evaluation.scores.columns import counted
from specimen.evaluation.statistics.gate import FEWEST_FLIPS
from specimen.evaluation.statistics.metrics import APCER_LIMITS

NEARLY_ALL = 0.8
_SEPARATES = 0.9
"""With a higher AUC the detector tells the classes apart, so only its threshold can be at fault."""
_FEW_BONA_FIDES = 30
_GAPS_NAMED = 5
_LEVELS = ("stop", "caution", "note")


def findings_of(detectors: Sequence[Performance], data: Data, gates: Sequence[Gate]) -> list[Finding]:
    """The gravest first. A `stop` takes its detector out of the ranking, or all if it names none."""
    found = [*_of_guides(detectors, data), *_of_data(detectors, data), *_of_gates(gates, data)]
    if data.both_sides:
        text = (
            "Fronts and backs are judged apart here. For one decision on each document, give --per document."
        )
        found.append(Finding(level="note", code="sides", text=text))
    for one in detectors:
        own = [*_of_fitness(one, data), *_of_training(one, data), *_of_scores(one), *_of_gaps(one)]
        for finding in [_of_silence(one)] if one.silent else own:
            found.append(finding.model_copy(update={"detector": one.name}))
    return sorted(found, key=lambda finding: _LEVELS.index(finding.level))


def _of_guides(detectors: Sequence[Performance], data: Data) -> Iterator[Finding]:
    # A retrained detector keeps its name, and a renamed one its version.
    marks = {part for guide in data.guides for part in guide.casefold().split("@")} - {"callable"}
    guided = [one.name for one in detectors if marks & set((one.reference or one.name).casefold().split("@"))]
    if guided and len(guided) < len(detectors):
        text = (
            f"No ranking is given. The batch's profile was guided by {listed(guided)} and not by the other "
            "detectors, so its images are not equally fair to them. Use a batch guided by all, or by none."
        )
        yield Finding(level="stop", code="guided", text=text)
    elif data.guides:
        text = f"The batch's profile was tuned to agree with {listed(data.guides)} on samples."
        yield Finding(level="note", code="profile", text=text)


def _of_data(detectors: Sequence[Performance], data: Data) -> Iterator[Finding]:
    first = min(detectors, key=lambda one: one.non_response)
    if not (data.attacks and data.bona_fide):
        only, rate = ("attacks", "APCER") if data.attacks else ("bona fides", "BPCER")
        text = f"The set holds only {only}, so it gives {rate} and nothing that needs both classes."
        yield Finding(level="note", code="one-class", text=text)
    if first.too_small:
        name, kind = min(first.kinds.items(), key=lambda item: item[1].people)
        needed = [str(round(1 / APCER_LIMITS[point])) for point in first.too_small]
        text = (
            f"The set is too small for {listed([NAMES[point] for point in first.too_small])}, and so for "
            f"AVRank: that takes at least {listed(needed)} independent attacks of each kind, and {name} has "
            f"{kind.people}."
        )
        yield Finding(level="caution", code="too-small", text=text)
    if 0 < data.bona_fide < _FEW_BONA_FIDES:
        text = (
            f"With {counted(data.bona_fide, 'bona fide image')}, each one moves BPCER by "
            f"{percent(1 / data.bona_fide)}. Read the intervals, not the figures."
        )
        yield Finding(level="caution", code="few-bona-fides", text=text)
    if data.split:
        yield Finding(level="note", code="split", text=f"The figures are of the {data.split} split alone.")
    if data.illustrated:
        text = (
            "The portraits are illustrations, which support no claim about faces: nothing here says how real "
            "people are treated, and gaps between groups are not tested."
        )
        yield Finding(level="note", code="illustrated", text=text)


def _of_gates(gates: Sequence[Gate], data: Data) -> Iterator[Finding]:
    for gate in gates:
        if gate.images < data.images:
            lacking = counted(data.images - gate.images, "image")
            text = f"The baseline has no row for {lacking}, which the gate therefore leaves out."
            yield Finding(level="caution", code="baseline-incomplete", text=text, detector=gate.detector)
    if gates and (few := [name for name, images in data.attacks.items() if images < FEWEST_FLIPS]):
        text = (
            f"The gate cannot see a fall in {listed(few)} alone: that takes at least {FEWEST_FLIPS} attacks "
            "of a kind, and 30 or more are better."
        )
        yield Finding(level="caution", code="gate-too-small", text=text)


def _of_fitness(one: Performance, data: Data) -> Iterator[Finding]:
    fitness, unfit = one.fitness, f"These images are not fit to judge {one.name}"
    if fitness and fitness.unfit:
        cause = "The legend alone changes its verdicts" if fitness.legend_matters else None
        text = (
            f"{unfit}. It rejects {percent(fitness.samples.rate)} of genuine samples, "
            f"{percent(fitness.samples_with_legend.rate)} of the same with the legend, and "
            f"{percent(fitness.generated.rate)} of the bona fides here. "
            f"{cause or 'It treats them unlike real documents, perhaps for their issuer, face or capture'}."
        )
        corrected = " The forecast corrects for that." if one.forecast and one.forecast.worst_kind else ""
        yield Finding(level="stop", code="unfit", text=text + corrected)
    elif (one.bpcer or 0) >= NEARLY_ALL and not one.inverted:
        separates = (one.auc or 0) > _SEPARATES or data.source == "outside"
        cause = "A detector may reject every generated card for its legend, issuer or face; or the"
        text = (
            f"{unfit} as it is set: it rejects {percent(one.bpcer)} of the bona fides. "
            f"{'The' if separates else cause} threshold may not suit these scores."
        )
        yield Finding(level="stop", code="rejects-nearly-all", text=text)
    if one.no_forecast:
        text = f"No forecast for real documents can be given for {one.name}: {one.no_forecast}."
        yield Finding(level="caution", code="no-forecast", text=text)
    if (check := one.compression) and check.sensitive:
        text = (
            f"The verdicts of {one.name} rest on compression: {percent(check.flipped.rate)} flip when both "
            f"classes are saved again as JPEG {check.quality}, and its accuracy on those images goes from "
            f"{percent(check.accuracy_before)} to {percent(check.accuracy_after)}."
        )
        yield Finding(level="caution", code="compression", text=text)


def _of_silence(one: Performance) -> Finding:
    what = "image" if one.non_response == 1 else "attack" if one.apnrr == 1 else "bona fide image"
    text = (
        f"{one.name} gave no score for any {what} ({causes_of(one)}), so it cannot be judged. "
        "Check that it is running and takes these images, and score them again."
    )
    return Finding(level="stop", code="no-scores", text=text)


def causes_of(one: Performance) -> str:
    return ", ".join(f"{cause}: {count:,}" for cause, count in one.non_responses.causes.items())


def _of_training(one: Performance, data: Data) -> Iterator[Finding]:
    if (seen := one.trained_on) and (seen.images or seen.people):
        which = "" if seen.images else "the people in "
        text = (
            f"{one.name} was trained on {which}{seen.images or seen.people:,} of these {data.images:,} "
            "images, so its figures are better than it will do on new ones. Score images that it has not met."
        )
        yield Finding(level="caution", code="trained-on", text=text)


def _of_scores(one: Performance) -> Iterator[Finding]:
    if one.inverted:
        other = "bona-fide" if one.higher_means == "attack" else "attack"
        remedy = "add the detector again" if one.turned else "evaluate"
        text = (
            f"The scores of {one.name} look inverted: it is right less often than chance. They were read as "
            f"higher meaning {one.higher_means}; if that is wrong, {remedy} with --higher-means {other}."
        )
        yield Finding(level="stop", code="inverted", text=text)
    if one.non_response:
        shares = {"bona fides": one.bpnrr, "attacks": one.apnrr}
        lacking = [f"{percent(rate)} of the {name}" for name, rate in shares.items() if rate]
        text = (
            f"{one.name} gave no score for {listed(lacking)} ({causes_of(one)}). The standard's figures "
            "leave these images out. Rankings, limits and slices count each as a rejection, as in use."
        )
        yield Finding(level="caution", code="non-responses", text=text)
    if one.unchecked == FAILED:
        text = f"The checks of {one.name} are incomplete: {FAILED}."
        yield Finding(level="caution", code="check-failed", text=text)
    if one.threshold_source == "equal-error":
        text = (
            f"{one.name} came with no threshold, so it is judged where its error rates are most nearly equal "
            f"on these very images ({one.threshold_as_told}). "
            "That flatters APCER, BPCER, accuracy and F1."
        )
        yield Finding(level="caution", code="no-threshold", text=text)
    if one.threshold_source == "baseline":
        text = (
            f"{one.name} has no threshold, so it is judged at its baseline's ({one.threshold_as_told}). "
            "If its scale has changed, give each file a column `threshold`."
        )
        yield Finding(level="caution", code="no-threshold", text=text)
    if one.verdict_only:
        text = (
            f"{one.name} gives verdicts only, so it has one operating point. Read APCER and BPCER; "
            "EER, AUC and BPCER10 to 100 say little of it."
        )
        yield Finding(level="note", code="verdict-only", text=text)


def _of_gaps(one: Performance) -> Iterator[Finding]:
    for gap in one.slices.gaps[:_GAPS_NAMED]:
        yield Finding(level="caution", code="gap", text=f"{one.name}: {gap.text}")


def listed(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"
