#!/bin/sh
# Cross-builds for aarch64 into FOLDER, and checks that nothing of the host's got in. FOLDER/emulated is a build folder
# whose programs start those under qemu-user, on Debian's PoCL for arm64.
set -eu

if [ $# -ne 1 ]; then
    echo "usage: $0 FOLDER" >&2
    exit 2
fi
build=$1
mkdir -p "$build"
absolute=$(cd "$build" && pwd)
sysroot=$absolute/sysroot
headers="libcjson-dev libhdf5-103-1 libhdf5-dev libxxhash-dev ocl-icd-opencl-dev opencl-c-headers"
with_dependencies="libcjson1 ocl-icd-libopencl1 pocl-opencl-icd"
apps="tests/habits tests/random_app model_runner"

# With lists of its own, apt needs no root, and the system gains no second architecture.
private_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
        -o Dir::State="$sysroot/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$sysroot/apt" "$@"
}

# shellcheck disable=SC2046,SC2086 # lists of words
unpack_sysroot() (
    echo "Unpacking into $sysroot: $headers $with_dependencies"
    rm -rf "$sysroot"
    mkdir -p "$sysroot/apt/lists/partial" "$sysroot/apt/archives/partial"
    cd "$sysroot/apt/archives"
    private_apt update
    private_apt download $headers $(private_apt install --simulate --no-install-recommends $with_dependencies |
        awk '$1 == "Inst" { print $2 }')
    for package in ./*.deb; do dpkg-deb --extract "$package" "$sysroot"; done
    rm -r "$sysroot/apt"
    echo "$headers $with_dependencies" >"$sysroot/unpacked"
)

# The kernel need not know of qemu, so each program that one of them starts has to be such a script too.
write_starter() {
    cp "$build/$1" "$build/emulated/$1.aarch64"
    cat >"$build/emulated/$1" <<END
#!/bin/sh
PATH='$absolute/emulated/linker':\$PATH OCL_ICD_VENDORS='$sysroot/etc/OpenCL/vendors' \\
    exec qemu-aarch64 -cpu cortex-a72 -L '$sysroot' -E LD_LIBRARY_PATH='$sysroot/usr/lib/aarch64-linux-gnu' \\
    -0 "\$0" '$absolute/emulated/$1.aarch64' "\$@"
END
    chmod +x "$build/emulated/$1"
}

[ "$(cat "$sysroot/unpacked" 2>/dev/null)" = "$headers $with_dependencies" ] || unpack_sysroot

# shellcheck disable=SC2046 # a list of words
PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig PKG_CONFIG_PATH='' \
    make --no-print-directory --silent -j"${JOBS:-$(nproc)}" all $(for app in $apps; do echo "$build/$app"; done) \
    BUILD="$build" MANUALS= LLVM_CONFIG=false CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
    CPPFLAGS="-idirafter $sysroot/usr/include" LDFLAGS="--sysroot=$sysroot" WARNINGS='-Wall -Wextra -Werror'

for result in $(find "$build" -maxdepth 1 -type f -printf '%f\n' | sort); do
    machine=$(LC_ALL=C readelf --file-header "$build/$result" | sed -n 's/^ *Machine: *//p' | sort -u)
    if [ "$machine" != AArch64 ]; then
        echo "cross.sh: $build/$result is for \"$machine\", expected AArch64" >&2
        exit 1
    fi
    echo "$build/$result: $machine"
done

rm -rf "$build/emulated"
mkdir -p "$build/emulated/tests" "$build/emulated/linker"
cp "$build/libcapture.so" "$build/emulated"
ln -s ../../thneed-compiler "$build/emulated" # the host's, which reads kernels as well for any CPU
cat >"$build/emulated/linker/ld" <<END
#!/bin/sh
# For PoCL's kernels.
exec aarch64-linux-gnu-ld -L'$(dirname "$(aarch64-linux-gnu-gcc -print-libgcc-file-name)")' -L/usr/aarch64-linux-gnu/lib "\$@"
END
chmod +x "$build/emulated/linker/ld"
for program in thneed replay $apps; do write_starter "$program"; done
