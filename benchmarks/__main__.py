"""Run the benchmarks and print a line for each."""

import os

# These pin OpenBLAS to an older processor's kernels, which would slow the peers.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

from importlib import import_module

import click

from benchmarks.harness import run


@click.command()
@click.argument("suite")
@click.option("-k", "keyword", default="", help="Only the cases whose work holds this text.")
def main(suite: str, keyword: str) -> None:
    for case in import_module(f"benchmarks.suites.{suite}").CASES:
        if keyword.lower() in case.work.lower():
            timing = run(case.prepare())
            versus = (
                f", peer {timing.peer:.4g} s, {timing.peer / timing.ours:.2f}x"
                if timing.peer
                else ""
            )
            fair = "" if timing.fair else "UNFAIR: "
            figures = f"{timing.ours:.4g} s{versus} (target {case.target})"
            print(f"{case.work}: {figures} {fair}{timing.quality}", flush=True)


if __name__ == "__main__":
    main()
