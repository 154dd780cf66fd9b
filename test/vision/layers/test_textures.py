"""The kinds of line that patches count as."""

import numpy as np
import pytest

from xtree_ros.vision.layers import patches
from xtree_ros.vision.layers.surfaces.textures import FITS, KINDS, Textures

DOWN, ACROSS = np.indices((12, 12))
NO_CONCEPTS = Textures(np.zeros((0, 9)))


@pytest.mark.parametrize(
    ("kind", "lines"), [("level", DOWN), ("upright", ACROSS), ("slanted", DOWN + ACROSS)]
)
@pytest.mark.parametrize("sign", [1, -1])
def test_stripes_count_as_their_own_kind(kind, lines, sign):
    shares = NO_CONCEPTS.shares(np.float32(sign * (lines % 3 == 0)))[1:-1, 1:-1]
    assert (shares.argmax(axis=2) == KINDS.index(kind)).all()
    assert shares.max(axis=2).min() > 200


@pytest.mark.parametrize("seed", range(3))
def test_a_patch_counts_as_its_nearest_concept_if_that_fits_and_else_as_itself(seed):
    rng = np.random.default_rng(seed)
    concepts = rng.choice(patches.N_CODES, 300)
    codes = rng.choice(patches.N_CODES, 3000)
    apart = np.linalg.norm(patches.decode(codes)[:, None] - patches.decode(concepts), axis=2)
    fits = apart.min(axis=1) < FITS
    stands_for = np.where(fits, concepts[apart.argmin(axis=1)], codes)
    found = Textures(patches.decode(concepts))._by_code[codes]
    expected = NO_CONCEPTS._by_code[stands_for]
    assert 0.05 < fits.mean() < 0.95
    np.testing.assert_allclose(found.view(np.uint8), expected.view(np.uint8).astype(int), atol=1)
