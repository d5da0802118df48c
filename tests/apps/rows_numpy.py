"""Expressions with each of NumPy's functions. NumPy itself evaluates the same text."""

UNARY = """negative positive absolute abs fabs sign rint floor ceil trunc fix cbrt square reciprocal
exp exp2 expm1 log1p sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arctanh asin acos atan
asinh atanh sinc degrees rad2deg radians deg2rad conjugate conj real imag angle signbit copy"""
OF_POSITIVES = "sqrt log log2 log10 arccosh acosh"
OF_COMPLEX = """negative absolute sqrt square reciprocal exp exp2 expm1 log log2 log10 log1p sin cos
tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh conj real imag angle
rint isfinite"""
BINARY = """add subtract multiply divide true_divide floor_divide remainder mod fmod maximum minimum
fmax fmin hypot arctan2 atan2 copysign heaviside logaddexp logaddexp2 less less_equal greater
greater_equal equal not_equal"""
OF_BOOLEANS = "logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor"
REDUCTIONS = "sum prod mean var std min amin max amax"
# An array with a NaN and both infinities.
ODD = "np.where(a > 0.7, np.nan, np.where(abs(a) < 0.3, a * np.inf, a))"
Z = "(a + 1j * b)"

POINTWISE = [
    *(f"np.{name}(a)" for name in UNARY.split()),
    *(f"np.{name}(a + 2)" for name in OF_POSITIVES.split()),
    *(f"np.{name}({Z})" for name in OF_COMPLEX.split()),
    *(f"np.{name}(a, b[0])" for name in BINARY.split()),
    *(f"np.{name}(a > 0, b[:, :1] > 0)" for name in OF_BOOLEANS.split()),
    *(f"np.{name}({ODD})" for name in ["isnan", "isinf", "isfinite", "sign"]),
    *(f"np.{name}({ODD}, b)" for name in ["maximum", "minimum", "fmax", "fmin"]),
    *(f"np.{name}(a + 2, b)" for name in ["power", "pow", "float_power"]),
    *(f"np.{name}(a > 0)" for name in ["logical_not", "invert", "bitwise_not"]),
    f"np.power({Z}, 2.5)",
    f"np.angle({Z}, deg=True)",
    f"np.nan_to_num({ODD}, nan=3, posinf=4, neginf=-5)",
    "np.ldexp(a, np.arange(13) - 6)",
    "np.round(9 * a) + np.around(a, 1)",
    "np.where(a > 0, b, a[0])",
    "np.clip(a, -0.2, b[0] + 1) + np.clip(a, None, 0)",
    "np.select([a > 0.5, b > 0], [a, b], 7)",
    "np.isclose(a, b, atol=0.5)",
    "(a > 0) & ~(b > 0) | (a > 0.5) ^ (b > 0.5)",
    "(5 * a).astype(int) % 3",
    "a.astype(bool)",
    "np.float64(a > 0) + np.int32(3.7)",
]

MAKING = [
    "np.zeros((3, 4)) + np.ones(4)",
    "np.empty((2, 3)).shape[1] + np.empty_like(a).size",
    "np.zeros(3, dtype=complex)",
    "np.full((2, 13), a[0]) + np.full_like(a, 2)[:2]",
    "np.zeros_like(a) + np.ones_like(a > 0, dtype=float)",
    "np.array([[1, 2], [3, 4.5]])",
    "np.array([a, b])",
    "np.asarray([line[0], 2])",
    "np.arange(5) + np.arange(1, 2, 0.2) + np.arange(9, -1, -2)",
    "np.linspace(0, 1, 7) + np.linspace(2, line[0], 7, endpoint=False)",
    "np.array(np.meshgrid(line, tap))",
    "np.array(np.meshgrid(line, tap, a[0], indexing='ij'))",
    "np.indices((3, 4))",
    "np.eye(3) @ np.eye(3, 5, k=1)",
    "np.outer(line, k)",
    "np.ndim(cube) + np.size(cube) + np.shape(cube)[1] + cube.ndim + cube.shape[-1]",
]

ALONG_AXES = [
    *(f"np.{name}(cube, axis={axis})" for name in REDUCTIONS.split() for axis in [1, (0, 2)]),
    *(f"np.{name}(cube > -0.9, axis=0)" for name in ["any", "all", "count_nonzero"]),
    *(f"np.{name}(cube, {axis})" for name in ["argmin", "argmax"] for axis in [None, 0, -1]),
    "np.sum(cube)",
    "cube - cube.mean(axis=(1, 2), keepdims=True)",
    "cube.max(-1) - cube.min(axis=-1)",
    "np.std(a, axis=0, ddof=1)",
    "np.sum(six, axis=(1, 4))",
    f"np.sum({Z}, axis=0) + np.prod({Z}, axis=0) + np.var({Z}, axis=0)",
    f"np.max({ODD}, axis=0)",
    f"np.argmin({ODD}, axis=1)",
    "np.argmax(np.floor(2 * a), axis=1, keepdims=True)",
    "np.sum(tall, axis=0)",
    "np.max(tall, axis=1)",
    "np.mean(tall.T, axis=1)",
    "np.allclose(a, a + 1e-9) + 2 * np.allclose(a, b)",
    *(f"np.cumsum(cube, {axis})" for axis in [None, 0, 1, 2]),
    "np.cumsum(tall) / 100",
    f"np.cumprod({Z}, axis=1)",
    "np.diff(a) + np.diff(a, 2, axis=0, prepend=0, append=b[:1])[:, 1:]",
    "np.array(np.gradient(a, 0.5, 2))",
    "np.gradient(a, np.arange(7) ** 1.5, axis=0, edge_order=2)",
    "np.gradient(line, edge_order=2)",
    "np.trapezoid(a, dx=0.1) + np.trapezoid(a.T, np.arange(13) ** 0.5, axis=0)",
    "np.linalg.norm(cube) + np.linalg.norm(a, np.inf) + np.linalg.norm(line, 3)",
    "np.linalg.norm(a, 1, axis=0)",
]

MOVING = [
    "a[::-2, None, 3:-1:3]",
    "cube[..., 1] + cube[-1, :, -2]",
    "six[1, ..., ::-1, 0] * cube[0, :2, :3]",
    "six + six[:, :1, :, :1]",
    "a[np.array([0, -1, 3])]",
    "a[[0, 2, 2], [1, -1, 4]]",
    "cube[np.array([[0], [3]]), :, np.array([1, 2, 5])]",
    "line[(10 * a).astype(int)]",
    "a[np.argmax(b[:, 0]), 2:]",
    "a[:, np.arange(13) % 3 == 0]",
    "np.roll(a, 2) + np.roll(a, (1, -9), axis=(0, 1)) + np.roll(a, np.argmax(line), 1)",
    "np.flip(cube) + np.flip(cube, 1) + np.flipud(cube) + np.fliplr(cube)",
    *(f"np.pad(k, ((1, 7), (5, 0)), '{mode}')" for mode in ["edge", "reflect", "symmetric"]),
    "np.pad(k, ((1, 3), (4, 0)), mode='wrap')",
    "np.pad(k, 2, constant_values=((1, 2), (3, 4)))",
    "np.concatenate([a, b[:, :2], a], axis=1)",
    "np.stack([a, b, a * b], axis=-2)",
    "np.vstack([a, b[0]])",
    "np.hstack([line, tap])",
    "np.transpose(cube, (1, 2, 0)) + cube.T.transpose(1, 0, 2)",
    "np.swapaxes(six, 0, 4)",
    "np.moveaxis(six, [0, 1], [-1, 2])",
    "np.reshape(cube, (-1, 8)) + cube.T.reshape(15, 8)",
    "np.ravel(a.T) + a.flatten()",
    "np.squeeze(np.expand_dims(a, (0, 2)), 0)",
    "np.broadcast_to(tap, (2, 3, 4))",
    "np.repeat(k, 3, axis=1) + np.repeat(tap, [1, 0, 5, 6])",
    "np.tile(k, (2, 1, 3))",
    "np.take(a, [[1, 20]], axis=1, mode='wrap')",
]

PRODUCTS = [
    "np.dot(a, b[0]) + a @ b[1]",
    "np.dot(cube, cube.transpose(0, 2, 1))",
    "np.matmul(cube, even[:, :3])",
    f"{Z} @ b.T",
    "np.tensordot(cube, cube.T, axes=([0, 1], [2, 1]))",
    "np.einsum('ij,kj->ik', a, b) + np.einsum('ii', wide[:, :9])",
    "np.einsum('...j,j,...j', a, b[0], b)",
    "np.interp(a, np.linspace(-0.5, 0.5, 21), line, right=9)",
]

TRANSFORMS = [
    *(f"np.fft.{name}(a, axis=0)" for name in ["fft", "ifft", "rfft"]),
    *(f"np.fft.{name}2(cube)" for name in ["fft", "ifft", "rfft"]),
    *(f"np.fft.{name}n(cube, axes=(2, 0), norm='ortho')" for name in ["fft", "ifft", "rfft"]),
    f"np.fft.fft({Z}, n=16)",
    f"np.fft.irfft({Z}, 25)",
    f"np.fft.irfft2({Z})",
    "np.fft.irfftn(np.fft.rfftn(cube))",
    "np.fft.fftfreq(7, 0.5) + np.fft.rfftfreq(13)",
    "np.fft.fftshift(a) + 2 * np.fft.ifftshift(a, axes=1)",
]

FAMILIES = [POINTWISE, MAKING, ALONG_AXES, MOVING, PRODUCTS, TRANSFORMS]
