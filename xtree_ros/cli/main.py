"""A visual vocabulary for mobile robots: no labels, no GPU, no training run."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from xtree_ros.offline.terminal import describe

COMMANDS = ("demo", "sim", "run", "teach", "map", "search", "places", "show")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")  # workers would only spin; read when the libraries load
    args = _parse(sys.argv[1:] if argv is None else argv)
    try:
        status = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has had enough, as in `xtree places ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (ValueError, OSError) as error:
        print(f"xtree {args.command}: error: {describe(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return status


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="xtree", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    named = [name for name in COMMANDS if name in argv[:1]]
    for name in named or COMMANDS:  # a command does not pay for the others' imports
        module = import_module(f"xtree_ros.cli.{name}")
        text = module.__doc__ or ""
        command = commands.add_parser(name, help=text.partition("\n")[0], description=text)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser.parse_args(argv)


if __name__ == "__main__":
    sys.exit(main())
