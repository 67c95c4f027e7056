#!/usr/bin/env bash
# Usage: wheel-toolchain.sh ARCH FOLDER   Installs what building a manylinux_2_28 wheel needs. The steps that are done stay done.
#   FOLDER/tools      conda-forge's GCC with glibc 2.28, and Python with the packaging tools
#   FOLDER/libraries  the libraries that hugrun uses, in the same versions as Debian's, built for that glibc
#   FOLDER/licenses   the licence of each of those
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
export WHEEL_ARCH=$1 WHEEL_FOLDER=$(realpath -m "$2")
tools=$WHEEL_FOLDER/tools libraries=$WHEEL_FOLDER/libraries downloads=$WHEEL_FOLDER/downloads

case $WHEEL_ARCH in
x86_64) conda_platform=linux-64 debian_arch=amd64 ;;
aarch64) conda_platform=linux-aarch64 debian_arch=arm64 ;;
*) echo "ARCH must be x86_64 or aarch64, not $WHEEL_ARCH" >&2 && exit 2 ;;
esac

# Runs a function, unless it has run to its end before.
once() {
    local stamp
    stamp=$WHEEL_FOLDER/done/$(declare -f "$1" | cat - <(echo "$*") | md5sum | cut -d ' ' -f 1)
    [[ -e $stamp ]] || { "$@"; touch "$stamp"; }
}

install_tools() {
    "$root/scripts/from-conda-forge.sh" "$tools" "gxx_impl_$conda_platform 14.3.*" "sysroot_$conda_platform 2.28.*" \
        'python 3.12.*' pip 'patchelf >=0.14.5'
    "$tools/bin/python" -m pip install --quiet 'auditwheel>=6.8' 'scikit-build-core>=1.0' 'nanobind>=3.1,<4'
}

# Runs apt-get in the downloads folder, for the wheel's processor and with source packages. It reads the
# system's mirrors, but keeps lists of its own, so it changes nothing in the system and needs no root.
private_apt() {
    (cd "$downloads" && apt-get -qq -o Dir::Etc::SourceList="$downloads/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$downloads/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$downloads/cache" \
        -o APT::Architecture=$debian_arch -o APT::Architectures=$debian_arch -o APT::Sandbox::User="$(id -un)" "$@")
}

list_packages() {
    mkdir -p "$downloads"/{lists/partial,cache}
    apt-get indextargets --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' 'Created-By: Packages' |
        sort -u | sed 's/.*/deb &\ndeb-src &/' >"$downloads/sources.list"
    [[ -s $downloads/sources.list ]] || { echo "Wheels are built on Debian, after apt-get update" >&2; exit 1; }
    private_apt update
}

# Unpacks packages that serve as they are: headers, and static libraries that use only old parts of glibc.
unpack() {
    private_apt download "$@"
    for package; do
        dpkg-deb --extract "$downloads/$package"_*.deb "$libraries"
        cp "$libraries/usr/share/doc/$package/copyright" "$WHEEL_FOLDER/licenses/${package%-dev}.txt"
    done
}

# Usage: compile PACKAGE SUBFOLDER CMAKE_OPTION...   Builds a static library from Debian's source package.
compile() {
    local source=$downloads/$1
    private_apt source --download-only "$1"
    [[ -d $source ]] || dpkg-source --no-check --no-copy --extract "$source"_*.dsc "$source"
    cmake -S "$source/$2" -B "$source-build" -G Ninja --toolchain "$root/cmake/wheel/toolchain.cmake" \
        --install-prefix "$libraries/usr" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_{C,CXX}_FLAGS_RELEASE='-O2 -DNDEBUG -ffunction-sections' -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
        -DBUILD_TESTING=OFF --log-level=WARNING --no-warn-unused-cli -Wno-dev "${@:3}"
    cmake --build "$source-build" --target install
    cp "$source/debian/copyright" "$WHEEL_FOLDER/licenses/$1.txt"
}

mkdir -p "$WHEEL_FOLDER"/{done,licenses}
once install_tools
once list_packages
boost=$(dpkg-query -W -f '${Version}' libboost-dev | cut -d . -f 1,2)
once unpack "libboost$boost-dev" "libboost-context$boost-dev" nlohmann-json3-dev libcli11-dev libhwy-dev \
    librandom123-dev libxxhash-dev libeigen3-dev tao-pegtl-dev libzstd-dev
once compile fmtlib . -DFMT_TEST=OFF -DFMT_DOC=OFF
once compile yaml-cpp . -DYAML_CPP_BUILD_{TESTS,TOOLS,CONTRIB}=OFF
once compile capnproto . -DCAPNP_LITE=ON
