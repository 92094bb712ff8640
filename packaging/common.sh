# What the scripts that build packages share. Each takes BUILD and FOLDER, and fills $stage.
# shellcheck shell=bash disable=SC2034

fail() {
    echo "$0: $*" >&2
    exit 1
}

[[ $# == 2 && -x $1/tare ]] || fail "takes a folder in which tare is built, and one for the package"
build=$1
output=$(realpath -m "$2")
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")

umask 022
mkdir -p "$output"
# Beside the result, which can then be renamed into place.
work=$(mktemp -d "$output/unfinished-XXXXXX")
trap 'rm -rf "$work"' EXIT
stage=$work/stage

# install_stripped PREFIX
install_stripped() {
    DESTDIR='' cmake --install "$build" --prefix "$1" >/dev/null
    "$1/bin/tare" --version >/dev/null || fail "$build is for another machine; package it there"
    strip --strip-unneeded --remove-section=.comment "$1/bin/tare" "$1"/lib/tare/libtare-*.so
}

# The Debian package that holds a library. dpkg knows some under /lib, and others under /usr/lib.
package_of() {
    local path owner
    path=$(realpath "$1")
    owner=$(dpkg-query --search "$path" 2>/dev/null || dpkg-query --search "${path#/usr}") ||
        fail "$1 is not from a Debian package, so its licence is unknown"
    echo "${owner%%: *}"
}

# The one library that is linked into the program itself.
static_library() {
    sed -n 's/^IBERTY_LIBRARY:FILEPATH=//p' "$build/CMakeCache.txt"
}

# publish FILE: moves it from $work to the folder of packages.
publish() {
    mv "$work/$1" "$output"
    echo "Built $output/$1"
}
