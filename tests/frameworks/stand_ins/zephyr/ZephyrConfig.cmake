# What find_package(Zephyr) does for an application: Kconfig, the toolchain, the modules and the link.
set(zephyr_base "${CMAKE_CURRENT_LIST_DIR}")
execute_process(
    COMMAND "${PYTHON}" "${zephyr_base}/configure.py" "${CMAKE_SOURCE_DIR}/prj.conf" ${EXTRA_ZEPHYR_MODULES}
    WORKING_DIRECTORY "${CMAKE_BINARY_DIR}" COMMAND_ERROR_IS_FATAL ANY
)
include("${CMAKE_BINARY_DIR}/configuration.cmake")

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
set(CMAKE_C_COMPILER_FORCED TRUE)
set(CMAKE_CXX_COMPILER_FORCED TRUE)
set(CMAKE_EXPORT_COMPILE_COMMANDS TRUE)
project(Zephyr-Kernel C CXX ASM)

# Every flag, the core's too, reaches a library only through this target.
set(core -mcpu=cortex-m4 -mthumb)
if(CONFIG_FPU)
    list(APPEND core -mfpu=fpv4-sp-d16 -mfloat-abi=hard)
endif()
add_library(zephyr_interface INTERFACE)
target_include_directories(zephyr_interface INTERFACE "${zephyr_base}/include" "${zephyr_base}/../mps2")
target_compile_options(zephyr_interface INTERFACE
    ${core} -Os "SHELL:-imacros \"${CMAKE_BINARY_DIR}/autoconf.h\"" -ffreestanding -fno-common -fno-strict-aliasing
    -ffunction-sections -fdata-sections -Wall -Wdouble-promotion -Wpointer-arith -Wexpansion-to-defined -Werror
    $<$<COMPILE_LANGUAGE:C>:-std=c99> $<$<COMPILE_LANGUAGE:ASM>:-xassembler-with-cpp>
)

add_executable(zephyr.elf "${zephyr_base}/../mps2/start.c" "${zephyr_base}/printk.c")
target_link_options(zephyr.elf PRIVATE ${core} -nostartfiles -Wl,--gc-sections "-T${zephyr_base}/../mps2/mps2.ld")
target_link_libraries(zephyr.elf PRIVATE zephyr_interface)

macro(zephyr_library_named name)
    set(ZEPHYR_CURRENT_LIBRARY ${name})
    add_library(${name} STATIC)
    target_link_libraries(${name} PUBLIC zephyr_interface)
    target_link_libraries(zephyr.elf PRIVATE -Wl,--whole-archive ${name} -Wl,--no-whole-archive)
endmacro()

function(zephyr_library_sources)
    target_sources(${ZEPHYR_CURRENT_LIBRARY} PRIVATE ${ARGV})
endfunction()

function(zephyr_library_compile_definitions)
    target_compile_definitions(${ZEPHYR_CURRENT_LIBRARY} PRIVATE ${ARGV})
endfunction()

function(zephyr_include_directories)
    target_include_directories(zephyr_interface INTERFACE ${ARGV})
endfunction()

zephyr_library_named(app)
foreach(name folder IN ZIP_LISTS module_names module_folders)
    add_subdirectory("${folder}" "modules/${name}")
endforeach()
