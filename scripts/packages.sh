# Sourced by the other scripts: installs Debian packages that are missing, and builds.

libraries=(
  libdw-dev libedit-dev libglib2.0-dev libiberty-dev libisal-dev liblzma-dev libmicrohttpd-dev libpfm4-dev
  libseccomp-dev libsimdjson-dev libsqlite3-dev libtraceevent-dev libxxhash-dev libzstd-dev opencl-c-headers
)
# GCC 16, CMake 4.4 and Node 26 are newer than Debian's, and are expected on the PATH. With make, GCC links on every core.
build_packages=(binutils libc6-dev make ninja-build pkg-config "${libraries[@]}")
# What the benchmarks and tests compare weft with.
peer_packages=(hyperfine ocl-icd-opencl-dev libjson-c-dev libkshark-dev libtracecmd-dev libtracefs-dev linux-perf trace-cmd)

# install_missing PACKAGE...
install_missing() {
  local package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. If the build fails, install the equivalents of: $*" >&2
    return
  fi
  for package; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  quietly "${as_root[@]}" apt-get update
  quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --no-install-recommends "${missing[@]}"
}

# Runs a command, and shows its output only if it fails. Standard input is left for weft.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) && return
  printf '%s\n' "$output" >&2
  return 1
}

# build FOLDER [CMAKE OPTION...]
build() {
  local folder=$1 generator=(-G Ninja)
  shift
  [[ -f $folder/CMakeCache.txt ]] && generator=()
  [[ -x $folder/weft ]] || echo "Building $folder/weft" >&2
  if [[ ! -x $folder/weft ]] || (($#)); then
    quietly cmake -S "$root" -B "$folder" "${generator[@]}" "$@"
  fi
  quietly cmake --build "$folder" --parallel
}
