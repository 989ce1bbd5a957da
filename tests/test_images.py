import io
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

from kronspace.images import read_image, resize

PICTURE = np.random.default_rng(0).integers(0, 256, (12, 9), dtype=np.uint8)


def encoded(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("mode", "format"),
    [
        *[("L", format) for format in ("PNG", "PPM", "GIF", "BMP", "TIFF", "JPEG2000")],
        *[(mode, "PNG") for mode in ("P", "LA", "RGB", "RGBA")],
        ("CMYK", "TIFF"),
        ("RGB", "WEBP"),
    ],
)
def test_every_mode_gives_the_same_grey_picture(mode, format):
    file = encoded(Image.fromarray(PICTURE).convert(mode), format, lossless=True)
    result = read_image(io.BytesIO(file))
    assert result.dtype == np.uint8
    np.testing.assert_array_equal(result, PICTURE)


def test_a_palette_is_looked_up():
    image = Image.frombytes("P", (9, 12), (255 - PICTURE).tobytes())
    image.putpalette([255 - index for index in range(256) for _ in "rgb"])
    np.testing.assert_array_equal(read_image(io.BytesIO(encoded(image, "PNG"))), PICTURE)


@pytest.mark.parametrize("format", ["PNG", "PPM", "TIFF"])
def test_sixteen_bits_keep_their_detail_on_the_same_scale(format):
    deep = PICTURE.astype(np.uint16) * 257
    deep[0, :3] = 1, 2, 65535
    result = read_image(io.BytesIO(encoded(Image.fromarray(deep), format)))
    np.testing.assert_array_equal(result[1:], PICTURE[1:])
    np.testing.assert_allclose(result[0, :3], [1 / 257, 2 / 257, 255], rtol=1e-6)


STORED_FOR_ORIENTATION = {
    1: PICTURE,
    2: PICTURE[:, ::-1],
    3: PICTURE[::-1, ::-1],
    4: PICTURE[::-1],
    5: PICTURE.T,
    6: np.rot90(PICTURE),
    7: PICTURE[::-1, ::-1].T,
    8: np.rot90(PICTURE, -1),
}


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", STORED_FOR_ORIENTATION)
def test_exif_rotation_is_undone(orientation, format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    options = {"quality": 100} if format == "JPEG" else {}
    file = encoded(
        Image.fromarray(STORED_FOR_ORIENTATION[orientation]), format, exif=exif, **options
    )
    opened = Image.open(io.BytesIO(file))
    for source in (io.BytesIO(file), opened, opened):  # twice: the caller's image is unchanged
        np.testing.assert_allclose(read_image(source).astype(int), PICTURE, atol=2)


def test_what_lies_under_clear_pixels_is_ignored():
    alpha = np.full_like(PICTURE, 255)
    alpha[:2] = 0
    result = read_image(Image.fromarray(np.dstack([PICTURE, alpha])))
    np.testing.assert_array_equal(result, np.where(alpha, PICTURE, 255))
    evenly_clear = np.dstack([PICTURE, np.full_like(PICTURE, 128)])
    np.testing.assert_array_equal(read_image(evenly_clear), PICTURE)


def test_colour_arrays_read_as_their_files_do():
    colour = np.random.default_rng(1).integers(0, 256, (12, 9, 3), dtype=np.uint8)
    from_file = read_image(io.BytesIO(encoded(Image.fromarray(colour), "PNG")))
    np.testing.assert_array_equal(read_image(colour), from_file)
    np.testing.assert_allclose(read_image(colour / 255) * 255, from_file, atol=0.51)
    np.testing.assert_array_equal(read_image(PICTURE[..., None]), PICTURE)


@pytest.mark.parametrize("shape", [(5,), (0, 4), (4, 5, 6), (2, 4, 4, 3)])
def test_other_arrays_are_refused(shape):
    with pytest.raises(ValueError, match="an image is"):
        read_image(np.zeros(shape))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "PPM", "GIF", "BMP", "TIFF", "WEBP"])
def test_a_cut_off_file_is_never_padded(format):
    file = encoded(Image.fromarray(PICTURE), format)
    whole, refused = read_image(io.BytesIO(file)), 0
    for length in range(len(file)):
        try:
            result = read_image(io.BytesIO(file[:length]), name="ana.img")
        except ValueError as error:
            assert "ana.img" in str(error)
            refused += 1
        else:  # only what follows the pixels was lost
            np.testing.assert_array_equal(result, whole)
    assert refused > 0.85 * len(file)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9_000, 12_000, 100_000])
def test_a_huge_image_is_refused_from_its_header(side):
    file = bytearray(encoded(Image.fromarray(PICTURE), "PNG"))
    file[16:24] = struct.pack(">II", side, side)
    file[29:33] = struct.pack(">I", zlib.crc32(file[12:29]))
    with pytest.raises(ValueError, match="limit of 80,000,000 pixels"):
        read_image(io.BytesIO(file))


def test_shrinking_averages_fine_detail():
    stripes = np.tile([0.0, 1000.0], (30, 20))
    result = resize(stripes, (3, 4))
    assert result.shape == (3, 4)
    np.testing.assert_allclose(result, 500, atol=15)
