"""What the node publishes on real routes: after a restart, in service, and beside other methods.

python -m benchmarks places DATA [--only restart service cameras] [--peers orb hog dinov2]
"""

from __future__ import annotations

from benchmarks.common import data_parser
from benchmarks.places import peers, restart, service

PARTS = {"restart": restart.report, "service": service.report, "cameras": service.report_cameras}


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--only", nargs="*", choices=PARTS, default=list(PARTS))
    parser.add_argument("--peers", nargs="*", choices=peers.PEERS, default=[])
    args = parser.parse_args()
    for name in args.only:
        PARTS[name](args.data)
    for name in args.peers:
        peers.report(args.data, name)


if __name__ == "__main__":
    main()
