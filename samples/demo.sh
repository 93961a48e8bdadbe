#!/bin/sh
# Captures model_runner, then compares it with its replay on images that the capture never saw.
set -eu

if [ $# -ne 1 ]; then
    echo "usage: $0 BUILD_DIR" >&2
    exit 2
fi
build=$(cd "$1" && pwd)
samples=$(cd "$(dirname "$0")" && pwd)
image_count=1000

heading() {
    printf '\n== %s\n' "$1"
}

show_and_run() {
    echo "\$ $*"
    env "$@"
}

# The capture sees the data set's first 16 test images, and these are its last.
fashion_mnist() {
    python3 "$samples/model_runner/fashion_mnist.py" --last "$image_count" "$@"
}

rm -rf "$build/demo"
mkdir "$build/demo"
cd "$build/demo"
ln -s ../model_runner .
unset THNEED_OUTPUT
export PATH="$build:$PATH"
export LD_LIBRARY_PATH="$build${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"

heading "Capture the app while it classifies its built-in images"
show_and_run LD_PRELOAD=libcapture.so ./model_runner
if [ ! -f model.thneed ]; then
    echo "$0: the capture left no model.thneed" >&2
    exit 1
fi

heading "Run the app, then the model alone, on $image_count other images"
fashion_mnist export input.bin
show_and_run ./model_runner input.bin app.bin
show_and_run replay model.thneed input.bin -o replay.bin

heading "Compare"
printf 'app:    '
fashion_mnist score app.bin
printf 'replay: '
fashion_mnist score replay.bin
show_and_run cmp app.bin replay.bin

heading "Compile the model, and run it with the driver hidden"
show_and_run thneed compile model.thneed --target cpu -o native.thneed
show_and_run OCL_ICD_VENDORS=/nonexistent replay native.thneed input.bin -o native.bin
show_and_run cmp app.bin native.bin
echo "All $image_count predictions agree, byte for byte. The files are in $build/demo."
