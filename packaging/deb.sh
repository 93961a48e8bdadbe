#!/bin/sh
# Builds BUILD/thneed_VERSION_ARCHITECTURE.deb from what make install installs. Needs no root.
set -eu
umask 022

if [ $# -ne 2 ]; then
    echo "usage: $0 BUILD VERSION" >&2
    exit 2
fi
build=$1 version=$2
templates=packaging/debian
work=$build/deb
root=$work/debian/thneed
documents=$root/usr/share/doc/thneed
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH

flags() {
    DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --get "$1"
}

install_files() {
    make --no-print-directory --silent -j"${JOBS:-$(nproc)}" install BUILD="$work" PREFIX=/usr DESTDIR="$root" \
        CFLAGS="$(flags CFLAGS)" CPPFLAGS="$(flags CPPFLAGS)" LDFLAGS="$(flags LDFLAGS)"
    strip --strip-unneeded --remove-section=.comment "$root"/usr/bin/* "$root/usr/lib/libcapture.so" \
        "$root/usr/lib/libthneed.so.$version"
    strip --strip-debug --remove-section=.comment --enable-deterministic-archives "$root/usr/lib/libthneed.a"
    install -D -m 644 $templates/lintian-overrides "$root/usr/share/lintian/overrides/thneed"
}

write_documents() {
    mkdir -p "$documents"
    # xxHash is compiled in, and its licence asks for its notice, which opens its header.
    sed -n '1,/\*\//s/^ \*\( \|$\)//p' /usr/include/xxhash.h | cat $templates/copyright - >"$documents/copyright"
    printf 'thneed (%s) unstable; urgency=medium\n\n  * Built by make deb.\n\n -- %s  %s\n' "$version" \
        "$(sed -n 's/^Maintainer: //p' $templates/control)" \
        "$(date --utc --rfc-email --date="@$SOURCE_DATE_EPOCH")" >"$work/debian/changelog"
    cp "$work/debian/changelog" "$documents"
    gzip -9 --no-name "$documents/changelog" "$root"/usr/share/man/*/*
}

# The toolbox loads this library only when it needs it, so dpkg-shlibdeps does not see it.
hdf5_package() {
    soname=$(strings "$1" | grep -x 'libhdf5.*\.so\.[0-9]*') || return 0
    dpkg-query --search "*/$soname" | sed -n '1s/:.*//p'
}

# Debian's tools expect to run beside a debian folder.
write_control() (
    mkdir "$root/DEBIAN"
    cp $templates/control "$work/debian"
    echo "libthneed 0 thneed (>= $version)" >"$root/DEBIAN/shlibs"
    echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
    (cd "$root" && find usr -type f | LC_ALL=C sort | xargs md5sum >DEBIAN/md5sums)
    cd "$work"
    # A board that only runs models should not have to take LLVM.
    dpkg-shlibdeps debian/thneed/usr/bin/replay debian/thneed/usr/bin/thneed debian/thneed/usr/lib/*.so \
        -dRecommends debian/thneed/usr/bin/thneed-compiler
    dpkg-gencontrol -Pdebian/thneed -Vhdf5:Recommends="$(hdf5_package debian/thneed/usr/bin/thneed)"
)

rm -rf "$work/debian"
install_files
write_documents
write_control
dpkg-deb --root-owner-group --build "$root" "$build"
