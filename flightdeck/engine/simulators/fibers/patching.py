"""Puts the fibers into a copy of a static ArduPilot binary, which can preload nothing.

The fibers are linked against the binary's own symbols, at an address beyond its end, and appended as a
further segment. Each function that they replace then begins with a jump into them.
"""

from __future__ import annotations

import platform
import struct
from collections.abc import Mapping
from pathlib import Path

from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile

from flightdeck.engine.messages import msg
from flightdeck.engine.simulators.compiler import run_compiler
from flightdeck.engine.simulators.fibers import SOURCES
from flightdeck.engine.simulators.fibers.symbols import Symbol, definitions_of, opened
from flightdeck.engine.simulators.transport import UnsuitableError

FLAGS = (
    "-DIN_A_STATIC_PROGRAM", "-nostdlib", "-static", "-fno-pic", "-no-pie", "-Wl,--build-id=none",
    # So that the compiler calls nothing that the sources do not name:
    "-ffreestanding", "-fno-stack-protector", "-D__NO_INLINE__",
)  # fmt: skip
PAGE = 0x1000
_BORROWED = {
    "__errno_location": "__errno_location",
    "_exit": "_exit",
    "_longjmp": "__longjmp",
    "_setjmp": "_setjmp",
    "environ": "__environ",
    "exit": "exit",
    "fork": "fork",
    "getenv": "getenv",
    "sigaction": "__sigaction",
    "snprintf": "snprintf",
    "stderr": "stderr",
    "stdout": "stdout",
}
"""What the fibers take from the binary's C library, and the name that it has there. static.c has the rest."""
_ADDRESS, _JUMP = struct.Struct("<Q"), struct.Struct("<Bi")


def patch(binary: Path, copy: Path) -> None:
    """Writes `copy`. Files beside it are overwritten."""
    data = bytearray(binary.read_bytes())
    with opened(binary) as elf:
        _require_patchable(elf)
        theirs = definitions_of(binary)
        end = max(part["p_vaddr"] + part["p_memsz"] for part in elf.iter_segments("PT_LOAD"))
        address = _next_page(end)
        constructors = next(elf.iter_sections("SHT_INIT_ARRAY"))["sh_offset"]
        (first_constructor,) = _ADDRESS.unpack_from(data, constructors)
        linked = _link(copy.parent, address, theirs, first_constructor)
        ours = definitions_of(linked)
        _ADDRESS.pack_into(data, constructors, ours["fibers_constructor"].address)
        for name, replacement in ours.items():
            if replacement.is_function and replacement.is_global and name in theirs:
                _divert(data, elf, theirs[name].address, replacement.address)
        _append_segment(data, elf, address, _image_of(linked))
    copy.write_bytes(data)
    copy.chmod(0o755)


def _require_patchable(elf: ELFFile) -> None:
    if platform.machine() != "x86_64" or elf["e_machine"] != "EM_X86_64":
        raise UnsuitableError(msg("the firmware is static, and for that fibers need x86-64"))
    if elf["e_type"] != "ET_EXEC" or not any(elf.iter_segments("PT_NOTE")):
        raise UnsuitableError(
            msg("the firmware is static, and not laid out as ArduPilot's own builds are")
        )


def _link(folder: Path, address: int, theirs: Mapping[str, Symbol], first_constructor: int) -> Path:
    borrowed = {ours: theirs[name].address for ours, name in _BORROWED.items() if name in theirs}
    borrowed["displaced_constructor"] = first_constructor
    script, linked = folder / "fibers.ld", folder / "fibers.elf"
    script.write_text(
        "".join(f"{name} = {place:#x};\n" for name, place in borrowed.items())
        + f"SECTIONS {{ .fibers {address:#x} : {{ *(.text* .rodata* .data* .bss* .got* COMMON) }}\n"
        + "/DISCARD/ : { *(.eh_frame* .note* .comment) } }\n"
    )
    run_compiler(
        [*FLAGS, "-T", script, "-o", linked, SOURCES / "ardupilot.c", SOURCES / "static.c"]
    )
    return linked


def _image_of(linked: Path) -> bytes:
    with opened(linked) as elf:
        section = elf.get_section_by_name(".fibers")
        assert section
        return bytes(section.data())


def _divert(data: bytearray, elf: ELFFile, function: int, replacement: int) -> None:
    (offset,) = elf.address_offsets(function)
    _JUMP.pack_into(data, offset, 0xE9, replacement - function - _JUMP.size)


def _append_segment(data: bytearray, elf: ELFFile, address: int, image: bytes) -> None:
    """The table of segments cannot grow, so the last note, which nothing needs, gives up its row."""
    offset = _next_page(len(data))
    data += bytes(offset - len(data)) + image
    kinds = [segment["p_type"] for segment in elf.iter_segments()]
    row = max(index for index, kind in enumerate(kinds) if kind == "PT_NOTE")
    header = elf.get_segment(row).header
    header.p_type, header.p_flags = "PT_LOAD", P_FLAGS.PF_R | P_FLAGS.PF_W | P_FLAGS.PF_X
    header.p_offset, header.p_align = offset, PAGE
    header.p_vaddr = header.p_paddr = address
    header.p_filesz = header.p_memsz = len(image)
    place = elf["e_phoff"] + row * elf["e_phentsize"]
    data[place : place + elf["e_phentsize"]] = elf.structs.Elf_Phdr.build(header)


def _next_page(address: int) -> int:
    return (address // PAGE + 1) * PAGE
