"""Checks that the report of a live capture (NAME.live) equals that of its recording (NAME.file)."""
import json
import sys
from pathlib import Path
from typing import Any

# These also count, or are timed from, other programs' packets, which are not recorded.
NOT_THE_GAMES = {"packets", "datagrams", "warnings"}


def differences(live: Any, file: Any, where: str) -> list[str]:
    if isinstance(live, dict) and isinstance(file, dict) and live.keys() == file.keys():
        return [line for key in live for line in differences(live[key], file[key], f"{where}.{key}")]
    if isinstance(live, list) and isinstance(file, list) and len(live) == len(file):
        return [line for at, pair in enumerate(zip(live, file)) for line in differences(*pair, f"{where}[{at}]")]
    return [] if live == file else [f"{where}: live {live!r:.200}, recorded {file!r:.200}"]


def main(name: str, game: str, least_shots: str) -> int:
    live, file = (json.loads(Path(f"{name}.{kind}").read_text()) for kind in ("live", "file"))
    faults = [line for key in live.keys() - NOT_THE_GAMES for line in differences(live[key], file[key], key)]
    if not any(link["game"] == game for link in live["links"]):
        faults.append(f"no link is {game}")
    if live["shots"]["total"] < int(least_shots):
        faults.append(f"fewer than {least_shots} shots")
    verdict = "\n  ".join(["differs", *faults]) if faults else "live equals recorded"
    print(f"{game}, {Path(name).name}: {live['datagrams']} datagrams, {live['shots']['total']} shots: {verdict}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
