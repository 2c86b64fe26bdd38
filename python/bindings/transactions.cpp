// Python raises Ctrl-C between any two lines of its own, and so could skip the end of a
// transaction. It does not between a `with` block and a context manager that is compiled.

#include "handle_owner.hpp"

namespace bindings {
namespace {

class Transaction {
 public:
  Transaction(const File& file, nb::list open, nb::callable note_rollback, nb::callable note_end)
      : file_(file),
        open_(std::move(open)),
        note_rollback_(std::move(note_rollback)),
        note_end_(std::move(note_end)) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  ~Transaction() {
    const nb::error_scope pending;
    try {
      end(false);
    } catch (...) {  // NOLINT(bugprone-empty-catch): a file that is closed has rolled back.
    }
  }

  // After Ctrl-C during the opening commit, the block does not start.
  void begin() {
    try {
      file_.call(std::mem_fn(&h5slab::File::begin_transaction));
    } catch (const h5slab::Error& error) {
      if (error.status() != H5SLAB_ERROR_LOCKED) throw;
      throw std::runtime_error(error.what());
    }
    is_open_ = true;
    open_.append(nb::none());
    if (PyErr_CheckSignals() == 0) return;
    const auto interruption = std::make_exception_ptr(nb::python_error());
    end(false);
    std::rethrow_exception(interruption);
  }

  // Each step is taken, whichever of those before it have failed. The first failure is raised.
  void end(bool commits) {
    if (!std::exchange(is_open_, false)) return;
    std::exception_ptr failure;
    const auto take = [&](const auto& step) {
      try {
        step();
      } catch (...) {
        if (!failure) failure = std::current_exception();
      }
    };
    if (!commits) take(note_rollback_);
    take([&] { file_.call([&](auto& it) { it.end_transaction(commits); }); });
    if (failure) take(note_rollback_);
    take(open_.attr("pop"));
    take(note_end_);
    if (failure) std::rethrow_exception(failure);
  }

 private:
  const File& file_;
  nb::list open_;
  nb::callable note_rollback_;
  nb::callable note_end_;
  bool is_open_ = false;
};

}  // namespace

void bind_transactions(nb::module_& module) {
  nb::class_<Transaction>(module, "Transaction")
      .def(nb::init<const File&, nb::list, nb::callable, nb::callable>(), nb::keep_alive<1, 2>())
      .def("__enter__", &Transaction::begin)
      .def("__exit__", [](Transaction& transaction, const nb::args& exception) {
        transaction.end(exception.empty() || exception[0].is_none());
      });
}

}  // namespace bindings
