"""The ways in which hugrun's verdict may differ from upstream's. docs/compatibility.md has a row for each."""

import re

# Upstream accepts. Each of hugrun's errors, as "code: message", must match one of these.
STRICTER = {
    "Several edges into a function port": r"several-sources: this input needs one function",
    "A link past a node's last port": r"no-such-port: .* has \d+ (input|output) links",
    "A unit sum constant with fields": (
        r"invalid-constant: .*variant \d+ of .* (holds \(\)|has 0 fields), found"
    ),
    "An integer constant that does not fit": (
        r"invalid-constant: .*(\$|a constant).*(does not fit in|at most 2\^6 bits)"
    ),
    "A wrong item in a list or static array": (
        r"invalid-constant: .*item \d+ of a constant (List|static_array)\["
    ),
    "A wrong stated length of an array constant": r"invalid-constant: .*an array constant of length",
    "A malformed payload of a known constant": (
        r"invalid-constant: .*a constant, at \$\.v.*(is missing|expected)"
    ),
    "A wrong type beside a constant's payload": (
        r"(invalid-constant|malformed-model): .* is stored with the type"
        r"|not-a-type: .*at core\.load_const"
        r"|bound-mismatch: (static_array|array|List|int\d+|float64|string)\b.* at Const$"
    ),
}

# Upstream refuses with a message that matches one of these, and hugrun accepts.
LAXER = {
    "A tket extension that the file does not carry": r"Extension tket\.\S+ is required",
    "Several outputs on a link that no input takes": r"would require a hyperedge",
}


def explain(trial):
    """The names of the differences that account for a disagreement; none if it is not accounted for."""
    if trial.errors:
        texts = [f"{error['code']}: {error['message']} at {error['op']}" for error in trial.errors]
    else:
        texts = [trial.upstream_message]
    patterns = STRICTER if trial.errors else LAXER
    names = [
        next((name for name, pattern in patterns.items() if re.search(pattern, text)), None) for text in texts
    ]
    return set() if None in names else set(names)


def unexplained(trials):
    return [trial for trial in trials if not trial.agrees and not explain(trial)]
