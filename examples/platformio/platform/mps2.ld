/* The code memory of this board is RAM, so the loader puts everything in place and no start-up code is needed. */
ENTRY(main)
SECTIONS {
    .text 0 : {
        LONG(0x20400000) /* the stack's top */
        LONG(main | 1)
        . = 0x400; /* the other vectors */
        *(.text* .rodata*)
    }
    .data 0x20000000 : { *(.data*) *(.bss* COMMON) }
    /DISCARD/ : { *(.ARM.exidx*) }
}
