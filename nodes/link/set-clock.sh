#!/bin/bash
# set-clock MICROSECONDS: moves the clock by this much. Bash does the sum, since GNU's date and uutils' differ on it.
set -euo pipefail
time=$((${EPOCHREALTIME//[!0-9]/} + $1))
date --set "@${time%??????}.${time: -6}"
