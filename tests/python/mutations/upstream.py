"""Prints upstream's verdict on each file named on standard input, as a line of JSON.

Its validator aborts on some graphs, so each file gets a process of its own.
"""

import json
import os
import resource
import sys

from hugr import cli


def judge(path):
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        os.dup2(writer, sys.stderr.fileno())
        try:
            with open(path, "rb") as file:
                cli.validate(file.read())
        except cli.HugrCliError as error:
            print(error, file=sys.stderr, flush=True)
            os._exit(1)
        else:
            os._exit(0)
        finally:
            os._exit(2)
    os.close(writer)
    with os.fdopen(reader, errors="replace") as pipe:
        message = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return {"verdict": {0: "valid", 1: "invalid"}.get(status, "crash"), "message": message}


if __name__ == "__main__":
    for line in sys.stdin.read().splitlines():
        print(json.dumps(judge(line)), flush=True)
