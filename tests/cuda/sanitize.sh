#!/bin/sh
# sanitize.sh FOLDER TEST...: runs each test under three of compute-sanitizer's tools, all at once.
# The status is 1 if a test failed, and 3 if the sanitizer cannot start.
folder=$1
shift
sanitizer="${SANITIZER:-compute-sanitizer} --error-exitcode 1 --report-api-errors no --tool"

if ! $sanitizer memcheck "$folder/smoke" start; then
    echo "NOT RUN: the sanitizer cannot start here. That is no failure of a test."
    exit 3
fi

# Each says how it ended, so one without a line was cut off by the time limit.
for tool in memcheck racecheck synccheck; do
    for test; do echo "$tool" "$test"; done
done | xargs -L 1 -P 9 sh -c '
    if $0 "$2" "$1/$3"; then echo "passed: $3 under $2"; else echo "FAILED: $3 under $2"; exit 1; fi
' "$sanitizer" "$folder" || exit 1
