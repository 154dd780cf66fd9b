"""Pictures as phones and data sets have them: their times, their formats and their size."""

import cv2
import numpy as np
import pytest
from PIL import Image

from xtree_ros.sources import open_recording

from helpers.recordings import level, levels, shown, stamps, write_folder


def seconds(folder):
    times = np.array(stamps(folder))
    return ((times - times[0]) / 1e9).tolist()


@pytest.mark.parametrize(
    "name",
    ["IMG_20250612_10{:02}{:02}", "2025-06-12 10.{:02}.{:02}", "PXL_20250612_10{:02}{:02}250"],
)
def test_dates_in_names_are_times(tmp_path, name):
    for second, frame in zip((57, 59, 64), levels(3), strict=True):
        cv2.imwrite(str(tmp_path / f"{name.format(*divmod(second, 60))}.png"), frame)
    assert seconds(tmp_path) == [0, 2, 7]
    assert not open_recording(tmp_path).warnings


def test_exif_times_order_pictures_whose_counter_has_wrapped(tmp_path):
    for number, second, frame in zip((9998, 9999, 1), (1, 4, 9), levels(3), strict=True):
        exif = Image.Exif()
        exif[0x8769] = {0x9003: f"2025:06:12 10:00:{second:02}"}
        Image.fromarray(frame).save(tmp_path / f"DSC{number:04}.jpg", exif=exif)
    assert shown(tmp_path) == [0, 1, 2]
    assert seconds(tmp_path) == [0, 3, 8]


@pytest.mark.parametrize(
    "text",
    [
        b"0.000000e+00\n5.000000e-01\n2.000000e+00\n",
        b"\xef\xbb\xbfseconds\r\n0\r\n0,5\r\n2\r\n\r\n",
        b"2011-09-26 13:02:25.5\n2011-09-26 13:02:26\n2011-09-26 13:02:27.5",
        b"1700000000000\n1700000000500\n1700000002000",
        "0\n0.5\n2\n".encode("utf-16"),
    ],
    ids=["KITTI", "spreadsheet", "dates", "milliseconds", "PowerShell"],
)
def test_a_list_beside_the_folder_gives_the_times(tmp_path, text):
    (tmp_path / "times.txt").write_bytes(text)
    assert seconds(write_folder(tmp_path / "image_0", levels(3))) == [0, 0.5, 2]


@pytest.mark.parametrize(
    "text, cause",
    [(None, "no times"), ("0\n1\n", "2 times for 3"), ("0\nx\n2", "line 2"), ("2\n1\n0", "rise")],
)
def test_an_assumed_rate_is_said_with_its_cause(tmp_path, text, cause):
    folder = write_folder(tmp_path / "frames", levels(3))
    if text:
        (folder / "times.txt").write_text(text)
    (warning,) = open_recording(folder).warnings
    assert cause in warning and "assuming 30 frames a second" in warning
    assert not open_recording(folder, fps=5).warnings


def test_a_heic_of_many_tiles_is_read_whole_and_in_colour(tmp_path):
    pillow_heif = pytest.importorskip("pillow_heif", reason="needs pillow_heif")
    picture = np.zeros((256, 384, 3), np.uint8)
    picture[:, 192:] = 200, 0, 0
    pillow_heif.from_pillow(Image.fromarray(picture)).save(tmp_path / "a.HEIC", tile_size=128)
    (frame,) = open_recording(tmp_path, colour=True).frames()
    assert np.abs(frame.pixels[..., ::-1] - picture.astype(int)).mean() < 5


def test_a_photograph_of_fifty_megapixels_is_read_at_half_its_size(tmp_path):
    cv2.imwrite(str(tmp_path / "a.jpg"), np.full((6120, 8160), 46, np.uint8))
    (frame,) = open_recording(tmp_path).frames()
    assert frame.pixels.shape == (3060, 4080) and level(frame.pixels) == 3
