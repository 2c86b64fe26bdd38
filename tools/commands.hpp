// The subcommands. Each returns its exit code, or throws.
#pragma once

#include "tools/common/command_line.hpp"

namespace h5slab::tools {

int run_ls(CommandLine& line);
int run_dump(CommandLine& line);
int run_stat(CommandLine& line);
int run_diff(CommandLine& line);
int run_repack(CommandLine& line);
int run_check(CommandLine& line);
int run_recover(CommandLine& line);
int run_plot(CommandLine& line);
int run_read(CommandLine& line);
int run_explain(CommandLine& line);
int run_where(CommandLine& line);
int run_merge(CommandLine& line);
int run_searchsorted(CommandLine& line);
int run_run(CommandLine& line);

}  // namespace h5slab::tools
