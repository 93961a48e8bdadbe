#!/bin/bash
# Runs thneed's self-test and a benchmark on this machine's OpenCL driver, and leaves two reports in the current folder.
# Arguments go to the benchmark: --frames N.
set -uo pipefail

kit=$(cd "$(dirname "$0")" && pwd)
export PATH=$kit/bin:$PATH LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$kit/lib
export PYTHONHOME=$kit PYTHONPATH=$kit/python PYTHONNOUSERSITE=1 PYTHONUNBUFFERED=1 THNEED_PROGRESS=0

# A container often has the driver, but neither a loader nor the file that names the driver to one.
library() { thneed doctor --library | sed -n 's/^library *//p'; }
case $(library) in none:*) export LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$kit/loader ;; esac
thneed devices >/dev/null 2>&1 || export OCL_ICD_VENDORS=$kit/vendors
python3 -c "" 2>/dev/null || export LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$kit/no-xml
OPENCL_PATH=$(library)
export OPENCL_PATH # for tinygrad

thneed doctor
status=$?
thneed devices >/dev/null 2>&1 || exit 1
timeout 520 python3 "$kit/python/kit.py" "$kit/python/run_onnx.py" "$kit"/nets/*.onnx "$@" 2>&1 | tee thneed-bench.txt || status=1
echo
echo "The reports are thneed-doctor.txt and thneed-bench.txt. Exit status: $status"
exit $status
