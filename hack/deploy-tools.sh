#!/usr/bin/env bash
# Usage: deploy-tools.sh FOLDER
# Puts the programs that `make test-deploy` needs, and that are not on PATH, into FOLDER/bin. It needs no root.
set -euo pipefail
dir=$1
mkdir -p "$dir/bin"
PATH=$dir/bin:$PATH

# Usage: lacks PROGRAM INSTALLER
lacks() {
  command -v "$1" >/dev/null && return 1
  command -v "$2" >/dev/null || { echo "Put $1 on PATH, or $2 to fetch it" >&2; exit 1; }
  echo "==> Fetching $1"
}

# Usage: from_conda_forge PROGRAM PACKAGE=VERSION
from_conda_forge() {
  lacks "$1" micromamba || return 0
  micromamba create --yes --quiet --prefix "$dir/$1" --channel conda-forge "$2"
  ln -sf "../$1/bin/$1" "$dir/bin/$1"
}

# Usage: from_debian PROGRAM PACKAGE..., of which the first that exists is unpacked, not installed.
from_debian() {
  local program=$1 package
  shift
  lacks "$program" apt-get || return 0
  local apt=(apt-get -qq -o "Dir::State::Lists=$dir/apt/lists" -o "Dir::Cache=$dir/apt/cache" -o "APT::Sandbox::User=$(id -un)")
  mkdir -p "$dir"/apt/{lists/partial,cache} "$dir/$program"
  compgen -G "$dir/apt/lists/*Packages*" >/dev/null || "${apt[@]}" update
  for package; do
    if (cd "$dir/$program" && "${apt[@]}" download "$package" 2>"$dir/apt/log"); then
      dpkg-deb --extract "$dir/$program/$package"_*.deb "$dir/$program"
      ln -sf "../$program/usr/bin/$program" "$dir/bin/$program"
      return
    fi
  done
  cat "$dir/apt/log" >&2
  exit 1
}

from_conda_forge tilt tilt=0.36.3
from_conda_forge bwrap bubblewrap=0.11.1
from_conda_forge actionlint actionlint=1.7.12
from_debian umoci umoci
from_debian promtool promtool prometheus
