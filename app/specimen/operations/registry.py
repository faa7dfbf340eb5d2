"""Every operation, and its name in each interface. This imports nothing heavy, so `--help` is quick."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from specimen.operations.operation import Operation


@dataclass(frozen=True)
class Registration:
    command: str
    """After `specimen`."""
    home: str
    """`module:Class`, within this package."""
    about: str
    route: str | None = None
    """Its method and its path below /v1. Without one, the operation runs on the user's machine only."""
    job: str | None = None
    """The kind of job that runs it. Without one, the route answers at once."""
    function: str | None = None
    """After `specimen.`, in Python."""
    variant: str | None = None
    """Tells apart the operations that share a kind of job."""

    @property
    def request(self) -> "type[Operation[Any]]":
        return resolve_name(f"specimen.operations.{self.home}")


def _job(command: str, home: str, kind: str, function: str, about: str) -> Registration:
    return Registration(command, home, about, f"POST /{kind}", kind, function)


def _collection(kind: str, about: str) -> Registration:
    home = f"additions:Add{kind.title()}"
    return Registration(f"{kind} add", home, about, f"POST /{kind}", "imports", f"add_{kind}", kind)


def _study(kind: str, about: str) -> Registration:
    home = f"studies:{kind.title()}Study"
    return Registration(
        f"study {kind}", home, about, f"POST /studies/{kind}", "studies", f"study_{kind}", kind
    )


def _list(command: str, kind: str, what: str) -> Registration:
    return Registration(command, f"lists:{kind.title()}", f"List the {what}.", f"GET /{kind}")


# fmt: off
OPERATIONS = (
    _job("benchmark", "benchmark:RunBenchmark", "benchmarks", "benchmark",
         "Test detectors on a suite of generated documents, and decide."),
    _job("generate", "generate:Generate", "batches", "generate", "Generate a batch of annotated documents."),
    _job("score", "score:Score", "scorings", "score", "Score every image with a detector."),
    _job("evaluate", "evaluate:Evaluate", "evaluations", "evaluate",
         "Report detectors' error rates by ISO/IEC 30107-3."),
    _job("audit", "audit:AuditData", "audits", "audit", "Check a labelled set for shortcuts to its classes."),
    _job("compare", "compare:Compare", "comparisons", "compare", "Measure how alike two sets of images are."),
    _job("tune", "tune:Tune", "tunings", "tune", "Fit a profile to your samples."),
    _job("consistency", "tune:MeasureConsistency", "consistencies", "consistency",
         "Measure how well a profile's twins agree with samples."),
    _job("learn", "learn:Learn", "learnings", "learn", "Learn an attack kind from data."),
    Registration("export", "export:Export", "Write a batch in another tool's format, or as a blind pack.",
                 "GET /batches/{batch}/exports/{format}", function="export"),
    Registration("parameters", "lists:Parameters", "List every parameter, with its range and default.",
                 "GET /parameters"),
    _list("generators", "generators", "learned generators"),
    _list("suites", "suites", "benchmark suites, and the images that are kept"),

    _job("detector train", "detectors:TrainDetector", "trainings", "train_detector", "Train a detector."),
    Registration("detector add", "detectors:AddDetector",
                 "Add your own detector: a service, an ONNX model or safetensors weights.",
                 "POST /detectors", function="add_detector"),
    _list("detector list", "detectors", "detectors"),

    _list("template list", "templates", "templates"),
    Registration("template new", "templates:NewTemplate", "Begin a template of your own, as one text file."),
    Registration("template show", "templates:ShowTemplate", "Draw a template with its boxes, and list them."),
    Registration("template check", "templates:CheckTemplates", "Explain what is wrong with a template."),
    Registration("template add", "templates:AddTemplate", "Store a template's folder.", "POST /templates",
                 function="add_template"),
    Registration("template import", "templates:ImportTemplate", "Make a template from annotated samples.",
                 "POST /imports", "imports", "import_template", "templates"),

    _list("profile list", "profiles", "profiles"),
    Registration("profile show", "profiles:ShowProfile", "Print a profile's parameters."),
    Registration("profile export", "profiles:ExportProfile", "Write a profile as a file.",
                 "GET /profiles/{profile}"),
    Registration("profile add", "profiles:AddProfile", "Store a profile from a file.", "POST /profiles",
                 function="add_profile"),

    _collection("portraits", "Add a folder of synthetic faces. Never add photos of real people."),
    Registration("portraits fetch", "additions:FetchPortraits", "Download a public set of synthetic faces."),
    _list("portraits list", "portraits", "portrait collections"),
    _collection("scenes", "Add a folder of photos. Our document takes the place of the one in each."),
    _list("scenes list", "scenes", "scene collections and their tags"),
    _collection("textures", "Make an attack kind from photos of blank printed or displayed patches."),
    _list("textures list", "textures", "texture collections"),
    Registration("fonts add", "additions:AddFonts", "Add a folder of TrueType or OpenType fonts.",
                 "POST /fonts", function="add_fonts"),
    _list("fonts list", "fonts", "font families"),

    _study("consistency", "Measure what JPEG tables, SSIM, a guide and each search add to consistency."),
    _study("validity", "Whether results on a profile's documents predict results on real ones."),
    _study("utility", "Train on generated documents alone, untuned and tuned, and test on your own."),
    _study("augmentation", "Train on part of the real data, on all, and on the part with synthetic attacks."),
)
# fmt: on
GROUPS = {
    "detector": "Train, add and list fraud detectors.",
    "template": "Begin, list, show, check, add and import templates.",
    "profile": "List, show, export and add profiles.",
    "portraits": "Add, fetch and list collections of synthetic faces.",
    "scenes": "Add and list collections of photos for the mobile view.",
    "textures": "Add and list the textures of prints and screens.",
    "fonts": "Add and list fonts.",
    "study": "Repeat a study of the docs on your own data.",
}
JOB_KINDS = tuple(dict.fromkeys(one.job for one in OPERATIONS if one.job))
FUNCTIONS = {one.function: one for one in OPERATIONS if one.function}
