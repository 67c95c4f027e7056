#!/usr/bin/env bash
# Usage: wheel.sh ARCH FOLDER   Builds a manylinux_2_28 wheel in FOLDER, and leaves it in dist/.
# It uses Python's stable ABI, so one wheel serves CPython 3.12 and every later version.
set -euo pipefail
cd "$(dirname "$0")/.."
export WHEEL_ARCH=$1 WHEEL_FOLDER=$(realpath -m "$2")
platform=manylinux_2_28_$WHEEL_ARCH tools=$WHEEL_FOLDER/tools stage=$WHEEL_FOLDER/stage

scripts/wheel-toolchain.sh "$WHEEL_ARCH" "$WHEEL_FOLDER"
export PATH=$tools/bin:$PATH
rm -rf "$stage"

# The stable ABI's declarations are the same for both processors, so this machine's Python supplies the headers.
_PYTHON_HOST_PLATFORM=linux-$WHEEL_ARCH python -m pip wheel --verbose --no-deps --no-build-isolation -w "$stage/built" . \
    -C build-dir="$WHEEL_FOLDER/build" -C wheel.py-api=cp312 -C cmake.toolchain-file="$PWD/cmake/wheel/toolchain.cmake" \
    -C cmake.define.Python_INCLUDE_DIR="$tools/include/python3.12" \
    -C cmake.define.nanobind_DIR="$(python -m nanobind --cmake_dir)"

python -m wheel unpack -d "$stage/unpacked" "$stage"/built/*.whl
contents=$(echo "$stage"/unpacked/*)
# The compiler makes programs search its own folder for libraries, and users do not have that folder.
patchelf --remove-rpath "$contents"/hugrun/*.so "$contents"/*.data/scripts/hugrun

licenses=$(echo "$contents"/*.dist-info)/licenses/bundled
cp -r "$WHEEL_FOLDER/licenses" "$licenses"
rm "$licenses"/libboost-context*  # It is the same as Boost's.
site=$tools/lib/python3.12/site-packages
cp "$site"/nanobind-*.dist-info/licenses/LICENSE "$licenses/nanobind.txt"
sed '/\*\//q' "$site/nanobind/ext/robin_map/include/tsl/robin_map.h" >"$licenses/robin-map.txt"
cat "$tools/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION" /usr/share/common-licenses/GPL-3 >"$licenses/gcc-libraries.txt"
# Debian's files refer to the longer licences by name.
grep -ohP '/usr/share/common-licenses/[\w.-]*\w' "$licenses"/* | sort -u | xargs cp -t "$licenses"
mkdir "$stage/packed"
python -m wheel pack -d "$stage/packed" "$contents"

# This adds the OpenMP library, and gives the wheel the oldest tag whose rules it follows.
sysroot=$("$WHEEL_ARCH-conda-linux-gnu-g++" -print-sysroot)
openmp=$(realpath "$("$WHEEL_ARCH-conda-linux-gnu-g++" -print-file-name=libgomp.so)")
python -m auditwheel repair --ldpaths "$sysroot/lib64:${openmp%/*}" -w "$stage/repaired" "$stage"/packed/*.whl
wheel=$(echo "$stage"/repaired/*.whl)
if [[ ! $wheel =~ manylinux_2_([0-9]+)_$WHEEL_ARCH ]] || ((BASH_REMATCH[1] > 28)); then
    echo "auditwheel finds that $wheel does not follow the rules of $platform" >&2
    exit 1
fi

# Nothing older than glibc 2.28 is tested, so the wheel claims no more than that.
wheel=$(python -m wheel tags --platform-tag "$platform" "$wheel")
for folder in "$stage/final" dist; do install -D -m 644 "$stage/repaired/$wheel" "$folder/$wheel"; done
echo "dist/$wheel"
