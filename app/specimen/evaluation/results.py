"""What an evaluation and a comparison find. Rates are fractions, and intervals are 95% ones."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, Field

from specimen.evaluation.options import Direction

Interval: TypeAlias = tuple[float, float]
ThresholdSource: TypeAlias = Literal["given", "validation", "own", "verdicts", "equal-error"]
NAMES = {
    "eer": "EER",
    "bpcer10": "BPCER10",
    "bpcer20": "BPCER20",
    "bpcer100": "BPCER100",
    "av_rank": "AVRank",
    "auc": "AUC",
    "apcer": "APCER",
    "bpcer": "BPCER",
    "acer": "ACER",
    "accuracy": "Accuracy",
    "f1": "F1",
    "non_response": "Non-responses",
}


class Rate(BaseModel):
    rate: float
    interval: Interval
    count: int
    images: int


class Figures(BaseModel):
    """A non-response counts as wrong in each."""

    eer: float
    auc: float
    bpcer10: float
    bpcer20: float
    bpcer100: float
    av_rank: float
    pooled_eer: float = Field(description="With all attack kinds as one")
    apcer: float = Field(description="Of the worst attack kind, at the threshold")
    bpcer: float
    acer: float
    accuracy: float
    f1: float = Field(description="With attack as the positive class")
    non_response: float
    threshold: float = Field(description="On the scores' own scale")
    threshold_source: ThresholdSource
    intervals: dict[str, Interval]


class Curve(BaseModel):
    apcer: list[float]
    bpcer: list[float]


class Kind(BaseModel):
    apcer: Rate
    people: int
    eer: float
    eer_interval: Interval
    det: Curve


class NonResponses(BaseModel):
    bona_fide: Rate
    attack: Rate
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
    columns: dict[str, list[Level]]
    comparisons: int
    gaps: list[Gap]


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


class Performance(Figures):
    name: str
    reference: str | None
    higher_means: Direction
    verdict_only: bool
    inverted: bool
    too_small: list[str] = Field(description="The operating points that the set is too small for")
    rejected: Rate = Field(description="BPCER, with its counts")
    worst_kind: str
    kinds: dict[str, Kind]
    non_responses: NonResponses
    answered_only: dict[str, float] | None = Field(description="Without the non-responses, if there are any")
    det: Curve
    histogram: Histogram
    slices: Slices
    fitness: Fitness | None = None
    compression: Compression | None = None
    unchecked: str | None = Field(None, description="Why there is no compression check")
    worst_errors: list[Mistake] = Field([], description="Of a generated batch only")


class Difference(BaseModel):
    """The first detector's figure less the second's, on the same images."""

    first: str
    second: str
    metric: str
    difference: float
    interval: Interval = Field(description="Paired, and widened for the number of pairs")
    clear: bool


class Ranking(BaseModel):
    by: Literal["av_rank", "eer", "acer"]
    order: list[str] = Field(description="Best first")
    differences: list[Difference]


class Finding(BaseModel):
    level: Literal["stop", "caution", "note"]
    code: str
    text: str
    detector: str | None = None


class Data(BaseModel):
    """What the figures rest on."""

    source: Literal["batch", "outside", "unknown"]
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

    format_version: Literal[1] = 1
    findings: list[Finding] = Field(description="The gravest first")
    failures: list[str] = Field(description="The limits of `fail_above` that are broken")
    ranking: Ranking | None = Field(description="Null for one detector, and where it would be unfair")
    detectors: list[Performance]
    data: Data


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
