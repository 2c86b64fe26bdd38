#!/usr/bin/env bash
# Runs a build's tests, and lists why any were skipped, which CTest does not tell.
# Takes the build's folder, and CTest's arguments.
set -euo pipefail

status=0
ctest --test-dir "$1" --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}" ||
  status=$?
if reasons=$(grep --text '^SKIPPED' "$1/Testing/Temporary/LastTest.log"); then
  echo "The reasons for the skips:"
  sort <<<"$reasons" | uniq --count
fi
exit "$status"
