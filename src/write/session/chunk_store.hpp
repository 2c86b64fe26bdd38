#pragma once

#include <vector>

#include "codec/pipeline/encoder.hpp"
#include "write/session/edit_session.hpp"
#include "write/session/write_cache.hpp"

namespace slab {

// Returns whether we encode the dataset's chunks. Otherwise libhdf5 gets their elements.
bool is_encoded_by_us(const DatasetHeader& header);

// Returns whether the dataset has so many chunks that libhdf5 may refuse one, which must not be
// found out late.
bool may_outgrow_its_index(const DatasetHeader& header);

// Every chunk enters the file through its ChunkStore, wherever the elements came from.
//
// No filter gets to spoil a chunk's values. One that would is skipped for that chunk, which the
// format provides for and every reader follows.
class ChunkStore {
 public:
  ChunkStore(EditSession& session, WriteCache& cache) : session_(session), cache_(cache) {}

  // Encodes all elements of a chunk, and stores them in place of `old`. From a savepoint,
  // many threads may call it at once: they encode in parallel, and store in turn.
  void store(DatasetState& dataset, Coordinates chunk, const ChunkLocation& old, Bytes elements,
             CodecScratch& scratch);

  // Does the same with a chunk that is encoded already.
  void replace(DatasetState& dataset, Coordinates chunk, const ChunkLocation& old,
               const EncodedChunk& encoded);

  // Does that without knowing the old chunk. The dataset must be idle.
  void store_encoded(DatasetState& dataset, Coordinates chunk, const EncodedChunk& encoded);

  // Tells libhdf5 of a dataset's growth, which is put off because rows often come one by one.
  void push_shape(Editor& editor, DatasetState& dataset);

  // Call this when a savepoint ends. After a return to it, the shapes must be pushed again.
  void end_savepoint(bool has_returned);

  // Has libhdf5 make the index of a dataset that has none yet, by storing one byte in place of a
  // filtered chunk. That chunk must then be stored under the same savepoint.
  void start_index(DatasetState& dataset, Coordinates chunk);

 private:
  EditSession& session_;
  WriteCache& cache_;
  std::vector<DatasetState*> pushed_since_savepoint_;
};

}  // namespace slab
