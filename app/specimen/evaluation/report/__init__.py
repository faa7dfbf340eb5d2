"""The HTML report, and the checks and cautions that go with the figures."""
