"""Commands that compile a program and run it under Delve."""

# Changes to these files do not affect any binary.
NOT_SOURCE = ["**/*_test.go", "**/testdata", "**/*.md"]

def go_build(program, binary):
    return ["go", "build", "-o", binary] + (["-gcflags=all=-N -l"] if program["debug"] else []) + [program["main"]]

def launch(program, binary):
    """Returns the command that runs binary, to which its arguments can be added."""
    debug = program["debug"]
    if not debug:
        return [binary]
    return [
        "dlv", "exec", binary, "--headless", "--accept-multiclient", "--api-version=2",
        "--listen=127.0.0.1:%d" % debug["port"],
    ] + (["--continue"] if debug["continue"] else []) + ["--"]
