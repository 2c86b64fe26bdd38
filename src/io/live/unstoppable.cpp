#include "io/live/unstoppable.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/arithmetic.hpp"
#include "base/bytes.hpp"

namespace slab {
namespace {

// The sanitizers would take the new process for a fork, and spoil their own state.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kMayShareMemory = false;
#else
constexpr bool kMayShareMemory = true;
#endif

int run_in_own_group(void* steps) {
  ::setpgid(0, 0);  // A shell stops a whole group.
  return (*static_cast<FunctionRef<bool()>*>(steps))() ? 1 : 0;
}

}  // namespace

// As in posix_spawn, this thread sleeps meanwhile, and no handler may run on the other stack. The
// child sends no signal when it ends, so the program's own wait() never sees it.
bool run_unstoppably(FunctionRef<bool()> steps) {
  if (!kMayShareMemory) return steps();
  Buffer stack(64 * kKiB);
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t child = ::clone(run_in_own_group, stack.data() + stack.size(),
                              CLONE_VM | CLONE_VFORK | CLONE_FILES, &steps);
  int status = 0;
  const bool has_run =
      child > 0 && ::waitpid(child, &status, __WCLONE) == child && WIFEXITED(status);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return has_run ? WEXITSTATUS(status) != 0 : steps();
}

}  // namespace slab
