"""Reads a program's symbols: what it defines, and which calls for threads and waits it makes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from flightdeck.engine.messages import msg
from flightdeck.engine.simulators.transport import UnsuitableError

_WAITING = re.compile(
    r"""pthread_(create|cancel|exit|detach|\w*join\w*|barrier_wait|spin_lock|yield)
    | pthread_(mutex_\w*lock|cond_\w*wait|rwlock_\w*(rd|wr)lock)
    | sem_(wait|timedwait|clockwait) | thrd_\w+ | cnd_\w*wait | mtx_\w*lock | sched_yield
    | (u|nano|clock_nano)?sleep | pause | sig(wait|waitinfo|timedwait|suspend)
    | p?poll | __p?poll_chk | p?select | epoll_p?wait2? | timer_create | timerfd_create | setitimer""",
    re.VERBOSE,
)
"""The C library's functions that start or end a thread, or that wait for one or for time."""
_CALL, _JUMP = 0xE8, 0xE9
"""x86-64's instructions that go to an address, which follows as a distance of four bytes."""
_FIRMWARES_OWN = re.compile(r"main$|_ZN?K?\d(?!__gnu_cxx|0__cxxabi)")
"""The names of C++ functions, other than the standard library's."""


class Symbol(NamedTuple):
    """A function or a variable that a program defines."""

    address: int
    size: int
    is_function: bool
    is_global: bool


@contextmanager
def opened(program: Path) -> Iterator[ELFFile]:
    try:
        with program.open("rb") as file:
            yield ELFFile(file)
    except ELFError as error:
        raise UnsuitableError(
            msg("the firmware's binary cannot be read: {error}", error=error)
        ) from None


def exports_of(library: Path) -> set[str]:
    with opened(library) as elf:
        return _dynamic_names(elf, defined=True)


def waiting_calls_of(program: Path) -> set[str]:
    with opened(program) as elf:
        if any(elf.iter_segments("PT_INTERP")):
            return set(filter(_WAITING.fullmatch, _dynamic_names(elf, defined=False)))
        return _static_waiting_calls(elf, definitions_of(program))


def _dynamic_names(elf: ELFFile, *, defined: bool) -> set[str]:
    table = elf.get_section_by_name(".dynsym")
    symbols = table.iter_symbols() if isinstance(table, SymbolTableSection) else ()
    return {symbol.name for symbol in symbols if (symbol["st_shndx"] != "SHN_UNDEF") == defined}


def definitions_of(program: Path) -> dict[str, Symbol]:
    """By name, without the functions whose variant is only chosen when the program starts."""
    return _definitions(program, program.stat().st_ctime_ns)


@lru_cache(maxsize=2)
def _definitions(program: Path, changed: int) -> dict[str, Symbol]:
    with opened(program) as elf:
        table = elf.get_section_by_name(".symtab")
        if not isinstance(table, SymbolTableSection):
            raise UnsuitableError(msg("the firmware is static, and its symbols have been stripped"))
        # Global symbols come last, and so outrank a local one of the same name.
        return {
            symbol.name: Symbol(
                address=symbol["st_value"],
                size=symbol["st_size"],
                is_function=symbol["st_info"]["type"] == "STT_FUNC",
                is_global=symbol["st_info"]["bind"] != "STB_LOCAL",
            )
            for symbol in table.iter_symbols()
            if symbol["st_info"]["type"] in ("STT_FUNC", "STT_OBJECT") and symbol["st_value"]
        }


def _static_waiting_calls(elf: ELFFile, symbols: dict[str, Symbol]) -> set[str]:
    """A static program also holds what only its C library calls, so this looks for the calls themselves."""
    text = elf.get_section_by_name(".text")
    assert text
    code, start = np.frombuffer(text.data(), np.uint8), text["sh_addr"]
    is_own = np.zeros(len(code), bool)
    for name, symbol in symbols.items():
        if symbol.is_function and _FIRMWARES_OWN.match(name) and symbol.address >= start:
            is_own[symbol.address - start :][: symbol.size] = True
    places = np.flatnonzero((np.isin(code, (_CALL, _JUMP)) & is_own)[:-4])
    distances = code[places[:, None] + np.arange(1, 5)].view("<i4").ravel()
    targets = set((start + places + 5 + distances).tolist())
    return {
        name for name in filter(_WAITING.fullmatch, symbols) if symbols[name].address in targets
    }
