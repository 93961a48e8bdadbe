#!/bin/sh
# Installs other OpenCL drivers and loaders for the tests, each into its own folder under FOLDER.
set -eu

if [ $# -lt 2 ]; then
    echo "usage: $0 FOLDER pocl7|intel|rusticl|khronos..." >&2
    exit 2
fi
folder=$1
shift

from_conda_forge() {
    if ! command -v micromamba >/dev/null; then
        echo "drivers.sh: cannot install $1: micromamba is not on the PATH, and Debian does not package it" >&2
        exit 1
    fi
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$1"
}

rusticl_from_debian() (
    mkdir -p "$prefix"
    cd "$prefix"
    apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1"
    dpkg-deb --extract ./*.deb .
    rm ./*.deb etc/OpenCL/vendors/*
    echo "$prefix"/usr/lib/*/libRusticlOpenCL.so.1 >etc/OpenCL/vendors/rusticl.icd
)

# Neither Debian nor conda-forge builds Khronos's loader for Linux. Intel's wheel has it.
loader_from_pypi() {
    /usr/bin/python3 -m pip download --quiet --no-deps --dest "$prefix" "$1"
    /usr/bin/python3 -c 'import sys, zipfile
wheel = zipfile.ZipFile(sys.argv[1])
sys.stdout.buffer.write(wheel.read(next(name for name in wheel.namelist() if name.endswith("/libOpenCL.so.1"))))
' "$prefix"/*.whl >"$prefix/libOpenCL.so.1"
    rm "$prefix"/*.whl
    # It was built with Intel's compiler, whose libraries come with the driver.
    for library in libsvml.so libirng.so libimf.so libintlc.so.5; do ln -s "../intel/lib/$library" "$prefix"; done
}

install_with() {
    [ "$(cat "$prefix/installed" 2>/dev/null)" != "$2" ] || return 0
    echo "Installing $2 into $prefix"
    rm -rf "$prefix"
    "$@"
    # Written last, so that an interrupted installation starts again.
    echo "$2" >"$prefix/installed"
}

for name in "$@"; do
    prefix=$folder/$name
    case $name in
    pocl7) install_with from_conda_forge 'pocl-cpu=7' ;;
    intel) install_with from_conda_forge 'intel-opencl-rt=2026' ;;
    rusticl) install_with rusticl_from_debian mesa-opencl-icd ;;
    khronos) install_with loader_from_pypi 'intel-opencl-rt==2026.*' ;;
    *)
        echo "drivers.sh: there is no driver \"$name\"" >&2
        exit 2
        ;;
    esac
done
