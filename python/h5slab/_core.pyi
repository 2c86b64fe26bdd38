"""The C API, with h5slab.h as its manual.

Names are bytes. An array must be C-contiguous and hold no objects, and coordinates are int64. A
call on a file releases the GIL. `threads` is 0 for the default. An exception from the library has
the name of its cause in `status`.
"""

import enum
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, TypeAlias, TypeVar

from ._typing import Array, DType, Identity, Shape, StampFields

_T = TypeVar("_T")

version: str
NO_CACHE: int
UNLIMITED: int

class StaleError(ValueError, RuntimeError):
    """The file is closed or belongs to the parent process, or the object is no longer in it."""

def set_io_error_hook(hook: Callable[[OSError], BaseException], /) -> None:
    """Each I/O error of the library goes to the hook, which returns what to raise."""

class TypeClass(enum.Enum):
    INTEGER = 1
    FLOAT = 2
    COMPLEX = 3
    BITFIELD = 4
    ENUM = 5
    TIME = 6
    STRING = 7
    OPAQUE = 8
    REFERENCE = 9
    ARRAY = 10
    COMPOUND = 11
    VARIABLE_STRING = 12
    VARIABLE_LIST = 13

class ReferenceKind(enum.Enum):
    OBJECT = 0
    REGION = 1
    GENERAL = 2

class SelectionKind(enum.Enum):
    NONE = 0
    POINTS = 1
    BLOCKS = 2
    ALL = 3
    REGULAR = 4

class StatisticKind(enum.Enum):
    SUM = 0
    MEAN = 1
    VAR = 2
    STD = 3
    MIN = 4
    MAX = 5
    ARGMIN = 6
    ARGMAX = 7
    COUNT = 8
    NAN_COUNT = 9
    HISTOGRAM = 10

class Mode(enum.Enum):
    READ = 0
    UPDATE = 1
    CREATE = 2
    REPLACE = 3
    UPDATE_OR_CREATE = 4

class Format(enum.Enum):
    DEFAULT = 0
    EARLIEST = 1
    V1_8 = 2
    V1_10 = 3
    LATEST = 4

class OtherFiles(enum.Enum):
    DEFAULT = 0
    NONE = 1
    ANY = 2

class MissingSources(enum.Enum):
    ERROR = 0
    FILL = 1

class Durability(enum.Enum):
    DISK = 0
    PROCESS = 1

class Strategy(enum.Enum):
    DEFAULT = 0
    PAGES = 1
    AGGREGATORS = 2
    NONE = 3

class FillTime(enum.Enum):
    IF_SET = 0
    ALWAYS = 1
    NEVER = 2

class ObjectKind(enum.Enum):
    GROUP = 1
    DATASET = 2
    TYPE = 3

class LinkKind(enum.Enum):
    HARD = 1
    SOFT = 2
    EXTERNAL = 3
    USER_DEFINED = 4

class Type:
    type_class: TypeClass
    nbytes: int
    is_big_endian: bool
    is_signed: bool
    is_space_padded: bool
    is_null_terminated: bool
    is_utf8: bool
    exponent_bits: int
    exponent_bias: int
    mantissa_bits: int
    has_implied_one: bool
    has_variable_part: bool
    reference_kind: ReferenceKind
    tag: bytes
    array_shape: Shape
    @staticmethod
    def number(numpy_kind: str, nbytes: int, is_big_endian: bool, /) -> Type | None: ...
    @staticmethod
    def string(nbytes: int, is_utf8: bool, /) -> Type: ...
    @staticmethod
    def terminated_string(nbytes: int, /) -> Type: ...
    @staticmethod
    def variable_string(is_utf8: bool, /) -> Type: ...
    @staticmethod
    def opaque(nbytes: int, tag: bytes, /) -> Type: ...
    @staticmethod
    def compound(fields: Sequence[tuple[bytes, int, Type]], nbytes: int, /) -> Type: ...
    @staticmethod
    def enum(base: Type, enumerators: Sequence[tuple[bytes, bytes]], /) -> Type: ...
    @staticmethod
    def array(base: Type, shape: Shape, /) -> Type: ...
    @staticmethod
    def variable_list(base: Type, /) -> Type: ...
    @staticmethod
    def reference(kind: ReferenceKind, /) -> Type: ...
    def base(self) -> Type: ...
    def fields(self) -> list[tuple[bytes, int, Type]]: ...
    def enumerators(self) -> list[tuple[bytes, bytes]]: ...

class Space:
    shape: Shape | None
    max_shape: Shape | None
    selected_count: int
    def __init__(self, shape: Shape, /) -> None: ...
    @staticmethod
    def growing(shape: Shape, max_shape: Shape, /) -> Space: ...
    @staticmethod
    def null() -> Space: ...
    def select_none(self) -> None: ...
    def select_axes(self, axes: list[range | Array], /) -> None: ...
    def select_union(self, starts: Array, stride: Shape, count: Shape, /) -> None: ...
    def select_hyperslab(
        self, start: Shape, stride: Shape, count: Shape, block: Shape, /
    ) -> None: ...
    def select_indices(self, indices: Array, /) -> None: ...
    def select_ranges(self, starts: Array, stops: Array, /) -> None: ...
    def select_mask(self, mask: Array, /) -> None: ...
    def points(self, first: int, count: int, /) -> bytes: ...
    def stored_selection(self) -> tuple[SelectionKind, tuple[int, ...]]: ...

class Values:
    count: int
    device: int
    address: int
    @staticmethod
    def create(
        type: Type,
        count: int,
        data: Array | bytes,
        offsets: Array | bytes,
        children: Sequence[Values],
        /,
    ) -> Values: ...
    def type(self) -> Type: ...
    def child(self, i: int, /) -> Values: ...
    def copy_data(self, out: Array, /) -> None: ...
    def to_host(self) -> Values:
        """Returns a copy in host memory, without the validity."""
    def to_device(self, device: int, /) -> Values: ...
    def validity(self) -> bytes | None: ...
    def offsets(self) -> bytes: ...
    def strings(self) -> list[bytes]: ...

def encode_all(type: Type, strings: list[Any], /) -> Values: ...
def decode_all(strings: list[bytes], encoding: str, errors: str, /) -> list[str]: ...
def from_numpy_strings(type: Type, array: Array, /) -> Values:
    """Takes a C-contiguous array of StringDType without missing values, as the next one does."""

def into_numpy_strings(values: Values, array: Array, /) -> None: ...

class FileOptions:
    def __init__(self, options: object, /) -> None:
        """They serve one open, and are taken from the attributes of an Options."""

def before_fork() -> None: ...
def after_fork() -> None: ...
def libhdf5_version() -> tuple[int, int, int]: ...
def is_filter_native(number: int, /) -> bool: ...
def is_url(path: bytes, /) -> bool: ...
def without_secrets(path: bytes, /) -> bytes: ...

class File:
    """An open file. Closing it closes every handle that came from it."""

    is_closed: bool
    user_block_nbytes: int
    @staticmethod
    def open(path: bytes, options: FileOptions, /) -> File: ...
    @staticmethod
    def open_image(image: Any, options: FileOptions, /) -> File:
        """Borrows a buffer, until the last handle to the file is closed."""
    @staticmethod
    def open_object(source: Any, options: FileOptions, /) -> File:
        """Takes an ObjectSource, and keeps it until the last handle to the file is closed."""
    def image(self) -> bytes: ...
    @staticmethod
    def join(
        inputs: Sequence[tuple[bytes, bytes]],
        is_stack: bool,
        axis: int,
        options: FileOptions,
        threads: int,
        /,
    ) -> File:
        """Returns the file in memory that holds the joined dataset."""
    def formats(self) -> tuple[Format, Format]: ...
    def traffic(self) -> tuple[int, int]:
        """Returns the requests to a server so far, and the bytes that they fetched."""
    def holds_commit(self) -> bool: ...
    def has_writer(self) -> bool: ...
    def refresh(self) -> None: ...
    def wait_for_commit(self, seconds: float, /) -> bool: ...
    def abandon(self) -> None:
        """Closes the file, and rolls back where `close` would commit."""
    def root(self) -> Object: ...
    def commit(self) -> None: ...
    def close(self) -> None: ...

class Transaction:
    """Its `with` block is a transaction, which Ctrl-C cannot leave open.

    Meanwhile `open` has one more item. It calls `note_rollback` before a roll-back and after a
    failure, and `note_end` last. It raises RuntimeError where it would wait for itself.
    """

    def __init__(
        self,
        file: File,
        open: list[None],
        note_rollback: Callable[[], None],
        note_end: Callable[[], None],
        /,
    ) -> None: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

class ObjectInfo:
    kind: ObjectKind
    identity: Identity
    path: bytes
    file_path: bytes
    tracks_order: bool
    tracks_times: bool

class Entry:
    link_kind: LinkKind
    target_path: bytes
    target_file: bytes

class Attribute:
    def held(self) -> Self: ...
    def type(self) -> Type: ...
    def space(self) -> Space: ...
    def read(self, type: Type, out: Array, /) -> None: ...
    def read_values(self, type: Type, /) -> Values: ...

def reduce(
    dataset: Dataset,
    type: Type,
    space: Space,
    result_shape: Shape,
    statistics: list[tuple[StatisticKind, Type, Array, float, Array | None]],
    skips_nans: bool,
    skips_invalid: bool,
    device: int | None,
    threads: int,
) -> None:
    """Each statistic has its kind, its results' type and array, its ddof and its float64 edges."""

class Object:
    def info(self) -> ObjectInfo: ...
    def type(self) -> Type: ...
    def dataset(self) -> Dataset: ...
    def open(self, path: bytes, /) -> Object: ...
    def find_path(self) -> bytes | None: ...
    def link_names(self) -> list[str | bytes]: ...
    def count_links(self) -> int: ...
    def find_link(self, name: bytes, /) -> Entry | None: ...
    def attribute_names(self) -> list[str | bytes]: ...
    def count_attributes(self) -> int: ...
    def has_attribute(self, name: bytes, /) -> bool: ...
    def attribute(self, name: bytes, /) -> Attribute: ...
    def follow(self, type: Type, element: bytes, /) -> tuple[Object, Space | None]: ...
    def reference(self, type: Type, /) -> bytes: ...
    def region_reference(
        self, type: Type, kind: SelectionKind, rank: int, numbers: Array, /
    ) -> bytes: ...
    def create_group(self, path: bytes, track_order: bool, track_times: bool, /) -> Object: ...
    def create_anonymous_group(self, track_order: bool, track_times: bool, /) -> Object: ...
    def commit_type(self, path: bytes, type: Type, /) -> Object: ...
    def link_hard(self, path: bytes, target: Object, /) -> None: ...
    def link_soft(self, path: bytes, target_path: bytes, /) -> None: ...
    def link_external(self, path: bytes, target_file: bytes, target_path: bytes, /) -> None: ...
    def move_link(self, path: bytes, new_path: bytes, /) -> None: ...
    def delete_link(self, path: bytes, /) -> None: ...
    def keep(self) -> None: ...
    def write_attribute(
        self, name: bytes, type: Type, space: Space, memory_type: Type, data: Array | Values, /
    ) -> None: ...
    def delete_attribute(self, name: bytes, /) -> None: ...

def visit_links(
    group: Object, function: Callable[[bytes, Object | None], _T | None], /
) -> _T | None:
    """Passes the relative path of each link below `group`, depth first and by name.

    The first hard link to an object comes with that object. The first result that is not None ends
    the visit, and is returned.
    """

def prefetch_members(group: Object, descends: bool) -> None:
    """Fetches the headers and attributes of a remote group's members together, or of all below."""

def copy_object(
    source: Object,
    group: Object,
    path: bytes,
    shallow: bool,
    expand_soft: bool,
    expand_external: bool,
    expand_refs: bool,
    without_attrs: bool,
    threads: int,
) -> None: ...
def block_shape(shape: Shape, chunks: Shape | None, max_size: int) -> Shape:
    """Returns as many whole chunks as fit, and at least one. The last axes fill up first."""

class Origin:
    path: bytes
    address: int
    at_open: StampFields
    now: StampFields
    head_checksum: int
    has_moved: bool
    is_live: bool
    is_settled: bool

def stamp_of(object: Object, /) -> StampFields: ...
def origin_of(object: Object, /) -> Origin: ...
def sources_of(dataset: Dataset, /) -> list[Origin]: ...
def file_of(object: Object, /) -> File:
    """Returns another handle on the object's open file. Each can be closed without the other."""

class Batches:
    """A read in consecutive batches, which only types with a variable part need."""

    def next(self) -> Values | None: ...

class Dataset:
    def object(self) -> Object: ...
    def type(self) -> Type: ...
    def space(self) -> Space: ...
    def chunk_shape(self) -> list[int] | None: ...
    def filters(self) -> list[tuple[int, list[int]]]: ...
    def filter_names(self) -> list[bytes]: ...
    def externals(self) -> list[tuple[bytes, int, int]]: ...
    def is_virtual(self) -> bool: ...
    def has_fill_value(self) -> bool: ...
    def fill_value(self) -> Attribute: ...
    def held(self) -> Self: ...
    def refresh(self) -> None: ...
    def read(
        self, type: Type, space: Space, out: Array, memory_space: Space | None, threads: int
    ) -> None: ...
    def read_values(self, type: Type, space: Space, device: int | None, threads: int) -> Values: ...
    def read_validity(self, type: Type, space: Space, threads: int, /) -> bytes: ...
    def read_device(
        self, type: Type, space: Space, address: int, nbytes: int, stream: int, threads: int, /
    ) -> None: ...
    def batches(self, type: Type, space: Space, nbytes: int, threads: int, /) -> Batches: ...
    def explain(
        self, type: Type, space: Space, is_for_device: bool, threads: int, /
    ) -> dict[str, Any]: ...
    def write(self, type: Type, space: Space, data: Array | Values, threads: int, /) -> None: ...
    def write_parts(
        self, type: Type, parts: Iterator[tuple[Space, Array | Values]], threads: int, /
    ) -> None: ...
    def write_device(
        self, type: Type, space: Space, address: int, nbytes: int, stream: int, threads: int, /
    ) -> None: ...
    def resize(self, shape: Shape, /) -> None: ...

class Storage:
    """The options of a new dataset."""

def make_storage(
    is_chunked: bool,
    chunk_shape: Shape,
    filters: Sequence[tuple[int, Sequence[int]]],
    fill_value: bytes | Values,
    fill_time: FillTime,
    track_order: bool,
    track_times: bool,
    externals: list[tuple[bytes, int, int]],
    /,
) -> Storage: ...
def create_dataset(
    group: Object, path: bytes, type: Type, space: Space, storage: Storage, /
) -> Object: ...
def create_dataset_like(
    group: Object, path: bytes, model: Dataset, track_times: bool, /
) -> Object: ...

# A selection has its kind, its rank and its numbers.
_Selection: TypeAlias = tuple[SelectionKind, int, tuple[int, ...]]
# A mapping has the names of the source, the selection there, and that in the virtual dataset.
_Mapping: TypeAlias = tuple[bytes, bytes, _Selection, _Selection]

def mappings_of(dataset: Dataset, /) -> list[_Mapping]: ...
def create_virtual_dataset(
    group: Object,
    path: bytes,
    type: Type,
    space: Space,
    mappings: list[_Mapping],
    storage: Storage,
    /,
) -> Object: ...
def read_chunk(dataset: Dataset, start: Shape, /) -> tuple[int, bytes] | None:
    """Returns the bits of the skipped filters and the stored bytes, if the chunk was written."""

def write_chunk(dataset: Dataset, start: Shape, skipped_filters: int, stored: bytes, /) -> None: ...
def find_chunk(dataset: Dataset, element: Shape, /) -> tuple[Shape, int, int, int] | None:
    """Gives the chunk's start, its skipped filters, its offset in the file and its size."""

def list_chunks(dataset: Dataset, /) -> list[tuple[Shape, int, int, int]]: ...

class Table:
    @staticmethod
    def open(object: Object, /) -> Table: ...
    def type(self) -> Type: ...
    def space(self) -> Space: ...
    def searchsorted(
        self, key: bytes, descending: bool, right: bool, type: Type, sought: Array, out: Array, /
    ) -> None: ...

class Hits:
    indices: Values
    values: Values

class Scan:
    """A search for a condition. With a folder, even an empty one, it keeps a side file."""

    warning: bytes
    def __init__(
        self, condition: bytes, space: Space, folder: bytes | None, threads: int, /
    ) -> None: ...
    def count(self, table: Table, /) -> int: ...
    def find_all(self, table: Table, type: Type, device: int | None, /) -> Hits: ...
    def open_batches(self, table: Table, type: Type, nbytes: int, /) -> None: ...
    def next_batch(self) -> Hits | None: ...

def merge(
    tables: list[Object], keys: list[tuple[bytes, bool]], threads: int, device: int | None, /
) -> Values: ...
def merge_into(
    tables: list[Object],
    keys: list[tuple[bytes, bool]],
    threads: int,
    group: Object,
    path: bytes,
    chunks_and_filters: tuple[Shape, Sequence[tuple[int, Sequence[int]]]] | None,
    memory_nbytes: int,
    /,
) -> None: ...
def read_slices(
    dataset: Dataset,
    key: object,
    type: Type,
    allocate: Callable[[list[int], DType], Array],
    dtype: DType,
    threads: int,
) -> Any:
    """Returns None unless the key is a valid one of integers, slices and an ellipsis."""

def export_dlpack(
    values: Values, shape: Shape, numpy_kind: str, item_nbytes: int, owner: object, /
) -> Any:
    """Returns an object with __dlpack__, whose capsules keep `owner` alive."""

def device_count() -> int:
    """Returns the number of GPUs that h5slab can use, or 0 without a GPU, a driver or CUDA."""

def redirect_new_libraries() -> list[tuple[bytes, bytes]]:
    """For each redirected function of each new library, returns its path and any obstacle."""

def redirected_reads() -> dict[str, tuple[int, int]]:
    """For the text of each verdict, returns the calls and their nanoseconds."""

def redirected_writes() -> dict[str, tuple[int, int]]: ...
def undo_redirection() -> None: ...
def add_plugin_folder(folder: bytes, /) -> None: ...
def current_device() -> int: ...
def synchronize(device: int, /) -> None: ...
def copy_from_device(address: int, out: Array, /) -> None: ...
