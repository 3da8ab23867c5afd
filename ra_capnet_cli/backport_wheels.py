"""Make two of TFX's wheels load on Linux with glibc older than 2.39 (Debian 12, Ubuntu 22.04).

ml-metadata and tensorflow-data-validation ship only `manylinux_2_39` wheels, yet they need
just six symbols from the newer system libraries. This downloads the official wheels, checks
their hashes, points those symbols at older equivalents and writes the result to a folder for
`pip install --find-links`. On any other system it does nothing.

    pip install lief wheel && python -m ra_capnet_cli.backport_wheels wheels
"""

import argparse
import hashlib
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGES = ("ml-metadata==1.21.0", "tensorflow-data-validation==1.21.0")
OFFICIAL_PLATFORM = "manylinux_2_39_x86_64"
OFFICIAL_SHA256 = {
    "ced1ded68b7c1a92227337450969476b2159cc647f33f7a7cc62cc074d192722",
    "182f6fe03684139b84cb25119ef27e4c034cb938c8b9795bc8821de6f9120b96",
}
OLDER_EQUIVALENT = {
    "__isoc23_strtol": "strtol",
    "__isoc23_strtoll": "strtoll",
    "__isoc23_strtoul": "strtoul",
    "__isoc23_strtoull": "strtoull",
    "__cxa_call_terminate": "_ZSt9terminatev",
}
# Only a marker that libstdc++ sets up its streams; nothing calls it.
OPTIONAL_SYMBOL = "_ZSt21ios_base_library_initv"
NEWER_VERSIONS = ("GLIBC_2.38", "GLIBCXX_3.4.32", "CXXABI_1.3.15")


def old_glibc() -> tuple[int, ...] | None:
    """This system's glibc version, if it is too old for the official wheels."""
    library, version = platform.libc_ver()
    if library != "glibc" or platform.machine() != "x86_64":
        return None
    numbers = tuple(int(part) for part in version.split(".")[:2])
    return numbers if numbers < (2, 39) else None


def how_to_install_tfx() -> str:
    """One line for a shell."""
    if old_glibc() is None:
        return "pip install 'ra-capnet[pipeline]'"
    return (
        f"pip install lief wheel && python -m {__name__} wheels && "
        "pip install --find-links wheels 'ra-capnet[pipeline]'"
    )


def patch_extension(path: Path) -> None:
    import lief

    binary = lief.ELF.parse(path)
    if binary is None:
        raise SystemExit(f"{path.name} is not an ELF library")
    for symbol in binary.dynamic_symbols:
        name = str(symbol.name)
        if name in OLDER_EQUIVALENT:
            symbol.name = OLDER_EQUIVALENT[name]
        elif name == OPTIONAL_SYMBOL:
            symbol.binding = lief.ELF.Symbol.BINDING.WEAK
        else:
            continue
        if symbol.symbol_version is not None:
            symbol.symbol_version.as_global()
    for requirement in binary.symbols_version_requirement:
        for version in NEWER_VERSIONS:
            requirement.remove_aux_requirement(version)
    binary.write(path)


def run_module(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *arguments], check=True, stdout=subprocess.DEVNULL)


def backport(wheel: Path, platform_tag: str, out: Path) -> None:
    if hashlib.sha256(wheel.read_bytes()).hexdigest() not in OFFICIAL_SHA256:
        raise SystemExit(f"{wheel.name} does not have the official wheel's hash; not using it")
    with tempfile.TemporaryDirectory() as unpacked:
        run_module("wheel", "unpack", wheel, "--dest", unpacked)
        (tree,) = Path(unpacked).iterdir()
        for extension in tree.rglob("*.so"):
            patch_extension(extension)
        run_module("wheel", "pack", tree, "--dest-dir", out)
    run_module("wheel", "tags", "--remove", "--platform-tag", platform_tag, out / wheel.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="folder for the patched wheels")
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)
    glibc = old_glibc()
    if glibc is None:
        return
    with tempfile.TemporaryDirectory() as downloads:
        only_these = ("--no-deps", "--only-binary=:all:", "--platform", OFFICIAL_PLATFORM)
        run_module("pip", "download", *only_these, "--dest", downloads, *PACKAGES)
        for wheel in sorted(Path(downloads).iterdir()):
            print(f"Patching {wheel.name} for glibc {glibc[0]}.{glibc[1]}", file=sys.stderr)
            backport(wheel, f"manylinux_{glibc[0]}_{glibc[1]}_x86_64", out)


if __name__ == "__main__":
    main()
