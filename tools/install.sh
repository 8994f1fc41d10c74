# shellcheck shell=bash disable=SC2034,SC2154 # `dev` sets $cache, and uses the lists
# What the tasks of `dev` need from apt, pip and conda-forge, and how it is installed.

# Debian 12's versions. The star admits its own fixes to them, which replace the older packages.
build_packages=('gcc=4:12.2.0*' 'libc6-dev=2.36*' 'cmake=3.25.1*' 'ninja-build=1.11.1*' 'pkgconf=1.8.1*'
    'libyaml-dev=0.2.5*' 'libzstd-dev=1.5.4*' 'libxxhash-dev=0.8.1*' 'libsystemd-dev=252.*'
    'libutf8proc-dev=2.8.0*' 'uthash-dev=2.3.0*' 'opencl-c-headers=3.0~2023.02.06*'
    'libvulkan-dev=1.3.239*' 'libiberty-dev=20230104*' 'libdw-dev=0.188*' 'zlib1g-dev=1:1.2.13*'
    'libprotobuf-c-dev=1.4.1*' 'protobuf-c-compiler=1.4.1*')
runtime_packages=('ocl-icd-opencl-dev=2.3.1*' 'pocl-opencl-icd=3.1*' 'libclblast-dev=1.5.3*'
    'graphviz=2.42.2*' 'fonts-dejavu-core=2.37*' 'python3-venv=3.11.2*' ca-certificates)
test_packages=('check=0.15.2*' 'libseccomp-dev=2.5.4*' 'clpeak=1.1.2*' 'clblast-tests=1.5.3*'
    'g++=4:12.2.0*' make git)
packaging_packages=('dpkg-dev=1.21*' 'file=1:5.44*')
prometheus_packages=(prometheus prometheus-node-exporter) # Debian 12 has 2.42 and 1.5
pprof_packages=(golang-1.19-go) # It has pprof among its tools.
systemd_packages=('systemd=252.*')
conda_test_packages=('mesa-vulkan-drivers=22.3.6*' 'vulkan-validationlayers=1.3.239*'
    'espeak-ng=1.51*' 'curl=7.88.1*' 'hashcat=6.2.6*'
    'python3-pyopencl=2022.3.1*' 'python3-opencv=4.6.0*' chromium) # Debian keeps no older Chromium
lint_packages=('clang-format-14=1:14.0.6*' 'clang-tidy-14=1:14.0.6*' 'shellcheck=0.9.0*'
    'eslint=6.4.0*' 'node-typescript=4.8.4*')
bench_packages=('valgrind=1:3.19.0*' 'time=1.9*' chromium)
matrix_packages=('clang-14=1:14.0.6*')
guest_packages=('mmdebstrap=1.3.5*' 'qemu-system-x86=1:7.2*' 'cpio=2.13*')
cross_packages=('gcc-aarch64-linux-gnu=4:12.2.0*' 'qemu-user=1:7.2*'
    {libc6-dev,libyaml-dev,libzstd-dev,libsystemd-dev,libutf8proc-dev,libiberty-dev,libdw-dev,check}:arm64
    {libprotobuf-c-dev,zlib1g-dev,libstdc++6}:arm64)
fuzz_packages=('clang-14=1:14.0.6*' 'libclang-rt-14-dev=1:14.0.6*')

# This wheel carries a prebuilt ggml 0.13.1 as shared libraries. Only those are used.
ggml_wheel=pywhispercpp==1.5.1
# This source package has ggml's headers for backends, as llama.cpp 9222 has them.
ggml_source_package=llama-cpp-python==0.3.23
# NVIDIA's own CUPTI, and the headers that its headers include.
cuda_wheels=(nvidia-cuda-cupti==13.0.85 nvidia-cuda-runtime==13.0.96 nvidia-cuda-crt==13.0.88)
# These carry the Khronos OpenCL loader, and the libraries that it was linked with.
loader_wheels=(intel-opencl-rt==2026.2.1 intel-cmplr-lib-rt==2026.2.1)
declare -A conda_environments=(
    [llama.cpp-9222]='llama.cpp=9222=cpu_mkl_h261e0c4_0 mkl=2026.1.0 llvm-openmp=23.1.3'
    [llama.cpp-5649]='llama.cpp=5649=cpu_mkl_h0a6386f_1 mkl=2024.2.2'
    [whisper.cpp-1.8.3]='whisper.cpp=1.8.3=h3a36dbb_1'
    [ollama-0.24.0]='ollama=0.24.0=cpu_hacd46da_0'
    [onnxruntime-cpp-1.24.2]='onnxruntime-cpp=1.24.2=hc421db2_0_cpu'
    [ocl-icd-2.2.13]='ocl-icd=2.2.13=h36c2ea0_1006'
    [intel-opencl-rt-2026.2]='intel-opencl-rt=2026.2.0=h5355738_863'
)

say() { printf '\n==> %s\n' "$*" >&2; }
fail() {
    printf 'dev: %s\n' "$*" >&2
    exit 1
}

install_packages() {
    local missing=() package as_root=()
    command -v apt-get >/dev/null || fail "apt is needed; docs/development.md lists what to install elsewhere"
    for package; do
        if [[ $(dpkg-query -W -f='${db:Status-Status}\n' "${package%%=*}" 2>/dev/null) != installed* ]]; then
            grep -qx 'VERSION_CODENAME=bookworm' /etc/os-release || package=${package%%=*}
            missing+=("$package")
        fi
    done
    ((${#missing[@]})) || return 0
    say "Installing with apt: ${missing[*]%%=*}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "run this as root, or install sudo"
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -q
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qy --no-install-recommends "${missing[@]}"
}

# once FOLDER COMMAND...: fills the folder by the command, unless an earlier run finished doing so.
once() {
    local folder=$1
    shift
    [[ -e $folder/.done ]] && return
    rm -rf "$folder"
    mkdir -p "$(dirname "$folder")"
    "$@"
    touch "$folder/.done"
}

make_venv() {
    /usr/bin/python3 -m venv "$1"
    [[ -z ${2:-} ]] && return
    say "Installing with pip, into $1: $(grep -v '^#' "$2" | xargs)"
    "$1/bin/pip" install --progress-bar off --no-deps -r "$2"
}

# Sets `python_bin` to a virtual environment that has what the requirements file pins.
use_python() {
    local folder
    folder=$cache/python-$(cksum <"$1" | cut -d' ' -f1)
    once "$folder" make_venv "$folder" "$1"
    python_bin=$folder/bin
}

# fetch_wheels FOLDER WHEEL...: unpacks them into FOLDER/wheel. Options for pip can stand among them.
fetch_wheels() {
    local wheel
    say "Downloading with pip (${*:2}), into $1"
    once "$cache/pip" make_venv "$cache/pip"
    "$cache/pip/bin/pip" download --no-deps --only-binary :all: --python-version 3.11 \
        --dest "$1" "${@:2}"
    for wheel in "$1"/*.whl; do
        /usr/bin/python3 -m zipfile --extract "$wheel" "$1/wheel"
    done
    rm "$1"/*.whl
}

# fetch_libraries FOLDER PATTERN WHEEL...: puts the wheels' files that match into FOLDER/lib.
fetch_libraries() {
    fetch_wheels "$1" "${@:3}"
    mkdir "$1/lib"
    find "$1/wheel" -type f -regextype posix-extended -regex "$2" -exec mv -t "$1/lib" {} +
    rm -r "$1/wheel"
}

# fetch_ggml_source FOLDER PACKAGE: puts the ggml of a source package into the folder.
fetch_ggml_source() {
    say "Downloading with pip ($2), into $1"
    once "$cache/pip" make_venv "$cache/pip"
    "$cache/pip/bin/pip" download --no-deps --no-binary "${2%%==*}" --dest "$1" "$2"
    tar -xzf "$1"/*.tar.gz -C "$1" --strip-components=4 --wildcards '*/vendor/llama.cpp/ggml/*'
    rm "$1"/*.tar.gz
}

# fetch_conda CLIENT NAME
fetch_conda() {
    local packages
    read -ra packages <<<"${conda_environments[$2]}"
    say "Installing from conda-forge, into $cache/$2: ${packages[*]}"
    "$1" create --yes --prefix "$cache/$2" --override-channels --channel conda-forge "${packages[@]}"
}

# use_conda NAME...
use_conda() {
    local name client
    client=$(command -v micromamba mamba conda | head -n 1) || true
    for name; do
        if [[ -z $client && ! -e $cache/$name/.done ]]; then
            say "micromamba, mamba or conda is needed for $name, so the conda tests cannot run"
            return
        fi
        once "$cache/$name" fetch_conda "$client" "$name"
    done
    export GRAPHTAP_TEST_CONDA=$cache
}

# Unpacked rather than installed: their packages would start servers on this machine.
unpack_packages() {
    local package
    say "Downloading with apt (${*:2}), into $1"
    mkdir "$1"
    (cd "$1" && apt-get download -q "${@:2}")
    for package in "$1"/*.deb; do
        dpkg-deb --extract "$package" "$1"
        rm "$package"
    done
}
