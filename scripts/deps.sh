#!/bin/sh
# Installs what is missing of the named sets of dependencies, and says so.
set -eu

build="build-essential pkg-config ocl-icd-opencl-dev opencl-headers libcjson-dev libxxhash-dev libhdf5-dev pocl-opencl-icd clang-19 lld-19 llvm-19-dev"
demo="python3 python3-numpy dataset-fashion-mnist"
test="python3 python3-numpy python3-pytest python3-pytest-xdist python3-xxhash python3-h5py python3-onnx python3-pyopencl libcmocka-dev oclgrind locales"
frameworks="python3-venv python3-opencv python3-skimage libclblast1 libopencv-dev ffmpeg time ca-certificates"
scale="python3 python3-numpy time"
lint="python3-venv clang-format clang-tidy shellcheck"
browser="chromium fonts-dejavu-core"
fuzz="python3 clang-15 libclang-common-15-dev llvm-15"
deb="dpkg-dev"
wheel="python3-pip python3-venv"
shipping="git lintian man-db zsh fish"
musl="musl-tools"
# What Mesa's rusticl needs. Its own package would register it for every program, so drivers.sh unpacks that.
drivers="python3-pip libclc-15 libclang-cpp15 libllvmspirvlib15 libdrm-amdgpu1 libdrm-nouveau2 libdrm-radeon1 libelf1 libsensors5"
cross="gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user"

install_packages() {
    missing=""
    for package in $(printf '%s\n' "$@" | sort -u); do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing Debian packages:$missing"
    as_root=""
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get update -qq
    # shellcheck disable=SC2086 # a list of words
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
}

# Debian's OpenCV and NumPy are visible inside it.
install_venv() {
    cmp -s requirements.txt .venv/requirements.txt && return 0
    echo "Installing requirements.txt into .venv"
    /usr/bin/python3 -m venv --system-site-packages .venv
    .venv/bin/pip install --quiet --requirement requirements.txt
    cp requirements.txt .venv/requirements.txt
}

install_peers() {
    cmp -s bench/peers.txt .venv/peers/peers.txt && return 0
    echo "Installing bench/peers.txt into .venv/peers"
    /usr/bin/python3 -m venv .venv/peers
    .venv/peers/bin/pip install --quiet --no-deps --requirement bench/peers.txt
    cp bench/peers.txt .venv/peers/peers.txt
}

packages=""
needs_venv=false
needs_peers=false
for set in "$@"; do
    case $set in
    build) packages="$packages $build" ;;
    demo) packages="$packages $demo" ;;
    test) packages="$packages $test" ;;
    frameworks) packages="$packages $demo $test $frameworks" needs_venv=true ;;
    peers) packages="$packages python3-venv" needs_peers=true ;;
    scale) packages="$packages $scale" ;;
    lint) packages="$packages $test $frameworks $lint" needs_venv=true ;;
    browser) packages="$packages $test $browser" ;;
    fuzz) packages="$packages $fuzz" ;;
    deb) packages="$packages $deb" ;;
    wheel) packages="$packages $wheel" ;;
    shipping) packages="$packages $test $deb $wheel $shipping" ;;
    musl) packages="$packages $test $musl" ;;
    drivers) packages="$packages $test $drivers" ;;
    cross) packages="$packages $test $cross" ;;
    *)
        echo "deps.sh: there is no set \"$set\", expected build, demo, test, frameworks, peers, scale, lint, browser, fuzz, deb, wheel, shipping, musl, drivers or cross" >&2
        exit 2
        ;;
    esac
done
if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. Its packages would be:$packages"
else
    # shellcheck disable=SC2086 # a list of words
    install_packages $packages
fi
if $needs_venv; then install_venv; fi
if $needs_peers; then install_peers; fi
