"""Changes before real cameras, and patrols of the Gazebo house.

python -m benchmarks patrol DATA [--laps LAPS] [--only fixed|hall|house|days]

LAPS is a folder from gazebo_laps. The first run adds a lap to it, with five new things in it.
"""

from pathlib import Path

from benchmarks.common import data_parser
from benchmarks.patrol import house, real

parser = data_parser(__doc__)
parser.add_argument("--laps", type=Path)
parser.add_argument("--only", choices=("fixed", "hall", "house", "days"))
args = parser.parse_args()
for name, report, folder in (
    ("fixed", real.fixed_cameras, args.data),
    ("hall", real.hall, args.data),
    ("house", house.patrols, args.laps),
    ("days", house.days, args.laps),
):
    if folder and args.only in (None, name):
        report(folder)
