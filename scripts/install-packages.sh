#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages of one group (build, test, lint or clang) that are missing.
set -euo pipefail

case "$1" in
build)
    packages=(g++ cmake ninja-build pkg-config capnproto libcapnp-dev libzstd-dev nlohmann-json3-dev
        libboost-dev libboost-context-dev libfmt-dev libcli11-dev libhwy-dev librandom123-dev libxxhash-dev
        libeigen3-dev tao-pegtl-dev libyaml-cpp-dev catch2 librapidcheck-dev libbenchmark-dev)
    ;;
test) packages=(python3 python3-dev python3-venv graphviz) ;;
lint) packages=(git clang-format-14 clang-tidy-22) ;;
clang) packages=(clang-22 libclang-rt-22-dev libomp-22-dev llvm-22) ;;
esac

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Going on as if these were installed: ${packages[*]}" >&2
    exit 0
fi

missing=()
for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
