#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing from the groups that it is given.
set -euo pipefail

packages=()
for group in "${@:?Name a group: build, test, lint, clang, wheel or emulator}"; do
    case "$group" in
    build)
        packages+=(g++ cmake ninja-build pkg-config capnproto libcapnp-dev libzstd-dev nlohmann-json3-dev
            libboost-dev libboost-context-dev libfmt-dev libcli11-dev libhwy-dev librandom123-dev libxxhash-dev
            libeigen3-dev tao-pegtl-dev libyaml-cpp-dev catch2 librapidcheck-dev libbenchmark-dev)
        ;;
    test) packages+=(python3 python3-dev python3-venv graphviz) ;;
    lint) packages+=(git clang-format-14 clang-tidy-22) ;;
    clang) packages+=(clang-22 libclang-rt-22-dev libomp-22-dev llvm-22) ;;
    wheel) packages+=(git python3 python3-dev python3-venv dpkg-dev) ;;
    emulator) packages+=(qemu-user-static) ;;
    *) echo "There is no group of packages called $group" >&2 && exit 2 ;;
    esac
done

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
