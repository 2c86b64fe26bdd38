// Starts another program, so that whoever started us can hardly tell the difference.
#pragma once

#include <span>

namespace h5slab::tools {

// Runs the program in this process's place. If that fails, it says why, and exits with a shell's
// code for that. A null pointer follows the words, as in main's arguments.
[[noreturn]] void replace_process(std::span<char*> words);

// Runs it as a child, which gets the signals that are sent to us. Returns its status from waitpid.
int run_as_child(std::span<char*> words);

// Returns the child's exit code, or dies of its signal.
int end_as_child_did(int status);

}  // namespace h5slab::tools
