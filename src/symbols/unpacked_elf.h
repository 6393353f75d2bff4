#pragma once

#include "base/bulk.h"

#include <libelf.h>

/* An ELF image in `memory` with only the DWARF sections that weft reads, unpacked. libdw would unpack them
 * all, at a third of the speed. NULL if none is compressed, or the file is not one that this handles. */
Elf *unpack_debug_sections(Elf *elf, Bulk *memory);
