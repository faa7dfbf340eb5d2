from specimen.cli.output import group

app = group("")
