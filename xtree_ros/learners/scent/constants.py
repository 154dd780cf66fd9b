"""SCENT's constants. One set serves all data; docs/scent.md explains each."""

# From the paper.
ROOT_SHARE = 2 / 3  # of the data lies within the root's tolerance
MOST_REDUCTION = 0.4  # of tolerance, from parent to child
MAJORITY = 0.5  # of a leaf's rows within tolerance make it a compact cluster

# The project's own: the size of the tree.
DETAIL = 11  # growth must gain 1/DETAIL of what the other leaves' growth would gain together
DETAIL_PER_CONCEPT = 0.7  # this share of max_concepts takes DETAIL's place if it is more
DEFAULT_BUDGET = 32  # the most leaves when max_concepts is not given
LARGEST_BUDGET = 4096

# Growth.
FEWEST_ROWS = 64  # a stream's root waits for these before it grows
SETTLING_STEPS = 5  # of a new pair, before it is judged
TRIALS = 8  # new pairs that an epoch's leaves share out; each tries at least one
SLIP = 0.3  # at temperature 1, growth may fall short by up to this share and stay
GROWTH_SPACING = 4  # an epoch adds one node to a family, and one more for each so many members
APART = 0.55  # times the distance to the nearest sibling: a pair further apart is two clusters
SMALL_FAMILY = 6  # only a smaller family takes a sibling for that reason
LARGEST_FAMILY = 32  # a model file with a larger one is refused

# Pruning.
IDLE = 0.25  # the least activity on level 1, as a share of the mean leaf's
IDLE_PER_LEVEL = 0.5  # what is left of that on each lower level
KEEP = 0.9  # the least that a leaf must save, as a share of what growth must gain
OUTSTANDING = 2.0  # with this many times that gain, a leaf grows or stays whatever its activity

# Temperature.
COOLING = 0.96  # per epoch, from 1
FIT_EPOCHS = 100
CALM_EPOCHS = 10  # then at temperature 0, and as many again with no growth

# Streams.
WINDOW = 8192  # rows
EPOCH_SAMPLE = 256  # rows that one epoch adds to the window, at most
EPOCHS_PER_LIFE = 8  # an epoch lasts the stream so far, divided by this
LONGEST_EPOCH = 2**18  # rows
FROZEN = 0.14  # below this temperature the tree stays as it is
MISFIT = 0.05  # if this share of the error could be saved, the data has changed
REHEATED = 0.25  # the least temperature while it does

# Arithmetic.
LARGEST = 1e140  # of any value, so that sums of squares stay finite
TIE = 1e-6  # closer calls than this always go the same way, so that rounding never decides
