#!/bin/sh
# Installs the OpenCL drivers that Debian lacks, from conda-forge, each into its own folder under FOLDER.
set -eu

if [ $# -ne 1 ]; then
    echo "usage: $0 FOLDER" >&2
    exit 2
fi
folder=$1

install_driver() {
    prefix=$folder/$1 package=$2
    [ "$(cat "$prefix/installed" 2>/dev/null)" != "$package" ] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "drivers.sh: cannot install $package: micromamba is not on the PATH, and Debian does not package it" >&2
        exit 1
    fi
    echo "Installing $package into $prefix"
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$package"
    # Written last, so that an interrupted installation starts again.
    echo "$package" >"$prefix/installed"
}

install_driver pocl7 'pocl-cpu=7'
install_driver intel 'intel-opencl-rt=2026'
