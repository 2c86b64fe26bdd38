// By these calls an open of a file keeps or drops changes. Each takes the file's turn itself.
#pragma once

#include "file/file.hpp"

namespace slab {

// Commits the changes of all opens. Within a transaction it leaves that to the transaction's end.
void commit(const File& file);

// Drops the changes of all opens. Those of the others that had any fail until they roll back too.
void roll_back(const File& file);

// Commits, and then keeps other threads' opens from changing the file until the transaction ends.
void begin_transaction(const File& file);
void end_transaction(const File& file, bool commits);

// Each ends a writable open, even if it fails. The first commits if the open has changes or is the
// last, and the second rolls back if it has changes.
void close_and_commit(const File& file);
void close_and_drop(const File& file);

}  // namespace slab
