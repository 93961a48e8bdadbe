#!/bin/sh
# Builds on musl into FOLDER, for the tests: with Debian's builds of cJSON, the OpenCL loader and PoCL, which are for glibc.
set -eu

if [ $# -ne 1 ]; then
    echo "usage: $0 FOLDER" >&2
    exit 2
fi
build=$1
mkdir -p "$build/include" "$build/lib"
folder=$(cd "$build" && pwd)
programs="habits random_app process process_dlopen process_with_stubs offer_table libearly_call.so libmock_layer.so
    libcopying_layer.so libembedded_layer.so libsick_layer.so libhost_step.so libnext_symbol.so"
host=$(gcc -print-multiarch)

# These alone, so that nothing of glibc's gets in.
ln -sfn /usr/include/CL /usr/include/cjson /usr/include/xxhash.h /usr/include/linux /usr/include/asm-generic \
    "/usr/include/$host/asm" "$folder/include"
ln -sf "/usr/lib/$host/libOpenCL.so" "/usr/lib/$host/libcjson.so" "$folder/lib"

musl-gcc -O2 -Wall -Wextra -Werror -fPIC -shared tests/musl/glibc_names.c -o "$folder/lib/libglibc_names.so"
# Those libraries also ask for glibc's dynamic linker.
ln -sf libglibc_names.so "$folder/lib/$(basename "/usr/lib/$host"/ld-linux*)"

# shellcheck disable=SC2046 # a list of words
make --no-print-directory --silent -j"${JOBS:-$(nproc)}" all $(for program in $programs; do echo "$build/tests/$program"; done) \
    BUILD="$build" MANUALS= LLVM_CONFIG=false HDF5= CC=musl-gcc CPPFLAGS="-isystem $folder/include" \
    LDFLAGS="-L$folder/lib -Wl,--allow-shlib-undefined,-rpath,$folder/lib:/usr/lib/$host:/usr/lib/$host/pocl,--no-as-needed -lglibc_names" \
    WARNINGS='-Wall -Wextra -Werror'
ln -sf ../thneed-compiler "$build" # glibc's, since LLVM is
