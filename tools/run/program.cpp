#include "tools/run/program.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "tools/common/printer.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {

void replace_process(std::span<char*> words) {
  ::execvp(words[0], words.data());
  const int error = errno;
  complain(
      fmt::format("cannot run {}: {}", quote(words[0]), std::generic_category().message(error)));
  ::_exit(error == ENOENT ? 127 : 126);
}

int run_as_child(std::span<char*> words) {
  sigset_t awaited;
  sigset_t before;
  ::sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    ::sigaddset(&awaited, number);
  }
  ::sigprocmask(SIG_BLOCK, &awaited, &before);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);  // If ignored, there would be no status.

  const pid_t child = ::fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // The one signal that cannot be passed on.
    std::signal(SIGCHLD, on_child);
    ::sigprocmask(SIG_SETMASK, &before, nullptr);
    replace_process(words);
  }
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int number = ::sigwaitinfo(&awaited, &info);
    // What a terminal sends has reached the child too.
    if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL) ::kill(child, number);
  }
  return status;
}

int end_as_child_did(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const int number = WTERMSIG(status);
  const rlimit no_core{};  // Ours would replace the child's.
  ::setrlimit(RLIMIT_CORE, &no_core);
  sigset_t only;
  ::sigemptyset(&only);
  ::sigaddset(&only, number);
  std::signal(number, SIG_DFL);
  ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  return 128 + number;
}

}  // namespace h5slab::tools
