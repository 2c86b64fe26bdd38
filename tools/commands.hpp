// The subcommands. To add one, declare its function here and give it a row in kSubcommands.
//
// Such a function declares its options on `line`, calls line.parse(), and does its job. It returns
// the exit code, or throws an exception, whose message main.cpp then prints.
#pragma once

#include <array>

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
int run_describe(CommandLine& line);
int run_read(CommandLine& line);
int run_explain(CommandLine& line);
int run_where(CommandLine& line);
int run_merge(CommandLine& line);
int run_searchsorted(CommandLine& line);
int run_run(CommandLine& line);

struct Subcommand {
  const char* name;
  int (*run)(CommandLine&);
  const char* summary;
  int failure_code = 1;  // The process exits with this if `run` throws anything but a UsageError.
};

// `h5slab --help` lists them in this order.
inline constexpr std::array kSubcommands{
    Subcommand{"ls", run_ls, "List the objects in a file, as h5ls does"},
    Subcommand{"dump", run_dump, "Print a file's structure and data, as h5dump does"},
    Subcommand{"stat", run_stat,
               "Show where a file's bytes go, as h5stat does, and judge its chunks"},
    Subcommand{"diff", run_diff, "Compare two files or objects, as h5diff does", 2},
    Subcommand{"repack", run_repack, "Copy a file with other filters or chunks, as h5repack does"},
    Subcommand{"check", run_check, "Verify every structure, checksum and chunk of a file", 2},
    Subcommand{"recover", run_recover, "Finish or clear up after a writer that died"},
    Subcommand{"plot", run_plot, "Draw a slice as a line or an image, in the terminal or as a PNG"},
    Subcommand{"describe", run_describe,
               "Sum up a slice: its extremes, mean, deviation and histogram"},
    Subcommand{"read", run_read, "Read a slice of a dataset, as text, CSV, .npy or raw bytes"},
    Subcommand{"explain", run_explain, "Show what reading a slice would do"},
    Subcommand{"where", run_where, "Find the elements or rows that meet a condition"},
    Subcommand{"merge", run_merge, "Merge sorted tables into one"},
    Subcommand{"searchsorted", run_searchsorted, "Find where numbers belong in a sorted column"},
    Subcommand{"run", run_run, "Run an unchanged HDF5 program, with faster reads and writes", 125},
};

}  // namespace h5slab::tools
