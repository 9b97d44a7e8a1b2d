cmake_minimum_required(VERSION 3.17)

set(MODEL "${CMAKE_CURRENT_LIST_DIR}/../digits.tflite" CACHE FILEPATH "The model to compile into the firmware")
find_program(KERNLET kernlet REQUIRED)

set(PICO_NO_PICOTOOL 1) # kernlet writes the UF2, so the SDK need not download that tool
include("$ENV{PICO_SDK_PATH}/pico_sdk_init.cmake")
project(agent C CXX ASM)
pico_sdk_init()

if(PICO_PLATFORM STREQUAL "rp2040")
    set(cpu cortex-m0plus)
elseif(PICO_PLATFORM STREQUAL "rp2350-riscv")
    set(cpu rv32imc)
else()
    set(cpu cortex-m33)
endif()

# The model is exported when CMake configures, and again when its file changes.
set(exported "${CMAKE_CURRENT_BINARY_DIR}/model")
execute_process(COMMAND "${KERNLET}" export "${MODEL}" --cpu ${cpu} --agent -o "${exported}" RESULT_VARIABLE failed)
if(failed)
    message(FATAL_ERROR "kernlet could not compile ${MODEL}")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${MODEL}")
add_subdirectory("${exported}" "${exported}-build")

add_executable(agent main.c)
target_link_libraries(agent PRIVATE pico_stdlib model_model)
pico_enable_stdio_usb(agent 1)
pico_enable_stdio_uart(agent 0)

# The SDK's own float routines flush subnormal numbers to zero, so they do not always give the desktop's bytes.
pico_set_float_implementation(agent compiler)
pico_set_double_implementation(agent compiler)

add_custom_command(TARGET agent POST_BUILD VERBATIM
    COMMAND "${KERNLET}" uf2 "$<TARGET_FILE:agent>" --family ${PICO_PLATFORM} -o agent.uf2)
