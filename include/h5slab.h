/* h5slab: fast reads and safe writes of ordinary HDF5 files, with host or GPU memory.
 *
 * This header is the manual of the C API. It needs C99, and no HDF5 or CUDA header. The concepts
 * and the order of arguments are HDF5's:
 *
 *     h5slab_file *file;  h5slab_dataset *dataset;  h5slab_space *space;
 *     uint64_t start = 1, stride = 10, count = n;
 *
 *     h5slab_file_open("run.h5", NULL, &file);
 *     h5slab_dataset_open(file, "/x", &dataset);
 *     h5slab_dataset_space(dataset, &space);
 *     h5slab_space_select_hyperslab(space, H5SLAB_SELECT_SET, &start, &stride, &count, NULL);
 *     h5slab_dataset_read(dataset, h5slab_type_native(H5SLAB_FLOAT32), NULL, space,
 *                         out, n * sizeof(float), NULL);
 *     h5slab_space_close(space);  h5slab_dataset_close(dataset);  h5slab_file_close(file);
 *
 * Errors. A call returns H5SLAB_OK or a cause, and h5slab_last_error() has the message. A call that
 * fails sets the handles it would have returned to NULL, and changes no other handle.
 *
 * Names. h5slab_NOUN_get_THING fills a struct or a number of yours. h5slab_NOUN_THING makes a new
 * handle, unless it only returns a name or a count. A size in bytes ends in nbytes.
 *
 * Handles. Each one returned through a pointer is yours to close, in any order; closing NULL does
 * nothing. A file stays open until all that came from it is closed too.
 *
 * Threads. Any number may use a handle at once through the functions that take it as const. On a
 * file that is open for writing, their calls take turns. H5SLAB_THREADS in the environment sets how
 * many threads a call starts; without it, the CPU affinity mask and the cgroup quota do. A call
 * on a URL may start up to 32, which mostly wait, unless its own options set a limit.
 *
 * libhdf5. Calls on a file that is open for writing use it, and so do some reads (see
 * h5slab_read_report). They may share the copy that the program has loaded. Unless that copy is
 * thread-safe, no other thread may be inside it meanwhile.
 *
 * Structs. Options, infos and all others that may grow start with their own size: write
 * `T x = {sizeof x};`. In options, a zero field means the default, and a NULL struct means all the
 * defaults.
 *
 * fork. The child reads as usual, with inherited handles too. But those of a file that the parent
 * has open for writing give H5SLAB_ERROR_STALE, and never touch it. If the parent had used CUDA,
 * the child's device calls give H5SLAB_ERROR_NO_DEVICE.
 */
#ifndef H5SLAB_H
#define H5SLAB_H

#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(modernize-*,performance-enum-size): this is C. */

#ifdef __cplusplus
extern "C" {
#endif

#define H5SLAB_API __attribute__((visibility("default")))

#define H5SLAB_VERSION_MAJOR 0
#define H5SLAB_VERSION_MINOR 2
#define H5SLAB_VERSION_PATCH 0

/* The version of the library that is loaded, as "major.minor.patch". */
H5SLAB_API const char* h5slab_version(void);

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum h5slab_status {
  H5SLAB_OK = 0,
  H5SLAB_ERROR_BAD_ARGUMENT = 1,
  H5SLAB_ERROR_NO_FILE = 2,      /* There is no file at the path. */
  H5SLAB_ERROR_NOT_HDF5 = 3,     /* The file is of another format. */
  H5SLAB_ERROR_TRUNCATED = 4,    /* The file is shorter than it says. */
  H5SLAB_ERROR_CORRUPT = 5,      /* A structure or a chunk is damaged. */
  H5SLAB_ERROR_NOT_FOUND = 6,    /* The file has no such object, attribute or field. */
  H5SLAB_ERROR_OUT_OF_RANGE = 7, /* A selection or a position lies outside. */
  H5SLAB_ERROR_SHORT_BUFFER = 8, /* The result does not fit in the buffer. */
  H5SLAB_ERROR_UNSUPPORTED = 9,  /* The file is valid, but needs something that we lack. */
  H5SLAB_ERROR_IO = 10,
  H5SLAB_ERROR_LOCKED = 11,    /* A writer has the file; or for a writer, anyone. */
  H5SLAB_ERROR_FORBIDDEN = 12, /* The file points to another, which the options do not allow. */
  H5SLAB_ERROR_STALE = 13,     /* The handle's object is gone. */
  H5SLAB_ERROR_LIMIT = 14,     /* The message names the limit, and its option if it has one. */
  H5SLAB_ERROR_NO_MEMORY = 15,
  H5SLAB_ERROR_NO_DEVICE = 16, /* No GPU can be used. */
  H5SLAB_ERROR_DEVICE_FAULT = 17,
  H5SLAB_ERROR_CANCELLED = 18,
  H5SLAB_ERROR_INTERNAL = 19, /* A fault in h5slab. */
  H5SLAB_ERROR_EXISTS = 20,   /* The name of a new file or link is taken. */
  H5SLAB_ERROR_DENIED = 21    /* A server refuses, or wants a login. */
} h5slab_status;

/* A few words, such as "short buffer". */
H5SLAB_API const char* h5slab_status_name(h5slab_status status);

/* The message of this thread's latest failure, valid until its next one. It names the file, the
 * object, the chunk or address, and what was expected and found. Names in it are quoted and
 * escaped, so it is safe to print. */
H5SLAB_API const char* h5slab_last_error(void);

/* Loads the libhdf5 that writers use, and gives its major, minor and release numbers. */
H5SLAB_API h5slab_status h5slab_get_libhdf5_version(int* major, int* minor, int* release);

/* ---- Files ----------------------------------------------------------------------------------- */

typedef struct h5slab_file h5slab_file;

/* For chunk_cache_nbytes. */
#define H5SLAB_NO_CACHE 1

/* A file can point to others: by external links, as sources of virtual datasets, or for raw data.
 * Raw data can be any file at all, so a file from a stranger could pass off your own as its data.
 */
typedef enum h5slab_other_files {
  /* HDF5 files anywhere; raw data in the file's folder or below, unless it is hidden. But a local
   * file reaches no URL, a URL only its own host or bucket, and a file in memory no other. */
  H5SLAB_OTHER_FILES_DEFAULT = 0,
  H5SLAB_OTHER_FILES_NONE = 1,
  H5SLAB_OTHER_FILES_ANY = 2 /* This also lets h5slab_merge_into take other files' data. */
} h5slab_other_files;

/* What a read of a virtual dataset does if it needs a source whose file or dataset is missing. */
typedef enum h5slab_missing_sources {
  H5SLAB_MISSING_SOURCES_ERROR = 0, /* It gives H5SLAB_ERROR_NO_FILE, and names the source. */
  H5SLAB_MISSING_SOURCES_FILL = 1   /* Those elements get the fill value, as in libhdf5. */
} h5slab_missing_sources;

/* What a commit outlasts. */
typedef enum h5slab_durability {
  H5SLAB_DURABILITY_DISK = 0, /* A power cut too. It waits for the disk four times. */
  /* Only the end of the process, however sudden. It never waits for the disk, so a power cut or a
   * crash of the system may damage the file, with what was in it before. */
  H5SLAB_DURABILITY_PROCESS = 1
} h5slab_durability;

typedef enum h5slab_mode {
  H5SLAB_MODE_READ = 0,
  H5SLAB_MODE_UPDATE = 1,  /* The file must exist. */
  H5SLAB_MODE_CREATE = 2,  /* It must not. */
  H5SLAB_MODE_REPLACE = 3, /* New contents. An old file keeps its own until the first commit. */
  H5SLAB_MODE_UPDATE_OR_CREATE = 4
} h5slab_mode;

/* The oldest version of HDF5 whose structures are used for what is added to a file. */
typedef enum h5slab_format {
  H5SLAB_FORMAT_DEFAULT = 0, /* 1.8; but the earliest in a file that was made with that. */
  H5SLAB_FORMAT_EARLIEST = 1,
  H5SLAB_FORMAT_V1_8 = 2,  /* Checksums on most metadata, and attributes beyond 64 KiB. */
  H5SLAB_FORMAT_V1_10 = 3, /* Checksums on chunk indexes too. */
  H5SLAB_FORMAT_LATEST = 4 /* The only one that libhdf5 1.10 may be unable to read. */
} h5slab_format;

/* How libhdf5 finds space in a file. */
typedef enum h5slab_strategy {
  H5SLAB_STRATEGY_DEFAULT = 0, /* Free-space managers and aggregators. */
  H5SLAB_STRATEGY_PAGES = 1,
  H5SLAB_STRATEGY_AGGREGATORS = 2,
  H5SLAB_STRATEGY_NONE = 3
} h5slab_strategy;

/* Keys for S3. */
typedef struct h5slab_credentials {
  size_t struct_size;
  const char* key;
  const char* secret;
  const char* token;  /* NULL unless the keys are temporary. */
  int64_t expires_at; /* In seconds since 1970, or 0 if that is not known. */
} h5slab_credentials;

/* Fills in fresh keys, and returns 0; anything else fails the call that needed them. The strings
 * must last until the next call. It is called on any thread, but on one at a time: at first, a
 * minute before the keys expire, and when the server refuses them. */
typedef int (*h5slab_credentials_fn)(h5slab_credentials* credentials, void* context);

/* How to reach a URL. All of it is copied. */
typedef struct h5slab_storage_options {
  size_t struct_size;
  /* The next eight are for s3://. Keys come from the first of these that has some: the callback,
   * `key` and `secret`, a `profile` that is given, AWS_ACCESS_KEY_ID and its kin, and the profile
   * AWS_PROFILE or "default" in ~/.aws. Without any, requests are anonymous. */
  const char* endpoint_url; /* Default: AWS_ENDPOINT_URL, the profile's, or Amazon's. */
  const char* region;       /* Default: AWS_REGION, the profile's, or what the server says. */
  const char* key;
  const char* secret;
  const char* token;
  const char* profile;
  int anon;           /* Nonzero: send no keys. */
  int requester_pays; /* Nonzero: agree to pay for the requests. */
  h5slab_credentials_fn credentials;
  void* credentials_context;
  /* If not NULL, it gets the context once nothing needs that any more, even if the open fails. */
  void (*release_context)(void* context);
  /* Lines such as "Authorization: Bearer abc". They go only to the scheme, host and port of the URL
   * that is opened, wherever that redirects or links to. */
  const char* const* headers;
  size_t header_count;
  /* The certificates to trust, in place of the system's. Default: AWS_CA_BUNDLE for s3://, and then
   * CURL_CA_BUNDLE or SSL_CERT_FILE. */
  const char* ca_file;
  /* For how many seconds a server may be silent before a request is given up. Default: 30. */
  double timeout;
} h5slab_storage_options;

typedef struct h5slab_file_options {
  size_t struct_size;
  /* The most that is kept of decoded chunks and unfiltered data, for this file and those that it
   * points to. Only reads that touch less use them. By default, all files share 16 MiB of the
   * 32 MiB that the process has for its caches. A limit above 16 MiB comes on top of those. */
  size_t chunk_cache_nbytes;
  /* The largest filtered chunk that will be decoded. Default: 4 GiB. */
  uint64_t max_chunk_nbytes;
  /* The largest attribute that will be opened. Default: 1 GiB. */
  uint64_t max_attribute_nbytes;
  /* Variable-length elements can share their data. This is how far a result may exceed the size of
   * the file that way. Default: 1 GiB. */
  uint64_t max_expansion_nbytes;
  /* How deeply datatypes may nest. Default: 64; at most 1024. */
  int max_nesting;
  /* Nonzero: take no lock, and read a file that libhdf5 has open for writing. */
  int ignore_locks;
  h5slab_other_files other_files; /* They are opened for reading, with these same options. */
  h5slab_mode mode;
  /* Device memory for decoded chunks, on all GPUs together. A read into device memory that touches
   * no more than this loads its chunks whole and leaves them there, so that later reads of them,
   * under any selection, stay on the GPU. The least recently used go first. Any write to the file,
   * and a refresh, empties it. Reads that the host must gather, and live files, pass it by.
   * Default: none. */
  size_t device_cache_nbytes;
  /* The next five are for writing, where the first of a process's opens decides. */
  h5slab_format format;
  int track_order; /* Nonzero: a new file's root keeps the order of its links and attributes. */
  /* Chunks that were written in part wait here for more, before they are encoded. One always does,
   * however large. Default: 64 MiB. */
  size_t write_cache_nbytes;
  /* What a new file starts with, for other programs. Its size is a power of two from 512 on. */
  const void* user_block;
  size_t user_block_nbytes;
  h5slab_missing_sources missing_sources;
  /* If a process has the file open for writing more than once, the safest choice counts. */
  h5slab_durability durability;
  const h5slab_storage_options* storage;
  /* Nonzero: a reader does not keep later writers out, and holds one commit beside them. */
  int swmr;
  int reserved; /* It must be 0. */
  /* Such a reader's commit lasts until writers have overwritten this much since. They keep those
   * bytes in memory. Default: 1 GiB; at most 256 GiB. */
  uint64_t max_kept_nbytes;
  /* The rest is for writing too, where the first open decides. What would need a newer format than
   * this one is refused. It cannot be the earliest. Default: 1.10, or `format` if that is later. */
  h5slab_format newest_format;
  /* The next five are stored in a new file, and have no effect on one that exists. */
  int track_times; /* Nonzero: its root records when it was made and changed. */
  h5slab_strategy space_strategy;
  int keep_free_space; /* Nonzero: later writers can use it. That makes each change slower. */
  uint64_t least_free_nbytes; /* Smaller pieces of free space are not tracked. Default: 1. */
  uint64_t page_nbytes;       /* For H5SLAB_STRATEGY_PAGES, from 512 on. Default: 4,096. */
  /* All that is added to the file starts at a multiple of the first, if it is at least as large as
   * the second. A file with pages ignores both. Default: 1 and 1. */
  uint64_t alignment_nbytes;
  uint64_t least_aligned_nbytes;
  /* Room for metadata is set aside in blocks of this size, which keeps it together. A file with
   * pages, or one that keeps its free space, ignores it. Default: none; at most 1 GiB. */
  uint64_t metadata_block_nbytes;
} h5slab_file_options;

typedef struct h5slab_file_info {
  size_t struct_size;
  uint64_t nbytes;
  uint64_t stated_nbytes;     /* By the superblock. Other bytes may follow. */
  uint64_t user_block_nbytes; /* Addresses count from its end. */
  int superblock_version;
  int address_nbytes;
  int length_nbytes;
  int is_live; /* A SWMR writer had it when it was opened, or at the latest refresh. */
  /* Half of what a node holds, in the B-trees of old-style groups and of chunks. */
  int group_node_k;
  int group_leaf_k;
  int chunk_node_k;
  h5slab_strategy space_strategy;
  int keeps_free_space;       /* From one writer to the next. */
  uint64_t least_free_nbytes; /* Smaller pieces are not tracked. */
  uint64_t page_nbytes;
  /* For a URL: what this open has asked of the server so far, with metadata and retries. */
  uint64_t request_count;
  uint64_t fetched_nbytes;
  int holds_commit; /* It shows one commit, while h5slab writers may go on. */
  int has_writer;   /* It does, and such a writer has the file now. */
  /* The bounds within which this process writes the file, or both 0 if it does not. */
  h5slab_format format;
  h5slab_format newest_format;
} h5slab_file_info;

/* Opens a file under libhdf5's lock: shared for reading, and exclusive for writing.
 * HDF5_USE_FILE_LOCKING is obeyed. Without locks a second writer gets H5SLAB_ERROR_LOCKED all the
 * same, at the latest when it commits.
 *
 * A file that an h5slab writer in another process has opens for reading all the same, at its latest
 * commit; see h5slab_file_refresh. Both must run on one machine, with the file on a local file
 * system. A file that libhdf5's SWMR writer is appending to opens for reading too.
 *
 * Once a process has a file open for writing, its later opens share that one: they see what is
 * not yet committed, and a commit or a roll-back through any is one for all.
 *
 * `path` may be an http://, https:// or s3:// URL, which can only be read. A missing one gives
 * H5SLAB_ERROR_NO_FILE, and a refusal H5SLAB_ERROR_DENIED. Once the file has changed on the
 * server, a call that fetches anything gives H5SLAB_ERROR_STALE. In messages and infos, the URL
 * lacks its password and its query. */
H5SLAB_API h5slab_status h5slab_file_open(const char* path, const h5slab_file_options* options,
                                          h5slab_file** file);

/* Returns nonzero if h5slab_file_open takes this for a URL. */
H5SLAB_API int h5slab_is_url(const char* path);

/* Gives a URL as messages show it, without its password and its query, and any other path as it is.
 * The text is valid until this thread calls this again. */
H5SLAB_API h5slab_status h5slab_path_without_secrets(const char* path, const char** shown);

/* Sets a function for the whole process, or none. A call that waits for a server or for a writer
 * asks it at least ten times a second, on the caller's thread, and gives H5SLAB_ERROR_CANCELLED if
 * it returns nonzero. */
H5SLAB_API void h5slab_set_interrupt_check(int (*is_interrupted)(void));

/* A fork waits for any thread that is within libhdf5, which may be in a source's callback. If that
 * needs a lock which the forking thread holds, as in an interpreter, call the first function before
 * the fork without that lock. Then call the second in both processes, on the same thread. */
H5SLAB_API void h5slab_before_fork(void);
H5SLAB_API void h5slab_after_fork(void);

H5SLAB_API h5slab_status h5slab_file_get_info(const h5slab_file* file, h5slab_file_info* info);

/* Reads the bytes before the HDF5 data, of which there are user_block_nbytes. */
H5SLAB_API h5slab_status h5slab_file_read_user_block(const h5slab_file* file, void* buffer,
                                                     size_t buffer_nbytes);

/* Moves the file on to its latest commit, with the objects, datasets and attributes that came from
 * it. Each stands for what is now at its path. It gives H5SLAB_ERROR_STALE while nothing is there,
 * or a dataset of another type. Tables, batches and the calls under way keep their commit.
 *
 * A reader beside a writer sees exactly one commit between two refreshes. A read that can no longer
 * have it gives H5SLAB_ERROR_STALE, which a refresh mends. A file that was deleted gives way to the
 * one at its path, and a URL is opened anew. A file that this process writes is always current. */
H5SLAB_API h5slab_status h5slab_file_refresh(const h5slab_file* file);

/* Waits for a later commit than the one that the file shows, refreshes it, and sets `has_moved` to
 * 1. That is 0 after `timeout` seconds, which may be INFINITY, and at once where no commit can
 * come: the file is on no disk, this process writes it, or this open keeps writers out. */
H5SLAB_API h5slab_status h5slab_file_wait_for_commit(const h5slab_file* file, double timeout,
                                                     int* has_moved);

/* Makes all changes so far durable, in one step. After a kill, a power cut, a full disk or an I/O
 * error, the file holds exactly the last commit, or the one that was in progress.
 *
 * Any call that fails leaves the file as it was before that call, with all earlier changes. So
 * after a full disk, this one can be tried again. The exception is a disk that fails to sync or to
 * read: then every call on the file fails until it is rolled back. */
H5SLAB_API h5slab_status h5slab_file_commit(const h5slab_file* file);

/* Returns to the last commit. Handles to objects that were created since become stale. After a
 * failed commit, that is the failed one if it had come far enough to count.
 *
 * Another open of the file that loses changes by this gives H5SLAB_ERROR_STALE for every write and
 * commit, until it is rolled back too. This call gives the same, after rolling back, if a commit
 * through another open has kept some of this one's changes. */
H5SLAB_API h5slab_status h5slab_file_rollback(const h5slab_file* file);

/* Commits, and makes all changes up to the transaction's end one step that nothing else can commit
 * or roll back. It covers what any thread does through this open, and what this thread does through
 * any open of the file.
 *
 * Other changes wait for the end, and so does another transaction. A commit within it does nothing,
 * but a thread that has written into another's transaction waits there for the end, and gets
 * H5SLAB_ERROR_STALE if that was a roll-back. A wait gives H5SLAB_ERROR_LOCKED after 30 s. */
H5SLAB_API h5slab_status h5slab_file_begin_transaction(const h5slab_file* file);

/* Commits if `commits` is nonzero. Otherwise, or if that fails, it rolls back. */
H5SLAB_API h5slab_status h5slab_file_end_transaction(const h5slab_file* file, int commits);

/* Finishes the commit that a writer died in, or cuts off what it wrote after its last one. A writer
 * that has a lock does the same when it needs to, and our readers never need it. `changed` may be
 * NULL. */
H5SLAB_API h5slab_status h5slab_file_recover(const char* path, int* changed);

/* Commits, and returns the commit's status; the handle is gone either way. An open that has changed
 * nothing leaves the changes of others to them, and one in its own transaction rolls that back and
 * fails. Handles that came from the file can still read, and give H5SLAB_ERROR_STALE for a write.
 */
H5SLAB_API h5slab_status h5slab_file_close(h5slab_file* file);

/* The same, but it rolls back where that commits. */
H5SLAB_API h5slab_status h5slab_file_abandon(h5slab_file* file);

/* ---- Files in memory, or behind callbacks ---------------------------------------------------- */

/* Such a file takes any mode, and an empty one counts as missing. It has no lock, shares nothing
 * with other opens, and leads to no other file unless other_files is H5SLAB_OTHER_FILES_ANY. */

/* Gets the context once the file and all that came from it are closed, or the open has failed. It
 * may be called on any thread. */
typedef void (*h5slab_release_fn)(void* context);

/* Opens the bytes of a whole file where they lie. They are neither copied nor changed, and must
 * stay as they are until they are released. `release` may be NULL.
 *
 * A writer keeps its changes in memory of its own, from which h5slab_file_read_image gets them. For
 * a new file, pass NULL and 0 with a mode that creates one. */
H5SLAB_API h5slab_status h5slab_file_open_memory(const void* image, size_t nbytes,
                                                 h5slab_release_fn release, void* context,
                                                 const h5slab_file_options* options,
                                                 h5slab_file** file);

/* Sets `*nbytes` to the size that the source has now.
 *
 * Each callback of a source returns NULL, or else a text that says why it failed. That becomes a
 * part of the message of H5SLAB_ERROR_IO, and must last until this thread's next callback. */
typedef const char* (*h5slab_source_size_fn)(uint64_t* nbytes, void* context);

/* Reads up to `nbytes`, as pread does. If `*read_nbytes` is less, it is asked for the rest, so that
 * must be 0 only at or past the end. */
typedef const char* (*h5slab_source_read_fn)(uint64_t offset, void* buffer, size_t nbytes,
                                             size_t* read_nbytes, void* context);

/* Writes all of the bytes. If that leaves a gap after the end, the gap reads as zeros. */
typedef const char* (*h5slab_source_write_fn)(uint64_t offset, const void* bytes, size_t nbytes,
                                              void* context);

/* Cuts the source to this size, or adds zeros. */
typedef const char* (*h5slab_source_resize_fn)(uint64_t nbytes, void* context);

/* Makes all earlier writes last. A commit is as durable as this makes it. */
typedef const char* (*h5slab_source_flush_fn)(void* context);

/* A file's bytes, wherever you keep them. The callbacks are called on the library's threads as well
 * as on yours. They must not use this file, nor write to any other through h5slab. */
typedef struct h5slab_source {
  size_t struct_size;
  const char* name; /* It is only for messages, and may be NULL. */
  void* context;
  h5slab_source_size_fn get_size;
  h5slab_source_read_fn read;
  h5slab_source_write_fn write; /* This and `resize` are needed only to write. */
  h5slab_source_resize_fn resize;
  h5slab_source_flush_fn flush; /* This and `release` may be NULL. */
  h5slab_release_fn release;
  /* Nonzero: many threads may be in the callbacks at once. By default they take turns. */
  int is_thread_safe;
  /* Nonzero: a call is costly, as over a network. Ranges with gaps of up to 512 KiB between them
   * are then joined, into reads of about 4 MiB. */
  int is_slow;
} h5slab_source;

/* Opens a file through callbacks. The struct is copied. While the file is open, nothing else may
 * change the bytes. */
H5SLAB_API h5slab_status h5slab_file_open_source(const h5slab_source* source,
                                                 const h5slab_file_options* options,
                                                 h5slab_file** file);

/* Copies the bytes of any open file, with all changes so far, and sets `*nbytes` to their number.
 * With a NULL buffer it only does the latter. It commits nothing. */
H5SLAB_API h5slab_status h5slab_file_read_image(const h5slab_file* file, void* buffer,
                                                size_t buffer_nbytes, uint64_t* nbytes);

/* ---- Types ----------------------------------------------------------------------------------- */

typedef struct h5slab_type h5slab_type;

typedef enum h5slab_native {
  H5SLAB_NOT_NATIVE = 0,
  H5SLAB_INT8 = 1,
  H5SLAB_UINT8 = 2,
  H5SLAB_INT16 = 3,
  H5SLAB_UINT16 = 4,
  H5SLAB_INT32 = 5,
  H5SLAB_UINT32 = 6,
  H5SLAB_INT64 = 7,
  H5SLAB_UINT64 = 8,
  H5SLAB_FLOAT16 = 9,
  H5SLAB_BFLOAT16 = 10,
  H5SLAB_FLOAT32 = 11,
  H5SLAB_FLOAT64 = 12,
  H5SLAB_LONG_DOUBLE = 13,
  H5SLAB_COMPLEX64 = 14, /* Two float32. */
  H5SLAB_COMPLEX128 = 15
} h5slab_native;

typedef enum h5slab_type_class {
  H5SLAB_CLASS_INTEGER = 1,
  H5SLAB_CLASS_FLOAT = 2,
  H5SLAB_CLASS_COMPLEX = 3,
  H5SLAB_CLASS_BITFIELD = 4,
  H5SLAB_CLASS_ENUM = 5,
  H5SLAB_CLASS_TIME = 6,
  H5SLAB_CLASS_STRING = 7,
  H5SLAB_CLASS_OPAQUE = 8,
  H5SLAB_CLASS_REFERENCE = 9,
  H5SLAB_CLASS_ARRAY = 10,
  H5SLAB_CLASS_COMPOUND = 11,
  H5SLAB_CLASS_VARIABLE_STRING = 12,
  H5SLAB_CLASS_VARIABLE_LIST = 13
} h5slab_type_class;

typedef enum h5slab_byte_order {
  H5SLAB_LITTLE_ENDIAN = 0,
  H5SLAB_BIG_ENDIAN = 1,
  H5SLAB_VAX_ORDER = 2
} h5slab_byte_order;

typedef enum h5slab_padding {
  H5SLAB_NULL_TERMINATED = 0,
  H5SLAB_NULL_PADDED = 1,
  H5SLAB_SPACE_PADDED = 2
} h5slab_padding;

typedef enum h5slab_reference_kind {
  H5SLAB_REFERENCE_OBJECT = 0,
  H5SLAB_REFERENCE_REGION = 1,
  H5SLAB_REFERENCE_GENERAL = 2 /* Of HDF5 1.12: to an object, a region or an attribute. */
} h5slab_reference_kind;

#define H5SLAB_MAX_RANK 32

/* Strings in it live as long as the type's handle. */
typedef struct h5slab_type_info {
  size_t struct_size;
  size_t nbytes;           /* Of one element. */
  const char* description; /* For people, such as "int16 (big-endian)". */
  h5slab_type_class type_class;
  h5slab_native native; /* Which native type it is exactly, if any. */

  /* For integers, floats, bitfields and times. Positions count from the least significant bit. */
  h5slab_byte_order byte_order;
  int is_signed;
  int precision; /* In bits. */
  int bit_offset;

  /* For floats. */
  int sign_bit;
  int exponent_offset;
  int exponent_bits;
  int mantissa_offset;
  int mantissa_bits;
  uint32_t exponent_bias;
  int has_implied_one; /* The mantissa's leading bit is not stored. */

  h5slab_padding padding; /* For strings of either kind. */
  int is_utf8;
  h5slab_reference_kind reference_kind;
  int has_variable_part; /* At any depth. Then h5slab_dataset_read_values reads it. */
  int array_rank;
  uint64_t array_shape[H5SLAB_MAX_RANK];
  size_t member_count;        /* Of a compound or an enum. */
  const char* tag;            /* Of an opaque type. */
  uint64_t committed_address; /* Of the object that holds a committed type; otherwise 0. */
} h5slab_type_info;

/* A field of a compound, or a name in an enum. From h5slab_type_get_member, all that it points to
 * lives as long as the handle it came from, and is not to be closed. */
typedef struct h5slab_member {
  const char* name;
  const h5slab_type* type; /* Of a field. */
  size_t offset;           /* Of a field. */
  const void* value;       /* Of a name, in the enum's base type. */
} h5slab_member;

/* For the size of a string type. */
#define H5SLAB_VARIABLE SIZE_MAX

/* One of this machine's own types, which is never closed; NULL if there is no such type. */
H5SLAB_API const h5slab_type* h5slab_type_native(h5slab_native native);

H5SLAB_API h5slab_status h5slab_type_copy(const h5slab_type* type, h5slab_type** copy);

/* The type in which a C program would hold the same values, as H5Tget_native_type chooses it. */
H5SLAB_API h5slab_status h5slab_type_to_native(const h5slab_type* type, h5slab_type** native);

H5SLAB_API h5slab_status h5slab_type_get_info(const h5slab_type* type, h5slab_type_info* info);

H5SLAB_API h5slab_status h5slab_type_get_member(const h5slab_type* type, size_t i,
                                                h5slab_member* member);

/* The type of an array's or a list's items, an enum's values, or a complex number's parts. */
H5SLAB_API h5slab_status h5slab_type_base(const h5slab_type* type, h5slab_type** base);

/* 1 if the same bytes mean the same in both, and otherwise 0. */
H5SLAB_API int h5slab_type_equal(const h5slab_type* a, const h5slab_type* b);

/* The native form of these fields of a compound, in this order. A read with it skips the rest. */
H5SLAB_API h5slab_status h5slab_type_select_fields(const h5slab_type* type, size_t count,
                                                   const char* const* names, h5slab_type** subset);

/* The same type, with every number in it in this byte order. */
H5SLAB_API h5slab_status h5slab_type_with_byte_order(const h5slab_type* type,
                                                     h5slab_byte_order order, h5slab_type** result);

/* With `nbytes` 0, the offsets are ignored, and the fields lie as in a C struct. A read matches
 * fields by name, and fails if the file lacks one. */
H5SLAB_API h5slab_status h5slab_type_create_compound(size_t nbytes, size_t count,
                                                     const h5slab_member* fields,
                                                     h5slab_type** type);

/* A read matches enums by name. */
H5SLAB_API h5slab_status h5slab_type_create_enum(const h5slab_type* base, size_t count,
                                                 const h5slab_member* names, h5slab_type** type);

H5SLAB_API h5slab_status h5slab_type_create_string(size_t nbytes, h5slab_padding padding,
                                                   int is_utf8, h5slab_type** type);
H5SLAB_API h5slab_status h5slab_type_create_opaque(size_t nbytes, const char* tag,
                                                   h5slab_type** type);
H5SLAB_API h5slab_status h5slab_type_create_array(const h5slab_type* base, int rank,
                                                  const uint64_t* shape, h5slab_type** type);
H5SLAB_API h5slab_status h5slab_type_create_list(const h5slab_type* base, h5slab_type** type);
H5SLAB_API h5slab_status h5slab_type_create_reference(h5slab_reference_kind kind,
                                                      h5slab_type** type);

H5SLAB_API h5slab_status h5slab_type_close(h5slab_type* type);

/* ---- Spaces and selections ------------------------------------------------------------------- */

/* A space is the shape of an array and a selection in it, at first of everything. A selection is a
 * sequence: a read pairs the nth element selected in the file with the nth selected in memory.
 * The select functions check against the shape at once. */
typedef struct h5slab_space h5slab_space;

#define H5SLAB_UNLIMITED UINT64_MAX

typedef struct h5slab_space_info {
  size_t struct_size;
  int rank;    /* 0 for a scalar, and for a null space. */
  int is_null; /* It has no element at all. */
  uint64_t element_count;
  uint64_t selected_count;
  uint64_t shape[H5SLAB_MAX_RANK];
  uint64_t max_shape[H5SLAB_MAX_RANK];
} h5slab_space_info;

typedef enum h5slab_select_op {
  H5SLAB_SELECT_SET = 0,
  /* For hyperslabs. A is the selection so far, and B the new hyperslab. */
  H5SLAB_SELECT_OR = 1,
  H5SLAB_SELECT_AND = 2,
  H5SLAB_SELECT_XOR = 3,
  H5SLAB_SELECT_NOTB = 4, /* A and not B. */
  H5SLAB_SELECT_NOTA = 5, /* B and not A. */
  /* For points. A selection of another kind is dropped. */
  H5SLAB_SELECT_APPEND = 6,
  H5SLAB_SELECT_PREPEND = 7
} h5slab_select_op;

/* What h5slab_space_select_axes takes along one axis: `count` coordinates from `indices`, in any
 * order and with repeats; or if that is NULL, from `start` on and `step` apart. The step may be
 * negative. */
typedef struct h5slab_axis {
  uint64_t start;
  int64_t step;
  uint64_t count;
  const uint64_t* indices;
} h5slab_axis;

typedef enum h5slab_selection_kind {
  H5SLAB_SELECTION_NONE = 0,
  H5SLAB_SELECTION_POINTS = 1, /* The coordinates of each point. */
  H5SLAB_SELECTION_BLOCKS = 2, /* Those of each block's first element, and then of its last. */
  H5SLAB_SELECTION_ALL = 3,
  H5SLAB_SELECTION_REGULAR = 4 /* For each axis: start, stride, count and block. */
} h5slab_selection_kind;

/* A selection as a file stores it. A regular count or block may be H5SLAB_UNLIMITED. */
typedef struct h5slab_selection {
  h5slab_selection_kind kind;
  int rank; /* 0 for none and all. */
  size_t number_count;
  const uint64_t* numbers;
} h5slab_selection;

/* Rank 0 makes a scalar. A space has fewer than 2^62 elements. */
H5SLAB_API h5slab_status h5slab_space_create(int rank, const uint64_t* shape, h5slab_space** space);

/* A space with no element at all. */
H5SLAB_API h5slab_status h5slab_space_create_null(h5slab_space** space);

/* How far a dataset with this space may grow: for each axis a number, or H5SLAB_UNLIMITED. */
H5SLAB_API h5slab_status h5slab_space_set_max_shape(h5slab_space* space, const uint64_t* max_shape);

H5SLAB_API h5slab_status h5slab_space_copy(const h5slab_space* space, h5slab_space** copy);

/* -1 for NULL. Unlike the info, it does not have to count the selection. */
H5SLAB_API int h5slab_space_rank(const h5slab_space* space);

H5SLAB_API h5slab_status h5slab_space_get_info(const h5slab_space* space, h5slab_space_info* info);

H5SLAB_API h5slab_status h5slab_space_select_all(h5slab_space* space);
H5SLAB_API h5slab_status h5slab_space_select_none(h5slab_space* space);

/* Along each axis, `count` blocks of `block` elements, `stride` apart, from `start` on. Each array
 * has one number per axis; a NULL stride or block means all 1. The elements are taken in row-major
 * order, however many hyperslabs were combined. */
H5SLAB_API h5slab_status h5slab_space_select_hyperslab(h5slab_space* space, h5slab_select_op op,
                                                       const uint64_t* start,
                                                       const uint64_t* stride,
                                                       const uint64_t* count,
                                                       const uint64_t* block);

/* `coordinates` holds `count` points of one number per axis. They are taken in this order, and may
 * repeat. Where a memory selection repeats an element, the later value wins. */
H5SLAB_API h5slab_status h5slab_space_select_points(h5slab_space* space, h5slab_select_op op,
                                                    size_t count, const uint64_t* coordinates);

/* Points by their flat, row-major indices, such as the hits of h5slab_table_where. */
H5SLAB_API h5slab_status h5slab_space_select_indices(h5slab_space* space, size_t count,
                                                     const uint64_t* indices);

/* Every combination of one coordinate from each axis, the last axis fastest: NumPy's slices, and
 * outer indexing. `axis_count` must be the rank. */
H5SLAB_API h5slab_status h5slab_space_select_axes(h5slab_space* space, int axis_count,
                                                  const h5slab_axis* axes);

/* Ranges along the first axis, one after another: each from its start to just before its stop, with
 * all of the other axes. They may come in any order, overlap or be empty, and a read decodes each
 * chunk once. */
H5SLAB_API h5slab_status h5slab_space_select_ranges(h5slab_space* space, size_t count,
                                                    const uint64_t* starts, const uint64_t* stops);

/* The elements whose byte in `mask` is not zero. The mask has the space's shape. */
H5SLAB_API h5slab_status h5slab_space_select_mask(h5slab_space* space, const void* mask,
                                                  size_t mask_nbytes);

/* Writes the coordinates of `count` selected elements, from the `first`th on, for a selection of
 * any kind. `coordinates` has room for `capacity` numbers. */
H5SLAB_API h5slab_status h5slab_space_get_points(const h5slab_space* space, uint64_t first,
                                                 size_t count, uint64_t* coordinates,
                                                 size_t capacity);

/* For a region that h5slab_reference_open gave: what the reference holds. The numbers live as long
 * as the space. Any other space gives H5SLAB_ERROR_NOT_FOUND. */
H5SLAB_API h5slab_status h5slab_space_get_stored_selection(const h5slab_space* space,
                                                           h5slab_selection* selection);

H5SLAB_API h5slab_status h5slab_space_close(h5slab_space* space);

/* ---- Objects, links and attributes ----------------------------------------------------------- */

/* A group, a dataset or a committed type. */
typedef struct h5slab_object h5slab_object;

/* The links of a group, or the attributes of an object, as they were when it was made. */
typedef struct h5slab_list h5slab_list;

typedef struct h5slab_attribute h5slab_attribute;

typedef enum h5slab_object_kind {
  H5SLAB_OBJECT_GROUP = 1,
  H5SLAB_OBJECT_DATASET = 2,
  H5SLAB_OBJECT_TYPE = 3
} h5slab_object_kind;

/* Strings in it live as long as the object's handle, and the comment at most until a refresh. */
typedef struct h5slab_object_info {
  size_t struct_size;
  h5slab_object_kind kind;
  uint32_t link_count; /* Of hard links to it. */
  /* Together these identify it, however it was reached: its file's device and inode, and its own
   * address. Groups can form cycles, so a walk must remember them. */
  uint64_t file_id[2];
  uint64_t address;
  const char* path;      /* By which it was opened; empty if by a reference. */
  const char* file_path; /* Of the file that holds it, to which an external link may have led. */
  const char* comment;   /* Empty if it has none. */
  int64_t modification_time; /* In seconds since 1970, or 0 if it was not recorded. */
  int tracks_link_order;     /* The order of creation. */
  int tracks_attribute_order;
} h5slab_object_info;

typedef enum h5slab_link_kind {
  H5SLAB_LINK_HARD = 1,
  H5SLAB_LINK_SOFT = 2,
  H5SLAB_LINK_EXTERNAL = 3,
  H5SLAB_LINK_USER_DEFINED = 4 /* It cannot be followed. */
} h5slab_link_kind;

typedef enum h5slab_order {
  H5SLAB_BY_NAME = 0,    /* Byte by byte. */
  H5SLAB_BY_CREATION = 1 /* By name where the file did not track creation. */
} h5slab_order;

/* Strings in it live as long as the list. They are the file's own, and are not escaped. */
typedef struct h5slab_entry {
  size_t struct_size;
  const char* name;
  int64_t creation_order; /* -1 if it was not tracked. */
  /* For links. */
  h5slab_link_kind link_kind;
  uint64_t address;        /* Hard. */
  const char* target_path; /* Soft and external. */
  const char* target_file; /* External. */
  int link_class;          /* User-defined: its number, from 65 to 255. */
} h5slab_entry;

/* Paths follow links of every kind. The root group is "/". */
H5SLAB_API h5slab_status h5slab_object_open(const h5slab_file* file, const char* path,
                                            h5slab_object** object);

/* The same from a group, unless the path starts with a slash. */
H5SLAB_API h5slab_status h5slab_object_open_at(const h5slab_object* group, const char* path,
                                               h5slab_object** object);

H5SLAB_API h5slab_status h5slab_object_get_info(const h5slab_object* object,
                                                h5slab_object_info* info);

/* What a committed type holds. */
H5SLAB_API h5slab_status h5slab_object_type(const h5slab_object* object, h5slab_type** type);

/* A list opens nothing that it names, so a damaged object does not hide its neighbours. */
H5SLAB_API h5slab_status h5slab_object_list_links(const h5slab_object* group, h5slab_order order,
                                                  h5slab_list** list);
H5SLAB_API h5slab_status h5slab_object_list_attributes(const h5slab_object* object,
                                                       h5slab_order order, h5slab_list** list);

/* A list of the one link with this name, or an empty one. The link is not followed. */
H5SLAB_API h5slab_status h5slab_object_find_link(const h5slab_object* group, const char* name,
                                                 h5slab_list** list);

/* These give the length of each list, for much less than making it costs. */
H5SLAB_API h5slab_status h5slab_object_count_links(const h5slab_object* group, uint64_t* count);
H5SLAB_API h5slab_status h5slab_object_count_attributes(const h5slab_object* object,
                                                        uint64_t* count);

/* Sets `*is_there` to 1 or 0. It is much quicker than an open that fails. */
H5SLAB_API h5slab_status h5slab_object_has_attribute(const h5slab_object* object, const char* name,
                                                     int* is_there);

/* Searches the object's own file for it, as for one that a reference led to. The list has one
 * entry, whose name is the first path of hard links from the root in a visit by name, or is empty
 * if there is none. Until the file changes, many searches cost about as much as one visit. */
H5SLAB_API h5slab_status h5slab_object_find_path(const h5slab_object* object, h5slab_list** list);

H5SLAB_API h5slab_status h5slab_object_close(h5slab_object* object);

/* 0 for NULL. */
H5SLAB_API size_t h5slab_list_count(const h5slab_list* list);
H5SLAB_API h5slab_status h5slab_list_get(const h5slab_list* list, size_t i, h5slab_entry* entry);
H5SLAB_API h5slab_status h5slab_list_close(h5slab_list* list);

H5SLAB_API h5slab_status h5slab_attribute_open(const h5slab_object* object, const char* name,
                                               h5slab_attribute** attribute);

/* The name lives as long as the handle, and is empty for NULL or a fill value. */
H5SLAB_API const char* h5slab_attribute_name(const h5slab_attribute* attribute);

H5SLAB_API h5slab_status h5slab_attribute_space(const h5slab_attribute* attribute,
                                                h5slab_space** space);
H5SLAB_API h5slab_status h5slab_attribute_type(const h5slab_attribute* attribute,
                                               h5slab_type** type);

/* Reads all of it, as h5slab_dataset_read does. See also h5slab_attribute_read_values. */
H5SLAB_API h5slab_status h5slab_attribute_read(const h5slab_attribute* attribute,
                                               const h5slab_type* memory_type, void* buffer,
                                               size_t buffer_nbytes);

/* It is to an attribute what h5slab_dataset_hold is to a dataset. */
H5SLAB_API h5slab_status h5slab_attribute_hold(const h5slab_attribute* attribute,
                                               h5slab_attribute** held);

H5SLAB_API h5slab_status h5slab_attribute_close(h5slab_attribute* attribute);

/* Follows a reference. `element` is one element of the reference type `type`, as it was read from a
 * dataset or an attribute of `origin`. A null reference gives H5SLAB_ERROR_NOT_FOUND.
 *
 * Each of the three results may be NULL if it is not wanted. `region` is set to the dataset's space
 * with the stored selection, and `attribute` to the attribute; or to NULL if the reference is of
 * another kind. */
H5SLAB_API h5slab_status h5slab_reference_open(const h5slab_object* origin, const h5slab_type* type,
                                               const void* element, size_t element_nbytes,
                                               h5slab_object** object, h5slab_space** region,
                                               h5slab_attribute** attribute);

/* ---- Datasets -------------------------------------------------------------------------------- */

typedef struct h5slab_dataset h5slab_dataset;

typedef enum h5slab_layout {
  H5SLAB_LAYOUT_COMPACT = 1,
  H5SLAB_LAYOUT_CONTIGUOUS = 2,
  H5SLAB_LAYOUT_CHUNKED = 3,
  H5SLAB_LAYOUT_VIRTUAL = 4
} h5slab_layout;

typedef enum h5slab_chunk_index {
  H5SLAB_INDEX_NONE = 0,
  H5SLAB_INDEX_BTREE_V1 = 1,
  H5SLAB_INDEX_SINGLE_CHUNK = 2,
  H5SLAB_INDEX_IMPLICIT = 3,
  H5SLAB_INDEX_FIXED_ARRAY = 4,
  H5SLAB_INDEX_EXTENSIBLE_ARRAY = 5,
  H5SLAB_INDEX_BTREE_V2 = 6
} h5slab_chunk_index;

/* When a dataset gets its space in the file. */
typedef enum h5slab_allocation_time {
  H5SLAB_ALLOCATE_DEFAULT = 0, /* What suits the layout. No dataset reports it. */
  H5SLAB_ALLOCATE_EARLY = 1,   /* When it is created. */
  H5SLAB_ALLOCATE_LATE = 2,    /* When it is first written. */
  H5SLAB_ALLOCATE_INCREMENTALLY = 3
} h5slab_allocation_time;

/* Whether newly allocated space gets the fill value. */
typedef enum h5slab_fill_time {
  H5SLAB_FILL_IF_SET = 0,
  H5SLAB_FILL_ALWAYS = 1,
  H5SLAB_FILL_NEVER = 2
} h5slab_fill_time;

typedef struct h5slab_dataset_info {
  size_t struct_size;
  h5slab_layout layout;
  h5slab_chunk_index chunk_index;
  uint64_t chunk_shape[H5SLAB_MAX_RANK]; /* If chunked. */
  size_t filter_count;
  size_t external_count; /* Of the segments of other files that hold its raw data. */
  int has_fill_value;    /* Its writer set one. */
  int fill_is_undefined; /* Its writer did not even want the default, which is zeros. */
  h5slab_fill_time fill_time;
  h5slab_allocation_time allocation_time;
} h5slab_dataset_info;

/* In this struct and the next two, pointers live until the dataset is closed or refreshed. */
typedef struct h5slab_filter_info {
  size_t struct_size;
  int id;
  int is_optional;
  int is_native;    /* h5slab decodes it without libhdf5. */
  const char* name; /* As the file gives it, and often empty. */
  size_t parameter_count;
  const uint32_t* parameters;
} h5slab_filter_info;

typedef struct h5slab_external_info {
  size_t struct_size;
  const char* name;
  uint64_t offset;
  uint64_t nbytes; /* Or H5SLAB_UNLIMITED. */
} h5slab_external_info;

/* A part of a virtual dataset. In both names, "%b" stands for the number of a block and "%%" for a
 * percent sign. */
typedef struct h5slab_mapping_info {
  size_t struct_size;
  const char* file; /* "." is the virtual dataset's own. */
  const char* dataset;
  h5slab_selection in_source;
  h5slab_selection in_virtual;
} h5slab_mapping_info;

/* A dataset that a virtual dataset draws on. The strings live until the callback returns. */
typedef struct h5slab_source_info {
  size_t struct_size;
  const char* file; /* Both names are a mapping's, with "%b" and "%%" replaced. */
  const char* dataset;
  /* H5SLAB_OK if it opens; H5SLAB_ERROR_NO_FILE if it is missing; or else why it does not open. */
  h5slab_status status;
  const char* message; /* It is empty if the source opens. */
} h5slab_source_info;

/* Return nonzero to stop, which is no error. */
typedef int (*h5slab_source_fn)(const h5slab_source_info* source, void* context);

/* Contiguous data in the file itself counts as one chunk. */
typedef struct h5slab_chunk_info {
  size_t struct_size;
  int is_written;                  /* If not, only `start` is set. */
  uint32_t skipped_filters;        /* Bit i: filter i was not applied. */
  uint64_t offset;                 /* From the start of the file, user block included. */
  uint64_t nbytes;                 /* As stored. */
  uint64_t start[H5SLAB_MAX_RANK]; /* Its first element. */
} h5slab_chunk_info;

/* Return nonzero to stop, which is no error. */
typedef int (*h5slab_chunk_fn)(const h5slab_chunk_info* chunk, void* context);

H5SLAB_API h5slab_status h5slab_dataset_open(const h5slab_file* file, const char* path,
                                             h5slab_dataset** dataset);

/* From an object to the dataset that it is, and back. */
H5SLAB_API h5slab_status h5slab_dataset_from_object(const h5slab_object* object,
                                                    h5slab_dataset** dataset);
H5SLAB_API h5slab_status h5slab_dataset_object(const h5slab_dataset* dataset,
                                               h5slab_object** object);

/* A dataset keeps the shape that it had when it was opened, unless this process changes it. This
 * sees what libhdf5's SWMR writer has added since. A file that holds a commit is refreshed whole.
 */
H5SLAB_API h5slab_status h5slab_dataset_refresh(h5slab_dataset* dataset);

/* A new handle that stays on the present commit when the file is refreshed. It lets several calls
 * agree while another thread refreshes. */
H5SLAB_API h5slab_status h5slab_dataset_hold(const h5slab_dataset* dataset, h5slab_dataset** held);

/* A new space with the dataset's shape. */
H5SLAB_API h5slab_status h5slab_dataset_space(const h5slab_dataset* dataset, h5slab_space** space);

/* The type of the elements as the file stores them. */
H5SLAB_API h5slab_status h5slab_dataset_type(const h5slab_dataset* dataset, h5slab_type** type);

H5SLAB_API h5slab_status h5slab_dataset_get_info(const h5slab_dataset* dataset,
                                                 h5slab_dataset_info* info);

/* Filters count in the order in which they were applied. */
H5SLAB_API h5slab_status h5slab_dataset_get_filter(const h5slab_dataset* dataset, size_t i,
                                                   h5slab_filter_info* info);
H5SLAB_API h5slab_status h5slab_dataset_get_external(const h5slab_dataset* dataset, size_t i,
                                                     h5slab_external_info* info);

/* Only a virtual dataset has mappings. These open none of its sources. */
H5SLAB_API h5slab_status h5slab_dataset_count_mappings(const h5slab_dataset* dataset,
                                                       size_t* count);
H5SLAB_API h5slab_status h5slab_dataset_get_mapping(const h5slab_dataset* dataset, size_t i,
                                                    h5slab_mapping_info* info);

/* Looks for each source of a virtual dataset, and calls `visit` once for each, in the order of the
 * mappings. The sources of those are left out, and so is one that an unlimited mapping does not
 * reach yet. Any other dataset has none. */
H5SLAB_API h5slab_status h5slab_dataset_find_sources(const h5slab_dataset* dataset,
                                                     h5slab_source_fn visit, void* context);

/* The fill value, or zeros, to be read as a scalar attribute is. */
H5SLAB_API h5slab_status h5slab_dataset_fill_value(const h5slab_dataset* dataset,
                                                   h5slab_attribute** value);

/* The chunk that holds the element with these coordinates, one for each axis. */
H5SLAB_API h5slab_status h5slab_dataset_find_chunk(const h5slab_dataset* dataset,
                                                   const uint64_t* element,
                                                   h5slab_chunk_info* info);

/* The bytes of that chunk as they are stored, with no filter undone and nothing verified. A chunk
 * that was never written gives H5SLAB_ERROR_NOT_FOUND. */
H5SLAB_API h5slab_status h5slab_dataset_read_chunk(const h5slab_dataset* dataset,
                                                   const uint64_t* element, void* buffer,
                                                   size_t buffer_nbytes);

/* Calls `visit` for each chunk that was written, in the order of the file's index. */
H5SLAB_API h5slab_status h5slab_dataset_visit_chunks(const h5slab_dataset* dataset,
                                                     h5slab_chunk_fn visit, void* context);

H5SLAB_API h5slab_status h5slab_dataset_close(h5slab_dataset* dataset);

/* ---- Where values come from ------------------------------------------------------------------ */

/* These are for whoever keeps a result, or opens a file again elsewhere, and has to know that the
 * values are still the same. */

/* The state of a file, by fstat. Times are in nanoseconds since 1970. */
typedef struct h5slab_stamp {
  uint64_t file_id[2]; /* The device and the inode. */
  uint64_t nbytes;
  int64_t modified_at;
  int64_t changed_at; /* No program can set it back. A new name or mode moves it too. */
  /* 0 unless this process has the file open for writing. Then it grows with each change. */
  uint64_t write_count;
  /* Names the commit that a reader holds beside a writer, or is 0. With one, only the file_id of
   * the rest says anything about the values. */
  uint64_t commit;
  uint32_t mode;
  uint32_t link_count;
  uint32_t owner;
  uint32_t group;
} h5slab_stamp;

/* Of a file that is missing or cannot be read, only the path where it is expected is set. */
typedef struct h5slab_origin_info {
  size_t struct_size;
  uint64_t address;     /* Of the object; 0 for raw data, and for a source that the file lacks. */
  h5slab_stamp at_open; /* The same as `now` if it was live, refreshed, or holds a commit. */
  h5slab_stamp now;
  uint32_t head_checksum; /* Of the first 16 KiB. */
  int has_moved;          /* The path by which it was opened no longer leads to it. */
  int is_live;            /* A SWMR writer has it now. */
  int is_settled;         /* Any later change, even through a mapping, gives it another stamp. */
  char path[4096];        /* Absolute. If the file was renamed, this is its new name. */
} h5slab_origin_info;

/* Return nonzero to stop, which is no error. */
typedef int (*h5slab_origin_fn)(const h5slab_origin_info* origin, void* context);

/* These three are about the open file that holds the object, to which an external link may have
 * led. The first needs one that was opened for reading. */
H5SLAB_API h5slab_status h5slab_object_file(const h5slab_object* object, h5slab_file** file);
H5SLAB_API h5slab_status h5slab_object_get_stamp(const h5slab_object* object, h5slab_stamp* stamp);

/* To settle a file that was just changed, it may wait for the next tick of the file system's clock,
 * and for the file's dirty pages to be written. */
H5SLAB_API h5slab_status h5slab_object_get_origin(const h5slab_object* object,
                                                  h5slab_origin_info* info);

/* The same for a dataset's raw data in other files, its virtual sources, and theirs in turn. */
H5SLAB_API h5slab_status h5slab_dataset_visit_sources(const h5slab_dataset* dataset,
                                                      h5slab_origin_fn visit, void* context);

/* ---- The file's own structures --------------------------------------------------------------- */

typedef enum h5slab_structure_kind {
  /* Of an object. */
  H5SLAB_STRUCTURE_HEADER = 1, /* It holds compact data too. */
  H5SLAB_STRUCTURE_LINK_INDEX = 2,
  H5SLAB_STRUCTURE_LINK_HEAP = 3,
  H5SLAB_STRUCTURE_ATTRIBUTE_INDEX = 4,
  H5SLAB_STRUCTURE_ATTRIBUTE_HEAP = 5,
  H5SLAB_STRUCTURE_CHUNK_INDEX = 6,
  H5SLAB_STRUCTURE_DATASET_HEAP = 7, /* The names of external files, or virtual mappings. */
  /* Of the file. */
  H5SLAB_STRUCTURE_SUPERBLOCK = 8,
  H5SLAB_STRUCTURE_SUPERBLOCK_EXTENSION = 9,
  H5SLAB_STRUCTURE_SHARED_MESSAGE_TABLE = 10,
  H5SLAB_STRUCTURE_SHARED_MESSAGE_INDEX = 11,
  H5SLAB_STRUCTURE_SHARED_MESSAGE_HEAP = 12,
  H5SLAB_STRUCTURE_FREE_SPACE_INDEX = 13,
  H5SLAB_STRUCTURE_FREE_SPACE = 14
} h5slab_structure_kind;

/* One run of bytes, such as a node of a B-tree. */
typedef struct h5slab_structure_info {
  size_t struct_size;
  h5slab_structure_kind kind;
  uint64_t offset; /* From the start of the file, user block included. */
  uint64_t nbytes;
  uint64_t unused_nbytes; /* Within a header. */
} h5slab_structure_info;

/* Return nonzero to stop, which is no error. */
typedef int (*h5slab_structure_fn)(const h5slab_structure_info* structure, void* context);

/* These visit all the metadata that belongs to one object, or to the file and to no object,
 * including what no read needs. They verify signatures, bounds and checksums, and fail at the first
 * damage. Variable-length data lies in heaps that objects share, and is verified by reading it. */
H5SLAB_API h5slab_status h5slab_object_visit_structures(const h5slab_object* object,
                                                        h5slab_structure_fn visit, void* context);
H5SLAB_API h5slab_status h5slab_file_visit_structures(const h5slab_file* file,
                                                      h5slab_structure_fn visit, void* context);

/* ---- Reading --------------------------------------------------------------------------------- */

/* Who picks the selected elements out of the chunks, in a read into device memory. */
typedef enum h5slab_gather {
  H5SLAB_GATHER_AUTO = 0,
  H5SLAB_GATHER_HOST = 1,  /* Only the selected elements cross the link. */
  H5SLAB_GATHER_DEVICE = 2 /* Decoded chunks cross it, and a kernel gathers and converts. */
} h5slab_gather;

/* Who undoes the filters, in a read into device memory.
 *
 * The device takes deflate and LZ4, with or without shuffle before them, and bitshuffle and Blosc
 * with LZ4; each with or without Fletcher32 after it, unless the file has a live writer. It gives
 * each chunk a small part of the GPU, so it is the faster side only for many chunks at once. AUTO
 * weighs their number and size against the host's threads, and goes back to the host if it gets no
 * device memory. Forcing the device is an error where it cannot serve, and changes nothing for a
 * dataset without filters. A chunk that is in the chunk cache, or was stored uncompressed, is sent
 * decoded in any case.
 *
 * N-bit and scale-offset are undone by the side that gathers, straight from the packed bits. */
typedef enum h5slab_decode {
  H5SLAB_DECODE_AUTO = 0,
  H5SLAB_DECODE_HOST = 1,
  H5SLAB_DECODE_DEVICE = 2, /* Stored bytes cross the link, and the device gathers as well. */
  H5SLAB_DECODE_BOTH = 3    /* A quarter of the threads feed the device, and the others decode. */
} h5slab_decode;

/* What a read did, or would do. A dataset that is not chunked counts as one chunk. */
typedef struct h5slab_read_report {
  size_t struct_size;
  uint64_t chunks_total;
  uint64_t chunks_touched;
  uint64_t chunks_unwritten; /* Of those touched; they read as the fill value. */
  uint64_t chunks_cached;    /* Of those touched; they were already decoded, on either side. */
  uint64_t pieces;         /* Units of work: a touched chunk, or part of a large unfiltered one. */
  uint64_t reads;          /* System calls or requests for data, metadata apart. */
  uint64_t fetched_nbytes; /* What those calls read. */
  uint64_t returned_nbytes;
  int threads;
  int uses_libhdf5;     /* For a filter that is not native. */
  h5slab_gather gather; /* Host or device. */
  h5slab_decode decode; /* Host, device or both. */
  char path[256]; /* For people, such as "fetch > deflate > 1-D strided gather + unshuffle". */
  /* These are measured in a read into device memory, and are otherwise 0. */
  uint64_t chunks_decoded_on_device; /* Decompressed there. */
  uint64_t peak_staging_nbytes;      /* Of what the option staging_nbytes limits. */
  uint64_t peak_scratch_nbytes;      /* Of what the option scratch_nbytes limits. */
} h5slab_read_report;

/* Gets the work so far and in all, which for a read or a write is the bytes of the elements. Return
 * nonzero to cancel. It is called on the caller's thread: before the work, during it, and with
 * done == total after it. */
typedef int (*h5slab_progress_fn)(uint64_t done, uint64_t total, void* context);

typedef struct h5slab_read_options {
  size_t struct_size;
  int threads; /* The most to use. A small read stays on the calling thread. */
  h5slab_gather gather;
  h5slab_decode decode;
  /* For the threads' working buffers together; threads are dropped to fit. One always runs, with
   * what a chunk needs. Default: what all threads need, but no more than 40 MiB or a quarter of the
   * memory that the process may use, whichever is more. */
  size_t memory_nbytes;
  /* For a read into device memory: pinned host memory, and at most as much again on the device.
   * Default: 256 MiB. */
  size_t staging_nbytes;
  /* For decoding on the device: device memory for the chunks in flight, stored and decoded. A read
   * takes it as it goes, and makes do with less if the device runs short. The process keeps up to
   * 1.25 GiB on each GPU for later reads. A reduction also takes up to scratch_nbytes for the
   * decoded elements, of which the process keeps up to 1 GiB. Default: 1 GiB. */
  size_t scratch_nbytes;
  h5slab_progress_fn progress;
  void* progress_context;
  h5slab_read_report* report; /* If not NULL, it is filled after a successful read into a buffer. */
} h5slab_read_options;

/* Reads the elements selected in `file_space` into those selected in `memory_space`.
 *
 *   memory_type   NULL is the native form of the dataset's type.
 *   memory_space  NULL is dense: the elements one after another. (That is not what H5S_ALL means.)
 *                 It may have any shape, and must select as many elements as the file space.
 *   file_space    NULL is the whole dataset.
 *   buffer        It must reach to the last selected element, and needs no alignment.
 *
 * Nothing is written outside the selection. A bad argument is found before anything is written;
 * after another failure, the selected elements are unspecified.
 *
 * The values are libhdf5's. So integers are clamped, except between types of one size and opposite
 * byte orders, where the bits are kept. Unwritten elements read as the fill value, or as zeros if
 * there is none or it is never to be written. From float to integer, where libhdf5 disagrees with
 * itself, values saturate and NaN becomes 0. */
H5SLAB_API h5slab_status h5slab_dataset_read(const h5slab_dataset* dataset,
                                             const h5slab_type* memory_type,
                                             const h5slab_space* memory_space,
                                             const h5slab_space* file_space, void* buffer,
                                             size_t buffer_nbytes,
                                             const h5slab_read_options* options);

/* The same, into CUDA device memory or managed memory.
 *
 * `stream` is a cudaStream_t, and NULL is CUDA's default stream. The buffer is written only after
 * the work already on that stream; no other stream is waited for. The call blocks: H5SLAB_OK means
 * that the data is complete and checked, and after any return nothing still writes to the buffer.
 * The buffer picks the GPU. The thread keeps its CUDA context, or its lack of one. A capturing
 * stream or thread is an error; other threads may capture. */
H5SLAB_API h5slab_status h5slab_dataset_read_device(const h5slab_dataset* dataset,
                                                    const h5slab_type* memory_type,
                                                    const h5slab_space* memory_space,
                                                    const h5slab_space* file_space, void* buffer,
                                                    size_t buffer_nbytes, void* stream,
                                                    const h5slab_read_options* options);

/* The arguments of one read. Set struct_size in each element of an array. */
typedef struct h5slab_read_request {
  size_t struct_size;
  const h5slab_dataset* dataset;
  const h5slab_type* memory_type;
  const h5slab_space* memory_space;
  const h5slab_space* file_space;
  void* buffer;
  size_t buffer_nbytes;
  /* Optional, and in the same kind of memory as the buffer: a mask with a bit for each selected
   * element, in the selection's order. Bit n % 32 of word n / 32 is cleared if element n lies in a
   * chunk that was never written, or equals a fill value that the writer set, as a property or as
   * the attribute _FillValue; and is set otherwise. The stored bytes of the fields that are read
   * are compared, so a NaN can be the fill value. The rest of the last word is cleared. This is the
   * layout of Arrow and cuDF. */
  uint32_t* validity;
  size_t validity_nbytes;
} h5slab_read_request;

/* Reads several datasets, of one file or many, in one pipeline. All requests are checked before
 * any is served, and they must not write to the same bytes. A report has the sums, and the first
 * request's gather, decode and path. Device buffers must lie on one GPU. */
H5SLAB_API h5slab_status h5slab_read_many(const h5slab_read_request* requests, size_t count,
                                          const h5slab_read_options* options);
H5SLAB_API h5slab_status h5slab_read_many_device(const h5slab_read_request* requests, size_t count,
                                                 void* stream, const h5slab_read_options* options);

typedef enum h5slab_location { H5SLAB_HOST = 0, H5SLAB_DEVICE = 1 } h5slab_location;

/* Reports what a read into that kind of memory would do. It reads the chunk index but no data, and
 * needs no GPU: it leaves the device chunk cache out. Of variable-length strings and lists, it
 * counts the descriptors alone. */
H5SLAB_API h5slab_status h5slab_dataset_explain(
    const h5slab_dataset* dataset, const h5slab_type* memory_type, const h5slab_space* memory_space,
    const h5slab_space* file_space, h5slab_location location, const h5slab_read_options* options,
    h5slab_read_report* report);

/* ---- Strings and lists of variable length ---------------------------------------------------- */

/* A result that the library owns, in Arrow's layout:
 *
 *     variable-length string   offsets into data, and validity. There are no terminating NULs.
 *     variable-length list     offsets into one child
 *     compound                 a child for each field
 *     array                    one child, with all the items in row-major order
 *     any other type           data
 */
typedef struct h5slab_values h5slab_values;

/* All that it points to lives as long as the handle. */
typedef struct h5slab_values_info {
  size_t struct_size;
  uint64_t count;
  const h5slab_type* type; /* Not to be closed. */
  const void* data;
  size_t data_nbytes;
  const int64_t* offsets; /* count + 1 of them. Element i lies from offsets[i] to offsets[i + 1]. */
  /* Bit i % 8 of byte i / 8 is clear for a null string, and for a row that a merge had no value
   * for. NULL if none is. */
  const uint8_t* validity;
  uint64_t null_count;
  size_t child_count;
  h5slab_location location; /* Of data, offsets and validity. */
  int device;               /* The GPU; -1 for the host. */
} h5slab_values_info;

/* Makes values for writing, from a copy of what `info` points to and of its `child_count` children.
 * Offsets start at 0, and null_count is ignored. */
H5SLAB_API h5slab_status h5slab_values_create(const h5slab_values_info* info,
                                              const h5slab_values* const* children,
                                              h5slab_values** values);

/* The same from C strings in UTF-8, of which any may be NULL. */
H5SLAB_API h5slab_status h5slab_values_from_strings(size_t count, const char* const* strings,
                                                    h5slab_values** values);

/* These read elements of any type. The arguments are those of h5slab_dataset_read. */
H5SLAB_API h5slab_status h5slab_dataset_read_values(const h5slab_dataset* dataset,
                                                    const h5slab_type* memory_type,
                                                    const h5slab_space* file_space,
                                                    const h5slab_read_options* options,
                                                    h5slab_values** values);
H5SLAB_API h5slab_status h5slab_attribute_read_values(const h5slab_attribute* attribute,
                                                      const h5slab_type* memory_type,
                                                      h5slab_values** values);

/* The same, into the memory of GPU number `device`. On return the data is complete. The host
 * follows the descriptors and splits compounds, so it may hold much of the result meanwhile;
 * batches bound that. Closing the last handle or Arrow array of values on a GPU waits for the work
 * that is queued there, and on the GPUs with peer access to it. */
H5SLAB_API h5slab_status h5slab_dataset_read_values_device(
    const h5slab_dataset* dataset, const h5slab_type* memory_type, const h5slab_space* file_space,
    int device, const h5slab_read_options* options, h5slab_values** values);

/* Copies values that lie in host memory to GPU number `device`. */
H5SLAB_API h5slab_status h5slab_values_copy_to_device(const h5slab_values* values, int device,
                                                      h5slab_values** copy);

H5SLAB_API h5slab_status h5slab_values_get_info(const h5slab_values* values,
                                                h5slab_values_info* info);

/* These two give new handles to the same memory, which can outlive `values`. */
H5SLAB_API h5slab_status h5slab_values_share(const h5slab_values* values, h5slab_values** shared);
H5SLAB_API h5slab_status h5slab_values_child(const h5slab_values* values, size_t i,
                                             h5slab_values** child);

/* Exports through Arrow's C data interface, without a copy; the consumer releases both
 * structs. Strings become large_string, or large_binary if any is not UTF-8. Enums become their
 * values, and what Arrow has no type for becomes fixed_size_binary. Strings of a fixed size come
 * padded with NULs. */
struct ArrowSchema;
struct ArrowArray;
H5SLAB_API h5slab_status h5slab_values_export_arrow(const h5slab_values* values,
                                                    struct ArrowSchema* schema,
                                                    struct ArrowArray* array);

/* The same through Arrow's C device interface, for values on either side. It sets no sync_event,
 * since the data is complete. */
struct ArrowDeviceArray;
H5SLAB_API h5slab_status h5slab_values_export_arrow_device(const h5slab_values* values,
                                                           struct ArrowSchema* schema,
                                                           struct ArrowDeviceArray* array);

H5SLAB_API h5slab_status h5slab_values_close(h5slab_values* values);

/* ---- Batches --------------------------------------------------------------------------------- */

/* Walks a selection of any kind in consecutive batches, so that data larger than memory streams
 * through. While you work on one batch the next is being read, so it holds two, and the read
 * options' memory_nbytes besides. For strings and lists it holds up to twice that.
 *
 * From slices and index lists, each batch takes a run along one axis, with all that the later axes
 * select. It ends with a chunk where it can; a chunk that several batches share is decoded for
 * each. */
typedef struct h5slab_batches h5slab_batches;

/* All that it points to lives until the next call on its reader. */
typedef struct h5slab_batch {
  size_t struct_size;
  uint64_t first;   /* How many elements came before. */
  uint64_t count;   /* 0 after the last batch. */
  const void* data; /* The elements, one after another; */
  size_t data_nbytes;
  const h5slab_values* values; /* or if their type has a variable part, these. Not to be closed. */
} h5slab_batch;

/* A batch has at most `batch_nbytes` (0 means 64 MiB), unless one element alone is larger. The
 * reader keeps copies of its arguments. Progress is reported once a batch, and no report is made.
 */
H5SLAB_API h5slab_status h5slab_batches_open(const h5slab_dataset* dataset,
                                             const h5slab_type* memory_type,
                                             const h5slab_space* file_space, size_t batch_nbytes,
                                             const h5slab_read_options* options,
                                             h5slab_batches** batches);

/* The same, with batches in the memory of GPU number `device`. There `batch_nbytes` limits the
 * output, and the options' staging_nbytes and scratch_nbytes the input. Where the GPU may decode,
 * the reads of two batches overlap, and each has half of those.
 *
 * A batch is complete when you get it. Work on it that is queued on `stream` by the time of your
 * next call on the reader may still be running: the memory is reused only after it, and closing
 * waits for it. So the stream must outlive the reader. */
H5SLAB_API h5slab_status h5slab_batches_open_device(const h5slab_dataset* dataset,
                                                    const h5slab_type* memory_type,
                                                    const h5slab_space* file_space,
                                                    size_t batch_nbytes, int device, void* stream,
                                                    const h5slab_read_options* options,
                                                    h5slab_batches** batches);

/* After a failure, the next call tries the same batch again. */
H5SLAB_API h5slab_status h5slab_batches_next(h5slab_batches* batches, h5slab_batch* batch);

H5SLAB_API h5slab_status h5slab_batches_close(h5slab_batches* batches);

/* ---- Many files as one array ----------------------------------------------------------------- */

/* A dataset, by the path of its file and its own path there. */
typedef struct h5slab_input {
  const char* file;
  const char* dataset;
} h5slab_input;

typedef struct h5slab_join_options {
  size_t struct_size;
  const h5slab_file_options* file_options; /* For each input's file. The mode is that of reading. */
  int threads;                             /* The most that examine the inputs. */
  int reserved;                            /* 0 */
  h5slab_progress_fn progress;             /* It counts inputs. */
  void* progress_context;
} h5slab_join_options;

/* These join datasets as NumPy's functions of the same names do: along an axis that they have, or
 * along a new one. A negative axis counts from the result's last. They look at each input, and keep
 * none open. The result is a virtual dataset named "/joined" in a file that lives in memory.
 *
 * The inputs' shapes must agree, but for the axis of a concatenation. So must their types, but for
 * the byte order, in which the result follows the first. If one does not fit, the call gives
 * H5SLAB_ERROR_BAD_ARGUMENT and names it. References cannot be joined, and a file that is open for
 * writing gives H5SLAB_ERROR_LOCKED, even if this process is its writer.
 *
 * A read looks for each file where it was during this call, and nowhere else. If an input has
 * another shape or type by then, the read gives H5SLAB_ERROR_STALE and names it. Only an input that
 * had a SWMR writer may grow, and what it gains is left out. */
H5SLAB_API h5slab_status h5slab_dataset_concatenate(const h5slab_input* inputs, size_t count,
                                                    int axis, const h5slab_join_options* options,
                                                    h5slab_dataset** joined);
H5SLAB_API h5slab_status h5slab_dataset_stack(const h5slab_input* inputs, size_t count, int axis,
                                              const h5slab_join_options* options,
                                              h5slab_dataset** joined);

/* ---- Creating, linking and deleting ---------------------------------------------------------- */

/* These need a file that is open for writing, and take effect at its next commit; reads through the
 * same process see them at once. A path starts at `group`, unless it starts with a slash. Missing
 * groups on the way to a new name are created. A refused call changes nothing. */

typedef struct h5slab_group_options {
  size_t struct_size;
  int track_order; /* Nonzero: it keeps the order in which its links and attributes were created. */
  int reserved;    /* 0 */
  int track_times; /* Nonzero: it records when it was made and changed, from the format 1.8 on. */
  int reserved_2;  /* 0 */
} h5slab_group_options;

/* With the parameters that each takes when a dataset is created. These are encoded on every core.
 * Any other number goes through libhdf5, and needs a plugin: see h5slab_plugin_folder_add. */
typedef enum h5slab_filter_id {
  H5SLAB_FILTER_DEFLATE = 1, /* A level from 0 to 9. Default: 4. */
  H5SLAB_FILTER_SHUFFLE = 2,
  H5SLAB_FILTER_FLETCHER32 = 3,
  /* 4 for entropy coding or 32 for nearest neighbours (the default); then an even number of pixels
   * in a block, up to 32. Default: 16. */
  H5SLAB_FILTER_SZIP = 4,
  H5SLAB_FILTER_BZIP2 = 307, /* A block size from 1 to 9, in 100,000 bytes. Default: 9. */
  H5SLAB_FILTER_LZF = 32000,
  /* Four zeros; a level from 0 to 9; 0 for no shuffle, 1 for bytes or 2 for bits; and 0 for
   * BloscLZ, 1 for LZ4, 2 for LZ4HC, 3 for Snappy, 4 for zlib or 5 for zstd. Default: 5, 1, 0. */
  H5SLAB_FILTER_BLOSC = 32001,
  H5SLAB_FILTER_LZ4 = 32004, /* A block size in bytes. Default: the whole chunk. */
  /* A block size in elements, or 0; then 0 for no compression, 2 for LZ4 (the default), or 3 for
   * zstd and its level. */
  H5SLAB_FILTER_BITSHUFFLE = 32008,
  /* A mode, 0, and its limits: 1 and a rate in bits, 2 and a precision in bits, 3 and an accuracy,
   * or 4 and ZFP's minbits, maxbits, maxprec and minexp. A rate or an accuracy is a double, with
   * its low half first. These round the values, as does the default; mode 5 does not. */
  H5SLAB_FILTER_ZFP = 32013,
  H5SLAB_FILTER_ZSTD = 32015,  /* A level. Default: 3. */
  H5SLAB_FILTER_BLOSC2 = 32026 /* As for Blosc, without Snappy. */
} h5slab_filter_id;

/* Adds a folder that holds the plugins of the Python package hdf5plugin, for the whole process. A
 * filter that h5slab lacks is looked for in HDF5_PLUGIN_PATH, in an hdf5plugin that the process has
 * imported, in these folders, and in the Python environments that hold h5slab or are on the PATH.
 * The folder need not exist. */
H5SLAB_API h5slab_status h5slab_plugin_folder_add(const char* path);

/* Returns 1 if this build has a codec of its own for the filter with this number, and else 0. */
H5SLAB_API int h5slab_filter_is_native(int id);

/* The parameters may also be those that another dataset has stored. */
typedef struct h5slab_filter {
  int id;
  size_t parameter_count;
  const uint32_t* parameters;
} h5slab_filter;

typedef struct h5slab_dataset_options {
  size_t struct_size;
  /* Default: chunked if it has a chunk shape, a filter or room to grow; otherwise contiguous. */
  h5slab_layout layout;
  int track_order; /* Of its attributes. */
  /* One number for each axis. Default: about as long on every axis, and at most 1 MiB. */
  const uint64_t* chunk_shape;
  size_t filter_count;
  const h5slab_filter* filters; /* In the order in which they are applied. */
  const void* fill_value;       /* One element of the dataset's type. Default: zeros. */
  size_t fill_value_nbytes;
  /* For a type with a variable part, this takes the place of fill_value: one element, with all the
   * fields in the type's order, and no reference. */
  const h5slab_values* fill_values;
  h5slab_fill_time fill_time;
  int track_times; /* Nonzero: it records when it was made, and when its header was changed. */
  /* The elements lie in these parts of other files, one after another, and the layout is
   * contiguous. Such a dataset can only be read, since no commit could cover those files. */
  size_t external_count;
  const h5slab_external_info* externals;
} h5slab_dataset_options;

/* `created` may be NULL, here and for a dataset. */
H5SLAB_API h5slab_status h5slab_group_create(const h5slab_object* group, const char* path,
                                             const h5slab_group_options* options,
                                             h5slab_object** created);

/* A group in the file of `place` that no link leads to yet. It is kept as by h5slab_object_keep, so
 * the next commit deletes it, with all that has no link from elsewhere. For an anonymous dataset,
 * create one in such a group. */
H5SLAB_API h5slab_status h5slab_group_create_anonymous(const h5slab_object* place,
                                                       const h5slab_group_options* options,
                                                       h5slab_object** created);

/* The space gives the shape and the maximum shape. Complex numbers are stored as h5py stores them,
 * in a compound of "r" and "i". But the type of a dataset, an attribute or a committed type is
 * stored as it is, and if it is committed in this file, it is shared. The same goes for attributes.
 * HDF5's own complex class and general references need H5SLAB_FORMAT_LATEST and libhdf5 2 or 1.12.
 */
H5SLAB_API h5slab_status h5slab_dataset_create(const h5slab_object* group, const char* path,
                                               const h5slab_type* type, const h5slab_space* space,
                                               const h5slab_dataset_options* options,
                                               h5slab_dataset** created);

/* A dataset like `model`, which may be in any file, without its elements or attributes.
 *
 *   type     NULL is the model's. Another must be equal to it, such as a committed one.
 *   options  A fill value in them replaces the model's, which is dropped if it holds references. If
 *            they give a layout, their chunk shape, filters and external files count too. Otherwise
 *            all is as in the model: its mappings, its external files, and its filters, which need
 *            no plugin. */
H5SLAB_API h5slab_status h5slab_dataset_create_like(const h5slab_object* group, const char* path,
                                                    const h5slab_dataset* model,
                                                    const h5slab_type* type,
                                                    const h5slab_dataset_options* options,
                                                    h5slab_dataset** created);

/* A virtual dataset, whose elements lie in other datasets. Those need not exist yet.
 *
 *   mappings  Where they overlap, the last counts. The two selections of one have the same number
 *             of elements, and are not points. They may both be unlimited on one axis, and then
 *             match on the others. Or only the count of `in_virtual` is, and a name holds "%b":
 *             then each block has a source of its own. The array may be NULL if the count is 0.
 *   options   They give no other layout, and no chunk shape, filter or external file. */
H5SLAB_API h5slab_status h5slab_dataset_create_virtual(
    const h5slab_object* group, const char* path, const h5slab_type* type,
    const h5slab_space* space, const h5slab_mapping_info* mappings, size_t mapping_count,
    const h5slab_dataset_options* options, h5slab_dataset** created);

/* Makes an object of a type. h5slab_object_type then gives the type for datasets to share. With
 * `track_order` nonzero, it keeps the order in which its attributes were created. */
H5SLAB_API h5slab_status h5slab_type_commit(const h5slab_object* group, const char* path,
                                            const h5slab_type* type, int track_order,
                                            h5slab_object** created);

/* An empty comment removes it. */
H5SLAB_API h5slab_status h5slab_object_set_comment(const h5slab_object* object,
                                                   const char* comment);

/* Makes one element of the reference type `type`, to be written to the file that holds `target`.
 * `region` and `attribute` are NULL, unless it is to lead to that part of the target. */
H5SLAB_API h5slab_status h5slab_reference_create(const h5slab_object* target,
                                                 const h5slab_type* type,
                                                 const h5slab_selection* region,
                                                 const char* attribute, void* element,
                                                 size_t element_nbytes);

H5SLAB_API h5slab_status h5slab_link_create_hard(const h5slab_object* group, const char* path,
                                                 const h5slab_object* target);
H5SLAB_API h5slab_status h5slab_link_create_soft(const h5slab_object* group, const char* path,
                                                 const char* target_path);
H5SLAB_API h5slab_status h5slab_link_create_external(const h5slab_object* group, const char* path,
                                                     const char* target_file,
                                                     const char* target_path);
H5SLAB_API h5slab_status h5slab_link_move(const h5slab_object* group, const char* path,
                                          const char* new_path);

/* An object goes with its last hard link, and handles to it become stale. */
H5SLAB_API h5slab_status h5slab_link_delete(const h5slab_object* group, const char* path);

/* For as long as this handle is open, its object outlives its last link, so that it can still be
 * used and linked again. The next commit deletes it all the same. On a file that nobody in this
 * process is writing, the call does nothing. */
H5SLAB_API h5slab_status h5slab_object_keep(const h5slab_object* object);

/* Creates an attribute, or replaces the one of that name. A NULL `type` is that of the memory or
 * the values, and a NULL space is a scalar. The space's selection is ignored. */
H5SLAB_API h5slab_status h5slab_attribute_write(const h5slab_object* object, const char* name,
                                                const h5slab_type* type, const h5slab_space* space,
                                                const h5slab_type* memory_type, const void* buffer,
                                                size_t buffer_nbytes);
H5SLAB_API h5slab_status h5slab_attribute_write_values(const h5slab_object* object,
                                                       const char* name, const h5slab_type* type,
                                                       const h5slab_space* space,
                                                       const h5slab_values* values);

H5SLAB_API h5slab_status h5slab_attribute_delete(const h5slab_object* object, const char* name);

/* ---- Writing --------------------------------------------------------------------------------- */

/* The fields are as in h5slab_read_options. A callback must not use the file. */
typedef struct h5slab_write_options {
  size_t struct_size;
  int threads;
  int reserved;         /* 0 */
  size_t memory_nbytes; /* Default: as for a read, with 256 MiB in place of 40. */
  h5slab_progress_fn progress;
  void* progress_context;
} h5slab_write_options;

/* The mirror of h5slab_dataset_read, with the same selections and conversions. Where the file
 * selection repeats an element, the later value wins. The memory type may have only some of a
 * compound's fields, and then the others are left as they are.
 *
 * Spare bits, such as a compound's padding, are stored as zeros. Text that just fills a
 * null-terminated string is stored whole. A write that fails or is cancelled changes nothing. */
H5SLAB_API h5slab_status h5slab_dataset_write(const h5slab_dataset* dataset,
                                              const h5slab_type* memory_type,
                                              const h5slab_space* memory_space,
                                              const h5slab_space* file_space, const void* buffer,
                                              size_t buffer_nbytes,
                                              const h5slab_write_options* options);

/* The same from device memory, after the work already on `stream`. Dense elements pass through
 * memory_nbytes of host memory; with a memory space, all up to the last selected one is copied. */
H5SLAB_API h5slab_status h5slab_dataset_write_device(
    const h5slab_dataset* dataset, const h5slab_type* memory_type, const h5slab_space* memory_space,
    const h5slab_space* file_space, const void* buffer, size_t buffer_nbytes, void* stream,
    const h5slab_write_options* options);

/* A file space, and its elements side by side. Both must last until the next part is asked for. */
typedef struct h5slab_part {
  const h5slab_space* file_space;
  const void* buffer;
  size_t buffer_nbytes;
} h5slab_part;

/* Fills in the next part, and leaves it empty after the last. Return nonzero to cancel. */
typedef int (*h5slab_part_fn)(h5slab_part* part, void* context);

/* One write of more elements than you have in memory at a time: if a part fails, none stays. The
 * progress callback counts within each part. */
H5SLAB_API h5slab_status h5slab_dataset_write_parts(const h5slab_dataset* dataset,
                                                    const h5slab_type* memory_type,
                                                    h5slab_part_fn next, void* context,
                                                    const h5slab_write_options* options);

/* For elements of any type. A variable-length string cannot hold a NUL. */
H5SLAB_API h5slab_status h5slab_dataset_write_values(const h5slab_dataset* dataset,
                                                     const h5slab_values* values,
                                                     const h5slab_space* file_space,
                                                     const h5slab_write_options* options);

/* Stores bytes that are encoded already, as the chunk whose first element is `start`. Bit i of
 * `skipped_filters` says that filter i was not applied. The type must have no variable part. */
H5SLAB_API h5slab_status h5slab_dataset_write_chunk(const h5slab_dataset* dataset,
                                                    const uint64_t* start, uint32_t skipped_filters,
                                                    const void* buffer, size_t buffer_nbytes);

/* One number for each axis, up to the maximum shape. New elements have the fill value. */
H5SLAB_API h5slab_status h5slab_dataset_resize(const h5slab_dataset* dataset,
                                               const uint64_t* shape);

/* Lengthens `axis` by `count`, and writes the new part from dense elements. If that fails, the
 * shape is as before. However few come at a time, a chunk is encoded once between two
 * commits, as long as those being filled fit in write_cache_nbytes. */
H5SLAB_API h5slab_status h5slab_dataset_append(const h5slab_dataset* dataset, int axis,
                                               uint64_t count, const h5slab_type* memory_type,
                                               const void* buffer, size_t buffer_nbytes,
                                               const h5slab_write_options* options);
H5SLAB_API h5slab_status h5slab_dataset_append_values(const h5slab_dataset* dataset, int axis,
                                                      uint64_t count, const h5slab_values* values,
                                                      const h5slab_write_options* options);

/* ---- Visiting all objects -------------------------------------------------------------------- */

/* A link that a visit has come to. All that it points to lives until the callback returns, and is
 * not to be closed; h5slab_object_open_at with "." gives a handle of your own. */
typedef struct h5slab_visit_info {
  size_t struct_size;
  const char* path;            /* The options' path, and then the names of the links on the way. */
  const h5slab_entry* link;    /* The start counts as a hard link with an empty name. */
  const h5slab_object* parent; /* The group that holds the link; NULL at the start. */
  const h5slab_object* object; /* NULL unless the link is hard. */
  const char* first_path;      /* NULL unless the object was visited before, by this path. */
  h5slab_object_kind kind;     /* 0 unless the link is hard. */
} h5slab_visit_info;

typedef enum h5slab_visit_next {
  H5SLAB_VISIT_CONTINUE = 0, /* It enters a group if this was the first hard link to it. */
  H5SLAB_VISIT_STOP = 1,     /* That is no error. */
  H5SLAB_VISIT_SKIP = 2,     /* It goes on without entering the group. */
  /* It enters the group that the link leads to, even by a soft or an external link, and even if it
   * has been there before. Then it is the callback that must avoid cycles. */
  H5SLAB_VISIT_ENTER = 3
} h5slab_visit_next;

typedef h5slab_visit_next (*h5slab_visit_fn)(const h5slab_visit_info* visit, void* context);

/* Gets an object that cannot be opened, or a group that cannot be listed. Return nonzero to stop,
 * which is no error. */
typedef int (*h5slab_visit_failure_fn)(const char* path, h5slab_status status, const char* message,
                                       void* context);

typedef struct h5slab_visit_options {
  size_t struct_size;
  h5slab_order order; /* Of the links of each group. */
  int is_descending;
  const char* path; /* What the start is called. Default: "", which makes all paths relative. */
  /* With it, the visit goes on past damage. Default: the first failure is that of the call. */
  h5slab_visit_failure_fn on_failure;
} h5slab_visit_options;

/* Calls `visit` for `start`, and then for every link below it, depth first. It enters each group
 * once, so cycles do no harm. Groups more than 10,000 deep give H5SLAB_ERROR_LIMIT.
 *
 * The callbacks may read the file, and change it. A link that is deleted before its turn is passed
 * over, and so is one that is added to a group after the visit has entered it. */
H5SLAB_API h5slab_status h5slab_object_visit(const h5slab_object* start,
                                             const h5slab_visit_options* options,
                                             h5slab_visit_fn visit, void* context);

/* ---- Blocks of whole chunks ------------------------------------------------------------------ */

typedef struct h5slab_block_options {
  size_t struct_size;
  /* A block is made of whole chunks of this shape, and holds one however large it is. Default:
   * single elements. */
  const uint64_t* chunk_shape;
  /* It is made of whole chunks of this shape too, if max_nbytes leaves room for that. */
  const uint64_t* other_chunk_shape;
  /* It gives the size of an element. A string or a list counts as 1 KiB. Default: one byte. */
  const h5slab_type* type;
  uint64_t nbytes;     /* A block grows up to this size. Default: 16 MiB. */
  uint64_t max_nbytes; /* Default: 128 MiB. */
  /* If there are any of these datasets, which must have the space's shape, then chunks that none of
   * them has written may be left out. */
  const h5slab_dataset* const* written_in;
  size_t written_in_count;
  /* Nonzero: the elements of all blocks together come in row-major order. Blocks then cut through
   * chunks if a whole row of them exceeds max_nbytes, and other_chunk_shape is ignored. */
  int in_row_order;
  int reserved; /* 0 */
} h5slab_block_options;

/* All that it points to lives until the callback returns. */
typedef struct h5slab_block_info {
  size_t struct_size;
  const h5slab_space* space;             /* It selects the block, and is not to be closed. */
  uint64_t usual_shape[H5SLAB_MAX_RANK]; /* Of a block with no edge or gap in it. */
} h5slab_block_info;

/* Return nonzero to stop, which is no error. */
typedef int (*h5slab_block_fn)(const h5slab_block_info* block, void* context);

/* Cuts a space into blocks that fit in memory and end where chunks end, so that reading or writing
 * them in turn decodes or encodes each chunk once. The space's selection is ignored. The callback
 * may use any file. */
H5SLAB_API h5slab_status h5slab_space_visit_blocks(const h5slab_space* space,
                                                   const h5slab_block_options* options,
                                                   h5slab_block_fn visit, void* context);

/* ---- Copying --------------------------------------------------------------------------------- */

/* What becomes of the references in the elements, the attributes and the fill values of a copy. */
typedef enum h5slab_copy_references {
  /* One whose target is copied too leads to that copy. Any other stays as it is within one file,
   * and in another becomes null, with a warning. */
  H5SLAB_REFERENCES_REDIRECT = 0,
  /* As with H5Ocopy, all stay as they are within one file, and in another all become null. */
  H5SLAB_REFERENCES_AS_LIBHDF5 = 1,
  /* All lead to copies. A target that lies outside the source is copied to "/~obj_pointed_by_N". */
  H5SLAB_REFERENCES_EXPAND = 2
} h5slab_copy_references;

/* Rechunks. It gets each dataset that is to be copied, and `storage` with all its defaults. If it
 * sets the layout, the chunk shape or the filters, then all three count as in
 * h5slab_dataset_create. What they point to must last until the next callback. Return nonzero to
 * cancel. */
typedef int (*h5slab_storage_fn)(const h5slab_dataset* dataset, h5slab_dataset_options* storage,
                                 void* context);

/* It has either a warning or a finished copy. All that it points to lives until the callback
 * returns, and is not to be closed. */
typedef struct h5slab_copy_event {
  size_t struct_size;
  const h5slab_object* source;
  const h5slab_object* copy; /* It has its attributes and its elements. */
  const char* warning;       /* It tells what the copy of `source` lacks. */
} h5slab_copy_event;

/* Return nonzero to cancel. */
typedef int (*h5slab_copy_event_fn)(const h5slab_copy_event* event, void* context);

/* The callbacks may read both files. */
typedef struct h5slab_copy_options {
  size_t struct_size;
  int threads;
  int is_shallow;         /* Nonzero: the groups within the source are copied without members. */
  int without_attributes; /* Nonzero: no attribute is copied, so no dimension scale is attached. */
  /* Nonzero: a link of that kind becomes a copy of its target, unless it leads nowhere. */
  int expands_soft_links;
  int expands_external_links;
  h5slab_copy_references references;
  /* For the elements in hand. With too little, rechunking decodes chunks more than once. Default:
   * 256 MiB. */
  size_t memory_nbytes;
  h5slab_storage_fn choose_storage; /* Default: each dataset keeps its own. */
  h5slab_copy_event_fn on_event;
  /* It counts objects and the bytes that they store. The total grows as they are found. */
  h5slab_progress_fn progress;
  void* context; /* For all three callbacks. */
} h5slab_copy_options;

/* Copies `source` and all below it to the new name `path`, which starts at `group`, in the same
 * file or another. With a NULL path, the source is a group whose links and attributes go into
 * `group` itself, which must have none of their names; from one root to another, that copies a
 * whole file. If the call fails or is cancelled, no part of the copy stays.
 *
 * Chunks whose shape and filters stay are copied as they are stored, which needs no plugin. Chunks
 * that were never written stay so. Hard links to one object lead to one copy, and what shares a
 * committed type shares one in the copy. The validity bits of a merged table go along.
 *
 * Dimension scales stay attached. If a dataset is copied without its scale, then within one file
 * the copy is attached to that scale. In another file it is attached to an equal scale of the same
 * name, in the group that gets the copy or one above. Failing that, the scale is copied into that
 * group too, with "~" after its name if that is taken. Copying a scale onto an equal one in another
 * file does nothing, so a loop can copy the members of a group in any order.
 *
 * External storage, virtual mappings and external links stay pointers. Data from another file than
 * the one that you opened gives H5SLAB_ERROR_FORBIDDEN, unless that was opened with
 * H5SLAB_OTHER_FILES_ANY, or the data lies behind an external link and those are expanded. */
H5SLAB_API h5slab_status h5slab_object_copy(const h5slab_object* source, const h5slab_object* group,
                                            const char* path, const h5slab_copy_options* options);

/* ---- Checking a file ------------------------------------------------------------------------- */

typedef enum h5slab_finding_kind {
  H5SLAB_FINDING_DAMAGED = 0,
  H5SLAB_FINDING_UNCHECKED = 1, /* A part could not be read, as for want of a plugin. */
  H5SLAB_FINDING_NOTE = 2       /* It is no damage, such as a link that leads nowhere. */
} h5slab_finding_kind;

/* All that it points to lives until the callback returns. */
typedef struct h5slab_finding {
  size_t struct_size;
  h5slab_finding_kind kind;
  int chunk_rank;              /* 0 unless it is about one chunk. */
  const uint64_t* chunk_start; /* That chunk's first element. */
  const char* path;            /* Of the object; empty for the file itself. It is not escaped. */
  const char* message;         /* It names the file and the object, and is safe to print. */
} h5slab_finding;

/* Return nonzero to cancel. */
typedef int (*h5slab_finding_fn)(const h5slab_finding* finding, void* context);

/* The callbacks may read the file, and must not change it. */
typedef struct h5slab_check_options {
  size_t struct_size;
  int threads;
  int skips_data; /* Nonzero: the elements of datasets are not read, which is quick. */
  h5slab_finding_fn on_finding;
  h5slab_progress_fn progress; /* It counts the file's bytes. */
  void* context;               /* For both callbacks. */
} h5slab_check_options;

typedef struct h5slab_check_report {
  size_t struct_size;
  /* The findings of each kind. The file is sound if the first two are 0. */
  uint64_t damaged;
  uint64_t unchecked;
  uint64_t notes;
  /* What was checked. */
  uint64_t objects;
  uint64_t attributes;
  uint64_t structures;
  uint64_t chunks;
  uint64_t data_nbytes;
} h5slab_check_report;

/* Looks for damage in all of a file. It verifies every structure and checksum, decodes every chunk
 * and attribute, and looks for bytes that two objects claim or that lie past the file's end. It
 * goes on after each finding as far as it can. Damage is no failure of the call, so look at the
 * report. */
H5SLAB_API h5slab_status h5slab_file_check(const h5slab_file* file,
                                           const h5slab_check_options* options,
                                           h5slab_check_report* report);

/* ---- Reductions ------------------------------------------------------------------------------ */

/* A NaN that is not skipped makes a sum, a mean, a variance or an extreme NaN, and is the extreme
 * that ARGMIN and ARGMAX find. Where there are no numbers, the sum and the counts are 0, a position
 * is -1, and the others are NaN, or 0 in an integer type. */
typedef enum h5slab_statistic_kind {
  /* Integers are summed in 64 bits and wrap around, unless the results' type is a float. */
  H5SLAB_STATISTIC_SUM = 0,
  H5SLAB_STATISTIC_MEAN = 1,
  H5SLAB_STATISTIC_VARIANCE = 2,
  H5SLAB_STATISTIC_DEVIATION = 3, /* The root of the variance. */
  H5SLAB_STATISTIC_MIN = 4,
  H5SLAB_STATISTIC_MAX = 5,
  /* The extreme's first position, counted row-major in the selection's axes that are reduced. */
  H5SLAB_STATISTIC_ARGMIN = 6,
  H5SLAB_STATISTIC_ARGMAX = 7,
  H5SLAB_STATISTIC_COUNT = 8,     /* Of the elements that are not skipped. */
  H5SLAB_STATISTIC_NAN_COUNT = 9, /* Of the NaNs, skipped or not. */
  H5SLAB_STATISTIC_HISTOGRAM = 10 /* It gives `bin_count` counts where the others give a number. */
} h5slab_statistic_kind;

/* One thing to find out, and where its results go: densely, in row-major order. */
typedef struct h5slab_statistic {
  size_t struct_size;
  h5slab_statistic_kind kind;
  int reserved; /* 0 */
  /* Of the results, which are converted to it as in a read. Default: int64 for positions and
   * counts; int64 or uint64 for a sum of integers, and for the extremes of 64-bit ones; else
   * float64. */
  const h5slab_type* type;
  void* buffer; /* In host memory. */
  size_t buffer_nbytes;
  /* The variance divides by the count less this, and is NaN unless that is positive. */
  double ddof;
  /* A histogram has one edge more than bins. A bin includes its lower edge, and the last its upper
   * one too. Numbers are compared as float64, and those outside are not counted. */
  size_t bin_count;
  const double* edges; /* They ascend. */
  /* Give this in place of `edges` to have them chosen in the same pass, over all axes. The bins
   * then hold all finite numbers, and are as wide as the least power of two that can. Some at the
   * end may stay empty. */
  double* chosen_edges;
} h5slab_statistic;

typedef struct h5slab_reduce_options {
  size_t struct_size;
  /* Its report is not filled. Progress counts the bytes of the elements in the memory type. */
  const h5slab_read_options* read;
  int skips_nans;
  int skips_infinities;
  /* Leaves out what the validity mask of a read would mark, and the values that a merged table
   * lacks. */
  int skips_invalid;
  /* Reduces the magnitudes of complex numbers. The memory type must be complex, or a compound, of
   * two float64. */
  int takes_magnitudes;
} h5slab_reduce_options;

/* Finds all the statistics in one pass, in which each chunk is reduced as soon as it is decoded.
 * The results do not depend on the number of threads. Runs of unwritten chunks are not visited,
 * except in the sources of a virtual dataset, among points, and in unions of hyperslabs. In a
 * one-byte enum of FALSE and TRUE, any byte but 0 counts as 1.
 *
 *   memory_type   The elements are first converted to it: a native integer, float32 or float64,
 *                 or a compound of one such field. NULL is one that holds the dataset's values.
 *   file_space    NULL is the whole dataset.
 *   result_shape  A length for each axis. 1 reduces the axis, and the selection's own length n
 *                 keeps it. With a length m between, result i takes the places from i * n / m on,
 *                 rounded down; ARGMIN and ARGMAX do not allow that. NULL reduces all axes, which
 *                 is all that points and unions of hyperslabs allow. */
H5SLAB_API h5slab_status h5slab_dataset_reduce(const h5slab_dataset* dataset,
                                               const h5slab_type* memory_type,
                                               const h5slab_space* file_space,
                                               const uint64_t* result_shape,
                                               const h5slab_statistic* statistics, size_t count,
                                               const h5slab_reduce_options* options);

/* The same on GPU number `device`, with the results still in host memory. The elements pass through
 * as much device memory again as the read options' scratch_nbytes. Sums may differ from the host's
 * in their last bit. The host does the work for magnitudes, chosen edges, lengths between,
 * and a merged table's missing values. */
H5SLAB_API h5slab_status h5slab_dataset_reduce_device(
    const h5slab_dataset* dataset, const h5slab_type* memory_type, const h5slab_space* file_space,
    const uint64_t* result_shape, const h5slab_statistic* statistics, size_t count, int device,
    const h5slab_reduce_options* options);

/* ---- Selecting by value ---------------------------------------------------------------------- */

/* Rows of named columns: a compound dataset, whose fields are the columns; or a group, whose
 * datasets are. Those must be 1-D and of one length, and subgroups are passed over. Any other
 * dataset counts as a table with the one column "x". */
typedef struct h5slab_table h5slab_table;

/* It keeps the columns that it has now, and their lengths unless this process changes them. */
H5SLAB_API h5slab_status h5slab_table_open(const h5slab_object* object, h5slab_table** table);

/* The dataset's type; or for a group, a compound with a field for each column. */
H5SLAB_API h5slab_status h5slab_table_type(const h5slab_table* table, h5slab_type** type);

H5SLAB_API h5slab_status h5slab_table_space(const h5slab_table* table, h5slab_space** space);

H5SLAB_API h5slab_status h5slab_table_close(h5slab_table* table);

/* A scan learns each chunk's minimum, maximum and number of NaNs, and later scans decode only the
 * chunks that these leave in doubt. That is not done in a file that is open for writing or has
 * changed since it was opened, for data that lies in other files, or where a change could go
 * unnoticed, as on tmpfs. */
typedef enum h5slab_minmax {
  H5SLAB_MINMAX_IN_MEMORY = 0, /* They are kept while the file is open. */
  /* And in a side file, whose name is the data file's with ".h5slab-index" added. It is a cache:
   * if it is damaged or the data file has changed, it is ignored and replaced. */
  H5SLAB_MINMAX_IN_SIDE_FILE = 1,
  H5SLAB_MINMAX_OFF = 2
} h5slab_minmax;

/* The counts are of the columns that the condition names. A large chunk without filters counts as
 * several, and so does contiguous data. */
typedef struct h5slab_where_report {
  size_t struct_size;
  uint64_t chunks_touched; /* By the selection. In a sparse table, only the written ones count. */
  uint64_t chunks_read;    /* The others were settled by their minimum and maximum. */
  int threads;
  int saved_side_file;
  char warning[512]; /* Why a side file could not be saved, which is no error; or empty. */
} h5slab_where_report;

typedef struct h5slab_where_options {
  size_t struct_size;
  /* Its report is not filled. Progress counts the bytes of the columns that the condition names. */
  const h5slab_read_options* read;
  h5slab_minmax minmax;
  int reserved;                 /* 0 */
  const char* side_file_folder; /* Default: the data file's. */
  h5slab_where_report* report;  /* If not NULL, it is filled after a successful scan. */
} h5slab_where_options;

/* Finds the elements or rows that meet a condition, such as "0 < x <= 1" or
 * "energy > 3e2 and not (isnan(t) or pos.z < pos.x)". It has the comparisons < <= > >= == !=
 * between columns and numbers; "and", "or" and "not"; brackets; and isnan(). A name with other
 * characters stands between backquotes. The columns that it names hold integers, floats or enums.
 *
 * The results are NumPy's: a NaN meets only !=, and a number is rounded to the type of a float
 * column. But where NumPy would round a 64-bit integer to a float, it is compared exactly.
 *
 * A value that a merged table lacks (see h5slab_merge_into) counts as a NaN, among integers too,
 * and is marked in the validity of its column in `values`.
 *
 *   memory_type  Of `values`. NULL is the native form of the table's type; a compound may leave out
 *                columns. Those that the condition does not name are read only where it is met.
 *   file_space   NULL is the whole table. Its order and its repeats play no part.
 *   indices      The hits' flat, row-major indices in the whole table: uint64, and ascending.
 *   values       The hits themselves. Either result may be NULL if it is not wanted. */
H5SLAB_API h5slab_status h5slab_table_where(const h5slab_table* table, const char* condition,
                                            const h5slab_type* memory_type,
                                            const h5slab_space* file_space,
                                            const h5slab_where_options* options,
                                            h5slab_values** indices, h5slab_values** values);

/* The same on GPU number `device`, with the results there. The columns that the condition names
 * are tested in the device chunk cache if it holds them, and otherwise pass through the read
 * options' scratch_nbytes. No minimum or maximum is used or learnt, and no report is made. The host
 * scans a table that has validity bits, and sends the results. */
H5SLAB_API h5slab_status h5slab_table_where_device(const h5slab_table* table, const char* condition,
                                                   const h5slab_type* memory_type,
                                                   const h5slab_space* file_space, int device,
                                                   const h5slab_where_options* options,
                                                   h5slab_values** indices, h5slab_values** values);

/* Only counts them, in bounded memory. */
H5SLAB_API h5slab_status h5slab_table_count_where(const h5slab_table* table, const char* condition,
                                                  const h5slab_space* file_space,
                                                  const h5slab_where_options* options,
                                                  uint64_t* count);

/* Walks the same hits in consecutive batches. */
typedef struct h5slab_hits h5slab_hits;

/* A batch has at most `batch_nbytes` (0 means 64 MiB) apart from the contents of strings and lists,
 * or else one hit. The reader holds up to twice that or 64 MiB besides, and copies of its
 * arguments. A report is filled when the last batch has been passed. */
H5SLAB_API h5slab_status h5slab_hits_open(const h5slab_table* table, const char* condition,
                                          const h5slab_type* memory_type,
                                          const h5slab_space* file_space, size_t batch_nbytes,
                                          const h5slab_where_options* options, h5slab_hits** hits);

/* No batch is empty. After the last, both are set to NULL. After a failure, the next call tries the
 * same batch again. `values` may be NULL if they are not wanted. */
H5SLAB_API h5slab_status h5slab_hits_next(h5slab_hits* hits, h5slab_values** indices,
                                          h5slab_values** values);

/* A side file gets what has been learnt so far. */
H5SLAB_API h5slab_status h5slab_hits_close(h5slab_hits* hits);

/* ---- Sorted tables --------------------------------------------------------------------------- */

/* A column by which a 1-D table is sorted. In either direction NaN comes last, and -0 equals 0.
 * Strings are ordered byte by byte. */
typedef struct h5slab_sort_key {
  const char* column;
  int is_descending;
} h5slab_sort_key;

typedef enum h5slab_side {
  H5SLAB_SIDE_LEFT = 0, /* Before the rows that equal it. */
  H5SLAB_SIDE_RIGHT = 1 /* After them. */
} h5slab_side;

/* For each of `count` numbers of the native type `type`, gives the row before which it would have
 * to be inserted to keep a column of numbers sorted, as numpy.searchsorted does. They are compared
 * exactly. A number costs about log2 of the number of chunks, and none is decoded twice. The order
 * is not checked. A column in which a merged table lacks a value is refused. */
H5SLAB_API h5slab_status h5slab_table_searchsorted(const h5slab_table* table,
                                                   const h5slab_sort_key* key, h5slab_side side,
                                                   const h5slab_type* type, size_t count,
                                                   const void* numbers, uint64_t* rows);

typedef struct h5slab_merge_options {
  size_t struct_size;
  int threads;
  int reserved; /* 0 */
  /* For h5slab_merge_into, however many rows there are. A chunk that does not fit in its input's
   * share is decoded several times. Default: 256 MiB. */
  size_t memory_nbytes;
  h5slab_progress_fn progress; /* It counts rows here, and must not use the files. */
  void* progress_context;
} h5slab_merge_options;

/* Merges 1-D tables that are each sorted by `keys`, the most significant first. It is stable: rows
 * with equal keys stay in the order of the tables, and within one in their own.
 *
 * The result has every column of every table, in the order of their first appearance. One name must
 * have one native type, and references are refused. Where a table lacks a column, its rows get the
 * column's fill value, and are marked in its validity. The validity of an earlier merge is read.
 * The tables must agree in their scales, offsets, units, calendars, marks for missing values and
 * fill values.
 * A table that is not sorted gives H5SLAB_ERROR_BAD_ARGUMENT, and the message names the row. */
H5SLAB_API h5slab_status h5slab_merge(const h5slab_table* const* tables, size_t table_count,
                                      const h5slab_sort_key* keys, size_t key_count,
                                      const h5slab_merge_options* options, h5slab_values** values);

/* The same on GPU number `device`, with the result there. The host merges tables with strings or
 * lists of variable length, with validity bits, or with keys that are strings or 16-bit floats. */
H5SLAB_API h5slab_status h5slab_merge_device(const h5slab_table* const* tables, size_t table_count,
                                             const h5slab_sort_key* keys, size_t key_count,
                                             int device, const h5slab_merge_options* options,
                                             h5slab_values** values);

/* The same, streamed into a new table at `path`, which is a group if the first table is one.
 *
 * For each column that some table lacks, the group at `path` + "_validity" gets a dataset of that
 * name, with the validity bits as uint8. Both names must be free, and are taken only at the end.
 *
 * It keeps attributes and fill values. Where an attribute differs, each value is kept as "NAME
 * (merged value N)". Data from another file than a table's own gives H5SLAB_ERROR_FORBIDDEN, unless
 * the table's was opened with H5SLAB_OTHER_FILES_ANY.
 *
 *   storage  Only its layout, chunk shape and filters count. NULL takes the filters of the first
 *            table if they are among shuffle, deflate, Fletcher32, LZ4 and zstd, and otherwise
 *            shuffle and deflate. */
H5SLAB_API h5slab_status h5slab_merge_into(const h5slab_table* const* tables, size_t table_count,
                                           const h5slab_sort_key* keys, size_t key_count,
                                           const h5slab_object* group, const char* path,
                                           const h5slab_dataset_options* storage,
                                           const h5slab_merge_options* options);

/* ---- Device memory --------------------------------------------------------------------------- */

/* Without a usable GPU, the count is 0 and the call fails with H5SLAB_ERROR_NO_DEVICE. */
H5SLAB_API h5slab_status h5slab_device_count(int* count);

/* The GPU that is current on this thread. */
H5SLAB_API h5slab_status h5slab_device_get_current(int* device);

/* Waits for the work on all streams of a GPU, and of the GPUs with peer access to it. */
H5SLAB_API h5slab_status h5slab_device_synchronize(int device);

/* For programs that do not use CUDA themselves. */
H5SLAB_API h5slab_status h5slab_device_allocate(int device, size_t nbytes, void** memory);
H5SLAB_API h5slab_status h5slab_device_free(void* memory);

/* Copies to or from device memory, after the work on its GPU's default stream, and waits. */
H5SLAB_API h5slab_status h5slab_device_copy(void* to, const void* from, size_t nbytes);

/* What h5slab has in use in this process, on all GPUs together: staging, scratch, the device chunk
 * caches, values and batches; but not what h5slab_device_allocate gave. Besides, it keeps up to
 * 256 MiB of pinned memory and half as much device memory idle for staging, and see scratch_nbytes.
 */
typedef struct h5slab_device_usage {
  size_t struct_size;
  uint64_t pinned_nbytes;
  uint64_t peak_pinned_nbytes; /* Since the latest reset. */
  uint64_t device_nbytes;
  uint64_t peak_device_nbytes;
} h5slab_device_usage;

H5SLAB_API h5slab_status h5slab_device_get_usage(h5slab_device_usage* usage);
H5SLAB_API h5slab_status h5slab_device_reset_peaks(void);

/* ---- Calls meant for the program's own libhdf5 ----------------------------------------------- */

/* h5slab_hdf5.h and `h5slab run` are built on these. An int64_t here is an hid_t. */

/* One copy of libhdf5 in this process. It is never closed. */
typedef struct h5slab_libhdf5 h5slab_libhdf5;

/* Gives that copy's function of this name, or NULL. */
typedef void (*h5slab_function)(void);
typedef h5slab_function (*h5slab_find_fn)(const char* name, void* context);

/* Whether h5slab served a read or a write, or why it passed. */
typedef enum h5slab_verdict {
  H5SLAB_SERVED = 0,
  H5SLAB_PASSED_SMALL = 1,     /* libhdf5 is as fast. */
  H5SLAB_PASSED_CHANGING = 2,  /* The file is open for writing or for SWMR, or has changed. */
  H5SLAB_PASSED_DRIVER = 3,    /* Its driver or its connector is not one that is served. */
  H5SLAB_PASSED_LAYOUT = 4,    /* External storage, or mappings that libhdf5 must resolve. */
  H5SLAB_PASSED_FILTER = 5,    /* The program's own, a disputed one, or one a library lacks. */
  H5SLAB_PASSED_TYPE = 6,      /* Variable-length, references, a disputed or changed conversion. */
  H5SLAB_PASSED_SELECTION = 7, /* An offset, points in memory, or a file space of another shape. */
  H5SLAB_PASSED_TRANSFER = 8,  /* The transfer list asks for more than a plain transfer. */
  H5SLAB_PASSED_UNWRITTEN = 9, /* It meets unwritten chunks that libhdf5 fills in its own way. */
  H5SLAB_PASSED_ERROR = 10,    /* An argument is wrong, or h5slab failed. */
  H5SLAB_PASSED_LIBRARY = 11,  /* h5slab is not attached to this libhdf5. */
  H5SLAB_PASSED_UNFILTERED = 12, /* A write has no filter to apply. */
  H5SLAB_PASSED_PARTIAL = 13     /* A write is not of one box of whole chunks. */
} h5slab_verdict;

/* A few words, or NULL past the last verdict. */
H5SLAB_API const char* h5slab_verdict_text(h5slab_verdict verdict);

/* `find` is used only during the call. One copy always gives the same handle, and must stay loaded.
 * It needs libhdf5 1.10.3 to 2.x. */
H5SLAB_API h5slab_status h5slab_libhdf5_attach(h5slab_find_fn find, void* context,
                                               const h5slab_libhdf5** libhdf5);

/* Takes the arguments of H5Dread, and does its work if that gives the same bytes sooner. After any
 * other verdict, call H5Dread. libhdf5 is called on this thread alone, and prints nothing. With
 * H5SLAB_SERVE_SMALL=1 in the environment at the attach, no call is passed as small. */
H5SLAB_API h5slab_verdict h5slab_libhdf5_offer_read(const h5slab_libhdf5* libhdf5, int64_t dataset,
                                                    int64_t memory_type, int64_t memory_space,
                                                    int64_t file_space, int64_t transfer_list,
                                                    void* buffer);

/* The same for H5Dread_multi. If it serves some of the reads, it has libhdf5 do the others. If it
 * serves none, the verdict is that on the first. */
H5SLAB_API h5slab_verdict h5slab_libhdf5_offer_read_multi(
    const h5slab_libhdf5* libhdf5, size_t count, const int64_t* datasets,
    const int64_t* memory_types, const int64_t* memory_spaces, const int64_t* file_spaces,
    int64_t transfer_list, void* const* buffers);

/* The same for H5Dwrite. It encodes whole chunks on every core, and libhdf5 stores them. After any
 * other verdict, call H5Dwrite, which also writes again what a failure has left half done. */
H5SLAB_API h5slab_verdict h5slab_libhdf5_offer_write(const h5slab_libhdf5* libhdf5, int64_t dataset,
                                                     int64_t memory_type, int64_t memory_space,
                                                     int64_t file_space, int64_t transfer_list,
                                                     const void* buffer);

/* See h5slab_H5Dread_device. */
H5SLAB_API h5slab_status h5slab_libhdf5_read_device(const h5slab_libhdf5* libhdf5, int64_t dataset,
                                                    int64_t memory_type, int64_t memory_space,
                                                    int64_t file_space, int64_t transfer_list,
                                                    void* buffer, void* stream);

/* The preloaded library counts into an array of these, with one for each verdict on reads, and then
 * one for each verdict on writes. It lies in the sealed memory file that H5SLAB_TALLY names, which
 * all of a program's processes share. */
typedef struct h5slab_tally {
  uint64_t reads; /* Or writes. */
  uint64_t nanoseconds;
} h5slab_tally;

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*,performance-enum-size) */

#endif /* H5SLAB_H */
