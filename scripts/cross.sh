#!/bin/sh
# Cross-builds for aarch64 into FOLDER, and checks that nothing of the host's got in.
set -eu

if [ $# -ne 1 ]; then
    echo "usage: $0 FOLDER" >&2
    exit 2
fi
build=$1
mkdir -p "$build"
sysroot=$(cd "$build" && pwd)/sysroot
packages="libcjson1 libcjson-dev libhdf5-103-1 libhdf5-dev libxxhash-dev ocl-icd-libopencl1 ocl-icd-opencl-dev opencl-c-headers"

# With lists of its own, apt needs no root, and the system gains no second architecture.
private_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
        -o Dir::State="$sysroot/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$sysroot/apt" "$@"
}

unpack_sysroot() (
    echo "Unpacking into $sysroot: $packages"
    rm -rf "$sysroot"
    mkdir -p "$sysroot/apt/lists/partial"
    cd "$sysroot/apt"
    private_apt update
    # shellcheck disable=SC2086 # a list of words
    private_apt download $packages
    for package in ./*.deb; do dpkg-deb --extract "$package" "$sysroot"; done
    rm -r "$sysroot/apt"
    echo "$packages" >"$sysroot/unpacked"
)

[ "$(cat "$sysroot/unpacked" 2>/dev/null)" = "$packages" ] || unpack_sysroot

PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig PKG_CONFIG_PATH='' \
    make --no-print-directory --silent -j"${JOBS:-$(nproc)}" all BUILD="$build" \
    MANUALS= LLVM_CONFIG=false CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar WARNINGS='-Wall -Wextra -Werror'

for result in $(find "$build" -maxdepth 1 -type f -printf '%f\n' | sort); do
    machine=$(LC_ALL=C readelf --file-header "$build/$result" | sed -n 's/^ *Machine: *//p' | sort -u)
    if [ "$machine" != AArch64 ]; then
        echo "cross.sh: $build/$result is for \"$machine\", expected AArch64" >&2
        exit 1
    fi
    echo "$build/$result: $machine"
done
