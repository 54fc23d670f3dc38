"""Seeded kernels, each correct in several ways and wrong in several others.

A kernel is a function of a random generator, a variant's name and a rounding function. The empty name is the
plain formula. Its inputs depend on the generator alone, so every variant of one draw sees the same ones.
"""

import numpy as np

FLOATS = ("f32", "f16", "bf16")
NARROW = ("f16", "bf16")
WIDE = ("f32",)
KERNELS = []


def rounding_to(dtype):
    """A function that rounds to nearest even, and returns f64."""

    def to_bf16(values):
        fraction, exponent = np.frexp(values)
        return np.ldexp(np.rint(fraction * 256), exponent - 8)

    if dtype == "bf16":
        return to_bf16
    kind = {"f64": np.float64, "f32": np.float32, "f16": np.float16}[dtype]
    return lambda values: np.asarray(values).astype(kind).astype(np.float64)


single = rounding_to("f32")


def kernel(correct, bugs):
    """`correct` gives each variant its dtypes. `bugs` adds the findings that lead toward the cause."""

    def register(function):
        KERNELS.append((function, correct, bugs))
        return function

    return register


def draw(random, *shape):
    """Normal values that every dtype holds exactly."""
    return rounding_to("f16")(rounding_to("bf16")(random.standard_normal(shape)))


def picture(random, channels, height, width):
    """Fields with detail at every scale, as photographs have."""
    rows, columns = np.meshgrid(np.fft.fftfreq(height), np.fft.fftfreq(width), indexing="ij")
    spectrum = np.fft.fft2(random.standard_normal((channels, height, width)))
    field = np.fft.ifft2(spectrum / (0.02 + np.hypot(rows, columns)) ** 1.5).real
    return field / field.std()


@kernel(
    {"serial_sum": FLOATS, "loud_columns": FLOATS, "relu": FLOATS, "rounded_halves": NARROW},
    {
        "last_terms_dropped": (FLOATS, "low-rank"),
        "bias_twice": (FLOATS, "offset"),
        "block_skips_terms": (FLOATS, "tile"),
        "blocks_exchanged": (FLOATS, "moved"),
        "last_rows_unwritten": (FLOATS, "unwritten tail"),
        "output_transposed": (FLOATS, "permuted"),
        "narrow_sum": (NARROW, "lost-bits"),
        "one_lane_stale": (FLOATS, "periodic"),
    },
)
def matmul(random, variant, narrow, name):
    rows, columns, depth = random.integers(70, 100), random.integers(70, 130), random.integers(300, 600)
    left, right, bias = draw(random, rows, depth), draw(random, depth, columns), 4 * draw(random, columns)
    if name == "loud_columns":
        right[:, random.integers(columns, size=3)] *= 32
    total = np.zeros((rows, columns))
    if variant == "":
        total = left @ right
    elif variant == "rounded_halves":
        total = narrow(left[:, :200] @ right[:200]) + narrow(left[:, 200:] @ right[200:])
    else:
        for term in range(depth - 3 if variant == "last_terms_dropped" else depth):
            product = np.outer(left[:, term], right[term])
            if variant == "block_skips_terms" and term < 32:
                product[32:48, 16:48] = 0
            if variant == "one_lane_stale" and term < 32:
                product[:, 5::8] = 0
            total = (narrow if variant == "narrow_sum" else single)(total + product)
    total = total + bias * (2 if variant == "bias_twice" else 1)
    if variant == "blocks_exchanged":
        total[:16, :16], total[32:48, 48:64] = total[32:48, 48:64].copy(), total[:16, :16].copy()
    if variant == "last_rows_unwritten":
        total[(rows - 1) // 16 * 16 :] = 0
    if variant == "output_transposed":
        total = total.T.reshape(rows, columns)
    return np.maximum(total, 0) if name == "relu" else total


@kernel(
    {"tap_by_tap": FLOATS},
    {
        "edge_padding": (FLOATS, "tail"),
        "pads_one_side": (FLOATS, "shifted"),
        "channels_first": (FLOATS, "permuted"),
        "one_filter_flipped": (FLOATS, "slice"),
        "relu6": (FLOATS, "curve"),
    },
)
def convolution(random, variant, narrow, name):
    """Channels last."""
    height, width, filters = random.integers(14, 30), random.integers(14, 30), random.integers(6, 12)
    image, weights = draw(random, height, width, 4), draw(random, 3, 3, 4, filters)
    sides = (2, 0) if variant == "pads_one_side" else (1, 1)
    padded = np.pad(image, (sides, sides, (0, 0)), "edge" if variant == "edge_padding" else "constant")
    if variant == "one_filter_flipped":
        weights[..., 2] = weights[::-1, ::-1, :, 2].copy()
    total = 0
    for row, column in np.ndindex(3, 3):
        total = total + padded[row : row + height, column : column + width] @ weights[row, column]
        total = single(total) if variant else total
    if variant == "channels_first":
        total = total.transpose(2, 0, 1).reshape(total.shape)
    return total.clip(0, 6 if variant == "relu6" else None)[None] if name == "relu6" else total[None]


@kernel(
    {"short": FLOATS, "long": FLOATS, "far_positions": WIDE},
    {
        "pairs_interleaved": (FLOATS, "moved reordered"),
        "other_base": (FLOATS, "trend intact"),
        "half_angles": (WIDE, "trend intact"),
    },
)
def rotary(random, variant, narrow, name):
    """Rounding the angle costs more at late positions and high frequencies, in correct code too."""
    tokens = 48 if name in ("short", "pairs_interleaved") else 512
    values = draw(random, 2, tokens, 32)
    positions = np.arange(tokens) * (16 if name == "far_positions" else 1)
    frequencies = (10100 if variant == "other_base" else 10000) ** -np.linspace(0, 1, 16, endpoint=False)
    angles = np.outer(positions, frequencies)
    if variant:
        angles = rounding_to("f16" if variant == "half_angles" else "f32")(angles)
    first, second = values[..., :16], values[..., 16:]
    cosine, sine = np.cos(angles), np.sin(angles)
    halves = [first * cosine - second * sine, second * cosine + first * sine]
    if variant == "pairs_interleaved":
        return np.stack(halves, -1).reshape(values.shape)
    return np.concatenate(halves, -1)


@kernel(
    {"two_passes": FLOATS, "folded_scale": FLOATS, "far_channels": WIDE},
    {
        "large_epsilon": (FLOATS, "scaled"),
        "mean_kept": (FLOATS, "offset"),
        "variance_not_rooted": (FLOATS, "scaled"),
    },
)
def instance_norm(random, variant, narrow, name):
    """In `far_channels`, a few channels have a large mean, whose rounding stays in the result."""
    sizes, means = 2.0 ** random.integers(-2, 2, (2, 12, 1, 1)), draw(random, 2, 12, 1, 1)
    if name == "far_channels":
        means[:, random.integers(12, size=2)] = 512
    values = draw(random, 2, 12, 14, 14) * sizes + means
    step = single if variant else rounding_to("f64")
    mean = step(values.mean((2, 3), keepdims=True))
    variance = step(values.var((2, 3), keepdims=True)) + (0.02 if variant == "large_epsilon" else 1e-5)
    scale = step(1 / (variance if variant == "variance_not_rooted" else np.sqrt(variance)))
    if variant in ("folded_scale", "far_channels"):
        return step(values * scale) - step(mean * scale)
    return (values - (0 if variant == "mean_kept" else mean)) * scale


@kernel(
    {"rounded_weights": FLOATS, "peaked_head": FLOATS},
    {
        "sees_next_token": (FLOATS, "trend intact"),
        "heads_share_values": (FLOATS, "slice intact"),
        "sum_counts_padding": (FLOATS, "scaled"),
        "empty_row": (FLOATS, "non-finite"),
        "short_window": (FLOATS, "intact tail"),
    },
)
def attention(random, variant, narrow, name):
    tokens = random.integers(50, 90)
    queries, keys, values = (draw(random, 6, tokens, 16) for _ in range(3))
    if name == "peaked_head":
        queries[2] *= 16
    scores = queries @ keys.transpose(0, 2, 1) / 4
    scores = single(scores) if variant else scores
    ahead = np.arange(tokens) - np.arange(tokens)[:, None]
    seen = ahead <= {"sees_next_token": 1, "empty_row": -1}.get(variant, 0)
    if variant == "short_window":
        seen &= ahead > -16
    peak = scores.max(-1, keepdims=True, where=seen, initial=-1e30)
    weights = np.where(seen, np.exp(scores - peak), 0)
    total = weights.sum(-1, keepdims=True) + (3 * np.exp(-peak) if variant == "sum_counts_padding" else 0)
    if variant == "heads_share_values":
        values[4] = values[3]
    return (narrow(weights) if variant else weights) @ values / total


@kernel(
    {"rounded_weights": FLOATS},
    {
        "no_antialiasing": (FLOATS, "filtered"),
        "wide_filter": (FLOATS, "filtered"),
        "corner_origin": (FLOATS, "shifted"),
        "upside_down": (FLOATS, "moved"),
    },
)
def shrink(random, variant, narrow, name):
    """A triangle filter, in either layout."""
    size = random.integers(30, 48)
    image = picture(random, 3, 3 * size, 3 * size)
    centres = 3 * np.arange(size)[:, None] + (0 if variant == "corner_origin" else 1)
    reach = {"no_antialiasing": 1, "wide_filter": 6}.get(variant, 3)
    weights = np.maximum(0, reach - abs(np.arange(3 * size) - centres))
    weights = weights / weights.sum(1, keepdims=True)
    weights = narrow(weights) if variant else weights
    small = (weights @ image @ weights.T)[:, :: -1 if variant == "upside_down" else 1]
    return small.transpose(1, 2, 0) if random.integers(2) else small


@kernel(
    {"serial": FLOATS, "positive_terms": FLOATS},
    {"exclusive": (FLOATS, "shifted"), "carry_lost": (FLOATS, "offset intact tail")},
)
def running_sum(random, variant, narrow, name):
    terms = random.standard_normal((12, 700))
    terms = single(abs(terms) if name == "positive_terms" else terms)
    sums = np.cumsum(terms, 1, np.float32 if variant else np.float64).astype(np.float64)
    if variant == "carry_lost":
        sums[:, 512:] -= sums[:, 511:512].copy()
    return sums - terms if variant == "exclusive" else sums


@kernel(
    {"by_exponential": FLOATS, "loud_channels": WIDE},
    {
        "hard_sigmoid": (FLOATS, "curve"),
        "scalar_remainder": (FLOATS, "tail"),
        "truncated": (("bf16",), "rounding-bias"),
        "overflows": (FLOATS, "non-finite"),
    },
)
def activation(random, variant, narrow, name):
    """`loud_channels` takes the sine of arguments that are far larger in a few channels."""
    values = 3 * random.standard_normal((random.integers(30, 60), 16 * random.integers(6, 12) + 5))
    if name == "loud_channels":
        values[:, random.integers(100, size=4)] *= 1000
        return np.sin(single(values) if variant else values)
    gate = 1 / (1 + (single(np.exp(-values)) if variant else np.exp(-values)))
    if variant == "hard_sigmoid":
        gate = (values / 6 + 0.5).clip(0, 1)
    if variant == "scalar_remainder":
        gate[:, -5:] = random.random((len(gate), 5))
    if variant == "overflows":
        gate[values > 8] = np.nan
    if variant == "truncated":
        fraction, exponent = np.frexp(values * gate)
        return np.ldexp(np.trunc(fraction * 256), exponent - 8)
    return values * gate
