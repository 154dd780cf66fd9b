# Every parameter of xtree_node, with its default. docs/reference/node.md says more.
#
# To change one, copy this file and take the "# " off its line. A setting that is left out comes
# from the saved model, or else from the preset. One marked "fixed" cannot change for a saved model.
/**:
  ros__parameters:
    # Learn concepts; false freezes the vocabulary. (true or false)
    learn: true

    # Add places to the map; follows learn unless it is given. (true or false)
    # remember: true

    # The model file; empty is one under ROS_HOME for this node. (text)
    # model_path: ""

    # Resume and save; false writes no file. (true or false)
    # persist: true

    # Seconds between saves; 0 is never. (0.0 to 86400.0)
    # autosave_period: 60.0

    # How the frames arrive. (raw, compressed, compressedDepth, zstd)
    # image_transport: "raw"

    # Start at once; false waits for a lifecycle manager. (true or false)
    # autostart: true

    # Defaults for the other settings. (robot, paper; fixed)
    # preset: "robot"

    # What forms the concepts. (xtree, scent; fixed)
    # learner: "xtree"

    # With learner scent: the project's variant, or the paper's own rules. (variant, paper; fixed)
    # scent_rules: "variant"

    # The budget of concepts: a vector's length. (1 to 4096)
    # max_concepts: 128

    # The budget of colour concepts; 0 turns colour off. (0 to 64)
    # max_colours: 32

    # The budget of surfaces; 0 turns them off. (0 to 512)
    # max_surfaces: 128

    # The budget of scenes; 0 turns them off. (0 to 128)
    # max_scenes: 32

    # Working width in pixels; 0 is the camera's own. (0 to 8192; fixed)
    # width: 80

    # Pixels from one patch to the next; 3 is tiling. (1 to 64)
    # stride: 1

    # Image scales, each half as wide as the last. (1 to 8; fixed)
    # levels: 2

    # Take each patch's own brightness and contrast off. (true or false; fixed)
    # normalise: true

    # With normalise: judge each patch against the whole frame's contrast. (true or false; fixed)
    # normalise_light: true

    # Rows of cells in the concept grid. (1 to 32)
    # grid_rows: 6

    # Columns of cells in the concept grid. (1 to 32)
    # grid_columns: 8

    # Patches learned per frame; 0 is all. (0 to 100000000)
    # learn_patches: 2000

    # Grey values by which the view must change to be learned; 0 learns all. (0.0 to 255.0)
    # min_change: 2.5

    # Learned frames after which the concepts hold still; 0 is never. (0 to 1000000)
    # settle_frames: 150

    # X-tree: observations that a member lasts (L). (1 to 1099511627776)
    # lifetime: 4000

    # X-tree: members above which a leaf splits (M). (1 to 1099511627776)
    # max_members: 70

    # X-tree: cuts tried per dimension (N). (1 to 10000)
    # split_candidates: 1

    # X-tree: narrowest side to cut (epsilon); pixels span 0 to 1. (0.0 to 1.0)
    # min_size: 0.5

    # Seeds the order of patches and the learner. (0 to 2147483647)
    # seed: 0

    # Frames that one answer of `xtree places` uses, its own included. (1 to 100)
    # history: 10

    # The place memory's budget; 0 turns it off. (0 to 50000)
    # max_keyframes: 5000

    # A place answer is never a frame younger than this. (0.0 to 3600.0)
    # recent_seconds: 5.0

    # The probability from which a match is a revisit. (0.0 to 1.0)
    # min_score: 0.9

    # The TF frame of the tree and the bar chart; empty is that of the trail. (text)
    # marker_frame: ""

    # Draw the trail and the map as if this were the odometry's frame, so that a viewer with this fixed frame needs no TF; empty uses their own frames. (text)
    # fixed_frame: ""

    # The subscription follows the camera's reliability, unless an override decides.
    # qos_overrides./image.subscription.reliability: "best_effort"
