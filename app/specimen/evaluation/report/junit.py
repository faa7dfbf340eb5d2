"""The limits and the gate's tests as JUnit XML, which CI systems show as test results."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from specimen.evaluation.report.decision import failures_of
from specimen.evaluation.results import Evaluation

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def junit_report(evaluation: Evaluation) -> str:
    """A suite for each detector. It has a failure exactly where the evaluation has one."""
    root = Element("testsuites", name="specimen")
    for one in evaluation.detectors:
        cases = [(f"limit {x.name}", x.text, x.met) for x in evaluation.limits if x.detector == one.name]
        changes = (c for gate in evaluation.gates if gate.detector == one.name for c in gate.changes)
        cases += [(f"baseline {c.metric} {c.name}", c.text, not c.regression) for c in changes]
        told = {text for _, text, _ in cases}
        other = [text for name, text in failures_of(evaluation) if name == one.name and text not in told]
        cases.insert(0, ("scores", " ".join(other), not other))
        failures = str(sum(not passed for _, _, passed in cases))
        suite = SubElement(
            root, "testsuite", name=one.name, tests=str(len(cases)), failures=failures, errors="0"
        )
        for name, text, passed in cases:
            case = SubElement(suite, "testcase", classname=one.name, name=name)
            SubElement(case, *(("system-out", {}) if passed else ("failure", {"message": text}))).text = text
    indent(root)
    return _NOT_XML.sub("?", f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n')
