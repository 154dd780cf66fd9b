"""Score the surfaces, the classes and the ground on real streets and in Gazebo, and time them."""

from __future__ import annotations

from pathlib import Path

from benchmarks.common import data_parser
from benchmarks.surfaces import cost, house, streets

PARTS = ("streets", "house", "flicker", "cost")


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--laps", type=Path, help="from benchmarks.gazebo_laps, for the house")
    parser.add_argument("--only", choices=PARTS, help="run one part")
    parser.add_argument("--seeds", type=int, default=5, help="for the ranges on the streets")
    parser.add_argument("--no-networks", action="store_true", help="leave DINOv2 out")
    args = parser.parse_args()
    parts = [args.only] if args.only else PARTS
    if "streets" in parts:
        streets.main(args.data, args.seeds, networks=not args.no_networks)
    if args.only == "house" and not args.laps:
        parser.error("the house needs --laps")
    if "house" in parts and args.laps:
        house.main(args.laps.expanduser())
    if "flicker" in parts:
        cost.report_flicker(args.data)
    if "cost" in parts:
        cost.report_times(args.data)


if __name__ == "__main__":
    main()
