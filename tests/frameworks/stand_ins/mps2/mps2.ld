/* The code memory of this board is RAM, so the loader puts everything in place. */
ENTRY(start)
SECTIONS {
    .text 0 : {
        LONG(0x20400000) /* the stack's top */
        LONG(start | 1)
        . = 0x400; /* the other vectors */
        *(.text* .rodata*)
        . = ALIGN(4);
        constructors = .;
        KEEP(*(.init_array*))
        constructors_end = .;
    }
    .progmem : { *(.progmem*) }
    .data 0x20000000 : { *(.data*) *(.bss* COMMON) }
    .fast (NOLOAD) : { *(.fast) }
    /DISCARD/ : { *(.ARM.exidx*) }
}
