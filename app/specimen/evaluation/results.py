"""What an evaluation and a comparison find. Rates are fractions, and intervals are 95% ones."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, Field

from specimen.core.options import Direction

Interval: TypeAlias = tuple[float, float]
ThresholdSource: TypeAlias = Literal["given", "validation", "own", "verdicts", "equal-error", "baseline"]
RankedBy: TypeAlias = Literal["av_rank", "eer", "acer", "apcer", "bpcer"]
FairnessVerdict: TypeAlias = Literal["gap", "no-gap", "too-little-data"]
BONA_FIDE = "bona fide"
NAMES = {
    "apcer": "APCER",
    "bpcer": "BPCER",
    "acer": "ACER",
    "accuracy": "Accuracy",
    "f1": "F1",
    "eer": "Worst-kind EER",
    "pooled_eer": "Pooled EER",
    "auc": "Pooled AUC",
    "bpcer10": "BPCER10",
    "bpcer20": "BPCER20",
    "bpcer100": "BPCER100",
    "av_rank": "AVRank",
    "apcer_at_bpcer1": "APCER at BPCER 1%",
    "audet": "Area under DET",
    "apnrr": "APNRR",
    "bpnrr": "BPNRR",
    "non_response": "Non-responses",
}


class Rate(BaseModel):
    rate: float
    interval: Interval
    count: int
    images: int


class Rates(BaseModel):
    """A figure is null where the images that it needs are lacking, as BPCER is for a set of attacks."""

    eer: float | None = Field(None, description="Of the worst attack kind")
    auc: float | None = Field(None, description="With all attack kinds as one")
    bpcer10: float | None = None
    bpcer20: float | None = None
    bpcer100: float | None = None
    av_rank: float | None = None
    pooled_eer: float | None = Field(None, description="With all attack kinds as one")
    apcer_at_bpcer1: float | None = Field(None, description="Of the worst attack kind, at a BPCER of 1%")
    audet: float | None = Field(None, description="The area under the pooled DET curve, on linear axes")
    apcer: float | None = Field(None, description="Of the worst attack kind, at the threshold")
    bpcer: float | None = None
    acer: float | None = None
    accuracy: float | None = None
    f1: float | None = Field(None, description="With attack as the positive class")
    intervals: dict[str, Interval] = {}


class Deployed(Rates):
    """Of all images, where a non-response is a rejection. Rankings, limits and slices rest on these."""

    kinds: dict[str, Rate] = Field({}, description="The APCER of each attack kind")
    rejected: Rate | None = Field(None, description="BPCER, with its counts")


class Figures(Rates):
    """By ISO/IEC 30107-3, of the images that the detector answered."""

    apnrr: float | None = Field(None, description="The share of attacks without a score")
    bpnrr: float | None = Field(None, description="The share of bona fides without a score")
    non_response: float = Field(description="The share of all images without a score")
    threshold: float | None = Field(description="On the scale of the scores file")
    threshold_source: ThresholdSource | None
    deployed: Deployed = Deployed()


class Curve(BaseModel):
    apcer: list[float]
    bpcer: list[float]


class Kind(BaseModel):
    apcer: Rate
    people: int
    eer: float | None = None
    eer_interval: Interval | None = None
    det: Curve | None = None


class NonResponses(BaseModel):
    bona_fide: Rate | None
    attack: Rate | None
    causes: dict[str, int]


class Histogram(BaseModel):
    edges: list[float]
    bona_fide: list[int]
    attack: list[int]


class Level(BaseModel):
    value: str
    bpcer: Rate | None
    apcer: Rate | None = Field(description="Over all attack kinds")


class Gap(BaseModel):
    column: str
    value: str
    metric: Literal["bpcer", "apcer"]
    rate: float
    others: float
    p: float = Field(description="Corrected for the number of comparisons")
    text: str


class Slices(BaseModel):
    """As deployed."""

    columns: dict[str, list[Level]] = {}
    comparisons: int = 0
    gaps: list[Gap] = []


class Point(Rate):
    value: float = Field(description="Of the parameter; for a band, its median")


class Crossing(BaseModel):
    value: float = Field(description="On the straight line between the two nearest points")
    side: Literal["above", "below"] = Field(description="Where the rate is over the limit")
    clear: bool = Field(description="A rate on that side is clearly over both the limit and the lowest rate")


class Series(BaseModel):
    """One attack kind's APCER, or BPCER, against a parameter. The rates are as deployed."""

    name: str
    metric: Literal["apcer", "bpcer"]
    limit: float
    points: list[Point]
    crossings: list[Crossing]
    always_over: bool
    text: str


class Sweep(BaseModel):
    parameter: str
    series: list[Series]


class Group(BaseModel):
    """How often one group's bona fides are rejected, as deployed, against those of all other groups."""

    value: str
    faces: int
    rejected: Rate
    others: Rate
    difference: float
    difference_interval: Interval
    ratio: float | None = Field(description="Null where none of the others is rejected")
    ratio_interval: tuple[float, float | None] = Field(description="Null for no upper end")
    p: float = Field(description="That its rate is the higher, corrected for the number of groups")
    verdict: FairnessVerdict


class Need(BaseModel):
    """In all, spread evenly over the groups. The documents are bona fide ones."""

    faces: int
    documents: int


class Attribute(BaseModel):
    """A column that describes people, or the intersection of two."""

    columns: list[str]
    verdict: FairnessVerdict
    groups: list[Group]
    needs: Need | None = Field(description="For a verdict, where there is too little data")
    text: str


class Fairness(BaseModel):
    verdict: FairnessVerdict
    margin: float
    attributes: list[Attribute]
    intersections: list[Attribute]
    text: str


class Fitness(BaseModel):
    """Rejection of three kinds of bona fide image."""

    samples: Rate
    samples_with_legend: Rate
    generated: Rate
    legend_matters: bool
    unfit: bool = Field(description="The legend matters, or these bona fides fare unlike the samples")


class Compression(BaseModel):
    """Verdicts that flip when both classes are saved again alike."""

    quality: int
    flipped: Rate
    bona_fide: Rate
    attack: Rate
    accuracy_before: float
    accuracy_after: float
    sensitive: bool


class Mistake(BaseModel):
    file_name: str
    attack: str
    score: float


class TrainedOn(BaseModel):
    """How many of the images the detector had met in training."""

    images: int = 0
    people: int | None = Field(None, description="Images of a person that it was trained on, if known")


class Expected(BaseModel):
    rate: float
    interval: Interval
    real_images: int = Field(description="Of this class or kind, among those that it rests on")


class Forecast(BaseModel):
    """The rates to expect on real documents at the threshold. Intervals include the error of the transfer."""

    bpcer: float | None
    apcer: float | None = Field(description="Of the worst attack kind")
    intervals: dict[str, Interval | None]
    worst_kind: str | None
    kinds: dict[str, Expected | None] = Field(description="APCER of each")
    pooled: Expected | None = Field(description="APCER with all kinds as one")
    real_bona_fide: int
    real_attacks: int
    reasons: list[str] = Field(description="Why a figure is null")


class Outcomes(BaseModel):
    """For each class, the share of accept, reject, review and retake."""

    bona_fide: dict[str, Rate] | None = None
    attack: dict[str, Rate] | None = None


class Latency(BaseModel):
    """In seconds."""

    median: float
    p95: float
    p99: float
    images: int


class Cost(BaseModel):
    """In the currency of the prices. A review is taken to decide rightly."""

    per_1000: float
    interval: Interval
    parts: dict[str, float] = Field(description="What each price adds")
    fraud_rate: float


class Located(BaseModel):
    """Means over tampered images."""

    f1: float = Field(description="Of the pixels, marked from 0.5 up")
    iou: float
    auc: float
    right_field: float = Field(description="How often the hottest field is a tampered one")
    images: int
    intervals: dict[str, Interval]


class Localisation(Located):
    kinds: dict[str, Located]
    false_alarms: Rate | None = Field(description="Bona fide images with a marked pixel")
    missing: int = Field(description="Tampered images without a map")


class TextFigures(BaseModel):
    exact: float = Field(description="The share of values that were read exactly")
    cer: float = Field(description="The character error rate: edits over printed characters")
    values: int
    intervals: dict[str, Interval]


class Extraction(TextFigures):
    format_version: Literal[1] = 1
    fields: dict[str, TextFigures]
    scripts: dict[str, TextFigures]
    conditions: dict[str, dict[str, TextFigures]] = Field(description="By column or parameter, and its value")
    images: int
    missing: int = Field(description="Values without a row")
    split: str | None


class Performance(Figures):
    name: str
    reference: str | None
    higher_means: Direction = Field(description="Of the detector's own scores")
    turned: bool = Field(False, description="The scores file holds 1 less the detector's own score")
    verdict_only: bool
    inverted: bool
    too_small: list[str] = Field(description="The operating points that the set is too small for")
    rejected: Rate | None = Field(description="BPCER, with its counts")
    worst_kind: str | None
    kinds: dict[str, Kind]
    non_responses: NonResponses
    trained_on: TrainedOn | None = None
    det: Curve | None
    histogram: Histogram
    slices: Slices
    curves: list[Sweep] = Field([], description="For each slice that is a number")
    fairness: Fairness | None = Field(None, description="Null where no column describes people")
    forecast: Forecast | None = None
    no_forecast: str | None = Field(None, description="Why the real images that were given allow none")
    outcomes: Outcomes | None = None
    latency: Latency | None = None
    cost: Cost | None = None
    fitness: Fitness | None = None
    compression: Compression | None = None
    unchecked: str | None = Field(None, description="Why there is no compression check")
    worst_errors: list[Mistake] = Field([], description="Of a generated batch only")

    @property
    def threshold_as_told(self) -> str:
        """On the detector's own scale, which is the one that its user knows."""
        return (
            "none"
            if self.threshold is None
            else f"{1 - self.threshold if self.turned else self.threshold:.4g}"
        )

    @property
    def silent(self) -> bool:
        """It answered no image of a class."""
        return 1 in (self.apnrr, self.bpnrr)


class Difference(BaseModel):
    """The first detector's figure less the second's, as deployed, on the same images."""

    first: str
    second: str
    metric: str
    difference: float
    interval: Interval = Field(description="Paired, and widened for the number of pairs")
    clear: bool


class Ranking(BaseModel):
    by: RankedBy = Field(description="As deployed")
    order: list[str] = Field(description="Best first; a detector that gave no scores comes last")
    unranked: list[str] = Field([], description="Those that these images cannot judge")
    differences: list[Difference]


class Limit(BaseModel):
    detector: str
    name: str = Field(description="Its key in `fail_above`")
    limit: float
    rate: float | None = Field(description="As deployed; null, and not met, where the scores do not give it")
    interval: Interval | None
    met: bool
    text: str


class Change(BaseModel):
    """A paired test of one rate against the baseline's, as deployed."""

    detector: str
    name: str = Field(description="The attack kind, the class or the slice")
    metric: Literal["apcer", "bpcer", "non_response"]
    column: str | None = Field(description="Of a slice")
    images: int
    before: float
    after: float
    worse: int = Field(description="Images that were right and are wrong")
    better: int
    p: float = Field(description="Corrected for the number of tests")
    regression: bool
    text: str


class Flip(BaseModel):
    """An image whose verdict differs from the baseline's. A score is null for a non-response."""

    file_name: str | None = Field(description="Null for outside data, which is private")
    row: int | None = Field(description="In the new scores file")
    attack: str
    before: float | None
    after: float | None
    worse: bool


class Gate(BaseModel):
    """One detector against its baseline."""

    detector: str
    baseline: str
    threshold: float = Field(description="The baseline's")
    images: int = Field(description="Those that the baseline has a row for")
    worse: int
    better: int
    changes: list[Change]
    flipped: list[Flip] = Field(description="Those behind a regression first; at most 1,000")


class Decision(BaseModel):
    """The result in plain words."""

    outcome: Literal["pass", "fail", "measured", "withheld"] = Field(
        description="`measured` where there was no limit or baseline to pass"
    )
    detector: str | None = Field(description="The one that the reasons are of: the best that passes")
    headline: str
    reasons: dict[str, str] = Field(description="Each under its heading")


class Finding(BaseModel):
    level: Literal["stop", "caution", "note"]
    code: str
    text: str
    detector: str | None = None


class Data(BaseModel):
    """What the figures rest on."""

    source: Literal["batch", "outside", "unknown"]
    per: Literal["image", "document"] = Field("image", description="What is counted as one of `images`")
    both_sides: bool = False
    images: int
    bona_fide: int
    attacks: dict[str, int]
    split: str | None
    people: int = Field(description="The independent units behind the intervals")
    resampled_by: Literal["person", "portrait", "image"]
    resamples: int
    illustrated: bool
    guides: list[str]
    batch: dict[str, str] = Field(description="From the manifest")


class Evaluation(Figures):
    """The figures at the top are the first detector's."""

    format_version: Literal[1, 2] = Field(2, description="In version 1, a non-response counted as an error")
    findings: list[Finding] = Field(description="The gravest first")
    forecast: Forecast | None = Field(None, description="Null without real images, or if they allow none")
    decision: Decision | None = None
    localisation: Localisation | None = Field(None, description="Of the heat maps that were given")
    failures: list[str] = Field(
        description="Broken limits and regressions; with any, the command exits with 1"
    )
    limits: list[Limit] = []
    regressions: list[Change] = []
    gates: list[Gate] = []
    ranking: Ranking | None = Field(description="Null for one detector, and where it would be unfair")
    detectors: list[Performance]
    data: Data

    @property
    def has_forecast(self) -> bool:
        return any(one.forecast for one in self.detectors)


class Comparison(BaseModel):
    format_version: Literal[1] = 1
    fid: float
    kid: float
    fid_if_alike: float = Field(description="After shuffling the images between the sets: FID's bias")
    kid_p: float = Field(description="The chance of so high a KID between sets from one source")
    network: str
    dimensions: int
    images: tuple[int, int]
    note: str
    tsne: tuple[list[tuple[float, float]], list[tuple[float, float]]] | None = None
